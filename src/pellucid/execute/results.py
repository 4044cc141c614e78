"""Compares what two runs wrote: buffers, images and stage outputs."""

from collections.abc import Iterator
from typing import NamedTuple

from pellucid.execute.agreement import Rounding, agrees
from pellucid.execute.buffers import Buffer, byte_size
from pellucid.execute.locations import SourceLine
from pellucid.execute.ports import ports_of
from pellucid.execute.presentation import scalar_text
from pellucid.execute.program import SHARED_BLOCKS
from pellucid.execute.state import WHOLE_TEAM, Device, Row
from pellucid.execute.undefined import UNDEFINED, taint_of
from pellucid.execute.verdict import WRONG_RESULT, Fault
from pellucid.ir.nodes import Instruction, Type
from pellucid.spirv.enums import StorageClass
from pellucid.spirv.opcodes import Op


class Pair(NamedTuple):
    """One scalar of the results, in both runs."""

    subject: str
    part: str
    scalar: Type
    expected: int
    actual: int
    line: SourceLine | None = None
    invocation: int | None = None

    def fault(self, other: Device, rounding: Rounding) -> Fault | None:
        width = self.scalar.width if self.scalar.is_float else 0
        # Shaders often store floats as words.
        width = width or 32 * (bool(rounding) and self.scalar.width == 32)
        if agrees(self.expected, self.actual, width, rounding):
            return None
        expected, actual = scalar_text(self.expected, self.scalar), scalar_text(self.actual, self.scalar)
        message = f"{self.subject}{self.part} is {actual}, but the original gives {expected}"
        message += other.program.describe_origin(taint_of(self.actual))
        return Fault(WRONG_RESULT, message, self.line, self.subject, expected, actual, invocation=self.invocation)


def result_pairs(original: Device, other: Device, links_outputs: bool = False) -> Iterator[Pair]:
    """Without what the invocations wrote that have undefined behaviour in the original.

    Varyings that are linked are left to the stage that they feed.
    """
    ports = ports_of(original.program, StorageClass.OUTPUT) if links_outputs else []
    yield from _in_buffers(original, other)
    yield from _in_images(original, other)
    yield from _in_outputs(original, other, {port.place for port in ports if port.is_varying})


class Outlet(NamedTuple):
    """A component that one instruction stores, or one of a stage's outputs."""

    store: Instruction | str
    component: int


def outlets(device: Device) -> dict[Outlet, Instruction | None]:
    """None where it got a defined value, and otherwise an instruction that made it undefined.

    What was never written, or was copied from memory that never was, is meant to be undefined, and is left out.
    """
    scalars = [
        (Outlet(write.instruction, 0), buffer.read(offset, 1))
        for buffer in device.buffers.values()
        for offset, write in buffer.written.items()
        if buffer.binding != SHARED_BLOCKS
    ]
    for image in device.images.values():
        for index, write in image.written.items():
            scalars += [(Outlet(write.instruction, at), bits) for at, bits in enumerate(image.texel(index))]
    for row in filter(None, device.outputs):
        scalars += [(Outlet(name, at), bits) for name, output in row.items() for at, (bits, _) in output.items()]
    found: dict[Outlet, Instruction | None] = {}
    for outlet, bits in scalars:
        if bits >= 0:
            found[outlet] = None
        elif outlet not in found and (origin := device.program.origin(taint_of(bits))) and origin.block:
            if origin.opcode not in (Op.VARIABLE, Op.UNDEF, Op.EMIT_VERTEX, Op.EMIT_STREAM_VERTEX):
                found[outlet] = origin
    return found


def _in_buffers(original: Device, other: Device) -> Iterator[Pair]:
    for binding in sorted((original.buffers.keys() | other.buffers.keys()) - {SHARED_BLOCKS}):
        inputs = original.inputs
        first, second = (
            run.buffers.get(binding) or Buffer(binding, inputs.buffers[binding], inputs.is_boundless)
            for run in (original, other)
        )
        subject = binding.describe("buffer")
        writes = sorted((second.written | first.written).items())
        for offset, write in writes:
            if write.invocation in original.lost or second.written.get(offset, write).invocation in original.lost:
                continue
            line = (original if offset in first.written else other).program.locations.line_of(write.instruction)
            expected, actual = (buffer.read(offset, byte_size(write.scalar)) for buffer in (first, second))
            yield Pair(subject, f" at byte {offset}", write.scalar, expected, actual, line, write.invocation)
        if first.data != second.data or second.undefined:
            # Where a narrow store and a wide one start at the same byte, only one of them is listed.
            seen = {offset + each for offset, write in writes for each in range(byte_size(write.scalar))}
            changed = {offset for offset, (one, two) in enumerate(zip(first.data, second.data)) if one != two}
            for offset in sorted((changed | second.undefined.keys()) - seen):
                byte = original.program.module.integer_type(8, False)
                yield Pair(subject, f" at byte {offset}", byte, first.read(offset, 1), second.read(offset, 1))


def _in_images(original: Device, other: Device) -> Iterator[Pair]:
    for binding in sorted(original.images.keys() | other.images.keys()):
        first, second = (run.images.get(binding) or run.inputs.images[binding] for run in (original, other))
        for index, write in sorted((second.written | first.written).items()):
            if write.invocation in original.lost or second.written.get(index, write).invocation in original.lost:
                continue
            line = (original if index in first.written else other).program.locations.line_of(write.instruction)
            place = f"at texel {index}" if index < len(first.levels[0]) else "past its border"
            for component, pair in enumerate(zip(first.texel(index), second.texel(index))):
                part = f" {place}, component {component},"
                yield Pair(f"image {binding}", part, first.shape.scalar, *pair, line, write.invocation)


def _rows_by_owner(device: Device) -> dict[int, list[Row | None]]:
    rows: dict[int, list[Row | None]] = {}
    for owner, row in zip(device.owners, device.outputs):
        rows.setdefault(owner, []).append(row)
    return rows


def _in_outputs(original: Device, other: Device, linked: set[tuple[str, int]]) -> Iterator[Pair]:
    """That an invocation emits as many vertices as before shows among its events."""
    truth, counterparts = original.program.module.bool_type(), _rows_by_owner(other)
    for owner, rows in _rows_by_owner(original).items():
        if owner in original.lost:
            continue
        number, others = None if owner == WHOLE_TEAM else owner, counterparts.get(owner, [])
        for index, first in enumerate(rows):
            second = others[index] if index < len(others) else {}
            if (first is None) != (second is None):
                yield Pair(
                    "whether the fragment is discarded",
                    "",
                    truth,
                    int(first is None),
                    int(second is None),
                    None,
                    number,
                )
            if first is None or second is None:
                continue
            vertex = f" of vertex {index}" if len(rows) > 1 else ""
            for name, output in first.items():
                if name not in second and (owner, name) in original.untouched:
                    continue
                for component, (expected, scalar) in output.items():
                    if (name, component) in linked:
                        continue
                    actual = second.get(name, {}).get(component, (UNDEFINED,))[0]
                    part = f"{vertex}, component {component},"
                    yield Pair(f"output {name}", part, scalar, expected, actual, None, number)

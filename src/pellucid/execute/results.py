"""Compares what two runs wrote: buffers, images and stage outputs."""

from collections.abc import Iterator
from typing import NamedTuple

from pellucid.execute.agreement import agrees
from pellucid.execute.buffers import Buffer, byte_size
from pellucid.execute.locations import SourceLine
from pellucid.execute.presentation import scalar_text
from pellucid.execute.state import UNDEFINED_BRANCH, Device
from pellucid.execute.undefined import UNDEFINED
from pellucid.execute.verdict import WRONG_RESULT, Fault, Verdict
from pellucid.ir.nodes import Type


class Pair(NamedTuple):
    """One scalar of the results, in both runs."""

    subject: str
    part: str
    scalar: Type
    expected: int
    actual: int
    line: SourceLine | None = None
    invocation: int | None = None


def compare_results(original: Device, other: Device, verdict: Verdict, allows_rounding: bool) -> None:
    for pairs in (_in_buffers, _in_images, _in_outputs):
        for pair in pairs(original, other):
            verdict.compared_scalars += pair.expected >= 0
            width = pair.scalar.width if pair.scalar.is_float else 0
            # Shaders often store floats as words.
            width = width or 32 * (allows_rounding and pair.scalar.width == 32)
            if not agrees(pair.expected, pair.actual, width, allows_rounding):
                expected, actual = scalar_text(pair.expected, pair.scalar), scalar_text(pair.actual, pair.scalar)
                message = f"{pair.subject}{pair.part} is {actual}, but the original gives {expected}"
                seed = original.inputs.seed
                verdict.add(
                    Fault(WRONG_RESULT, message, pair.line, pair.subject, expected, actual, "", seed, pair.invocation)
                )
    for what, instruction in other.misdeeds.items():
        if what != UNDEFINED_BRANCH and what not in original.misdeeds:
            line = other.program.locations.line_of(instruction)
            place = "" if line else f" {other.program.place_of(instruction)}"
            message = f"the optimized module {what}{place}, but the original does not"
            verdict.add(Fault(WRONG_RESULT, message, line, what, seed=original.inputs.seed))


def _in_buffers(original: Device, other: Device) -> Iterator[Pair]:
    for binding in sorted(original.buffers.keys() | other.buffers.keys()):
        first, second = (run.buffers.get(binding) or Buffer(run.inputs.buffers[binding]) for run in (original, other))
        subject = f"buffer {binding}"
        writes = sorted((second.written | first.written).items())
        for offset, write in writes:
            line = (original if offset in first.written else other).program.locations.line_of(write.instruction)
            expected, actual = (buffer.read(offset, byte_size(write.scalar)) for buffer in (first, second))
            yield Pair(subject, f" at byte {offset}", write.scalar, expected, actual, line, write.invocation)
        if first.data != second.data or second.undefined:
            # Where a narrow store and a wide one start at the same byte, only one of them is listed.
            seen = {offset + each for offset, write in writes for each in range(byte_size(write.scalar))}
            changed = {offset for offset, (one, two) in enumerate(zip(first.data, second.data)) if one != two}
            for offset in sorted((changed | second.undefined) - seen):
                byte = original.program.module.integer_type(8, False)
                yield Pair(subject, f" at byte {offset}", byte, first.read(offset, 1), second.read(offset, 1))


def _in_images(original: Device, other: Device) -> Iterator[Pair]:
    for binding in sorted(original.images.keys() | other.images.keys()):
        first, second = (run.images.get(binding) or run.inputs.images[binding] for run in (original, other))
        scalar = first.shape.scalar
        for index in sorted(first.written | second.written):
            for component, (expected, actual) in enumerate(zip(first.levels[0][index], second.levels[0][index])):
                yield Pair(f"image {binding}", f" at texel {index}, component {component},", scalar, expected, actual)


def _in_outputs(original: Device, other: Device) -> Iterator[Pair]:
    truth = original.program.module.bool_type()
    for number, (first, second) in enumerate(zip(original.outputs, other.outputs)):
        if (first is None) != (second is None):
            yield Pair("whether the fragment is discarded", "", truth, first is None, second is None, None, number)
        if first is None or second is None:
            continue
        for name, output in first.items():
            counterparts = second.get(name, {})
            for component, (expected, scalar) in output.items():
                actual = counterparts.get(component, (UNDEFINED,))[0]
                yield Pair(f"output {name}", f", component {component},", scalar, expected, actual, None, number)

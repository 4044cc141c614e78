"""What a run wrote and what went wrong in it, as text."""

from collections.abc import Iterator
from typing import Final

from pellucid.cli.saving import rows_in_order
from pellucid.execute.buffers import Buffer, byte_size
from pellucid.execute.presentation import counted
from pellucid.execute.program import SHARED_BLOCKS
from pellucid.execute.state import Device
from pellucid.execute.values import scalar_text
from pellucid.ir.nodes import Type
from pellucid.spirv.kinds import is_barrier

Line = tuple[int, str, list[tuple[int, Type]]]  # Its key, any words, and its scalars.

SCALARS_IN_A_ROW: Final = 8
ROWS_SHOWN: Final = 8


def warnings(device: Device) -> Iterator[str]:
    first_of_each = {deed.what: witness for deed, witness in reversed(device.deeds.items()) if deed.is_wrong}
    for what, witness in reversed(first_of_each.items()):
        yield f"the shader {device.describe(what, witness)}"
    for binding, buffer in sorted(device.buffers.items()):
        if buffer.dropped:
            place = device.program.place_of(next(iter(buffer.dropped.values())).instruction)
            writes = counted(len(buffer.dropped), "write")
            yield f"dropped {writes} past the {len(buffer.data):,} bytes of buffer {binding}, the first {place}"
    for binding, image in sorted(device.images.items()):
        if image.dropped:
            size = " by ".join(map(str, image.size))
            yield f"dropped {counted(image.dropped, 'write')} outside the {size} texels of image {binding}"


def describe(device: Device, most_rows: int | None = ROWS_SHOWN) -> Iterator[str]:
    yield f"{device.invocations:,} invocations ran {device.steps:,} steps"
    for title, lines in _tables(device):
        if lines:
            yield f"{title}:"
            for key, words, scalars in lines[:most_rows]:
                yield f"{key:>8}  {' '.join([words] * bool(words) + [scalar_text(*each) for each in scalars])}"
            if most_rows and len(lines) > most_rows:
                yield f"          and {len(lines) - most_rows:,} more rows, which --all prints"


def _tables(device: Device) -> Iterator[tuple[str, list[Line]]]:
    for name, buffer in sorted(device.buffers.items()):
        if name != SHARED_BLOCKS:
            yield f"buffer {name}, by byte offset", _buffer_lines(buffer)
    for binding, image in sorted(device.images.items()):
        scalar = image.shape.scalar
        texels = [(index, "", [(bits, scalar) for bits in image.texel(index)]) for index in sorted(image.written)]
        yield f"image {binding}, by texel", texels
    unit = "invocation" if sorted(device.owners) == list(range(device.invocations)) else "vertex"
    rows = rows_in_order(device)
    for output in dict.fromkeys(name for row in rows for name in row or ()):
        lines: list[Line] = [
            (number, "", list(row[output].values())) if row else (number, "discarded", [])
            for number, row in enumerate(rows)
            if row is None or output in row
        ]
        if any(words or any(bits >= 0 for bits, _ in scalars) for _, words, scalars in lines):
            yield f"output {output}, by {unit}", lines
    events = [
        (number, event.what, event.values)
        for number, own in sorted(device.events.items())
        for event in own
        if not event.memory and not is_barrier(event.instruction.opcode)
    ]
    yield "events, by invocation", events


def _buffer_lines(buffer: Buffer) -> list[Line]:
    """What was written. A gap starts a new row."""
    lines: list[Line] = []
    end = -1
    for offset, write in sorted(buffer.written.items()):
        if offset != end or len(lines[-1][2]) == SCALARS_IN_A_ROW:
            lines.append((offset, "", []))
        end = offset + byte_size(write.scalar)
        lines[-1][2].append((buffer.read(offset, end - offset), write.scalar))
    return lines

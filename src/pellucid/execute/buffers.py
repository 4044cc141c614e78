"""Memory with an explicit layout: uniform, storage and addressed buffers, and push constants."""

from collections.abc import Iterator
from typing import Final, NamedTuple

from pellucid.execute.program import Program, is_composite
from pellucid.execute.undefined import UNDEFINED
from pellucid.ir.nodes import Instruction, Type
from pellucid.spirv.enums import Decoration
from pellucid.spirv.opcodes import Op

# A pointer to a matrix, or into one, carries its member's layout above the address: the stride, then a row-major bit.
LAYOUT_SHIFT: Final = 64
ADDRESS_MASK: Final = (1 << LAYOUT_SHIFT) - 1
OFFSET_MASK: Final = 0xFFFFFFFF


class Write(NamedTuple):
    scalar: Type
    instruction: Instruction
    invocation: int


class Buffer:
    """Reading outside it is undefined, and writing there does nothing, as with robust buffer access."""

    def __init__(self, content: bytes) -> None:
        self.data = bytearray(content)
        self.undefined: set[int] = set()  # Offsets of bytes.
        self.written: dict[int, Write] = {}  # The last store to each offset.

    def read(self, offset: int, size: int) -> int:
        if offset + size > len(self.data):
            return UNDEFINED
        bits = int.from_bytes(self.data[offset : offset + size], "little")
        return ~bits if self.undefined and not self.undefined.isdisjoint(range(offset, offset + size)) else bits

    def write(self, offset: int, write: Write, bits: int) -> None:
        size = byte_size(write.scalar)
        if offset + size > len(self.data):
            return
        if bits < 0:
            bits = ~bits
            self.undefined.update(range(offset, offset + size))
        elif self.undefined:
            self.undefined.difference_update(range(offset, offset + size))
        self.data[offset : offset + size] = (bits & ADDRESS_MASK).to_bytes(size, "little")
        self.written[offset] = write


def byte_size(scalar: Type) -> int:
    return 8 if scalar.is_pointer else 4 if scalar.is_bool else (scalar.width + 7) // 8


def member_place(program: Program, struct: Type, index: int) -> tuple[int, int]:
    """The offset and the matrix layout of a member."""
    offset = struct.decoration(Decoration.OFFSET, index)
    if offset < 0:
        raise program.refuse(struct, "in a buffer without Offset decorations")
    stride = max(struct.decoration(Decoration.MATRIX_STRIDE, index), 0)
    return offset, stride and stride << 1 | (struct.annotation(Decoration.ROW_MAJOR, index) is not None)


def stride_of(program: Program, composite: Type, layout: int) -> int:
    """The distance between the elements of an array, the columns of a matrix or the components of a vector."""
    if composite.opcode in (Op.TYPE_MATRIX, Op.TYPE_VECTOR):
        return layout >> 1 if composite.is_vector == layout & 1 else byte_size(composite.scalar)
    stride = composite.decoration(Decoration.ARRAY_STRIDE)
    if stride <= 0:
        raise program.refuse(composite, "in a buffer without an ArrayStride")
    return stride


def scalar_places(program: Program, value_type: Type, layout: int, offset: int = 0) -> Iterator[tuple[int, Type]]:
    """The offset and type of each scalar in a value. A runtime array has none."""
    if not is_composite(value_type):
        yield offset, value_type
    elif value_type.opcode == Op.TYPE_STRUCT:
        for index, member in enumerate(value_type.members):
            start, member_layout = member_place(program, value_type, index)
            yield from scalar_places(program, member, member_layout, offset + start)
    elif value_type.opcode != Op.TYPE_RUNTIME_ARRAY:
        stride = stride_of(program, value_type, layout)
        for index in range(program.count_of(value_type)):
            yield from scalar_places(program, value_type.element, layout, offset + index * stride)

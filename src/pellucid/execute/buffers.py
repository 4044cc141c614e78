"""Memory with an explicit layout: uniform, storage and addressed buffers, and push constants."""

from collections.abc import Iterator
from typing import Final, NamedTuple

from pellucid.execute.program import SHARED_BLOCKS, Binding, Program, is_composite
from pellucid.execute.races import Shadow
from pellucid.execute.undefined import likely, taint_of
from pellucid.ir.nodes import Instruction, Type
from pellucid.spirv.enums import Decoration, StorageClass
from pellucid.spirv.opcodes import Op

# A pointer to a matrix, or into one, carries its member's layout above the address: the stride, then a row-major bit.
LAYOUT_SHIFT: Final = 68
ADDRESS_MASK: Final = (1 << 64) - 1
OFFSET_MASK: Final = 0xFFFFFFFF


class Write(NamedTuple):
    scalar: Type
    instruction: Instruction
    invocation: int


class Buffer:
    """Reading outside it is undefined, and writing there does nothing, as with robust buffer access.

    A boundless one goes on past its end, where its contents repeat. The judge uses that: no optimizer knows where a
    buffer ends, so results there must stay the same too.
    """

    def __init__(self, binding: Binding, content: bytes, is_boundless: bool = False) -> None:
        self.binding = binding
        self.data = bytearray(content)
        self.undefined: dict[int, int] = {}  # The taint of each such byte.
        self.written: dict[int, Write] = {}  # The last store to each offset.
        self.dropped: dict[int, Write] = {}
        self.shadow: Shadow | None = None
        self._pattern = (content or b"\0") if is_boundless else b""
        self._beyond: dict[int, int] = {}

    @staticmethod
    def for_shared_blocks(program: Program) -> "Buffer":
        """A block can only be initialized to zero, and that holds for all that overlap it."""
        blocks = [each for each in program.module.variables() if each.type.storage == StorageClass.WORKGROUP]
        sizes = {each: fixed_size(program, each.type.element) for each in blocks}
        buffer = Buffer(SHARED_BLOCKS, bytes(max(sizes.values())))
        zeroed = max((size for each, size in sizes.items() if len(each.operands) > 1), default=0)
        buffer.undefined = dict.fromkeys(range(zeroed, len(buffer.data)), program.taint(blocks[-1]))
        return buffer

    def read(self, offset: int, size: int, taint: int = 0) -> int:
        """`taint` is for a value from past the end."""
        if offset + size <= len(self.data):
            bits = int.from_bytes(self.data[offset : offset + size], "little")
        elif self._pattern:
            bits = int.from_bytes(bytes(map(self._byte, range(offset, offset + size))), "little")
        else:
            return ~taint
        if self.undefined and not self.undefined.keys().isdisjoint(span := range(offset, offset + size)):
            return ~(bits | max(self.undefined.get(each, 0) for each in span))
        return bits

    def _byte(self, offset: int) -> int:
        if offset < len(self.data):
            return self.data[offset]
        return self._beyond.get(offset, self._pattern[offset % len(self._pattern)])

    def write(self, offset: int, write: Write, bits: int) -> None:
        size = byte_size(write.scalar)
        span = range(offset, offset + size)
        if span.stop > len(self.data) and not self._pattern:
            self.dropped[offset] = write
            return
        if bits < 0:
            self.undefined.update(dict.fromkeys(span, taint_of(bits)))
            bits = likely(bits)
        elif self.undefined:
            for each in span:
                self.undefined.pop(each, None)
        content = (bits & ADDRESS_MASK).to_bytes(size, "little")
        if span.stop <= len(self.data):
            self.data[offset : span.stop] = content
        else:
            self.data[offset:] = content[: max(len(self.data) - offset, 0)]
            self._beyond.update(zip(span, content))
        self.written[offset] = write


def fixed_size(program: Program, block: Type) -> int:
    """In bytes, without the runtime array."""
    return max((offset + byte_size(scalar) for offset, scalar in scalar_places(program, block, 0)), default=0)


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

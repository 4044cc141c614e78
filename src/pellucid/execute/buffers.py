"""Memory with an explicit layout: uniform, storage and addressed buffers, and push constants."""

from collections.abc import Iterator
from typing import Final, NamedTuple

from pellucid.execute.program import SHARED_BLOCKS, Binding, Program, is_composite
from pellucid.execute.races import Shadow
from pellucid.execute.undefined import likely, taint_of
from pellucid.ir.nodes import Instruction, Type
from pellucid.spirv.enums import Decoration, ExecutionModel, StorageClass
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
        sizes = {each: layout_of(program, each.type.element).least_size for each in blocks}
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


class Layout(NamedTuple):
    """The offset and type of each scalar in a block, and in the first element of the runtime array at its end."""

    fixed: list[tuple[int, Type]]
    element: list[tuple[int, Type]]
    stride: int

    @property
    def least_size(self) -> int:
        return max((offset + byte_size(scalar) for offset, scalar in self.fixed), default=0)


def layout_of(program: Program, block: Type) -> Layout:
    fixed = list(scalar_places(program, block, 0))
    if not block.members or block.members[-1].opcode != Op.TYPE_RUNTIME_ARRAY:
        return Layout(fixed, [], 0)
    array, (start, layout) = block.members[-1], member_place(program, block, block.count - 1)
    return Layout(fixed, list(scalar_places(program, array.element, layout, start)), stride_of(program, array, layout))


def byte_size(scalar: Type) -> int:
    return 8 if scalar.is_pointer else 4 if scalar.is_bool else (scalar.width + 7) // 8


def member_place(program: Program, struct: Type, index: int) -> tuple[int, int]:
    """The offset and the matrix layout of a member."""
    offset = struct.decoration(Decoration.OFFSET, index)
    if offset < 0 and program.entry.model == ExecutionModel.KERNEL:
        return _natural_offsets(program, struct)[index], 0
    if offset < 0:
        raise program.refuse(struct, "in a buffer without Offset decorations")
    stride = max(struct.decoration(Decoration.MATRIX_STRIDE, index), 0)
    return offset, stride and stride << 1 | (struct.annotation(Decoration.ROW_MAJOR, index) is not None)


def stride_of(program: Program, composite: Type, layout: int) -> int:
    """The distance between the elements of an array, the columns of a matrix or the components of a vector."""
    if composite.opcode in (Op.TYPE_MATRIX, Op.TYPE_VECTOR):
        return layout >> 1 if composite.is_vector == layout & 1 else byte_size(composite.scalar)
    stride = composite.decoration(Decoration.ARRAY_STRIDE)
    if stride <= 0 and program.entry.model == ExecutionModel.KERNEL:
        return natural_size(program, composite.element)
    if stride <= 0:
        raise program.refuse(composite, "in a buffer without an ArrayStride")
    return stride


def natural_size(program: Program, value_type: Type) -> int:
    """In a kernel, which lays memory out as C does."""
    if value_type.opcode == Op.TYPE_STRUCT:
        return _natural_offsets(program, value_type)[-1]
    if not is_composite(value_type):
        return byte_size(value_type)
    count = 4 if value_type.is_vector and value_type.count == 3 else program.count_of(value_type)
    return count * natural_size(program, value_type.element)


def _natural_offsets(program: Program, struct: Type) -> list[int]:
    """Of each member, and of the end."""
    offsets, end = [], 0
    for part in (*struct.members, struct):
        alignment = 1 if struct.has(Decoration.C_PACKED) else max(natural_size(program, each) for each in part.leaves())
        offsets.append(end + -end % alignment)
        end = offsets[-1] + (0 if part is struct else natural_size(program, part))
    return offsets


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

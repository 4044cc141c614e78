"""Steps that form pointers. Forming one out of bounds is undefined behaviour, even if nothing goes through it."""

from collections.abc import Callable
from functools import cache
from typing import Final

from pellucid.execute.accesses import is_trusted, true_storage
from pellucid.execute.buffers import ADDRESS_MASK, LAYOUT_SHIFT, OFFSET_MASK, member_place, natural_size, stride_of
from pellucid.execute.program import (
    ARRAYS,
    BUFFER_SHIFT,
    SHARED_BASE,
    Program,
    Registers,
    Step,
    is_composite,
    qualifiers_of,
)
from pellucid.execute.undefined import is_poison, taint_of
from pellucid.ir.nodes import Instruction, Type
from pellucid.semantics.values import mask_of, to_signed
from pellucid.spirv.enums import Decoration, StorageClass
from pellucid.spirv.opcodes import Op

Move = Callable[[Registers, int], int]

_WITH_ELEMENT: Final = (Op.PTR_ACCESS_CHAIN, Op.IN_BOUNDS_PTR_ACCESS_CHAIN)
_WITHOUT_LAYOUT: Final = (1 << LAYOUT_SHIFT) - 1
_FAR: Final = 1 << 30  # Offsets from twice this on wrap round to here, so that they stay in their buffer.


def _access_chain(program: Program, chain: Instruction) -> Step:
    pointer = chain.operands[0]
    if pointer.type.opcode != Op.TYPE_POINTER:
        raise program.refuse(chain, "through an untyped pointer")
    result, base, own = program.slot(chain), program.slot(pointer), program.taint(chain)
    moves_in = cache(lambda storage: _moves(program, chain, storage))
    known = moves_in(pointer.type.storage) if is_trusted(program, pointer) else None

    def step(registers: Registers) -> None:
        address = registers[base]
        if address <= 0:
            registers[result] = address or ~own
            return
        for move in moves_in(true_storage(address)) if known is None else known:
            address = move(registers, address)
            if address <= 0:
                break
        registers[result] = address

    return step


def _moves(program: Program, chain: Instruction, storage: int) -> list[Move]:
    indices, current = chain.operands[1:], chain.operands[0].type.element
    in_buffer = storage in program.buffer_storage
    moves: list[Move] = []
    if chain.opcode in _WITH_ELEMENT:
        moves.append(_to_neighbour(program, chain, storage))
        indices = indices[1:]
    for index in indices:
        if not is_composite(current):
            raise program.refuse(chain, "on this type")
        if current.opcode == Op.TYPE_STRUCT:
            moves.append(_to_member(program, current, index.number, in_buffer))
        elif in_buffer and not _holds_blocks(current):
            moves.append(_to_bytes(program, chain, current, program.slot(index), storage))
        else:
            moves.append(_to_element(program, chain, current, program.slot(index), in_buffer))
        current = current.member(index.number)
    return moves


def _go_astray(registers: Registers, chain: Instruction, index: int) -> int:
    invocation = registers[0]
    how = "out of bounds" if index >= 0 else "from poison" if is_poison(index) else "from an undefined index"
    invocation.misbehave(chain, f"forms a pointer {how}", taint_of(index))
    return int(~(taint_of(index) or invocation.device.program.taint(chain)))


def _to_member(program: Program, struct: Type, index: int, in_buffer: bool) -> Move:
    if not in_buffer:
        start = sum(map(program.size_of, struct.members[:index]))
        return lambda _, address: address + start
    offset, layout = member_place(program, struct, index)
    above = layout << LAYOUT_SHIFT | qualifiers_of(struct, index)
    return lambda _, address: (address & _WITHOUT_LAYOUT) + offset | above


def _to_bytes(program: Program, chain: Instruction, composite: Type, slot: int, storage: int) -> Move:
    stride = cache(lambda layout: stride_of(program, composite, layout))
    if composite.opcode != Op.TYPE_RUNTIME_ARRAY:
        count = program.count_of(composite)
        return lambda registers, address: (
            address + registers[slot] * stride(address >> LAYOUT_SHIFT)
            if 0 <= registers[slot] < count
            else _go_astray(registers, chain, registers[slot])
        )
    is_addressed = storage == StorageClass.PHYSICAL_STORAGE_BUFFER

    def move(registers: Registers, address: int) -> int:
        index: int = registers[slot]
        if index < 0:
            return _go_astray(registers, chain, index)
        start = address & OFFSET_MASK
        offset = start + index * stride(address >> LAYOUT_SHIFT)
        if offset >= len(registers[0].device.buffer(address >> BUFFER_SHIFT & OFFSET_MASK, is_addressed).data):
            registers[0].transgress(chain, "forms a pointer past the end of a buffer")
        return address - start + (offset if offset < 2 * _FAR else _FAR + offset % _FAR)

    return move


def _to_element(program: Program, chain: Instruction, composite: Type, slot: int, in_buffer: bool) -> Move:
    length = program.count_of(composite)
    size = _blocks_in(program, composite.element) << BUFFER_SHIFT if in_buffer else program.size_of(composite.element)
    # An array of descriptors without a length is as long as the shader needs, and its descriptors repeat.
    limit = ADDRESS_MASK if composite.opcode == Op.TYPE_RUNTIME_ARRAY else length

    def move(registers: Registers, address: int) -> int:
        index: int = registers[slot]
        return address + index % length * size if 0 <= index < limit else _go_astray(registers, chain, index)

    return move


def _holds_blocks(array: Type) -> bool:
    while array.opcode in ARRAYS and not array.has(Decoration.ARRAY_STRIDE):
        array = array.element
    return array.has(Decoration.BLOCK) or array.has(Decoration.BUFFER_BLOCK)


def _blocks_in(program: Program, element: Type) -> int:
    return 1 if element.opcode == Op.TYPE_STRUCT else program.count_of(element) * _blocks_in(program, element.element)


def _to_neighbour(program: Program, chain: Instruction, storage: int) -> Move:
    pointer, element = chain.operands[0].type, chain.operands[1]
    slot, width = program.slot(element), element.type.width
    stride, low, high = _pointer_stride(program, pointer), 1, ADDRESS_MASK
    if storage not in program.buffer_storage:
        # Only shared memory allows this. Nothing says where the array ends, so stay inside that memory.
        low, high = SHARED_BASE, SHARED_BASE + len(program.shared) - stride
    is_bound = storage in program.buffer_storage and storage != StorageClass.PHYSICAL_STORAGE_BUFFER

    def move(registers: Registers, address: int) -> int:
        index: int = registers[slot]
        if index <= 0:
            return _go_astray(registers, chain, index) if index else address
        moved = (address & ADDRESS_MASK) + to_signed(index, width) * stride
        if not low <= moved <= high or (is_bound and (moved ^ address & ADDRESS_MASK) >> BUFFER_SHIFT):
            return _go_astray(registers, chain, index)
        return address & ~ADDRESS_MASK | moved

    return move


def _distance(program: Program, instruction: Instruction) -> Step:
    result, first, second = map(program.slot, [instruction, *instruction.operands])
    stride, mask = _pointer_stride(program, instruction.operands[0].type), mask_of(instruction.type.width)

    def step(registers: Registers) -> None:
        pair = [registers[first], registers[second]]
        distance = ((pair[0] & ADDRESS_MASK) - (pair[1] & ADDRESS_MASK)) // (stride or 1)
        registers[result] = distance & mask if min(pair) > 0 else ~(taint_of(pair) or program.taint(instruction))

    return step


def _pointer_stride(program: Program, pointer: Type) -> int:
    if pointer.storage not in program.buffer_storage:
        return program.size_of(pointer.element)
    stride = max(pointer.decoration(Decoration.ARRAY_STRIDE), 0)
    return stride or (natural_size(program, pointer.element) if pointer.storage == StorageClass.CROSS_WORKGROUP else 0)


COMPILERS: Final[dict[int, Callable[[Program, Instruction], Step]]] = {Op.PTR_DIFF: _distance} | dict.fromkeys(
    [Op.ACCESS_CHAIN, Op.IN_BOUNDS_ACCESS_CHAIN, Op.PTR_ACCESS_CHAIN, Op.IN_BOUNDS_PTR_ACCESS_CHAIN], _access_chain
)

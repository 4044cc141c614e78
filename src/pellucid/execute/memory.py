"""Steps for variables, pointers, loads, stores and atomics."""

from collections.abc import Callable
from functools import cache
from typing import Any, Final

from pellucid.execute.arithmetic import componentwise
from pellucid.execute.buffers import (
    ADDRESS_MASK,
    LAYOUT_SHIFT,
    OFFSET_MASK,
    Buffer,
    Write,
    byte_size,
    member_place,
    scalar_places,
    stride_of,
)
from pellucid.execute.program import BUFFER_SHIFT, BUFFER_STORAGE, Program, Registers, Step, is_composite
from pellucid.execute.state import STRAY_READ, Device
from pellucid.execute.undefined import UNDEFINED, scalars_of, spoiled
from pellucid.ir.nodes import Instruction, Type
from pellucid.semantics.values import to_signed
from pellucid.spirv.enums import Decoration, StorageClass
from pellucid.spirv.opcodes import Glsl, Op

# Both take a pointer that is neither null nor undefined.
Read = Callable[[Registers, int], Any]
Store = Callable[[Registers, int, Any], None]

_ATOMIC_OPERATIONS: Final = {
    Op.ATOMIC_I_INCREMENT: Op.I_ADD, Op.ATOMIC_I_DECREMENT: Op.I_SUB, Op.ATOMIC_I_ADD: Op.I_ADD,
    Op.ATOMIC_I_SUB: Op.I_SUB, Op.ATOMIC_S_MIN: Glsl.S_MIN, Op.ATOMIC_U_MIN: Glsl.U_MIN, Op.ATOMIC_S_MAX: Glsl.S_MAX,
    Op.ATOMIC_U_MAX: Glsl.U_MAX, Op.ATOMIC_AND: Op.BITWISE_AND, Op.ATOMIC_OR: Op.BITWISE_OR,
    Op.ATOMIC_XOR: Op.BITWISE_XOR, Op.ATOMIC_F_ADD_EXT: Op.F_ADD, Op.ATOMIC_F_MIN_EXT: Glsl.N_MIN,
    Op.ATOMIC_F_MAX_EXT: Glsl.N_MAX,
}  # fmt: skip


def _reader(program: Program, pointer: Type) -> Read:
    pointee = pointer.element
    if pointer.storage == StorageClass.IMAGE:
        return lambda registers, address: _texel(registers, address)[0]
    if pointer.storage in BUFFER_STORAGE:
        places = _places(program, pointee)

        def from_buffer(registers: Registers, address: int) -> Any:
            buffer, start = _buffer(registers, pointer, address), address & OFFSET_MASK
            scalars = [buffer.read(start + offset, byte_size(each)) for offset, each in places(address >> LAYOUT_SHIFT)]
            return program.assemble(pointee, iter(scalars))

        return from_buffer
    gather = gatherer(program, pointee)
    if pointer.storage == StorageClass.WORKGROUP:
        return lambda registers, address: gather(registers[0].device.shared, address)
    return gather


def _writer(program: Program, instruction: Instruction, pointer: Type) -> Store:
    pointee = pointer.element
    if pointer.storage == StorageClass.IMAGE:
        return _to_texel
    if pointer.storage in BUFFER_STORAGE:
        places = _places(program, pointee)

        def to_buffer(registers: Registers, address: int, value: Any) -> None:
            if not registers[0].is_discarded:
                buffer = _buffer(registers, pointer, address)
                for (offset, scalar), bits in zip(places(address >> LAYOUT_SHIFT), scalars_of(value)):
                    buffer.write(
                        (address & OFFSET_MASK) + offset, Write(scalar, instruction, registers[0].number), bits
                    )

        return to_buffer
    size = program.size_of(pointee)

    def scatter(memory: list[Any], address: int, value: Any) -> None:
        memory[address : address + size] = value if pointee.is_vector else scalars_of(value)

    put: Store = scatter if is_composite(pointee) else list.__setitem__
    if pointer.storage == StorageClass.WORKGROUP:
        return lambda registers, address, value: put(registers[0].device.shared, address, value)
    return put


def _buffer(registers: Registers, pointer: Type, address: int) -> Buffer:
    device: Device = registers[0].device
    return device.buffer(address >> BUFFER_SHIFT & OFFSET_MASK, pointer.storage == StorageClass.PHYSICAL_STORAGE_BUFFER)


def _places(program: Program, pointee: Type) -> Callable[[int], list[tuple[int, Type]]]:
    return cache(lambda layout: list(scalar_places(program, pointee, layout)))


def gatherer(program: Program, pointee: Type) -> Read:
    """Reads from flattened memory."""
    if not is_composite(pointee):
        return list.__getitem__
    size = program.size_of(pointee)
    if not any(map(is_composite, program.members_of(pointee))):
        return lambda memory, address: memory[address : address + size]
    return lambda memory, address: program.assemble(pointee, iter(memory[address : address + size]))


def _texel(registers: Registers, address: int) -> Any:
    return registers[0].device.image(address >> BUFFER_SHIFT).levels[0][address & OFFSET_MASK]


def _to_texel(registers: Registers, address: int, value: Any) -> None:
    if not registers[0].is_discarded:
        image = registers[0].device.image(address >> BUFFER_SHIFT)
        image.write(address & OFFSET_MASK, [value, *_texel(registers, address)[1:]])


def _typed(program: Program, instruction: Instruction, position: int) -> tuple[int, Type]:
    """The register and the type of a pointer operand."""
    pointer = instruction.operands[position]
    if pointer.type.opcode != Op.TYPE_POINTER:
        raise program.refuse(instruction, "through an untyped pointer")
    return program.slot(pointer), pointer.type


def _loader(program: Program, instruction: Instruction, position: int) -> Callable[[Registers], Any]:
    slot, pointer = _typed(program, instruction, position)
    read = _reader(program, pointer)

    def load(registers: Registers) -> Any:
        address = registers[slot]
        if address > 0:
            return read(registers, address)
        if pointer.storage == StorageClass.PHYSICAL_STORAGE_BUFFER:
            registers[0].device.misbehave(instruction, STRAY_READ)
        return program.filled(pointer.element, UNDEFINED)

    return load


def _storer(program: Program, instruction: Instruction, position: int) -> Callable[[Registers, Any], None]:
    slot, pointer = _typed(program, instruction, position)
    write = _writer(program, instruction, pointer)

    def store(registers: Registers, value: Any) -> None:
        if registers[slot] > 0:
            write(registers, registers[slot], value)
        else:
            registers[0].device.misbehave(instruction, "writes through an index that is undefined or out of bounds")

    return store


def _plain_register(program: Program, pointer: Instruction) -> int:
    """The register that is a scalar variable's memory, or 0 for any other pointer."""
    address = program.constant(pointer)
    is_plain = pointer.opcode == Op.VARIABLE and program.roots.get(address) is pointer
    return address if is_plain and not is_composite(pointer.type.element) else 0


def _move(target: int, source: int) -> Step:
    def step(registers: Registers) -> None:
        registers[target] = registers[source]

    return step


def _variable(program: Program, variable: Instruction) -> Step:
    slot, write = program.slot(variable), _writer(program, variable, variable.type)
    if len(variable.operands) > 1:
        initial = program.slot(variable.operands[1])
        return lambda registers: write(registers, registers[slot], registers[initial])
    start, garbage = program.constant(variable), [UNDEFINED] * program.size_of(variable.type.element)
    span = slice(start, start + len(garbage))
    return lambda registers: registers.__setitem__(span, garbage)


def _load(program: Program, instruction: Instruction) -> Step:
    result = program.slot(instruction)
    if source := _plain_register(program, instruction.operands[0]):
        return _move(result, source)
    load = _loader(program, instruction, 0)

    def step(registers: Registers) -> None:
        registers[result] = load(registers)

    return step


def _store(program: Program, instruction: Instruction) -> Step:
    value = program.slot(instruction.operands[3 if instruction.opcode == Op.ATOMIC_STORE else 1])
    if target := _plain_register(program, instruction.operands[0]):
        return _move(target, value)
    store = _storer(program, instruction, 0)
    return lambda registers: store(registers, registers[value])


def _copy(program: Program, instruction: Instruction) -> Step:
    store, load = _storer(program, instruction, 0), _loader(program, instruction, 1)
    return lambda registers: store(registers, load(registers))


def _split(program: Program, instruction: Instruction) -> Step:
    """Modf and Frexp, which return one part and store the other."""
    number, pointer = instruction.operands
    result, source, store = program.slot(instruction), program.slot(number), _storer(program, instruction, 1)
    pair = Type(Op.TYPE_STRUCT, [instruction.type, pointer.type.element])
    pair.describe()
    opcode = Glsl.MODF_STRUCT if instruction.opcode == Glsl.MODF else Glsl.FREXP_STRUCT

    def step(registers: Registers) -> None:
        registers[result], other = program.evaluate(opcode, pair, [number.type], [registers[source]])
        store(registers, other)

    return step


def _atomic(program: Program, instruction: Instruction) -> Step:
    opcode, value_type, result = instruction.opcode, instruction.type, program.slot(instruction)
    load, store = _loader(program, instruction, 0), _storer(program, instruction, 0)
    compares = opcode in (Op.ATOMIC_COMPARE_EXCHANGE, Op.ATOMIC_COMPARE_EXCHANGE_WEAK)
    slots = [program.slot(operand) for operand in instruction.operands[4 if compares else 3 :]]
    combine: Callable[..., Any] = _exchange
    if opcode in _ATOMIC_OPERATIONS:
        combine = componentwise(program, _ATOMIC_OPERATIONS[opcode], value_type, [value_type] * 2)

    def step(registers: Registers) -> None:
        old = load(registers)
        store(registers, combine(old, *([registers[slot] for slot in slots] or [1])))
        registers[result] = spoiled(old) if registers[0].is_discarded else old

    return step


def _exchange(old: Any, new: Any, expected: int | None = None) -> Any:
    if expected is None:
        return new
    return UNDEFINED if (old | expected) < 0 else new if old == expected else old


def _access_chain(program: Program, chain: Instruction) -> Step:
    result, (base, pointer) = program.slot(chain), _typed(program, chain, 0)
    indices, current = chain.operands[1:], pointer.element
    in_buffer = pointer.storage in BUFFER_STORAGE
    if chain.type.storage != pointer.storage:
        raise program.refuse(chain, "that changes the storage class")
    moves: list[Callable[[Registers, int], int]] = []
    if chain.opcode in (Op.PTR_ACCESS_CHAIN, Op.IN_BOUNDS_PTR_ACCESS_CHAIN):
        moves.append(_to_neighbour(program, chain))
        indices = indices[1:]
    for index in indices:
        is_struct = current.opcode == Op.TYPE_STRUCT
        if not is_composite(current):
            raise program.refuse(chain, "on this type")
        if is_struct:
            moves.append(_to_member(program, current, index.number, in_buffer))
        else:
            moves.append(_to_element(program, current, program.slot(index), in_buffer))
        current = current.member(index.number)

    def step(registers: Registers) -> None:
        address = registers[base]
        for move in moves:
            address = move(registers, address) if address > 0 else UNDEFINED
        registers[result] = address

    return step


def _to_member(program: Program, struct: Type, index: int, in_buffer: bool) -> Callable[[Registers, int], int]:
    if in_buffer:
        offset, layout = member_place(program, struct, index)
    else:
        offset, layout = sum(map(program.size_of, struct.members[:index])), 0
    return lambda _, address: (address & ADDRESS_MASK) + offset | layout << LAYOUT_SHIFT


def _to_element(program: Program, composite: Type, slot: int, in_buffer: bool) -> Callable[[Registers, int], int]:
    if in_buffer and not _holds_blocks(composite):
        count = OFFSET_MASK if composite.opcode == Op.TYPE_RUNTIME_ARRAY else program.count_of(composite)
        stride = cache(lambda layout: stride_of(program, composite, layout))

        def in_bytes(registers: Registers, address: int) -> int:
            index: int = registers[slot]
            if not 0 <= index < count:
                return UNDEFINED
            # Far past the end, stay in the same buffer.
            return address + min(index * stride(address >> LAYOUT_SHIFT), max(0, (1 << 31) - (address & OFFSET_MASK)))

        return in_bytes
    length = program.count_of(composite)
    size = _blocks_in(program, composite.element) << BUFFER_SHIFT if in_buffer else program.size_of(composite.element)
    return lambda registers, address: address + registers[slot] * size if 0 <= registers[slot] < length else UNDEFINED


def _holds_blocks(array: Type) -> bool:
    while array.opcode in (Op.TYPE_ARRAY, Op.TYPE_RUNTIME_ARRAY) and not array.has(Decoration.ARRAY_STRIDE):
        array = array.element
    return array.has(Decoration.BLOCK) or array.has(Decoration.BUFFER_BLOCK)


def _blocks_in(program: Program, element: Type) -> int:
    return 1 if element.opcode == Op.TYPE_STRUCT else program.count_of(element) * _blocks_in(program, element.element)


def _to_neighbour(program: Program, chain: Instruction) -> Callable[[Registers, int], int]:
    pointer, element = chain.operands[0].type, chain.operands[1]
    slot, width = program.slot(element), element.type.width
    if pointer.storage not in BUFFER_STORAGE:
        stride = program.size_of(pointer.element)
        # Only shared memory allows this. Nothing says where the array ends, so stay inside that memory.
        limit = len(program.shared) - stride if pointer.storage == StorageClass.WORKGROUP else 0
    else:
        stride, limit = max(pointer.decoration(Decoration.ARRAY_STRIDE), 0), ADDRESS_MASK

    def move(registers: Registers, address: int) -> int:
        if registers[slot] <= 0:
            return address if registers[slot] == 0 else UNDEFINED
        moved = address + to_signed(registers[slot], width) * stride
        return moved if moved > 0 and moved & ADDRESS_MASK <= limit else UNDEFINED

    return move


def _array_length(program: Program, instruction: Instruction) -> Step:
    result, (base, pointer) = program.slot(instruction), _typed(program, instruction, 0)
    member = instruction.operands[1].number
    offset, layout = member_place(program, pointer.element, member)
    stride = stride_of(program, pointer.element.members[member], layout)

    def step(registers: Registers) -> None:
        registers[result] = UNDEFINED
        if registers[base] > 0:
            buffer = _buffer(registers, pointer, registers[base])
            registers[result] = max(len(buffer.data) - offset, 0) // stride

    return step


COMPILERS: Final[dict[int, Callable[[Program, Instruction], Step]]] = {
    Op.VARIABLE: _variable,
    Op.COPY_MEMORY: _copy,
    Op.ARRAY_LENGTH: _array_length,
    **dict.fromkeys([Op.LOAD, Op.ATOMIC_LOAD], _load),
    **dict.fromkeys([Op.STORE, Op.ATOMIC_STORE], _store),
    **dict.fromkeys([Glsl.MODF, Glsl.FREXP], _split),
    **dict.fromkeys([Op.ACCESS_CHAIN, Op.IN_BOUNDS_ACCESS_CHAIN], _access_chain),
    **dict.fromkeys([Op.PTR_ACCESS_CHAIN, Op.IN_BOUNDS_PTR_ACCESS_CHAIN], _access_chain),
    **dict.fromkeys([*range(Op.ATOMIC_EXCHANGE, Op.ATOMIC_I_INCREMENT), *_ATOMIC_OPERATIONS], _atomic),
}

"""Steps for variables, loads, stores, atomics and barriers."""

from collections.abc import Callable
from typing import Any, Final

from pellucid.execute.accesses import Accessor, Manner
from pellucid.execute.arithmetic import componentwise
from pellucid.execute.buffers import OFFSET_MASK, member_place, stride_of
from pellucid.execute.program import BUFFER_SHIFT, Program, Registers, Step, is_composite
from pellucid.execute.state import Event, Use
from pellucid.execute.undefined import spoiled, taint_of
from pellucid.ir.nodes import Instruction, Type
from pellucid.spirv.enums import MemoryAccess, StorageClass
from pellucid.spirv.grammar import opcode_name
from pellucid.spirv.opcodes import Glsl, Op

_COMPARING: Final = (Op.ATOMIC_COMPARE_EXCHANGE, Op.ATOMIC_COMPARE_EXCHANGE_WEAK)
_WITH_OPERAND: Final = MemoryAccess.ALIGNED | MemoryAccess.MAKE_POINTER_AVAILABLE | MemoryAccess.MAKE_POINTER_VISIBLE
_ATOMIC_OPERATIONS: Final = {
    Op.ATOMIC_I_INCREMENT: Op.I_ADD, Op.ATOMIC_I_DECREMENT: Op.I_SUB, Op.ATOMIC_I_ADD: Op.I_ADD,
    Op.ATOMIC_I_SUB: Op.I_SUB, Op.ATOMIC_S_MIN: Glsl.S_MIN, Op.ATOMIC_U_MIN: Glsl.U_MIN, Op.ATOMIC_S_MAX: Glsl.S_MAX,
    Op.ATOMIC_U_MAX: Glsl.U_MAX, Op.ATOMIC_AND: Op.BITWISE_AND, Op.ATOMIC_OR: Op.BITWISE_OR,
    Op.ATOMIC_XOR: Op.BITWISE_XOR, Op.ATOMIC_F_ADD_EXT: Op.F_ADD, Op.ATOMIC_F_MIN_EXT: Glsl.N_MIN,
    Op.ATOMIC_F_MAX_EXT: Glsl.N_MAX,
}  # fmt: skip


def _plain_register(program: Program, pointer: Instruction, manner: Manner) -> int:
    """The register that is a scalar variable's memory, or 0 for any other pointer."""
    if pointer.opcode != Op.VARIABLE or manner.is_volatile or program.floats.is_relaxed(pointer):
        return 0
    address = program.constant(pointer)
    return address if program.roots.get(address) is pointer and not is_composite(pointer.type.element) else 0


def _move(target: int, source: int) -> Step:
    def step(registers: Registers) -> None:
        registers[target] = registers[source]

    return step


def _variable(program: Program, variable: Instruction) -> Step:
    if len(variable.operands) > 1:
        initial, store = program.slot(variable.operands[1]), Accessor(program, variable, variable).storer()
        return lambda registers: store(registers, registers[initial])
    start, garbage = program.constant(variable), [~program.taint(variable)] * program.size_of(variable.type.element)
    span = slice(start, start + len(garbage))
    return lambda registers: registers.__setitem__(span, garbage)


def _manner(program: Program, instruction: Instruction) -> Manner:
    if instruction.opcode in (Op.LOAD, Op.STORE):
        return Manner.of_operands(program, instruction.operands[1 if instruction.opcode == Op.LOAD else 2 :])
    return Manner.of_atomic(program, instruction)


def _load(program: Program, instruction: Instruction) -> Step:
    result, pointer, manner = program.slot(instruction), instruction.operands[0], _manner(program, instruction)
    if source := _plain_register(program, pointer, manner):
        return _move(result, source)
    load = Accessor(program, instruction, pointer, manner).loader()

    def step(registers: Registers) -> None:
        registers[result] = load(registers)

    return step


def _store(program: Program, instruction: Instruction) -> Step:
    value = program.slot(instruction.operands[3 if instruction.opcode == Op.ATOMIC_STORE else 1])
    pointer, manner = instruction.operands[0], _manner(program, instruction)
    if target := _plain_register(program, pointer, manner):
        return _move(target, value)
    store = Accessor(program, instruction, pointer, manner).storer()
    return lambda registers: store(registers, registers[value])


def _copy(program: Program, instruction: Instruction) -> Step:
    """One mask of memory operands serves both sides. Of two, the first is the target's."""
    target, source, *masks = instruction.operands
    second = masks[1 + (masks[0].number & _WITH_OPERAND).bit_count() :] if masks else []
    store = Accessor(program, instruction, target, Manner.of_operands(program, masks)).storer()
    load = Accessor(program, instruction, source, Manner.of_operands(program, second or masks)).loader()
    return lambda registers: store(registers, load(registers))


def _split(program: Program, instruction: Instruction) -> Step:
    """Modf and Frexp, which return one part and store the other."""
    number, pointer = instruction.operands
    result, source, taint = program.slot(instruction), program.slot(number), program.taint(instruction)
    store = Accessor(program, instruction, pointer).storer()
    pair = Type(Op.TYPE_STRUCT, [instruction.type, pointer.type.element])
    pair.describe()
    opcode = Glsl.MODF_STRUCT if instruction.opcode == Glsl.MODF else Glsl.FREXP_STRUCT

    def step(registers: Registers) -> None:
        registers[result], other = program.evaluate(opcode, pair, [number.type], [registers[source]], taint)
        store(registers, other)

    return step


def _atomic(program: Program, instruction: Instruction) -> Step:
    opcode, value_type, result = instruction.opcode, instruction.type, program.slot(instruction)
    accessor = Accessor(program, instruction, instruction.operands[0], _manner(program, instruction))
    load, store, taint = accessor.loader(), accessor.storer(), program.taint(instruction)
    slots = [program.slot(operand) for operand in instruction.operands[4 if opcode in _COMPARING else 3 :]]
    combine: Callable[..., Any] = _exchange
    if opcode in _ATOMIC_OPERATIONS:
        combine = componentwise(program, _ATOMIC_OPERATIONS[opcode], value_type, [value_type] * 2)

    commutes = opcode in _ATOMIC_OPERATIONS and opcode != Op.ATOMIC_F_ADD_EXT

    def step(registers: Registers) -> None:
        invocation, old = registers[0], load(registers)
        invocation.device.atomic_turns.append(invocation.number)
        is_unordered = invocation.device.is_reference and invocation.device.inputs.forgets_atomic_order
        new = combine(old, *([registers[slot] for slot in slots] or [1]))
        store(registers, spoiled(new, taint) if is_unordered and not commutes else new)
        registers[result] = spoiled(old, taint) if is_unordered or invocation.is_discarded else old

    return step


def _exchange(old: Any, new: Any, expected: int | None = None) -> Any:
    if expected is None:
        return new
    return ~taint_of([old, expected]) if (old | expected) < 0 else new if old == expected else old


def _array_length(program: Program, instruction: Instruction) -> Step:
    pointer, member = instruction.operands[0], instruction.operands[1].number
    result, base, block = program.slot(instruction), program.slot(pointer), pointer.type.element
    offset, layout = member_place(program, block, member)
    stride = stride_of(program, block.members[member], layout)
    is_addressed = pointer.type.storage == StorageClass.PHYSICAL_STORAGE_BUFFER

    def step(registers: Registers) -> None:
        invocation, address = registers[0], registers[base]
        registers[result] = ~taint_of(address)
        if address > 0:
            buffer = invocation.device.buffer(address >> BUFFER_SHIFT & OFFSET_MASK, is_addressed)
            invocation.use(Use(buffer.binding, "measures", 0), instruction)
            if invocation.device.probes:
                invocation.device.sites[instruction] = {(buffer.binding, offset): instruction.type}
            registers[result] = max(len(buffer.data) - offset, 0) // stride

    return step


def _fence(program: Program, instruction: Instruction) -> Step:
    """What a barrier or an interlock does apart from waiting."""
    operands = [(program.constant(each), each.type) for each in instruction.operands if each.is_constant]
    event = Event(f"runs {opcode_name(instruction.opcode)}", operands, instruction)
    is_interlock = not instruction.operands

    def step(registers: Registers) -> None:
        invocation = registers[0]
        invocation.announce(event)
        time = invocation.agent.fenced = invocation.device.tick()
        if is_interlock:
            invocation.agent.publish()
            invocation.agent.listen(time)

    return step


COMPILERS: Final[dict[int, Callable[[Program, Instruction], Step]]] = {
    Op.VARIABLE: _variable,
    Op.COPY_MEMORY: _copy,
    Op.ARRAY_LENGTH: _array_length,
    **dict.fromkeys([Op.LOAD, Op.ATOMIC_LOAD], _load),
    **dict.fromkeys([Op.STORE, Op.ATOMIC_STORE], _store),
    **dict.fromkeys([Glsl.MODF, Glsl.FREXP], _split),
    **dict.fromkeys([Op.ATOMIC_EXCHANGE, *_COMPARING, *_ATOMIC_OPERATIONS], _atomic),
    **dict.fromkeys([Op.CONTROL_BARRIER, Op.MEMORY_BARRIER], _fence),
    **dict.fromkeys([Op.BEGIN_INVOCATION_INTERLOCK_EXT, Op.END_INVOCATION_INTERLOCK_EXT], _fence),
}

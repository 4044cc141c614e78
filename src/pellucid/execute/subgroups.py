"""Instructions that invocations execute together: subgroup and quad operations, and derivatives.

A quad is four invocations in a row, as the pixels top left, top right, bottom left and bottom right.
"""

from collections.abc import Callable
from functools import reduce
from math import inf
from typing import Any, Final

from pellucid.execute import cooperative
from pellucid.execute.arithmetic import componentwise
from pellucid.execute.images import IMPLICIT_LOD, Sampling
from pellucid.execute.program import Program, Registers
from pellucid.execute.state import Meeting
from pellucid.execute.undefined import UNDEFINED, is_defined, likely, scalars_of, spoiled, taint_of
from pellucid.ir.nodes import Instruction, Type
from pellucid.semantics.conversions import split_bits
from pellucid.semantics.floats import float_to_bits
from pellucid.semantics.values import mask_of
from pellucid.spirv.enums import GroupOperation
from pellucid.spirv.opcodes import Glsl, Op

Lanes = dict[int, list[Any]]  # The operands of each active invocation, by its index in the subgroup.
# The result for one invocation, given its index and the size of the subgroup.
Rule = Callable[[Lanes, int, int], Any]

_REDUCTIONS: Final = {
    Op.GROUP_NON_UNIFORM_I_ADD: Op.I_ADD, Op.GROUP_NON_UNIFORM_F_ADD: Op.F_ADD, Op.GROUP_NON_UNIFORM_I_MUL: Op.I_MUL,
    Op.GROUP_NON_UNIFORM_F_MUL: Op.F_MUL, Op.GROUP_NON_UNIFORM_S_MIN: Glsl.S_MIN,
    Op.GROUP_NON_UNIFORM_U_MIN: Glsl.U_MIN, Op.GROUP_NON_UNIFORM_F_MIN: Glsl.N_MIN,
    Op.GROUP_NON_UNIFORM_S_MAX: Glsl.S_MAX, Op.GROUP_NON_UNIFORM_U_MAX: Glsl.U_MAX,
    Op.GROUP_NON_UNIFORM_F_MAX: Glsl.N_MAX, Op.GROUP_NON_UNIFORM_BITWISE_AND: Op.BITWISE_AND,
    Op.GROUP_NON_UNIFORM_BITWISE_OR: Op.BITWISE_OR, Op.GROUP_NON_UNIFORM_BITWISE_XOR: Op.BITWISE_XOR,
    Op.GROUP_NON_UNIFORM_LOGICAL_AND: Op.LOGICAL_AND, Op.GROUP_NON_UNIFORM_LOGICAL_OR: Op.LOGICAL_OR,
    Op.GROUP_NON_UNIFORM_LOGICAL_XOR: Op.LOGICAL_NOT_EQUAL,
    Op.GROUP_I_ADD_NON_UNIFORM_AMD: Op.I_ADD, Op.GROUP_F_ADD_NON_UNIFORM_AMD: Op.F_ADD,
    Op.GROUP_F_MIN_NON_UNIFORM_AMD: Glsl.N_MIN, Op.GROUP_U_MIN_NON_UNIFORM_AMD: Glsl.U_MIN,
    Op.GROUP_S_MIN_NON_UNIFORM_AMD: Glsl.S_MIN, Op.GROUP_F_MAX_NON_UNIFORM_AMD: Glsl.N_MAX,
    Op.GROUP_U_MAX_NON_UNIFORM_AMD: Glsl.U_MAX, Op.GROUP_S_MAX_NON_UNIFORM_AMD: Glsl.S_MAX,
}  # fmt: skip
# These instructions lack the scope operand, and are otherwise the same.
_WITHOUT_SCOPE: Final = {
    Op.SUBGROUP_BALLOT_KHR: Op.GROUP_NON_UNIFORM_BALLOT,
    Op.SUBGROUP_FIRST_INVOCATION_KHR: Op.GROUP_NON_UNIFORM_BROADCAST_FIRST,
    Op.SUBGROUP_ALL_KHR: Op.GROUP_NON_UNIFORM_ALL,
    Op.SUBGROUP_ANY_KHR: Op.GROUP_NON_UNIFORM_ANY,
    Op.SUBGROUP_ALL_EQUAL_KHR: Op.GROUP_NON_UNIFORM_ALL_EQUAL,
    Op.SUBGROUP_READ_INVOCATION_KHR: Op.GROUP_NON_UNIFORM_BROADCAST,
    Op.GROUP_NON_UNIFORM_QUAD_ALL_KHR: Op.GROUP_NON_UNIFORM_ALL,
    Op.GROUP_NON_UNIFORM_QUAD_ANY_KHR: Op.GROUP_NON_UNIFORM_ANY,
}
_QUAD_VOTES: Final = (Op.GROUP_NON_UNIFORM_QUAD_ALL_KHR, Op.GROUP_NON_UNIFORM_QUAD_ANY_KHR)
# Whose value an invocation takes, from its own index, the operand after the value, and the cluster's size.
_SOURCES: Final[dict[int, Callable[[int, int, int], int]]] = {
    Op.GROUP_NON_UNIFORM_BROADCAST: lambda own, operand, size: operand,
    Op.GROUP_NON_UNIFORM_SHUFFLE: lambda own, operand, size: operand,
    Op.GROUP_NON_UNIFORM_SHUFFLE_XOR: lambda own, operand, size: own ^ operand,
    Op.GROUP_NON_UNIFORM_SHUFFLE_UP: lambda own, operand, size: own - operand,
    Op.GROUP_NON_UNIFORM_SHUFFLE_DOWN: lambda own, operand, size: own + operand,
    Op.GROUP_NON_UNIFORM_QUAD_BROADCAST: lambda own, operand, size: own & ~3 | operand if operand < 4 else -1,
    Op.GROUP_NON_UNIFORM_QUAD_SWAP: lambda own, operand, size: own ^ operand + 1,
    Op.GROUP_NON_UNIFORM_ROTATE_KHR: lambda own, operand, size: own - own % size + (own + operand) % size,
}
_ACROSS, _DOWN, _BOTH = range(3)
_DERIVATIVES: Final = {
    Op.DPDX: _ACROSS, Op.DPDY: _DOWN, Op.FWIDTH: _BOTH, Op.DPDX_FINE: _ACROSS, Op.DPDY_FINE: _DOWN,
    Op.FWIDTH_FINE: _BOTH, Op.DPDX_COARSE: _ACROSS, Op.DPDY_COARSE: _DOWN, Op.FWIDTH_COARSE: _BOTH,
}  # fmt: skip
_FINE: Final = (Op.DPDX_FINE, Op.DPDY_FINE, Op.FWIDTH_FINE)
_VOTES: Final = (
    Op.GROUP_NON_UNIFORM_ALL, Op.GROUP_NON_UNIFORM_ANY, Op.GROUP_NON_UNIFORM_ALL_EQUAL, Op.GROUP_NON_UNIFORM_BALLOT
)  # fmt: skip
# These read a ballot that the invocation already holds, so it does not matter who else runs them.
BALLOT_READERS: Final = {
    Op.GROUP_NON_UNIFORM_INVERSE_BALLOT, Op.GROUP_NON_UNIFORM_BALLOT_BIT_EXTRACT, Op.GROUP_NON_UNIFORM_BALLOT_BIT_COUNT,
    Op.GROUP_NON_UNIFORM_BALLOT_FIND_LSB, Op.GROUP_NON_UNIFORM_BALLOT_FIND_MSB,
}  # fmt: skip
ON_QUADS: Final = {*_DERIVATIVES, *IMPLICIT_LOD}
_MEETINGS: Final = {
    Op.GROUP_NON_UNIFORM_ELECT, Op.GROUP_NON_UNIFORM_BROADCAST_FIRST, *_VOTES, *BALLOT_READERS, *_REDUCTIONS,
    *_WITHOUT_SCOPE, *_SOURCES, *ON_QUADS, *cooperative.MEETINGS,
}  # fmt: skip


def is_meeting(instruction: Instruction) -> bool:
    return instruction.opcode in _MEETINGS


def compile_meeting(program: Program, instruction: Instruction) -> Meeting:
    if instruction.opcode in cooperative.MEETINGS:
        return cooperative.MEETINGS[instruction.opcode](program, instruction)
    if instruction.opcode in ON_QUADS:
        return _on_quads(program, instruction)
    has_scope = instruction.opcode not in _WITHOUT_SCOPE
    result, slots = program.slot(instruction), [program.slot(each) for each in instruction.operands[has_scope:]]
    rule, is_quad_vote = _rule(program, instruction), instruction.opcode in _QUAD_VOTES
    own_taint = program.taint(instruction)

    def meet(active: list[Registers]) -> None:
        size = active[0][0].device.inputs.subgroup_size
        lanes = {registers[0].index % size: [registers[slot] for slot in slots] for registers in active}
        for own, registers in zip(lanes, active):
            peers = {lane: each for lane, each in lanes.items() if lane >> 2 == own >> 2} if is_quad_vote else lanes
            value = rule(peers, own, size)
            if not is_defined(value) and not taint_of(value):
                value = spoiled(value, taint_of(list(lanes.values())) or own_taint)
            registers[result] = value

    return meet


def _rule(program: Program, instruction: Instruction) -> Rule:
    opcode = _WITHOUT_SCOPE.get(instruction.opcode, instruction.opcode)
    if opcode in _REDUCTIONS:
        return _reduction(program, instruction)
    if opcode in _SOURCES:

        def take(lanes: Lanes, own: int, size: int) -> Any:
            value, operand, *cluster = lanes[own]
            source = _SOURCES[opcode](own, operand, cluster[0] if cluster else size)
            return lanes[source][0] if operand >= 0 and source in lanes else spoiled(value)

        return take
    if opcode == Op.GROUP_NON_UNIFORM_ELECT:
        return lambda lanes, own, _: int(own == min(lanes))
    if opcode == Op.GROUP_NON_UNIFORM_BROADCAST_FIRST:
        return lambda lanes, own, _: lanes[min(lanes)][0]
    if opcode in BALLOT_READERS:
        return lambda lanes, own, size: _read_ballot(opcode, lanes[own], own, size)
    value_type = instruction.operands[-1].type
    equal = Op.F_ORD_EQUAL if value_type.is_float else Op.I_EQUAL
    are_equal = componentwise(program, equal, program.module.bool_type(), [value_type.scalar] * 2)

    def vote(lanes: Lanes, own: int, size: int) -> Any:
        values = {lane: likely(operands[0]) for lane, operands in lanes.items()}
        result: Any
        if opcode == Op.GROUP_NON_UNIFORM_BALLOT:
            result = split_bits(sum(truth << lane for lane, truth in values.items()), 4, 32)
        elif opcode == Op.GROUP_NON_UNIFORM_ALL_EQUAL:
            first = values[own]
            result = int(all(all(map(are_equal, scalars_of(first), scalars_of(each))) for each in values.values()))
        else:
            result = int((all if opcode == Op.GROUP_NON_UNIFORM_ALL else any)(values.values()))
        return result if is_defined(list(lanes.values())) else spoiled(result)

    return vote


def _read_ballot(opcode: int, operands: list[Any], own: int, size: int) -> int:
    counts = opcode == Op.GROUP_NON_UNIFORM_BALLOT_BIT_COUNT
    words = operands[counts][: (size + 31) // 32]
    if not is_defined([words, *operands[counts + 1 :]]):
        return UNDEFINED
    bits: int = sum(word << 32 * index for index, word in enumerate(words)) & mask_of(size)
    if counts:
        end = {GroupOperation.INCLUSIVE_SCAN: own + 1, GroupOperation.EXCLUSIVE_SCAN: own}.get(operands[0], size)
        return (bits & mask_of(end)).bit_count()
    if opcode == Op.GROUP_NON_UNIFORM_INVERSE_BALLOT:
        return bits >> own & 1
    if opcode == Op.GROUP_NON_UNIFORM_BALLOT_BIT_EXTRACT:
        return int(bits >> operands[1] & 1) if operands[1] < size else UNDEFINED
    if not bits:
        return UNDEFINED
    return (bits & -bits if opcode == Op.GROUP_NON_UNIFORM_BALLOT_FIND_LSB else bits).bit_length() - 1


def _reduction(program: Program, instruction: Instruction) -> Rule:
    opcode, value_type, kind = _REDUCTIONS[instruction.opcode], instruction.type, instruction.operands[1].number
    if kind > GroupOperation.CLUSTERED_REDUCE:
        raise program.refuse(instruction, "over partitions")
    combine = componentwise(program, opcode, value_type, [value_type] * 2)
    identity = program.filled(value_type, _identity(opcode, value_type.scalar))

    def rule(lanes: Lanes, own: int, size: int) -> Any:
        start, end = 0, {GroupOperation.INCLUSIVE_SCAN: own + 1, GroupOperation.EXCLUSIVE_SCAN: own}.get(kind, size)
        if kind == GroupOperation.CLUSTERED_REDUCE:
            cluster = lanes[own][2]
            if not 0 < cluster <= size:
                return spoiled(identity)
            start = own - own % cluster
            end = start + cluster
        values = [operands[1] for lane, operands in lanes.items() if start <= lane < end]
        return reduce(combine, values) if values else identity

    return rule


def _identity(opcode: int, scalar: Type) -> int:
    if scalar.is_float:
        return float_to_bits({Op.F_MUL: 1.0, Glsl.N_MIN: inf, Glsl.N_MAX: -inf}.get(opcode, 0.0), scalar.width)
    ones = mask_of(scalar.width)
    identities = {Op.I_MUL: 1, Glsl.S_MIN: ones >> 1, Glsl.S_MAX: (ones >> 1) + 1}
    return ones if opcode in (Glsl.U_MIN, Op.BITWISE_AND, Op.LOGICAL_AND) else identities.get(opcode, 0)


def _on_quads(program: Program, instruction: Instruction) -> Meeting:
    samples = instruction.opcode in IMPLICIT_LOD
    operand = instruction.operands[samples]
    slot, value_type = program.slot(operand), operand.type
    subtract = componentwise(program, Op.F_SUB, value_type, [value_type] * 2)
    use = Sampling(program, instruction) if samples else _derivative(program, instruction)
    is_fine = instruction.opcode in _FINE
    missing = program.filled(value_type, ~program.taint(instruction))

    def meet(active: list[Registers]) -> None:
        values = {registers[0].index: registers[slot] for registers in active}
        for own, registers in zip(values, active):
            corner = own if is_fine else own & ~3
            across, down = (
                subtract(values.get(corner | bit, missing), values.get(corner & ~bit, missing)) for bit in (1, 2)
            )
            use(registers, across, down)

    return meet


def _derivative(program: Program, instruction: Instruction) -> Callable[[Registers, Any, Any], None]:
    result, value_type = program.slot(instruction), instruction.type
    add = componentwise(program, Op.F_ADD, value_type, [value_type] * 2)
    absolute = componentwise(program, Glsl.F_ABS, value_type, [value_type])
    kind = _DERIVATIVES[instruction.opcode]

    def use(registers: Registers, across: Any, down: Any) -> None:
        registers[result] = (across, down)[kind] if kind != _BOTH else add(absolute(across), absolute(down))

    return use

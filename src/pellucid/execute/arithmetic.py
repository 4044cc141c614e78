"""Steps for pure instructions. `semantics` gives the values; this tracks what is undefined, and how badly."""

from functools import partial
from itertools import repeat
from operator import add, itemgetter, lshift, mul, neg, sub
from typing import Any, Final

from pellucid.execute.buffers import ADDRESS_MASK
from pellucid.execute.float_controls import CONTRACTIBLE, Liberty, Operation
from pellucid.execute.program import Program, Registers, Step, is_composite
from pellucid.execute.undefined import POISON, UNDEFINED, is_defined, is_poison, likely, scalars_of, spoiled, taint_of
from pellucid.ir.nodes import Instruction, Type
from pellucid.semantics.composites import rearrange
from pellucid.semantics.conversions import bitcast
from pellucid.semantics.evaluation import Family, family_of, is_componentwise
from pellucid.semantics.float_lanes import float_lane, float_test
from pellucid.semantics.floats import float_to_bits, magnitude
from pellucid.semantics.integer_lanes import integer_lane
from pellucid.semantics.values import mask_of, to_signed
from pellucid.spirv.enums import Decoration
from pellucid.spirv.opcodes import Glsl, Op

_DIVIDES: Final = "divides an integer by zero, or so that it overflows"
_CONVERTS: Final = "converts a float that the integer cannot hold"
# Where `semantics` finds the result of one of these undefined, running it was undefined behaviour.
_MISDEEDS: Final = {
    **dict.fromkeys([Op.U_DIV, Op.S_DIV, Op.U_MOD, Op.S_REM, Op.S_MOD], _DIVIDES),
    **dict.fromkeys([Op.CONVERT_F_TO_S, Op.CONVERT_F_TO_U], _CONVERTS),
}
_GIVING_POISON: Final = {
    Op.SHIFT_LEFT_LOGICAL, Op.SHIFT_RIGHT_LOGICAL, Op.SHIFT_RIGHT_ARITHMETIC, Op.BIT_FIELD_INSERT,
    Op.BIT_FIELD_S_EXTRACT, Op.BIT_FIELD_U_EXTRACT,
}  # fmt: skip
_WITHOUT_WRAPPING: Final[dict[int, Operation]] = {
    Op.I_ADD: add, Op.I_SUB: sub, Op.I_MUL: mul, Op.S_NEGATE: neg, Op.SHIFT_LEFT_LOGICAL: lshift
}  # fmt: skip


def compile_pure(program: Program, instruction: Instruction) -> Step:
    result = program.slot(instruction)
    slots = [program.slot(operand) for operand in instruction.operands]
    operation = _operation(program, instruction)
    if program.floats.is_relaxed(instruction):
        operation = program.floats.relaxed(instruction, operation, program.taint(instruction))
    if instruction.opcode in _MISDEEDS:
        return _dangerous(program, instruction, operation, slots)
    if program.floats.liberty == Liberty.NOTING and instruction.opcode in CONTRACTIBLE:
        return _noting(program, instruction, operation, slots)
    if len(slots) == 1:
        (first,) = slots

        def step(registers: Registers) -> None:
            registers[result] = operation(registers[first])
    elif len(slots) == 2:
        first, second = slots

        def step(registers: Registers) -> None:
            registers[result] = operation(registers[first], registers[second])
    else:
        fetch = itemgetter(*slots) if slots else lambda _: ()

        def step(registers: Registers) -> None:
            registers[result] = operation(*fetch(registers))

    return step


def _dangerous(program: Program, instruction: Instruction, operation: Operation, slots: list[int]) -> Step:
    result, own = program.slot(instruction), program.taint(instruction)

    def step(registers: Registers) -> None:
        value = registers[result] = operation(*[registers[slot] for slot in slots])
        if not is_defined(value) and own in map(taint_of, scalars_of(value)):
            registers[0].misbehave(instruction, _MISDEEDS[instruction.opcode])

    return step


def _noting(program: Program, instruction: Instruction, operation: Operation, slots: list[int]) -> Step:
    result, is_precise = program.slot(instruction), program.floats.is_precise(instruction)

    def step(registers: Registers) -> None:
        values = [registers[slot] for slot in slots]
        registers[result] = operation(*values)
        if not registers[0].is_excused:
            sums = registers[0].device.arithmetic.setdefault((instruction, is_precise), set())
            sums.add(hash((instruction.opcode, registers[0].number, *sorted(scalars_of(values)))))

    return step


def _operation(program: Program, instruction: Instruction) -> Operation:
    opcode, result_type = instruction.opcode, instruction.type
    types = [operand.type for operand in instruction.operands]
    taint = program.taint(instruction) | POISON * (opcode in _GIVING_POISON)
    if opcode in (Op.PTR_EQUAL, Op.PTR_NOT_EQUAL):
        wanted = opcode == Op.PTR_EQUAL
        return lambda a, b: ~taint_of([a, b]) if (a | b) < 0 else int(((a ^ b) & ADDRESS_MASK == 0) == wanted)
    if family_of(opcode) == Family.REARRANGEMENT:
        return _rearrangement(program, instruction)
    if result_type.opcode == Op.TYPE_COOPERATIVE_MATRIX_KHR:
        elements = [each.element for each in types]
        if opcode == Op.BITCAST:
            return _on_components(_bitcast(result_type.element, elements[0]))
        opcode = opcode if opcode != Op.MATRIX_TIMES_SCALAR else Op.F_MUL if elements[0].is_float else Op.I_MUL
        return _on_components(_lane(program, opcode, result_type.element, elements, taint))
    if opcode in (Op.CONVERT_PTR_TO_U, Op.CONVERT_U_TO_PTR, Op.BITCAST):
        return _bitcast(result_type, types[0])

    def on_whole_values(*values: Any) -> Any:
        result = program.evaluate(opcode, result_type, types, list(values), taint)
        if result is None:
            raise program.refuse(instruction, "on this type")
        return result

    operation: Operation = on_whole_values
    if is_componentwise(opcode):
        if not all(each.is_float or each.is_integer or each.is_bool for each in (result_type, *types)):
            raise program.refuse(instruction, "on this type")
        operation = componentwise(program, opcode, result_type, types, taint)
    if opcode in _WITHOUT_WRAPPING and instruction.annotations:
        return _promising_no_wrap(instruction, operation, taint | POISON)
    return program.floats.on_arithmetic(instruction, opcode, types, operation, taint)


def componentwise(program: Program, opcode: int, result_type: Type, types: list[Type], taint: int = 0) -> Operation:
    lane = _lane(program, opcode, result_type.scalar, [each.scalar for each in types], taint)
    if not result_type.is_vector:
        return lane
    if all(each.is_vector for each in types):
        return lambda *values: list(map(lane, *values))
    return _on_components(lane)


def _on_components(lane: Operation) -> Operation:
    return lambda *values: list(map(lane, *[repeat(value) if type(value) is int else value for value in values]))


def _lane(program: Program, opcode: int, result_type: Type, types: list[Type], taint: int) -> Operation:
    """The commonest families go straight to their lane functions, which takes a third of the time."""
    caveats, width, mask = program.caveats, types[0].width, mask_of(result_type.width)
    # The operand that decides the result alone, whatever the other is.
    absorbing = {Op.BITWISE_AND: 0, Op.LOGICAL_AND: 0, Op.I_MUL: 0, Op.BITWISE_OR: mask, Op.LOGICAL_OR: 1}.get(opcode)

    def general(*values: int) -> Any:
        if absorbing in values and not is_poison(min(values)):
            return absorbing
        return program.evaluate(opcode, result_type, types, list(values), taint)

    def on_integers(a: int, b: int = 0, c: int = 0, d: int = 0) -> Any:
        if (a | b | c | d) < 0:
            return general(*(a, b, c, d)[: len(types)])
        caveats.undefined = ""
        bits = integer_lane(opcode, width, a, b, c, d, caveats) & mask
        return ~(bits | taint) if caveats.undefined else bits

    def on_floats(a: int, b: int = 0, c: int = 0) -> Any:
        if (a | b | c) < 0:
            return general(*(a, b, c)[: len(types)])
        caveats.undefined = ""
        bits = float_lane(opcode, width, a, b, c, caveats)
        return ~(bits | taint) if caveats.undefined else bits

    def on_float_test(a: int, b: int = 0) -> Any:
        return general(*(a, b)[: len(types)]) if (a | b) < 0 else int(float_test(opcode, width, a, b, caveats))

    family = family_of(opcode)
    if family in (Family.INTEGER, Family.FLOAT_TEST):
        return on_integers if family == Family.INTEGER else on_float_test
    return on_floats if family == Family.FLOAT and opcode != Glsl.LDEXP else general


def _promising_no_wrap(instruction: Instruction, operation: Operation, taint: int) -> Operation:
    width, exact = instruction.type.width, _WITHOUT_WRAPPING[instruction.opcode]
    signed, unsigned = instruction.has(Decoration.NO_SIGNED_WRAP), instruction.has(Decoration.NO_UNSIGNED_WRAP)
    if not signed and not unsigned:
        return operation

    def lane(bits: int, *operands: int) -> Any:
        if bits < 0 or min(operands) < 0:
            return bits
        wraps = signed and exact(*[to_signed(each, width) for each in operands]) != to_signed(bits, width)
        return spoiled(bits, taint) if wraps or (unsigned and exact(*operands) != bits) else bits

    check = _on_components(lane) if instruction.type.is_vector else lane
    return lambda *values: check(operation(*values), *values)


def _bitcast(result_type: Type, source: Type) -> Operation:
    width = 64 if source.is_pointer else source.width
    # Arithmetic may give any NaN, and `semantics` always gives this one.
    any_nan = float_to_bits(float("nan"), width) if source.is_float else None

    def expose(bits: int) -> int:
        if bits < 0:
            return bits
        return ~bits if any_nan and magnitude(bits, width) == any_nan else bits & ADDRESS_MASK

    def cast(value: Any) -> Any:
        lanes = [expose(bits) for bits in scalars_of(value)]
        if len(lanes) == max(result_type.count, 1):
            return lanes if result_type.is_vector else _narrowed(lanes[0], result_type)
        known = likely(lanes)
        whole = known[0] | known[1] << width if result_type.is_pointer else bitcast(result_type, width, known)
        return whole if is_defined(lanes) else spoiled(whole, taint_of(lanes))

    return cast


def _narrowed(bits: int, result_type: Type) -> int:
    return bits if bits < 0 or result_type.is_pointer else bits & mask_of(result_type.width)


def _rearrangement(program: Program, instruction: Instruction) -> Operation:
    opcode, result_type, caveats = instruction.opcode, instruction.type, program.caveats
    if opcode == Op.SELECT:
        if instruction.operands[0].type.is_vector:
            return lambda *vectors: list(map(_select, *vectors))
        return _select
    if opcode in (Op.ANY, Op.ALL):
        return partial(_vote, int(opcode == Op.ANY))
    if opcode == Op.VECTOR_SHUFFLE:
        return _shuffle
    if opcode in (Op.COMPOSITE_CONSTRUCT, Op.COMPOSITE_CONSTRUCT_REPLICATE_EXT):
        if not is_composite(result_type):
            raise program.refuse(instruction, "on this type")
        if opcode == Op.COMPOSITE_CONSTRUCT_REPLICATE_EXT or result_type.opcode == Op.TYPE_COOPERATIVE_MATRIX_KHR:
            return lambda member: [member] * program.count_of(result_type)
        return lambda *members: list(scalars_of(members) if result_type.is_vector else members)
    if opcode == Op.COMPOSITE_EXTRACT and not is_composite(instruction.operands[0].type):
        raise program.refuse(instruction, "on this type")
    is_dynamic = opcode in (Op.VECTOR_EXTRACT_DYNAMIC, Op.VECTOR_INSERT_DYNAMIC)

    def move(*values: Any) -> Any:
        if is_dynamic and not 0 <= values[-1] < len(values[0]):
            taint = taint_of(values[-1]) if values[-1] < 0 else program.taint(instruction) | POISON
            return program.filled(result_type, ~taint)
        return rearrange(opcode, result_type, list(values), caveats)

    return move


def _vote(decisive: int, truths: list[int]) -> int:
    worst = min(truths)
    if decisive in truths and not is_poison(worst):
        return decisive
    return 1 - decisive if worst >= 0 else ~taint_of(worst)


def _select(condition: int, chosen: Any, other: Any) -> Any:
    if condition >= 0 or (chosen == other and not is_poison(condition)):
        return chosen if condition else other
    return spoiled(chosen if likely(condition) else other, taint_of(condition))


def _shuffle(first: list[int], second: list[int], *indices: int) -> list[int]:
    both = first + second
    return [both[index] if index < len(both) else UNDEFINED for index in indices]

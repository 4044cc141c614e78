"""Steps for pure instructions. `semantics` gives the values; this tracks which components are undefined."""

from collections.abc import Callable
from itertools import repeat
from operator import itemgetter
from typing import Any

from pellucid.execute.buffers import ADDRESS_MASK
from pellucid.execute.program import Program, Registers, Step, is_composite
from pellucid.execute.undefined import UNDEFINED, is_defined, likely, scalars_of, spoiled
from pellucid.ir.nodes import Instruction, Type
from pellucid.semantics.composites import rearrange
from pellucid.semantics.conversions import bitcast
from pellucid.semantics.evaluation import Family, family_of, is_componentwise
from pellucid.semantics.float_lanes import float_lane
from pellucid.semantics.floats import float_to_bits, magnitude
from pellucid.semantics.integer_lanes import integer_lane
from pellucid.semantics.values import mask_of
from pellucid.spirv.opcodes import Glsl, Op

Operation = Callable[..., Any]


def compile_pure(program: Program, instruction: Instruction) -> Step:
    result = program.slot(instruction)
    slots = [program.slot(operand) for operand in instruction.operands]
    operation = _operation(program, instruction)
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


def _operation(program: Program, instruction: Instruction) -> Operation:
    opcode, result_type = instruction.opcode, instruction.type
    types = [operand.type for operand in instruction.operands]
    if opcode in (Op.CONVERT_PTR_TO_U, Op.CONVERT_U_TO_PTR, Op.BITCAST):
        return _bitcast(result_type, types[0])
    if opcode in (Op.PTR_EQUAL, Op.PTR_NOT_EQUAL):
        return lambda a, b: UNDEFINED if (a | b) < 0 else int((a == b) == (opcode == Op.PTR_EQUAL))
    if family_of(opcode) == Family.REARRANGEMENT:
        return _rearrangement(program, instruction)

    def on_whole_values(*values: Any) -> Any:
        result = program.evaluate(opcode, result_type, types, list(values))
        if result is None:
            raise program.refuse(instruction, "on this type")
        return result

    if not is_componentwise(opcode):
        return on_whole_values
    if not all(each.is_float or each.is_integer or each.is_bool for each in (result_type, *types)):
        raise program.refuse(instruction, "on this type")
    return componentwise(program, opcode, result_type, types)


def componentwise(program: Program, opcode: int, result_type: Type, types: list[Type]) -> Operation:
    lane = _lane(program, opcode, result_type.scalar, [each.scalar for each in types])
    if not result_type.is_vector:
        return lane
    if all(each.is_vector for each in types):
        return lambda *values: list(map(lane, *values))
    return lambda *values: list(map(lane, *[repeat(value) if type(value) is int else value for value in values]))


def _lane(program: Program, opcode: int, result_type: Type, types: list[Type]) -> Operation:
    """The two commonest families go straight to their lane functions, which takes a third of the time."""
    caveats, width, mask = program.caveats, types[0].width, mask_of(result_type.width)
    # The operand that decides the result alone, whatever the other is.
    absorbing = {Op.BITWISE_AND: 0, Op.LOGICAL_AND: 0, Op.I_MUL: 0, Op.BITWISE_OR: mask, Op.LOGICAL_OR: 1}.get(opcode)

    def general(*values: int) -> Any:
        return absorbing if absorbing in values else program.evaluate(opcode, result_type, types, list(values))

    def on_integers(a: int, b: int = 0, c: int = 0, d: int = 0) -> Any:
        if (a | b | c | d) < 0:
            return general(*(a, b, c, d)[: len(types)])
        caveats.undefined = ""
        bits = integer_lane(opcode, width, a, b, c, d, caveats) & mask
        return ~bits if caveats.undefined else bits

    def on_floats(a: int, b: int = 0, c: int = 0) -> Any:
        if (a | b | c) < 0:
            return general(*(a, b, c)[: len(types)])
        caveats.undefined = ""
        bits = float_lane(opcode, width, a, b, c, caveats)
        return ~bits if caveats.undefined else bits

    family = family_of(opcode)
    if family == Family.INTEGER:
        return on_integers
    return on_floats if family == Family.FLOAT and opcode != Glsl.LDEXP else general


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
        return whole if is_defined(lanes) else spoiled(whole)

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
        decisive = int(opcode == Op.ANY)
        return lambda truths: decisive if decisive in truths else 1 - decisive if min(truths) >= 0 else UNDEFINED
    if opcode == Op.VECTOR_SHUFFLE:
        return _shuffle
    if opcode in (Op.COMPOSITE_CONSTRUCT, Op.COMPOSITE_CONSTRUCT_REPLICATE_EXT):
        if not is_composite(result_type):
            raise program.refuse(instruction, "on this type")
        if opcode == Op.COMPOSITE_CONSTRUCT_REPLICATE_EXT:
            return lambda member: [member] * program.count_of(result_type)
        return lambda *members: list(scalars_of(members) if result_type.is_vector else members)
    if opcode == Op.COMPOSITE_EXTRACT and not is_composite(instruction.operands[0].type):
        raise program.refuse(instruction, "on this type")
    is_dynamic = opcode in (Op.VECTOR_EXTRACT_DYNAMIC, Op.VECTOR_INSERT_DYNAMIC)

    def move(*values: Any) -> Any:
        if is_dynamic and not 0 <= values[-1] < len(values[0]):
            return program.filled(result_type, UNDEFINED)
        return rearrange(opcode, result_type, list(values), caveats)

    return move


def _select(condition: int, chosen: Any, other: Any) -> Any:
    if condition >= 0 or chosen == other:
        return chosen if condition else other
    return spoiled(chosen if ~condition else other)


def _shuffle(first: list[int], second: list[int], *indices: int) -> list[int]:
    both = first + second
    return [both[index] if index < len(both) else UNDEFINED for index in indices]

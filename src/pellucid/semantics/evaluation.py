"""The value of a pure instruction, given the values of its operands."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.ir.nodes import Type
from pellucid.semantics.composites import rearrange
from pellucid.semantics.conversions import bitcast, convert_lane, pack, unpack
from pellucid.semantics.float_lanes import float_lane, float_test, split_float
from pellucid.semantics.floats import Arithmetic, is_finite
from pellucid.semantics.geometry import evaluate_on_matrices, evaluate_on_vectors
from pellucid.semantics.integer_lanes import integer_lane
from pellucid.semantics.shapes import are_one_float_type, fit_lane_by_lane, fit_signature
from pellucid.semantics.values import Caveats, Value, as_bits, from_lanes, lanes_of, mask_of, to_signed
from pellucid.semantics.wide_integers import extended_arithmetic, integer_dot
from pellucid.spirv.opcodes import Glsl, Op


class Family:
    """Instructions that are evaluated alike. Those up to CONVERSION work on each component apart."""

    NONE: Final = 0
    INTEGER: Final = 1
    FLOAT: Final = 2
    FLOAT_TEST: Final = 3
    CONVERSION: Final = 4
    REARRANGEMENT: Final = 5
    BITCAST: Final = 6
    VECTOR: Final = 7
    MATRIX: Final = 8
    PACK: Final = 9
    UNPACK: Final = 10
    SPLIT: Final = 11
    EXTENDED: Final = 12
    INTEGER_DOT: Final = 13


def _span(first: int, last: int) -> list[int]:
    return list(range(first, last + 1))


def _families() -> dict[int, int]:
    # Later rows take their opcodes out of the spans of earlier ones.
    rows = [
        (Family.FLOAT, _span(Glsl.ROUND, Glsl.INVERSE_SQRT) + _span(Glsl.N_MIN, Glsl.N_CLAMP)),
        (Family.FLOAT, [Op.F_NEGATE, Op.F_ADD, Op.F_SUB, Op.F_MUL, Op.F_DIV, Op.F_REM, Op.F_MOD, Op.FMA_KHR]),
        (Family.FLOAT, [Op.VECTOR_TIMES_SCALAR, Glsl.F_MIN, Glsl.F_MAX, Glsl.F_CLAMP, Glsl.F_MIX, Glsl.STEP]),
        (Family.FLOAT, [Glsl.SMOOTH_STEP, Glsl.FMA, Glsl.LDEXP]),
        (Family.FLOAT_TEST, _span(Op.IS_NAN, Op.UNORDERED) + _span(Op.F_ORD_EQUAL, Op.F_UNORD_GREATER_THAN_EQUAL)),
        (Family.INTEGER, [Op.S_NEGATE, Op.I_ADD, Op.I_SUB, Op.I_MUL, Op.U_DIV, Op.S_DIV, Op.U_MOD, Op.S_REM, Op.S_MOD]),
        (Family.INTEGER, _span(Op.LOGICAL_EQUAL, Op.S_LESS_THAN_EQUAL) + _span(Op.SHIFT_RIGHT_LOGICAL, Op.BIT_COUNT)),
        (Family.INTEGER, [Glsl.S_ABS, Glsl.S_SIGN, Glsl.U_MIN, Glsl.S_MIN, Glsl.U_MAX, Glsl.S_MAX]),
        (Family.INTEGER, [Glsl.U_CLAMP, Glsl.S_CLAMP, Glsl.FIND_I_LSB, Glsl.FIND_S_MSB, Glsl.FIND_U_MSB]),
        (Family.CONVERSION, _span(Op.CONVERT_F_TO_U, Op.QUANTIZE_TO_F16)),
        (Family.CONVERSION, [Op.SAT_CONVERT_S_TO_U, Op.SAT_CONVERT_U_TO_S]),
        (Family.REARRANGEMENT, _span(Op.VECTOR_EXTRACT_DYNAMIC, Op.TRANSPOSE) + [Op.SELECT, Op.ANY, Op.ALL]),
        (Family.REARRANGEMENT, [Op.COPY_LOGICAL, Op.COMPOSITE_CONSTRUCT_REPLICATE_EXT, Op.EXPECT_KHR]),
        (Family.BITCAST, [Op.BITCAST, Glsl.PACK_DOUBLE2X32, Glsl.UNPACK_DOUBLE2X32]),
        (Family.VECTOR, _span(Glsl.LENGTH, Glsl.REFRACT) + [Op.DOT, Op.OUTER_PRODUCT]),
        (Family.MATRIX, _span(Op.MATRIX_TIMES_SCALAR, Op.MATRIX_TIMES_MATRIX)),
        (Family.MATRIX, [Glsl.DETERMINANT, Glsl.MATRIX_INVERSE]),
        (Family.PACK, _span(Glsl.PACK_SNORM4X8, Glsl.PACK_HALF2X16)),
        (Family.UNPACK, _span(Glsl.UNPACK_SNORM2X16, Glsl.UNPACK_UNORM4X8)),
        (Family.SPLIT, [Glsl.MODF_STRUCT, Glsl.FREXP_STRUCT]),
        (Family.EXTENDED, _span(Op.I_ADD_CARRY, Op.S_MUL_EXTENDED)),
        (Family.INTEGER_DOT, _span(Op.S_DOT, Op.SU_DOT_ACC_SAT)),
    ]
    return {opcode: family for family, opcodes in rows for opcode in opcodes}


_FAMILIES: Final = _families()
_ON_FLOATS: Final = {Family.FLOAT, Family.FLOAT_TEST, Family.VECTOR, Family.MATRIX, Family.PACK, Family.SPLIT}


def family_of(opcode: int) -> int:
    return _FAMILIES.get(opcode, Family.NONE)


def can_evaluate(opcode: int) -> bool:
    return opcode in _FAMILIES


def is_componentwise(opcode: int) -> bool:
    """Whether each component of the result depends only on that component of the vector operands."""
    return Family.NONE < family_of(opcode) <= Family.CONVERSION


def evaluate(
    opcode: int,
    result_type: Type,
    operand_types: list[Type],
    operand_values: list[Value],
    caveats: Caveats | None = None,
) -> Value | None:
    """The result under the default float modes, or None for an instruction or a type that we cannot evaluate.

    Literal operands are plain numbers, and their types are ignored. Where the result is undefined or varies between
    devices, the answer is None too, unless the caller passes `caveats`: then it is a likely value, and `caveats`
    says why it is not certain.
    """
    notes = Caveats() if caveats is None else caveats
    family = family_of(opcode)
    if not _is_well_typed(family, opcode, result_type, operand_types):
        return None
    if family == Family.REARRANGEMENT:
        result = rearrange(opcode, result_type, operand_values, notes)
    elif not _is_numeric(operand_types[0]):
        return None
    elif family == Family.SPLIT:
        result = _split(opcode, result_type, operand_values[0], notes)
    elif family == Family.EXTENDED:
        result = extended_arithmetic(opcode, operand_types[0].width, operand_values[0], operand_values[1])
    elif not _is_numeric(result_type):
        return None
    elif family <= Family.CONVERSION:
        result = _on_each_lane(family, opcode, result_type, operand_types, operand_values, notes)
    else:
        result = _on_whole_values(family, opcode, result_type, operand_types, operand_values, notes)
    return None if caveats is None and (notes.undefined or notes.varies) else result


def _is_well_typed(family: int, opcode: int, result: Type, operands: list[Type]) -> bool:
    if family == Family.NONE or (family in _ON_FLOATS and not are_one_float_type(opcode, result, operands)):
        return False
    if family <= Family.CONVERSION:
        return fit_lane_by_lane(result, operands)
    return fit_signature(opcode, result, operands)


def _is_numeric(candidate: Type) -> bool:
    if candidate.is_float:
        return candidate.width == 32 or candidate.width == 16 or candidate.width == 64
    return candidate.is_integer or candidate.is_bool


def _lane(values: list[Value], position: int, index: int) -> int:
    """A scalar stands for every component, and a missing operand for zero."""
    if position >= len(values):
        return 0
    value = values[position]
    return value if isinstance(value, int) else as_bits(value[index])


def _on_each_lane(
    family: int, opcode: int, result_type: Type, types: list[Type], values: list[Value], caveats: Caveats
) -> Value:
    width = types[0].width
    lanes: list[Value] = []
    for index in range(max(result_type.count, 1)):
        a = _lane(values, 0, index)
        b = _lane(values, 1, index)
        c = _lane(values, 2, index)
        if family == Family.INTEGER:
            lane = integer_lane(opcode, width, a, b, c, _lane(values, 3, index), caveats) & mask_of(result_type.width)
        elif family == Family.FLOAT:
            if opcode == Glsl.LDEXP:
                b = to_signed(b, types[1].width) & mask_of(64)
            lane = float_lane(opcode, width, a, b, c, caveats)
        elif family == Family.FLOAT_TEST:
            lane = int(float_test(opcode, width, a, b, caveats))
        else:
            lane = convert_lane(opcode, result_type.width, width, a, caveats)
        if not result_type.is_vector:
            return lane
        lanes.append(lane)
    return lanes


def _on_whole_values(
    family: int, opcode: int, result_type: Type, types: list[Type], values: list[Value], caveats: Caveats
) -> Value:
    width = result_type.width
    if family == Family.BITCAST:
        result = bitcast(result_type, types[0].width, values[0])
        if opcode == Glsl.PACK_DOUBLE2X32 and not is_finite(as_bits(result), width):
            caveats.undefined = "packing an infinity or a NaN"
        return result
    if family == Family.VECTOR:
        if opcode == Glsl.REFRACT and types[2].width != width:
            values = [
                values[0],
                values[1],
                convert_lane(Op.F_CONVERT, width, types[2].width, as_bits(values[2]), caveats),
            ]
        return evaluate_on_vectors(opcode, Arithmetic(width, caveats), values)
    if family == Family.MATRIX:
        return evaluate_on_matrices(opcode, Arithmetic(width, caveats), values)
    if family == Family.PACK:
        return pack(opcode, lanes_of(values[0]), caveats)
    if family == Family.UNPACK:
        return unpack(opcode, result_type.count, as_bits(values[0]), caveats)
    return integer_dot(opcode, width, types[0], values, caveats)


def _split(opcode: int, result_type: Type, value: Value, caveats: Caveats) -> Value:
    pairs = [split_float(opcode, result_type.members[0].width, lane, caveats) for lane in lanes_of(value)]
    mask = mask_of(result_type.members[1].width)
    return [from_lanes([pair[0] for pair in pairs]), from_lanes([pair[1] & mask for pair in pairs])]

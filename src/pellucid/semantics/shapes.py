"""The shapes that an instruction's result and operands must have for it to be evaluated.

The verifier is no second validator, so an invalid instruction can get this far. It is then left as it is.
"""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.ir.nodes import NO_TYPE, Type
from pellucid.spirv.kinds import is_extended_arithmetic, packs_floats
from pellucid.spirv.opcodes import Glsl, Op

# The result, then the operands. `-` is a scalar, one size is a vector, and two are a matrix's rows and columns.
# A letter stands for the same size throughout, and a capital may also be a scalar.
_SIGNATURES: Final = {
    opcode: signature.split()
    for signature, opcodes in [
        ("- N N", [Glsl.LENGTH, Glsl.DISTANCE, Op.S_DOT, Op.U_DOT, Op.SU_DOT]),
        ("- N N -", [Op.S_DOT_ACC_SAT, Op.U_DOT_ACC_SAT, Op.SU_DOT_ACC_SAT]),
        ("N N N N", [Glsl.NORMALIZE, Glsl.FACE_FORWARD, Glsl.REFLECT, Glsl.MODF_STRUCT, Glsl.FREXP_STRUCT]),
        ("N N N -", [Glsl.REFRACT, Op.I_ADD_CARRY, Op.I_SUB_BORROW, Op.U_MUL_EXTENDED, Op.S_MUL_EXTENDED]),
        ("N K", [Op.BITCAST]),
        ("3 3 3", [Glsl.CROSS]),
        ("- n n", [Op.DOT, Op.ANY, Op.ALL]),
        ("- n -", [Op.VECTOR_EXTRACT_DYNAMIC]),
        ("n n - -", [Op.VECTOR_INSERT_DYNAMIC]),
        ("- 2", [Glsl.PACK_SNORM2X16, Glsl.PACK_UNORM2X16, Glsl.PACK_HALF2X16, Glsl.PACK_DOUBLE2X32]),
        ("2 -", [Glsl.UNPACK_SNORM2X16, Glsl.UNPACK_UNORM2X16, Glsl.UNPACK_HALF2X16, Glsl.UNPACK_DOUBLE2X32]),
        ("- 4", [Glsl.PACK_SNORM4X8, Glsl.PACK_UNORM4X8]),
        ("4 -", [Glsl.UNPACK_SNORM4X8, Glsl.UNPACK_UNORM4X8]),
        ("rc r c", [Op.OUTER_PRODUCT]),
        ("rc cr", [Op.TRANSPOSE]),
        ("rc rc -", [Op.MATRIX_TIMES_SCALAR]),
        ("c r rc", [Op.VECTOR_TIMES_MATRIX]),
        ("r rc c", [Op.MATRIX_TIMES_VECTOR]),
        ("rc rk kc", [Op.MATRIX_TIMES_MATRIX]),
        ("- nn", [Glsl.DETERMINANT]),
        ("nn nn", [Glsl.MATRIX_INVERSE]),
    ]
    for opcode in opcodes
}


def are_one_float_type(opcode: int, result: Type, operands: list[Type]) -> bool:
    """Whether the operands are made of the same floats, and so is the result unless it is a test or packs them."""
    scalar = operands[0].scalar
    # An exponent, or a ratio of refraction, has a type of its own.
    for index in range(1, len(operands) - int(opcode == Glsl.LDEXP or opcode == Glsl.REFRACT)):
        if operands[index].scalar is not scalar:
            return False
    first = result.members[0] if result.members else result
    is_packed = packs_floats(opcode)
    return scalar.is_float and (first.scalar is scalar or first.is_bool or is_packed)


def fit_lane_by_lane(result: Type, operands: list[Type]) -> bool:
    """A scalar operand stands for every lane."""
    for operand in operands:
        if not operand.is_scalar and not (operand.is_vector and operand.count == result.count):
            return False
    return result.is_scalar or result.is_vector


def fit_signature(opcode: int, result: Type, operands: list[Type]) -> bool:
    signature = _SIGNATURES.get(opcode)
    if signature is None:
        return True
    sizes: dict[str, int] = {}
    # An instruction with two results gives them as a struct, and both have the shape.
    is_pair = is_extended_arithmetic(opcode) or opcode == Glsl.MODF_STRUCT or opcode == Glsl.FREXP_STRUCT
    if is_pair and len(result.members) != 2:
        return False
    for part in result.members if is_pair else [result]:
        if not _fits(signature[0], part, sizes):
            return False
    for index in range(min(len(operands), len(signature) - 1)):
        is_literal = operands[index] is NO_TYPE
        if not is_literal and not _fits(signature[index + 1], operands[index], sizes):
            return False
    return True


def _fits(shape: str, given: Type, sizes: dict[str, int]) -> bool:
    if len(shape) == 2:
        is_matrix = given.opcode == Op.TYPE_MATRIX
        return is_matrix and _fits(shape[0], given.element, sizes) and _has_size(shape[1], given.count, sizes)
    if given.is_scalar:
        return shape == "-" or (shape.isupper() and _has_size(shape, 0, sizes))
    return given.is_vector and shape != "-" and _has_size(shape, given.count, sizes)


def _has_size(size: str, count: int, sizes: dict[str, int]) -> bool:
    return count == (int(size) if size.isdigit() else sizes.setdefault(size, count))

"""The instructions that rules may name, and how the types of their operands follow from that of their result."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.spirv.opcodes import Glsl, Op


class Form:
    UNIFORM: Final = 0  # The operands have the result's type.
    ANY_SIGN: Final = 1  # As UNIFORM, but each integer may be signed or not.
    SHIFT: Final = 2  # As ANY_SIGN, and the amount may have any width.
    TEST: Final = 3  # Booleans, from operands of one width.
    SELECT: Final = 4
    CONVERT: Final = 5  # The operand's type is unrelated.
    SCALE: Final = 6  # A vector and a scalar.
    REDUCE: Final = 7  # A scalar, from vectors of one type.
    FIELD: Final = 8  # Operands of the result's type, then a scalar offset and size.


class Operator:
    def __init__(self, opcode: int, form: int, mirror: int = 0) -> None:
        self.opcode = opcode
        self.form = form
        self.mirror = mirror  # The opcode that means the same with the two operands swapped, or 0.


def _commutative(opcode: int, form: int) -> Operator:
    return Operator(opcode, form, opcode)


# The matcher reads `a > b` as `b < a`, so patterns need only the comparisons that say "less".
OPERATORS: Final = {
    "IAdd": _commutative(Op.I_ADD, Form.ANY_SIGN),
    "ISub": Operator(Op.I_SUB, Form.ANY_SIGN),
    "IMul": _commutative(Op.I_MUL, Form.ANY_SIGN),
    "SNegate": Operator(Op.S_NEGATE, Form.ANY_SIGN),
    "UDiv": Operator(Op.U_DIV, Form.UNIFORM),
    "UMod": Operator(Op.U_MOD, Form.UNIFORM),
    "SDiv": Operator(Op.S_DIV, Form.ANY_SIGN),
    "SRem": Operator(Op.S_REM, Form.ANY_SIGN),
    "SMod": Operator(Op.S_MOD, Form.ANY_SIGN),
    "SAbs": Operator(Glsl.S_ABS, Form.ANY_SIGN),
    "UMin": _commutative(Glsl.U_MIN, Form.ANY_SIGN),
    "UMax": _commutative(Glsl.U_MAX, Form.ANY_SIGN),
    "SMin": _commutative(Glsl.S_MIN, Form.ANY_SIGN),
    "SMax": _commutative(Glsl.S_MAX, Form.ANY_SIGN),
    "UClamp": Operator(Glsl.U_CLAMP, Form.ANY_SIGN),
    "SClamp": Operator(Glsl.S_CLAMP, Form.ANY_SIGN),
    "And": _commutative(Op.BITWISE_AND, Form.ANY_SIGN),
    "Or": _commutative(Op.BITWISE_OR, Form.ANY_SIGN),
    "Xor": _commutative(Op.BITWISE_XOR, Form.ANY_SIGN),
    "Not": Operator(Op.NOT, Form.ANY_SIGN),
    "BitCount": Operator(Op.BIT_COUNT, Form.ANY_SIGN),
    "FindILsb": Operator(Glsl.FIND_I_LSB, Form.ANY_SIGN),
    "BitReverse": Operator(Op.BIT_REVERSE, Form.UNIFORM),
    "ShiftLeft": Operator(Op.SHIFT_LEFT_LOGICAL, Form.SHIFT),
    "ShiftRight": Operator(Op.SHIFT_RIGHT_LOGICAL, Form.SHIFT),
    "ShiftRightArithmetic": Operator(Op.SHIFT_RIGHT_ARITHMETIC, Form.SHIFT),
    "BitFieldUExtract": Operator(Op.BIT_FIELD_U_EXTRACT, Form.FIELD),
    "BitFieldInsert": Operator(Op.BIT_FIELD_INSERT, Form.FIELD),
    "IEqual": _commutative(Op.I_EQUAL, Form.TEST),
    "INotEqual": _commutative(Op.I_NOT_EQUAL, Form.TEST),
    "ULess": Operator(Op.U_LESS_THAN, Form.TEST, Op.U_GREATER_THAN),
    "ULessEqual": Operator(Op.U_LESS_THAN_EQUAL, Form.TEST, Op.U_GREATER_THAN_EQUAL),
    "SLess": Operator(Op.S_LESS_THAN, Form.TEST, Op.S_GREATER_THAN),
    "SLessEqual": Operator(Op.S_LESS_THAN_EQUAL, Form.TEST, Op.S_GREATER_THAN_EQUAL),
    "LogicalAnd": _commutative(Op.LOGICAL_AND, Form.UNIFORM),
    "LogicalOr": _commutative(Op.LOGICAL_OR, Form.UNIFORM),
    "LogicalNot": Operator(Op.LOGICAL_NOT, Form.UNIFORM),
    "LogicalEqual": _commutative(Op.LOGICAL_EQUAL, Form.UNIFORM),
    "LogicalNotEqual": _commutative(Op.LOGICAL_NOT_EQUAL, Form.UNIFORM),
    "Any": Operator(Op.ANY, Form.REDUCE),
    "All": Operator(Op.ALL, Form.REDUCE),
    "Select": Operator(Op.SELECT, Form.SELECT),
    "Bitcast": Operator(Op.BITCAST, Form.CONVERT),
    "UConvert": Operator(Op.U_CONVERT, Form.CONVERT),
    "SConvert": Operator(Op.S_CONVERT, Form.CONVERT),
    "FConvert": Operator(Op.F_CONVERT, Form.CONVERT),
    "ConvertUToF": Operator(Op.CONVERT_U_TO_F, Form.CONVERT),
    "ConvertSToF": Operator(Op.CONVERT_S_TO_F, Form.CONVERT),
    "ConvertFToU": Operator(Op.CONVERT_F_TO_U, Form.CONVERT),
    "ConvertFToS": Operator(Op.CONVERT_F_TO_S, Form.CONVERT),
    "FAdd": _commutative(Op.F_ADD, Form.UNIFORM),
    "FSub": Operator(Op.F_SUB, Form.UNIFORM),
    "FMul": _commutative(Op.F_MUL, Form.UNIFORM),
    "FDiv": Operator(Op.F_DIV, Form.UNIFORM),
    "FMod": Operator(Op.F_MOD, Form.UNIFORM),
    "FNegate": Operator(Op.F_NEGATE, Form.UNIFORM),
    "FAbs": Operator(Glsl.F_ABS, Form.UNIFORM),
    "FMin": _commutative(Glsl.F_MIN, Form.UNIFORM),
    "FMax": _commutative(Glsl.F_MAX, Form.UNIFORM),
    "FClamp": Operator(Glsl.F_CLAMP, Form.UNIFORM),
    "FMix": Operator(Glsl.F_MIX, Form.UNIFORM),
    "Fma": Operator(Glsl.FMA, Form.UNIFORM),
    "Step": Operator(Glsl.STEP, Form.UNIFORM),
    "SmoothStep": Operator(Glsl.SMOOTH_STEP, Form.UNIFORM),
    "Floor": Operator(Glsl.FLOOR, Form.UNIFORM),
    "Ceil": Operator(Glsl.CEIL, Form.UNIFORM),
    "Trunc": Operator(Glsl.TRUNC, Form.UNIFORM),
    "Fract": Operator(Glsl.FRACT, Form.UNIFORM),
    "Cos": Operator(Glsl.COS, Form.UNIFORM),
    "Pow": Operator(Glsl.POW, Form.UNIFORM),
    "Exp2": Operator(Glsl.EXP2, Form.UNIFORM),
    "Log2": Operator(Glsl.LOG2, Form.UNIFORM),
    "Sqrt": Operator(Glsl.SQRT, Form.UNIFORM),
    "InverseSqrt": Operator(Glsl.INVERSE_SQRT, Form.UNIFORM),
    "Normalize": Operator(Glsl.NORMALIZE, Form.UNIFORM),
    "VectorTimesScalar": Operator(Op.VECTOR_TIMES_SCALAR, Form.SCALE),
    "Dot": _commutative(Op.DOT, Form.REDUCE),
    "Length": Operator(Glsl.LENGTH, Form.REDUCE),
    "Distance": _commutative(Glsl.DISTANCE, Form.REDUCE),
    "FOrdEqual": _commutative(Op.F_ORD_EQUAL, Form.TEST),
    "FUnordEqual": _commutative(Op.F_UNORD_EQUAL, Form.TEST),
    "FOrdNotEqual": _commutative(Op.F_ORD_NOT_EQUAL, Form.TEST),
    "FUnordNotEqual": _commutative(Op.F_UNORD_NOT_EQUAL, Form.TEST),
    "FOrdLess": Operator(Op.F_ORD_LESS_THAN, Form.TEST, Op.F_ORD_GREATER_THAN),
    "FUnordLess": Operator(Op.F_UNORD_LESS_THAN, Form.TEST, Op.F_UNORD_GREATER_THAN),
    "FOrdLessEqual": Operator(Op.F_ORD_LESS_THAN_EQUAL, Form.TEST, Op.F_ORD_GREATER_THAN_EQUAL),
    "FUnordLessEqual": Operator(Op.F_UNORD_LESS_THAN_EQUAL, Form.TEST, Op.F_UNORD_GREATER_THAN_EQUAL),
}


def _opcodes_of_any_sign() -> set[int]:
    opcodes = {item.opcode for item in OPERATORS.values() if item.form == Form.ANY_SIGN or item.form == Form.SHIFT}
    opcodes.update(range(Op.I_EQUAL, Op.S_LESS_THAN_EQUAL + 1))
    opcodes.update([Op.CONVERT_S_TO_F, Op.CONVERT_U_TO_F, Op.U_CONVERT, Op.S_CONVERT])
    return opcodes


# The opcode alone says whether these read their operands as signed.
IGNORE_OPERAND_SIGNS: Final = _opcodes_of_any_sign()

"""Float instructions, on one component."""

from __future__ import annotations

import math

from pellucid.hints import Final
from pellucid.semantics.floats import (
    Arithmetic,
    infinity_bits,
    is_denormal,
    is_finite,
    is_nan,
    largest_exponent,
    magnitude,
    round_exactly,
    sign_bit,
    split_exactly,
)
from pellucid.semantics.values import Caveats, to_signed
from pellucid.spirv.kinds import ignores_nan, is_exponential, is_rounding_or_sign, is_trigonometry
from pellucid.spirv.opcodes import Glsl, Op

# Devices reduce an angle with few digits. Beyond this they may miss the 2**-11 that Vulkan promises near zero.
_LARGEST_RELIABLE_ANGLE: Final = 1024.0


def float_lane(opcode: int, width: int, a: int, b: int, c: int, caveats: Caveats) -> int:
    """An instruction from floats to a float. The exponent of Ldexp comes sign-extended to 64 bits."""
    arithmetic = Arithmetic(width, caveats)
    x = arithmetic.read(a)
    if opcode == Op.F_NEGATE:
        return a ^ sign_bit(width)
    if opcode == Glsl.F_ABS:
        return magnitude(a, width)
    if opcode == Glsl.LDEXP:
        return arithmetic.write(_scale(arithmetic, x, to_signed(b, 64)))
    y = arithmetic.read(b)
    if opcode == Op.F_ADD:
        return arithmetic.write(x + y)
    if opcode == Op.F_SUB:
        return arithmetic.write(x - y)
    if opcode == Op.F_MUL or opcode == Op.VECTOR_TIMES_SCALAR:
        return arithmetic.write(x * y)
    if opcode == Op.F_DIV:
        return arithmetic.write(arithmetic.divide(x, y))
    if opcode == Op.F_REM or opcode == Op.F_MOD:
        return arithmetic.write(_remainder(arithmetic, opcode, x, y))
    if is_rounding_or_sign(opcode):
        return arithmetic.write(_round(arithmetic, opcode, x))
    if is_trigonometry(opcode):
        return arithmetic.write(_trigonometric(arithmetic, opcode, x, y))
    if is_exponential(opcode):
        return arithmetic.write(_exponential(arithmetic, opcode, x, y))
    return arithmetic.write(_blend(arithmetic, opcode, x, y, arithmetic.read(c)))


def float_test(opcode: int, width: int, a: int, b: int, caveats: Caveats) -> bool:
    if opcode == Op.IS_NAN:
        return is_nan(a, width)
    if opcode == Op.IS_INF:
        return magnitude(a, width) == infinity_bits(width)
    if opcode == Op.IS_FINITE:
        return is_finite(a, width)
    if opcode == Op.IS_NORMAL:
        return is_finite(a, width) and magnitude(a, width) != 0 and not is_denormal(a, width)
    if opcode == Op.SIGN_BIT_SET:
        return a >= sign_bit(width)
    unordered = is_nan(a, width) or is_nan(b, width)
    if opcode == Op.ORDERED or opcode == Op.UNORDERED:
        return unordered == (opcode == Op.UNORDERED)
    if opcode == Op.LESS_OR_GREATER:
        opcode = Op.F_ORD_NOT_EQUAL
    # Each unordered comparison directly follows its ordered twin.
    accepts_unordered = (opcode - Op.F_ORD_EQUAL) & 1
    if unordered:
        return accepts_unordered == 1
    opcode -= accepts_unordered
    arithmetic = Arithmetic(width, caveats)
    x = arithmetic.read(a)
    y = arithmetic.read(b)
    if opcode == Op.F_ORD_LESS_THAN:
        return x < y
    if opcode == Op.F_ORD_GREATER_THAN:
        return x > y
    if opcode == Op.F_ORD_LESS_THAN_EQUAL:
        return x <= y
    if opcode == Op.F_ORD_GREATER_THAN_EQUAL:
        return x >= y
    return x == y if opcode == Op.F_ORD_EQUAL else x != y


def split_float(opcode: int, width: int, bits: int, caveats: Caveats) -> tuple[int, int]:
    """The two members of ModfStruct or FrexpStruct. The exponent may be negative."""
    arithmetic = Arithmetic(width, caveats)
    x = arithmetic.read(bits)
    if opcode == Glsl.MODF_STRUCT:
        fraction, whole = math.modf(x)
        if fraction == 0.0 and bits >= sign_bit(width):
            caveats.varies = "the sign of a zero"
        elif math.isinf(x):
            caveats.varies = "the fraction of an infinity"
        return arithmetic.write(fraction), arithmetic.write(whole)
    if not is_finite(bits, width):
        return bits, caveats.give_up("the exponent of an infinity or a NaN")
    significand, exponent = math.frexp(x)
    return arithmetic.write(significand), exponent


def _is_special(x: float) -> bool:
    return math.isnan(x) or math.isinf(x)


def _floor(x: float) -> float:
    return x if _is_special(x) else math.copysign(float(math.floor(x)), x)


def _truncate(x: float) -> float:
    return math.copysign(_floor(abs(x)), x)


def _scale(arithmetic: Arithmetic, x: float, exponent: int) -> float:
    limit = largest_exponent(arithmetic.width)
    if exponent > limit + 1:
        return arithmetic.give_up("Ldexp with too large an exponent")
    if exponent < 1 - limit:
        arithmetic.caveats.varies = "a denormal, which may be flushed to zero"
    if x == 0.0 or _is_special(x):
        return x
    digits, own_exponent = split_exactly(x)
    scaled = round_exactly(digits, own_exponent + max(exponent, -4 * limit), arithmetic.width)
    return arithmetic.give_up("Ldexp that overflows") if math.isinf(scaled) else scaled


def _remainder(arithmetic: Arithmetic, opcode: int, x: float, y: float) -> float:
    if y == 0.0:
        return arithmetic.give_up("division by zero")
    if _is_special(x) or math.isnan(y):
        return math.nan
    exact = math.fmod(x, y)
    if opcode == Op.F_MOD and exact != 0.0 and (exact < 0.0) != (y < 0.0):
        exact = arithmetic.add(exact, y)
    # Vulkan allows this formula, which is a whole divisor off where the quotient rounds to an integer.
    quotient = arithmetic.divide(x, y)
    whole = _floor(quotient) if opcode == Op.F_MOD else _truncate(quotient)
    usual = arithmetic.subtract(x, arithmetic.multiply(y, whole))
    if usual == exact:
        return usual
    if not abs(usual - exact) <= abs(exact) * 1e-5:
        arithmetic.caveats.varies = "a remainder that depends on how the quotient is rounded"
    return exact


def _round(arithmetic: Arithmetic, opcode: int, x: float) -> float:
    if opcode == Glsl.FLOOR:
        return _floor(x)
    if opcode == Glsl.CEIL:
        return -_floor(-x)
    if opcode == Glsl.TRUNC:
        return _truncate(x)
    if opcode == Glsl.FRACT:
        fraction = arithmetic.subtract(x, _floor(x))
        if fraction == 1.0:
            arithmetic.caveats.varies = "a fraction that rounds up to one"
        return fraction
    if opcode == Glsl.F_SIGN:
        if x == 0.0 and math.copysign(1.0, x) < 0.0:
            arithmetic.caveats.varies = "the sign of a zero"
        return 1.0 if x > 0.0 else -1.0 if x < 0.0 else x
    if _is_special(x):
        return x
    if opcode == Glsl.ROUND and abs(x) - _floor(abs(x)) == 0.5:
        arithmetic.caveats.varies = "rounding a half"
    return math.copysign(float(round(x)), x)


def _trigonometric(arithmetic: Arithmetic, opcode: int, x: float, y: float) -> float:
    if opcode == Glsl.RADIANS:
        return x * arithmetic.round(math.pi / 180.0)
    if opcode == Glsl.DEGREES:
        return x * arithmetic.round(180.0 / math.pi)
    if opcode == Glsl.SIN or opcode == Glsl.COS or opcode == Glsl.TAN:
        if _is_special(x):
            return math.nan
        if abs(x) > _LARGEST_RELIABLE_ANGLE:
            arithmetic.caveats.varies = "a very large angle"
        return math.sin(x) if opcode == Glsl.SIN else math.cos(x) if opcode == Glsl.COS else math.tan(x)
    if opcode == Glsl.ASIN or opcode == Glsl.ACOS:
        if abs(x) > 1.0:
            return arithmetic.give_up("an inverse sine or cosine beyond one")
        return math.asin(x) if opcode == Glsl.ASIN else math.acos(x)
    if opcode == Glsl.ATAN:
        return math.atan(x)
    if opcode == Glsl.ATAN2:
        if x == 0.0 and y == 0.0:
            return arithmetic.give_up("the angle of a zero vector")
        if (x == 0.0 and y < 0.0) or math.isinf(x) or math.isinf(y):
            arithmetic.caveats.varies = "an angle on the branch cut or at infinity"
        return math.atan2(x, y)
    return _hyperbolic(arithmetic, opcode, x)


def _hyperbolic(arithmetic: Arithmetic, opcode: int, x: float) -> float:
    # Vulkan lets devices build these from exponentials and squares, which overflow long before the result does.
    if opcode == Glsl.SINH or opcode == Glsl.COSH or opcode == Glsl.TANH:
        if abs(x) > largest_exponent(arithmetic.width) * math.log(2.0):
            arithmetic.caveats.varies = "an overflow on the way"
        if opcode == Glsl.TANH:
            return math.tanh(x)
        try:
            return math.sinh(x) if opcode == Glsl.SINH else math.cosh(x)
        except OverflowError:
            return math.copysign(math.inf, x) if opcode == Glsl.SINH else math.inf
    if opcode == Glsl.ATANH:
        return arithmetic.give_up("Atanh of one or more") if abs(x) >= 1.0 else math.atanh(x)
    if abs(x) > 1.0 and math.isinf(arithmetic.multiply(x, x)):
        arithmetic.caveats.varies = "an overflow on the way"
    if opcode == Glsl.ASINH:
        return math.asinh(x)
    return arithmetic.give_up("Acosh of less than one") if x < 1.0 else math.acosh(x)


def _exponential(arithmetic: Arithmetic, opcode: int, x: float, y: float) -> float:
    if opcode == Glsl.SQRT:
        return arithmetic.square_root(x)
    if opcode == Glsl.INVERSE_SQRT:
        return arithmetic.give_up("InverseSqrt of zero or less") if x <= 0.0 else 1.0 / math.sqrt(x)
    if opcode == Glsl.LOG or opcode == Glsl.LOG2:
        if x <= 0.0:
            return arithmetic.give_up("the logarithm of zero or less")
        return math.log(x) if opcode == Glsl.LOG else math.log2(x)
    if opcode == Glsl.POW:
        if x < 0.0 or (x == 0.0 and y <= 0.0):
            return arithmetic.give_up("a power of a negative number, or zero to the power of zero or less")
        if _is_special(x) or _is_special(y):
            arithmetic.caveats.varies = "a power with an infinity or a NaN"
    try:
        if opcode == Glsl.POW:
            return math.pow(abs(x), y)
        return math.exp(x) if opcode == Glsl.EXP else math.pow(2.0, x)
    except OverflowError:
        return math.inf


def _blend(arithmetic: Arithmetic, opcode: int, x: float, y: float, z: float) -> float:
    if opcode == Glsl.FMA or opcode == Op.FMA_KHR:
        fused = arithmetic.multiply_add(x, y, z)
        if opcode == Glsl.FMA:
            separate = arithmetic.add(arithmetic.multiply(x, y), z)
            if separate != fused and not abs(separate - fused) <= abs(fused) * 1e-5:
                arithmetic.caveats.varies = "an Fma whose result depends on whether it is fused"
        return fused
    if opcode == Glsl.F_MIX:
        return arithmetic.multiply(x, arithmetic.subtract(1.0, z)) + arithmetic.multiply(y, z)
    if not ignores_nan(opcode) and (math.isnan(x) or math.isnan(y) or math.isnan(z)):
        arithmetic.caveats.varies = "a NaN in a minimum, a maximum or a step"
    if opcode == Glsl.STEP:
        return 0.0 if y < x else 1.0
    if opcode == Glsl.SMOOTH_STEP:
        if x >= y:
            arithmetic.caveats.undefined = "a SmoothStep whose edges are not in order"
        ratio = arithmetic.divide(arithmetic.subtract(z, x), arithmetic.subtract(y, x))
        if math.isnan(ratio):
            return ratio
        ratio = 0.0 if ratio <= 0.0 else min(ratio, 1.0)
        return arithmetic.multiply(ratio, ratio) * arithmetic.subtract(3.0, 2.0 * ratio)
    if opcode == Glsl.F_MIN or opcode == Glsl.N_MIN:
        return _extreme(arithmetic, x, y, y < x)
    larger = _extreme(arithmetic, x, y, x < y)
    if opcode == Glsl.F_MAX or opcode == Glsl.N_MAX:
        return larger
    if y > z:
        arithmetic.caveats.undefined = "a clamp whose minimum is above its maximum"
    return _extreme(arithmetic, larger, z, z < larger)


def _extreme(arithmetic: Arithmetic, x: float, y: float, prefers_y: bool) -> float:
    if x == y and math.copysign(1.0, x) != math.copysign(1.0, y):
        arithmetic.caveats.varies = "the sign of a zero"
    return y if prefers_y or math.isnan(x) else x

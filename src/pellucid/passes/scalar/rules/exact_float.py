"""Float rules that keep every value, the sign of a zero included. A NaN stays a NaN, though perhaps another one."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.passes.scalar.rules.notation import Rule

EXACT_FLOAT_RULES: Final = [
    # Identities. -0 + 0 is +0, so adding +0 is not one for every x.
    Rule("FAdd(x, -0.0) -> x"),
    Rule("FAdd(x, 0.0) -> x if IsNeverNegativeZero(x)"),
    Rule("FSub(x, 0.0) -> x"),
    Rule("FSub(-0.0, x) -> FNegate(x)"),
    Rule("FMul(x, 1.0) -> x"),
    Rule("FMul(x, -1.0) -> FNegate(x)"),
    Rule("FDiv(x, 1.0) -> x"),
    Rule("FDiv(x, c) -> FMul(x, FDiv(1.0, c)) if IsFloatPowerOfTwo(c)"),
    Rule("VectorTimesScalar(x, 1.0) -> x"),
    Rule("VectorTimesScalar(x, -1.0) -> FNegate(x)"),
    Rule("Fma(x, 1.0, y) -> FAdd(x, y)"),
    Rule("Fma(1.0, x, y) -> FAdd(x, y)"),
    # Negations.
    Rule("FNegate(FNegate(x)) -> x"),
    Rule("FAdd(x, FNegate(y)) -> FSub(x, y)"),
    Rule("FSub(x, FNegate(y)) -> FAdd(x, y)"),
    Rule("FSub(FNegate(x), c) -> FSub(FNegate(c), x)"),
    Rule("FMul(FNegate(x), FNegate(y)) -> FMul(x, y)"),
    Rule("FMul(FNegate(x), c) -> FMul(x, FNegate(c))"),
    Rule("FDiv(FNegate(x), FNegate(y)) -> FDiv(x, y)"),
    Rule("FDiv(FNegate(x), c) -> FDiv(x, FNegate(c))"),
    Rule("FDiv(c, FNegate(x)) -> FDiv(FNegate(c), x)"),
    Rule("VectorTimesScalar(FNegate(x), c) -> VectorTimesScalar(x, FNegate(c))"),
    Rule("VectorTimesScalar(c, FNegate(x)) -> VectorTimesScalar(FNegate(c), x)"),
    Rule("Dot(FNegate(x), c) -> Dot(x, FNegate(c))"),
    Rule("Dot(FNegate(x), FNegate(y)) -> Dot(x, y)"),
    Rule("FNegate(FMul(x, c)) => FMul(x, FNegate(c))"),
    Rule("FNegate(FDiv(x, c)) => FDiv(x, FNegate(c))"),
    Rule("FNegate(FDiv(c, x)) => FDiv(FNegate(c), x)"),
    Rule("FNegate(VectorTimesScalar(x, c)) => VectorTimesScalar(x, FNegate(c))"),
    Rule("FNegate(FMul(FNegate(x), y)) => FMul(x, y)"),
    Rule("FAdd(x, FMul(FNegate(y), z)) => FSub(x, FMul(y, z))"),
    Rule("FSub(x, FMul(FNegate(y), z)) => FAdd(x, FMul(y, z))"),
    Rule("FAdd(x, VectorTimesScalar(FNegate(y), z)) => FSub(x, VectorTimesScalar(y, z))"),
    Rule("FMul(FMul(FNegate(x), y), c) => FMul(FMul(x, y), FNegate(c))"),
    Rule("FDiv(FMul(FNegate(x), y), c) => FDiv(FMul(x, y), FNegate(c))"),
    Rule("FOrdLess(FNegate(x), c) -> FOrdLess(FNegate(c), x)"),
    Rule("FOrdLess(c, FNegate(x)) -> FOrdLess(x, FNegate(c))"),
    Rule("FOrdLess(FNegate(x), FNegate(y)) -> FOrdLess(y, x)"),
    # Instructions that ignore a sign.
    Rule("FAbs(x) -> x if HasClearSign(x)"),
    Rule("FAbs(FNegate(x)) -> FAbs(x)"),
    Rule("FMul(FAbs(x), FAbs(x)) -> FMul(x, x)"),
    Rule("Dot(FAbs(x), FAbs(x)) -> Dot(x, x)"),
    Rule("Cos(FNegate(x)) -> Cos(x)"),
    Rule("Cos(FAbs(x)) -> Cos(x)"),
    Rule("Length(FNegate(x)) -> Length(x)"),
    Rule("Length(FAbs(x)) -> Length(x)"),
    # Instructions that ignore the sign of a zero.
    Rule("FAdd(FAdd(x, 0.0), y) -> FAdd(x, y) if IsNeverNegativeZero(y)"),
    Rule("FSub(y, FAdd(x, 0.0)) -> FSub(y, x) if IsNeverNegativeZero(y)"),
    Rule("FAdd(FSub(0.0, x), y) -> FSub(y, x) if IsNeverNegativeZero(y)"),
    Rule("FAbs(FAdd(x, 0.0)) -> FAbs(x)"),
    Rule("Cos(FAdd(x, 0.0)) -> Cos(x)"),
    Rule("Fract(FAdd(x, 0.0)) -> Fract(x)"),
    Rule("FOrdLess(FAdd(x, 0.0), y) -> FOrdLess(x, y)"),
    Rule("FOrdLess(y, FAdd(x, 0.0)) -> FOrdLess(y, x)"),
    # Scaling up by a power of two does not round, and overflows only if the whole product does.
    Rule("FMul(FMul(x, c1), c2) -> FMul(x, FMul(c1, c2)) if ScalesExactly(c1, c2)"),
    Rule(
        "VectorTimesScalar(VectorTimesScalar(x, c1), c2) -> VectorTimesScalar(x, FMul(c1, c2)) if ScalesExactly(c1, c2)"
    ),
    # Scaling a whole number down never makes a denormal, so it does not round either.
    Rule(
        "FMul(FMul(x, c1), c2) -> FMul(x, FMul(c1, c2)) if IsWhole(x) and IsFloatPowerOfTwo(c1)"
        " and FOrdLess(FAbs(c1), 1.0) and FOrdEqual(FDiv(FMul(c1, c2), c1), c2)"
    ),
    # Instructions that GLSL.std.450 defines by these formulas.
    Rule("FSub(x, Floor(x)) => Fract(x)"),
    Rule("Sqrt(Dot(x, x)) => Length(x)"),
    Rule("Length(FSub(x, y)) => Distance(x, y)"),
    Rule("Distance(x, 0.0) -> Length(x)"),
    Rule("FMin(FMax(x, c1), c2) => FClamp(x, c1, c2) if FOrdLess(c1, c2)"),
    # Bounds and rounding that were applied already.
    Rule("FMin(x, x) -> x"),
    Rule("FMax(x, x) -> x"),
    Rule("FMin(FMin(x, c1), c2) -> FMin(x, FMin(c1, c2))"),
    Rule("FMax(FMax(x, c1), c2) -> FMax(x, FMax(c1, c2))"),
    Rule("FMax(FClamp(x, c1, c2), c3) -> FClamp(x, c1, c2) if FOrdLessEqual(c3, c1)"),
    Rule("FMin(FClamp(x, c1, c2), c3) -> FClamp(x, c1, c2) if FOrdLessEqual(c2, c3)"),
    Rule("FClamp(FMax(x, c1), c1, y) -> FClamp(x, c1, y)"),
    Rule("FClamp(FClamp(x, y, z), y, z) -> FClamp(x, y, z)"),
    Rule("FClamp(Step(x, y), 0.0, 1.0) -> Step(x, y)"),
    Rule("FClamp(SmoothStep(x, y, z), 0.0, 1.0) -> SmoothStep(x, y, z)"),
    Rule("Floor(x) -> x if IsWhole(x)"),
    Rule("Ceil(x) -> x if IsWhole(x)"),
    Rule("Trunc(x) -> x if IsWhole(x)"),
]

"""Float rules that change some results. Each names the freedoms that it needs, and an input that it changes."""

from __future__ import annotations

from pellucid.analysis.float_modes import (
    NO_SIGNED_ZERO,
    NOT_INF,
    NOT_NAN,
    ORDINARY,
    REASSOCIATE,
    RECIPROCAL,
    TRANSFORM,
)
from pellucid.passes.scalar.rules.notation import Rule


def inexact_float_rules() -> list[Rule]:
    return _special_value_rules() + _reassociation_rules() + _function_rules()


def _special_value_rules() -> list[Rule]:
    ordered = NOT_NAN | NO_SIGNED_ZERO
    return [
        Rule("FAdd(x, 0.0) -> x", NO_SIGNED_ZERO, "x=-0.0"),
        Rule("FSub(0.0, x) -> FNegate(x)", NO_SIGNED_ZERO, "x=0.0"),
        Rule("FNegate(FSub(x, y)) -> FSub(y, x)", NO_SIGNED_ZERO, "x=1 y=1"),
        Rule("FSub(x, x) -> 0.0", NOT_NAN | NOT_INF, "x=inf"),
        Rule("FDiv(x, x) -> 1.0", NOT_NAN | NOT_INF, "x=0"),
        Rule("FMul(x, 0.0) -> 0.0", ORDINARY, "x=inf"),
        Rule("FMul(x, -0.0) -> 0.0", ORDINARY, "x=inf"),
        Rule("FDiv(0.0, x) -> 0.0", ORDINARY, "x=0"),
        Rule("VectorTimesScalar(x, 0.0) -> 0.0", ORDINARY, "x=inf"),
        Rule("VectorTimesScalar(0.0, x) -> 0.0", ORDINARY, "x=inf"),
        Rule("Dot(x, 0.0) -> 0.0", ORDINARY, "x=inf"),
        Rule("Fma(x, 0.0, y) -> y", ORDINARY, "x=inf y=1"),
        Rule("Fma(0.0, x, y) -> y", ORDINARY, "x=inf y=1"),
        Rule("Fma(x, y, 0.0) -> FMul(x, y)", NO_SIGNED_ZERO, "x=-1 y=0"),
        Rule("FMix(x, y, 0.0) -> x", ORDINARY, "x=1 y=inf"),
        Rule("FMix(x, y, 1.0) -> y", ORDINARY, "x=inf y=1"),
        Rule("FMix(0.0, x, y) -> FMul(x, y)", ORDINARY, "x=1 y=inf"),
        Rule("FOrdEqual(x, x) -> true", NOT_NAN, "x=nan"),
        Rule("FUnordNotEqual(x, x) -> false", NOT_NAN, "x=nan"),
        Rule("FMax(FAbs(x), 0.0) -> FAbs(x)", NOT_NAN, "x=nan"),
        Rule("FMax(FMin(x, c2), c1) => FClamp(x, c1, c2) if FOrdLess(c1, c2)", NOT_NAN, "x=nan c1=0 c2=1"),
        Rule("Select(FOrdLess(x, y), x, y) -> FMin(x, y)", ordered, "x=1 y=nan"),
        Rule("Select(FOrdLess(x, y), y, x) -> FMax(x, y)", ordered, "x=nan y=1"),
        Rule("Select(FOrdLessEqual(x, y), x, y) -> FMin(x, y)", ordered, "x=1 y=nan"),
        Rule("Select(FOrdLessEqual(x, y), y, x) -> FMax(x, y)", ordered, "x=nan y=1"),
        Rule("Select(FOrdLess(x, 0.0), FNegate(x), x) -> FAbs(x)", NO_SIGNED_ZERO, "x=-0.0"),
        Rule("Select(FOrdLessEqual(x, y), 1.0, 0.0) => Step(x, y)", NOT_NAN, "x=nan y=1"),
    ]


def _reassociation_rules() -> list[Rule]:
    sums = REASSOCIATE | NO_SIGNED_ZERO
    quotients = REASSOCIATE | RECIPROCAL
    large = "x=1 c1=1e8 c2=1e8"
    overflowing = "x=1e30 c1=1e30 c2=1e-30"
    product_is_safe = " if IsFiniteAndNotZero(FMul(c1, c2))"
    quotient_is_safe = " if IsFiniteAndNotZero(FDiv(c2, c1))"
    return [
        Rule("FAdd(FAdd(x, c1), c2) -> FAdd(x, FAdd(c1, c2))", sums, "x=1 c1=1e8 c2=-1e8"),
        Rule("FAdd(FSub(x, c1), c2) -> FAdd(x, FSub(c2, c1))", sums, large),
        Rule("FAdd(FSub(c1, x), c2) -> FSub(FAdd(c1, c2), x)", sums, "x=1 c1=1e8 c2=-1e8"),
        Rule("FSub(FAdd(x, c1), c2) -> FAdd(x, FSub(c1, c2))", sums, large),
        Rule("FSub(FSub(x, c1), c2) -> FSub(x, FAdd(c1, c2))", sums, "x=1 c1=1e8 c2=-1e8"),
        Rule("FSub(FSub(c1, x), c2) -> FSub(FSub(c1, c2), x)", sums, large),
        Rule("FSub(c2, FAdd(x, c1)) -> FSub(FSub(c2, c1), x)", sums, large),
        Rule("FSub(c2, FSub(x, c1)) -> FSub(FAdd(c1, c2), x)", sums, "x=1 c1=1e8 c2=-1e8"),
        Rule("FSub(c2, FSub(c1, x)) -> FAdd(x, FSub(c2, c1))", sums, large),
        Rule("FSub(FAdd(x, y), y) -> x", sums | ORDINARY, "x=1 y=1e8"),
        Rule("FAdd(FSub(x, y), y) -> x", sums | ORDINARY, "x=1 y=1e8"),
        Rule("FMul(FMul(x, c1), c2) -> FMul(x, FMul(c1, c2))" + product_is_safe, REASSOCIATE, overflowing),
        Rule(
            "VectorTimesScalar(VectorTimesScalar(x, c1), c2) -> VectorTimesScalar(x, FMul(c1, c2))" + product_is_safe,
            REASSOCIATE,
            overflowing,
        ),
        Rule(
            "VectorTimesScalar(FMul(x, c1), c2) -> FMul(x, VectorTimesScalar(c1, c2))"
            " if IsFiniteAndNotZero(VectorTimesScalar(c1, c2))",
            REASSOCIATE,
            overflowing,
        ),
        Rule("FMul(FMul(FMul(x, c1), y), c2) => FMul(FMul(x, y), FMul(c1, c2))", REASSOCIATE, overflowing + " y=1"),
        Rule("FDiv(x, c) -> FMul(x, FDiv(1.0, c)) if IsFiniteAndNotZero(FDiv(1.0, c))", RECIPROCAL, "x=5 c=3"),
        Rule("FMul(FDiv(1.0, x), y) => FDiv(y, x)", RECIPROCAL, "x=3 y=5"),
        Rule("FMul(FDiv(c1, x), c2) => FDiv(FMul(c1, c2), x)" + product_is_safe, quotients, "x=1e-30 c1=1e30 c2=1e-30"),
        Rule("FDiv(c2, FMul(x, c1)) -> FDiv(FDiv(c2, c1), x)" + quotient_is_safe, quotients, "x=1e30 c1=1e30 c2=1e30"),
        Rule("FMul(FDiv(x, y), y) -> x", quotients | ORDINARY, "x=1 y=0"),
        Rule("FDiv(FMul(x, y), y) -> x", quotients | ORDINARY, "x=1 y=0"),
        Rule("FAdd(FMul(x, y), FMul(x, z)) => FMul(x, FAdd(y, z))", sums, "x=1e30 y=1e30 z=-1e30"),
        Rule("FSub(FMul(x, y), FMul(x, z)) => FMul(x, FSub(y, z))", sums, "x=1e30 y=1e30 z=1e30"),
        Rule("FAdd(FMul(x, c), x) => FMul(x, FAdd(c, 1.0))", sums, "x=3e38 c=-2"),
        Rule(
            "FAdd(VectorTimesScalar(x, z), VectorTimesScalar(y, z)) => VectorTimesScalar(FAdd(x, y), z)",
            sums,
            "x=1e30 y=-1e30 z=1e30",
        ),
        Rule(
            "FAdd(FMul(FAdd(x, c1), c2), c3) => FAdd(FMul(x, c2), FAdd(FMul(c1, c2), c3))",
            sums,
            "x=1 c1=1e8 c2=2 c3=-2e8",
        ),
        Rule(
            "FMul(FAdd(FMul(x, c1), c2), c3) => FAdd(FMul(x, FMul(c1, c3)), FMul(c2, c3))",
            sums,
            "x=1e30 c1=1e30 c2=1 c3=1e-30",
        ),
    ]


def _function_rules() -> list[Rule]:
    anything = TRANSFORM | ORDINARY
    return [
        Rule("FDiv(1.0, Sqrt(x)) -> InverseSqrt(x)", anything, "x=1.5"),
        Rule("FMul(Sqrt(x), Sqrt(x)) -> x", anything, "x=2"),
        Rule("Normalize(Normalize(x)) -> Normalize(x)", anything, "x=1"),
        Rule("Pow(x, 1.0) -> x", anything, "x=-1"),
        Rule("Pow(x, 2.0) -> FMul(x, x)", anything, "x=-1"),
        Rule("Pow(x, 0.5) -> Sqrt(x)", anything, "x=-0.0"),
        Rule("Exp2(Log2(x)) -> x", anything, "x=-1"),
        Rule("Log2(Exp2(x)) -> x", anything, "x=200"),
        Rule("FMix(x, x, y) -> x", anything, "x=1 y=1e8"),
        Rule("FAdd(x, FMul(FSub(y, x), z)) => FMix(x, y, z)", anything, "x=1e8 y=1 z=1"),
    ]

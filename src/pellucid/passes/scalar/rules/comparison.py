"""Rules for comparisons. Those that the range of an operand decides are in `ranges.py`."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.passes.scalar.rules.notation import Rule

COMPARISON_RULES: Final = [
    Rule("IEqual(x, x) -> true"),
    Rule("INotEqual(x, x) -> false"),
    Rule("ULess(x, x) -> false"),
    Rule("SLess(x, x) -> false"),
    Rule("ULessEqual(x, x) -> true"),
    Rule("SLessEqual(x, x) -> true"),
    # One spelling for a test against zero.
    Rule("ULess(0, x) -> INotEqual(x, 0)"),
    Rule("ULess(x, 1) -> IEqual(x, 0)"),
    Rule("ULessEqual(x, 0) -> IEqual(x, 0)"),
    Rule("ULessEqual(1, x) -> INotEqual(x, 0)"),
    # An operation that can be undone moves to the constant.
    Rule("IEqual(IAdd(x, c1), c2) => IEqual(x, ISub(c2, c1))"),
    Rule("IEqual(ISub(x, c1), c2) => IEqual(x, IAdd(c2, c1))"),
    Rule("IEqual(Xor(x, c1), c2) => IEqual(x, Xor(c2, c1))"),
    Rule("IEqual(SNegate(x), c) -> IEqual(x, SNegate(c))"),
    Rule("IEqual(ISub(x, y), 0) => IEqual(x, y)"),
    Rule("IEqual(Xor(x, y), 0) => IEqual(x, y)"),
    Rule("INotEqual(IAdd(x, c1), c2) => INotEqual(x, ISub(c2, c1))"),
    Rule("INotEqual(ISub(x, c1), c2) => INotEqual(x, IAdd(c2, c1))"),
    Rule("INotEqual(Xor(x, c1), c2) => INotEqual(x, Xor(c2, c1))"),
    Rule("INotEqual(SNegate(x), c) -> INotEqual(x, SNegate(c))"),
    Rule("INotEqual(ISub(x, y), 0) => INotEqual(x, y)"),
    Rule("INotEqual(Xor(x, y), 0) => INotEqual(x, y)"),
    Rule("IEqual(ShiftRight(x, c), 0) => ULess(x, ShiftLeft(1, c))"),
    Rule("INotEqual(ShiftRight(x, c), 0) => ULessEqual(ShiftLeft(1, c), x)"),
    # Negations. With a NaN, "not less" is more than "greater or equal".
    Rule("LogicalNot(IEqual(x, y)) => INotEqual(x, y)"),
    Rule("LogicalNot(INotEqual(x, y)) => IEqual(x, y)"),
    Rule("LogicalNot(ULess(x, y)) => ULessEqual(y, x)"),
    Rule("LogicalNot(ULessEqual(x, y)) => ULess(y, x)"),
    Rule("LogicalNot(SLess(x, y)) => SLessEqual(y, x)"),
    Rule("LogicalNot(SLessEqual(x, y)) => SLess(y, x)"),
    Rule("LogicalNot(FOrdEqual(x, y)) => FUnordNotEqual(x, y)"),
    Rule("LogicalNot(FUnordEqual(x, y)) => FOrdNotEqual(x, y)"),
    Rule("LogicalNot(FOrdNotEqual(x, y)) => FUnordEqual(x, y)"),
    Rule("LogicalNot(FUnordNotEqual(x, y)) => FOrdEqual(x, y)"),
    # No rule makes an OpFUnordLessThanEqual: RenderDoc 1.24 computes its opposite, and would step down the wrong arm.
    Rule("LogicalNot(FOrdLessEqual(x, y)) => FUnordLess(y, x)"),
    Rule("LogicalNot(FUnordLess(x, y)) => FOrdLessEqual(y, x)"),
    Rule("LogicalNot(FUnordLessEqual(x, y)) => FOrdLess(y, x)"),
    # Two tests in one.
    Rule("LogicalAnd(SLessEqual(0, x), SLess(x, y)) -> ULess(x, y) if IsNonNegative(y)"),
    Rule("LogicalAnd(SLessEqual(0, x), SLessEqual(x, y)) -> ULessEqual(x, y) if IsNonNegative(y)"),
    Rule("LogicalOr(SLess(x, 0), SLessEqual(y, x)) -> ULessEqual(y, x) if IsNonNegative(y)"),
    Rule("LogicalOr(SLess(x, 0), SLess(y, x)) -> ULess(y, x) if IsNonNegative(y)"),
    Rule("LogicalAnd(IEqual(x, 0), IEqual(y, 0)) => IEqual(Or(x, y), 0)"),
    Rule("LogicalOr(INotEqual(x, 0), INotEqual(y, 0)) => INotEqual(Or(x, y), 0)"),
    Rule("LogicalOr(SLess(x, 0), SLess(y, 0)) => SLess(Or(x, y), 0)"),
    Rule("LogicalAnd(SLessEqual(0, x), SLessEqual(0, y)) => SLessEqual(0, Or(x, y))"),
]

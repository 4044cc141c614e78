"""Rules for booleans and selects."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.passes.scalar.rules.notation import Rule

BOOLEAN_RULES: Final = [
    Rule("LogicalAnd(p, true) -> p"),
    Rule("LogicalAnd(p, false) -> false"),
    Rule("LogicalAnd(p, p) -> p"),
    Rule("LogicalOr(p, true) -> true"),
    Rule("LogicalOr(p, false) -> p"),
    Rule("LogicalOr(p, p) -> p"),
    Rule("LogicalEqual(p, true) -> p"),
    Rule("LogicalEqual(p, false) -> LogicalNot(p)"),
    Rule("LogicalEqual(p, p) -> true"),
    Rule("LogicalNotEqual(p, true) -> LogicalNot(p)"),
    Rule("LogicalNotEqual(p, false) -> p"),
    Rule("LogicalNotEqual(p, p) -> false"),
    Rule("LogicalAnd(p, LogicalNot(p)) -> false"),
    Rule("LogicalOr(p, LogicalNot(p)) -> true"),
    Rule("LogicalAnd(p, LogicalOr(p, q)) -> p"),
    Rule("LogicalOr(p, LogicalAnd(p, q)) -> p"),
    Rule("LogicalAnd(p, LogicalAnd(p, q)) -> LogicalAnd(p, q)"),
    Rule("LogicalOr(p, LogicalOr(p, q)) -> LogicalOr(p, q)"),
    Rule("LogicalAnd(p, LogicalOr(LogicalNot(p), q)) -> LogicalAnd(p, q)"),
    Rule("LogicalOr(p, LogicalAnd(LogicalNot(p), q)) -> LogicalOr(p, q)"),
    Rule("LogicalOr(LogicalAnd(p, q), LogicalAnd(p, r)) => LogicalAnd(p, LogicalOr(q, r))"),
    # Negations.
    Rule("LogicalNot(LogicalNot(p)) -> p"),
    Rule("LogicalNot(LogicalEqual(p, q)) -> LogicalNotEqual(p, q)"),
    Rule("LogicalNot(LogicalNotEqual(p, q)) -> LogicalEqual(p, q)"),
    Rule("LogicalEqual(LogicalNot(p), q) -> LogicalNotEqual(p, q)"),
    Rule("LogicalNotEqual(LogicalNot(p), q) -> LogicalEqual(p, q)"),
    Rule("LogicalAnd(LogicalNot(p), LogicalNot(q)) => LogicalNot(LogicalOr(p, q))"),
    Rule("LogicalOr(LogicalNot(p), LogicalNot(q)) => LogicalNot(LogicalAnd(p, q))"),
    Rule("LogicalNot(Any(LogicalNot(p))) -> All(p)"),
    Rule("LogicalNot(All(LogicalNot(p))) -> Any(p)"),
    # Selects that choose nothing.
    Rule("Select(true, x, y) -> x"),
    Rule("Select(false, x, y) -> y"),
    Rule("Select(p, x, x) -> x"),
    Rule("Select(p, x, undef) -> x"),
    Rule("Select(p, undef, x) -> x"),
    Rule("Select(IEqual(x, y), x, y) -> y"),
    Rule("Select(INotEqual(x, y), x, y) -> x"),
    # Selects of selects.
    Rule("Select(LogicalNot(p), x, y) -> Select(p, y, x)"),
    Rule("Select(p, Select(p, x, y), z) -> Select(p, x, z)"),
    Rule("Select(p, x, Select(p, y, z)) -> Select(p, x, z)"),
    # Selects that are other instructions.
    Rule("Select(p, true, false) -> p"),
    Rule("Select(p, false, true) -> LogicalNot(p)"),
    # A select leaves the poison of its other side behind, and a logical instruction does not.
    Rule("Select(p, q, false) -> LogicalAnd(p, q) if IsDefinedWith(q, p)"),
    Rule("Select(p, true, q) -> LogicalOr(p, q) if IsDefinedWith(q, p)"),
    Rule("Select(p, q, p) -> Select(p, q, false)"),
    Rule("Select(p, p, q) -> Select(p, true, q)"),
    Rule("Select(ULess(x, y), x, y) -> UMin(x, y)"),
    Rule("Select(ULess(x, y), y, x) -> UMax(x, y)"),
    Rule("Select(ULessEqual(x, y), x, y) -> UMin(x, y)"),
    Rule("Select(ULessEqual(x, y), y, x) -> UMax(x, y)"),
    Rule("Select(SLess(x, y), x, y) -> SMin(x, y)"),
    Rule("Select(SLess(x, y), y, x) -> SMax(x, y)"),
    Rule("Select(SLessEqual(x, y), x, y) -> SMin(x, y)"),
    Rule("Select(SLessEqual(x, y), y, x) -> SMax(x, y)"),
    Rule("Select(SLess(x, 0), SNegate(x), x) -> SAbs(x)"),
    Rule("Select(INotEqual(x, 0), 1, 0) -> x if ShareNoBits(x, -2)"),
    Rule("IMul(x, Select(p, 1, 0)) -> Select(p, x, 0)"),
    Rule("And(x, Select(p, -1, 0)) -> Select(p, x, 0)"),
    # An operation that both arms share.
    Rule("Select(p, IAdd(x, y), IAdd(x, z)) => IAdd(x, Select(p, y, z))"),
    Rule("Select(p, FAdd(x, y), FAdd(x, z)) => FAdd(x, Select(p, y, z))"),
    Rule("Select(p, FMul(x, y), FMul(x, z)) => FMul(x, Select(p, y, z))"),
]

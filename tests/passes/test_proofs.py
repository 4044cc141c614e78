"""The solver proves the narrow forms of the rules, and refutes rules that are wrong on purpose."""

import pytest
import z3

from pellucid.analysis.float_modes import NO_SIGNED_ZERO, NOT_INF, NOT_NAN, REASSOCIATE
from pellucid.passes.scalar.rules.notation import Rule
from proofs.__main__ import RULES
from proofs.floats import CoarseFloats, Floats
from proofs.prover import is_about_floats, prove

INTEGER_RULES = [rule for rule in RULES if not is_about_floats(rule)]


@pytest.mark.parametrize("rule", INTEGER_RULES, ids=lambda rule: rule.text)
def test_integer_rule_is_proved_in_8_and_16_bits(rule):
    assert prove(rule, widest=16).status == "proved"


@pytest.mark.parametrize(
    ("rule", "counterexample"),
    [
        (Rule("SDiv(x, 2) -> ShiftRightArithmetic(x, 1)"), "int8: x = "),
        (Rule("UDiv(IMul(x, c), c) -> x"), "int8: "),
        (Rule("Select(p, q, false) -> LogicalAnd(p, q)"), "q is poison"),
        (Rule("Select(IEqual(y, 0), 0, ShiftLeft(x, y)) -> Select(IEqual(y, 0), 0, UDiv(x, y))"), "int8, bool: "),
        (Rule("ShiftLeft(ShiftLeft(x, c1), c2) -> ShiftLeft(x, IAdd(c1, c2))"), "c1 = "),
        (Rule("FAdd(x, 0.0) -> x"), "float16: x = -0.0"),
        (Rule("FSub(x, x) -> 0.0", NO_SIGNED_ZERO), "float16: x = "),
        (Rule("FAdd(FAdd(x, c1), c2) -> FAdd(x, FSub(c1, c2))", REASSOCIATE), "c2 = "),
    ],
    ids=lambda value: getattr(value, "text", ""),
)
def test_wrong_rule_gets_a_counterexample(rule, counterexample):
    verdict = prove(rule, widest=16)
    assert verdict.status == "wrong"
    assert counterexample in verdict.detail


@pytest.mark.parametrize(
    "rule",
    [Rule("FAdd(x, 0.0) -> x", NO_SIGNED_ZERO), Rule("FSub(x, x) -> 0.0", NOT_NAN | NOT_INF)],
    ids=lambda rule: rule.text,
)
def test_freedom_makes_the_wrong_rule_right(rule):
    assert prove(rule).status == "proved"


def test_rule_without_a_theory_is_unsettled():
    assert prove(Rule("Pow(x, 1.0) -> x")) == ("unsettled", "the solver has no theory of Pow")


@pytest.mark.parametrize(("operation", "count"), [("add", 2), ("multiply", 2), ("divide", 2), ("fuse", 3)])
def test_coarse_floats_can_be_the_exact_ones(operation, count):
    class Filled(CoarseFloats):
        def unknown(self, name, *operands):
            exact = {"sum": "add", "product": "multiply", "quotient": "divide", "fused": "fuse"}[name]
            return getattr(Floats(), exact)(*operands)

    operands = [z3.FP(name, z3.FPSort(3, 3)) for name in "abc"[:count]]
    solver = z3.Solver()
    solver.add(getattr(Filled(), operation)(*operands) != getattr(Floats(), operation)(*operands))
    assert solver.check() == z3.unsat

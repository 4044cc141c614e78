"""Settles one rule, with the quickest way that works for each of its typings."""

from collections.abc import Iterator
from typing import NamedTuple

import z3

from pellucid.analysis.float_modes import REASSOCIATE, RECIPROCAL, TRANSFORM
from pellucid.passes.scalar.rules.notation import Kind, ParsedRule, Rule, Term
from pellucid.passes.scalar.rules.operators import Form
from proofs.claims import Claim, DoesNotApplyError
from proofs.floats import CoarseFloats, Floats, NoTheoryError, Reals
from proofs.integers import bit_count
from proofs.typings import Sort, typings
from proofs.whole_numbers import NotArithmeticError, WholeNumbers

# In the solver's own units of work, so that a busy machine comes to the same verdicts. A million take about a second.
FIRST_TRY = 300_000
PATIENCE = 30_000_000


class Verdict(NamedTuple):
    status: str  # "proved", "wrong" or "unsettled".
    detail: str = ""


def prove(rule: Rule, widest: int = 64, patience: int = PATIENCE) -> Verdict:
    parsed = ParsedRule(rule)
    applies = False
    for sorts in typings(parsed.pattern):
        if max(sort.width for sort in sorts.values()) > widest:
            continue
        try:
            verdict = _prove_typing(parsed, sorts, patience)
        except DoesNotApplyError:
            continue
        except NoTheoryError as error:
            return Verdict("unsettled", f"the solver has no theory of {error}")
        if verdict.status != "proved":
            return Verdict(verdict.status, f"{', '.join(dict.fromkeys(map(str, sorts.values())))}: {verdict.detail}")
        applies = True
    return Verdict("proved") if applies else Verdict("unsettled", "no types fit it")


def is_about_floats(rule: Rule) -> bool:
    """Whether every typing has a float in it."""
    return all(_has_floats(sorts) for sorts in typings(ParsedRule(rule).pattern))


def _has_floats(sorts: dict[Term, Sort]) -> bool:
    return any(sort.kind == "float" for sort in sorts.values())


def _prove_typing(rule: ParsedRule, sorts: dict[Term, Sort], patience: int) -> Verdict:
    rearranges = rule.needs & (REASSOCIATE | RECIPROCAL | TRANSFORM)
    if _has_floats(sorts) and not rearranges:
        if _check(Claim(rule, sorts, CoarseFloats()).counterexamples(), patience // 4)[0] == z3.unsat:
            return Verdict("proved")
    claim = Claim(rule, sorts, Reals() if rearranges else Floats())
    formula = claim.counterexamples()
    answer, solver = _check(formula, FIRST_TRY)
    if answer == z3.unknown and not _has_floats(sorts):
        for cases in _easier_forms(claim, formula):
            if all(_check(case, patience // 8)[0] == z3.unsat for case in cases):
                return Verdict("proved")
    if answer == z3.unknown:
        answer, solver = _check(formula, patience)
    if answer != z3.sat:
        return Verdict("proved") if answer == z3.unsat else Verdict("unsettled", "the solver ran out of patience")
    model = solver.model()
    values = {name: model.eval(unknown, model_completion=True) for name, unknown in claim.unknowns.items()}
    shown = [name if z3.is_true(value) else f"{name} = {value}" for name, value in values.items()]
    return Verdict("wrong", ", ".join(text for text in shown if not text.endswith("poison = False")))


def _easier_forms(claim: Claim, formula: z3.BoolRef) -> Iterator[Iterator[z3.BoolRef]]:
    """Each is a list of formulas, which together have the counterexamples of the whole."""
    rule = claim.rule
    amounts = [term.operands[1].text for term in rule.steps if term.operator.form == Form.SHIFT and term.operands]
    constants = [term.text for term in rule.steps if term.kind == Kind.CONSTANT]
    conditions = " ".join(condition.text for condition in rule.conditions)
    for name in [name for name in constants if f"IEqual(BitCount({name}),1)" in conditions]:
        unknown = claim.unknowns[name]
        powers = [1 << bit for bit in range(unknown.size())]
        yield _cases(formula, bit_count(unknown) == 1, unknown, powers)
    for name in [name for name in dict.fromkeys(amounts) if name in claim.unknowns]:
        unknown = claim.unknowns[name]
        yield _cases(formula, formula, unknown, list(range(unknown.size())))
    try:
        yield iter([WholeNumbers().restate(formula)])
    except NotArithmeticError:
        return


def _cases(formula: z3.BoolRef, implied: z3.BoolRef, unknown: z3.BitVecRef, values: list[int]) -> Iterator[z3.BoolRef]:
    """`implied` follows from the formula, and should leave no other values."""
    yield z3.And(implied, *[unknown != value for value in values])
    for value in values:
        yield z3.substitute(formula, (unknown, z3.BitVecVal(value, unknown.size())))


def _check(formula: z3.BoolRef, work: int) -> tuple[z3.CheckSatResult, z3.Solver]:
    solver = z3.Solver()
    solver.set(rlimit=work)
    solver.add(z3.simplify(formula, som=True, mul2concat=False))
    return solver.check(), solver

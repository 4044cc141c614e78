"""Turns a rule, in one typing, into a formula that holds exactly for its counterexamples.

A rule is right if, wherever its conditions hold and the pattern's behaviour is defined, the replacement's is too, and
the replacement gives the same value unless the pattern gives poison.
"""

from typing import NamedTuple

import z3

from pellucid.analysis.float_modes import NO_SIGNED_ZERO, NOT_INF, NOT_NAN
from pellucid.passes.scalar.rules.notation import Kind, ParsedRule, Term
from pellucid.passes.scalar.rules.operators import Form
from proofs import integers
from proofs.floats import NEAREST, SORTS, Floats, Reals
from proofs.typings import BOOL, CONVERSIONS, Sort, operand_kind

FALSE = z3.BoolVal(False)


class DoesNotApplyError(Exception):
    """The matcher would find that the types do not fit."""


class Lane(NamedTuple):
    bits: z3.ExprRef
    poison: z3.BoolRef


class Value(NamedTuple):
    sort: Sort
    lanes: list[Lane]
    is_constant: bool


class Claim:
    def __init__(self, rule: ParsedRule, sorts: dict[Term, Sort], floats: Floats) -> None:
        self.rule, self.sorts, self.floats = rule, sorts, floats
        is_wide = any(term.operator.form in (Form.REDUCE, Form.SCALE) for term in rule.steps)
        self.lane_count = 2 if is_wide else 1
        self.bound: dict[int, Value] = {}
        self.unknowns: dict[str, z3.ExprRef] = {}
        self.assumptions: list[z3.BoolRef] = []
        self.undefined: list[z3.BoolRef] = []

    def counterexamples(self) -> z3.BoolRef:
        before = self._match(self.rule.pattern, self.lane_count)
        self.assumptions.append(z3.Not(z3.Or(self.undefined)))
        self.undefined = []
        for condition in self.rule.conditions:
            self.assumptions += self._condition(condition)
        after = self._build(self.rule.replacement, before.sort)
        failures = list(self.undefined)
        for old, new in zip(before.lanes, self._spread(after, len(before.lanes))):
            differs = z3.Not(self._same(before.sort, old.bits, new.bits))
            failures.append(z3.And(z3.Not(old.poison), z3.Or(new.poison, differs)))
        axioms = self.floats.axioms if isinstance(self.floats, Reals) else []
        return z3.And(*axioms, *self.assumptions, z3.Or(failures))

    def _same(self, sort: Sort, old: z3.ExprRef, new: z3.ExprRef) -> z3.BoolRef:
        # A minimum or a maximum may give either zero.
        is_free = any(term.name in ("FMin", "FMax", "FClamp") for term in self.rule.steps)
        if sort.kind == "float" and (is_free or self.rule.needs & NO_SIGNED_ZERO):
            return z3.Or(old == new, self.floats.equal(old, new))
        return old == new

    def _unknown(self, name: str, sort: Sort) -> z3.ExprRef:
        if sort.kind == "float":
            made = self.floats.variable(name, sort.width)
        else:
            made = z3.Bool(name) if sort.kind == "bool" else z3.BitVec(name, sort.width)
        return self.unknowns.setdefault(name, made)

    def _match(self, term: Term, count: int) -> Value:
        sort = self.sorts[term]
        if term.kind == Kind.BOUND:
            return self.bound[term.slot]
        if term.kind == Kind.OPERATION:
            form = term.operator.form
            counts = [self.lane_count if form == Form.REDUCE else count] * len(term.operands)
            counts[-1] = 1 if form == Form.SCALE else counts[-1]
            value = self._apply(term, sort, [self._match(*each) for each in zip(term.operands, counts)], False)
        elif term.kind == Kind.VARIABLE or term.kind == Kind.CONSTANT:
            names = [term.text] if count == 1 else [f"{term.text}.{axis}" for axis in "xy"]
            is_constant = term.kind == Kind.CONSTANT
            poisons = [FALSE if is_constant else self._unknown(f"{name} is poison", BOOL) for name in names]
            value = Value(
                sort, [Lane(self._unknown(*each), bad) for *each, bad in zip(names, [sort] * 2, poisons)], is_constant
            )
        else:
            value = self._literal(term, sort)
        self.bound[term.slot] = value
        return value

    def _literal(self, term: Term, sort: Sort) -> Value:
        if term.kind == Kind.UNDEFINED:
            return Value(sort, [Lane(self._unknown("undef", sort), z3.BoolVal(True))], False)
        if (term.kind == Kind.FLOAT) != (sort.kind == "float"):
            raise DoesNotApplyError
        if sort.kind == "float":
            return self._constant(sort, self.floats.number(term.real, sort.width))
        is_bool = sort.kind == "bool"
        return self._constant(
            sort, z3.BoolVal(bool(term.integer)) if is_bool else z3.BitVecVal(term.integer, sort.width)
        )

    def _constant(self, sort: Sort, *lanes: z3.ExprRef) -> Value:
        return Value(sort, [Lane(bits, FALSE) for bits in lanes], True)

    def _suggested(self, terms: list[Term]) -> Sort | None:
        for term in terms:
            if term.kind == Kind.BOUND:
                return self.bound[term.slot].sort
            if term.operator.form == Form.TEST:
                return BOOL
            if term.name not in ("Width", "Precision") and term.operator.form != Form.CONVERT:
                if found := self._suggested(term.operands[1:] if term.name == "Select" else term.operands):
                    return found
        return None

    def _build(self, term: Term, sort: Sort) -> Value:
        if term.kind == Kind.BOUND:
            if self.bound[term.slot].sort != sort:
                raise DoesNotApplyError
            return self.bound[term.slot]
        if term.kind == Kind.MEASURE:
            return self._measure(term, sort)
        if term.kind != Kind.OPERATION:
            return self._literal(term, sort)
        sorts = [sort] * len(term.operands)
        if term.operator.form in (Form.TEST, Form.CONVERT):
            sorts = [self._suggested(term.operands) or Sort("int", 32)] * len(sorts)
        elif term.name == "Select":
            sorts[0] = BOOL
        return self._apply(term, sort, [self._build(*each) for each in zip(term.operands, sorts)], True)

    def _measure(self, term: Term, sort: Sort) -> Value:
        part = term.operands[0]
        value = self.bound[part.slot] if part.kind == Kind.BOUND else self._build(part, sort)
        width = value.sort.width
        if term.name == "Width" or term.name == "Precision":
            return self._constant(
                sort, z3.BitVecVal(width if term.name == "Width" else SORTS[width].sbits(), sort.width)
            )
        if term.name == "PowerBelow":
            exponent = (1 << width - 1) - (1 << SORTS[width].sbits() - 1)
            powers = [z3.fpBVToFP(z3.fpToIEEEBV(lane.bits) & exponent, SORTS[width]) for lane in value.lanes]
            return self._constant(sort, *powers)
        if value.sort != sort:
            raise DoesNotApplyError
        # The analysis may know less than is true. It says nothing of poison.
        limit = self._unknown(term.text, sort)
        for bits, poison in value.lanes:
            self.assumptions.append(z3.Or(poison, bits & ~limit == 0 if term.name == "Bits" else z3.ULE(bits, limit)))
        return self._constant(sort, limit)

    def _condition(self, term: Term) -> list[z3.BoolRef]:
        if term.kind != Kind.FACT:
            return [lane.bits for lane in self._build(term, BOOL).lanes]
        value, other = (self.bound[operand.slot] for operand in (term.operands[0], term.operands[-1]))
        facts = {
            "IsScalar": lambda bits: z3.BoolVal(len(value.lanes) == 1),
            "HasClearSign": lambda bits: z3.Not(z3.fpIsNegative(bits)),
            "IsNeverNegativeZero": lambda bits: bits != z3.fpMinusZero(bits.sort()),
            "IsWhole": lambda bits: z3.fpRoundToIntegral(z3.RTZ(), bits) == bits,
        }
        if term.name == "IsDefinedWith":
            return [z3.Implies(one.poison, two.poison) for one, two in zip(value.lanes, other.lanes)]
        return [z3.Or(lane.poison, facts[term.name](lane.bits)) for lane in value.lanes]

    def _spread(self, value: Value, count: int) -> list[Lane]:
        return value.lanes * count if len(value.lanes) == 1 else value.lanes

    def _apply(self, term: Term, sort: Sort, operands: list[Value], is_new: bool) -> Value:
        is_folded = is_new and all(operand.is_constant for operand in operands)
        known = len(self.undefined)
        if term.operator.form == Form.REDUCE:
            lanes = [self._reduce(term.name, [self._spread(operand, 2) for operand in operands])]
        else:
            count = max(len(operand.lanes) for operand in operands)
            rows = zip(*(self._spread(operand, count) for operand in operands))
            lanes = [self._compute(term.name, sort, operands[0].sort, list(row)) for row in rows]
        if not is_folded:
            floats = [lane.bits for operand in operands if operand.sort.kind == "float" for lane in operand.lanes]
            results = [[lane.bits] if sort.kind == "float" else [] for lane in lanes]
            columns = [floats if len(lanes) == 1 else self._column(operands, at) for at in range(len(lanes))]
            excluded = [self._is_excluded(column + result) for column, result in zip(columns, results)]
            return Value(sort, [Lane(lane.bits, z3.Or(lane.poison, bad)) for lane, bad in zip(lanes, excluded)], False)
        # What is undefined does not fold, and then the rule does not apply.
        self.assumptions += [z3.Not(bad) for bad in self.undefined[known:] + [lane.poison for lane in lanes]]
        del self.undefined[known:]
        return self._constant(sort, *(lane.bits for lane in lanes))

    def _column(self, operands: list[Value], at: int) -> list[z3.ExprRef]:
        return [self._spread(operand, 2)[at].bits for operand in operands if operand.sort.kind == "float"]

    def _is_excluded(self, floats: list[z3.ExprRef]) -> z3.BoolRef:
        """Under NotNaN and NotInf, an instruction that meets such a value gives poison."""
        if isinstance(self.floats, Reals):
            return FALSE
        tests = [test for freedom, test in ((NOT_NAN, z3.fpIsNaN), (NOT_INF, z3.fpIsInf)) if self.rule.needs & freedom]
        return z3.Or([test(value) for test in tests for value in floats])

    def _reduce(self, name: str, vectors: list[list[Lane]]) -> Lane:
        columns = [[lane.bits for lane in vector] for vector in vectors]
        poison = z3.Or([lane.poison for vector in vectors for lane in vector])
        if name == "Any" or name == "All":
            return Lane((z3.Or if name == "Any" else z3.And)(columns[0]), poison)
        return Lane(self.floats.apply(name, *columns), poison)

    def _compute(self, name: str, sort: Sort, source: Sort, operands: list[Lane]) -> Lane:
        values = [operand.bits for operand in operands]
        poisons = [operand.poison for operand in operands]
        if name == "Select":
            return Lane(z3.If(*values), z3.Or(poisons[0], z3.If(values[0], *poisons[1:])))
        if name == "Bitcast" or name in CONVERSIONS:
            return Lane(self._convert(name, sort, source, operands[0]), poisons[0])
        if operand_kind(name) == "float":
            return Lane(self.floats.apply(name, *values), z3.Or(poisons + self.floats.makes_poison(name, *values)))
        if name in integers.IS_UNDEFINED:
            self.undefined += [
                poisons[1],
                z3.And(z3.Or(values[1] == 0, z3.Not(poisons[0])), integers.IS_UNDEFINED[name](*values)),
            ]
        if name in integers.MAKES_POISON:
            poisons.append(integers.MAKES_POISON[name](*values))
        return Lane(integers.VALUES[name](*values), z3.Or(poisons))

    def _convert(self, name: str, sort: Sort, source: Sort, operand: Lane) -> z3.ExprRef:
        value = operand.bits
        if sort == source:
            return value
        if name == "Bitcast" and sort.kind == "int":
            # The solver has a single NaN, and would lose the bits of one that came from an integer.
            is_cast = value.decl().kind() == z3.Z3_OP_FPA_TO_FP and value.num_args() == 1
            return value.arg(0) if is_cast else z3.fpToIEEEBV(value)
        if name == "Bitcast":
            return z3.fpBVToFP(value, SORTS[sort.width])
        if name == "UConvert" or name == "SConvert":
            return integers.resized(value, sort.width, z3.ZeroExt if name == "UConvert" else z3.SignExt)
        if sort.kind == "float":
            convert = {"FConvert": z3.fpFPToFP, "ConvertUToF": z3.fpUnsignedToFP, "ConvertSToF": z3.fpSignedToFP}[name]
            return convert(NEAREST, value, SORTS[sort.width])
        is_signed = name == "ConvertFToS"
        whole = z3.fpFPToFP(NEAREST, z3.fpRoundToIntegral(z3.RTZ(), value), z3.Float64())
        low, end = (-(2.0 ** (sort.width - 1)), 2.0 ** (sort.width - 1)) if is_signed else (0.0, 2.0**sort.width)
        fits = z3.And(whole >= z3.FPVal(low, z3.Float64()), whole < z3.FPVal(end, z3.Float64()))
        self.undefined.append(z3.Or(operand.poison, z3.Not(fits)))
        return (z3.fpToSBV if is_signed else z3.fpToUBV)(z3.RTZ(), value, z3.BitVecSort(sort.width))

"""Restates a formula on bit vectors as one on whole numbers, where the solver copes better with wide divisions."""

from itertools import combinations, permutations

import z3


class NotArithmeticError(Exception):
    """The formula looks at single bits."""


class WholeNumbers:
    def __init__(self) -> None:
        self.facts: list[z3.BoolRef] = []
        self._known: dict[int, z3.ExprRef] = {}
        self._divisions: dict[tuple[int, int], tuple[z3.ArithRef, ...]] = {}  # Operands, quotient and rest.

    def restate(self, formula: z3.BoolRef) -> z3.BoolRef:
        body = self._of(formula)
        quotients = [quotient for _, _, quotient, _ in self._divisions.values()]
        # Two numbers that differ by a multiple of a divisor leave the same rest. The solver cannot guess the multiple.
        for (a, divisor, _, rest), (b, other, _, other_rest) in permutations(self._divisions.values(), 2):
            for first, second in combinations(quotients, 2) if divisor.eq(other) else []:
                self.facts.append(
                    z3.Implies(z3.And(divisor > 0, a == b + first * second * divisor), rest == other_rest)
                )
        return z3.And(body, *self.facts)

    def _of(self, term: z3.ExprRef) -> z3.ExprRef:
        if term.get_id() not in self._known:
            self._known[term.get_id()] = self._translate(term, [self._of(child) for child in term.children()])
        return self._known[term.get_id()]

    def _divide(self, a: z3.ArithRef, b: z3.ArithRef) -> tuple[z3.ArithRef, z3.ArithRef]:
        """By zero it gives anything, which no rule may rely on."""
        key = (a.get_id(), b.get_id())
        if key not in self._divisions:
            quotient, rest = z3.FreshInt("quotient"), z3.FreshInt("rest")
            self._divisions[key] = (a, b, quotient, rest)
            self.facts.append(z3.Implies(b > 0, z3.And(a == quotient * b + rest, rest >= 0, rest < b, quotient >= 0)))
        return self._divisions[key][2:]

    def _translate(self, term: z3.ExprRef, parts: list[z3.ExprRef]) -> z3.ExprRef:
        kind = term.decl().kind()
        if z3.is_bv_value(term):
            return z3.IntVal(term.as_long())
        if z3.is_bv(term) and kind == z3.Z3_OP_UNINTERPRETED:
            number = z3.Int(str(term))
            self.facts += [number >= 0, number < 1 << term.size()]
            return number
        meanings = {
            z3.Z3_OP_BADD: lambda a, b: (a + b) % (1 << term.size()),
            z3.Z3_OP_BSUB: lambda a, b: (a - b) % (1 << term.size()),
            z3.Z3_OP_BMUL: lambda a, b: z3.If(a * b < 1 << term.size(), a * b, a * b % (1 << term.size())),
            z3.Z3_OP_BUDIV: lambda a, b: self._divide(a, b)[0],
            z3.Z3_OP_BUREM: lambda a, b: self._divide(a, b)[1],
            z3.Z3_OP_ULT: lambda a, b: a < b,
            z3.Z3_OP_ULEQ: lambda a, b: a <= b,
            z3.Z3_OP_EQ: lambda a, b: a == b,
            z3.Z3_OP_DISTINCT: lambda a, b: a != b,
            z3.Z3_OP_ITE: z3.If,
        }
        if kind in meanings:
            return meanings[kind](*parts)
        if z3.is_bool(term) and all(z3.is_bool(child) for child in term.children()):
            return term.decl()(*parts) if parts else term
        raise NotArithmeticError

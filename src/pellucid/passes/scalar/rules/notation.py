"""A rule, and the parser of its text.

    pattern -> replacement if condition and condition

`->` applies when it adds no instruction, and `=>` only when it saves one. Capitalized names are the instructions of
`operators.py`, or the questions of `conditions.py`. `c`, `c1`, `c2` and so on match scalar or vector constants, and any
other lowercase name matches any value. A number, `true` or `false` stands for that value in every component. `undef`
is an undefined value, and `result` the matched instruction. Text that repeats a part of the pattern means the very
instruction that the part matched. Instructions on constants are folded, and a condition that is not a fact must fold
to true.
"""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.passes.scalar.rules.conditions import DEFINITIONS, FACTS, MEASURES
from pellucid.passes.scalar.rules.operators import OPERATORS, Form, Operator


class Kind:
    OPERATION: Final = 0
    VARIABLE: Final = 1
    CONSTANT: Final = 2
    BOUND: Final = 3  # Whatever `slot` holds by now.
    INTEGER: Final = 4
    FLOAT: Final = 5
    MEASURE: Final = 6
    UNDEFINED: Final = 7
    FACT: Final = 8


_NO_OPERATOR: Final = Operator(0, 0)


class Term:
    def __init__(self, kind: int, text: str) -> None:
        self.kind = kind
        self.name = text
        self.text = text  # With the operands.
        self.operator = _NO_OPERATOR
        self.operands: list[Term] = []
        self.integer = 0
        self.is_truth = False
        self.real = 0.0
        # In a pattern: where the matcher keeps this value, and which operand of which slot it is.
        self.slot = 0
        self.parent = 0
        self.position = 0


class Rule:
    """`needs` names the float freedoms that an inexact rule takes.

    Such a rule shows in `changes` an input whose result it changes in 32 bits, as in "x=inf c=2.0".
    """

    def __init__(self, text: str, needs: int = 0, changes: str = "") -> None:
        self.text = text
        self.needs = needs
        self.changes = changes

    def first_words(self) -> list[str]:
        """The operands of the pattern, as far as the name of the first that is an instruction."""
        return self.text.split("(", 2)[1].partition(")")[0].split(", ")


class ParsedRule:
    def __init__(self, rule: Rule) -> None:
        self.needs = rule.needs
        self.steps: list[Term] = []  # The pattern's terms, parents first. A term's slot is its index here.
        self._tokens = _tokens_of(rule.text)
        self._slots = {"result": 0}
        self.pattern = self._read()
        self._bind(self.pattern)
        self.must_save = self._tokens.pop() == "=>"
        self.replacement = self._resolve(self._read())
        if self.replacement.operator.form == Form.CONVERT and self.replacement.kind == Kind.BOUND:
            # Though it reads like a part of the pattern, it converts to another type.
            self.replacement.kind = Kind.OPERATION
            self._resolve(self.replacement.operands[0])
        self.conditions: list[Term] = []
        while self._tokens:
            keyword = self._tokens.pop()
            assert keyword == ("and" if self.conditions else "if"), rule.text
            if self._tokens[-1] in DEFINITIONS:
                self._expand()
            self.conditions.append(self._resolve(self._read()))

    def _expand(self) -> None:
        """Puts the definition of the question that comes next in its place."""
        while self._tokens[-1] in DEFINITIONS:
            question = self._read()
            arguments = dict(zip("ab", [_tokens_of(operand.text) for operand in question.operands]))
            for token in _tokens_of(DEFINITIONS[question.name]):
                self._tokens.extend(arguments.get(token, [token]))

    def _read(self) -> Term:
        tokens = self._tokens
        word = tokens.pop()
        if not tokens or tokens[-1] != "(":
            return _leaf(word)
        tokens.pop()
        operator = OPERATORS.get(word)
        assert operator is not None or word in MEASURES or word in FACTS or word in DEFINITIONS, word
        term = Term(Kind.OPERATION if operator is not None else Kind.MEASURE if word in MEASURES else Kind.FACT, word)
        while tokens[-1] != ")":
            term.operands.append(self._read())
        tokens.pop()
        term.operator = operator or _NO_OPERATOR
        term.text = word + "(" + ",".join([operand.text for operand in term.operands]) + ")"
        return term

    def _bind(self, term: Term) -> None:
        own_slot = term.slot = len(self.steps)
        self.steps.append(term)
        if term.kind <= Kind.CONSTANT:
            term.slot = self._slots.setdefault(term.text, own_slot)
            if term.slot != own_slot:
                term.kind = Kind.BOUND
                return
        for position, operand in enumerate(term.operands):
            operand.parent = own_slot
            operand.position = position
            self._bind(operand)

    def _resolve(self, term: Term) -> Term:
        if term.text in self._slots:
            term.kind = Kind.BOUND
            term.slot = self._slots[term.text]
        else:
            assert term.kind != Kind.VARIABLE, term.text
            assert term.kind != Kind.CONSTANT, term.text
            for operand in term.operands:
                self._resolve(operand)
        return term


def _tokens_of(text: str) -> list[str]:
    """Last first."""
    tokens = text.replace("(", " ( ").replace(")", " ) ").replace(",", " ").split()
    tokens.reverse()
    return tokens


def is_variable(word: str) -> bool:
    return _leaf(word).kind == Kind.VARIABLE


def _leaf(word: str) -> Term:
    term = Term(Kind.VARIABLE, word)
    if word == "true" or word == "false":
        term.kind = Kind.INTEGER
        term.integer = int(word == "true")
        term.is_truth = True
    elif word == "undef":
        term.kind = Kind.UNDEFINED
    elif word[0] == "c" and len(word) <= 2:
        term.kind = Kind.CONSTANT
    elif "." in word or word == "infinity":
        term.kind = Kind.FLOAT
        term.real = float(word)
    elif word[-1].isdigit():
        term.kind = Kind.INTEGER
        term.integer = int(word)
    return term

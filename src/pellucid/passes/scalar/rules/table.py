"""Finds the few rules that could match an instruction. Parsing them all would take longer than a small shader."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.ir.nodes import Instruction
from pellucid.passes.scalar.rules.bitwise import BITWISE_RULES
from pellucid.passes.scalar.rules.boolean import BOOLEAN_RULES
from pellucid.passes.scalar.rules.comparison import COMPARISON_RULES
from pellucid.passes.scalar.rules.conversion import CONVERSION_RULES
from pellucid.passes.scalar.rules.exact_float import EXACT_FLOAT_RULES
from pellucid.passes.scalar.rules.inexact_float import inexact_float_rules
from pellucid.passes.scalar.rules.integer import INTEGER_RULES
from pellucid.passes.scalar.rules.matcher import Matcher
from pellucid.passes.scalar.rules.notation import ParsedRule, Rule, is_variable
from pellucid.passes.scalar.rules.operators import OPERATORS

EXACT_RULES: Final = (
    INTEGER_RULES + BITWISE_RULES + COMPARISON_RULES + BOOLEAN_RULES + CONVERSION_RULES + EXACT_FLOAT_RULES
)


class _Bucket:
    """Rules that are tried together, and parsed when that first happens."""

    def __init__(self) -> None:
        self.waiting: list[Rule] = []
        self._parsed: list[ParsedRule] = []

    def parsed(self) -> list[ParsedRule]:
        if self.waiting:
            self._parsed = [ParsedRule(rule) for rule in self.waiting]
            self.waiting = []
        return self._parsed


class _Group:
    """The rules for one opcode, by what they ask of an operand."""

    def __init__(self, rules: list[Rule]) -> None:
        self.by_operand: dict[int, _Bucket] = {}
        self.with_constant = _Bucket()
        self.with_repeat = _Bucket()
        self.general = _Bucket()
        for rule in rules:
            self._add(rule)

    def _add(self, rule: Rule) -> None:
        words = rule.first_words()
        operator = OPERATORS.get(words[-1])
        if operator is not None:
            self.by_operand.setdefault(operator.opcode, _Bucket()).waiting.append(rule)
            if operator.mirror != 0 and operator.mirror != operator.opcode:
                self.by_operand.setdefault(operator.mirror, _Bucket()).waiting.append(rule)
        elif not all(is_variable(word) for word in words):
            self.with_constant.waiting.append(rule)
        else:
            (self.with_repeat if len(set(words)) < len(words) else self.general).waiting.append(rule)


class RuleTable:
    def __init__(self, rules: list[Rule]) -> None:
        self._rules: dict[int, list[Rule]] = {}
        self._groups: dict[int, _Group] = {}
        for rule in rules:
            operator = OPERATORS[rule.text[: rule.text.find("(")]]
            self._rules.setdefault(operator.opcode, []).append(rule)
            if operator.mirror != 0:
                self._rules[operator.mirror] = self._rules[operator.opcode]

    def parse_all(self) -> None:
        """For a process that others are forked from."""
        for opcode, rules in self._rules.items():
            group = self._groups[opcode] = _Group(rules)
            for bucket in [group.with_constant, group.with_repeat, group.general, *group.by_operand.values()]:
                bucket.parsed()

    def apply(self, matcher: Matcher, instruction: Instruction) -> Instruction | None:
        """Applies the first rule that matches. Those that look at the instruction alone come before the others."""
        group = self._groups.get(instruction.opcode)
        if group is None:
            group = self._groups[instruction.opcode] = _Group(self._rules.get(instruction.opcode, []))
        operands = instruction.operands
        has_constant = has_repeat = False
        for index in range(len(operands)):
            has_constant = has_constant or operands[index].is_constant
            has_repeat = has_repeat or (len(operands) > 1 and operands[index] is operands[index - 1])
        result = _apply_first(matcher, group.with_constant, instruction) if has_constant else None
        if result is None and has_repeat:
            result = _apply_first(matcher, group.with_repeat, instruction)
        if result is None:
            result = _apply_first(matcher, group.general, instruction)
        if result is None and group.by_operand:
            for operand in operands:
                rules = group.by_operand.get(operand.opcode)
                if rules is not None:
                    result = _apply_first(matcher, rules, instruction)
                    if result is not None:
                        break
        return result


def _apply_first(matcher: Matcher, rules: _Bucket, instruction: Instruction) -> Instruction | None:
    for rule in rules.parsed():
        result = matcher.apply(rule, instruction)
        if result is not None:
            return result
    return None


EXACT_TABLE: Final = RuleTable(EXACT_RULES)
_inexact_tables: Final[list[RuleTable]] = []


def inexact_table() -> RuleTable:
    if not _inexact_tables:
        _inexact_tables.append(RuleTable(inexact_float_rules()))
    return _inexact_tables[0]

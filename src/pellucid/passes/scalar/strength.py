"""Trades multiplications and divisions by powers of two for shifts and masks."""

from __future__ import annotations

from pellucid.analysis.flow import instructions_of
from pellucid.editing.editor import Editor
from pellucid.hints import Final
from pellucid.ir.nodes import Function
from pellucid.passes.scalar.rules.integer import INTEGER_RULES
from pellucid.passes.scalar.rules.matcher import Matcher
from pellucid.passes.scalar.rules.notation import Rule
from pellucid.passes.scalar.rules.table import RuleTable

SHIFT_RULE: Final = Rule("IMul(x, c) -> ShiftLeft(x, FindILsb(c)) if IsPowerOfTwo(c)")
_TABLE: Final = RuleTable(
    [Rule("IMul(x, 1) -> x"), SHIFT_RULE, *[rule for rule in INTEGER_RULES if " if IsPowerOfTwo(c)" in rule.text]]
)


def reduce_strength(editor: Editor, function: Function) -> None:
    """Rewrites integer products, quotients and remainders by a power of two, where the value stays the same.

    Debug info: unchanged.
    """
    matcher = Matcher(editor)
    for instruction in instructions_of(function):
        if instruction.type.is_integer and instruction.parent.reachable:
            result = _TABLE.apply(matcher, instruction)
            if result is not None and result is not instruction:
                editor.replace(instruction, result)

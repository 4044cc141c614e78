"""Every rule in the tables is applied to code made from its own pattern, and both sides are evaluated."""

import random
from collections.abc import Callable
from functools import cache, partial

import pytest

from pellucid.passes.scalar.algebra import Algebra
from pellucid.passes.scalar.rules.inexact_float import inexact_float_rules
from pellucid.passes.scalar.rules.matcher import Matcher
from pellucid.passes.scalar.rules.notation import ParsedRule, Rule
from pellucid.passes.scalar.rules.table import EXACT_RULES
from pellucid.semantics.floats import bits_to_float
from pellucid.spirv.enums import Decoration
from pellucid.spirv.opcodes import Glsl, Op
from support.expressions import Expression, IllTypedError

INEXACT_RULES = inexact_float_rules()
MATCHES_PER_WIDTH = 6
ATTEMPTS_PER_WIDTH = 600
INPUTS = 16
# The specification lets a minimum or a maximum give either operand in these cases.
FREE_CHOICES = ("the sign of a zero", "a NaN in a minimum, a maximum or a step")
parse = cache(ParsedRule)


def each(rules: list[Rule]) -> pytest.MarkDecorator:
    return pytest.mark.parametrize("rule", rules, ids=[rule.text for rule in rules])


def instance(rule: Rule, width: int, seed: int, given: dict[str, float] | None = None) -> Expression | None:
    expression = Expression(random.Random(seed), width, given)
    try:
        expression.build(parse(rule).pattern)
    except IllTypedError:
        return None
    return expression


def matches(rule: Rule, width: int, given: dict[str, float] | None = None) -> list[Expression]:
    """Some expressions to which the rule applies, as they were before it did."""
    found = []
    for seed in range(ATTEMPTS_PER_WIDTH):
        trial = instance(rule, width, seed, given)
        if trial is not None and apply(rule, trial, fast_math=True):
            found.append(instance(rule, width, seed, given))
            if len(found) == MATCHES_PER_WIDTH:
                break
    return found


def apply(rule: Rule, expression: Expression, fast_math: bool = False) -> bool:
    root = expression.end.operands[0]
    expression.editor.options.fast_math = fast_math
    matcher = Matcher(expression.editor)
    result = matcher.apply(parse(rule), root)
    if result is not None and result is not root:
        assert result.type is root.type
        expression.editor.replace(root, result)
    return result is not None


def simplify_fully(expression: Expression) -> None:
    algebra = Algebra(expression.editor)
    for _ in range(50):
        for instruction in expression.live():
            result = algebra.simplify(instruction)
            if result is not None:
                if result is not instruction:
                    assert result.type is instruction.type
                    expression.editor.replace(instruction, result)
                break
        else:
            return
    raise AssertionError("the rules do not terminate")


def assert_keeps_results(expression: Expression, change: Callable[[], object]) -> None:
    inputs = [expression.arguments() for _ in range(INPUTS)]
    expected = [expression.run(arguments) for arguments in inputs]
    size = len(expression.live())
    change()
    expression.assert_well_typed()
    assert len(expression.live()) <= size
    for arguments, (lanes, caveats) in zip(inputs, expected):
        if not caveats.undefined:
            actual, new_caveats = expression.run(arguments)
            assert not new_caveats.undefined
            assert actual == lanes or caveats.varies in FREE_CHOICES, list(arguments.values())


@each([rule for rule in EXACT_RULES if "undef" not in rule.text])
def test_exact_rule_keeps_every_result(rule: Rule) -> None:
    assert rule.needs == 0
    expressions = [expression for width in (8, 16, 32, 64) for expression in matches(rule, width)]
    assert expressions, "the rule never applied"
    for expression in expressions:
        assert_keeps_results(expression, partial(apply, rule, expression))


@each([rule for rule in EXACT_RULES if "undef" in rule.text])
def test_undefined_arm_gives_the_other(rule: Rule) -> None:
    expression = matches(rule, 32)[0]
    assert apply(rule, expression)
    assert expression.end.operands[0] is expression.named["x"]


@each([rule for rule in EXACT_RULES + INEXACT_RULES if "undef" not in rule.text])
def test_all_rules_together_end_and_keep_results(rule: Rule) -> None:
    for seed in range(12):
        expression = instance(rule, 32, seed)
        if expression is not None:
            assert_keeps_results(expression, partial(simplify_fully, expression))
            expression.editor.options.fast_math = True
            simplify_fully(expression)
            expression.assert_well_typed()


def shown_input(rule: Rule) -> dict[str, float]:
    return {name: float(number) for name, number in (pair.split("=") for pair in rule.changes.split())}


@each(INEXACT_RULES)
def test_inexact_rule_changes_the_input_that_it_shows(rule: Rule) -> None:
    expression = matches(rule, 32, shown_input(rule))[0]
    arguments = expression.arguments()
    before, _ = expression.run(arguments)
    assert not apply(rule, expression), "the rule applied without being allowed"
    assert apply(rule, expression, fast_math=True)
    assert expression.run(arguments)[0] != before


@each(INEXACT_RULES)
def test_inexact_rule_keeps_ordinary_results_close(rule: Rule) -> None:
    given = {"x": 1.75, "y": 0.375, "z": 0.625, "c": 2.5, "c1": 0.75, "c2": 1.25, "c3": 3.0}
    for width in (16, 32, 64):
        expressions = matches(rule, width, given)
        assert expressions
        for expression in expressions:
            arguments = expression.arguments()
            before, _ = expression.run(arguments)
            apply(rule, expression, fast_math=True)
            expression.assert_well_typed()
            after, _ = expression.run(arguments)
            numbers = [[bits_to_float(lane, width) for lane in lanes] for lanes in (before, after)]
            assert numbers[1] == pytest.approx(numbers[0], rel=1e-2 if width == 16 else 1e-6, abs=0)


@each(INEXACT_RULES)
def test_no_contraction_on_any_matched_instruction_stops_the_rule(rule: Rule) -> None:
    for position in range(len(matches(rule, 32, shown_input(rule))[0].live())):
        expression = matches(rule, 32, shown_input(rule))[0]
        expression.editor.decorate(expression.live()[position], Decoration.NO_CONTRACTION)
        assert not apply(rule, expression, fast_math=True)


INTEGER_OPCODES = [
    *(Op.I_ADD, Op.I_SUB, Op.I_MUL, Op.U_DIV, Op.U_MOD, Op.S_DIV, Op.S_REM, Op.S_MOD),
    *(Op.BITWISE_AND, Op.BITWISE_AND, Op.BITWISE_OR, Op.BITWISE_XOR),
    *(Op.SHIFT_LEFT_LOGICAL, Op.SHIFT_RIGHT_LOGICAL, Op.SHIFT_RIGHT_ARITHMETIC),
    *(Glsl.U_MIN, Glsl.U_MAX, Glsl.S_MIN, Glsl.S_MAX, Glsl.U_CLAMP, Glsl.S_CLAMP),
]


@pytest.mark.parametrize("width", [8, 32, 64])
def test_random_integer_code_keeps_its_results(width: int) -> None:
    """Reaches the known bits, and rules that feed one another."""
    for seed in range(400):
        generator = random.Random(seed)
        expression = Expression(generator, width)
        integer = expression.module.integer_type(width, False)
        values = [expression.variable(integer, "x"), expression.variable(integer, "y")]
        for _ in range(5):
            opcode = generator.choice(INTEGER_OPCODES)
            others = [
                generator.choice(values) if generator.random() < 0.3 else expression.constant(integer)
                for _ in range(2 if opcode in (Glsl.U_CLAMP, Glsl.S_CLAMP) else 1)
            ]
            values.append(expression.add(opcode, integer, [values[-1], *others]))
        if seed % 2:
            opcode = generator.randint(Op.I_EQUAL, Op.S_LESS_THAN_EQUAL)
            values.append(
                expression.add(opcode, expression.module.bool_type(), [values[-1], expression.constant(integer)])
            )
        expression.editor.rewrite(expression.end, Op.RETURN_VALUE, [values[-1]])
        assert_keeps_results(expression, partial(simplify_fully, expression))

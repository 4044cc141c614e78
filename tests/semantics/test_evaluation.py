"""What no driver can confirm: exact rounding, the results that we refuse to give, and constants."""

import math
from fractions import Fraction

import pytest
from hypothesis import given
from hypothesis import strategies as st

from pellucid.ir.module import Module
from pellucid.semantics.constants import constant_of, value_of
from pellucid.semantics.evaluation import evaluate
from pellucid.semantics.floats import bits_to_float, float_to_bits, round_exactly
from pellucid.semantics.values import Caveats
from pellucid.spirv.opcodes import Glsl, Op

MODULE = Module()
FLOAT = MODULE.float_type(32)
INT = MODULE.integer_type(32, True)


@given(st.integers(-(2**120), 2**120), st.integers(-1200, 900))
def test_exact_rounding_agrees_with_fractions(numerator: int, exponent: int) -> None:
    assert round_exactly(numerator, exponent, 64) == float(numerator * Fraction(2) ** exponent)


@given(st.integers(-(2**52), 2**52), st.integers(-200, 130), st.sampled_from([16, 32]))
def test_exact_rounding_agrees_with_narrowing_a_double(numerator: int, exponent: int, width: int) -> None:
    narrowed = bits_to_float(float_to_bits(math.ldexp(numerator, exponent), width), width)
    assert round_exactly(numerator, exponent, width) == narrowed


def test_a_long_integer_is_rounded_once() -> None:
    just_above_a_tie = 2**60 + 2**36 + 1
    bits = evaluate(Op.CONVERT_U_TO_F, FLOAT, [MODULE.integer_type(64, False)], [just_above_a_tie])
    assert bits == float_to_bits(2.0**60 + 2.0**37, 32)


def test_fused_multiply_add_is_rounded_once() -> None:
    operands = [float_to_bits(number, 32) for number in (4097.0, 4097.0, -16785408.0)]
    assert evaluate(Op.FMA_KHR, FLOAT, [FLOAT] * 3, operands) == float_to_bits(1.0, 32)


@pytest.mark.parametrize(
    ("opcode", "numbers", "is_undefined"),
    [
        (Op.U_DIV, [1, 0], True),
        (Op.S_DIV, [-(2**31), -1], True),
        (Op.SHIFT_LEFT_LOGICAL, [1, 32], True),
        (Op.BIT_FIELD_U_EXTRACT, [1, 30, 3], True),
        (Glsl.S_CLAMP, [0, 1, -1], True),
        (Op.CONVERT_F_TO_S, [2.0**31], True),
        (Op.CONVERT_F_TO_U, [-1.0], True),
        (Glsl.POW, [-2.0, 2.0], True),
        (Glsl.SQRT, [-1.0], True),
        (Glsl.SMOOTH_STEP, [1.0, 0.0, 0.5], True),
        (Glsl.ROUND, [2.5], False),
        (Glsl.F_MIN, [math.nan, 1.0], False),
        (Glsl.FMA, [4097.0, 4097.0, -16785408.0], False),
        (Glsl.SIN, [1e6], False),
        (Op.F_MOD, [1.0, 0.1], False),
        (Op.F_MUL, [1e-20, 1e-20], False),
        (Op.F_SUB, [math.inf, math.inf], False),
    ],
)
def test_uncertain_results_are_withheld_and_named(opcode: int, numbers: list[float], is_undefined: bool) -> None:
    types = [INT if isinstance(number, int) else FLOAT for number in numbers]
    values = [number % 2**32 if isinstance(number, int) else float_to_bits(number, 32) for number in numbers]
    result_type = INT if opcode in (Op.CONVERT_F_TO_S, Op.CONVERT_F_TO_U) else types[0]
    assert evaluate(opcode, result_type, types, values) is None
    caveats = Caveats()
    assert evaluate(opcode, result_type, types, values, caveats) is not None
    assert bool(caveats.undefined) == is_undefined
    assert caveats.undefined or caveats.varies


def test_other_float_encodings_are_not_evaluated() -> None:
    brain_float = MODULE.get_type(Op.TYPE_FLOAT, [MODULE.literal(16), MODULE.literal(0)])
    assert evaluate(Op.F_CONVERT, brain_float, [FLOAT], [0]) is None
    assert evaluate(Op.F_CONVERT, FLOAT, [brain_float], [0]) is None


def test_insertion_leaves_its_operand_alone() -> None:
    matrix = [[1, 2], [3, 4]]
    assert evaluate(Op.COMPOSITE_INSERT, INT, [INT] * 4, [9, matrix, 1, 0]) == [[1, 2], [9, 4]]
    assert matrix == [[1, 2], [3, 4]]


def test_constants_and_values_convert_both_ways() -> None:
    vector = MODULE.vector_type(INT, 2)
    struct = MODULE.new_type(Op.TYPE_STRUCT, [FLOAT, MODULE.get_type(Op.TYPE_ARRAY, [vector, MODULE.unsigned(2)])])
    value = [0x7FC12345, [[1, 2], [3, 4]]]
    assert value_of(constant_of(MODULE, struct, value)) == value
    assert value_of(MODULE.null(struct)) == [0, [[0, 0], [0, 0]]]
    assert value_of(MODULE.composite(vector, [MODULE.scalar(INT, 1), MODULE.undefined(INT)])) is None


PAIR = MODULE.vector_type(FLOAT, 2)
SQUARE = MODULE.get_type(Op.TYPE_MATRIX, [PAIR, MODULE.literal(2)])


@pytest.mark.parametrize(
    ("opcode", "result_type", "types", "values"),
    [
        (Op.F_ADD, SQUARE, [SQUARE, SQUARE], [[[0, 0], [0, 0]]] * 2),
        (Glsl.UNPACK_HALF2X16, PAIR, [PAIR], [[0, 0]]),
        (Glsl.CROSS, PAIR, [PAIR, PAIR], [[0, 0]] * 2),
        (Glsl.N_MIN, FLOAT, [FLOAT, MODULE.float_type(64)], [0, 1 << 62]),
        (Op.MATRIX_TIMES_VECTOR, PAIR, [SQUARE, FLOAT], [[[0, 0], [0, 0]], 0]),
        (Op.I_ADD_CARRY, INT, [INT, INT], [1, 1]),
    ],
)
def test_an_instruction_whose_types_do_not_fit_is_not_evaluated(opcode, result_type, types, values) -> None:
    assert evaluate(opcode, result_type, types, values, Caveats()) is None

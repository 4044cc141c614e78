"""The questions that a rule may ask about the values it matched."""

from __future__ import annotations

from pellucid.analysis.float_signs import has_clear_sign, is_never_negative_zero
from pellucid.analysis.folding import constant_lanes
from pellucid.analysis.known_bits import KnownBits, lowest_bit
from pellucid.analysis.poison import Poison
from pellucid.ir.nodes import Instruction
from pellucid.semantics.floats import bits_to_float, float_to_bits, fraction_width, infinity_bits, is_finite, magnitude
from pellucid.spirv.kinds import rounds_to_whole
from pellucid.spirv.opcodes import Op


def answer(question: str, values: list[Instruction], known: KnownBits, poison: Poison) -> bool:
    """True only if it is certain, for every component."""
    first = values[0]
    last = values[-1]
    width = first.type.width
    if question == "IsDefinedWith":
        # The first value is no poison, unless the second is too.
        return poison.is_defined(first, last)
    if question == "IsPowerOfTwo":
        return all([lane != 0 and lane == lowest_bit(lane) for lane in constant_lanes(first)])
    if question == "IsNonNegative":
        return known.of(first)[2] >> (width - 1) == 0
    if question == "ShareNoBits":
        return known.of(first)[0] & known.of(last)[0] == 0
    if question == "ProductFits":
        return known.of(first)[2] * known.of(last)[2] >> width == 0
    if question == "IsField":
        # A mask of low bits, which stays inside the integer when it is shifted by the second value.
        mask = first.number
        return first.is_number and mask & (mask + 1) == 0 and mask.bit_length() + last.number <= width
    if question == "FirstWidens" or question == "BothNarrow":
        middle = first.operands[0]
        original_width = middle.operands[0].type.width
        if question == "FirstWidens":
            return middle.type.width > original_width
        return width < middle.type.width and width <= original_width
    if question == "FitsFloat":
        # The integer is not negative, and the float holds it exactly.
        return known.of(first)[2] >> min(fraction_width(last.type.width) + 1, width - 1) == 0
    if question == "HasClearSign":
        return has_clear_sign(first)
    if question == "IsNeverNegativeZero":
        return is_never_negative_zero(first)
    if question == "IsWhole":
        opcode = first.opcode
        return rounds_to_whole(opcode) or opcode == Op.CONVERT_S_TO_F or opcode == Op.CONVERT_U_TO_F
    if question == "IsFiniteAndNotZero":
        return all([0 < magnitude(lane, width) < infinity_bits(width) for lane in constant_lanes(first)])
    if question == "ScalesExactly":
        return _scales_exactly(first, last)
    assert question == "IsFloatPowerOfTwo", question
    return _is_float_power_of_two(first)


def _is_float_power_of_two(constant: Instruction) -> bool:
    width = constant.type.width
    fraction = (1 << fraction_width(width)) - 1
    lanes = constant_lanes(constant)
    return all([lane & fraction == 0 and 0 < magnitude(lane, width) < infinity_bits(width) for lane in lanes])


def _scales_exactly(first: Instruction, second: Instruction) -> bool:
    """Whether multiplying by one and then the other is the same as multiplying by their product."""
    width = first.type.width
    for left, right in zip(constant_lanes(first), constant_lanes(second)):
        left_size = abs(bits_to_float(left, width))
        right_size = abs(bits_to_float(right, width))
        if not (
            left_size >= 1.0 and right_size >= 1.0 and is_finite(float_to_bits(left_size * right_size, width), width)
        ):
            return False
    return _is_float_power_of_two(first)

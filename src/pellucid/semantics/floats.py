"""The IEEE 754 formats of 16, 32 and 64 bits, and rounding to them: to nearest, ties to even."""

from __future__ import annotations

import math
from struct import Struct

from pellucid.hints import Final
from pellucid.semantics.values import Caveats

_HALF: Final = Struct("<e")
_SINGLE: Final = Struct("<f")
_DOUBLE: Final = Struct("<d")
_WORD16: Final = Struct("<H")
_WORD32: Final = Struct("<I")
_WORD64: Final = Struct("<Q")


def fraction_width(width: int) -> int:
    return 23 if width == 32 else 10 if width == 16 else 52


def largest_exponent(width: int) -> int:
    return 127 if width == 32 else 15 if width == 16 else 1023


def sign_bit(width: int) -> int:
    return 1 << (width - 1)


def magnitude(bits: int, width: int) -> int:
    return bits & (sign_bit(width) - 1)


def infinity_bits(width: int) -> int:
    return sign_bit(width) - (1 << fraction_width(width))


def is_nan(bits: int, width: int) -> bool:
    return magnitude(bits, width) > infinity_bits(width)


def is_finite(bits: int, width: int) -> bool:
    return magnitude(bits, width) < infinity_bits(width)


def is_denormal(bits: int, width: int) -> bool:
    return 0 < magnitude(bits, width) < 1 << fraction_width(width)


def bits_to_float(bits: int, width: int) -> float:
    if width == 32:
        return float(_SINGLE.unpack(_WORD32.pack(bits))[0])
    if width == 16:
        return float(_HALF.unpack(_WORD16.pack(bits))[0])
    return float(_DOUBLE.unpack(_WORD64.pack(bits))[0])


def float_to_bits(number: float, width: int) -> int:
    """Rounds to the width. Every NaN becomes the same quiet one, whatever the host makes."""
    if math.isnan(number):
        return infinity_bits(width) | 1 << (fraction_width(width) - 1)
    bits: int
    try:
        if width == 32:
            bits = _WORD32.unpack(_SINGLE.pack(number))[0]
        elif width == 16:
            bits = _WORD16.unpack(_HALF.pack(number))[0]
        else:
            bits = _WORD64.unpack(_DOUBLE.pack(number))[0]
    except OverflowError:
        bits = infinity_bits(width) | (sign_bit(width) if number < 0.0 else 0)
    return bits


def round_exactly(numerator: int, exponent: int, width: int) -> float:
    """`numerator * 2**exponent`, rounded once. Going through a double could round twice."""
    size = abs(numerator)
    precision = fraction_width(width)
    last_place = max(size.bit_length() + exponent - 1, 1 - largest_exponent(width)) - precision
    if last_place > exponent:
        dropped = last_place - exponent
        rest = size & ((1 << dropped) - 1)
        half = 1 << (dropped - 1)
        size >>= dropped
        if rest > half or (rest == half and size & 1):
            size += 1
        exponent = last_place
    overflows = size != 0 and size.bit_length() + exponent - 1 > largest_exponent(width)
    number = math.inf if overflows else math.ldexp(float(size), exponent)
    return -number if numerator < 0 else number


def split_exactly(number: float) -> tuple[int, int]:
    """The numerator and the power of two whose product is this finite number."""
    fraction, exponent = math.frexp(number)
    return int(math.ldexp(fraction, 53)), exponent - 53


class Arithmetic:
    """The basic operations in one width, on Python floats. It notes the results on which devices differ.

    A double has more than twice the digits of the narrower formats, so rounding its result again is still correct.
    """

    def __init__(self, width: int, caveats: Caveats) -> None:
        self.width = width
        self.caveats = caveats

    def read(self, bits: int) -> float:
        if is_denormal(bits, self.width):
            self.caveats.varies = "a denormal, which may be flushed to zero"
        return bits_to_float(bits, self.width)

    def write(self, number: float) -> int:
        bits = float_to_bits(number, self.width)
        if math.isnan(number):
            self.caveats.varies = "the bits of a NaN"
        elif is_denormal(bits, self.width):
            self.caveats.varies = "a denormal, which may be flushed to zero"
        return bits

    def round(self, number: float) -> float:
        return bits_to_float(self.write(number), self.width)

    def give_up(self, reason: str) -> float:
        self.caveats.undefined = reason
        return math.nan

    def add(self, left: float, right: float) -> float:
        return self.round(left + right)

    def subtract(self, left: float, right: float) -> float:
        return self.round(left - right)

    def multiply(self, left: float, right: float) -> float:
        return self.round(left * right)

    def divide(self, left: float, right: float) -> float:
        if right == 0.0:
            return self.round(left * math.copysign(math.inf, right))
        return self.round(left / right)

    def square_root(self, number: float) -> float:
        if number < 0.0:
            return self.give_up("the square root of a negative number")
        return self.round(math.sqrt(number))

    def multiply_add(self, left: float, right: float, addend: float) -> float:
        """With a single rounding."""
        if math.isnan(left - left) or math.isnan(right - right) or left == 0.0 or right == 0.0:
            return self.round(left * right + addend)
        if math.isnan(addend - addend):
            return addend
        left_digits, left_exponent = split_exactly(left)
        right_digits, right_exponent = split_exactly(right)
        addend_digits, addend_exponent = split_exactly(addend)
        exponent = min(left_exponent + right_exponent, addend_exponent)
        product = left_digits * right_digits << (left_exponent + right_exponent - exponent)
        return round_exactly(product + (addend_digits << (addend_exponent - exponent)), exponent, self.width)

"""Float literals of every width, bit for bit.

An infinity or a NaN is written as a hexadecimal float whose exponent is one past the largest: 0x1.8p+128 is
the 32-bit quiet NaN. Rounding is that of spirv-as, so that both make the same bytes: decimals round to nearest
in 32 or 64 bits, and every other narrowing is toward zero.
"""

from __future__ import annotations

import math
import re
import struct
from decimal import Decimal

from pellucid.hints import Final

DECIMAL: Final = re.compile(r"[-+]?(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:[eE][-+]?[0-9]+)?")
HEXADECIMAL: Final = re.compile(r"[-+]?0[xX](?=\.?[0-9a-fA-F])([0-9a-fA-F]*)(?:\.([0-9a-fA-F]*))?[pP]([-+]?[0-9]{1,9})")


class FloatFormat:
    def __init__(self, name: str, exponent_bits: int, fraction_bits: int, has_infinity: bool = True) -> None:
        self.name = name
        self.width = 1 + exponent_bits + fraction_bits
        self.fraction_bits = fraction_bits
        self.bias = (1 << exponent_bits - 1) - 1
        self.sign_bit = 1 << self.width - 1
        self.has_infinity = has_infinity
        # A format without infinities keeps only its very last pattern, for NaN.
        self.largest = self.sign_bit - 1 - (1 << fraction_bits if has_infinity else 1)

    def parse(self, text: str) -> int:
        """The bits of a literal. Raises ValueError with the cause."""
        sign = self.sign_bit if text.startswith("-") else 0
        match = HEXADECIMAL.fullmatch(text)
        if match:
            fraction: str = match[2] or ""
            bits = self.truncate(int(match[1] + fraction, 16), int(match[3]) - 4 * len(fraction))
            if bits < self.sign_bit:
                return sign | bits
            if self.has_infinity:
                return sign | self.largest + 1
        elif DECIMAL.fullmatch(text):
            digits = text.lstrip("+-")
            value = float(digits) if self.width == 64 else nearest_single(digits)
            if not math.isinf(value) and (self.has_infinity or value <= self.magnitude(self.largest)):
                significand, exponent = math.frexp(value)
                bits = self.truncate(int(math.ldexp(significand, 53)), exponent - 53)
                if bits <= self.largest:
                    return sign | bits
        else:
            raise ValueError(f"expected a number such as 1.5, 2e-3 or 0x1.8p+1, found `{text}`")
        raise ValueError(f"{text} is too large for the type {self.name}")

    def format(self, bits: int) -> str:
        sign = "-" if bits & self.sign_bit else ""
        bits &= self.sign_bit - 1
        is_normal = 1 << self.fraction_bits <= bits <= self.largest
        if self.width >= 32 and (is_normal or bits == 0):
            return sign + format(self.magnitude(bits), ".9g" if self.width == 32 else ".17g")
        if bits == 0:
            return sign + "0x0p+0"
        significand, exponent = self.split(bits)
        places = significand.bit_length() - 1
        digits = hex(significand << -places % 4)[3:].rstrip("0")
        return f"{sign}0x1{'.' if digits else ''}{digits}p{exponent + places:+d}"

    def split(self, bits: int) -> tuple[int, int]:
        """The whole significand and the power of two that an unsigned pattern stands for."""
        field = max(bits >> self.fraction_bits, 1)
        return bits - (field - 1 << self.fraction_bits), field - self.bias - self.fraction_bits

    def magnitude(self, bits: int) -> float:
        significand, exponent = self.split(bits)
        return math.ldexp(significand, exponent)

    def truncate(self, significand: int, exponent: int) -> int:
        """The inverse of `split`, toward zero. A value past the last exponent reaches the sign bit."""
        if significand == 0:
            return 0
        field = max(significand.bit_length() - 1 + exponent + self.bias, 1)
        shift = exponent - (field - self.bias - self.fraction_bits)
        return (field - 1 << self.fraction_bits) + (significand << shift if shift >= 0 else significand >> -shift)


def nearest_single(digits: str) -> float:
    """Round a positive decimal to 32 bits once. By way of 64 bits, a near tie would become a tie."""
    value = float(digits)
    if value >= 2.0**128:
        return math.inf
    step = math.ldexp(1.0, max(math.frexp(value)[1] - 24, -149))
    if value % step == step / 2 and Decimal(digits) != Decimal(value):
        value += step / 2 if Decimal(digits) > Decimal(value) else -step / 2
    try:
        return float(struct.unpack("<f", struct.pack("<f", value))[0])
    except OverflowError:
        return math.inf


SINGLE: Final = FloatFormat("float", 8, 23)

# By width and FPEncoding.
FLOAT_FORMATS: Final = {
    (16, ""): FloatFormat("half", 5, 10),
    (32, ""): SINGLE,
    (64, ""): FloatFormat("double", 11, 52),
    (16, "BFloat16KHR"): FloatFormat("bfloat16", 8, 7),
    (8, "Float8E4M3EXT"): FloatFormat("fp8e4m3", 4, 3, has_infinity=False),
    (8, "Float8E5M2EXT"): FloatFormat("fp8e5m2", 5, 2),
}

"""The values at which arithmetic goes wrong, as bits."""

import math
from functools import cache

from pellucid.semantics.floats import float_to_bits, fraction_width, infinity_bits, sign_bit


@cache
def integer_edges(width: int) -> list[int]:
    half = 1 << (width - 1)
    numbers = [0, 1, 2, 3, 4, 5, 7, 8, 15, 16, 100, 255, width - 1, width, half // 2, half - 1, half, half + 1]
    numbers += [-1, -2, -3, -4, -16, 0x5A5A5A5A5A5A5A5A, 0x123456789ABCDEF1]
    return sorted({number % (1 << width) for number in numbers})


@cache
def float_edges(width: int) -> list[int]:
    numbers = [0.0, 0.1, 0.25, 0.5, 0.75, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0, 7.3, 100.0, 255.0, 4097.0, 2.0**31, math.inf]
    smallest_normal = 1 << fraction_width(width)
    sizes = {float_to_bits(number, width) for number in numbers} | {1, smallest_normal, infinity_bits(width) - 1}
    return sorted(sizes | {size | sign_bit(width) for size in sizes} | {float_to_bits(math.nan, width)})

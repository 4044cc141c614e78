"""When a scalar may stand for the original's."""

import math
from enum import IntEnum
from typing import Final

from pellucid.semantics.floats import bits_to_float, float_to_bits, is_denormal, is_nan, magnitude

_TOLERANCES: Final = {16: 2e-2, 32: 1e-3, 64: 1e-9}
_COMPUTED_NANS: Final = {width: float_to_bits(math.nan, width) for width in _TOLERANCES}


class Rounding(IntEnum):
    """How far a float may be from the original's."""

    EXACT = 0
    FAST = 1  # As after reordering arithmetic.
    HALVES = 2  # As after computing in 16 bits.


def agrees(expected: int, actual: int, float_width: int, rounding: Rounding) -> bool:
    """Anything may stand for an undefined scalar. `float_width` is 0 for what cannot be a float."""
    if expected == actual or expected < 0:
        return True
    if actual < 0 or float_width not in _TOLERANCES or (expected | actual) >> float_width:
        return False
    pair = expected, actual
    if all(is_nan(bits, float_width) for bits in pair):
        return any(magnitude(bits, float_width) == _COMPUTED_NANS[float_width] for bits in pair)
    # Small integers read as denormals, and must be exact.
    if not rounding or any(is_denormal(bits, float_width) for bits in pair):
        return False
    first, second = (bits_to_float(bits, float_width) for bits in pair)
    if rounding == Rounding.HALVES:
        return math.isclose(first, second, rel_tol=_TOLERANCES[16], abs_tol=_TOLERANCES[16])
    return math.isclose(first, second, rel_tol=_TOLERANCES[float_width], abs_tol=_TOLERANCES[float_width] / 100)

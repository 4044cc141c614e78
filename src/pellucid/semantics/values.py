"""Values as evaluation sees them.

A scalar is its bits as an unsigned `int`, floats too, so that NaN payloads survive. True is 1. A composite is a list
of its members; a matrix is a list of columns. Lists are shared, so never change one in place.
"""

from __future__ import annotations

Value = int | list["Value"]


class Caveats:
    """Why a device may not give the value that evaluation gave. An empty string means no reason."""

    def __init__(self) -> None:
        self.undefined = ""  # The specification allows any result, as for "division by zero".
        self.varies = ""  # The result is one of several that are allowed, as for "rounding a half".

    def clear(self) -> None:
        self.undefined = self.varies = ""

    def give_up(self, reason: str) -> int:
        """Notes an undefined result, and returns the bits that stand in for it."""
        self.undefined = reason
        return 0


def as_bits(value: Value) -> int:
    assert isinstance(value, int)
    return value


def as_members(value: Value) -> list[Value]:
    assert isinstance(value, list)
    return value


def lanes_of(value: Value) -> list[int]:
    """The components of a vector, or a scalar alone."""
    if isinstance(value, int):
        return [value]
    return [as_bits(lane) for lane in value]


def from_lanes(lanes: list[int]) -> Value:
    if len(lanes) == 1:
        return lanes[0]
    vector: list[Value] = [lane for lane in lanes]
    return vector


def mask_of(width: int) -> int:
    return (1 << width) - 1


def to_signed(bits: int, width: int) -> int:
    return bits - (1 << width) if bits >> (width - 1) else bits


def saturate(number: int, width: int, signed: bool) -> int:
    """The bits of the nearest number that fits."""
    if signed:
        limit = 1 << (width - 1)
        return max(-limit, min(number, limit - 1)) & mask_of(width)
    return max(0, min(number, mask_of(width)))

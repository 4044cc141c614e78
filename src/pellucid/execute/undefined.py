"""Values that the specification leaves open.

A defined scalar is its bits, as in `semantics.values`. An undefined one is the complement of the bits that a device
is likely to give, and so negative. It passes through composites and memory like any other number.

Above those bits stands its taint: the register of the instruction where it began, and whether it is poison. An
operation may hide an undefined operand, as `x & 0` does, but only a choice that does not take it stops poison.
"""

from collections.abc import Iterator
from typing import Any, Final

UNDEFINED: Final = ~0
_TAINT_SHIFT: Final = 112  # A pointer with its layout is the widest scalar.
_BITS: Final = (1 << _TAINT_SHIFT) - 1
_ORIGINS: Final = 1 << 32
POISON: Final = _ORIGINS << _TAINT_SHIFT  # The highest bit, so that the least of several scalars is the worst.


def taint_from(register: int) -> int:
    return register << _TAINT_SHIFT


def taint_of(value: Any) -> int:
    """The worst in a value."""
    worst: int = value if type(value) is int else min(scalars_of(value), default=0)
    return ~worst & ~_BITS if worst < 0 else 0


def origin_of(taint: int) -> int:
    """The register of the instruction where it began, or 0."""
    return (taint >> _TAINT_SHIFT) % _ORIGINS


def is_poison(bits: int) -> bool:
    return ~bits >= POISON


def is_defined(value: Any) -> bool:
    return value >= 0 if type(value) is int else all(map(is_defined, value))


def likely(value: Any) -> Any:
    """The value with likely bits in place of each undefined scalar."""
    if type(value) is int:
        return value if value >= 0 else ~value & _BITS
    return [likely(member) for member in value]


def spoiled(value: Any, taint: int = 0) -> Any:
    """The same bits, all undefined."""
    if type(value) is not int:
        return [spoiled(member, taint) for member in value]
    if value >= 0:
        return ~(value | taint)
    return ~(~value & _BITS | taint) if taint >= POISON or ~value <= _BITS else value


def scalars_of(value: Any) -> Iterator[int]:
    if type(value) is int:
        yield value
    else:
        for member in value:
            yield from scalars_of(member)


def map_scalars(change: Any, value: Any) -> Any:
    """The value with each defined scalar changed."""
    if type(value) is int:
        return change(value) if value >= 0 else value
    return [map_scalars(change, member) for member in value]

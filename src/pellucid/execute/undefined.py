"""Values that the specification leaves open.

A defined scalar is its bits, as in `semantics.values`. An undefined one is the complement of the bits that a device
is likely to give, and so negative. It passes through composites and memory like any other number.
"""

from collections.abc import Iterator
from typing import Any, Final

UNDEFINED: Final = ~0


def is_defined(value: Any) -> bool:
    return value >= 0 if type(value) is int else all(map(is_defined, value))


def likely(value: Any) -> Any:
    """The value with likely bits in place of each undefined scalar."""
    if type(value) is int:
        return value if value >= 0 else ~value
    return [likely(member) for member in value]


def spoiled(value: Any) -> Any:
    """The same bits, all undefined."""
    if type(value) is int:
        return ~value if value >= 0 else value
    return [spoiled(member) for member in value]


def scalars_of(value: Any) -> Iterator[int]:
    if type(value) is int:
        yield value
    else:
        for member in value:
            yield from scalars_of(member)

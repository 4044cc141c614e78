"""Typing names for annotations, without the cost of importing `typing`.

That import would take a fifth of a small run of `pellucid-opt`. Modules that use these names
postpone their annotations, so the run-time values are never looked at. This file is not compiled.
"""

__all__ = ["TYPE_CHECKING", "Callable", "Final", "i64"]

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Callable
    from typing import Final

    from mypy_extensions import i64
else:
    Callable = Final = i64 = None

"""A SPIR-V optimizer whose output you can still debug. Only the names in `__all__` are public."""

from pellucid.errors import InternalError, InvalidModuleError, PellucidError, UnsupportedError, UsageError
from pellucid.hints import TYPE_CHECKING

__all__ = [
    "BatchResult",
    "InternalError",
    "InvalidModuleError",
    "PellucidError",
    "UnsupportedError",
    "UsageError",
    "optimize",
    "optimize_files",
    "optimize_pipeline",
]

if TYPE_CHECKING:
    from pellucid.api import BatchResult, optimize, optimize_files, optimize_pipeline
else:

    def __getattr__(name):
        # The commands import this package too, and must not pay for what only the API needs.
        if name not in __all__:
            raise AttributeError(f"module 'pellucid' has no attribute {name!r}")
        from pellucid import api

        return getattr(api, name)

    def __dir__():
        return sorted({*globals(), *__all__})

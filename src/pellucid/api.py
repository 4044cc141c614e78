"""The Python interface."""

import shlex
from collections.abc import Sequence

from pellucid.pipeline.flags import parse_flags
from pellucid.pipeline.runner import run_plan


def optimize(data: bytes, passes: str | Sequence[str] = "-O") -> bytes:
    """Optimize a SPIR-V module. `passes` holds `pellucid-opt`'s flags, as one string or as a list.

    Raises a `PellucidError` for a module that is not valid, or a flag that does not exist.
    """
    flags = shlex.split(passes) if isinstance(passes, str) else list(passes)
    return run_plan(bytes(data), parse_flags(flags)).module

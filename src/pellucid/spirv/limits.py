"""The limits on what pellucid takes and makes. docs/limits.md states each one."""

from __future__ import annotations

from pellucid.errors import UnsupportedError
from pellucid.hints import Final

LARGEST_FILE: Final = 128 << 20  # In bytes.
LARGEST_ID: Final = (1 << 23) - 1
DEEPEST_TYPE: Final = 1023
DEEPEST_CONSTRUCT: Final = 1023  # SPIR-V's own limit, so it binds the output too.

# These count instructions.
MOST_INLINED: Final = 1 << 18  # What -O may add. Past it, calls stay calls.
MOST_FORCED_INLINED: Final = 1 << 21  # Where inlining everything is the job, a larger result is refused.
MOST_LOOP_GROWTH: Final = 1 << 18  # What all the loop passes of a run may add. Past it, loops stay as they are.
MOST_UNROLLED_BREAKS: Final = 8192  # They all meet in one block, whose phis must each fit in an instruction.


def past_limit(what: str, limit: str, place: str = "") -> UnsupportedError:
    return UnsupportedError(
        f"{what} is past the limit of {limit}", place, "Nothing was written. docs/limits.md lists pellucid's limits."
    )


def check_file_size(size: int, name: str) -> None:
    if size > LARGEST_FILE:
        raise past_limit(f"the size of {name}", f"{LARGEST_FILE >> 20} MiB")

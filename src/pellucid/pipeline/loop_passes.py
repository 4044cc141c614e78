"""The table of loop passes that -O does not run."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.pipeline.passes import Pass

LOOP_PASSES: Final[list[Pass]] = []

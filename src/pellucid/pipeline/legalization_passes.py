"""The table of legalization passes that -O does not run."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.pipeline.passes import Pass

LEGALIZATION_PASSES: Final[list[Pass]] = []

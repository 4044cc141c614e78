"""The table of the passes that the -O recipes are made of, and of their narrower forms."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.passes.module.dead_globals import remove_dead_globals
from pellucid.passes.module.strip import compact_ids
from pellucid.pipeline.passes import Pass

CORE_PASSES: Final = [
    Pass("dead-globals", "Removes unused functions, variables, constants and types.", on_module=remove_dead_globals),
    Pass("compact-ids", "Renumbers ids from 1 without gaps.", ["compact-ids"], on_module=compact_ids),
]

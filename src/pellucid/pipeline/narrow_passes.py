"""The table of the variable and constant passes that only their own flags run."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.passes.calls.kills import wrap_kills
from pellucid.passes.memory.single import forward_single_stores, forward_within_blocks
from pellucid.passes.scalar.propagate import propagate_constants
from pellucid.pipeline.passes import Pass

# fmt: off
NARROW_PASSES: Final = [
    Pass("single-store", "Replaces the loads of a local that is stored once.", ["eliminate-local-single-store"],
         on_function=forward_single_stores),
    Pass("single-block", "Replaces the loads of a local whose value the same block gives.",
         ["eliminate-local-single-block"], on_function=forward_within_blocks),
    Pass("solve-constants", "Replaces the values that are one constant on every path that can run.",
         on_function=propagate_constants),
    Pass("wrap-kills", "Moves kills that a continue construct reaches into functions of their own.", ["wrap-opkill"],
         on_module=wrap_kills),
]
# fmt: on

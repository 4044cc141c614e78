"""The table of loop passes that -O does not run."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.passes.loops.hoist import hoist_all_invariants
from pellucid.passes.loops.unroll import unroll_marked_loops
from pellucid.pipeline.passes import Pass

LOOP_PASSES: Final[list[Pass]] = [
    Pass("unroll-marked", "Fully unrolls loops marked Unroll.", ["loop-unroll"], on_function=unroll_marked_loops),
    Pass(
        "hoist-all-invariants",
        "Moves what is the same in every iteration in front of its loop, even out of branches.",
        ["loop-invariant-code-motion"],
        on_function=hoist_all_invariants,
    ),
]

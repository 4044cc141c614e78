"""The table of loop passes that -O does not run."""

from __future__ import annotations

from pellucid.editing.editor import Editor
from pellucid.errors import UsageError
from pellucid.hints import Callable, Final
from pellucid.ir.nodes import Function
from pellucid.passes.loops.fission import split_loops
from pellucid.passes.loops.fusion import fuse_loops
from pellucid.passes.loops.hoist import hoist_all_invariants
from pellucid.passes.loops.peel import peel_loops
from pellucid.passes.loops.unroll import unroll_marked_loops
from pellucid.passes.loops.unroll_partially import unroll_partially
from pellucid.passes.loops.unswitch import unswitch_loops
from pellucid.pipeline.passes import Pass


def _counted(name: str, summary: str, flag: str, run: Callable[[Editor, Function, int], None]) -> Pass:
    """A pass whose argument is a positive number."""

    def on_module(editor: Editor, argument: str) -> None:
        if not (argument.isascii() and argument.isdigit() and len(argument) < 20 and int(argument) > 0):
            raise UsageError(f"--{flag} takes a positive whole number, not `{argument}`")
        for function in editor.module.bodies():
            run(editor, function, int(argument))

    return Pass(name, summary, [flag], on_module_with=on_module, argument="n")


LOOP_PASSES: Final = [
    Pass("unroll-marked", "Fully unrolls loops marked Unroll.", ["loop-unroll"], on_function=unroll_marked_loops),
    _counted(
        "unroll-partially",
        "Puts n copies of its body in each loop marked Unroll.",
        "loop-unroll-partial",
        unroll_partially,
    ),
    Pass(
        "hoist-all-invariants",
        "Moves what is the same in every iteration in front of its loop, even out of branches.",
        ["loop-invariant-code-motion"],
        on_function=hoist_all_invariants,
    ),
    Pass(
        "peel-loops",
        "Runs the first or last iterations of a loop apart, so that tests of its counter go.",
        ["loop-peeling"],
        on_function=peel_loops,
    ),
    Pass(
        "unswitch-loops",
        "Takes uniform decisions that never change in a loop once, in front of copies of the loop.",
        ["loop-unswitch"],
        on_function=unswitch_loops,
    ),
    _counted("split-loops", "Splits innermost loops that keep more than n values live.", "loop-fission", split_loops),
    _counted(
        "fuse-loops",
        "Joins adjacent loops that repeat equally often, if at most n values are then live.",
        "loop-fusion",
        fuse_loops,
    ),
]

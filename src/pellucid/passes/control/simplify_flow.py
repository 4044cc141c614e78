"""Cleans up control flow until nothing more changes."""

from __future__ import annotations

from pellucid.editing.editor import Editor
from pellucid.hints import Final
from pellucid.ir.nodes import Function
from pellucid.passes.control.arms import merge_equal_arms, thread_flags
from pellucid.passes.control.blocks import join_blocks, skip_empty_blocks
from pellucid.passes.control.branches import fold_branches
from pellucid.passes.control.one_trip import unwrap_one_trip_constructs
from pellucid.passes.control.selects import convert_short_ifs

_MOST_ROUNDS: Final = 3


def simplify_control_flow(editor: Editor, function: Function) -> None:
    """Folds branches, unwraps one-trip constructs, converts short `if`s, and joins and skips blocks."""
    for _ in range(_MOST_ROUNDS):
        if len(function.blocks) == 1:
            return
        fold_branches(editor, function)
        join_blocks(editor, function)
        changes = editor.changes
        unwrap_one_trip_constructs(editor, function)
        if editor.changes != changes:
            join_blocks(editor, function)
        merge_equal_arms(editor, function)
        convert_short_ifs(editor, function)
        thread_flags(editor, function)
        skip_empty_blocks(editor, function)
        if editor.changes == changes:
            return
    fold_branches(editor, function)  # Skipping may leave a branch with equal targets, which SPIR-V 1.6 forbids.
    join_blocks(editor, function)

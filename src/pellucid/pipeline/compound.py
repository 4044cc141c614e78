"""Passes that are made of other passes, where what runs depends on what the last one found."""

from __future__ import annotations

from pellucid.editing.editor import Editor
from pellucid.hints import Final
from pellucid.ir.nodes import Function
from pellucid.passes.control.simplify_flow import simplify_control_flow
from pellucid.passes.loops.unroll import unroll_profitable_loops
from pellucid.passes.memory.copies import propagate_copies
from pellucid.passes.memory.forward import forward_memory
from pellucid.passes.memory.private import remove_unread_stores
from pellucid.passes.memory.to_values import variables_to_values
from pellucid.passes.memory.vector_accesses import combine_vector_accesses
from pellucid.passes.module.dead_globals import remove_dead_functions, remove_dead_globals
from pellucid.passes.scalar.dead_code import remove_dead_code
from pellucid.passes.scalar.dead_lanes import remove_dead_lanes
from pellucid.passes.scalar.simplify import simplify
from pellucid.passes.scalar.vectorize import vectorize_components

_MOST_ROUNDS: Final = 4


def remove_all_dead_code(editor: Editor) -> None:
    remove_dead_functions(editor)
    for _ in range(_MOST_ROUNDS):
        for function in editor.module.bodies():
            remove_dead_code(editor, function)
        changes = editor.changes
        remove_unread_stores(editor)
        if editor.changes == changes:
            break
    remove_dead_globals(editor)


def unroll_and_clean(editor: Editor, function: Function) -> None:
    """Unrolling makes indices constant, which frees arrays, whose values may fix the bounds of more loops."""
    for _ in range(_MOST_ROUNDS):
        if not unroll_profitable_loops(editor, function):
            return
        simplify(editor, function)
        changes = editor.changes
        variables_to_values(editor, function)
        if editor.changes == changes:
            return
        simplify(editor, function)


def settle(editor: Editor, function: Function) -> None:
    for _ in range(_MOST_ROUNDS):
        remove_dead_code(editor, function)
        changes = editor.changes
        propagate_copies(editor, function)
        variables_to_values(editor, function)
        forward_memory(editor, function)
        combine_vector_accesses(editor, function)
        remove_dead_lanes(editor, function)
        simplify_control_flow(editor, function)
        if editor.changes == changes:
            return
        changes = editor.changes
        simplify(editor, function)
        if editor.changes == changes:
            break
    remove_dead_code(editor, function)


def vectorize_and_clean(editor: Editor, function: Function) -> None:
    changes = editor.changes
    vectorize_components(editor, function)
    if editor.changes != changes:
        simplify(editor, function)

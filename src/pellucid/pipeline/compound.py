"""Runs the groups of `recipes.py`: passes that are made of other passes."""

from __future__ import annotations

from pellucid.editing.editor import Editor
from pellucid.hints import Callable
from pellucid.ir.nodes import Function
from pellucid.pipeline.passes import Pass
from pellucid.pipeline.recipes import Group


class GroupRunner:
    def __init__(self, group: Group, find: Callable[[str], Pass]) -> None:
        self._group = group
        self._find = find

    def on_module(self, editor: Editor) -> None:
        self.on_function(editor, None)

    def on_function(self, editor: Editor, function: Function | None) -> None:
        group = self._group
        for _ in range(group.rounds):
            if not self._run_round(editor, function):
                break
        self._run_all(editor, function, group.afterwards)

    def _run_round(self, editor: Editor, function: Function | None) -> bool:
        for part in self._group.parts:
            changes = editor.changes
            self._run_all(editor, function, [part] if isinstance(part, str) else part)
            if editor.changes == changes and not isinstance(part, str):
                return False
        return True

    def _run_all(self, editor: Editor, function: Function | None, names: list[str]) -> None:
        for name in names:
            if function is None:
                self._find(name).run(editor, "")
            else:
                self._find(name).run_on(editor, function, "")

"""What an entry of the pass table is, and how one is run."""

from __future__ import annotations

from pellucid.editing.editor import Editor
from pellucid.hints import Callable
from pellucid.ir.nodes import Function
from pellucid.passes.control.unreachable import remove_unreachable_blocks


class Pass:
    """A named pass. Exactly one of the four ways to run it is given.

    `flags` are the spirv-opt flags, without dashes, that run it. `argument` names its argument for the
    help text, in square brackets if it is optional.
    """

    def __init__(
        self,
        name: str,
        summary: str,
        flags: list[str] | None = None,
        *,
        on_function: Callable[[Editor, Function], object] | None = None,
        on_function_with: Callable[[Editor, Function, str], object] | None = None,
        on_module: Callable[[Editor], object] | None = None,
        on_module_with: Callable[[Editor, str], object] | None = None,
        argument: str = "",
        needs_reachable_blocks: bool = False,
    ) -> None:
        self.name = name
        self.summary = summary
        self.flags = flags or []
        self.argument = argument
        self.needs_reachable_blocks = needs_reachable_blocks
        self._on_function = on_function
        self._on_function_with = on_function_with
        self._on_module = on_module
        self._on_module_with = on_module_with

    def run(self, editor: Editor, argument: str) -> None:
        editor.forget_facts()
        if self.needs_reachable_blocks:
            for function in editor.module.bodies():
                remove_unreachable_blocks(editor, function)
        if self._on_module is not None:
            self._on_module(editor)
        elif self._on_module_with is not None:
            self._on_module_with(editor, argument)
        elif self._on_function is not None:
            for function in editor.module.bodies():
                self._on_function(editor, function)
        elif self._on_function_with is not None:
            for function in editor.module.bodies():
                self._on_function_with(editor, function, argument)


class Step:
    """One run of a pass. `level` is the -O flag that it came from, if any."""

    def __init__(self, entry: Pass, argument: str = "", level: str = "") -> None:
        self.entry = entry
        self.argument = argument
        self.level = level

    @property
    def label(self) -> str:
        """The step as --passes takes it."""
        return f"{self.entry.name}={self.argument}" if self.argument else self.entry.name

"""What an entry of the pass table is, and how one is run."""

from __future__ import annotations

from pellucid.editing.editor import Editor
from pellucid.hints import Callable
from pellucid.ir.nodes import Function
from pellucid.passes.control.unreachable import remove_unreachable_blocks


class Pass:
    """A named pass. Exactly one of the ways to run it is given.

    `flags` are the spirv-opt flags, without dashes, that run it. `argument` names its argument for the
    help text, in square brackets if it is optional. A pass that drives others names them in `runs`, and gets a
    function that runs one. Outside a group, `finished_by` follows, to make the code valid again.
    `settles` says that a second run would find nothing to do.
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
        driving_function: Callable[[Editor, Function, Callable[[str, Function], None]], object] | None = None,
        driving_module: Callable[[Editor, Callable[[str, Function], None]], object] | None = None,
        runs: list[str] | None = None,
        finished_by: str = "",
        argument: str = "",
        needs_reachable_blocks: bool = False,
        needs_branches: bool = False,
        settles: bool = False,
    ) -> None:
        self.name = name
        self.summary = summary
        self.flags = flags or []
        self.argument = argument
        self.needs_reachable_blocks = needs_reachable_blocks
        self.needs_branches = needs_branches
        self.settles = settles
        self.runs = [finished_by] if finished_by else runs or []
        self._finished_by = finished_by
        self.driven: dict[str, Pass] = {}  # The table fills in those that `runs` names.
        self._driving_function = driving_function
        self._driving_module = driving_module
        self._on_function = on_function
        self._on_function_with = on_function_with
        self._on_module = on_module
        self._on_module_with = on_module_with

    def run(self, editor: Editor, argument: str) -> None:
        editor.forget_facts()
        if self._on_module is not None:
            self._on_module(editor)
        elif self._on_module_with is not None:
            self._on_module_with(editor, argument)
        elif self._driving_module is not None:
            self._driving_module(editor, _Driver(self, editor).run)
        else:
            for function in editor.module.bodies():
                self.run_on(editor, function, argument)
        if self._finished_by:
            self.driven[self._finished_by].run(editor, "")

    def run_on(self, editor: Editor, function: Function, argument: str) -> None:
        key = (self.name, function)
        changes = editor.changes
        if editor.finished.get(key) == changes or (self.needs_branches and len(function.blocks) == 1):
            return
        editor.motion.forget_blocks()
        if self.needs_reachable_blocks:
            remove_unreachable_blocks(editor, function)
        if self._on_function is not None:
            self._on_function(editor, function)
        elif self._on_function_with is not None:
            self._on_function_with(editor, function, argument)
        elif self._driving_function is not None:
            self._driving_function(editor, function, _Driver(self, editor).run)
        if (self.settles or editor.changes == changes) and not self.argument:
            editor.finished[key] = editor.changes


class _Driver:
    def __init__(self, entry: Pass, editor: Editor) -> None:
        self._entry = entry
        self._editor = editor

    def run(self, name: str, function: Function) -> None:
        self._entry.driven[name].run_on(self._editor, function, "")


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

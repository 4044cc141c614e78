"""Which pass made a variable unavailable, and why. Remarks, the trace, the page and the adapter all ask here."""

from __future__ import annotations

from pellucid.analysis.memory import Memory
from pellucid.debuginfo.losses import IN_PLACE, NEVER_READ, Gap, Gaps, Name, unread_variables
from pellucid.editing.editor import Editor, Remark
from pellucid.pipeline.passes import Step


class Loss:
    def __init__(self, reason: str, pass_name: str) -> None:
        self.reason = reason
        self.pass_name = pass_name

    def __str__(self) -> str:
        return f"{self.reason}; lost in {self.pass_name}"


class Losses:
    """Watches a run, step by step. Looking makes constants, so the run's output is not the one to write."""

    def __init__(self) -> None:
        self._looks: list[tuple[str, list[Gaps]]] = []  # At the input, and after each step that changed it.
        self._unread: set[Name] = set()
        self._passes: dict[tuple[Name, int], str] = {}  # Where each gap opened. Those of the input have no pass.
        self._changes = -1

    def observe(self, step: Step | None, editor: Editor) -> None:
        self.look("" if step is None else step.entry.name, editor)

    def look(self, pass_name: str, editor: Editor) -> None:
        module = editor.module
        if not module.debug.has_variables or editor.changes == self._changes:
            return
        self._changes = editor.changes
        if not pass_name:
            self._unread = unread_variables(module)
        facts = Memory(module)  # Not the editor's: what that remembers may decide the code.
        functions = [Gaps(facts, function) for function in module.functions if function.blocks]
        self._looks.append((pass_name, functions))
        keys = [_key(gap) for gaps in functions for gap in gaps.all if gap.is_in_sight]
        self._passes = {key: self._passes.get(key, pass_name) for key in keys}

    def why(self, name: str, declared_on: int, line_number: int) -> Loss | None:
        """For a variable that a stop on that line does not show whole. None if no pass is to blame."""
        last: Gap | None = None
        blamed = ""
        for pass_name, functions in reversed(self._looks):
            knowing = [gaps for gaps in functions if gaps.knows((name, declared_on), line_number)]
            if knowing or last is None:
                gap = knowing[0].at((name, declared_on), line_number) if knowing else None
                if gap is None or (last is not None and gap.is_partial and not last.is_partial):
                    break
                last = last or gap
            blamed = pass_name
        return None if last is None else self._loss(last, blamed)

    def _loss(self, gap: Gap, pass_name: str) -> Loss | None:
        return Loss(NEVER_READ if gap.name in self._unread else gap.reason, pass_name) if pass_name else None

    def remarks(self) -> list[Remark]:
        """One for each assignment whose value is lost, and one at the declaration for all that joins lose."""
        found: list[Remark] = []
        for gaps in self._looks[-1][1] if self._looks else []:
            for gap in gaps.all:
                loss = self._loss(gap, self._passes[_key(gap)]) if gap.is_in_sight else None
                if loss is not None and loss.reason != IN_PLACE:  # That one passes with the call.
                    text = f"{'part of ' * gap.is_partial}`{gap.name[0]}` becomes unavailable: {loss.reason}"
                    found.append(Remark(loss.pass_name, gap.line or gaps.declarations[gap.name], text, False))
        return found


def _key(gap: Gap) -> tuple[Name, int]:
    return gap.name, 0 if gap.line is None else gap.line.number

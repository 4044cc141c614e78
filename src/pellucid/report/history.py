"""Runs a plan and keeps what the module looked like after each step."""

from dataclasses import dataclass

from pellucid.debuginfo.reader import read_module
from pellucid.debuginfo.writer import write_module
from pellucid.ir.editor import Editor
from pellucid.pipeline.passes import Step
from pellucid.pipeline.plan import Plan
from pellucid.pipeline.runner import Outcome, run_plan
from pellucid.pipeline.timing import count_instructions
from pellucid.report.diffs import Diff, compare
from pellucid.report.listing import Place, Section, list_module
from pellucid.report.visibility import Catalogue, Stop, find_stops
from pellucid.spirv.text.names import Names


@dataclass(frozen=True)
class Stage:
    name: str
    summary: str
    instructions: int
    stops: dict[Place, Stop]
    diff: Diff


class History:
    """`stages` holds the input, then one for each step, and last one for --debug-info if that drops anything."""

    def __init__(self, data: bytes, plan: Plan) -> None:
        self.catalogue = Catalogue()
        self.stages: list[Stage] = []
        self._names = Names()
        self._id_epoch = 0
        self._sections: dict[int, Section] = {}
        # Writing a module uses up ids, so the result comes from a run that nobody watches.
        self.outcome: Outcome = run_plan(data, plan)
        self.result = self.outcome.debug_module or self.outcome.module
        run_plan(data, plan, self._observe)
        if plan.debug_level != "full":
            name = f"--debug-info={plan.debug_level}"
            stops = find_stops(read_module(self.result), self.catalogue)
            self.stages.append(Stage(name, "Drops debug info.", self.stages[-1].instructions, stops, Diff()))

    def _observe(self, step: Step | None, editor: Editor) -> None:
        data = write_module(editor.module, editor.options)
        if editor.module.id_epoch != self._id_epoch:
            self._id_epoch, self._names = editor.module.id_epoch, Names()
        sections = list_module(data, self._names)
        self.stages.append(
            Stage(
                "input" if step is None else step.label,
                "The module as it was read." if step is None else step.entry.summary,
                count_instructions(editor.module),
                find_stops(read_module(data), self.catalogue),
                Diff() if step is None else compare(self._sections, sections),
            )
        )
        self._sections = sections

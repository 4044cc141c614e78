"""Runs a plan and keeps what the module looked like after each step."""

from copy import copy
from dataclasses import dataclass

from pellucid.binary.reader import read_module
from pellucid.binary.writer import write_module
from pellucid.editing.editor import Editor
from pellucid.pipeline.passes import Step
from pellucid.pipeline.plan import Plan
from pellucid.pipeline.runner import Outcome, run_plan
from pellucid.pipeline.timing import count_instructions
from pellucid.portable.indices import respell_negative_indices
from pellucid.report.diffs import Diff, compare
from pellucid.report.listing import Place, Section, list_module
from pellucid.report.visibility import Catalogue, Stop, find_stops
from pellucid.spirv.opcodes import Op
from pellucid.spirv.text.names import Names
from pellucid.spirv.words import HEADER_WORDS, to_words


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
        self._content: list[int] = []
        # Writing a module uses up ids, so the result comes from a run that nobody watches.
        self.outcome: Outcome = run_plan(data, plan)
        self.result = self.outcome.debug_module or self.outcome.module
        quiet = copy(plan)
        quiet.prints_each_step = quiet.validates = quiet.validates_each_step = False
        run_plan(data, quiet, self._observe)
        if plan.debug_level != "full":
            name = f"--debug-info={plan.debug_level}"
            stops = find_stops(read_module(self.result), self.catalogue)
            self.stages.append(Stage(name, "Drops debug info.", self.stages[-1].instructions, stops, Diff()))

    def _observe(self, step: Step | None, editor: Editor) -> None:
        respell_negative_indices(editor)
        data = write_module(editor.module, editor.options)
        if editor.module.id_epoch != self._id_epoch:
            self._id_epoch, self._names = editor.module.id_epoch, Names()
        content = _content_of(data)
        if content == self._content:
            stops, diff = self.stages[-1].stops, Diff()
        else:
            sections = list_module(data, self._names)
            stops = find_stops(read_module(data), self.catalogue)
            diff = Diff() if step is None else compare(self._sections, sections)
            self._content, self._sections = content, sections
        name, summary = ("input", "The module as it was read.") if step is None else (step.label, step.entry.summary)
        self.stages.append(Stage(name, summary, count_instructions(editor.module), stops, diff))


def _content_of(data: bytes) -> list[int]:
    """The words without the bound and the results of extended instructions: each writing gives lines new ids."""
    words = to_words(data)[HEADER_WORDS:]
    start = 0
    while start < len(words):
        if words[start] & 0xFFFF == Op.EXT_INST:
            words[start + 2] = 0
        start += words[start] >> 16
    return words

"""Runs a plan and keeps what the module looked like after each step."""

import gc
from copy import copy
from dataclasses import dataclass, replace

from pellucid.binary.writer import write_module
from pellucid.editing.editor import Editor
from pellucid.execute.program import read_located
from pellucid.pipeline.losses import Losses
from pellucid.pipeline.passes import Step
from pellucid.pipeline.plan import Plan
from pellucid.pipeline.runner import Outcome, run_plan
from pellucid.portable.indices import respell_negative_indices
from pellucid.report.diffs import Diff, compare
from pellucid.report.listing import Section, list_module
from pellucid.report.visibility import Catalogue, Sight, look_at
from pellucid.spirv.opcodes import Op
from pellucid.spirv.text.names import Names
from pellucid.spirv.words import HEADER_WORDS, to_words


@dataclass(frozen=True)
class Stage:
    name: str
    summary: str
    instructions: int
    sight: Sight
    diff: Diff


class History:
    """`stages` holds the input, then one for each step, and last those for what changes on writing, if anything."""

    def __init__(self, data: bytes, plan: Plan) -> None:
        self.catalogue = Catalogue()
        self.losses = Losses()
        self.stages: list[Stage] = []
        self._names = Names()
        self._id_epoch = self._changes = 0
        self._sections: dict[int, Section] = {}
        self._content: list[int] = []
        # Writing a module uses up ids, so the result comes from a run that nobody watches.
        self.outcome: Outcome = run_plan(data, plan)
        self.result = self.outcome.debug_module or self.outcome.module
        watched = copy(plan)
        watched.prints_each_step = watched.validates = watched.validates_each_step = False
        watched.debug_level, watched.split_debug_path = "full", ""
        written = run_plan(data, watched, self._observe).module
        self._add("portable-form", "Makes the last changes, which translators need.", written)
        if not self.stages[-1].diff.entries:
            self.stages[-2:] = [replace(self.stages[-2], sight=self.stages[-1].sight)]
        module, self.locations = read_located(self.result)
        if plan.debug_level != "full":
            name, sight = f"--debug-info={plan.debug_level}", look_at(module, self.locations, self.catalogue)
            self.stages.append(Stage(name, "Drops debug info.", self.stages[-1].instructions, sight, Diff()))

    def _observe(self, step: Step | None, editor: Editor) -> None:
        self.losses.observe(step, editor)
        name, summary = ("input", "The module as it was read.") if step is None else (step.label, step.entry.summary)
        if editor.module.id_epoch != self._id_epoch:
            self._id_epoch, self._names = editor.module.id_epoch, Names()
        elif step and step.level and editor.changes == self._changes:
            self._repeat(name, summary)  # Only passes outside the levels change a module without the editor.
            return
        respell_negative_indices(editor)
        self._changes = editor.changes
        self._add(name, summary, write_module(editor.module, editor.options))
        gc.collect(0)  # The module that was read is full of cycles.

    def _repeat(self, name: str, summary: str) -> None:
        self.stages.append(replace(self.stages[-1], name=name, summary=summary, diff=Diff()))

    def _add(self, name: str, summary: str, data: bytes) -> None:
        words = to_words(data)
        content = _content_of(words)
        if content == self._content:
            self._repeat(name, summary)
            return
        module, locations = read_located(data)
        sections = list_module(words, locations, self._names)
        diff = compare(self._sections, sections) if self.stages else Diff()
        instructions = sum(section.instructions for section in sections.values())
        self.stages.append(Stage(name, summary, instructions, look_at(module, locations, self.catalogue), diff))
        self._content, self._sections = content, sections


def _content_of(module: list[int]) -> list[int]:
    """The words without the bound and the results of extended instructions: each writing gives lines new ids."""
    words = module[HEADER_WORDS:]
    start = 0
    while start < len(words):
        if words[start] & 0xFFFF == Op.EXT_INST:
            words[start + 2] = 0
        start += words[start] >> 16
    return words

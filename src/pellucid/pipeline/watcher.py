"""What happens between the steps of a run when flags ask for it: timing, printing and validation."""

from __future__ import annotations

import sys

from pellucid.binary.writer import write_module
from pellucid.editing.editor import Editor
from pellucid.errors import printable_lines
from pellucid.pipeline.plan import Plan
from pellucid.pipeline.timing import TimeReport
from pellucid.pipeline.validation import Validator
from pellucid.portable.indices import respell_negative_indices
from pellucid.spirv.disassembler import disassemble


class Watcher:
    def __init__(self, plan: Plan, validator: Validator | None) -> None:
        self.times = TimeReport()
        self._plan = plan
        self._validator = validator

    def after_steps(self, done: int, editor: Editor) -> None:
        """`done` counts the steps that have run, so it is 0 for the module as read."""
        plan = self._plan
        name = plan.steps[done - 1].label if done else "reading"
        self.times.stop(str(done) if done else "", name, editor.module)
        validator = self._validator if plan.validates_each_step else None
        if validator is None and not plan.prints_each_step:
            return
        respell_negative_indices(editor)
        data = write_module(editor.module, editor.options)
        if plan.prints_each_step:
            title = f"before pass {plan.steps[done].label}" if done < len(plan.steps) else "after last pass"
            text = disassemble(data, header=False, indent=False, keep_unknown=True)
            print(printable_lines(f"; IR {title}\n{text}"), file=sys.stderr)
        if validator is not None:
            validator.check_step(data, f"the module after {f'pass {done}, {name}' if done else name}")

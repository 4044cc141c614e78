"""Runs a plan: bytes, module, passes, module, bytes."""

from __future__ import annotations

from pellucid.analysis.verifier import check_nesting, verify
from pellucid.binary.reader import read_verified
from pellucid.binary.split import write_split
from pellucid.binary.writer import write_module
from pellucid.debuginfo.levels import keep_functions, keep_only_lines, strip_debug_info, strip_source
from pellucid.editing.editor import Editor, Remark
from pellucid.errors import InternalError, InvalidModuleError, PellucidError
from pellucid.hints import TYPE_CHECKING, Callable
from pellucid.ir.module import Module
from pellucid.passes.module.interfaces import complete_interfaces
from pellucid.passes.portable.phi_order import order_phis
from pellucid.pipeline.finishing import finish_code
from pellucid.pipeline.passes import Step
from pellucid.pipeline.plan import Plan
from pellucid.spirv.environments import environment_version
from pellucid.version import VERSION

if TYPE_CHECKING:
    from pellucid.pipeline.watcher import Watcher


class Outcome:
    def __init__(self, module: bytes, debug_module: bytes | None, remarks: list[Remark]) -> None:
        self.module = module
        self.debug_module = debug_module  # The full half of --split-debug.
        self.remarks = remarks
        self.time_report = ""

    def report(self, plan: Plan, input_name: str) -> str:
        """What --remarks and --time-report have to say, for standard error."""
        if not self.remarks:
            return self.time_report
        from pellucid.pipeline.remarks import format_remarks

        return format_remarks(self.remarks, plan.remarks_format, input_name) + self.time_report


def run_plan(data: bytes, plan: Plan, observe: Callable[[Step | None, Editor], None] | None = None) -> Outcome:
    """`observe` is called once the module is read, with None, and then after each step."""
    watcher = _make_watcher(plan) if plan.is_watched else None
    stage = "reading"
    try:
        if watcher is not None:
            watcher.before_reading(data)
        editor = _read(data, plan)
        for done in range(len(plan.steps) + 1):
            step = plan.steps[done - 1] if done else None
            if step is not None:
                stage = f"the pass {step.entry.name}"
                _run_step(editor, step, plan.verifies_each_step)
            if watcher is not None:
                watcher.after_steps(done, editor)
            if observe is not None:
                observe(step, editor)
            if watcher is not None:
                watcher.times.start()
        stage = "writing"
        finish_code(editor)
        outcome = _write(editor.module, plan, editor.remarks)
        if watcher is not None:
            watcher.after_writing(editor, [part for part in (outcome.module, outcome.debug_module) if part is not None])
            outcome.time_report = watcher.times.text() if plan.reports_time else ""
        return outcome
    except (PellucidError, MemoryError):
        raise
    except Exception as error:
        raise _own_fault(stage, f"{type(error).__name__}: {error}") from error


def _make_watcher(plan: Plan) -> Watcher:
    from pellucid.pipeline.watcher import Watcher

    return Watcher(plan)


def _read(data: bytes, plan: Plan) -> Editor:
    module = read_verified(data)
    target = plan.options.target_environment
    if target and not plan.trusts_input and module.version > environment_version(target):
        cause = f"the module is SPIR-V {module.version >> 16}.{module.version >> 8 & 0xFF}, too new for {target}"
        raise InvalidModuleError(cause, "", "Nothing was written. Give the compiler the same --target-env.")
    editor = Editor(module, plan.options.copy())
    editor.wants_remarks = plan.wants_remarks
    keep_functions(module, plan.kept_functions)
    order_phis(editor)
    return editor


def _run_step(editor: Editor, step: Step, verifies: bool) -> None:
    editor.pass_name = step.entry.name
    editor.options.prefers_size = step.level == "-Os"
    editor.options.keeps_values = step.level == "-Og"
    if step.level.startswith("-O"):
        editor.module.debug.prefers_few_records = True
    step.entry.run(editor, step.argument)
    if editor.module.interfaces_may_lack_variables:
        complete_interfaces(editor.module)
    if verifies:
        try:
            verify(editor.module)
        except InvalidModuleError as error:
            raise _own_fault(f"the pass {step.entry.name}", error.cause) from error


def _write(module: Module, plan: Plan, remarks: list[Remark]) -> Outcome:
    check_nesting(module, "the result")
    if plan.strips_source:
        strip_source(module)
    if plan.debug_level == "lines":
        keep_only_lines(module)
    elif plan.debug_level == "none":
        strip_debug_info(module)
    if plan.split_debug_path:
        shipped, full = write_split(module, plan.options)
        return Outcome(shipped, full, remarks)
    return Outcome(write_module(module, plan.options), None, remarks)


def _own_fault(stage: str, detail: str) -> InternalError:
    return InternalError(
        f"pellucid failed in {stage} ({detail})",
        "",
        "Nothing was written. If `spirv-val` accepts the input, this is a fault of pellucid's:\n"
        f"please report it with the input, the flags and the version, {VERSION}.",
    )

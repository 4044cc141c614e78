"""Runs a plan: bytes, module, passes, module, bytes."""

from __future__ import annotations

from pellucid.analysis.verifier import check_nesting, verify, verify_uses
from pellucid.binary.reader import read_verified
from pellucid.binary.writer import write_module
from pellucid.debuginfo.levels import keep_functions, keep_only_lines, strip_source
from pellucid.editing.editor import Editor, Remark
from pellucid.errors import InternalError, InvalidModuleError, PellucidError, printable
from pellucid.hints import TYPE_CHECKING, Callable, Final
from pellucid.interrupts import notice_interrupt
from pellucid.ir.module import Module
from pellucid.passes.module.interfaces import complete_interfaces
from pellucid.pipeline.passes import Step
from pellucid.pipeline.plan import Plan
from pellucid.pipeline.validation import Validator, validator_for
from pellucid.portable.form import InputForm, make_portable
from pellucid.portable.indices import respell_negative_indices
from pellucid.spirv.environments import environment_version
from pellucid.version import VERSION

if TYPE_CHECKING:
    from pellucid.pipeline.losses import Losses
    from pellucid.pipeline.watcher import Watcher

# Alone, these give back the very code that they were given, so that it is optimized alike after them.
_LEAVE_CODE: Final = {"strip-debug", "strip-nonsemantic", "compact-ids"}


class Outcome:
    def __init__(self, modules: list[bytes], editor: Editor) -> None:
        self.modules = modules  # The output, followed by its full twin under --split-debug.
        self.module = modules[0]
        self.debug_module = modules[1] if len(modules) > 1 else None
        self.remarks: list[Remark] = editor.remarks
        self.warnings = editor.warnings
        self.has_variables = editor.module.debug.has_variables
        self.time_report = ""

    def report(self, plan: Plan, input_name: str) -> str:
        """Warnings, and what --remarks and --time-report have to say, for standard error."""
        text = "".join([printable(f"{input_name}: warning: {warning}") + "\n" for warning in self.warnings])
        if self.remarks:
            from pellucid.pipeline.remarks import format_remarks

            text += format_remarks(self.remarks, plan.remarks_format, input_name)
        return text + self.time_report


def run_for_user(data: bytes, plan: Plan) -> Outcome:
    """For an output that leaves pellucid. It is validated wherever spirv-val is installed."""
    outcome = _run(data, plan, validator_for(plan, data, True), None)
    if plan.wants_remarks and outcome.has_variables:
        outcome.remarks.extend(find_losses(data, plan).remarks())
    return outcome


def run_plan(data: bytes, plan: Plan, observe: Callable[[Step | None, Editor], None] | None = None) -> Outcome:
    """`observe` is called once the module is read, with None, and then after each step."""
    return _run(data, plan, validator_for(plan, data, False), observe)


def _run(
    data: bytes, plan: Plan, validator: Validator | None, observe: Callable[[Step | None, Editor], None] | None
) -> Outcome:
    try:
        run = Run(data, plan, validator)
        run.run_plan(observe)
        outcome = run.finish()
        if validator is not None:
            outcome.warnings.extend(validator.check_outputs(outcome.modules))
        return outcome
    finally:
        if validator is not None:
            validator.close()


def find_losses(data: bytes, plan: Plan) -> Losses:
    """Why the output of this plan cannot show some variables. It takes a run of its own."""
    from pellucid.pipeline.losses import Losses

    losses = Losses()
    run = Run(data, plan.unwatched(), None)
    with OwnFaults("explaining unavailable variables"):
        run.run_plan(losses.observe)
        run.finish_code()
        losses.look("the portable form", run.editor)
    return losses


class Run:
    """One module on its way through a plan."""

    def __init__(self, data: bytes, plan: Plan, validator: Validator | None) -> None:
        self._plan = plan
        self._watcher = _make_watcher(plan, validator) if plan.is_watched else None
        with OwnFaults("reading"):
            self.editor = _read(data, plan)
        self._given = InputForm(self.editor.module)
        self._changes_code = False

    def run_plan(self, observe: Callable[[Step | None, Editor], None] | None) -> None:
        watcher = self._watcher
        for done in range(len(self._plan.steps) + 1):
            step = self._plan.steps[done - 1] if done else None
            if step is not None:
                self.run_steps([step])
            if watcher is not None:
                watcher.after_steps(done, self.editor)
            if observe is not None:
                observe(step, self.editor)
            if watcher is not None:
                watcher.times.start()

    def run_steps(self, steps: list[Step]) -> None:
        for step in steps:
            with OwnFaults(f"the pass {step.entry.name}"):
                _run_step(self.editor, step, self._plan.verifies_each_step)
            self._changes_code = self._changes_code or step.entry.name not in _LEAVE_CODE
            notice_interrupt()

    def finish_code(self) -> None:
        with OwnFaults("the portable form"):
            if self._changes_code:
                self.editor.options.keeps_values = any([step.level == "-Og" for step in self._plan.steps])
                make_portable(self.editor, self._given)
            respell_negative_indices(self.editor)

    def finish(self) -> Outcome:
        self.finish_code()
        with OwnFaults("writing"):
            outcome = Outcome(_write(self.editor.module, self._plan), self.editor)
        if self._watcher is not None and self._plan.reports_time:
            self._watcher.times.stop("", "writing", self.editor.module)
            outcome.time_report = self._watcher.times.text()
        return outcome


class OwnFaults:
    """Turns a failure of our own, inside a `with`, into a report that names the stage."""

    def __init__(self, stage: str) -> None:
        self._stage = stage

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: object, traceback: object) -> None:
        if isinstance(error, Exception) and not isinstance(error, (PellucidError, MemoryError)):
            raise _own_fault(self._stage, f"{type(error).__name__}: {error}") from error


def _make_watcher(plan: Plan, validator: Validator | None) -> Watcher:
    from pellucid.pipeline.watcher import Watcher

    return Watcher(plan, validator)


def _read(data: bytes, plan: Plan) -> Editor:
    module = read_verified(data, _mend_hlsl if plan.legalizes else None)
    target = plan.options.target_environment
    if target and not plan.trusts_input and module.version > environment_version(target):
        cause = f"the module is SPIR-V {module.version >> 16}.{module.version >> 8 & 0xFF}, too new for {target}"
        raise InvalidModuleError(cause, "", "Nothing was written. Give the compiler the same --target-env.")
    editor = Editor(module, plan.options.copy())
    editor.wants_remarks = plan.wants_remarks
    keep_functions(module, plan.kept_functions)
    return editor


def _mend_hlsl(module: Module) -> None:
    from pellucid.passes.legalization.resized_stores import convert_resized_stores

    convert_resized_stores(module)


def _run_step(editor: Editor, step: Step, verifies: bool) -> None:
    editor.pass_name = step.entry.name
    if editor.options.prefers_size != (step.level == "-Os") or editor.options.keeps_values != (step.level == "-Og"):
        editor.finished = {}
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
            verify_uses(editor.module)
        except InvalidModuleError as error:
            raise _own_fault(f"the pass {step.entry.name}", error.cause) from error


def _write(module: Module, plan: Plan) -> list[bytes]:
    check_nesting(module, "the result")
    if plan.strips_source:
        strip_source(module)
    if plan.debug_level == "lines":
        keep_only_lines(module)
    if not plan.split_debug_path and plan.debug_level in ("full", "lines"):
        return [write_module(module, plan.options)]
    from pellucid.pipeline.shipping import write_bare, write_split

    return list(write_split(module, plan)) if plan.split_debug_path else [write_bare(module, plan)]


def _own_fault(stage: str, detail: str) -> InternalError:
    return InternalError(
        f"pellucid failed in {stage} ({detail})",
        "",
        "Nothing was written. If `spirv-val` accepts the input, this is a fault of pellucid's:\n"
        f"please report it with the input, the flags and the version, {VERSION}.",
    )

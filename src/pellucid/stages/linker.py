"""Runs a plan on every stage, and then removes, forwards, merges and packs what passes between them."""

from pellucid.analysis.flow import size_of
from pellucid.errors import PellucidError, UsageError
from pellucid.pipeline.flags import recipe_steps
from pellucid.pipeline.plan import Plan
from pellucid.pipeline.recipes import AFTER_LINKING, RECIPES
from pellucid.pipeline.runner import Outcome, OwnFaults, Run
from pellucid.pipeline.validation import validator_for
from pellucid.spirv.enums import StorageClass
from pellucid.stages.boundary import Boundary
from pellucid.stages.layout import Freedoms, Layout
from pellucid.stages.order import Stage, stages_in_order
from pellucid.stages.rebuilding import rebuild, remove_unused
from pellucid.stages.varyings import UnknownLayoutError, varyings_of

_MOST_ROUNDS = 4
# Taking a vector apart can cost an instruction, so these are tried in turn until the pipeline does not grow.
_CHOICES = [Freedoms(True, True, True), Freedoms(True, False, True), Freedoms(False, False, True), Freedoms()]


def link(names: list[str], modules: list[bytes], plan: Plan, validates: bool = True) -> list[Outcome]:
    """The outcomes are in the order of the modules. An error about one of them starts with its name."""
    if plan.split_debug_path or plan.is_cut_short:
        raise UsageError("--split-debug and --stop-after apply to one module, not to a pipeline")
    apart = _Attempt(names, modules, plan)
    with OwnFaults("linking"):
        for boundary in apart.boundaries():
            boundary.check_fit()
    outcomes = apart.finish()
    for freedoms in _CHOICES[-1:] if plan.options.preserves_interface else _CHOICES:
        attempt = _Attempt(names, modules, plan)
        with OwnFaults("linking"):
            attempt.link(freedoms)
        linked = attempt.finish()
        if attempt.instructions() <= apart.instructions() and attempt.locations() <= apart.locations():
            outcomes = linked
            break
    for name, module, outcome in zip(names, modules, outcomes):
        validator = validator_for(plan, module, validates)
        if validator is not None:
            try:
                validator.check_outputs(outcome.modules)
            except PellucidError as error:
                raise _about(name, error) from None
            finally:
                validator.close()
    return outcomes


def _about(name: str, error: PellucidError) -> PellucidError:
    return type(error)(f"{name}: {error.cause}", error.place, error.advice)


class _Attempt:
    def __init__(self, names: list[str], modules: list[bytes], plan: Plan) -> None:
        self._runs: list[Run] = []
        for name, module in zip(names, modules):
            try:
                self._runs.append(Run(module, plan, None))
                self._runs[-1].run_plan(None)
            except PellucidError as error:
                raise _about(name, error) from None
        self._stages = stages_in_order(names, [run.editor for run in self._runs])
        levels = [step.level for step in plan.steps if step.level.startswith("-O")]
        self._steps = recipe_steps(AFTER_LINKING, levels[-1] if levels else "")
        self._steps += recipe_steps(RECIPES[levels[-1]], levels[-1]) if levels else []

    def boundaries(self) -> list[Boundary]:
        found = [self._boundary(*pair) for pair in zip(self._stages, self._stages[1:])]
        return [boundary for boundary in found if boundary is not None]

    def _boundary(self, producer: Stage, consumer: Stage) -> Boundary | None:
        try:
            return Boundary(producer, consumer)
        except UnknownLayoutError:
            text = f"left what passes to the {consumer.kind} stage as it is: its locations cannot be told"
            if not any(remark.text == text for remark in producer.editor.remarks):
                producer.editor.remark(None, text, missed=True)
            return None

    def link(self, freedoms: Freedoms) -> None:
        pairs = list(zip(self._stages, self._stages[1:]))
        # Constants flow forward, and what is no longer read flows back.
        for _ in range(_MOST_ROUNDS):
            if not any([self._link_pair(*pair, Freedoms(freedoms.trims)) for pair in pairs + pairs[-2::-1]]):
                break
        for pair in pairs if freedoms.moves else []:
            self._link_pair(*pair, freedoms)

    def _link_pair(self, producer: Stage, consumer: Stage, freedoms: Freedoms) -> bool:
        changes = {run: run.editor.changes for run in self._runs}
        producer.editor.pass_name = consumer.editor.pass_name = "link"
        boundary = self._boundary(producer, consumer)
        while boundary is not None and remove_unused(boundary):
            boundary = self._boundary(producer, consumer)
        if boundary is not None:
            rebuild(boundary, Layout(boundary, freedoms))
        changed = [run for run in self._runs if run.editor.changes != changes[run]]
        for run in changed:
            run.run_steps(self._steps)
        return bool(changed)

    def finish(self) -> list[Outcome]:
        return [run.finish() for run in self._runs]

    def instructions(self) -> int:
        return sum(size_of(function.blocks) for run in self._runs for function in run.editor.module.functions)

    def locations(self) -> int:
        total = 0
        for stage in self._stages[:-1]:
            try:
                outputs = varyings_of(stage, StorageClass.OUTPUT)
            except UnknownLayoutError:
                continue
            total += len({slot.places[lane][:2] for varying in outputs for slot, lane in varying.lanes()})
        return total

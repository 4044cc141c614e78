"""Judges an optimized module against its original: the same results, and a debugger that never lies."""

from collections.abc import Iterable
from dataclasses import dataclass, field, replace
from typing import Final, NamedTuple

from pellucid.errors import InvalidModuleError
from pellucid.execute.agreement import Rounding
from pellucid.execute.constants import varied_constants
from pellucid.execute.declarations import changed_declarations
from pellucid.execute.inputs import STEP_LIMIT, Inputs
from pellucid.execute.intents import Intent
from pellucid.execute.program import CannotRunError, EntryKey, Program, entry_keys, read_located, refusing_nonsense
from pellucid.execute.references import References, reason
from pellucid.execute.subject import Run, Subject
from pellucid.execute.trials import Trial
from pellucid.execute.verdict import CHANGED_INTERFACE, IN_FILE_ORDER, INVALID_OUTPUT, WRONG_VALUE, Fault, Verdict
from pellucid.ir.nodes import Instruction

DEFAULT_SEEDS: Final = (1, 2, 3)
DEFAULT_FOLLOWED: Final = 3
_FIRST_STEP_LIMIT: Final = 2_500_000


def compare(
    original: bytes,
    optimized: bytes,
    seeds: Iterable[int] = DEFAULT_SEEDS,
    *,
    followed: int = DEFAULT_FOLLOWED,
    allows_rounding: bool = False,
    intent: Intent | None = None,
) -> Verdict:
    """Runs both modules on each seed, with a debugger on `followed` of the invocations.

    A seed on which the original cannot be run, or has undefined behaviour throughout, is listed in `unjudged`.
    """
    judge = Judge(original, [Inputs(seed) for seed in seeds], followed=followed, intent=intent or Intent())
    return judge.judge(optimized, Rounding(allows_rounding))


class Position(NamedTuple):
    """Of a stage in a pipeline."""

    entry: EntryKey
    earlier: "Judge | None"


@dataclass
class Judge:
    """Runs the original once, and can then judge any number of modules against it.

    If it `explores`, it also varies the specialization constants, and steers the inputs to more of the code.
    """

    original: bytes
    inputs: list[Inputs]
    entry_name: str = ""  # Empty for all.
    followed: int = DEFAULT_FOLLOWED
    intent: Intent = field(default_factory=Intent)
    explores: bool = False
    position: Position | None = None

    def __post_init__(self) -> None:
        self.entries: dict[EntryKey, References] = {}
        self._refusals: dict[EntryKey, str] = {}
        given = self.inputs[0].specialization
        self._pinned = {key: self.intent.defaults[key] for key in self.intent.frozen}
        self._defaults = Inputs(specialization=self.intent.defaults | given | self._pinned)
        self._keys = (
            [self.position.entry] if self.position else entry_keys(read_located(self.original)[0], self.entry_name)
        )
        earlier = self.position and self.position.earlier
        feeder = next(iter(earlier.entries.values()), None) if earlier else None
        self._starts = self.inputs
        if earlier and feeder:
            self._defaults.earlier_constants = earlier._defaults.specialization, *earlier._defaults.earlier_constants
            self._starts = [self._carried_on(run.device.inputs) for run in feeder.leading_runs]
        for key in self._keys:
            subject = Subject(self.original, key, self.explores, self.intent.splits, feeder.subject if feeder else None)
            try:
                if earlier and not (feeder and feeder.runs):
                    raise CannotRunError("the stage before could not be run")
                self.entries[key] = References(subject, self._defaults, self.followed)
            except CannotRunError as error:
                self._refusals[key] = reason("the original", error)
            else:
                self._run_original(self.entries[key])

    @property
    def program(self) -> Program | None:
        return next((each.program for each in self.entries.values()), None)

    def _carried_on(self, inputs: Inputs) -> Inputs:
        """Every run of the stage before goes on through this one, since only here are its varyings judged."""
        constants = inputs.specialization, *inputs.earlier_constants
        return replace(
            inputs, earlier_constants=constants, given=self.inputs[0].given, step_limit=self.inputs[0].step_limit
        )

    def _run_original(self, references: References) -> None:
        """Seeded counts make some loops very long, so a run gets the whole limit only if no shorter one is found."""
        all_inputs = [given.fork() for given in self._starts]
        for inputs in all_inputs:
            inputs.specialization = dict(self._defaults.specialization)
            inputs.given |= self._pinned.keys()
            if not self.explores:
                references.add(inputs)
                continue
            limit = inputs.step_limit if STEP_LIMIT in inputs.given else min(inputs.step_limit, _FIRST_STEP_LIMIT)
            plain, varied = (replace(inputs.fork(), step_limit=limit) for _ in range(2))
            fixed = [key for key in inputs.given if isinstance(key, int)]
            module, generator = references.program.module, inputs.random("constants")
            varied.specialization |= varied_constants(module, fixed, inputs.seed, generator)
            # Constants often have to fit each other, and then the defaults must do.
            if not references.add(varied) and varied.specialization != plain.specialization:
                references.add(plain)
        if self.explores:
            references.steer()
            fresh = {name: getattr(self._defaults, name) for name in ("specialization", "earlier_constants")}
            references.vary([replace(each, given=all_inputs[0].given, **fresh) for each in self.inputs])
            if not references.runs and references.ran_out_of_steps and limit < all_inputs[-1].step_limit:
                references.add(all_inputs[-1])

    def judge(
        self,
        optimized: bytes,
        rounding: Rounding = Rounding.EXACT,
        only_seed: int | None = None,
        *,
        probes: bool = False,
        earlier: Subject | None = None,
    ) -> Verdict:
        """With `probes`, inputs are also steered by the optimized module's own branches. `earlier` feeds it."""
        verdict = Verdict()
        try:
            theirs = entry_keys(read_located(optimized)[0], "")
        except InvalidModuleError as error:
            verdict.add(Fault(INVALID_OUTPUT, f"{error.cause} {error.place}".strip()))
            return verdict
        for key in sorted(set(theirs) - set(self._keys)) if not (self.entry_name or self.position) else ():
            verdict.add(Fault(CHANGED_INTERFACE, f"{key} is not in the original", subject=str(key)))
        if not self._keys:
            verdict.gaps.append("the module has no entry point to run")
        for key in self._keys:
            known = len(verdict.faults)
            if key not in theirs:
                verdict.add(Fault(CHANGED_INTERFACE, f"{key} is missing", subject=str(key)))
            elif key in self._refusals:
                verdict.unjudged |= {inputs.seed: self._refusals[key] for inputs in self.inputs}
                verdict.gaps.append(f"{key} could not be run")
            else:
                subject = Subject(optimized, key, probes, earlier=earlier)
                with refusing_nonsense():
                    self._judge_entry(self.entries[key], subject, rounding, only_seed, verdict)
            for fault in verdict.faults[known:] if len(self._keys) > 1 else ():
                fault.entry_point = key.name
        verdict.faults.sort(key=lambda fault: fault.promise)
        return verdict

    def _judge_entry(
        self, references: References, optimized: Subject, rounding: Rounding, only_seed: int | None, verdict: Verdict
    ) -> None:
        failures, judged, compared = dict(references.failures), set[int](), verdict.compared_scalars
        tried: set[Instruction] = set()  # The code that has run on the other kinds of device too.

        def hold(reference: Run) -> None:
            inputs = reference.device.inputs
            trial = Trial(references.subject, optimized, reference, self.intent, rounding, verdict)
            reached = {first for stage in reference.device.stages for first in stage.reached}
            is_new = not (inputs.is_steered and reached <= tried)
            tried.update(reached)
            try:
                trial.hold(with_ordeals=is_new)
            except CannotRunError as error:
                failures[inputs.seed] = reason("the optimized module", error)
                verdict.gaps.append(failures[inputs.seed])
                return
            judged.add(inputs.seed)
            verdict.steered_runs += inputs.is_steered
            if reference.device.lost and not inputs.is_steered:
                verdict.excused[inputs.seed] = f"the original {reference.device.undefined_behaviour}"

        self._compare_declarations(references, optimized, verdict)
        for reference in references.runs:
            inputs = reference.device.inputs
            if only_seed in (None, inputs.seed) and not (judged and verdict.breaks_results):
                hold(reference)
        if optimized.probes and references.runs and not verdict.breaks_results:
            for reference in references.steer_by(optimized):
                hold(reference)
        verdict.judged_seeds = sorted({*verdict.judged_seeds, *judged})
        verdict.unjudged |= {seed: text for seed, text in failures.items() if seed not in judged}
        self._account(references, bool(judged), verdict.compared_scalars > compared, verdict)

    def _compare_declarations(self, references: References, optimized: Subject, verdict: Verdict) -> None:
        """The optimized module gets only the constants that were given, so that its defaults show."""
        original = references.program
        try:
            program = optimized.code(Inputs(specialization=self.inputs[0].specialization)).program
            with refusing_nonsense():
                for fault in changed_declarations(original, program, self.intent):
                    verdict.add(fault)
        except CannotRunError as error:
            verdict.gaps.append(f"the interfaces could not be compared: {error.cause} {error.place}".strip())
            return
        if program.locations.records and not _misordered_phi(original) and (phi := _misordered_phi(program)):
            message = f"a phi reads an earlier phi of its block, {program.place_of(phi)}; RenderDoc takes the new value"
            verdict.add(Fault(WRONG_VALUE, message, models=[IN_FILE_ORDER]))

    def _account(self, references: References, has_run: bool, has_compared: bool, verdict: Verdict) -> None:
        """Notes how much of the entry point was reached, and what keeps the verdict from holding."""
        coverage, program = references.coverage, references.program
        prefix = f"in {references.subject.entry}, " if len(self._keys) > 1 else ""
        verdict.blocks.wanted.update(coverage.blocks)
        verdict.blocks.found.update(coverage.reached)
        verdict.source_lines.wanted.update(coverage.lines_of(coverage.blocks))
        verdict.source_lines.found.update(coverage.lines_of(list(coverage.reached)))
        if not has_run:
            verdict.gaps.append(f"{prefix}no seed could be run")
        elif stores := coverage.stores_in(coverage.open_blocks()):
            places = list(dict.fromkeys(map(program.place_of, stores)))
            more = f", and {len(places) - 3} more" * (len(places) > 3)
            verdict.gaps.append(
                f"{prefix}no input reached the {'stores' if len(stores) > 1 else 'store'} {'; '.join(places[:3])}{more}"
            )
        elif unknown := [(outlet.store, origin) for outlet, origin in coverage.outlets.items() if origin]:
            store, origin = unknown[0]
            subject = f"the output {store}" if isinstance(store, str) else f"the store {program.place_of(store)}"
            verdict.gaps.append(f"{prefix}{subject} is never defined{program.describe_origin(program.taint(origin))}")
        elif not (has_compared or self.intent.links_outputs) and coverage.stores_in(list(coverage.reached)):
            verdict.gaps.append(f"{prefix}nothing that the original stores is defined")


def _misordered_phi(program: Program) -> Instruction | None:
    """RenderDoc evaluates phis one after another."""
    for function in program.module.functions:
        for block in function.blocks:
            earlier: set[Instruction] = set()
            for phi in block.phis():
                if not earlier.isdisjoint(phi.operands):
                    return phi
                earlier.add(phi)
    return None

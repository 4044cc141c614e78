"""Judges an optimized module against its original: the same results, and a debugger that never lies."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Final

from pellucid.errors import InvalidModuleError
from pellucid.execute.control import Code
from pellucid.execute.debugger import Debugger, Session
from pellucid.execute.inputs import Inputs
from pellucid.execute.interface import Stage
from pellucid.execute.machine import StepLimitError, run
from pellucid.execute.program import CannotRunError, Program
from pellucid.execute.results import compare_results
from pellucid.execute.state import UNDEFINED_BRANCH, Device, Invocation
from pellucid.execute.stops import StopJudge
from pellucid.execute.verdict import IN_FILE_ORDER, INVALID_OUTPUT, WRONG_RESULT, WRONG_VALUE, Fault, Verdict
from pellucid.ir.nodes import Instruction

DEFAULT_SEEDS: Final = (1, 2, 3)
DEFAULT_FOLLOWED: Final = 3
# An optimized module that takes this many times the original's steps, and this many more, counts as endless.
_SLOWDOWN, _SPARE_STEPS = 20, 200_000


def compare(
    original: bytes,
    optimized: bytes,
    seeds: Iterable[int] = DEFAULT_SEEDS,
    *,
    followed: int = DEFAULT_FOLLOWED,
    allows_rounding: bool = False,
) -> Verdict:
    """Runs both modules on each seed, with a debugger on `followed` of the invocations.

    A seed on which the original cannot be run, or has undefined behaviour, is listed in `unjudged`.
    """
    judge = Judge(original, [Inputs(seed) for seed in seeds], followed=followed)
    return judge.judge(optimized, allows_rounding)


@dataclass
class _Reference:
    """A run of the original."""

    device: Device
    sessions: dict[int, Session]


@dataclass
class Judge:
    """Runs the original once, and can then judge any number of modules against it."""

    original: bytes
    inputs: list[Inputs]
    entry_name: str = ""
    specialization: Mapping[int, float] = field(default_factory=dict)
    followed: int = DEFAULT_FOLLOWED

    def __post_init__(self) -> None:
        self._references: list[_Reference] = []
        self._unjudged: dict[int, str] = {}
        self.program: Program | None = None
        try:
            self.program = program = Program(self.original, self.entry_name, self.specialization)
        except CannotRunError as error:
            self._unjudged = {inputs.seed: _reason("the original", error) for inputs in self.inputs}
            return
        self._debugger, code = Debugger(program), Code(program)
        for inputs in self.inputs:
            try:
                reference = _Reference(
                    *_follow(code, self._debugger, inputs, self._choose(program, inputs), is_original=True)
                )
            except (CannotRunError, StepLimitError) as error:
                self._unjudged[inputs.seed] = _reason("the original", error)
                continue
            if reference.device.undefined_behaviour:
                self._unjudged[inputs.seed] = f"the original {reference.device.undefined_behaviour}"
            else:
                self._references.append(reference)

    def judge(self, optimized: bytes, allows_rounding: bool = False, only_seed: int | None = None) -> Verdict:
        verdict = Verdict(unjudged=dict(self._unjudged))
        references = [each for each in self._references if only_seed in (None, each.device.inputs.seed)]
        if not references or self.program is None:
            return verdict
        try:
            program = Program(optimized, self.program.entry.name, self.specialization)
        except InvalidModuleError as error:
            verdict.add(Fault(INVALID_OUTPUT, f"{error.cause} {error.place}".strip()))
            return verdict
        except CannotRunError as error:
            verdict.unjudged |= {each.device.inputs.seed: _reason("the optimized module", error) for each in references}
            return verdict
        code, debugger = Code(program), Debugger(program)
        for reference in references:
            try:
                self._judge_run(reference, code, debugger, verdict, allows_rounding)
                verdict.judged_seeds.append(reference.device.inputs.seed)
            except CannotRunError as error:
                verdict.unjudged[reference.device.inputs.seed] = _reason("the optimized module", error)
        if program.locations.records and not _misordered_phi(self.program) and (phi := _misordered_phi(program)):
            message = f"a phi reads an earlier phi of its block, {program.place_of(phi)}; RenderDoc takes the new value"
            verdict.add(Fault(WRONG_VALUE, message, models=[IN_FILE_ORDER]))
        verdict.faults.sort(key=lambda fault: fault.promise)
        return verdict

    def _choose(self, program: Program, inputs: Inputs) -> set[int]:
        """The first invocation is often special. The others are spread out, and differ from seed to seed."""
        if not program.locations.has_lines:
            return set()
        size = Stage(program, inputs).size
        count = min(self.followed, size)
        return {(part * size // count + (inputs.seed - 1) * 7) % size for part in range(count)}

    def _judge_run(
        self, reference: _Reference, code: Code, debugger: Debugger, verdict: Verdict, allows_rounding: bool
    ) -> None:
        inputs = replace(reference.device.inputs, step_limit=reference.device.steps * _SLOWDOWN + _SPARE_STEPS)
        chosen = {number for number, session in reference.sessions.items() if not session.is_cut_short}
        try:
            device, sessions = _follow(code, debugger, inputs, chosen, is_original=False)
            runs = [device]
            if UNDEFINED_BRANCH in device.misdeeds:
                # Such a branch is harmless if both ways do the same, as after unswitching on a test that never ran.
                runs.append(run(code, replace(inputs, takes_unlikely_branches=True)))
        except StepLimitError as error:
            message = f"{error.cause} ({error.place}), but the original takes {reference.device.steps:,}"
            verdict.add(Fault(WRONG_RESULT, message, seed=inputs.seed))
            return
        for each in runs:
            compare_results(reference.device, each, verdict, allows_rounding)
        for number, session in sessions.items():
            judge = StopJudge(self._debugger, debugger, verdict, allows_rounding, inputs.seed, number)
            judge.judge(reference.sessions[number], session)
            verdict.followed_invocations += 1


def _follow(
    code: Code, debugger: Debugger, inputs: Inputs, chosen: set[int], *, is_original: bool
) -> tuple[Device, dict[int, Session]]:
    sessions: dict[int, Session] = {}

    def watch(invocation: Invocation) -> Session | None:
        if invocation.number in chosen:
            sessions[invocation.number] = Session(debugger, invocation, is_original=is_original)
        return sessions.get(invocation.number)

    return run(code, inputs, watch), sessions


def _reason(subject: str, error: CannotRunError | StepLimitError) -> str:
    return f"in {subject}: {error.cause} {error.place}".strip()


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

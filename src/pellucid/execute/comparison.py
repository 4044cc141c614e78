"""Judges an optimized module against its original: the same results, and a debugger that never lies."""

from collections.abc import Collection, Iterable, Iterator, Mapping
from dataclasses import dataclass, field, replace
from itertools import chain
from typing import Final

from pellucid.errors import InvalidModuleError
from pellucid.execute.conduct import event_pairs, new_deeds, new_descriptors, weaker_accesses
from pellucid.execute.control import Code
from pellucid.execute.debugger import Debugger, Session
from pellucid.execute.float_controls import Liberty
from pellucid.execute.inputs import Inputs
from pellucid.execute.interface import Stage
from pellucid.execute.liberties import Ordeal, ordeals
from pellucid.execute.machine import StepLimitError, run
from pellucid.execute.program import CannotRunError, Program
from pellucid.execute.results import result_pairs
from pellucid.execute.state import UNDEFINED_BRANCH, Device, Invocation
from pellucid.execute.stops import StopJudge
from pellucid.execute.verdict import (
    IN_FILE_ORDER,
    INVALID_OUTPUT,
    LOST_PRECISION,
    WRONG_RESULT,
    WRONG_VALUE,
    Fault,
    Verdict,
)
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

    A seed on which the original cannot be run, or has undefined behaviour throughout, is listed in `unjudged`.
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
                reference = _Reference(*_follow(code, self._debugger, inputs, self._choose(program, inputs), None))
            except (CannotRunError, StepLimitError) as error:
                self._unjudged[inputs.seed] = _reason("the original", error)
                continue
            if len(reference.device.lost) == reference.device.invocations:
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
        trials = [
            (ordeal, self._code(self.original, ordeal.original), self._code(optimized, ordeal.optimized))
            for ordeal in ordeals(self.program, program)
        ]
        for reference in references:
            seed = reference.device.inputs.seed
            try:
                self._judge_run(reference, code, debugger, verdict, allows_rounding)
                for trial in trials if not verdict.faults else ():
                    for fault in _undergo(*trial, reference.device, allows_rounding):
                        verdict.add(replace(fault, seed=seed))
                verdict.judged_seeds.append(seed)
                if reference.device.lost:
                    verdict.excused[seed] = f"the original {reference.device.undefined_behaviour}"
            except CannotRunError as error:
                verdict.unjudged[seed] = _reason("the optimized module", error)
        if program.locations.records and not _misordered_phi(self.program) and (phi := _misordered_phi(program)):
            message = f"a phi reads an earlier phi of its block, {program.place_of(phi)}; RenderDoc takes the new value"
            verdict.add(Fault(WRONG_VALUE, message, models=[IN_FILE_ORDER]))
        verdict.faults.sort(key=lambda fault: fault.promise)
        return verdict

    def _code(self, data: bytes, liberty: Liberty) -> Code:
        return Code(Program(data, self.entry_name, self.specialization, liberty=liberty))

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
        truth = reference.device
        inputs = replace(truth.inputs, step_limit=truth.steps * _SLOWDOWN + _SPARE_STEPS)
        chosen = {number for number, session in reference.sessions.items() if not session.is_cut_short}
        try:
            device, sessions = _follow(code, debugger, inputs, chosen - truth.lost.keys(), truth.lost)
            runs = [device]
            if any(deed.what == UNDEFINED_BRANCH for deed in device.deeds):
                # Such a branch is harmless if both ways do the same, as after unswitching on a test that never ran.
                runs.append(run(code, replace(inputs, takes_unlikely_branches=True), excused=truth.lost))
        except StepLimitError as error:
            message = f"{error.cause} ({error.place}), but the original takes {truth.steps:,}"
            verdict.add(Fault(WRONG_RESULT, message, seed=inputs.seed))
            return
        for each in runs:
            conduct = chain(new_deeds(truth, each), new_descriptors(truth, each), weaker_accesses(truth, each))
            for found in chain(conduct, result_pairs(truth, each), event_pairs(truth, each, True)):
                verdict.compared_scalars += not isinstance(found, Fault) and found.expected >= 0
                if fault := found if isinstance(found, Fault) else found.fault(each, allows_rounding):
                    verdict.add(replace(fault, seed=inputs.seed))
        for number, session in sessions.items():
            judge = StopJudge(self._debugger, debugger, verdict, allows_rounding, inputs.seed, number)
            judge.judge(reference.sessions[number], session)
            verdict.followed_invocations += 1


def _undergo(ordeal: Ordeal, original: Code, optimized: Code, usual: Device, allows_rounding: bool) -> Iterator[Fault]:
    inputs = replace(usual.inputs, step_limit=usual.steps * _SLOWDOWN + _SPARE_STEPS)
    try:
        truth = run(original, inputs, is_reference=True)
        device = run(optimized, inputs, excused=truth.lost)
    except StepLimitError:
        return
    for pair in result_pairs(truth, device):
        if (not ordeal.subjects or pair.subject in ordeal.subjects) and (fault := pair.fault(device, allows_rounding)):
            yield replace(fault, kind=LOST_PRECISION, message=f"{ordeal.where}, {fault.message}")


def _follow(
    code: Code, debugger: Debugger, inputs: Inputs, chosen: set[int], excused: Collection[int] | None
) -> tuple[Device, dict[int, Session]]:
    """`excused` is None for the original."""
    sessions: dict[int, Session] = {}

    def watch(invocation: Invocation) -> Session | None:
        if invocation.number in chosen:
            sessions[invocation.number] = Session(debugger, invocation, is_original=excused is None)
        return sessions.get(invocation.number)

    return run(code, inputs, watch, is_reference=excused is None, excused=excused or ()), sessions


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

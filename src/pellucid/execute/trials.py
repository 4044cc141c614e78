"""Holds an optimized module against one run of the original."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import chain
from typing import Final

from pellucid.execute.agreement import Rounding
from pellucid.execute.conduct import event_pairs, loosened_arithmetic, new_deeds, new_descriptors, weaker_accesses
from pellucid.execute.inputs import NO_LIMIT
from pellucid.execute.intents import Intent
from pellucid.execute.liberties import Ordeal, ordeals
from pellucid.execute.machine import StepLimitError
from pellucid.execute.results import Pair, result_pairs
from pellucid.execute.seams import seam_faults
from pellucid.execute.state import UNDEFINED_BRANCH, Device
from pellucid.execute.stops import StopJudge
from pellucid.execute.subject import Run, Subject
from pellucid.execute.verdict import DATA_RACE, LOST_PRECISION, WRONG_RESULT, Fault, Verdict

# An optimized module that takes this many times the original's steps, and this many more, counts as endless.
_SLOWDOWN: Final = 20
_SPARE_STEPS: Final = 200_000


@dataclass
class Trial:
    original: Subject
    optimized: Subject
    reference: Run
    intent: Intent
    rounding: Rounding
    verdict: Verdict

    def __post_init__(self) -> None:
        self._truth = truth = self.reference.device
        self._inputs = replace(
            truth.inputs, step_limit=truth.steps * _SLOWDOWN + _SPARE_STEPS, invocation_limit=NO_LIMIT
        )

    def hold(self, with_ordeals: bool) -> None:
        truth, inputs = self._truth, self._inputs
        followed = {number for number, session in self.reference.sessions.items() if not session.is_cut_short}
        try:
            first = self.optimized.run(inputs, followed - truth.lost.keys(), truth)
            ours, theirs = truth.atomic_turns, first.device.atomic_turns
            if ours != theirs and sorted(ours) == sorted(theirs) and not inputs.forgets_atomic_order:
                # Invocations take turns differently once a subgroup operation is gone, and any order is right.
                reference = self.original.run(replace(truth.inputs, forgets_atomic_order=True), followed)
                Trial(self.original, self.optimized, reference, self.intent, self.rounding, self.verdict).hold(False)
                return
            devices = [first.device]
            if any(deed.what == UNDEFINED_BRANCH for stage in first.device.stages for deed in stage.deeds):
                # Such a branch is harmless if both ways do the same, as after unswitching on a test that never ran.
                devices.append(self.optimized.run(replace(inputs, takes_unlikely_branches=True), (), truth).device)
        except StepLimitError as error:
            self._report(
                [Fault(WRONG_RESULT, f"{error.cause} ({error.place}), but the original takes {truth.steps:,}")]
            )
            return
        faults = [fault for device in devices for fault in self._differences(device)]
        races = [deed.what for deed in truth.deeds if deed.kind == DATA_RACE]
        if races and truth.turns != first.device.turns:
            # With a subgroup operation gone, another invocation may win the original's own race.
            self._report(fault for fault in faults if fault.kind != WRONG_RESULT)
            if any(fault.kind == WRONG_RESULT for fault in faults):
                self.verdict.excused[inputs.seed] = f"the original {races[0]}"
                self.verdict.gaps.append(f"results differ on seed {inputs.seed}, where the original {races[0]}")
            return
        self._report(faults)
        self._report(seam_faults(truth, first.device, self.rounding) if with_ordeals else ())
        if with_ordeals and not self.verdict.faults and not self.intent.relaxes_precision:
            for ordeal in ordeals(truth, first.device):
                self._report(self._undergo(ordeal))
        self._compare_stops(first)

    def _report(self, faults: Iterable[Fault]) -> None:
        for fault in faults:
            self.verdict.add(replace(fault, seed=self._inputs.seed, inputs=self._inputs.describe()))

    def _differences(self, device: Device) -> Iterator[Fault]:
        truth, intent = self._truth, self.intent
        yield from new_deeds(truth, device)
        yield from new_descriptors(truth, device)
        yield from weaker_accesses(truth, device, intent.changes_memory_model)
        for found in chain(result_pairs(truth, device, intent.links_outputs), event_pairs(truth, device, intent)):
            if isinstance(found, Pair):
                self.verdict.compared_scalars += found.expected >= 0
            if fault := found.fault(device, self.rounding) if isinstance(found, Pair) else found:
                yield fault

    def _undergo(self, ordeal: Ordeal) -> Iterator[Fault]:
        inputs = self._inputs
        try:
            truth = self.original.run(inputs, liberty=ordeal.original).device
            device = self.optimized.run(inputs, (), truth, ordeal.optimized).device
        except StepLimitError:
            return
        yield from loosened_arithmetic(truth, device)
        for pair in result_pairs(truth, device, self.intent.links_outputs):
            if (not ordeal.subjects or pair.subject in ordeal.subjects) and (
                fault := pair.fault(device, self.rounding)
            ):
                yield replace(fault, kind=LOST_PRECISION, message=f"{ordeal.where}, {fault.message}")

    def _compare_stops(self, other: Run) -> None:
        known, truth = len(self.verdict.faults), self.reference.debugger
        for number, session in other.sessions.items():
            assert truth is not None
            assert other.debugger is not None
            judge = StopJudge(truth, other.debugger, self.verdict, self.rounding, self._inputs.seed, number)
            judge.judge(self.reference.sessions[number], session)
            self.verdict.followed_invocations += 1
        for fault in self.verdict.faults[known:]:
            fault.inputs = self._inputs.describe()

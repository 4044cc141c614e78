"""The runs of one entry point of the original, by which other modules are judged."""

from collections.abc import Iterable
from dataclasses import replace
from random import Random
from typing import Final

from pellucid.errors import UnsupportedError
from pellucid.execute.inputs import Inputs
from pellucid.execute.interface import Stage
from pellucid.execute.machine import StepLimitError
from pellucid.execute.state import Device
from pellucid.execute.steering import MOST_STEPS, Steering, cost_of
from pellucid.execute.subject import Run, Subject

_VARIATIONS: Final = 32
_STEPS_TO_VARY: Final = 200_000  # No variation is added once the runs that are kept cost this much.


class References:
    """Raises CannotRunError if the module cannot even be laid out."""

    def __init__(self, subject: Subject, defaults: Inputs, followed: int) -> None:
        self.subject = subject
        self.program = subject.code(defaults).program
        self.coverage = subject.new_coverage(defaults)
        self.runs: list[Run] = []
        self.leading_runs: list[Run] = []  # Without the variations that showed nothing new.
        self.failures: dict[int, str] = {}  # Why, by seed.
        self.ran_out_of_steps = False
        self._followed = followed if self.program.locations.has_lines else 0
        self._steering = Steering(subject, self.coverage)

    def add(self, inputs: Inputs) -> bool:
        """Says whether the run is free of undefined behaviour."""
        try:
            reference = self.subject.run(inputs, self._spread_out(inputs))
        except UnsupportedError as error:
            self.failures[inputs.seed] = reason("the original", error)
            if isinstance(error, StepLimitError):
                self.ran_out_of_steps = True
                self._steering.learn(error.device)
            return False
        self._steering.learn(reference.device)
        self._keep(reference)
        return not reference.device.lost

    def vary(self, starts: list[Inputs]) -> None:
        """A few runs of a small shader compare few values, and more cost little."""
        longest = max([each.device.steps for each in self.runs], default=0)
        steps_left = _STEPS_TO_VARY - sum(cost_of(each.device) for each in self.runs)
        steered, generator = [each.device.inputs for each in self.runs if each.device.inputs.is_steered], Random(0)
        for variation in range(1, _VARIATIONS + 1):
            if steps_left <= longest or not self.runs:
                return
            start = generator.choice(steered if steered and variation % 3 == 0 else starts)
            limit = min(start.step_limit, 3 * longest + _STEPS_TO_VARY // 10)
            try:
                reference = self.subject.run(replace(start.steered(), variation=variation, step_limit=limit))
            except UnsupportedError:
                steps_left -= limit
                continue
            device = reference.device
            device.inputs.step_limit = start.step_limit
            steps_left -= cost_of(device)
            is_new = self._steering.learn(device)
            if len(device.lost) < device.invocations:
                self.runs.append(reference)
                self.leading_runs += [reference] * is_new

    def steer(self) -> None:
        seen = set(self.coverage.reached)
        for device in self._steering.search():
            fresh = [number for first, number in device.reached.items() if first.parent not in seen]
            seen = set(self.coverage.reached)
            # A debugger follows the first invocation that got anywhere new.
            self._keep(self.subject.run(device.inputs, fresh[:1]) if fresh and self._followed else Run(device))

    def steer_by(self, other: Subject) -> list[Run]:
        """Further runs of the original, on inputs that reach what is new in another module."""
        steering = Steering(other, other.new_coverage(self.runs[0].device.inputs), MOST_STEPS // 3)
        try:
            for reference in self.runs:
                steering.learn(other.run(_bounded(reference.device)).device)
        except UnsupportedError:
            return []
        return list(self._run_all(_bounded(device) for device in steering.search()))

    def _run_all(self, all_inputs: Iterable[Inputs]) -> Iterable[Run]:
        for inputs in all_inputs:
            try:
                reference = self.subject.run(inputs)
            except UnsupportedError:
                continue
            if len(reference.device.lost) < reference.device.invocations:
                yield reference

    def _keep(self, reference: Run) -> None:
        device = reference.device
        if len(device.lost) < device.invocations:
            self.runs.append(reference)
            self.leading_runs.append(reference)
        else:
            self.failures.setdefault(device.inputs.seed, f"the original {device.undefined_behaviour}")

    def _spread_out(self, inputs: Inputs) -> set[int]:
        """The first invocation is often special. The others differ from seed to seed."""
        size = Stage(self.subject.code(inputs).program, inputs).size
        count = min(self._followed, size)
        return {(part * size // count + (inputs.seed - 1) * 7) % size for part in range(count)}


def _bounded(device: Device) -> Inputs:
    return replace(device.inputs, step_limit=10 * device.steps + 100_000)


def reason(subject: str, error: UnsupportedError) -> str:
    return f"in {subject}: {error.cause} {error.place}".strip()

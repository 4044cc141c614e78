"""Searches for inputs that reach more of a shader, and keep it clear of undefined behaviour.

Each round takes a run that got near something new, changes the inputs that it depends on, and runs again. The search
is seeded and counts steps, not seconds, so it ends the same way on every machine.
"""

from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from random import Random
from typing import Final

from pellucid.errors import UnsupportedError
from pellucid.execute.constants import other_value, specialization_constants
from pellucid.execute.coverage import Coverage
from pellucid.execute.inputs import Inputs
from pellucid.execute.machine import StepLimitError
from pellucid.execute.mutations import Mutation
from pellucid.execute.probes import is_comparison
from pellucid.execute.results import outlets
from pellucid.execute.state import Device
from pellucid.execute.subject import Subject
from pellucid.ir.nodes import Instruction
from pellucid.spirv.opcodes import Op

MOST_STEPS: Final = 5_000_000
_STEPS_FOR_OUTCOMES: Final = 1_000_000  # Once only those are left.
_STEPS_TO_START: Final = 4_000  # What it costs to set a run up.
_STEPS_TO_SAMPLE: Final = 100
_STEPS_FOR_A_PORT: Final = 4
_FEWEST_STEPS: Final = 400_000  # That a run may take before it counts as endless.
# How often each kind of goal is tried.
_TRIES_FOR_STORE, _TRIES_FOR_BLOCK, _TRIES_FOR_REPAIR, _TRIES_FOR_OUTCOME = 150, 40, 30, 5


class Steering:
    def __init__(self, subject: Subject, coverage: Coverage, most_steps: int = MOST_STEPS) -> None:
        self._subject = subject
        self._coverage = coverage
        self._steps_left = most_steps
        self._reserve = 2 * most_steps  # Only for stores, without which there is no verdict.
        self._random = Random(0)
        self._runs: list[Device] = []  # Those worth going on from.
        self._seen: set[object] = set()
        self._tries: Counter[Instruction] = Counter()
        self._step_limit = _FEWEST_STEPS
        self._least_lost = 2.0  # The smallest share of a run's invocations that had undefined behaviour.

    def learn(self, device: Device) -> bool:
        """Takes in a run, and says whether it showed anything new."""
        self._step_limit = max(self._step_limit, 3 * device.steps * device.is_finished)
        if not device.is_finished:
            if self._least_lost > 1:
                self._runs.append(device)
            return False
        lost = len(device.lost) / device.invocations
        news: set[object] = {*device.reached, *device.outcomes}
        news.update(outlet for outlet, origin in outlets(device).items() if origin is None)
        if lost < 0.5:
            news.update(key for key in device.inputs.specialization if _is_varied(device, key))
        is_new = not news <= self._seen or lost < self._least_lost
        if is_new:
            self._seen |= news
            self._least_lost = min(lost, self._least_lost)
            self._runs.append(device)
            self._coverage.add(device)
        return is_new

    def search(self) -> Iterator[Device]:
        """The runs that showed something new."""
        for inputs in self._candidates():
            limit = min(inputs.step_limit, self._step_limit)
            try:
                device = self._subject.run(replace(inputs, step_limit=limit)).device
            except StepLimitError as error:
                device = error.device
            except UnsupportedError:  # Such as a workgroup that a constant has made too big.
                self._steps_left -= 10 * _STEPS_TO_START
                continue
            device.inputs.step_limit = inputs.step_limit
            self._steps_left -= cost_of(device)
            if self.learn(device):
                yield device

    def _candidates(self) -> Iterator[Inputs]:
        if not self._runs:
            return
        if self._least_lost > 0:
            yield from (replace(device.inputs.steered(), origin=(1, 1, 0)) for device in self._runs[:3])
        unvaried = list(specialization_constants(self._runs[0].program.module).items()) * 2
        known, goals = -1, dict[Instruction, int]()
        while self._steps_left > 0 or (self._steps_left > -self._reserve and _TRIES_FOR_STORE in goals.values()):
            if known != len(self._runs):
                known, goals = len(self._runs), self._goals()
            goals = {goal: most for goal, most in goals.items() if self._tries[goal] < most}
            if self._steps_left <= 0:
                unvaried, goals = [], {goal: most for goal, most in goals.items() if most == _TRIES_FOR_STORE}
            if not unvaried and max(goals.values(), default=0) <= _TRIES_FOR_OUTCOME:
                self._steps_left = min(self._steps_left, _STEPS_FOR_OUTCOMES)
            if unvaried and (not goals or self._random.random() < 0.2):
                key, constant = unvaried.pop()
                inputs = min(self._runs, key=_badness).inputs.steered()
                if key not in self._seen and key not in inputs.given:
                    inputs.specialization[key] = other_value(constant, self._random)
                    yield inputs
            elif not goals:
                return
            elif inputs_for_goals := self._aim(sorted(goals, key=lambda goal: (self._tries[goal] + 1) / goals[goal])):
                yield inputs_for_goals

    def _goals(self) -> dict[Instruction, int]:
        """Branches with a way not taken, comparisons with an outcome not seen, and whatever is undefined."""
        coverage, goals = self._coverage, dict[Instruction, int]()
        outcomes = Counter(key[0] for key in self._seen if type(key) is tuple)
        for block in coverage.blocks:
            for each in block.instructions() if block in coverage.reached else ():
                if is_comparison(each) and outcomes[each] < _outcomes_wanted(each):
                    goals[each] = _TRIES_FOR_OUTCOME
        for block in coverage.open_blocks():
            for before in block.predecessors:
                if before in coverage.reached and len(before.successors) > 1:
                    tries = _TRIES_FOR_STORE if coverage.stores_in(coverage.behind(block)) else _TRIES_FOR_BLOCK
                    goals[before.terminator] = max(goals.get(before.terminator, 0), tries)
        for device in self._runs:
            for instruction in _mishaps(device):
                is_solved = self._least_lost == 0 and (instruction.parent in coverage.reached or not device.is_finished)
                goals.setdefault(instruction, 0 if is_solved else _TRIES_FOR_REPAIR)
        for origin in filter(None, coverage.outlets.values()):
            goals[origin] = max(goals.get(origin, 0), _TRIES_FOR_REPAIR)
        return goals

    def _aim(self, goals: list[Instruction]) -> Inputs | None:
        """At the first goal, and at a few more that the same run got to."""
        generator, first = self._random, goals[0]
        runs = [device for device in self._runs if _got_to(device, first)]
        self._tries[first] += 1
        if not runs:
            return None
        # Later runs hold the most steering, clean ones the most invocations that count, and short ones cost least.
        device = min(generator.choices(runs[-4:] + runs, k=2), key=lambda each: (_badness(each), each.steps))
        others = [goal for goal in goals[1:12] if _got_to(device, goal)][: generator.choice([0, 0, 1, 3, 6])]
        inputs = device.inputs.steered()
        for goal in (*others, first):
            self._tries[goal] += goal is not first and generator.random() < 0.5
            sources = self._coverage.dependence.sources(goal)
            tests = [each for each in sources if each.opcode == Op.SWITCH or is_comparison(each)][:6]
            if goal in _mishaps(device) or not tests or (goal not in tests and goal is not goal.parent.last):
                Mutation(inputs, device, self._coverage, sources, generator).modestly()
                continue
            for test in tests if generator.random() < 0.2 else [tests[int(len(tests) * generator.random() ** 3)]]:
                sources = self._coverage.dependence.sources(test)
                Mutation(inputs, device, self._coverage, sources, generator).towards(test)
        return None if inputs.is_like(device.inputs) else inputs


def cost_of(device: Device) -> int:
    """In steps, with the stages that feed it."""
    return device.steps + sum(
        _STEPS_TO_START
        + _STEPS_TO_SAMPLE * each.samples
        + _STEPS_FOR_A_PORT * each.ports
        + len(each.program.registers) * each.invocations // 50
        for each in device.stages
    )


def _mishaps(device: Device) -> list[Instruction]:
    """Where it had undefined behaviour, or the branches that kept it in a loop."""
    found = [witness.instruction for _, witness in device.lost.values()]
    return list(dict.fromkeys(found + device.endless_branches))


def _got_to(device: Device, goal: Instruction) -> bool:
    return goal.parent.first in device.reached or goal in _mishaps(device)


def _badness(device: Device) -> float:
    return len(device.lost) / device.invocations if device.is_finished else 2


def _is_varied(device: Device, key: int) -> bool:
    constant = specialization_constants(device.program.module).get(key)
    return constant is not None and device.program.constant(constant) != constant.number


def _outcomes_wanted(comparison: Instruction) -> int:
    """True and false, and for an order also the border between them. Two computed floats seldom meet there."""
    left, right = comparison.operands
    if left.type.is_integer:
        return 2 if comparison.opcode in (Op.I_EQUAL, Op.I_NOT_EQUAL) else 3
    return 3 if left.is_constant or right.is_constant else 2

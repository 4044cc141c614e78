"""Running, stepping and going back. Each of these yields while it works, and returns where it halts."""

from collections.abc import Callable, Generator
from typing import Final, NamedTuple

from pellucid.adapter.breakpoints import Breakpoints
from pellucid.adapter.debuggee import Debuggee
from pellucid.adapter.execution import FAILURE, NAN, START, Moment, Time
from pellucid.adapter.scopes import Catalogue, View
from pellucid.adapter.timeline import Timeline
from pellucid.execute.debugger import Place, StackFrame

_STEPS_TO_PAUSE: Final = 100_000  # That a pause waits for an invocation with a debugger, before it runs again.


class Halt(NamedTuple):
    moment: Moment
    reason: str
    breakpoints: list[int] = []
    text: str = ""


Journey = Generator[None, None, Halt | None]  # None at the end of the run.
Goal = Callable[[Place], bool]


class Motion:
    def __init__(
        self, debuggee: Debuggee, catalogue: Catalogue, breakpoints: Breakpoints, say: Callable[[str], None]
    ) -> None:
        self.timeline = Timeline(catalogue.debugger, debuggee.inputs)
        self.halt: Halt | None = None  # The latest.
        self.wants_pause = False
        self._alarm_kinds: set[str] = set()
        self._debuggee = debuggee
        self._catalogue = catalogue
        self._breakpoints = breakpoints
        self._say = say
        self._watched = {debuggee.inputs.leader}  # The invocations in which breakpoints count.
        self._is_settled = debuggee.is_chosen  # Until then they count in all.
        self._steps: list[Moment] = []  # Where each of the latest steps began.

    @property
    def now(self) -> Time:
        return self.halt.moment.time if self.halt else START

    def stop_at(self, alarm_kinds: set[str]) -> None:
        self._alarm_kinds = alarm_kinds
        if NAN in alarm_kinds:
            self.timeline.find_nan()

    def settle(self, halt: Halt) -> None:
        self.halt = halt
        self.timeline.hold(halt.moment.number)

    def view(self, moment: Moment, frame: StackFrame | None = None, now: Moment | None = None) -> View:
        """Of the innermost frame, unless another is given. Memory is as it is `now`, if that is later."""
        frame = frame or (self._catalogue.debugger.frames_at(moment.stop)[0] if moment.stop else None)
        return View(self._catalogue, moment, frame, lambda: self.timeline.execution_at(now or moment))

    def has_ended(self, number: int) -> bool:
        return bool(self.halt and self.halt.moment.number != number) and self._state(number) == "ended"

    def moment_of(self, number: int) -> Generator[None, None, Moment | None]:
        """Where an invocation stands. None if it has not begun, or has ended."""
        if self.halt is None or self.halt.moment.number == number:
            return self.halt.moment if self.halt else None
        if self._state(number) != "running":
            return None
        return (yield from self.timeline.last_arrival(number, self.now))

    def _state(self, number: int) -> str:
        assert self.halt
        execution = self.timeline.execution_at(self.halt.moment)
        follower = execution.followers.get(number)
        return "ended" if number in execution.ended else "running" if follower and follower.has_started else "waiting"

    def enter(self) -> Journey:
        return self._forward(self._debuggee.inputs.leader, lambda _: True, "entry")

    def resume(self) -> Journey:
        return self._forward()

    def step(self, number: int, command: str) -> Journey:
        self._watched.add(number)
        start, origin = self.halt, (yield from self.moment_of(number))
        goal = _goal(command, origin.stop.place) if origin and origin.stop else lambda _: True
        earlier = self._steps
        halt = yield from self._forward(number, goal, "step")
        if start and halt and start.moment.number == halt.moment.number and start.moment.arrives:
            earlier.append(start.moment)
            self._steps = earlier
        return halt

    def step_back(self, number: int) -> Journey:
        """Undoes a step, whatever its kind. Without one to undo, it goes to the stop before."""
        assert self.halt
        self._watched.add(number)
        if self._steps and self._steps[-1].number == number:
            return Halt(self._steps.pop(), "step")
        self._steps = []
        here = yield from self.moment_of(number)
        before = yield from self.timeline.last_arrival(number, here.time if here else self.now)
        if before is None:
            return Halt(here or self.halt.moment, "step", text=f"Invocation {number} has no earlier stop.")
        return Halt(before, "step")

    def rewind(self) -> Journey:
        """To the last breakpoint or alarm, or else to the first stop."""
        assert self.halt
        found, now, self._steps = None, self.now, []
        for moment in self.timeline.after(START, self._watched):
            if moment and moment.time >= now:
                break
            if moment and moment.stop and moment.number in self._watched:
                if hits := self._breakpoints.hits(moment, self.view, is_forward=False):
                    found = Halt(moment, "breakpoint", hits)
                elif moment.alarm and moment.alarm.kind in self._alarm_kinds:
                    found = Halt(moment, "exception")
                elif found is None and moment.arrives:
                    found = Halt(moment, "entry")
            yield
        return found or Halt(self.halt.moment, "entry")

    def _breaks_in_all(self) -> bool:
        return (self._debuggee.breaks_in_all or not self._is_settled) and self._breakpoints.is_any

    def _forward(self, number: int = -1, goal: Goal | None = None, reason: str = "") -> Journey:
        """While an invocation is on its way to a goal, nothing that others do interrupts it."""
        time, self._steps = self.now, []
        is_debugged, paused_at = self._debuggee.is_debugged, -1
        while True:
            everyone = is_debugged and not goal and self._breaks_in_all()
            for moment in self.timeline.after(time, self._watched, everyone):
                yield
                if moment is None:
                    continue
                time, is_own = moment.time, moment.number == number
                halt = self._halt_at(moment, number if goal else -1, everyone) if is_debugged else None
                if goal and is_own and moment.arrives and moment.stop and goal(moment.stop.place):
                    return Halt(moment, reason)
                if halt:
                    return (yield from self._with_stop(halt))
                if self.wants_pause and not moment.ends:
                    paused_at = time[0] if paused_at < 0 else paused_at
                    self.timeline.follows_everyone = True
                    if moment.stop or (time[0] > paused_at + _STEPS_TO_PAUSE and not moment.alarm):
                        return (yield from self._with_stop(Halt(moment, "pause")))
                goal = None if is_own and moment.ends else goal
                if everyone != (is_debugged and not goal and self._breaks_in_all()):
                    break
            else:
                return None

    def _halt_at(self, moment: Moment, stepping: int, everyone: bool) -> Halt | None:
        counts = moment.number == stepping if stepping >= 0 else moment.number in self._watched
        if alarm := moment.alarm:
            is_wanted = alarm.kind in self._alarm_kinds
            if alarm.kind == FAILURE or (is_wanted and (counts or (alarm.is_first and stepping < 0))):
                return Halt(moment, "exception")
            if is_wanted and alarm.is_first:
                self._say(f"Meanwhile, {alarm.text}")
        elif (counts or everyone) and (hits := self._breakpoints.hits(moment, self.view)):
            if not self._is_settled:
                self._is_settled, self._watched = True, {moment.number}
            return Halt(moment, "breakpoint", hits)
        return None

    def _with_stop(self, halt: Halt) -> Journey:
        """Runs again with a debugger on the invocation, if it had none."""
        wanted = halt.moment
        if wanted.stop is None:
            for moment in self.timeline.after(START, [wanted.number]):
                if moment and moment.time >= wanted.time:
                    return halt._replace(moment=moment)
                yield
        return halt


def _goal(command: str, origin: Place) -> Goal:
    depth = len(origin.stack)
    if command == "stepIn":
        return lambda _: True
    if command == "stepOut":
        return lambda place: place.stack[:depth] != origin.stack
    return lambda place: place != origin and not (len(place.stack) > depth and place.stack[:depth] == origin.stack)

"""One run of a shader, as a series of moments. A run is the same every time, and so is the time of each moment."""

from collections import deque
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from typing import Final, NamedTuple

from pellucid.errors import PellucidError
from pellucid.execute.control import Code
from pellucid.execute.debugger import Debugger, Place, Session, Stop
from pellucid.execute.inputs import NO_LIMIT, Inputs
from pellucid.execute.machine import proceed
from pellucid.execute.program import Registers, Step
from pellucid.execute.state import Deed, Device, Invocation, Segment, Witness
from pellucid.execute.undefined import likely, scalars_of
from pellucid.execute.verdict import DATA_RACE
from pellucid.ir.nodes import Instruction
from pellucid.semantics.floats import bits_to_float

# The steps of the run before a segment, and then a place in the file or one of the marks below.
Time = tuple[int, float]

START: Final[Time] = (-1, 0)
_AFTER_TURN, _WAITING, _ENDED, _BETWEEN_SEGMENTS, _TICK = range(-5, 0)
_STEPS_IN_A_TICK: Final = 2000
UNDEFINED, RACE, NAN, FAILURE = "undefined", "race", "nan", "failure"  # The kinds of alarm.


class Alarm(NamedTuple):
    kind: str
    text: str
    is_first: bool  # No invocation has done the same at that instruction before.


@dataclass(eq=False, slots=True)
class Moment:
    """An invocation arrives at a line, raises an alarm or ends. Any other moment only shows that time passes."""

    time: Time
    number: int
    stop: Stop | None = None  # If a debugger follows the invocation.
    arrives: bool = False
    is_fresh: bool = False  # It is not merely back from a call on that line.
    enters: bool = False  # It is the first stop of a call.
    alarm: Alarm | None = None
    ends: bool = False


class NanCode(Code):
    """Raises an alarm at the first NaN of each invocation."""

    def _probed(self, instruction: Instruction, step: Step | None) -> Step | None:
        if not instruction.type.is_float:
            return step
        slot, width = self.program.slot(instruction), instruction.type.width

        def watched(registers: Registers) -> None:
            if step:
                step(registers)
            invocation = registers[0]
            # The root of a negative number is undefined, and on most devices NaN.
            numbers = (bits_to_float(bits, width) for bits in scalars_of(likely(registers[slot] or 0)))
            if NAN not in invocation.objects and any(number != number for number in numbers):
                invocation.objects[NAN] = True
                invocation.device.alarms.append((Deed(NAN, "gets a NaN"), Witness(instruction, invocation.number)))

        return watched


class Execution:
    """`follows` is asked of each invocation as it starts."""

    def __init__(self, code: Code, debugger: Debugger, inputs: Inputs, follows: Callable[[int], bool]) -> None:
        self.debugger = debugger
        self.follows = follows
        self.device = Device(code.program, inputs.fork())
        self.alarms = self.device.alarms = list[tuple[Deed, Witness]]()
        self.time = START
        self.error: PellucidError | None = None
        self.followers: dict[int, Follower] = {}  # Of the invocations that have been made and have not ended.
        self.ended: set[int] = set()
        self.running = inputs.leader
        self.pending: deque[Moment] = deque()
        self.ticks = 0
        self._sounded: dict[tuple[str, Instruction], set[int]] = {}
        self._run = proceed(code, self.device, self._watch)

    def advance(self) -> Moment | None:
        """None at the end. Memory is then as it was at the moment, if a debugger follows its invocation."""
        while not self.pending:
            try:
                invocation = next(self._run, None)
            except PellucidError as error:
                self.error = error
                self._raise((self.device.steps, NO_LIMIT), self.running, Alarm(FAILURE, str(error), True))
                break
            if invocation is None:
                return None
            if (follower := self.followers.get(invocation.number)) and not follower.is_in_segment:
                follower.end_turn()
        self.time = self.pending[0].time
        return self.pending.popleft()

    def is_unwatched(self, number: int) -> bool:
        """Whether the invocation is under way without a debugger, which cannot join it now."""
        follower = self.followers.get(number)
        return follower is not None and follower.has_started and follower.session is None

    def take_alarms(self, mark: int = 0) -> None:
        """Without a mark, each has the time of its instruction."""
        points = self.device.program.locations.points
        for deed, witness in self.alarms:
            sounded = self._sounded.setdefault((deed.what, witness.instruction), set())
            if witness.invocation not in sounded:
                text = f"invocation {witness.invocation} {self.device.describe(deed.what, witness)}"
                alarm = Alarm({DATA_RACE: RACE, NAN: NAN}.get(deed.kind, UNDEFINED), text, not sounded)
                sounded.add(witness.invocation)
                order = mark or points[witness.instruction][-1].order + 0.5
                self._raise((self.device.steps, order), witness.invocation, alarm)
        self.alarms.clear()

    def _raise(self, time: Time, number: int, alarm: Alarm) -> None:
        session = self.followers[number].session if number in self.followers else None
        self.pending.append(Moment(time, number, session.stop_here() if session else None, alarm=alarm))

    def _watch(self, invocation: Invocation) -> "Follower":
        self.followers[invocation.number] = Follower(self, invocation)
        return self.followers[invocation.number]


class Follower:
    """Watches one invocation, with a debugger or without."""

    def __init__(self, execution: Execution, invocation: Invocation) -> None:
        self.invocation = invocation
        self.session: Session | None = None
        self.has_started = False
        self.is_in_segment = False
        self._execution = execution
        self._open: dict[int, Place] = {}  # Where it last stopped in each call on the stack, by depth.

    def run(self, segment: Segment, registers: Registers) -> Iterator[None]:
        self.is_in_segment = True
        yield from self._run(segment, registers)
        self.is_in_segment = False

    def end_turn(self) -> None:
        execution, number, segment = self._execution, self.invocation.number, self.invocation.segment
        steps = execution.device.steps
        execution.take_alarms(_AFTER_TURN)
        if segment is None:
            del execution.followers[number]
            execution.ended.add(number)
            execution.pending.append(Moment((steps, _ENDED), number, ends=True))
        elif self.session:
            stops = self.session.approach(segment)
            execution.pending += [
                self._arrival((steps, _WAITING + at / len(stops)), stop) for at, stop in enumerate(stops)
            ]

    def _run(self, segment: Segment, registers: Registers) -> Iterator[None]:
        execution, number = self._execution, self.invocation.number
        steps, execution.running = execution.device.steps, number
        if not self.has_started:
            self.has_started = True
            if execution.follows(number):
                self.session = Session(execution.debugger, self.invocation, reads_file_order=False, most_steps=NO_LIMIT)
        if execution.alarms:
            execution.take_alarms(_BETWEEN_SEGMENTS)
            yield
        if steps // _STEPS_IN_A_TICK > execution.ticks:
            execution.ticks = steps // _STEPS_IN_A_TICK
            execution.pending.append(Moment((steps, _TICK), number, self.session.stop_here() if self.session else None))
            yield
        if (session := self.session) is None:
            for step in segment.steps:
                step(registers)
            if execution.alarms:
                execution.take_alarms()
                yield
            return
        for stop in session.run(segment, registers):
            if stop:
                del session.stops[:-1]
                execution.pending.append(self._arrival((steps, stop.point.order), stop))
            else:
                execution.take_alarms()
            yield

    def _arrival(self, time: Time, stop: Stop) -> Moment:
        place = stop.place
        depth, before = len(place.stack), self._open
        calls = (*place.stack, None)
        self._open = {
            level: own
            for level, own in before.items()
            if level <= depth and own.stack == place.stack[:level] and calls[level] in (own.line.number, None)
        }
        last = self._open.get(depth)
        enters = not any(own.stack[:depth] == place.stack for own in before.values())
        self._open[depth] = place
        return Moment(time, self.invocation.number, stop, True, last != place, enters)

"""Moves through a run in either direction: by the moments that were kept, and else by running it again."""

from bisect import bisect_left, bisect_right
from collections.abc import Collection, Generator, Iterator
from operator import attrgetter
from typing import Final

from pellucid.adapter.execution import START, Execution, Moment, NanCode, Time
from pellucid.execute.control import Code
from pellucid.execute.debugger import Debugger
from pellucid.execute.inputs import Inputs

_MOST_MOMENTS: Final = 100_000
_time_of: Final = attrgetter("time")


class Timeline:
    def __init__(self, debugger: Debugger, inputs: Inputs) -> None:
        self._debugger = debugger
        self._inputs = inputs
        self._code = Code(debugger.program)
        self._kept: dict[int, Time] = {inputs.leader: START}  # After when the moments of each are in `_moments`.
        self._viewer: Execution | None = None  # Stands at a moment that `live` has passed.
        self.follows_everyone = False  # Of the invocations that start from now on.
        self._restart()

    def find_nan(self) -> None:
        if not isinstance(self._code, NanCode):
            self._code = NanCode(self._debugger.program)
            self._restart()

    def after(self, time: Time, numbers: Collection[int], everyone: bool = False) -> Iterator[Moment | None]:
        """All later moments of these invocations, or of everyone, among those of others. None means: not there yet."""
        self._prepare(time, numbers, everyone)
        moments, live = self._moments, self.live
        yield from (moments[index] for index in range(bisect_right(moments, time, key=_time_of), len(moments)))
        while live is self.live and (moment := live.advance()):
            self._keep(moment)
            yield moment if moment.time > time else None
        if live is not self.live:  # A request in between has begun the run again.
            yield from self.after(max(time, live.time), numbers, everyone)

    def hold(self, number: int) -> None:
        """Keeps the moments of an invocation from here on."""
        follower = self.live.followers.get(number)
        has_started = number in self.live.ended or (follower is not None and follower.has_started)
        self._kept.setdefault(number, self.live.time if has_started else START)

    def last_arrival(self, number: int, time: Time) -> Generator[None, None, Moment | None]:
        """Before a time. It yields while it works."""
        if number in self._kept and self.live.time >= time:
            for index in reversed(range(bisect_left(self._moments, time, key=_time_of))):
                if (kept := self._moments[index]).number == number and kept.arrives:
                    return kept
        found = None
        for moment in self.after(START, [number]):
            if moment and moment.time >= time:
                break
            if moment and moment.number == number and moment.arrives:
                found = moment
            yield
        return found

    def execution_at(self, moment: Moment) -> Execution:
        """One whose memory is as it was then. It serves until the next call."""
        if self.live.time == moment.time:
            return self.live
        viewer = self._viewer
        if viewer is None or viewer.time > moment.time or viewer.is_unwatched(moment.number):
            viewer = self._viewer = self._new_execution()
        viewer.follows = lambda number: number == moment.number or number in self._kept
        while viewer.time < moment.time and viewer.advance():
            pass
        return viewer

    def _prepare(self, time: Time, numbers: Collection[int], everyone: bool) -> None:
        live = self.live
        is_past = live.time > time
        can_serve = self._horizon <= time and not (
            everyone and (is_past or any(map(live.is_unwatched, live.followers)))
        )
        for number in numbers:
            self.hold(number)
            can_serve = can_serve and self._kept[number] <= time and not live.is_unwatched(number)
        self.follows_everyone = everyone
        if not can_serve:
            self._restart()
        for number, follower in self.live.followers.items() if not everyone else ():
            follower.session = follower.session if number in self._kept else None

    def _new_execution(self) -> Execution:
        return Execution(
            self._code, self._debugger, self._inputs, lambda number: self.follows_everyone or number in self._kept
        )

    def _restart(self) -> None:
        self.live = self._new_execution()
        self._moments: list[Moment] = []
        self._horizon = START  # Nothing before this is kept.
        self._kept = dict.fromkeys(self._kept, START)

    def _keep(self, moment: Moment) -> None:
        if (moment.alarm and moment.alarm.is_first) or moment.number in self._kept:
            self._moments.append(moment)
            if len(self._moments) > _MOST_MOMENTS:
                self._horizon = self._moments[_MOST_MOMENTS // 2 - 1].time
                self._moments = self._moments[_MOST_MOMENTS // 2 :]

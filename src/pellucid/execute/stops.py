"""Compares what a debugger shows of one invocation with what the original does.

Each stop must match one visit of the original to that place, in all of its variables at once. A variable may show
any value that it has during the visit, since a stop can fall in the middle of a line. The callers' variables count too.
"""

from bisect import bisect_left
from collections import Counter
from dataclasses import dataclass
from itertools import chain, islice
from typing import Any, NamedTuple

from pellucid.execute.agreement import Rounding, agrees
from pellucid.execute.debugger import Debugger, Session, Stop
from pellucid.execute.locations import Identity
from pellucid.execute.presentation import Presenter, stack_text
from pellucid.execute.shown import Path, Shown, shows_anything
from pellucid.execute.verdict import AS_EXECUTED, IN_FILE_ORDER, PHANTOM_STOP, WRONG_VALUE, Fault, Verdict


class Seen(NamedTuple):
    """A variable in one frame."""

    identity: Identity
    frame: int  # 0 is the innermost.


@dataclass
class StopJudge:
    original: Debugger
    other: Debugger
    verdict: Verdict
    rounding: Rounding
    seed: int
    invocation: int

    def judge(self, truth: Session, session: Session) -> None:
        visits: dict[object, list[int]] = {}
        for index, visit in enumerate(truth.stops):
            visits.setdefault(visit.place, []).append(index)
            visits.setdefault(visit.place.line, []).append(index)
        self._judge_model(AS_EXECUTED, truth.stops, visits, session.stops, set())
        # A line that leaks in the original too is not the optimizer's doing.
        leaks = {key for stop in truth.file_order_stops for key in (stop.place, stop.place.line)}
        self._judge_model(IN_FILE_ORDER, truth.stops, visits, session.file_order_stops, leaks)

    def _key(self, stop: Stop) -> object:
        """Without scopes nothing says what was inlined, so only the line counts."""
        return stop.place if stop.point.scope and self.original.program.locations.has_scopes else stop.place.line

    def _judge_model(
        self, model: str, truth: list[Stop], visits: dict[object, list[int]], stops: list[Stop], excused: set[Any]
    ) -> None:
        lines = self.verdict.lines[model]
        lines.wanted.update(visit.place for visit in truth)
        counts = Counter(map(self._key, stops))
        wrong: dict[object, set[Seen]] = {}
        taken: set[int] = set()
        cursor = 0
        for stop in stops:
            key = self._key(stop)
            if key not in visits:
                if key not in excused and key not in wrong:
                    wrong[key] = set()
                    self._report_phantom(model, stop, stop.place.line in visits)
                continue
            candidates, known = visits[key], wrong.setdefault(key, set())
            shown = {name: value for name, value in self._shown(stop, key is stop.place).items() if name not in known}
            # Visits come in order unless code moved, and each serves once unless its line was cut in parts.
            start = bisect_left(candidates, cursor)
            may_repeat = counts[key] > len(candidates) or start == len(candidates)
            order = (candidates[each] for each in chain(range(start, len(candidates)), range(start)))
            fitting = (
                index for index in order if (may_repeat or index not in taken) and self._fits(shown, truth[index])
            )
            index = next(fitting, None)
            if index is None:
                nearby = islice(chain(candidates[start:], candidates[:start]), 8)
                free = [each for each in nearby if may_repeat or each not in taken] or candidates[:1]
                index = min(free, key=lambda each: len(self._disagreements(shown, truth[each])))
                for name, path in self._disagreements(shown, truth[index]).items():
                    known.add(name)
                    self._report_value(model, stop, name, path, shown.pop(name), truth[index])
            # A stop without a scope may be one part of a visit, whose other part has one.
            is_whole_visit = stop.point.scope or not self.other.program.locations.has_scopes
            cursor = index + 1 if is_whole_visit else index
            if is_whole_visit:
                taken.add(index)
            lines.found.add(truth[index].place)
            self._count_variables(model, shown, truth[index])

    def _shown(self, stop: Stop, with_callers: bool) -> dict[Seen, Shown]:
        shown = {Seen(self._as_original(name), 0): value for name, value in self.other.shown_at(stop).items()}
        for depth, frame in enumerate(self.other.frames_at(stop)[1:] if with_callers and stop.callers else (), 1):
            for name in self.other.visible(frame.lexical) if frame.values else ():
                if (value := frame.values.get(name)) is not None:
                    shown[Seen(self._as_original(name), depth)] = value
        return shown

    def _as_original(self, identity: Identity) -> Identity:
        """A global that was made local, or a local that was given its true scope, keeps all else."""
        return identity if identity in self.original.variables else identity._replace(home=())

    def _count_variables(self, model: str, shown: dict[Seen, Shown], visit: Stop) -> None:
        share = self.verdict.variables[model]
        for name, value in self.original.shown_at(visit).items():
            pair = visit.place, name
            if pair not in share.found and shows_anything(value):
                share.wanted.add(pair)
                if shows_anything(shown.get(Seen(name, 0))):
                    share.found.add(pair)

    def _fits(self, shown: dict[Seen, Shown], visit: Stop) -> bool:
        return all(
            _on_arrival(visit, name) == value or self._wrong_part(value, _truths(visit, name)) is None
            for name, value in shown.items()
        )

    def _disagreements(self, shown: dict[Seen, Shown], visit: Stop) -> dict[Seen, Path]:
        parts = {name: self._wrong_part(value, _truths(visit, name)) for name, value in shown.items()}
        return {name: path for name, path in parts.items() if path is not None}

    def _wrong_part(self, shown: Shown, truths: list[Shown]) -> Path | None:
        """Where the original has no value, or one of another shape, there is nothing to contradict."""
        if shown is None or shown in truths or any(type(truth) is not type(shown) for truth in truths):
            return None
        if type(shown) is int:
            widths = (32, 64, 16) if not self.rounding else (32, 64)
            fits = any(agrees(truth, shown, width, self.rounding) for truth in truths for width in widths)
            return None if fits else ()
        for index, member in enumerate(shown):
            path = self._wrong_part(member, [truth[index] if index < len(truth) else None for truth in truths])
            if path is not None:
                return (index, *path)
        return None

    def _report(self, model: str, stop: Stop, fault: Fault) -> None:
        fault.line, fault.stack, fault.models = stop.place.line, stack_text(stop), [model]
        fault.seed, fault.invocation = self.seed, self.invocation
        self.verdict.add(fault)

    def _report_phantom(self, model: str, stop: Stop, is_reached: bool) -> None:
        reason = "gets here only by other calls" if is_reached else "does not"
        self._report(model, stop, Fault(PHANTOM_STOP, f"the debugger stops here, but the original {reason}"))

    def _report_value(self, model: str, stop: Stop, seen: Seen, path: Path, shown: Shown, visit: Stop) -> None:
        name = seen.identity
        presenter, variable = Presenter(self.original.program.locations), self.original.variables[name]
        truth = _on_arrival(visit, seen)
        for index in path:
            shown, truth = shown[index], truth[index]
        actual = "garbage" if shown < 0 else presenter.text(variable, shown, path)
        expected = presenter.text(variable, truth, path)
        where = " in a caller's frame" * bool(seen.frame)
        message = f"`{presenter.name(variable, path)}`{where} shows {actual}, but in the original it is {expected}"
        self._report(model, stop, Fault(WRONG_VALUE, message, None, name.name, expected, actual))


def _on_arrival(visit: Stop, seen: Seen) -> Shown:
    """A global is in no frame of the original."""
    is_in_caller = seen.frame and seen.identity in visit.callers[-seen.frame]
    return (visit.callers[-seen.frame] if is_in_caller else visit.values).get(seen.identity)


def _truths(visit: Stop, seen: Seen) -> list[Shown]:
    return [_on_arrival(visit, seen), *visit.changes.get(seen.identity, ())]

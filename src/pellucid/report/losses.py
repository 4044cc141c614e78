"""Which pass took each variable's value, and by which change."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field
from enum import Enum

from pellucid.execute.locations import SourceLine
from pellucid.report.history import History, Stage
from pellucid.report.lines import stage_that_took
from pellucid.report.visibility import Binding, SourceVariable

MOST_BINDINGS = 32  # That are tried as the cause of one loss.


class Shown(Enum):
    FULLY = "shown"
    PARTLY = "partly"  # Only some members, or only in some copies of the line.
    NO = "lost"


Verdict = tuple[Shown, int]  # With the stage that lost the variable, or 0.


@dataclass
class Run:
    """Consecutive stops at which a variable shares one fate."""

    first: SourceLine
    last: SourceLine
    stops: int
    shown: Shown
    stage: int
    change: int | None  # The entry in that stage's diff.
    reason: str  # On the first of the stops.


@dataclass
class Fate:
    variable: SourceVariable
    runs: list[Run] = field(default_factory=list)
    vanished_in: int = 0  # For a variable none of whose lines is left: the stage that took the last.

    def stops(self, shown: Shown | None = None) -> int:
        return sum(run.stops for run in self.runs if shown is None or run.shown == shown)


def variable_fates(history: History) -> list[Fate]:
    """A variable is judged on the lines where the input shows it, as far as the result still stops there.

    All variables go down the lines together, so the cost follows the number of runs.
    """
    stages = history.stages
    fates = [Fate(variable) for variable in history.catalogue.variables]
    vanished: dict[int, int] = defaultdict(int)  # The variables on the lines that each stage took.
    lines: list[tuple[SourceLine, dict[Verdict, int]]] = []
    for place, judged in _judged_variables(history):
        if place in stages[-1].sight.stops:
            lines.append((place, _judge(stages, place, judged)))
        else:
            vanished[stage_that_took(stages, place)] |= judged
    for number, (shown, stage), first, last in _runs(lines):
        place = lines[first][0]
        identity = fates[number].variable.identity
        loss = history.losses.why(identity.name, identity.line, place.number) if stage else None
        change = _find_change(stages, stage, number, place) if stage else None
        run = Run(place, lines[last][0], last + 1 - first, shown, stage, change, loss.reason if loss else "")
        fates[number].runs.append(run)
    for stage, variables in sorted(vanished.items()):
        for number in _numbers_in(variables):
            fates[number].vanished_in = stage
    return sorted((fate for fate in fates if fate.runs or fate.vanished_in), key=lambda fate: fate.variable[0])


def _judged_variables(history: History) -> Iterator[tuple[SourceLine, int]]:
    """None is judged above its declaration, as at a loop's increment, which compilers put in the scope of the body."""
    declarations: dict[str, list[tuple[int, int]]] = defaultdict(list)
    below: dict[str, int] = defaultdict(int)
    for number, (place, _, function) in sorted(enumerate(history.catalogue.variables), key=lambda each: -each[1][0][1]):
        if function:
            declarations[place.file].append((place.number, number))
            below[place.file] |= 1 << number
    for place, stop in sorted(history.stages[0].sight.stops.items()):
        waiting = declarations[place.file]
        while waiting and waiting[-1][0] <= place.number:
            below[place.file] ^= 1 << waiting.pop()[1]
        yield place, stop.somewhere & ~below[place.file]


def _judge(stages: list[Stage], place: SourceLine, judged: int) -> dict[Verdict, int]:
    stops = [stage.sight.stops.get(place) for stage in stages]
    first, last = stages[0].sight.stops[place], stages[-1].sight.stops[place]
    lost = judged & ~last.somewhere
    cut = judged & first.showing(whole=True) & last.somewhere & last.hidden
    verdicts = {(Shown.FULLY, 0): judged & ~lost & ~cut}
    for shown, left in ((Shown.NO, lost), (Shown.PARTLY, cut)):
        for index in reversed(range(1, len(stages))):
            before = stops[index - 1]
            if left and before and (blamed := left & before.showing(whole=shown == Shown.PARTLY)):
                verdicts[shown, index] = blamed
                left ^= blamed
    return verdicts


def _runs(lines: list[tuple[SourceLine, dict[Verdict, int]]]) -> Iterator[tuple[int, Verdict, int, int]]:
    """Each run's variable and verdict, and the indices of its first and last line."""
    starts: dict[int, int] = {}
    for index, (place, verdicts) in enumerate(lines):
        before, after = (
            lines[other][1] if 0 <= other < len(lines) and lines[other][0].file == place.file else {}
            for other in (index - 1, index + 1)
        )
        for verdict, variables in verdicts.items():
            starts.update(dict.fromkeys(_numbers_in(variables & ~before.get(verdict, 0)), index))
            for number in _numbers_in(variables & ~after.get(verdict, 0)):
                yield number, verdict, starts[number], index


def _numbers_in(variables: int) -> Iterator[int]:
    while variables:
        number = variables.bit_length() - 1
        yield number
        variables ^= 1 << number


def _find_change(stages: list[Stage], stage: int, number: int, place: SourceLine) -> int | None:
    before = stages[stage - 1].sight
    bindings = before.bindings[number]
    end = bisect_right(bindings, Binding(before.stops[place].order, 0))
    latest = reversed(bindings[max(end - MOST_BINDINGS, 0) : end])
    return stages[stage].diff.cause((binding.id for binding in latest), place)

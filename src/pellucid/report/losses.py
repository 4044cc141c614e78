"""Which pass took each line's stop, and each variable's value."""

from dataclasses import dataclass, field

from pellucid.report.history import History, Stage
from pellucid.report.listing import Place
from pellucid.report.visibility import Shown, SourceVariable


@dataclass
class Run:
    """Consecutive stops at which a variable shares one fate. `stage` is the one that lost it, or 0."""

    first: Place
    last: Place
    shown: Shown
    stage: int
    stops: int = 1


@dataclass
class Fate:
    variable: SourceVariable
    function: str
    runs: list[Run] = field(default_factory=list)
    vanished_in: int = 0  # For a variable none of whose lines is left: the stage that took the last.

    def stops(self, shown: Shown | None = None) -> int:
        return sum(run.stops for run in self.runs if shown is None or run.shown == shown)


def vanished_lines(stages: list[Stage]) -> dict[Place, int]:
    """The lines of the input at which the result never stops, each with the stage that took its last stop."""
    gone = stages[0].stops.keys() - stages[-1].stops.keys()
    return {place: 1 + max(index for index, stage in enumerate(stages) if place in stage.stops) for place in gone}


def variable_fates(history: History) -> list[Fate]:
    """A variable is judged on the lines where the input shows it, as far as the result still stops there."""
    stages = history.stages
    vanished = vanished_lines(stages)
    first_stops = sorted(stages[0].stops.items())
    fates = []
    for variable, bit in sorted(history.catalogue.bits.items()):
        fate = Fate(variable, history.catalogue.functions[variable])
        previous: Run | None = None
        for place, stop in first_stops:
            if fate.function and place[0] == variable.file and place[1] < variable.line:
                continue  # Such as a loop's increment, which compilers put in the scope of the body.
            if place in vanished:
                fate.vanished_in = max(fate.vanished_in, vanished[place] if stop.somewhere & bit else 0)
            elif stop.somewhere & bit:
                previous = _extend(fate.runs, previous, place, *_judge(stages, place, bit))
            else:
                previous = None
        if fate.runs or fate.vanished_in:
            fates.append(fate)
    return fates


def _judge(stages: list[Stage], place: Place, bit: int) -> tuple[Shown, int]:
    final = stages[-1].stops[place].shows(bit)
    if final >= stages[0].stops[place].shows(bit):
        return Shown.FULLY, 0
    index = len(stages) - 1
    while place not in stages[index - 1].stops or stages[index - 1].stops[place].shows(bit) <= final:
        index -= 1
    return final, index


def _extend(runs: list[Run], run: Run | None, place: Place, shown: Shown, stage: int) -> Run:
    if run is not None and (run.first[0], run.shown, run.stage) == (place[0], shown, stage):
        run.last = place
        run.stops += 1
    else:
        runs.append(Run(place, place, shown, stage))
    return runs[-1]

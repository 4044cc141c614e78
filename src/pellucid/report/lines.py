"""What became of each source line that the input stops on."""

from collections.abc import Iterable
from typing import NamedTuple

from pellucid.execute.locations import InlinedCall, Lexical, SourceLine
from pellucid.report.history import Stage
from pellucid.report.listing import Row


class LineFate(NamedTuple):
    kind: str  # "stop", "idle" for a stop without code, "inlined" or "gone".
    stage: int  # The one that made it so, or 0.
    words: str  # They lead up to the stage's name.


def lines_inlined(function: Lexical, call: InlinedCall) -> list[SourceLine]:
    """The lines that inlined code stands for: those of the calls that led to it, and of the functions' heads."""
    callees = [*(each.scope.lexical.function for each in call.calls[1:]), function]
    calls = [SourceLine(each.scope.lexical.file, each.line) for each in call.calls]
    return calls + [SourceLine(callee.file, callee.line) for callee in callees]


def line_fates(stages: list[Stage], result: Iterable[Row]) -> dict[SourceLine, LineFate]:
    inlined = {place for copy in {row.inlined for row in result} if copy for place in lines_inlined(*copy)}
    last = stages[-1].sight.stops
    fates = {place: LineFate("stop", 0, "inlined" if place in inlined else "") for place in last}
    for place, stop in stages[0].sight.stops.items():
        if place not in last:
            stage = stage_that_took(stages, place)
            if place in inlined or (stop.calls and "inline" in stages[stage].name):
                fates[place] = LineFate("inlined", 0, "inlined")
            else:
                fates[place] = LineFate("gone", stage, "vanished in")
    for place, stop in last.items():
        if not stop.has_code and place in inlined:
            fates[place] = LineFate("idle", 0, "inlined")
        elif not stop.has_code:
            stops = [stage.sight.stops.get(place) for stage in stages]
            ends = [index + 1 for index, each in enumerate(stops) if each and each.has_code]
            fates[place] = LineFate("idle", max(ends, default=0), "no code since" if ends else "no code")
    return fates


def stage_that_took(stages: list[Stage], place: SourceLine) -> int:
    """For a line of the input at which the result never stops."""
    return 1 + max(index for index, stage in enumerate(stages) if place in stage.sight.stops)

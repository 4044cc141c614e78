"""Breakpoints on lines and functions, with conditions, hit counts and log messages."""

import operator
import re
from bisect import bisect_left
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Final, NamedTuple

from pellucid.adapter.execution import Moment, Time
from pellucid.adapter.expressions import Expression, is_true, parse
from pellucid.adapter.protocol import RequestError
from pellucid.adapter.scopes import View
from pellucid.adapter.sources import Sources
from pellucid.execute.locations import Locations, SourceLine
from pellucid.execute.values import text_of

_HIT_CONDITION: Final = re.compile(r"\s*(==?|[<>]=?|%|)\s*(\d{1,18})\s*(==\s*0\s*)?", re.ASCII)
_TESTS: Final[dict[str, Callable[[int, int], bool]]] = {
    "": operator.eq, "=": operator.eq, "==": operator.eq, "<": operator.lt, "<=": operator.le, ">": operator.gt,
    ">=": operator.ge, "%": lambda count, period: period > 0 and count % period == 0,
}  # fmt: skip
_IN_BRACES: Final = re.compile(r"\{([^{}]+)\}")
FUNCTIONS: Final = ("", -1)  # In place of a source, for the breakpoints on functions.

SourceKey = tuple[str, int]  # A path and a reference, as the client gave them.


class Wish(NamedTuple):
    """A breakpoint as the client asked for it."""

    line: int = 0
    function: str = ""
    condition: str = ""
    hit_condition: str = ""
    log_message: str = ""


@dataclass(eq=False)
class Breakpoint:
    identifier: int
    source: SourceKey
    wish: Wish
    places: list[SourceLine | str] = field(default_factory=list)  # Empty if it cannot be hit.
    message: str = "The shader has not been launched yet."
    condition: Expression | None = None
    times: dict[int, list[Time]] = field(default_factory=dict)  # Of its hits, by invocation.

    def is_due(self, moment: Moment) -> bool:
        """Counts a hit. One that is passed again after a step back counts once."""
        match = _HIT_CONDITION.fullmatch(self.wish.hit_condition)
        if not match:
            return True
        times = self.times.setdefault(moment.number, [])
        index = bisect_left(times, moment.time)
        if times[index : index + 1] != [moment.time]:
            times.insert(index, moment.time)
        return _TESTS[match[1]](index + 1, int(match[2]))


class Breakpoints:
    def __init__(self, say: Callable[[str], None]) -> None:
        self._say = say
        self._by_source: dict[SourceKey, list[Breakpoint]] = {}
        self._by_place: dict[SourceLine | str, list[Breakpoint]] = {}
        self._count = 0
        self._sources: Sources | None = None
        self._functions: set[str] = set()

    @property
    def is_any(self) -> bool:
        return bool(self._by_place)

    def attach(self, sources: Sources, locations: Locations) -> list[Breakpoint]:
        """Finds the places of those that were set before a launch."""
        self._sources = sources
        scopes = {point.scope for points in locations.points.values() for point in points if point.line}
        self._functions = {scope.lexical.function_name for scope in scopes if scope}
        everyone = [each for own in self._by_source.values() for each in own]
        for each in everyone:
            each.times.clear()
        self._place(everyone)
        return everyone

    def replace(self, source: SourceKey, wishes: list[Wish]) -> list[Breakpoint]:
        """One that stays keeps its id and its count."""
        old = {each.wish: each for each in self._by_source.get(source, [])}
        self._by_source[source] = new = []
        for wish in wishes:
            self._count += wish not in old
            new.append(old.pop(wish) if wish in old else Breakpoint(self._count, source, wish))
        self._place(new)
        return new

    def hits(self, moment: Moment, view: Callable[[Moment], View], is_forward: bool = True) -> list[int]:
        """Those that stop here. Going back, nothing is counted or logged."""
        if not (moment.is_fresh and moment.stop):
            return []
        scope, found = moment.stop.point.scope, []
        entered = self._by_place.get(scope.lexical.function_name, []) if moment.enters and scope else []
        for each in [*self._by_place.get(moment.stop.place.line, ()), *entered]:
            try:
                if each.condition and not is_true(each.condition(view(moment))):
                    continue
            except RequestError as error:
                self._say(f"The condition `{each.wish.condition}` cannot be tested here: {error.cause}.")
            if is_forward and not each.is_due(moment):
                continue
            if not each.wish.log_message:
                found.append(each.identifier)
            elif is_forward:
                self._say(_filled_in(each.wish.log_message, view(moment)))
        return found

    def _place(self, breakpoints: list[Breakpoint]) -> None:
        for each in breakpoints if self._sources else ():
            try:
                each.places, each.message = self._places_of(each)
            except RequestError as error:
                each.places, each.message = [], f"{error.cause[0].upper()}{error.cause[1:]}."
        self._by_place = {}
        for each in (each for own in self._by_source.values() for each in own):
            for place in each.places:
                self._by_place.setdefault(place, []).append(each)

    def _places_of(self, breakpoint: Breakpoint) -> tuple[list[SourceLine | str], str]:
        assert self._sources
        wish = breakpoint.wish
        breakpoint.condition = parse(wish.condition) if wish.condition.strip() else None
        if wish.hit_condition.strip() and not _HIT_CONDITION.fullmatch(wish.hit_condition):
            raise RequestError(f"`{wish.hit_condition}` is not a hit count such as 3, >=3 or %3")
        if breakpoint.source == FUNCTIONS:
            if wish.function not in self._functions:
                raise RequestError(f"the shader has no code of a function `{wish.function}`")
            return [wish.function], ""
        files = self._sources.find(*breakpoint.source)
        if not files:
            raise RequestError("the shader has no code from this file")
        number = min((line for file in files for line in file.lines if line >= wish.line), default=0)
        if not number or wish.line < 1:
            raise RequestError(f"there is no code at line {wish.line} or after it")
        notes = [f"Moved to line {number}, since line {wish.line} has no code."] * (number != wish.line)
        if files[0].has_changed and not breakpoint.source[1]:
            notes.append("The file has changed since the shader was compiled.")
        return [SourceLine(file.name, number) for file in files], " ".join(notes)


def _filled_in(message: str, view: View) -> str:
    def text(match: re.Match[str]) -> str:
        try:
            return text_of(parse(match[1])(view), depth=3)
        except RequestError as error:
            return f"<{error.cause}>"

    return _IN_BRACES.sub(text, message)

"""What one pass changed in the code."""

import re
from bisect import bisect_right
from collections import defaultdict
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property

from pellucid.execute.locations import SourceLine
from pellucid.report.listing import Row, Section
from pellucid.report.matching import RowMatcher

MOST_ROWS = 3000  # For one pass. Nobody reads more, and the page has to stay quick.
CONTEXT = 2
ID = re.compile(r"%\w+")

Entry = tuple[str, Row]  # The kind is "kept", "removed", "added", or "title" for the heading of a hunk.
Removal = tuple[SourceLine, int]  # With the index of its entry.
NOWHERE = SourceLine("", 0)


@dataclass
class Diff:
    entries: list[Entry] = field(default_factory=list)
    renumbers: bool = False  # It changed ids and nothing else.

    def count(self, kind: str) -> int:
        return sum(each == kind for each, _ in self.entries)

    def excerpt(self, wanted: Collection[int]) -> list[tuple[int, str, Row]]:
        """The first entries and those around the wanted ones, with their indices. A title marks each gap."""
        near = {index + step for index in wanted for step in range(-CONTEXT, CONTEXT + 1)}
        excerpt: list[tuple[int, str, Row]] = []
        title = Row("", "", "", None)
        for index, (kind, row) in enumerate(self.entries):
            if kind == "title":
                title = row
            if index < MOST_ROWS or index in near:
                if kind != "title" and excerpt[-1][0] != index - 1:
                    excerpt.append((-1, "title", title))
                excerpt.append((index, kind, row))
        return excerpt

    def cause(self, ids: Iterable[int], place: SourceLine) -> int | None:
        """The entry that takes away the first of these values, or a store to it, or else code just above `place`."""
        for number in ids:
            if number in self._removed_stores:
                return _last_up_to(self._removed_stores[number], place)
            if number in self._removed_values:
                return self._removed_values[number]
        return _last_up_to(self._removals, place) if self._removals else None

    @cached_property
    def _removals(self) -> list[Removal]:
        entries = enumerate(self.entries)
        return sorted((row.place or NOWHERE, index) for index, (kind, row) in entries if kind == "removed")

    @cached_property
    def _removed_values(self) -> dict[int, int]:
        rewritten = {row.id for kind, row in self.entries if kind == "added"} | {0}
        return {row.id: index for _, index in self._removals if (row := self.entries[index][1]).id not in rewritten}

    @cached_property
    def _removed_stores(self) -> dict[int, list[Removal]]:
        """By the variable that they write to."""
        roots: dict[int, int] = {}
        for _, row in self.entries:
            if row.id and row.pointer:
                roots[row.id] = roots.get(row.pointer, row.pointer)
        stores = defaultdict(list)
        for place, index in self._removals:
            row = self.entries[index][1]
            if row.pointer and not row.id:
                stores[roots.get(row.pointer, row.pointer)].append((place, index))
        return stores


def _last_up_to(removals: list[Removal], place: SourceLine) -> int:
    """The last before this line, since a stop comes before the line's own code."""
    return removals[max(bisect_right(removals, (place, -1)) - 1, 0)][1]


def compare(before: dict[int, Section], after: dict[int, Section]) -> Diff:
    old, new = ({key: [row.text for row in each.rows] for key, each in side.items()} for side in (before, after))
    if old == new:
        return Diff()
    if _differ_in_ids_alone(old.values(), new.values()):
        return Diff(renumbers=True)
    diff = Diff()
    # The code matters more than the declarations, which have the key 0.
    for key in sorted(after | before, key=lambda key: key == 0):
        if old.get(key) != new.get(key):
            matcher = RowMatcher(old.get(key, []), new.get(key, []))
            diff.entries += _entries(matcher, before.get(key), after.get(key))
    return diff


def _differ_in_ids_alone(old: Collection[list[str]], new: Collection[list[str]]) -> bool:
    return list(map(len, old)) == list(map(len, new)) and _without_ids(old) == _without_ids(new)


def _without_ids(sections: Iterable[list[str]]) -> str:
    numbers: dict[str, str] = {}
    return ID.sub(lambda match: numbers.setdefault(match[0], f"%{len(numbers)}"), "\n".join(map("\n".join, sections)))


def _entries(matcher: RowMatcher, before: Section | None, after: Section | None) -> Iterator[Entry]:
    old, new = (section.rows if section else [] for section in (before, after))
    title = next(section.title for section in (after, before) if section)
    for group in matcher.get_grouped_opcodes(CONTEXT):
        yield "title", Row("", "", title, None)
        for kind, old_start, old_end, new_start, new_end in group:
            if kind != "equal":
                yield from [("removed", row) for row in old[old_start:old_end]]
            yield from [("kept" if kind == "equal" else "added", row) for row in new[new_start:new_end]]

"""What one pass changed in the code."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field

from pellucid.report.listing import Row, Section
from pellucid.report.matching import RowMatcher

MOST_ROWS = 6000  # For one pass. Nobody reads more, and the page has to stay quick.
CONTEXT = 2
ID = re.compile(r"%\w+")


@dataclass
class Hunk:
    title: str
    rows: list[tuple[str, Row]]  # Each is "kept", "removed" or "added".


@dataclass
class Diff:
    hunks: list[Hunk] = field(default_factory=list)
    added: int = 0
    removed: int = 0
    omitted: int = 0
    renumbers: bool = False  # It changed ids and nothing else.


def compare(before: dict[int, Section], after: dict[int, Section]) -> Diff:
    if _texts(before) == _texts(after):
        return Diff()
    if _without_ids(before) == _without_ids(after):
        return Diff(renumbers=True)
    diff = Diff()
    room = MOST_ROWS
    # The code matters more than the declarations, which have the key 0.
    for key in sorted(after | before, key=lambda key: key == 0):
        title = (after.get(key) or before[key]).title
        for rows in _hunks(before[key].rows if key in before else [], after[key].rows if key in after else []):
            diff.added += sum(kind == "added" for kind, _ in rows)
            diff.removed += sum(kind == "removed" for kind, _ in rows)
            diff.omitted += max(len(rows) - room, 0)
            if room:
                diff.hunks.append(Hunk(title, rows[:room]))
                room = max(room - len(rows), 0)
    return diff


def _texts(sections: dict[int, Section]) -> list[str]:
    return [row.text for section in sections.values() for row in section.rows]


def _without_ids(sections: dict[int, Section]) -> str:
    numbers: dict[str, str] = {}
    return ID.sub(lambda match: numbers.setdefault(match[0], f"%{len(numbers)}"), "\n".join(_texts(sections)))


def _hunks(old: list[Row], new: list[Row]) -> Iterator[list[tuple[str, Row]]]:
    matcher = RowMatcher([row.text for row in old], [row.text for row in new])
    for group in matcher.get_grouped_opcodes(CONTEXT):
        rows: list[tuple[str, Row]] = []
        for kind, old_start, old_end, new_start, new_end in group:
            if kind != "equal":
                rows += [("removed", row) for row in old[old_start:old_end]]
            rows += [("kept" if kind == "equal" else "added", row) for row in new[new_start:new_end]]
        yield rows

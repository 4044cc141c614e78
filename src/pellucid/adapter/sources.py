"""Matches the source files that a module names with those on the disk and those in the editor."""

from itertools import takewhile
from operator import eq
from os.path import realpath
from pathlib import Path, PureWindowsPath
from typing import NamedTuple

from pellucid.execute.locations import Locations


class SourceFile(NamedTuple):
    name: str  # As the module has it.
    path: Path | None  # Of a file that has the same text, as far as the module can tell.
    text: str
    reference: int
    lines: list[int]  # Those with code, in order.
    has_changed: bool = False  # Whether a file of that name has another text.


class Sources:
    def __init__(self, locations: Locations, folders: list[Path]) -> None:
        lines: dict[str, set[int]] = {}
        for points in locations.points.values():
            for point in points:
                if point.line:
                    lines.setdefault(point.line.file, set()).add(point.line.number)
        self._locations = locations
        self._folders = folders
        self.files: dict[str, SourceFile] = {}
        for name, numbers in lines.items():
            self.named(name).lines.extend(sorted(numbers - {0}))

    def named(self, name: str) -> SourceFile:
        if name not in self.files:
            text, parts = self._locations.source_of(name), _parts(name)
            paths = [Path(name)] * Path(name).is_absolute()
            paths += [folder.joinpath(*parts[start:]) for start in range(len(parts)) for folder in self._folders]
            found = {path: own for path in paths if (own := _text_on_disk(path)) is not None}
            path = next((path for path, own in found.items() if not text or _lines(own) == _lines(text)), None)
            text = text or (found[path] if path else "")
            self.files[name] = SourceFile(name, path, text, len(self.files) + 1, [], bool(found) and not path)
        return self.files[name]

    def find(self, path: str, reference: int) -> list[SourceFile]:
        """The files that a client means. A module may have several names for one."""
        files = list(self.files.values())
        if reference > 0:
            return [each for each in files if each.reference == reference]
        if same := [each for each in files if each.path and realpath(each.path) == realpath(path.replace("\0", ""))]:
            return same
        # The editor may have the file in a place that was not searched, or have changed it.
        tail, own = _parts(path)[::-1], _text_on_disk(Path(path))
        likeness = {
            each.name: sum(takewhile(bool, map(eq, tail, _parts(each.name)[::-1])))
            for each in files
            if not each.path or own is None or _lines(own) == _lines(each.text)
        }
        best = [self.files[name] for name, count in likeness.items() if count and count == max(likeness.values())]
        for each in best:
            if own is not None and not each.path and (not each.text or _lines(own) == _lines(each.text)):
                self.files[each.name] = each._replace(path=Path(path), text=own, has_changed=False)
        return [self.files[each.name] for each in best]


def short_name(name: str) -> str:
    return "".join(_parts(name)[-1:]) or "source"


def _parts(name: str) -> tuple[str, ...]:
    """Splits at both kinds of slash, and leaves out the root."""
    path = PureWindowsPath(name)
    return path.parts[bool(path.anchor) :]


def _text_on_disk(path: Path) -> str | None:
    try:
        return path.read_text(encoding="utf-8", errors="replace") if path.is_file() else None
    except (OSError, ValueError):
        return None


def _lines(text: str) -> list[str]:
    return [line.rstrip() for line in text.removeprefix("\ufeff").rstrip("\0").rstrip().splitlines()]

"""Lines, paths, sources and breakpoints, in the form that one client asked for."""

from dataclasses import dataclass
from pathlib import Path
from urllib.parse import urlsplit

from pellucid.adapter.breakpoints import FUNCTIONS, Breakpoint, SourceKey
from pellucid.adapter.protocol import Json, argument
from pellucid.adapter.sources import SourceFile, Sources, short_name
from pellucid.execute.locations import SourceLine


def path_of(text: str) -> str:
    """From a path or a URI."""
    if not text.startswith("file:"):
        return text
    from urllib.request import url2pathname  # It is slow to import.

    return url2pathname(urlsplit(text).path)


def source_key(arguments: Json) -> SourceKey:
    source = argument(arguments, "source", dict)
    if (reference := argument(source, "sourceReference", int, 0)) > 0:
        return "", reference
    return path_of(argument(source, "path", str, source.get("name"))), 0


@dataclass(frozen=True)
class Conventions:
    line_shift: int = 0  # From our numbers, which start at 1, to the client's.
    first_column: int = 1
    uses_uris: bool = False

    @staticmethod
    def of(arguments: Json) -> "Conventions":
        return Conventions(
            argument(arguments, "linesStartAt1", bool, True) - 1,
            int(argument(arguments, "columnsStartAt1", bool, True)),
            argument(arguments, "pathFormat", str, "path") == "uri",
        )

    def source(self, file: SourceFile) -> Json:
        path = file.path or Path(file.name)
        found: Json = {"name": short_name(file.name), "path": path.absolute().as_uri() if self.uses_uris else str(path)}
        if file.path is None and file.text:
            found |= {"sourceReference": file.reference, "origin": "embedded in the module"}
        return found

    def place(self, sources: Sources, line: SourceLine | None) -> Json:
        if line is None:
            return {"line": 0, "column": 0}
        number = max(line.number, 1) + self.line_shift
        return {"source": self.source(sources.named(line.file)), "line": number, "column": self.first_column}

    def breakpoint(self, sources: Sources | None, breakpoint: Breakpoint) -> Json:
        found: Json = {"id": breakpoint.identifier, "verified": bool(breakpoint.places)}
        found |= {"message": breakpoint.message} if breakpoint.message else {}
        if not breakpoint.places:
            found["reason"] = "failed" if sources else "pending"
        if breakpoint.source == FUNCTIONS:
            return found
        if sources and breakpoint.places and isinstance(line := breakpoint.places[0], SourceLine):
            own = self.place(sources, line)
            # An editor would take the breakpoint out of the file that it was set in.
            is_elsewhere = "sourceReference" in own["source"] and not breakpoint.source[1]
            return found | {"line": own["line"]} | ({} if is_elsewhere else {"source": own["source"]})
        return found | {"line": breakpoint.wish.line + self.line_shift}

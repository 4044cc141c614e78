"""Makes a failing case small: fewer passes, fewer lines, simpler expressions."""

import re
import time
from collections.abc import Iterator
from dataclasses import replace

from generated.cases import Case
from generated.checks import Finding, UnfitError, find_fault


def shrink(case: Case, finding: Finding, seconds: float) -> tuple[Case, Finding]:
    """Cuts may break the program, but the checks refuse one that is invalid or undefined."""
    deadline = time.monotonic() + seconds
    cuts = [_fewer_passes, *([_fewer_statements, _simpler_expressions] if case.suffix == ".comp" else [_less_assembly])]
    previous = None
    while case != previous:
        previous = case
        for cut in cuts:
            position = 0
            while position < len(candidates := list(cut(case))) and time.monotonic() < deadline:
                try:
                    found = find_fault(candidates[position], finding.kind)
                except UnfitError:
                    found = None
                if found and found.kind == finding.kind:
                    case, finding = candidates[position], found
                else:
                    position += 1
    return case, finding


def _fewer_passes(case: Case) -> Iterator[Case]:
    for index in reversed(range(len(case.flags))):
        yield replace(case, flags=case.flags[:index] + case.flags[index + 1 :])


def _fewer_statements(case: Case) -> Iterator[Case]:
    """From the end, so that uses go before their declarations."""
    lines = case.source.splitlines(keepends=True)
    closings: list[int] = []
    for index in reversed(range(len(lines))):
        line = lines[index].strip()
        if line.startswith("}"):
            closings.append(index)
        elif line.endswith("{"):
            end = closings.pop()
            yield replace(case, source="".join(lines[:index] + lines[end + 1 :]))
            yield replace(case, source="".join(lines[:index] + lines[index + 1 : end] + lines[end + 1 :]))
        elif not line.startswith(("#", "layout")):
            yield replace(case, source="".join(lines[:index] + lines[index + 1 :]))


def _simpler_expressions(case: Case) -> Iterator[Case]:
    for found in re.finditer(r"^ +(\w+) \w+ = (.{24,});$", case.source, re.MULTILINE):
        yield replace(case, source=f"{case.source[: found.start(2)]}{found[1]}(ID){case.source[found.end(2) :]}")
    for found in re.finditer(r"if \((.{16,})\) \{$", case.source, re.MULTILINE):
        yield replace(case, source=f"{case.source[: found.start(1)]}ID < 2u{case.source[found.end(1) :]}")


def _less_assembly(case: Case) -> Iterator[Case]:
    lines = case.source.splitlines(keepends=True)
    yield from (
        replace(case, source=source)
        for pattern in (r".* Debug(Value|Declare) .*\n", r".*(DebugLine|OpLine) .*\n", r"OpStore %\w+_out .*\n")
        if (source := re.sub(pattern, "", case.source)) != case.source
    )
    for index in reversed(range(len(lines))):
        result = re.match(r"(%t\d+) = (OpFunctionCall)?", lines[index])
        rest = "".join(lines[:index] + lines[index + 1 :])
        if result and result[2]:
            yield replace(case, source=re.sub(rf"{result[1]}\b", "%u1", rest))
        elif lines[index].startswith("OpStore") or (
            result and not re.search(rf"{result[1]}\b", rest) and "Scope" not in lines[index]
        ):
            yield replace(case, source=rest)

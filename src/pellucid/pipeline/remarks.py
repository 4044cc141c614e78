"""--remarks: what passes did and did not do, in the form of a compiler's messages or as JSON."""

from __future__ import annotations

from pellucid.editing.editor import Remark
from pellucid.errors import printable


def distinct_remarks(remarks: list[Remark]) -> list[Remark]:
    """Each remark once, in source order. A pass that runs twice, or on two inlined copies, repeats itself."""
    distinct: dict[tuple[str, int, int, str], Remark] = {}
    for remark in remarks:
        file, line, column = place_of(remark)
        distinct.setdefault((file, line, column, remark.text), remark)
    return [distinct[key] for key in sorted(distinct, key=lambda key: (not key[0], key[:3]))]


def place_of(remark: Remark) -> tuple[str, int, int]:
    """File, line and column, or "", 0 and 0. Compilers that track no columns write 0, and editors count from 1."""
    line = remark.line
    if line is None or line.number == 0:
        return "", 0, 0
    return line.file or "<source>", line.number, max(line.column, 1)


def format_remarks(remarks: list[Remark], form: str, input_name: str) -> str:
    """One line for each. A remark with no place in the source is put down to the input."""
    format_one = _as_json if form == "json" else _as_text
    return "".join([format_one(remark, input_name) + "\n" for remark in distinct_remarks(remarks)])


def _as_text(remark: Remark, input_name: str) -> str:
    file, line, column = place_of(remark)
    place = f"{file}:{line}:{column}" if line else input_name
    return printable(f"{place}: remark: {remark.text} [{'missed: ' if remark.missed else ''}{remark.pass_name}]")


def _as_json(remark: Remark, input_name: str) -> str:
    import json

    file, line, column = place_of(remark)
    return json.dumps(
        {
            "input": input_name,
            "file": file or None,
            "line": line or None,
            "column": column or None,
            "pass": remark.pass_name,
            "missed": remark.missed,
            "message": remark.text,
        }
    )

"""Rows of code as HTML. There can be a hundred thousand, which is too many for a template."""

from collections.abc import Iterable
from functools import cache
from html import escape

from markupsafe import Markup

from pellucid.execute.locations import InlinedCall, Lexical, SourceLine
from pellucid.report.lines import lines_inlined
from pellucid.report.listing import Row


class RowMarkup:
    """`row_of` numbers the rows of the source."""

    def __init__(self, row_of: dict[SourceLine, int]) -> None:
        self._row_of = row_of
        self._calls = cache(self._rows_inlined)

    def code(self, rows: Iterable[Row]) -> Markup:
        return Markup("".join([self._code_row(row) for row in rows]))

    def diff(self, entries: Iterable[tuple[int, str, Row]], linked: set[int]) -> Markup:
        return Markup(
            "".join(
                f"<h3>{escape(row.operands)}</h3>"
                if kind == "title"
                else self._row(row, f" {kind}", f' id="change-{index}"' if index in linked else "")
                for index, kind, row in entries
            )
        )

    def _code_row(self, row: Row) -> str:
        if row.opcode == "OpLabel":
            return self._row(row, "", f' data-label="{row.id}"')
        calls = self._calls(*row.inlined) if row.inlined else ""
        return self._row(row, "" if row.opcode else " idle", f' data-calls="{calls}"' if calls else "")

    def _rows_inlined(self, function: Lexical, call: InlinedCall) -> str:
        return " ".join(str(self._row_of[place]) for place in lines_inlined(function, call) if place in self._row_of)

    def _row(self, row: Row, kind: str, attributes: str) -> str:
        if row.place and row.place in self._row_of:
            attributes += f' data-row="{self._row_of[row.place]}"'
        return (
            f'<div class="op{kind}"{attributes}><i>{row.place.number if row.place else ""}</i><var>{row.result}</var>'
            f"<code><b>{row.opcode}</b> {escape(row.operands, quote=False)}</code></div>\n"
        )

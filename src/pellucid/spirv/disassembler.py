"""A binary module to assembly text, as spirv-dis prints it."""

from __future__ import annotations

from pellucid.errors import printable_lines
from pellucid.hints import Final
from pellucid.spirv.grammar import generator_name
from pellucid.spirv.text.decoder import Line, decode
from pellucid.spirv.text.names import Names
from pellucid.spirv.text.structure import arrange
from pellucid.spirv.words import to_words

OPCODE_COLUMN: Final = 15
_FIRST_COMMENT_COLUMN: Final = 52
_LAST_SHARED_COLUMN: Final = 256
_GREY: Final = "1;30"
_RED: Final = "31"
_GREEN: Final = "32"
_YELLOW: Final = "33"
_BLUE: Final = "34"
_DEBUG_LINES: Final = {
    "OpString", "OpSource", "OpSourceContinued", "OpSourceExtension", "OpName", "OpMemberName", "OpModuleProcessed",
    "OpLine", "OpNoLine",
}  # fmt: skip


class Style:
    """What spirv-dis has options for."""

    def __init__(self) -> None:
        self.colours = False
        self.comments = False
        self.offsets = False
        self.nests = False
        self.reorders = False
        self.escapes = False  # Whether control characters in strings are spelt out, for a terminal.


def disassemble(
    data: bytes,
    raw_ids: bool = False,
    header: bool = True,
    indent: bool = True,
    keep_unknown: bool = False,
    style: Style | None = None,
) -> str:
    """Print a module, which need not be valid.

    With `keep_unknown`, an instruction that does not fit the grammar becomes an OpUnknown and not an error.
    Bytes of a string that are not UTF-8 become surrogates, so encode the text with "surrogateescape".
    """
    words = to_words(data)
    lines = decode(words, keep_unknown)
    names = Names()
    if not raw_ids:
        for line in lines:
            names.learn(line)
    column = OPCODE_COLUMN if indent else 0
    if style is None:
        rows = [format_line(line, names, column) for line in lines]
    else:
        printer = _Printer(style, names, column)
        rows = [
            printer.row(line) for line in (arrange(lines, style.reorders) if style.nests or style.reorders else lines)
        ]
    return (format_header(words) if header else "") + "".join(rows)


def format_header(words: list[int]) -> str:
    return (
        "; SPIR-V\n"
        f"; Version: {words[1] >> 16 & 0xFF}.{words[1] >> 8 & 0xFF}\n"
        f"; Generator: {generator_name(words[2] >> 16)}; {words[2] & 0xFFFF}\n"
        f"; Bound: {words[3]}\n"
        f"; Schema: {words[4]}\n"
    )


def format_line(line: Line, names: Names, column: int) -> str:
    assignment = f"%{names.of(line.result)} = " if line.result else ""
    operands = [" %" + names.of(operand) if isinstance(operand, int) else " " + operand for operand in line.operands]
    return assignment.rjust(column) + line.name + "".join(operands) + "\n"


class _Printer:
    def __init__(self, style: Style, names: Names, column: int) -> None:
        self._style = style
        self._names = names
        self._column = column
        self._titles: set[str] = set()
        self._decorations: dict[int, list[str]] = {}
        self._comment_column = 0  # Comments on neighbouring lines line up.

    def row(self, line: Line) -> str:
        style = self._style
        gap = "\n" if style.nests and line.name == "OpLabel" else ""
        text = self._text(line, style.colours)
        comments = self._comments(line)
        if not comments:
            self._comment_column = 0
        else:
            width = len((self._text(line, False) if style.colours else text).rpartition("\n")[2])
            column = (max(width + 2, self._comment_column, _FIRST_COMMENT_COLUMN) + 3) // 4 * 4
            self._comment_column = min(column, _LAST_SHARED_COLUMN)
            text += " " * (column - width) + "; " + ", ".join(comments)
        return (self._title(line) if style.comments else "") + gap + text + "\n"

    def _text(self, line: Line, colours: bool) -> str:
        result = f"%{self._names.of(line.result)}" if line.result else ""
        margin = " " * (self._column - (len(result) + 3 if result else 0))
        assignment = f"{_paint(result, _BLUE, colours)} = " if result else ""
        nesting = " " * line.indent if self._style.nests else ""
        return margin + assignment + nesting + " ".join([line.name, *self._operands(line.operands, colours)])

    def _operands(self, operands: list[int | str], colours: bool) -> list[str]:
        found = []
        for operand in operands:
            if isinstance(operand, int):
                found.append(_paint(f"%{self._names.of(operand)}", _YELLOW, colours))
            elif operand.startswith('"'):
                found.append(_paint(printable_lines(operand) if self._style.escapes else operand, _GREEN, colours))
            else:
                found.append(_paint(operand, _RED, colours and (operand[:1].isdigit() or operand[:1] == "-")))
        return found

    def _comments(self, line: Line) -> list[str]:
        found = [_paint(f"0x{4 * line.start:08x}", _GREY, self._style.colours)] if self._style.offsets else []
        target = line.operands[0] if line.operands else ""
        if self._style.comments and isinstance(target, int):
            if line.name == "OpName":
                found.append(f"id %{target}")
            elif line.name == "OpDecorate":
                text = " ".join(self._operands(line.operands[1:], False))
                self._decorations.setdefault(target, []).append(text.replace("\n", " ").replace("\r", " "))
        return found + self._decorations.get(line.result, [])

    def _title(self, line: Line) -> str:
        margin = " " * self._column
        if line.name == "OpFunction":
            return ("\n\n" if self._style.nests else "\n") + f"{margin}; Function {self._names.of(line.result)}\n"
        title = ""
        if line.name in _DEBUG_LINES:
            title = "Debug Information"
        elif "Decorat" in line.name:
            title = "Annotations"
        elif line.name.startswith("OpType") and line.result:
            title = "Types, variables and constants"
        if not title or title in self._titles:
            return ""
        self._titles.add(title)
        return f"\n{margin}; {title}\n"


def _paint(text: str, colour: str, is_on: bool) -> str:
    return f"\x1b[{colour}m{text}\x1b[0m" if is_on else text

"""Holds lines and columns against the embedded source text, which front ends do not always do.

spirv-val refuses a place that lies outside its file's text, and a debugger would show the wrong line.
"""

from __future__ import annotations

from pellucid.debuginfo.metadata import name_of, string_of
from pellucid.debuginfo.opcodes import Debug, Operand
from pellucid.hints import Final
from pellucid.ir.debug import Line
from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction
from pellucid.spirv.opcodes import Op
from pellucid.spirv.words import MOST_WORDS

_LONGEST_STRING: Final = 4 * (MOST_WORDS - 2) - 1  # In bytes.
# The operand that names the source. The line and the column follow it.
_SOURCE_OPERANDS: Final = {
    Debug.TYPEDEF: 2, Debug.TYPE_ENUM: 2, Debug.TYPE_COMPOSITE: 2, Debug.TYPE_MEMBER: 2, Debug.GLOBAL_VARIABLE: 2,
    Debug.FUNCTION_DECLARATION: 2, Debug.FUNCTION: 2, Debug.LOCAL_VARIABLE: 2, Debug.LEXICAL_BLOCK: 0,
    Debug.TYPE_TEMPLATE_PARAMETER: 3, Debug.TYPE_TEMPLATE_TEMPLATE_PARAMETER: 2, Debug.TYPE_TEMPLATE_PARAMETER_PACK: 1,
}  # fmt: skip


class _Text:
    def __init__(self, strings: list[Instruction]) -> None:
        self.last_string = strings[-1]
        self.lines = "".join([string_of(string) for string in strings]).removesuffix("\n").split("\n")
        self.count = len(self.lines)  # With the empty lines that are to be added.
        self.most = self.count + _LONGEST_STRING - _size(string_of(strings[-1])) - 1

    def has_column(self, number: int, column: int) -> bool:
        """A column may point just past the end of its line."""
        if column <= 1:
            return True
        line = self.lines[number - 1].removesuffix("\r") if number <= len(self.lines) else ""
        return column <= len(line) + 1 or column <= _size(line) + 1

    def mentions(self, number: int, name: str) -> bool:
        return 0 < number <= len(self.lines) and name in self.lines[number - 1]


class Places:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._strings: dict[Instruction, list[Instruction]] = {}  # The pieces of each DebugSource's text.
        self._newest: list[Instruction] = []
        self._texts: dict[Instruction, _Text | None] = {}

    def note_text(self, node: Instruction) -> None:
        """Call this on each DebugSource and DebugSourceContinued."""
        if node.opcode == Debug.SOURCE:
            self._newest = self._strings[node] = node.operands[1:2]
        else:
            self._newest.append(node.operands[0])

    def _text_of(self, source: Instruction) -> _Text | None:
        if source not in self._texts:
            strings = [string for string in self._strings.get(source) or [] if string.opcode == Op.STRING]
            self._texts[source] = _Text(strings) if any([string_of(string) for string in strings]) else None
        return self._texts[source]

    def fit_line(self, line: Line) -> Line | None:
        """After a `#line` directive the numbers can run past the text. They are right, so the text is lengthened."""
        if line.number == 0:
            return None
        text = self._text_of(line.source)
        if line.last_number < line.number or (text is not None and line.last_number > text.count):
            line.last_number = line.number
            line.last_column = line.column
        if text is not None:
            if line.number > text.most:
                return None
            text.count = max(text.count, line.number)
            if not text.has_column(line.number, line.column):
                line.column = line.last_column = 0
            elif not text.has_column(line.last_number, line.last_column):
                line.last_number = line.number
                line.last_column = line.column
        if line.last_number == line.number and line.last_column < line.column:
            line.last_column = line.column
        return line

    def fit_metadata(self) -> None:
        """Call this last. A line or a column that cannot be right becomes 0, which means unknown."""
        for node in self._module.debug.metadata:
            at = _SOURCE_OPERANDS.get(node.opcode, -1)
            text = None if at < 0 else self._text_of(node.operands[at])
            if text is not None:
                if node.opcode == Debug.TYPE_MEMBER:
                    text = self._find_file(node, text)
                self._fit_declaration(node.operands, at, text)
        for text in self._texts.values():
            if text is not None and text.count > len(text.lines):
                ending = string_of(text.last_string).removesuffix("\n")
                text.last_string.operands = [self._module.text(ending + "\n" * (text.count - len(text.lines) + 1))]

    def _find_file(self, member: Instruction, stated: _Text) -> _Text:
        """glslang gives a member the file that first uses its struct, with its line in the file that declares it."""
        name = name_of(member)
        number = member.operands[Operand.LINE].number
        if not stated.mentions(number, name):
            for source in self._strings:
                text = self._text_of(source)
                if text is not None and text.mentions(number, name):
                    member.operands[Operand.SOURCE] = source
                    return text
        return stated

    def _fit_declaration(self, operands: list[Instruction], at: int, text: _Text) -> None:
        number = operands[at + 1].number
        if number > text.count:
            operands[at + 1] = operands[at + 2] = self._module.unsigned(0)
        elif number and not text.has_column(number, operands[at + 2].number):
            operands[at + 2] = self._module.unsigned(0)


def _size(text: str) -> int:
    return len(text.encode("utf-8", "surrogateescape"))

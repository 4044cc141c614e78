"""Which words of an instruction are ids, literals and strings.

A layout is written one letter per operand: `T` result type, `R` result, `i` id, `l` literal word,
`s` string, `n` number as wide as the result type, `o` the opcode of an OpSpecConstantOp, and another
capital for an enumeration whose values bring operands of their own. What follows `?` is optional,
and what follows `*` repeats.
"""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.spirv import layout_tables as tables

ID: Final = 105
LITERAL: Final = 108
NUMBER: Final = 110
SPECIALIZED_OPCODE: Final = 111
STRING: Final = 115
FIRST_EXTENSION: Final = 512  # Extensions take their numbers from far above those of the core.


class Layout:
    def __init__(self, text: str) -> None:
        self.has_type = "T" in text
        self.has_result = "R" in text
        fixed, _, repeated = text.replace("T", "").replace("R", "").partition("*")
        self.required = len(fixed.partition("?")[0])
        self.fixed = [ord(letter) for letter in fixed if letter != "?"]
        self.repeated = [ord(letter) for letter in repeated]
        self.only_ids = not (fixed + repeated).strip("i?")


class LayoutTable:
    """Layouts by number, parsed on first use."""

    def __init__(self, packed: str) -> None:
        self.packed = packed
        self.parsed: dict[int, Layout] = {}
        self._low: list[Layout | None] = []  # The same by index, which is quicker.

    def find(self, number: int) -> Layout | None:
        if number >= FIRST_EXTENSION:
            return self._find(number)
        if not self._low:
            self._low = [None] * FIRST_EXTENSION
        layout = self._low[number]
        if layout is None:
            layout = self._low[number] = self._find(number)
        return layout

    def _find(self, number: int) -> Layout | None:
        layout = self.parsed.get(number)
        if layout is None:
            text = _look_up(self.packed, number)
            if text is None:
                return None
            layout = self.parsed[number] = Layout(text)
        return layout


def _look_up(packed: str, number: int) -> str | None:
    key = f" {number}:"
    start = packed.find(key)
    if start < 0:
        return None
    start += len(key)
    return packed[start : packed.find(" ", start)]


def instruction_class(opcode: int) -> str:
    """The grammar's class for a core opcode, such as "Arithmetic"; empty for an opcode that it lacks."""
    return _look_up(tables.CLASSES, opcode) or ""


CORE: Final = LayoutTable(tables.CORE)
GLSL: Final = LayoutTable(tables.GLSL)
OPENCL: Final = LayoutTable(tables.OPENCL)
DEBUG_INFO: Final = LayoutTable(tables.DEBUG_INFO)
OPENCL_DEBUG_INFO: Final = LayoutTable(tables.OPENCL_DEBUG_INFO)
SHADER_DEBUG_INFO: Final = LayoutTable(tables.SHADER_DEBUG_INFO)
DECORATIONS: Final = LayoutTable(tables.DECORATION)
PARAMETERS: Final = {ord(letter): LayoutTable(packed) for letter, packed in tables.PARAMETERS.items()}
MASKS: Final = [ord(letter) for letter in tables.MASK_LETTERS]
ALL_IDS: Final = Layout("*i")
ONE_LITERAL: Final = Layout("l")
LOOP_CONTROL: Final = Layout(tables.CORE.partition(" 246:ii")[2].partition(" ")[0])  # OpLoopMerge, after its labels.

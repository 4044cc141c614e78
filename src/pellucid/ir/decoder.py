"""Decodes the operands of one instruction at a time, and rejects those that are malformed."""

from __future__ import annotations

from pellucid.errors import InvalidModuleError
from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.ir.nodes import NO_TYPE, Function, Instruction, Type
from pellucid.spirv import layout as layouts
from pellucid.spirv.layout import Layout
from pellucid.spirv.limits import LARGEST_ID, past_limit
from pellucid.spirv.words import HEADER_WORDS, NOT_VALID, to_bytes

INVALID_ADVICE: Final = f"{NOT_VALID}\nRun `spirv-val` on it to confirm, then report it to the compiler that made it."


def opcode_name(opcode: int) -> str:
    from pellucid.spirv import grammar  # Only errors need names, and the grammar is large.

    return grammar.opcode_name(opcode)


class Decoder:
    def __init__(self, words: list[int]) -> None:
        self.module = Module()
        self.words = words
        self.table: list[Instruction | None] = []  # By id.
        self.start = HEADER_WORDS  # Of the instruction at hand.
        self.cursor = HEADER_WORDS
        self.end = HEADER_WORDS
        self.function: Function | None = None
        self.met_unknown_words = False

    def fail(self, cause: str) -> InvalidModuleError:
        place = f"at word {self.start}"
        function = self.function
        if function is not None:
            place += f', in function "{function.name}"' if function.name else f", in function %{function.id}"
        return InvalidModuleError(cause, place, INVALID_ADVICE)

    def blame(self, cause: str) -> InvalidModuleError:
        """An error whose sentence starts with the instruction's name."""
        return self.fail(f"{opcode_name(self.words[self.start] & 0xFFFF)} {cause}")

    def define(self, number: int, instruction: Instruction) -> None:
        if number == 0 or number >= self.module.bound:
            raise self.blame(f"defines %{number}, but ids run from 1 to below the bound, {self.module.bound}")
        if number >= len(self.table):
            if number > LARGEST_ID:
                raise past_limit(f"the id %{number}", str(LARGEST_ID), f"at word {self.start}")
            missing: list[Instruction | None] = [None]
            self.table.extend(missing * (min(2 * number + 64, LARGEST_ID + 1) - len(self.table)))
        if self.table[number] is not None:
            raise self.blame(f"defines %{number} a second time")
        self.table[number] = instruction
        instruction.id = number
        instruction.position = self.start
        instruction.serial = self.module.new_serial()

    def find(self, number: int) -> Instruction | None:
        return self.table[number] if number < len(self.table) else None

    def look_up(self, number: int) -> Instruction:
        found = self.find(number)
        if found is None:
            raise self.blame(f"uses %{number}, which nothing defines")
        return found

    def word(self) -> int:
        if self.cursor >= self.end:
            raise self.blame("has too few operands")
        self.cursor += 1
        return self.words[self.cursor - 1]

    def value(self) -> Instruction:
        return self.look_up(self.word())

    def result_type(self) -> Type:
        found = self.value()
        if not isinstance(found, Type):
            raise self.blame(f"needs a type where it has %{found.id}")
        return found

    def string(self) -> str:
        data = to_bytes(self.words[self.cursor : self.end])
        length = data.find(b"\0")
        if length < 0:
            raise self.blame("has a string without an end")
        self.cursor += length // 4 + 1
        return data[:length].decode("utf-8", "surrogateescape")

    def number(self, number_type: Type) -> int:
        """A literal as wide as its type, without the sign extension that narrow ones carry."""
        width = number_type.width
        if width == 32:
            return self.word()
        bits = 0
        for shift in range(0, width, 32):
            bits |= self.word() << shift
        return bits & ((1 << width) - 1)

    def finish(self) -> None:
        if self.cursor != self.end:
            raise self.blame("has too many operands")

    def operands(self, layout: Layout) -> list[Instruction]:
        """All the operands that are left."""
        found: list[Instruction] = []
        if layout.only_ids:
            count = self.end - self.cursor
            if count < layout.required:
                raise self.blame("has too few operands")
            if count > len(layout.fixed) and not layout.repeated:
                raise self.blame("has too many operands")
            for index in range(self.cursor, self.end):
                found.append(self.look_up(self.words[index]))
            self.cursor = self.end
        else:
            self._take(layout, found)
            self.finish()
        return found

    def _take(self, layout: Layout, found: list[Instruction]) -> None:
        for index in range(len(layout.fixed)):
            if index >= layout.required and self.cursor == self.end:
                return
            self._take_one(layout.fixed[index], found)
        while layout.repeated and self.cursor < self.end:
            for kind in layout.repeated:
                self._take_one(kind, found)

    def _take_one(self, kind: int, found: list[Instruction]) -> None:
        if kind == layouts.ID:
            found.append(self.value())
            return
        if kind == layouts.STRING:
            found.append(self.module.text(self.string()))
            return
        word = self.word()
        found.append(self.module.literal(word))
        if kind == layouts.LITERAL:
            return
        if kind == layouts.SPECIALIZED_OPCODE:
            inner = layouts.CORE.find(word)
            if inner is not None and (layouts.SPECIALIZED_OPCODE in inner.fixed or layouts.NUMBER in inner.fixed):
                raise self.blame("names an operation that it cannot do")
            self.take_or_copy(inner, found)
        elif kind in layouts.MASKS:
            while word:
                self.take_or_copy(layouts.PARAMETERS[kind].find(word & -word), found)
                word &= word - 1
        else:
            self.take_or_copy(layouts.PARAMETERS[kind].find(word), found)

    def take_or_copy(self, layout: Layout | None, found: list[Instruction]) -> None:
        if layout is None:
            self.copy_unknown(found)
        else:
            self._take(layout, found)

    def copy_unknown(self, found: list[Instruction]) -> None:
        """Takes the rest, whose meaning we do not know. A word that could be an id keeps that id alive."""
        while self.cursor < self.end:
            self.met_unknown_words = True
            if self.function is not None:
                self.function.frozen = True
            word = self.word()
            named = self.find(word)
            if named is not None and (named.block is None or named.block.function is self.function):
                found.append(named)
            else:
                found.append(self.module.literal(word))

    def statement(self, opcode: int, operands: list[Instruction]) -> Instruction:
        made = Instruction(opcode, NO_TYPE, operands)
        made.position = self.start
        return made

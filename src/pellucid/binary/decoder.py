"""Decodes the operands of one instruction at a time, and rejects those that are malformed."""

from __future__ import annotations

from pellucid.errors import InvalidModuleError
from pellucid.ir.debug import Line, Record, Scope
from pellucid.ir.module import Module
from pellucid.ir.nodes import NO_TYPE, Block, Function, Instruction, Type
from pellucid.spirv import layout as layouts
from pellucid.spirv.layout import Layout
from pellucid.spirv.limits import LARGEST_ID, past_limit
from pellucid.spirv.opcodes import Op
from pellucid.spirv.roles import Role, continues_another, is_core, opcode_name, role_of
from pellucid.spirv.words import HEADER_WORDS, INVALID_ADVICE, in_little_endian, word_at


class Decoder:
    """Where the reading stands. The parts of the reader share one."""

    def __init__(self, data: bytes) -> None:
        self.module = Module()
        self._data = in_little_endian(data)
        self.length = len(data) // 4  # In words.
        self.table: list[Instruction | None] = []  # By id.
        self.start = HEADER_WORDS  # Of the instruction at hand.
        self.cursor = HEADER_WORDS
        self.end = HEADER_WORDS
        self.function: Function | None = None
        self.block: Block | None = None
        self.line: Line | None = None
        self.scope: Scope | None = None
        self.pending_record: Record | None = None  # The ring that the next instruction takes.
        self.met_unknown_words = False
        self.met_continuation = False
        self.merges_constants = True
        self._starts = [0]  # By id, the word where it is defined.
        self._statements: list[Instruction] = []  # They have no id.
        self._statement_starts: list[int] = []

    def word_at(self, index: int) -> int:
        return word_at(self._data, index)

    def move_to(self, start: int) -> int:
        """Makes the instruction at this word the one at hand, and returns its opcode."""
        head = word_at(self._data, start)
        self.start = start
        self.cursor = start + 1
        self.end = start + (head >> 16)
        return head & 0xFFFF

    def start_of(self, node: Instruction) -> int:
        return self._starts[node.id]

    def comes_later(self, node: Instruction) -> bool:
        """Whether the node is defined by the instruction at hand, or after it."""
        return self._starts[node.id] >= self.start

    def places(self) -> dict[Instruction, int]:
        """The word where each instruction starts."""
        found = {node: self._starts[node.id] for node in self.table if node is not None}
        found.update(zip(self._statements, self._statement_starts))
        return found

    def fail(self, cause: str) -> InvalidModuleError:
        place = f"at word {self.start}"
        function = self.function
        if function is not None:
            place += f', in function "{function.name}"' if function.name else f", in function %{function.id}"
        return InvalidModuleError(cause, place, INVALID_ADVICE)

    def blame(self, cause: str) -> InvalidModuleError:
        """An error whose sentence starts with the instruction's name."""
        return self.fail(f"{opcode_name(word_at(self._data, self.start) & 0xFFFF)} {cause}")

    def define(self, number: int, instruction: Instruction) -> None:
        if number == 0 or number >= self.module.bound:
            raise self.blame(f"defines %{number}, but ids run from 1 to below the bound, {self.module.bound}")
        if number >= len(self.table):
            if number > LARGEST_ID:
                raise past_limit(f"the id %{number}", str(LARGEST_ID), f"at word {self.start}")
            missing: list[Instruction | None] = [None]
            self.table.extend(missing * (min(2 * number + 64, LARGEST_ID + 1) - len(self.table)))
            self._starts.extend([0] * (len(self.table) - len(self._starts)))
        if self.table[number] is not None:
            raise self.blame(f"defines %{number} a second time")
        self.table[number] = instruction
        instruction.id = number
        self._starts[number] = self.start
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
        return word_at(self._data, self.cursor - 1)

    def has_zero(self) -> bool:
        """Whether any word that is left is 0, which is no id."""
        for index in range(self.cursor, self.end):
            if word_at(self._data, index) == 0:
                return True
        return False

    def value(self) -> Instruction:
        return self.look_up(self.word())

    def result_type(self) -> Type:
        found = self.value()
        if not isinstance(found, Type):
            raise self.blame(f"needs a type where it has %{found.id}")
        return found

    def string(self) -> str:
        start = 4 * self.cursor
        end = self._data.find(b"\0", start, 4 * self.end)
        if end < 0:
            raise self.blame("has a string without an end")
        self.cursor = end // 4 + 1
        return self._data[start:end].decode("utf-8", "surrogateescape")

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
                found.append(self.look_up(word_at(self._data, index)))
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
        self._statements.append(made)
        self._statement_starts.append(self.start)
        return made

    def read_generic(self, opcode: int) -> Instruction:
        layout = layouts.CORE.find(opcode)
        if layout is None:
            return self._read_unknown(opcode)
        if not layout.has_result:
            self.met_continuation = self.met_continuation or continues_another(opcode)
            return self.statement(opcode, self.operands(layout))
        instruction = self.read_result() if layout.has_type else self.value()
        if opcode == Op.CONSTANT or opcode == Op.SPEC_CONSTANT:
            if not instruction.type.is_scalar or instruction.type.is_bool:
                raise self.blame(f"%{instruction.id} needs an integer or float type")
            instruction.number = self.number(instruction.type)
            self.finish()
        else:
            instruction.operands = self.operands(layout)
        return instruction

    def read_result(self) -> Instruction:
        result_type = self.result_type()
        instruction = self.value()
        if self.start_of(result_type) > self.start and not result_type.declared_forward:
            raise self.blame(f"uses the type %{result_type.id} before it is declared")
        instruction.type = result_type
        return instruction

    def _read_unknown(self, opcode: int) -> Instruction:
        self.met_unknown_words = True
        if self.function is not None:
            self.function.frozen = True
        instruction = self.statement(opcode, [])
        for index in range(self.cursor, min(self.cursor + 2, self.end)):
            result = self.find(word_at(self._data, index))
            if result is not None and self.start_of(result) == self.start:
                instruction = self.value() if index == self.start + 1 else self.read_result()
                break
        self.copy_unknown(instruction.operands)
        return instruction

    def check_forward_uses(self, user: Instruction) -> None:
        """Dominance says nothing about globals or unreachable code, where a value could else depend on itself."""
        for operand in user.operands:
            if self.comes_later(operand) and not self._may_refer_ahead(user, operand):
                raise self.blame(f"uses %{operand.id} before it is defined")

    def _may_refer_ahead(self, user: Instruction, operand: Instruction) -> bool:
        is_unknown = is_core(user.opcode) and role_of(user.opcode) == Role.UNKNOWN
        is_extended = user.opcode == Op.EXT_INST or user.opcode == Op.EXT_INST_WITH_FORWARD_REFS_KHR
        is_frozen = self.function is not None and self.function.frozen
        return is_unknown or is_extended or is_frozen or operand.opcode == Op.FUNCTION or operand.opcode == Op.LABEL

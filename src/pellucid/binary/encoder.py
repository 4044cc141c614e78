"""Encodes single instructions, chooses ids, and notes which globals the output refers to."""

from __future__ import annotations

import struct

from pellucid.errors import UnsupportedError
from pellucid.hints import Final
from pellucid.ir.debug import Line, current
from pellucid.ir.module import Module
from pellucid.ir.nodes import NO_TYPE, Instruction, Pseudo, Type
from pellucid.spirv import layout as layouts
from pellucid.spirv.opcodes import GLSL_BASE, Op
from pellucid.spirv.roles import is_glsl
from pellucid.spirv.words import MOST_WORDS, text_to_bytes, text_to_words, to_bytes

_PACKERS: Final = [struct.Struct(f"<{count}I").pack for count in range(5)]


class Encoder:
    def __init__(self, module: Module) -> None:
        self.module = module
        self.words: list[int] = []  # The section being written.
        self.names: list[bytes] = []
        self.annotations: list[int] = []
        self.referenced: list[Instruction] = []  # Module-level nodes, in the order met.
        self.line: Line | None = None  # The one in force.
        self._met: set[Instruction] = set()
        self._glsl: Instruction | None = None

    def new_id(self) -> int:
        self.module.bound += 1
        return self.module.bound - 1

    def id_of(self, node: Instruction) -> int:
        if node.block is not None:
            if node.id == 0:
                node.id = self.new_id()
            return node.id
        if node.opcode == Pseudo.LITERAL:
            return node.number
        if node not in self._met:
            self._met.add(node)
            self.referenced.append(node)
            if node.id == 0:
                node.id = self.new_id()
        return node.id

    def is_met(self, node: Instruction) -> bool:
        """Whether the output refers to this module-level node so far."""
        return node in self._met

    def section(self) -> list[int]:
        """Starts a list of words, which takes all that is written until the next one."""
        self.words = []
        return self.words

    def begin(self) -> int:
        self.words.append(0)
        return len(self.words) - 1

    def end(self, start: int, opcode: int) -> None:
        self.words[start] = _head(opcode, len(self.words) - start)

    def put_operands(self, operands: list[Instruction]) -> None:
        words = self.words
        for operand in operands:
            if operand.opcode == Pseudo.TEXT:
                words.extend(text_to_words(operand.name or ""))
            else:
                words.append(self.id_of(operand if operand.replacement is None else current(operand)))

    def put_number(self, bits: int, number_type: Type) -> None:
        width = number_type.width
        if width == 32:
            self.words.append(bits)
            return
        if number_type.signed and bits >> (width - 1):
            bits -= 1 << width
        for shift in range(0, width, 32):
            self.words.append(bits >> shift & 0xFFFFFFFF)

    def put(self, opcode: int, words: list[int]) -> None:
        start = self.begin()
        self.words.extend(words)
        self.end(start, opcode)

    def put_instruction(self, instruction: Instruction) -> None:
        words = self.words
        start = self.begin()
        opcode = instruction.opcode
        if instruction.type is not NO_TYPE:
            if instruction.type is not instruction:
                words.append(self.id_of(instruction.type))
            words.append(self.id_of(instruction))
        elif opcode != Op.STORE and _has_result_without_type(instruction):
            words.append(self.id_of(instruction))
        if is_glsl(opcode):
            if self._glsl is None:
                self._glsl = self.module.import_set("GLSL.std.450")
            words.append(self.id_of(self._glsl))
            words.append(opcode - GLSL_BASE)
            opcode = Op.EXT_INST
        elif opcode == Op.CONSTANT or opcode == Op.SPEC_CONSTANT:
            self.put_number(instruction.number, instruction.type)
        self.put_operands(instruction.operands)
        self.end(start, opcode)
        if instruction.name is not None or instruction.annotations is not None:
            self.describe(instruction)

    def describe(self, target: Instruction) -> None:
        """Writes the name and decorations of something that is being defined."""
        if target.name is not None:
            self.names.append(pack_text(Op.NAME, [self.id_of(target)], target.name))
        section = self.words
        self.words = self.annotations
        for annotation in target.annotations or []:
            start = self.begin()
            self.words.append(self.id_of(target))
            if annotation.member >= 0:
                self.words.append(annotation.member)
            self.words.append(annotation.kind)
            self.put_operands(annotation.operands)
            self.end(start, annotation.opcode)
        self.words = section

    def describe_members(self, struct_type: Type) -> None:
        for member, name in struct_type.member_names.items():
            self.names.append(pack_text(Op.MEMBER_NAME, [self.id_of(struct_type), member], name))

    def pack_source(self, instruction: Instruction) -> bytes:
        """An OpString, an OpSource or one of its kin. Long text never becomes a list of words."""
        words = self.section()
        if instruction.opcode == Op.STRING:
            words.append(self.id_of(instruction))
        operands = instruction.operands
        if instruction.name is not None or instruction.annotations is not None:
            self.describe(instruction)
        if operands[-1].opcode != Pseudo.TEXT:
            self.put_operands(operands)
            return to_bytes([_head(instruction.opcode, 1 + len(words)), *words])
        self.put_operands(operands[:-1])
        return pack_text(instruction.opcode, words, operands[-1].name or "")

    def set_core_line(self, line: Line | None) -> None:
        """Where only OpLine may stand: outside blocks, and among phis and variables."""
        if line is not None and not line.is_core:
            line = None
        if line is None:
            if self.line is not None and self.line.is_core:
                self.put(Op.NO_LINE, [])
                self.line = None
        elif not same_line(line, self.line):
            self.put(Op.LINE, [self.id_of(line.source), line.number, line.column])
            self.line = line


def pack_text(opcode: int, operands: list[int], text: str) -> bytes:
    """An instruction that ends in a string, with up to three words before that."""
    data = text_to_bytes(text)
    head = _head(opcode, 1 + len(operands) + len(data) // 4)
    return _PACKERS[1 + len(operands)](head, *operands) + data


def _head(opcode: int, length: int) -> int:
    if length > MOST_WORDS:
        raise UnsupportedError(f"an instruction of the result would take {length} words; SPIR-V allows {MOST_WORDS}")
    return length << 16 | opcode


def same_line(first: Line | None, second: Line | None) -> bool:
    if first is second:
        return True
    return (
        first is not None
        and second is not None
        and first.number == second.number
        and first.column == second.column
        and first.source is second.source
        and first.last_number == second.last_number
        and first.last_column == second.last_column
    )


def _has_result_without_type(instruction: Instruction) -> bool:
    layout = layouts.CORE.find(instruction.opcode)
    return layout is not None and layout.has_result

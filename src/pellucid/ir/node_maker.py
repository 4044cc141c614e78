"""The reader's first sweep: makes an empty node for each id, so that operands can refer ahead."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.ir.decoder import Decoder, opcode_name
from pellucid.ir.nodes import NO_TYPE, Block, Function, Instruction, Type
from pellucid.spirv import layout as layouts
from pellucid.spirv.layout import Layout
from pellucid.spirv.opcodes import Op
from pellucid.spirv.words import HEADER_WORDS

# The kind of an OpExtInstImport, kept in its `number`.
OTHER_SET: Final = 0
GLSL_SET: Final = 1
DEBUG_SET: Final = 2


class NodeMaker(Decoder):
    def __init__(self, words: list[int]) -> None:
        super().__init__(words)
        self.merges_constants = True
        self._unknown_starts: list[int] = []

    def classify_set(self, imported: Instruction, name: str) -> int:
        return GLSL_SET if name == "GLSL.std.450" else OTHER_SET

    def defines_nothing(self, number: int) -> bool:
        """Whether this instruction of the debug set becomes a location or a record, and so needs no node."""
        raise NotImplementedError

    def _make_nodes(self) -> None:
        words = self.words
        function: Function | None = None
        start = HEADER_WORDS
        while start < len(words):
            head = words[start]
            opcode = head & 0xFFFF
            self.start = start
            self.cursor = start + 1
            self.end = start = start + (head >> 16)
            if self.end == self.start:
                raise self.blame("has a length of zero words")
            if self.end > len(words):
                raise self.fail(
                    f"the module is cut short: {opcode_name(opcode)} needs {head >> 16} words,"
                    f" but only {len(words) - self.start} are left"
                )
            if opcode == Op.EXT_INST and head >> 16 > 4 and self._is_location_or_record():
                continue
            layout = layouts.CORE.find(opcode)
            if layout is None:
                self._unknown_starts.append(self.start)
            elif layout.has_result:
                self.cursor += int(layout.has_type)
                number = self.word()
                if opcode == Op.FUNCTION:
                    function = Function(NO_TYPE)
                    self.define(number, function)
                elif opcode == Op.LABEL:
                    if function is None:
                        raise self.blame("stands outside any function")
                    block = Block(function)
                    block.label.block = block
                    self.define(number, block.label)
                else:
                    self._make_node(opcode, layout, number)
        for start in self._unknown_starts:
            self._guess_result(start)
        self.merges_constants = self.merges_constants and not self._unknown_starts

    def _is_location_or_record(self) -> bool:
        imported = self.find(self.words[self.start + 3])
        return (
            imported is not None and imported.number == DEBUG_SET and self.defines_nothing(self.words[self.start + 4])
        )

    def _make_node(self, opcode: int, layout: Layout, number: int) -> None:
        if not layout.has_type and (Op.TYPE_VOID <= opcode <= Op.TYPE_PIPE or _declares_type(opcode)):
            self.define(number, Type(opcode, []))
            return
        node = Instruction(opcode, NO_TYPE, [])
        self.define(number, node)
        if opcode == Op.EXT_INST_IMPORT:
            name = self.string()
            node.operands.append(self.module.text(name))
            node.number = self.classify_set(node, name)

    def _guess_result(self, start: int) -> None:
        """An unknown instruction defines the id that nothing else does, if one stands where results do."""
        self.start = start
        operands = self.words[start + 1 : start + min(3, self.words[start] >> 16)]
        opcode = self.words[start] & 0xFFFF
        if len(operands) == 2 and isinstance(self.find(operands[0]), Type) and self._is_free(operands[1]):
            self.define(operands[1], Instruction(opcode, NO_TYPE, []))
        elif operands and self._is_free(operands[0]):
            self.define(operands[0], Type(opcode, []))

    def _is_free(self, number: int) -> bool:
        return 0 < number < self.module.bound and self.find(number) is None


def _declares_type(opcode: int) -> bool:
    if opcode < Op.TYPE_PIPE_STORAGE:
        return False
    return layouts.instruction_class(opcode) == "Type-Declaration" or opcode_name(opcode).startswith("OpType")

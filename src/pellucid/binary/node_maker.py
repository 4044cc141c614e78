"""The reader's first sweep: makes an empty node for each id, so that operands can refer ahead."""

from __future__ import annotations

from pellucid.binary.decoder import Decoder
from pellucid.debuginfo.opcodes import DEBUG_BASE, OPENCL_SET, SHADER_SET_PREFIX, is_location_or_record
from pellucid.debuginfo.versions import version_of
from pellucid.hints import Final
from pellucid.ir.nodes import NO_TYPE, Block, Function, Instruction, Type
from pellucid.spirv import layout as layouts
from pellucid.spirv.layout import Layout
from pellucid.spirv.opcodes import Op
from pellucid.spirv.roles import Role, opcode_name, role_of
from pellucid.spirv.words import HEADER_WORDS

# The kind of an OpExtInstImport, kept in its `number`.
OTHER_SET: Final = 0
GLSL_SET: Final = 1
DEBUG_SET: Final = 2


class NodeMaker:
    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._module = decoder.module
        self._unknown_starts: list[int] = []

    def make_nodes(self) -> None:
        decoder = self._decoder
        function: Function | None = None
        start = HEADER_WORDS
        while start < decoder.length:
            opcode = decoder.move_to(start)
            length = decoder.end - start
            start = decoder.end
            if length == 0:
                raise decoder.blame("has a length of zero words")
            if decoder.end > decoder.length:
                raise decoder.fail(
                    f"the module is cut short: {opcode_name(opcode)} needs {length} words,"
                    f" but only {decoder.length - decoder.start} are left"
                )
            if opcode == Op.EXT_INST and length > 4 and self._is_location_or_record():
                continue
            layout = layouts.CORE.find(opcode)
            if layout is None:
                self._unknown_starts.append(decoder.start)
            elif layout.has_result:
                decoder.cursor += int(layout.has_type)
                number = decoder.word()
                if opcode == Op.FUNCTION:
                    function = Function(NO_TYPE)
                    decoder.define(number, function)
                elif opcode == Op.LABEL:
                    if function is None:
                        raise decoder.blame("stands outside any function")
                    block = Block(function)
                    block.label.block = block
                    decoder.define(number, block.label)
                else:
                    self._make_node(opcode, layout, number)
        for start in self._unknown_starts:
            self._guess_result(start)
        decoder.merges_constants = decoder.merges_constants and not self._unknown_starts

    def _is_location_or_record(self) -> bool:
        decoder = self._decoder
        imported = decoder.find(decoder.word_at(decoder.start + 3))
        return (
            imported is not None
            and imported.number == DEBUG_SET
            and is_location_or_record(DEBUG_BASE + decoder.word_at(decoder.start + 4))
        )

    def _make_node(self, opcode: int, layout: Layout, number: int) -> None:
        decoder = self._decoder
        if not layout.has_type and role_of(opcode) == Role.TYPE:
            decoder.define(number, Type(opcode, []))
            return
        node = Instruction(opcode, NO_TYPE, [])
        decoder.define(number, node)
        if opcode == Op.EXT_INST_IMPORT:
            name = decoder.string()
            node.operands.append(self._module.text(name))
            node.number = self._classify_set(node, name)

    def _classify_set(self, imported: Instruction, name: str) -> int:
        debug = self._module.debug
        is_opencl = name == OPENCL_SET
        if not is_opencl and not name.startswith(SHADER_SET_PREFIX):
            return GLSL_SET if name == "GLSL.std.450" else OTHER_SET
        if debug.instruction_set is None:
            debug.instruction_set = imported
            debug.uses_literals = is_opencl
        elif not debug.uses_literals and version_of(imported) > version_of(debug.instruction_set):
            debug.instruction_set = imported  # Each version holds those before it.
        return DEBUG_SET if debug.uses_literals == is_opencl else OTHER_SET

    def _guess_result(self, start: int) -> None:
        """An unknown instruction defines the id that nothing else does, if one stands where results do."""
        decoder = self._decoder
        decoder.start = start
        operands = [decoder.word_at(start + at) for at in range(1, min(3, decoder.word_at(start) >> 16))]
        opcode = decoder.word_at(start) & 0xFFFF
        if len(operands) == 2 and isinstance(decoder.find(operands[0]), Type) and self._is_free(operands[1]):
            decoder.define(operands[1], Instruction(opcode, NO_TYPE, []))
        elif operands and self._is_free(operands[0]):
            decoder.define(operands[0], Type(opcode, []))

    def _is_free(self, number: int) -> bool:
        return 0 < number < self._module.bound and self._decoder.find(number) is None

"""Writes the metadata of the debug instruction set that is still wanted."""

from __future__ import annotations

from pellucid.binary.encoder import Encoder
from pellucid.debuginfo.metadata import Metadata
from pellucid.debuginfo.opcodes import DEBUG_BASE, Debug, Operand, is_metadata
from pellucid.debuginfo.versions import lowest_name
from pellucid.hints import Final
from pellucid.ir.debug import current
from pellucid.ir.nodes import Instruction
from pellucid.spirv.opcodes import Op

# Metadata that tools look for, though nothing refers to it.
_ROOTS: Final = {
    Debug.COMPILATION_UNIT, Debug.GLOBAL_VARIABLE, Debug.MACRO_DEFINITION, Debug.MACRO_UNDEFINITION, Debug.MODULE,
    Debug.IMPORTED_ENTITY, Debug.BUILD_IDENTIFIER, Debug.STORAGE_PATH, Debug.ENTRY_POINT,
}  # fmt: skip


class MetadataWriter:
    def __init__(self, encoder: Encoder) -> None:
        self.metadata = Metadata(encoder.module)
        self._module = encoder.module
        self._encoder = encoder
        self._written: set[Instruction] = set()
        self._void_id = 0
        self._set_id = 0

    def begin(self, opcode: int, result: int) -> int:
        """Begins any instruction of the debug set."""
        encoder = self._encoder
        if self._set_id == 0:
            instruction_set = self._module.debug.instruction_set
            assert instruction_set is not None
            self._set_id = encoder.id_of(instruction_set)
            self._void_id = encoder.id_of(self._module.void_type())
        start = encoder.begin()
        words = encoder.words
        words.append(self._void_id)
        words.append(result)
        words.append(self._set_id)
        words.append(opcode - DEBUG_BASE)
        return start

    def write(self) -> None:
        encoder = self._encoder
        debug = self._module.debug
        work = [
            node
            for node in debug.metadata
            if encoder.is_met(node) or (node.opcode in _ROOTS if debug.trims_metadata else node.pinned)
        ]
        for node in work:
            encoder.id_of(node)
        while work:
            for operand in self._operands_now(work.pop()):
                if is_metadata(operand.opcode) and not encoder.is_met(operand):
                    encoder.id_of(operand)
                    work.append(operand)
        kept: list[Instruction] = []
        continues = False
        for node in debug.metadata:
            if node.opcode != Debug.SOURCE_CONTINUED:
                continues = encoder.is_met(node)
            if continues:
                kept.append(node)
        for node in [node for node in kept if node.opcode == Debug.INFO_NONE] + kept:
            if node not in self._written:
                self._write_node(node)

    def set_name(self) -> str:
        """Call this once the metadata is written."""
        instruction_set = self._module.debug.instruction_set
        assert instruction_set is not None
        return lowest_name(instruction_set, list(self._written))

    def _write_node(self, node: Instruction) -> None:
        encoder = self._encoder
        operands = self._operands_now(node)
        looks_ahead = any(is_metadata(operand.opcode) and operand not in self._written for operand in operands)
        self._written.add(node)
        start = self.begin(node.opcode, encoder.id_of(node))
        encoder.put_operands(operands)
        has_form = looks_ahead and not self._module.debug.uses_literals
        encoder.end(start, Op.EXT_INST_WITH_FORWARD_REFS_KHR if has_form else Op.EXT_INST)
        if node.name is not None and not self._module.debug.trims_metadata:
            encoder.describe(node)

    def _operands_now(self, node: Instruction) -> list[Instruction]:
        """A function or global that is gone, or whose memory is no longer true, becomes DebugInfoNone."""
        operands = node.operands
        for index in range(len(operands)):
            operand = operands[index]
            if operand.erased or operand.misses_stores or operand.replacement is not None:
                operand = current(operand)
                is_untrue = (
                    operand.misses_stores and node.opcode == Debug.GLOBAL_VARIABLE and index == Operand.GLOBAL_MEMORY
                )
                operands = list(operands)
                operands[index] = self.metadata.none() if operand.erased or operand.block or is_untrue else operand
        return operands

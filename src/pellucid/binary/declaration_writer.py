"""Writes the types, constants and variables that the rest of the output refers to, each after those it needs."""

from __future__ import annotations

from pellucid.binary.encoder import Encoder
from pellucid.debuginfo.opcodes import is_metadata
from pellucid.ir.debug import current
from pellucid.ir.nodes import Instruction, Type
from pellucid.spirv.opcodes import Op
from pellucid.spirv.roles import is_core


class DeclarationWriter:
    def __init__(self, encoder: Encoder) -> None:
        self._encoder = encoder
        self._opened: set[Instruction] = set()  # Those whose needs have been looked at.
        self._written: set[Instruction] = set()
        self.order: list[Instruction] = []  # The same.
        self._announced: set[Instruction] = set()  # The pointers that have their OpTypeForwardPointer.

    def write(self, by_use: bool) -> None:
        """They go in the module's order. With `by_use`, only variables and what is pinned do."""
        encoder = self._encoder
        listed = [item for item in encoder.module.globals if not item.erased and not is_remark(item)]
        for item in listed:
            if item.pinned or item.opcode == Op.VARIABLE:
                encoder.id_of(item)
        done = 0
        while done < len(encoder.referenced):
            for needed in _needs(encoder.referenced[done]):
                encoder.id_of(needed)
            done += 1
        if by_use:
            present = set(listed)
            listed = [item for item in listed if item.pinned or item.opcode == Op.VARIABLE]
            listed += [item for item in encoder.referenced if item in present]
        for item in listed:
            if encoder.is_met(item) and item not in self._written:
                self._write_with_needs(item)
        encoder.set_core_line(None)

    def _write_with_needs(self, root: Instruction) -> None:
        """Passes add and change globals in any order."""
        encoder = self._encoder
        stack = [root]
        while stack:
            item = stack[-1]
            if item not in self._opened:
                self._opened.add(item)
                if isinstance(item, Type) and item.declared_forward:
                    self._announce(item)  # spirv-val looks into the pointee of any other, and may refuse a cast.
                for needed in reversed(_needs(item)):
                    if needed in self._written or not _is_declaration(needed):
                        continue
                    if isinstance(needed, Type) and needed.declared_forward and isinstance(item, Type):
                        self._announce(needed)
                    elif needed not in self._opened:
                        stack.append(needed)
                continue
            stack.pop()
            if item not in self._written:
                self._written.add(item)
                self.order.append(item)
                encoder.set_core_line(item.line)
                encoder.put_instruction(item)
                if isinstance(item, Type) and item.member_names:
                    encoder.describe_members(item)

    def _announce(self, pointer: Type) -> None:
        if pointer not in self._announced:
            self._announced.add(pointer)
            self._encoder.put(Op.TYPE_FORWARD_POINTER, [self._encoder.id_of(pointer), pointer.storage])


def _is_declaration(node: Instruction) -> bool:
    opcode = node.opcode
    is_elsewhere = opcode == Op.FUNCTION or opcode == Op.STRING or opcode == Op.EXT_INST_IMPORT
    return not is_elsewhere and node.block is None and not is_metadata(opcode) and not is_remark(node)


def _needs(node: Instruction) -> list[Instruction]:
    """The ids that the definition of a module-level node refers to."""
    if not is_core(node.opcode):
        return []
    found = [current(operand) for operand in node.operands if is_core(operand.opcode)]
    if node.type is not node and is_core(node.type.opcode):
        found.append(node.type)
    if node.annotations is not None:
        for annotation in node.annotations:
            found.extend([current(operand) for operand in annotation.operands if is_core(operand.opcode)])
    return found


def is_remark(item: Instruction) -> bool:
    """Whether this is a global extended instruction without a value. Nothing semantic needs one."""
    is_extended = item.opcode == Op.EXT_INST or item.opcode == Op.EXT_INST_WITH_FORWARD_REFS_KHR
    return is_extended and item.type.opcode == Op.TYPE_VOID

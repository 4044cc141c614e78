"""Drops a value as soon as it loses its last use, so that what comes next sees true use counts."""

from __future__ import annotations

from pellucid.analysis.effects import is_removable
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Instruction
from pellucid.spirv.opcodes import Op


def discard_if_unused(editor: Editor, value: Instruction) -> None:
    """Also discards the operands that this leaves unused. Variables wait for `remove_dead_code`."""
    if value.use_count or value.block is None:
        return
    dying = [value]
    while dying:
        value = dying.pop()
        if not (value.use_count or value.erased or value.opcode == Op.VARIABLE) and is_removable(value, editor.memory):
            editor.discard(value)
            for operand in value.operands:
                if operand.use_count == 0 and operand.block is not None:
                    dying.append(operand)

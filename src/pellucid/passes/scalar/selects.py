"""Simplifications of selects that hold for many opcodes or depend on each component, and so are not rules."""

from __future__ import annotations

from pellucid.analysis.folding import constant_lanes
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Instruction
from pellucid.semantics.evaluation import is_componentwise
from pellucid.spirv.opcodes import Op


def select_to_shuffle(editor: Editor, select: Instruction) -> bool:
    """A constant vector of conditions says where each component comes from."""
    truths = constant_lanes(select.operands[0])
    if len(truths) < 2:
        return False
    indices = [editor.module.literal(index if truth else index + len(truths)) for index, truth in enumerate(truths)]
    editor.rewrite(select, Op.VECTOR_SHUFFLE, select.operands[1:] + indices)
    return True


def fold_into_select(editor: Editor, instruction: Instruction, select: Instruction) -> bool:
    """`f(p ? 1 : 2)` becomes `p ? f(1) : f(2)`. Requires: every other operand is a constant."""
    condition = select.operands[0]
    if not (select.operands[1].is_constant and select.operands[2].is_constant) or instruction.annotations is not None:
        return False
    if not is_componentwise(instruction.opcode) or select.type.count != instruction.type.count:
        return False
    operands = [condition]
    for arm in select.operands[1:]:
        constants = [arm if operand is select else operand for operand in instruction.operands]
        folded = editor.folder.compute(instruction.opcode, instruction.type, constants)
        if folded is None:
            return False
        operands.append(folded)
    editor.rewrite(instruction, Op.SELECT, operands)
    return True

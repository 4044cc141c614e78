"""Removes casts between signed and unsigned. Most integer instructions take and give either."""

from __future__ import annotations

from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Instruction
from pellucid.passes.scalar.rules.operators import IGNORE_OPERAND_SIGNS
from pellucid.spirv.enums import Decoration
from pellucid.spirv.opcodes import Op


def is_sign_cast(value: Instruction) -> bool:
    if value.opcode != Op.BITCAST or value.annotations is not None:
        return False
    source = value.operands[0].type
    return source.is_integer and value.type.is_integer and source.width == value.type.width


def skip_sign_casts(editor: Editor, instruction: Instruction) -> bool:
    """Reads the operands of casts in their place."""
    # How a relaxed integer is extended depends on its type.
    if instruction.opcode not in IGNORE_OPERAND_SIGNS or instruction.has(Decoration.RELAXED_PRECISION):
        return False
    if not any([is_sign_cast(operand) for operand in instruction.operands]):
        return False
    operands = [operand.operands[0] if is_sign_cast(operand) else operand for operand in instruction.operands]
    editor.rewrite(instruction, instruction.opcode, operands)
    return True


def absorb_sign_cast(editor: Editor, cast: Instruction) -> bool:
    """Turns a cast into the instruction that it casts, if nothing else needs that one."""
    source = cast.operands[0]
    if source.use_count != 1 or source.block is not cast.block or source.annotations is not None:
        return False
    opcode = source.opcode
    gives_either = opcode == Op.CONVERT_F_TO_S or (opcode in IGNORE_OPERAND_SIGNS and opcode != Op.U_CONVERT)
    if not gives_either or not is_sign_cast(cast):
        return False
    editor.rewrite(cast, opcode, list(source.operands))
    return True

"""Says which texel offsets are constant. HLSL compilers cannot tell before inlining, and Vulkan needs to know."""

from __future__ import annotations

from pellucid.analysis.flow import instructions_of
from pellucid.editing.editor import Editor
from pellucid.hints import Final
from pellucid.ir.nodes import Function, Instruction, Pseudo
from pellucid.spirv.enums import ImageOperands
from pellucid.spirv.layout import instruction_class
from pellucid.spirv.opcodes import Op

# How many operands each of the bits below Offset puts before it.
_EARLIER_OPERANDS: Final = {ImageOperands.BIAS: 1, ImageOperands.LOD: 1, ImageOperands.GRAD: 2}


def mark_constant_offsets(editor: Editor, function: Function) -> None:
    """Turns each Offset image operand that is a constant into ConstOffset.

    Debug info is untouched.
    """
    for access in instructions_of(function):
        if instruction_class(access.opcode) == "Image":
            _mark(editor, access)


def _mark(editor: Editor, access: Instruction) -> None:
    operands = access.operands
    at = next((at for at, operand in enumerate(operands) if operand.opcode == Pseudo.LITERAL), -1)
    mask = operands[at].number if at >= 0 else 0
    if mask & (ImageOperands.OFFSET | ImageOperands.CONST_OFFSET) == ImageOperands.OFFSET:
        offset = operands[at + 1 + sum([count for bit, count in _EARLIER_OPERANDS.items() if mask & bit])]
        if offset.is_constant and offset.opcode != Op.UNDEF:
            constant_mask = mask ^ ImageOperands.OFFSET ^ ImageOperands.CONST_OFFSET
            editor.set_operand(access, at, editor.module.literal(constant_mask))

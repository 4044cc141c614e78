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
GATHERS: Final = {Op.IMAGE_GATHER, Op.IMAGE_DREF_GATHER, Op.IMAGE_SPARSE_GATHER, Op.IMAGE_SPARSE_DREF_GATHER}


def mark_constant_offsets(editor: Editor, function: Function) -> None:
    """Turns each Offset image operand that is a constant into ConstOffset.

    Debug info is untouched.
    """
    for access in instructions_of(function):
        at, offset = _offset_of(access)
        if offset is not None and _is_constant(offset):
            mask = access.operands[at].number ^ ImageOperands.OFFSET ^ ImageOperands.CONST_OFFSET
            editor.set_operand(access, at, editor.module.literal(mask))


def forbidden_offset(access: Instruction) -> Instruction | None:
    """An offset that is computed at run time. Without maintenance8, Vulkan allows that only for a gather."""
    offset = _offset_of(access)[1]
    return None if offset is None or _is_constant(offset) or access.opcode in GATHERS else offset


def _is_constant(offset: Instruction) -> bool:
    return offset.block is None and offset.opcode != Op.UNDEF and offset.opcode != Op.FUNCTION_PARAMETER


def _offset_of(access: Instruction) -> tuple[int, Instruction | None]:
    """Where the mask of image operands stands, and the Offset among them."""
    operands = access.operands if instruction_class(access.opcode) == "Image" else []
    for at, mask in enumerate(operands):
        if mask.opcode == Pseudo.LITERAL:
            if mask.number & (ImageOperands.OFFSET | ImageOperands.CONST_OFFSET) == ImageOperands.OFFSET:
                return at, operands[at + 1 + sum([n for bit, n in _EARLIER_OPERANDS.items() if mask.number & bit])]
            break
    return 0, None

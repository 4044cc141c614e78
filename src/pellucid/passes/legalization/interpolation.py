"""Points the InterpolateAt instructions at their inputs. HLSL compilers give them the input's value."""

from __future__ import annotations

from pellucid.analysis.flow import instructions_of
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Function, Instruction
from pellucid.spirv.enums import StorageClass
from pellucid.spirv.kinds import is_interpolation, rearranges
from pellucid.spirv.opcodes import Op


def fix_interpolation(editor: Editor, function: Function) -> None:
    """Interpolates the input that a value was loaded from. Swizzles and constructors are applied to the result.

    Requires: the value no longer passes through local variables or calls.
    Debug info: the new instructions belong to the interpolation's line.
    """
    work = [instruction for instruction in instructions_of(function) if is_interpolation(instruction.opcode)]
    while work:
        interpolation = work.pop()
        value = interpolation.operands[0]
        if value.type.is_pointer:
            continue
        pointer = _input_of(editor, interpolation, value)
        if pointer is not None:
            editor.set_operand(interpolation, 0, pointer)
        elif value.is_constant:
            editor.replace(interpolation, value)
        elif rearranges(value.opcode) and not value.operands[0].type.is_aggregate:
            operands = list(value.operands)
            for index, operand in enumerate(operands):
                if operand.type.is_float:
                    rest = interpolation.operands[1:]
                    operands[index] = editor.insert(interpolation, interpolation.opcode, operand.type, [operand, *rest])
                    work.append(operands[index])
            editor.rewrite(interpolation, value.opcode, operands)
        else:
            editor.remark(interpolation, "an interpolation stays illegal, since its operand is no input", missed=True)


def _input_of(editor: Editor, anchor: Instruction, value: Instruction) -> Instruction | None:
    module = editor.module
    wanted = value.type
    path: list[Instruction] = []
    # A lane is picked after interpolating, since drivers differ on pointers into vectors.
    while value.opcode == Op.COPY_OBJECT or (
        value.opcode == Op.COMPOSITE_EXTRACT and not value.operands[0].type.is_vector
    ):
        path = value.operands[1:] + path
        value = value.operands[0]
    if value.opcode != Op.LOAD or value.operands[0].type.storage != StorageClass.INPUT:
        return None
    if not path:
        return value.operands[0]
    indices = [module.unsigned(index.number) for index in path]
    return editor.insert(
        anchor, Op.ACCESS_CHAIN, module.pointer_type(StorageClass.INPUT, wanted), [value.operands[0], *indices]
    )

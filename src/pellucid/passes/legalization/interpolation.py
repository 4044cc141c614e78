"""Points the InterpolateAt instructions at their inputs. HLSL compilers give them the input's value."""

from __future__ import annotations

from pellucid.analysis.flow import instructions_of
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Function, Instruction
from pellucid.spirv.enums import StorageClass
from pellucid.spirv.kinds import is_interpolation, rearranges
from pellucid.spirv.opcodes import Op


def interpolates_value(instruction: Instruction) -> bool:
    return is_interpolation(instruction.opcode) and not instruction.operands[0].type.is_pointer


def fix_interpolation(editor: Editor, function: Function, may_choose: bool = False) -> None:
    """Interpolates the input that a value was loaded from. Swizzles, constructors and selects apply to the result.

    If it `may_choose`, a phi of inputs becomes a phi of pointers, which the caller has to resolve.
    Requires: the value no longer passes through local variables or calls.
    Debug info: the new instructions belong to the interpolation's line.
    """
    work = [instruction for instruction in instructions_of(function) if interpolates_value(instruction)]
    while work:
        interpolation = work.pop()
        value = interpolation.operands[0]
        pointer = _input_of(editor, interpolation, value)
        if may_choose and value.opcode == Op.PHI:
            pointer = _merged_input(editor, value)
        if pointer is not None:
            editor.set_operand(interpolation, 0, pointer)
        elif value.is_constant:
            editor.replace(interpolation, value)
        elif (rearranges(value.opcode) or value.opcode == Op.SELECT) and not value.operands[0].type.is_aggregate:
            operands = list(value.operands)
            for index, operand in enumerate(operands):
                if operand.type.is_float:
                    rest = interpolation.operands[1:]
                    operands[index] = editor.insert(interpolation, interpolation.opcode, operand.type, [operand, *rest])
                    work.append(operands[index])
            editor.rewrite(interpolation, value.opcode, operands)


def _merged_input(editor: Editor, phi: Instruction) -> Instruction | None:
    """A phi of pointers to the inputs that `phi` merges, if it merges nothing else."""
    phis = [phi]
    seen = {phi}
    for merge in phis:
        for value in merge.operands:
            if value.opcode == Op.PHI and value not in seen:
                seen.add(value)
                phis.append(value)
            elif value.opcode != Op.PHI and value.opcode != Op.UNDEF and not _is_input(_whole_of(value)[0]):
                return None
    nowhere = editor.module.undefined(editor.module.pointer_type(StorageClass.INPUT, phi.type))
    twins = {merge: editor.add_phi(merge.parent, nowhere.type, [nowhere] * len(merge.operands)) for merge in phis}
    for merge in phis:
        for index, value in enumerate(merge.operands):
            pointer = twins.get(value) or _input_of(editor, merge.parent.predecessors[index].terminator, value)
            editor.set_operand(twins[merge], index, pointer or nowhere)
    return twins[phi]


def _whole_of(value: Instruction) -> tuple[Instruction, list[Instruction]]:
    """What a value is a member of. A lane is picked after interpolating: drivers differ on pointers into vectors."""
    path: list[Instruction] = []
    while value.opcode == Op.COPY_OBJECT or (
        value.opcode == Op.COMPOSITE_EXTRACT and not value.operands[0].type.is_vector
    ):
        path = value.operands[1:] + path
        value = value.operands[0]
    return value, path


def _is_input(value: Instruction) -> bool:
    return value.opcode == Op.LOAD and value.operands[0].type.storage == StorageClass.INPUT


def _input_of(editor: Editor, anchor: Instruction, value: Instruction) -> Instruction | None:
    module = editor.module
    whole, path = _whole_of(value)
    if not _is_input(whole):
        return None
    operands = [whole.operands[0], *[module.unsigned(index.number) for index in path]]
    pointer_type = module.pointer_type(StorageClass.INPUT, value.type)
    return editor.insert(anchor, Op.ACCESS_CHAIN, pointer_type, operands) if path else operands[0]

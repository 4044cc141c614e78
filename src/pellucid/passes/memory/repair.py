"""Mends SSA form after a change of branches."""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order, instructions_of
from pellucid.analysis.merging import can_merge
from pellucid.editing.editor import Editor
from pellucid.ir.module import Module
from pellucid.ir.nodes import NO_TYPE, Block, Function, Instruction, Type
from pellucid.ir.pointers import is_access_chain
from pellucid.passes.memory.promote import promote
from pellucid.spirv.enums import StorageClass
from pellucid.spirv.opcodes import Op


def restore_dominance(editor: Editor, function: Function) -> None:
    """Gives phis to each value that no longer dominates a use. On the new paths it is undefined.

    Requires: on every path that really runs, the value is still computed before the use.
    """
    blocks_in_order(function)
    holders: dict[Instruction, Instruction] = {}
    work = instructions_of(function)
    work.reverse()
    while work:
        user = work.pop()
        for index in range(len(user.operands)):
            value = user.operands[index]
            home = value.block
            if home is None:
                continue
            place: Block = user.parent.predecessors[index] if user.opcode == Op.PHI else user.parent
            if home is place or not place.reachable or home.dominates(place):
                continue
            anchor = place.terminator if user.opcode == Op.PHI else user
            if _can_repeat(editor, value):
                mended = editor.insert(anchor, value.opcode, value.type, list(value.operands))
                work.append(editor.derive(mended, [value]))
            else:
                holder = _holder(editor, function, value, holders)
                mended = editor.insert(anchor, Op.LOAD, holder.type.element, [holder])
                if mended.type is not value.type:
                    mended = editor.insert(anchor, _conversion(value.type), value.type, [mended])
            editor.set_operand(user, index, mended)
    promote(editor, function, list(holders.values()))


def _can_repeat(editor: Editor, value: Instruction) -> bool:
    """Pointers and images cannot go through a phi, so they are made again where they are used."""
    if is_access_chain(value) and value.type.storage != StorageClass.PHYSICAL_STORAGE_BUFFER:
        return True  # Even variable pointers may not point to everything, such as a matrix.
    if value.opcode == Op.LOAD and value.operands[0].type.storage != StorageClass.UNIFORM_CONSTANT:
        return False  # The memory may have changed.
    is_tied = value.opcode == Op.PHI or value.opcode == Op.FUNCTION_CALL
    return not is_tied and not can_merge(editor.module, value.type)


def _holder(
    editor: Editor, function: Function, value: Instruction, holders: dict[Instruction, Instruction]
) -> Instruction:
    holder = holders.get(value)
    if holder is None:
        held = value
        if editor.module.is_storage_only(value.type) and value.type.opcode != Op.TYPE_MATRIX:
            held = editor.insert_after(value, _conversion(value.type), _widened(editor.module, value.type), [value])
        holder = holders[value] = editor.add_local(function, held.type)
        editor.insert_after(held, Op.STORE, NO_TYPE, [holder, held])
    return holder


def _conversion(narrow: Type) -> int:
    return Op.F_CONVERT if narrow.is_float else Op.S_CONVERT


def _widened(module: Module, narrow: Type) -> Type:
    scalar = module.float_type(32) if narrow.is_float else module.integer_type(32, True)
    return module.vector_type(scalar, narrow.count) if narrow.is_vector else scalar

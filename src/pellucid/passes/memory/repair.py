"""Mends SSA form after a change of branches."""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order, instructions_of
from pellucid.ir.editor import Editor
from pellucid.ir.nodes import NO_TYPE, Block, Function, Instruction
from pellucid.passes.memory.locals import can_merge
from pellucid.passes.memory.promote import promote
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
                mended.annotations = value.annotations
                work.append(mended)
            else:
                mended = editor.insert(anchor, Op.LOAD, value.type, [_holder(editor, function, value, holders)])
            editor.set_operand(user, index, mended)
    promote(editor, function, list(holders.values()))


def _can_repeat(editor: Editor, value: Instruction) -> bool:
    """Pointers and images cannot go through a phi, so they are made again where they are used."""
    is_tied = value.opcode == Op.PHI or value.opcode == Op.FUNCTION_CALL
    return not is_tied and not can_merge(editor.module, value.type)


def _holder(
    editor: Editor, function: Function, value: Instruction, holders: dict[Instruction, Instruction]
) -> Instruction:
    holder = holders.get(value)
    if holder is None:
        holder = holders[value] = editor.add_local(function, value.type)
        editor.insert_after(value, Op.STORE, NO_TYPE, [holder, value])
    return holder

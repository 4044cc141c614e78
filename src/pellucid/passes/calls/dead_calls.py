"""Removes the calls that were not inlined, and that nothing needs."""

from __future__ import annotations

from pellucid.analysis.calls import CallOrder, root_functions
from pellucid.analysis.effects import is_removable
from pellucid.analysis.flow import blocks_in_order
from pellucid.analysis.loops import is_finite
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Function, Instruction
from pellucid.ir.pointers import root_of
from pellucid.spirv.opcodes import Op


def remove_dead_calls(editor: Editor) -> None:
    """Removes each call whose value is unused, of a function that surely returns and writes only its own locals.

    Debug info: a variable bound to the value becomes unavailable.
    """
    idle: set[Instruction] = set()
    for function in CallOrder(editor.module, root_functions(editor.module)).bottom_up:
        if function.use_count and _is_idle(editor, function, idle):
            idle.add(function)
            for call in list(function.users()):
                if call.opcode == Op.FUNCTION_CALL and not call.use_count and not call.parent.function.frozen:
                    editor.erase(call)


def _is_idle(editor: Editor, function: Function, idle: set[Instruction]) -> bool:
    if function.frozen or not function.blocks:
        return False
    for block in blocks_in_order(function):
        if (block.in_cycle and block.loop is None) or (block.continue_target is not None and not is_finite(block)):
            return False
        if not (block.successors or block.returns or block.terminator.opcode == Op.UNREACHABLE):
            return False
        for instruction in block.instructions()[:-1]:
            if instruction.opcode == Op.STORE:
                root = root_of(instruction.operands[0])
                if root.opcode != Op.VARIABLE or root.block is None or editor.memory.is_volatile(instruction):
                    return False
            elif instruction.opcode == Op.FUNCTION_CALL:
                if instruction.operands[0] not in idle:
                    return False
            elif not is_removable(instruction, editor.memory):
                return False
    return True

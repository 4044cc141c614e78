"""Moves the instructions that end an invocation into functions of their own."""

from __future__ import annotations

from pellucid.analysis.calls import CallOrder, callee_of
from pellucid.analysis.flow import blocks_in_order
from pellucid.editing.edges import terminate
from pellucid.editing.editor import Editor
from pellucid.editing.globals import add_function
from pellucid.ir.nodes import Function
from pellucid.passes.calls.inline import calls_in
from pellucid.spirv.opcodes import Op


def wrap_kills(editor: Editor) -> None:
    """In each function that a continue construct calls, replaces a kill with a call that kills, so it can be inlined.

    Debug info: the call takes the kill's line.
    """
    module = editor.module
    calls = [call for function in module.bodies() for call in calls_in(blocks_in_order(function), False)]
    called = CallOrder(module, [callee_of(call.instruction) for call in calls if call.in_continue]).bottom_up
    wrappers: dict[int, Function] = {}
    for function in called:
        for block in [] if function.frozen else blocks_in_order(function):
            kill = block.terminator
            is_wrapper = len(function.blocks) == 1 and block.first is kill
            if (kill.opcode == Op.KILL or kill.opcode == Op.TERMINATE_INVOCATION) and not is_wrapper:
                if kill.opcode not in wrappers:
                    wrappers[kill.opcode] = add_function(editor, module.function_type(module.void_type(), []))
                    terminate(editor, wrappers[kill.opcode].blocks[0], kill.opcode, [], [])
                editor.insert(kill, Op.FUNCTION_CALL, module.void_type(), [wrappers[kill.opcode]])
                if function.type.opcode == Op.TYPE_VOID:
                    terminate(editor, block, Op.RETURN, [], [])
                else:
                    terminate(editor, block, Op.RETURN_VALUE, [module.undefined(function.type)], [])

"""Removes the parameters that a function never uses, and the result that no caller does."""

from __future__ import annotations

from pellucid.analysis.calls import is_only_called, named_at_module_level, root_functions
from pellucid.editing.editor import Editor
from pellucid.editing.variables import retire
from pellucid.ir.nodes import Function, Instruction
from pellucid.spirv.enums import Decoration
from pellucid.spirv.opcodes import Op


def trim_signatures(editor: Editor) -> None:
    """For the functions that stay called. What computed the arguments and the result is left for dead code removal.

    Debug info: a parameter that goes is unavailable. The function's debug type still describes the source.
    """
    module = editor.module
    called = [function for function in module.bodies() if function.use_count and is_only_called(function)]
    fixed: set[Instruction] = {*root_functions(module), *named_at_module_level(module)} if called else set()
    for function in called:
        calls = list(function.users())
        if function in fixed or function.frozen or any([call.parent.function.frozen for call in calls]):
            continue
        changes = editor.changes
        _drop_parameters(editor, function, calls)
        if function.type.opcode != Op.TYPE_VOID and not any([call.use_count for call in calls]):
            _drop_result(editor, function, calls)
        if editor.changes != changes:
            function.signature = module.function_type(function.type, [each.type for each in function.parameters])


def _drop_parameters(editor: Editor, function: Function, calls: list[Instruction]) -> None:
    kept = [index for index, parameter in enumerate(function.parameters) if parameter.use_count]
    if len(kept) == len(function.parameters):
        return
    for call in calls:
        editor.rewrite(call, call.opcode, [function, *[call.operands[index + 1] for index in kept]])
    for parameter in function.parameters:
        if not parameter.use_count:
            retire(editor, parameter)
    function.parameters = [function.parameters[index] for index in kept]


def _drop_result(editor: Editor, function: Function, calls: list[Instruction]) -> None:
    function.type = editor.module.void_type()
    editor.undecorate(function, Decoration.RELAXED_PRECISION)
    for block in function.blocks:
        if not block.erased and block.terminator.opcode == Op.RETURN_VALUE:
            editor.rewrite(block.terminator, Op.RETURN, [])
    for call in calls:
        editor.insert(call, call.opcode, function.type, list(call.operands))
        editor.discard(call)

"""Trims what entry points take in and give out."""

from __future__ import annotations

from pellucid.editing.editor import Editor
from pellucid.editing.globals import set_interface
from pellucid.ir.module import VERSION_1_4, EntryPoint
from pellucid.ir.nodes import Instruction, Type
from pellucid.ir.pointers import is_access_chain
from pellucid.passes.interface.retyping import reshape_variable, struct_with_members, variant_of
from pellucid.passes.module.interfaces import matters_unused, variables_used_by
from pellucid.spirv.enums import ExecutionModel, StorageClass
from pellucid.spirv.opcodes import Op


def remove_unused_interface_variables(editor: Editor) -> None:
    """Makes each entry point list exactly the variables that it uses and has to list. The variables themselves stay.

    Those that act by being listed count as used. With --preserve-interface it only adds. Debug info is untouched.
    """
    module = editor.module
    for entry in module.entry_points:
        needed = {
            variable: None
            for variable in variables_used_by(module, entry)
            if module.version >= VERSION_1_4 or variable.type.storage in (StorageClass.INPUT, StorageClass.OUTPUT)
        }
        kept = [
            variable
            for variable in entry.interface
            if variable in needed or editor.options.preserves_interface or _acts_unused(variable, entry)
        ]
        set_interface(editor, entry, list(dict.fromkeys([*kept, *needed])))


def _acts_unused(variable: Instruction, entry: EntryPoint) -> bool:
    if variable.type.storage == StorageClass.OUTPUT:
        return len(variable.operands) > 1 and variable.opcode == Op.VARIABLE  # Its initializer is what comes out.
    return entry.model == ExecutionModel.FRAGMENT and matters_unused(variable)


def remove_dead_input_components(editor: Editor) -> None:
    """Cuts the elements and members after the last one used from the arrays and structs that a vertex shader reads.

    The inputs of later stages stay, since they have to match the stage before.
    Debug info: an input that was cut stays listed, without memory.
    """
    module = editor.module
    vertex_entries = [entry for entry in module.entry_points if entry.model == ExecutionModel.VERTEX]
    if editor.options.preserves_interface or not vertex_entries:
        return
    of_later_stages = {
        variable
        for entry in module.entry_points
        if entry.model != ExecutionModel.VERTEX
        for variable in entry.interface
    }
    for variable in module.variables():
        whole = variable.type.element
        if variable.type.storage == StorageClass.INPUT and whole.is_aggregate and variable not in of_later_stages:
            count = _count_needed(variable)
            if count < whole.count:
                reshape_variable(editor, variable, module.pointer_type(StorageClass.INPUT, _cut(editor, whole, count)))


def _count_needed(variable: Instruction) -> int:
    count = 1
    for user in variable.users():
        is_known = is_access_chain(user) and len(user.operands) > 1 and user.operands[1].is_constant
        if not is_known or user.parent.function.frozen:
            return variable.type.element.count
        count = max(count, user.operands[1].number + 1)
    return count


def _cut(editor: Editor, whole: Type, count: int) -> Type:
    if whole.opcode == Op.TYPE_ARRAY:
        return variant_of(editor, whole, [whole.element, editor.module.unsigned(count)])
    return struct_with_members(editor, whole, whole.operands, list(range(count)))

"""Turns accesses to parts of a local variable into whole loads and stores, so that it can be promoted."""

from __future__ import annotations

from pellucid.analysis.merging import is_variable_pointer
from pellucid.editing.editor import Editor
from pellucid.hints import Final
from pellucid.ir.nodes import Function, Instruction, Type
from pellucid.ir.pointers import accesses_of, derived_pointers, indices_of, is_fixed_path, root_of, type_at
from pellucid.passes.memory.locals import locals_of
from pellucid.spirv.opcodes import Op

_MOST_ELEMENTS: Final = 4096


def convert_access_chains(editor: Editor, function: Function) -> None:
    """Converts each variable that is only loaded and stored, at constant indices or at any index of a vector.

    Debug info: unchanged, since the memory holds the same values at each stop.
    """
    for variable in locals_of(function):
        if 0 < variable.type.element.count <= _MOST_ELEMENTS and any(user.type.is_pointer for user in variable.users()):
            accesses = accesses_of(variable)
            if all(_can_convert(editor, variable, access) for access in accesses):
                for access in accesses:
                    _convert(editor, variable, access)
                for pointer in derived_pointers(variable):
                    editor.discard(pointer)


def _can_convert(editor: Editor, variable: Instruction, access: Instruction) -> bool:
    if access.opcode != Op.LOAD and (access.opcode != Op.STORE or root_of(access.operands[1]) is variable):
        return False
    whole = variable.type.element
    indices = indices_of(access.operands[0])
    # A dynamic extract or insert costs no more than the chain and its access; one nested in another would.
    picks_component = whole.is_vector and len(indices) == 1 and indices[0].opcode != Op.CONSTANT
    if not (picks_component or is_fixed_path(whole, indices)) or editor.memory.is_volatile(access):
        return False
    part = type_at(whole, indices)
    return (access.opcode == Op.LOAD or access.operands[1].type is part) and not is_variable_pointer(
        editor.module, part
    )


def _convert(editor: Editor, variable: Instruction, access: Instruction) -> None:
    indices = indices_of(access.operands[0])
    if not indices:
        editor.set_operand(access, 0, variable)
        return
    whole_type: Type = variable.type.element
    whole = editor.insert(access, Op.LOAD, whole_type, [variable])
    is_dynamic = indices[0].opcode != Op.CONSTANT
    path = indices if is_dynamic else [editor.module.literal(index.number) for index in indices]
    if access.opcode == Op.LOAD:
        editor.rewrite(access, Op.VECTOR_EXTRACT_DYNAMIC if is_dynamic else Op.COMPOSITE_EXTRACT, [whole, *path])
        return
    part = access.operands[1]
    if is_dynamic:
        changed = editor.insert(access, Op.VECTOR_INSERT_DYNAMIC, whole_type, [whole, part, *path])
    else:
        changed = editor.insert(access, Op.COMPOSITE_INSERT, whole_type, [part, whole, *path])
    editor.rewrite(access, Op.STORE, [variable, changed])

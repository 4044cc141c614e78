"""The two cases of promotion that need no phis, for variables that may stay in memory otherwise."""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order, is_available, number_instructions
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Function, Instruction
from pellucid.ir.pointers import accesses_of, is_load_or_store_through, root_of
from pellucid.passes.memory.locals import drop_copies, drop_idle_store, keep_sampled_images_local, locals_of
from pellucid.spirv.opcodes import Op


def forward_single_stores(editor: Editor, function: Function) -> None:
    """In a variable with one whole store, replaces each whole load that the store dominates.

    Debug info: a variable with no load left becomes that value. Any other stays in memory, and declared.
    """
    number_instructions(function)
    for variable in locals_of(function):
        accesses = accesses_of(variable)
        writes = [access for access in accesses if access.opcode != Op.LOAD]
        if len(writes) + len(variable.operands) != 2 or not _are_plain(editor, variable, writes + accesses):
            continue
        drop_copies(editor, variable)
        if writes and writes[0].operands[0] is not variable:
            continue
        store = writes[0] if writes else variable
        for load in accesses:
            is_whole = load.opcode == Op.LOAD and load.operands[0] is variable and load.type is store.operands[1].type
            if is_whole and is_available(store, load):
                editor.replace(load, store.operands[1])
        _erase_if_unread(editor, variable)
    keep_sampled_images_local(editor, function)


def forward_within_blocks(editor: Editor, function: Function) -> None:
    """Replaces each whole load of a local variable whose value an earlier access of the same block gives.

    Debug info: a variable with no load left becomes its values. Any other keeps its stores, and stays declared.
    """
    variables = [variable for variable in locals_of(function) if _is_tracked(editor, variable)]
    tracked = set(variables)
    for variable in variables:
        drop_copies(editor, variable)
    for block in blocks_in_order(function):
        known: dict[Instruction, Instruction] = {}
        for access in block.instructions():
            pointer = access.operands[0] if access.opcode == Op.LOAD or access.opcode == Op.STORE else None
            if pointer is None or pointer not in tracked:
                if access.opcode == Op.STORE or access.opcode == Op.FUNCTION_CALL:
                    for operand in access.operands:
                        known.pop(root_of(operand), None)
            elif access.opcode == Op.STORE:
                if known.get(pointer) is access.operands[1]:
                    drop_idle_store(editor, access)
                else:
                    known[pointer] = access.operands[1]
            elif pointer in known and known[pointer].type is access.type:
                editor.replace(access, known[pointer])
            else:
                known[pointer] = access
    for variable in variables:
        _erase_if_unread(editor, variable)


def _is_tracked(editor: Editor, variable: Instruction) -> bool:
    return _are_plain(
        editor, variable, [access for access in accesses_of(variable) if access.opcode != Op.FUNCTION_CALL]
    )


def _are_plain(editor: Editor, variable: Instruction, accesses: list[Instruction]) -> bool:
    for access in accesses:
        stores_pointer = access.opcode == Op.STORE and root_of(access.operands[1]) is not variable
        if not (stores_pointer or is_load_or_store_through(access)) or editor.memory.is_volatile(access):
            return False
    return True


def _erase_if_unread(editor: Editor, variable: Instruction) -> None:
    if all(user.opcode == Op.STORE for user in variable.users()):
        for store in list(variable.users()):
            editor.erase(store)
        editor.erase(variable)

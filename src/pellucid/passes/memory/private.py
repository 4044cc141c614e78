"""Passes over Private variables."""

from __future__ import annotations

from pellucid.analysis.calls import is_exported, named_at_module_level, root_functions
from pellucid.analysis.flow import blocks_in_order
from pellucid.editing.editor import Editor
from pellucid.editing.variables import frames_for_globals, localize
from pellucid.ir.debug import Scope
from pellucid.ir.nodes import Function, Instruction
from pellucid.ir.pointers import accesses_of, derived_pointers, is_load_or_store_through
from pellucid.passes.memory.locals import move_pointers_to
from pellucid.spirv.enums import Decoration, StorageClass
from pellucid.spirv.opcodes import Op


def localize_private_variables(editor: Editor) -> None:
    """Makes a local of each Private variable that only one function uses, if that function runs at most once.

    Debug info: the variable stays visible in that function and its inlined calls; in a big one, in those that use it.
    """
    frames: dict[Function, list[Scope]] = {}
    roots = root_functions(editor.module)
    for variable in _own_variables(editor, StorageClass.PRIVATE):
        users = variable.users()
        if not users:
            continue
        function = users[0].parent.function
        if function.frozen or any(user.parent.function is not function for user in users):
            continue
        is_movable = all(
            is_load_or_store_through(access) or access.opcode == Op.COPY_MEMORY for access in accesses_of(variable)
        )
        if is_movable and _runs_once(function, roots):
            if function not in frames:
                frames[function] = frames_for_globals(editor, function)
            move_pointers_to(editor, localize(editor, variable, function, frames[function]), StorageClass.FUNCTION)


def _runs_once(function: Function, roots: list[Function]) -> bool:
    """A local would lose the value between two calls."""
    seen: set[Function] = set()
    while function.use_count == 1 and function not in roots and function not in seen:
        seen.add(function)
        block = function.users()[0].parent
        function = block.function
        blocks_in_order(function)
        if block.in_cycle:
            return False
    return function.use_count == 0 and not is_exported(function)


def remove_unread_stores(editor: Editor) -> None:
    """Removes the stores to each Private or Workgroup variable that nothing reads.

    Debug info: the variable becomes unavailable.
    """
    for variable in _own_variables(editor, StorageClass.PRIVATE) + _own_variables(editor, StorageClass.WORKGROUP):
        accesses = accesses_of(variable)
        if (
            all(_is_plain_store(editor, access) for access in accesses)
            and not editor.memory.object_of(variable).may_alias
        ):
            for store in accesses:
                editor.erase(store)
            for pointer in derived_pointers(variable):
                if not pointer.parent.function.frozen:
                    editor.discard(pointer)


def _is_plain_store(editor: Editor, access: Instruction) -> bool:
    is_store = access.opcode == Op.STORE and is_load_or_store_through(access)
    return is_store and not editor.memory.is_volatile(access) and not access.parent.function.frozen


def _own_variables(editor: Editor, storage: int) -> list[Instruction]:
    """Those that only this module's functions can reach."""
    variables = [
        variable
        for variable in editor.module.variables()
        if variable.type.storage == storage and variable.opcode == Op.VARIABLE
    ]
    if not variables:
        return variables
    named = set(named_at_module_level(editor.module))
    return [
        variable for variable in variables if variable not in named and not variable.has(Decoration.LINKAGE_ATTRIBUTES)
    ]

"""Shares the local aggregates that are only constant tables."""

from __future__ import annotations

from pellucid.editing.editor import Editor
from pellucid.editing.globals import add_global, outdate_interfaces
from pellucid.ir.nodes import Instruction
from pellucid.ir.pointers import accesses_of, indices_of
from pellucid.passes.memory.locals import locals_of, move_pointers_to
from pellucid.spirv.enums import Capability, StorageClass
from pellucid.spirv.opcodes import Op


def share_constant_tables(editor: Editor) -> None:
    """Replaces each local aggregate that only ever holds one constant with a Private variable initialized to it.

    Debug info: the source variable is declared on the shared memory.
    """
    if Capability.KERNEL in editor.module.capabilities:
        return
    tables: dict[Instruction, Instruction] = {}
    for function in editor.module.bodies():
        for variable in locals_of(function):
            content = _only_content(editor, variable) if variable.type.element.count > 0 else None
            if content is None:
                continue
            table = tables.get(content)
            if table is None:
                pointer_type = editor.module.pointer_type(StorageClass.PRIVATE, content.type)
                table = tables[content] = add_global(editor, pointer_type, content)
                table.name = variable.name
            for access in accesses_of(variable):
                if access.opcode == Op.STORE:
                    editor.discard(access)
            move_pointers_to(editor, variable, StorageClass.PRIVATE)
            table.misses_stores = table.misses_stores or variable.misses_stores
            editor.replace(variable, table)
            outdate_interfaces(editor)


def _only_content(editor: Editor, variable: Instruction) -> Instruction | None:
    """The constant that every store agrees with. A load before those stores could see anything."""
    whole = variable.operands[1] if len(variable.operands) > 1 else None
    members: dict[int, Instruction] = {}
    accesses = accesses_of(variable)
    for access in accesses:
        if (access.opcode != Op.LOAD and access.opcode != Op.STORE) or editor.memory.is_volatile(access):
            return None
        if access.opcode == Op.STORE:
            value = access.operands[1]
            indices = indices_of(access.operands[0])
            if not value.is_constant or value.opcode == Op.UNDEF or len(indices) > 1:
                return None
            if not indices:
                if whole is not None and whole is not value:
                    return None
                whole = value
            elif indices[0].opcode != Op.CONSTANT or members.setdefault(indices[0].number, value) is not value:
                return None
    aggregate = variable.type.element
    if not any(access.opcode == Op.LOAD for access in accesses):
        return None
    if whole is not None:
        return whole if whole.is_constant and whole.type is aggregate and not members else None
    if len(members) != aggregate.count or any(index not in members for index in range(aggregate.count)):
        return None
    return editor.module.composite(aggregate, [members[index] for index in range(aggregate.count)])

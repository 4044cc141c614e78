"""Loads only the members of an aggregate that are used."""

from __future__ import annotations

from pellucid.analysis.flow import instructions_of
from pellucid.editing.editor import Editor
from pellucid.editing.variables import replace_by_members
from pellucid.errors import UsageError
from pellucid.ir.nodes import Function, Instruction
from pellucid.spirv.opcodes import Op


def narrow_loads(editor: Editor, function: Function, threshold: str) -> None:
    """Splits each load of a struct or array of which less than this share of members is extracted.

    Debug info: a variable bound to the load shows the members that are still loaded.
    """
    try:
        share = float(threshold or "0.9")
    except ValueError:
        raise UsageError(f"--reduce-load-size takes a share of members such as 0.9, not `{threshold}`") from None
    work = [load for load in instructions_of(function) if load.opcode == Op.LOAD and load.type.is_aggregate]
    while work:
        load = work.pop()
        users = load.users()
        if not users or len(load.operands) > 1 or load.operands[0].type.opcode != Op.TYPE_POINTER:
            continue
        if editor.memory.is_plain(load) and all(user.opcode == Op.COMPOSITE_EXTRACT for user in users):
            used = {user.operands[1].number for user in users}
            if load.type.count < 0 or share >= 1 or len(used) < share * load.type.count:
                work.extend([part for part in _narrow(editor, load) if part.type.is_aggregate])


def _narrow(editor: Editor, load: Instruction) -> list[Instruction]:
    """The new loads stand where the old one did, so they see the same memory."""
    module = editor.module
    source = load.operands[0]
    parts: dict[int, Instruction] = {}
    for extract in list(load.users()):
        index = extract.operands[1].number
        part = parts.get(index)
        if part is None:
            member = load.type.member(index)
            pointer_type = module.pointer_type(source.type.storage, member)
            pointer = editor.insert(load, Op.ACCESS_CHAIN, pointer_type, [source, module.unsigned(index)])
            part = editor.insert(load, Op.LOAD, member, [editor.derive(pointer, [source])])
            parts[index] = editor.derive(part, [load])
        if len(extract.operands) == 2:
            editor.replace(extract, part)
        else:
            editor.rewrite(extract, Op.COMPOSITE_EXTRACT, [part, *extract.operands[2:]])
    replace_by_members(editor, load, parts)
    return list(parts.values())

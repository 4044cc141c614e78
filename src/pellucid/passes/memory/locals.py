"""What the passes over local variables share."""

from __future__ import annotations

from pellucid.analysis.flow import instructions_of
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Function, Instruction
from pellucid.ir.pointers import derived_pointers, is_access_chain, is_variable, root_of
from pellucid.spirv.opcodes import Op


def locals_of(function: Function) -> list[Instruction]:
    found: list[Instruction] = []
    instruction = function.blocks[0].first
    while instruction is not None and is_variable(instruction):
        if instruction.opcode == Op.VARIABLE:
            found.append(instruction)
        instruction = instruction.next
    return found


def drop_copies(editor: Editor, pointer: Instruction) -> None:
    """Replaces the copies of a pointer, and the access chains without indices, with the pointer itself."""
    work = _copies_of(pointer)
    while work:
        copy = work.pop()
        work.extend(_copies_of(copy))
        editor.replace(copy, pointer)


def _copies_of(pointer: Instruction) -> list[Instruction]:
    return [
        user
        for user in pointer.users()
        if user.type is pointer.type
        and len(user.operands) == 1
        and (user.opcode == Op.COPY_OBJECT or is_access_chain(user))
    ]


def drop_idle_store(editor: Editor, store: Instruction) -> None:
    """Removes a store of what the memory holds already. The source's variable may not, if an earlier store is gone."""
    if root_of(store.operands[0]).misses_stores:
        editor.erase(store)
    else:
        editor.discard(store)


def keep_sampled_images_local(editor: Editor, function: Function) -> None:
    """An OpSampledImage must stand in the block that uses it, so other blocks get their own."""
    for instruction in instructions_of(function):
        if instruction.opcode == Op.SAMPLED_IMAGE:
            for user in list(instruction.users()):
                if user.block is not instruction.block and user.opcode != Op.PHI and instruction in user.operands:
                    copy = editor.insert(user, Op.SAMPLED_IMAGE, instruction.type, list(instruction.operands))
                    editor.set_operand(user, user.operands.index(instruction), editor.derive(copy, [instruction]))


def move_pointers_to(editor: Editor, root: Instruction, storage: int) -> None:
    """Gives every pointer made from `root` this storage class."""
    for pointer in derived_pointers(root):
        editor.retype(pointer, editor.module.pointer_type(storage, pointer.type.element))

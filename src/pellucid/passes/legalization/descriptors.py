"""Names the descriptor behind a resource, and points the code that uses a copy of it at the descriptor itself."""

from __future__ import annotations

from pellucid.analysis.flow import instructions_of
from pellucid.analysis.resources import is_block
from pellucid.editing.editor import Editor
from pellucid.editing.variables import retire
from pellucid.ir.nodes import Function, Instruction
from pellucid.ir.pointers import accesses_of, indices_of, root_of, type_at
from pellucid.passes.interface.resources import load_by_member
from pellucid.passes.memory.locals import locals_of
from pellucid.spirv.enums import StorageClass
from pellucid.spirv.opcodes import Op


def _is_descriptor_load(value: Instruction) -> bool:
    return value.opcode == Op.LOAD and value.operands[0].type.storage == StorageClass.UNIFORM_CONSTANT


def _descriptor_of(resource: Instruction) -> list[Instruction]:
    """The global variable and the indices that a handle or a pointer comes from; empty if it has none."""
    if not resource.type.is_pointer:
        if not _is_descriptor_load(resource):
            return []
        resource = resource.operands[0]
    root = root_of(resource)
    return [root, *indices_of(resource)] if root.opcode == Op.VARIABLE and root.block is None else []


def narrow_descriptor_loads(editor: Editor, function: Function) -> None:
    """Loads single descriptors where the code loads an aggregate of them only to pick from it."""
    for load in instructions_of(function):
        if load.type.count > 0 and _is_descriptor_load(load):
            if all(user.opcode == Op.COMPOSITE_EXTRACT for user in load.users()):
                load_by_member(editor, load)


def widen_descriptor_loads(editor: Editor, function: Function) -> bool:
    """Loads an array of descriptors whole where the code rebuilds it, so that the copy can be seen through."""
    changes = editor.changes
    for array in instructions_of(function):
        if array.opcode != Op.COMPOSITE_CONSTRUCT or array.type.opcode != Op.TYPE_ARRAY or array.type.count < 1:
            continue
        row = _descriptor_of(array.operands[0])[:-1]
        if row and all(_is_element(part, row, index) for index, part in enumerate(array.operands)):
            if type_at(row[0].type.element, row[1:]) is array.type:
                pointer_type = editor.module.pointer_type(StorageClass.UNIFORM_CONSTANT, array.type)
                pointer = editor.insert(array, Op.ACCESS_CHAIN, pointer_type, row) if len(row) > 1 else row[0]
                editor.rewrite(array, Op.LOAD, [pointer])
    return editor.changes != changes


def _is_element(handle: Instruction, row: list[Instruction], index: int) -> bool:
    descriptor = _descriptor_of(handle)
    return descriptor[:-1] == row and descriptor[-1].is_number and descriptor[-1].number == index


def detach_texel_pointers(editor: Editor, function: Function) -> None:
    """Gives each texel pointer the image in place of the local that holds it, which lets the local be promoted.

    The code is not valid until `attach_texel_pointers` has run.
    """
    for texel in instructions_of(function):
        if texel.opcode == Op.IMAGE_TEXEL_POINTER and texel.operands[0].type.storage == StorageClass.FUNCTION:
            holder = texel.operands[0]
            editor.set_operand(texel, 0, editor.insert(texel, Op.LOAD, holder.type.element, [holder]))


def attach_texel_pointers(editor: Editor, function: Function) -> None:
    """Gives each detached texel pointer the descriptor that its image was traced to."""
    for texel in instructions_of(function):
        if texel.opcode != Op.IMAGE_TEXEL_POINTER or texel.operands[0].type.is_pointer:
            continue
        image = texel.operands[0]
        if image.opcode == Op.LOAD:
            editor.set_operand(texel, 0, image.operands[0])


def point_at_constant_buffers(editor: Editor, function: Function) -> None:
    """Makes each local that only ever holds a copy of a whole constant buffer hold a pointer to that buffer instead.

    The pointers made from it are the caller's to retype. Debug info: the local becomes unavailable.
    """
    for local in locals_of(function):
        writes = [user for user in accesses_of(local) if user.opcode != Op.LOAD] if is_block(local.type.element) else []
        if writes and all([_copies_constants(editor, write, local) for write in writes]):
            holder = editor.add_local(function, writes[0].operands[1].operands[0].type)
            for user in list(local.users()):
                if user.opcode == Op.STORE:
                    editor.rewrite(user, Op.STORE, [holder, user.operands[1].operands[0]])
                else:
                    editor.set_operand(user, 0, editor.insert(user, Op.LOAD, holder.type.element, [holder]))
            retire(editor, local)


def _copies_constants(editor: Editor, write: Instruction, local: Instruction) -> bool:
    if write.opcode != Op.STORE or write.operands[0] is not local or write.operands[1].opcode != Op.LOAD:
        return False
    source = write.operands[1].operands[0]
    return source.type.storage == StorageClass.UNIFORM and editor.memory.is_read_only(source)

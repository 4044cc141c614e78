"""Takes apart what shading languages cannot do to an aggregate in one piece."""

from __future__ import annotations

from pellucid.analysis.merging import can_merge
from pellucid.analysis.resources import innermost, is_block
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Function, Instruction
from pellucid.passes.memory.locals import keep_sampled_images_local
from pellucid.spirv.opcodes import Op


def split_block_loads(editor: Editor, code: list[Instruction]) -> None:
    """Loads the members of a buffer instead of the whole. To GLSL and HLSL, a block is no type that a value can have.

    Debug info: a variable bound to the load shows the members that are still loaded.
    """
    work = [load for load in code if load.opcode == Op.LOAD and load.type.is_aggregate]
    while work:
        load = work.pop()
        if (
            is_block(innermost(load.type))
            and load.type.count > 0
            and len(load.operands) == 1
            and not editor.memory.is_volatile(load)
        ):
            from pellucid.passes.interface.resources import load_by_member

            for copy in [user for user in load.users() if user.opcode == Op.COPY_LOGICAL]:
                _copy_by_member(editor, copy)
            if all([user.opcode == Op.COMPOSITE_EXTRACT for user in load.users()]):
                work.extend([chain.users()[0] for chain in load_by_member(editor, load)])


def _copy_by_member(editor: Editor, copy: Instruction) -> None:
    whole = copy.operands[0]
    members: list[Instruction] = []
    for index in range(whole.type.count):
        wanted = copy.type.member(index)
        part = editor.insert(
            copy, Op.COMPOSITE_EXTRACT, whole.type.member(index), [whole, editor.module.literal(index)]
        )
        members.append(part if part.type is wanted else editor.insert(copy, Op.COPY_LOGICAL, wanted, [part]))
    editor.rewrite(copy, Op.COMPOSITE_CONSTRUCT, members)


def branch_for_selects(editor: Editor, function: Function, code: list[Instruction]) -> None:
    """Turns each select of matrices, structs or arrays into a phi after an empty `if`. naga and HLSL have no other way.

    Debug info: a variable bound to the select is bound to the phi.
    """
    changes = editor.changes
    for select in reversed(code):
        if select.opcode == Op.SELECT and (select.type.is_aggregate or select.type.opcode == Op.TYPE_MATRIX):
            if can_merge(editor.module, select.type):
                from pellucid.passes.interface.branching import open_branch

                open_branch(editor, select, select.operands[:1])
                phi = editor.add_phi(select.parent, select.type, select.operands[1:])
                editor.derive(phi, [select])
                editor.replace(select, phi)
    if editor.changes != changes:
        keep_sampled_images_local(editor, function)

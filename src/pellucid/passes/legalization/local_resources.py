"""Traces each resource that HLSL keeps in a local or static variable back to the descriptor that it stands for."""

from __future__ import annotations

from pellucid.analysis.calls import named_at_module_level
from pellucid.analysis.flow import blocks_in_order
from pellucid.editing.editor import Editor
from pellucid.editing.variables import localize
from pellucid.hints import Final
from pellucid.ir.nodes import Block, Function, Instruction
from pellucid.ir.pointers import accesses_of, indices_of
from pellucid.passes.interface.resources import holds_handle
from pellucid.passes.legalization.descriptors import (
    attach_texel_pointers,
    detach_texel_pointers,
    narrow_descriptor_loads,
    widen_descriptor_loads,
)
from pellucid.passes.legalization.offsets import mark_constant_offsets
from pellucid.passes.legalization.resource_webs import forward_only_resources
from pellucid.passes.legalization.storage_classes import fix_storage_classes
from pellucid.passes.loops.unroll import unroll_marked_loops
from pellucid.passes.memory.copies import propagate_copies
from pellucid.passes.memory.locals import locals_of, move_pointers_to
from pellucid.passes.memory.split import split_to_legalize
from pellucid.passes.memory.to_values import variables_to_values
from pellucid.passes.scalar.dead_code import remove_dead_code
from pellucid.passes.scalar.simplify import simplify
from pellucid.spirv.enums import Decoration, LoopControl, StorageClass
from pellucid.spirv.opcodes import Op

_MOST_ROUNDS: Final = 64  # Each sees through one more level of choices that depend on each other.


def localize_static_resources(editor: Editor) -> None:
    """Gives each entry point a local in place of each Private variable that holds resources.

    Requires: the functions that use the variable are inlined.
    Debug info: the variable stays visible in the last of those entry points.
    """
    module = editor.module
    named = set(named_at_module_level(module))
    for variable in module.variables():
        if variable.type.storage != StorageClass.PRIVATE or not holds_handle(variable.type.element):
            continue
        users: dict[Function, list[Instruction]] = {}
        for user in variable.users():
            users.setdefault(user.parent.function, []).append(user)
        is_shared = variable in named or variable.has(Decoration.LINKAGE_ATTRIBUTES)
        if is_shared or any(function.use_count or function.frozen for function in users):
            continue
        for number, function in enumerate(users, 1):
            if number == len(users):
                local = localize(editor, variable, function)
            else:
                initializer = variable.operands[1] if len(variable.operands) > 1 else None
                local = editor.add_local(function, variable.type.element, initializer)
                for user in users[function]:
                    editor.rewrite(user, user.opcode, [local if used is variable else used for used in user.operands])
            move_pointers_to(editor, local, StorageClass.FUNCTION)


def resolve_local_resources(editor: Editor, function: Function) -> None:
    """Promotes variables, folds branches and unrolls loops until no local variable holds a resource.

    A loop is unrolled if it is marked, or if a resource in it cannot be traced otherwise.
    Texel offsets that have become constant on the way are marked so.
    Requires: calls that pass resources are inlined. A resource that is picked at run time stays, with a remark.
    Debug info: as for the passes that this runs.
    """
    detach_texel_pointers(editor, function)
    for _ in range(_MOST_ROUNDS):
        changes = editor.changes
        fix_storage_classes(editor, function)
        propagate_copies(editor, function)
        if any(variable.type.element.is_aggregate for variable in _holders_in(function)):
            split_to_legalize(editor, function)
        variables_to_values(editor, function)
        fix_storage_classes(editor, function)
        simplify(editor, function)
        narrow_descriptor_loads(editor, function)
        remove_dead_code(editor, function)
        unroll_marked_loops(editor, function)
        if editor.changes == changes and not _take_stronger_step(editor, function):
            break
    attach_texel_pointers(editor, function)
    mark_constant_offsets(editor, function)
    if editor.wants_remarks:
        for variable in _holders_in(function):
            subject = f"`{variable.name}`" if variable.name else "a temporary"
            reads = [access for access in accesses_of(variable) if access.opcode == Op.LOAD]
            editor.remark(
                [*reads, variable][0], f"{subject} stays illegal: its resource is picked at run time", missed=True
            )


def _holders_in(function: Function) -> list[Instruction]:
    return [variable for variable in locals_of(function) if holds_handle(variable.type.element)]


def _take_stronger_step(editor: Editor, function: Function) -> bool:
    holders = _holders_in(function)
    return bool(holders) and (
        forward_only_resources(editor, function, holders)
        or widen_descriptor_loads(editor, function)
        or _unroll_loops_around(editor, function, holders)
    )


def _unroll_loops_around(editor: Editor, function: Function, holders: list[Instruction]) -> bool:
    """Marks the loops that assign or index the variables, for as long as it takes to unroll those that can be."""
    blocks_in_order(function)
    controls: dict[Block, list[Instruction]] = {}
    for variable in holders:
        for access in accesses_of(variable):
            is_indexed = not all(index.is_constant for index in indices_of(access.operands[0]))
            loop = access.parent.loop if is_indexed or access.opcode == Op.STORE else None
            while loop is not None and loop not in controls:
                controls[loop] = loop.control
                loop = None if loop.construct is None else loop.construct.loop
    for loop in controls:
        loop.control = [editor.module.literal(LoopControl.UNROLL)]
    has_unrolled = unroll_marked_loops(editor, function)
    for loop, control in controls.items():
        loop.control = control
    return has_unrolled

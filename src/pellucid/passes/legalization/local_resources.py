"""Traces each resource that HLSL keeps in a local or static variable back to the descriptor that it stands for."""

from __future__ import annotations

from pellucid.analysis.calls import named_at_module_level
from pellucid.analysis.flow import blocks_in_order, instructions_of
from pellucid.analysis.merging import can_merge, is_variable_pointer
from pellucid.analysis.resources import bound_variables, holds_handle, innermost, is_handle, is_resource_struct
from pellucid.editing.editor import Editor
from pellucid.editing.variables import localize
from pellucid.hints import Callable, Final
from pellucid.ir.nodes import Function, Instruction, Pseudo
from pellucid.ir.pointers import accesses_of, indices_of
from pellucid.passes.interface.branching import switch_on_indices
from pellucid.passes.legalization.choices import (
    demote_phis,
    forward_resources,
    select_among_elements,
)
from pellucid.passes.legalization.descriptors import (
    attach_texel_pointers,
    detach_texel_pointers,
    narrow_descriptor_loads,
    point_at_constant_buffers,
    widen_descriptor_loads,
)
from pellucid.passes.legalization.interpolation import fix_interpolation, interpolates_value
from pellucid.passes.legalization.offsets import forbidden_offset, mark_constant_offsets
from pellucid.passes.legalization.refusals import Refusals
from pellucid.passes.legalization.selects import branch_on_selects
from pellucid.passes.legalization.storage_classes import fix_storage_classes
from pellucid.passes.loops.unroll import unroll_marked_loops
from pellucid.passes.memory.locals import locals_of, move_pointers_to
from pellucid.passes.memory.split import split_to_legalize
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
                local = localize(editor, variable, function, [])
            else:
                initializer = variable.operands[1] if len(variable.operands) > 1 else None
                local = editor.add_local(function, variable.type.element, initializer)
                for user in users[function]:
                    editor.rewrite(user, user.opcode, [local if used is variable else used for used in user.operands])
            move_pointers_to(editor, local, StorageClass.FUNCTION)


def resolve_local_resources(editor: Editor, function: Function, run: Callable[[str, Function], None]) -> None:
    """Promotes, folds, unrolls and branches until no local holds a resource, and offsets and interpolants are legal.

    A loop is unrolled if it is marked, or if its counter picks a resource, an offset or an interpolant.
    Requires: calls that pass resources are inlined. What stays illegal is refused.
    Debug info: as for the passes that this runs.
    """
    refusals = Refusals(editor, function)
    detach_texel_pointers(editor, function)
    for _ in range(_MOST_ROUNDS):
        changes = editor.changes
        demote_phis(editor, function)
        point_at_constant_buffers(editor, function)
        fix_storage_classes(editor, function)
        holders = _holders_in(editor, function)
        _drop_empty_stores(editor, holders)
        run("propagate-copies", function)
        if any([variable.type.element.is_aggregate for variable in holders]):
            split_to_legalize(editor, function)
        run("variables-to-values", function)
        _release_resources(editor, function)
        fix_storage_classes(editor, function)
        run("simplify", function)
        narrow_descriptor_loads(editor, function)
        run("dead-code", function)
        run("unroll-marked", function)
        if editor.changes == changes and not _take_stronger_step(editor, function):
            break
    attach_texel_pointers(editor, function)
    mark_constant_offsets(editor, function)
    refusals.check()


def _holders_in(editor: Editor, function: Function) -> list[Instruction]:
    return [
        variable
        for variable in locals_of(function)
        if holds_handle(variable.type.element) and not can_merge(editor.module, variable.type.element)
    ]


def _drop_empty_stores(editor: Editor, holders: list[Instruction]) -> None:
    """DXC clears each static. No code may use a null resource, so the store only hides the one that follows."""
    for store in [access for variable in holders for access in accesses_of(variable) if access.opcode == Op.STORE]:
        value = store.operands[1]
        if value.is_constant and not store.erased and all([is_handle(part) for part in value.type.leaves()]):
            if not is_variable_pointer(editor.module, value.type):
                editor.erase(store)


def _release_resources(editor: Editor, function: Function) -> None:
    """-Og may keep no resource for the debugger's sake alone, since that may be one that is not legal."""
    for anchor in instructions_of(function) if editor.options.keeps_values else []:
        if anchor.opcode == Pseudo.KEEP and any([holds_handle(value.type) for value in anchor.operands]):
            editor.rewrite(anchor, Pseudo.KEEP, [value for value in anchor.operands if not holds_handle(value.type)])


def _take_stronger_step(editor: Editor, function: Function) -> bool:
    """Takes the first of these steps that changes anything. Those that leave a branch in the shader come last."""
    holders = _holders_in(editor, function)
    if holders and (forward_resources(editor, function, holders, False) or widen_descriptor_loads(editor, function)):
        return True
    changes = editor.changes
    fix_interpolation(editor, function)
    if editor.changes != changes:
        return True
    code = instructions_of(function)
    interpolants = _sources_of([user.operands[0] for user in code if interpolates_value(user)])
    unknown = [offset for offset in [forbidden_offset(user) for user in code] if offset is not None]
    if editor.options.allows_variable_offsets:
        unknown = []
    accesses = [access for variable in holders for access in accesses_of(variable)]
    unknown.extend([index for access in accesses for index in indices_of(access.operands[0])])
    if _unroll_loops_behind(editor, function, interpolants | _sources_of(unknown)):
        return True
    if select_among_elements(editor, holders):
        return True
    arrays = {value for value in interpolants if value.opcode == Op.VARIABLE and value.block is not None}
    structs = {item for item in bound_variables(editor.module) if is_resource_struct(innermost(item.type.element))}
    if (holders or arrays or structs) and switch_on_indices(editor, function, {*holders, *arrays, *structs}):
        return True
    fix_interpolation(editor, function, True)
    if editor.changes != changes or (holders and forward_resources(editor, function, holders, True)):
        return True
    return branch_on_selects(editor, function)


def _sources_of(values: list[Instruction]) -> set[Instruction]:
    """All that these values are computed from, through local variables too."""
    found = set(values)
    work = list(values)
    while work:
        value = work.pop()
        is_local = value.opcode == Op.VARIABLE and value.block is not None
        for source in [user for user in accesses_of(value) if user.opcode == Op.STORE] if is_local else value.operands:
            if source.block is not None and source not in found:
                found.add(source)
                work.append(source)
    return found


def _unroll_loops_behind(editor: Editor, function: Function, values: set[Instruction]) -> bool:
    """Marks the loops whose counters are among the values, for as long as it takes to unroll those that can be."""
    controls = {
        loop: loop.control
        for loop in blocks_in_order(function)
        if loop.continue_target is not None and not values.isdisjoint(loop.phis())
    }
    for loop in controls:
        loop.control = [editor.module.literal(LoopControl.UNROLL)]
    has_unrolled = bool(controls) and unroll_marked_loops(editor, function)
    for loop, control in controls.items():
        loop.control = control
    return has_unrolled

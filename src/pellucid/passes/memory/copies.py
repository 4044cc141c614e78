"""Removes local copies of aggregates: constant tables, copies that are only read, and argument temporaries."""

from __future__ import annotations

from pellucid.analysis.calls import callee_of
from pellucid.analysis.effects import is_volatile
from pellucid.analysis.flow import contains, is_available, number_instructions
from pellucid.analysis.memory import Memory, derived_pointers, escapes, is_plain
from pellucid.editing.editor import Editor
from pellucid.editing.globals import add_global, outdate_interfaces
from pellucid.editing.variables import fold_store_into_call
from pellucid.hints import Final
from pellucid.ir.nodes import Function, Instruction
from pellucid.ir.pointers import accesses_of, indices_of, is_access_chain, root_of, type_at
from pellucid.passes.memory.locals import locals_of, move_pointers_to
from pellucid.spirv.enums import Capability, StorageClass
from pellucid.spirv.opcodes import Op

_NEARBY: Final = 64  # How far from a call its argument copies are looked for.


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
        if (access.opcode != Op.LOAD and access.opcode != Op.STORE) or is_volatile(access):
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


def propagate_copies(editor: Editor, function: Function) -> None:
    """Reads the original instead of a local copy, when neither changes while the copy is in use.

    Debug info: the copy becomes unavailable, unless the value that was copied stays alive.
    """
    _propagate(editor, function, [variable for variable in locals_of(function) if _is_indexed_aggregate(variable)])


def propagate_all_copies(editor: Editor, function: Function) -> None:
    """As `propagate_copies`, and also for the scalars, vectors and resources that -O turns into values."""
    _propagate(editor, function, [variable for variable in locals_of(function) if not variable.type.element.is_pointer])


def _propagate(editor: Editor, function: Function, variables: list[Instruction]) -> None:
    if not variables:
        return
    number_instructions(function)
    memory = Memory(editor.module)
    writes: dict[Instruction, list[int] | None] = {}
    for variable in sorted(variables, key=_first_use):
        accesses = accesses_of(variable)
        stores = [access for access in accesses if access.opcode != Op.LOAD]
        if len(stores) != 1 or stores[0].opcode != Op.STORE or stores[0].operands[0] is not variable:
            continue
        store = stores[0]
        load = _copied_load(store.operands[1])
        if load is None or len(variable.operands) > 1 or any(is_volatile(access) for access in accesses):
            continue
        reads = [access for access in accesses if access is not store]
        if reads and all(is_available(store, read) for read in reads) and _holds_still(memory, writes, load, reads):
            _read_original(editor, variable, store, load, reads)


def _is_indexed_aggregate(variable: Instruction) -> bool:
    """A vector is better off as a value, and so is a matrix whose columns are picked by constants."""
    held = variable.type.element
    if held.opcode != Op.TYPE_MATRIX:
        return held.is_aggregate
    return any(
        is_access_chain(user) and not all(index.is_constant for index in user.operands[1:]) for user in variable.users()
    )


def _first_use(variable: Instruction) -> int:
    return min([user.position for user in variable.users()], default=0)


def _copied_load(value: Instruction) -> Instruction | None:
    """The load of which `value` is a copy, perhaps rebuilt member by member in a type with another layout."""
    while value.opcode == Op.COPY_LOGICAL or value.opcode == Op.COPY_OBJECT:
        value = value.operands[0]
    if value.opcode == Op.COMPOSITE_CONSTRUCT and len(value.operands) == value.type.count > 0:
        parts = value.operands
        if not all(part.opcode == Op.COMPOSITE_EXTRACT and len(part.operands) == 2 for part in parts):
            return None
        source = parts[0].operands[0]
        is_in_order = all(part.operands[0] is source and part.operands[1].number == at for at, part in enumerate(parts))
        if not is_in_order or source.type.opcode != value.type.opcode or source.type.count != value.type.count:
            return None
        value = source
    is_typed = value.opcode == Op.LOAD and value.operands[0].type.opcode == Op.TYPE_POINTER
    return value if is_typed and len(value.operands) == 1 and is_plain(value) else None


def _holds_still(
    memory: Memory, writes: dict[Instruction, list[int] | None], load: Instruction, reads: list[Instruction]
) -> bool:
    if memory.is_read_only(load.operands[0]):
        return True
    root = root_of(load.operands[0])
    if root not in writes:
        writes[root] = _positions_of_writes(root)
    positions = writes[root]
    if positions is None:
        return False
    end = 0
    for read in reads:
        end = max(end, read.position)
        loop = read.parent.loop
        if loop is None and read.parent.in_cycle:
            return False
        # A write later in a loop comes before the next turn's read, unless the copy is made again first.
        while loop is not None and loop.merge is not None and not contains(loop, load.parent):
            end = max(end, loop.function.blocks[loop.merge.index - 1].terminator.position)
            loop = None if loop.construct is None else loop.construct.loop
    from bisect import bisect_right  # Few shaders get this far, and every run would pay to load it.

    return bisect_right(positions, load.position) == bisect_right(positions, end)


def _positions_of_writes(root: Instruction) -> list[int] | None:
    """In order; None unless this is a local variable that only stores can change."""
    if root.opcode != Op.VARIABLE or root.block is None or escapes(root):
        return None
    return sorted([access.position for access in accesses_of(root) if access.opcode == Op.STORE])


def _read_original(
    editor: Editor, variable: Instruction, store: Instruction, load: Instruction, reads: list[Instruction]
) -> None:
    source = load.operands[0]
    if any(type_at(source.type.element, indices_of(read.operands[0])) is not read.type for read in reads):
        return
    if source.type.storage == StorageClass.PUSH_CONSTANT:
        # Vulkan lets an array of push constants take only indices that all invocations agree on.
        if not all(index.is_constant for read in reads for index in indices_of(read.operands[0])):
            return
    pointers = derived_pointers(variable)
    for read in reads:
        indices = indices_of(read.operands[0])
        pointer = source
        if indices:
            pointer_type = editor.module.pointer_type(source.type.storage, read.type)
            pointer = editor.insert(read, Op.ACCESS_CHAIN, pointer_type, [source, *indices])
            editor.derive(pointer, [source])
            pointer.position = read.position
        editor.set_operand(read, 0, pointer)
    for pointer in pointers:
        editor.discard(pointer)
    editor.erase(store)
    editor.erase(variable)


def pass_aggregates_in_place(editor: Editor, function: Function) -> None:
    """Passes a local aggregate itself, where the front end passes a temporary that it copies in and out.

    Debug info: the parameter is declared on the caller's variable, which holds the same values. A temporary
    that is a source variable becomes unavailable, since the original may change after the call.
    """
    in_sight: set[Instruction] = set(function.parameters)
    for temporary in locals_of(function):
        if temporary.type.element.is_aggregate and 2 <= temporary.use_count <= 3:
            users = temporary.users()
            calls = [user for user in users if user.opcode == Op.FUNCTION_CALL]
            stores = [user for user in users if user.opcode == Op.STORE and user.operands[0] is temporary]
            loads = [user for user in users if user.opcode == Op.LOAD]
            if len(calls) == 1 and len(stores) == 1 and len(loads) + 2 == len(users):
                original = _original_of(temporary, stores[0])
                if original is not None and (original in in_sight or _stays_in_sight(original)):
                    in_sight.add(original)
                    _pass_in_place(editor, original, calls[0], stores[0], loads[0] if loads else None)


def _original_of(temporary: Instruction, copy_in: Instruction) -> Instruction | None:
    first = copy_in.operands[1]
    if first.opcode != Op.LOAD or is_volatile(first) or is_volatile(copy_in):
        return None
    original = first.operands[0]
    return original if original is not temporary and original.type is temporary.type else None


def _pass_in_place(
    editor: Editor, original: Instruction, call: Instruction, copy_in: Instruction, result: Instruction | None
) -> None:
    temporary = copy_in.operands[0]
    before = _between(copy_in.operands[1], call)
    if (
        before is None
        or copy_in not in before
        or any(_may_write(step, original) for step in [*before, call] if step is not copy_in)
    ):
        return
    index = call.operands.index(temporary)
    if result is None:
        callee = callee_of(call)
        if not callee.blocks or any(access.opcode != Op.LOAD for access in accesses_of(callee.parameters[index - 1])):
            return
    else:
        copy_out = result.users()[0] if result.use_count == 1 else result
        after = _between(call, copy_out)
        if copy_out.opcode != Op.STORE or copy_out.operands[0] is not original or after is None or result not in after:
            return
        if is_volatile(copy_out) or any(_may_touch(step, original) for step in after):
            return
        fold_store_into_call(editor, call, copy_out)
        editor.discard(result)
    editor.discard(copy_in)
    editor.replace_uses(temporary, original)
    editor.erase(temporary)


def _stays_in_sight(variable: Instruction) -> bool:
    if variable.opcode != Op.VARIABLE:
        return False
    return all(access.opcode == Op.FUNCTION_CALL or not access.type.is_pointer for access in accesses_of(variable))


def _between(first: Instruction, last: Instruction) -> list[Instruction] | None:
    found: list[Instruction] = []
    step = first.next
    while step is not None and step is not last and len(found) < _NEARBY:
        found.append(step)
        step = step.next
    return found if step is last else None


def _may_touch(instruction: Instruction, original: Instruction) -> bool:
    """Two parameters of the same function may point to the same variable."""
    for operand in instruction.operands:
        if operand.type.storage == StorageClass.FUNCTION:
            root = root_of(operand)
            if root is original or (root.opcode != Op.VARIABLE and original.opcode != Op.VARIABLE):
                return True
    return False


def _may_write(instruction: Instruction, original: Instruction) -> bool:
    return instruction.opcode != Op.LOAD and not is_access_chain(instruction) and _may_touch(instruction, original)

"""Reads the original instead of a local copy that is only read."""

from __future__ import annotations

from pellucid.analysis.copies import Original, Writes, original_of
from pellucid.analysis.flow import contains, is_available, number_instructions
from pellucid.analysis.uniformity import relies_on_uniform_choice
from pellucid.editing.editor import Editor
from pellucid.editing.unused import discard_if_unused
from pellucid.editing.variables import Declarations
from pellucid.hints import Final
from pellucid.ir.debug import pointer_for_records
from pellucid.ir.nodes import Function, Instruction, Pseudo, Type
from pellucid.ir.pointers import accesses_of, derived_pointers, indices_of, is_access_chain, type_at
from pellucid.passes.memory.locals import locals_of
from pellucid.spirv.enums import StorageClass
from pellucid.spirv.opcodes import Op

_MOST_LOADS: Final = 64  # For one read of a part whose layout differs.


def propagate_copies(editor: Editor, function: Function) -> None:
    """Reads the original instead of a local copy, when neither changes while the copy is in use.

    Debug info: the copy shows the value that was copied, or else the original until that changes, if it leaves memory.
    """
    _propagate(editor, function, [variable for variable in locals_of(function) if _is_indexed_aggregate(variable)])


def propagate_all_copies(editor: Editor, function: Function) -> None:
    """As `propagate_copies`, and also for the scalars, vectors and resources that -O turns into values."""
    _propagate(editor, function, [variable for variable in locals_of(function) if not variable.type.element.is_pointer])


def _propagate(editor: Editor, function: Function, variables: list[Instruction]) -> None:
    if not variables:
        return
    number_instructions(function)
    writes = Writes(editor.memory)
    changes = editor.changes
    declared = Declarations(editor, function)
    left = [each for each in sorted(variables, key=_first_use) if not _replace_copy(editor, each, writes, declared)]
    # A copy that was itself copied whole may be read only in parts by now.
    for variable in reversed(left) if editor.changes != changes else []:
        _replace_copy(editor, variable, writes, declared)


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


def _replace_copy(editor: Editor, variable: Instruction, writes: Writes, declared: Declarations) -> bool:
    accesses = accesses_of(variable)
    reads = [access for access in accesses if access.opcode == Op.LOAD]
    stores = [access for access in accesses if access.opcode != Op.LOAD]
    if not reads or len(stores) != 1 or stores[0].opcode != Op.STORE or stores[0].operands[0] is not variable:
        return False
    store = stores[0]
    original = original_of(store.operands[1], editor.memory)
    if original is None or len(variable.operands) > 1 or any(editor.memory.is_volatile(each) for each in accesses):
        return False
    if not all(is_available(store, read) and _may_read(editor, original, read) for read in reads):
        return False
    if not writes.holds_still(original, reads):
        return False
    pointers = derived_pointers(variable)
    for read in reads:
        _read_as(editor, read, original, original.indices + indices_of(read.operands[0]))
    for pointer in pointers:
        editor.discard(pointer)
    declared.mirror(store, pointer_for_records(original.root, _as_values(editor, original.indices)))
    editor.erase(store)
    editor.erase(variable)
    discard_if_unused(editor, store.operands[1])
    return True


def _may_read(editor: Editor, original: Original, read: Instruction) -> bool:
    root = original.root
    indices = original.indices + indices_of(read.operands[0])
    if _loads_needed(type_at(root.type.element, indices), read.type) > _MOST_LOADS:
        return False
    # The read has no invocation that the load lacked, unless it comes after the load's loop. But its indices are new.
    loop = original.loads[0].parent.loop
    if root.type.storage == StorageClass.PUSH_CONSTANT:
        return not relies_on_uniform_choice(Instruction(Op.ACCESS_CHAIN, root.type, [root, *indices]), editor.memory)
    return loop is None or contains(loop, read.parent) or not editor.motion.relies_on_agreement(original.loads[0])


def _loads_needed(source: Type, wanted: Type) -> int:
    pairs = [(source, wanted)]
    for one, other in pairs:
        if one is not other:
            if not one.is_aggregate or not 0 < one.count == other.count <= _MOST_LOADS or len(pairs) > _MOST_LOADS:
                return _MOST_LOADS + 1
            pairs.extend([(one.member(index), other.member(index)) for index in range(one.count)])
    return len(pairs)


def _as_values(editor: Editor, indices: list[Instruction]) -> list[Instruction]:
    return [editor.module.unsigned(each.number) if each.opcode == Pseudo.LITERAL else each for each in indices]


def _read_as(editor: Editor, read: Instruction, original: Original, indices: list[Instruction]) -> None:
    """Makes a load read this part of the original, member by member where the two are laid out differently."""
    module = editor.module
    root = original.root
    work = [(read, _as_values(editor, indices))]
    for load, path in work:
        if type_at(root.type.element, path) is not load.type:
            members = [editor.insert(load, Op.LOAD, load.type.member(at), [root]) for at in range(load.type.count)]
            work.extend([(member, path + [module.unsigned(at)]) for at, member in enumerate(members)])
            editor.rewrite(load, Op.COMPOSITE_CONSTRUCT, members)
            continue
        pointer = root
        if path:
            pointer = editor.insert(
                load, Op.ACCESS_CHAIN, module.pointer_type(root.type.storage, load.type), [root, *path]
            )
            editor.derive(pointer, [original.loads[0].operands[0]]).position = read.position
        editor.set_operand(load, 0, pointer)
        load.position = read.position

"""Loads and stores a vector once, where the source does so component by component."""

from __future__ import annotations

from pellucid.analysis.effects import OBSERVABLE, READS, WRITES, effects_of
from pellucid.analysis.flow import blocks_in_order
from pellucid.analysis.memory import Memory, family_of
from pellucid.editing.editor import Editor
from pellucid.editing.variables import fold_store_into
from pellucid.ir.nodes import Block, Function, Instruction, Type
from pellucid.ir.pointers import is_access_chain, type_at
from pellucid.spirv.enums import Decoration, StorageClass
from pellucid.spirv.opcodes import Op


def combine_vector_accesses(editor: Editor, function: Function) -> None:
    """Widens the component loads of inputs and uniforms, and joins stores that fill a whole vector.

    Debug info: memory whose stores are put off past another line is no longer shown.
    """
    memory = editor.memory
    loads: dict[tuple[int, ...], list[Instruction]] = {}
    for block in blocks_in_order(function):
        stores: dict[tuple[int, ...], dict[int, Instruction]] = {}
        families: set[int] = set()
        instruction = block.first
        while instruction is not None:
            if instruction.opcode == Op.LOAD and memory.is_read_only(instruction.operands[0]):
                if not editor.module.is_storage_only(instruction.type) and memory.is_plain(instruction):
                    _note_load(instruction, block, loads)
            elif instruction.opcode == Op.STORE and _names_component(instruction) and _can_join(editor, instruction):
                _note_store(editor, instruction, stores, families)
            elif stores and _interferes(memory, instruction, families):
                stores = {}
            instruction = instruction.next
    for group in loads.values():
        if len(group) > 1:
            for load in group:
                if not load.type.is_vector:
                    _widen(editor, load)


def _vector_of(chain: Instruction) -> Type:
    return type_at(chain.operands[0].type.element, chain.operands[1:-1])


def _names_component(access: Instruction) -> bool:
    chain = access.operands[0]
    if not is_access_chain(chain) or len(chain.operands) < 2 or chain.operands[-1].opcode != Op.CONSTANT:
        return False
    if len(access.operands) != (1 if access.opcode == Op.LOAD else 2) or chain.has(Decoration.NON_UNIFORM):
        return False
    vector = _vector_of(chain)
    return vector.is_vector and chain.operands[-1].number < vector.count


def _can_join(editor: Editor, store: Instruction) -> bool:
    """A conversion with a rounding mode has to be stored directly."""
    value = store.operands[1]
    is_movable = not editor.module.is_storage_only(value.type) and not value.has(Decoration.FP_ROUNDING_MODE)
    return is_movable and editor.memory.is_plain(store)


def _key(parts: list[Instruction]) -> tuple[int, ...]:
    return tuple([-1 - part.number if part.opcode == Op.CONSTANT else part.serial for part in parts])


def _note_load(load: Instruction, block: Block, loads: dict[tuple[int, ...], list[Instruction]]) -> None:
    pointer = load.operands[0]
    storage = pointer.type.storage
    # The end of a storage buffer may cut a vector short.
    if storage != StorageClass.INPUT and storage != StorageClass.PUSH_CONSTANT and storage != StorageClass.UNIFORM:
        return
    if load.type.is_vector:
        parts = pointer.operands if is_access_chain(pointer) else [pointer]
    elif _names_component(load):
        parts = pointer.operands[:-1]
    else:
        return
    if len(parts) == 1:
        loads.setdefault(_key(parts), []).append(load)
    elif _is_block(parts[0]):
        # A load that is not shared would now cost a chain and an extract, and only its own block is sure to share it.
        loads.setdefault((block.index, 0, *_key(parts)), []).append(load)


def _is_block(base: Instruction) -> bool:
    return base.type.storage != StorageClass.UNIFORM or base.type.element.has(Decoration.BLOCK)


def _pointer_to_vector(editor: Editor, access: Instruction) -> Instruction:
    chain = access.operands[0]
    if len(chain.operands) == 2:
        return chain.operands[0]
    pointer_type = editor.module.pointer_type(chain.type.storage, _vector_of(chain))
    return editor.derive(editor.insert(access, Op.ACCESS_CHAIN, pointer_type, chain.operands[:-1]), [chain])


def _widen(editor: Editor, load: Instruction) -> None:
    lane = editor.module.literal(load.operands[0].operands[-1].number)
    whole = editor.insert(load, Op.LOAD, _vector_of(load.operands[0]), [_pointer_to_vector(editor, load)])
    editor.derive(whole, [load])
    editor.rewrite(load, Op.COMPOSITE_EXTRACT, [whole, lane])


def _interferes(memory: Memory, instruction: Instruction, families: set[int]) -> bool:
    if (instruction.opcode == Op.LOAD or instruction.opcode == Op.STORE) and memory.is_plain(instruction):
        family = family_of(instruction.operands[0])
        return family in families or family == StorageClass.GENERIC or StorageClass.GENERIC in families
    return bool(effects_of(instruction, memory) & (READS | WRITES | OBSERVABLE))


def _note_store(
    editor: Editor, store: Instruction, stores: dict[tuple[int, ...], dict[int, Instruction]], families: set[int]
) -> None:
    chain = store.operands[0]
    key = _key(chain.operands[:-1])
    lane = chain.operands[-1].number
    # A store to another vector may name the same memory, so the earlier stores must not pass it.
    if key not in stores or lane in stores[key]:
        stores.clear()
        families.clear()
        families.add(family_of(chain))
        stores[key] = {}
    lanes = stores[key]
    lanes[lane] = store
    vector = _vector_of(chain)
    if len(lanes) == vector.count and all(earlier.operands[0].use_count == 1 for earlier in lanes.values()):
        value = editor.insert(
            store, Op.COMPOSITE_CONSTRUCT, vector, [lanes[at].operands[1] for at in range(vector.count)]
        )
        editor.rewrite(store, Op.STORE, [_pointer_to_vector(editor, store), value])
        for earlier in lanes.values():
            if earlier is not store:
                fold_store_into(editor, earlier, store)
        stores.clear()

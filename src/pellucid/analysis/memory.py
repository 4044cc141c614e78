"""Which memory can change, and which pointers can name the same memory."""

from __future__ import annotations

from pellucid.analysis.effects import is_memory_marked, is_volatile
from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction, Type
from pellucid.ir.pointers import accesses_of, indices_of, is_access_chain, is_fixed_path, root_of
from pellucid.spirv.enums import BuiltIn, Capability, Decoration, MemoryAccess, StorageClass
from pellucid.spirv.opcodes import Op

BUFFERS: Final = StorageClass.STORAGE_BUFFER  # The family of all storage classes that name buffer memory.
_STEADY_WHILE_TRACING: Final = {
    BuiltIn.LAUNCH_ID_KHR, BuiltIn.LAUNCH_SIZE_KHR, BuiltIn.WORLD_RAY_ORIGIN_KHR, BuiltIn.WORLD_RAY_DIRECTION_KHR,
    BuiltIn.OBJECT_RAY_ORIGIN_KHR, BuiltIn.OBJECT_RAY_DIRECTION_KHR, BuiltIn.RAY_TMIN_KHR, BuiltIn.OBJECT_TO_WORLD_KHR,
    BuiltIn.WORLD_TO_OBJECT_KHR, BuiltIn.INSTANCE_ID, BuiltIn.INSTANCE_CUSTOM_INDEX_KHR, BuiltIn.PRIMITIVE_ID,
    BuiltIn.RAY_GEOMETRY_INDEX_KHR, BuiltIn.INCOMING_RAY_FLAGS_KHR,
}  # fmt: skip


def family_of(pointer: Instruction) -> int:
    """Pointers of different families never name the same memory, unless one is Generic."""
    storage = pointer.type.storage
    if storage == StorageClass.UNIFORM or storage == StorageClass.PHYSICAL_STORAGE_BUFFER:
        return BUFFERS
    return BUFFERS if storage == StorageClass.IMAGE or storage == StorageClass.CROSS_WORKGROUP else storage


def is_load_or_store_through(access: Instruction) -> bool:
    """Whether an access that `accesses_of` found only reads or writes the memory, and lets no pointer out."""
    if access.opcode == Op.STORE:
        stored = access.operands[1].type
        return not stored.is_pointer or stored.storage == StorageClass.PHYSICAL_STORAGE_BUFFER
    return access.opcode == Op.LOAD


def escapes(variable: Instruction) -> bool:
    """Whether anything but plain loads and stores can reach the variable."""
    return not all(is_load_or_store_through(access) for access in accesses_of(variable))


def is_plain(access: Instruction) -> bool:
    """Whether a load or store concerns only this invocation's view of memory, and so may be merged or dropped."""
    if is_volatile(access):
        return False
    pointer = access.operands[0]
    storage = pointer.type.storage
    if storage == StorageClass.FUNCTION or storage == StorageClass.PRIVATE:
        return True
    return not _is_non_private(access) and not is_memory_marked(pointer, Decoration.COHERENT)


def _is_non_private(access: Instruction) -> bool:
    mask = 1 if access.opcode == Op.LOAD else 2
    return len(access.operands) > mask and bool(access.operands[mask].number & MemoryAccess.NON_PRIVATE_POINTER)


def are_disjoint(first: Instruction, second: Instruction) -> bool:
    """Whether two pointers into the same root name parts of it that cannot overlap."""
    root = root_of(first)
    if root is not root_of(second) or root.type.opcode != Op.TYPE_POINTER:
        return False
    these = indices_of(first)
    those = indices_of(second)
    # Two elements of an array of descriptors may be bound to one buffer.
    start = int(root.has(Decoration.BINDING) and root.type.element.opcode != Op.TYPE_STRUCT)
    if start and (not these or not those or these[0] is not those[0]):
        return False
    return any(_differ(these[at], those[at]) for at in range(start, min(len(these), len(those))))


def _differ(first: Instruction, second: Instruction) -> bool:
    if first.opcode == Op.CONSTANT and second.opcode == Op.CONSTANT:
        return first.number != second.number
    return _base(first) is _base(second) and _offset(first) != _offset(second)


def _has_offset(index: Instruction) -> bool:
    return index.opcode == Op.I_ADD and index.operands[1].opcode == Op.CONSTANT


def _base(index: Instruction) -> Instruction:
    return index.operands[0] if _has_offset(index) else index


def _offset(index: Instruction) -> int:
    return index.operands[1].number if _has_offset(index) else 0


def is_always_accessible(pointer: Instruction) -> bool:
    """Whether a load through the pointer is safe even where the source would not make it."""
    root = root_of(pointer)
    storage = root.type.storage
    if root.opcode != Op.VARIABLE or storage == StorageClass.STORAGE_BUFFER or storage == StorageClass.UNIFORM_CONSTANT:
        return False
    if storage == StorageClass.SHADER_RECORD_BUFFER_KHR:
        return False  # A record may be shorter than its block.
    if storage == StorageClass.UNIFORM and not root.type.element.has(Decoration.BLOCK):
        return False
    return is_fixed_path(root.type.element, indices_of(pointer))


class Memory:
    """Remembers answers about variables, so it is valid only while no store is added."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self._read_only: dict[Instruction, bool] = {}
        self._views: dict[tuple[int, int], list[Instruction]] = {}  # The variables on each descriptor.

    def is_read_only(self, pointer: Instruction) -> bool:
        """Whether the memory holds one value for as long as the invocation runs."""
        if pointer.type.storage == StorageClass.FUNCTION:
            return False
        root = root_of(pointer)
        known = self._read_only.get(root)
        if known is None:
            known = self._read_only[root] = self._never_changes(root)
        return known

    def _never_changes(self, root: Instruction) -> bool:
        storage = root.type.storage
        if storage == StorageClass.PUSH_CONSTANT or storage == StorageClass.UNIFORM_CONSTANT:
            return True
        if storage == StorageClass.INPUT:
            # A ray tracing shader may resume on another invocation, and sees its ray shortened.
            capabilities = self.module.capabilities
            traces = Capability.RAY_TRACING_KHR in capabilities or Capability.RAY_TRACING_NV in capabilities
            built_in = root.decoration(Decoration.BUILT_IN)
            return not traces or built_in < 0 or built_in in _STEADY_WHILE_TRACING
        if root.opcode != Op.VARIABLE:
            return storage == StorageClass.SHADER_RECORD_BUFFER_KHR
        if storage == StorageClass.PRIVATE:
            is_linked = root.has(Decoration.LINKAGE_ATTRIBUTES)
            return not is_linked and all(access.opcode == Op.LOAD for access in accesses_of(root))
        if storage == StorageClass.UNIFORM and _block_of(root).has(Decoration.BLOCK):
            return True
        if storage == StorageClass.UNIFORM or storage == StorageClass.STORAGE_BUFFER:
            return _is_marked_read_only(root) and not self._is_bound_for_writing(root) and not self._is_watched(root)
        return storage == StorageClass.SHADER_RECORD_BUFFER_KHR

    def _is_watched(self, variable: Instruction) -> bool:
        """Whether it is read in the way that replaces Coherent, so that barriers can bring in the writes of others."""
        if Capability.VULKAN_MEMORY_MODEL not in self.module.capabilities:
            return False
        return any(access.opcode == Op.LOAD and _is_non_private(access) for access in accesses_of(variable))

    def _is_bound_for_writing(self, variable: Instruction) -> bool:
        if not self._views:
            for other in self.module.variables():
                self._views.setdefault(_descriptor_of(other), []).append(other)
        views = self._views.get(_descriptor_of(variable), [])
        return any(other is not variable and not _is_marked_read_only(other) for other in views)


def _descriptor_of(variable: Instruction) -> tuple[int, int]:
    return variable.decoration(Decoration.DESCRIPTOR_SET), variable.decoration(Decoration.BINDING)


def _block_of(variable: Instruction) -> Type:
    block = variable.type.element
    while block.opcode == Op.TYPE_ARRAY or block.opcode == Op.TYPE_RUNTIME_ARRAY:
        block = block.element
    return block


def _is_marked_read_only(variable: Instruction) -> bool:
    block = _block_of(variable)
    for kind in (Decoration.ALIASED, Decoration.COHERENT, Decoration.VOLATILE):
        if is_memory_marked(variable, kind):
            return False
    marked = {note.member for note in block.annotations or [] if note.kind == Decoration.NON_WRITABLE}
    return variable.has(Decoration.NON_WRITABLE) or (bool(marked) and len(marked) == block.count)


def derived_pointers(root: Instruction) -> list[Instruction]:
    """The access chains and copies made from `root`, each after its base."""
    found = [root]
    done = 0
    while done < len(found):
        found.extend([user for user in found[done].users() if is_access_chain(user) or user.opcode == Op.COPY_OBJECT])
        done += 1
    return found[1:]

"""Memory objects: what a pointer reaches, who else sees it, what it may overlap, and whether it may be unbound.

docs/gpu-rules.md gives the clause of the specification behind each answer.
"""

from __future__ import annotations

from pellucid.analysis.origins import Origins
from pellucid.analysis.qualifiers import COHERENT, VOLATILE, Qualifiers
from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction, Pseudo, Type
from pellucid.ir.pointers import accesses_of, escapes, indices_of, is_variable, root_of
from pellucid.spirv.enums import (
    BuiltIn,
    Capability,
    Decoration,
    ExecutionModel,
    ImageOperands,
    MemoryAccess,
    StorageClass,
)
from pellucid.spirv.opcodes import Op

BUFFERS: Final = StorageClass.STORAGE_BUFFER  # The family of all storage classes that name buffer memory.
_ORDERED_ACCESS: Final = MemoryAccess.VOLATILE | MemoryAccess.MAKE_POINTER_AVAILABLE | MemoryAccess.MAKE_POINTER_VISIBLE
_ORDERED_TEXEL: Final = ImageOperands.VOLATILE_TEXEL | ImageOperands.MAKE_TEXEL_VISIBLE
_STEADY_WHILE_TRACING: Final = {
    BuiltIn.LAUNCH_ID_KHR, BuiltIn.LAUNCH_SIZE_KHR, BuiltIn.WORLD_RAY_ORIGIN_KHR, BuiltIn.WORLD_RAY_DIRECTION_KHR,
    BuiltIn.OBJECT_RAY_ORIGIN_KHR, BuiltIn.OBJECT_RAY_DIRECTION_KHR, BuiltIn.RAY_TMIN_KHR, BuiltIn.OBJECT_TO_WORLD_KHR,
    BuiltIn.WORLD_TO_OBJECT_KHR, BuiltIn.INSTANCE_ID, BuiltIn.INSTANCE_CUSTOM_INDEX_KHR, BuiltIn.PRIMITIVE_ID,
    BuiltIn.RAY_GEOMETRY_INDEX_KHR, BuiltIn.INCOMING_RAY_FLAGS_KHR,
}  # fmt: skip
_OF_ONE_INVOCATION: Final = {
    StorageClass.FUNCTION, StorageClass.PRIVATE, StorageClass.INPUT, StorageClass.RAY_PAYLOAD_KHR,
    StorageClass.INCOMING_RAY_PAYLOAD_KHR, StorageClass.CALLABLE_DATA_KHR, StorageClass.INCOMING_CALLABLE_DATA_KHR,
    StorageClass.HIT_ATTRIBUTE_KHR,
}  # fmt: skip
_MESH_STAGES: Final = [ExecutionModel.MESH_EXT, ExecutionModel.MESH_NV, ExecutionModel.TASK_NV]


class SeenBy:
    INVOCATION: Final = 0
    PATCH: Final = 1
    WORKGROUP: Final = 2
    DEVICE: Final = 3


class MemoryObject:
    """The memory behind the root of a pointer. As it is made, it is unknown, and has every dangerous property."""

    def __init__(self, root: Instruction) -> None:
        self.root = root
        self.family = family_of(root)
        self.variables: list[Instruction] = []  # It is one of these; empty if unknown.
        self.seen_by = SeenBy.DEVICE
        self.is_read_only = False  # It holds one value for as long as the invocation runs.
        self.may_be_unbound = True
        self.may_alias = True  # With the other objects of its family that may.


def family_of(pointer: Instruction) -> int:
    """Pointers of different families never name the same memory, unless one is Generic."""
    storage = pointer.type.storage
    if storage == StorageClass.UNIFORM or storage == StorageClass.PHYSICAL_STORAGE_BUFFER:
        return BUFFERS
    return BUFFERS if storage == StorageClass.IMAGE or storage == StorageClass.CROSS_WORKGROUP else storage


def is_own(pointer: Instruction) -> bool:
    """Whether nothing outside the invocation's own code ever sees the memory."""
    return pointer.type.storage == StorageClass.FUNCTION or pointer.type.storage == StorageClass.PRIVATE


def is_confined(root: Instruction) -> bool:
    """Whether it is a local variable that only its own loads and stores reach. This costs a look at each of them."""
    return root.opcode == Op.VARIABLE and root.block is not None and not escapes(root)


def descriptor_depth(root: Instruction) -> int:
    """How many of the first indices into this variable choose a descriptor."""
    storage = root.type.storage
    depth = 0
    if storage == StorageClass.UNIFORM_CONSTANT or storage == StorageClass.UNIFORM or storage == BUFFERS:
        held = root.type.element
        while root.block is None and (held.opcode == Op.TYPE_ARRAY or held.opcode == Op.TYPE_RUNTIME_ARRAY):
            held = held.element
            depth += 1
    return depth


def are_disjoint(first: Instruction, second: Instruction) -> bool:
    """Whether two pointers into the same root name parts of it that cannot overlap."""
    root = root_of(first)
    if root is not root_of(second) or root.type.opcode != Op.TYPE_POINTER:
        return False
    these = indices_of(first)
    those = indices_of(second)
    # Two elements of an array of descriptors may be bound to one buffer.
    start = descriptor_depth(root)
    if start and (len(these) < start or these[:start] != those[:start]):
        return False
    for at in range(start, min(len(these), len(those))):
        if _differ(these[at], those[at]):
            return True
    return False


def _differ(first: Instruction, second: Instruction) -> bool:
    if first.opcode == Op.CONSTANT and second.opcode == Op.CONSTANT:
        return first.number != second.number
    return _base(first) is _base(second) and _offset(first) != _offset(second)


def _has_offset(index: Instruction) -> bool:
    """A relaxed sum may wrap at 16 bits."""
    return index.opcode == Op.I_ADD and index.operands[1].opcode == Op.CONSTANT and abs(_step(index)) < 0x8000


def _step(index: Instruction) -> int:
    return index.operands[1].signed_number


def _base(index: Instruction) -> Instruction:
    return index.operands[0] if _has_offset(index) else index


def _offset(index: Instruction) -> int:
    return _step(index) if _has_offset(index) else 0


class Memory:
    """The editor holds one, and tells it when to forget."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.qualifiers = Qualifiers(module)
        self._objects: dict[Instruction, MemoryObject] = {}  # By root.
        self._views: dict[tuple[int, int], list[Instruction]] = {}  # The variables on each descriptor.

    def forget_objects(self) -> None:
        """An object stays true while no store to a variable that had none is added."""
        if self._objects:
            self._objects = {}
        self.qualifiers.forget_values()

    def forget_module(self) -> None:
        self.forget_objects()
        self.qualifiers.forget_module()
        if self._views:
            self._views = {}

    def object_of(self, pointer: Instruction) -> MemoryObject:
        root = root_of(pointer)
        found = self._objects.get(root)
        if found is None:
            found = self._objects[root] = self._describe(root)
        return found

    def is_read_only(self, pointer: Instruction) -> bool:
        return pointer.type.storage != StorageClass.FUNCTION and self.object_of(pointer).is_read_only

    def may_race(self, pointer: Instruction) -> bool:
        """Whether another invocation may write the memory while this one reads it."""
        target = self.object_of(pointer)
        return target.seen_by != SeenBy.INVOCATION and not target.is_read_only

    def may_overlap(self, first: Instruction, second: Instruction) -> bool:
        """Whether a write through one pointer may change what the other points to."""
        one = self.object_of(first)
        other = self.object_of(second)
        if one.is_read_only or other.is_read_only:
            return False
        if one is other:
            return not are_disjoint(first, second)
        if one.family != other.family:
            return one.family == StorageClass.GENERIC or other.family == StorageClass.GENERIC
        if not one.variables or not other.variables:
            return not _is_beyond(one.root, other.root) and not _is_beyond(other.root, one.root)
        return (one.may_alias and other.may_alias) or any([variable in other.variables for variable in one.variables])

    def is_volatile(self, access: Instruction) -> bool:
        """Whether a load, store, copy or image read has to happen exactly as written."""
        opcode = access.opcode
        operands = access.operands
        if opcode == Op.IMAGE_READ or opcode == Op.IMAGE_SPARSE_READ:
            if len(operands) > 2 and operands[2].number & _ORDERED_TEXEL:
                return True
        elif opcode == Op.COPY_MEMORY:
            if any([mask.opcode == Pseudo.LITERAL and mask.number & _ORDERED_ACCESS != 0 for mask in operands[2:]]):
                return True
            if self.qualifiers.of(operands[1]) & VOLATILE:
                return True
        elif _memory_operand(access) & _ORDERED_ACCESS:
            return True
        return self.qualifiers.of(operands[0]) & VOLATILE != 0

    def is_plain(self, access: Instruction) -> bool:
        """Whether a load or store concerns only this invocation's view of memory, and so may be merged or dropped."""
        pointer = access.operands[0]
        if is_own(pointer):
            return not self.is_volatile(access)
        is_ordered = _memory_operand(access) & (_ORDERED_ACCESS | MemoryAccess.NON_PRIVATE_POINTER) != 0
        return not is_ordered and self.qualifiers.of(pointer) & (VOLATILE | COHERENT) == 0

    def _describe(self, root: Instruction) -> MemoryObject:
        made = MemoryObject(root)
        storage = root.type.storage
        made.seen_by = self._seen_by(storage)
        if is_variable(root):
            made.variables = [root]
        else:
            origins = Origins(root, False)
            made.variables = [] if origins.dead_ends else origins.variables
        if made.variables:
            made.is_read_only = all([self._never_changes(variable) for variable in made.variables])
            made.may_alias = any([self._may_alias(variable) for variable in made.variables])
            made.may_be_unbound = made.seen_by == SeenBy.DEVICE and storage != StorageClass.PUSH_CONSTANT
        else:
            made.is_read_only = _is_never_written(storage) or (storage == StorageClass.INPUT and not self._traces())
        return made

    def _seen_by(self, storage: int) -> int:
        if storage in _OF_ONE_INVOCATION:
            return SeenBy.INVOCATION
        if storage == StorageClass.WORKGROUP or storage == StorageClass.TASK_PAYLOAD_WORKGROUP_EXT:
            return SeenBy.WORKGROUP
        if storage != StorageClass.OUTPUT:
            return SeenBy.DEVICE
        models = [entry.model for entry in self.module.entry_points]
        if not models or any([model in _MESH_STAGES for model in models]):
            return SeenBy.WORKGROUP
        return SeenBy.PATCH if ExecutionModel.TESSELLATION_CONTROL in models else SeenBy.INVOCATION

    def _may_alias(self, variable: Instruction) -> bool:
        """GLSL lets any two buffers overlap unless they are `restrict`, and glslang does not mark them Aliased."""
        if variable.has(Decoration.ALIASED):
            return True
        if family_of(variable) == BUFFERS:
            return not variable.has(Decoration.RESTRICT) or len(self._views_of(variable)) > 1
        return variable.type.storage == StorageClass.WORKGROUP and _held_by(variable).has(Decoration.BLOCK)

    def _traces(self) -> bool:
        capabilities = self.module.capabilities
        return Capability.RAY_TRACING_KHR in capabilities or Capability.RAY_TRACING_NV in capabilities

    def _never_changes(self, variable: Instruction) -> bool:
        storage = variable.type.storage
        if storage == StorageClass.INPUT:
            # A ray tracing shader may resume on another invocation, and sees its ray shortened.
            built_in = variable.decoration(Decoration.BUILT_IN)
            is_steady = built_in < 0 or built_in in _STEADY_WHILE_TRACING or not self._traces()
            return is_steady and not self.qualifiers.of(variable) & VOLATILE
        if storage == StorageClass.PRIVATE:
            is_linked = variable.has(Decoration.LINKAGE_ATTRIBUTES)
            return not is_linked and all([access.opcode == Op.LOAD for access in accesses_of(variable)])
        if storage == StorageClass.TASK_PAYLOAD_WORKGROUP_EXT:
            entries = self.module.entry_points
            return len(entries) > 0 and all([entry.model == ExecutionModel.MESH_EXT for entry in entries])
        if storage == StorageClass.UNIFORM and _held_by(variable).has(Decoration.BLOCK):
            return True
        if storage == StorageClass.UNIFORM or storage == StorageClass.STORAGE_BUFFER:
            views = self._views_of(variable)
            return all([self._is_declared_read_only(view) for view in views]) and not self._is_watched(variable)
        return _is_never_written(storage)

    def _is_declared_read_only(self, variable: Instruction) -> bool:
        if variable.has(Decoration.ALIASED) or self.qualifiers.of(variable):
            return False
        block = _held_by(variable)
        marked = {note.member for note in block.annotations or [] if note.kind == Decoration.NON_WRITABLE}
        is_marked = variable.has(Decoration.NON_WRITABLE) or (bool(marked) and len(marked) == block.count)
        return is_marked and Decoration.ALIASED not in block.decoration_kinds()

    def _is_watched(self, variable: Instruction) -> bool:
        """Whether it is read in the way that replaces Coherent, so that barriers can bring in the writes of others."""
        if Capability.VULKAN_MEMORY_MODEL not in self.module.capabilities:
            return False
        return any([access.opcode == Op.LOAD and not self.is_plain(access) for access in accesses_of(variable)])

    def _views_of(self, variable: Instruction) -> list[Instruction]:
        if not self._views:
            for other in self.module.variables():
                self._views.setdefault(_descriptor_of(other), []).append(other)
        views = self._views.get(_descriptor_of(variable), []) if variable.has(Decoration.BINDING) else []
        return views if variable in views else [variable]


def _is_never_written(storage: int) -> bool:
    return (
        storage == StorageClass.PUSH_CONSTANT
        or storage == StorageClass.UNIFORM_CONSTANT
        or storage == StorageClass.SHADER_RECORD_BUFFER_KHR
    )


def _is_beyond(variable: Instruction, pointer: Instruction) -> bool:
    """A parameter cannot point to its own function's locals."""
    return pointer.opcode == Op.FUNCTION_PARAMETER and variable.opcode == Op.VARIABLE and variable.block is not None


def _memory_operand(access: Instruction) -> int:
    at = 1 if access.opcode == Op.LOAD else 2
    return access.operands[at].number if len(access.operands) > at else 0


def _descriptor_of(variable: Instruction) -> tuple[int, int]:
    return variable.decoration(Decoration.DESCRIPTOR_SET), variable.decoration(Decoration.BINDING)


def _held_by(variable: Instruction) -> Type:
    """Its type, or that of each element if it is an array of descriptors."""
    held = variable.type.element
    if variable.opcode == Op.UNTYPED_VARIABLE_KHR and len(variable.operands) > 1:
        held = variable.operands[1].type
    while held.opcode == Op.TYPE_ARRAY or held.opcode == Op.TYPE_RUNTIME_ARRAY:
        held = held.element
    return held

"""Which values a pass may send through a phi or a select of its own making."""

from __future__ import annotations

from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction, Type
from pellucid.spirv.enums import AddressingModel, Capability, Decoration, StorageClass
from pellucid.spirv.kinds import is_texture_type
from pellucid.spirv.opcodes import Op


def can_merge(module: Module, value_type: Type) -> bool:
    """Whether a phi or a select may have this type. A resource may not hide in an aggregate either."""
    if not value_type.is_aggregate:
        return _can_merge_part(module, value_type)
    return all([_can_merge_part(module, part) for part in value_type.leaves()])


def _can_merge_part(module: Module, value_type: Type) -> bool:
    opcode = value_type.opcode
    if is_texture_type(opcode) or opcode == Op.TYPE_ACCELERATION_STRUCTURE_KHR:
        return Capability.KERNEL in module.capabilities
    storage = value_type.storage
    if storage < 0 or storage == StorageClass.PHYSICAL_STORAGE_BUFFER:
        return True
    if module.addressing_model == AddressingModel.PHYSICAL32 or module.addressing_model == AddressingModel.PHYSICAL64:
        return True
    # With VariablePointersStorageBuffer alone, both pointers would have to lead into one buffer.
    return Capability.VARIABLE_POINTERS in module.capabilities and is_variable_pointer(module, value_type)


def is_variable_pointer(module: Module, value_type: Type) -> bool:
    """Memory and phis may hold such a pointer, but no composite instruction may take or yield one."""
    storage = value_type.storage
    if storage != StorageClass.STORAGE_BUFFER and storage != StorageClass.WORKGROUP:
        return False
    if Capability.VARIABLE_POINTERS in module.capabilities:
        return True
    return storage == StorageClass.STORAGE_BUFFER and Capability.VARIABLE_POINTERS_STORAGE_BUFFER in module.capabilities


def is_holder(module: Module, pointer: Type) -> bool:
    """Whether this points to a local or a static that holds what such memory may not."""
    is_own = pointer.storage == StorageClass.FUNCTION or pointer.storage == StorageClass.PRIVATE
    if not is_own or pointer.element.width or pointer.opcode != Op.TYPE_POINTER:
        return False
    return not all([can_merge(module, part) or is_variable_pointer(module, part) for part in pointer.element.leaves()])


def can_enter_phi(module: Module, value: Instruction) -> bool:
    # A variable pointer may not point to everything, and only a store may use a conversion with a rounding mode.
    return (
        can_merge(module, value.type)
        and not is_variable_pointer(module, value.type)
        and not module.is_storage_only(value.type)
        and not value.has(Decoration.FP_ROUNDING_MODE)
    )

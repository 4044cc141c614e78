"""What types and variables say about descriptors."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction, Type
from pellucid.spirv.enums import Decoration, StorageClass
from pellucid.spirv.opcodes import Op

_HANDLES: Final = {
    Op.TYPE_IMAGE, Op.TYPE_SAMPLER, Op.TYPE_SAMPLED_IMAGE, Op.TYPE_ACCELERATION_STRUCTURE_KHR, Op.TYPE_RUNTIME_ARRAY,
}  # fmt: skip
_LINKS: Final = {
    Op.ACCESS_CHAIN, Op.IN_BOUNDS_ACCESS_CHAIN, Op.COPY_OBJECT, Op.SAMPLED_IMAGE, Op.IMAGE, Op.IMAGE_TEXEL_POINTER,
    Op.COMPOSITE_EXTRACT, Op.COMPOSITE_CONSTRUCT, Op.SELECT, Op.LOAD,
}  # fmt: skip
_OF_BUFFERS: Final = {Decoration.OFFSET, Decoration.BLOCK, Decoration.BUFFER_BLOCK}


def is_array(candidate: Type) -> bool:
    return candidate.opcode == Op.TYPE_ARRAY or candidate.opcode == Op.TYPE_RUNTIME_ARRAY


def innermost(outer: Type) -> Type:
    """What an array of any number of dimensions holds; any other type itself."""
    while is_array(outer):
        outer = outer.element
    return outer


def is_block(candidate: Type) -> bool:
    """Whether this struct is the whole contents of a buffer, or of a stage's interface block."""
    kinds = candidate.decoration_kinds()
    return Decoration.BLOCK in kinds or Decoration.BUFFER_BLOCK in kinds


def is_resource_struct(candidate: Type) -> bool:
    """Whether this struct groups several descriptors, and is not the contents of one buffer."""
    return candidate.opcode == Op.TYPE_STRUCT and _OF_BUFFERS.isdisjoint(candidate.decoration_kinds())


def is_handle(part: Type) -> bool:
    """Whether this is a resource or a logical pointer: something that memory cannot hold."""
    return part.opcode in _HANDLES or (part.is_pointer and part.storage != StorageClass.PHYSICAL_STORAGE_BUFFER)


def holds_handle(root: Type) -> bool:
    return any([is_handle(part) for part in root.leaves()]) if root.is_aggregate else is_handle(root)


def is_bound(variable: Instruction) -> bool:
    return (
        variable.opcode == Op.VARIABLE and variable.has(Decoration.DESCRIPTOR_SET) and variable.has(Decoration.BINDING)
    )


def bound_variables(module: Module) -> list[Instruction]:
    return [variable for variable in module.variables() if is_bound(variable)]


def binding_of(variable: Instruction) -> tuple[int, int]:
    return variable.decoration(Decoration.DESCRIPTOR_SET), variable.decoration(Decoration.BINDING)


def is_link(value: Instruction) -> bool:
    """Whether this is a step from a variable to the use of a resource, which may be repeated anywhere."""
    if value.block is None or value.opcode not in _LINKS:
        return False
    if value.opcode == Op.LOAD and value.operands[0].type.storage != StorageClass.UNIFORM_CONSTANT:
        return False
    return holds_handle(value.type)


def links_to(user: Instruction) -> list[Instruction]:
    """The pointers and handles that `user` is computed from, each after those that it needs."""
    found: dict[Instruction, None] = {}
    stack = [operand for operand in user.operands if is_link(operand)]
    while stack:
        missing = [operand for operand in stack[-1].operands if is_link(operand) and operand not in found]
        if missing:
            stack.extend(missing)
        else:
            found[stack.pop()] = None
    return list(found)

"""What DXC decides from its syntax tree, worked out from the module that it writes before legalizing."""

from pellucid.analysis.resources import binding_of, bound_variables, holds_handle, innermost, is_resource_struct
from pellucid.binary.reader import read_module
from pellucid.ir.nodes import Instruction
from pellucid.spirv.enums import StorageClass
from pellucid.spirv.opcodes import Glsl, Op

# DXC writes these in a form that only legalization makes valid.
_LEGALIZED = {
    Op.BEGIN_INVOCATION_INTERLOCK_EXT, Glsl.INTERPOLATE_AT_CENTROID,
    Glsl.INTERPOLATE_AT_SAMPLE, Glsl.INTERPOLATE_AT_OFFSET,
}  # fmt: skip


def needs_legalization(data: bytes) -> bool:
    """Without this, DXC runs no pass at -O0, so unused resources and inputs stay."""
    module = read_module(data)
    return module.debug.instruction_set is not None or any(_is_illegal(node) for node in module.nodes())


def _is_illegal(node: Instruction) -> bool:
    if node.opcode == Op.FUNCTION_CALL:
        pointers = [value for value in node.operands[1:] if value.type.is_pointer]
        return any(value.type.storage != StorageClass.FUNCTION or value.opcode != Op.VARIABLE for value in pointers)
    if node.opcode != Op.VARIABLE and node.opcode != Op.FUNCTION_PARAMETER:
        return node.opcode in _LEGALIZED
    if node.type.storage in (StorageClass.FUNCTION, StorageClass.PRIVATE):
        return holds_handle(node.type.element)
    return node.type.storage == StorageClass.UNIFORM_CONSTANT and is_resource_struct(innermost(node.type.element))


def has_structs_and_arrays(data: bytes) -> bool:
    """Of resources, among its globals."""
    held = [variable.type.element for variable in bound_variables(read_module(data))]
    return any(is_resource_struct(innermost(each)) for each in held) and any(
        each.opcode == Op.TYPE_ARRAY and not is_resource_struct(innermost(each)) for each in held
    )


def count_bindings(data: bytes) -> int:
    return len(bound_variables(read_module(data)))


def shared_bindings(data: bytes) -> list[str]:
    """Each SET:BINDING that has both a texture and a sampler."""
    places: dict[int, set[tuple[int, int]]] = {Op.TYPE_IMAGE: set(), Op.TYPE_SAMPLER: set()}
    for variable in bound_variables(read_module(data)):
        places.get(innermost(variable.type.element).opcode, set()).add(binding_of(variable))
    return [f"{group}:{binding}" for group, binding in sorted(places[Op.TYPE_IMAGE] & places[Op.TYPE_SAMPLER])]

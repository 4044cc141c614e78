"""Carries NonUniform from the index that the source marks to the operand where Vulkan looks for it."""

from __future__ import annotations

from pellucid.analysis.non_uniform import non_uniform_is_due
from pellucid.analysis.resources import bound_variables, innermost, is_array
from pellucid.editing.editor import Editor
from pellucid.editing.globals import require_capability
from pellucid.ir.nodes import Instruction
from pellucid.spirv.enums import Capability, Decoration, Dim, StorageClass
from pellucid.spirv.opcodes import Op


def spread_non_uniform(editor: Editor) -> None:
    """Marks each pointer and handle whose descriptor is picked by a value that is computed from a marked one.

    An index that differs between lanes without any mark stays as it is: the device may lack the feature.
    Debug info is untouched.
    """
    if Capability.SHADER_NON_UNIFORM in editor.module.capabilities:
        for resource in non_uniform_is_due(editor.memory):
            editor.decorate(resource, Decoration.NON_UNIFORM)
        for variable in bound_variables(editor.module):
            if is_array(variable.type.element) and any([user.has(Decoration.NON_UNIFORM) for user in variable.users()]):
                require_capability(editor, _capability_for(variable))


def _capability_for(variable: Instruction) -> int:
    resource = innermost(variable.type.element)
    if resource.opcode == Op.TYPE_ACCELERATION_STRUCTURE_KHR:
        return Capability.SHADER_NON_UNIFORM
    if resource.opcode == Op.TYPE_STRUCT:
        if variable.type.storage == StorageClass.UNIFORM and resource.has(Decoration.BLOCK):
            return Capability.UNIFORM_BUFFER_ARRAY_NON_UNIFORM_INDEXING
        return Capability.STORAGE_BUFFER_ARRAY_NON_UNIFORM_INDEXING
    image = resource.element if resource.opcode == Op.TYPE_SAMPLED_IMAGE else resource
    dimension = image.operands[1].number if image.opcode == Op.TYPE_IMAGE else -1
    if dimension == Dim.SUBPASS_DATA:
        return Capability.INPUT_ATTACHMENT_ARRAY_NON_UNIFORM_INDEXING
    if dimension >= 0 and image.operands[5].number == 2:
        if dimension == Dim.BUFFER:
            return Capability.STORAGE_TEXEL_BUFFER_ARRAY_NON_UNIFORM_INDEXING
        return Capability.STORAGE_IMAGE_ARRAY_NON_UNIFORM_INDEXING
    if dimension == Dim.BUFFER:
        return Capability.UNIFORM_TEXEL_BUFFER_ARRAY_NON_UNIFORM_INDEXING
    return Capability.SAMPLED_IMAGE_ARRAY_NON_UNIFORM_INDEXING

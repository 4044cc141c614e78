"""Carries NonUniform from the index that the source marks to the operand where Vulkan looks for it."""

from __future__ import annotations

from pellucid.analysis.effects import CONVERGENT, effects_of
from pellucid.analysis.flow import instructions_of
from pellucid.analysis.resources import innermost, is_array, is_bound, is_link
from pellucid.editing.editor import Editor
from pellucid.editing.globals import require_capability
from pellucid.ir.nodes import Function, Instruction
from pellucid.ir.pointers import is_access_chain, root_of
from pellucid.spirv.enums import Capability, Decoration, Dim, StorageClass
from pellucid.spirv.opcodes import Op


def spread_non_uniform(editor: Editor, function: Function) -> None:
    """Marks each pointer and handle whose descriptor is picked by a value that is computed from a marked one.

    An index that differs between lanes without any mark stays as it is: the device may lack the feature.
    Requires: calls are inlined. Debug info is untouched.
    """
    if Capability.SHADER_NON_UNIFORM not in editor.module.capabilities:
        return
    work = [value for value in instructions_of(function) if value.has(Decoration.NON_UNIFORM)]
    reached = set(work)
    marked: list[Instruction] = []
    while work:
        value = work.pop()
        for user in value.users():
            if _picks_descriptor(user) and user.operands[1] is value:
                marked.append(user)
            if user.opcode == Op.STORE and root_of(user.operands[0]).type.storage == StorageClass.FUNCTION:
                user = root_of(user.operands[0])
            if user not in reached and not effects_of(user, editor.memory) & CONVERGENT:
                reached.add(user)
                work.append(user)
    for chain in marked:
        require_capability(editor, _capability_for(chain.operands[0]))
    while marked:
        link = marked.pop()
        if not link.has(Decoration.NON_UNIFORM):
            editor.decorate(link, Decoration.NON_UNIFORM)
        marked.extend([user for user in link.users() if is_link(user)])


def _picks_descriptor(chain: Instruction) -> bool:
    if not is_access_chain(chain) or len(chain.operands) < 2:
        return False
    return is_bound(chain.operands[0]) and is_array(chain.operands[0].type.element)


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

"""Turns images into combined image samplers."""

from __future__ import annotations

from pellucid.errors import UsageError
from pellucid.hints import Final
from pellucid.ir.decoder import opcode_name
from pellucid.ir.editor import Editor
from pellucid.ir.module import VERSION_1_6
from pellucid.ir.nodes import Instruction
from pellucid.ir.pointers import indices_of, is_access_chain, root_of
from pellucid.passes.interface.resources import (
    binding_of,
    bound_variables,
    editable_users,
    parse_pair,
    reduce_to_chains,
    refusal,
)
from pellucid.passes.interface.retyping import innermost, is_array, reshape_variable, with_innermost
from pellucid.spirv.enums import Dim
from pellucid.spirv.opcodes import Op

_FLAG: Final = "convert-to-sampled-image"
_FOR_STORAGE: Final = 2  # The Sampled operand of an image type.


def combine_samplers(editor: Editor, bindings: str) -> None:
    """Makes the image at each `set:binding` a combined image sampler, which stands for the sampler there too.

    A sampler without an image, and an image that is passed by pointer or cannot be sampled, are refused.
    Debug info: the image and the sampler stay listed, without memory.
    """
    groups: dict[tuple[int, int], list[Instruction]] = {
        parse_pair(pair, _FLAG, "SET:BINDING pairs"): [] for pair in bindings.split()
    }
    if not groups:
        raise UsageError(f"--{_FLAG} takes SET:BINDING pairs, such as 0:1")
    for variable in bound_variables(editor.module):
        groups.get(binding_of(variable), []).append(variable)
    for group in groups.values():
        images = [variable for variable in group if innermost(variable.type.element).opcode == Op.TYPE_IMAGE]
        samplers = [variable for variable in group if innermost(variable.type.element).opcode == Op.TYPE_SAMPLER]
        if samplers and not images:
            raise refusal("combine", samplers[0], "it is a sampler, and no image has that binding")
        for image in images:
            for load in _convert(editor, image):
                _use_combined(editor, load, samplers)
        for sampler in samplers:
            _remove_if_unused(editor, sampler)


def _convert(editor: Editor, variable: Instruction) -> list[Instruction]:
    """Retypes the variable and the pointers into it. Returns the loads of single images, still to be retyped."""
    module = editor.module
    image = innermost(variable.type.element)
    dimension = image.operands[1].number
    is_texel_buffer = dimension == Dim.BUFFER and module.version >= VERSION_1_6
    if image.operands[5].number == _FOR_STORAGE or dimension == Dim.SUBPASS_DATA or is_texel_buffer:
        raise refusal("combine", variable, "such an image cannot have a sampler")
    combined = module.get_type(Op.TYPE_SAMPLED_IMAGE, [image])
    pointers = [variable]
    loads: list[Instruction] = []
    for pointer in pointers:
        if is_array(pointer.type.element):
            pointers.extend(reduce_to_chains(editor, pointer, "combine", variable))
            continue
        for user in editable_users(pointer, "combine", variable):
            if user.opcode == Op.LOAD:
                loads.append(user)
            elif is_access_chain(user) or user.opcode == Op.COPY_OBJECT:
                pointers.append(user)
            else:
                raise refusal("combine", variable, f"an {opcode_name(user.opcode)} needs a pointer to the image", user)
    for pointer in pointers:
        new_type = module.pointer_type(pointer.type.storage, with_innermost(module, pointer.type.element, combined))
        if pointer is variable:
            reshape_variable(editor, variable, new_type)
        else:
            editor.disown(pointer).type = new_type
    return loads


def _use_combined(editor: Editor, load: Instruction, samplers: list[Instruction]) -> None:
    pointer = load.operands[0]
    combined = editor.insert(load, Op.LOAD, pointer.type.element, list(load.operands))
    combined.annotations = load.annotations
    editor.rewrite(load, Op.IMAGE, [combined])
    images = [load]
    for image in images:
        for user in list(image.users()):
            if user.opcode == Op.COPY_OBJECT:
                images.append(user)
            elif user.opcode == Op.SAMPLED_IMAGE and _is_own_sampler(user, combined, samplers):
                editor.replace(user, combined)
    for image in reversed(images):
        if image.use_count == 0:
            editor.erase(image)


def _is_own_sampler(pairing: Instruction, combined: Instruction, samplers: list[Instruction]) -> bool:
    sampler = pairing.operands[1]
    while sampler.opcode == Op.COPY_OBJECT:
        sampler = sampler.operands[0]
    if sampler.opcode != Op.LOAD or pairing.type is not combined.type:
        return False
    pointer = sampler.operands[0]
    return root_of(pointer) in samplers and indices_of(pointer) == indices_of(combined.operands[0])


def _remove_if_unused(editor: Editor, sampler: Instruction) -> None:
    """A sampler that other images still need stays: Vulkan lets it read the combined descriptor."""
    derived = [sampler]
    for value in derived:
        for user in value.users():
            is_read = user.opcode == Op.LOAD or user.opcode == Op.COPY_OBJECT or is_access_chain(user)
            if is_read and not user.parent.function.frozen:
                derived.append(user)
    for value in reversed(derived):
        if value.use_count == 0:
            editor.erase(value)

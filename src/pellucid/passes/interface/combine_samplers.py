"""Turns images into combined image samplers."""

from __future__ import annotations

from pellucid.analysis.calls import callee_of, is_exported
from pellucid.analysis.resources import binding_of, bound_variables, innermost
from pellucid.editing.editor import Editor
from pellucid.errors import UsageError
from pellucid.hints import Final
from pellucid.ir.module import VERSION_1_6
from pellucid.ir.nodes import Function, Instruction
from pellucid.ir.pointers import indices_of, is_access_chain, root_of
from pellucid.passes.interface.resources import load_by_member, parse_pair, refusal
from pellucid.passes.interface.retyping import reshape_variable, update_signature, with_innermost
from pellucid.spirv.enums import Decoration, Dim
from pellucid.spirv.opcodes import Op

_FLAG: Final = "convert-to-sampled-image"
_FOR_STORAGE: Final = 2  # The Sampled operand of an image type.


def combine_samplers(editor: Editor, bindings: str) -> None:
    """Makes the image at each `set:binding` a combined image sampler, which stands for the sampler there too.

    A sampler without an image is refused. Storage images stay, and so does an image that shares a
    function's parameter with images at other bindings.
    Debug info: the image and the sampler stay listed, without memory.
    """
    groups: dict[tuple[int, int], list[Instruction]] = {
        parse_pair(pair, _FLAG, "SET:BINDING pairs"): [] for pair in bindings.split()
    }
    if not groups:
        raise UsageError(f"--{_FLAG} takes SET:BINDING pairs, such as 0:1")
    for variable in bound_variables(editor.module):
        groups.get(binding_of(variable), []).append(variable)
    partners: dict[tuple[int, int], list[Instruction]] = {}
    images: list[Instruction] = []
    for binding, group in groups.items():
        samplers = partners[binding] = _holding(group, Op.TYPE_SAMPLER)
        if samplers and not _holding(group, Op.TYPE_IMAGE):
            raise refusal("combine", samplers[0], "it is a sampler, and no image has that binding")
        images.extend(_holding(group, Op.TYPE_IMAGE))
    for image in images:
        if not _can_be_sampled(image, editor.module.version):
            editor.remark(image, "an image stays as it is, since its kind cannot have a sampler", missed=True)
    images = [image for image in images if _can_be_sampled(image, editor.module.version)]
    reach = _Reach(editor, images)
    if not reach.is_closed:
        reach = _Reach(editor, [image for image in images if _can_change_alone(editor, image)])
    reach.retype(editor)
    for load in reach.loads:
        _use_combined(editor, load, partners.get(binding_of(root_of(load.operands[0])), []))
    for samplers in partners.values():
        for sampler in samplers:
            _remove_if_unused(editor, sampler)


def _holding(variables: list[Instruction], opcode: int) -> list[Instruction]:
    return [variable for variable in variables if innermost(variable.type.element).opcode == opcode]


def _can_change_alone(editor: Editor, image: Instruction) -> bool:
    is_closed = _Reach(editor, [image]).is_closed
    if not is_closed:
        editor.remark(image, "an image stays as it is, since code that other images share needs its type", missed=True)
    return is_closed


def _can_be_sampled(variable: Instruction, version: int) -> bool:
    # The instructions that read these must get the image straight from its load.
    if variable.has(Decoration.WEIGHT_TEXTURE_QCOM) or variable.has(Decoration.BLOCK_MATCH_TEXTURE_QCOM):
        return False
    image = innermost(variable.type.element)
    dimension = image.operands[1].number
    if dimension == Dim.SUBPASS_DATA or (dimension == Dim.BUFFER and version >= VERSION_1_6):
        return False
    return image.operands[5].number != _FOR_STORAGE


def _is_editable(function: Function) -> bool:
    return bool(function.blocks) and not function.frozen and not is_exported(function)


class _Reach:
    """The pointers into some images, in every function, and the loads of single images through them."""

    def __init__(self, editor: Editor, images: list[Instruction]) -> None:
        self.pointers = list(images)
        self.loads: list[Instruction] = []
        self.owners: dict[Instruction, Function] = {}  # Of the pointers that are parameters.
        self.is_closed = True  # Whether they can all change type together.
        for pointer in self.pointers:
            for user in list(dict.fromkeys(pointer.users())):
                self._follow(editor, pointer, user)
        known = set(self.pointers)
        for parameter, function in self.owners.items():
            index = function.parameters.index(parameter) + 1
            if not all(call.opcode == Op.FUNCTION_CALL and call.operands[index] in known for call in function.users()):
                self.is_closed = False

    def _follow(self, editor: Editor, pointer: Instruction, user: Instruction) -> None:
        if user.parent.function.frozen:
            self.is_closed = False
        elif user.opcode == Op.LOAD and user.type.opcode == Op.TYPE_IMAGE:
            self.loads.append(user)
        elif user.opcode == Op.LOAD and user.type.count > 0:
            self.pointers.extend(load_by_member(editor, user))
        elif is_access_chain(user) or user.opcode == Op.COPY_OBJECT:
            self.pointers.append(user)
        elif user.opcode == Op.FUNCTION_CALL and _is_editable(callee_of(user)):
            for index, parameter in enumerate(callee_of(user).parameters, 1):
                if user.operands[index] is pointer and parameter not in self.owners:
                    self.owners[parameter] = callee_of(user)
                    self.pointers.append(parameter)
        else:
            self.is_closed = False

    def retype(self, editor: Editor) -> None:
        module = editor.module
        for pointer in self.pointers:
            held = pointer.type.element
            combined = with_innermost(editor, held, module.get_type(Op.TYPE_SAMPLED_IMAGE, [innermost(held)]))
            new_type = module.pointer_type(pointer.type.storage, combined)
            if pointer.block is not None:
                editor.disown(pointer).type = new_type
                continue
            twin = reshape_variable(editor, pointer, new_type)
            function = self.owners.get(pointer)
            if function is not None:
                function.parameters = [twin if old is pointer else old for old in function.parameters]
                update_signature(module, function)


def _use_combined(editor: Editor, load: Instruction, samplers: list[Instruction]) -> None:
    pointer = load.operands[0]
    combined = editor.insert(load, Op.LOAD, pointer.type.element, list(load.operands))
    editor.derive(combined, [load])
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

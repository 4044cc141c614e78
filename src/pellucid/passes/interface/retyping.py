"""Makes the types that passes need when they reshape a variable."""

from __future__ import annotations

from pellucid.analysis.resources import is_array
from pellucid.editing.editor import Editor
from pellucid.editing.globals import declare
from pellucid.editing.variables import supersede
from pellucid.ir.module import Module
from pellucid.ir.nodes import Annotation, Function, Instruction, Type
from pellucid.spirv.opcodes import Op


def variant_of(editor: Editor, model: Type, operands: list[Instruction]) -> Type:
    """A type of the same kind as `model`, and with the same decorations and names, made of other operands."""
    if model.opcode != Op.TYPE_STRUCT and not model.annotations:
        return editor.module.get_type(model.opcode, operands)
    made = editor.module.new_type(model.opcode, operands)
    editor.set_decorations(made, model.annotations)
    made.name = model.name
    made.member_names = dict(model.member_names)
    return made


def struct_with_members(editor: Editor, model: Type, members: list[Instruction], kept: list[int]) -> Type:
    """A struct of the `members` at the indices `kept`, with the names and decorations that `model` gives them."""
    positions = {member: position for position, member in enumerate(kept)}
    made = variant_of(editor, model, [members[member] for member in kept])
    made.member_names = {positions[member]: name for member, name in model.member_names.items() if member in positions}
    annotations = [
        Annotation(annotation.kind, annotation.operands, positions.get(annotation.member, -1), annotation.opcode)
        for annotation in model.annotations or []
        if annotation.member < 0 or annotation.member in positions
    ]
    editor.set_decorations(made, annotations)
    return made


def with_innermost(editor: Editor, outer: Type, element: Type) -> Type:
    """The arrays of `outer`, around `element`."""
    levels: list[Type] = []
    while is_array(outer):
        levels.append(outer)
        outer = outer.element
    for level in reversed(levels):
        element = variant_of(editor, level, [element, *level.operands[1:]])
    return element


def update_signature(module: Module, function: Function) -> None:
    """Makes the function's type agree with its result and parameters."""
    function.signature = module.function_type(function.type, [parameter.type for parameter in function.parameters])


def reshape_variable(editor: Editor, variable: Instruction, pointer_type: Type) -> Instruction:
    """Puts a variable or parameter of another type in the place of this one. A debugger shows it as unavailable."""
    if variable.block is not None:
        twin = editor.insert(variable, variable.opcode, pointer_type, list(variable.operands))
    else:
        twin = editor.module.make(variable.opcode, pointer_type, list(variable.operands))
        if variable.opcode != Op.FUNCTION_PARAMETER:
            declare(editor, twin)
    supersede(editor, variable, twin)
    return twin

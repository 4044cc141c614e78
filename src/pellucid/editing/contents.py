"""Lists what a module holds, for passes that treat globals and code alike."""

from __future__ import annotations

from pellucid.analysis.flow import instructions_of
from pellucid.editing.editor import Editor
from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction


def code_of(module: Module) -> list[Instruction]:
    """The instructions of the functions that passes may change."""
    return [instruction for function in module.bodies() for instruction in instructions_of(function)]


def nodes_of(module: Module) -> list[Instruction]:
    """Everything that can have a type or a decoration, in the order of the binary."""
    found = [item for item in module.globals + module.trailing if not item.erased]
    for function in module.functions:
        if not function.erased:
            found.append(function)
            found.extend(function.parameters)
            found.extend(instructions_of(function))
    return found


def remove_decorations(editor: Editor, kinds: list[int]) -> None:
    """Takes these decorations off everything, struct members included."""
    for node in nodes_of(editor.module):
        for annotation in node.annotations or []:
            if annotation.kind in kinds:
                editor.undecorate(node, annotation.kind, annotation.member)

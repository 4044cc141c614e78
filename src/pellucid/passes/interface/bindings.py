"""Renumbers descriptor sets and bindings. Debug info is untouched."""

from __future__ import annotations

from pellucid.analysis.resources import binding_of, innermost, is_bound
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Instruction
from pellucid.passes.interface.resources import parse_pair, refusal
from pellucid.passes.module.interfaces import variables_used_by
from pellucid.spirv.enums import Decoration
from pellucid.spirv.opcodes import Op


def switch_descriptor_set(editor: Editor, argument: str) -> None:
    """Moves everything in one descriptor set to another, given `from:to`."""
    old, new = parse_pair(argument, "switch-descriptorset", "FROM:TO")
    for variable in editor.module.variables():
        if old != new and variable.decoration(Decoration.DESCRIPTOR_SET) == old:
            editor.decorate(variable, Decoration.DESCRIPTOR_SET, [new])


def resolve_binding_conflicts(editor: Editor) -> None:
    """Raises bindings as little as it can until no entry point uses two variables at one.

    Variables keep their order. Of those at one binding, samplers come last.
    """
    module = editor.module
    entries_using: dict[Instruction, list[int]] = {
        variable: [] for variable in module.variables() if is_bound(variable)
    }
    for number, entry in enumerate(module.entry_points):
        for variable in variables_used_by(module, entry):
            entries_using.get(variable, []).append(number)
    first_free: dict[tuple[int, int], int] = {}  # By entry point and set.
    for variable in sorted(entries_using, key=_rank):
        descriptor_set, old = binding_of(variable)
        places = [(number, descriptor_set) for number in entries_using[variable]]
        new = max([old, *[first_free.get(place, 0) for place in places]])
        if new > 0xFFFFFFFF:
            raise refusal("move", variable, "there is no higher binding")
        for place in places:
            first_free[place] = new + 1
        if new != old:
            editor.decorate(variable, Decoration.BINDING, [new])
            if editor.wants_remarks:
                editor.remark(variable, f"moved a descriptor from binding {old} to {new} of set {descriptor_set}")


def _rank(variable: Instruction) -> tuple[int, bool]:
    return variable.decoration(Decoration.BINDING), innermost(variable.type.element).opcode == Op.TYPE_SAMPLER

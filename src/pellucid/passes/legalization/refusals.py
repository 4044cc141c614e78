"""Stops the run where legalization has left something that Vulkan forbids."""

from __future__ import annotations

from pellucid.analysis.flow import instructions_of
from pellucid.analysis.merging import can_merge, is_holder
from pellucid.analysis.origins import Origins
from pellucid.analysis.resources import holds_handle, is_bound
from pellucid.debuginfo.naming import variable_names
from pellucid.editing.editor import Editor
from pellucid.errors import UnsupportedError
from pellucid.ir.nodes import Function, Instruction
from pellucid.ir.pointers import root_of
from pellucid.passes.legalization.interpolation import interpolates_value
from pellucid.passes.legalization.offsets import forbidden_offset
from pellucid.spirv.opcodes import Op


class Refusals:
    """Made before variables are promoted, while it can still tell which of them each instruction reads."""

    def __init__(self, editor: Editor, function: Function) -> None:
        self.editor = editor
        self.function = function
        self.source_names = variable_names(function)
        self.read: dict[Instruction, Instruction] = {}
        for instruction in instructions_of(function):
            if instruction.opcode == Op.LOAD:
                self.read[instruction] = root_of(instruction.operands[0])
            else:
                for operand in instruction.operands:
                    if operand in self.read:
                        self.read.setdefault(instruction, self.read[operand])

    def check(self) -> None:
        module = self.editor.module
        allows_offsets = self.editor.options.allows_variable_offsets
        for user in instructions_of(self.function):
            is_chosen = user.opcode == Op.SELECT and not can_merge(module, user.type)
            if is_chosen or (user.opcode == Op.LOAD and is_holder(module, user.operands[0].type)):
                self._refuse(user, "{} cannot be traced to the resources that it holds", "Use the globals directly.")
            if interpolates_value(user):
                self._refuse(user, "{} is interpolated, but is no input", "Interpolate first, and compute afterwards.")
            if not allows_offsets and forbidden_offset(user) is not None:
                advice = "Add it to the coordinate, or pass --allow-offset-texture-operand for maintenance8."
                self._refuse(user, "{} is read at a texel offset that is not a constant", advice)
            for operand in user.operands:
                if operand.opcode == Op.UNDEF and holds_handle(operand.type) and user.opcode != Op.PHI:
                    self._refuse(user, "{} is used, but no resource is assigned to it", "Assign one before this line.")

    def _refuse(self, user: Instruction, cause: str, advice: str) -> None:
        bound = [variable for variable in Origins(user.operands[0], False).variables if is_bound(variable)]
        variable = bound[0] if bound else self.read.get(user, user)
        name = self.source_names.get(variable) or variable.name
        place = f'in function "{self.function.name}"' if self.function.name else f"in function %{self.function.id}"
        raise UnsupportedError(
            "cannot legalize the shader: " + cause.format(f"`{name}`" if name else "a temporary"),
            f"{place}; compile with debug info to see the line" if user.line is None else f"compiled from {user.line}",
            f"Nothing was written. {advice}",
        )

"""Says why a local variable is still in memory."""

from __future__ import annotations

from pellucid.debuginfo.naming import variable_names
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Function, Instruction
from pellucid.ir.pointers import accesses_of, indices_of
from pellucid.passes.memory.locals import locals_of
from pellucid.spirv.opcodes import Op


def explain_variables_in_memory(editor: Editor, function: Function) -> None:
    """Remarks on what keeps each remaining local variable in memory. Changes nothing."""
    if not editor.wants_remarks:
        return
    names = variable_names(function)
    for variable in locals_of(function):
        name = names.get(variable) or variable.name
        subject = f"`{name}`" if name else "a temporary"
        kind = "the array " if name and variable.type.element.opcode == Op.TYPE_ARRAY else ""
        accesses = sorted(accesses_of(variable), key=_line_number)
        for access in accesses:
            where = "" if access.line is None else f" on line {access.line.number}"
            if access.opcode != Op.LOAD and access.opcode != Op.STORE:
                reason = f"its address is passed on{where}"
            elif any(index.opcode != Op.CONSTANT for index in indices_of(access.operands[0])):
                reason = f"the index{where} is not a constant"
            else:
                continue
            editor.remark(access, f"{kind}{subject} stays in memory, because {reason}", missed=True)
            break


def _line_number(access: Instruction) -> int:
    return 1 << 32 if access.line is None else access.line.number

"""Takes as many local variables out of memory as can be."""

from __future__ import annotations

from pellucid.debuginfo.naming import variable_names
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import NO_TYPE, Function, Instruction
from pellucid.ir.pointers import accesses_of, indices_of
from pellucid.passes.memory.chains import convert_access_chains
from pellucid.passes.memory.locals import locals_of
from pellucid.passes.memory.promote import promote_variables
from pellucid.passes.memory.split import split_aggregates
from pellucid.spirv.opcodes import Op


def variables_to_values(editor: Editor, function: Function) -> None:
    """Splits aggregates, and promotes them with all other variables in one SSA construction."""
    variables = locals_of(function)
    if not variables:
        return
    for variable in variables:
        if variable.type.element.count:
            for access in accesses_of(variable):
                if access.opcode == Op.COPY_MEMORY and len(access.operands) == 2 and not access.erased:
                    _expand_copy(editor, access)
    split_aggregates(editor, function)
    convert_access_chains(editor, function)
    promote_variables(editor, function)


def _expand_copy(editor: Editor, copy: Instruction) -> None:
    target = copy.operands[0]
    source = copy.operands[1]
    if source.type.opcode == Op.TYPE_POINTER and source.type.element is target.type.element:
        editor.insert(copy, Op.STORE, NO_TYPE, [target, editor.insert(copy, Op.LOAD, source.type.element, [source])])
        editor.discard(copy)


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

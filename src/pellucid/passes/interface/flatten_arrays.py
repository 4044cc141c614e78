"""Turns arrays of arrays of descriptors, which Vulkan forbids, into plain arrays."""

from __future__ import annotations

from pellucid.analysis.resources import bound_variables, innermost, is_array
from pellucid.editing.editor import Editor
from pellucid.editing.globals import declare
from pellucid.ir.nodes import Instruction, Type
from pellucid.passes.interface.resources import pass_on_mentions, reduce_to_chains, refusal
from pellucid.passes.interface.retyping import reshape_variable
from pellucid.spirv.enums import Decoration
from pellucid.spirv.opcodes import Op


def flatten_descriptor_arrays(editor: Editor) -> None:
    """Makes `t[2][3]` a `t[6]`, in which `t[i][j]` is element `3 * i + j`.

    Requires: only the outermost length may be open. A row that is passed to a function is refused.
    Debug info: the array stays listed, without memory.
    """
    heirs: dict[Instruction, list[Instruction]] = {}
    for variable in bound_variables(editor.module):
        levels: list[Type] = []
        level = variable.type.element
        while is_array(level):
            levels.append(level)
            level = level.element
        if len(levels) < 2:
            continue
        lengths = [level.operands[1] for level in levels if level.opcode == Op.TYPE_ARRAY]
        has_open_rows = any(level.opcode == Op.TYPE_RUNTIME_ARRAY for level in levels[1:])
        if has_open_rows or any(length.type.width != 32 and not length.is_constant for length in lengths):
            editor.remark(variable, "an array of descriptors stays nested, since a length is not known", missed=True)
        else:
            heirs[variable] = [_flatten(editor, variable, levels)]
    pass_on_mentions(editor, heirs)


def _flatten(editor: Editor, variable: Instruction, levels: list[Type]) -> Instruction:
    module = editor.module
    work = reduce_to_chains(editor, variable, "flatten", variable)
    while work:
        chain = work.pop()
        operands = chain.operands
        if len(operands) > len(levels):
            index = _flat_index(editor, chain, levels)
            editor.rewrite(chain, chain.opcode, [variable, index, *operands[1 + len(levels) :]])
        else:
            for longer in reduce_to_chains(editor, chain, "flatten", variable):
                editor.rewrite(longer, longer.opcode, operands + longer.operands[1:])
                work.append(longer)
            editor.erase(chain)
    element = innermost(variable.type.element)
    if levels[0].opcode == Op.TYPE_RUNTIME_ARRAY:
        flat = module.get_type(Op.TYPE_RUNTIME_ARRAY, [element])
    else:
        flat = module.get_type(Op.TYPE_ARRAY, [element, _total_length(editor, variable, levels)])
    return reshape_variable(editor, variable, module.pointer_type(variable.type.storage, flat))


def _total_length(editor: Editor, variable: Instruction, levels: list[Type]) -> Instruction:
    module = editor.module
    known = 1
    for level in levels:
        known *= max(level.count, 1)
    if known > 0xFFFFFFFF:
        raise refusal("flatten", variable, f"its {known} elements do not fit a 32-bit index")
    total = module.unsigned(known)
    for level in levels:
        if level.count < 0:
            total = module.make(Op.SPEC_CONSTANT_OP, total.type, [module.literal(Op.I_MUL), total, level.operands[1]])
            declare(editor, total)
    return total


def _flat_index(editor: Editor, chain: Instruction, levels: list[Type]) -> Instruction:
    flat = _as_word(editor, chain, chain.operands[1])
    for level in range(1, len(levels)):
        flat = _compute(editor, chain, Op.I_MUL, [flat, _as_word(editor, chain, levels[level].operands[1])])
        flat = _compute(editor, chain, Op.I_ADD, [flat, _as_word(editor, chain, chain.operands[1 + level])])
    return flat


def _as_word(editor: Editor, chain: Instruction, index: Instruction) -> Instruction:
    if index.is_constant:
        return editor.module.unsigned(index.number)
    return index if index.type.width == 32 else _compute(editor, chain, Op.U_CONVERT, [index])


def _compute(editor: Editor, chain: Instruction, opcode: int, operands: list[Instruction]) -> Instruction:
    module = editor.module
    if all(operand.is_constant for operand in operands):
        first = operands[0].number
        return module.unsigned(first * operands[1].number if opcode == Op.I_MUL else first + operands[1].number)
    result = editor.insert(chain, opcode, module.integer_type(32, False), operands)
    if any(operand.has(Decoration.NON_UNIFORM) for operand in operands):
        editor.decorate(result, Decoration.NON_UNIFORM)
    return result

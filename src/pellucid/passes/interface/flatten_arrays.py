"""Turns arrays of arrays of descriptors, which Vulkan forbids, into plain arrays."""

from __future__ import annotations

from pellucid.ir.editor import Editor
from pellucid.ir.nodes import Instruction, Type
from pellucid.passes.interface.resources import bound_variables, pass_on_mentions, reduce_to_chains, refusal
from pellucid.passes.interface.retyping import innermost, is_array, reshape_variable
from pellucid.spirv.enums import Decoration
from pellucid.spirv.opcodes import Op


def flatten_descriptor_arrays(editor: Editor) -> None:
    """Makes `t[2][3]` a `t[6]`, in which `t[i][j]` is element `3 * i + j`.

    Requires: lengths that are constants, though the outermost may be open; other arrays stay.
    A row that is passed to a function is refused.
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
        if all(level.count > 0 or (level is levels[0] and level.opcode == Op.TYPE_RUNTIME_ARRAY) for level in levels):
            heirs[variable] = [_flatten(editor, variable, [level.count for level in levels])]
        else:
            editor.remark(variable, "an array of descriptors stays nested, since a length is not known", missed=True)
    pass_on_mentions(editor.module, heirs)


def _flatten(editor: Editor, variable: Instruction, lengths: list[int]) -> Instruction:
    module = editor.module
    work = reduce_to_chains(editor, variable, "flatten", variable)
    while work:
        chain = work.pop()
        operands = chain.operands
        if len(operands) > len(lengths):
            index = _flat_index(editor, chain, lengths)
            editor.rewrite(chain, chain.opcode, [variable, index, *operands[1 + len(lengths) :]])
        else:
            for longer in reduce_to_chains(editor, chain, "flatten", variable):
                editor.rewrite(longer, longer.opcode, operands + longer.operands[1:])
                work.append(longer)
            editor.erase(chain)
    element = innermost(variable.type.element)
    total = 1
    for length in lengths:
        total *= length
    if total > 0xFFFFFFFF:
        raise refusal("flatten", variable, f"its {total} elements do not fit a 32-bit index")
    if total < 0:
        flat = module.get_type(Op.TYPE_RUNTIME_ARRAY, [element])
    else:
        flat = module.get_type(Op.TYPE_ARRAY, [element, module.unsigned(total)])
    return reshape_variable(editor, variable, module.pointer_type(variable.type.storage, flat))


def _flat_index(editor: Editor, chain: Instruction, lengths: list[int]) -> Instruction:
    flat = _as_word(editor, chain, chain.operands[1])
    for level in range(1, len(lengths)):
        flat = _compute(editor, chain, Op.I_MUL, [flat, editor.module.unsigned(lengths[level])])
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

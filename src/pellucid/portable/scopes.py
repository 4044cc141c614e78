"""Makes pointers and handles in the statement block that uses them.

A value may be used after the loop or the `if` that computes it. A translator then keeps it in a variable, which
cannot hold a pointer or a texture.
"""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order
from pellucid.analysis.resources import is_link
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Block, Function, Instruction
from pellucid.spirv.opcodes import Op


def keep_handles_in_scope(editor: Editor, function: Function) -> None:
    """Debug info: each copy belongs to the line that uses it."""
    made: dict[tuple[Instruction, Block], Instruction] = {}
    for block in blocks_in_order(function) if len(function.blocks) > 1 else []:
        for user in block.instructions() if block.reachable else []:
            for operand in user.operands:
                if not operand.type.width and _is_out_of_scope(operand, block) and user.opcode != Op.PHI:
                    _repeat_links(editor, user, made)
                    break
    for link, _ in made:
        if link.use_count == 0 and not link.erased:
            editor.erase(link)


def _is_out_of_scope(value: Instruction, block: Block) -> bool:
    home = value.block
    if home is None or home is block:
        return False
    header = home if home.continue_target is not None else home.construct
    end = None if header is None else header.merge
    if header is not None and header is not home and header.continue_target is not None:
        end = header.continue_target if home.index < header.continue_target.index else end
    return end is not None and block.index >= end.index and is_link(value)


def _repeat_links(editor: Editor, user: Instruction, made: dict[tuple[Instruction, Block], Instruction]) -> None:
    block = user.parent
    work = [user]
    while work:
        anchor = work.pop()
        for index, link in enumerate(anchor.operands):
            if _is_out_of_scope(link, block):
                copy = made.get((link, block)) if anchor is user else None
                if copy is None:
                    copy = made[link, block] = editor.insert(anchor, link.opcode, link.type, list(link.operands))
                    editor.derive(copy, [link])
                    work.append(copy)
                editor.set_operand(anchor, index, copy)

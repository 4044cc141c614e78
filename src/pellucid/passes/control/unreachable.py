"""Removes blocks that cannot run."""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order
from pellucid.ir.editor import Editor
from pellucid.ir.nodes import Block, Function
from pellucid.spirv.opcodes import Op


def remove_unreachable_blocks(editor: Editor, function: Function) -> None:
    """Removes each block that control cannot reach, and each phi that this leaves with one entry.

    An unreachable merge block stays as OpUnreachable, and an unreachable continue target as a branch
    to its header. Debug info: what cannot run assigns nothing, so its records simply go.
    """
    dead = [block for block in blocks_in_order(function) if not block.reachable]
    if all(_is_placeholder(block) for block in dead):
        return
    survivors = [successor for block in dead for successor in block.successors if successor.reachable]
    needed = [block for block in dead if _live_header(block.merge_of) or _live_header(block.continue_of)]
    for block in needed:
        editor.empty_block(block)
    kept = set(needed)
    editor.remove_blocks([block for block in dead if block not in kept])
    for block in needed:
        header = _live_header(block.continue_of)
        if header is not None:
            editor.jump(block, header)
    for block in survivors:
        if len(block.predecessors) == 1:
            for phi in block.phis():
                editor.replace(phi, phi.operands[0])


def _live_header(header: Block | None) -> Block | None:
    return header if header is not None and header.reachable else None


def _is_placeholder(block: Block) -> bool:
    if block.first is not block.last:
        return False
    header = _live_header(block.continue_of)
    if header is not None:
        return block.successors == [header]
    return _live_header(block.merge_of) is not None and block.terminator.opcode == Op.UNREACHABLE

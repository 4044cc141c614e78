"""Removes blocks that cannot run."""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order
from pellucid.editing.edges import empty_block, jump, remove_blocks
from pellucid.editing.editor import Editor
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
    targets = [_way_on(block) for block in needed]
    for block in needed:
        empty_block(editor, block)
    kept = set(needed)
    remove_blocks(editor, [block for block in dead if block not in kept])
    for block in survivors:
        if len(block.predecessors) == 1:
            for phi in block.phis():
                editor.replace(phi, phi.operands[0])
    for index, block in enumerate(needed):
        target = targets[index]
        if target is not None:
            jump(editor, block, target)


def _way_on(dead: Block) -> Block | None:
    """Where a placeholder has to branch. In a continue construct, even one that cannot run leads to the back edge."""
    header = _live_header(dead.continue_of)
    around = dead.construct
    if header is not None or around is None or not dead.in_continue or _live_header(dead.merge_of) is None:
        return header
    target = around.continue_target
    if target is None:
        return around.merge
    return around if target.index < dead.index else target


def _live_header(header: Block | None) -> Block | None:
    return header if header is not None and header.reachable else None


def _is_placeholder(block: Block) -> bool:
    if block.first is not block.last:
        return False
    target = _way_on(block)
    if target is not None:
        edge = target.predecessor_index(block)
        is_join = len(target.predecessors) > 2
        return block.successors == [target] and all(
            is_join and phi.operands[edge].opcode == Op.UNDEF for phi in target.phis()
        )
    return _live_header(block.merge_of) is not None and block.terminator.opcode == Op.UNREACHABLE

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
    headers = [_loop_closed_by(block) for block in needed]
    for block in needed:
        editor.empty_block(block)
    kept = set(needed)
    editor.remove_blocks([block for block in dead if block not in kept])
    for block in survivors:
        if len(block.predecessors) == 1:
            for phi in block.phis():
                editor.replace(phi, phi.operands[0])
    for index, block in enumerate(needed):
        header = headers[index]
        if header is not None:
            editor.jump(block, header)


def _loop_closed_by(dead: Block) -> Block | None:
    """The loop whose back edge an unreachable block must hold: as its continue target, or as a merge block in there."""
    header = _live_header(dead.continue_of)
    loop = dead.construct
    if header is None and dead.in_continue and loop is not None and loop.continue_target is not None:
        is_past_target = loop.continue_target.index < dead.index
        return loop if is_past_target and _live_header(dead.merge_of) is not None else None
    return header


def _live_header(header: Block | None) -> Block | None:
    return header if header is not None and header.reachable else None


def _is_placeholder(block: Block) -> bool:
    if block.first is not block.last:
        return False
    header = _loop_closed_by(block)
    if header is not None:
        edge = header.predecessor_index(block)
        is_join = len(header.predecessors) > 2
        return block.successors == [header] and all(
            is_join and phi.operands[edge].opcode == Op.UNDEF for phi in header.phis()
        )
    return _live_header(block.merge_of) is not None and block.terminator.opcode == Op.UNREACHABLE

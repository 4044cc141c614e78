"""Joins blocks that follow one another, and removes empty ones."""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order, break_target
from pellucid.editing.blocks import bypass, join_successor
from pellucid.editing.edges import clear_merge
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Block, Function
from pellucid.passes.control.branches import fold_branches
from pellucid.spirv.opcodes import Op


def join_blocks(editor: Editor, function: Function) -> None:
    """Appends each block to its only predecessor, where the structure allows.

    Debug info: the branch between them goes, with its line. Records stay in order.
    """
    heirs: dict[Block, Block] = {}
    for block in list(blocks_in_order(function)):
        while block.reachable and not block.erased and block.terminator.opcode == Op.BRANCH:
            tail = block.successors[0]
            if not _can_join(block, tail, heirs) or not editor.motion.allows_joining(block, tail):
                break
            heirs[tail] = block
            join_successor(editor, block)


def _can_join(block: Block, tail: Block, heirs: dict[Block, Block]) -> bool:
    if len(tail.predecessors) != 1 or tail is block:
        return False
    if block.merge is not None:
        ends_in_branch = tail.terminator.opcode == Op.BRANCH or tail.terminator.opcode == Op.BRANCH_CONDITIONAL
        if tail.merge is not None or not ends_in_branch or tail.merge_of is not None:
            return False
        # A header is its own continue target only in a loop of one block.
        return tail.continue_of is None or (block in tail.successors and block.continue_of is None)
    header = tail.merge_of or tail.continue_of
    if header is None:
        return True
    # The block would become the merge block or continue target, and so leave the construct.
    around = block.construct  # The header that the analysis knew may have been joined to its predecessor since.
    if block.merge_of is not None or block.continue_of is not None or around is None:
        return False
    if heirs.get(around, around) is not header:
        return False
    if tail.continue_of is not None and any(source.terminator.opcode == Op.SWITCH for source in block.predecessors):
        return False
    return len(block.predecessors) < 2 and (tail.merge_of is None or block.in_continue == tail.in_continue)


def skip_empty_blocks(editor: Editor, function: Function) -> None:
    """Lets branches go straight past blocks that only branch on, and drops merges that a plain break does not need.

    Debug info: what the source assigns in such a block, if it cannot be said elsewhere, becomes unavailable.
    """
    blocks = list(blocks_in_order(function))
    for block in reversed(blocks):
        if block.reachable and block.first is block.last and _can_skip(block):
            bypass(editor, block)
    for block in blocks:
        if not block.erased and block.reachable and _is_plain_break(block):
            clear_merge(editor, block)
    # SPIR-V 1.6 and maximal reconvergence forbid a branch with equal targets.
    if any([len(block.successors) == 2 and block.successors[0] is block.successors[1] for block in blocks]):
        fold_branches(editor, function)


def _can_skip(block: Block) -> bool:
    if block.terminator.opcode != Op.BRANCH or len(block.predecessors) != 1:
        return False
    if block.merge is not None or block.merge_of is not None or block.continue_of is not None:
        return False
    target = block.successors[0]
    source = block.predecessors[0]
    if target.continue_target is not None or len(source.successors) == 1:
        return False
    if source.terminator.opcode == Op.SWITCH and target is not source.merge:
        return False
    if target.first is None or target.first.opcode != Op.PHI:
        return True
    # Searching many predecessors in vain would be quadratic.
    return target not in source.successors if len(source.successors) == 2 else target.predecessor_index(source) < 0


def _is_plain_break(header: Block) -> bool:
    """Whether a selection only decides between going on and a break or continue."""
    merge = header.merge
    if merge is None or header.continue_target is not None or header.terminator.opcode != Op.BRANCH_CONDITIONAL:
        return False
    if len(merge.predecessors) != 1 or header.successors[0] is header.successors[1]:
        return False
    last = merge.predecessors[0]
    if last is not header and len(last.successors) > 1:
        return False
    loop = header.loop
    breakable = break_target(header)
    for successor in header.successors:
        if loop is not None and (successor is loop.merge or successor is loop.continue_target):
            return not header.in_continue
        if breakable is not None and successor is breakable.merge:
            return True
    return False

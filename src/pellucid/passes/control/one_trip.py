"""Removes the loops and switches that run once, and exist only to be broken out of."""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order, construct_blocks
from pellucid.editing.blocks import bypass, split_before
from pellucid.editing.edges import add_block, clear_merge, gather, jump, remove_blocks, set_merge, terminate
from pellucid.editing.editor import Editor
from pellucid.hints import Final
from pellucid.ir.nodes import Block, Function
from pellucid.passes.control.unreachable import remove_unreachable_blocks
from pellucid.spirv.limits import DEEPEST_CONSTRUCT
from pellucid.spirv.opcodes import Op

_MOST_BREAKS: Final = 64  # Each may add a level of nesting.
_DEEPEST: Final = DEEPEST_CONSTRUCT // 2  # The other half is left for inlining.
_MOST_ROUNDS: Final = 32  # A round unwraps one level of each nest, and then reads the whole function again.


def unwrap_one_trip_constructs(editor: Editor, function: Function) -> None:
    """Turns `if (c) break; rest` into `if (!c) rest` until no break is left, and then drops the wrapper.

    Debug info: instructions stay in their blocks, which run exactly when they did.
    """
    for header in list(blocks_in_order(function)):
        if header.continue_target is not None and header.reachable:
            _cut_back_edge(editor, header)
    remove_unreachable_blocks(editor, function)
    for header in reversed(list(blocks_in_order(function))):
        if header.continue_target is not None and header.reachable and not header.continue_target.reachable:
            _loop_to_switch(editor, header)
    remove_unreachable_blocks(editor, function)
    # Unwrapping one leaves the analysis of those before it true, except for what they hold.
    headers = [block for block in blocks_in_order(function) if block.merge is not None and _is_wrapper(block)]
    for _ in range(_MOST_ROUNDS):
        if not headers:
            break
        blocks_in_order(function)
        waiting: list[Block] = []
        limit = len(function.blocks)
        for header in reversed(headers):
            merge = header.merge
            if merge is not None and merge.index < limit:
                limit = header.index
                _unwrap(editor, header, merge)
            elif merge is not None:
                waiting.append(header)
        remove_unreachable_blocks(editor, function)
        headers = [header for header in reversed(waiting) if not header.erased]


def _is_wrapper(header: Block) -> bool:
    return header.reachable and header.terminator.opcode == Op.SWITCH and len(header.successors) == 1


def _cut_back_edge(editor: Editor, header: Block) -> None:
    """For `do { } while (false)`: the end of the body leaves the loop, and a dead block holds the back edge."""
    latch = header.continue_target
    merge = header.merge
    if latch is None or merge is None or latch.terminator.opcode != Op.BRANCH_CONDITIONAL:
        return
    condition = latch.terminator.operands[0]
    if (
        not condition.is_number
        or latch.successors[condition.number] is not header
        or latch.successors[1 - condition.number] is not merge
    ):
        return
    if latch is not header and (
        len(latch.predecessors) != 1 or latch.predecessors[0].construct not in (header, header.construct)
    ):
        return
    if latch is not header and len(latch.predecessors[0].successors) > 1:
        # A conditional `continue` would be left without a merge instruction.
        if latch.predecessors[0] is not header or merge not in header.successors:
            return
    dead = add_block(editor, header.function)
    terminate(editor, latch, Op.BRANCH, [], [merge])
    jump(editor, dead, header)
    set_merge(editor, header, merge, dead, header.control)


def _loop_to_switch(editor: Editor, header: Block) -> None:
    merge = header.merge
    dead = header.continue_target
    if merge is None or dead is None or dead.merge_of is not None:
        return
    for source in merge.predecessors:
        around = source if source.merge is not None else source.construct
        while around is not None and around is not header:
            if around.terminator.opcode == Op.SWITCH:
                return  # Only a loop can be left from inside a switch.
            around = around.construct
    clear_merge(editor, header)
    remove_blocks(editor, [dead])
    if len(header.predecessors) == 1:
        for phi in header.phis():
            editor.replace(phi, phi.operands[0])
    body = split_before(editor, header.terminator)
    terminate(editor, header, Op.SWITCH, [editor.module.unsigned(0)], [body])
    set_merge(editor, header, merge)
    body.construct = header


def _unwrap(editor: Editor, wrapper: Block, exit_block: Block) -> None:
    if len(exit_block.predecessors) > _MOST_BREAKS:
        return
    inside = construct_blocks(wrapper)[1:]
    for block in reversed(inside):
        if _only_leads_out(block, exit_block):
            bypass(editor, block)
    deciders = _deciders(wrapper, exit_block)
    if deciders is None or any(block.depth + len(deciders) > _DEEPEST for block in inside):
        return
    jump(editor, wrapper, wrapper.successors[0])
    for block in reversed(inside):
        if block in deciders:
            sources = [source for source in exit_block.predecessors if block.dominates(source)]
            merge = gather(editor, exit_block, sources)
            merge.tree_start = block.tree_start  # So that the deciders around this one find it.
            set_merge(editor, block, merge, None, block.control if block.merge is not None else None)


def _only_leads_out(block: Block, exit_block: Block) -> bool:
    """Whether this is the merge block of an `if` with nothing after it but the end of the wrapper."""
    header = block.merge_of
    if header is None or header.terminator.opcode != Op.BRANCH_CONDITIONAL or header.continue_target is not None:
        return False
    if block.successors != [exit_block] or block.body_start is not block.last or len(block.predecessors) < 2:
        return False
    if not any(header.dominates(source) and source is not block for source in exit_block.predecessors):
        return False
    if any(exit_block in source.successors for source in block.predecessors):
        return False
    return all(user.opcode == Op.PHI and user.block is exit_block for phi in block.phis() for user in phi.users())


def _deciders(wrapper: Block, exit_block: Block) -> set[Block] | None:
    """The conditional branches that need a new merge block; None if code after one of them is shared."""
    deciders: set[Block] = set()
    for source in exit_block.predecessors:
        block: Block | None = source if len(source.successors) > 1 or source.merge is not None else source.construct
        while block is not None and block is not wrapper and block not in deciders and source is not wrapper:
            if block.terminator.opcode != Op.BRANCH_CONDITIONAL or block.continue_target is not None:
                return None
            merge = block.merge
            if merge is not None:
                if len(merge.predecessors) > 1:
                    return None
                if (
                    merge.predecessors
                    and merge.predecessors[0] is not block
                    and len(merge.predecessors[0].successors) > 1
                ):
                    deciders.add(merge.predecessors[0])
            deciders.add(block)
            block = block.construct
    return deciders

"""Folds branches on constants."""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order, contains
from pellucid.editing.edges import jump, set_merge, terminate
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Block, Function, Instruction
from pellucid.passes.control.switches import drop_impossible_cases
from pellucid.passes.control.unreachable import remove_unreachable_blocks
from pellucid.spirv.opcodes import Op


def fold_branches(editor: Editor, function: Function) -> None:
    """Folds each conditional branch and switch on a constant, and removes the blocks that it cuts off.

    A selection that still holds a conditional break hands its merge instruction to that break. A switch
    that a nested construct breaks from stays, with its live case alone.
    Debug info: the branch keeps its line. Records follow the phis that are replaced.
    """
    headers: list[Block] = []
    switches: list[Block] = []
    cut_off: list[Block] = []
    dead: set[Block] = set()
    for block in blocks_in_order(function):
        if not block.reachable or (cut_off and not _can_still_enter(editor, block, dead)):
            dead.add(block)
            continue
        taken = taken_successor(block)
        if taken is None and block.terminator.opcode == Op.SWITCH:
            switches.append(block)
        if taken is None:
            continue
        cut_off.extend([successor for successor in block.successors if successor is not taken])
        terminator = block.terminator
        if block.merge is None or block.continue_target is not None:
            jump(editor, block, taken)
            continue
        headers.append(block)
        if terminator.opcode == Op.BRANCH_CONDITIONAL:
            terminate(editor, block, terminator.opcode, terminator.operands[:1], [taken, taken])
        elif len(block.successors) > 1:
            terminate(editor, block, terminator.opcode, terminator.operands[:1], [taken])
    for block in switches:
        drop_impossible_cases(editor, block)
    remove_unreachable_blocks(editor, function)
    for block in cut_off:
        if not block.erased and len(block.predecessors) == 1:
            for phi in block.phis():
                editor.replace(phi, phi.operands[0])
    if headers:
        blocks_in_order(function)
        heirs: dict[Block, Block] = {}
        for header in reversed(headers):
            if not header.erased and header.merge is not None:
                _dissolve(editor, header, header.merge, heirs)
        remove_unreachable_blocks(editor, function)


def _can_still_enter(editor: Editor, block: Block, dead: set[Block]) -> bool:
    """If only one way in is left, the phis go at once, since the branches further down may test them."""
    live = [source for source in block.predecessors if source.reachable and source not in dead]
    if len(live) == 1 and live[0].index < block.index:
        edge = block.predecessor_index(live[0])
        for phi in block.phis():
            editor.replace(phi, phi.operands[edge])
    return any(not block.dominates(source) for source in live)


def taken_successor(block: Block) -> Block | None:
    """The only way that a conditional branch or switch can go, if folding it is allowed. Needs current flow."""
    terminator = block.terminator
    successors = block.successors
    if terminator.opcode == Op.BRANCH_CONDITIONAL:
        truth = 1 if successors[0] is successors[1] else _truth_of(terminator.operands[0])
        if truth < 0:
            return None
        taken = successors[1 - truth]
        other = successors[truth]
        # A loop keeps its back edge, even one that is never taken.
        return (
            None if other is not taken and other.continue_target is not None and other.index <= block.index else taken
        )
    if terminator.opcode != Op.SWITCH:
        return None
    selector = terminator.operands[0]
    if selector.opcode != Op.CONSTANT:
        return successors[0] if all(successor is successors[0] for successor in successors) else None
    for index in range(1, len(successors)):
        if terminator.operands[index].number == selector.number:
            return successors[index]
    return successors[0]


def _truth_of(condition: Instruction) -> int:
    """1 or 0, or -1 if it is not a constant."""
    flip = 0
    while condition.opcode == Op.LOGICAL_NOT:
        condition = condition.operands[0]
        flip ^= 1
    return condition.number ^ flip if condition.is_number else -1


def _dissolve(editor: Editor, header: Block, merge: Block, heirs: dict[Block, Block]) -> None:
    """Inner constructs have been settled, so a header without a merge block no longer counts as one."""
    has_conditional_break = False
    for source in merge.predecessors:
        if source is not header and source.index < merge.index:  # The merge block may head a loop.
            if source.merge is not None or _construct_around(source, heirs) is not header:
                return
            has_conditional_break = has_conditional_break or len(source.successors) > 1
    heir = _first_conditional_break(header, merge) if has_conditional_break else None
    control = header.control
    jump(editor, header, header.successors[0])
    if heir is not None:
        set_merge(editor, heir, merge, None, control)
        heirs[header] = heir


def _construct_around(block: Block, heirs: dict[Block, Block]) -> Block | None:
    around = block.construct
    while around is not None and around.merge is None:
        heir = heirs.get(around)
        around = heir if heir is not None and heir.index < block.index else around.construct
    block.construct = around
    return around


def _first_conditional_break(header: Block, merge: Block) -> Block | None:
    block: Block | None = header.successors[0]
    while block is not None and block is not merge and contains(header, block):
        if block.merge is not None:
            block = block.merge
            continue
        inside = [successor for successor in block.successors if contains(header, successor)]
        if inside and merge in block.successors:
            return block
        block = inside[0] if inside and inside[0].index > block.index else None
    return None

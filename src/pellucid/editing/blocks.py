"""Edits that cut blocks apart, join them, or take them out of the way."""

from __future__ import annotations

from pellucid.editing.edges import (
    clear_merge,
    empty_block,
    incoming_values,
    outdate_flow,
    redirect,
    remove_blocks,
    set_incoming,
    set_merge,
)
from pellucid.editing.editor import Editor
from pellucid.editing.links import unlink
from pellucid.editing.records import copy_location, forget_assignments, forget_line
from pellucid.ir.debug import (
    append_record,
    pass_records,
    records_before,
)
from pellucid.ir.nodes import NO_TYPE, Block, Instruction, drop_use, link_before
from pellucid.spirv.opcodes import Op


def split_before(editor: Editor, instruction: Instruction) -> Block:
    """Moves `instruction` and all after it to a new block, which the old one branches to.

    A selection merge goes with the terminator. A loop header stays the header.
    """
    block = instruction.parent
    tail = Block(block.function)
    block.function.blocks.append(tail)
    tail.first = instruction
    tail.last = block.last
    previous = instruction.previous
    block.last = previous
    if previous is None:
        block.first = None
    else:
        previous.next = None
    instruction.previous = None
    moved: Instruction | None = instruction
    while moved is not None:
        moved.block = tail
        moved = moved.next
    _hand_over_edges(editor, block, tail)
    if block.continue_target is None:
        _hand_over_merge(editor, block, tail)
    elif block.continue_target is block and block.merge is not None:
        set_merge(editor, block, block.merge, tail, block.control)
    editor.place(block, None, Op.BRANCH, NO_TYPE, [])
    block.successors = [tail]
    tail.predecessors.append(block)
    outdate_flow(editor, block)
    return tail


def split_at_call(editor: Editor, call: Instruction, body: Block) -> Block:
    """Ends the block with a branch to `body`, in the call's place. Returns the rest, which nothing leads to yet."""
    head = call.parent
    tail = split_before(editor, call)
    pass_records(call, head.terminator)
    copy_location(editor, call, head.terminator)
    redirect(editor, head, tail, body)
    return tail


def join_successor(editor: Editor, block: Block) -> None:
    """Appends the only successor of `block` to it. That block has no other predecessor.

    `block` takes over its roles as header, merge block and continue target.
    """
    tail = block.successors[0]
    assert editor.motion.allows_joining(block, tail), "a block may not leave its construct"
    for phi in tail.phis():
        editor.replace(phi, phi.operands[0])
    branch = block.terminator
    moved = tail.first
    assert moved is not None
    pass_records(branch, moved)
    editor.discard(branch)
    while moved is not None:
        following = moved.next
        link_before(block, None, moved)
        moved = following
    tail.first = tail.last = None
    tail.erased = True
    _hand_over_edges(editor, tail, block)
    _hand_over_merge(editor, tail, block)
    _hand_over_roles(editor, tail, block)
    outdate_flow(editor, block)


def _hand_over_edges(editor: Editor, source: Block, heir: Block) -> None:
    heir.successors = source.successors
    source.successors = []
    for successor in heir.successors:
        index = successor.predecessor_index(source)
        if index >= 0:
            successor.predecessors[index] = heir


def _hand_over_merge(editor: Editor, source: Block, heir: Block) -> None:
    merge = source.merge
    if merge is not None:
        target = source.continue_target
        clear_merge(editor, source)
        set_merge(editor, heir, merge, target, source.control)


def _hand_over_roles(editor: Editor, old: Block, heir: Block) -> None:
    header = old.merge_of
    if header is not None:
        set_merge(editor, header, heir, header.continue_target, header.control)
    header = old.continue_of
    if header is not None and header.merge is not None:
        set_merge(editor, header, header.merge, heir, header.control)


def bypass(editor: Editor, block: Block) -> None:
    """Makes the predecessors of a block that holds only a branch go straight on, and removes it.

    It may hold phis that only its successor's phis use. If the successor has phis, none of those
    predecessors may be one of the successor already. A merge block stays, as OpUnreachable.
    """
    target = block.successors[0]
    values = incoming_values(editor, target, block)
    if len(target.predecessors) == 1:
        pass_records(block.terminator, target.body_start)
    elif block.first is block.last and all(len(source.successors) == 1 for source in block.predecessors):
        records = records_before(block.terminator)
        for source in block.predecessors:
            for record in records:
                append_record(source.terminator, record.copy())
            if records:
                forget_line(editor, source.terminator)  # A stop there would show what is assigned after it.
    else:
        forget_assignments(editor, [block], target.body_start)
    for source in reversed(list(block.predecessors)):
        at = block.predecessor_index(source)
        arriving = [value.operands[at] if value.block is block else value for value in values]
        redirect(editor, source, block, target)
        set_incoming(editor, target, source, arriving)
    if block.merge_of is None:
        remove_blocks(editor, [block])
    else:
        empty_block(editor, block)


def hoist_variables(editor: Editor, block: Block) -> None:
    """Moves the variables at the start of an inlined entry block to the function's own."""
    entry = block.function.blocks[0]
    for variable in block.instructions():
        if variable.opcode != Op.VARIABLE and variable.opcode != Op.UNTYPED_VARIABLE_KHR:
            break
        unlink(block, variable)
        link_before(entry, entry.first, variable)
        variable.line = variable.scope = None


def splice(editor: Editor, block: Block, anchor: Instruction) -> None:
    """Moves all but the terminator of a block without edges in front of `anchor`, and removes the block."""
    first = block.first
    assert first is not None
    pass_records(anchor, first)
    for instruction in block.instructions():
        if instruction is block.last:
            pass_records(instruction, anchor)
            instruction.erased = True
            for operand in instruction.operands:
                drop_use(operand)
        else:
            link_before(anchor.parent, anchor, instruction)
    block.first = block.last = None
    block.erased = True
    outdate_flow(editor, block)


def reorder_phis(editor: Editor, block: Block, order: list[Instruction]) -> None:
    for phi in reversed(order):
        unlink(block, phi)
        link_before(block, block.first, phi)

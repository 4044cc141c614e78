"""Edits of branches and constructs. Each keeps predecessors and phis in step."""

from __future__ import annotations

from pellucid.editing.editor import Editor
from pellucid.editing.links import discard_contents
from pellucid.ir.nodes import NO_TYPE, Block, Function, Instruction, drop_use
from pellucid.spirv.opcodes import Op


def outdate_flow(editor: Editor, block: Block) -> None:
    block.function.flow_is_current = False
    editor.changes += 1


def add_block(editor: Editor, function: Function) -> Block:
    """A new block that holds only OpUnreachable. The writer decides where it goes."""
    block = Block(function)
    function.blocks.append(block)
    editor.place(block, None, Op.UNREACHABLE, NO_TYPE, [])
    outdate_flow(editor, block)
    return block


def terminate(editor: Editor, block: Block, opcode: int, operands: list[Instruction], successors: list[Block]) -> None:
    """Changes how a block ends. Phis lose the entries of edges that go, and are undefined on new ones."""
    editor.rewrite(block.terminator, opcode, operands)
    old = block.successors
    block.successors = successors
    before = set(old)
    after = set(successors)
    for successor in old:
        if successor not in after:
            after.add(successor)
            _drop_edge(editor, block, successor)
    for successor in successors:
        if successor not in before:
            before.add(successor)
            _add_edge(editor, block, successor)
    outdate_flow(editor, block)


def jump(editor: Editor, block: Block, target: Block) -> None:
    """Ends a block with a plain branch, so that it is no selection header any more."""
    if block.continue_target is None:
        clear_merge(editor, block)
    terminate(editor, block, Op.BRANCH, [], [target])


def redirect(editor: Editor, block: Block, old: Block, new: Block) -> None:
    """Makes the edges from `block` to `old` go to `new`."""
    is_new_edge = True
    successors = block.successors
    for index in range(len(successors)):
        if successors[index] is new:
            is_new_edge = False
        elif successors[index] is old:
            successors[index] = new
    _drop_edge(editor, block, old)
    if is_new_edge:
        _add_edge(editor, block, new)
    outdate_flow(editor, block)


def _add_edge(editor: Editor, source: Block, target: Block) -> None:
    target.predecessors.append(source)
    phi = target.first
    while phi is not None and phi.opcode == Op.PHI:
        phi.operands.append(editor.module.undefined(phi.type))
        phi = phi.next


def _drop_edge(editor: Editor, source: Block, target: Block) -> None:
    index = target.predecessor_index(source)
    if index < 0:
        return
    # The last entry takes the place of the one that goes, so that nothing shifts.
    target.predecessors[index] = target.predecessors[-1]
    target.predecessors.pop()
    phi = target.first
    while phi is not None and phi.opcode == Op.PHI:
        drop_use(phi.operands[index])
        phi.operands[index] = phi.operands[-1]
        phi.operands.pop()
        phi = phi.next


def incoming_values(editor: Editor, block: Block, predecessor: Block) -> list[Instruction]:
    """What each phi of `block` yields when control comes from `predecessor`."""
    phis = block.phis()
    index = block.predecessor_index(predecessor) if phis else 0
    return [phi.operands[index] for phi in phis]


def set_incoming(editor: Editor, block: Block, predecessor: Block, values: list[Instruction]) -> None:
    if values:
        index = block.predecessor_index(predecessor)
        for position, phi in enumerate(block.phis()):
            editor.set_operand(phi, index, values[position])


def swap_successors(editor: Editor, block: Block) -> None:
    """For a conditional branch whose condition has been negated. The block order stays valid as it is."""
    block.successors.reverse()
    editor.changes += 1


def set_merge(
    editor: Editor,
    header: Block,
    merge: Block,
    continue_target: Block | None = None,
    control: list[Instruction] | None = None,
) -> None:
    """Makes `header` a selection header, or a loop header if there is a continue target."""
    clear_merge(editor, header)
    header.merge = merge
    header.continue_target = continue_target
    header.control = control or [editor.module.literal(0)]
    merge.merge_of = header
    if continue_target is not None and continue_target is not header:
        continue_target.continue_of = header
    outdate_flow(editor, header)


def clear_merge(editor: Editor, header: Block) -> None:
    merge = header.merge
    if merge is None:
        return
    if merge.merge_of is header:
        merge.merge_of = None
    target = header.continue_target
    if target is not None and target.continue_of is header:
        target.continue_of = None
    header.merge = header.continue_target = None
    outdate_flow(editor, header)


def gather(editor: Editor, target: Block, sources: list[Block]) -> Block:
    """Routes the edges from `sources` to `target` through one new block, with phis where they differ."""
    middle = add_block(editor, target.function)
    rows: list[list[Instruction]] = []
    for source in reversed(sources):
        rows.append(incoming_values(editor, target, source))
        redirect(editor, source, target, middle)
    values: list[Instruction] = []
    for position, phi in enumerate(target.phis()):
        column = [row[position] for row in rows]
        if not column:
            values.append(editor.module.undefined(phi.type))
        elif all(value is column[0] for value in column):
            values.append(column[0])
        else:
            values.append(editor.derive(editor.add_phi(middle, phi.type, column), [phi]))
    jump(editor, middle, target)
    set_incoming(editor, target, middle, values)
    return middle


def remove_blocks(editor: Editor, blocks: list[Block]) -> None:
    """Removes blocks that no other block branches to or names. Their values must have no other users."""
    for block in blocks:
        block.erased = True
    for block in blocks:
        for successor in block.successors:
            if not successor.erased:
                _drop_edge(editor, block, successor)
        block.successors = []
        clear_merge(editor, block)
        discard_contents(block)
        outdate_flow(editor, block)


def empty_block(editor: Editor, block: Block) -> None:
    """Leaves only OpUnreachable in a block that cannot run."""
    clear_merge(editor, block)
    terminate(editor, block, Op.UNREACHABLE, [], [])
    discard_contents(block)
    block.erased = False
    editor.place(block, None, Op.UNREACHABLE, NO_TYPE, [])

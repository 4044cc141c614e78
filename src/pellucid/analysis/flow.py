"""The order of a function's blocks, their dominators, and the constructs that hold them.

The results live in the blocks' own fields, and last until the editor changes a branch.
"""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.ir.nodes import Block, Function, Instruction
from pellucid.spirv.opcodes import Op

_UNSEEN: Final = -1
_OPEN: Final = -2


def blocks_in_order(function: Function) -> list[Block]:
    """All blocks, each after its dominators; brings the analysis up to date.

    The blocks of a construct run from its header to just before its merge block. Blocks that neither
    a branch nor a merge instruction leads to come last.
    """
    if function.flow_is_current or not function.blocks:
        return function.blocks
    blocks = [block for block in function.blocks if not block.erased]
    for block in blocks:
        block.index = _UNSEEN
        block.reachable = block.in_cycle = block.in_continue = False
        block.dominator = block.construct = block.loop = None
        block.tree_start = block.tree_end = -1
        block.depth = 0
        if block.dominated:
            block.dominated = []
    order = _structured_order(blocks[0])
    _find_constructs(order)
    if len(order) < len(blocks):
        for block in blocks:
            if block.index == _UNSEEN:
                block.index = len(order)
                order.append(block)
    _find_dominators(order)
    function.blocks = order
    function.flow_is_current = True
    return order


def instructions_of(function: Function) -> list[Instruction]:
    """A snapshot of all instructions, with definitions before their uses, phis aside."""
    found: list[Instruction] = []
    for block in blocks_in_order(function):
        instruction = block.first
        while instruction is not None:
            found.append(instruction)
            instruction = instruction.next
    return found


def size_of(blocks: list[Block]) -> int:
    """How many instructions the blocks are written as, labels and merge instructions included."""
    size = 0
    for block in blocks:
        size += 0 if block.erased else 1 if block.merge is None else 2
        instruction = block.first
        while instruction is not None:
            size += 1
            instruction = instruction.next
    return size


def construct_blocks(header: Block) -> list[Block]:
    """The header and the blocks inside its construct. Needs current flow."""
    merge = header.merge
    assert merge is not None
    return header.function.blocks[header.index : merge.index]


def contains(header: Block, block: Block) -> bool:
    """Whether `block` is the header or inside its construct. Needs current flow."""
    merge = header.merge
    return merge is not None and header.index <= block.index < merge.index


def nesting_depth(function: Function) -> int:
    """The most constructs that are around any one block."""
    deepest = 0
    for block in blocks_in_order(function):
        deepest = max(deepest, block.depth)
    return deepest


def break_target(block: Block) -> Block | None:
    """The header of the innermost loop or switch around `block`, whose merge block a `break` goes to."""
    header = block if block.continue_target is not None else block.construct
    while header is not None and header.continue_target is None and header.terminator.opcode != Op.SWITCH:
        header = header.construct
    return header


def _structured_order(entry: Block) -> list[Block]:
    """Reverse postorder of a search that visits merge blocks and continue targets first, so that they come last."""
    order: list[Block] = []
    entry.index = _OPEN
    stack = [entry]
    steps = [0]
    while stack:
        block = stack[-1]
        step = steps[-1]
        following: Block | None = None
        while following is None and step < len(block.successors) + 2:
            following = _search_edge(block, step)
            step += 1
            if following is not None and following.index != _UNSEEN:
                following = None
        if following is None:
            order.append(stack.pop())
            steps.pop()
        else:
            steps[-1] = step
            following.index = _OPEN
            stack.append(following)
            steps.append(0)
    order.reverse()
    for index, block in enumerate(order):
        block.index = index
    return order


def _search_edge(block: Block, step: int) -> Block | None:
    if step == 0:
        return block.merge
    if step == 1:
        return block.continue_target
    return block.successors[len(block.successors) + 1 - step]


def _find_constructs(order: list[Block]) -> None:
    header: Block | None = None
    cycle_end = -1
    for block in order:
        while header is not None and not contains(header, block):
            header = header.construct
        block.construct = header
        if header is not None:
            block.depth = header.depth + 1
            block.loop = header.loop
            target = header.continue_target
            block.in_continue = header.in_continue or (
                target is not None and target is not header and block.index >= target.index
            )
        if block.merge is not None:
            header = block
            if block.continue_target is not None:
                block.loop = block
        for source in block.predecessors:
            if source.index >= block.index:
                cycle_end = max(cycle_end, source.index)
        block.in_cycle = block.index <= cycle_end


def _find_dominators(order: list[Block]) -> None:
    """Cooper, Harvey and Kennedy's iteration. One sweep settles it unless a loop has two entries."""
    order[0].reachable = True
    met = [-1] * len(order)
    visit = 0
    unsettled = True
    while unsettled:
        changed = False
        for block in order[1:]:
            visit += 1
            dominator = _common_dominator(block, met, visit)
            if dominator is not block.dominator:
                block.dominator = dominator
                block.reachable = changed = True
        _number_tree(order)
        unsettled = changed and _has_side_entry(order)
    for block in order:
        if block.dominator is not None:
            block.dominator.dominated.append(block)


def _common_dominator(block: Block, met: list[int], visit: int) -> Block | None:
    common: Block | None = None
    for source in block.predecessors:
        if not source.reachable or (source.index >= block.index and not block.reachable):
            continue
        if common is None:
            common = source
        # A block met before is below `common` already. Stopping there keeps many-way merges linear.
        walker: Block | None = source
        while walker is not None and common is not None and walker is not common and met[walker.index] != visit:
            if walker.index > common.index:
                met[walker.index] = visit
                walker = walker.dominator
            else:
                met[common.index] = visit
                common = common.dominator
    return common


def _number_tree(order: list[Block]) -> None:
    """Gives each block an interval that holds the intervals of the blocks it dominates."""
    sizes = [1] * len(order)
    for block in reversed(order):
        if block.dominator is not None:
            sizes[block.dominator.index] += sizes[block.index]
    for block in order:
        if block.reachable:
            dominator = block.dominator
            block.tree_start = 0 if dominator is None else dominator.tree_end
            block.tree_end = block.tree_start + 1  # Where the next child goes, until all are placed.
            if dominator is not None:
                dominator.tree_end += sizes[block.index]


def _has_side_entry(order: list[Block]) -> bool:
    for block in order:
        for source in block.predecessors:
            if source.index > block.index and source.reachable and not block.dominates(source):
                return True
    return False


def number_instructions(function: Function) -> int:
    """Sets each instruction's `position`, for `is_available`. Gives the last."""
    position = 0
    for block in blocks_in_order(function):
        instruction = block.first
        while instruction is not None:
            position += 1
            instruction.position = position
            instruction = instruction.next
    return position


def forget_positions(function: Function) -> None:
    """For a pass that numbers instructions as it comes to them."""
    for block in blocks_in_order(function):
        instruction = block.first
        while instruction is not None:
            instruction.position = 0
            instruction = instruction.next


def is_available(value: Instruction, user: Instruction) -> bool:
    """Whether `value` has been computed whenever `user` runs. Needs current flow and positions."""
    block = value.block
    if block is None:
        return True
    return value.position < user.position if block is user.block else block.dominates(user.parent)

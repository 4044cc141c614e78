"""Simplifies where the two arms of an `if` meet: what both end with, and flags that only say which one ran."""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order, nesting_depth
from pellucid.analysis.merging import can_enter_phi
from pellucid.analysis.motion import Sure
from pellucid.editing.edges import gather, incoming_values, redirect, set_incoming, set_merge
from pellucid.editing.editor import Editor
from pellucid.editing.records import forget_copy_of_assignments
from pellucid.editing.variables import sink_stores
from pellucid.hints import Final
from pellucid.ir.nodes import Block, Function, Instruction
from pellucid.spirv.limits import DEEPEST_CONSTRUCT
from pellucid.spirv.opcodes import Op

_SPARE_LEVELS: Final = 23  # Of nesting, for the passes that come later.


def merge_equal_arms(editor: Editor, function: Function) -> None:
    """When both arms end by storing through one pointer, stores once, after they meet.

    Value numbering does the same for what both arms start with.
    Debug info: the store stands for two statements, so it has no line.
    """
    for header in reversed(blocks_in_order(function)):
        merge = _merge_of_if(header)
        if merge is not None and all(len(arm.successors) == 1 and arm.merge is None for arm in merge.predecessors):
            while _sink_stores(editor, merge):
                pass


def _merge_of_if(header: Block) -> Block | None:
    merge = header.merge
    if merge is None or not header.reachable or header.continue_target is not None or len(merge.predecessors) != 2:
        return None
    is_only_merge = merge.continue_of is None and merge.continue_target is None
    return merge if is_only_merge and header.terminator.opcode == Op.BRANCH_CONDITIONAL else None


def _sink_stores(editor: Editor, merge: Block) -> bool:
    first = merge.predecessors[0].terminator.previous
    second = merge.predecessors[1].terminator.previous
    if first is None or second is None or first.opcode != Op.STORE or second.opcode != Op.STORE:
        return False
    value = first.operands[1]
    if first.operands[0] is not second.operands[0] or len(first.operands) + len(second.operands) != 4:
        return False
    if not editor.motion.allows(first, Sure.RUNS | Sure.MEMORY, merge) or value.type is not second.operands[1].type:
        return False
    if value is not second.operands[1]:
        values = [value, second.operands[1]]
        # Aggregates are better left to be split.
        if not value.type.scalar.is_scalar or not all(can_enter_phi(editor.module, each) for each in values):
            return False
        value = editor.derive(editor.add_phi(merge, value.type, values), values)
    sink_stores(editor, [first, second], merge, value)
    return True


def thread_flags(editor: Editor, function: Function) -> None:
    """Where one arm sets a flag that skips the next `if`, moves that `if` into the other arm.

    Such flags come from `a && b`, and from inlined functions that return whether they succeeded.
    Debug info: the flag is unavailable. So, after the second `if`, is what is assigned between the two.
    """
    # Each step nests an `if` one level deeper, and SPIR-V limits the depth.
    steps = DEEPEST_CONSTRUCT - _SPARE_LEVELS - nesting_depth(function)
    for header in list(blocks_in_order(function)):
        while steps > 0 and _thread(editor, header):
            steps -= 1


def _thread(editor: Editor, header: Block) -> bool:
    test = _merge_of_if(header)
    if test is None or test.terminator.opcode != Op.BRANCH_CONDITIONAL:
        return False
    flag = test.terminator.operands[0]
    after = test.merge
    if after is None or after.continue_of is not None or after.continue_target is not None:
        return False
    if flag is not test.first or flag.next is not test.last or flag.opcode != Op.PHI or flag.use_count != 1:
        return False
    edge = _skipping_edge(flag, test, after)
    if edge < 0 or _needs_merge_block(test.predecessors[1 - edge], header, test):
        return False
    skipping = test.predecessors[edge]
    values = incoming_values(editor, after, test)
    forget_copy_of_assignments(editor, test, after.body_start)
    set_merge(editor, test, gather(editor, after, list(after.predecessors)), None, test.control)
    redirect(editor, skipping, test, after)
    set_incoming(editor, after, skipping, values)
    set_merge(editor, header, after, None, header.control)
    # Records after both `if`s may name the flag, and what is left of it holds in one arm only.
    remaining = editor.disown(flag)
    editor.replace(remaining, remaining.operands[0])
    return True


def _needs_merge_block(source: Block, header: Block, merge: Block) -> bool:
    """Whether a branch without a merge instruction is valid only because it goes to the merge block of its `if`."""
    return source is not header and any(
        other is not merge and other.merge_of is None and other.continue_of is None for other in source.successors
    )


def _skipping_edge(flag: Instruction, test: Block, after: Block) -> int:
    for edge in range(2):
        value = flag.operands[edge]
        if value.is_number and test.successors[1 - value.number] is after:
            return edge
    return -1

"""Decides what each slot is bound to where control flow joins, as SSA construction would.

It is the binding that all predecessors agree on, else a phi that merges exactly those bindings, else nothing.
"""

from __future__ import annotations

from pellucid.analysis.frontiers import Frontiers, common_dominator, dominator_preorder
from pellucid.debuginfo.assignments import Assignments
from pellucid.debuginfo.slots import IN_SLOT, MEETING, UNAVAILABLE, Change, Slot
from pellucid.hints import Final
from pellucid.ir.nodes import NO_TYPE, Block, Instruction
from pellucid.spirv.opcodes import Op

_MOST_CANDIDATES: Final = 8


class Meeting(Instruction):
    """A binding that is not settled yet. Its operands are the bindings that reach its block."""

    def __init__(self, block: Block) -> None:
        super().__init__(MEETING, NO_TYPE, [UNAVAILABLE] * len(block.predecessors))
        self.block = block
        self.outcome: Instruction | None = None


def find_meetings(assignments: Assignments) -> list[list[Change]]:
    """For each block, the changes that take effect on entering it."""
    function = assignments.function
    meetings: list[list[Change]] = [[] for _ in function.blocks]
    if len(function.blocks) == 1:
        return meetings
    frontiers = Frontiers(function)
    count = 0
    for slot in assignments.assigned:
        region = _region(slot)
        loop = region.loop if region.in_cycle and _may_linger(assignments, slot) else None
        if len(slot.blocks) > 1 or slot.blocks[0] is not region:
            for block in frontiers.joins(slot.blocks, region):
                meetings[block.index].append(Change(slot, Meeting(block)))
                count += 1
                loop = None if loop is block else loop
        if loop is not None:
            # The header is outside the region, but a debugger gets there with what the last iteration stated.
            meetings[loop.index].append(Change(slot, UNAVAILABLE))
    if count:
        _fill_operands(assignments, meetings)
        for block in function.blocks:
            if meetings[block.index]:
                _settle(block, meetings[block.index])
    return meetings


def _may_linger(assignments: Assignments, slot: Slot) -> bool:
    """Whether one value may be followed by another, or by none, within an iteration."""
    if slot.example.opcode == IN_SLOT and not slot.is_reassigned:
        slot = assignments.aliased[slot.example.number]
        return slot.is_reassigned or bool(slot.children)
    return slot.is_reassigned


def _region(slot: Slot) -> Block:
    """Outside what this block dominates the slot is unavailable, which needs no meeting to say."""
    region = slot.outermost.declared_in or slot.blocks[0]
    for block in slot.blocks:
        region = common_dominator(region, block)
    return region


def _fill_operands(assignments: Assignments, meetings: list[list[Change]]) -> None:
    applied: list[Change] = []
    heights = [0] * len(meetings)  # Of the log, at the end of each block.
    for block in dominator_preorder(assignments.function):
        if block.dominator is not None:
            _undo(applied, heights[block.dominator.index])
        _apply(meetings[block.index], applied)
        for step in assignments.steps[block.index]:
            _apply(step.changes, applied)
        heights[block.index] = len(applied)
        for successor in block.successors:
            if meetings[successor.index]:
                index = successor.predecessor_index(block)
                for change in meetings[successor.index]:
                    if change.binding is not UNAVAILABLE:
                        change.binding.operands[index] = change.slot.binding
    _undo(applied, 0)


def _apply(changes: list[Change], applied: list[Change]) -> None:
    for change in changes:
        change.previous = change.slot.binding
        change.slot.binding = change.binding
        applied.append(change)


def _undo(applied: list[Change], height: int) -> None:
    while len(applied) > height:
        change = applied.pop()
        change.slot.binding = change.previous


def _settle(block: Block, changes: list[Change]) -> None:
    """Blocks come in order, so what arrives over a forward edge is settled already."""
    edge = 0
    while not block.predecessors[edge].reachable or block.predecessors[edge].index >= block.index:
        edge += 1
    phis: dict[Instruction, list[Instruction]] = {}
    for phi in block.phis():
        phis.setdefault(phi.operands[edge], []).append(phi)
    for change in changes:
        meeting = change.binding
        if not isinstance(meeting, Meeting):
            continue
        if meeting.outcome is None:
            arriving = meeting.operands[edge]
            if isinstance(arriving, Meeting):
                arriving = arriving.outcome or UNAVAILABLE
            if arriving is not UNAVAILABLE and not _holds(meeting, arriving):
                for phi in phis.get(arriving, [])[:_MOST_CANDIDATES]:
                    if _holds(meeting, phi):
                        break
        change.binding = meeting.outcome = meeting.outcome or UNAVAILABLE


def _holds(meeting: Instruction, guess: Instruction) -> bool:
    """Assumes that the meeting yields `guess` and follows what that implies. Keeps the outcome if it is consistent."""
    assumed: list[Meeting] = []
    bindings: list[Instruction] = [meeting]
    expectations = [guess]
    while bindings:
        binding = bindings.pop()
        expected = expectations.pop()
        if isinstance(binding, Meeting) and binding.outcome is None:
            binding.outcome = expected
            assumed.append(binding)
            block = binding.parent
            is_own_phi = expected.opcode == Op.PHI and expected.block is block
            for index in range(len(binding.operands)):
                if block.predecessors[index].reachable:
                    bindings.append(binding.operands[index])
                    expectations.append(_incoming(expected, index) if is_own_phi else expected)
        elif (binding.outcome if isinstance(binding, Meeting) else binding) is not expected:
            for wrong in assumed:
                wrong.outcome = None
            return False
    return True


def _incoming(phi: Instruction, edge: int) -> Instruction:
    """Phis that read one another do so through phis on the back edge, which no record names."""
    value = phi.operands[edge]
    if value.opcode == Op.PHI and len(value.operands) == 1 and value.block is phi.parent.predecessors[edge]:
        return value.operands[0] if value.parent.index > phi.parent.index else value
    return value

"""Moves what is the same in every iteration out of loops."""

from __future__ import annotations

from pellucid.analysis.effects import PURE, READS, UNSAFE, effects_of
from pellucid.analysis.flow import contains
from pellucid.analysis.loop_memory import LoopWrites, is_always_readable
from pellucid.analysis.loops import ExitTest, Loop, loops_of, trip_count
from pellucid.analysis.memory import Memory, is_plain
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Block, Function, Instruction
from pellucid.passes.loops.shape import preheader_of
from pellucid.spirv.opcodes import Op


def hoist_invariants(editor: Editor, function: Function) -> bool:
    """Moves each instruction that all iterations run alike in front of as many loops as it can leave.

    A load moves if the loop cannot change its memory. What may not be speculated moves only if the first
    iteration is sure to run it. Debug info: a moved instruction loses its line; records stay where they are.
    """
    return _Hoister(editor, function, False).run()


def hoist_all_invariants(editor: Editor, function: Function) -> bool:
    """As `hoist_invariants`, but also out of branches that an iteration may not take."""
    return _Hoister(editor, function, True).run()


class _Level:
    """One loop of the nest around the block at hand. A depth counts the loops around a place."""

    def __init__(self, loop: Loop, depth: int) -> None:
        self.loop = loop
        self.sure_until = -1  # The index of the last block that runs before the loop can be left.
        # The least depth at which the place before this loop runs no more often, and is sure to lead here.
        self.usual_depth = depth
        self.sure_depth = depth
        self.hoisted: list[Instruction] = []
        self.is_blocked = False

    def always_runs(self, block: Block) -> bool:
        latch = self.loop.latch
        return latch is not None and block.dominates(latch)

    def is_sure_to_run(self, block: Block) -> bool:
        return block.index <= self.sure_until and self.always_runs(block)


class _Hoister:
    def __init__(self, editor: Editor, function: Function, leaves_branches: bool) -> None:
        self.editor = editor
        self.function = function
        self.leaves_branches = leaves_branches
        self.nest: list[_Level] = []
        self.places: dict[Instruction, int] = {}  # For what will move: a block index at its new depth.

    def run(self) -> bool:
        loops = {loop.header: loop for loop in loops_of(self.function) if loop.latch is not None}
        if not loops:
            return False
        writes = LoopWrites(Memory(self.editor.module), self.function)
        levels: list[_Level] = []
        nest = self.nest
        for block in self.function.blocks:
            while nest and block.index >= nest[-1].loop.merge.index:
                nest.pop()
            if block in loops:
                levels.append(self._enter(loops[block], writes))
            if nest and block.reachable and (self.leaves_branches or nest[-1].always_runs(block)):
                for instruction in block.instructions():
                    self._plan(instruction, writes)
        for level in levels:
            self._move(level)
        return len(self.places) > 0

    def _enter(self, loop: Loop, writes: LoopWrites) -> _Level:
        level = _Level(loop, len(self.nest))
        level.sure_until = _last_sure_index(loop, writes)
        if self.nest:
            outer = self.nest[-1]
            if self.leaves_branches or outer.always_runs(loop.header):
                level.usual_depth = outer.usual_depth
            if outer.is_sure_to_run(loop.header):
                level.sure_depth = outer.sure_depth
        self.nest.append(level)
        return level

    def _plan(self, instruction: Instruction, writes: LoopWrites) -> None:
        effects = effects_of(instruction)
        is_load = instruction.opcode == Op.LOAD and is_plain(instruction)
        if effects & ~(UNSAFE | READS if is_load else UNSAFE):
            return
        nest = self.nest
        depth = nest[-1].usual_depth
        if effects != PURE and not (is_load and is_always_readable(instruction.operands[0])):
            if not nest[-1].is_sure_to_run(instruction.parent):
                return
            depth = nest[-1].sure_depth
        for operand in instruction.operands:
            block = operand.block
            if block is not None:
                depth = max(depth, self._loops_around(self.places.get(operand, block.index)))
        while is_load and depth < len(nest):
            writer = writes.writer_in(nest[depth].loop, instruction.operands[0])
            if writer is None:
                break
            self._note_obstacle(nest[depth], writer, writes)
            depth = max(depth + 1, self._loops_around(writer.parent.index))
        if depth < len(nest):
            nest[depth].hoisted.append(instruction)
            self.places[instruction] = nest[depth].loop.header.index - 1

    def _loops_around(self, index: int) -> int:
        """How many loops of the nest hold the block with this index."""
        low = 0
        high = len(self.nest)
        while low < high:
            middle = (low + high) // 2
            loop = self.nest[middle].loop
            if loop.header.index <= index < loop.merge.index:
                low = middle + 1
            else:
                high = middle
        return low

    def _note_obstacle(self, level: _Level, writer: Instruction, writes: LoopWrites) -> None:
        if self.editor.wants_remarks and not level.is_blocked and writes.is_opaque(writer):
            level.is_blocked = True
            self.editor.remark(writer, "left a load in its loop: this instruction may write any memory", missed=True)

    def _move(self, level: _Level) -> None:
        editor = self.editor
        if level.hoisted:
            anchor = preheader_of(editor, level.loop).terminator
            for instruction in level.hoisted:
                editor.move(instruction, anchor)
            if editor.wants_remarks:
                count = "an instruction" if len(level.hoisted) == 1 else f"{len(level.hoisted)} instructions"
                editor.remark(level.loop.header.terminator, f"moved {count} out of a loop")


def _last_sure_index(loop: Loop, writes: LoopWrites) -> int:
    """Of the blocks that lead to the back edge, the index of the last that the first iteration is sure to finish.

    The order of the blocks cannot tell: an `else` that leaves the loop comes after the arm that it guards.
    """
    count = trip_count(loop, 1)
    passed = count.test if count is not None and count.repeats > 0 and count.test.decides_alone else None
    stops = writes.stops_in(loop)
    exits = [
        source
        for source in loop.merge.predecessors
        if source.reachable and contains(loop.header, source) and not _is_exit_of(passed, source)
    ]
    last = loop.latch
    for way_out in stops + exits:
        while last is not None and not last.dominates(way_out):
            last = last.dominator
    assert last is not None
    return min(last.index, stops[0].index - 1) if stops else last.index


def _is_exit_of(test: ExitTest | None, source: Block) -> bool:
    if test is None:
        return False
    return source is test.block or (len(test.leave.predecessors) == 1 and test.leave.dominates(source))

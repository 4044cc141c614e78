"""Moves what is the same in every iteration out of loops."""

from __future__ import annotations

from pellucid.analysis.effects import only_computes
from pellucid.analysis.flow import contains
from pellucid.analysis.hoist_profit import worth_leaving_loops
from pellucid.analysis.loop_memory import LoopWrites
from pellucid.analysis.loops import ExitTest, Loop, loops_of, trip_count
from pellucid.analysis.motion import Sure
from pellucid.analysis.uniformity import Uniformity
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Block, Function, Instruction
from pellucid.passes.loops.shape import preheader_of
from pellucid.spirv.opcodes import Op


def hoist_invariants(editor: Editor, function: Function) -> bool:
    """Moves what all iterations run alike in front of as many loops as it can leave, if that is worth a register.

    A load moves if the loop cannot change its memory. What may not be speculated moves only if the first
    iteration is sure to run it. Debug info: a moved instruction loses its line; records stay where they are.
    """
    return _Hoister(editor, function, False).run()


def hoist_all_invariants(editor: Editor, function: Function) -> bool:
    """As `hoist_invariants`, but at any cost, and also out of branches that an iteration may not take."""
    return _Hoister(editor, function, True).run()


class _Level:
    """One loop of the nest around the block at hand. A depth counts the loops around a place."""

    def __init__(self, loop: Loop, depth: int) -> None:
        self.loop = loop
        self.sure_until = -1  # The index of the last block that runs before the loop can be left.
        # The least depth at which the place before this loop runs no more often, and is sure to lead here.
        self.usual_depth = depth
        self.sure_depth = depth
        self.witness = loop.header  # The block with that index.
        self.hoisted: list[tuple[Instruction, int]] = []  # With what is sure of the new place.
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
        writes = LoopWrites(self.editor.memory, self.function)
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
        if self.places and not self.leaves_branches and not self.editor.options.prefers_size:
            worthy = worth_leaving_loops(list(self.places), Uniformity(self.function, self.editor.memory))
            for level in levels:
                level.hoisted = [pair for pair in level.hoisted if pair[0] in worthy]
        for level in levels:
            self._move(level)
        return any([level.hoisted for level in levels])

    def _enter(self, loop: Loop, writes: LoopWrites) -> _Level:
        level = _Level(loop, len(self.nest))
        level.sure_until = _last_sure_index(loop, writes)
        level.witness = loop.latch or loop.header
        while level.witness.index > level.sure_until and level.witness.dominator is not None:
            level.witness = level.witness.dominator
        if self.nest:
            outer = self.nest[-1]
            if self.leaves_branches or outer.always_runs(loop.header):
                level.usual_depth = outer.usual_depth
            if outer.is_sure_to_run(loop.header):
                level.sure_depth = outer.sure_depth
        self.nest.append(level)
        return level

    def _plan(self, instruction: Instruction, writes: LoopWrites) -> None:
        is_load = instruction.opcode == Op.LOAD
        if not is_load and not only_computes(instruction, self.editor.memory):
            return
        nest = self.nest
        depth = nest[-1].usual_depth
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
        if depth == len(nest):
            return
        sure_depth = nest[-1].sure_depth if nest[-1].is_sure_to_run(instruction.parent) else len(nest)
        for candidate in (depth, max(depth, min(sure_depth, len(nest) - 1))):
            level = nest[candidate]
            # All who enter a loop run its first iteration together.
            sure = Sure.MEMORY | (Sure.RUNS | Sure.NO_NEW_LANES if candidate >= sure_depth else Sure.NOTHING)
            if self.editor.motion.allows(instruction, sure, level.witness):
                level.hoisted.append((instruction, sure))
                self.places[instruction] = level.loop.header.index - 1
                return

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
            for instruction, sure in level.hoisted:
                editor.move(instruction, anchor, sure, level.witness)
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

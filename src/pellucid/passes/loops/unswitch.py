"""Takes a decision that is the same in every iteration once, in front of copies of the loop."""

from __future__ import annotations

from pellucid.analysis.decorations import claims_anything
from pellucid.analysis.flow import construct_blocks, contains, size_of
from pellucid.analysis.loop_memory import LoopWrites
from pellucid.analysis.loops import Loop, loops_of
from pellucid.analysis.motion import Sure
from pellucid.analysis.uniformity import Across, Uniformity
from pellucid.editing.edges import add_block, gather, incoming_values, jump, set_incoming, set_merge, terminate
from pellucid.editing.editor import Editor
from pellucid.hints import Final
from pellucid.ir.nodes import Block, Function, Instruction
from pellucid.passes.control.branches import fold_branches
from pellucid.passes.control.unreachable import remove_unreachable_blocks
from pellucid.passes.loops.iterations import Iteration
from pellucid.passes.loops.shape import Budget, Template
from pellucid.spirv.opcodes import Op

_MOST_DECISIONS: Final = 4  # For one loop, since each at least doubles it.
_LONGEST_CONDITION: Final = 64


def unswitch_loops(editor: Editor, function: Function) -> None:
    """Copies a loop for each way that a branch or switch on an invariant, dynamically uniform value can go.

    It is uniform across a subgroup, and across all the invocations that a derivative or a barrier in the loop needs.
    Debug info: each copy keeps its lines and records. The new branch, and a condition that moves, have no line.
    """
    budget = Budget(editor)
    for _ in range(_MOST_DECISIONS):
        remove_unreachable_blocks(editor, function)
        loops = loops_of(function)
        writes = LoopWrites(editor.memory, function)
        uniformity = Uniformity(function, editor.memory)
        chosen: list[_Decision] = []
        for loop in loops:
            if loop.latch is None or (chosen and contains(chosen[-1].loop.header, loop.header)):
                continue
            decision = _find_decision(editor, loop, writes, uniformity)
            if decision is None:
                continue
            if decision.template.can_close(editor.module) and budget.spend(
                len(decision.values) * size_of(decision.body.blocks)
            ):
                editor.remark(decision.branch, "took this decision once, in front of its loop")
                chosen.append(decision)
            else:
                editor.remark(decision.branch, "left this decision in a loop that cannot be copied", missed=True)
        if not chosen:
            break
        for decision in chosen:
            decision.apply(editor)
        fold_branches(editor, function)


def _find_decision(editor: Editor, loop: Loop, writes: LoopWrites, uniformity: Uniformity) -> _Decision | None:
    blocks = construct_blocks(loop.header)
    for block in blocks:
        successors = block.successors
        if all(successor is successors[0] for successor in successors):
            continue
        condition = block.terminator.operands[0]
        scope = uniformity.of(condition, block)
        if condition.is_constant or condition.type.width > 32 or scope < Across.SUBGROUP:
            continue
        moved: list[Instruction] = []
        # The source may never come to branch on it.
        if editor.motion.poison.is_defined(condition) and _can_leave(editor, loop, condition, writes, moved):
            if scope >= editor.motion.scope_to_keep(blocks):
                return _Decision(loop, block, moved)
    return None


def _can_leave(editor: Editor, loop: Loop, value: Instruction, writes: LoopWrites, moved: list[Instruction]) -> bool:
    """Whether the value can be had before the loop. Adds what must move for that to `moved`, operands first."""
    if not loop.defines(value) or value in moved:
        return True
    if (
        len(moved) > _LONGEST_CONDITION
        or claims_anything(value)
        or not editor.motion.allows(value, Sure.MEMORY, loop.header)
    ):
        return False
    if value.opcode == Op.LOAD and writes.writer_in(loop, value.operands[0]) is not None:
        return False
    if not all(_can_leave(editor, loop, operand, writes, moved) for operand in value.operands):
        return False
    moved.append(value)
    return True


class _Decision:
    def __init__(self, loop: Loop, block: Block, moved: list[Instruction]) -> None:
        self.loop = loop
        self.template = Template(loop)
        self.body = Iteration(self.template, None, None)
        self.branch = block.terminator
        self.moved = moved
        # For each successor, a value of the condition that leads there.
        self.values: dict[Block, int] = {}
        cases = [literal.number for literal in self.branch.operands[1:]]
        if self.branch.opcode == Op.SWITCH:
            taken = set(cases)
            cases.insert(0, next(number for number in range(len(cases) + 1) if number not in taken))
        else:
            cases = [1, 0]
        for index, successor in enumerate(block.successors):
            self.values.setdefault(successor, cases[index])

    def apply(self, editor: Editor) -> None:
        loop = self.loop
        branch = self.branch
        preheader = self.template.isolate(editor)
        for instruction in self.moved:
            editor.move(instruction, preheader.terminator, Sure.MEMORY, loop.header)
        self.template.close(editor)
        chooser = gather(editor, loop.header, [preheader])
        starts = incoming_values(editor, loop.header, chooser)
        arms: dict[Block, Block] = {}
        for successor, bits in self.values.items():
            arm = arms[successor] = add_block(editor, preheader.function)
            jump(editor, arm, loop.header)
            set_incoming(editor, loop.header, arm, starts)
            self._specialize(editor, arm, editor.module.scalar(branch.operands[0].type, bits))
        targets = [arms[successor] for successor in branch.parent.successors]
        terminate(editor, chooser, branch.opcode, list(branch.operands), targets)
        self.template.remove(editor)
        set_merge(editor, chooser, loop.merge)

    def _specialize(self, editor: Editor, arm: Block, constant: Instruction) -> None:
        cloner = self.body.copy_as_loop(editor, arm)
        condition = self.branch.operands[0]
        for block in self.body.blocks:
            # A switch's constant stands for several values, so it holds for that switch alone.
            terminator = block.terminator
            if terminator is self.branch or (condition.type.is_bool and terminator.operands[:1] == [condition]):
                editor.set_operand(cloner.value(terminator), 0, constant)

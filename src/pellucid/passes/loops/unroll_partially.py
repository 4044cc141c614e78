"""Makes each iteration of a loop do the work of several."""

from __future__ import annotations

from pellucid.analysis.flow import contains, size_of
from pellucid.analysis.loops import Loop, loops_of, trip_count
from pellucid.editing.editor import Editor
from pellucid.ir.module import Module
from pellucid.ir.nodes import Function
from pellucid.passes.control.unreachable import remove_unreachable_blocks
from pellucid.passes.loops.frame import Frame
from pellucid.passes.loops.iterations import Iteration, can_decide
from pellucid.passes.loops.shape import MOST_ROUNDS, Budget, Template
from pellucid.passes.loops.unroll import Unrolling
from pellucid.spirv.enums import LoopControl


def unroll_partially(editor: Editor, function: Function, factor: int) -> None:
    """Puts `factor` copies of its body in each loop marked Unroll, and marks it DontUnroll.

    With a constant trip count only the copy in which the loop ends keeps its test, so no second loop is needed
    for the remainder. A loop that repeats no more than `factor` times is unrolled fully.
    Debug info: each copy has the lines and records of its own iteration.
    """
    budget = Budget(editor)
    for _ in range(MOST_ROUNDS if factor > 1 else 0):
        remove_unreachable_blocks(editor, function)
        chosen: list[Unrolling | _Widening] = []
        for loop in loops_of(function):
            if loop.latch is None or not loop.control & LoopControl.UNROLL:
                continue
            if chosen and contains(chosen[-1].template.loop.header, loop.header):
                continue
            plan = _plan(loop, factor)
            obstacle = plan.obstacle(editor.module) or (
                "" if budget.spend(plan.size) else "the copies would be too large"
            )
            if obstacle:
                editor.remark(loop.header.terminator, f"left a loop rolled: {obstacle}", missed=True)
            else:
                editor.remark(loop.header.terminator, f"unrolled a loop by a factor of {factor}")
                chosen.append(plan)
        if not chosen:
            break
        for plan in chosen:
            plan.apply(editor)


def _plan(loop: Loop, factor: int) -> Unrolling | _Widening:
    count = trip_count(loop, 1024)
    template = Template(loop)
    tested = Iteration(template, None, None)
    if count is None or count.uses_floats or not count.test.decides_alone or not can_decide(loop, count.test):
        return _Widening(template, factor, tested, tested, 0)
    if count.repeats <= factor:
        return Unrolling(loop, count)
    untested = Iteration(template, count.test.block, count.test.stay)
    return _Widening(template, factor, tested, untested, count.repeats % factor)


class _Widening:
    def __init__(self, template: Template, factor: int, tested: Iteration, others: Iteration, position: int) -> None:
        self.template = template
        self.factor = factor
        self.tested = tested
        self.others = others
        self.position = position  # Of the copy that keeps the test.
        self.size = factor * size_of(template.blocks)

    def obstacle(self, module: Module) -> str:
        if not self.tested.can_be_copied or not self.others.can_be_copied:
            return "it has a continue inside a switch"
        return "" if self.template.can_close(module) else "a pointer, a resource or a storage-only value leaves it"

    def apply(self, editor: Editor) -> None:
        loop = self.template.loop
        preheader = self.template.isolate(editor)
        self.template.close(editor)
        frame = Frame(editor, preheader)
        frame.carry(loop, preheader)
        for position in range(self.factor):
            frame.append(self.tested if position == self.position else self.others)
        self.template.remove(editor)
        frame.close(loop.merge, LoopControl.DONT_UNROLL)

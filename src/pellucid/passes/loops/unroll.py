"""Replaces loops that repeat a known number of times with that many copies of their bodies."""

from __future__ import annotations

from pellucid.analysis.flow import construct_blocks, contains, size_of
from pellucid.analysis.loops import Loop, TripCount, loops_of, trip_count
from pellucid.analysis.unroll_profit import Forecast, most_steps
from pellucid.editing.edges import gather
from pellucid.editing.editor import Editor
from pellucid.editing.records import end_declarations
from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.ir.nodes import Function
from pellucid.passes.control.unreachable import remove_unreachable_blocks
from pellucid.passes.loops.iterations import Iteration, can_decide, new_entry
from pellucid.passes.loops.shape import MOST_ROUNDS, Budget, Template, begin_single_trip
from pellucid.spirv.enums import LoopControl
from pellucid.spirv.limits import MOST_UNROLLED_BREAKS

_MOST_STEPPED: Final = 8192  # Iterations of a marked loop that has no closed form.


def unroll_marked_loops(editor: Editor, function: Function) -> bool:
    """Fully unrolls each loop marked Unroll whose trip count is a constant, or becomes one as outer loops unroll.

    Requires: the counter is a phi. Other breaks and continues become breaks from constructs that run once.
    Debug info: each copy has the lines and records of its own iteration.
    """
    return _Unroller(editor, function, False).run()


def unroll_profitable_loops(editor: Editor, function: Function) -> bool:
    """Unrolls the loops, marked or not, that `Forecast` has no objection to. For size, only to shrink."""
    return _Unroller(editor, function, True).run()


class Unrolling:
    """All that unrolling one loop needs to know of the flow, which the first edit outdates."""

    def __init__(self, loop: Loop, count: TripCount) -> None:
        test = count.test
        self.repeats = count.repeats
        self.template = Template(loop)
        self.last = Iteration(self.template, test.block, test.leave)
        self.full = Iteration(self.template, test.block, test.stay if test.decides_alone else None)
        self.has_early_exits = self.repeats > 0 and len(self.full.breaks) > 0
        self.size = self.repeats * size_of(self.full.blocks) + size_of(self.last.blocks)

    def obstacle(self, module: Module) -> str:
        if not self.last.can_be_copied or (self.repeats > 0 and not self.full.can_be_copied):
            return "it has both a break and a continue inside a switch"
        if self.repeats * len(self.full.breaks) > MOST_UNROLLED_BREAKS:
            return "its copies would have too many breaks"
        if self.has_early_exits and not self.template.can_close(module):
            return "a pointer, a resource or a storage-only value leaves it through several exits"
        return ""

    def apply(self, editor: Editor) -> None:
        template = self.template
        loop = template.loop
        entry = template.isolate(editor)
        if self.has_early_exits:
            template.close(editor)
        if self.has_early_exits or not self.last.ends_plainly:
            as_loop = self.last.breaks_from_switch or (self.has_early_exits and self.full.breaks_from_switch)
            entry = gather(editor, loop.header, [begin_single_trip(editor, entry, loop.merge, as_loop)])
        for _ in range(self.repeats):
            self.full.copy_after(editor, entry)
            entry = new_entry(loop)
        cloner = self.last.copy_after(editor, entry)
        template.remove(editor, None if self.has_early_exits else self.last.values_in(cloner))


class _Unroller:
    def __init__(self, editor: Editor, function: Function, weighs_profit: bool) -> None:
        self.editor = editor
        self.function = function
        self.weighs_profit = weighs_profit
        self.budget = Budget(editor)
        self.refusals: list[tuple[Loop, str]] = []

    def run(self) -> bool:
        editor = self.editor
        changed = False
        for _ in range(MOST_ROUNDS):
            if not any(block.continue_target is not None for block in self.function.blocks):
                return changed
            remove_unreachable_blocks(editor, self.function)
            chosen = self._choose()
            if not chosen:
                break
            changed = True
            for unrolling in chosen:
                unrolling.apply(editor)
            remove_unreachable_blocks(editor, self.function)
        for loop, reason in self.refusals:
            if not loop.header.erased:
                editor.remark(loop.header.terminator, f"left a loop rolled: {reason}", missed=True)
        return changed

    def _choose(self) -> list[Unrolling]:
        """The outermost loops that are to be unrolled."""
        loops = loops_of(self.function)
        forecast = Forecast(loops, self.editor.options) if self.weighs_profit else None
        chosen: list[Unrolling] = []
        self.refusals = []
        for loop in loops:
            if loop.latch is None or (chosen and contains(chosen[-1].template.loop.header, loop.header)):
                continue
            if self.weighs_profit or loop.control & LoopControl.UNROLL:
                reason = self._consider(loop, forecast, chosen)
                if reason:
                    self.refusals.append((loop, reason))
        return chosen

    def _consider(self, loop: Loop, forecast: Forecast | None, chosen: list[Unrolling]) -> str:
        """Adds the loop to `chosen`, or says why not."""
        editor = self.editor
        if loop.control & LoopControl.DONT_UNROLL:
            return "it is marked DontUnroll"
        is_demanded = loop.control & LoopControl.UNROLL != 0 and not editor.options.prefers_size
        count = trip_count(loop, _MOST_STEPPED if is_demanded else min(_MOST_STEPPED, most_steps(editor.options)))
        if count is None or (count.uses_floats and not self._has_usual_floats(loop)):
            return "its trip count is not a constant"
        if not can_decide(loop, count.test):
            return "its test is nested in another construct"
        unrolling = Unrolling(loop, count)
        obstacle = unrolling.obstacle(editor.module)
        if not obstacle and forecast is not None:
            obstacle = forecast.objection(loop, count, is_demanded)
        if obstacle:
            return obstacle
        if not self.budget.spend(unrolling.size):
            return f"{count.repeats} copies would be too large"
        if loop.latch is not None and count.test.block is not loop.latch:
            end_declarations(editor, construct_blocks(loop.header), count.test.block.terminator, loop.latch.terminator)
        chosen.append(unrolling)
        if editor.wants_remarks:
            editor.remark(loop.header.terminator, f"unrolled a loop that repeats {count.repeats} times")
        return ""

    def _has_usual_floats(self, loop: Loop) -> bool:
        return all(
            self.editor.floats.is_usual(item.type)
            for block in construct_blocks(loop.header)
            for item in block.instructions()
        )

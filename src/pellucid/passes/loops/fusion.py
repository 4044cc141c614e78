"""Joins two loops that follow each other and repeat equally often."""

from __future__ import annotations

from pellucid.analysis.dependence import Access, Dependences, accesses_in
from pellucid.analysis.effects import is_removable, only_computes
from pellucid.analysis.linear import Sum
from pellucid.analysis.loops import (
    ExitTest,
    Loop,
    Relation,
    comparison_of,
    counter_of,
    exit_tests,
    loops_of,
    trip_count,
)
from pellucid.analysis.motion import Sure
from pellucid.analysis.pressure import Pressure
from pellucid.editing.edges import clear_merge, gather, jump, redirect
from pellucid.editing.editor import Editor
from pellucid.editing.variables import forget_order
from pellucid.hints import Final
from pellucid.ir.nodes import Block, Function, Instruction
from pellucid.passes.control.unreachable import remove_unreachable_blocks
from pellucid.passes.loops.frame import Frame
from pellucid.passes.loops.iterations import Iteration, can_decide
from pellucid.passes.loops.shape import MOST_ROUNDS, Template, lasting_control
from pellucid.spirv.opcodes import Op

_MOST_ACCESSES: Final = 1024  # They are compared in pairs.


def fuse_loops(editor: Editor, function: Function, most_registers: int) -> None:
    """Makes one loop of two adjacent ones, if no value changes and it keeps at most `most_registers` values live.

    Requires: each loop has one exit. Code between them moves in front, or stays behind.
    Debug info: assignments now happen in another order, so the variables that the loops assign become unavailable.
    """
    for _ in range(MOST_ROUNDS):
        remove_unreachable_blocks(editor, function)
        loops = {loop.header: loop for loop in loops_of(function) if loop.latch is not None}
        pressure = Pressure(function)
        chosen: list[_Fusion] = []
        for loop in loops.values():
            if chosen and loop.header.index < chosen[-1].second.merge.index:
                continue
            between = _straight_blocks(loop.merge)
            following = loops.get(between[-1].successors[0] if between else loop.merge)
            if following is None or following.header.construct is not loop.header.construct:
                continue
            fusion = _Fusion(editor, loop, between, following)
            obstacle = fusion.plan()
            if not obstacle and pressure.of_both(loop, following) > most_registers:
                obstacle = f"together they need more than {most_registers} registers"
            if obstacle:
                editor.remark(following.header.terminator, f"did not fuse two loops: {obstacle}", missed=True)
            else:
                editor.remark(following.header.terminator, "fused this loop with the one before it")
                chosen.append(fusion)
        if not chosen:
            break
        for fusion in chosen:
            fusion.apply(editor)


def _straight_blocks(block: Block) -> list[Block]:
    """The blocks from here on that simply run one after the other."""
    blocks: list[Block] = []
    while block.merge is None and len(block.predecessors) == 1 and block.terminator.opcode == Op.BRANCH:
        if block.continue_of is not None:
            break
        blocks.append(block)
        block = block.successors[0]
    return blocks


def _only_exit(loop: Loop, template: Template) -> ExitTest | None:
    """The loop's test, if there is no other way out and nothing happens on the way."""
    exits = [source for source in loop.merge.predecessors if source in template.members]
    for test in exit_tests(loop):
        leave = test.leave
        is_bare_break = leave.first is leave.last and leave.predecessors == [test.block] and len(leave.successors) == 1
        if exits == [test.block if leave is loop.merge else leave] and (leave is loop.merge or is_bare_break):
            return test if test.decides_alone and can_decide(loop, test) else None
    return None


class _Fusion:
    def __init__(self, editor: Editor, first: Loop, between: list[Block], second: Loop) -> None:
        self.editor = editor
        self.first = first
        self.second = second
        self.between = between
        self.templates = [Template(first), Template(second)]
        self.iterations: list[Iteration] = []
        self.early: list[Instruction] = []  # What stands between the loops, and moves in front.
        self.twins: list[tuple[int, int]] = []  # Positions of equal counters among the phis of the two headers.
        self.tests_last = False

    def plan(self) -> str:
        """Says why the loops cannot be fused, if they cannot."""
        first = self.first
        second = self.second
        blocks = [template.blocks for template in self.templates]
        first_test = _only_exit(first, self.templates[0])
        second_test = _only_exit(second, self.templates[1])
        if first_test is None or second_test is None:
            return "one has more than a single test"
        if not self.editor.motion.allows_reordering(blocks[0] + self.between + blocks[1]):
            return "they have effects other than plain loads and stores"
        accesses = [accesses_in(blocks[0], first), accesses_in(self.between, None), accesses_in(blocks[1], second)]
        if sum([len(group) for group in accesses]) > _MOST_ACCESSES:
            return "they have too many loads and stores"
        dependences = Dependences(
            self.editor.memory, first.header, second.merge, accesses[0] + accesses[1] + accesses[2]
        )
        if not self._repeat_alike(first_test, second_test, dependences):
            return "they may not repeat equally often"
        if not self._choose_test(first_test, second_test):
            return "their bodies do not line up"
        if not self._sort_between(accesses, dependences):
            return "the second needs a result of the first"
        if any(dependences.orders(one, other) & Relation.ABOVE for one in accesses[0] for other in accesses[2]):
            return "the second depends on later iterations of the first"
        self._pair_counters()
        return ""

    def _repeat_alike(self, first_test: ExitTest, second_test: ExitTest, dependences: Dependences) -> bool:
        first = trip_count(self.first, 1024)
        second = trip_count(self.second, 1024)
        if first is not None and second is not None and not (first.uses_floats or second.uses_floats):
            return first.repeats == second.repeats
        one = comparison_of(self.first, first_test.condition, first_test.stays_if)
        other = comparison_of(self.second, second_test.condition, second_test.stays_if)
        if one is None or other is None or (one.relation, one.is_signed) != (other.relation, other.is_signed):
            return False
        if one.counter.offset != other.counter.offset or one.bound.type.width != other.bound.type.width:
            return False
        invariants = dependences.invariants
        for left, right in ((one.counter.phi, other.counter.phi), (one.bound, other.bound)):
            sums = [Sum(self.first, left), Sum(self.second, right)]
            if sums[0].constant != sums[1].constant or sums[0].step != sums[1].step:
                return False
            if invariants.may_differ(sums[0].terms, sums[1].terms):
                return False
            if any(invariants.number(term) < 0 for side in sums for term in side.terms):
                return False
        return True

    def _choose_test(self, first_test: ExitTest, second_test: ExitTest) -> bool:
        """One test serves both: the second's if both test last, or else the first's."""
        first, second = self.templates
        self.tests_last = first_test.block is self.first.latch and second_test.block is self.second.latch
        if self.tests_last:
            self.iterations = [Iteration(first, first_test.block, first_test.stay), Iteration(second, None, None)]
        else:
            self.iterations = [Iteration(first, None, None), Iteration(second, second_test.block, second_test.stay)]
            # What the second does before its test no longer runs one last time.
            for block in Iteration(second, second_test.block, second_test.leave).blocks:
                if not all(
                    is_removable(item, self.editor.memory) or item is block.last for item in block.instructions()
                ):
                    return False
            if not all(self._lasts(value) for value in self._results_of_second()):
                return False
        return all(iteration.can_be_copied for iteration in self.iterations)

    def _results_of_second(self) -> list[Instruction]:
        return self.templates[1].escaping_values() + [
            value for phi in self.second.merge.phis() for value in phi.operands
        ]

    def _lasts(self, value: Instruction) -> bool:
        return self.second.is_carried(value) or not self.second.defines(value)

    def _sort_between(self, accesses: list[list[Access]], dependences: Dependences) -> bool:
        """Finds what can move in front. The rest runs after both loops, so the second must not need it."""
        late: set[Instruction] = set()
        fixed = list(accesses[0])
        by_instruction = {access.instruction: access for access in accesses[1]}
        for block in self.between:
            for instruction in block.instructions()[:-1]:
                access = by_instruction.get(instruction)
                if (
                    instruction.opcode != Op.PHI
                    and instruction.opcode != Op.SAMPLED_IMAGE
                    and not any(operand in late or self.first.defines(operand) for operand in instruction.operands)
                    and (access is None or not any(dependences.orders(other, access) for other in fixed))
                ):
                    self.early.append(instruction)
                    continue
                late.add(instruction)
                if access is not None:
                    if any(dependences.orders(access, other) for other in accesses[2]):
                        return False
                    fixed.append(access)
        return not any(
            operand in late or self.first.defines(operand)
            for block in self.templates[1].blocks
            for instruction in block.instructions()
            for operand in instruction.operands
        )

    def _pair_counters(self) -> None:
        known: dict[tuple[object, ...], int] = {}
        for loop in (self.first, self.second):
            for position, phi in enumerate(loop.header.phis()):
                counter = counter_of(loop, phi)
                start = loop.start_of(phi)
                if counter is not None and start is not None:
                    key = (phi.type, start, counter.step)
                    if loop is self.first:
                        known[key] = position
                    elif key in known:
                        self.twins.append((known[key], position))

    def apply(self, editor: Editor) -> None:
        first = self.first
        second = self.second
        preheader = gather(editor, first.header, [self.templates[0].isolate(editor)])
        second_preheader = self.templates[1].isolate(editor)
        forget_order(editor, self.templates[0].blocks + self.between + self.templates[1].blocks, preheader.terminator)
        for instruction in self.early:
            editor.move(instruction, preheader.terminator, Sure.EVERYTHING)
        for phi in second.merge.phis():
            editor.replace(phi, phi.operands[0])
        frame = Frame(editor, preheader)
        frame.carry(first, preheader)
        frame.carry(second, second_preheader)
        for phi in first.merge.phis():
            editor.replace(phi, phi.operands[0])
        heirs = [iteration.values_in(frame.append(iteration)) for iteration in self.iterations]
        if self.tests_last:
            redirect(editor, second.merge.predecessors[-1], second.merge, first.merge)
        jump(editor, second_preheader, second.merge)
        clear_merge(editor, first.header)
        frame.close(first.merge, lasting_control(first) & lasting_control(second))
        for template, values in zip(self.templates, heirs, strict=True):
            template.remove(editor, values)
        for kept, twin in self.twins:
            editor.replace(frame.phis[second][twin], frame.phis[first][kept])
        for value in reversed(list(heirs[0].values()) + list(heirs[1].values())):
            if (
                value.block is not None
                and not value.erased
                and value.use_count == 0
                and only_computes(value, editor.memory)
            ):
                editor.discard(value)

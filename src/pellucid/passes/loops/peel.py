"""Runs the first or last iterations of a loop apart, where that decides a comparison with the counter."""

from __future__ import annotations

from pellucid.analysis.flow import contains, size_of
from pellucid.analysis.linear import Sum
from pellucid.analysis.loops import (
    RELATIONS,
    Loop,
    Relation,
    TripCount,
    comparison_of,
    exit_tests,
    loops_of,
    trip_count,
)
from pellucid.analysis.merging import can_enter_phi
from pellucid.editing.blocks import split_before
from pellucid.editing.cloning import Cloner
from pellucid.editing.edges import add_block, gather, incoming_values, jump, set_incoming, set_merge, terminate
from pellucid.editing.editor import Editor
from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.ir.nodes import Block, Function, Instruction
from pellucid.passes.control.branches import fold_branches
from pellucid.passes.control.unreachable import remove_unreachable_blocks
from pellucid.passes.loops.iterations import Iteration, can_decide
from pellucid.passes.loops.shape import Budget, Template, lasting_control
from pellucid.semantics.values import mask_of, to_signed
from pellucid.spirv.kinds import is_signed_comparison
from pellucid.spirv.opcodes import Op

_MOST_CUTS: Final = 4
_MOST_LEVELS: Final = 3  # Of one nest, since the copies multiply.
_ENDLESS: Final = 1 << 64


def peel_loops(editor: Editor, function: Function) -> None:
    """Splits a loop into consecutive loops at each iteration where a comparison with a counter changes its value.

    The comparison becomes a constant in each part, and branches on it go. A loop grows by no more than
    --loop-peeling-threshold. Debug info: each part keeps its lines and records.
    """
    budget = Budget(editor)
    for _ in range(_MOST_LEVELS):
        remove_unreachable_blocks(editor, function)
        chosen: list[_Peeling] = []
        for loop in loops_of(function):
            if loop.latch is None or (chosen and contains(chosen[-1].loop.header, loop.header)):
                continue
            peeling = _Peeling(loop)
            if not peeling.conditions:
                continue
            size = size_of(peeling.template.blocks)
            peeling.cuts = peeling.cuts[: min(_MOST_CUTS, editor.options.peeling_threshold // size)]
            if (
                peeling.decides_anything()
                and peeling.can_be_copied(editor.module)
                and budget.spend(size * len(peeling.cuts))
            ):
                editor.remark(loop.header.terminator, "peeled a loop, so that a test of its counter goes")
                chosen.append(peeling)
            else:
                editor.remark(
                    loop.header.terminator,
                    "did not peel a loop: it cannot be copied, or is past the threshold",
                    missed=True,
                )
        if not chosen:
            break
        for peeling in chosen:
            peeling.apply(editor)
        fold_branches(editor, function)


class _Condition:
    """A comparison whose sides are each a constant plus a multiple of the iteration's number."""

    def __init__(self, instruction: Instruction, left: Sum, right: Sum, last: int) -> None:
        self.instruction = instruction
        self.last = last  # The last iteration that can run it.
        width = instruction.operands[0].type.width
        largest = mask_of(width)
        # Flipping the sign bit orders signed numbers as unsigned ones.
        flip = (largest + 1) >> 1 if is_signed_comparison(instruction.opcode) else 0
        self.starts = [(side.constant & largest) ^ flip for side in (left, right)]
        self.steps = [to_signed(side.step & largest, width) for side in (left, right)]
        self.largest = largest
        self.relation = RELATIONS[instruction.opcode]
        if self.relation in (Relation.EQUAL, Relation.BELOW | Relation.ABOVE):
            # Equality does not mind wrapping, so only the distance counts. It is kept in the middle of the range.
            middle = (largest + 1) >> 1
            self.starts = [middle + to_signed((left.constant - right.constant) & largest, width), middle]
            self.steps = [to_signed((left.step - right.step) & largest, width), 0]

    def truth(self, first: int, last: int) -> bool | None:
        """Its value in all these iterations, or None if that varies."""
        gaps: list[int] = []
        for iteration in (first, max(first, min(last, self.last))):
            sides = [self.starts[side] + self.steps[side] * iteration for side in (0, 1)]
            if min(sides) < 0 or max(sides) > self.largest:
                return None
            gaps.append(sides[0] - sides[1])
        low = min(gaps)
        high = max(gaps)
        orders = (Relation.BELOW if low < 0 else 0) | (Relation.ABOVE if high > 0 else 0)
        if low <= 0 <= high and (low == high or low % abs(self.steps[0] - self.steps[1]) == 0):
            orders |= Relation.EQUAL
        if orders & self.relation == orders:
            return True
        return None if orders & self.relation else False

    def changes(self) -> list[int]:
        """The iterations in which it has another value than in the one before."""
        slope = self.steps[0] - self.steps[1]
        crossing = (self.starts[1] - self.starts[0]) // slope if slope else -1
        return [
            iteration
            for iteration in (crossing, crossing + 1)
            if 0 < iteration <= min(self.last, 0xFFFFFFFF)
            and {self.truth(iteration - 1, iteration - 1), self.truth(iteration, iteration)} == {True, False}
        ]


def _most_repeats(loop: Loop) -> int:
    """A counter that goes by one towards an unknown bound stops at the end of its type at the latest."""
    for test in exit_tests(loop):
        comparison = comparison_of(loop, test.condition, test.stays_if)
        if comparison is None:
            continue
        counter = comparison.counter
        start = loop.start_of(counter.phi)
        towards = Relation.BELOW if counter.step > 0 else Relation.ABOVE
        if start is not None and start.is_number and abs(counter.step) == 1 and comparison.relation == towards:
            largest = mask_of(start.type.width)
            first = ((start.number + counter.offset) & largest) ^ ((largest + 1) >> 1 if comparison.is_signed else 0)
            return largest - first if counter.step > 0 else first
    return _ENDLESS


class _Peeling:
    def __init__(self, loop: Loop) -> None:
        self.loop = loop
        self.template = Template(loop)
        count = trip_count(loop, 1024)
        self.count = None if count is None or count.uses_floats else count
        self.conditions = self._find_conditions()
        self.cuts = sorted({cut for condition in self.conditions for cut in condition.changes()})
        self.whole = self.early = Iteration(self.template, None, None)
        if count is not None and self._can_drop_test(count):
            self.early = Iteration(self.template, count.test.block, count.test.stay)

    def _can_drop_test(self, count: TripCount) -> bool:
        """Whether the parts before the last can do without the loop's own test."""
        test = count.test
        return self.count is count and test.decides_alone and can_decide(self.loop, test)

    def _find_conditions(self) -> list[_Condition]:
        loop = self.loop
        count = self.count
        tests = [test.condition for test in exit_tests(loop)]
        most = _most_repeats(loop)
        conditions: list[_Condition] = []
        for block in self.template.blocks:
            for instruction in block.instructions():
                if instruction.opcode in RELATIONS and instruction.type.is_scalar and instruction not in tests:
                    left = Sum(loop, instruction.operands[0])
                    right = Sum(loop, instruction.operands[1])
                    if not left.terms and not right.terms and left.step != right.step:
                        last = most if count is None else count.last_iteration(block)
                        conditions.append(_Condition(instruction, left, right, last))
        return conditions

    def _parts(self) -> list[tuple[int, int]]:
        """The first and the last iteration of each part."""
        firsts = [0, *self.cuts]
        return [(first, following - 1) for first, following in zip(firsts, [*self.cuts, _ENDLESS], strict=True)]

    def decides_anything(self) -> bool:
        return any(condition.truth(*part) is not None for part in self._parts() for condition in self.conditions)

    def can_be_copied(self, module: Module) -> bool:
        return self.template.can_close(module) and all(can_enter_phi(module, phi) for phi in self.loop.header.phis())

    def apply(self, editor: Editor) -> None:
        loop = self.loop
        entry = self.template.isolate(editor)
        self.template.close(editor)
        guards: list[Block] = []
        for first, last in self._parts():
            is_last = last == _ENDLESS - 1
            cloner = (self.whole if is_last else self.early).copy_as_loop(editor, entry)
            header = cloner.block(loop.header)
            header.control = [editor.module.literal(lasting_control(loop))]
            if not is_last:
                entry = self._cut(editor, cloner, last - first + 1, guards)
            for condition in self.conditions:
                truth = condition.truth(first, last)
                copy = cloner.value(condition.instruction)
                if truth is not None and copy is not condition.instruction:
                    editor.replace(copy, editor.module.boolean(truth))
        # Each guard encloses all that comes after it, so the innermost closes first.
        assert header.merge is not None
        end = header.merge
        for guard in reversed(guards):
            end = gather(editor, loop.merge, [guard, end])
            set_merge(editor, guard, end)
        self.template.remove(editor)

    def _cut(self, editor: Editor, cloner: Cloner, length: int, guards: list[Block]) -> Block:
        """Ends a copy after `length` iterations. Returns the block that then leads to the original."""
        loop = self.loop
        module = editor.module
        header = cloner.block(loop.header)
        merge = header.merge
        assert merge is not None
        may_end_early = len(merge.predecessors) > 0
        carried = header.phis()
        if may_end_early:
            # Where all early exits agreed on a value there is no phi yet, and the new exit does not compute it.
            results = incoming_values(editor, loop.merge, merge)
            count = len(merge.predecessors)
            results = [
                value if value.block is merge else editor.add_phi(merge, value.type, [value] * count)
                for value in results
            ]
            set_incoming(editor, loop.merge, merge, results)
        _leave_after(editor, header, length)
        starts = [self._on_leaving(editor, header, phi, module.undefined(phi.type)) for phi in carried]
        entry = add_block(editor, header.function)
        jump(editor, entry, loop.header)
        set_incoming(editor, loop.header, entry, starts)
        if may_end_early:
            goes_on = self._on_leaving(editor, header, module.boolean(True), module.boolean(False))
            terminate(editor, merge, Op.BRANCH_CONDITIONAL, [goes_on], [entry, loop.merge])
            guards.append(merge)
        else:
            jump(editor, merge, entry)
        return entry

    def _on_leaving(self, editor: Editor, header: Block, at_cut: Instruction, otherwise: Instruction) -> Instruction:
        merge = header.merge
        assert merge is not None
        if len(merge.predecessors) == 1:
            return at_cut
        return editor.add_phi(
            merge, at_cut.type, [at_cut if source is header else otherwise for source in merge.predecessors]
        )


def _leave_after(editor: Editor, header: Block, length: int) -> None:
    """Makes the header count the iterations, and leave before any of its own code runs once there have been enough."""
    module = editor.module
    merge = header.merge
    assert merge is not None
    body = split_before(editor, header.body_start)
    if header.continue_target is header:
        set_merge(editor, header, merge, body, header.control)
    zero = module.unsigned(0)
    number = editor.add_phi(header, zero.type, [zero] * len(header.predecessors))
    # The copy's own back edge is its first edge in, and the entry came later.
    editor.set_operand(number, 0, editor.insert_at_end(header, Op.I_ADD, zero.type, [number, module.unsigned(1)]))
    stays = editor.insert_at_end(header, Op.U_LESS_THAN, module.bool_type(), [number, module.unsigned(length)])
    terminate(editor, header, Op.BRANCH_CONDITIONAL, [stays], [body, merge])

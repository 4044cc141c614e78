"""Structured loops: their parts, their counters, and how often they repeat. All of it needs current flow."""

from __future__ import annotations

from pellucid.analysis.conditions import implied_by
from pellucid.analysis.flow import blocks_in_order, contains
from pellucid.hints import Final
from pellucid.ir.nodes import Block, Function, Instruction, Type
from pellucid.semantics.constants import value_of
from pellucid.semantics.evaluation import can_evaluate, evaluate
from pellucid.semantics.values import Value, mask_of, to_signed
from pellucid.spirv.kinds import is_signed_comparison
from pellucid.spirv.opcodes import Op

# These bounds keep the cost of a question independent of the size of the loop.
_LONGEST_EXIT_PATH: Final = 16
_LONGEST_RECURRENCE: Final = 32
_STEPS_TO_PROVE_FINITE: Final = 256


class Relation:
    """The orderings under which an integer comparison holds, as bits."""

    BELOW: Final = 1
    EQUAL: Final = 2
    ABOVE: Final = 4
    ANY: Final = 7


RELATIONS: Final = {
    Op.I_EQUAL: 2, Op.I_NOT_EQUAL: 5, Op.U_LESS_THAN: 1, Op.S_LESS_THAN: 1, Op.U_LESS_THAN_EQUAL: 3,
    Op.S_LESS_THAN_EQUAL: 3, Op.U_GREATER_THAN: 4, Op.S_GREATER_THAN: 4, Op.U_GREATER_THAN_EQUAL: 6,
    Op.S_GREATER_THAN_EQUAL: 6,
}  # fmt: skip


class Loop:
    def __init__(self, header: Block) -> None:
        merge = header.merge
        continue_target = header.continue_target
        assert merge is not None
        assert continue_target is not None
        self.header = header
        self.merge: Block = merge
        self.continue_target: Block = continue_target
        self.entries = [source for source in header.predecessors if not contains(header, source)]
        latches = [source for source in header.predecessors if contains(header, source)]
        # The block that branches back. None if the loop never repeats.
        self.latch: Block | None = latches[0] if len(latches) == 1 and latches[0].reachable else None

    @property
    def control(self) -> int:
        return self.header.control[0].number

    def defines(self, value: Instruction) -> bool:
        block = value.block
        return block is not None and contains(self.header, block)

    def is_carried(self, value: Instruction) -> bool:
        """Whether this is a phi of the header."""
        return value.opcode == Op.PHI and value.block is self.header

    def start_of(self, phi: Instruction) -> Instruction | None:
        """What a phi of the header yields in the first iteration; None if that depends on the way in."""
        values = [phi.operands[self.header.predecessor_index(entry)] for entry in self.entries]
        return values[0] if values and all(value is values[0] for value in values) else None

    def next_of(self, phi: Instruction) -> Instruction:
        """What a phi of the header yields in the following iteration."""
        assert self.latch is not None
        return phi.operands[self.header.predecessor_index(self.latch)]


def loops_of(function: Function) -> list[Loop]:
    """The loops that can run, each before those inside it. Brings the flow up to date."""
    return [Loop(block) for block in blocks_in_order(function) if block.continue_target is not None and block.reachable]


class ExitTest:
    """A branch that every completed iteration passes, and that leaves the loop unless `condition` is `stays_if`."""

    def __init__(self, block: Block, stay: Block, leave: Block, condition: Instruction, stays_if: bool) -> None:
        self.block = block
        self.stay = stay
        self.leave = leave
        self.condition = condition
        self.stays_if = stays_if
        self.decides_alone = True  # False for one half of `a && b`.


def exit_tests(loop: Loop) -> list[ExitTest]:
    """In the order in which they run."""
    tests: list[ExitTest] = []
    block = loop.latch
    while block is not None:
        if block.loop is loop.header and block.terminator.opcode == Op.BRANCH_CONDITIONAL:
            for side in (0, 1):
                if _leads_out(loop, block.successors[1 - side]):
                    _add_tests(tests, block, side)
                    break
        block = None if block is loop.header else block.dominator
    tests.reverse()
    return tests


def _leads_out(loop: Loop, start: Block) -> bool:
    seen = [start]
    for block in seen:
        if block is loop.merge:
            continue
        if block is loop.header or block is loop.latch or len(seen) > _LONGEST_EXIT_PATH:
            return False
        for successor in block.successors:
            if successor not in seen:
                seen.append(successor)
    return True


def _add_tests(tests: list[ExitTest], block: Block, side: int) -> None:
    parts = [(block.terminator.operands[0], side == 0)]
    is_whole = True
    for condition, stays_if in parts:
        if len(parts) > _LONGEST_RECURRENCE:
            return
        implied = implied_by(condition, stays_if)
        if implied:
            is_whole = is_whole and len(implied) == 1
            parts.extend(implied)
        elif condition.opcode == Op.PHI and condition.block is not block.loop and condition.parent.loop is block.loop:
            is_whole = False
            parts.extend(_short_circuit(condition, stays_if))
        else:
            test = ExitTest(block, block.successors[side], block.successors[1 - side], condition, stays_if)
            test.decides_alone = is_whole
            tests.append(test)


def _short_circuit(phi: Instruction, stays_if: bool) -> list[tuple[Instruction, bool]]:
    """The first half of an `a && b` that is written with a branch, and the value that it needs for staying."""
    merge = phi.parent
    decider = merge.dominator
    if decider is None or decider.terminator.opcode != Op.BRANCH_CONDITIONAL:
        return []
    condition = decider.terminator.operands[0]
    for side, arm in enumerate(decider.successors):
        if arm is merge or arm.successors == [merge]:
            value = phi.operands[merge.predecessor_index(decider if arm is merge else arm)]
            truth = side == 0 if value is condition else value.number == 1
            if (value is condition or value.is_number) and truth != stays_if:
                return [(condition, side == 1)]
    return []


class Counter:
    """An integer that is `phi + offset`, where `phi` grows by the constant `step` in each iteration."""

    def __init__(self, phi: Instruction, step: int, offset: int) -> None:
        self.phi = phi
        self.step = step
        self.offset = offset


def counter_of(loop: Loop, value: Instruction) -> Counter | None:
    phi, offset = _without_offset(value)
    if loop.latch is None or not loop.is_carried(phi) or phi.type.opcode != Op.TYPE_INT:
        return None
    base, step = _without_offset(loop.next_of(phi))
    step = to_signed(step & mask_of(phi.type.width), phi.type.width)
    return Counter(phi, step, offset) if base is phi and step != 0 else None


def _without_offset(value: Instruction) -> tuple[Instruction, int]:
    offset = 0
    for _ in range(_LONGEST_RECURRENCE):
        operands = value.operands
        if (value.opcode == Op.I_ADD or value.opcode == Op.I_SUB) and operands[1].is_number:
            offset += operands[1].signed_number if value.opcode == Op.I_ADD else -operands[1].signed_number
            value = operands[0]
        elif value.opcode == Op.I_ADD and operands[0].is_number:
            offset += operands[0].signed_number
            value = operands[1]
        elif value.opcode == Op.COPY_OBJECT or (value.opcode == Op.BITCAST and operands[0].type.opcode == Op.TYPE_INT):
            value = operands[0]
        else:
            break
    return value, offset


class Comparison:
    """A condition that holds when `counter` stands in `relation` to `bound`."""

    def __init__(self, counter: Counter, relation: int, is_signed: bool, bound: Instruction) -> None:
        self.counter = counter
        self.relation = relation
        self.is_signed = is_signed
        self.bound = bound


def comparison_of(loop: Loop, condition: Instruction, truth: bool) -> Comparison | None:
    """When `condition` has the value `truth`, if it compares a counter with something."""
    relation = RELATIONS.get(condition.opcode, 0)
    if not relation:
        return None
    if not truth:
        relation ^= Relation.ANY
    for side in (0, 1):
        counter = counter_of(loop, condition.operands[side])
        if counter is not None:
            return Comparison(counter, relation, is_signed_comparison(condition.opcode), condition.operands[1 - side])
        relation = mirrored(relation)
    return None


def mirrored(relation: int) -> int:
    """The relation with its two sides swapped."""
    return (relation & Relation.EQUAL) | (relation & Relation.BELOW) << 2 | relation >> 2


class TripCount:
    """The loop branches back `repeats` times and then leaves at `test`, unless another exit comes first."""

    def __init__(self, test: ExitTest, repeats: int, uses_floats: bool) -> None:
        self.test = test
        self.repeats = repeats
        self.uses_floats = uses_floats  # Then it holds under the default float modes.

    def last_iteration(self, block: Block) -> int:
        """The number, from 0, of the last iteration that can run a block of the loop."""
        stay = self.test.stay
        return self.repeats - 1 if stay.index > self.test.block.index and stay.dominates(block) else self.repeats


def trip_count(loop: Loop, limit: int) -> TripCount | None:
    """The earliest exit that constants decide. Updates other than adding an integer are stepped `limit` times."""
    best: TripCount | None = None
    for test in exit_tests(loop):
        count = _solve(loop, test) or _step(loop, test, limit)
        if count is not None and (best is None or count.repeats < best.repeats):
            best = count
    return best


def _solve(loop: Loop, test: ExitTest) -> TripCount | None:
    """The closed form, for a counter that meets a constant without wrapping around."""
    comparison = comparison_of(loop, test.condition, test.stays_if)
    if comparison is None or not comparison.bound.is_number:
        return None
    counter = comparison.counter
    start = loop.start_of(counter.phi)
    if start is None or not start.is_number:
        return None
    # Flipping the sign bit orders signed numbers as unsigned ones, and flipping all bits turns down into up.
    largest = mask_of(start.type.width)
    flip = ((largest + 1) >> 1 if comparison.is_signed else 0) ^ (largest if counter.step < 0 else 0)
    first = ((start.number + counter.offset) & largest) ^ flip
    bound = comparison.bound.number ^ flip
    relation = mirrored(comparison.relation) if counter.step < 0 else comparison.relation
    step = abs(counter.step)
    if relation == Relation.BELOW | Relation.ABOVE:
        distance = (bound - first) & largest
        return None if distance % step else TripCount(test, distance // step, False)
    if relation == Relation.BELOW | Relation.EQUAL:
        bound += 1
    elif relation != Relation.BELOW:
        return None
    repeats = max(0, (bound - first + step - 1) // step)
    return TripCount(test, repeats, False) if first + repeats * step <= largest else None


class Recurrence:
    """Steps the values that follow from constants and from the phis of a loop's header."""

    def __init__(self, loop: Loop) -> None:
        self.loop = loop
        self.phis: list[Instruction] = []
        self.steps: list[Instruction] = []  # Each after its operands.
        self.values: dict[Instruction, Value | None] = {}
        self.uses_floats = False

    def include(self, root: Instruction) -> bool:
        """Takes in all that `root` depends on. False if anything is unknown at compile time."""
        if not self._visit(root, 0):
            return False
        for phi in self.phis:
            start = self.loop.start_of(phi)
            if start is None or not start.is_constant or not self._visit(self.loop.next_of(phi), 0):
                return False
            self.values[phi] = value_of(start)
        self._compute()
        return True

    def _visit(self, value: Instruction, depth: int) -> bool:
        if value in self.values:
            return True
        if depth > _LONGEST_RECURRENCE or len(self.steps) > _LONGEST_RECURRENCE or value.type.count > 4:
            return False
        self.uses_floats = self.uses_floats or value.type.is_float
        self.values[value] = value_of(value) if value.is_constant else None
        if self.loop.is_carried(value):
            self.phis.append(value)
        elif not value.is_constant:
            if not can_evaluate(value.opcode):
                return False
            for operand in value.operands:
                if not self._visit(operand, depth + 1):
                    return False
            self.steps.append(value)
        return True

    def advance(self) -> None:
        following = [self.values[self.loop.next_of(phi)] for phi in self.phis]
        for index, phi in enumerate(self.phis):
            self.values[phi] = following[index]
        self._compute()

    def _compute(self) -> None:
        for step in self.steps:
            types: list[Type] = []
            known: list[Value] = []
            for operand in step.operands:
                value = self.values[operand]
                if value is not None:
                    types.append(operand.type)
                    known.append(value)
            is_known = len(known) == len(step.operands)
            self.values[step] = evaluate(step.opcode, step.type, types, known) if is_known else None


def _step(loop: Loop, test: ExitTest, limit: int) -> TripCount | None:
    recurrence = Recurrence(loop)
    if not recurrence.include(test.condition):
        return None
    for repeats in range(limit + 1 if recurrence.phis else 1):
        truth = recurrence.values[test.condition]
        if truth is None:
            return None
        if bool(truth) != test.stays_if:
            return TripCount(test, repeats, recurrence.uses_floats)
        recurrence.advance()
    return None


def is_finite(header: Block) -> bool:
    """Whether the loop provably branches back only finitely often. Ask apart for the loops inside it."""
    loop = Loop(header)
    if loop.latch is None:
        return not any(source.reachable and contains(header, source) for source in header.predecessors)
    for test in exit_tests(loop):
        if _counts_to_an_end(loop, test) or _runs_out_of_bits(loop, test):
            return True
    return trip_count(loop, _STEPS_TO_PROVE_FINITE) is not None


def _counts_to_an_end(loop: Loop, test: ExitTest) -> bool:
    """An odd step visits every number, and an even one comes within a step of any: is one of them an exit?"""
    comparison = comparison_of(loop, test.condition, test.stays_if)
    if comparison is None:
        return False
    relation = comparison.relation
    bound = comparison.bound
    step = comparison.counter.step
    if relation == Relation.EQUAL or relation == Relation.BELOW | Relation.ABOVE:
        return not loop.defines(bound) and (relation == Relation.EQUAL or step & 1 == 1)
    exits = 0 if relation & Relation.EQUAL else 1
    if bound.is_number:
        largest = mask_of(bound.type.width)
        place = bound.number ^ ((largest + 1) >> 1 if comparison.is_signed else 0)
        exits += largest - place if relation & Relation.BELOW else place
    return exits >= step & -step


def _runs_out_of_bits(loop: Loop, test: ExitTest) -> bool:
    """Whether the loop shifts a number down until it is zero."""
    condition = test.condition
    if condition.opcode not in RELATIONS:
        return False
    phi = condition.operands[0]
    bound = condition.operands[1]
    if not loop.is_carried(phi) or not bound.is_number:
        return False
    update = loop.next_of(phi)
    if update.opcode != Op.SHIFT_RIGHT_LOGICAL and update.opcode != Op.U_DIV:
        return False
    amount = update.operands[1].number if update.operands[1].is_number else 0
    shrinks = amount > 1 if update.opcode == Op.U_DIV else 0 < amount < phi.type.width
    at_zero = evaluate(condition.opcode, condition.type, [phi.type, bound.type], [0, bound.number])
    return shrinks and update.operands[0] is phi and bool(at_zero) != test.stays_if

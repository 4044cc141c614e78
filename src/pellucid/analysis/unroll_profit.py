"""Whether unrolling a loop is worth its code."""

from __future__ import annotations

from pellucid.analysis.flow import construct_blocks
from pellucid.analysis.loops import Loop, Recurrence, TripCount, comparison_of, exit_tests, trip_count
from pellucid.hints import Final
from pellucid.ir.nodes import Block, Instruction
from pellucid.ir.options import Options
from pellucid.ir.pointers import accesses_of, indices_of, is_access_chain, root_of
from pellucid.semantics.evaluation import can_evaluate
from pellucid.spirv.enums import LoopControl, StorageClass
from pellucid.spirv.opcodes import Op

_MOST_UNMARKED_REPEATS: Final = 32
_MOST_BLOCKS: Final = 48
_GROWTH_TO_FREE_MEMORY: Final = 160  # For all the loops together whose unrolling lets one variable leave memory.
_DEEPEST_INDEX: Final = 6


class _Estimate:
    """What unrolling one loop would do to the code."""

    def __init__(self, loop: Loop, repeats: int, test: Block, known: set[Instruction]) -> None:
        """`known` holds the phis that will be constants, and gains what follows from them."""
        self.repeats = repeats
        self.indexed: list[Instruction] = []  # The invocation's own variables that a counter indexes.
        rolled = 0
        each = 0  # What is left of one iteration.
        before_test = 0
        accesses = 0
        for block in construct_blocks(loop.header):
            for instruction in block.instructions():
                rolled += 1
                if instruction in known or _folds(instruction, known):
                    known.add(instruction)
                elif not loop.is_carried(instruction) and instruction is not block.last:
                    each += 1
                    if _indexes_own_variable(instruction, known):
                        self.indexed.append(root_of(instruction))
                        accesses += 1 + instruction.use_count
            rolled += -1 if _joins_next(block) else 1 if block.merge is None else 2
            each += _cost_of_branching(loop, block, known)
            if block is test:
                before_test = each
        self.growth = repeats * each + before_test - rolled
        self.growth_if_freed = self.growth - repeats * accesses


class Forecast:
    """Estimates for the loops of one function. Needs current flow."""

    def __init__(self, loops: list[Loop], options: Options) -> None:
        self._loops = {loop.header: loop for loop in loops}
        self._limit = -1 if options.prefers_size else options.unroll_limit
        self._estimates: dict[Block, _Estimate | None] = {}
        self._costs: dict[Instruction, int | None] = {}
        self._open_estimates = 0

    def objection(self, loop: Loop, count: TripCount, is_marked: bool) -> str:
        """Why the loop is better left rolled, with the costs. Empty if it is not."""
        if count.repeats == 0:
            return ""
        burden = self._burden(loop, count) if is_marked else ""
        if is_marked and not burden:
            return ""
        if not is_marked and count.repeats > _MOST_UNMARKED_REPEATS and self._limit < count.repeats:
            return f"{count.repeats} copies are more than the {_MOST_UNMARKED_REPEATS} that an unmarked loop gets"
        estimate = self._estimates.get(loop.header) or _estimate_of(loop, count)
        if estimate.growth <= self._limit or (is_marked and estimate.indexed):
            return ""
        for variable in estimate.indexed:
            if variable not in self._costs:
                self._costs[variable] = self._cost_to_free(variable)
            cost = self._costs[variable]
            if cost is not None and cost <= (-1 if self._limit < 0 else max(self._limit, _GROWTH_TO_FREE_MEMORY)):
                return ""
        costs = f"{count.repeats} copies would add {estimate.growth} instructions"
        if self._limit < 0:
            return f"{costs}, and -Os adds none"
        return f"{burden}{costs}, and the limit is {self._limit} (--unroll-limit={estimate.growth} would unroll it)"

    def _burden(self, loop: Loop, count: TripCount) -> str:
        """What keeps the copies of a marked loop from running as one. Its mark stays, for the driver to weigh."""
        for block in construct_blocks(loop.header):
            inner = self._loops.get(block)
            if inner is not None and inner is not loop and inner.latch is not None:
                if self._estimate(inner) is None and trip_count(inner, _MOST_UNMARKED_REPEATS) is None:
                    return "it holds a loop that stays rolled, "
            if any([instruction.opcode == Op.CONTROL_BARRIER for instruction in block.instructions()]):
                return "it holds a barrier, "
            is_exit = loop.merge in block.successors and not count.test.leave.dominates(block)
            ends = not block.successors and block.terminator.opcode != Op.UNREACHABLE
            is_other_test = block is not count.test.block or not count.test.decides_alone
            if block.reachable and is_other_test and (ends or is_exit or block is count.test.block):
                return "it can be left early, "
        return ""

    def _estimate(self, loop: Loop) -> _Estimate | None:
        """None for a loop that is too long to consider, or that will never have a constant trip count."""
        if loop.header not in self._estimates:
            self._estimates[loop.header] = None
            is_small = loop.merge.index - loop.header.index <= _MOST_BLOCKS
            if loop.latch is not None and is_small and self._open_estimates < _DEEPEST_INDEX:
                self._open_estimates += 1
                self._estimates[loop.header] = self._new_estimate(loop)
                self._open_estimates -= 1
        return self._estimates[loop.header]

    def _new_estimate(self, loop: Loop) -> _Estimate | None:
        count = trip_count(loop, _MOST_UNMARKED_REPEATS)
        if count is not None:
            return _estimate_of(loop, count) if count.repeats <= _MOST_UNMARKED_REPEATS else None
        # A loop that counts to or from an outer counter repeats about half as often as the outer one.
        for test in exit_tests(loop):
            comparison = comparison_of(loop, test.condition, test.stays_if)
            outer: dict[Loop, _Estimate] = {}
            if comparison is not None and self._becomes_constant(comparison.bound, outer, _DEEPEST_INDEX):
                start = loop.start_of(comparison.counter.phi)
                if start is not None and self._becomes_constant(start, outer, _DEEPEST_INDEX) and outer:
                    repeats = max([estimate.repeats for estimate in outer.values()])
                    return _Estimate(loop, (repeats + 1) // 2, test.block, {comparison.counter.phi, test.condition})
        return None

    def _cost_to_free(self, variable: Instruction) -> int | None:
        """The growth from unrolling all loops that index the variable. None if some index would stay dynamic."""
        needed: dict[Loop, _Estimate] = {}
        for access in accesses_of(variable):
            if access.opcode != Op.LOAD and access.opcode != Op.STORE:
                return None
            for index in indices_of(access.operands[0]):
                if not self._becomes_constant(index, needed, _DEEPEST_INDEX):
                    return None
        cost = 0
        for loop, estimate in needed.items():
            copies = 1
            outer = self._around(loop)
            while outer is not None and outer in needed:
                copies *= needed[outer].repeats
                outer = self._around(outer)
            cost += copies * estimate.growth_if_freed
        return cost

    def _around(self, loop: Loop) -> Loop | None:
        construct = loop.header.construct
        return None if construct is None or construct.loop is None else self._loops.get(construct.loop)

    def _becomes_constant(self, value: Instruction, needed: dict[Loop, _Estimate], depth: int) -> bool:
        """Whether unrolling short loops would make it a constant. Adds those loops to `needed`."""
        block = value.block
        if block is None or depth == 0:
            return value.is_constant
        if value.opcode != Op.PHI:
            return can_evaluate(value.opcode) and all(
                self._becomes_constant(operand, needed, depth - 1) for operand in value.operands
            )
        loop = self._loops.get(block)
        if loop is None or loop.control & LoopControl.DONT_UNROLL:
            return False
        estimate = self._estimate(loop)
        start = loop.start_of(value)
        if estimate is None or start is None or not self._becomes_constant(start, needed, depth - 1):
            return False
        needed[loop] = estimate
        update = loop.next_of(value)
        return can_evaluate(update.opcode) and all(part is value or part.is_constant for part in update.operands)


def most_steps(options: Options) -> int:
    """How far to follow the counter of an unmarked loop that has no closed form."""
    return max(_MOST_UNMARKED_REPEATS, options.unroll_limit)


def _estimate_of(loop: Loop, count: TripCount) -> _Estimate:
    known = {phi for phi in loop.header.phis() if Recurrence(loop).include(phi)}
    return _Estimate(loop, count.repeats, count.test.block, known)


def _folds(instruction: Instruction, known: set[Instruction]) -> bool:
    operands = instruction.operands
    return can_evaluate(instruction.opcode) and all([operand.is_constant or operand in known for operand in operands])


def _indexes_own_variable(chain: Instruction, known: set[Instruction]) -> bool:
    storage = chain.type.storage
    return (
        is_access_chain(chain)
        and (storage == StorageClass.FUNCTION or storage == StorageClass.PRIVATE)
        and root_of(chain).opcode == Op.VARIABLE
        and any([index in known for index in chain.operands])
    )


def _joins_next(block: Block) -> bool:
    """Whether the block's label and branch go even if the loop stays."""
    if len(block.successors) != 1 or (block.merge is not None and len(block.merge.predecessors) > 1):
        return False
    following = block.successors[0]
    return len(following.predecessors) == 1 and block.continue_target is None


def _cost_of_branching(loop: Loop, block: Block, known: set[Instruction]) -> int:
    """What a block's label, merge instruction and branch add to a copy, once straight runs of blocks are joined."""
    terminator = block.terminator
    if _joins_next(block) or (len(block.successors) > 1 and terminator.operands[0] in known):
        return 0
    if block.merge is not None and block is not loop.header:
        return 6 if block.continue_target is None else 8
    return 2 if len(block.successors) > 1 else 0

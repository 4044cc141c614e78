"""Whether unrolling a loop that nobody marked is worth its code."""

from __future__ import annotations

from pellucid.analysis.flow import construct_blocks
from pellucid.analysis.loops import Loop, Recurrence, TripCount, comparison_of, exit_tests, trip_count
from pellucid.hints import Final
from pellucid.ir.nodes import Block, Instruction
from pellucid.ir.pointers import accesses_of, indices_of, is_access_chain, root_of
from pellucid.semantics.evaluation import can_evaluate
from pellucid.spirv.enums import LoopControl, StorageClass
from pellucid.spirv.opcodes import Op

MOST_UNMARKED_REPEATS: Final = 32
_MOST_BLOCKS: Final = 48
_SMALL_GROWTH: Final = 8  # Instructions that any loop may grow by.
_GROWTH_TO_FREE_MEMORY: Final = 160  # And one whose unrolling lets a variable leave memory.
_DEEPEST_INDEX: Final = 8


class Forecast:
    """Estimates for the loops of one function. Needs current flow."""

    def __init__(self, loops: list[Loop]) -> None:
        self._loops = {loop.header: loop for loop in loops}
        self._short: dict[Block, bool] = {}
        self._freeable: dict[Instruction, bool] = {}

    def pays(self, loop: Loop, count: TripCount, must_shrink: bool) -> bool:
        if count.repeats == 0:
            return True
        if count.repeats > MOST_UNMARKED_REPEATS or loop.merge.index - loop.header.index > _MOST_BLOCKS:
            return False
        known = {phi for phi in loop.header.phis() if Recurrence(loop).include(phi)}
        rolled = 0
        each = 0  # What is left of one iteration.
        before_test = 0
        frees_memory = False
        for block in construct_blocks(loop.header):
            for instruction in block.instructions():
                rolled += 1
                if self._folds(instruction, known):
                    known.add(instruction)
                elif self._frees_memory(instruction, known):
                    frees_memory = True
                    each -= instruction.use_count
                elif not loop.is_carried(instruction) and instruction is not block.last:
                    each += 1
            rolled += 1 if block.merge is None else 2
            each += _cost_of_branching(loop, block, known)
            if block is count.test.block:
                before_test = each
        growth = count.repeats * each + before_test - rolled
        if must_shrink:
            return growth < 0
        return growth <= (_GROWTH_TO_FREE_MEMORY if frees_memory else _SMALL_GROWTH)

    def _folds(self, instruction: Instruction, known: set[Instruction]) -> bool:
        return instruction in known or (
            can_evaluate(instruction.opcode)
            and all([operand.is_constant or operand in known for operand in instruction.operands])
        )

    def _frees_memory(self, chain: Instruction, known: set[Instruction]) -> bool:
        """Whether this indexes, by a counter, a variable that has no index which must stay dynamic."""
        if not is_access_chain(chain) or not any([index in known for index in chain.operands]):
            return False
        root = root_of(chain)
        storage = root.type.storage
        if root.opcode != Op.VARIABLE or (storage != StorageClass.FUNCTION and storage != StorageClass.PRIVATE):
            return False
        if root not in self._freeable:
            self._freeable[root] = all(self._becomes_direct(access) for access in accesses_of(root))
        return self._freeable[root]

    def _becomes_direct(self, access: Instruction) -> bool:
        if access.opcode != Op.LOAD and access.opcode != Op.STORE:
            return False
        return all(self._becomes_constant(index, _DEEPEST_INDEX) for index in indices_of(access.operands[0]))

    def _becomes_constant(self, value: Instruction, depth: int) -> bool:
        """Whether unrolling all short loops would make it a constant."""
        block = value.block
        if block is None or depth == 0:
            return value.is_constant
        if value.opcode != Op.PHI:
            return can_evaluate(value.opcode) and all(
                self._becomes_constant(operand, depth - 1) for operand in value.operands
            )
        loop = self._loops.get(block)
        if loop is None or loop.latch is None or not self._is_short(loop, depth):
            return False
        start = loop.start_of(value)
        if start is None or not self._becomes_constant(start, depth - 1):
            return False
        update = loop.next_of(value)
        return can_evaluate(update.opcode) and all(part is value or part.is_constant for part in update.operands)

    def _is_short(self, loop: Loop, depth: int) -> bool:
        if loop.header not in self._short:
            self._short[loop.header] = False
            if not loop.control & LoopControl.DONT_UNROLL:
                self._short[loop.header] = self._has_small_bound(loop, depth)
        return self._short[loop.header]

    def _has_small_bound(self, loop: Loop, depth: int) -> bool:
        count = trip_count(loop, MOST_UNMARKED_REPEATS)
        if count is not None:
            return count.repeats <= MOST_UNMARKED_REPEATS or loop.control & LoopControl.UNROLL != 0
        for test in exit_tests(loop):
            comparison = comparison_of(loop, test.condition, test.stays_if)
            if comparison is not None and self._becomes_constant(comparison.bound, depth - 1):
                return True
        return False


def _cost_of_branching(loop: Loop, block: Block, known: set[Instruction]) -> int:
    """What a block's label, merge instruction and branch add to a copy, once straight runs of blocks are joined."""
    terminator = block.terminator
    if len(block.successors) > 1 and terminator.operands[0] in known:
        return 0
    if block.merge is not None and block is not loop.header:
        return 6 if block.continue_target is None else 8
    return 2 if len(block.successors) > 1 else 0

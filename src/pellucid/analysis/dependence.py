"""Whether two accesses in loops can touch the same memory, and in which iterations. Needs current flow.

Indices are taken not to wrap around. Memory objects say which variables overlap.
"""

from __future__ import annotations

from math import gcd

from pellucid.analysis.linear import Invariants, Sum
from pellucid.analysis.loops import Loop, Relation, TripCount, trip_count
from pellucid.analysis.memory import Memory, descriptor_depth
from pellucid.hints import Final
from pellucid.ir.nodes import Block, Instruction
from pellucid.ir.pointers import accesses_of, indices_of, root_of
from pellucid.spirv.opcodes import Op

_ENDLESS: Final = 1 << 40
_MOST_STEPPED: Final = 256
_LARGEST_FACTOR: Final = 1 << 20


class Access:
    """A load or a store. `loop` is the loop whose iterations are being reordered, if it is in one."""

    def __init__(self, instruction: Instruction, loop: Loop | None, count: TripCount | None) -> None:
        self.instruction = instruction
        self.loop = loop
        self.writes = instruction.opcode == Op.STORE
        self.root = root_of(instruction.operands[0])
        self.indices = [] if loop is None else [Sum(loop, index) for index in indices_of(instruction.operands[0])]
        self.last_iteration = _ENDLESS if count is None else count.last_iteration(instruction.parent)


def accesses_in(blocks: list[Block], loop: Loop | None) -> list[Access]:
    """In program order. Stores to locals that nothing reads are left out, since their order cannot matter."""
    count = None if loop is None else trip_count(loop, _MOST_STEPPED)
    found: list[Access] = []
    unread: dict[Instruction, bool] = {}
    for block in blocks:
        for instruction in block.instructions():
            if instruction.opcode == Op.LOAD or instruction.opcode == Op.STORE:
                root = root_of(instruction.operands[0])
                if root not in unread:
                    unread[root] = _is_unread_local(root)
                if not unread[root]:
                    found.append(Access(instruction, loop, count))
    return found


def _is_unread_local(root: Instruction) -> bool:
    if root.opcode != Op.VARIABLE or root.block is None:
        return False
    return all(user.opcode == Op.STORE and not user.operands[1].type.is_pointer for user in accesses_of(root))


class Dependences:
    """For the blocks from `first` to just before `end`, whose loads and stores are `accesses`."""

    def __init__(self, memory: Memory, first: Block, end: Block, accesses: list[Access]) -> None:
        self._memory = memory
        self._stores = [access.instruction for access in accesses if access.writes]
        self.invariants = Invariants(memory, first.index, end.index, self._is_steady)

    def _is_steady(self, load: Instruction) -> bool:
        if load.opcode != Op.LOAD:
            return False
        return not any(self._memory.may_overlap(load.operands[0], store.operands[0]) for store in self._stores)

    def orders(self, first: Access, second: Access) -> int:
        """The `Relation`s of the first's iteration to the second's in which the order of the two matters."""
        if not (first.writes or second.writes) or not self._memory.may_overlap(first.root, second.root):
            return 0
        if first.root is not second.root or self.invariants.number(first.root) < 0:
            return Relation.ANY
        orders = Relation.ANY
        last = max(first.last_iteration, second.last_iteration)
        # Elements of an array of descriptors may be one buffer.
        for level in range(descriptor_depth(first.root), min(len(first.indices), len(second.indices))):
            orders &= self._orders_when_equal(first.indices[level], second.indices[level], last)
        return orders

    def _orders_when_equal(self, first: Sum, second: Sum, last: int) -> int:
        """The greatest-common-divisor test, and then Banerjee's for each order."""
        if self.invariants.may_differ(first.terms, second.terms):
            return Relation.ANY
        constant = first.constant - second.constant
        if max(abs(first.step), abs(second.step), abs(constant) >> 10) > _LARGEST_FACTOR:
            return Relation.ANY
        divisor = gcd(first.step, second.step)
        low = high = constant
        for terms, sign in ((first.terms, 1), (second.terms, -1)):
            for value, factor in terms.items():
                if self.invariants.number(value) < 0:
                    ends = _ends_of(value)
                    if not ends or abs(factor) > _LARGEST_FACTOR:
                        return Relation.ANY
                    low += min([sign * factor * end for end in ends])
                    high += max([sign * factor * end for end in ends])
                    divisor = gcd(divisor, factor)
        if divisor and constant % divisor:
            return 0
        orders = 0
        for relation, corners in (
            (Relation.BELOW, [(0, 1), (0, last), (last - 1, last)]),
            (Relation.EQUAL, [(0, 0), (last, last)]),
            (Relation.ABOVE, [(1, 0), (last, 0), (last, last - 1)]),
        ):
            gaps = [first.step * one - second.step * other for one, other in corners]
            if min(gaps) + low <= 0 <= max(gaps) + high:
                orders |= relation
        return orders


def _ends_of(value: Instruction) -> list[int]:
    """The first and last value of an inner loop's counter; empty for any other value."""
    header = value.block
    if value.opcode != Op.PHI or header is None or header.continue_target is None:
        return []
    loop = Loop(header)
    count = trip_count(loop, _MOST_STEPPED)
    counter = Sum(loop, value)
    if count is None or counter.terms:
        return []
    last = max([count.last_iteration(user.parent) for user in value.users() if user is not count.test.condition] or [0])
    return [counter.constant, counter.constant + counter.step * last]

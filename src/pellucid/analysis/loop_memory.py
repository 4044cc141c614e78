"""Which memory a loop may change."""

from __future__ import annotations

from pellucid.analysis.effects import UNKNOWN, WRITES, effects_of
from pellucid.analysis.loops import Loop
from pellucid.analysis.memory import Memory, family_of, is_confined
from pellucid.ir.nodes import Block, Function, Instruction
from pellucid.ir.pointers import root_of
from pellucid.spirv.enums import StorageClass
from pellucid.spirv.opcodes import Op


class LoopWrites:
    """A function's writes in block order, so that those of any loop are found by bisection. Needs current flow."""

    def __init__(self, memory: Memory, function: Function) -> None:
        self._memory = memory
        self._stops: list[Instruction] = []  # The first of each block.
        self._opaque: list[Instruction] = []
        self._by_family: dict[int, list[Instruction]] = {}
        self._aliasing: dict[int, list[Instruction]] = {}  # By family too.
        self._by_variable: dict[Instruction, list[Instruction]] = {}
        self._is_confined: dict[Instruction, bool] = {}
        for block in function.blocks:
            if block.loop is not None and block.reachable:
                for instruction in block.instructions():
                    self._add(instruction)

    def _add(self, instruction: Instruction) -> None:
        effects = effects_of(instruction, self._memory)
        if effects == UNKNOWN and (not self._stops or self._stops[-1].block is not instruction.block):
            self._stops.append(instruction)
        if not effects & WRITES or instruction.next is None:
            return
        roots = [root_of(operand) for operand in instruction.operands if operand.type.is_pointer]
        for root in roots:
            self._by_variable.setdefault(root, []).append(instruction)
        if instruction.opcode != Op.STORE or roots[0].opcode != Op.VARIABLE:
            self._opaque.append(instruction)
        else:
            for family in (family_of(roots[0]), StorageClass.GENERIC):
                self._by_family.setdefault(family, []).append(instruction)
            if self._memory.object_of(roots[0]).may_alias:
                self._aliasing.setdefault(family_of(roots[0]), []).append(instruction)

    def is_opaque(self, writer: Instruction) -> bool:
        return effects_of(writer, self._memory) == UNKNOWN

    def stops_in(self, loop: Loop) -> list[Block]:
        """The loop's blocks that may end the invocation or the function, in order."""
        stops = self._stops
        return [stop.parent for stop in stops[_count_before(loop.header, stops) : _count_before(loop.merge, stops)]]

    def writer_in(self, loop: Loop, pointer: Instruction) -> Instruction | None:
        """An instruction of the loop that may change what `pointer` points to."""
        root = root_of(pointer)
        if self._memory.is_read_only(root):
            return None
        writer = _first_in(loop, self._by_variable.get(root, []))
        if writer is not None or self._confined(root):
            return writer
        writer = _first_in(loop, self._opaque)
        if writer is not None or not (root.opcode != Op.VARIABLE or self._memory.object_of(root).may_alias):
            return writer
        stores = self._aliasing if root.opcode == Op.VARIABLE else self._by_family
        return _first_in(loop, stores.get(family_of(root), []))

    def _confined(self, root: Instruction) -> bool:
        if root not in self._is_confined:
            self._is_confined[root] = is_confined(root)
        return self._is_confined[root]


def _first_in(loop: Loop, ordered: list[Instruction]) -> Instruction | None:
    first = _count_before(loop.header, ordered)
    return ordered[first] if first < len(ordered) and loop.defines(ordered[first]) else None


def _count_before(block: Block, ordered: list[Instruction]) -> int:
    low = 0
    high = len(ordered)
    while low < high:
        middle = (low + high) // 2
        if ordered[middle].parent.index < block.index:
            low = middle + 1
        else:
            high = middle
    return low

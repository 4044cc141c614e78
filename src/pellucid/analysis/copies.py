"""Finds the memory of which a value is a copy, however it was taken apart and put together again."""

from __future__ import annotations

from pellucid.analysis.flow import contains
from pellucid.analysis.memory import Memory, is_confined
from pellucid.hints import Final
from pellucid.ir.nodes import Instruction
from pellucid.ir.pointers import accesses_of, indices_of, root_of, type_at
from pellucid.spirv.opcodes import Op

_DEEPEST: Final = 16


class Original:
    """The part of `root` that `indices` lead to, as `loads` read it. An index may be a literal."""

    def __init__(self, root: Instruction, indices: list[Instruction], loads: list[Instruction]) -> None:
        self.root = root
        self.indices = indices
        self.loads = loads


def original_of(value: Instruction, memory: Memory, depth: int = 0) -> Original | None:
    """A member of a loaded aggregate is a load of that member, and all the members in order are the whole."""
    path: list[Instruction] = []
    while value.opcode == Op.COPY_LOGICAL or value.opcode == Op.COPY_OBJECT or value.opcode == Op.COMPOSITE_EXTRACT:
        path = value.operands[1:] + path
        value = value.operands[0]
    if value.opcode == Op.LOAD:
        pointer = value.operands[0]
        if pointer.type.opcode != Op.TYPE_POINTER or len(value.operands) > 1 or not memory.is_plain(value):
            return None
        return Original(root_of(pointer), indices_of(pointer) + path, [value])
    if value.opcode != Op.COMPOSITE_CONSTRUCT or not 0 < value.type.count == len(value.operands) or depth > _DEEPEST:
        return None
    if path:
        member = original_of(value.operands[path[0].number], memory, depth + 1)
        return None if member is None else Original(member.root, member.indices + path[1:], member.loads)
    return _whole_of(value, memory, depth)


def _whole_of(construct: Instruction, memory: Memory, depth: int) -> Original | None:
    whole: Original | None = None
    for position, operand in enumerate(construct.operands):
        part = original_of(operand, memory, depth + 1)
        if part is None or not part.indices or not _is_number(part.indices[-1], position):
            return None
        if whole is None:
            whole = Original(part.root, part.indices[:-1], [])
        elif part.root is not whole.root or not _are_same(part.indices[:-1], whole.indices):
            return None
        whole.loads.extend([load for load in part.loads if not whole.loads or load is not whole.loads[-1]])
    if whole is None:
        return None
    source = type_at(whole.root.type.element, whole.indices)
    return whole if source.opcode == construct.type.opcode and source.count == construct.type.count else None


def _is_number(index: Instruction, number: int) -> bool:
    return index.is_constant and index.opcode != Op.UNDEF and index.number == number


def _are_same(these: list[Instruction], those: list[Instruction]) -> bool:
    if len(these) != len(those):
        return False
    return all(
        [one is other or (one.is_constant and _is_number(other, one.number)) for one, other in zip(these, those)]
    )


class Writes:
    """Where a function's locals are written. Needs current flow and positions."""

    def __init__(self, memory: Memory) -> None:
        self._memory = memory
        self._positions: dict[Instruction, list[int] | None] = {}

    def holds_still(self, original: Original, reads: list[Instruction]) -> bool:
        """Whether nothing writes the original between its loads and these later instructions."""
        root = original.root
        if self._memory.is_read_only(root):
            return True
        if root not in self._positions:
            stores = [access.position for access in accesses_of(root) if access.opcode == Op.STORE]
            self._positions[root] = sorted(stores) if is_confined(root) else None
        positions = self._positions[root]
        first = original.loads[0]
        if positions is None or any([load.block is not first.block for load in original.loads]):
            return False
        end = 0
        for read in reads:
            end = max(end, read.position)
            loop = read.parent.loop
            if loop is None and read.parent.in_cycle:
                return False
            # A write later in a loop comes before the next turn's read, unless the copy is made again first.
            while loop is not None and loop.merge is not None and not contains(loop, first.parent):
                end = max(end, loop.function.blocks[loop.merge.index - 1].terminator.position)
                loop = None if loop.construct is None else loop.construct.loop
        from bisect import bisect_right  # Few shaders get this far, and every run would pay to load it.

        start = min([load.position for load in original.loads])
        return bisect_right(positions, start) == bisect_right(positions, end)

"""What records assign to.

A slot is a member, at any depth, of a variable instance or of memory that was promoted away. A variable
declared on such memory is bound to the memory's slot, so one store serves every variable declared there.
A binding is a live value, or one of the marker instructions below.
"""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.ir.debug import Record
from pellucid.ir.nodes import NO_TYPE, Block, Instruction, Pseudo

IN_MEMORY: Final = Pseudo.BINDING + 1  # Its operand is a live pointer.
IN_SLOT: Final = Pseudo.BINDING + 2  # Its `number` indexes `Assignments.aliased`.
MEETING: Final = Pseudo.BINDING + 3  # See `meetings.Meeting`.
UNAVAILABLE: Final = Instruction(Pseudo.BINDING, NO_TYPE, [])


class Slot:
    def __init__(self, parent: Slot | None, index: int) -> None:
        self.parent = parent
        self.index = index
        self.depth: int = 0 if parent is None else parent.depth + 1
        self.children: list[Slot] = []
        self._by_index: dict[int, Slot] | None = None
        self.binding = UNAVAILABLE  # At the place that a walk of the function has reached.
        self.example = UNAVAILABLE  # One binding that it takes somewhere.
        self.varies = False  # Whether it takes another one too.
        self.is_reassigned = False
        self.blocks: list[Block] = []  # Where it is assigned.
        self.declared_in: Block | None = None
        self.mirrors: list[Step] = []  # For a whole memory: the steps that show it for want of a value.

    @property
    def outermost(self) -> Slot:
        whole = self
        while whole.parent is not None:
            whole = whole.parent
        return whole

    def find(self, index: int) -> Slot | None:
        return None if self._by_index is None else self._by_index.get(index)

    def child(self, index: int) -> Slot:
        if self._by_index is None:
            self._by_index = {}
        child = self._by_index.get(index)
        if child is None:
            child = self._by_index[index] = Slot(self, index)
            self.children.append(child)
        return child


class Change:
    def __init__(self, slot: Slot, binding: Instruction) -> None:
        self.slot = slot
        self.binding = binding
        self.previous = UNAVAILABLE


class Step:
    """What one record does."""

    def __init__(self, record: Record, anchor: Instruction) -> None:
        self.record = record
        self.anchor = anchor
        self.slot: Slot | None = None
        self.value: Instruction | None = None
        self.changes: list[Change] = []

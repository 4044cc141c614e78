"""Finds the instruction that computes again what an erased one did.

Slang loads each parameter only to describe it, and people compute a value, leave it unused, and spell it out again.
"""

from __future__ import annotations

from pellucid.analysis.decorations import are_decorated_alike
from pellucid.analysis.memory import Memory
from pellucid.hints import Final
from pellucid.ir.debug import current
from pellucid.ir.nodes import Function, Instruction
from pellucid.ir.pointers import is_access_chain
from pellucid.semantics.evaluation import can_evaluate
from pellucid.spirv.opcodes import Op

_DEEPEST: Final = 6
_MOST_USERS: Final = 64


def may_have_twin(erased: Instruction) -> bool:
    """Whether its operands decide its value, or would if the memory never changed."""
    return can_evaluate(erased.opcode) or erased.opcode == Op.LOAD or is_access_chain(erased)


class Twins:
    def __init__(self, memory: Memory, function: Function) -> None:
        self._function = function
        self._memory = memory
        self._found: dict[Instruction, Instruction | None] = {}

    def of(self, value: Instruction, depth: int = 0) -> Instruction | None:
        """The first in the function, if there are several. Needs current positions."""
        value = current(value)
        if not value.erased:
            return value
        if depth == _DEEPEST or not may_have_twin(value):
            return None
        if value not in self._found:
            self._found[value] = self._find(value, depth)
        return self._found[value]

    def _find(self, erased: Instruction, depth: int) -> Instruction | None:
        operands: list[Instruction] = []
        rarest: Instruction | None = None
        for operand in erased.operands:
            live = self.of(operand, depth + 1)
            if live is None:
                return None
            operands.append(live)
            if live.tracks_uses and (rarest is None or live.use_count < rarest.use_count):
                rarest = live
        if rarest is None or rarest.use_count > _MOST_USERS:
            return None
        first: Instruction | None = None
        for user in rarest.users():
            is_alike = user.opcode == erased.opcode and user.type is erased.type and user.operands == operands
            if is_alike and user.parent.function is self._function and are_decorated_alike(user, erased):
                first = user if first is None or user.position < first.position else first
        if first is None or first.opcode != Op.LOAD:
            return first
        return first if self._memory.is_read_only(operands[0]) and not self._memory.is_volatile(first) else None

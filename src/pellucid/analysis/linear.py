"""Integers inside loops as sums: a constant, a multiple of the iteration's number, and multiples of other values."""

from __future__ import annotations

from pellucid.analysis.effects import READS, UNSAFE, effects_of
from pellucid.analysis.loops import Loop, counter_of
from pellucid.analysis.memory import Memory
from pellucid.hints import Callable, Final
from pellucid.ir.nodes import Instruction
from pellucid.spirv.opcodes import Op

_MOST_VISITS: Final = 64  # Past this, what is left of an expression counts as a value of its own.


class Sum:
    """`constant + step * iteration + factor * value + ...`, modulo the width of the type."""

    def __init__(self, loop: Loop, value: Instruction) -> None:
        self.constant = 0
        self.step = 0
        self.terms: dict[Instruction, int] = {}
        pending = [(value, 1)]
        for part, factor in pending:
            if part.is_number:
                self.constant += factor * part.signed_number
                continue
            parts = self._parts(loop, part, factor) if len(pending) < _MOST_VISITS else []
            pending.extend(parts)
            if not parts:
                self.terms[part] = self.terms.get(part, 0) + factor

    def _parts(self, loop: Loop, value: Instruction, factor: int) -> list[tuple[Instruction, int]]:
        opcode = value.opcode
        operands = value.operands
        if loop.is_carried(value):
            counter = counter_of(loop, value)
            start = loop.start_of(value)
            if counter is not None and start is not None:
                self.step += factor * counter.step
                return [(start, factor)]
        elif opcode == Op.I_ADD or opcode == Op.I_SUB:
            return [(operands[0], factor), (operands[1], factor if opcode == Op.I_ADD else -factor)]
        elif opcode == Op.S_NEGATE:
            return [(operands[0], -factor)]
        elif opcode == Op.COPY_OBJECT or (opcode == Op.BITCAST and operands[0].type.opcode == Op.TYPE_INT):
            return [(operands[0], factor)]
        elif opcode == Op.I_MUL and (operands[0].is_number or operands[1].is_number):
            side = 0 if operands[0].is_number else 1
            return [(operands[1 - side], factor * operands[side].signed_number)]
        elif opcode == Op.SHIFT_LEFT_LOGICAL and operands[1].is_number and operands[1].number < value.type.width:
            return [(operands[0], factor << operands[1].number)]
        return []


class Invariants:
    """Numbers the values that stay the same throughout a stretch of code. Equal numbers mean equal values."""

    def __init__(
        self, memory: Memory, first_index: int, end_index: int, is_steady: Callable[[Instruction], bool]
    ) -> None:
        """The stretch is a range of block indices. `is_steady` says that it cannot change what a load reads."""
        self._memory = memory
        self._first_index = first_index
        self._end_index = end_index
        self._is_steady = is_steady
        self._known: dict[Instruction, int] = {}
        self._numbers: dict[object, int] = {}

    def number(self, value: Instruction, depth: int = 0) -> int:
        """-1 for a value that may vary."""
        if value not in self._known:
            key = self._key(value, depth)
            self._known[value] = -1 if key is None else self._numbers.setdefault(key, len(self._numbers))
        return self._known[value]

    def _key(self, value: Instruction, depth: int) -> object:
        block = value.block
        if block is None or not self._first_index <= block.index < self._end_index:
            return value
        effects = effects_of(value, self._memory) & ~UNSAFE
        if depth > _MOST_VISITS or (effects and not (effects == READS and self._is_steady(value))):
            return None
        operands = [self.number(operand, depth + 1) for operand in value.operands]
        return None if -1 in operands else (value.opcode, value.type, tuple(operands))

    def may_differ(self, first: dict[Instruction, int], second: dict[Instruction, int]) -> bool:
        """Whether the invariant terms of two sums may differ."""
        balance: dict[int, int] = {}
        for terms, sign in ((first, 1), (second, -1)):
            for value, factor in terms.items():
                number = self.number(value)
                if number >= 0:
                    balance[number] = balance.get(number, 0) + sign * factor
        return any(balance.values())

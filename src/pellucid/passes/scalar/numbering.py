"""Value numbering: finds an earlier instruction that computes the same value."""

from __future__ import annotations

from pellucid.analysis.decorations import are_decorated_alike
from pellucid.analysis.hoist_profit import worth_leaving_arms
from pellucid.analysis.motion import Sure
from pellucid.editing.editor import Editor
from pellucid.hints import Final
from pellucid.ir.nodes import Instruction
from pellucid.ir.pointers import is_access_chain
from pellucid.spirv.kinds import commutes
from pellucid.spirv.opcodes import Op

_MOST_CANDIDATES: Final = 8
_HASH_MASK: Final = (1 << 30) - 1


class Numbering:
    """Needs current flow, and `position` set on each instruction that it is shown."""

    def __init__(self, editor: Editor, within_blocks: bool, hoists: bool) -> None:
        self.editor = editor
        self.within_blocks = within_blocks
        self.hoists = hoists
        self._latest: dict[int, Instruction] = {}  # By hash.
        self._earlier: dict[Instruction, Instruction] = {}  # With the same hash.

    def find_or_add(self, instruction: Instruction) -> Instruction | None:
        key = _hash(instruction)
        latest = self._latest.get(key)
        candidate = latest
        tries = 0
        while candidate is not None and tries < _MOST_CANDIDATES:
            is_other = candidate is not instruction and not candidate.erased
            if is_other and _are_equal(candidate, instruction) and self._can_stand_in(candidate, instruction):
                return candidate
            candidate = self._earlier.get(candidate)
            tries += 1
        if latest is not instruction:
            if latest is not None:
                self._earlier[instruction] = latest
            self._latest[key] = instruction
        return None

    def _can_stand_in(self, earlier: Instruction, later: Instruction) -> bool:
        if earlier.block is later.block:
            return earlier.position < later.position or later.opcode == Op.PHI
        if self.within_blocks:
            return False
        return self.editor.motion.allows_reuse(earlier, later) or (
            self.hoists and self._hoist_from_other_arm(earlier, later)
        )

    def _hoist_from_other_arm(self, earlier: Instruction, later: Instruction) -> bool:
        """What both arms of an `if` start by computing is computed once, before it."""
        first = earlier.parent
        second = later.parent
        header = first.dominator
        if header is None or header.merge is None or header.continue_target is not None:
            return False
        if len(first.predecessors) != 1 or len(second.predecessors) != 1 or len(header.successors) != 2:
            return False
        if second.predecessors[0] is not header or any(operand.block is first for operand in earlier.operands):
            return False
        if not self.editor.motion.allows(earlier, Sure.RUNS, header):
            return False
        condition = header.terminator.operands[0]
        if not self.editor.options.prefers_size and not worth_leaving_arms(earlier, condition, self.editor.memory):
            return False
        self.editor.move(earlier, header.terminator, Sure.RUNS)
        earlier.position = header.terminator.position
        return True


def _hash(instruction: Instruction) -> int:
    """Where the operands commute, their order does not matter."""
    total = instruction.opcode * 7919 + instruction.type.serial
    is_chain = is_access_chain(instruction)
    weight = 1_000_003
    step = 0 if commutes(instruction.opcode) else 7_368_787
    for operand in instruction.operands:
        serial = operand.number & 0xFFFFF if is_chain and operand.opcode == Op.CONSTANT else operand.serial
        total = (total + (serial ^ serial << 9 & 0xFFFFF) * weight) & _HASH_MASK
        weight = (weight + step) & 0xFFFFFFF
    return total


def _are_equal(first: Instruction, second: Instruction) -> bool:
    these = first.operands
    those = second.operands
    if first.opcode != second.opcode or first.type is not second.type or len(these) != len(those):
        return False
    if not are_decorated_alike(first, second):
        return False
    if commutes(first.opcode) and these[0] is those[1] and these[1] is those[0]:
        return True
    for at in range(len(these)):
        if these[at] is not those[at]:
            are_numbers = these[at].opcode == Op.CONSTANT and those[at].opcode == Op.CONSTANT
            is_same_index = are_numbers and these[at].signed_number == those[at].signed_number
            if not is_same_index or not is_access_chain(first):
                return False
    return True

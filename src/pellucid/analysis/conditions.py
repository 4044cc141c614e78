"""What one Boolean says about those that it is made of."""

from __future__ import annotations

from pellucid.ir.nodes import Instruction
from pellucid.spirv.opcodes import Op


def implied_by(condition: Instruction, truth: bool) -> list[tuple[Instruction, bool]]:
    """The operands that are decided once `condition` is `truth`, with their values. Together they decide it in turn."""
    opcode = condition.opcode
    operands = condition.operands
    if opcode == Op.LOGICAL_NOT:
        return [(operands[0], not truth)]
    if opcode == (Op.LOGICAL_AND if truth else Op.LOGICAL_OR):
        return [(operands[0], truth), (operands[1], truth)]
    if opcode == Op.SELECT:
        for side in (1, 2):
            # This is `a && b` or `a || b`, where `b` may be poison.
            if operands[side].is_number and bool(operands[side].number) != truth:
                return [(operands[0], side == 2), (operands[3 - side], truth)]
    return []

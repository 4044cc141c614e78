"""Integer instructions that the known bits of their operands make needless."""

from __future__ import annotations

from pellucid.analysis.folding import splat_bits
from pellucid.analysis.known_bits import KnownBits
from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction
from pellucid.spirv.enums import Decoration
from pellucid.spirv.kinds import is_integer_comparison, is_signed_comparison
from pellucid.spirv.opcodes import Glsl, Op


def decide_by_range(module: Module, known: KnownBits, instruction: Instruction) -> Instruction | None:
    """A constant, or an operand with the same bits as the result. The operand may differ in signedness."""
    opcode = instruction.opcode
    operands = instruction.operands
    if is_integer_comparison(opcode):
        truth = _compare(known, opcode, operands[0], operands[1])
        return None if truth < 0 else module.splat(instruction.type, truth)
    if opcode == Op.BITWISE_AND:
        index = 0 if operands[1].is_constant else 1
        mask = splat_bits(operands[1 - index])
        if mask < 0:
            return None
        possible = known.of(operands[index])[0]
        if possible & mask == 0:
            return module.splat(instruction.type, 0)
        return operands[index] if possible & ~mask == 0 else None
    if opcode == Op.U_MOD:
        if _compare(known, Op.U_LESS_THAN, operands[0], operands[1]) == 1:
            return operands[0]
    elif opcode == Op.SHIFT_RIGHT_LOGICAL or opcode == Op.SHIFT_RIGHT_ARITHMETIC or opcode == Op.U_DIV:
        if operands[1].is_constant and not instruction.has(Decoration.RELAXED_PRECISION):
            _, low, high = known.of(instruction)
            if low == high:
                return module.splat(instruction.type, low)
    elif opcode == Glsl.U_MIN or opcode == Glsl.S_MIN or opcode == Glsl.U_MAX or opcode == Glsl.S_MAX:
        at_most = Op.U_LESS_THAN_EQUAL if opcode == Glsl.U_MIN or opcode == Glsl.U_MAX else Op.S_LESS_THAN_EQUAL
        for index in range(2):
            if _compare(known, at_most, operands[index], operands[1 - index]) == 1:
                return operands[index if opcode == Glsl.U_MIN or opcode == Glsl.S_MIN else 1 - index]
    elif opcode == Glsl.U_CLAMP or opcode == Glsl.S_CLAMP:
        at_most = Op.U_LESS_THAN_EQUAL if opcode == Glsl.U_CLAMP else Op.S_LESS_THAN_EQUAL
        if _compare(known, at_most, operands[1], operands[0]) == 1:
            if _compare(known, at_most, operands[0], operands[2]) == 1:
                return operands[0]
    return None


def _compare(known: KnownBits, opcode: int, left: Instruction, right: Instruction) -> int:
    """1 or 0 if the comparison always or never holds, else -1."""
    left_bits, left_low, left_high = known.of(left)
    right_bits, right_low, right_high = known.of(right)
    if opcode == Op.I_EQUAL or opcode == Op.I_NOT_EQUAL:
        differ = (
            left_high < right_low
            or right_high < left_low
            or (right_low == right_high and right_low & ~left_bits != 0)
            or (left_low == left_high and left_low & ~right_bits != 0)
        )
        return int(opcode == Op.I_NOT_EQUAL) if differ else -1
    # Each signed comparison directly follows its unsigned twin.
    if is_signed_comparison(opcode):
        opcode -= 1
        left_low, left_high = _signed_range(left_low, left_high, left.type.width)
        right_low, right_high = _signed_range(right_low, right_high, left.type.width)
    if opcode == Op.U_LESS_THAN or opcode == Op.U_GREATER_THAN_EQUAL:
        if left_high < right_low or left_low >= right_high:
            return int((left_high < right_low) == (opcode == Op.U_LESS_THAN))
    elif left_low > right_high or left_high <= right_low:
        return int((left_low > right_high) == (opcode == Op.U_GREATER_THAN))
    return -1


def _signed_range(low: int, high: int, width: int) -> tuple[int, int]:
    half = 1 << (width - 1)
    if high < half:
        return low, high
    return (low - 2 * half, high - 2 * half) if low >= half else (-half, half - 1)

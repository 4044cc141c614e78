"""What is certain about the sign of a float, from the few instructions that lead to it."""

from __future__ import annotations

from pellucid.analysis.folding import constant_lanes
from pellucid.hints import Final
from pellucid.ir.nodes import Instruction
from pellucid.semantics.floats import sign_bit
from pellucid.spirv.kinds import rounds_to_whole
from pellucid.spirv.opcodes import Glsl, Op

_DEPTH: Final = 6


def has_clear_sign(value: Instruction, depth: int = _DEPTH) -> bool:
    """Whether every component is +0, above it, or a NaN."""
    if value.is_constant:
        lanes = constant_lanes(value)
        return len(lanes) > 0 and max(lanes) < sign_bit(value.type.width)
    opcode = value.opcode
    operands = value.operands
    if (
        opcode == Glsl.F_ABS
        or opcode == Op.CONVERT_U_TO_F
        or opcode == Glsl.EXP
        or opcode == Glsl.EXP2
        or opcode == Glsl.LENGTH
        or opcode == Glsl.DISTANCE
        or opcode == Glsl.STEP
        or opcode == Glsl.SMOOTH_STEP
        or opcode == Glsl.FRACT
        or opcode == Glsl.UNPACK_UNORM4X8
        or opcode == Glsl.UNPACK_UNORM2X16
    ):
        return True
    if (opcode == Op.F_MUL or opcode == Op.DOT) and operands[0] is operands[1]:
        return True
    if depth == 0:
        return False
    if opcode == Glsl.SQRT or opcode == Glsl.FLOOR or opcode == Glsl.POW:
        return has_clear_sign(operands[0], depth - 1)
    if opcode == Op.COMPOSITE_EXTRACT:
        return operands[0].type.is_vector and has_clear_sign(operands[0], depth - 1)
    if opcode == Op.SELECT:
        return has_clear_sign(operands[1], depth - 1) and has_clear_sign(operands[2], depth - 1)
    if (
        opcode == Op.F_ADD
        or opcode == Op.F_MUL
        or opcode == Op.F_DIV
        or opcode == Op.DOT
        or opcode == Op.VECTOR_TIMES_SCALAR
        or opcode == Op.COMPOSITE_CONSTRUCT
        or opcode == Glsl.F_MIN
        or opcode == Glsl.F_MAX
    ):
        for operand in operands:
            if not has_clear_sign(operand, depth - 1):
                return False
        return True
    return False


def is_whole(value: Instruction) -> bool:
    return rounds_to_whole(value.opcode) or value.opcode == Op.CONVERT_S_TO_F or value.opcode == Op.CONVERT_U_TO_F


def is_never_negative_zero(value: Instruction, depth: int = _DEPTH) -> bool:
    if value.is_constant:
        lanes = constant_lanes(value)
        return len(lanes) > 0 and sign_bit(value.type.width) not in lanes
    opcode = value.opcode
    if opcode == Op.CONVERT_S_TO_F:
        return True
    if depth > 0 and (opcode == Op.F_ADD or opcode == Op.F_SUB):
        # A sum is -0 only if both terms are.
        if is_never_negative_zero(value.operands[0], depth - 1):
            return True
        if opcode == Op.F_ADD:
            return is_never_negative_zero(value.operands[1], depth - 1)
        lanes = constant_lanes(value.operands[1])
        return len(lanes) > 0 and 0 not in lanes
    return has_clear_sign(value, depth)

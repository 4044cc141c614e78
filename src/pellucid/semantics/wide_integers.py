"""Integer instructions that compute with more bits than their operands have."""

from __future__ import annotations

from pellucid.ir.nodes import Type
from pellucid.semantics.conversions import split_bits
from pellucid.semantics.values import Caveats, Value, as_bits, from_lanes, lanes_of, mask_of, saturate, to_signed
from pellucid.spirv.kinds import is_accumulating_dot
from pellucid.spirv.opcodes import Op


def extended_arithmetic(opcode: int, width: int, left: Value, right: Value) -> Value:
    """The low half, then the high half, the carry or the borrow."""
    lows: list[int] = []
    highs: list[int] = []
    for a, b in zip(lanes_of(left), lanes_of(right)):
        if opcode == Op.I_ADD_CARRY:
            whole = a + b
        elif opcode == Op.I_SUB_BORROW:
            whole = a - b if a >= b else a - b + (2 << width)
        elif opcode == Op.U_MUL_EXTENDED:
            whole = a * b
        else:
            whole = to_signed(a, width) * to_signed(b, width)
        lows.append(whole & mask_of(width))
        highs.append(whole >> width & mask_of(width))
    return [from_lanes(lows), from_lanes(highs)]


def integer_dot(opcode: int, width: int, operand_type: Type, values: list[Value], caveats: Caveats) -> int:
    left_is_signed = opcode != Op.U_DOT and opcode != Op.U_DOT_ACC_SAT
    right_is_signed = opcode == Op.S_DOT or opcode == Op.S_DOT_ACC_SAT
    left = _factors(operand_type, values[0], left_is_signed)
    right = _factors(operand_type, values[1], right_is_signed)
    products = [a * b for a, b in zip(left, right)]
    if not is_accumulating_dot(opcode):
        return sum(products) & mask_of(width)
    # Only the last addition saturates, and the products may be added in any order.
    highest = sum([product for product in products if product > 0])
    lowest = sum([product for product in products if product < 0])
    if highest > mask_of(width - int(left_is_signed)) or lowest < -(1 << (width - 1)):
        caveats.undefined = "a dot product that overflows before it is accumulated"
    accumulator = as_bits(values[2])
    if left_is_signed:
        accumulator = to_signed(accumulator, width)
    return saturate(highest + lowest + accumulator, width, left_is_signed)


def _factors(operand_type: Type, value: Value, signed: bool) -> list[int]:
    # A scalar holds four bytes, which is the only packed format.
    lanes = split_bits(value, 4, 8) if isinstance(value, int) else lanes_of(value)
    width = operand_type.width if operand_type.is_vector else 8
    return [to_signed(lane, width) for lane in lanes] if signed else lanes

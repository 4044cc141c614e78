"""Integer and boolean instructions, on one component."""

from __future__ import annotations

from pellucid.semantics.values import Caveats, mask_of, to_signed
from pellucid.spirv.kinds import is_bitwise, is_integer_comparison, is_integer_division, is_logical, is_shift
from pellucid.spirv.opcodes import Glsl, Op


def integer_lane(opcode: int, width: int, a: int, b: int, c: int, d: int, caveats: Caveats) -> int:
    """`width` is that of the first operand. The caller cuts the result to its own width."""
    if opcode == Op.I_ADD:
        return a + b
    if opcode == Op.I_SUB:
        return a - b
    if opcode == Op.I_MUL:
        return a * b
    if opcode == Op.S_NEGATE:
        return -a
    if is_integer_division(opcode):
        return _divide(opcode, width, a, b, caveats)
    if is_logical(opcode) or is_integer_comparison(opcode):
        return int(_test(opcode, width, a, b))
    if is_shift(opcode) or is_bitwise(opcode) or opcode == Op.NOT:
        return _bitwise(opcode, width, a, b, caveats)
    if opcode == Op.BIT_FIELD_INSERT:
        if c + d > width:
            return caveats.give_up("a bit field outside its integer")
        field = mask_of(d) << c
        return (a & ~field) | (b << c & field)
    if opcode == Op.BIT_FIELD_U_EXTRACT or opcode == Op.BIT_FIELD_S_EXTRACT:
        if b + c > width:
            return caveats.give_up("a bit field outside its integer")
        field = a >> b & mask_of(c)
        return to_signed(field, c) if opcode == Op.BIT_FIELD_S_EXTRACT and c > 0 else field
    if opcode == Op.BIT_REVERSE:
        return int(bin(a)[2:].zfill(width)[::-1], 2)
    if opcode == Op.BIT_COUNT:
        return a.bit_count()
    if opcode == Glsl.FIND_I_LSB:
        return (a & -a).bit_length() - 1
    if opcode == Glsl.FIND_U_MSB:
        return a.bit_length() - 1
    if opcode == Glsl.U_MIN or opcode == Glsl.U_MAX or opcode == Glsl.U_CLAMP:
        return _bound(opcode, a, b, c, caveats)
    a = to_signed(a, width)
    if opcode == Glsl.FIND_S_MSB:
        return (~a if a < 0 else a).bit_length() - 1
    if opcode == Glsl.S_ABS:
        return abs(a)
    if opcode == Glsl.S_SIGN:
        return int(a > 0) - int(a < 0)
    return _bound(opcode, a, to_signed(b, width), to_signed(c, width), caveats)


def _divide(opcode: int, width: int, a: int, b: int, caveats: Caveats) -> int:
    if b == 0:
        return caveats.give_up("division by zero")
    if opcode == Op.U_DIV:
        return a // b
    if opcode == Op.U_MOD:
        return a % b
    a = to_signed(a, width)
    b = to_signed(b, width)
    if b == -1 and a == -(1 << (width - 1)):
        return caveats.give_up("signed division that overflows")
    if opcode == Op.S_MOD:
        return a % b
    quotient = abs(a) // abs(b)
    if (a < 0) != (b < 0):
        quotient = -quotient
    return quotient if opcode == Op.S_DIV else a - quotient * b


def _test(opcode: int, width: int, a: int, b: int) -> bool:
    if opcode == Op.I_EQUAL or opcode == Op.LOGICAL_EQUAL:
        return a == b
    if opcode == Op.I_NOT_EQUAL or opcode == Op.LOGICAL_NOT_EQUAL:
        return a != b
    if opcode == Op.LOGICAL_OR:
        return a | b != 0
    if opcode == Op.LOGICAL_AND:
        return a & b != 0
    if opcode == Op.LOGICAL_NOT:
        return a == 0
    # Each signed comparison directly follows its unsigned twin.
    if (opcode - Op.U_GREATER_THAN) & 1:
        a = to_signed(a, width)
        b = to_signed(b, width)
        opcode -= 1
    if opcode == Op.U_LESS_THAN:
        return a < b
    if opcode == Op.U_LESS_THAN_EQUAL:
        return a <= b
    return a > b if opcode == Op.U_GREATER_THAN else a >= b


def _bitwise(opcode: int, width: int, a: int, b: int, caveats: Caveats) -> int:
    if opcode == Op.BITWISE_AND:
        return a & b
    if opcode == Op.BITWISE_OR:
        return a | b
    if opcode == Op.BITWISE_XOR:
        return a ^ b
    if opcode == Op.NOT:
        return ~a
    if b >= width:
        caveats.undefined = "a shift by the width or more"
        b %= width  # What most hardware does.
    if opcode == Op.SHIFT_LEFT_LOGICAL:
        return a << b
    return a >> b if opcode == Op.SHIFT_RIGHT_LOGICAL else to_signed(a, width) >> b


def _bound(opcode: int, a: int, b: int, c: int, caveats: Caveats) -> int:
    if opcode == Glsl.U_MIN or opcode == Glsl.S_MIN:
        return min(a, b)
    if opcode == Glsl.U_MAX or opcode == Glsl.S_MAX:
        return max(a, b)
    if b > c:
        caveats.undefined = "a clamp whose minimum is above its maximum"
    return min(max(a, b), c)

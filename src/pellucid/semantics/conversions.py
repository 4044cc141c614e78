"""Instructions that change a value's type: conversions, bit casts, packing and unpacking."""

from __future__ import annotations

import math

from pellucid.ir.nodes import Type
from pellucid.semantics.floats import Arithmetic, float_to_bits, is_finite, round_exactly
from pellucid.semantics.values import Caveats, Value, from_lanes, lanes_of, mask_of, saturate, to_signed
from pellucid.spirv.opcodes import Glsl, Op


def convert_lane(opcode: int, width: int, source_width: int, bits: int, caveats: Caveats) -> int:
    if opcode == Op.U_CONVERT:
        return bits & mask_of(width)
    if opcode == Op.S_CONVERT:
        return to_signed(bits, source_width) & mask_of(width)
    if opcode == Op.SAT_CONVERT_S_TO_U:
        return saturate(to_signed(bits, source_width), width, False)
    if opcode == Op.SAT_CONVERT_U_TO_S:
        return saturate(bits, width, True)
    if opcode == Op.CONVERT_U_TO_F or opcode == Op.CONVERT_S_TO_F:
        whole = bits if opcode == Op.CONVERT_U_TO_F else to_signed(bits, source_width)
        return float_to_bits(round_exactly(whole, 0, width), width)
    number = Arithmetic(source_width, caveats).read(bits)
    if opcode == Op.F_CONVERT:
        return _narrow(number, width, caveats)
    if opcode == Op.QUANTIZE_TO_F16:
        if abs(number) < 2.0**-14:
            if number != 0.0:
                caveats.varies = "the sign of a zero"
            return float_to_bits(math.copysign(0.0, number), width)
        return float_to_bits(Arithmetic(16, caveats).round(number), width)
    if not is_finite(bits, source_width):
        return caveats.give_up("converting a float that the integer cannot hold")
    whole = int(number)
    signed = opcode == Op.CONVERT_F_TO_S
    result = saturate(whole, width, signed)
    if whole != (to_signed(result, width) if signed else result):
        caveats.undefined = "converting a float that the integer cannot hold"
    return result


def _narrow(number: float, width: int, caveats: Caveats) -> int:
    bits = Arithmetic(width, caveats).write(number)
    if not is_finite(bits, width) and not math.isinf(number) and not math.isnan(number):
        # Without a rounding mode a device may round toward zero, which gives the largest finite number.
        caveats.varies = "a conversion that overflows"
    return bits


def bitcast(result_type: Type, source_width: int, value: Value) -> Value:
    whole = _join(lanes_of(value), source_width)
    return from_lanes(split_bits(whole, max(result_type.count, 1), result_type.width))


def _join(lanes: list[int], width: int) -> int:
    whole = 0
    for index, lane in enumerate(lanes):
        whole |= (lane & mask_of(width)) << index * width
    return whole


def split_bits(whole: int, count: int, width: int) -> list[int]:
    """The lowest bits come first."""
    return [whole >> index * width & mask_of(width) for index in range(count)]


def pack(opcode: int, lanes: list[int], caveats: Caveats) -> int:
    arithmetic = Arithmetic(32, caveats)
    numbers = [arithmetic.read(lane) for lane in lanes]
    if opcode == Glsl.PACK_HALF2X16:
        return _join([_narrow(number, 16, caveats) for number in numbers], 16)
    width = 32 // len(lanes)
    signed = opcode == Glsl.PACK_SNORM4X8 or opcode == Glsl.PACK_SNORM2X16
    scale = float(mask_of(width - int(signed)))
    fields: list[int] = []
    for number in numbers:
        if math.isnan(number):
            return caveats.give_up("packing a NaN")
        scaled = arithmetic.multiply(min(max(number, -1.0 if signed else 0.0), 1.0), scale)
        field = round(scaled)
        # Devices round a half either to even or away from zero.
        if abs(scaled) - abs(field) == 0.5:
            caveats.varies = "rounding a half"
        fields.append(field)
    return _join(fields, width)


def unpack(opcode: int, count: int, whole: int, caveats: Caveats) -> Value:
    width = 32 // count
    fields = split_bits(whole, count, width)
    if opcode == Glsl.UNPACK_HALF2X16:
        return from_lanes([convert_lane(Op.F_CONVERT, 32, 16, field, caveats) for field in fields])
    if opcode == Glsl.UNPACK_SNORM4X8 or opcode == Glsl.UNPACK_SNORM2X16:
        numbers = [max(to_signed(field, width) / mask_of(width - 1), -1.0) for field in fields]
    else:
        numbers = [field / mask_of(width) for field in fields]
    return from_lanes([float_to_bits(number, 32) for number in numbers])

"""What is certain about an integer, from the few instructions that lead to it."""

from __future__ import annotations

from pellucid.analysis.folding import constant_lanes, splat_bits
from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction
from pellucid.spirv.enums import BuiltIn, Decoration, ExecutionMode
from pellucid.spirv.kinds import is_bitwise, is_integer_bound, is_integer_division, is_shift, is_sum_or_product
from pellucid.spirv.opcodes import Glsl, Op

# The bits that may be set, then the lowest and the highest unsigned value. They hold for every component.
Facts = tuple[int, int, int]

_DEPTH: Final = 5
_WIDEST_PHI: Final = 3


class KnownBits:
    def __init__(self, module: Module) -> None:
        self._module = module
        self._workgroup_size: list[int] | None = None

    def forget_module(self) -> None:
        self._workgroup_size = None

    def of(self, value: Instruction) -> Facts:
        return self._find(value, _DEPTH)

    def _find(self, value: Instruction, depth: int) -> Facts:
        if value.opcode == Op.CONSTANT:
            return value.number, value.number, value.number
        full = (1 << value.type.width) - 1
        if value.is_constant:
            lanes = constant_lanes(value)
            if lanes:
                possible = 0
                for lane in lanes:
                    possible |= lane
                return possible, min(lanes), max(lanes)
        # A relaxed result may be cut to 16 bits and extended again.
        elif depth > 0 and not value.has(Decoration.RELAXED_PRECISION):
            possible, low, high = self._derive(value, full, depth - 1)
            high = min(high, possible)
            return possible & ((1 << high.bit_length()) - 1), low, high
        return full, 0, full

    def _derive(self, value: Instruction, full: int, depth: int) -> Facts:
        opcode = value.opcode
        operands = value.operands
        if opcode == Op.LOAD:
            return full, 0, self._highest_loaded(operands[0], -1, full)
        if opcode == Op.COMPOSITE_EXTRACT and operands[0].type.is_vector:
            if operands[0].opcode == Op.LOAD:
                return full, 0, self._highest_loaded(operands[0].operands[0], operands[1].number, full)
            return self._find(operands[0], depth)
        if is_sum_or_product(opcode) or is_integer_division(opcode):
            return self._arithmetic(value, full, depth)
        if is_shift(opcode):
            return self._shift(value, full, depth)
        if is_bitwise(opcode):
            left, left_low, left_high = self._find(operands[0], depth)
            if left == full and opcode == Op.BITWISE_XOR:
                return full, 0, full
            right, right_low, right_high = self._find(operands[1], depth)
            if opcode == Op.BITWISE_AND:
                return left & right, 0, min(left_high, right_high)
            return left | right, max(left_low, right_low) if opcode == Op.BITWISE_OR else 0, left_high + right_high
        if opcode == Op.SELECT:
            return self._either(operands[1:], depth)
        if opcode == Op.PHI and 0 < len(operands) <= _WIDEST_PHI:
            return self._either(operands, min(depth, 2))
        if opcode == Op.BITCAST or opcode == Op.U_CONVERT or opcode == Op.S_CONVERT:
            source = operands[0].type
            if source.is_integer and source.count == value.type.count and value.annotations is None:
                possible, low, high = self._find(operands[0], depth)
                if opcode != Op.S_CONVERT or high >> (source.width - 1) == 0:
                    return (possible, low, high) if high <= full else (possible & full, 0, full)
        elif opcode == Op.BIT_FIELD_U_EXTRACT and operands[2].is_number and operands[2].number < value.type.width:
            return (1 << operands[2].number) - 1, 0, full
        elif opcode == Op.BIT_FIELD_INSERT and operands[2].is_number and operands[3].is_number:
            if operands[2].number + operands[3].number <= value.type.width:
                field = ((1 << operands[3].number) - 1) << operands[2].number
                return self._find(operands[0], depth)[0] | field, 0, full
        elif opcode == Op.BIT_COUNT:
            return full, 0, operands[0].type.width
        elif is_integer_bound(opcode):
            return self._bound(value, full, depth)
        return full, 0, full

    def _either(self, choices: list[Instruction], depth: int) -> Facts:
        possible, low, high = self._find(choices[0], depth)
        for index in range(1, len(choices)):
            other, other_low, other_high = self._find(choices[index], depth)
            possible |= other
            low = min(low, other_low)
            high = max(high, other_high)
        return possible, low, high

    def _arithmetic(self, value: Instruction, full: int, depth: int) -> Facts:
        opcode = value.opcode
        left, left_low, left_high = self._find(value.operands[0], depth)
        if left == full and left_high == full and (opcode == Op.I_ADD or opcode == Op.I_SUB):
            return full, 0, full
        right, right_low, right_high = self._find(value.operands[1], depth)
        if left == 0 or right == 0:
            return full, 0, full  # An identity, which a rule removes.
        if opcode == Op.I_ADD or opcode == Op.I_SUB:
            aligned = full & -lowest_bit(left | right)
            if opcode == Op.I_SUB:
                low, high = left_low - right_high, left_high - right_low
            else:
                low, high = left_low + right_low, left_high + right_high
                if left & right == 0:
                    aligned = left | right
            return (aligned, low, high) if low >= 0 and high <= full else (aligned, 0, full)
        if opcode == Op.I_MUL:
            aligned = full & -(lowest_bit(left) * lowest_bit(right))
            high = left_high * right_high
            return (aligned, left_low * right_low, high) if high <= full else (aligned, 0, full)
        # What a division by zero gives is anybody's guess, and shaders clamp it afterwards.
        if right_low > 0:
            is_unsigned = opcode == Op.U_DIV or opcode == Op.U_MOD
            if is_unsigned or (left_high | right_high) <= full >> 1:
                if opcode == Op.U_DIV or opcode == Op.S_DIV:
                    return full, left_low // right_high, left_high // right_low
                return full, 0, min(left_high, right_high - 1)
        return full, 0, full

    def _shift(self, value: Instruction, full: int, depth: int) -> Facts:
        possible, low, high = self._find(value.operands[0], depth)
        amount = splat_bits(value.operands[1])
        is_known = 0 <= amount < value.type.width
        if value.opcode == Op.SHIFT_LEFT_LOGICAL:
            if not is_known:
                return full, 0, full
            if high << amount <= full:
                return possible << amount, low << amount, high << amount
            return possible << amount & full, 0, full
        if value.opcode == Op.SHIFT_RIGHT_ARITHMETIC and high > full >> 1:
            return full, 0, full
        return (possible >> amount, low >> amount, high >> amount) if is_known else (full, 0, high)

    def _bound(self, value: Instruction, full: int, depth: int) -> Facts:
        opcode = value.opcode
        largest_signed = full >> 1
        _, left_low, left_high = self._find(value.operands[0], depth)
        _, right_low, right_high = self._find(value.operands[1], depth)
        if opcode == Glsl.U_CLAMP or opcode == Glsl.S_CLAMP:
            _, top_low, top_high = self._find(value.operands[2], depth)
            if right_high <= top_low and (opcode == Glsl.U_CLAMP or top_high <= largest_signed):
                return full, right_low, top_high
        elif opcode == Glsl.U_MIN or opcode == Glsl.U_MAX or (left_high | right_high) <= largest_signed:
            if opcode == Glsl.U_MIN or opcode == Glsl.S_MIN:
                return full, min(left_low, right_low), min(left_high, right_high)
            return full, max(left_low, right_low), max(left_high, right_high)
        elif opcode == Glsl.S_MAX and min(left_high, right_high) <= largest_signed:
            return full, left_low if left_high <= largest_signed else right_low, largest_signed
        return full, 0, full

    def _highest_loaded(self, pointer: Instruction, component: int, full: int) -> int:
        if pointer.opcode == Op.ACCESS_CHAIN and len(pointer.operands) == 2 and pointer.operands[1].is_number:
            component = pointer.operands[1].number
            pointer = pointer.operands[0]
        built_in = pointer.decoration(Decoration.BUILT_IN)
        if built_in != BuiltIn.LOCAL_INVOCATION_ID and built_in != BuiltIn.LOCAL_INVOCATION_INDEX:
            return full
        size = self._workgroup_size
        if size is None:
            size = self._workgroup_size = _largest_workgroup(self._module)
        if not size or 0 in size:
            return full
        if built_in == BuiltIn.LOCAL_INVOCATION_INDEX:
            return size[0] * size[1] * size[2] - 1
        return (size[component] if 0 <= component < 3 else max(size)) - 1


def lowest_bit(bits: int) -> int:
    return bits & -bits


def _largest_workgroup(module: Module) -> list[int]:
    """The size in each dimension, or nothing if it can still change."""
    for item in module.globals:
        if item.annotations is not None and item.decoration(Decoration.BUILT_IN) == BuiltIn.WORKGROUP_SIZE:
            return constant_lanes(item)  # It overrides the execution modes.
    sizes: dict[Instruction, list[int]] = {}
    for mode in module.modes:
        kind = mode.operands[1].number
        if kind == ExecutionMode.LOCAL_SIZE or kind == ExecutionMode.LOCAL_SIZE_ID:
            if not all([extent.is_constant for extent in mode.operands[2:]]):
                return []
            sizes[mode.operands[0]] = [extent.number for extent in mode.operands[2:]]
    if not sizes or any([entry_point.function not in sizes for entry_point in module.entry_points]):
        return []
    return [max([size[dimension] for size in sizes.values()]) for dimension in range(3)]

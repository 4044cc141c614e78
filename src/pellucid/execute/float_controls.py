"""How a device may compute with floats: rounding modes, denormals, relaxed precision and contraction.

`semantics` gives results under the default modes. This wraps an operation in what the module's modes demand, and in
the liberty that one kind of device takes.
"""

import operator
from collections.abc import Callable
from enum import Enum
from fractions import Fraction
from functools import partial
from itertools import repeat
from typing import Any, Final

from pellucid.execute.undefined import map_scalars, spoiled
from pellucid.ir.module import Module
from pellucid.ir.nodes import Function, Instruction, Type
from pellucid.semantics.floats import bits_to_float, float_to_bits, is_denormal, is_finite, magnitude, sign_bit
from pellucid.semantics.values import to_signed
from pellucid.spirv.enums import Decoration, ExecutionMode, FPFastMathMode
from pellucid.spirv.opcodes import Glsl, Op

Operation = Callable[..., Any]


class Liberty(Enum):
    """What a device makes of the freedom that a module gives it."""

    NONE = "none"
    SIXTEEN_BITS = "sixteen bits"  # RelaxedPrecision runs in 16 bits.
    ANY_PRECISION = "any precision"  # Whatever 16 bits would change is undefined.
    CONTRACTION = "contraction"  # Arithmetic that is not precise is undefined.
    NOTING = "noting"  # None at all, but the run notes which arithmetic was precise.
    OWN_FORMULAS = "own formulas"  # Only the instructions that stand for a whole formula are undefined.


_NEAREST, _TOWARD_ZERO, _UPWARD, _DOWNWARD = range(4)  # As FPRoundingMode numbers them.
_EXACT_RESULTS: Final[dict[int, Operation]] = {
    Op.F_ADD: operator.add, Op.F_SUB: operator.sub, Op.F_MUL: operator.mul, Op.VECTOR_TIMES_SCALAR: operator.mul,
    Op.F_DIV: operator.truediv, Op.F_CONVERT: operator.pos, Op.CONVERT_S_TO_F: operator.pos,
    Op.CONVERT_U_TO_F: operator.pos,
}  # fmt: skip
_PRODUCTS: Final = {
    Op.DOT, Op.OUTER_PRODUCT, Op.MATRIX_TIMES_SCALAR, Op.VECTOR_TIMES_MATRIX, Op.MATRIX_TIMES_VECTOR,
    Op.MATRIX_TIMES_MATRIX,
}  # fmt: skip
CONTRACTIBLE: Final = {Op.F_ADD, Op.F_SUB, Op.F_MUL, Op.VECTOR_TIMES_SCALAR, *_PRODUCTS}
_ORDERING: Final = {Glsl.F_MIN, Glsl.F_MAX, Glsl.F_CLAMP, Glsl.N_MIN, Glsl.N_MAX, Glsl.N_CLAMP}
# With the comparisons, these are what Vulkan's "Precision and Operation of SPIR-V Instructions" lists.
_PRESERVE_DENORMALS: Final = {
    *CONTRACTIBLE, *_ORDERING, Op.F_CONVERT, Op.F_NEGATE, Glsl.F_ABS, Glsl.F_SIGN, Glsl.RADIANS, Glsl.DEGREES,
    Glsl.F_MIX, Glsl.FMA, Op.FMA_KHR, Glsl.PACK_HALF2X16, Glsl.UNPACK_HALF2X16,
}  # fmt: skip
_NEVER_ROUND: Final = {
    *_ORDERING, Op.F_NEGATE, Op.F_CONVERT, Op.CONVERT_S_TO_F, Op.CONVERT_U_TO_F, Op.QUANTIZE_TO_F16, Glsl.F_ABS,
    Glsl.F_SIGN, Glsl.FLOOR, Glsl.CEIL, Glsl.TRUNC, Glsl.ROUND, Glsl.ROUND_EVEN, Glsl.FRACT, Glsl.STEP,
}  # fmt: skip
_FORMULAS: Final = {
    Glsl.LENGTH, Glsl.DISTANCE, Glsl.NORMALIZE, Glsl.CROSS, Glsl.REFLECT, Glsl.REFRACT, Glsl.F_MIX, Glsl.FMA,
    Glsl.SMOOTH_STEP, Glsl.DETERMINANT, Glsl.MATRIX_INVERSE,
}  # fmt: skip
_SIGNED: Final = {
    Op.S_NEGATE, Op.S_DIV, Op.S_REM, Op.S_MOD, Op.SHIFT_RIGHT_ARITHMETIC, Op.S_GREATER_THAN, Op.S_GREATER_THAN_EQUAL,
    Op.S_LESS_THAN, Op.S_LESS_THAN_EQUAL, Op.CONVERT_F_TO_S, Op.CONVERT_S_TO_F, Op.S_CONVERT, Glsl.S_ABS, Glsl.S_SIGN,
    Glsl.S_MIN, Glsl.S_MAX, Glsl.S_CLAMP,
}  # fmt: skip
_UNSIGNED: Final = {
    Op.U_DIV, Op.U_MOD, Op.SHIFT_RIGHT_LOGICAL, Op.U_GREATER_THAN, Op.U_GREATER_THAN_EQUAL, Op.U_LESS_THAN,
    Op.U_LESS_THAN_EQUAL, Op.CONVERT_F_TO_U, Op.CONVERT_U_TO_F, Op.U_CONVERT, Glsl.U_MIN, Glsl.U_MAX, Glsl.U_CLAMP,
}  # fmt: skip


class FloatControls:
    def __init__(self, module: Module, entry: Function, liberty: Liberty) -> None:
        self.liberty = liberty
        self.narrows = liberty in (Liberty.SIXTEEN_BITS, Liberty.ANY_PRECISION)
        modes = [mode.operands[1:] for mode in module.modes if mode.operands[0] is entry]
        self._modes = {(kind.number, rest[0].number) for kind, *rest in modes if rest}
        self.fast_defaults = {
            rest[0]: rest[1].number for kind, *rest in modes if kind.number == ExecutionMode.FP_FAST_MATH_DEFAULT
        }

    def fast_math(self, instruction: Instruction) -> int:
        """The FPFastMathMode in force, or -1 where the module says nothing."""
        own = instruction.decoration(Decoration.FP_FAST_MATH_MODE)
        return own if own >= 0 else self.fast_defaults.get(instruction.type.scalar, -1)

    def is_precise(self, instruction: Instruction) -> bool:
        flags = self.fast_math(instruction)
        may_contract = flags < 0 or flags & (FPFastMathMode.ALLOW_CONTRACT | FPFastMathMode.FAST)
        return instruction.has(Decoration.NO_CONTRACTION) or not may_contract

    def on_arithmetic(
        self, instruction: Instruction, opcode: int, types: list[Type], operation: Operation, taint: int
    ) -> Operation:
        """`opcode` is the instruction's own, or the one that a specialization constant applies."""
        result = instruction.type
        if result.is_float and opcode in _EXACT_RESULTS:
            direction = instruction.decoration(Decoration.FP_ROUNDING_MODE)
            if direction < 0 and (ExecutionMode.ROUNDING_MODE_RTZ, result.width) in self._modes:
                direction = _TOWARD_ZERO
            if direction > _NEAREST:
                operation = _directed(operation, opcode, types[0], result, direction)
        width = result.width if result.is_float else types[0].width
        if (ExecutionMode.DENORM_FLUSH_TO_ZERO, width) in self._modes and result.is_float:
            operation = _may_flush_operands(_flushing(operation, width), types, taint)
        elif (ExecutionMode.DENORM_PRESERVE, width) in self._modes:
            if opcode not in _PRESERVE_DENORMALS and result.is_float:
                operation = _may_flush_operands(_may_flush_result(operation, width, taint), types, taint)
        if result.is_float and self._is_open(instruction, opcode):
            return lambda *values: spoiled(operation(*values), taint)
        return operation

    def _is_open(self, instruction: Instruction, opcode: int) -> bool:
        if self.liberty == Liberty.CONTRACTION and opcode not in _NEVER_ROUND and not self.is_precise(instruction):
            return True
        return self.liberty in (Liberty.CONTRACTION, Liberty.OWN_FORMULAS) and opcode in _FORMULAS

    def is_relaxed(self, instruction: Instruction) -> bool:
        return self.narrows and instruction.has(Decoration.RELAXED_PRECISION)

    def relaxed(self, instruction: Instruction, operation: Operation, taint: int) -> Operation:
        """Both the operands and the result are cut."""
        opcode = instruction.opcode
        cuts = [self.cutter(operand.type, taint, opcode) for operand in instruction.operands]
        cut = self.cutter(instruction.type, taint, opcode)
        return lambda *values: cut(operation(*[each(value) for each, value in zip(cuts, values)]))

    def cutter(self, value_type: Type, taint: int, opcode: int = Op.NOP) -> Operation:
        """Takes a value to 16 bits and back."""
        if value_type.opcode == Op.TYPE_ARRAY:
            cut = self.cutter(value_type.element, taint)
            return lambda members: list(map(cut, members))
        if value_type.width != 32:
            return lambda value: value
        is_signed = opcode in _SIGNED or (value_type.signed and opcode not in _UNSIGNED)

        def narrow(bits: int) -> Any:
            if value_type.is_float:
                short = float_to_bits(bits_to_float(float_to_bits(bits_to_float(bits, 32), 16), 16), 32)
            else:
                short = to_signed(bits & 0xFFFF, 16) & 0xFFFFFFFF if is_signed else bits & 0xFFFF
            return short if short == bits or self.liberty == Liberty.SIXTEEN_BITS else spoiled(bits, taint)

        return partial(map_scalars, narrow)


def _directed(operation: Operation, opcode: int, source: Type, result: Type, direction: int) -> Operation:
    """Moves the nearest result one step, where it lies on the wrong side of the exact one."""
    width = result.width

    def exact(bits: int) -> Fraction:
        if source.is_float:
            return Fraction(bits_to_float(bits, source.width))
        return Fraction(to_signed(bits, source.width) if opcode == Op.CONVERT_S_TO_F else bits)

    def lane(nearest: int, *operands: int) -> int:
        if nearest < 0 or (source.is_float and not all(is_finite(bits, source.width) for bits in operands)):
            return nearest
        if opcode == Op.F_DIV and not magnitude(operands[1], width):
            return nearest
        truth = _EXACT_RESULTS[opcode](*map(exact, operands))
        size = abs(bits_to_float(nearest, width))
        if direction == (_UPWARD if truth > 0 else _DOWNWARD):
            return nearest + int(size < abs(truth))
        return nearest - int(size > abs(truth))

    def rounded(*values: Any) -> Any:
        nearest = operation(*values)
        if type(nearest) is int:
            return lane(nearest, *values)
        return list(map(lane, nearest, *[repeat(value) if type(value) is int else value for value in values]))

    return rounded


def _flushed(value: Any, width: int) -> Any:
    return map_scalars(lambda bits: bits & sign_bit(width) if is_denormal(bits, width) else bits, value)


def _flushing(operation: Operation, width: int) -> Operation:
    return lambda *values: _flushed(operation(*values), width)


def _may_flush_result(operation: Operation, width: int, taint: int) -> Operation:
    def spoil(bits: int) -> Any:
        return spoiled(bits, taint) if is_denormal(bits, width) else bits

    return lambda *values: map_scalars(spoil, operation(*values))


def _may_flush_operands(operation: Operation, types: list[Type], taint: int) -> Operation:
    def either(*values: Any) -> Any:
        result = operation(*values)
        flushed = [_flushed(value, each.width) if each.is_float else value for value, each in zip(values, types)]
        return result if flushed == list(values) else _common(result, operation(*flushed), taint)

    return either


def _common(first: Any, second: Any, taint: int) -> Any:
    """Defined where the two agree."""
    if type(first) is not int:
        return [_common(one, two, taint) for one, two in zip(first, second)]
    return first if first == second else spoiled(first, taint)

"""What a module, and the user, allow us to do with floats. Every fold and every rule asks here.

docs/gpu-rules.md gives the clause of the specification behind each answer.
"""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction, Type
from pellucid.ir.options import Options
from pellucid.semantics.evaluation import Family, family_of
from pellucid.spirv.enums import Decoration, ExecutionMode, FPFastMathMode, StorageClass
from pellucid.spirv.kinds import is_float_comparison, is_linear_algebra, is_sum_or_product, only_moves_data
from pellucid.spirv.opcodes import Glsl, Op

# The freedoms that a rule may need. They are the bits of FPFastMathMode.
NOT_NAN: Final = 1
NOT_INF: Final = 2
NO_SIGNED_ZERO: Final = 4
RECIPROCAL: Final = 8
CONTRACT: Final = 0x10000
REASSOCIATE: Final = 0x20000
TRANSFORM: Final = 0x40000
ORDINARY: Final = NOT_NAN | NOT_INF | NO_SIGNED_ZERO
ALL_FREEDOMS: Final = ORDINARY | RECIPROCAL | CONTRACT | REASSOCIATE | TRANSFORM

_UNUSUAL_MODES: Final = [
    ExecutionMode.DENORM_FLUSH_TO_ZERO, ExecutionMode.ROUNDING_MODE_RTZ, ExecutionMode.ROUNDING_MODE_RTPINTEL,
    ExecutionMode.ROUNDING_MODE_RTNINTEL, ExecutionMode.FLOATING_POINT_MODE_ALTINTEL,
]  # fmt: skip
_ALSO_KEEP_DENORMALS: Final = [
    Glsl.F_ABS, Glsl.F_SIGN, Glsl.RADIANS, Glsl.DEGREES, Glsl.F_MIN, Glsl.F_MAX, Glsl.F_CLAMP, Glsl.F_MIX, Glsl.FMA,
    Glsl.N_MIN, Glsl.N_MAX, Glsl.N_CLAMP,
]  # fmt: skip
_ALSO_KEEP_SPECIAL_VALUES: Final = [Op.F_DIV, Op.IS_NAN, Op.IS_INF]


class FloatModes:
    """A function may serve several entry points, so the strictest of them counts for the whole module.

    A set of widths is their bitwise or, since each is a power of two.
    """

    def __init__(self, module: Module, options: Options) -> None:
        self._module = module
        self._options = options
        self._unusual_widths = 0  # Denormals are flushed, or rounding is not to nearest.
        self._denormal_widths = 0
        self._special_value_widths = 0
        self._forbidden = 0
        self._defaults: list[Instruction] = []
        self._invariance = -1  # Not looked for yet.
        self._modes: list[Instruction] | None = None
        self.forget_module()

    def forget_module(self) -> None:
        self._invariance = -1
        if self._modes is self._module.modes:
            return
        self._modes = self._module.modes
        self._unusual_widths = self._denormal_widths = self._special_value_widths = self._forbidden = 0
        self._defaults = []
        for mode in self._modes:
            kind = mode.operands[1].number
            if kind in _UNUSUAL_MODES:
                self._unusual_widths |= mode.operands[2].number
            elif kind == ExecutionMode.DENORM_PRESERVE:
                self._denormal_widths |= mode.operands[2].number
            elif kind == ExecutionMode.SIGNED_ZERO_INF_NAN_PRESERVE:
                self._special_value_widths |= mode.operands[2].number
            elif kind == ExecutionMode.CONTRACTION_OFF:
                self._forbidden |= CONTRACT | REASSOCIATE | TRANSFORM
            elif kind == ExecutionMode.FP_FAST_MATH_DEFAULT:
                self._defaults.append(mode)

    def may_grant_freedoms(self, instruction: Instruction) -> bool:
        return self._options.fast_math or len(self._defaults) > 0 or instruction.has(Decoration.FP_FAST_MATH_MODE)

    def is_usual(self, value_type: Type) -> bool:
        """Whether arithmetic on this type is as `semantics` evaluates it."""
        if value_type.scalar.opcode != Op.TYPE_FLOAT:
            return True
        return value_type.is_float and self._unusual_widths & value_type.width == 0

    def may_fold(self, opcode: int, result_type: Type, operand_type: Type) -> bool:
        family = family_of(opcode)
        if family == Family.REARRANGEMENT or opcode == Op.BITCAST:
            return True
        if not self.is_usual(result_type) or not self.is_usual(operand_type):
            return False
        if not (result_type.is_float or operand_type.is_float) or not self._is_invariant():
            return True
        # Another shader may leave it to the device, which has to come to the very same bits.
        is_exact = family == Family.FLOAT_TEST or family == Family.CONVERSION or is_sum_or_product(opcode)
        return is_exact or opcode == Op.F_NEGATE or opcode == Op.VECTOR_TIMES_SCALAR

    def may_reshape(self, instruction: Instruction) -> bool:
        """Whether the same work on each component may be spelled with scalars for vectors, or the other way round."""
        return _float_type_of(instruction) is None or not self._is_invariant()

    def may_pad(self, value_type: Type) -> bool:
        """Whether a component may go through an operation that does nothing, such as a product with 1."""
        return not value_type.is_float or (self.is_usual(value_type) and not self._is_invariant())

    def may_replace(self, old: list[Instruction], new_opcodes: list[int], needs: int) -> bool:
        """Whether a rule that needs these freedoms may put the new instructions in place of the old, its root first."""
        count = 0
        may_contract = True
        for instruction in old:
            float_type = _float_type_of(instruction)
            if (
                float_type is None
                or instruction.opcode == Op.BITCAST
                or (instruction.opcode == Op.SELECT and not needs)
            ):
                continue
            if not self.is_usual(float_type) or not self.is_usual(instruction.operands[0].type):
                return False
            if instruction.has(Decoration.NO_CONTRACTION) or self._is_invariant():
                return False
            # New instructions take the root's flags, which must not be more than an old one allowed.
            if instruction.decoration(Decoration.FP_FAST_MATH_MODE) != old[0].decoration(Decoration.FP_FAST_MATH_MODE):
                return False
            stated = self._stated_for(instruction, float_type)
            if needs and self._freedoms(stated, float_type) & needs != needs:
                return False
            if not all([self._keeps_guarantees(instruction.opcode, new, float_type.width) for new in new_opcodes]):
                return False
            may_contract = may_contract and (stated < 0 or stated & CONTRACT != 0) and not self._forbidden
            count += 1
        return may_contract or count < 2 or needs != 0 or not new_opcodes

    def _keeps_guarantees(self, old: int, new: int, width: int) -> bool:
        """Vulkan binds only some instructions to each of these modes."""
        if self._denormal_widths & width and _is_bound(old, _ALSO_KEEP_DENORMALS):
            if not _is_bound(new, _ALSO_KEEP_DENORMALS):
                return False
        if self._special_value_widths & width and _is_bound(old, _ALSO_KEEP_SPECIAL_VALUES):
            return _is_bound(new, _ALSO_KEEP_SPECIAL_VALUES)
        return True

    def _freedoms(self, stated: int, float_type: Type) -> int:
        """What the module says about an instruction or its type wins over --fast-math."""
        granted = stated if stated >= 0 else ALL_FREEDOMS if self._options.fast_math else 0
        if self._special_value_widths & float_type.width:
            granted &= ~ORDINARY
        return granted & ~self._forbidden

    def _stated_for(self, instruction: Instruction, float_type: Type) -> int:
        """-1 if the module leaves it to the defaults."""
        stated = instruction.decoration(Decoration.FP_FAST_MATH_MODE)
        if stated >= 0:
            return ALL_FREEDOMS if stated & FPFastMathMode.FAST else stated
        if not self._defaults:
            return -1
        stated = ALL_FREEDOMS
        for entry_point in self._module.entry_points:
            own = [mode for mode in self._defaults if mode.operands[0] is entry_point.function]
            granted = 0 if own or not self._options.fast_math else ALL_FREEDOMS
            for mode in own:
                if mode.operands[2] is float_type.scalar and mode.operands[3].is_number:
                    granted = mode.operands[3].number
            stated &= granted
        return stated

    def _is_invariant(self) -> bool:
        """Values reach an output through memory, calls and branches, so every one is taken to feed it."""
        if self._invariance < 0:
            self._invariance = int(any([_is_invariant_output(variable) for variable in self._module.variables()]))
        return self._invariance == 1


def _float_type_of(instruction: Instruction) -> Type | None:
    if instruction.type.scalar.opcode == Op.TYPE_FLOAT:
        return instruction.type
    source = instruction.operands[0].type
    return source if source.scalar.opcode == Op.TYPE_FLOAT else None


def _is_bound(opcode: int, others: list[int]) -> bool:
    is_basic = is_sum_or_product(opcode) or is_linear_algebra(opcode) or opcode == Op.F_NEGATE or opcode == Op.F_CONVERT
    return is_basic or is_float_comparison(opcode) or only_moves_data(opcode) or opcode in others


def _is_invariant_output(variable: Instruction) -> bool:
    if variable.type.storage != StorageClass.OUTPUT:
        return False
    return variable.has(Decoration.INVARIANT) or variable.type.element.has_member_with(Decoration.INVARIANT)

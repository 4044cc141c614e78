"""What a module, and the user, allow us to do with floats."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction, Type
from pellucid.spirv.enums import Decoration, ExecutionMode, FPFastMathMode, StorageClass
from pellucid.spirv.opcodes import Op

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


class FloatModes:
    """A function may serve several entry points, so the strictest of them counts for the whole module.

    A set of widths is their bitwise or, since each is a power of two.
    """

    def __init__(self, module: Module, fast_math: bool) -> None:
        self._module = module
        self._fast_math = fast_math
        self._unusual_widths = 0  # Denormals are flushed, or rounding is not to nearest.
        self._preserving_widths = 0
        self._forbidden = 0
        self._defaults: list[Instruction] = []
        self._looked_for_invariance = False
        for mode in module.modes:
            kind = mode.operands[1].number
            if (
                kind == ExecutionMode.DENORM_FLUSH_TO_ZERO
                or kind == ExecutionMode.ROUNDING_MODE_RTZ
                or ExecutionMode.ROUNDING_MODE_RTPINTEL <= kind <= ExecutionMode.FLOATING_POINT_MODE_ALTINTEL
            ):
                self._unusual_widths |= mode.operands[2].number
            elif kind == ExecutionMode.SIGNED_ZERO_INF_NAN_PRESERVE:
                self._preserving_widths |= mode.operands[2].number
            elif kind == ExecutionMode.CONTRACTION_OFF:
                self._forbidden |= CONTRACT | REASSOCIATE | TRANSFORM
            elif kind == ExecutionMode.FP_FAST_MATH_DEFAULT:
                self._defaults.append(mode)
        # Without this, only a decoration can give an instruction any freedom.
        self.may_grant_freedoms = fast_math or len(self._defaults) > 0

    def is_usual(self, value_type: Type) -> bool:
        """Whether arithmetic on this type is as `semantics` evaluates it."""
        if value_type.scalar.opcode != Op.TYPE_FLOAT:
            return True
        return value_type.is_float and self._unusual_widths & value_type.width == 0

    def freedoms(self, instruction: Instruction, float_type: Type) -> int:
        """What the module says about an instruction or its type wins over --fast-math."""
        granted = instruction.decoration(Decoration.FP_FAST_MATH_MODE)
        if granted < 0:
            granted = self._default_for(float_type.scalar)
        elif granted & FPFastMathMode.FAST:
            granted = ALL_FREEDOMS
        if self._preserving_widths & float_type.width:
            granted &= ~ORDINARY
        if granted and not self._looked_for_invariance:
            self._looked_for_invariance = True
            # Values reach an output through memory, calls and branches, so every one is taken to feed it.
            if any([_is_invariant_output(variable) for variable in self._module.variables()]):
                self._forbidden = ALL_FREEDOMS
        return granted & ~self._forbidden

    def _default_for(self, scalar: Type) -> int:
        granted = ALL_FREEDOMS
        for entry_point in self._module.entry_points:
            own = [mode for mode in self._defaults if mode.operands[0] is entry_point.function]
            stated = 0 if own or not self._fast_math else ALL_FREEDOMS
            for mode in own:
                if mode.operands[2] is scalar and mode.operands[3].is_number:
                    stated = mode.operands[3].number
            granted &= stated
        return granted if self._module.entry_points or self._fast_math else 0


def _is_invariant_output(variable: Instruction) -> bool:
    if variable.type.storage != StorageClass.OUTPUT:
        return False
    pending: list[Instruction] = [variable, variable.type.element]
    while pending:
        item = pending.pop()
        if any([annotation.kind == Decoration.INVARIANT for annotation in item.annotations or []]):
            return True
        if isinstance(item, Type) and item.is_aggregate:
            pending.extend(item.members if item.opcode == Op.TYPE_STRUCT else [item.element])
    return False

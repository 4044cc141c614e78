"""Whether a value may be poison, the result of an operation on operands that it is not defined for.

Poison is harmless until it reaches a branch or an address, and only a select or a phi can leave it behind.
An undefined value counts as poison.
"""

from __future__ import annotations

from pellucid.analysis.decorations import has_only_permissions
from pellucid.analysis.float_signs import has_clear_sign
from pellucid.analysis.known_bits import KnownBits
from pellucid.analysis.memory import Memory, is_own
from pellucid.hints import Final
from pellucid.ir.nodes import Instruction
from pellucid.ir.pointers import root_of
from pellucid.semantics.constants import value_of
from pellucid.semantics.evaluation import can_evaluate, evaluate
from pellucid.semantics.values import Value
from pellucid.spirv.enums import Decoration
from pellucid.spirv.kinds import is_accumulating_dot, is_bit_field, is_shift
from pellucid.spirv.opcodes import Glsl, Op

_MOST_STEPS: Final = 48
_PARTIAL: Final = {
    Glsl.ASIN, Glsl.ACOS, Glsl.ACOSH, Glsl.ATANH, Glsl.ATAN2, Glsl.POW, Glsl.LOG, Glsl.LOG2, Glsl.INVERSE_SQRT,
    Glsl.MATRIX_INVERSE, Glsl.LDEXP, Glsl.FREXP_STRUCT, Glsl.PACK_DOUBLE2X32, Op.F_REM, Op.F_MOD,
    Op.VECTOR_EXTRACT_DYNAMIC, Op.VECTOR_INSERT_DYNAMIC,
}  # fmt: skip
_CLAMPS: Final = {
    Glsl.F_CLAMP: Op.F_ORD_LESS_THAN_EQUAL, Glsl.N_CLAMP: Op.F_ORD_LESS_THAN_EQUAL,
    Glsl.U_CLAMP: Op.U_LESS_THAN_EQUAL, Glsl.S_CLAMP: Op.S_LESS_THAN_EQUAL,
}  # fmt: skip


class Poison:
    def __init__(self, memory: Memory, known: KnownBits) -> None:
        self._memory = memory
        self._known = known

    def is_defined(self, value: Instruction, given: Instruction | None = None) -> bool:
        """Whether it is certainly no poison; with `given`, wherever that is none."""
        seen = set() if given is None else _spread_to(given)
        steps = 0
        work = [value]
        while work:
            part = work.pop()
            if part in seen or (part.is_constant and not part.operands and part.opcode != Op.UNDEF):
                continue
            seen.add(part)
            steps += 1
            if steps + len(part.operands) > _MOST_STEPS or self._may_start(part):
                return False
            if part.opcode != Op.LOAD:
                work.extend(part.operands)
        return True

    def _may_start(self, value: Instruction) -> bool:
        """Whether it can be poison though its operands are not."""
        opcode = value.opcode
        operands = value.operands
        if opcode == Op.LOAD:
            has_content = not is_own(operands[0]) or len(root_of(operands[0]).operands) > 1
            return not (has_content and self._memory.is_read_only(operands[0]))
        if value.block is None:
            if opcode == Op.SPEC_CONSTANT_OP:
                return is_shift(operands[0].number)
            return opcode == Op.UNDEF or opcode == Op.FUNCTION_PARAMETER
        if opcode == Op.PHI:
            return False
        if not can_evaluate(opcode) or opcode in _PARTIAL or is_accumulating_dot(opcode):
            return True
        if not has_only_permissions(value) and not value.has(Decoration.NO_CONTRACTION):
            return True
        if is_shift(opcode):
            return self._known.of(operands[1])[2] >= value.type.width
        if is_bit_field(opcode):
            return self._known.of(operands[-2])[2] + self._known.of(operands[-1])[2] > value.type.width
        if opcode == Op.VECTOR_SHUFFLE:
            return any([lane.number == 0xFFFFFFFF for lane in operands[2:]])
        if opcode == Glsl.SQRT:
            return not has_clear_sign(operands[0])
        if opcode == Glsl.SMOOTH_STEP:
            return not self._always(Op.F_ORD_LESS_THAN, operands[0], operands[1])
        return opcode in _CLAMPS and not self._always(_CLAMPS[opcode], operands[1], operands[2])

    def _always(self, comparison: int, low: Instruction, high: Instruction) -> bool:
        module = self._memory.module
        values: list[Value] = []
        for bound in (low, high):
            value = value_of(bound)
            if value is None:
                return False
            values.append(value)
        truths = module.vector_type(module.bool_type(), low.type.count)
        result = evaluate(comparison, truths, [low.type, high.type], values)
        return result == 1 or (isinstance(result, list) and 0 not in result)


def _spread_to(value: Instruction) -> set[Instruction]:
    """The scalars that would make `value` poison if they were."""
    found = [value] if value.type.is_scalar else []
    for part in found:
        if can_evaluate(part.opcode) and len(found) < _MOST_STEPS:
            operands = part.operands[:1] if part.opcode == Op.SELECT else part.operands
            found.extend([operand for operand in operands if operand.type.is_scalar and not operand.is_constant])
    return set(found)

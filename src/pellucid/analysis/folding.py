"""The constant that an instruction yields when all its operands are constants."""

from __future__ import annotations

from pellucid.analysis.decorations import computes_as_usual
from pellucid.analysis.float_modes import FloatModes
from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction, Type
from pellucid.semantics.constants import constant_of, value_of
from pellucid.semantics.evaluation import Family, evaluate, family_of
from pellucid.semantics.values import Value
from pellucid.spirv.opcodes import Op

# Each insertion makes a whole new constant, so filling a long array would be quadratic.
_LONGEST_REBUILT: Final = 64
_MOST_EVALUATED_MEMBERS: Final = 1 << 16


class Folder:
    def __init__(self, module: Module, modes: FloatModes) -> None:
        self.module = module
        self.modes = modes

    def may_fold(self, instruction: Instruction) -> bool:
        return instruction.annotations is None or computes_as_usual(instruction)

    def fold(self, instruction: Instruction) -> Instruction | None:
        if not self.may_fold(instruction):
            return None
        return self.compute(instruction.opcode, instruction.type, instruction.operands)

    def compute(self, opcode: int, result_type: Type, operands: list[Instruction]) -> Instruction | None:
        """None unless the operands are constants and every device would give about this answer."""
        family = family_of(opcode)
        if family == Family.NONE or self.module.is_storage_only(result_type):
            return None
        # These work on the constants themselves, which may be large or partly undefined.
        if opcode == Op.COMPOSITE_EXTRACT:
            return self._extract(operands)
        if opcode == Op.COMPOSITE_CONSTRUCT:
            return self._construct(result_type, operands)
        if opcode == Op.COMPOSITE_INSERT:
            return self._insert(operands)
        if opcode == Op.VECTOR_SHUFFLE:
            return self._shuffle(result_type, operands)
        if opcode == Op.COPY_OBJECT:
            return operands[0]
        if opcode == Op.COMPOSITE_CONSTRUCT_REPLICATE_EXT:
            is_short = 0 < result_type.count <= _LONGEST_REBUILT
            return self._construct(result_type, operands * result_type.count) if is_short else None
        if not self.modes.may_fold(opcode, result_type, operands[0].type):
            return None
        values: list[Value] = []
        for operand in operands:
            value = None if operand.type.is_aggregate and not _is_spelled_out(operand) else value_of(operand)
            if value is None:
                return None
            values.append(value)
        result = evaluate(opcode, result_type, [operand.type for operand in operands], values)
        return None if result is None else constant_of(self.module, result_type, result)

    def members(self, constant: Instruction) -> list[Instruction] | None:
        """The members of a short composite constant."""
        if not 0 < constant.type.count <= _LONGEST_REBUILT:
            return None
        members: list[Instruction] = []
        for index in range(constant.type.count):
            member = self.module.constant_member(constant, index)
            if member is None or self.module.is_storage_only(member.type):
                return None
            members.append(member)
        return members

    def _extract(self, operands: list[Instruction]) -> Instruction | None:
        constant = operands[0]
        for index in operands[1:]:
            member = self.module.constant_member(constant, index.number)
            if member is None:
                return None
            constant = member
        return constant

    def _construct(self, result_type: Type, operands: list[Instruction]) -> Instruction | None:
        members: list[Instruction] = []
        for operand in operands:
            if result_type.is_vector and operand.type.is_vector:
                members.extend(self.members(operand) or [])
            else:
                members.append(operand)
        return constant_of_members(self.module, result_type, members) if len(members) == result_type.count else None

    def _insert(self, operands: list[Instruction]) -> Instruction | None:
        levels: list[tuple[Type, list[Instruction], int]] = []
        constant = operands[1]
        for index in operands[2:]:
            members = self.members(constant)
            if members is None or index.number >= len(members):
                return None
            levels.append((constant.type, members, index.number))
            constant = members[index.number]
        constant = operands[0]
        for level_type, siblings, position in reversed(levels):
            siblings[position] = constant
            constant = self.module.composite(level_type, siblings)
        return constant

    def _shuffle(self, result_type: Type, operands: list[Instruction]) -> Instruction | None:
        first = self.members(operands[0])
        second = self.members(operands[1])
        if first is None or second is None:
            return None
        both = first + second
        lanes = [
            both[index.number] if index.number < len(both) else self.module.undefined(result_type.element)
            for index in operands[2:]
        ]
        return self._construct(result_type, lanes)


def _is_spelled_out(aggregate: Instruction) -> bool:
    """Evaluation lists every member, which for a null or repeated array may be more than an instruction can hold."""
    parts = [aggregate]
    for part in parts:
        if part.type.is_aggregate:
            if part.opcode != Op.CONSTANT_COMPOSITE or len(parts) > _MOST_EVALUATED_MEMBERS:
                return False
            parts.extend(part.operands)
    return True


def constant_of_members(module: Module, whole: Type, members: list[Instruction]) -> Instruction:
    if all([member.opcode == Op.UNDEF for member in members]):
        return module.undefined(whole)
    return module.composite(whole, members)


def constant_lanes(constant: Instruction) -> list[int]:
    """The bits of each component of a scalar or vector constant. Empty for anything else, or if any is undefined."""
    if constant.is_number:
        return [constant.number]
    if not constant.is_constant or not constant.type.is_vector:
        return []
    if constant.opcode == Op.CONSTANT_NULL:
        return [0] * constant.type.count
    lanes: list[int] = []
    for member in constant.operands:
        if not member.is_number and member.opcode != Op.CONSTANT_NULL:
            return []
        lanes.append(member.number)
    return lanes * constant.type.count if constant.opcode == Op.CONSTANT_COMPOSITE_REPLICATE_EXT else lanes


def splat_bits(constant: Instruction) -> int:
    """The bits that every component of a constant has, or -1."""
    if constant.is_number:
        return constant.number
    if not constant.is_constant:
        return -1
    lanes = constant_lanes(constant)
    for lane in lanes:
        if lane != lanes[0]:
            return -1
    return lanes[0] if lanes else -1

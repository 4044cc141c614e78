"""Finds ids that hold what a record names, when passes have replaced or erased the value itself."""

from __future__ import annotations

from pellucid.analysis.resources import holds_handle, is_handle
from pellucid.hints import Final
from pellucid.ir.debug import current
from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction, Type
from pellucid.spirv.opcodes import Op

_LONGEST_CHAIN: Final = 64  # Of inserts and extracts to look through, so that wide composites stay linear.


class Recovery:
    def __init__(self, module: Module) -> None:
        self.module = module
        self._extracts: dict[Instruction, dict[int, Instruction]] = {}
        self._budget = 0

    def resolve(self, value: Instruction | None) -> Instruction | None:
        """The value that is equal to this one and most likely to be alive."""
        self._budget = _LONGEST_CHAIN
        return self._resolve(value)

    def member(self, value: Instruction | None, index: int) -> Instruction | None:
        self._budget = _LONGEST_CHAIN
        return self._member(value, index)

    def _resolve(self, value: Instruction | None) -> Instruction | None:
        if value is None:
            return None
        value = current(value)
        # A record would keep a null resource alive, and Vulkan allows no such constant.
        if value.opcode == Op.UNDEF or (value.is_constant and is_handle(value.type)):
            return None
        if not value.erased or not value.operands:
            return value
        self._budget -= 1
        if self._budget < 0:
            return None
        if value.opcode == Op.COPY_OBJECT:
            return self._resolve(value.operands[0])
        if value.opcode == Op.COMPOSITE_EXTRACT:
            part = self._resolve(value.operands[0])
            for index in value.operands[1:]:
                part = self._member(part, index.number)
            return part
        return value

    def _member(self, value: Instruction | None, index: int) -> Instruction | None:
        self._budget -= 1
        if value is None or self._budget < 0 or index >= value.type.count:
            return None
        if value.block is None and value.opcode != Op.FUNCTION_PARAMETER and not value.erased:
            return self._resolve(self.module.constant_member(value, index))
        part = self._from_operands(value, index) if value.operands else None
        if (part is None or part.erased) and not value.erased:
            return self._extracts_of(value).get(index) or part
        return part

    def _from_operands(self, value: Instruction, index: int) -> Instruction | None:
        operands = value.operands
        if value.opcode == Op.COMPOSITE_CONSTRUCT:
            if len(operands) == value.type.count:
                return self._resolve(operands[index])
            for operand in operands:
                if index < max(operand.type.count, 1):
                    part = self._resolve(operand)
                    return self._member(part, index) if operand.type.is_vector else part
                index -= max(operand.type.count, 1)
        elif value.opcode == Op.COMPOSITE_INSERT:
            if operands[2].number != index:
                return self._member(self._resolve(operands[1]), index)
            if len(operands) == 3:
                return self._resolve(operands[0])
            return self._insert_into_member(value, index)
        elif value.opcode == Op.VECTOR_SHUFFLE:
            lane = operands[2 + index].number
            first_count = operands[0].type.count
            if lane < first_count:
                return self._member(self._resolve(operands[0]), lane)
            return self._member(self._resolve(operands[1]), lane - first_count)
        return None

    def _insert_into_member(self, insert: Instruction, index: int) -> Instruction:
        member_type = insert.type.member(index)
        base = self._member(self._resolve(insert.operands[1]), index) or self.module.undefined(member_type)
        inner = Instruction(Op.COMPOSITE_INSERT, member_type, [insert.operands[0], base, *insert.operands[3:]])
        inner.erased = True
        return inner

    def _extracts_of(self, value: Instruction) -> dict[int, Instruction]:
        extracts = self._extracts.get(value)
        if extracts is None:
            extracts = self._extracts[value] = {}
            for user in value.users():
                if user.opcode == Op.COMPOSITE_EXTRACT and len(user.operands) == 2:
                    known = extracts.get(user.operands[1].number)
                    if known is None or user.position < known.position:
                        extracts[user.operands[1].number] = user
        return extracts


def is_known_in_part(value: Instruction) -> bool:
    """Whether the value cannot be shown whole, though some of its members might."""
    if value.erased:
        opcode = value.opcode
        is_composed = opcode == Op.COMPOSITE_CONSTRUCT or opcode == Op.COMPOSITE_INSERT or opcode == Op.VECTOR_SHUFFLE
        return is_composed and bool(value.operands) and _is_worth_listing(value.type, len(value.operands))
    if value.is_constant and holds_handle(value.type):
        return True
    return value.opcode == Op.CONSTANT_COMPOSITE and any(member.opcode == Op.UNDEF for member in value.operands)


def _is_worth_listing(composite: Type, operand_count: int) -> bool:
    return 0 < composite.count <= max(operand_count, _LONGEST_CHAIN)

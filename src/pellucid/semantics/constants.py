"""Between constant instructions and values. Types nest as deep as the input likes, so nothing here recurses."""

from __future__ import annotations

from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction, Pseudo, Type
from pellucid.semantics.values import Value, as_members
from pellucid.spirv.opcodes import Op


def value_of(constant: Instruction) -> Value | None:
    """The value of a constant or a literal. None for anything else, and if any part is undefined or a pointer."""
    if constant.is_number or constant.opcode == Pseudo.LITERAL:
        return constant.number
    holder: list[Value] = []
    pending = [(constant, holder)]
    while pending:
        item, siblings = pending.pop()
        value: Value | None
        if item.is_number:
            value = item.number
        elif item.opcode == Op.CONSTANT_NULL:
            value = zero_of(item.type)
        else:
            operands = item.operands
            if item.opcode == Op.CONSTANT_COMPOSITE_REPLICATE_EXT:
                operands = operands * item.type.count
            elif item.opcode != Op.CONSTANT_COMPOSITE:
                return None
            if len(operands) != item.type.count:
                return None
            members: list[Value] = []
            for operand in reversed(operands):
                pending.append((operand, members))
            value = members
        if value is None:
            return None
        siblings.append(value)
    return holder[0]


def zero_of(value_type: Type) -> Value | None:
    """The value with no bit set. None for a type that is not made of a known number of scalars."""
    zeros: dict[Type, Value] = {}
    pending = [value_type]
    while pending:
        current = pending[-1]
        if current.is_scalar:
            zeros[pending.pop()] = 0
            continue
        is_struct = current.opcode == Op.TYPE_STRUCT
        if not is_struct and current.count <= 0:
            return None
        missing = [part for part in (current.members if is_struct else [current.element]) if part not in zeros]
        if missing:
            pending.extend(missing)
        elif is_struct:
            zeros[pending.pop()] = [zeros[member] for member in current.members]
        else:
            zeros[pending.pop()] = [zeros[current.element]] * current.count
    return zeros[value_type]


def constant_of(module: Module, value_type: Type, value: Value) -> Instruction:
    if isinstance(value, int):
        return module.scalar(value_type, value)
    outer: list[tuple[Type, list[Value], list[Instruction]]] = []
    members = value
    built: list[Instruction] = []
    while True:
        if len(built) < len(members):
            member = members[len(built)]
            member_type = value_type.member(len(built))
            if isinstance(member, int):
                built.append(module.scalar(member_type, member))
            else:
                outer.append((value_type, members, built))
                value_type = member_type
                members = as_members(member)
                built = []
            continue
        constant = module.composite(value_type, built)
        if not outer:
            return constant
        value_type, members, built = outer.pop()
        built.append(constant)

"""Instructions that only move members about, whatever their type."""

from __future__ import annotations

from pellucid.ir.nodes import Type
from pellucid.semantics.values import Caveats, Value, as_bits, as_members, lanes_of
from pellucid.spirv.opcodes import Op


def rearrange(opcode: int, result_type: Type, values: list[Value], caveats: Caveats) -> Value | None:
    first = values[0] if values else values
    if opcode == Op.COMPOSITE_EXTRACT:
        for position in range(1, len(values)):
            first = _member(first, as_bits(values[position]), caveats)
        return first
    if opcode == Op.COMPOSITE_CONSTRUCT:
        if result_type.is_vector:
            return [lane for value in values for lane in lanes_of(value)]
        return list(values) if len(values) == result_type.count else None
    if opcode == Op.VECTOR_SHUFFLE:
        both = as_members(first) + as_members(values[1])
        return [_member(both, as_bits(index), caveats) for index in values[2:]]
    if opcode == Op.COMPOSITE_INSERT:
        return _insert(values[1], values[2:], first, caveats)
    if opcode == Op.SELECT:
        if isinstance(first, int):
            return values[1] if first else values[2]
        return [as_members(values[1] if truth else values[2])[index] for index, truth in enumerate(first)]
    if opcode == Op.VECTOR_EXTRACT_DYNAMIC:
        return _member(first, as_bits(values[1]), caveats)
    if opcode == Op.VECTOR_INSERT_DYNAMIC:
        return _insert(first, values[2:], values[1], caveats)
    if opcode == Op.COMPOSITE_CONSTRUCT_REPLICATE_EXT:
        return [first] * result_type.count if result_type.count >= 0 else None
    if opcode == Op.TRANSPOSE:
        columns = [as_members(column) for column in as_members(first)]
        return [[column[row] for column in columns] for row in range(len(columns[0]))]
    if opcode == Op.ANY:
        return int(1 in as_members(first))
    if opcode == Op.ALL:
        return int(0 not in as_members(first))
    return first  # The copies.


def _member(composite: Value, index: int, caveats: Caveats) -> Value:
    members = as_members(composite)
    if index >= len(members):
        caveats.undefined = "a component that the vector does not have"
        return members[0]
    return members[index]


def _insert(composite: Value, path: list[Value], member: Value, caveats: Caveats) -> Value:
    holder = [composite]
    parent = holder
    position = 0
    for index in path:
        copy = list(as_members(parent[position]))
        parent[position] = copy
        parent = copy
        position = as_bits(index)
        if position >= len(parent):
            caveats.undefined = "a component that the vector does not have"
            return composite
    parent[position] = member
    return holder[0]

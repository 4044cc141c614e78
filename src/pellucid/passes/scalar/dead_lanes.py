"""Stops computing the components of vectors, and the members of small aggregates, that nothing uses."""

from __future__ import annotations

from pellucid.analysis.effects import PURE, effects_of_opcode
from pellucid.analysis.flow import instructions_of
from pellucid.editing.editor import Editor
from pellucid.editing.unused import discard_if_unused
from pellucid.hints import Final
from pellucid.ir.nodes import Function, Instruction
from pellucid.passes.scalar.composites import is_lane_wise
from pellucid.spirv.kinds import has_fixed_members
from pellucid.spirv.opcodes import Op

_MOST_LANES: Final = 60


def remove_dead_lanes(editor: Editor, function: Function) -> None:
    """Skips inserts of unused lanes, and feeds undefined values to constructs and shuffles in their place.

    Debug info: a value that changes is no longer shown whole, only the lanes that are still at hand.
    """
    _remove(editor, function, False)


def remove_dead_inserts(editor: Editor, function: Function) -> None:
    """Also follows inserts into nested members."""
    for insert in reversed(instructions_of(function)):
        if insert.opcode == Op.COMPOSITE_INSERT and len(insert.operands) > 3 and not insert.erased:
            _skip_if_buried(editor, insert)
    _remove(editor, function, True)


def _remove(editor: Editor, function: Function, only_inserts: bool) -> None:
    code = instructions_of(function)
    composites = [instruction for instruction in code if _is_tracked(instruction)]
    if not any(has_fixed_members(composite.opcode) for composite in composites):
        return
    used = dict.fromkeys(composites, 0)  # The lanes that something uses, as a mask.
    _find_used_lanes(code, used)
    wasteful = [
        composite
        for composite in composites
        if used[composite]
        and _dead_operands(composite, used[composite])
        and (composite.opcode == Op.COMPOSITE_INSERT or not only_inserts)
    ]
    changing = _reached_from(wasteful, used)
    twins: dict[Instruction, Instruction] = {}
    for composite in reversed(composites):
        if composite in changing:
            twins[composite] = editor.disown(composite, 0 if has_fixed_members(composite.opcode) else used[composite])
    dropped: list[Instruction] = []
    for composite in wasteful:
        twin = twins.get(composite, composite)
        for index in _dead_operands(twin, used[composite]):
            dropped.append(twin.operands[index])
            if twin.opcode == Op.COMPOSITE_INSERT and index == 0:
                editor.replace(twin, twin.operands[1])
                break
            editor.set_operand(twin, index, editor.module.undefined(twin.operands[index].type))
    for value in [twins.get(composite, composite) for composite in composites] + dropped:
        discard_if_unused(editor, value)


def _skip_if_buried(editor: Editor, insert: Instruction) -> None:
    """Skips an insert below the top level if later inserts cover it, and extracts look elsewhere."""
    path = insert.operands[2:]
    carriers = [insert]
    for carrier in carriers:
        for user in carrier.users():
            if user.opcode == Op.COMPOSITE_EXTRACT and not _overlap(path, user.operands[1:]):
                continue
            if user.opcode != Op.COMPOSITE_INSERT or user.operands[0] is carrier or len(carriers) > _MOST_LANES:
                return
            if len(user.operands) > len(insert.operands) or not _overlap(path, user.operands[2:]):
                carriers.append(user)
    for carrier in reversed(carriers[1:]):
        editor.disown(carrier)
    twin = editor.disown(insert)
    editor.replace(twin, twin.operands[1])


def _overlap(first: list[Instruction], second: list[Instruction]) -> bool:
    return all(first[at].number == second[at].number for at in range(min(len(first), len(second))))


def _is_tracked(instruction: Instruction) -> bool:
    opcode = instruction.opcode
    if not 1 < instruction.type.count <= _MOST_LANES or instruction.type is instruction:
        return False
    if opcode == Op.PHI or opcode == Op.COMPOSITE_CONSTRUCT or opcode == Op.COMPOSITE_INSERT:
        return True
    if opcode == Op.VECTOR_SHUFFLE:
        return all(0 < operand.type.count <= _MOST_LANES for operand in instruction.operands[:2])
    return instruction.type.is_vector and is_lane_wise(instruction) and effects_of_opcode(opcode) == PURE


def _all_lanes(value: Instruction) -> int:
    return (1 << min(max(value.type.count, 1), _MOST_LANES)) - 1


def _find_used_lanes(code: list[Instruction], used: dict[Instruction, int]) -> None:
    work = [instruction for instruction in code if instruction.type.count < 2 or instruction not in used]
    while work:
        user = work.pop()
        for index in range(len(user.operands)):
            operand = user.operands[index]
            if operand.type.count > 1 and operand in used:
                if user in used:
                    lanes = _lanes_used(user, used[user], index)
                else:
                    lanes = 1 << user.operands[1].number if user.opcode == Op.COMPOSITE_EXTRACT else _all_lanes(operand)
                if lanes & ~used[operand]:
                    used[operand] |= lanes
                    work.append(operand)


def _lanes_used(user: Instruction, used: int, index: int) -> int:
    """Which lanes of one operand the used lanes of `user` come from."""
    operands = user.operands
    operand = operands[index]
    if user.opcode == Op.COMPOSITE_INSERT:
        lane = 1 << operands[2].number
        if index == 0:
            return _all_lanes(operand) if used & lane else 0
        return used & ~lane if len(operands) == 3 else used
    if user.opcode == Op.VECTOR_SHUFFLE:
        start = operands[0].type.count if index else 0
        found = 0
        for at in range(user.type.count):
            picked = operands[2 + at].number - start
            if used >> at & 1 and 0 <= picked < operand.type.count:
                found |= 1 << picked
        return found
    if user.opcode == Op.COMPOSITE_CONSTRUCT:
        if not user.type.is_vector:
            return _all_lanes(operand) if used >> index & 1 else 0
        return used >> sum([max(part.type.count, 1) for part in operands[:index]]) & _all_lanes(operand)
    return used


def _dead_operands(composite: Instruction, used: int) -> list[int]:
    if not has_fixed_members(composite.opcode):
        return []
    count = len(composite.operands) if composite.opcode == Op.COMPOSITE_CONSTRUCT else 2
    operands = composite.operands
    is_self_shuffle = composite.opcode == Op.VECTOR_SHUFFLE and operands[0] is operands[1]
    return [
        index
        for index in range(0 if is_self_shuffle else count)
        if not _lanes_used(composite, used, index)
        and (operands[index].block is not None or (index == 0 and composite.opcode == Op.COMPOSITE_INSERT))
    ]


def _reached_from(wasteful: list[Instruction], used: dict[Instruction, int]) -> set[Instruction]:
    """The values that change in some lane. One whose lanes are all used cannot."""
    changing: set[Instruction] = set()
    work = list(wasteful)
    while work:
        value = work.pop()
        if value in used and value not in changing and used[value] != _all_lanes(value):
            changing.add(value)
            work.extend(value.users())
    return changing

"""Simplifies chains of extract, insert, shuffle and construct."""

from __future__ import annotations

from pellucid.analysis.folding import constant_of_members
from pellucid.editing.editor import Editor
from pellucid.hints import Final
from pellucid.ir.nodes import Instruction, Pseudo, Type
from pellucid.passes.scalar.lanes import is_shuffle_of_known_lanes, rebuild_vector
from pellucid.spirv.kinds import has_fixed_members, works_lane_by_lane
from pellucid.spirv.layout import instruction_class
from pellucid.spirv.opcodes import Op

_LONGEST_CHAIN: Final = 256  # Of inserts to look through.
_MOST_REBUILT_MEMBERS: Final = 16


def simplify_composite(editor: Editor, instruction: Instruction) -> Instruction | None:
    """An equal value, or the instruction itself if it was rewritten, or None."""
    opcode = instruction.opcode
    operands = instruction.operands
    if opcode == Op.COMPOSITE_EXTRACT:
        return _extract(editor, instruction)
    if opcode == Op.COPY_OBJECT:
        if operands[0].opcode == Op.SAMPLED_IMAGE and not all(_only_reads(user) for user in instruction.users()):
            return None
        return operands[0] if operands[0].type is instruction.type else None
    if opcode == Op.VECTOR_EXTRACT_DYNAMIC or opcode == Op.VECTOR_INSERT_DYNAMIC:
        index = operands[-1]
        if index.opcode != Op.CONSTANT or index.number >= operands[0].type.count:
            return None
        lane = editor.module.literal(index.number)
        if opcode == Op.VECTOR_EXTRACT_DYNAMIC:
            editor.rewrite(instruction, Op.COMPOSITE_EXTRACT, [operands[0], lane])
        else:
            editor.rewrite(instruction, Op.COMPOSITE_INSERT, [operands[1], operands[0], lane])
        return instruction
    if instruction.type.is_vector:
        return rebuild_vector(editor, instruction)
    if opcode == Op.COMPOSITE_CONSTRUCT:
        return _construct(editor, instruction)
    return _insert(editor, instruction) if opcode == Op.COMPOSITE_INSERT else None


def _only_reads(user: Instruction) -> bool:
    """A copy of an OpSampledImage may also be stored, merged or passed to a function. The original may not."""
    return user.opcode == Op.COPY_OBJECT or user.opcode == Pseudo.KEEP or instruction_class(user.opcode) == "Image"


def _extract(editor: Editor, extract: Instruction) -> Instruction | None:
    source = extract.operands[0]
    opcode = source.opcode
    if not (source.block is None or has_fixed_members(opcode) or opcode == Op.COPY_LOGICAL):
        return _compute_one_lane(editor, extract) if source.use_count == 1 and source.type.is_vector else None
    module = editor.module
    path = [index.number for index in extract.operands[1:]]
    source = origin_of_member(editor, source, path, extract.type, False)
    if not path:
        return source if source.type is extract.type else None
    if source is extract.operands[0]:
        return None
    editor.rewrite(extract, Op.COMPOSITE_EXTRACT, [source, *[module.literal(index) for index in path]])
    return extract


def origin_of_member(
    editor: Editor, source: Instruction, path: list[int], member_type: Type, is_thorough: bool = True
) -> Instruction:
    """The earliest value that holds the member of `source` at `path`. Changes `path` to lead there in that value.

    Unless it `is_thorough`, it stops at a value that is the member itself.
    """
    for _ in range(_LONGEST_CHAIN):
        is_inside = len(path) > 0 or (is_thorough and source.opcode == Op.COMPOSITE_EXTRACT)
        inner = _look_inside(editor, member_type, source, path) if is_inside else None
        if inner is None:
            break
        source = inner
    return source


def _look_inside(editor: Editor, member_type: Type, source: Instruction, path: list[int]) -> Instruction | None:
    """Where the member at `path` comes from. Changes `path` to match."""
    opcode = source.opcode
    operands = source.operands
    if opcode == Op.COMPOSITE_INSERT:
        depth = len(operands) - 2
        for at in range(min(depth, len(path))):
            if operands[2 + at].number != path[at]:
                return operands[1]
        if depth > len(path):
            return None
        del path[:depth]
        return operands[0]
    if opcode == Op.COMPOSITE_EXTRACT:
        path[:0] = [index.number for index in operands[1:]]
        return operands[0]
    if source.type.count <= 0:
        return None
    if opcode == Op.COMPOSITE_CONSTRUCT:
        if len(operands) == source.type.count:
            return operands[path.pop(0)]
        for part in operands:
            if path[0] < max(part.type.count, 1):
                if not part.type.is_vector:
                    path.pop(0)
                return part
            path[0] -= max(part.type.count, 1)
    if is_shuffle_of_known_lanes(source):
        lane = operands[2 + path[0]].number
        first_count = operands[0].type.count
        if lane >= first_count + operands[1].type.count:
            path.pop(0)
            return editor.module.undefined(member_type)
        path[0] = lane if lane < first_count else lane - first_count
        return operands[0 if lane < first_count else 1]
    if opcode == Op.COPY_LOGICAL:
        return None if member_type.is_aggregate else operands[0]
    member = editor.module.constant_member(source, path[0])
    if member is not None:
        path.pop(0)
    return member


def is_lane_wise(instruction: Instruction) -> bool:
    """Whether each component of a vector result depends on just that component of each vector operand."""
    opcode = instruction.opcode
    if opcode == Op.BITCAST:
        return instruction.operands[0].type.count == instruction.type.count
    return works_lane_by_lane(opcode)


def _compute_one_lane(editor: Editor, extract: Instruction) -> Instruction | None:
    """One lane of a vector operation that has no other use, if that takes no more instructions."""
    source = extract.operands[0]
    if not is_lane_wise(source) or source.block is not extract.block or not editor.floats.may_reshape(source):
        return None
    vectors = [operand for operand in source.operands if operand.type.is_vector]
    if any(editor.module.is_storage_only(vector.type) for vector in vectors):
        return None
    if sum(1 for vector in vectors if not vector.is_constant and vector.opcode != Op.COMPOSITE_CONSTRUCT) > 1:
        return None
    lane = extract.operands[1]
    operands = [
        editor.insert(source, Op.COMPOSITE_EXTRACT, operand.type.element, [operand, lane])
        if operand.type.is_vector
        else operand
        for operand in source.operands
    ]
    opcode = Op.F_MUL if source.opcode == Op.VECTOR_TIMES_SCALAR else source.opcode
    return editor.derive(editor.insert(source, opcode, extract.type, operands), [source])


def _construct(editor: Editor, construct: Instruction) -> Instruction | None:
    parts = construct.operands
    if len(parts) != construct.type.count or not parts:
        return None
    if all(part.is_constant for part in parts):
        return constant_of_members(editor.module, construct.type, list(parts))
    first = parts[0]
    if first.opcode != Op.COMPOSITE_EXTRACT:
        return None
    prefix = first.operands[:-1]
    for index, part in enumerate(parts):
        if part.opcode != Op.COMPOSITE_EXTRACT or part.operands[-1].number != index or part.operands[:-1] != prefix:
            return None
    whole = prefix[0].type
    for literal in prefix[1:]:
        whole = whole.member(literal.number)
    if whole is not construct.type:
        return None
    if len(prefix) == 1:
        return prefix[0]
    editor.rewrite(construct, Op.COMPOSITE_EXTRACT, prefix)
    return construct


def _insert(editor: Editor, insert: Instruction) -> Instruction | None:
    operands = insert.operands
    part = operands[0]
    base = operands[1]
    if part.opcode == Op.COMPOSITE_EXTRACT and part.operands == operands[1:]:
        return base
    if base.opcode == Op.COMPOSITE_INSERT and base.operands[2 : len(operands)] == operands[2:]:
        editor.set_operand(insert, 1, base.operands[1])
        return insert
    count = insert.type.count
    if len(operands) > 3 or not 0 < count <= _MOST_REBUILT_MEMBERS:
        return None
    found: dict[int, Instruction] = {operands[2].number: part}
    while base.opcode == Op.COMPOSITE_INSERT and len(base.operands) == 3 and len(found) < count:
        if base.operands[2].number in found:
            return None
        found[base.operands[2].number] = base.operands[0]
        base = base.operands[1]
    members: list[Instruction] = []
    for index in range(count):
        member = found.get(index)
        if member is None:
            member = (
                base.operands[index]
                if base.opcode == Op.COMPOSITE_CONSTRUCT
                else editor.module.constant_member(base, index)
            )
        if member is None:
            return None
        members.append(member)
    editor.rewrite(insert, Op.COMPOSITE_CONSTRUCT, members)
    return insert

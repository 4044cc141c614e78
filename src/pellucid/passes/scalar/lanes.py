"""Rebuilds a vector from where its lanes first come from, so that the steps in between fall out of use."""

from __future__ import annotations

from pellucid.analysis.folding import constant_of_members
from pellucid.editing.editor import Editor
from pellucid.hints import Final
from pellucid.ir.nodes import Instruction, Type
from pellucid.spirv.kinds import has_fixed_members
from pellucid.spirv.opcodes import Op

_DEEPEST: Final = 12


class _Lane:
    def __init__(self) -> None:
        self.scalar: Instruction | None = None  # A scalar that holds it.
        self.vector: Instruction | None = None  # The earliest vector that holds it, at `index`.
        self.index = 0


def is_shuffle_of_known_lanes(value: Instruction) -> bool:
    """An operand may also be a long vector, whose size a specialization constant can set."""
    return value.opcode == Op.VECTOR_SHUFFLE and value.operands[0].type.is_vector and value.operands[1].type.is_vector


def rebuild_vector(editor: Editor, instruction: Instruction) -> Instruction | None:
    """For a shuffle, construct or insert: an equal value, or itself if it was rewritten, or None."""
    result = instruction.type
    if instruction.opcode == Op.VECTOR_SHUFFLE and not is_shuffle_of_known_lanes(instruction):
        return None
    if not any(operand.is_constant or has_fixed_members(operand.opcode) for operand in instruction.operands):
        return None
    lanes = [_trace(editor, instruction, index) for index in range(result.count)]
    scalars = [lane.scalar for lane in lanes if lane.scalar is not None]
    if len(scalars) == len(lanes) and all(scalar.is_constant for scalar in scalars):
        return constant_of_members(editor.module, result, scalars)
    opcode = Op.VECTOR_SHUFFLE
    operands = _as_shuffle(editor, result, lanes)
    if operands is None:
        opcode = Op.COMPOSITE_CONSTRUCT
        operands = _as_construct(lanes)
    elif operands[0].type is result and all(operands[2 + at].number == at for at in range(result.count)):
        return operands[0]
    if operands is None:
        return _skip_overwritten(editor, instruction)
    if opcode == instruction.opcode and operands == instruction.operands:
        return None
    editor.rewrite(instruction, opcode, operands)
    return instruction


def _trace(editor: Editor, vector: Instruction, index: int) -> _Lane:
    lane = _Lane()
    for _ in range(_DEEPEST):
        operands = vector.operands
        opcode = vector.opcode
        scalar: Instruction | None = None
        if is_shuffle_of_known_lanes(vector):
            index = operands[2 + index].number
            first_count = operands[0].type.count
            if index >= first_count + operands[1].type.count:
                scalar = editor.module.undefined(vector.type.element)
            elif index < first_count:
                vector = operands[0]
            else:
                vector = operands[1]
                index -= first_count
        elif opcode == Op.COMPOSITE_INSERT:
            if operands[2].number == index:
                scalar = operands[0]
            else:
                vector = operands[1]
        elif opcode == Op.COMPOSITE_CONSTRUCT:
            for part in operands:
                if index < max(part.type.count, 1):
                    if part.type.is_vector:
                        vector = part
                    else:
                        scalar = part
                    break
                index -= max(part.type.count, 1)
        else:
            scalar = editor.module.constant_member(vector, index)
            if scalar is None:
                break
        if scalar is not None:
            lane.scalar = scalar
            if (
                scalar.opcode != Op.COMPOSITE_EXTRACT
                or len(scalar.operands) != 2
                or not scalar.operands[0].type.is_vector
            ):
                return lane
            vector = scalar.operands[0]
            index = scalar.operands[1].number
    lane.vector = vector
    lane.index = index
    return lane


def _as_shuffle(editor: Editor, result: Type, lanes: list[_Lane]) -> list[Instruction] | None:
    sources: list[Instruction] = []
    constants: list[Instruction] = []
    for lane in lanes:
        if lane.vector is not None:
            if lane.vector not in sources:
                sources.append(lane.vector)
        elif lane.scalar is None or not lane.scalar.is_constant:
            return None
        elif lane.scalar.opcode != Op.UNDEF:
            constants.append(lane.scalar)
    if not sources or len(sources) + int(bool(constants)) > 2:
        return None
    if constants:
        sources.append(editor.module.composite(result, constants + [constants[0]] * (result.count - len(constants))))
    first_count = sources[0].type.count
    operands = [sources[0], sources[-1]]
    for at, lane in enumerate(lanes):
        if lane.vector is not None:
            picked = lane.index if lane.vector is sources[0] else first_count + lane.index
        elif lane.scalar is not None and lane.scalar.opcode != Op.UNDEF:
            picked = first_count + constants.index(lane.scalar)
        else:
            picked = at if at < first_count else 0  # Any lane will do for an undefined one.
        operands.append(editor.module.literal(picked))
    return operands


def _as_construct(lanes: list[_Lane]) -> list[Instruction] | None:
    parts: list[Instruction] = []
    at = 0
    while at < len(lanes):
        vector = lanes[at].vector
        scalar = lanes[at].scalar
        count = 0 if vector is None else vector.type.count
        if vector is not None and at + count <= len(lanes) and _is_whole_run(lanes, at, vector):
            parts.append(vector)
            at += count
        elif scalar is not None:
            parts.append(scalar)
            at += 1
        else:
            return None
    return parts


def _is_whole_run(lanes: list[_Lane], start: int, vector: Instruction) -> bool:
    return all(lanes[start + at].vector is vector and lanes[start + at].index == at for at in range(vector.type.count))


def _skip_overwritten(editor: Editor, insert: Instruction) -> Instruction | None:
    base = insert.operands[1] if insert.opcode == Op.COMPOSITE_INSERT else None
    if base is None or base.opcode != Op.COMPOSITE_INSERT or base.operands[2] is not insert.operands[2]:
        return None
    editor.set_operand(insert, 1, base.operands[1])
    return insert

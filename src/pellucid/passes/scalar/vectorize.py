"""Turns the same scalar work on each component of a vector into vector work, where that takes fewer instructions.

`vec2(a.x * k + 1.0, a.y * k + 2.0)` becomes `a * k + vec2(1.0, 2.0)`. Each component is computed as it was before.
"""

from __future__ import annotations

from pellucid.analysis.decorations import has_only_permissions
from pellucid.analysis.flow import instructions_of
from pellucid.editing.editor import Editor
from pellucid.editing.unused import discard_if_unused
from pellucid.hints import Final
from pellucid.ir.nodes import Function, Instruction
from pellucid.passes.scalar.splats import may_pad, neutral_bits, serves_only, stays_whole
from pellucid.semantics.evaluation import is_componentwise
from pellucid.spirv.kinds import is_bit_field
from pellucid.spirv.opcodes import Op

_DEPTH: Final = 8
_AS_IT_IS: Final = 0  # In place of an opcode: `parts[0]` is the value.


class _Plan:
    """One way to get a vector of the scalars in `lanes`. `cost` is the instructions added, less those freed."""

    def __init__(self, opcode: int, lanes: list[Instruction], parts: list[Instruction], cost: int) -> None:
        self.opcode = opcode
        self.lanes = lanes
        self.parts = parts
        self.inputs: list[_Plan] = []  # For arithmetic, in place of `parts`.
        self.cost = cost
        self.value: Instruction | None = None


def vectorize_components(editor: Editor, function: Function) -> None:
    """Requires: values are numbered. Before that, a scalar that is shared looks as if it could be freed.

    Debug info: the vector work takes the line of what it feeds. Scalars that it replaces become unavailable.
    """
    for instruction in instructions_of(function):
        if instruction.erased or not instruction.use_count:
            continue
        operands = instruction.operands
        if instruction.opcode == Op.COMPOSITE_CONSTRUCT:
            vector = _vectorize(editor, instruction)
            if vector is not None and vector is not instruction:
                editor.replace(instruction, vector)
        elif (
            instruction.type.is_scalar
            and len(operands) > 1
            and not (operands[0].is_constant or operands[1].is_constant)
        ):
            _vectorize_operands(editor, instruction)
        if instruction.erased or instruction.operands is not operands:
            for operand in operands:
                discard_if_unused(editor, operand)


def _vectorize(editor: Editor, construct: Instruction) -> Instruction | None:
    """The vector that replaces `construct`, or `construct` itself if only some of its operands were joined."""
    operands = construct.operands
    if not construct.type.is_vector or construct.type.count > 4 or not has_only_permissions(construct):
        return None
    for start in range(len(operands) - 1):
        end = start + 1
        while end < len(operands) and operands[end].opcode == operands[start].opcode:
            end += 1
        if end - start < 2 or not _can_widen(operands[start]):
            continue
        if not stays_whole(construct):
            return None
        plan = _plan(editor, operands[start:end], [construct] * (end - start), _DEPTH)
        is_whole = end - start == len(operands)
        if plan.inputs and plan.cost < int(is_whole):
            vector = _build(editor, plan, construct)
            if is_whole:
                return vector
            editor.rewrite(construct, Op.COMPOSITE_CONSTRUCT, operands[:start] + [vector] + operands[end:])
            return construct
    if len(operands) == construct.type.count and editor.floats.may_pad(construct.type) and stays_whole(construct):
        padded = _plan_padded(editor, construct)
        if padded is not None and padded.cost < 1:
            return _build(editor, padded, construct)
    return None


def _vectorize_operands(editor: Editor, instruction: Instruction) -> None:
    """The same for the terms of a scalar chain, such as `a.x * b.x + a.y * b.y` or `p.x < 0.0 || p.y < 0.0`.

    The chain itself keeps its order. Requires: at least two operands.
    """
    opcode = instruction.opcode
    last = instruction.operands[1]
    if last.use_count != 1 or not _can_widen(last) or not _can_widen(instruction) or opcode == Op.SELECT:
        return
    links = [instruction]
    while len(links) < 3 and _continues_chain(links[0].operands[0], links[0]):
        links.insert(0, links[0].operands[0])
    if links[0].operands[0].opcode != last.opcode:
        return
    if len(links) < 3 and instruction.use_count == 1 and _continues_chain(instruction, instruction.users()[0]):
        return  # The next link sees more terms.
    lanes = [links[0].operands[0]] + [link.operands[1] for link in links]
    if any([lane.type is not last.type or lane in instruction.operands[2:] for lane in lanes]):
        return
    plan = _plan(editor, lanes, [links[0]] + links, _DEPTH)
    is_reduction = opcode == Op.LOGICAL_AND or opcode == Op.LOGICAL_OR
    if not plan.inputs or plan.cost + (1 - len(links) if is_reduction else len(lanes)) >= 0:
        return
    vector = _build(editor, plan, instruction)
    if is_reduction:
        editor.rewrite(instruction, Op.ALL if opcode == Op.LOGICAL_AND else Op.ANY, [vector])
        return
    terms = [
        editor.insert(instruction, Op.COMPOSITE_EXTRACT, last.type, [vector, editor.module.literal(index)])
        for index in range(len(lanes))
    ]
    total = terms[0]
    for index in range(len(links) - 1):
        total = editor.insert(instruction, opcode, links[index].type, [total, terms[index + 1]])
        editor.derive(total, [links[index]])
    editor.rewrite(instruction, opcode, [total, terms[-1]] + instruction.operands[2:])


def _continues_chain(inner: Instruction, outer: Instruction) -> bool:
    if inner.opcode != outer.opcode or len(inner.operands) != 2 or outer.operands[0] is not inner:
        return False
    is_alike = (
        inner.operands[1].opcode == outer.operands[1].opcode
        and has_only_permissions(inner)
        and has_only_permissions(outer)
    )
    return is_alike and inner.use_count == 1 and inner.block is outer.block


def _can_widen(scalar: Instruction) -> bool:
    opcode = scalar.opcode
    if not scalar.type.is_scalar or not has_only_permissions(scalar):
        return False
    if opcode == Op.BITCAST:
        return scalar.operands[0].type.is_scalar
    # The offset and the size of a bit field are scalars even for a vector.
    is_field = is_bit_field(opcode)
    return opcode == Op.SELECT or (is_componentwise(opcode) and not is_field)


def _plan(editor: Editor, lanes: list[Instruction], users: list[Instruction], depth: int) -> _Plan:
    if all([lane.is_constant for lane in lanes]):
        return _Plan(Op.CONSTANT_COMPOSITE, lanes, lanes, 0)
    freed = [lane for lane, user in zip(lanes, users) if serves_only(lane, user) and lanes.count(lane) == 1]
    plan = _plan_shuffle(editor, lanes, len(freed))
    if plan is None and depth > 0 and len(freed) == len(lanes):
        plan = _plan_arithmetic(editor, lanes, depth)
    return plan if plan is not None and plan.cost < 1 else _Plan(Op.COMPOSITE_CONSTRUCT, lanes, list(lanes), 1)


def _plan_shuffle(editor: Editor, lanes: list[Instruction], freed: int) -> _Plan | None:
    sources: list[Instruction] = []
    indices: list[int] = []
    for lane in lanes:
        if lane.opcode != Op.COMPOSITE_EXTRACT or not lane.operands[0].type.is_vector or not has_only_permissions(lane):
            return None
        source = lane.operands[0]
        if source not in sources:
            sources.append(source)
        indices.append(lane.operands[1].number + (0 if source is sources[0] else sources[0].type.count))
    if len(sources) > 2:
        return None
    if len(sources) == 1 and indices == list(range(sources[0].type.count)):
        return _Plan(_AS_IT_IS, lanes, sources, -freed)
    parts = [sources[0], sources[-1]] + [editor.module.literal(index) for index in indices]
    return _Plan(Op.VECTOR_SHUFFLE, lanes, parts, 1 - freed)


def _plan_arithmetic(editor: Editor, lanes: list[Instruction], depth: int) -> _Plan | None:
    model = lanes[0]
    if not _can_widen(model) or not editor.floats.may_reshape(model):
        return None
    if any([editor.module.is_storage_only(value.type) for value in [model, *model.operands]]):
        return None
    for lane in lanes:
        if lane.opcode != model.opcode or lane.type is not model.type or not _can_widen(lane):
            return None
        for position, operand in enumerate(lane.operands):
            if operand.type is not model.operands[position].type:
                return None
    plan = _Plan(model.opcode, lanes, [], 1 - len(lanes))
    columns = [[lane.operands[position] for lane in lanes] for position in range(len(model.operands))]
    for position, column in enumerate(columns):
        if position > 0 and column == columns[position - 1]:
            plan.inputs.append(plan.inputs[-1])
            continue
        if plan.opcode == Op.F_MUL and column.count(column[0]) == len(column) and not column[0].is_constant:
            other = _plan(editor, columns[1 - position], lanes, depth - 1) if position == 0 else plan.inputs[0]
            plan.opcode = Op.VECTOR_TIMES_SCALAR
            plan.inputs = [other, _Plan(_AS_IT_IS, column, column, 0)]
            plan.cost = 1 - len(lanes) + other.cost
            return plan
        # A value that stands in two columns is needed twice, so neither may count on freeing it.
        is_shared = any(
            [value in rival for rival in columns if rival != column for value in column if value.tracks_uses]
        )
        if is_shared:
            plan.inputs.append(_Plan(Op.COMPOSITE_CONSTRUCT, column, list(column), 1))
        else:
            plan.inputs.append(_plan(editor, column, lanes, depth - 1))
        plan.cost += plan.inputs[-1].cost
    return plan


def _plan_padded(editor: Editor, construct: Instruction) -> _Plan | None:
    """For `vec3(p.x + 1.0, p.y, p.z + 2.0)`: a component that lacks the operation gets one that does nothing."""
    lanes = construct.operands
    worked = [lane for lane in lanes if neutral_bits(lane.opcode, 32) >= 0 and lane.operands[1].is_number]
    if not worked:
        return None
    model = worked[0]
    neutral = editor.module.scalar(model.operands[1].type, neutral_bits(model.opcode, model.type.width))
    plan = _Plan(model.opcode, lanes, [], 1)
    bases: list[Instruction] = []
    users: list[Instruction] = []
    amounts: list[Instruction] = []
    for lane in lanes:
        takes_part = lane in worked and lane.opcode == model.opcode and lane.operands[1].type is neutral.type
        if lane.annotations is not None or lane.is_constant:
            return None
        if takes_part and serves_only(lane, construct) and lanes.count(lane) == 1:
            plan.cost -= 1
            bases.append(lane.operands[0])
            users.append(lane)
            amounts.append(lane.operands[1])
        elif not may_pad(lane, construct):
            return None
        else:
            bases.append(lane)
            users.append(construct)
            amounts.append(neutral)
    if plan.cost == 1 or any([base.type is not model.type for base in bases]):
        return None
    plan.inputs = [_plan(editor, bases, users, _DEPTH), _Plan(Op.CONSTANT_COMPOSITE, amounts, amounts, 0)]
    plan.cost += plan.inputs[0].cost
    return plan


def _build(editor: Editor, plan: _Plan, anchor: Instruction) -> Instruction:
    if plan.opcode == _AS_IT_IS:
        return plan.parts[0]
    vector_type = editor.module.vector_type(plan.lanes[0].type, len(plan.lanes))
    if plan.opcode == Op.CONSTANT_COMPOSITE:
        return editor.module.composite(vector_type, list(plan.parts))
    value = plan.value
    if value is None:
        operands = [_build(editor, part, anchor) for part in plan.inputs] if plan.inputs else plan.parts
        value = plan.value = editor.insert(anchor, plan.opcode, vector_type, operands)
        editor.derive(value, plan.lanes)
    return value

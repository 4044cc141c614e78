"""Makes types agree where an HLSL compiler guessed a pointer's storage class or a struct's layout."""

from __future__ import annotations

from pellucid.analysis.flow import instructions_of
from pellucid.analysis.live_members import path_of
from pellucid.analysis.resources import holds_handle
from pellucid.editing.editor import Editor
from pellucid.errors import UnsupportedError
from pellucid.ir.module import VERSION_1_4
from pellucid.ir.nodes import Function, Instruction, Type
from pellucid.ir.pointers import type_at
from pellucid.spirv.enums import Decoration
from pellucid.spirv.opcodes import Op


def fix_storage_classes(editor: Editor, function: Function) -> None:
    """Gives each pointer and image the type of the variable it comes from, and converts structs between layouts.

    A pointer that is passed to a function keeps disagreeing with the parameter until the call is inlined.
    Debug info is untouched: every value stays what it was.
    """
    code = [instruction for instruction in instructions_of(function) if not _unpack_buffer(editor, instruction)]
    work = list(reversed(code))
    while work:
        instruction = work.pop()
        if instruction.operands and not instruction.type.is_aggregate and not instruction.type.width:
            true_type = _true_type(editor, instruction)
            if true_type is not instruction.type:
                editor.retype(instruction, true_type)
                work.extend(instruction.users())
    for instruction in code:
        _convert_aggregates(editor, instruction, function)


def _unpack_buffer(editor: Editor, extract: Instruction) -> bool:
    """DXC builds a braced initializer from pointers to buffers as if they were buffers, and takes it apart again."""
    if extract.opcode != Op.COMPOSITE_EXTRACT or not holds_handle(extract.type):
        return False
    part = extract.operands[0]
    for index in extract.operands[1:]:
        if part.opcode != Op.COMPOSITE_CONSTRUCT:
            return False
        part = part.operands[index.number]
    if not part.type.is_pointer and part.type is not extract.type:
        return False
    editor.replace(extract, part)
    return True


def _reached_by(instruction: Instruction) -> Type | None:
    path = path_of(instruction)
    return None if path is None else type_at(path.root, instruction.operands[path.start :])


def _true_type(editor: Editor, handle: Instruction) -> Type:
    opcode = handle.opcode
    stated = handle.type
    source = handle.operands[0].type
    found = stated
    if opcode == Op.PHI or opcode == Op.SELECT:
        found = _merged_type(handle)
    elif opcode == Op.COPY_OBJECT:
        found = source
    elif opcode == Op.LOAD and source.opcode == Op.TYPE_POINTER:
        found = source.element
    elif opcode == Op.COMPOSITE_EXTRACT:
        found = _reached_by(handle) or stated
    elif opcode == Op.SAMPLED_IMAGE and not _is_same_but_for_depth(source, stated.element):
        found = editor.module.get_type(Op.TYPE_SAMPLED_IMAGE, [source])
    elif opcode == Op.IMAGE:
        found = source.element
    elif stated.opcode == Op.TYPE_POINTER and source.opcode == Op.TYPE_POINTER:
        pointee = _reached_by(handle)
        if pointee is not None and (stated.storage != source.storage or stated.element is not pointee):
            found = editor.module.pointer_type(source.storage, pointee)
    return found


def _is_same_but_for_depth(first: Type, second: Type) -> bool:
    return first.operands[:2] == second.operands[:2] and first.operands[3:] == second.operands[3:]


def _merged_type(merge: Instruction) -> Type:
    """Values that come round a loop still have the stated type; any others must agree on the true one."""
    values = merge.operands[1:] if merge.opcode == Op.SELECT else merge.operands
    types = [value.type for value in values if not value.is_constant and not _may_come_from(value, merge)]
    return types[0] if types and all(other is types[0] for other in types) else merge.type


def _may_come_from(value: Instruction, merge: Instruction) -> bool:
    block = value.block
    return merge.opcode == Op.PHI and block is not None and block.index >= merge.parent.index


def _convert_aggregates(editor: Editor, instruction: Instruction, function: Function) -> None:
    opcode = instruction.opcode
    operands = instruction.operands
    if opcode == Op.STORE:
        _convert_operand(editor, instruction, 1, operands[0].type.element)
    elif opcode == Op.RETURN_VALUE:
        _convert_operand(editor, instruction, 0, function.type)
    elif opcode == Op.LOAD:
        _convert_result(editor, instruction, operands[0].type.element)
    elif opcode == Op.COMPOSITE_EXTRACT:
        _convert_result(editor, instruction, _reached_by(instruction) or instruction.type)
    elif opcode == Op.COPY_OBJECT:
        _convert_operand(editor, instruction, 0, instruction.type)
    elif opcode == Op.COPY_MEMORY and _differ(operands[1].type.element, operands[0].type.element):
        value = editor.insert(instruction, Op.LOAD, operands[1].type.element, [operands[1]])
        editor.rewrite(instruction, Op.STORE, [operands[0], value])
        _convert_operand(editor, instruction, 1, operands[0].type.element)
    elif opcode == Op.PHI or opcode == Op.SELECT:
        for index, value in enumerate(operands):
            if value.is_constant and value.type.is_pointer and value.type is not instruction.type:
                module = editor.module
                retyped = (
                    module.undefined(instruction.type) if value.opcode == Op.UNDEF else module.null(instruction.type)
                )
                editor.set_operand(instruction, index, retyped)


def _differ(given: Type, wanted: Type) -> bool:
    return given is not wanted and given.is_aggregate and given.opcode == wanted.opcode


def _convert_operand(editor: Editor, user: Instruction, index: int, wanted: Type) -> None:
    if _differ(user.operands[index].type, wanted):
        editor.set_operand(user, index, _converted(editor, user, user.operands[index], wanted))


def _convert_result(editor: Editor, instruction: Instruction, true_type: Type) -> None:
    if _differ(true_type, instruction.type):
        value = editor.insert(instruction, instruction.opcode, true_type, list(instruction.operands))
        if instruction.has(Decoration.NON_UNIFORM):
            editor.decorate(value, Decoration.NON_UNIFORM)
        editor.replace(instruction, _converted(editor, instruction, value, instruction.type))


def _converted(editor: Editor, anchor: Instruction, value: Instruction, wanted: Type) -> Instruction:
    """`value` as a struct or array of another type with the same members, computed before `anchor`."""
    module = editor.module
    if module.version >= VERSION_1_4 and _can_copy_logically(value.type, wanted):
        return editor.insert(anchor, Op.COPY_LOGICAL, wanted, [value])
    sources = [value]
    targets = [wanted]
    members: list[list[Instruction]] = [[]]
    while True:
        source = sources[-1]
        target = targets[-1]
        index = len(members[-1])
        if source.type.count != target.count or target.count < 0:
            raise UnsupportedError(
                f"cannot copy type %{source.type.id} to type %{target.id}: their lengths differ or are not known",
                "" if anchor.line is None else f"compiled from {anchor.line}",
            )
        if index < target.count:
            member = editor.insert(
                anchor, Op.COMPOSITE_EXTRACT, source.type.member(index), [source, module.literal(index)]
            )
            if _differ(member.type, target.member(index)):
                sources.append(member)
                targets.append(target.member(index))
                members.append([])
            else:
                members[-1].append(member)
            continue
        whole = editor.insert(anchor, Op.COMPOSITE_CONSTRUCT, targets.pop(), members.pop())
        sources.pop()
        if not sources:
            return whole
        members[-1].append(whole)


def _can_copy_logically(given: Type, wanted: Type) -> bool:
    """Structs of resources are taken apart instead, so that each resource can be traced to its variable."""
    if holds_handle(wanted):
        return False
    work = [(given, wanted)]
    while work:
        first, second = work.pop()
        if first is second:
            continue
        if not _differ(first, second) or first.count != second.count:
            return False
        if first.opcode == Op.TYPE_STRUCT:
            work.extend([(member, second.members[index]) for index, member in enumerate(first.members)])
        elif first.operands[1] is second.operands[1]:
            work.append((first.element, second.element))
        else:
            return False
    return True

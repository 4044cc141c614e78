"""For -Og: holds each line's stop and each variable's value against the passes that follow."""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order, instructions_of
from pellucid.editing.editor import Editor
from pellucid.editing.records import forget_line
from pellucid.hints import Final
from pellucid.ir.debug import Record, Variable, current, records_before
from pellucid.ir.nodes import NO_TYPE, Function, Instruction, Pseudo
from pellucid.spirv.opcodes import Op

_MOST_MEMBERS: Final = 16


def add_anchors(editor: Editor, function: Function) -> None:
    """Starts each line with an instruction that no pass removes, and makes recorded values count as used."""
    _keep_members(editor, function)
    for block in blocks_in_order(function):
        last: Instruction | None = None
        instruction: Instruction | None = block.body_start
        while instruction is not None:
            values = [
                current(record.value) for record in records_before(instruction) if record.value and not record.is_memory
            ]
            values = [value for value in values if value.block is not None and not value.erased]
            starts_line = instruction.line is not None and not (last is not None and _same_stop(last, instruction))
            if values or (starts_line and instruction.opcode != Op.BRANCH):
                anchor = editor.insert(instruction, Pseudo.KEEP, NO_TYPE, values)
                if instruction.opcode == Op.BRANCH:  # Not every debugger stops at a plain branch.
                    forget_line(editor, anchor)
            last = instruction
            instruction = instruction.next


def _keep_members(editor: Editor, function: Function) -> None:
    """Once a member is assigned, the others can be shown only if each has an id. So wholes are taken apart."""
    records: list[Record] = []
    split: dict[tuple[Variable, tuple[int, ...]], None] = {}
    for instruction in instructions_of(function):
        for record in records_before(instruction):
            path = _constant_path(record)
            if record.variable is not None and not record.is_memory and path is not None:
                records.append(record)
                for depth in range(len(path)):
                    split[record.variable, path[:depth]] = None
    for record in records if split else []:
        path = _constant_path(record)
        if record.variable is None or record.value is None or path is None:
            continue
        work = [(current(record.value), path)]
        while work:
            whole, path = work.pop()
            is_computed = whole.block is not None or whole.opcode == Op.FUNCTION_PARAMETER
            if (record.variable, path) not in split or not is_computed or whole.erased:
                continue
            if whole.type.count > _MOST_MEMBERS or any(map(editor.module.is_storage_only, whole.type.leaves())):
                continue
            for index in range(whole.type.count):
                work.append((_keep_member(editor, function, whole, index), (*path, index)))


def _constant_path(record: Record) -> tuple[int, ...] | None:
    indices = [current(index) for index in record.path]
    return tuple([index.number for index in indices]) if all(index.opcode == Op.CONSTANT for index in indices) else None


def _keep_member(editor: Editor, function: Function, whole: Instruction, index: int) -> Instruction:
    member_type = whole.type.member(index)
    operands = [whole, editor.module.literal(index)]
    if whole.block is None:
        member = editor.insert_at_start(function.blocks[0], Op.COMPOSITE_EXTRACT, member_type, operands)
    else:
        member = editor.insert_after(whole, Op.COMPOSITE_EXTRACT, member_type, operands)
        if whole.opcode == Op.FUNCTION_CALL:
            forget_line(editor, member)  # The source may not come back to the call's line.
    editor.insert_after(member, Pseudo.KEEP, NO_TYPE, [member])
    return member


def settle_anchors(editor: Editor, function: Function) -> None:
    """An anchor becomes a copy of a constant if its line has no other instruction to stop at. The others go.

    An OpNop would cost less, but debuggers step over it.
    """
    for block in blocks_in_order(function):
        covered: Instruction | None = None
        for instruction in block.instructions():
            if instruction.opcode != Pseudo.KEEP:
                covered = instruction if instruction.line is not None and instruction.opcode != Op.PHI else covered
                continue
            following = instruction.next
            while following is not None and following.line is None:
                following = following.next
            if (
                instruction.line is None
                or (covered is not None and _same_stop(covered, instruction))
                or (following is not None and following.opcode != Op.BRANCH and _same_stop(instruction, following))
            ):
                editor.discard(instruction)
            else:
                zero = editor.module.unsigned(0)
                covered = editor.insert(instruction, Op.COPY_OBJECT, zero.type, [zero])
                editor.discard(instruction)


def _same_stop(first: Instruction, second: Instruction) -> bool:
    if first.line is None or second.line is None:
        return False
    first_site = None if first.scope is None else first.scope.site
    second_site = None if second.scope is None else second.scope.site
    return (
        first.line.number == second.line.number
        and first.line.source is second.line.source
        and first_site is second_site
    )

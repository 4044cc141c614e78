"""For -Og: holds each line's stop and each variable's value against the passes that follow."""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order
from pellucid.ir.debug import current, records_before
from pellucid.ir.editor import Editor
from pellucid.ir.nodes import NO_TYPE, Function, Instruction, Pseudo
from pellucid.spirv.opcodes import Op


def add_anchors(editor: Editor, function: Function) -> None:
    """Starts each line with an instruction that no pass removes, and makes recorded values count as used."""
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
                    editor.forget_line(anchor)
            last = instruction
            instruction = instruction.next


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

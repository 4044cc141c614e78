"""Tells debug info what an edit means for the source, where the verbs of the editor cannot know."""

from __future__ import annotations

from pellucid.editing.editor import Editor
from pellucid.ir.debug import (
    WHOLE,
    CallSite,
    Record,
    Variable,
    append_record,
    current,
    prepend_record,
    records_before,
)
from pellucid.ir.nodes import NO_TYPE, Block, Function, Instruction
from pellucid.spirv.opcodes import Op


def forget_line(editor: Editor, instruction: Instruction) -> None:
    """For an instruction that now stands for several source statements, or for none."""
    instruction.line = instruction.scope = None


def copy_location(editor: Editor, source: Instruction, target: Instruction) -> None:
    """For a `target` that runs exactly when `source` would have."""
    target.line = source.line
    target.scope = source.scope


def forget_assignments(editor: Editor, blocks: list[Block], anchor: Instruction) -> None:
    """Whatever the source assigns in `blocks` becomes unavailable before `anchor`'s own records.

    Call this before removing or flattening blocks that can run.
    """
    if not editor.module.debug.has_variables:
        return
    seen: set[object] = set()
    for block in blocks:
        instruction = block.first
        while instruction is not None:
            if instruction.opcode == Op.STORE or instruction.opcode == Op.COPY_MEMORY:
                editor.record_store(instruction, instruction.operands[0], None)
            if instruction.last_record is not None:
                for record in records_before(instruction):
                    target: object = record.pointer if record.variable is None else record.variable
                    # A declaration says where a variable lives, which stays true.
                    if not record.is_memory and target not in seen:
                        prepend_record(anchor, Record(record.variable, record.pointer, record.path, None))
                        if not record.path:
                            seen.add(target)
                instruction.last_record = None
            instruction = instruction.next


def forget_copy_of_assignments(editor: Editor, block: Block, anchor: Instruction) -> None:
    """For a block that some paths to `anchor` will now skip: it keeps its records, but they end there."""
    for instruction in block.instructions():
        for record in records_before(instruction):
            if not record.is_memory:
                prepend_record(anchor, Record(record.variable, record.pointer, record.path, None))


def end_declarations(editor: Editor, blocks: list[Block], test: Instruction, anchor: Instruction) -> None:
    """For a loop about to be unrolled: what one turn declares, or a call in it has, is over at `anchor`."""
    around: set[CallSite | None] = {None}
    scope = test.scope
    while scope is not None and scope.site is not None:
        around.add(scope.site)
        scope = scope.site.scope
    ended: dict[Variable, None] = {}
    for block in blocks if editor.module.debug.has_variables else []:
        for instruction in block.instructions():
            for record in records_before(instruction) if instruction.last_record is not None else []:
                variable = record.variable
                if variable is None or record.value is None:
                    continue
                if record.is_memory:
                    # A declaration of memory that stays cannot be withdrawn.
                    if record.is_declaration and not record.path and current(record.value).erased:
                        ended[variable] = None
                elif test.scope is not None and variable.scope.site not in around:
                    ended[variable] = None
    for variable in ended:
        append_record(anchor, Record(variable, None, WHOLE, None))


def forget_source(editor: Editor, function: Function) -> None:
    """Drops the names, lines and variables of a function that now stands for several source functions."""
    described = function.debug_function
    if described is not None and function in described.operands:
        gone = editor.module.make(Op.NOP, NO_TYPE, [])
        gone.erased = True
        described.operands = [gone if operand is function else operand for operand in described.operands]
    function.debug_function = None
    nodes: list[Instruction] = [function, *function.parameters]
    for block in function.blocks:
        nodes.append(block.label)
        nodes.extend(block.instructions())
    for node in nodes:
        node.name = node.line = node.scope = node.last_record = None

"""Makes one critical section of the many that HLSL's rasterizer-ordered views ask for."""

from __future__ import annotations

from pellucid.analysis.flow import instructions_of
from pellucid.editing.editor import Editor
from pellucid.editing.records import forget_line
from pellucid.ir.nodes import NO_TYPE, Block, Function, Instruction
from pellucid.spirv.opcodes import Op


def place_interlocks(editor: Editor) -> None:
    """Leaves one begin and one end on every path through an entry point, around all of its critical sections.

    Requires: the functions that hold them are inlined, and control flow is structured.
    Debug info: a begin or end that moves has no line.
    """
    for entry in editor.module.entry_points:
        if not entry.function.frozen:
            _place_in(editor, entry.function)


def _place_in(editor: Editor, function: Function) -> None:
    marks = [
        mark
        for mark in instructions_of(function)
        if mark.opcode == Op.BEGIN_INVOCATION_INTERLOCK_EXT or mark.opcode == Op.END_INVOCATION_INTERLOCK_EXT
    ]
    marks = [mark for mark in marks if mark.parent.reachable]
    if not marks:
        return
    begin = marks[0]
    if begin.opcode != Op.BEGIN_INVOCATION_INTERLOCK_EXT or not _runs_once(begin.parent):
        block = begin.parent
        while block.dominator is not None and not _runs_once(block):
            block = block.dominator
        anchor = begin if block is begin.parent else block.terminator
        begin = _add(editor, anchor, Op.BEGIN_INVOCATION_INTERLOCK_EXT)
    end = _end_after(editor, marks[-1])
    for mark in marks:
        if mark is not begin and mark is not end:
            editor.discard(mark)
    for block in function.blocks[begin.parent.index : end.parent.index]:
        last = block.terminator
        is_ended = last.previous is not None and last.previous.opcode == Op.END_INVOCATION_INTERLOCK_EXT
        if block.returns and not is_ended:
            _add(editor, last, Op.END_INVOCATION_INTERLOCK_EXT)
    if not end.parent.reachable:
        editor.discard(end)


def _runs_once(block: Block) -> bool:
    return block.construct is None and block.continue_target is None


def _end_after(editor: Editor, mark: Instruction) -> Instruction:
    block = mark.parent
    if _runs_once(block):
        is_end = mark.opcode == Op.END_INVOCATION_INTERLOCK_EXT
        return mark if is_end else _add(editor, block.terminator, Op.END_INVOCATION_INTERLOCK_EXT)
    while not _runs_once(block):
        while block.construct is not None:
            block = block.construct
        assert block.merge is not None
        block = block.merge
    return _add(editor, block.body_start, Op.END_INVOCATION_INTERLOCK_EXT)


def _add(editor: Editor, anchor: Instruction, opcode: int) -> Instruction:
    mark = editor.insert(anchor, opcode, NO_TYPE, [])
    forget_line(editor, mark)
    return mark

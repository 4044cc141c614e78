"""Works around drivers that mishandle an OpUnreachable inside a loop."""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order
from pellucid.editing.edges import jump
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Function
from pellucid.passes.memory.repair import restore_dominance
from pellucid.spirv.opcodes import Op


def break_instead_of_unreachable(editor: Editor, function: Function) -> None:
    """Turns each OpUnreachable in a loop's body into a break from the innermost loop.

    One in a continue construct stays, since only the back-edge block may leave that.
    Debug info: a variable whose value differs on the new edge may be unavailable after the loop.
    """
    changes = editor.changes
    for block in list(blocks_in_order(function)):
        loop = block.loop
        if loop is None or loop.merge is None or block.terminator.opcode != Op.UNREACHABLE:
            continue
        target = loop.continue_target
        if target is not None and (target is loop or block.index < target.index):
            jump(editor, block, loop.merge)
    if editor.changes != changes:
        restore_dominance(editor, function)

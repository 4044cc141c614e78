"""Removes the cases that a switch cannot choose."""

from __future__ import annotations

from pellucid.editing.edges import terminate
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Block
from pellucid.spirv.opcodes import Op


def drop_impossible_cases(editor: Editor, block: Block) -> None:
    """Takes the cases that the selector's range rules out off the switch that ends `block`."""
    operands = block.terminator.operands
    possible, low, high = editor.known.of(operands[0])
    cases = [operand.number for operand in operands]
    kept = [at for at in range(1, len(cases)) if low <= cases[at] <= high and not cases[at] & ~possible]
    if len(kept) < len(operands) - 1:
        successors = [block.successors[at] for at in [0, *kept]]
        terminate(editor, block, Op.SWITCH, [operands[at] for at in [0, *kept]], successors)

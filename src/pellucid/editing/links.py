"""Takes instructions out of their blocks. Only the edits of this package call it."""

from __future__ import annotations

from pellucid.ir.debug import pass_records
from pellucid.ir.nodes import Block, Instruction, drop_use


def unlink(block: Block, instruction: Instruction) -> None:
    """Its records stay where it stood."""
    previous = instruction.previous
    following = instruction.next
    if previous is None:
        block.first = following
    else:
        previous.next = following
    if following is None:
        block.last = previous
    else:
        following.previous = previous
        pass_records(instruction, following)


def discard_contents(block: Block) -> None:
    block.erased = True
    instruction = block.first
    while instruction is not None:
        instruction.erased = True
        for operand in instruction.operands:
            drop_use(operand)
        instruction = instruction.next
    block.first = block.last = None

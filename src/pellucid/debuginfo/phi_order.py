"""Orders phis for debuggers that evaluate them one after another. Done with or without debug info."""

from __future__ import annotations

from pellucid.ir.editor import Editor
from pellucid.ir.nodes import Block, Instruction
from pellucid.spirv.opcodes import Op


def order_phis(editor: Editor, block: Block) -> None:
    """Makes no phi read an earlier phi of its block. A cycle is broken by a copy in the predecessor."""
    phis = block.phis()
    readers: dict[Instruction, int] = {}
    for phi in phis:
        for operand in _phis_read(phi):
            readers[operand] = readers.get(operand, 0) + 1
    if not readers:
        return
    order = [phi for phi in phis if phi not in readers]
    placed = 0
    waiting = [phi for phi in reversed(phis) if phi in readers]
    while placed < len(phis):
        if placed == len(order):
            while readers[waiting[-1]] == 0:
                waiting.pop()
            _read_through_copies(editor, waiting[-1])
            readers[waiting[-1]] = 0
            order.append(waiting[-1])
        for operand in _phis_read(order[placed]):
            readers[operand] -= 1
            if readers[operand] == 0:
                order.append(operand)
        placed += 1
    editor.reorder_phis(block, order)


def _phis_read(phi: Instruction) -> list[Instruction]:
    return [value for value in phi.operands if value.opcode == Op.PHI and value.block is phi.block and value is not phi]


def _read_through_copies(editor: Editor, phi: Instruction) -> None:
    block = phi.parent
    for reader in list(phi.users()):
        if reader.opcode == Op.PHI and reader.block is block and reader is not phi:
            for index, source in enumerate(block.predecessors):
                if reader.operands[index] is phi:
                    editor.set_operand(reader, index, editor.insert_at_end(source, Op.COPY_OBJECT, phi.type, [phi]))

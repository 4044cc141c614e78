"""Orders phis for debuggers that evaluate them one after another. Done with or without debug info."""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order
from pellucid.editing.blocks import reorder_phis
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Block, Instruction
from pellucid.spirv.opcodes import Op


def order_phis(editor: Editor) -> None:
    """Makes no phi read an earlier phi of its block. A cycle is broken by a copy in the predecessor.

    Input is ordered too, so that it is optimized alike whether or not it has been through the writer to be stripped.
    """
    for function in editor.module.functions:
        for block in blocks_in_order(function):
            if block.in_cycle and block.first is not None and block.first.opcode == Op.PHI:
                _order_block(editor, block)


def _order_block(editor: Editor, block: Block) -> None:
    phis = block.phis()
    readers: dict[Instruction, int] = {}
    earlier: set[Instruction] = set()
    is_ordered = True
    for phi in phis:
        for operand in _phis_read(phi):
            readers[operand] = readers.get(operand, 0) + 1
            is_ordered = is_ordered and operand not in earlier
        earlier.add(phi)
    if is_ordered:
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
    reorder_phis(editor, block, order)


def _phis_read(phi: Instruction) -> list[Instruction]:
    return [value for value in phi.operands if value.opcode == Op.PHI and value.block is phi.block and value is not phi]


def _read_through_copies(editor: Editor, phi: Instruction) -> None:
    block = phi.parent
    for reader in list(phi.users()):
        if reader.opcode == Op.PHI and reader.block is block and reader is not phi:
            for index, source in enumerate(block.predecessors):
                if reader.operands[index] is phi:
                    editor.set_operand(reader, index, editor.insert_at_end(source, Op.COPY_OBJECT, phi.type, [phi]))

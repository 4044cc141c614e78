"""Orders the phis of a loop so that they can run as assignments, one after another.

RenderDoc evaluates them so. SPIRV-Cross also writes an expression into the assignment that uses it, and overlooks
that an earlier assignment has changed an index in it.
"""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order
from pellucid.editing.blocks import reorder_phis, split_before
from pellucid.editing.editor import Editor
from pellucid.hints import Final
from pellucid.ir.nodes import Block, Function, Instruction
from pellucid.spirv.opcodes import Op

# SPIRV-Cross repeats these at each use. Any other value that two instructions use gets a variable.
_REPEATED: Final = {Op.LOAD, Op.COMPOSITE_EXTRACT, Op.VECTOR_SHUFFLE, Op.COPY_OBJECT, Op.BITCAST}


def order_phis(editor: Editor, function: Function) -> None:
    """Puts each phi before those that it reads. Where they read each other, a value is fixed before the back edge.

    Debug info: unchanged.
    """
    for block in list(blocks_in_order(function)):
        phis = block.phis() if block.in_cycle else []
        if len(phis) > 1 and any([source.index >= block.index for source in block.predecessors]):
            _order(editor, block, phis)


def _order(editor: Editor, block: Block, phis: list[Instruction]) -> None:
    reads = {phi: _phis_read(phi) for phi in phis}
    readers: dict[Instruction, list[Instruction]] = {phi: [] for phi in phis}
    for phi in phis:
        for read in reads[phi]:
            readers[read].append(phi)
    waiting = {phi: len(readers[phi]) for phi in phis}
    order: dict[Instruction, None] = {}
    fixed: list[Instruction] = []
    for first in [phi for phi in phis if not readers[phi]] + phis:
        if first not in order:
            fixed.extend([reader for reader in readers[first] if reader not in order])
        ready = [first]
        while ready:
            phi = ready.pop()
            if phi not in order:
                order[phi] = None
                for read in reads[phi]:
                    waiting[read] -= 1
                    if waiting[read] == 0:
                        ready.append(read)
    places = {phi: place for place, phi in enumerate(phis)}
    if any([places[read] < places[phi] for phi in phis for read in reads[phi]]):
        reorder_phis(editor, block, list(order))
        _fix_values(editor, block, list(dict.fromkeys(fixed)))


def _phis_read(phi: Instruction) -> list[Instruction]:
    """The other phis of its block that it takes as they are, or that index the memory which its expression reads."""
    header = phi.parent
    found: dict[Instruction, None] = {}
    work = [(value, value.opcode == Op.PHI) for value in phi.operands]
    seen: set[tuple[Instruction, bool]] = set()
    while work:
        value, is_overlooked = step = work.pop()
        if value.block is None or value.block.index < header.index or step in seen:
            continue
        seen.add(step)
        if value.opcode == Op.PHI:
            if is_overlooked and value.block is header and value is not phi:
                found[value] = None
        elif _is_written_inline(value):
            work.extend([(operand, is_overlooked or value.type.is_pointer) for operand in value.operands])
    return list(found)


def _is_written_inline(value: Instruction) -> bool:
    if value.opcode in _REPEATED or not value.type.width:
        return True
    users = value.users()
    return len(users) <= len(users[0].operands) and all([user is users[0] for user in users])


def _fix_values(editor: Editor, block: Block, phis: list[Instruction]) -> None:
    """Passes what these phis get from the loop through phis of a new block, which are assignments of their own."""
    for index, source in enumerate(block.predecessors if phis else []):
        if source.index >= block.index:
            tail = split_before(editor, source.terminator)
            for phi in phis:
                editor.set_operand(phi, index, editor.add_phi(tail, phi.type, [phi.operands[index]]))

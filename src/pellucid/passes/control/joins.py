"""Passes values through locals, at the two kinds of join where drivers make worse code of phis."""

from __future__ import annotations

from pellucid.analysis.decorations import are_decorated_alike
from pellucid.analysis.flow import blocks_in_order, construct_blocks
from pellucid.editing.editor import Editor
from pellucid.editing.variables import replace_phi
from pellucid.hints import Final
from pellucid.ir.nodes import NO_TYPE, Block, Function, Instruction
from pellucid.spirv.enums import Capability
from pellucid.spirv.opcodes import Op

_FEWEST_UNCHANGED: Final = 3
_DEEPEST: Final = 16  # Each switch reads all that is nested in it.


def spare_copies(editor: Editor, function: Function) -> None:
    """Drivers turn a switch into a row of ifs. A phi then costs a copy in every case, a local only where it changes.

    And they run a continue block at the top of the next iteration, behind a flag, unless it is empty.
    Debug info: variables are bound to the load after the join. The stores have no line, as not all stop at a `break`.
    """
    if editor.options.prefers_size or Capability.KERNEL in editor.module.capabilities:
        return
    for header in blocks_in_order(function):
        merge = header.merge
        if merge is None or not header.reachable:
            continue
        if header.continue_target is not None:
            _empty_continue_block(editor, header, header.continue_target)
        elif header.terminator.opcode == Op.SWITCH and len(header.successors) > _FEWEST_UNCHANGED:
            _update_in_place(editor, header, merge)


def _fits_in_local(editor: Editor, phi: Instruction) -> bool:
    return phi.type.scalar.is_scalar and not editor.module.is_storage_only(phi.type)


def _through_local(
    editor: Editor, phi: Instruction, join: Instruction, start: Block, usual: Instruction
) -> Instruction:
    """Replaces `phi` with a local that gets `usual` in `start`, and what else `join` merges on the way there."""
    holder = editor.derive(editor.add_local(start.function, phi.type), [phi])
    editor.insert_at_end(start, Op.STORE, NO_TYPE, [holder, usual])
    for edge, value in enumerate(join.operands):
        if value is not usual or join is not phi:
            editor.insert_at_end(join.parent.predecessors[edge], Op.STORE, NO_TYPE, [holder, value])
    replace_phi(editor, phi, Op.LOAD, [holder])
    return holder


def _update_in_place(editor: Editor, header: Block, merge: Block) -> None:
    holders: dict[Instruction, Instruction] = {}
    for phi in merge.phis() if merge.continue_target is None else []:
        usual = _usual_value(phi, header)
        if usual is not None and _fits_in_local(editor, phi):
            holder = _through_local(editor, phi, phi, header, usual)
            if usual.block is not None and are_decorated_alike(holder, usual):
                holders[usual] = holder
    # The cases read the local too, or the old value would stay in a register of its own through all of them.
    loads: dict[Instruction, Instruction] = {}
    case = header
    for block in construct_blocks(header)[1:] if holders and header.depth < _DEEPEST else []:
        if block.dominator is header:
            case = block
            loads = {}
        for user in block.instructions() if block.reachable and case.dominates(block) else []:
            for index, operand in enumerate(user.operands):
                if operand in holders and (block is not case or user.opcode != Op.PHI):
                    if operand not in loads:
                        load = editor.insert_at_start(case, Op.LOAD, operand.type, [holders[operand]])
                        loads[operand] = editor.derive(load, [operand])
                    editor.set_operand(user, index, loads[operand])


def _empty_continue_block(editor: Editor, header: Block, latch: Block) -> None:
    joins = latch.phis()
    if not joins or latch is header or latch.body_start is not latch.last or latch.successors != [header]:
        return
    if len(header.predecessors) != 2 or not all(
        [join.use_count == 1 and _fits_in_local(editor, join) for join in joins]
    ):
        return
    edge = 1 - header.predecessor_index(latch)
    carried = [join.users()[0] for join in joins]
    if all([phi.opcode == Op.PHI and phi.block is header for phi in carried]):
        for position, phi in enumerate(carried):
            _through_local(editor, phi, joins[position], header.predecessors[edge], phi.operands[edge])
        for join in joins:
            editor.erase(join)


def _usual_value(phi: Instruction, header: Block) -> Instruction | None:
    """What most edges bring, if it is known before the switch and each other edge has a block of its own."""
    counts: dict[Instruction, int] = {}
    for value in phi.operands:
        counts[value] = counts.get(value, 0) + 1
    usual = max(counts, key=lambda value: counts[value])
    if counts[usual] < _FEWEST_UNCHANGED or (usual.block is not None and not usual.block.dominates(header)):
        return None
    sources = phi.parent.predecessors
    is_alone = [value is usual or len(sources[edge].successors) == 1 for edge, value in enumerate(phi.operands)]
    return usual if all(is_alone) else None

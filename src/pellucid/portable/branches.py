"""Leaves only the ways out of a switch or an `if` that translators follow."""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order, break_target
from pellucid.editing.edges import gather, incoming_values, jump, redirect, set_incoming, set_merge, terminate
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Block, Function, Instruction
from pellucid.passes.control.unreachable import remove_unreachable_blocks
from pellucid.passes.memory.locals import keep_sampled_images_local
from pellucid.passes.memory.repair import restore_dominance
from pellucid.spirv.opcodes import Op


def close_inner_forks(editor: Editor, function: Function) -> None:
    """Where only one arm of an `if` reaches its end, makes that arm get there over a single edge.

    SPIRV-Cross would declare the variables that outlive the `if` inside that arm.
    """
    for block in list(blocks_in_order(function)):
        header = block.merge_of
        fork = block.dominator
        if header is None or fork is None or fork.merge is not None or len(fork.successors) < 2:
            continue
        sources = [source for source in block.predecessors if source.index < block.index]
        if header.continue_target is None and header.terminator.opcode != Op.SWITCH and len(sources) > 1:
            if all([source.reachable for source in sources]):
                set_merge(editor, fork, gather(editor, block, sources))


def give_switches_a_case(editor: Editor, function: Function) -> None:
    """For those that have only a default, and hold a `continue`. SPIRV-Cross would make them loops, which catch it."""
    around: dict[Block, None] = {}
    for loop in blocks_in_order(function):
        target = loop.continue_target
        if target is not None and target is not loop:
            for source in target.predecessors:
                header = break_target(source)
                while header is not None and header.continue_target is None and header not in around:
                    around[header] = None
                    header = break_target(header)
    for header in around:
        if len(header.successors) == 1:
            operands = [header.terminator.operands[0], editor.module.literal(0)]
            terminate(editor, header, Op.SWITCH, operands, header.successors * 2)


def double_breaks(function: Function) -> dict[Block, list[Block]]:
    """The blocks that leave both a switch and the loop around it, by the header of the innermost switch."""
    found: dict[Block, list[Block]] = {}
    for loop in blocks_in_order(function):
        if loop.continue_target is not None and loop.merge is not None:
            for source in loop.merge.predecessors:
                header = source if source.terminator.opcode == Op.SWITCH else break_target(source)
                if header is not None and header is not loop and header.loop is loop and header.merge is not None:
                    found.setdefault(header, []).append(source)
    return found


def split_double_breaks(editor: Editor, function: Function) -> None:
    """Makes each of those a break from the switch, and then one from the loop. naga would leave only the switch.

    Debug info: each branch keeps its line, and the new ones have none.
    """
    breaks = double_breaks(function)
    if not breaks:
        return
    outer = {block: break_target(block) for block in function.blocks if block.terminator.opcode == Op.SWITCH}
    for header in reversed(list(outer)):
        if header in breaks:
            check = _break_in_two_steps(editor, header, breaks[header])
            around = outer[header]
            if around is not None and around in outer:
                breaks.setdefault(around, []).append(check)
    remove_unreachable_blocks(editor, function)
    restore_dominance(editor, function)
    keep_sampled_images_local(editor, function)


def _break_in_two_steps(editor: Editor, header: Block, sources: list[Block]) -> Block:
    """Sends `sources` to a new merge block of the switch, which it returns. A flag there says who leaves the loop."""
    module = editor.module
    merge = header.merge
    loop_exit = None if header.loop is None else header.loop.merge
    assert merge is not None
    assert loop_exit is not None
    # If the merge block heads a loop, its back edge stays.
    staying = [source for source in merge.predecessors if merge.loop is not merge or source.index < merge.index]
    check = gather(editor, merge, staying)
    set_merge(editor, header, check, None, header.control)
    rows: dict[Block, list[Instruction]] = {}
    for source in sources:
        edge = gather(editor, loop_exit, [source]) if check in source.successors else source
        rows[edge] = incoming_values(editor, loop_exit, edge)
        redirect(editor, edge, loop_exit, check)
    ways = check.predecessors
    values = [
        editor.add_phi(check, phi.type, [rows[way][at] if way in rows else module.undefined(phi.type) for way in ways])
        for at, phi in enumerate(loop_exit.phis())
    ]
    if staying:
        leaves = editor.add_phi(check, module.bool_type(), [module.boolean(way in rows) for way in ways])
        terminate(editor, check, Op.BRANCH_CONDITIONAL, [leaves], [loop_exit, merge])
    else:
        jump(editor, check, loop_exit)
    set_incoming(editor, loop_exit, check, values)
    return check

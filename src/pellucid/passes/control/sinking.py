"""Moves loads and access chains down to where they are used."""

from __future__ import annotations

from pellucid.analysis.flow import instructions_of
from pellucid.analysis.motion import Sure
from pellucid.editing.editor import Editor
from pellucid.hints import Final
from pellucid.ir.nodes import Block, Instruction
from pellucid.ir.pointers import is_access_chain
from pellucid.spirv.opcodes import Op

_SUNK: Final = Sure.RUNS | Sure.NO_NEW_LANES
_LONGEST_CLIMB: Final = 256  # Up the dominator tree, for one instruction. It keeps the pass linear.


def sink_loads(editor: Editor) -> None:
    """Moves access chains, and loads of memory that cannot change, to the last block that dominates their uses.

    Nothing moves into or out of a loop, so nothing runs more often than it did.
    Debug info: a moved instruction loses its line, and its variable is unavailable until it runs.
    """
    for function in editor.module.bodies():
        # Users go first, so that what they use can follow them.
        for instruction in reversed(instructions_of(function)):
            if instruction.opcode == Op.LOAD or is_access_chain(instruction):
                target = _destination(instruction)
                if target is not None and editor.motion.allows(instruction, _SUNK, target):
                    editor.move(instruction, target.body_start, _SUNK)


def _destination(instruction: Instruction) -> Block | None:
    home = instruction.parent
    uses: list[Block] = []
    for user in instruction.users():
        if user.opcode == Op.PHI:
            sources = user.parent.predecessors
            uses.extend([sources[index] for index, value in enumerate(user.operands) if value is instruction])
        else:
            uses.append(user.parent)
    if not uses or not all(block.reachable for block in uses):
        return None
    first = min([block.tree_start for block in uses])
    last = max([block.tree_start for block in uses])
    target: Block | None = uses[0]
    for _ in range(_LONGEST_CLIMB):
        if target is None or target is home:
            break
        runs_no_more_often = target.loop is home.loop and (target.loop is not None or not target.in_cycle)
        if runs_no_more_often and target.tree_start <= first and last < target.tree_end:
            return target
        target = target.dominator
    return None

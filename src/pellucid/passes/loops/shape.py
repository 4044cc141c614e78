"""Gives a loop the blocks and phis that copying it needs.

Nothing here asks for fresh flow, so one analysis serves all the loops of a function that do not overlap.
"""

from __future__ import annotations

from pellucid.analysis.flow import construct_blocks, size_of
from pellucid.analysis.loops import Loop
from pellucid.analysis.merging import can_enter_phi
from pellucid.editing.edges import add_block, gather, jump, remove_blocks, set_merge, terminate
from pellucid.editing.editor import Editor
from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.ir.nodes import NO_TYPE, Block, Instruction
from pellucid.spirv.enums import LoopControl
from pellucid.spirv.limits import MOST_LOOP_GROWTH
from pellucid.spirv.opcodes import Op

MOST_ROUNDS: Final = 16  # A round changes one level of each nest, and then reads the whole function again.


def preheader_of(editor: Editor, loop: Loop) -> Block:
    """The one block that leads into the loop and nowhere else. It is made if there is none."""
    assert loop.latch is not None
    header = loop.header
    entries = [source for source in header.predecessors if source is not loop.latch]
    outer = header.continue_of
    before = header.merge_of
    if len(entries) == 1 and before is None and outer is None:
        entry = entries[0]
        if entry.merge is None and entry.terminator.opcode == Op.BRANCH:
            return entry
    preheader = gather(editor, header, entries)
    if before is not None:
        set_merge(editor, before, preheader, before.continue_target, before.control)
    if outer is not None and outer.merge is not None:
        set_merge(editor, outer, outer.merge, preheader, outer.control)
    loop.entries = [preheader]
    return preheader


class Budget:
    """How much a pass may still add by copying loops. Debug info has no say."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._spent = 0
        self._module_size = 0

    def spend(self, size: int) -> bool:
        """Takes this many instructions out of the budget, if it has them."""
        functions = self._editor.module.functions
        total = self._spent + size
        # Half of the ids are left for types, constants and debug info.
        room = self._editor.options.id_bound // 2
        if not self._module_size and total * len(functions) * 16 > room:
            self._module_size = sum([size_of(function.blocks) for function in functions])
        if self._editor.loop_growth + size > MOST_LOOP_GROWTH or total + self._module_size > room:
            return False
        self._spent = total
        self._editor.loop_growth += size
        return True


def lasting_control(loop: Loop) -> int:
    """The loop's hints that still hold when its iterations are regrouped."""
    return loop.control & (LoopControl.UNROLL | LoopControl.DONT_UNROLL)


class Template:
    """A loop that is about to be replaced by copies of it. Make it while the flow is current.

    The original never stays as one of several ways to the merge block: later records name its values,
    and would show them even when control came another way.
    """

    def __init__(self, loop: Loop) -> None:
        self.loop = loop
        self.blocks = construct_blocks(loop.header)
        self.members = set(self.blocks)
        self._exit_phis: dict[Instruction, Instruction] = {}

    def escaping_values(self) -> list[Instruction]:
        """What the loop computes and later code uses, other than through the phis of the merge block."""
        return [
            instruction
            for block in self.blocks
            for instruction in block.instructions()
            if instruction.use_count > 0 and self._later_users(instruction)
        ]

    def _later_users(self, value: Instruction) -> list[Instruction]:
        merge = self.loop.merge
        return [
            user
            for user in value.users()
            if user.parent not in self.members
            and (user.opcode != Op.PHI or user.block is not merge or merge.continue_target is not None)
        ]

    def can_close(self, module: Module) -> bool:
        return all(can_enter_phi(module, value) for value in self.escaping_values())

    def isolate(self, editor: Editor) -> Block:
        """Gives the loop a preheader, which is returned, and a merge block that has no other role."""
        loop = self.loop
        header = loop.header
        preheader = preheader_of(editor, loop)
        assert header.merge is not None
        merge = loop.merge = header.merge
        if merge.continue_target is not None or merge.continue_of is not None:
            loop.merge = gather(editor, merge, [source for source in merge.predecessors if source in self.members])
            set_merge(editor, header, loop.merge, header.continue_target, header.control)
        return preheader

    def close(self, editor: Editor) -> None:
        """Makes later code take the loop's values from phis of the merge block, to which copies then add theirs."""
        merge = self.loop.merge
        for value in self.escaping_values():
            users = self._later_users(value)
            phi = self._exit_phis[value] = editor.add_phi(merge, value.type, [value] * len(merge.predecessors))
            for user in users:
                for index, operand in enumerate(user.operands):
                    if operand is value:
                        editor.set_operand(user, index, phi)
            editor.derive(phi, [value])

    def remove(self, editor: Editor, heirs: dict[Instruction, Instruction] | None = None) -> None:
        """Removes the original, which nothing leads to any more. `heirs` are what its values are from now on."""
        merge = self.loop.merge
        for value, heir in (heirs or self._exit_phis).items():
            if value.type is not NO_TYPE:
                editor.replace(value, heir)
        leftovers = [instruction for block in self.blocks for instruction in block.instructions()]
        remove_blocks(editor, self.blocks)
        for value in leftovers:
            if value.use_count > 0:  # No copy reaches the merge block, so these users cannot run.
                editor.replace_uses(value, editor.module.undefined(value.type))
        if len(merge.predecessors) < 2:
            for phi in merge.phis():
                editor.replace(phi, phi.operands[0] if phi.operands else editor.module.undefined(phi.type))


def begin_single_trip(editor: Editor, entry: Block, merge: Block, as_loop: bool) -> Block:
    """Opens a construct after `entry`, which ends in a plain branch, so that what follows may break to `merge`.

    Only a loop can be left from inside a switch. Returns the new header.
    """
    body = entry.successors[0]
    header = gather(editor, body, [entry])
    if as_loop:
        never = add_block(editor, entry.function)
        jump(editor, never, header)
        set_merge(editor, header, merge, never)
    else:
        terminate(editor, header, Op.SWITCH, [editor.module.unsigned(0)], [body])
        set_merge(editor, header, merge)
    return header

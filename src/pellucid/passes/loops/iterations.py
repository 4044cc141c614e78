"""Copies single iterations of a loop as straight code."""

from __future__ import annotations

from pellucid.analysis.flow import break_target
from pellucid.analysis.loops import ExitTest, Loop
from pellucid.editing.cloning import Cloner
from pellucid.editing.edges import gather, incoming_values, jump, redirect, set_incoming, set_merge
from pellucid.editing.editor import Editor
from pellucid.ir.debug import current
from pellucid.ir.nodes import NO_TYPE, Block, Instruction
from pellucid.passes.loops.shape import Template, begin_single_trip
from pellucid.spirv.opcodes import Op


def can_decide(loop: Loop, test: ExitTest) -> bool:
    """Whether the test can become a plain branch with no construct missing its header."""
    block = test.block
    if block is loop.header:
        return True
    wrapper = _wrapper_of(loop, block)
    if block.construct is not (wrapper or loop.header):
        return False
    merge = block.merge
    if merge is None:
        return True
    ways_on = [merge, loop.merge, loop.continue_target, None if wrapper is None else wrapper.merge]
    return all(
        source is block or (source.construct is block and all(target in ways_on for target in source.successors))
        for source in merge.predecessors
    )


def _wrapper_of(loop: Loop, test: Block) -> Block | None:
    """The switch without cases in which Slang puts a loop's test and body, so that `continue` can be a break."""
    around = test.construct
    if around is None or around.construct is not loop.header:
        return None
    return around if around.terminator.opcode == Op.SWITCH and len(around.successors) == 1 else None


class Iteration:
    """The part of a loop that one iteration can run when `test`, if there is one, goes to `taken`.

    Make it while the flow is current.
    """

    def __init__(self, template: Template, test: Block | None, taken: Block | None) -> None:
        loop = template.loop
        self.loop = loop
        self.test = test
        self._taken = taken
        self._leaves = taken is loop.merge
        wrapper = None if test is None else _wrapper_of(loop, test)
        members = self._search(wrapper)
        self.blocks = [block for block in template.blocks if block in members]
        self.unwrapped: Block | None = None  # The wrapper, if this iteration has no need of it.
        if wrapper is not None and wrapper.merge is not None:
            sources = [block for block in self.blocks if wrapper.merge in self._targets(block)]
            if self._falls_through(sources, wrapper.merge, loop.merge, wrapper):
                self.unwrapped = wrapper
        self.breaks = [block for block in self.blocks if loop.merge in self._targets(block)]
        target = loop.continue_target
        continues = [block for block in self.blocks if target in self._targets(block) and target is not loop.header]
        # Without the loop, a `continue` has to be a break from a construct of its own.
        self.skips = not self._falls_through(continues, target, loop.merge, loop.header)
        self.skips_from_switch = self.skips and any(self._is_in_switch(block) for block in continues)
        breaks_while_skipping = self.skips and any(block.index < target.index for block in self.breaks)
        self.breaks_from_switch = breaks_while_skipping or any(self._is_in_switch(block) for block in self.breaks)
        self.ends_plainly = not breaks_while_skipping and self._falls_through(
            self.breaks, loop.merge, loop.merge, loop.header
        )
        # Only a loop can be left from inside a switch, and one break cannot leave two loops.
        self.can_be_copied = not (self.skips_from_switch and breaks_while_skipping) and (
            target is loop.header or target.continue_target is None
        )

    @property
    def taken(self) -> Block | None:
        """`Template.isolate` may have given the loop a new merge block since."""
        return self.loop.merge if self._leaves else self._taken

    def _targets(self, block: Block) -> list[Block]:
        return [self.taken] if block is self.test and self.taken is not None else block.successors

    def _search(self, wrapper: Block | None) -> set[Block]:
        loop = self.loop
        members = {loop.header}
        pending = [loop.header]
        while pending:
            block = pending.pop()
            following = list(self._targets(block))
            if block is not loop.header and block is not self.test and block is not wrapper:
                following.extend([named for named in (block.merge, block.continue_target) if named is not None])
            for successor in following:
                if successor is not loop.merge and successor not in members:
                    members.add(successor)
                    pending.append(successor)
        return members

    def _falls_through(self, sources: list[Block], target: Block, other: Block, level: Block) -> bool:
        """Whether at most one block goes to `target`, from directly inside `level`, and else only to `other`."""
        if len(sources) != 1:
            return not sources
        source = sources[0]
        if source is not level:
            around = source.construct
            while around is not None and around is not level and (around is self.test or around is self.unwrapped):
                around = around.construct
            if around is not level or (source.merge is not None and source is not self.test):
                return False
        return all(successor is target or successor is other for successor in self._targets(source))

    def _is_in_switch(self, block: Block) -> bool:
        around = break_target(block)
        return block.terminator.opcode == Op.SWITCH or (around is not self.loop.header and around is not self.unwrapped)

    def _clone(self, editor: Editor) -> Cloner:
        cloner = Cloner(editor, self.loop.header.function)
        cloner.clone(self.blocks)
        if self.test is not None and self.taken is not None:
            jump(editor, cloner.block(self.test), cloner.block(self.taken))
        if self.unwrapped is not None:
            jump(editor, cloner.block(self.unwrapped), cloner.block(self.unwrapped.successors[0]))
        return cloner

    def copy_after(self, editor: Editor, entry: Block) -> Cloner:
        """Puts a copy on the edge from `entry` to the header, and folds what is constant in it."""
        loop = self.loop
        header = loop.header
        latch = loop.latch
        assert latch is not None
        starts = incoming_values(editor, header, entry)
        cloner = self._clone(editor)
        first = cloner.block(header)
        if first.predecessors:
            last = cloner.block(latch)
            redirect(editor, last, first, header)
            set_incoming(
                editor, header, last, [cloner.value(value) for value in incoming_values(editor, header, latch)]
            )
        redirect(editor, entry, header, first)
        for index, phi in enumerate(first.phis()):
            editor.replace(phi, starts[index])
        if self.skips:
            self._enclose_body(editor, entry, first, cloner.block(loop.continue_target))
        for block in self.blocks:
            _fold_constants(editor, cloner.block(block))
        return cloner

    def copy_as_loop(self, editor: Editor, entry: Block) -> Cloner:
        """Makes `entry` lead into a whole copy of the loop instead, whose new merge block leads on to the old one."""
        loop = self.loop
        header = loop.header
        starts = incoming_values(editor, header, entry)
        cloner = self._clone(editor)
        first = cloner.block(header)
        redirect(editor, entry, header, first)
        set_incoming(editor, first, entry, starts)
        merge = gather(editor, loop.merge, [cloner.block(block) for block in self.breaks])
        set_merge(editor, first, merge, cloner.block(loop.continue_target), header.control)
        return cloner

    def _enclose_body(self, editor: Editor, entry: Block, first: Block, rest: Block) -> None:
        end = gather(editor, rest, list(rest.predecessors))
        begin_single_trip(editor, gather(editor, first, [entry]), end, self.skips_from_switch)

    def values_in(self, cloner: Cloner) -> dict[Instruction, Instruction]:
        """What each value of the original is in the newest copy."""
        return {
            value: current(cloner.value(value))
            for block in self.blocks
            for value in block.instructions()
            if value.type is not NO_TYPE
        }


def new_entry(loop: Loop) -> Block:
    """The block that leads into the original loop, after the copies made so far."""
    return next(source for source in loop.header.predecessors if source is not loop.latch)


def _fold_constants(editor: Editor, block: Block) -> None:
    for instruction in block.instructions():
        operands = instruction.operands
        if instruction.opcode == Op.PHI:
            if len(operands) == 1:
                editor.replace(instruction, operands[0])
        elif operands and all([operand.is_constant for operand in operands]):
            constant = editor.folder.fold(instruction)
            if constant is not None:
                editor.replace(instruction, constant)

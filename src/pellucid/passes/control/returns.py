"""Gives a function a single return, at its end."""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order, break_target
from pellucid.editing.blocks import split_before
from pellucid.editing.edges import add_block, gather, jump, set_merge, terminate
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import NO_TYPE, Block, Function, Instruction
from pellucid.passes.control.unreachable import remove_unreachable_blocks
from pellucid.passes.memory.promote import promote
from pellucid.passes.memory.repair import restore_dominance
from pellucid.spirv.opcodes import Op


def returning_blocks(function: Function) -> list[Block]:
    return [block for block in blocks_in_order(function) if block.returns]


def unify_returns(editor: Editor, function: Function) -> None:
    """Early returns become breaks from a one-trip switch. A flag carries them out of inner loops and switches.

    Debug info: each branch that replaces a return keeps its line. The new return has none.
    """
    remove_unreachable_blocks(editor, function)
    returns = returning_blocks(function)
    if len(returns) > 1 or (returns and returns[0].construct is not None):
        _Unification(editor, function).run(returns)


class _Unification:
    def __init__(self, editor: Editor, function: Function) -> None:
        self.editor = editor
        self.function = function
        self.is_structured = any(block.merge is not None for block in function.blocks)
        self.exit = add_block(editor, function)
        self.result: Instruction | None = None
        if function.type.opcode != Op.TYPE_VOID:
            self.result = editor.derive(editor.add_local(function, function.type), [function])
        self.flag: Instruction | None = None
        self.checks: dict[Block, Block] = {}  # By the header of the construct that they follow.

    def run(self, returns: list[Block]) -> None:
        editor = self.editor
        left = [_construct_to_leave(block) for block in returns]
        for index, block in enumerate(returns):
            terminator = block.terminator
            if self.result is not None:
                editor.insert(terminator, Op.STORE, NO_TYPE, [self.result, terminator.operands[0]])
            header = left[index]
            if header is not None:
                editor.insert(terminator, Op.STORE, NO_TYPE, [self._flag(), editor.module.boolean(True)])
            jump(editor, block, self._way_out(header))
        if self.result is None:
            terminate(editor, self.exit, Op.RETURN, [], [])
        else:
            value = editor.insert_at_end(self.exit, Op.LOAD, self.function.type, [self.result])
            terminate(editor, self.exit, Op.RETURN_VALUE, [value], [])
        if self.is_structured:
            entry = self.function.blocks[0]
            body = split_before(editor, entry.body_start)
            terminate(editor, entry, Op.SWITCH, [editor.module.unsigned(0)], [body])
            set_merge(editor, entry, self.exit)
        remove_unreachable_blocks(editor, self.function)
        promote(editor, self.function, [variable for variable in (self.result, self.flag) if variable is not None])
        if self.checks:
            restore_dominance(editor, self.function)

    def _flag(self) -> Instruction:
        if self.flag is None:
            module = self.editor.module
            self.flag = self.editor.add_local(self.function, module.bool_type(), module.boolean(False))
        return self.flag

    def _way_out(self, header: Block | None) -> Block:
        """Where a return inside this construct goes next."""
        missing: list[Block] = []
        while header is not None and header not in self.checks:
            missing.append(header)
            header = None if header.construct is None else _construct_to_leave(header.construct, True)
        target = self.exit if header is None else self.checks[header]
        for inner in reversed(missing):
            target = self.checks[inner] = self._add_check(inner, target)
        return target

    def _add_check(self, header: Block, onward: Block) -> Block:
        editor = self.editor
        merge = header.merge
        assert merge is not None
        # If the merge block heads a loop, its back edge stays.
        sources = [source for source in merge.predecessors if source.index < merge.index]
        is_left_normally = bool(sources)
        check = gather(editor, merge, sources)
        set_merge(editor, header, check, header.continue_target, header.control)
        if is_left_normally:
            returned = editor.insert_at_end(check, Op.LOAD, editor.module.bool_type(), [self._flag()])
            terminate(editor, check, Op.BRANCH_CONDITIONAL, [returned], [onward, merge])
        else:
            jump(editor, check, onward)
        return check


def _construct_to_leave(block: Block, counts_itself: bool = False) -> Block | None:
    """A break can leave the innermost loop in one step, even from inside switches."""
    if block.loop is not None:
        return block.loop
    return block if counts_itself and block.terminator.opcode == Op.SWITCH else break_target(block)

"""Removes code that has no bearing on any effect: values, local stores, selections and loops."""

from __future__ import annotations

from pellucid.analysis.effects import OBSERVABLE, effects_of
from pellucid.analysis.flow import blocks_in_order, construct_blocks, number_instructions
from pellucid.analysis.loops import is_finite
from pellucid.editing.edges import clear_merge, jump, remove_blocks
from pellucid.editing.editor import Editor
from pellucid.editing.records import forget_assignments, forget_line
from pellucid.ir.nodes import Block, Function, Instruction
from pellucid.ir.pointers import root_of
from pellucid.passes.control.unreachable import remove_unreachable_blocks
from pellucid.passes.memory.promote import is_only_moved_whole, promote
from pellucid.spirv.opcodes import Op


def remove_dead_code(editor: Editor, function: Function) -> None:
    """Assumes that everything is dead until an effect needs it.

    Debug info: an assignment that goes leaves its record. What a removed construct assigns is unavailable after it.
    """
    remove_unreachable_blocks(editor, function)
    liveness = _Liveness(editor, function)
    liveness.find_effects()
    counters = [local for local in liveness.locals_of_dead_loops() if is_only_moved_whole(editor, local)]
    if counters:
        # Whether a loop ends can only be told once its counter is a value.
        promote(editor, function, counters)
        liveness = _Liveness(editor, function)
        liveness.find_effects()
    liveness.keep_endless_loops()
    blocks = function.blocks
    for block in reversed(blocks):
        instruction = block.terminator.previous
        while instruction is not None:
            if not liveness.is_live(instruction):
                editor.erase(instruction)
            instruction = instruction.previous
    dead = [
        block
        for block in blocks
        if block.merge is not None and not liveness.is_live(block.terminator) and liveness.runs(block.construct)
    ]
    for header, inside in [(header, construct_blocks(header)) for header in dead]:
        _skip_construct(editor, header, inside)


def _skip_construct(editor: Editor, header: Block, blocks: list[Block]) -> None:
    merge = header.merge
    assert merge is not None
    is_loop = header.continue_target is not None
    if is_loop:
        editor.remark(header.terminator, "removed a loop that has no effect")
        forget_line(editor, header.terminator)  # What the header assigns before it is forgotten too.
    forget_assignments(editor, blocks if is_loop else blocks[1:], merge.body_start)
    clear_merge(editor, header)
    jump(editor, header, merge)
    remove_blocks(editor, blocks[1:])


class _Liveness:
    """A construct is live when its header's terminator is."""

    def __init__(self, editor: Editor, function: Function) -> None:
        self.blocks = blocks_in_order(function)
        self._live = [False] * (number_instructions(function) + 1)  # By position.
        self.memory = editor.memory
        self.work: list[Instruction] = []
        self.stores: dict[Instruction, list[Instruction]] = {}  # By local variable.
        # For each header, the terminators that decide where control goes inside its construct.
        self.branches: dict[Block, list[Instruction]] = {}

    def is_live(self, instruction: Instruction) -> bool:
        return self._live[instruction.position]

    def runs(self, header: Block | None) -> bool:
        return header is None or self.is_live(header.terminator)

    def _mark(self, instruction: Instruction) -> None:
        if instruction.block is not None and not self._live[instruction.position]:
            self._live[instruction.position] = True
            self.work.append(instruction)

    def find_effects(self) -> None:
        for block in self.blocks:
            self._seed(block)
        self._propagate()

    def locals_of_dead_loops(self) -> list[Instruction]:
        return [
            variable
            for variable, stores in self.stores.items()
            if not self.is_live(variable) and not all(self.runs(store.parent.loop) for store in stores)
        ]

    def keep_endless_loops(self) -> None:
        """A loop that may never end is not without effect. Inner loops count too, so all are asked."""
        for block in self.blocks:
            if block.continue_target is not None and not self.runs(block) and not is_finite(block):
                self._mark(block.terminator)
                self._propagate()

    def _seed(self, block: Block) -> None:
        instruction = block.first
        while instruction is not None and instruction.next is not None:
            if instruction.opcode == Op.STORE or instruction.opcode == Op.COPY_MEMORY:
                root = root_of(instruction.operands[0])
                if root.opcode == Op.VARIABLE and root.block is not None and not self.memory.is_volatile(instruction):
                    self.stores.setdefault(root, []).append(instruction)
                else:
                    self._mark(instruction)
            elif effects_of(instruction, self.memory) & OBSERVABLE:
                self._mark(instruction)
            instruction = instruction.next
        terminator = block.terminator
        if not block.successors:
            if terminator.opcode != Op.UNREACHABLE:
                self._mark(terminator)
        elif block.merge is None:
            self._depends(block.construct, terminator)
        elif not block.merge.reachable:
            self._mark(terminator)
        for successor in block.successors:
            left = successor.merge_of or successor.continue_of
            if left is not None and left is not block and (left is not block.construct or block.merge is not None):
                self._depends(left, terminator)  # A break or continue from a nested construct.
            if successor.merge_of is not None and successor.continue_of is not None:
                self._mark(terminator)

    def _depends(self, header: Block | None, terminator: Instruction) -> None:
        if header is None:
            self._mark(terminator)
        else:
            self.branches.setdefault(header, []).append(terminator)

    def _propagate(self) -> None:
        while self.work:
            instruction = self.work.pop()
            block = instruction.parent
            for operand in instruction.operands:
                self._mark(operand)
            around = block if block.continue_target is not None else block.construct
            if around is not None:
                self._mark(around.terminator)
            opcode = instruction.opcode
            if opcode == Op.PHI:
                for source in block.predecessors:
                    self._mark(source.terminator)
            elif opcode == Op.VARIABLE:
                for store in self.stores.get(instruction, []):
                    self._mark(store)
            elif instruction is block.last and block.merge is not None:
                if block.construct is not None:
                    self._mark(block.construct.terminator)
                for branch in self.branches.get(block, []):
                    self._mark(branch)

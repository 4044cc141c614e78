"""Sparse conditional constant propagation, after Wegman and Zadeck."""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order, instructions_of
from pellucid.editing.editor import Editor
from pellucid.hints import Final
from pellucid.ir.nodes import Block, Function, Instruction
from pellucid.spirv.opcodes import Op

_MOST_NARROW_OPERANDS: Final = 8


def propagate_constants(editor: Editor, function: Function) -> None:
    """Replaces each value that is the same constant on every path that can run, even around a loop.

    Debug info: a variable bound to such a value is bound to the constant.
    """
    solver = _Solver(editor, function)
    solver.solve()
    for instruction in instructions_of(function):
        constant = solver.values.get(instruction)
        if constant is not None and constant is not instruction:
            editor.replace(instruction, constant)


class _Solver:
    def __init__(self, editor: Editor, function: Function) -> None:
        self.folder = editor.folder
        # An instruction is absent until it is known to run, then maps to a constant, and to itself once it varies.
        self.values: dict[Instruction, Instruction] = {}
        self.edges: set[tuple[Block, Block]] = set()
        entry = blocks_in_order(function)[0]
        self.live = {entry}
        self.work = list(reversed(entry.instructions()))
        # Looking at these again for each operand that changes would be quadratic, so they wait for the rest.
        self.wide: dict[Instruction, None] = {}

    def solve(self) -> None:
        while self.work or self.wide:
            instruction = self.work.pop() if self.work else self.wide.popitem()[0]
            block = instruction.parent
            if block not in self.live or self.values.get(instruction) is instruction:
                continue
            if instruction is block.last:
                self._follow(block)
                continue
            value = self._merge(instruction) if instruction.opcode == Op.PHI else self._compute(instruction)
            if value is not None and value is not self.values.get(instruction):
                self.values[instruction] = instruction if instruction in self.values else value
                self._revisit(instruction.users())

    def _revisit(self, instructions: list[Instruction]) -> None:
        for instruction in instructions:
            if len(instruction.operands) > _MOST_NARROW_OPERANDS:
                self.wide[instruction] = None
            else:
                self.work.append(instruction)

    def _known(self, value: Instruction) -> Instruction | None:
        return value if value.block is None else self.values.get(value)

    def _merge(self, phi: Instruction) -> Instruction | None:
        merged: Instruction | None = None
        for index, source in enumerate(phi.parent.predecessors):
            value = self._known(phi.operands[index]) if (source, phi.parent) in self.edges else None
            if value is not None:
                if not _is_fixed(value) or (merged is not None and merged is not value):
                    return phi
                merged = value
        return merged

    def _compute(self, instruction: Instruction) -> Instruction | None:
        operands: list[Instruction] = []
        for operand in instruction.operands:
            value = self._known(operand)
            if value is None:
                return None
            operands.append(value)
        if not operands or not all(_is_fixed(value) for value in operands) or not self.folder.may_fold(instruction):
            return instruction
        return self.folder.compute(instruction.opcode, instruction.type, operands) or instruction

    def _follow(self, block: Block) -> None:
        terminator = block.terminator
        taken = block.successors
        if len(taken) > 1:
            selector = self._known(terminator.operands[0])
            if selector is None:
                return
            if selector.is_number and terminator.opcode == Op.BRANCH_CONDITIONAL:
                taken = [taken[1 - selector.number]]
            elif selector.is_number:
                cases = [at for at in range(1, len(taken)) if terminator.operands[at].number == selector.number]
                taken = [taken[cases[0] if cases else 0]]
        for successor in taken:
            if (block, successor) not in self.edges:
                self.edges.add((block, successor))
                if successor in self.live:
                    self._revisit(successor.phis())
                else:
                    self.live.add(successor)
                    self.work.extend(reversed(successor.instructions()))


def _is_fixed(value: Instruction) -> bool:
    return value.is_constant and value.opcode != Op.UNDEF

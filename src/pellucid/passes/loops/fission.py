"""Splits a loop into two that each do a part of its work."""

from __future__ import annotations

from pellucid.analysis.dependence import Access, Dependences, accesses_in
from pellucid.analysis.effects import only_computes
from pellucid.analysis.flow import size_of
from pellucid.analysis.loops import Loop, Relation, loops_of
from pellucid.analysis.pressure import Pressure
from pellucid.editing.edges import gather, incoming_values, jump, set_incoming
from pellucid.editing.editor import Editor
from pellucid.editing.records import forget_line
from pellucid.editing.variables import forget_order
from pellucid.hints import Final
from pellucid.ir.nodes import Function, Instruction
from pellucid.ir.pointers import root_of
from pellucid.passes.control.unreachable import remove_unreachable_blocks
from pellucid.passes.loops.iterations import Iteration
from pellucid.passes.loops.shape import MOST_ROUNDS, Budget, Template
from pellucid.spirv.opcodes import Op

_MOST_ACCESSES: Final = 512  # They are compared in pairs.
_CONTROL: Final = -1  # In place of a statement's number: what both loops need, or may cheaply compute again.


def split_loops(editor: Editor, function: Function, threshold: int) -> None:
    """Halves each innermost loop that keeps more than `threshold` values live, as long as its statements allow.

    A statement is a set of instructions that pass values to each other. Both loops keep all the branches.
    Debug info: assignments now happen in another order, so the variables that the loop assigns become unavailable.
    """
    budget = Budget(editor)
    for _ in range(MOST_ROUNDS):
        remove_unreachable_blocks(editor, function)
        loops = loops_of(function)
        outer = {loop.header.construct.loop for loop in loops if loop.header.construct is not None}
        pressure = Pressure(function)
        chosen: list[_Fission] = []
        for loop in loops:
            if loop.latch is None or loop.header in outer or pressure.of(loop) <= threshold:
                continue
            fission = _Fission(editor, loop)
            obstacle = fission.plan() or ("" if budget.spend(size_of(fission.template.blocks)) else "it is too large")
            if obstacle:
                editor.remark(loop.header.terminator, f"did not split a loop: {obstacle}", missed=True)
            else:
                editor.remark(loop.header.terminator, "split a loop in two")
                chosen.append(fission)
        if not chosen:
            break
        for fission in chosen:
            fission.apply(editor)


class _Fission:
    def __init__(self, editor: Editor, loop: Loop) -> None:
        self.editor = editor
        self.loop = loop
        self.template = Template(loop)
        self.body = Iteration(self.template, None, None)
        self.instructions = [instruction for block in self.template.blocks for instruction in block.instructions()]
        self.statements: dict[Instruction, int] = {}  # Numbered in the order in which they end.
        self.count = 0
        self.cut = 0  # The first statement of the second loop.

    def plan(self) -> str:
        """Chooses the cut, or says why there is none."""
        loop = self.loop
        blocks = self.template.blocks
        if not self.editor.motion.allows_reordering(blocks):
            return "it has effects other than plain loads and stores"
        if len(loop.merge.predecessors) > 1 and loop.merge.phis() and loop.merge.continue_target is None:
            return "its results depend on which exit it takes"
        accesses = accesses_in(blocks, loop)
        if len(accesses) > _MOST_ACCESSES:
            return "it has too many loads and stores"
        self._mark_control()
        self._number_statements({access.instruction for access in accesses})
        cuts = self._legal_cuts(accesses)
        if not cuts:
            return "its statements depend on each other" if self.count > 1 else "it has only one statement"
        self.cut = min(cuts, key=lambda cut: abs(2 * cut - self.count))
        return ""

    def _mark_control(self) -> None:
        statements = self.statements
        pending = [block.terminator for block in self.template.blocks]
        while pending:
            instruction = pending.pop()
            if instruction not in statements and self.loop.defines(instruction):
                statements[instruction] = _CONTROL
                pending.extend(instruction.operands)
        for instruction in self.instructions:
            if only_computes(instruction, self.editor.memory) and all(
                self._is_shared(operand) for operand in instruction.operands
            ):
                statements[instruction] = _CONTROL

    def _is_shared(self, value: Instruction) -> bool:
        return not self.loop.defines(value) or self.statements.get(value) == _CONTROL

    def _number_statements(self, accesses: set[Instruction]) -> None:
        groups: list[list[Instruction]] = []
        seen = set(self.statements)
        leftovers: list[Instruction] = []
        for start in reversed(self.instructions):
            if start in seen:
                continue
            if start.opcode == Op.STORE and start not in accesses and self._only_records(start):
                leftovers.append(start)
                continue
            seen.add(start)
            group = [start]
            for member in group:
                for other in member.operands + member.users():
                    if other not in seen and self.loop.defines(other):
                        seen.add(other)
                        group.append(other)
            groups.append(group)
        self.count = len(groups)
        for number, group in enumerate(reversed(groups)):
            for member in group:
                self.statements[member] = number
        for store in leftovers:
            self.statements[store] = self.count

    def _only_records(self, store: Instruction) -> bool:
        """Whether this is what is left of a promoted variable, such as the counter, and so no statement of its own."""
        return store.operands[0] is root_of(store.operands[0]) and self._is_shared(store.operands[1])

    def _legal_cuts(self, accesses: list[Access]) -> list[int]:
        dependences = Dependences(self.editor.memory, self.loop.header, self.loop.merge, accesses)
        spans = [0] * (self.count + 1)  # For each statement, the last one that has to stay in its loop.
        for position, one in enumerate(accesses):
            for other in accesses[position + 1 :]:
                first = self.statements[one.instruction]
                second = self.statements[other.instruction]
                orders = 0 if first == second else dependences.orders(one, other)
                if orders and _CONTROL in (first, second):
                    return []
                # The first loop's accesses all come first from now on, whatever their iteration.
                if orders & (Relation.ABOVE if first < second else Relation.BELOW | Relation.EQUAL):
                    spans[min(first, second)] = max(spans[min(first, second)], first, second)
        cuts: list[int] = []
        reach = 0
        for cut in range(1, self.count):
            reach = max(reach, spans[cut - 1])
            if reach < cut:
                cuts.append(cut)
        return cuts

    def apply(self, editor: Editor) -> None:
        loop = self.loop
        entry = gather(editor, loop.header, [self.template.isolate(editor)])
        forget_order(editor, self.template.blocks, entry.terminator)
        starts = incoming_values(editor, loop.header, entry)
        cloner = self.body.copy_as_loop(editor, entry)
        between = cloner.block(loop.header).merge
        assert between is not None
        jump(editor, between, loop.header)
        set_incoming(editor, loop.header, between, starts)
        for phi in between.phis():
            editor.discard(phi)
        for instruction in reversed(self.instructions):
            copy = cloner.value(instruction)
            statement = self.statements[instruction]
            if statement == _CONTROL:
                forget_line(editor, copy)
            elif statement < self.cut:
                editor.replace(instruction, copy)
            else:
                editor.discard(copy)
        for instruction in reversed(self.instructions):
            for twin in (instruction, cloner.value(instruction)):
                if not twin.erased and twin.use_count == 0 and only_computes(twin, editor.memory):
                    editor.discard(twin)

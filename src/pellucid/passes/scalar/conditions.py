"""Remembers which conditions the path to a block has decided."""

from __future__ import annotations

from pellucid.analysis.conditions import implied_by
from pellucid.editing.editor import Editor
from pellucid.hints import Final
from pellucid.ir.nodes import Block, Instruction
from pellucid.spirv.opcodes import Op

_MOST_FACTS: Final = 6  # Drawn from one branch, or looked at for one condition.


class KnownConditions:
    """Needs current flow."""

    def __init__(self, editor: Editor) -> None:
        self.editor = editor
        self._true_in: dict[Instruction, list[Block]] = {}
        self._false_in: dict[Instruction, list[Block]] = {}

    def learn_from(self, block: Block) -> None:
        """Notes what the conditional branch that ends `block` says about the blocks that only it leads to."""
        for side in range(2):
            target = block.successors[side]
            if len(target.predecessors) == 1 and target is not block.successors[1 - side]:
                self._learn(block.terminator.operands[0], side == 0, target)

    def _learn(self, condition: Instruction, truth: bool, block: Block) -> None:
        conditions = [condition]
        truths = [truth]
        for _ in range(_MOST_FACTS):
            if not conditions:
                return
            condition = conditions.pop()
            truth = truths.pop()
            (self._true_in if truth else self._false_in).setdefault(condition, []).append(block)
            for part, part_truth in implied_by(condition, truth):
                conditions.append(part)
                truths.append(part_truth)

    def apply_to(self, user: Instruction) -> None:
        """Replaces the operands that are decided where `user` stands."""
        block = user.parent
        for index in range(len(user.operands)):
            operand = user.operands[index]
            if operand.type.opcode == Op.TYPE_BOOL and operand.use_count > 1:
                if _holds(self._true_in.get(operand), block):
                    self.editor.set_operand(user, index, self.editor.module.boolean(True))
                elif _holds(self._false_in.get(operand), block):
                    self.editor.set_operand(user, index, self.editor.module.boolean(False))


def _holds(places: list[Block] | None, block: Block) -> bool:
    return places is not None and any(place.dominates(block) for place in places[-_MOST_FACTS:])

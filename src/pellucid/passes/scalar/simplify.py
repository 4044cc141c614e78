"""Folds constants, applies rules and numbers values, in one sweep with a worklist for what loops bring back."""

from __future__ import annotations

from pellucid.analysis.effects import CONVERGENT, OBSERVABLE, READS, effects_of
from pellucid.analysis.flow import blocks_in_order, forget_positions
from pellucid.editing.edges import swap_successors
from pellucid.editing.editor import Editor
from pellucid.editing.unused import discard_if_unused
from pellucid.hints import Final
from pellucid.ir.nodes import NO_TYPE, Block, Function, Instruction
from pellucid.ir.pointers import is_variable
from pellucid.passes.control.branches import taken_successor
from pellucid.passes.memory.locals import keep_sampled_images_local
from pellucid.passes.scalar.algebra import Algebra
from pellucid.passes.scalar.composites import simplify_composite
from pellucid.passes.scalar.conditions import KnownConditions
from pellucid.passes.scalar.numbering import Numbering
from pellucid.passes.scalar.pointers import loaded_constant, simplify_access_chain, simplify_pointer_chain
from pellucid.spirv.kinds import is_logical, rearranges
from pellucid.spirv.opcodes import Op

RULES: Final = 1
COMPOSITES: Final = 2
CHAINS: Final = 4
NUMBERING: Final = 8
WITHIN_BLOCKS: Final = 16
BRANCHES: Final = 32
_EVERYTHING: Final = RULES | COMPOSITES | CHAINS | NUMBERING | BRANCHES

_MOST_REWRITES: Final = 1024  # Of one instruction in a row. On invalid input, rules can undo each other.
_LARGEST_PHI_WEB: Final = 16


def sweep(editor: Editor, function: Function) -> None:
    """Does all of the below, and passes over the blocks that a branch on a constant cuts off.

    Debug info: a variable bound to a replaced value is bound to the replacement.
    """
    _Sweep(editor, function, _EVERYTHING).run()


def apply_rules(editor: Editor, function: Function) -> None:
    _Sweep(editor, function, RULES | COMPOSITES).run()


def simplify_composites(editor: Editor, function: Function) -> None:
    _Sweep(editor, function, COMPOSITES).run()


def combine_access_chains(editor: Editor, function: Function) -> None:
    _Sweep(editor, function, CHAINS).run()


def number_values(editor: Editor, function: Function) -> None:
    _Sweep(editor, function, NUMBERING).run()


def number_values_in_blocks(editor: Editor, function: Function) -> None:
    _Sweep(editor, function, NUMBERING | WITHIN_BLOCKS).run()


class _Sweep:
    def __init__(self, editor: Editor, function: Function, jobs: int) -> None:
        self.editor = editor
        self.function = function
        self.jobs = jobs
        self.algebra = Algebra(editor)
        self.memory = editor.memory
        self.numbering = Numbering(editor, bool(jobs & WITHIN_BLOCKS), jobs == _EVERYTHING)
        self.conditions = KnownConditions(editor)
        self.revisit: list[Instruction] = []
        self.position = 0  # Positions start at 0 for what the sweep has not seen, as they do for new instructions.
        self.reused_sampled_image = False
        self.reached = -1  # The index of the block being swept.
        # For each block swept: whether it can run, and the only successor that it can take.
        self.is_live: list[bool] = []
        self.only_successor: list[Block | None] = []

    def run(self) -> None:
        forget_positions(self.function)
        for block in blocks_in_order(self.function):
            self.reached = block.index
            is_live = block.index == 0 or (block.reachable and self._may_enter(block))
            self.is_live.append(is_live)
            self.only_successor.append(None)
            if is_live:
                self._sweep(block)
        if self.reused_sampled_image:
            keep_sampled_images_local(self.editor, self.function)

    def _drain(self) -> None:
        while self.revisit:
            instruction = self.revisit.pop()
            if not instruction.erased and instruction.next is not None:
                self._visit(instruction)

    def _may_enter(self, block: Block) -> bool:
        for source in block.predecessors:
            if not block.dominates(source) and self._may_take(source, block):
                return True
        return False

    def _may_take(self, source: Block, target: Block) -> bool:
        if source.index >= self.reached:
            return source.reachable
        only = self.only_successor[source.index]
        return self.is_live[source.index] and (only is None or only is target)

    def _sweep(self, block: Block) -> None:
        instruction = block.first
        while instruction is not None:
            self.position += 2
            instruction.position = self.position
            if instruction is block.last:
                self._visit_terminator(block, instruction)
                return
            if not instruction.erased:
                self._visit(instruction)
                if self.revisit:
                    self._drain()
            instruction = instruction.next

    def _visit_terminator(self, block: Block, terminator: Instruction) -> None:
        if not self.jobs & BRANCHES or len(block.successors) < 2:
            return
        if terminator.opcode == Op.BRANCH_CONDITIONAL:
            condition = terminator.operands[0]
            while condition.opcode == Op.LOGICAL_NOT and len(terminator.operands) == 1:
                self.editor.set_operand(terminator, 0, condition.operands[0])
                swap_successors(self.editor, block)
                discard_if_unused(self.editor, condition)
                condition = terminator.operands[0]
            self.conditions.apply_to(terminator)
            self.conditions.learn_from(block)
        self.only_successor[block.index] = taken_successor(block)

    def _visit(self, instruction: Instruction) -> None:
        if instruction.type is NO_TYPE:
            if instruction.opcode == Op.STORE and instruction.operands[1].opcode == Op.UNDEF:
                if self.jobs & RULES and not self.memory.is_volatile(instruction):
                    self.editor.discard(instruction)
            return
        effects = effects_of(instruction, self.memory)
        if effects & OBSERVABLE or is_variable(instruction):
            return
        if instruction.use_count == 0 and self.jobs == _EVERYTHING:
            discard_if_unused(self.editor, instruction)
            return
        better = self._improve(instruction)
        rewrites = 0
        while better is instruction:
            if instruction.erased:  # Its last use was a phi that only its old operands needed.
                return
            self._push_users(instruction)
            rewrites += 1
            better = self._improve(instruction) if rewrites < _MOST_REWRITES else None
            effects = effects_of(instruction, self.memory)
        if better is None and self.jobs & NUMBERING and not effects & CONVERGENT:
            if not effects & READS or (
                instruction.opcode == Op.LOAD and self.memory.is_read_only(instruction.operands[0])
            ):
                better = self.numbering.find_or_add(instruction)
        if better is not None:
            if better.opcode == Op.SAMPLED_IMAGE:
                self.reused_sampled_image = True
            self._push_users(instruction)
            self.editor.replace(instruction, better)
            for operand in instruction.operands:
                discard_if_unused(self.editor, operand)

    def _improve(self, instruction: Instruction) -> Instruction | None:
        opcode = instruction.opcode
        jobs = self.jobs
        if opcode == Op.PHI:
            return self._simplify_phi(instruction) if jobs & (RULES | NUMBERING) else None
        if opcode == Op.COPY_OBJECT and not jobs & COMPOSITES and jobs & NUMBERING:
            return simplify_composite(self.editor, instruction)
        if opcode == Op.LOAD:
            is_known = jobs & RULES and self.memory.is_read_only(instruction.operands[0])
            return loaded_constant(self.editor, instruction) if is_known else None
        operands = instruction.operands
        better: Instruction | None = None
        if opcode == Op.ACCESS_CHAIN or opcode == Op.IN_BOUNDS_ACCESS_CHAIN:
            better = simplify_access_chain(self.editor, instruction) if jobs & CHAINS else None
        elif opcode == Op.PTR_ACCESS_CHAIN or opcode == Op.IN_BOUNDS_PTR_ACCESS_CHAIN:
            better = simplify_pointer_chain(self.editor, instruction) if jobs & CHAINS else None
        elif rearranges(opcode):
            better = simplify_composite(self.editor, instruction) if jobs & COMPOSITES else None
            if better is None and jobs & RULES:
                better = self.algebra.simplify(instruction)
        elif jobs & RULES:
            if jobs & BRANCHES and (is_logical(opcode) or opcode == Op.SELECT):
                self.conditions.apply_to(instruction)
            better = self.algebra.simplify(instruction)
        if better is not None:
            self._visit_new(better if better is not instruction else None, instruction)
            if better is instruction and operands is not instruction.operands:
                for operand in operands:
                    discard_if_unused(self.editor, operand)
        return better

    def _visit_new(self, result: Instruction | None, origin: Instruction) -> None:
        """Queues the instructions that a rule has just made, so that their operands are seen first."""
        work = list(origin.operands) if result is None else [result]
        while work:
            made = work.pop()
            if made.block is not None and not made.position and made.opcode != Op.PHI:
                made.position = self._position_after(made, origin) - 1
                self.revisit.append(made)
                work.extend(made.operands)

    def _position_after(self, made: Instruction, origin: Instruction) -> int:
        following = made.next
        while following is not None and not following.position:
            following = following.next
        return origin.position if following is None else following.position + following.position % 2

    def _push_users(self, instruction: Instruction) -> None:
        for user in instruction.users():
            if user.position and user.parent.function is self.function:
                self.revisit.append(user)

    def _simplify_phi(self, phi: Instruction) -> Instruction | None:
        """The one value that a phi, or a small web of phis, can yield."""
        only: Instruction | None = None
        has_undefined = False
        web = [phi]
        done = 0
        while done < len(web):
            member = web[done]
            block = member.parent
            done += 1
            for index in range(len(member.operands)):
                value = member.operands[index]
                if value is only or not self._may_take(block.predecessors[index], block) or value in web:
                    continue
                if value.opcode == Op.UNDEF:
                    has_undefined = True
                elif value.opcode == Op.PHI and value.parent.index > phi.parent.index and len(web) < _LARGEST_PHI_WEB:
                    web.append(value)
                elif only is None:
                    only = value
                else:
                    return None
        if only is None:
            return self.editor.module.undefined(phi.type)
        home = only.block
        if home is not None and (
            home is phi.block or ((has_undefined or len(web) > 1) and not home.dominates(phi.parent))
        ):
            return None
        return only

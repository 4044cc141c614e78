"""May this instruction run there? Every pass that moves, speculates or reuses code asks here, and the editor checks.

docs/gpu-rules.md gives the clause of the specification behind each answer.
"""

from __future__ import annotations

from pellucid.analysis.decorations import claims_anything
from pellucid.analysis.effects import (
    BOUND_TO_BLOCK,
    CONVERGENT,
    DERIVATIVE,
    OBSERVABLE,
    READS,
    UNKNOWN,
    UNSAFE,
    WRITES,
    effects_of,
)
from pellucid.analysis.flow import contains
from pellucid.analysis.known_bits import KnownBits
from pellucid.analysis.memory import Memory, descriptor_depth, is_own
from pellucid.analysis.poison import Poison
from pellucid.analysis.uniformity import Across, relies_on_uniform_choice, scope_needed_by
from pellucid.hints import Final
from pellucid.ir.nodes import Block, Instruction, Type
from pellucid.ir.pointers import indices_of, is_access_chain, root_of
from pellucid.spirv.enums import StorageClass
from pellucid.spirv.kinds import is_atomic, is_integer_division
from pellucid.spirv.opcodes import Op

_LONGEST_CLIMB: Final = 64  # Up the dominator tree.


class Sure:
    """What a pass has made sure of about the new place, as bits."""

    NOTHING: Final = 0
    RUNS: Final = 1  # An invocation that runs the instruction there would have run it at the old place.
    MEMORY: Final = 2  # Nothing between the two places touches its memory in a way that matters.
    NO_NEW_LANES: Final = 4  # The invocations that run it together there did so at the old place.
    SAME_LANES: Final = 12  # And none is missing.
    EVERYTHING: Final = 15


class Motion:
    def __init__(self, memory: Memory, known: KnownBits) -> None:
        self._memory = memory
        self._known = known
        self.poison = Poison(memory, known)
        self._accessed: dict[Block, set[Instruction]] = {}

    def forget_blocks(self) -> None:
        if self._accessed:
            self._accessed = {}

    def allows(self, instruction: Instruction, sure: int, witness: Block) -> bool:
        """`witness` is a block that is certain to run if the new place does. Its dominators have to be known."""
        memory = self._memory
        effects = effects_of(instruction, memory)
        if not effects:
            return True
        opcode = instruction.opcode
        if opcode == Op.LOAD or opcode == Op.STORE:
            is_steady = sure & Sure.MEMORY != 0 or (opcode == Op.LOAD and memory.is_read_only(instruction.operands[0]))
            if not is_steady or not memory.is_plain(instruction):
                return False
        elif effects & (READS | WRITES | OBSERVABLE | BOUND_TO_BLOCK):
            return False
        if effects & (CONVERGENT | DERIVATIVE) and sure & Sure.SAME_LANES != Sure.SAME_LANES:
            return False
        if not sure & Sure.NO_NEW_LANES and self.relies_on_agreement(instruction):
            return False
        return sure & Sure.RUNS != 0 or not effects & UNSAFE or self._is_harmless(instruction, witness)

    def relies_on_agreement(self, instruction: Instruction) -> bool:
        """Whether it uses a resource that only the invocations which run it now are known to agree on."""
        if is_access_chain(instruction):
            return relies_on_uniform_choice(instruction, self._memory)
        for operand in instruction.operands:
            if not operand.is_constant and relies_on_uniform_choice(operand, self._memory):
                return True
        return False

    def allows_reuse(self, earlier: Instruction, later: Instruction) -> bool:
        """Whether one of two equal instructions in different blocks may stand for the other. Needs current flow."""
        home = earlier.parent
        effects = effects_of(later, self._memory)
        if effects & (BOUND_TO_BLOCK | CONVERGENT) or not home.dominates(later.parent):
            return False
        # Inside a construct that has since ended, a derivative may have lacked its neighbours.
        around = home.loop if home.loop is home else home.construct
        return not effects & DERIVATIVE or around is None or contains(around, later.parent)

    def allows_joining(self, block: Block, tail: Block) -> bool:
        """Whether `block` may become `tail`. If a construct reconverges there, its code leaves the construct."""
        header = tail.merge_of or tail.continue_of
        if header is None or header is block:
            return True
        ends_loop = tail is header.merge and header.continue_target is not None
        for instruction in block.instructions():
            if effects_of(instruction, self._memory) & (CONVERGENT | DERIVATIVE):
                return False
            if ends_loop and (self.relies_on_agreement(instruction) or claims_anything(instruction)):
                return False
            # Others may be looping until this has run. At the merge block, it would in turn wait for them.
            is_signal = instruction.opcode == Op.STORE and not self._memory.is_plain(instruction)
            if ends_loop and (is_signal or is_atomic(instruction.opcode)):
                return False
        return True

    def scope_to_keep(self, blocks: list[Block]) -> int:
        """The scope across which a decision must be uniform, if it is to choose between copies of these blocks."""
        scope = Across.NOTHING
        for block in blocks:
            for instruction in block.instructions():
                if instruction.next is not None and effects_of(instruction, self._memory) & (CONVERGENT | DERIVATIVE):
                    scope = max(scope, scope_needed_by(instruction))
        return scope

    def allows_reordering(self, blocks: list[Block]) -> bool:
        """Whether the same invocations may run their code in another order, where its accesses do not conflict."""
        for block in blocks:
            if not block.successors and block.terminator.opcode != Op.UNREACHABLE:
                return False
            for instruction in block.instructions()[:-1]:
                is_bound = instruction.opcode == Op.PHI or instruction.opcode == Op.SAMPLED_IMAGE
                if effects_of(instruction, self._memory) & CONVERGENT:
                    return False
                if not is_bound and not self.allows(instruction, Sure.EVERYTHING, block):
                    return False
        return True

    def _is_harmless(self, instruction: Instruction, witness: Block) -> bool:
        """Whether the worst that it can do, where the source would not run it, is to yield a useless value."""
        opcode = instruction.opcode
        operands = instruction.operands
        if opcode == Op.LOAD:
            return self._is_readable(operands[0], witness)
        if is_access_chain(instruction):
            base = operands[0]
            is_real = is_own(base) or base.type.storage == StorageClass.PHYSICAL_STORAGE_BUFFER
            is_real = is_real or root_of(base).opcode == Op.VARIABLE  # A variable pointer may be null.
            return is_real and self._stay_inside(base.type.element, operands[1:])
        if opcode == Op.VECTOR_EXTRACT_DYNAMIC or opcode == Op.VECTOR_INSERT_DYNAMIC:
            return self._stay_inside(operands[0].type, operands[-1:])
        if is_integer_division(opcode) and operands[1].type.is_integer:
            _, low, high = self._known.of(operands[1])
            # The lowest number divided by -1 overflows.
            may_overflow = opcode != Op.U_DIV and opcode != Op.U_MOD and high == (1 << operands[1].type.width) - 1
            return low > 0 and not may_overflow and self.poison.is_defined(operands[1])
        return False

    def _stay_inside(self, whole: Type, indices: list[Instruction]) -> bool:
        for index in indices:
            if not index.type.is_integer:
                return False
            highest = self._known.of(index)[2]
            if highest >= whole.count or highest >> (index.type.width - 1) or not self.poison.is_defined(index):
                return False
            whole = whole.member(index.number)
        return True

    def _is_readable(self, pointer: Instruction, witness: Block) -> bool:
        root = root_of(pointer)
        if root.opcode != Op.VARIABLE or self._memory.may_race(pointer):
            return False
        indices = indices_of(pointer)
        if not self._stay_inside(root.type.element, indices):
            return False
        if not self._memory.object_of(pointer).may_be_unbound:
            return True
        # A buffer may end anywhere in an array, and a shader record anywhere at all.
        if descriptor_depth(root) or root.type.storage == StorageClass.SHADER_RECORD_BUFFER_KHR:
            return False
        part = root.type.element
        for index in indices:
            if part.opcode == Op.TYPE_ARRAY:
                return False
            part = part.member(index.number)
        return not part.is_aggregate and self._is_accessed_by(root, witness)

    def _is_accessed_by(self, variable: Instruction, witness: Block) -> bool:
        block: Block | None = witness
        for _ in range(_LONGEST_CLIMB):
            if block is None:
                return False
            if variable in self._accessed_in(block):
                return True
            block = block.dominator
        return variable in self._accessed_in(witness.function.blocks[0])

    def _accessed_in(self, block: Block) -> set[Instruction]:
        """The variables whose memory the block uses, before anything that might end the invocation."""
        found = self._accessed.get(block)
        if found is None:
            found = self._accessed[block] = set()
            instruction = block.first
            while instruction is not None and effects_of(instruction, self._memory) != UNKNOWN:
                if instruction.opcode == Op.LOAD or instruction.opcode == Op.STORE:
                    found.add(root_of(instruction.operands[0]))
                instruction = instruction.next
        return found

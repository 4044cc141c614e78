"""Which variables that live in memory may have been given a value by each point of a function."""

from pellucid.ir.nodes import Block, Instruction
from pellucid.ir.pointers import is_access_chain, root_of
from pellucid.spirv.enums import StorageClass
from pellucid.spirv.opcodes import Op


class Assignments:
    """`memory` gives the variables, as bits, that each root pointer holds. A call may write any in `shared`."""

    def __init__(self, memory: dict[Instruction, int], shared: int, assigned_on_entry: int) -> None:
        self._memory = memory
        self._shared = shared
        self._on_entry = assigned_on_entry
        self._at_start: dict[Block, int] = {}
        for root, bits in memory.items():
            is_own = root.opcode == Op.VARIABLE and root.type.storage in (StorageClass.FUNCTION, StorageClass.PRIVATE)
            if not is_own or len(root.operands) > 1:  # A parameter or an input, or it has an initializer.
                self._on_entry |= bits

    def solve(self, blocks: list[Block]) -> None:
        """Back edges are left out: a variable of a loop's body starts each trip without a value."""
        at_end: dict[Block, int] = {}
        for block in blocks:
            assigned = self._on_entry
            for predecessor in block.predecessors:
                assigned |= at_end.get(predecessor, 0)
            self._at_start[block] = assigned
            for instruction in block.instructions():
                assigned |= self.written_by(instruction)
            at_end[block] = assigned

    def at_start(self, block: Block) -> int:
        return self._at_start.get(block, 0)

    def written_by(self, instruction: Instruction) -> int:
        if instruction.opcode in (Op.LOAD, Op.COPY_OBJECT) or is_access_chain(instruction):
            return 0
        written = self._shared if instruction.opcode == Op.FUNCTION_CALL else 0
        for operand in instruction.operands:
            if operand.type.is_pointer:
                written |= self._memory.get(root_of(operand), 0)
        return written

"""What a value may be computed from, whatever the order of the code. It guides the choice of inputs, and no more."""

from collections import deque
from functools import cache
from typing import Final

from pellucid.analysis.calls import callee_of
from pellucid.execute.program import Program
from pellucid.ir.nodes import Block, Instruction
from pellucid.spirv.enums import BuiltIn, Decoration, StorageClass
from pellucid.spirv.kinds import is_atomic
from pellucid.spirv.opcodes import Glsl, Op

_WRITTEN: Final = {Op.STORE: 0, Op.COPY_MEMORY: 0, Op.COOPERATIVE_MATRIX_STORE_KHR: 0, Glsl.MODF: 1, Glsl.FREXP: 1}
_CLOSED_STORAGE: Final = (StorageClass.FUNCTION, StorageClass.PRIVATE, StorageClass.WORKGROUP, StorageClass.OUTPUT)
# Every run tries all the values that these can have.
_EXHAUSTED: Final = (
    BuiltIn.LOCAL_INVOCATION_ID, BuiltIn.LOCAL_INVOCATION_INDEX, BuiltIn.INVOCATION_ID, BuiltIn.WORKGROUP_SIZE
)  # fmt: skip


def written_pointer(instruction: Instruction) -> Instruction | None:
    if is_atomic(instruction.opcode) and instruction.opcode != Op.ATOMIC_LOAD:
        return instruction.operands[0]
    return instruction.operands[_WRITTEN[instruction.opcode]] if instruction.opcode in _WRITTEN else None


def is_input(value: Instruction) -> bool:
    """Whether it can be other in another run."""
    if value.opcode == Op.VARIABLE:
        return value.type.storage not in _CLOSED_STORAGE and value.decoration(Decoration.BUILT_IN) not in _EXHAUSTED
    is_memory = value.type.storage == StorageClass.PHYSICAL_STORAGE_BUFFER
    return is_memory or value.has(Decoration.SPEC_ID) or value.type.opcode == Op.TYPE_RAY_QUERY_KHR


class Dependence:
    def __init__(self, program: Program) -> None:
        self._given: dict[Instruction, list[Instruction]] = {}  # To each parameter, function and variable.
        self._exits: dict[Block, list[Instruction]] = {}  # The branches that may end each loop.
        self.arguments = set(program.entry.function.parameters)
        code = program.order.instructions
        for instruction in code:
            block = instruction.parent
            if instruction.opcode == Op.FUNCTION_CALL:
                for parameter, argument in zip(callee_of(instruction).parameters, instruction.operands[1:]):
                    self._given.setdefault(parameter, []).append(argument)
            elif instruction.opcode == Op.RETURN_VALUE:
                self._given.setdefault(block.function, []).append(instruction)
            elif instruction is block.last and block.loop and len(block.successors) > 1:
                # The block of a `break` counts as in its loop.
                beyond = [far for near in block.successors for far in (near, *near.successors[:1])]
                if any(each is block.loop.merge or each.returns for each in beyond):
                    self._exits.setdefault(block.loop, []).append(instruction)
        writes = [(each, self.roots(pointer)) for each in code if (pointer := written_pointer(each))]
        for instruction, roots in writes:
            for root in roots:
                if root.type.storage in _CLOSED_STORAGE:
                    self._given.setdefault(root, []).append(instruction)
        self.sources = cache(self._find_sources)

    def roots(self, pointer: Instruction) -> list[Instruction]:
        """The variables that a pointer may lead into, or the pointers that came from memory."""
        seen, found = [pointer], []
        for value in seen:
            earlier = self._given.get(value, []) if value.opcode == Op.FUNCTION_PARAMETER else value.operands
            earlier = [each for each in earlier if each.type.is_pointer]
            if value.opcode in (Op.VARIABLE, Op.LOAD) or not earlier:
                found.append(value)
            else:
                seen += [each for each in earlier if each not in seen]
        return found

    def _find_sources(self, start: Instruction) -> list[Instruction]:
        """Nearest first."""
        seen, work = {start: None}, deque([start])
        while work:
            value = work.popleft()
            earlier = value.operands + self._given.get(value, [])
            if value.block and value.block.loop and (value.opcode == Op.PHI or value.opcode in _WRITTEN):
                earlier += self._exits.get(value.block.loop, [])
            if value.opcode == Op.PHI:
                earlier += [each.terminator for each in value.parent.predecessors]
            for each in earlier:
                if each not in seen:
                    seen[each] = None
                    work.append(each)
        return list(seen)

"""Across which invocations a value is the same, and which of them run a block together."""

from __future__ import annotations

from pellucid.analysis.effects import UNSAFE, effects_of
from pellucid.analysis.flow import blocks_in_order, contains
from pellucid.analysis.memory import Memory, SeenBy, descriptor_depth
from pellucid.hints import Final
from pellucid.ir.nodes import Block, Function, Instruction
from pellucid.ir.pointers import indices_of, is_variable, root_of
from pellucid.spirv.enums import BuiltIn, Capability, Decoration, ExecutionScope, GroupOperation, StorageClass
from pellucid.spirv.kinds import is_group_reduction, is_handle_type
from pellucid.spirv.layout import instruction_class
from pellucid.spirv.opcodes import Op

_MOST_STEPS: Final = 32


class Across:
    """Scopes, narrowest first. A value that is the same across one is so across those before it."""

    NOTHING: Final = 0
    SUBGROUP: Final = 1
    WORKGROUP: Final = 2  # Vulkan's invocation group, which in a graphics stage is one draw.
    DISPATCH: Final = 3


_BUILT_INS: Final = {
    BuiltIn.NUM_WORKGROUPS: Across.DISPATCH, BuiltIn.WORKGROUP_SIZE: Across.DISPATCH,
    BuiltIn.DEVICE_INDEX: Across.DISPATCH, BuiltIn.LAUNCH_SIZE_KHR: Across.DISPATCH,
    BuiltIn.WORKGROUP_ID: Across.WORKGROUP, BuiltIn.NUM_SUBGROUPS: Across.WORKGROUP,
    BuiltIn.DRAW_INDEX: Across.WORKGROUP, BuiltIn.BASE_VERTEX: Across.WORKGROUP,
    BuiltIn.BASE_INSTANCE: Across.WORKGROUP,
    BuiltIn.SUBGROUP_ID: Across.SUBGROUP, BuiltIn.SUBGROUP_SIZE: Across.SUBGROUP,
}  # fmt: skip
_SHARED_BY_SUBGROUP: Final = {
    Op.GROUP_NON_UNIFORM_ALL, Op.GROUP_NON_UNIFORM_ANY, Op.GROUP_NON_UNIFORM_ALL_EQUAL, Op.GROUP_NON_UNIFORM_BALLOT,
    Op.GROUP_NON_UNIFORM_BROADCAST, Op.GROUP_NON_UNIFORM_BROADCAST_FIRST, Op.SUBGROUP_BALLOT_KHR,
    Op.SUBGROUP_FIRST_INVOCATION_KHR, Op.SUBGROUP_ALL_KHR, Op.SUBGROUP_ANY_KHR, Op.SUBGROUP_ALL_EQUAL_KHR,
}  # fmt: skip


def _at_least(value: Instruction) -> int:
    """What holds where the instruction stands, whatever its operands are."""
    opcode = value.opcode
    if opcode in _SHARED_BY_SUBGROUP or value.has(Decoration.UNIFORM):
        return Across.SUBGROUP
    if is_group_reduction(opcode) and value.operands[1].number == GroupOperation.REDUCE:
        return Across.SUBGROUP
    claim = value.annotation(Decoration.UNIFORM_ID)
    if claim is None or not claim.operands[0].is_number or claim.operands[0].number == ExecutionScope.INVOCATION:
        return Across.NOTHING
    return Across.WORKGROUP if claim.operands[0].number == ExecutionScope.WORKGROUP else Across.SUBGROUP


def _at_most(value: Instruction, memory: Memory) -> int:
    """What holds if its operands are the same for everyone."""
    opcode = value.opcode
    if value.block is None:
        return Across.NOTHING if opcode == Op.FUNCTION_PARAMETER else Across.DISPATCH
    if opcode == Op.LOAD:
        return _of_memory(value, memory)
    if opcode == Op.PHI or opcode == Op.SAMPLED_IMAGE:
        return Across.DISPATCH
    return Across.NOTHING if effects_of(value, memory) & ~UNSAFE else Across.DISPATCH


def _of_memory(load: Instruction, memory: Memory) -> int:
    target = memory.object_of(load.operands[0])
    storage = target.root.type.storage
    if not memory.is_plain(load) or storage == StorageClass.SHADER_RECORD_BUFFER_KHR:
        return Across.NOTHING
    if storage == StorageClass.INPUT:
        return _BUILT_INS.get(target.root.decoration(Decoration.BUILT_IN), Across.NOTHING)
    if storage == StorageClass.PRIVATE:
        return Across.DISPATCH if target.is_read_only and len(target.root.operands) > 1 else Across.NOTHING
    if target.is_read_only:
        return Across.WORKGROUP if target.seen_by == SeenBy.WORKGROUP else Across.DISPATCH
    # Two invocations could see different contents only by racing with a write.
    is_common = storage == StorageClass.WORKGROUP or storage == StorageClass.STORAGE_BUFFER
    return Across.WORKGROUP if is_common or storage == StorageClass.UNIFORM else Across.NOTHING


def uniformity_anywhere(value: Instruction, memory: Memory) -> int:
    """What holds wherever the value is used, and whoever runs together there. It needs no flow, and knows less."""
    scope = Across.DISPATCH
    parts = [value]
    for part in parts:
        if part.opcode == Op.PHI or len(parts) > _MOST_STEPS:
            return Across.NOTHING
        if part.opcode == Op.LOAD and not memory.is_read_only(part.operands[0]):
            return Across.NOTHING
        scope = min(scope, _at_most(part, memory))
        if scope == Across.NOTHING:
            break
        if part.block is not None:
            parts.extend([operand for operand in part.operands if not operand.is_constant and operand not in parts])
    return scope


def is_resource(value: Instruction) -> bool:
    """Whether it is a handle, or a pointer into what a descriptor gives."""
    storage = value.type.storage
    return (
        storage == StorageClass.UNIFORM_CONSTANT
        or storage == StorageClass.UNIFORM
        or storage == StorageClass.STORAGE_BUFFER
        or is_handle_type(value.type.opcode)
    )


def relies_on_uniform_choice(operand: Instruction, memory: Memory) -> bool:
    """Whether all who use this operand together must agree on it, and might not if others joined them.

    That is so for one of an array of descriptors that is not NonUniform, and for an array of push constants.
    """
    if operand.type.storage == StorageClass.PUSH_CONSTANT:
        choices = indices_of(operand)
    elif not is_resource(operand) or operand.has(Decoration.NON_UNIFORM):
        return False
    else:
        choices = []
        resources = [operand]
        for resource in resources:
            root = root_of(resource)
            if is_variable(root):
                choices.extend(indices_of(resource)[: descriptor_depth(root)])
            elif root.opcode in (Op.SAMPLED_IMAGE, Op.IMAGE, Op.LOAD) and is_resource(root.operands[0]):
                resources.extend([part for part in root.operands if is_resource(part)])
            else:
                return True
    return any([uniformity_anywhere(choice, memory) == Across.NOTHING for choice in choices])


class Uniformity:
    """For one function, as it is now. Scopes count only the invocations that run the same instance of a block.

    Everything starts out uniform, and whatever is not narrows all that depends on it. The label of a header
    stands for the decisions in its construct, and the function for those outside any.
    """

    def __init__(self, function: Function, memory: Memory) -> None:
        self._function = function
        self._scopes: dict[Instruction, int] = {}
        self._dependents: dict[Instruction, list[Instruction]] = {}  # Other than users.
        self._work: list[Instruction] = []
        blocks = blocks_in_order(function)
        self._is_structured = Capability.SHADER in memory.module.capabilities
        self._link_constructs(blocks)
        for parameter in function.parameters:
            self._narrow(parameter, Across.NOTHING)
        for block in blocks:
            for instruction in block.instructions():
                self._narrow(
                    instruction, Across.DISPATCH if instruction is block.last else _at_most(instruction, memory)
                )
                self._link(instruction, block)
        while self._work:
            source = self._work.pop()
            for dependent in self._dependents.get(source, []):
                self._narrow(dependent, self._scopes[source])
            for user in [] if source is function else source.users():
                self._narrow(user, self._scopes[source])

    def of(self, value: Instruction, where: Block) -> int:
        """Of a value as `where` sees it. After a loop, each invocation has the value of its own last iteration."""
        if not self._is_structured and (value.block is not None or value.opcode == Op.FUNCTION_PARAMETER):
            return Across.NOTHING
        scope = self._scope(value)
        for header in _loops_left(value, where):
            scope = min(scope, self._scope(header.label))
        return scope

    def of_block(self, block: Block, since: Block | None = None) -> int:
        """The scope within which all that run `since`, or that enter the function, also run `block` together."""
        scope = Across.DISPATCH if self._is_structured else Across.NOTHING
        header = block if block.continue_target is not None else block.construct
        while header is not None:
            scope = min(scope, self._scope(header.label))
            if since is not None and header is not since and contains(header, since):
                return scope
            header = header.construct
        return min(scope, self._scope(self._function))

    def _scope(self, value: Instruction) -> int:
        return self._scopes.get(value, Across.DISPATCH)

    def _narrow(self, value: Instruction, scope: int) -> None:
        if scope < self._scope(value):
            scope = max(scope, _at_least(value))
            if scope < self._scope(value):
                self._scopes[value] = scope
                self._work.append(value)

    def _decisions_of(self, header: Block | None) -> Instruction:
        return self._function if header is None else header.label

    def _depends(self, dependent: Instruction, source: Instruction) -> None:
        self._dependents.setdefault(source, []).append(dependent)

    def _link_constructs(self, blocks: list[Block]) -> None:
        """A construct that can be left other than at its merge block shares in the decisions of the one around it."""
        furthest = [0] * len(blocks)  # For each header, the index of the last block that a branch inside leads to.
        for block in reversed(blocks):
            ends = not block.successors and block.terminator.opcode != Op.UNREACHABLE
            reach = len(blocks) if ends else max([furthest[block.index]] + [each.index for each in block.successors])
            around = block.construct
            merge = block.merge
            if len(block.successors) > 1:
                self._depends(self._decisions_of(around if merge is None else block), block.terminator)
            if merge is not None and reach > merge.index:
                self._depends(self._decisions_of(around), block.label)
            if around is not None:
                furthest[around.index] = max(furthest[around.index], reach)

    def _link(self, instruction: Instruction, block: Block) -> None:
        if instruction.opcode == Op.PHI:
            for header in (block.merge_of, block.continue_of):
                if header is not None:
                    self._depends(instruction, header.label)
            if block.merge_of is None and block.continue_of is None:
                # All who are in one iteration came over the same edge.
                if block.continue_target is None or len(block.predecessors) > 2:
                    self._depends(instruction, self._decisions_of(block.construct))
        for operand in instruction.operands:
            for left in _loops_left(operand, block):
                self._depends(instruction, left.label)


def _loops_left(value: Instruction, where: Block) -> list[Block]:
    found: list[Block] = []
    header = None if value.block is None else value.block.loop
    while header is not None and not contains(header, where):
        found.append(header)
        header = None if header.construct is None else header.construct.loop
    return found


def scope_needed_by(instruction: Instruction) -> int:
    """The scope across which invocations have to stay together for it, if it takes more than one invocation."""
    opcode = instruction.opcode
    if opcode == Op.CONTROL_BARRIER:
        scope = instruction.operands[0]
        return Across.SUBGROUP if scope.is_number and scope.number == ExecutionScope.SUBGROUP else Across.WORKGROUP
    is_of_subgroup = opcode in _SHARED_BY_SUBGROUP or instruction_class(opcode) == "Non-Uniform"
    return Across.SUBGROUP if is_of_subgroup else Across.WORKGROUP

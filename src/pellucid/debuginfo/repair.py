"""Repairs what front ends hand us."""

from __future__ import annotations

from pellucid.debuginfo.metadata import Metadata
from pellucid.debuginfo.opcodes import Debug, Operand
from pellucid.hints import Final
from pellucid.ir.debug import Record, Scope, Variable, pointer_for_records, prepend_record, records_before
from pellucid.ir.module import Module
from pellucid.ir.nodes import Function, Instruction
from pellucid.ir.pointers import accesses_of, indices_of, is_access_chain, root_of
from pellucid.spirv.enums import StorageClass
from pellucid.spirv.opcodes import Op

_NAMED: Final = {
    Debug.SOURCE, Debug.TYPE_BASIC, Debug.TYPEDEF, Debug.TYPE_ENUM, Debug.TYPE_COMPOSITE, Debug.TYPE_MEMBER,
    Debug.GLOBAL_VARIABLE, Debug.FUNCTION_DECLARATION, Debug.FUNCTION, Debug.LOCAL_VARIABLE,
}  # fmt: skip
_MOST_SHADOW_USES: Final = 64
_MIRRORED: Final = {StorageClass.INPUT, StorageClass.FUNCTION}
# The operand without which a type says nothing, and is invalid.
_BASE_TYPES: Final = {Debug.TYPE_VECTOR: 0, Debug.TYPE_MATRIX: 0, Debug.TYPE_VECTOR_ID: 0, Debug.TYPEDEF: 1}


def stand_in(metadata: Metadata, opcode: int, position: int) -> Instruction:
    """For an operand of metadata that is the id 0. glslang writes that for what it cannot describe."""
    return metadata.module.string("") if position == Operand.NAME and opcode in _NAMED else metadata.none()


def drop_unknown_parts(node: Instruction) -> None:
    """Leaves DebugInfoNone only where it is allowed. A type that has nothing else becomes DebugInfoNone itself."""
    if node.opcode == Debug.TYPE_COMPOSITE:
        members = [member for member in node.operands[Operand.FIRST_MEMBER :] if member.opcode != Debug.INFO_NONE]
        node.operands = node.operands[: Operand.FIRST_MEMBER] + members
    elif node.opcode in _BASE_TYPES and node.operands[_BASE_TYPES[node.opcode]].opcode == Debug.INFO_NONE:
        node.opcode = Debug.INFO_NONE


def carry_scopes_forward(function: Function) -> None:
    """A block that has code but states no scope goes on in the scope of the block above, unless that is inlined."""
    above: Scope | None = None
    for block in function.blocks:
        last = block.terminator
        if last.scope is not None:
            above = last.scope if last.scope.site is None else None
        elif above is not None and block.first is not last:
            instructions = block.instructions()
            if any(instruction.scope is not None for instruction in instructions):
                above = None
                continue
            for instruction in instructions:
                instruction.scope = above
                for record in records_before(instruction):
                    record.scope = record.scope or above


def scope_merge_branches(function: Function) -> None:
    """spirv-opt ends the scope before a merge instruction. The branch keeps its line, and would lose its frame."""
    for block in function.blocks:
        branch = block.terminator
        before = branch.previous
        if block.merge is None or branch.scope is not None or before is None:
            continue
        if branch.line is not None and before.line is not None and branch.line.number == before.line.number:
            branch.scope = before.scope


def separate_memory_from_values(records: list[Record]) -> None:
    """For a variable that is both declared and given values: each store becomes a record, and the declaration goes."""
    given_values: set[Variable | None] = {
        record.variable for record in records if not record.is_memory and record.value is not None
    }
    if not given_values:
        return
    declarations: dict[Variable, list[Record]] = {}
    for record in records:
        if (
            record.is_declaration
            and record.is_memory
            and record.variable is not None
            and record.variable in given_values
        ):
            declarations.setdefault(record.variable, []).append(record)
    for variable, group in declarations.items():
        memories = list({record.value: None for record in group if record.value is not None})
        if any(record.value is None or record.path for record in group):
            continue
        if any(memory.opcode != Op.VARIABLE or memory.block is None for memory in memories):
            continue
        # Each copy of an unrolled loop backs the variable anew. Memory that the code reads may serve others too.
        if len(memories) > 1 and not all(_is_only_stored_to(memory) for memory in memories):
            continue
        for record in group:
            memory = record.value
            record.is_memory = False
            record.line = None
            record.value = memory.operands[1] if memory is not None and len(memory.operands) > 1 else None
            if record.value is None and len(memories) == 1:
                record.variable = None  # It says nothing any more.
        for memory in memories:
            for access in accesses_of(memory):
                _record_write(variable, memory, access)


def find_mirrors(module: Module, function: Function) -> None:
    """Slang loads a variable only to describe it. That load will go, but the memory that it read may still tell."""
    for block in function.blocks:
        fresh: dict[Instruction, Instruction] = {}  # Loaded values and their members, while their memory is unchanged.
        instruction = block.first
        while instruction is not None:
            if fresh and instruction.last_record is not None:
                for record in records_before(instruction):
                    if record.value is not None and not record.is_memory:
                        record.mirror = fresh.get(record.value)
            operands = instruction.operands
            if instruction.opcode == Op.LOAD:
                if operands[0].type.storage in _MIRRORED:
                    fresh[instruction] = operands[0]
            elif instruction.opcode == Op.COMPOSITE_EXTRACT:
                if operands[0] in fresh:
                    indices = [module.unsigned(index.number) for index in operands[1:]]
                    fresh[instruction] = pointer_for_records(fresh[operands[0]], indices)
            elif fresh and _may_change_what_is_read(instruction):
                fresh = {}
            instruction = instruction.next


def _may_change_what_is_read(instruction: Instruction) -> bool:
    if instruction.opcode == Op.STORE:
        # Such as the store to the shadow that Slang keeps of each variable.
        root = root_of(instruction.operands[0])
        return root.opcode != Op.VARIABLE or root.use_count > _MOST_SHADOW_USES or not _is_only_stored_to(root)
    return not is_access_chain(instruction) and any([operand.type.is_pointer for operand in instruction.operands])


def _is_only_stored_to(memory: Instruction) -> bool:
    return all(access.opcode == Op.STORE for access in accesses_of(memory))


def _record_write(variable: Variable, memory: Instruction, access: Instruction) -> None:
    following = access.next
    if access.opcode == Op.LOAD or following is None or access.opcode == Op.PHI:
        return
    if access.opcode == Op.STORE and root_of(access.operands[0]) is memory:
        record = Record(variable, None, indices_of(access.operands[0]), access.operands[1])
    else:
        record = Record(variable, None, [], None)
    record.line = access.line
    record.scope = access.scope
    prepend_record(following, record)

"""Finds the members of each struct type that code names, or that the world outside the module relies on."""

from __future__ import annotations

from pellucid.analysis.flow import instructions_of
from pellucid.analysis.memory import Memory
from pellucid.analysis.resources import innermost
from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.ir.nodes import Function, Instruction, Pseudo, Type
from pellucid.spirv.enums import Decoration, StorageClass
from pellucid.spirv.opcodes import Op

# They pass a struct on without looking inside it.
_CARRIERS: Final = {
    Op.VARIABLE, Op.PHI, Op.SELECT, Op.COMPOSITE_CONSTRUCT, Op.COMPOSITE_INSERT, Op.UNDEF, Op.CONSTANT_NULL,
    Op.CONSTANT_COMPOSITE, Op.SPEC_CONSTANT_COMPOSITE, Pseudo.KEEP,
}  # fmt: skip
_OWN_STORAGE: Final = {StorageClass.FUNCTION, StorageClass.PRIVATE, StorageClass.WORKGROUP}
_ADDRESSED: Final = {StorageClass.PHYSICAL_STORAGE_BUFFER, StorageClass.CROSS_WORKGROUP, StorageClass.GENERIC}
_READ_BY_OFFSET: Final = {StorageClass.UNIFORM, StorageClass.PUSH_CONSTANT, StorageClass.SHADER_RECORD_BUFFER_KHR}


class Path:
    """The indices of an instruction: they start at operand `start`, and lead into a value of type `root`."""

    def __init__(self, root: Type, start: int) -> None:
        self.root = root
        self.start = start


def path_of(instruction: Instruction) -> Path | None:
    opcode = instruction.opcode
    operands = instruction.operands
    first = 0
    if opcode == Op.SPEC_CONSTANT_OP:
        opcode = operands[0].number
        first = 1
    if opcode == Op.COMPOSITE_EXTRACT:
        return Path(operands[first].type, first + 1)
    if opcode == Op.COMPOSITE_INSERT:
        return Path(instruction.type, first + 2)
    if opcode == Op.ACCESS_CHAIN or opcode == Op.IN_BOUNDS_ACCESS_CHAIN or opcode == Op.ARRAY_LENGTH:
        return Path(operands[first].type.element, first + 1)
    if opcode == Op.PTR_ACCESS_CHAIN or opcode == Op.IN_BOUNDS_PTR_ACCESS_CHAIN:
        return Path(operands[first].type.element, first + 2)
    return None


class LiveMembers:
    def __init__(self, module: Module, allows_gaps: bool) -> None:
        """Unless it `allows_gaps`, a buffer loses only its last members, since GLSL ES cannot state offsets."""
        self._allows_gaps = allows_gaps
        self._memory = Memory(module)
        self._named: dict[Type, set[int]] = {}
        self._whole: set[Type] = set()
        for item in module.globals:
            if not item.erased:
                self._visit_global(item)
        for function in module.functions:
            if not function.erased:
                self._visit_function(function)
        for entry in module.entry_points:
            self._keep_whole(entry.function.signature)

    def of(self, struct: Type) -> list[int]:
        named = self._named.get(struct) or set()
        if named and not self._allows_gaps and Decoration.OFFSET in struct.decoration_kinds():
            named = set(range(max(named) + 1))
        return [index for index in range(struct.count) if index in named or struct in self._whole]

    def _keep_whole(self, root: Type) -> None:
        work = [root]
        while work:
            kept = work.pop()
            if kept.operands and kept not in self._whole:
                self._whole.add(kept)
                work.extend([operand for operand in kept.operands if isinstance(operand, Type)])

    def _keep_all_of(self, instruction: Instruction) -> None:
        self._keep_whole(instruction.type)
        for operand in instruction.operands:
            self._keep_whole(operand.signature if isinstance(operand, Function) else operand.type)

    def _visit_global(self, item: Instruction) -> None:
        if isinstance(item, Type):
            if item.storage in _ADDRESSED:
                self._keep_whole(item)
        elif item.opcode == Op.VARIABLE:
            if item.has(Decoration.LINKAGE_ATTRIBUTES) or not _may_shrink(item.type):
                self._keep_whole(item.type)
            elif item.type.storage in _READ_BY_OFFSET:
                # No shading language can state the offsets or the size of a struct inside a block.
                for member in innermost(item.type.element).members:
                    self._keep_whole(member)
        else:
            self._visit(item)

    def _visit_function(self, function: Function) -> None:
        if function.frozen or not function.blocks or function.has(Decoration.LINKAGE_ATTRIBUTES):
            self._keep_whole(function.signature)
        for instruction in instructions_of(function):
            if function.frozen:
                self._keep_all_of(instruction)
            elif instruction.opcode == Op.RETURN_VALUE:
                self._expect(instruction.operands[0].type, function.type)
            else:
                self._visit(instruction)

    def _visit(self, instruction: Instruction) -> None:
        opcode = instruction.opcode
        operands = instruction.operands
        if opcode in _CARRIERS:
            return
        path = path_of(instruction)
        if path is not None:
            self._name_members(instruction, path)
        elif opcode == Op.LOAD:
            if operands[0].type.element is not instruction.type or self._memory.is_volatile(instruction):
                self._keep_all_of(instruction)
        elif opcode == Op.STORE or opcode == Op.COPY_MEMORY:
            target = operands[0].type
            self._expect(operands[1].type if opcode == Op.STORE else operands[1].type.element, target.element)
            # Other variables may alias shared memory, and read what this one only writes.
            if target.storage != StorageClass.FUNCTION and target.storage != StorageClass.PRIVATE:
                self._keep_whole(target)
        elif opcode == Op.COPY_OBJECT:
            self._expect(operands[0].type, instruction.type)
        elif opcode == Op.FUNCTION_CALL:
            callee = operands[0]
            assert isinstance(callee, Function)
            for index, parameter in enumerate(callee.parameters):
                self._expect(operands[index + 1].type, parameter.type)
        else:
            self._keep_all_of(instruction)

    def _expect(self, given: Type, wanted: Type) -> None:
        """Before legalization, HLSL passes one struct for another that has the same members."""
        if given is not wanted:
            self._keep_whole(given)
            self._keep_whole(wanted)

    def _name_members(self, instruction: Instruction, path: Path) -> None:
        reached = path.root
        for index in instruction.operands[path.start :]:
            if reached.opcode == Op.TYPE_STRUCT:
                self._named.setdefault(reached, set()).add(index.number)
            reached = reached.member(index.number)
        if instruction.opcode == Op.ACCESS_CHAIN or instruction.opcode == Op.IN_BOUNDS_ACCESS_CHAIN:
            self._expect(reached, instruction.type.element)


def _may_shrink(pointer: Type) -> bool:
    """Stages match their interfaces member by member, and tools that translate storage buffers ignore offsets."""
    if pointer.storage in _OWN_STORAGE:
        return True
    block = innermost(pointer.element)
    has_offsets = Decoration.OFFSET in block.decoration_kinds()
    return pointer.storage in _READ_BY_OFFSET and has_offsets and not block.has(Decoration.BUFFER_BLOCK)

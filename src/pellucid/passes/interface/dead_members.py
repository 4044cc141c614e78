"""Removes the members of structs that nothing reads."""

from __future__ import annotations

from pellucid.analysis.flow import instructions_of
from pellucid.analysis.live_members import LiveMembers, path_of
from pellucid.editing.editor import Editor
from pellucid.editing.globals import declare
from pellucid.ir.nodes import Function, Instruction, Pseudo, Type
from pellucid.passes.interface.resources import pass_on_mentions
from pellucid.passes.interface.retyping import reshape_variable, struct_with_members, update_signature, variant_of
from pellucid.spirv.enums import Capability
from pellucid.spirv.opcodes import Op


def remove_dead_members(editor: Editor) -> None:
    """Removes each struct member that no access chain or extract names.

    The others keep their offsets. Inputs, outputs, payloads, storage buffers, structs inside buffers and exports keep
    all members, and any struct keeps one. At -Os a buffer loses only its last members.
    Requires: a shader; in a kernel, layout follows from the members, so nothing is done.
    Debug info: memory that lost a member becomes unavailable, since debuggers find members by position.
    Values that were built from their members still show them.
    """
    module = editor.module
    is_kernel = Capability.KERNEL in module.capabilities and Capability.SHADER not in module.capabilities
    if is_kernel or module.has_unknown_words:
        return
    shrinker = _Shrinker(editor)
    shrinker.shrink_types(LiveMembers(module, not editor.options.prefers_size))
    if shrinker.positions:
        shrinker.rewrite_globals()
        for function in module.bodies():
            shrinker.rewrite_function(function)
        shrinker.reshape_globals()


class _Shrinker:
    """The old types and constants stay as they are, so that records which name them stay true."""

    def __init__(self, editor: Editor) -> None:
        self.editor = editor
        self.module = editor.module
        self.positions: dict[Type, dict[int, int]] = {}  # For each old struct that shrinks, where its members go.
        self.types: dict[Type, Type] = {}
        self.constants: dict[Instruction, Instruction] = {}

    def shrink_types(self, live: LiveMembers) -> None:
        for old in [item for item in self.module.globals if isinstance(item, Type) and not item.erased]:
            operands = [self.types.get(part, part) if isinstance(part, Type) else part for part in old.operands]
            kept = live.of(old) if old.opcode == Op.TYPE_STRUCT else list(range(len(operands)))
            if operands and not kept:
                kept = [0]  # An empty struct is valid, but Mesa refuses to construct one.
            if len(kept) < len(operands):
                new = self._shrink_struct(old, operands, kept)
            elif operands != old.operands:
                new = variant_of(self.editor, old, operands)
            else:
                continue
            self.types[old] = new
            self._succeed(old, new)

    def _shrink_struct(self, old: Type, members: list[Instruction], kept: list[int]) -> Type:
        self.positions[old] = {member: position for position, member in enumerate(kept)}
        new = struct_with_members(self.editor, old, members, kept)
        if self.editor.wants_remarks and old.name:
            self.editor.remark(None, f"removed {old.count - new.count} of the {old.count} members of `{old.name}`")
        return new

    def _succeed(self, old: Instruction, new: Instruction) -> None:
        if new.id == 0:
            new.id = old.id
            new.name = old.name
            old.id = 0
        new.pinned = new.pinned or old.pinned
        old.pinned = False
        self.editor.module_changed()

    def rewrite_globals(self) -> None:
        module = self.module
        for old in list(module.globals):
            if old.erased or isinstance(old, Type) or old.opcode == Op.VARIABLE:
                continue
            new_type = self.types.get(old.type)
            if new_type is None:
                if old.opcode == Op.SPEC_CONSTANT_OP:
                    old.operands = self._operands_for(old)
                continue
            if old.opcode == Op.CONSTANT_NULL:
                new = module.null(new_type)
            elif old.opcode == Op.UNDEF:
                new = module.undefined(new_type)
            elif old.opcode == Op.CONSTANT_COMPOSITE:
                new = module.composite(new_type, self._operands_for(old))
            else:
                new = module.make(old.opcode, new_type, self._operands_for(old))
                self.editor.set_decorations(declare(self.editor, new), old.annotations)
            self.constants[old] = new
            self._succeed(old, new)

    def rewrite_function(self, function: Function) -> None:
        editor = self.editor
        # Users go first, so that an erased instruction keeps the old operands from which values are recovered.
        code = instructions_of(function)
        rewritten = [self._operands_for(instruction) for instruction in code]
        bypassed: list[Instruction] = []
        for position in range(len(code) - 1, -1, -1):
            instruction = code[position]
            operands = rewritten[position]
            new_type = self.types.get(instruction.type)
            is_dead_insert = instruction.opcode == Op.COMPOSITE_INSERT and len(operands) == 1
            if instruction.opcode == Op.PHI and new_type is not None:
                continue
            if new_type is not None:
                if instruction.opcode == Op.VARIABLE:
                    instruction = reshape_variable(editor, instruction, new_type)
                else:
                    instruction = editor.disown(instruction)
                    instruction.type = new_type
            if operands != instruction.operands:
                editor.rewrite(instruction, Op.COPY_OBJECT if is_dead_insert else instruction.opcode, operands)
            if is_dead_insert:
                bypassed.append(instruction)
        for phi in code:
            if phi.opcode == Op.PHI and phi.type in self.types:
                twin = editor.disown(phi)
                twin.type = self.types[phi.type]
                editor.rewrite(twin, Op.PHI, [self.constants.get(value, value) for value in twin.operands])
        for copy in bypassed:
            editor.replace(copy, copy.operands[0])
        self._rewrite_signature(function)

    def _rewrite_signature(self, function: Function) -> None:
        if function.signature in self.types:
            function.type = self.types.get(function.type, function.type)
            function.parameters = [
                reshape_variable(self.editor, old, self.types[old.type]) if old.type in self.types else old
                for old in function.parameters
            ]
            update_signature(self.module, function)

    def reshape_globals(self) -> None:
        for old in self.module.variables():
            if old.type in self.types:
                self.constants[old] = reshape_variable(self.editor, old, self.types[old.type])
        for variable in self.module.variables():
            variable.operands = [self.constants.get(operand, operand) for operand in variable.operands]
        pass_on_mentions(self.editor, {old: [new] for old, new in self.constants.items()})

    def _operands_for(self, instruction: Instruction) -> list[Instruction]:
        """For an insert into a member that goes, only the composite."""
        operands = [self.constants.get(operand, operand) for operand in instruction.operands]
        opcode = instruction.opcode
        if opcode == Op.COMPOSITE_CONSTRUCT or opcode == Op.CONSTANT_COMPOSITE or opcode == Op.SPEC_CONSTANT_COMPOSITE:
            kept = self.positions.get(instruction.type)
            return operands if kept is None else [operands[member] for member in kept]
        path = path_of(instruction)
        if path is None or path.root not in self.types:
            return operands
        reached = path.root
        for at in range(path.start, len(operands)):
            index = operands[at]
            positions = self.positions.get(reached)
            if positions is not None:
                position = positions.get(index.number)
                if position is None:
                    return [operands[1]]
                is_literal = index.opcode == Pseudo.LITERAL
                operands[at] = self.module.literal(position) if is_literal else self.module.scalar(index.type, position)
            reached = reached.member(index.number)
        return operands

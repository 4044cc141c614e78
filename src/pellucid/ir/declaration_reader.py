"""Reads what stands outside functions: the preamble, names, decorations, types, constants and globals."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.ir.debug import Line
from pellucid.ir.module import EntryPoint
from pellucid.ir.node_maker import DEBUG_SET, NodeMaker
from pellucid.ir.nodes import Annotation, Function, Instruction, Type
from pellucid.ir.sections import Section
from pellucid.spirv import layout as layouts
from pellucid.spirv.limits import DEEPEST_TYPE, past_limit
from pellucid.spirv.opcodes import GLSL_BASE, Op

_ANNOTATIONS: Final = {
    Op.DECORATE, Op.DECORATE_ID, Op.DECORATE_STRING, Op.MEMBER_DECORATE, Op.MEMBER_DECORATE_STRING,
    Op.MEMBER_DECORATE_ID_EXT,
}  # fmt: skip
_CONTINUATIONS: Final = {
    Op.TYPE_STRUCT_CONTINUED_INTEL, Op.CONSTANT_COMPOSITE_CONTINUED_INTEL, Op.SPEC_CONSTANT_COMPOSITE_CONTINUED_INTEL,
    Op.COMPOSITE_CONSTRUCT_CONTINUED_INTEL,
}  # fmt: skip


class DeclarationReader(NodeMaker):
    def __init__(self, words: list[int]) -> None:
        super().__init__(words)
        self.section = Section.START
        self.line: Line | None = None
        self.dropped_constant = False
        self._has_memory_model = False
        self._is_continued = False
        self._has_groups = False

    def _read_generic(self, opcode: int) -> Instruction:
        layout = layouts.CORE.find(opcode)
        if layout is None:
            return self._read_unknown(opcode)
        if not layout.has_result:
            self._is_continued = self._is_continued or (opcode > Op.PTR_DIFF and opcode in _CONTINUATIONS)
            return self.statement(opcode, self.operands(layout))
        instruction = self.read_result() if layout.has_type else self.value()
        if opcode == Op.CONSTANT or opcode == Op.SPEC_CONSTANT:
            if not instruction.type.is_scalar or instruction.type.is_bool:
                raise self.blame(f"%{instruction.id} needs an integer or float type")
            instruction.number = self.number(instruction.type)
            self.finish()
        else:
            instruction.operands = self.operands(layout)
        return instruction

    def read_result(self) -> Instruction:
        result_type = self.result_type()
        instruction = self.value()
        if result_type.position > self.start and not result_type.declared_forward:
            raise self.blame(f"uses the type %{result_type.id} before it is declared")
        instruction.type = result_type
        return instruction

    def _read_unknown(self, opcode: int) -> Instruction:
        self.met_unknown_words = True
        if self.function is not None:
            self.function.frozen = True
        instruction = self.statement(opcode, [])
        for index in range(self.cursor, min(self.cursor + 2, self.end)):
            result = self.find(self.words[index])
            if result is not None and result.position == self.start:
                instruction = self.value() if index == self.start + 1 else self.read_result()
                break
        self.copy_unknown(instruction.operands)
        return instruction

    def _read_outside(self, opcode: int) -> None:
        module = self.module
        if (opcode == Op.NAME or opcode == Op.DECORATE) and self._aims_at_no_node():
            return
        if opcode == Op.NAME:
            target = self.value()
            target.name = self.string()
            self.section = Section.NAMES
        elif opcode == Op.MEMBER_NAME:
            struct = self.result_type()
            member = self.word()
            struct.member_names[member] = self.string()
        elif opcode == Op.CAPABILITY:
            module.require_capability(self.word())
            self.section = Section.CAPABILITIES
        elif opcode == Op.EXTENSION:
            module.require_extension(self.string())
            self.section = Section.EXTENSIONS
        elif opcode == Op.EXT_INST_IMPORT:
            imported = self.value()
            imported.pinned = imported.number != DEBUG_SET
            imported.tracks_uses = False
            module.imports.append(imported)
        elif opcode == Op.MEMORY_MODEL:
            module.addressing_model = self.word()
            module.memory_model = self.word()
            self._has_memory_model = True
            self.section = Section.MEMORY_MODEL
        elif opcode == Op.ENTRY_POINT:
            self._read_entry_point()
        elif opcode == Op.TYPE_FORWARD_POINTER:
            pointer = self.result_type()
            pointer.declared_forward = True
            pointer.storage = self.word()
        elif opcode == Op.GROUP_DECORATE or opcode == Op.GROUP_MEMBER_DECORATE:
            self._apply_group(opcode == Op.GROUP_MEMBER_DECORATE)
        elif opcode in _ANNOTATIONS:
            self._read_annotation(opcode)
        elif opcode != Op.DECORATION_GROUP:
            self._file(self._read_generic(opcode))

    def _aims_at_no_node(self) -> bool:
        """A name or a decoration may be on a location or a record, and those have no node."""
        has_debug_set = self.module.debug.instruction_set is not None
        return has_debug_set and self.cursor < self.end and self.find(self.words[self.cursor]) is None

    def _read_entry_point(self) -> None:
        model = self.word()
        function = self.value()
        if not isinstance(function, Function):
            raise self.blame(f"needs a function where it has %{function.id}")
        name = self.string()
        self.module.entry_points.append(EntryPoint(model, function, name, self.operands(layouts.ALL_IDS)))
        self.section = Section.ENTRY_POINTS

    def _read_annotation(self, opcode: int) -> None:
        target = self.value()
        is_whole = opcode == Op.DECORATE or opcode == Op.DECORATE_ID or opcode == Op.DECORATE_STRING
        member = -1 if is_whole else self.word()
        kind = self.word()
        operands: list[Instruction] = []
        layout = layouts.DECORATIONS.find(kind)
        if layout is None and (opcode == Op.DECORATE_ID or opcode == Op.MEMBER_DECORATE_ID_EXT):
            layout = layouts.ALL_IDS
        if layout is None:
            while self.cursor < self.end:
                operands.append(self.module.literal(self.word()))
        else:
            operands = self.operands(layout)
        # A decoration may repeat one that a group gave, but may not be written twice.
        same = target.annotation(kind, member) if self._has_groups else None
        if same is None or same.operands != operands:
            _annotate(target, Annotation(kind, operands, member, opcode))
        self.section = Section.ANNOTATIONS

    def _apply_group(self, to_members: bool) -> None:
        """Groups are only a shorthand, so each target gets the decorations itself."""
        self._has_groups = True
        annotations = list(self.value().annotations or [])
        while self.cursor < self.end:
            target = self.value()
            member = self.word() if to_members else -1
            for annotation in annotations:
                opcode = annotation.opcode
                if to_members:
                    opcode = Op.MEMBER_DECORATE_STRING if opcode == Op.DECORATE_STRING else Op.MEMBER_DECORATE
                _annotate(target, Annotation(annotation.kind, annotation.operands, member, opcode))

    def _file(self, instruction: Instruction) -> None:
        module = self.module
        opcode = instruction.opcode
        if Op.TYPE_VOID <= opcode <= Op.SPEC_CONSTANT_OP or opcode == Op.VARIABLE:
            self._place_global(instruction)
        elif opcode == Op.STRING:
            instruction.pinned = True
            instruction.tracks_uses = False
            module.strings.append(instruction)
            self.section = Section.SOURCES
        elif opcode == Op.EXECUTION_MODE or opcode == Op.EXECUTION_MODE_ID:
            module.modes.append(instruction)
            self.section = Section.MODES
        elif Op.SOURCE_CONTINUED <= opcode <= Op.SOURCE_EXTENSION:
            module.sources.append(instruction)
            self.section = Section.SOURCES
        elif opcode == Op.MODULE_PROCESSED:
            module.processes.append(instruction)
        elif Op.FUNCTION_PARAMETER <= opcode <= Op.LIFETIME_STOP and layouts.CORE.find(opcode) is not None:
            raise self.blame("stands outside any function")
        elif instruction.id == 0 and self.section < Section.GLOBALS:
            module.copied.setdefault(self.section, []).append(instruction)
        else:
            self._place_global(instruction)

    def _place_global(self, instruction: Instruction) -> None:
        module = self.module
        instruction.pinned = True
        instruction.line = self.line
        self.section = Section.GLOBALS
        if isinstance(instruction, Type):
            self._check_type(instruction)
            instruction.describe()
            module.register_type(instruction)
        elif self._intern_constant(instruction):
            return
        elif not self.met_unknown_words:
            for operand in instruction.operands:
                if operand.position >= self.start:
                    self._check_forward_use(instruction, operand)
        (module.trailing if module.functions and not instruction.is_constant else module.globals).append(instruction)

    def _check_forward_use(self, user: Instruction, operand: Instruction) -> None:
        """Dominance says nothing about globals or unreachable code, where a value could else depend on itself."""
        is_known = user.opcode >= GLSL_BASE or layouts.CORE.find(user.opcode) is not None
        is_extended = user.opcode == Op.EXT_INST or user.opcode == Op.EXT_INST_WITH_FORWARD_REFS_KHR
        is_frozen = self.function is not None and self.function.frozen
        if is_known and not (is_extended or is_frozen) and operand.opcode != Op.FUNCTION and operand.opcode != Op.LABEL:
            raise self.blame(f"uses %{operand.id} before it is defined")

    def _check_type(self, declared: Type) -> None:
        opcode = declared.opcode
        operands = declared.operands
        if (opcode == Op.TYPE_INT or opcode == Op.TYPE_FLOAT) and not 1 <= operands[0].number <= 4096:
            raise self.blame(f"%{declared.id} is {operands[0].number} bits wide")
        if (opcode == Op.TYPE_VECTOR or opcode == Op.TYPE_MATRIX) and not 2 <= operands[1].number <= 1024:
            raise self.blame(f"%{declared.id} has {operands[1].number} components")
        if not Op.TYPE_VECTOR <= opcode <= Op.TYPE_FUNCTION or opcode == Op.TYPE_OPAQUE:
            return
        for index, operand in enumerate(operands):
            wants_type = (
                opcode == Op.TYPE_STRUCT or opcode == Op.TYPE_FUNCTION or index == int(opcode == Op.TYPE_POINTER)
            )
            if wants_type and not isinstance(operand, Type):
                raise self.blame(f"%{declared.id} needs a type where it has %{operand.id}")
            if operand.position >= self.start and not (isinstance(operand, Type) and operand.declared_forward):
                raise self.blame(f"%{declared.id} uses %{operand.id} before it is declared")
            if operand.position >= self.start and operand.opcode != Op.TYPE_POINTER:
                raise self.blame(f"%{declared.id} uses %{operand.id}, which is declared forward but is no pointer")
            if isinstance(operand, Type) and opcode != Op.TYPE_POINTER and opcode != Op.TYPE_FUNCTION:
                declared.depth = max(declared.depth, operand.depth + 1)
        if declared.depth > DEEPEST_TYPE:
            raise past_limit(
                f"the nesting of the type %{declared.id}", f"{DEEPEST_TYPE} levels", f"at word {self.start}"
            )

    def _intern_constant(self, instruction: Instruction) -> bool:
        """Returns whether the constant repeats an earlier one, which then takes its place."""
        opcode = instruction.opcode
        if opcode == Op.SPEC_CONSTANT_TRUE or opcode == Op.CONSTANT_TRUE:
            instruction.number = 1
        if opcode == Op.CONSTANT_COMPOSITE or opcode == Op.CONSTANT_COMPOSITE_REPLICATE_EXT:
            for member in instruction.operands:
                if member.position >= self.start:
                    raise self.blame(f"%{instruction.id} uses %{member.id} before it is declared")
        elif not (instruction.is_number or opcode == Op.CONSTANT_NULL or opcode == Op.UNDEF):
            return False
        if opcode == Op.CONSTANT_NULL and instruction.type.is_scalar and self.merges_constants:
            instruction.opcode = Op.CONSTANT_FALSE if instruction.type.is_bool else Op.CONSTANT
        instruction.is_constant = True
        instruction.tracks_uses = False
        if instruction.annotations is not None and opcode != Op.UNDEF:
            return False
        first = self.module.register_constant(instruction)
        if first is instruction or not self.merges_constants:
            return False
        # An execution mode or a decoration may hold the repeat already, so it stays available to the writer.
        self.table[instruction.id] = first
        self.dropped_constant = True
        instruction.pinned = False
        instruction.name = None
        self.module.globals.append(instruction)
        return True


def _annotate(target: Instruction, annotation: Annotation) -> None:
    if target.annotations is None:
        target.annotations = [annotation]
        return
    # Groups may repeat a decoration, which a plain OpDecorate may not.
    same = target.annotation(annotation.kind) if annotation.member < 0 else target.annotations[-1]
    if same is None or (same.kind, same.member, same.operands) != (
        annotation.kind,
        annotation.member,
        annotation.operands,
    ):
        target.annotations.append(annotation)

"""Reads what stands outside functions: the preamble, names, decorations, types, constants and globals."""

from __future__ import annotations

from pellucid.binary.decoder import Decoder
from pellucid.binary.node_maker import DEBUG_SET
from pellucid.binary.sections import Section
from pellucid.hints import Final
from pellucid.ir.module import EntryPoint
from pellucid.ir.nodes import Annotation, Function, Instruction, Type
from pellucid.spirv import layout as layouts
from pellucid.spirv.limits import DEEPEST_TYPE, past_limit
from pellucid.spirv.opcodes import Op
from pellucid.spirv.roles import Role, role_of

_ANNOTATIONS: Final = {
    Op.DECORATE, Op.DECORATE_ID, Op.DECORATE_STRING, Op.MEMBER_DECORATE, Op.MEMBER_DECORATE_STRING,
    Op.MEMBER_DECORATE_ID_EXT,
}  # fmt: skip
_TYPES_OF_TYPES: Final = {
    Op.TYPE_VECTOR, Op.TYPE_MATRIX, Op.TYPE_IMAGE, Op.TYPE_SAMPLED_IMAGE, Op.TYPE_ARRAY, Op.TYPE_RUNTIME_ARRAY,
    Op.TYPE_STRUCT, Op.TYPE_POINTER, Op.TYPE_FUNCTION,
}  # fmt: skip


class DeclarationReader:
    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._module = decoder.module
        self._section = Section.START
        self._has_groups = False
        self.dropped_constant = False
        self.has_memory_model = False

    def read(self, opcode: int) -> None:
        decoder = self._decoder
        module = self._module
        if (opcode == Op.NAME or opcode == Op.DECORATE) and self._aims_at_no_node():
            return
        if opcode == Op.NAME:
            target = decoder.value()
            target.name = decoder.string()
            self._section = Section.NAMES
        elif opcode == Op.MEMBER_NAME:
            struct = decoder.result_type()
            member = decoder.word()
            struct.member_names[member] = decoder.string()
        elif opcode == Op.CAPABILITY:
            module.require_capability(decoder.word())
            self._section = Section.CAPABILITIES
        elif opcode == Op.EXTENSION:
            module.require_extension(decoder.string())
            self._section = Section.EXTENSIONS
        elif opcode == Op.EXT_INST_IMPORT:
            imported = decoder.value()
            imported.pinned = imported.number != DEBUG_SET
            imported.tracks_uses = False
            module.imports.append(imported)
        elif opcode == Op.MEMORY_MODEL:
            module.addressing_model = decoder.word()
            module.memory_model = decoder.word()
            self.has_memory_model = True
            self._section = Section.MEMORY_MODEL
        elif opcode == Op.ENTRY_POINT:
            self._read_entry_point()
        elif opcode == Op.TYPE_FORWARD_POINTER:
            pointer = decoder.result_type()
            pointer.declared_forward = True
            pointer.storage = decoder.word()
        elif opcode == Op.GROUP_DECORATE or opcode == Op.GROUP_MEMBER_DECORATE:
            self._apply_group(opcode == Op.GROUP_MEMBER_DECORATE)
        elif opcode in _ANNOTATIONS:
            self._read_annotation(opcode)
        elif opcode != Op.DECORATION_GROUP:
            self._file(decoder.read_generic(opcode))

    def _aims_at_no_node(self) -> bool:
        """A name or a decoration may be on a location or a record, and those have no node."""
        decoder = self._decoder
        has_debug_set = self._module.debug.instruction_set is not None
        return has_debug_set and decoder.cursor < decoder.end and decoder.find(decoder.word_at(decoder.cursor)) is None

    def _read_entry_point(self) -> None:
        decoder = self._decoder
        model = decoder.word()
        function = decoder.value()
        if not isinstance(function, Function):
            raise decoder.blame(f"needs a function where it has %{function.id}")
        name = decoder.string()
        self._module.entry_points.append(EntryPoint(model, function, name, decoder.operands(layouts.ALL_IDS)))
        self._section = Section.ENTRY_POINTS

    def _read_annotation(self, opcode: int) -> None:
        decoder = self._decoder
        target = decoder.value()
        is_whole = opcode == Op.DECORATE or opcode == Op.DECORATE_ID or opcode == Op.DECORATE_STRING
        member = -1 if is_whole else decoder.word()
        kind = decoder.word()
        operands: list[Instruction] = []
        layout = layouts.DECORATIONS.find(kind)
        if layout is None and (opcode == Op.DECORATE_ID or opcode == Op.MEMBER_DECORATE_ID_EXT):
            layout = layouts.ALL_IDS
        if layout is None:
            while decoder.cursor < decoder.end:
                operands.append(self._module.literal(decoder.word()))
        else:
            operands = decoder.operands(layout)
        # A decoration may repeat one that a group gave, but may not be written twice.
        same = target.annotation(kind, member) if self._has_groups else None
        if same is None or same.operands != operands:
            _annotate(target, Annotation(kind, operands, member, opcode))
        self._section = Section.ANNOTATIONS

    def _apply_group(self, to_members: bool) -> None:
        """Groups are only a shorthand, so each target gets the decorations itself."""
        decoder = self._decoder
        self._has_groups = True
        annotations = list(decoder.value().annotations or [])
        while decoder.cursor < decoder.end:
            target = decoder.value()
            member = decoder.word() if to_members else -1
            for annotation in annotations:
                opcode = annotation.opcode
                if to_members:
                    opcode = Op.MEMBER_DECORATE_STRING if opcode == Op.DECORATE_STRING else Op.MEMBER_DECORATE
                _annotate(target, Annotation(annotation.kind, annotation.operands, member, opcode))

    def _file(self, instruction: Instruction) -> None:
        module = self._module
        opcode = instruction.opcode
        if opcode == Op.STRING:
            instruction.pinned = True
            instruction.tracks_uses = False
            module.strings.append(instruction)
            self._section = Section.SOURCES
        elif opcode == Op.EXECUTION_MODE or opcode == Op.EXECUTION_MODE_ID:
            module.modes.append(instruction)
            self._section = Section.MODES
        elif opcode == Op.SOURCE or opcode == Op.SOURCE_CONTINUED or opcode == Op.SOURCE_EXTENSION:
            module.sources.append(instruction)
            self._section = Section.SOURCES
        elif opcode == Op.MODULE_PROCESSED:
            module.processes.append(instruction)
        elif _belongs_in_function(opcode):
            raise self._decoder.blame("stands outside any function")
        elif instruction.id == 0 and self._section < Section.GLOBALS:
            module.copied.setdefault(self._section, []).append(instruction)
        else:
            self.place_global(instruction)

    def place_global(self, instruction: Instruction) -> None:
        decoder = self._decoder
        module = self._module
        instruction.pinned = True
        instruction.line = decoder.line
        self._section = Section.GLOBALS
        if isinstance(instruction, Type):
            self._check_type(instruction)
            instruction.describe()
            module.register_type(instruction)
        elif self.intern_constant(instruction):
            return
        elif not decoder.met_unknown_words:
            decoder.check_forward_uses(instruction)
        (module.trailing if module.functions and not instruction.is_constant else module.globals).append(instruction)

    def _check_type(self, declared: Type) -> None:
        decoder = self._decoder
        opcode = declared.opcode
        operands = declared.operands
        if (opcode == Op.TYPE_INT or opcode == Op.TYPE_FLOAT) and not 1 <= operands[0].number <= 4096:
            raise decoder.blame(f"%{declared.id} is {operands[0].number} bits wide")
        if (opcode == Op.TYPE_VECTOR or opcode == Op.TYPE_MATRIX) and not 2 <= operands[1].number <= 1024:
            raise decoder.blame(f"%{declared.id} has {operands[1].number} components")
        if opcode not in _TYPES_OF_TYPES:
            return
        for index, operand in enumerate(operands):
            wants_type = (
                opcode == Op.TYPE_STRUCT or opcode == Op.TYPE_FUNCTION or index == int(opcode == Op.TYPE_POINTER)
            )
            if wants_type and not isinstance(operand, Type):
                raise decoder.blame(f"%{declared.id} needs a type where it has %{operand.id}")
            if decoder.comes_later(operand) and not (isinstance(operand, Type) and operand.declared_forward):
                raise decoder.blame(f"%{declared.id} uses %{operand.id} before it is declared")
            if decoder.comes_later(operand) and operand.opcode != Op.TYPE_POINTER:
                raise decoder.blame(f"%{declared.id} uses %{operand.id}, which is declared forward but is no pointer")
            if isinstance(operand, Type) and opcode != Op.TYPE_POINTER and opcode != Op.TYPE_FUNCTION:
                declared.depth = max(declared.depth, operand.depth + 1)
        if declared.depth > DEEPEST_TYPE:
            raise past_limit(
                f"the nesting of the type %{declared.id}", f"{DEEPEST_TYPE} levels", f"at word {decoder.start}"
            )

    def intern_constant(self, instruction: Instruction) -> bool:
        """Returns whether the constant repeats an earlier one, which then takes its place."""
        decoder = self._decoder
        opcode = instruction.opcode
        if opcode == Op.SPEC_CONSTANT_TRUE or opcode == Op.CONSTANT_TRUE:
            instruction.number = 1
        if opcode == Op.CONSTANT_COMPOSITE or opcode == Op.CONSTANT_COMPOSITE_REPLICATE_EXT:
            for member in instruction.operands:
                if decoder.comes_later(member):
                    raise decoder.blame(f"%{instruction.id} uses %{member.id} before it is declared")
        elif not (instruction.is_number or opcode == Op.CONSTANT_NULL or opcode == Op.UNDEF):
            return False
        if opcode == Op.CONSTANT_NULL and instruction.type.is_scalar and decoder.merges_constants:
            instruction.opcode = Op.CONSTANT_FALSE if instruction.type.is_bool else Op.CONSTANT
        instruction.is_constant = True
        instruction.tracks_uses = False
        if instruction.annotations is not None and opcode != Op.UNDEF:
            return False
        first = self._module.register_constant(instruction)
        if first is instruction or not decoder.merges_constants:
            return False
        # An execution mode or a decoration may hold the repeat already, so it stays available to the writer.
        decoder.table[instruction.id] = first
        self.dropped_constant = True
        instruction.pinned = False
        instruction.name = None
        self._module.globals.append(instruction)
        return True


def _belongs_in_function(opcode: int) -> bool:
    role = role_of(opcode)
    is_in_block = role == Role.CODE or role == Role.STRUCTURE or role == Role.EXIT
    return is_in_block or opcode == Op.FUNCTION_PARAMETER or opcode == Op.FUNCTION_END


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

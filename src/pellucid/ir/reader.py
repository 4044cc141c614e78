"""Words to a module. `debuginfo.reader` extends this to understand the debug instruction sets."""

from __future__ import annotations

from pellucid.errors import InvalidModuleError
from pellucid.hints import Final
from pellucid.ir.debug import Line, Record, Scope
from pellucid.ir.decoder import INVALID_ADVICE, Decoder, opcode_name
from pellucid.ir.module import VERSION_1_6, EntryPoint, Module
from pellucid.ir.nodes import NO_TYPE, Annotation, Block, Function, Instruction, Type, add_use, link_before
from pellucid.ir.sections import Section
from pellucid.spirv import layout as layouts
from pellucid.spirv.layout import Layout
from pellucid.spirv.limits import DEEPEST_TYPE, past_limit
from pellucid.spirv.opcodes import GLSL_BASE, Op
from pellucid.spirv.words import HEADER_WORDS

# The kind of an OpExtInstImport, kept in its `number`.
OTHER_SET: Final = 0
GLSL_SET: Final = 1
DEBUG_SET: Final = 2

_WASTEFUL_BOUND: Final = 1 << 20  # A larger one is lowered towards the ids in use, to leave room for new ones.

TERMINATORS: Final = {
    Op.KILL, Op.RETURN, Op.RETURN_VALUE, Op.UNREACHABLE, Op.TERMINATE_INVOCATION, Op.IGNORE_INTERSECTION_KHR,
    Op.TERMINATE_RAY_KHR, Op.EMIT_MESH_TASKS_EXT, Op.ABORT_KHR,
}  # fmt: skip
_ANNOTATIONS: Final = {
    Op.DECORATE, Op.DECORATE_ID, Op.DECORATE_STRING, Op.MEMBER_DECORATE, Op.MEMBER_DECORATE_STRING,
    Op.MEMBER_DECORATE_ID_EXT,
}  # fmt: skip
_CONTINUATIONS: Final = {
    Op.TYPE_STRUCT_CONTINUED_INTEL, Op.CONSTANT_COMPOSITE_CONTINUED_INTEL, Op.SPEC_CONSTANT_COMPOSITE_CONTINUED_INTEL,
    Op.COMPOSITE_CONSTRUCT_CONTINUED_INTEL,
}  # fmt: skip


class Reader(Decoder):
    """Reads in two sweeps: one makes an empty node for each id, and one fills the nodes in."""

    def __init__(self, words: list[int]) -> None:
        super().__init__(words)
        self.block: Block | None = None
        self.section = Section.START
        self.line: Line | None = None
        self.scope: Scope | None = None
        self.pending_record: Record | None = None  # The ring that the next instruction takes.
        self.merges_constants = True
        self._unknown_starts: list[int] = []
        self._phis: list[Instruction] = []
        self._has_memory_model = False
        self._is_continued = False
        self._has_groups = False
        self.dropped_constant = False

    def classify_set(self, imported: Instruction, name: str) -> int:
        return GLSL_SET if name == "GLSL.std.450" else OTHER_SET

    def defines_nothing(self, number: int) -> bool:
        """Whether this instruction of the debug set becomes a location or a record, and so needs no node."""
        raise NotImplementedError

    def read_debug(self, number: int) -> None:
        raise NotImplementedError

    def finish_function(self, function: Function) -> None:
        """Called when a function is complete."""

    def read(self) -> Module:
        words = self.words
        module = self.module
        module.version = words[1]
        module.generator = words[2]
        module.bound = words[3]
        if module.version & 0xFFFF00FF != 0x10000 or module.version > VERSION_1_6:
            version = f"{words[1] >> 16 & 255}.{words[1] >> 8 & 255} (0x{words[1]:08x})"
            raise InvalidModuleError(f"the version is {version}; 1.0 to 1.6 exist", "at word 1", INVALID_ADVICE)
        self._make_nodes()
        start = HEADER_WORDS
        while start < len(words):
            head = words[start]
            self.start = start
            self.cursor = start + 1
            self.end = start = start + (head >> 16)
            self._read_instruction(head & 0xFFFF)
        self.start = start
        if self.function is not None:
            raise self.fail("the module is cut short: it ends inside a function")
        if not self._has_memory_model:
            raise self.fail("the module is cut short or broken: it has no OpMemoryModel")
        module.has_unknown_words = self.met_unknown_words or self._is_continued
        if module.bound > _WASTEFUL_BOUND and not module.has_unknown_words:
            module.bound = max(min(module.bound, len(self.table)), 1)
        for function in module.functions:
            function.frozen = function.frozen or self._is_continued
        return module

    def _make_nodes(self) -> None:
        words = self.words
        function: Function | None = None
        start = HEADER_WORDS
        while start < len(words):
            head = words[start]
            opcode = head & 0xFFFF
            self.start = start
            self.cursor = start + 1
            self.end = start = start + (head >> 16)
            if self.end == self.start:
                raise self.blame("has a length of zero words")
            if self.end > len(words):
                raise self.fail(
                    f"the module is cut short: {opcode_name(opcode)} needs {head >> 16} words,"
                    f" but only {len(words) - self.start} are left"
                )
            if opcode == Op.EXT_INST and head >> 16 > 4 and self._is_location_or_record():
                continue
            layout = layouts.CORE.find(opcode)
            if layout is None:
                self._unknown_starts.append(self.start)
            elif layout.has_result:
                self.cursor += int(layout.has_type)
                number = self.word()
                if opcode == Op.FUNCTION:
                    function = Function(NO_TYPE)
                    self.define(number, function)
                elif opcode == Op.LABEL:
                    if function is None:
                        raise self.blame("stands outside any function")
                    block = Block(function)
                    block.label.block = block
                    self.define(number, block.label)
                else:
                    self._make_node(opcode, layout, number)
        for start in self._unknown_starts:
            self._guess_result(start)
        self.merges_constants = self.merges_constants and not self._unknown_starts

    def _is_location_or_record(self) -> bool:
        imported = self.find(self.words[self.start + 3])
        return (
            imported is not None and imported.number == DEBUG_SET and self.defines_nothing(self.words[self.start + 4])
        )

    def _make_node(self, opcode: int, layout: Layout, number: int) -> None:
        if not layout.has_type and (Op.TYPE_VOID <= opcode <= Op.TYPE_PIPE or _declares_type(opcode)):
            self.define(number, Type(opcode, []))
            return
        node = Instruction(opcode, NO_TYPE, [])
        self.define(number, node)
        if opcode == Op.EXT_INST_IMPORT:
            name = self.string()
            node.operands.append(self.module.text(name))
            node.number = self.classify_set(node, name)

    def _guess_result(self, start: int) -> None:
        """An unknown instruction defines the id that nothing else does, if one stands where results do."""
        self.start = start
        operands = self.words[start + 1 : start + min(3, self.words[start] >> 16)]
        opcode = self.words[start] & 0xFFFF
        if len(operands) == 2 and isinstance(self.find(operands[0]), Type) and self._is_free(operands[1]):
            self.define(operands[1], Instruction(opcode, NO_TYPE, []))
        elif operands and self._is_free(operands[0]):
            self.define(operands[0], Type(opcode, []))

    def _is_free(self, number: int) -> bool:
        return 0 < number < self.module.bound and self.find(number) is None

    def _read_instruction(self, opcode: int) -> None:
        if opcode == Op.EXT_INST or opcode == Op.EXT_INST_WITH_FORWARD_REFS_KHR:
            self._read_extended()
        elif opcode == Op.LINE:
            file = self.value()
            if file.opcode != Op.STRING:
                raise self.blame(f"needs an OpString where it has %{file.id}")
            number = self.word()
            column = self.word()
            self.line = Line(file, number, number, column, column)
        elif opcode == Op.NO_LINE:
            if self.line is not None and self.line.is_core:
                self.line = None
        elif self.function is None:
            self._read_outside(opcode)
        elif self.block is None:
            self._read_between_blocks(opcode, self.function)
        else:
            self._read_in_block(opcode, self.block)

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

    def _read_extended(self) -> None:
        self.cursor += 2
        imported = self.value()
        number = self.word()
        if imported.opcode != Op.EXT_INST_IMPORT:
            raise self.blame(f"needs an instruction set where it has %{imported.id}")
        if imported.number == DEBUG_SET:
            self.read_debug(number)
            return
        self.cursor = self.start + 1
        instruction = self.read_result()
        self.cursor += 2
        layout = layouts.GLSL.find(number) if imported.number == GLSL_SET else None
        if layout is not None and self.block is not None:
            instruction.opcode = GLSL_BASE + number
            instruction.operands = self.operands(layout)
        else:
            instruction.operands = [imported, self.module.literal(number)]
            self.take_or_copy(_extended_layout(imported.operands[0].name or "", number), instruction.operands)
            self.finish()
        if self.block is not None:
            self._append(self.block, instruction)
        elif self.function is None or not self.function.blocks:
            self._place_global(instruction)
        else:
            raise self.blame("stands between two blocks")

    def _read_outside(self, opcode: int) -> None:
        module = self.module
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
        elif opcode == Op.FUNCTION:
            self._open_function()
        elif opcode == Op.GROUP_DECORATE or opcode == Op.GROUP_MEMBER_DECORATE:
            self._apply_group(opcode == Op.GROUP_MEMBER_DECORATE)
        elif opcode in _ANNOTATIONS:
            self._read_annotation(opcode)
        elif opcode != Op.DECORATION_GROUP:
            self._file(self._read_generic(opcode))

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

    def _open_function(self) -> None:
        function = self.read_result()
        assert isinstance(function, Function)
        function.control = self.word()
        function.signature = self.result_type()
        self.finish()
        if function.signature.opcode != Op.TYPE_FUNCTION or function.signature.element is not function.type:
            raise self.blame(f"%{function.id} has a function type that does not return its result type")
        function.line = self.line
        self.function = function
        self.module.functions.append(function)

    def _read_between_blocks(self, opcode: int, function: Function) -> None:
        if opcode == Op.LABEL:
            label = self.value()
            self.finish()
            self.block = label.parent
            function.blocks.append(label.parent)
        elif opcode == Op.FUNCTION_PARAMETER and not function.blocks:
            parameter = self._read_generic(opcode)
            parameter.line = self.line
            function.parameters.append(parameter)
        elif opcode == Op.FUNCTION_END:
            self._order_phi_operands()
            self.finish_function(function)
            self.function = self.line = self.scope = self.pending_record = None
        else:
            raise self.blame("stands outside any block")

    def _read_in_block(self, opcode: int, block: Block) -> None:
        if Op.PHI <= opcode <= Op.SWITCH:
            self._read_control(opcode, block)
            return
        if opcode < Op.FUNCTION_CALL and opcode != Op.UNDEF and opcode != Op.NOP and layouts.CORE.find(opcode):
            is_end = opcode == Op.FUNCTION_END
            raise self.blame("comes before the block has a terminator" if is_end else "stands inside a function")
        instruction = self._read_generic(opcode)
        if opcode == Op.UNDEF:
            if not self._intern_constant(instruction):
                self.module.globals.append(instruction)
            return
        self._append(block, instruction)
        if opcode >= Op.KILL and (opcode in TERMINATORS or self._is_unknown_terminator(opcode)):
            self._close_block()

    def _is_unknown_terminator(self, opcode: int) -> bool:
        following = self.words[self.end] & 0xFFFF if self.end < len(self.words) else Op.NOP
        return (following == Op.LABEL or following == Op.FUNCTION_END) and layouts.CORE.find(opcode) is None

    def _read_control(self, opcode: int, block: Block) -> None:
        if opcode == Op.PHI:
            if block.last is not None and block.last.opcode != Op.PHI:
                raise self.blame("comes after an instruction that is not a phi")
            phi = self.read_result()
            self._append(block, phi)
            self._phis.append(phi)
        elif opcode == Op.LOOP_MERGE or opcode == Op.SELECTION_MERGE:
            self._read_merge(opcode, block)
        elif opcode == Op.LABEL:
            raise self.blame("comes before the previous block has a terminator")
        else:
            self._read_branch(opcode, block)

    def _read_merge(self, opcode: int, block: Block) -> None:
        merge = self._target()
        if block.merge is not None or merge.merge_of is not None or merge is block:
            raise self.blame(f"makes %{merge.label.id} a merge block, which it cannot be for this header")
        block.merge = merge
        merge.merge_of = block
        if opcode == Op.LOOP_MERGE:
            block.continue_target = target = self._target()
            target.continue_of = block
        block.control = self.operands(layouts.LOOP_CONTROL if opcode == Op.LOOP_MERGE else layouts.ONE_LITERAL)

    def _read_branch(self, opcode: int, block: Block) -> None:
        operands: list[Instruction] = [] if opcode == Op.BRANCH else [self.value()]
        block.successors.append(self._target())
        if opcode == Op.BRANCH_CONDITIONAL:
            block.successors.append(self._target())
            while self.cursor < self.end:
                operands.append(self.module.literal(self.word()))
        elif opcode == Op.SWITCH:
            selector_type = operands[0].type
            if selector_type.opcode != Op.TYPE_INT:
                raise self.blame(f"needs an integer defined before it, where it has %{operands[0].id}")
            while self.cursor < self.end:
                operands.append(self.module.literal(self.number(selector_type)))
                block.successors.append(self._target())
        self.finish()
        for successor in block.successors:
            if not successor.predecessors or successor.predecessors[-1] is not block:
                successor.predecessors.append(block)
        self._append(block, self.statement(opcode, operands))
        self._close_block()

    def _target(self) -> Block:
        label = self.value()
        block = label.block
        if label.opcode != Op.LABEL or block is None or block.function is not self.function:
            raise self.blame(f"needs a block of this function where it has %{label.id}")
        return block

    def _close_block(self) -> None:
        self.block = self.line = self.scope = None

    def _append(self, block: Block, instruction: Instruction) -> None:
        link_before(block, None, instruction)
        for operand in instruction.operands:
            if operand.position >= self.start:
                self._check_forward_use(instruction, operand)
            add_use(operand, instruction)
        instruction.line = self.line
        instruction.scope = self.scope
        opcode = instruction.opcode
        if opcode != Op.PHI and opcode != Op.VARIABLE and opcode != Op.UNTYPED_VARIABLE_KHR:
            instruction.last_record = self.pending_record
            self.pending_record = None

    def _check_forward_use(self, user: Instruction, operand: Instruction) -> None:
        """Dominance says nothing about globals or unreachable code, where a value could else depend on itself."""
        is_known = user.opcode >= GLSL_BASE or layouts.CORE.find(user.opcode) is not None
        is_extended = user.opcode == Op.EXT_INST or user.opcode == Op.EXT_INST_WITH_FORWARD_REFS_KHR
        is_frozen = self.function is not None and self.function.frozen
        if is_known and not (is_extended or is_frozen) and operand.opcode != Op.FUNCTION and operand.opcode != Op.LABEL:
            raise self.blame(f"uses %{operand.id} before it is defined")

    def _order_phi_operands(self) -> None:
        """Waits for the end of the function, when each block's predecessors are known."""
        end = self.start
        for phi in self._phis:
            self.start = phi.position
            self.cursor = self.start + 3
            self.end = self.start + (self.words[self.start] >> 16)
            incoming: dict[Block, Instruction] = {}
            while self.cursor < self.end:
                value = self.value()
                incoming[self._target()] = value
            for predecessor in phi.parent.predecessors:
                if predecessor not in incoming:
                    raise self.blame(f"%{phi.id} has no value for the predecessor %{predecessor.label.id}")
                phi.operands.append(incoming[predecessor])
                add_use(incoming[predecessor], phi)
            if len(incoming) != len(phi.operands):
                raise self.blame(f"%{phi.id} names a block that is not a predecessor")
        self._phis = []
        self.start = end


def _declares_type(opcode: int) -> bool:
    if opcode < Op.TYPE_PIPE_STORAGE:
        return False
    return layouts.instruction_class(opcode) == "Type-Declaration" or opcode_name(opcode).startswith("OpType")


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


def _extended_layout(set_name: str, number: int) -> Layout | None:
    if set_name.startswith(("NonSemantic.", "SPV_AMD_", "TOSA.", "Arm.")):
        return layouts.ALL_IDS
    if set_name == "OpenCL.std":
        return layouts.OPENCL.find(number)
    if set_name == "OpenCL.DebugInfo.100":
        return layouts.OPENCL_DEBUG_INFO.find(number)
    return layouts.DEBUG_INFO.find(number) if set_name == "DebugInfo" else None

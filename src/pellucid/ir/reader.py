"""Words to a module: the second sweep, and functions. `debuginfo.reader` adds the debug instruction sets."""

from __future__ import annotations

from pellucid.errors import InvalidModuleError
from pellucid.hints import Final
from pellucid.ir.debug import Line, Record, Scope
from pellucid.ir.declaration_reader import DeclarationReader
from pellucid.ir.decoder import INVALID_ADVICE
from pellucid.ir.module import VERSION_1_6, Module
from pellucid.ir.node_maker import DEBUG_SET, GLSL_SET
from pellucid.ir.nodes import Block, Function, Instruction, add_use, link_before
from pellucid.spirv import layout as layouts
from pellucid.spirv.layout import Layout
from pellucid.spirv.opcodes import GLSL_BASE, Op
from pellucid.spirv.words import HEADER_WORDS

_WASTEFUL_BOUND: Final = 1 << 20  # A larger one is lowered towards the ids in use, to leave room for new ones.

TERMINATORS: Final = {
    Op.KILL, Op.RETURN, Op.RETURN_VALUE, Op.UNREACHABLE, Op.TERMINATE_INVOCATION, Op.IGNORE_INTERSECTION_KHR,
    Op.TERMINATE_RAY_KHR, Op.EMIT_MESH_TASKS_EXT, Op.ABORT_KHR,
}  # fmt: skip


class Reader(DeclarationReader):
    def __init__(self, words: list[int]) -> None:
        super().__init__(words)
        self.block: Block | None = None
        self.scope: Scope | None = None
        self.pending_record: Record | None = None  # The ring that the next instruction takes.
        self._phis: list[Instruction] = []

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
        elif self.function is None and opcode == Op.FUNCTION:
            self._open_function()
        elif self.function is None:
            self._read_outside(opcode)
        elif self.block is None:
            self._read_between_blocks(opcode, self.function)
        else:
            self._read_in_block(opcode, self.block)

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
            if target is not block:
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


def _extended_layout(set_name: str, number: int) -> Layout | None:
    if set_name.startswith(("NonSemantic.", "SPV_AMD_", "TOSA.", "Arm.")):
        return layouts.ALL_IDS
    if set_name == "OpenCL.std":
        return layouts.OPENCL.find(number)
    if set_name == "OpenCL.DebugInfo.100":
        return layouts.OPENCL_DEBUG_INFO.find(number)
    return layouts.DEBUG_INFO.find(number) if set_name == "DebugInfo" else None

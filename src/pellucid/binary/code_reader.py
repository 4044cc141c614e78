"""Reads functions: their parameters, blocks and instructions."""

from __future__ import annotations

from pellucid.binary.declaration_reader import DeclarationReader
from pellucid.binary.decoder import Decoder
from pellucid.ir.nodes import Block, Function, Instruction, add_use, link_before
from pellucid.spirv import layout as layouts
from pellucid.spirv.opcodes import Op
from pellucid.spirv.roles import Role, role_of


class CodeReader:
    def __init__(self, decoder: Decoder, declarations: DeclarationReader) -> None:
        self._decoder = decoder
        self._module = decoder.module
        self._declarations = declarations
        self._phis: list[Instruction] = []

    def open_function(self) -> None:
        decoder = self._decoder
        function = decoder.read_result()
        assert isinstance(function, Function)
        function.control = decoder.word()
        function.signature = decoder.result_type()
        decoder.finish()
        if function.signature.opcode != Op.TYPE_FUNCTION or function.signature.element is not function.type:
            raise decoder.blame(f"%{function.id} has a function type that does not return its result type")
        function.line = decoder.line
        decoder.function = function
        self._module.functions.append(function)

    def read_between_blocks(self, opcode: int, function: Function) -> None:
        decoder = self._decoder
        if opcode == Op.LABEL:
            label = decoder.value()
            decoder.finish()
            decoder.block = label.parent
            function.blocks.append(label.parent)
        elif opcode == Op.FUNCTION_PARAMETER and not function.blocks:
            parameter = decoder.read_generic(opcode)
            parameter.line = decoder.line
            function.parameters.append(parameter)
        elif opcode == Op.FUNCTION_END:
            self._order_phi_operands()
            decoder.function = decoder.line = decoder.scope = decoder.pending_record = None
        else:
            raise decoder.blame("stands outside any block")

    def read_in_block(self, opcode: int, block: Block) -> None:
        role = role_of(opcode)
        if role == Role.STRUCTURE:
            self._read_control(opcode, block)
            return
        if role == Role.DECLARATION or role == Role.TYPE:
            is_end = opcode == Op.FUNCTION_END
            raise self._decoder.blame(
                "comes before the block has a terminator" if is_end else "stands inside a function"
            )
        instruction = self._decoder.read_generic(opcode)
        if opcode == Op.UNDEF:
            if not self._declarations.intern_constant(instruction):
                self._module.globals.append(instruction)
            return
        self.append(block, instruction)
        if role == Role.EXIT or (role == Role.UNKNOWN and self._is_last_in_block()):
            self._close_block()

    def _is_last_in_block(self) -> bool:
        decoder = self._decoder
        following = decoder.word_at(decoder.end) & 0xFFFF if decoder.end < decoder.length else Op.NOP
        return following == Op.LABEL or following == Op.FUNCTION_END

    def _read_control(self, opcode: int, block: Block) -> None:
        decoder = self._decoder
        if opcode == Op.PHI:
            if block.last is not None and block.last.opcode != Op.PHI:
                raise decoder.blame("comes after an instruction that is not a phi")
            phi = decoder.read_result()
            self.append(block, phi)
            self._phis.append(phi)
        elif opcode == Op.LOOP_MERGE or opcode == Op.SELECTION_MERGE:
            self._read_merge(opcode, block)
        elif opcode == Op.LABEL:
            raise decoder.blame("comes before the previous block has a terminator")
        else:
            self._read_branch(opcode, block)

    def _read_merge(self, opcode: int, block: Block) -> None:
        merge = self._target()
        if block.merge is not None or merge.merge_of is not None or merge is block:
            raise self._decoder.blame(f"makes %{merge.label.id} a merge block, which it cannot be for this header")
        block.merge = merge
        merge.merge_of = block
        if opcode == Op.LOOP_MERGE:
            block.continue_target = target = self._target()
            if target is not block:
                target.continue_of = block
        block.control = self._decoder.operands(layouts.LOOP_CONTROL if opcode == Op.LOOP_MERGE else layouts.ONE_LITERAL)

    def _read_branch(self, opcode: int, block: Block) -> None:
        decoder = self._decoder
        operands: list[Instruction] = [] if opcode == Op.BRANCH else [decoder.value()]
        block.successors.append(self._target())
        if opcode == Op.BRANCH_CONDITIONAL:
            block.successors.append(self._target())
            while decoder.cursor < decoder.end:
                operands.append(self._module.literal(decoder.word()))
        elif opcode == Op.SWITCH:
            selector_type = operands[0].type
            if selector_type.opcode != Op.TYPE_INT:
                raise decoder.blame(f"needs an integer defined before it, where it has %{operands[0].id}")
            while decoder.cursor < decoder.end:
                operands.append(self._module.literal(decoder.number(selector_type)))
                block.successors.append(self._target())
        decoder.finish()
        for successor in block.successors:
            if not successor.predecessors or successor.predecessors[-1] is not block:
                successor.predecessors.append(block)
        self.append(block, decoder.statement(opcode, operands))
        self._close_block()

    def _target(self) -> Block:
        decoder = self._decoder
        label = decoder.value()
        block = label.block
        if label.opcode != Op.LABEL or block is None or block.function is not decoder.function:
            raise decoder.blame(f"needs a block of this function where it has %{label.id}")
        return block

    def _close_block(self) -> None:
        decoder = self._decoder
        decoder.block = decoder.line = decoder.scope = None

    def append(self, block: Block, instruction: Instruction) -> None:
        decoder = self._decoder
        link_before(block, None, instruction)
        decoder.check_forward_uses(instruction)
        for operand in instruction.operands:
            add_use(operand, instruction)
        instruction.line = decoder.line
        instruction.scope = decoder.scope
        opcode = instruction.opcode
        if opcode != Op.PHI and opcode != Op.VARIABLE and opcode != Op.UNTYPED_VARIABLE_KHR:
            instruction.last_record = decoder.pending_record
            decoder.pending_record = None

    def _order_phi_operands(self) -> None:
        """Waits for the end of the function, when each block's predecessors are known."""
        decoder = self._decoder
        end = decoder.start
        for phi in self._phis:
            decoder.move_to(decoder.start_of(phi))
            decoder.cursor += 2
            incoming: dict[Block, Instruction] = {}
            while decoder.cursor < decoder.end:
                value = decoder.value()
                incoming[self._target()] = value
            for predecessor in phi.parent.predecessors:
                if predecessor not in incoming:
                    raise decoder.blame(f"%{phi.id} has no value for the predecessor %{predecessor.label.id}")
                phi.operands.append(incoming[predecessor])
                add_use(incoming[predecessor], phi)
            if len(incoming) != len(phi.operands):
                raise decoder.blame(f"%{phi.id} names a block that is not a predecessor")
        self._phis = []
        decoder.move_to(end)

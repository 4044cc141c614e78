"""Writes functions: their parameters, blocks and instructions."""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order
from pellucid.binary.debug_writer import DebugWriter
from pellucid.binary.encoder import Encoder
from pellucid.ir.nodes import Block, Function, Instruction
from pellucid.spirv.opcodes import Op


class CodeWriter:
    def __init__(self, encoder: Encoder, debug: DebugWriter) -> None:
        self._encoder = encoder
        self._debug = debug

    def write(self, function: Function) -> None:
        encoder = self._encoder
        encoder.set_core_line(function.line)
        header = [
            encoder.id_of(function.type),
            encoder.id_of(function),
            function.control,
            encoder.id_of(function.signature),
        ]
        encoder.put(Op.FUNCTION, header)
        encoder.describe(function)
        for parameter in function.parameters:
            encoder.set_core_line(parameter.line)
            encoder.put_instruction(parameter)
        blocks = blocks_in_order(function)
        self._debug.open_function(function)
        for block in blocks:
            self._write_block(block)
        encoder.set_core_line(None)
        encoder.put(Op.FUNCTION_END, [])
        encoder.line = None

    def _write_block(self, block: Block) -> None:
        encoder = self._encoder
        encoder.words.append(2 << 16 | Op.LABEL)
        encoder.words.append(encoder.id_of(block.label))
        if block.label.name is not None or block.label.annotations is not None:
            encoder.describe(block.label)
        body = block.body_start
        edges: list[int] = []
        instruction = block.first
        while instruction is not None and instruction is not body:
            encoder.set_core_line(instruction.line)
            if instruction.opcode == Op.PHI:
                edges = edges or _edges_in_file_order(block)
                self._write_phi(instruction, block, edges)
            else:
                encoder.put_instruction(instruction)
            instruction = instruction.next
        self._debug.open_block(block)
        while instruction is not None:
            if self._debug.introduce(instruction):
                if instruction.next is None and block.successors:
                    self._write_branch(instruction, block)
                else:
                    encoder.put_instruction(instruction)
            instruction = instruction.next
        encoder.line = None

    def _write_phi(self, phi: Instruction, block: Block, edges: list[int]) -> None:
        encoder = self._encoder
        words = encoder.words
        start = encoder.begin()
        words.append(encoder.id_of(phi.type))
        words.append(encoder.id_of(phi))
        for index in edges:
            words.append(encoder.id_of(phi.operands[index]))
            words.append(encoder.id_of(block.predecessors[index].label))
        encoder.end(start, Op.PHI)
        if phi.name is not None or phi.annotations is not None:
            encoder.describe(phi)

    def _write_branch(self, branch: Instruction, block: Block) -> None:
        encoder = self._encoder
        words = encoder.words
        if block.merge is not None:
            start = encoder.begin()
            words.append(encoder.id_of(block.merge.label))
            if block.continue_target is not None:
                words.append(encoder.id_of(block.continue_target.label))
            encoder.put_operands(block.control)
            encoder.end(start, Op.SELECTION_MERGE if block.continue_target is None else Op.LOOP_MERGE)
        start = encoder.begin()
        if branch.opcode != Op.BRANCH:
            words.append(encoder.id_of(branch.operands[0]))
        for index in range(len(block.successors)):
            if index and branch.opcode == Op.SWITCH:
                encoder.put_number(branch.operands[index].number, branch.operands[0].type)
            words.append(encoder.id_of(block.successors[index].label))
        if branch.opcode == Op.BRANCH_CONDITIONAL and len(branch.operands) > 1:
            encoder.put_operands(branch.operands[1:])
        encoder.end(start, branch.opcode)


def _edges_in_file_order(block: Block) -> list[int]:
    """The reader lists predecessors this way, so a module that is written again comes out the same."""
    sources = block.predecessors
    if len(sources) == 2:
        return [0, 1] if sources[0].index < sources[1].index else [1, 0]
    return [edge for _, edge in sorted([(source.index, edge) for edge, source in enumerate(sources)])]

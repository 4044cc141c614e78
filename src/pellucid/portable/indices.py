"""Spells the constant indices of access chains so that they are valid."""

from __future__ import annotations

from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Instruction
from pellucid.ir.pointers import is_access_chain
from pellucid.spirv.opcodes import Op


def respell_negative_indices(editor: Editor) -> None:
    """Many passes can fold an index to -1 on a path that never runs, and a negative constant is invalid there.

    Debug info: unchanged.
    """
    for function in editor.module.functions:
        for block in function.blocks:
            instruction = None if block.erased else block.first
            while instruction is not None:
                if is_access_chain(instruction):
                    _respell(editor, instruction, 1)
                elif instruction.opcode == Op.PTR_ACCESS_CHAIN:
                    _respell(editor, instruction, 2)
                instruction = instruction.next


def _respell(editor: Editor, chain: Instruction, first_index: int) -> None:
    module = editor.module
    for at in range(first_index, len(chain.operands)):
        index = chain.operands[at]
        if index.opcode == Op.CONSTANT and index.type.signed and index.signed_number < 0:
            editor.set_operand(chain, at, module.scalar(module.integer_type(index.type.width, False), index.number))

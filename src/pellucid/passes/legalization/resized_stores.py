"""Supplies the conversions that DXC leaves out when a scalar is passed to an `inout` vector, and back."""

from __future__ import annotations

from pellucid.editing.editor import Editor
from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction
from pellucid.ir.options import Options
from pellucid.spirv.opcodes import Op


def convert_resized_stores(module: Module) -> None:
    """As HLSL says, a scalar is repeated and a vector is cut short. It runs before the input is verified.

    Debug info: the conversion belongs to the store's line.
    """
    editor = Editor(module, Options())
    for block in [block for function in module.bodies() for block in function.blocks]:
        for store in block.instructions():
            if store.opcode == Op.STORE and store.operands[0].type.opcode == Op.TYPE_POINTER:
                _convert(editor, store)


def _convert(editor: Editor, store: Instruction) -> None:
    wanted = store.operands[0].type.element
    value = store.operands[1]
    if value is value.type or value.type.scalar is not wanted.scalar:
        return
    if wanted.is_vector and value.type.is_scalar:
        value = editor.insert(store, Op.COMPOSITE_CONSTRUCT, wanted, [value] * wanted.count)
    elif wanted.is_scalar and value.type.is_vector:
        value = editor.insert(store, Op.COMPOSITE_EXTRACT, wanted, [value, editor.module.literal(0)])
    editor.set_operand(store, 1, value)

"""Reads a specializable workgroup size from the built-in. SPIRV-Cross declares no constant for it."""

from __future__ import annotations

from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Function, Instruction
from pellucid.ir.pointers import is_access_chain
from pellucid.semantics.evaluation import can_evaluate
from pellucid.spirv.enums import BuiltIn, Decoration
from pellucid.spirv.opcodes import Op


def read_size_from_built_in(editor: Editor) -> None:
    """Debug info: the new instructions have no line."""
    for size in editor.module.globals:
        if size.opcode == Op.SPEC_CONSTANT_COMPOSITE and size.decoration(Decoration.BUILT_IN) == BuiltIn.WORKGROUP_SIZE:
            for axis, extent in enumerate([] if size.erased else size.operands):
                if extent.opcode == Op.SPEC_CONSTANT:
                    _extract(editor, extent, [size, editor.module.literal(axis)])


def _extract(editor: Editor, extent: Instruction, operands: list[Instruction]) -> None:
    made: dict[Function, Instruction] = {}
    for user in list(extent.users()):
        function = user.parent.function
        # Some other instructions, such as a clustered reduction, need a constant.
        takes_any = can_evaluate(user.opcode) or is_access_chain(user) or user.opcode in (Op.PHI, Op.STORE)
        if takes_any and not function.frozen:
            if function not in made:
                entry = function.blocks[0]
                made[function] = editor.insert_at_start(entry, Op.COMPOSITE_EXTRACT, extent.type, list(operands))
            editor.set_operand(user, user.operands.index(extent), made[function])

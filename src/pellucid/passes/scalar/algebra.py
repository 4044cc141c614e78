"""Simplifies one instruction at a time, by folding constants and by algebra."""

from __future__ import annotations

from pellucid.analysis.decorations import computes_as_usual
from pellucid.analysis.ranges import decide_by_range
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Instruction
from pellucid.passes.scalar.rules.matcher import Matcher
from pellucid.passes.scalar.rules.table import EXACT_TABLE, inexact_table
from pellucid.passes.scalar.selects import fold_into_select, select_to_shuffle
from pellucid.passes.scalar.signedness import absorb_sign_cast, skip_sign_casts
from pellucid.passes.scalar.splats import simplify_splats, update_in_place
from pellucid.spirv.kinds import may_be_arithmetic
from pellucid.spirv.opcodes import Op


class Algebra:
    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._matcher = Matcher(editor)

    def simplify(self, instruction: Instruction) -> Instruction | None:
        """An equal value of the same type, the instruction itself if it was rewritten in place, or None.

        Requires: the instruction is pure and not a phi. New instructions go just before it, and the caller erases
        those that lose their last use.
        Debug info: new instructions take its location. No instruction comes to yield another value.
        """
        if instruction.annotations is not None and not computes_as_usual(instruction):
            return None
        variable: Instruction | None = None
        variable_count = 0
        has_cast = has_construct = False
        has_unknown_size = instruction.type.count < 0
        for operand in instruction.operands:
            if not operand.is_constant:
                variable = operand
                variable_count += 1
                has_cast = has_cast or operand.opcode == Op.BITCAST
                has_construct = has_construct or operand.opcode == Op.COMPOSITE_CONSTRUCT
                has_unknown_size = has_unknown_size or operand.type.count < 0
        if variable is None:
            folded = self._editor.folder.fold(instruction)
            if folded is not None:
                return folded
        opcode = instruction.opcode
        editor = self._editor
        if not may_be_arithmetic(opcode):
            if opcode == Op.COMPOSITE_INSERT:
                return instruction if update_in_place(editor, instruction) else None
            return None
        if opcode != Op.SELECT and has_unknown_size:
            return None  # Cooperative matrices and vectors have no known width, and lack many instructions.

        if has_cast and skip_sign_casts(editor, instruction):
            return instruction
        result = EXACT_TABLE.apply(self._matcher, instruction)
        if result is not None:
            return result
        if (has_construct or opcode == Op.VECTOR_TIMES_SCALAR) and simplify_splats(editor, instruction):
            return instruction
        if variable_count == 1 and variable is not None and variable.opcode == Op.SELECT:
            if fold_into_select(editor, instruction, variable):
                return instruction
        if opcode == Op.BITCAST:
            if instruction.operands[0].type is instruction.type:
                return instruction.operands[0]
            return instruction if absorb_sign_cast(editor, instruction) else None
        if opcode == Op.SELECT and select_to_shuffle(editor, instruction):
            return instruction
        if instruction.operands and instruction.operands[0].type.is_integer:
            result = decide_by_range(editor.module, editor.known, instruction)
            return None if result is None else self._matcher.retype(instruction, result)
        if editor.floats.may_grant_freedoms(instruction):
            return inexact_table().apply(self._matcher, instruction)
        return None

"""Gives operands the signedness that the operation means, and makes comparisons ordered.

In SPIR-V the opcode says whether a shift or a conversion is signed. naga goes by the operand's type, and it takes an
unordered comparison for the ordered one.
"""

from __future__ import annotations

from pellucid.analysis.decorations import computes_as_usual
from pellucid.editing.editor import Editor
from pellucid.editing.records import forget_line
from pellucid.hints import Final
from pellucid.ir.nodes import Function, Instruction, Type
from pellucid.spirv.enums import Decoration
from pellucid.spirv.opcodes import Glsl, Op

# For each opcode: whether it is signed, how many leading operands must say so, and whether its result must.
_SIGNS: Final[dict[int, tuple[bool, int, bool]]] = {
    Op.SHIFT_RIGHT_LOGICAL: (False, 1, True), Op.SHIFT_RIGHT_ARITHMETIC: (True, 1, True),
    Op.BIT_FIELD_U_EXTRACT: (False, 1, True), Op.BIT_FIELD_S_EXTRACT: (True, 1, True),
    Op.CONVERT_U_TO_F: (False, 1, False), Op.CONVERT_S_TO_F: (True, 1, False), Op.CONVERT_F_TO_S: (True, 0, True),
    Op.U_CONVERT: (False, 1, False), Op.S_CONVERT: (True, 1, False), Op.S_NEGATE: (True, 0, True),
    Op.S_DIV: (True, 2, True), Op.S_REM: (True, 2, True), Op.S_MOD: (True, 2, True),
    Glsl.S_ABS: (True, 1, True), Glsl.S_SIGN: (True, 1, True),
    Glsl.U_MIN: (False, 2, True), Glsl.U_MAX: (False, 2, True), Glsl.U_CLAMP: (False, 3, True),
    Glsl.S_MIN: (True, 2, True), Glsl.S_MAX: (True, 2, True), Glsl.S_CLAMP: (True, 3, True),
    Glsl.FIND_U_MSB: (False, 1, False), Glsl.FIND_S_MSB: (True, 1, False),
}  # fmt: skip
_OPPOSITES: Final = {
    Op.F_UNORD_LESS_THAN: Op.F_ORD_GREATER_THAN_EQUAL, Op.F_UNORD_LESS_THAN_EQUAL: Op.F_ORD_GREATER_THAN,
    Op.F_UNORD_GREATER_THAN: Op.F_ORD_LESS_THAN_EQUAL, Op.F_UNORD_GREATER_THAN_EQUAL: Op.F_ORD_LESS_THAN,
}  # fmt: skip


class Operations:
    """Debug info: every value keeps its type and its records. A cast that nothing needs any more goes."""

    def __init__(self, editor: Editor, function: Function) -> None:
        self.editor = editor
        self.function = function
        self.casts: dict[Instruction, Instruction] = {}
        self.skipped: list[Instruction] = []

    def respell(self, code: list[Instruction]) -> None:
        for instruction in code:
            opcode = instruction.opcode
            if opcode == Op.SHIFT_LEFT_LOGICAL:
                self._give_signs(instruction, instruction.type.signed, 1, False)
            elif opcode in _SIGNS:
                signed, count, has_result = _SIGNS[opcode]
                self._give_signs(instruction, signed, count, has_result)
            elif opcode in _OPPOSITES:
                self._wrap(instruction, _OPPOSITES[opcode], instruction.type, Op.LOGICAL_NOT)
        for cast in self.skipped:
            if cast.use_count == 0 and not cast.erased and not self.editor.options.keeps_values:
                self.editor.erase(cast)

    def _give_signs(self, instruction: Instruction, signed: bool, count: int, has_result: bool) -> None:
        if instruction.has(Decoration.RELAXED_PRECISION):
            return  # How a relaxed integer is extended depends on its type.
        has_result = has_result and computes_as_usual(instruction)
        for index in range(count):
            if self._differs(instruction.operands[index].type, signed):
                self.editor.set_operand(instruction, index, self._flipped(instruction.operands[index]))
        if has_result and self._differs(instruction.type, signed):
            self._wrap(instruction, instruction.opcode, self._other(instruction.type), Op.BITCAST)

    def _differs(self, given: Type, signed: bool) -> bool:
        return given.signed != signed and given.is_integer and not self.editor.module.is_storage_only(given)

    def _other(self, given: Type) -> Type:
        module = self.editor.module
        return module.vector_type(module.integer_type(given.width, not given.signed), given.count)

    def _wrap(self, instruction: Instruction, opcode: int, inner_type: Type, outer_opcode: int) -> None:
        editor = self.editor
        inner = editor.insert(instruction, opcode, inner_type, list(instruction.operands))
        editor.derive(inner, [instruction])
        editor.rewrite(instruction, outer_opcode, [inner])

    def _flipped(self, value: Instruction) -> Instruction:
        """The same bits with the other signedness. One cast, just after the value, serves all its uses."""
        editor = self.editor
        wanted = self._other(value.type)
        if value.is_number:
            return editor.module.scalar(wanted, value.number)
        if value.opcode == Op.CONSTANT_COMPOSITE:
            if all([lane.is_number for lane in value.operands]):
                return editor.module.composite(wanted, [self._flipped(lane) for lane in value.operands])
        elif value.opcode == Op.BITCAST and value.operands[0].type is wanted and value.annotations is None:
            self.skipped.append(value)
            return value.operands[0]
        cast = self.casts.get(value)
        if cast is None:
            if value.block is None:
                cast = editor.insert_at_start(self.function.blocks[0], Op.BITCAST, wanted, [value])
            else:
                cast = editor.insert_after(value, Op.BITCAST, wanted, [value])
                if value.opcode == Op.FUNCTION_CALL:
                    forget_line(editor, cast)  # The source may not come back to the call's line.
            self.casts[value] = cast
        return cast

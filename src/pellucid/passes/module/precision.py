"""Marks 32-bit float operations as relaxed, and computes relaxed ones in 16 bits."""

from __future__ import annotations

from pellucid.analysis.flow import instructions_of
from pellucid.editing.contents import code_of, remove_decorations
from pellucid.editing.editor import Editor
from pellucid.editing.globals import require_capability
from pellucid.hints import Final
from pellucid.ir.nodes import Block, Function, Instruction, Type
from pellucid.semantics.constants import constant_of, value_of
from pellucid.semantics.evaluation import Family, evaluate, family_of
from pellucid.semantics.values import Caveats
from pellucid.spirv.enums import Capability, Decoration
from pellucid.spirv.layout import instruction_class
from pellucid.spirv.opcodes import Op

_ARITHMETIC_FAMILIES: Final = [Family.FLOAT, Family.VECTOR, Family.MATRIX]
_CONVERSIONS: Final = [Op.CONVERT_S_TO_F, Op.CONVERT_U_TO_F, Op.F_CONVERT]


def relax_float_operations(editor: Editor) -> None:
    """Decorates 32-bit float arithmetic, comparisons, loads and image reads with RelaxedPrecision.

    Debug info: unchanged.
    """
    for instruction in code_of(editor.module):
        opcode = instruction.opcode
        if family_of(opcode) == Family.FLOAT_TEST:
            is_relaxable = _is_single(instruction.operands[0].type)
        else:
            is_read = opcode == Op.LOAD or instruction_class(opcode) == "Image"
            is_relaxable = _is_single(instruction.type) and (is_read or _computes(opcode) or _moves(opcode))
        if is_relaxable and not instruction.has(Decoration.RELAXED_PRECISION):
            editor.decorate(instruction, Decoration.RELAXED_PRECISION)


def convert_relaxed_to_half(editor: Editor) -> None:
    """Computes RelaxedPrecision float arithmetic in 16 bits, and removes that decoration everywhere.

    Memory, images, calls and comparisons keep their types, with conversions at the border.
    Debug info: a variable shows the result widened again, and is unavailable where the code does not widen it.
    """
    for function in editor.module.bodies():
        _Narrower(editor).run(function)
    remove_decorations(editor, [Decoration.RELAXED_PRECISION])


def _is_single(value_type: Type) -> bool:
    return value_type.is_float and value_type.width == 32


def _computes(opcode: int) -> bool:
    return family_of(opcode) in _ARITHMETIC_FAMILIES or opcode in _CONVERSIONS


def _moves(opcode: int) -> bool:
    return opcode == Op.PHI or family_of(opcode) == Family.REARRANGEMENT


class _Narrower:
    """Replaces each operation with a 16-bit one and a widening, which the next such operation looks through."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._module = editor.module
        self._halves: dict[Instruction, Instruction] = {}  # By their widened values.
        self._narrowed: dict[tuple[Instruction, Block], Instruction] = {}
        self._conversions: list[Instruction] = []

    def run(self, function: Function) -> None:
        editor = self._editor
        phis: list[Instruction] = []
        for old in instructions_of(function):
            if not self._is_wanted(old):
                continue
            require_capability(self._editor, Capability.FLOAT16)
            if old.opcode == Op.PHI:
                # Its operands are narrowed last, when those on back edges have their halves too.
                half = editor.add_phi(old.parent, self._with_width(old.type, 16), list(old.operands))
                phis.append(half)
                anchor = old.parent.body_start
            else:
                operands = [self._narrow(operand, old) for operand in old.operands]
                half = editor.insert(old, old.opcode, self._with_width(old.type, 16), operands)
                anchor = old
            editor.derive(half, [old])
            widened = self._convert(half, 32, anchor)
            self._halves[widened] = half
            editor.replace(old, widened)
        for phi in phis:
            for index, source in enumerate(phi.parent.predecessors):
                editor.set_operand(phi, index, self._narrow(phi.operands[index], source.terminator))
        for conversion in reversed(self._conversions):
            if conversion.use_count == 0:
                editor.erase(conversion)

    def _is_wanted(self, instruction: Instruction) -> bool:
        opcode = instruction.opcode
        operands = instruction.operands
        if not _is_single(instruction.type) or not (_computes(opcode) or _moves(opcode)):
            return False
        if (opcode == Op.COMPOSITE_EXTRACT or opcode == Op.VECTOR_EXTRACT_DYNAMIC) and not _is_single(operands[0].type):
            return False
        if opcode == Op.F_CONVERT and operands[0].type.width <= 16:
            return False
        if instruction.has(Decoration.RELAXED_PRECISION):
            return True
        # Moving halves around loses nothing more, and saves widening them.
        return _moves(opcode) and all(operand in self._halves for operand in operands if _is_single(operand.type))

    def _with_width(self, value_type: Type, width: int) -> Type:
        if value_type.is_scalar:
            return self._module.float_type(width)
        operands = [self._with_width(value_type.element, width), value_type.operands[1]]
        return self._module.get_type(value_type.opcode, operands)

    def _narrow(self, value: Instruction, anchor: Instruction) -> Instruction:
        if not _is_single(value.type):
            return value
        half = self._halves.get(value) or self._narrowed.get((value, anchor.parent))
        if half is None:
            half = self._narrowed[value, anchor.parent] = self._convert(value, 16, anchor)
        return half

    def _convert(self, value: Instruction, width: int, anchor: Instruction) -> Instruction:
        module = self._module
        result_type = self._with_width(value.type, width)
        if value.opcode == Op.UNDEF:
            return module.undefined(result_type)
        if result_type.opcode == Op.TYPE_MATRIX:  # OpFConvert takes no matrix.
            columns = [self._convert(self._column(value, at, anchor), width, anchor) for at in range(result_type.count)]
            return self._emit(anchor, Op.COMPOSITE_CONSTRUCT, result_type, columns)
        known = value_of(value) if self._editor.floats.may_fold(Op.F_CONVERT, result_type, value.type) else None
        folded = None if known is None else evaluate(Op.F_CONVERT, result_type, [value.type], [known], Caveats())
        if folded is not None:
            return constant_of(module, result_type, folded)
        return self._emit(anchor, Op.F_CONVERT, result_type, [value])

    def _column(self, matrix: Instruction, index: int, anchor: Instruction) -> Instruction:
        return self._module.constant_member(matrix, index) or self._emit(
            anchor, Op.COMPOSITE_EXTRACT, matrix.type.element, [matrix, self._module.literal(index)]
        )

    def _emit(self, anchor: Instruction, opcode: int, result_type: Type, operands: list[Instruction]) -> Instruction:
        self._conversions.append(self._editor.insert(anchor, opcode, result_type, operands))
        return self._conversions[-1]

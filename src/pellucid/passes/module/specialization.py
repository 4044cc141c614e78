"""Sets, freezes and folds specialization constants."""

from __future__ import annotations

from pellucid.analysis.decorations import computes_as_usual
from pellucid.analysis.typing_rules import type_fault
from pellucid.editing.editor import Editor
from pellucid.hints import Final
from pellucid.ir.nodes import Instruction, Type
from pellucid.passes.module.constant_values import assign_values
from pellucid.semantics.constants import constant_of, value_of
from pellucid.semantics.evaluation import can_evaluate, evaluate
from pellucid.semantics.values import Caveats, Value
from pellucid.spirv.enums import Decoration
from pellucid.spirv.opcodes import Op

_FROZEN_OPCODES: Final = {
    Op.SPEC_CONSTANT_TRUE: Op.CONSTANT_TRUE,
    Op.SPEC_CONSTANT_FALSE: Op.CONSTANT_FALSE,
    Op.SPEC_CONSTANT: Op.CONSTANT,
}
_FOLDED_OPCODES: Final = {
    Op.SPEC_CONSTANT_COMPOSITE: Op.CONSTANT_COMPOSITE,
    Op.SPEC_CONSTANT_COMPOSITE_REPLICATE_EXT: Op.CONSTANT_COMPOSITE_REPLICATE_EXT,
}


def specialize(editor: Editor, argument: str) -> None:
    """Makes plain constants of those that `argument` gives a value, and of all that then follows from them.

    Debug info: a variable that showed the specialization constant shows the plain one.
    """
    _freeze(editor, set(assign_values(editor, argument, "--specialize")))
    fold_constants(editor)


def set_default_values(editor: Editor, argument: str) -> None:
    """Gives specialization constants new defaults. Debug info: unchanged."""
    assign_values(editor, argument, "--set-spec-const-default-value")


def freeze_constants(editor: Editor) -> None:
    """Makes each scalar specialization constant a plain constant with its default value.

    Debug info: a variable that showed the specialization constant shows the plain one.
    """
    _freeze(editor, {item for item in editor.module.globals if item.opcode in _FROZEN_OPCODES})


def _freeze(editor: Editor, chosen: set[Instruction]) -> None:
    settler = _Settler(editor)
    for item in list(editor.module.globals):
        settler.update(item)
        if item in chosen and settler.can_become(item, item.number):
            editor.undecorate(item, Decoration.SPEC_ID)
            settler.settle(item, _FROZEN_OPCODES[item.opcode], [], item.number)


def fold_constants(editor: Editor) -> None:
    """Makes plain constants of the composites and operations whose value no specialization can change.

    Debug info: a variable that showed the specialization constant shows the plain one.
    """
    settler = _Settler(editor)
    for item in list(editor.module.globals):
        settler.update(item)
        if item.opcode in _FOLDED_OPCODES and all(member.is_constant for member in item.operands):
            settler.settle(item, _FOLDED_OPCODES[item.opcode], item.operands, 0)
        elif item.opcode == Op.SPEC_CONSTANT_OP:
            result = _result_of(editor, item)
            if result is not None and settler.can_become(item, result.number):
                settler.settle(item, result.opcode, list(result.operands), result.number)


def _result_of(editor: Editor, operation: Instruction) -> Instruction | None:
    module = editor.module
    opcode = operation.operands[0].number
    operands = operation.operands[1:]
    # The verifier does not check the types inside these operations.
    if not can_evaluate(opcode) or type_fault(module.make(opcode, operation.type, operands), None):
        return None
    if opcode == Op.COMPOSITE_EXTRACT:
        # The other members may still be open to specialization.
        member: Instruction | None = operands[0]
        for index in operands[1:]:
            member = None if member is None else module.constant_member(member, index.number)
        return member if member is not None and member.is_constant and member.opcode != Op.UNDEF else None
    if not editor.floats.may_fold(opcode, operation.type, operands[0].type) or not computes_as_usual(operation):
        return None
    values: list[Value] = []
    for operand in operands:
        value = value_of(operand)
        if value is None:
            return None
        values.append(value)
    # Where the result is undefined or the device may choose, any permitted value will do.
    result = evaluate(opcode, operation.type, [operand.type for operand in operands], values, Caveats())
    return None if result is None else constant_of(module, operation.type, result)


class _Settler:
    """Turns specialization constants into plain ones in place, and moves their users to the interned twin."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._twins: dict[Instruction, Instruction] = {}
        self._lengths = {item.operands[1] for item in editor.module.globals if item.opcode == Op.TYPE_ARRAY}

    def can_become(self, constant: Instruction, bits: int) -> bool:
        sign = 1 << (constant.type.width - 1) if constant.type.signed else 0
        if constant in self._lengths and (bits == 0 or bits & sign):
            self._editor.remark(constant, "kept a specialization constant that would leave an array empty", missed=True)
            return False
        return True

    def update(self, item: Instruction) -> None:
        """Call this on each global in order."""
        # Other types must stay distinct, which they might not if they shared their constants.
        if item.opcode == Op.TYPE_ARRAY or not isinstance(item, Type):
            item.operands = [self._twins.get(operand, operand) for operand in item.operands]
        if isinstance(item, Type):
            item.describe()

    def settle(self, constant: Instruction, opcode: int, operands: list[Instruction], bits: int) -> None:
        constant.opcode = opcode
        constant.operands = operands
        constant.number = bits
        twin = constant if constant.annotations else self._editor.module.register_constant(constant)
        if twin is not constant:
            self._editor.replace_uses(constant, twin)
            self._twins[constant] = twin
            if not twin.pinned:
                twin.name = constant.name
                twin.pinned = constant.pinned
            constant.pinned = False
        constant.is_constant = True
        constant.tracks_uses = False
        self._editor.module_changed()

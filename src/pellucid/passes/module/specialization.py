"""Sets, freezes and folds specialization constants."""

from __future__ import annotations

from pellucid.analysis.typing_rules import type_fault
from pellucid.editing.editor import Editor
from pellucid.errors import UsageError
from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction, Type
from pellucid.semantics.constants import constant_of, value_of
from pellucid.semantics.evaluation import can_evaluate, evaluate
from pellucid.semantics.values import Caveats, Value
from pellucid.spirv.enums import Decoration
from pellucid.spirv.grammar import enumerant_name
from pellucid.spirv.opcodes import Op
from pellucid.spirv.text.floats import FLOAT_FORMATS
from pellucid.spirv.text.literals import WORD, NumberType

_FROZEN_OPCODES: Final = {
    Op.SPEC_CONSTANT_TRUE: Op.CONSTANT_TRUE,
    Op.SPEC_CONSTANT_FALSE: Op.CONSTANT_FALSE,
    Op.SPEC_CONSTANT: Op.CONSTANT,
}
_FOLDED_OPCODES: Final = {
    Op.SPEC_CONSTANT_COMPOSITE: Op.CONSTANT_COMPOSITE,
    Op.SPEC_CONSTANT_COMPOSITE_REPLICATE_EXT: Op.CONSTANT_COMPOSITE_REPLICATE_EXT,
}


def set_default_values(editor: Editor, argument: str) -> None:
    """Gives specialization constants the defaults in `argument`, which holds pairs such as `1:100 2:true`.

    One list often serves many shaders, so a pair is passed over if no constant has its id or can hold its value.
    Debug info: unchanged.
    """
    defaults = _parse_defaults(argument)
    for constant in editor.module.globals:
        text = defaults.get(constant.decoration(Decoration.SPEC_ID))
        if text is None or constant.opcode not in _FROZEN_OPCODES:
            continue
        try:
            constant.number = _parse_value(text, constant.type)
        except ValueError as error:
            cause = f"kept the default of specialization constant {constant.decoration(Decoration.SPEC_ID)}: {error}"
            editor.remark(constant, cause, missed=True)
            continue
        if constant.type.is_bool:
            constant.opcode = Op.SPEC_CONSTANT_TRUE if constant.number else Op.SPEC_CONSTANT_FALSE
        editor.changes += 1


def _parse_defaults(argument: str) -> dict[int, str]:
    defaults: dict[int, str] = {}
    for pair in argument.split() or [""]:
        key, _, value = pair.partition(":")
        try:
            spec_id = WORD.parse_integer(key)
        except ValueError:
            spec_id = -1
        if spec_id < 0 or not value:
            cause = f"--set-spec-const-default-value needs pairs of an id and a value, not `{pair}`"
            raise UsageError(cause, "", 'For example: --set-spec-const-default-value "1:100 2:true"')
        if spec_id in defaults:
            raise UsageError(f"--set-spec-const-default-value gives the id {spec_id} two values")
        defaults[spec_id] = value
    return defaults


def _parse_value(text: str, value_type: Type) -> int:
    width = value_type.width
    if value_type.is_bool:
        if text not in ("true", "false"):
            raise ValueError(f"expected true or false, found `{text}`")
        return int(text == "true")
    if value_type.is_integer:
        return NumberType(width, value_type.signed).parse_integer(text) & ((1 << width) - 1)
    encoding = "" if value_type.is_float else enumerant_name("FPEncoding", value_type.operands[1].number)
    float_format = FLOAT_FORMATS.get((width, encoding))
    if float_format is None:
        raise ValueError("its kind of float is unknown")
    return float_format.parse(text)


def freeze_constants(editor: Editor) -> None:
    """Makes each scalar specialization constant a plain constant with its default value.

    Debug info: a variable that showed the specialization constant shows the plain one.
    """
    settler = _Settler(editor)
    for item in list(editor.module.globals):
        settler.update(item)
        if item.opcode in _FROZEN_OPCODES and settler.can_become(item, item.number):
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
            result = _result_of(editor.module, item)
            if result is not None and settler.can_become(item, result.number):
                settler.settle(item, result.opcode, list(result.operands), result.number)


def _result_of(module: Module, operation: Instruction) -> Instruction | None:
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
        self._editor.changes += 1

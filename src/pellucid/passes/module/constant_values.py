"""Reads the values that a user gives to specialization constants."""

from __future__ import annotations

from pellucid.debuginfo.metadata import name_of
from pellucid.editing.editor import Editor
from pellucid.errors import UsageError
from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction, Type
from pellucid.spirv.enums import Decoration
from pellucid.spirv.grammar import enumerant_name
from pellucid.spirv.opcodes import Op
from pellucid.spirv.text.floats import FLOAT_FORMATS
from pellucid.spirv.text.literals import WORD, NumberType

_TRUTHS: Final = {"true": 1, "1": 1, "on": 1, "yes": 1, "false": 0, "0": 0, "off": 0, "no": 0}
_SCALARS: Final = [Op.SPEC_CONSTANT_TRUE, Op.SPEC_CONSTANT_FALSE, Op.SPEC_CONSTANT]


def assign_values(editor: Editor, argument: str, flag: str) -> list[Instruction]:
    """Sets defaults from pairs such as `1:100 MASKED:true`, and returns the constants that got one.

    One list often serves many shaders, so a key that no constant has is only a warning.
    """
    module = editor.module
    constants = [item for item in module.globals if item.opcode in _SCALARS and item.has(Decoration.SPEC_ID)]
    texts: dict[int, str] = {}
    for key, text in _parse_pairs(argument, flag).items():
        ids = {item.decoration(Decoration.SPEC_ID) for item in constants if key in _keys_of(module, item)}
        if not ids:
            editor.warnings.append(f"{flag}: no specialization constant has the {_describe(key)}")
        for spec_id in ids:
            if texts.setdefault(spec_id, text) != text:
                raise UsageError(f"{flag} gives the id {spec_id} two values")
    assigned = [constant for constant in constants if constant.decoration(Decoration.SPEC_ID) in texts]
    for constant in assigned:
        spec_id = constant.decoration(Decoration.SPEC_ID)
        try:
            constant.number = _parse_value(texts[spec_id], constant.type)
        except ValueError as error:
            subject = f"{spec_id} (`{constant.name}`)" if constant.name else str(spec_id)
            cause = f"{flag}: specialization constant {subject} cannot take this value: {error}"
            raise UsageError(cause, "", "Nothing was written.") from None
        if constant.type.is_bool:
            constant.opcode = Op.SPEC_CONSTANT_TRUE if constant.number else Op.SPEC_CONSTANT_FALSE
        editor.module_changed()
    return assigned


def _keys_of(module: Module, constant: Instruction) -> list[str]:
    names = [name_of(declaration) for declaration in module.debug.described_globals.get(constant) or []]
    return [str(constant.decoration(Decoration.SPEC_ID)), constant.name or "", *names]


def _describe(key: str) -> str:
    return f"id {key}" if key.isdigit() else f"name `{key}`"


def _parse_pairs(argument: str, flag: str) -> dict[str, str]:
    """By name, or by id in decimal."""
    pairs: dict[str, str] = {}
    for pair in argument.split() or [""]:
        key, _, value = pair.rpartition(":")
        if not (key[:1].isalpha() or key[:1] == "_"):
            try:
                key = str(WORD.parse_integer(key))
            except ValueError:
                key = ""
        if not key or not value:
            cause = f"{flag} needs pairs of an id and a value, not `{pair}`"
            raise UsageError(cause, "", f'A name will do for the id. For example: {flag} "1:100 MASKED:true"')
        if key in pairs:
            raise UsageError(f"{flag} gives the {_describe(key)} two values")
        pairs[key] = value
    return pairs


def _parse_value(text: str, value_type: Type) -> int:
    width = value_type.width
    if value_type.is_bool:
        if text.lower() not in _TRUTHS:
            raise ValueError(f"expected true, false, 1, 0, on, off, yes or no, found `{text}`")
        return _TRUTHS[text.lower()]
    if value_type.is_integer:
        return NumberType(width, value_type.signed).parse_integer(text) & ((1 << width) - 1)
    encoding = "" if value_type.is_float else enumerant_name("FPEncoding", value_type.operands[1].number)
    float_format = FLOAT_FORMATS.get((width, encoding))
    if float_format is None:
        raise ValueError("its kind of float is unknown")
    return float_format.parse(text)

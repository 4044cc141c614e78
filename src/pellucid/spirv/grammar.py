"""Khronos' whole grammar: names, operands, capabilities, extensions and versions.

Loading it takes milliseconds, so it is read on first use, and each table is parsed on first use.
Reading and writing a binary module does not need it.
"""

from __future__ import annotations

import os

from pellucid import spirv
from pellucid.hints import Final
from pellucid.spirv.opcodes import GLSL_BASE

NO_VERSION: Final = 0
PAIRS: Final = {
    "PairIdRefIdRef": "IdRef IdRef",
    "PairIdRefLiteralInteger": "IdRef LiteralInteger",
    # Only OpSwitch has this pair, and its literals are as wide as its selector.
    "PairLiteralIntegerIdRef": "LiteralContextDependentNumber IdRef",
}


class Operand:
    """One place in an instruction. Its kind has the grammar's name, such as "IdRef" or "StorageClass"."""

    def __init__(self, text: str) -> None:
        self.kind = text.rstrip("?*")
        self.is_id = text.startswith("Id")
        self.is_repeated = text.endswith("*")
        self.is_optional = self.kind != text
        self.parts: list[Operand] = parse_operands(PAIRS.get(self.kind, ""))


class Definition:
    """An instruction, or an enumerant together with the operands that it brings.

    Versions are as in a module's header. `version` is NO_VERSION for what is in no core version,
    and `last_version` is NO_VERSION for what has not been removed.
    """

    def __init__(self, row: str) -> None:
        names, value, operands, capabilities, extensions, version, last_version = row.split("|")
        self.names = names.split()
        self.name = self.names[0]
        self.value = int(value)
        self.operands = parse_operands(operands)
        self.has_type = operands.startswith("IdResultType")
        self.has_result = "IdResult" in operands.split()
        self.capabilities = capabilities.split()
        self.extensions = extensions.split()
        self.version = version_word(version)
        self.last_version = version_word(last_version)


class Table:
    """The instructions of a set, or the members of an enumeration. `by_name` also holds aliases."""

    def __init__(self, name: str, rows: list[str], is_mask: bool = False) -> None:
        self.name = name
        self.is_mask = is_mask
        self.by_name: dict[str, Definition] = {}
        self.by_value: dict[int, Definition] = {}
        for row in rows:
            definition = Definition(row)
            self.by_value.setdefault(definition.value, definition)
            for alias in definition.names:
                self.by_name[alias] = definition


_sections: Final[dict[str, dict[str, list[str]]]] = {}
_instruction_sets: Final[dict[str, Table]] = {}
_enumerations: Final[dict[str, Table]] = {}


def opcode_name(opcode: int) -> str:
    """Such as "OpFAdd", or "Sqrt" for the opcodes that stand for GLSL.std.450. Any number gets a name."""
    if opcode >= GLSL_BASE:
        definition = _instruction_set("GLSL.std.450").by_value.get(opcode - GLSL_BASE)
        return definition.name if definition else f"GLSL.std.450 instruction {opcode - GLSL_BASE}"
    definition = core_instructions().by_value.get(opcode)
    return definition.name if definition else f"OpUnknown({opcode})"


def enumerant_name(kind: str, value: int) -> str:
    """Such as "Uniform" or "Volatile|Aligned". A value that the grammar lacks gives its number."""
    members = enumerants(kind, value)
    return "|".join([member.name for member in members]) if members else str(value)


def enumerants(kind: str, value: int) -> list[Definition]:
    """The member with this value, or those of a mask from the lowest bit up. Empty if any is unknown."""
    table = enumeration(kind)
    values = [value]
    if table.is_mask and value:
        values = [1 << bit for bit in range(value.bit_length()) if value >> bit & 1]
    members = [table.by_value[each] for each in values if each in table.by_value]
    return members if len(members) == len(values) else []


def core_instructions() -> Table:
    return _instruction_set("")


def extended_instructions(import_name: str) -> Table:
    """The set that OpExtInstImport names. It is empty if the grammar lacks it."""
    for name in _section("instructions"):
        if name and (name == import_name or (name.endswith(".") and import_name.startswith(name))):
            return _instruction_set(name)
    return Table(import_name, [])


def enumeration(kind: str) -> Table:
    if kind not in _enumerations:
        is_mask = kind in _section("masks")
        _enumerations[kind] = Table(kind, _section("masks" if is_mask else "enumerations")[kind], is_mask)
    return _enumerations[kind]


def generator_name(tool: int) -> str:
    """The registered name of the tool in the upper half of a header's generator word."""
    return " ".join(_section("generators").get(str(tool), [f"Unknown({tool})"]))


def parse_operands(text: str) -> list[Operand]:
    return [Operand(word) for word in text.split()]


def version_word(version: str) -> int:
    if version == "None":
        return NO_VERSION
    major, minor = version.split(".")
    return int(major) << 16 | int(minor) << 8


def _instruction_set(name: str) -> Table:
    if name not in _instruction_sets:
        _instruction_sets[name] = Table(name, _section("instructions")[name])
    return _instruction_sets[name]


def _section(name: str) -> dict[str, list[str]]:
    if not _sections:
        import json

        with open(os.path.join(spirv.__path__[0], "grammar.json"), "rb") as file:
            _sections.update(json.load(file))
    return _sections[name]

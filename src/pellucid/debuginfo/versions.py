"""Chooses the version of NonSemantic.Shader.DebugInfo to name. Many tools know only the first."""

from __future__ import annotations

from pellucid.debuginfo.metadata import string_of
from pellucid.debuginfo.opcodes import DEBUG_BASE, SHADER_SET_PREFIX, Debug
from pellucid.hints import Final
from pellucid.ir.nodes import Instruction
from pellucid.spirv import layout as layouts

FIRST_VERSION: Final = 100
_NEWEST_KNOWN: Final = 102
_BASIC_TYPE_OPERANDS: Final = 4  # Version 101 adds an encoding.
_ENTRY_POINT_OPERANDS: Final = 4  # Version 102 adds the compiler's working directory.


def version_of(imported: Instruction) -> int:
    """0 for any other set."""
    digits = string_of(imported).removeprefix(SHADER_SET_PREFIX)
    return int(digits) if digits.isascii() and digits.isdigit() and len(digits) < 10 else 0


def drop_working_directory(imported: Instruction, entry_point: Instruction) -> None:
    """It is all that glslang needs version 102 for, and no debugger needs it."""
    if FIRST_VERSION <= version_of(imported) <= _NEWEST_KNOWN:
        for operand in entry_point.operands[_ENTRY_POINT_OPERANDS:]:
            operand.pinned = False
        entry_point.operands = entry_point.operands[:_ENTRY_POINT_OPERANDS]


def lowest_name(imported: Instruction, metadata: list[Instruction]) -> str:
    """The name of the lowest version that holds this metadata, which was read under the name of `imported`."""
    stated = version_of(imported)
    if not FIRST_VERSION < stated <= _NEWEST_KNOWN:
        return string_of(imported)
    needed = max([_version_needed(node, stated) for node in metadata], default=FIRST_VERSION)
    return f"{SHADER_SET_PREFIX}{min(needed, stated)}"


def _version_needed(node: Instruction, stated: int) -> int:
    opcode = node.opcode
    layout = layouts.SHADER_DEBUG_INFO.find(opcode - DEBUG_BASE)
    if layout is None or (len(node.operands) > len(layout.fixed) and not layout.repeated):
        return stated
    if opcode == Debug.TYPE_VECTOR_ID or opcode == Debug.TYPE_COOPERATIVE_MATRIX:
        return 101
    return 101 if opcode == Debug.TYPE_BASIC and len(node.operands) > _BASIC_TYPE_OPERANDS else FIRST_VERSION

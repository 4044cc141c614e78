"""Keeps --split-debug from replacing the only copy of a module's debug info."""

from __future__ import annotations

import os

from pellucid.debuginfo.opcodes import DEBUG_BASE, SHADER_SET_PREFIX, Debug
from pellucid.errors import PellucidError, UsageError
from pellucid.files import read_file
from pellucid.spirv.opcodes import Op
from pellucid.spirv.words import HEADER_WORDS, to_bytes, to_words


def refuse_second_split(input_path: str, data: bytes | None, debug_path: str) -> None:
    """Raises UsageError if the input is a half to ship, and the file holds more. `data` spares reading the input."""
    if not os.path.isfile(debug_path):
        return
    try:
        found = _survey(read_file(input_path) if data is None else data)
        is_second = "identifier" in found and "debug info" not in found and _survey(read_file(debug_path)) - found
    except (OSError, PellucidError):
        return  # A faulty input is reported when it is read, and an output that is no module holds no debug info.
    if is_second:
        raise UsageError(
            f"this module has been split already, and {debug_path} may be the only copy of its debug info",
            "",
            "Nothing was written. Give that file as the input, or delete it.",
        )


def _survey(data: bytes) -> set[str]:
    """Which of an identifier, names and other debug info stand before the module's functions."""
    words = to_words(data)
    found: set[str] = set()
    debug_sets: list[int] = []
    start = HEADER_WORDS
    while start < len(words) and words[start] >> 16 and words[start] & 0xFFFF != Op.FUNCTION:
        opcode = words[start] & 0xFFFF
        operands = words[start + 1 : start + (words[start] >> 16)]
        start += words[start] >> 16
        if opcode == Op.EXT_INST_IMPORT and to_bytes(operands[1:]).startswith(SHADER_SET_PREFIX.encode()):
            debug_sets.append(operands[0])
        elif opcode == Op.NAME:
            found.add("names")
        elif opcode == Op.SOURCE or opcode == Op.LINE:
            found.add("debug info")
        elif opcode == Op.EXT_INST and len(operands) > 3 and operands[2] in debug_sets:
            if DEBUG_BASE + operands[3] == Debug.BUILD_IDENTIFIER:
                found.add("identifier")
            elif DEBUG_BASE + operands[3] != Debug.STORAGE_PATH:
                found.add("debug info")
    return found

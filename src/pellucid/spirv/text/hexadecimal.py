"""A module that is spelled as hexadecimal words or bytes, which spirv-opt and spirv-dis take in place of a binary."""

from __future__ import annotations

import re

from pellucid.errors import InvalidModuleError
from pellucid.hints import Final
from pellucid.spirv.words import NOT_VALID

# The magic number, in either byte order, says whether the numbers are words or bytes.
WORDS: Final = re.compile(rb"[\s,]*(?:0?x)?0?(?:7230203|3022307)", re.IGNORECASE)
BYTES: Final = re.compile(rb"[\s,]*(?:0?x)?0?(?:3[\s,]*(?:0?x)?0?2|7[\s,]*(?:0?x)?23)", re.IGNORECASE)
# The second group is whatever does not belong.
NUMBER: Final = rb"(?:0?x)?([0-9a-f]{1,%d})|([^\s,])"


def from_hexadecimal(data: bytes) -> bytes:
    """The bytes that the text stands for. What does not start like such a text comes back as it is."""
    text = data.removeprefix(b"\xef\xbb\xbf")
    size = 4 if WORDS.match(text) else 1 if BYTES.match(text) else 0
    if not size:
        return data
    module = bytearray()
    for match in re.finditer(NUMBER % (2 * size), text, re.IGNORECASE):
        if match[2]:
            line = text.count(b"\n", 0, match.start()) + 1
            cause = f"expected a hexadecimal number, found `{match[2].decode('ascii', 'backslashreplace')}`"
            raise InvalidModuleError(cause, f"at line {line}", NOT_VALID)
        module += int(match[1], 16).to_bytes(size, "little")
    return bytes(module)

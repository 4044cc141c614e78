"""Bytes to 32-bit words and back."""

from __future__ import annotations

import struct

from pellucid.errors import InvalidModuleError
from pellucid.hints import Final, i64
from pellucid.spirv.limits import check_file_size

MAGIC: Final = 0x07230203
HEADER_WORDS: Final = 5
MOST_WORDS: Final = 0xFFFF  # In one instruction.
NOT_VALID: Final = "The input is not valid SPIR-V, so nothing was written."
INVALID_ADVICE: Final = f"{NOT_VALID}\nRun `spirv-val` on it to confirm, then report it to the compiler that made it."
_PADDING: Final = [bytes(4), bytes(3), bytes(2), bytes(1)]


def has_magic_number(data: bytes) -> bool:
    return data[:4] == b"\x03\x02\x23\x07" or data[:4] == b"\x07\x23\x02\x03"


def to_words(data: bytes) -> list[int]:
    """The words of a module in either byte order."""
    _check_frame(data)
    return list(struct.unpack(f"{'<' if data[0] == 3 else '>'}{len(data) // 4}I", data))


def in_little_endian(data: bytes) -> bytes:
    _check_frame(data)
    return data if data[0] == 3 else to_bytes(to_words(data))


def word_at(data: bytes, index: int) -> int:
    """Of a little-endian module. Compiled, this is quicker than making a list of words, and takes no memory."""
    at: i64 = 4 * index
    first: i64 = data[at]
    second: i64 = data[at + 1]
    third: i64 = data[at + 2]
    fourth: i64 = data[at + 3]
    return first | second << 8 | third << 16 | fourth << 24


def _check_frame(data: bytes) -> None:
    check_file_size(len(data), "the module")
    if not has_magic_number(data):
        raise InvalidModuleError(_describe_other(data), "at byte 0", _advise_on_other(data))
    if len(data) % 4 or len(data) < 4 * HEADER_WORDS:
        cause = f"the module is cut short: {len(data)} bytes is not a header and a whole number of words"
        raise InvalidModuleError(cause, f"at byte {len(data)}", NOT_VALID)


def to_bytes(words: list[int]) -> bytes:
    """Words in little-endian order."""
    return struct.Struct(f"<{len(words)}I").pack(*words)


def text_to_bytes(text: str) -> bytes:
    """A literal string with its terminator and padding."""
    data = text.encode("utf-8", "surrogateescape")
    return data + _PADDING[len(data) % 4]


def text_to_words(text: str) -> list[int]:
    data = text_to_bytes(text)
    return list(struct.unpack(f"<{len(data) // 4}I", data))


def _describe_other(data: bytes) -> str:
    if not data:
        return "the input is empty"
    if b"OpCapability" in data or b"OpMemoryModel" in data:
        return "the input is SPIR-V assembly text, not a binary module"
    if b"\0" not in data[:512]:
        return "the input is text, such as GLSL or HLSL source, not a SPIR-V module"
    return f"the input does not start with SPIR-V's magic number, but with the bytes {data[:4].hex(' ')}"


def _advise_on_other(data: bytes) -> str:
    if b"OpCapability" in data or b"OpMemoryModel" in data:
        return "Nothing was written. Assemble it first, with `pellucid as`."
    if data and b"\0" not in data[:512]:
        return "Nothing was written. Compile it first, for example with `glslang -V shader.comp -o shader.spv`."
    return NOT_VALID

"""Numbers and strings, between their words and their text. Each function raises ValueError with the cause."""

from __future__ import annotations

import re

from pellucid.hints import Final
from pellucid.spirv.text.floats import SINGLE, FloatFormat
from pellucid.spirv.words import to_bytes

INTEGER: Final = re.compile(r"[-+]?(?:(0[xX][0-9a-fA-F]+)|(0[0-7]*)|[1-9][0-9]{0,99})")
STRING: Final = re.compile(r'"[^"\\]*(?:\\.[^"\\]*)*"', re.DOTALL)
ESCAPE: Final = re.compile(r"\\(.)", re.DOTALL)


class NumberType:
    """An integer or float type, as far as it decides the form of a literal."""

    def __init__(self, width: int, is_signed: bool = False, float_format: FloatFormat | None = None) -> None:
        self.width = width
        self.is_signed = is_signed
        self.float_format = float_format
        self.word_count = (width + 31) // 32

    def parse(self, text: str) -> list[int]:
        bits = self.float_format.parse(text) if self.float_format else self.parse_integer(text)
        return [bits >> 32 * index & 0xFFFFFFFF for index in range(self.word_count)]

    def parse_integer(self, text: str) -> int:
        match = INTEGER.fullmatch(text)
        if match is None:
            raise ValueError(f"expected an integer, found `{text}`")
        value = int(text, 16 if match[1] else 8 if match[2] else 10)
        limit = 1 << self.width
        lowest = -(limit >> 1) if self.is_signed else 0
        # Hexadecimal gives the bits, so it may set the sign.
        if match[1] and lowest + limit <= value < limit:
            value -= limit
        if not lowest <= value < lowest + limit:
            raise ValueError(f"{text} does not fit in {self.width} bits, {'signed' if self.is_signed else 'unsigned'}")
        return value

    def format(self, words: list[int]) -> str:
        bits = words[0] if len(words) == 1 else words[0] | words[1] << 32
        if self.float_format:
            return self.float_format.format(bits)
        size = 32 * len(words)
        return str(bits - (1 << size) if self.is_signed and bits >> size - 1 else bits)


WORD: Final = NumberType(32)
SIGNED_WORD: Final = NumberType(32, is_signed=True)
FLOAT_WORD: Final = NumberType(32, float_format=SINGLE)


def parse_untyped_number(text: str) -> list[int]:
    """One word, of the type that the literal looks like."""
    if INTEGER.fullmatch(text):
        return (SIGNED_WORD if text.startswith("-") else WORD).parse(text)
    return FLOAT_WORD.parse(text)


def unquote(token: str) -> str:
    if not token.startswith('"'):
        raise ValueError(f"expected a string in double quotes, found `{token}`")
    if not STRING.fullmatch(token):
        raise ValueError("this string has no closing quote")
    if "\0" in token:
        raise ValueError("a string cannot hold a null character")
    return ESCAPE.sub(r"\1", token[1:-1])


def quote(text: str) -> str:
    return '"' + text.replace("\\", "\\\\").replace('"', '\\"') + '"'


def unpack_string(words: list[int], start: int) -> tuple[str, int]:
    """The string that begins at `start`, and the index after it. Bytes that are not UTF-8 become surrogates."""
    data = to_bytes(words[start:])
    length = data.find(b"\0")
    if length < 0:
        raise ValueError("a string runs past the end of the instruction")
    return data[:length].decode("utf-8", "surrogateescape"), start + length // 4 + 1

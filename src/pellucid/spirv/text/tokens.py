"""Splits assembly text into tokens, and finds a token's line and column when there is an error."""

from __future__ import annotations

import re

from pellucid.hints import Final

# A comment gives an empty group. A string may lack its closing quote, which is reported where it is read.
TOKEN: Final = re.compile(r';[^\r\n]*|("[^"\\]*(?:\\.[^"\\]*)*"?|[^\s;"=(),]+|\S)', re.DOTALL)
LINE_END: Final = re.compile(r"\r\n?|\n")


class Tokens:
    def __init__(self, text: str) -> None:
        self.text = text.removeprefix("\ufeff")
        self.items: list[str] = [token for token in TOKEN.findall(self.text) if token]
        self.position = 0

    def peek(self, ahead: int = 0) -> str:
        """A token that has not been taken yet, or "" past the end."""
        index = self.position + ahead
        return self.items[index] if index < len(self.items) else ""

    def take(self) -> str:
        token = self.peek()
        if not token:
            raise ValueError("the text ends in the middle of an instruction")
        self.position += 1
        return token

    def expect(self, expected: str) -> None:
        token = self.take()
        if token != expected:
            raise ValueError(f"expected `{expected}`, found `{token}`")

    def at_instruction_end(self) -> bool:
        """Line ends mean nothing: an instruction goes on until the next one begins."""
        token = self.peek()
        return not token or (token.startswith("Op") and token[2:3].isupper()) or self.peek(1) == "="

    def place(self) -> str:
        """Where the token that was taken last stands."""
        starts = [match.start() for match in TOKEN.finditer(self.text) if match[1]]
        lines = LINE_END.split(self.text[: starts[max(self.position - 1, 0)]])
        return f"at line {len(lines)}, column {len(lines[-1]) + 1}"

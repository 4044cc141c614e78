"""Gives each `%name` of assembly text its number."""

from __future__ import annotations

import re

from pellucid.hints import Final
from pellucid.spirv.text.literals import WORD

ID: Final = re.compile(r"%[A-Za-z0-9_]+")


class Ids:
    """Ids count up from 1 in order of first mention, around those that keep their numbers."""

    def __init__(self) -> None:
        self.numbers: dict[str, int] = {}
        self.preserved: set[int] = set()
        self.next_number = 1

    def preserve_numeric(self, tokens: list[str]) -> None:
        for token in set(tokens):
            if token[1:2].isdigit() and ID.fullmatch(token):
                try:
                    self.numbers[token] = WORD.parse_integer(token[1:])
                except ValueError:
                    continue  # A name that only starts with a digit.
        self.preserved = set(self.numbers.values())

    def number(self, token: str) -> int:
        if token not in self.numbers:
            check_id(token)
            while self.next_number in self.preserved:
                self.next_number += 1
            self.numbers[token] = self.next_number
            self.next_number += 1
        number = self.numbers[token]
        if number == 0 or number == 0xFFFFFFFF:
            raise ValueError(f"{token} cannot keep its number: ids run from 1 to 4294967294")
        return number

    def bound(self) -> int:
        return max(self.numbers.values(), default=0) + 1


def check_id(token: str) -> None:
    if not token.startswith("%"):
        raise ValueError(f"expected an id such as %name, found `{token}`")
    if not ID.fullmatch(token):
        raise ValueError(f"`{token}` is not an id: only letters, digits and _ may follow the %")

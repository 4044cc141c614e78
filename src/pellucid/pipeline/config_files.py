"""The files that -Oconfig names."""

from __future__ import annotations

import re

from pellucid.errors import UsageError
from pellucid.files import read_file
from pellucid.hints import Final

# A comment gives an empty group. Unlike in a shell, a backslash is an ordinary character, as Windows paths need.
_WORD: Final = re.compile(r'#.*|((?:"[^"]*"|\S)+)')


def read_config(path: str) -> tuple[list[str], list[str]]:
    """The file's words, and the place of each."""
    try:
        lines = re.split(r"\r\n?|\n", read_file(path, path).decode("utf-8-sig", "surrogateescape"))
    except OSError as error:
        raise UsageError(f"cannot read the config file {path}: {error.strerror}") from None
    words: list[str] = []
    places: list[str] = []
    for number, line in enumerate(lines, 1):
        place = f"at {path}:{number}"
        if "\0" in line:
            raise UsageError("the config file is not UTF-8 text", place, "If it is UTF-16, save it again as UTF-8.")
        for word in _WORD.findall(line):
            if word.count('"') % 2:
                raise UsageError(f"the quote in `{word}` is not closed on its line", place)
            if word:
                words.append(word.replace('"', ""))
                places.append(place)
    return words, places

"""Commands that are printed for the user to run."""

import os
import shlex


def path_as_word(path: str) -> str:
    """A spelling of the path that no command takes for a flag."""
    return os.path.join(os.curdir, path) if path.startswith("-") and path != "-" else path


def shell_command(words: list[str]) -> str:
    """One printable line. A word with control characters is spelt as $'...', which POSIX shells decode."""
    return " ".join(shlex.quote(word) if word.isprintable() else _spell_bytes(word) for word in words)


def _spell_bytes(word: str) -> str:
    letters = (
        chr(byte) if 32 <= byte < 127 and chr(byte) not in "'\\" else f"\\{byte:03o}" for byte in os.fsencode(word)
    )
    return f"$'{''.join(letters)}'"

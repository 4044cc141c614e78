"""The exceptions that pellucid raises. All derive from `PellucidError`."""


class PellucidError(Exception):
    """Something that the user can act on. `str()` gives the cause, then the place and advice on lines of their own."""

    def __init__(self, cause: str, place: str = "", advice: str = "") -> None:
        super().__init__(cause, place, advice)
        self.cause = cause
        self.place = place
        self.advice = advice

    def __str__(self) -> str:
        lines = (self.cause, self.place, *self.advice.splitlines())
        return "\n  ".join(printable(line.expandtabs(4)) for line in lines if line)


class InvalidModuleError(PellucidError):
    """The input is not valid SPIR-V."""


class UsageError(PellucidError):
    """A flag, a pass name or an argument of one is wrong."""


class UnsupportedError(PellucidError):
    """The input is valid, but a pass cannot do its job on it, or it is past one of the documented limits."""


class InternalError(PellucidError):
    """A fault of pellucid's own. The message names the pass."""


def printable(text: str) -> str:
    """One line that is safe on a terminal. A name in a module can hold escape sequences, or bytes that are not text."""
    if text.isprintable():
        return text
    return "".join(letter if letter.isprintable() else letter.encode("unicode_escape").decode() for letter in text)


def printable_lines(text: str) -> str:
    return "\n".join(printable(line) for line in text.replace("\r\n", "\n").expandtabs(4).split("\n"))

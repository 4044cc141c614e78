"""One compiler command, taken apart into what the compiler still does and what pellucid does in its place."""

import os
from collections.abc import Callable

from pellucid.errors import UsageError

STANDARD_OUTPUT = "-"
# These depend on the device, which a compiler that does not validate leaves to its user.
ANY_DEVICE = [
    "--scalar-block-layout", "--workgroup-scalar-block-layout", "--allow-localsizeid",
    "--allow-offset-texture-operand", "--allow-vulkan-32-bit-bitwise",
]  # fmt: skip


class Job:
    """A front end's `prepare` function fills this in, and `driver.py` carries it out."""

    def __init__(self, program: str, scratch: str) -> None:
        self.program = program
        self.arguments: list[str] = []  # For the compiler.
        self.added: list[str] = []  # Those of them that switch its optimizer off.
        self.silenced = b""  # A line of its standard error that only those cause.
        self.escape: Callable[[str], str] = escape_for_make  # How it spells a path in a dependency file.

        self.client = ""  # The target environment. Its SPIR-V version is taken from the module.
        self.validates = False  # Whether the compiler would have refused an invalid module.
        self.settings: list[str] = []
        self.before: Callable[[bytes], list[str]] = lambda _: []  # The passes that make a module legal.
        self.level: list[str] = []
        self.after: list[str] = []

        self.redirected: dict[str, str] = {}  # The real path of each file that it is to write to the scratch folder.
        self.in_place: list[str] = []  # Outputs whose names it cannot be told.
        self.listings: dict[str, Callable[[bytes], bytes]] = {}  # More files to make of the optimized module.
        self._scratch = scratch

    def redirect(self, path: str, name: str = "") -> str:
        """Gives a scratch path to put in its place. Files that appear beside that go beside `path`.

        With an empty `path`, the file is only a source for the listings.
        """
        folder = os.path.join(self._scratch, str(len(self.redirected)))
        os.mkdir(folder)
        stand_in = os.path.join(folder, name or os.path.basename(path) or "module.spv")
        self.redirected[stand_in] = path
        return stand_in


def escape_for_make(path: str) -> str:
    return "".join({"$": "$$"}.get(letter, f"\\{letter}" if letter in " :#[]\\" else letter) for letter in path)


def cannot_honour(option: str, advice: str) -> UsageError:
    return UsageError(f"pellucid compile cannot honour the compiler's option {option}", "", advice)

"""Input, output and error reports for every command. This is on the start-up path, so it imports little."""

import sys

from pellucid.errors import PellucidError, printable_lines
from pellucid.files import read_file, write_files

STANDARD_INPUT = 0


def read_input(path: str) -> bytes:
    """Read a whole file, or standard input for `-`."""
    try:
        return read_file(STANDARD_INPUT if path == "-" else path)
    except OSError as error:
        raise PellucidError(f"cannot read {'standard input' if path == '-' else path}: {error.strerror}") from None


def write_output(path: str, data: bytes) -> None:
    """Write to a file, or to standard output for `-`. A regular file is replaced whole or not at all."""
    write_outputs({path: data})


def write_outputs(contents: dict[str, bytes]) -> None:
    """Write all of these files, or none."""
    try:
        write_files({"/dev/stdout" if path == "-" else path: data for path, data in contents.items()})
    except BrokenPipeError:
        # The reader has what it wanted, as in `pellucid dis a.spv | head`. End as SIGPIPE would: silently.
        raise SystemExit(141) from None
    except OSError as error:
        name = "standard output" if error.filename == "/dev/stdout" else error.filename
        raise PellucidError(f"cannot write {name}: {error.strerror}") from None


def print_output(text: str) -> None:
    """A path, or a string of a module, can hold bytes that are not UTF-8. They are shown as escapes."""
    write_output("-", text.encode("utf-8", "backslashreplace"))


def report_error(name: str, error: PellucidError) -> None:
    """Print `name: error: ...`, where the name is that of the input or of the command."""
    if sys.stderr is not None:
        print(printable_lines(f"{display_name(name)}: error: {error}"), file=sys.stderr)


def display_name(path: str) -> str:
    return "<stdin>" if path == "-" else path

"""Input, output and error reports for every command. This is on the start-up path, so it imports little."""

from __future__ import annotations

import sys

from pellucid.errors import InternalError, PellucidError, UsageError, printable
from pellucid.files import is_same_file, read_file, write_files
from pellucid.hints import TYPE_CHECKING

if TYPE_CHECKING:
    from collections.abc import Iterable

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


def print_lines(lines: Iterable[str]) -> None:
    """For lines that hold text from a module or a path. Each stays one line, and none can steer the terminal."""
    print_output("".join([f"{printable(line.expandtabs(4))}\n" for line in lines]))


def refuse_to_replace(source: str, target: str) -> None:
    """For commands whose output is no substitute for their input."""
    if source != "-" and target != "-" and is_same_file(source, target):
        raise UsageError(f"-o names the input, {target}", "", "Nothing was written. Give the output a file of its own.")


def report_warning(name: str, text: str) -> None:
    if sys.stderr is not None:
        print(printable(f"{display_name(name)}: warning: {text}"), file=sys.stderr)


def report_error(name: str, error: PellucidError, flags: list[str] | None = None) -> None:
    """Print `name: error: ...`, where the name is that of the input or of the command.

    If the optimizer failed through its own fault, its `flags` give the command that shrinks the input.
    """
    if sys.stderr is not None:
        print(f"{printable(display_name(name))}: error: {error}", file=sys.stderr)
        if flags is not None and isinstance(error, InternalError):
            from pellucid.cli.shell import path_as_word, shell_command

            command = shell_command(["pellucid", "reduce", path_as_word(name), "-o", "reduced.spv", *flags])
            print(f"  This shrinks the input to a small one that fails in the same way:\n  {command}", file=sys.stderr)


def display_name(path: str) -> str:
    return "<stdin>" if path == "-" else path

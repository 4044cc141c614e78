"""Input, output and error reports for every command. This is on the start-up path, so it imports little."""

import os
import stat
import sys

from pellucid.errors import PellucidError

STANDARD_INPUT = 0
STANDARD_OUTPUT = 1


def read_input(path: str) -> bytes:
    """Read a whole file, or standard input for `-`."""
    try:
        with open(STANDARD_INPUT if path == "-" else path, "rb", closefd=path != "-") as file:
            return file.read()
    except OSError as error:
        raise PellucidError(f"cannot read {'standard input' if path == '-' else path}: {error.strerror}") from None


def write_output(path: str, data: bytes) -> None:
    """Write to a file, or to standard output for `-`. A regular file is replaced whole or not at all."""
    try:
        if path in ("-", "/dev/stdout"):
            # Reopening /dev/stdout would truncate a file that the shell is appending to.
            _write_in_place(STANDARD_OUTPUT, data)
        else:
            _write_file(path, data)
    except BrokenPipeError:
        # The reader has what it wanted, as in `pellucid dis a.spv | head`. End as SIGPIPE would: silently.
        raise SystemExit(141) from None
    except OSError as error:
        raise PellucidError(f"cannot write {'standard output' if path == '-' else path}: {error.strerror}") from None


def print_output(text: str) -> None:
    write_output("-", text.encode())


def report_error(name: str, error: PellucidError) -> None:
    """Print `name: error: ...`, where the name is that of the input or of the command."""
    if sys.stderr is not None:
        print(f"{'<stdin>' if name == '-' else name}: error: {error}", file=sys.stderr)


def _write_file(path: str, data: bytes) -> None:
    try:
        mode = os.stat(path).st_mode
    except FileNotFoundError:
        mode = None
    is_special = mode is not None and not stat.S_ISREG(mode)
    if is_special or path.startswith(("/dev/fd/", "/dev/stderr")) or not os.path.basename(path):
        _write_in_place(path, data)
        return
    if mode is not None:
        # A rename would go through even where the file itself is write-protected.
        os.close(os.open(path, os.O_WRONLY))
    _replace(os.path.realpath(path) if os.path.islink(path) else path, data, mode)


def _write_in_place(target: str | int, data: bytes) -> None:
    with open(target, "wb", closefd=isinstance(target, str)) as file:
        file.write(data)


def _replace(path: str, data: bytes, mode: int | None) -> None:
    temporary = os.path.join(os.path.dirname(path), f".pellucid-{os.urandom(6).hex()}.tmp")
    try:
        with open(temporary, "xb") as file:
            if mode is not None:
                os.chmod(temporary, stat.S_IMODE(mode))
            file.write(data)
        os.replace(temporary, path)
    except BaseException:
        if os.path.exists(temporary):
            os.unlink(temporary)
        raise

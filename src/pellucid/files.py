"""Reads a file of bounded size, and writes one whole or not at all. It is on the start-up path, so imports little."""

import os
import stat

from pellucid.spirv.limits import check_file_size

STANDARD_OUTPUT = 1


def read_file(path: str | int, name: str = "the input") -> bytes:
    """Read a path or a descriptor to its end. Raises OSError, or UnsupportedError if there is too much."""
    with open(path, "rb", closefd=isinstance(path, str)) as file:
        status = os.fstat(file.fileno())
        if stat.S_ISREG(status.st_mode):
            check_file_size(status.st_size, name)
            return file.read()
        content = bytearray()
        while piece := file.read1():
            content += piece
            check_file_size(len(content), name)
        return bytes(content)


def write_files(contents: dict[str, bytes]) -> None:
    """Write files that belong together: none is replaced until all are written. An OSError names the one at fault.

    A regular file is replaced in one step, and keeps its mode and any symbolic link to it.
    """
    staged: dict[str, str] = {}
    path = ""
    try:
        for path, data in contents.items():
            if _is_replaceable(path):
                staged[path] = os.path.join(os.path.dirname(_resolve(path)), f".pellucid-{os.urandom(6).hex()}.tmp")
                _write_successor(path, staged[path], data)
        for path, data in contents.items():
            if path not in staged:
                _write_in_place(path, data)
        for path in list(staged):
            os.replace(staged[path], _resolve(path))
            del staged[path]
    except OSError as error:
        error.filename, error.filename2 = path, None
        raise
    finally:
        for temporary in staged.values():
            if os.path.exists(temporary):
                os.unlink(temporary)


def _is_replaceable(path: str) -> bool:
    if path.startswith(("/dev/fd/", "/dev/stdout", "/dev/stderr")) or not os.path.basename(path):
        return False
    try:
        return stat.S_ISREG(os.stat(path).st_mode)
    except FileNotFoundError:
        return True


def _resolve(path: str) -> str:
    return os.path.realpath(path) if os.path.islink(path) else path


def _write_in_place(path: str, data: bytes) -> None:
    # Reopening /dev/stdout would truncate a file that the shell is appending to.
    is_open = path == "/dev/stdout"
    with open(STANDARD_OUTPUT if is_open else path, "wb", closefd=not is_open) as file:
        file.write(data)


def _write_successor(path: str, temporary: str, data: bytes) -> None:
    with open(temporary, "xb") as file:
        if os.path.exists(path):
            # A rename would go through even where the file itself is write-protected.
            os.close(os.open(path, os.O_WRONLY))
            os.chmod(temporary, stat.S_IMODE(os.stat(path).st_mode))
        file.write(data)

"""Reads a file of bounded size, and writes one whole or not at all. It is on the start-up path, so imports little."""

import errno
import os
import stat

from pellucid.interrupts import Undisturbed
from pellucid.spirv.limits import check_file_size

STANDARD_OUTPUT = 1
_MOST_LINKS = 40
# The folder takes no new file, the owner cannot be kept, or the file is a mount point.
_BARS_TO_REPLACING = (errno.EACCES, errno.EPERM, errno.EROFS, errno.EBUSY, errno.EXDEV, errno.EINVAL)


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


def is_same_file(first: str, second: str) -> bool:
    """Whether writing to one would change the other. Neither need exist."""
    if os.path.exists(first) and os.path.exists(second):
        return os.path.samefile(first, second)
    return os.path.realpath(first) == os.path.realpath(second)


def write_files(contents: dict[str, bytes]) -> None:
    """Write files that belong together: all of them, or none. An OSError names the one at fault.

    A regular file keeps its mode, its owner and all links to it. Where a rename can do that, it is replaced in one
    step. Otherwise it is overwritten, and restored on failure.
    """
    streams = [path for path in contents if _is_stream(path)]
    transaction = _Transaction()
    path = ""
    try:
        with Undisturbed():
            for path, data in contents.items():
                if path not in streams:
                    transaction.stage(path, data)
        for path in streams:  # These can block, so they stay open to Ctrl-C.
            _write_stream(path, contents[path])
        with Undisturbed():
            for path in transaction.order():
                transaction.commit(path, contents[path])
            transaction.originals.clear()
    except OSError as error:
        error.filename, error.filename2 = path, None
        raise
    finally:
        transaction.clean_up()


class _Transaction:
    def __init__(self) -> None:
        self._paths: list[str] = []
        self._successors: dict[str, str] = {}
        self.originals: dict[str, bytes] = {}  # Of the files that have been overwritten.

    def stage(self, path: str, data: bytes) -> None:
        self._paths.append(path)
        status = os.stat(path) if os.path.exists(path) else None
        if status is not None:
            # A rename would go through even where the file itself is write-protected.
            os.close(os.open(path, os.O_WRONLY))
            if status.st_nlink != 1 or _names_descriptor(path):
                return
        successor = os.path.join(os.path.dirname(_resolve(path)), f".pellucid-{os.urandom(6).hex()}.tmp")
        self._successors[path] = successor
        try:
            with open(successor, "xb") as file:
                if status is not None:
                    _inherit(successor, status)
                file.write(data)
        except OSError as error:
            if status is None or error.errno not in _BARS_TO_REPLACING:
                raise
            _remove(self._successors.pop(path))

    def order(self) -> list[str]:
        """Overwriting can still run out of space, and can be undone. So it comes first."""
        return sorted(self._paths, key=lambda path: path in self._successors)

    def commit(self, path: str, data: bytes) -> None:
        if path in self._successors:
            try:
                os.replace(self._successors[path], _resolve(path))
                del self._successors[path]
                return
            except OSError as error:
                if error.errno not in _BARS_TO_REPLACING or not os.path.exists(path):
                    raise
        if os.access(path, os.R_OK):
            with open(path, "rb") as file:
                self.originals[path] = file.read()
        _overwrite(path, data)

    def clean_up(self) -> None:
        with Undisturbed():
            for successor in self._successors.values():
                _remove(successor)
            for path, original in self.originals.items():
                try:
                    _overwrite(path, original)
                except OSError:
                    continue  # The error that brought us here says why.


def _is_stream(path: str) -> bool:
    if path == "/dev/stdout" or not os.path.basename(path):
        return True
    try:
        return not stat.S_ISREG(os.stat(path).st_mode)
    except FileNotFoundError:
        return False
    except OSError:
        return True  # Opening it will say what is wrong.


def _names_descriptor(path: str) -> bool:
    """Whether it stands for a file that some process has open, and would go on reading after a rename."""
    for _ in range(_MOST_LINKS):
        folder = os.path.dirname(path)
        if os.path.basename(path).isdigit():
            real = os.path.realpath(folder)
            if real == "/dev/fd" or (real.startswith("/proc/") and real.endswith("/fd")):
                return True
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return False


def _resolve(path: str) -> str:
    return os.path.realpath(path) if os.path.islink(path) else path


def _inherit(successor: str, status: os.stat_result) -> None:
    own = os.stat(successor)
    if (own.st_uid, own.st_gid) != (status.st_uid, status.st_gid):
        os.chown(successor, status.st_uid, status.st_gid)
    os.chmod(successor, stat.S_IMODE(status.st_mode))


def _remove(path: str) -> None:
    if os.path.exists(path):
        os.unlink(path)


def _overwrite(path: str, data: bytes) -> None:
    """The file grows first, so that a full disk stops it before any old byte has changed."""
    with open(path, "wb", opener=lambda name, flags: os.open(name, flags & ~os.O_TRUNC)) as file:
        size = file.seek(0, os.SEEK_END)
        file.write(data[size:])
        file.seek(0)
        file.write(data[:size])
        file.truncate(len(data))


def _write_stream(path: str, data: bytes) -> None:
    # Reopening /dev/stdout would truncate a file that the shell is appending to.
    is_open = path == "/dev/stdout"
    with open(STANDARD_OUTPUT if is_open else path, "wb", closefd=not is_open) as file:
        file.write(data)

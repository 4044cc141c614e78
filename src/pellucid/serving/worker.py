"""Takes a request from a launcher, and stands in for the process that the launcher would have started.

launcher/launcher.c is the other side. A request is its length, then strings that each end in a zero byte: the
fields of `_Request`, the arguments and the environment. The descriptors of the standard streams and the folder come
with it. The answer is one byte that accepts it, and later the exit status. A launcher that is hung up on before the
first byte does the job itself.
"""

import fcntl
import gc
import os
import resource
import select
import signal
import socket
import struct
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from pellucid.version import VERSION

Work = Callable[[list[str]], int]

LENGTH = struct.Struct("I")
DESCRIPTORS = 4
ACCEPTED = b"A"
LIMITS = (resource.RLIMIT_AS, resource.RLIMIT_FSIZE, resource.RLIMIT_CPU)
LARGEST_WORKER = 256 << 20  # In bytes. One that has grown past this gives its memory back by ending.


class _Request:
    def __init__(self, connection: socket.socket) -> None:
        head, self.descriptors, _, _ = socket.recv_fds(connection, LENGTH.size, DESCRIPTORS, socket.MSG_WAITALL)
        fields = connection.recv(LENGTH.unpack(head)[0], socket.MSG_WAITALL).split(b"\0")[:-1]
        self.version = fields[0].decode()
        numbers = [int(number) for number in fields[1].split()]
        count, self.umask, self.root_device, self.root_inode, *self.limits = numbers
        self.limits_time = self.limits[LIMITS.index(resource.RLIMIT_CPU)] >= 0
        self.arguments = [os.fsdecode(word) for word in fields[2 : 2 + count]]
        self.environment = dict(entry.partition(b"=")[::2] for entry in fields[2 + count :] if entry.find(b"=") > 0)

    def is_ours(self) -> bool:
        """Another version, Python setting or root folder could give another result than the launcher's own."""
        root = os.stat("/")
        return (
            self.version == VERSION
            and len(self.descriptors) == DESCRIPTORS
            and (self.root_device, self.root_inode) == (root.st_dev, root.st_ino)
            and _python_settings(self.environment, self.descriptors[-1]) == _OUR_PYTHON_SETTINGS
        )


def _python_settings(environment: dict[bytes, bytes], folder: int | None) -> list[object]:
    """Builds set PYTHONPATH for their own scripts. It counts only where it leads to a copy of pellucid."""
    settings: list[object] = [environment.get(name) for name in (b"PYTHONHOME", b"PYTHONIOENCODING", b"PYTHONUTF8")]
    path = environment.get(b"PYTHONPATH")
    for entry in path.split(b":") if path else []:
        with suppress(OSError):
            copy = os.stat(os.path.join(entry, b"pellucid/__init__.py"), dir_fd=folder)
            settings.append((copy.st_dev, copy.st_ino))
    return settings


_OUR_PYTHON_SETTINGS = _python_settings(dict(os.environb), None)


class Worker:
    """Each request sets all that a process inherits. A run leaves nothing else behind but tables that never change."""

    def __init__(self, work: Work) -> None:
        self._work = work
        self._environment = dict(os.environb)
        self._limits = [resource.getrlimit(kind) for kind in LIMITS]
        self._has_served = False
        self._is_spent = False

    def serve(self, connection: socket.socket) -> None:
        connection.setblocking(True)
        request = _Request(connection)
        # Only a worker that has met nothing unusual goes on. CPU time, for one, cannot be given back.
        self._is_spent = True
        if not request.is_ours() or (request.limits_time and self._has_served):
            return
        self._has_served = True
        self._take_place_of(request)
        with _stopping_with_launcher(connection):
            connection.sendall(ACCEPTED)
            status = self._run(request.arguments)
        sys.stdout.flush()
        sys.stderr.flush()
        let_go()  # A build waits for the end of the streams, and not only for the launcher.
        connection.sendall(bytes([status & 0xFF]))
        self._is_spent = status != 0 or request.limits_time or gc.isenabled()

    def recover(self) -> bool:
        """Frees what the last request left. Returns whether this worker should take another."""
        unit = 1 if sys.platform == "darwin" else 1024
        if self._is_spent or resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit > LARGEST_WORKER:
            return False
        for kind, limits in zip(LIMITS, self._limits, strict=True):
            resource.setrlimit(kind, limits)
        gc.collect()
        return True

    def _run(self, arguments: list[str]) -> int:
        try:
            return self._work(arguments)
        except SystemExit as end:
            return end.code if isinstance(end.code, int) else 1
        except Exception:
            traceback.print_exc()
            return 1

    def _take_place_of(self, request: _Request) -> None:
        *streams, folder = request.descriptors
        os.fchdir(folder)
        for number, stream in enumerate(streams):
            os.dup2(stream, number)
        for descriptor in request.descriptors:
            os.close(descriptor)
        os.umask(request.umask)
        for name in self._environment.keys() - request.environment.keys():
            del os.environb[name]
        for name, value in request.environment.items() - self._environment.items():
            os.environb[name] = value
        self._environment = request.environment
        for kind, limit, (_, most) in zip(LIMITS, request.limits, self._limits, strict=True):
            resource.setrlimit(kind, (resource.RLIM_INFINITY if limit < 0 else limit, most))


def let_go() -> None:
    """Of the standard streams and the current folder."""
    null = os.open(os.devnull, os.O_RDWR)
    for stream in range(3):
        os.dup2(null, stream)
    os.close(null)
    os.chdir("/")


@contextmanager
def _stopping_with_launcher(connection: socket.socket) -> Iterator[None]:
    """A launcher that is interrupted or killed hangs up. That reaches this process as Ctrl-C would."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if sys.platform == "linux":
        fcntl.fcntl(connection, fcntl.F_SETSIG, signal.SIGINT)
    else:
        signal.signal(signal.SIGIO, lambda *_: _stop_if_hung_up(connection))
    fcntl.fcntl(connection, fcntl.F_SETOWN, os.getpid())
    flags = fcntl.fcntl(connection, fcntl.F_GETFL)
    fcntl.fcntl(connection, fcntl.F_SETFL, flags | os.O_ASYNC)
    _stop_if_hung_up(connection)
    yield
    fcntl.fcntl(connection, fcntl.F_SETFL, flags)


def _stop_if_hung_up(connection: socket.socket) -> None:
    if select.select([connection], [], [], 0)[0]:
        raise KeyboardInterrupt

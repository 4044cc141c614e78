"""Takes one request from a launcher, and becomes the process that the launcher would have started.

launcher/launcher.c is the other side. A request is its length, then strings that each end in a zero byte: the
fields of `_Request`, the arguments and the environment. The descriptors of the standard streams and the folder come
with it. The answer is one byte that accepts it, and later the exit status. A launcher that is hung up on before the
first byte does the job itself.
"""

import fcntl
import os
import resource
import select
import signal
import socket
import struct
import sys
import traceback
from collections.abc import Callable

from pellucid.version import VERSION

Work = Callable[[list[str]], int]

LENGTH = struct.Struct("I")
DESCRIPTORS = 4
ACCEPTED = b"A"
LIMITS = (resource.RLIMIT_AS, resource.RLIMIT_FSIZE, resource.RLIMIT_CPU)


class _Request:
    def __init__(self, connection: socket.socket) -> None:
        head, self.descriptors, _, _ = socket.recv_fds(connection, LENGTH.size, DESCRIPTORS, socket.MSG_WAITALL)
        fields = connection.recv(LENGTH.unpack(head)[0], socket.MSG_WAITALL).split(b"\0")[:-1]
        self.version = fields[0].decode()
        numbers = [int(number) for number in fields[1].split()]
        count, self.umask, self.root_device, self.root_inode, *self.limits = numbers
        self.arguments = [os.fsdecode(word) for word in fields[2 : 2 + count]]
        self.environment = dict(entry.partition(b"=")[::2] for entry in fields[2 + count :] if entry.find(b"=") > 0)

    def is_ours(self) -> bool:
        """Another version, Python setting or root folder could give another result than the launcher's own."""
        root = os.stat("/")
        return (
            self.version == VERSION
            and len(self.descriptors) == DESCRIPTORS
            and (self.root_device, self.root_inode) == (root.st_dev, root.st_ino)
            and _python_settings(self.environment) == _OUR_PYTHON_SETTINGS
        )


def _python_settings(environment: dict[bytes, bytes]) -> list[bytes | None]:
    return [environment.get(name) for name in (b"PYTHONPATH", b"PYTHONHOME", b"PYTHONIOENCODING", b"PYTHONUTF8")]


_OUR_ENVIRONMENT = dict(os.environb)
_OUR_PYTHON_SETTINGS = _python_settings(_OUR_ENVIRONMENT)


def serve_one(connection: socket.socket, work: Work) -> None:
    """The process is unfit for anything else afterwards."""
    connection.setblocking(True)
    request = _Request(connection)
    if not request.is_ours():
        return
    _take_place_of(request)
    _stop_with_launcher(connection)
    connection.sendall(ACCEPTED)
    try:
        status = work(request.arguments)
    except SystemExit as end:
        status = end.code if isinstance(end.code, int) else 1
    except Exception:
        traceback.print_exc()
        status = 1
    sys.stdout.flush()
    sys.stderr.flush()
    os.closerange(0, 3)  # A build waits for the end of these, and not only for the launcher.
    connection.sendall(bytes([status & 0xFF]))


def _take_place_of(request: _Request) -> None:
    *streams, folder = request.descriptors
    os.fchdir(folder)
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
    for descriptor in request.descriptors:
        os.close(descriptor)
    os.umask(request.umask)
    for name in _OUR_ENVIRONMENT.keys() - request.environment.keys():
        del os.environb[name]
    for name, value in request.environment.items() - _OUR_ENVIRONMENT.items():
        os.environb[name] = value
    for kind, limit in zip(LIMITS, request.limits, strict=True):
        resource.setrlimit(kind, (resource.RLIM_INFINITY if limit < 0 else limit, resource.getrlimit(kind)[1]))


def _stop_with_launcher(connection: socket.socket) -> None:
    """A launcher that is interrupted or killed hangs up. That reaches this process as Ctrl-C would."""
    signal.signal(signal.SIGINT, signal.default_int_handler)
    if sys.platform == "linux":
        fcntl.fcntl(connection, fcntl.F_SETSIG, signal.SIGINT)
    else:
        signal.signal(signal.SIGIO, lambda *_: _stop_if_hung_up(connection))
    fcntl.fcntl(connection, fcntl.F_SETOWN, os.getpid())
    fcntl.fcntl(connection, fcntl.F_SETFL, fcntl.fcntl(connection, fcntl.F_GETFL) | os.O_ASYNC)
    _stop_if_hung_up(connection)


def _stop_if_hung_up(connection: socket.socket) -> None:
    if select.select([connection], [], [], 0)[0]:
        raise KeyboardInterrupt

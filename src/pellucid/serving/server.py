"""Keeps a few workers waiting. Each starts as a copy of one warm process, and serves one request at a time."""

import gc
import os
import select
import shutil
import signal
import socket
import struct
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress

from pellucid.errors import PellucidError
from pellucid.serving.worker import Work, Worker, let_go

SOCKET_VARIABLE = "PELLUCID_SERVER"
SPARE_WORKERS = 2
MOST_IDLE_DEATHS = 100  # In a row. Something is wrong then, and launchers do better on their own.
LONGEST_FOLDER = 70  # In bytes, for the temporary folder. A socket's path has room for about 100.
NEWS = struct.Struct("ii")  # A worker's process id, and whether it is idle now.


@contextmanager
def serving(load: Callable[[], None], work: Work) -> Iterator[dict[str, str]]:
    """Yields what a launcher needs in its environment. `load` runs once, while the block has already begun."""
    try:
        is_short = len(os.fsencode(tempfile.gettempdir())) <= LONGEST_FOLDER
        folder = tempfile.mkdtemp(prefix="pellucid-", dir=None if is_short else "/tmp")  # Only its owner gets in.
    except OSError as error:
        raise PellucidError(f"cannot create a temporary folder: {error.strerror}") from None
    path = os.path.join(folder, "socket")
    ended, lifeline = os.pipe()
    nursery = 0
    try:
        with socket.socket(socket.AF_UNIX) as listener:
            listener.bind(path)
            os.chmod(path, 0o600)
            listener.listen(socket.SOMAXCONN)
            nursery = _fork(lambda: _Nursery(listener, folder, ended, work).run(load, lifeline))
        yield {SOCKET_VARIABLE: path}
    finally:
        os.close(lifeline)
        os.close(ended)
        if nursery:
            os.waitpid(nursery, 0)
        shutil.rmtree(folder, ignore_errors=True)


def _fork(run: Callable[[], None]) -> int:
    """The child gets a session of its own, so the terminal's signals reach it only by way of a launcher."""
    child = os.fork()
    if child == 0:
        try:
            os.setsid()
            run()
        finally:
            os._exit(0)
    return child


class _Nursery:
    """The process that workers are forked from. It cleans up even if `pellucid serve` itself is killed."""

    def __init__(self, listener: socket.socket, folder: str, ended: int, work: Work) -> None:
        self._listener = listener
        self._folder = folder
        self._ended = ended  # It becomes readable when the build is over.
        self._work = work
        self._idle: set[int] = set()
        self._workers: set[int] = set()
        self._idle_deaths = 0
        self._news, self._tells_news = os.pipe()
        self._orphaned, self._lifeline = os.pipe()
        self._signalled, self._says_signalled = os.pipe()

    def run(self, load: Callable[[], None], parents_end: int) -> None:
        os.close(parents_end)
        try:
            self._detach()
            load()
            gc.collect()
            gc.freeze()
            gc.disable()
            self._tend()
        finally:
            self._listener.close()
            for worker in self._workers:
                _kill(worker, signal.SIGTERM)  # One that is writing a file finishes that first.
            for worker in self._workers:
                os.waitpid(worker, 0)
            shutil.rmtree(self._folder, ignore_errors=True)

    def _detach(self) -> None:
        let_go()
        tempfile.tempdir = self._folder  # What a killed worker leaves goes with the folder.
        self._listener.setblocking(False)
        os.set_blocking(self._news, False)
        os.set_blocking(self._says_signalled, False)
        signal.set_wakeup_fd(self._says_signalled)
        signal.signal(signal.SIGCHLD, lambda *_: None)

    def _tend(self) -> None:
        while self._idle_deaths < MOST_IDLE_DEATHS:
            while len(self._idle) < SPARE_WORKERS:
                worker = _fork(self._be_worker)
                self._idle.add(worker)
                self._workers.add(worker)
            ready, _, _ = select.select([self._ended, self._news, self._signalled], [], [])
            if self._ended in ready:
                return
            if self._signalled in ready:
                os.read(self._signalled, 4096)
            self._note_changes()

    def _note_changes(self) -> None:
        gone: list[int] = []
        while len(gone) < len(self._workers) and (worker := os.waitpid(-1, os.WNOHANG)[0]):
            _kill(worker, signal.SIGKILL)  # The compiler of a worker that died.
            gone.append(worker)
        with suppress(BlockingIOError):
            for worker, is_idle in NEWS.iter_unpack(os.read(self._news, 4096 * NEWS.size)):
                (self._idle.add if is_idle and worker in self._workers else self._idle.discard)(worker)
                self._idle_deaths = 0
        self._idle_deaths += len(self._idle.intersection(gone))
        self._idle.difference_update(gone)
        self._workers.difference_update(gone)

    def _be_worker(self) -> None:
        signal.set_wakeup_fd(-1)
        signal.signal(signal.SIGCHLD, signal.SIG_DFL)
        for descriptor in (self._news, self._lifeline, self._signalled, self._says_signalled, self._ended):
            os.close(descriptor)
        worker = Worker(self._work)
        while self._orphaned not in select.select([self._listener.fileno(), self._orphaned], [], [])[0]:
            try:
                connection, _ = self._listener.accept()
            except BlockingIOError:
                continue  # Another worker was quicker.
            self._tell(is_idle=False)
            with connection:
                worker.serve(connection)
            if not worker.recover():
                return
            self._tell(is_idle=True)
        self._turn_launchers_away()

    def _tell(self, is_idle: bool) -> None:
        with suppress(BrokenPipeError):
            os.write(self._tells_news, NEWS.pack(os.getpid(), is_idle))

    def _turn_launchers_away(self) -> None:
        """With the nursery gone, they would else wait for the workers that are still busy."""
        with suppress(FileNotFoundError):
            os.unlink(self._listener.getsockname())
        with suppress(BlockingIOError):
            while True:
                self._listener.accept()[0].close()


def _kill(worker: int, number: int) -> None:
    """The worker and all that it started. One that has only just been forked has no group of its own yet."""
    try:
        os.killpg(worker, number)
    except (ProcessLookupError, PermissionError):
        if number == signal.SIGTERM:
            os.kill(worker, number)

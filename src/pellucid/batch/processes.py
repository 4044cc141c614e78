"""An executor of local processes, in which a death fails one task and no more.

`ProcessPoolExecutor` would give up on every task. It also forks, which is unsafe in a host with threads,
or else imports the host's main module again.
"""

import pickle
import signal
import subprocess
import sys
import threading
from collections.abc import Callable
from concurrent.futures import Executor, Future, ThreadPoolExecutor
from contextlib import suppress

from pellucid.hints import TYPE_CHECKING

if TYPE_CHECKING:
    from typing import Any

START_WORKER = "import sys; sys.path[:] = sys.argv[1:]; from pellucid.batch.worker import serve; serve()"


class WorkerDiedError(Exception):
    """A process ended before it had answered."""


class LocalProcesses(Executor):
    """Each thread of a pool owns one process, which it starts when it needs it."""

    def __init__(self, count: int) -> None:
        self._threads = ThreadPoolExecutor(count, "pellucid", initializer=_leave_interrupts_to_the_main_thread)
        self._lock = threading.Lock()
        self._processes: dict[int, subprocess.Popen[bytes]] = {}
        self._is_stopping = False

    def submit(self, function: "Callable[..., Any]", /, *arguments: "Any", **keywords: "Any") -> "Future[Any]":
        return self._threads.submit(self._call, pickle.dumps((function, arguments, keywords)))

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        """End the processes now, whatever they are running. One that is writing a file finishes that first."""
        with self._lock:
            self._is_stopping = True
            for process in self._processes.values():
                process.terminate()
        self._threads.shutdown(cancel_futures=True)
        for process in self._processes.values():
            _close(process)

    def _call(self, request: bytes) -> "Any":
        process = self._own_process()
        assert process.stdin is not None
        assert process.stdout is not None
        try:
            process.stdin.write(request)
            process.stdin.flush()
            return pickle.load(process.stdout)
        except (EOFError, OSError, pickle.UnpicklingError):
            status = _close(process)
            ending = f"was ended by signal {-status}" if status < 0 else f"ended with status {status}"
            raise WorkerDiedError(f"its process {ending}") from None

    def _own_process(self) -> "subprocess.Popen[bytes]":
        with self._lock:
            if self._is_stopping:
                raise WorkerDiedError("the batch was stopped")
            process = self._processes.get(threading.get_ident())
            if process is None or process.poll() is not None:
                if process is not None:
                    _close(process)
                command = [sys.executable, "-c", START_WORKER, *sys.path]
                process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE)
                self._processes[threading.get_ident()] = process
            return process


def _close(process: "subprocess.Popen[bytes]") -> int:
    with suppress(OSError), process:
        process.terminate()
    return process.wait()


def _leave_interrupts_to_the_main_thread() -> None:
    """A process inherits this from the thread that starts it, so Ctrl-C cannot hit it even while it starts."""
    if sys.platform != "win32":
        signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})

"""Connects the command to a Dask cluster, and makes sure that it runs our version."""

import logging
import threading
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future, InvalidStateError
from contextlib import contextmanager, suppress
from typing import Any
from urllib.parse import urlsplit

from pellucid.batch.tasks import other_version
from pellucid.errors import PellucidError, UsageError
from pellucid.version import VERSION

WATCH_SECONDS = 0.1
ENCRYPTED_SCHEMES = ("tls", "wss")
SCHEMES = ("tcp", "ws", "ucx", *ENCRYPTED_SCHEMES)


class ClusterExecutor(Executor):
    """Dask's executor, except that losing the scheduler fails the tasks. Dask would leave some pending for ever."""

    def __init__(self, client: Any, address: str) -> None:
        self._executor: Executor = client.get_executor(pure=False)
        self._answers: list[Future[Any]] = []
        self._is_over = threading.Event()
        threading.Thread(target=self._watch, args=(client, address), daemon=True).start()

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        answer = self._executor.submit(function, *arguments, **keywords)
        self._answers = [*(other for other in self._answers if not other.done()), answer]
        return answer

    def shutdown(self, wait: bool = True, *, cancel_futures: bool = False) -> None:
        self._is_over.set()

    def _watch(self, client: Any, address: str) -> None:
        is_lost = False
        while not self._is_over.wait(WATCH_SECONDS):
            is_lost = is_lost or client.status != "running"
            for answer in self._answers if is_lost else []:
                with suppress(InvalidStateError):
                    answer.set_exception(_lost(address))


@contextmanager
def connect(address: str) -> Iterator[tuple[Executor, int]]:
    """Yield an executor, and the number of threads that the cluster has now."""
    try:
        from distributed import Client
    except ImportError:
        raise UsageError(
            "--scheduler needs Dask, which is not installed",
            advice="Run `pip install '.[dask]'` in pellucid's source folder.",
        ) from None
    _check_address(address)
    logging.disable()  # Dask and its event loop would log tracebacks for what the command reports in one line.
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError, TypeError, RuntimeError, ImportError) as error:
        raise PellucidError(f"cannot connect to the scheduler at {address}: {error}") from None

    def installed_version() -> str:
        # Dask sends a nested function by value, so this one runs even where pellucid is missing.
        try:
            from pellucid import version
        except ImportError:
            return ""
        return version.VERSION

    with client:
        try:
            # The scheduler unpickles the tasks, so it needs pellucid too.
            if not client.run_on_scheduler(installed_version):
                raise _missing("the scheduler")
            versions = client.run(installed_version, on_error="ignore")
            threads = sum(client.nthreads().values())
        except OSError:
            raise _lost(address) from None
        for worker, its_version in versions.items():
            if not its_version:
                raise _missing(f"the worker {worker}")
            if its_version != VERSION:
                raise other_version(f"the worker {worker}", its_version, VERSION)
        with ClusterExecutor(client, address) as executor:
            yield executor, threads


def _check_address(address: str) -> None:
    """Dask would try a hopeless address again and again, and with none it would start a cluster of its own."""
    from distributed.security import Security

    try:
        parts = urlsplit(address if "://" in address else f"tcp://{address}")
        is_whole = bool(parts.hostname and parts.port) and "@" not in parts.netloc
        is_whole = is_whole and parts.geturl().removeprefix(f"{parts.scheme}://") == parts.netloc
        (parts.hostname or "").encode("idna")
    except ValueError:
        is_whole = False
    if not is_whole or not address.isprintable() or " " in address:
        raise UsageError(f"--scheduler needs an address such as tcp://HOST:8786, not `{address}`")
    if parts.scheme not in SCHEMES or not (address.startswith(parts.scheme) or "://" not in address):
        raise UsageError(
            f"--scheduler knows no scheme `{address.partition(':')[0]}`", advice=f"Use one of: {', '.join(SCHEMES)}."
        )
    if parts.scheme in ENCRYPTED_SCHEMES:
        try:
            has_certificates = Security().get_connection_args("client")["ssl_context"] is not None
        except OSError as error:
            raise UsageError(f"cannot load the certificates that Dask's configuration names: {error}") from None
        if not has_certificates:
            raise UsageError(
                f"{parts.scheme}:// needs certificates, and Dask's configuration names none",
                advice="Set distributed.comm.tls.ca-file and distributed.comm.tls.client.cert there.",
            )


def _lost(address: str) -> PellucidError:
    return PellucidError(f"lost the scheduler at {address}", advice="The outputs written so far are complete.")


def _missing(machine: str) -> UsageError:
    return UsageError(f"{machine} does not have pellucid", advice=f"Install version {VERSION} there.")

"""Connects to a Dask cluster, and makes sure that it runs our version."""

import logging
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future
from contextlib import contextmanager
from typing import Any

from pellucid.batch.tasks import other_version
from pellucid.errors import PellucidError, UsageError
from pellucid.version import VERSION


class ClusterExecutor(Executor):
    """Dask cancels the tasks of a scheduler that it has lost, but still accepts new ones, which never end."""

    def __init__(self, client: Any, address: str) -> None:
        self._client = client
        self._address = address
        self._executor: Executor = client.get_executor(pure=False)

    def submit(self, function: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        try:
            return self._executor.submit(function, *arguments, **keywords)
        finally:
            # Asked afterwards, so that a loss in between cannot go unseen.
            if self._client.status != "running":
                raise _lost(self._address)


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
    if not address:
        # Dask would start a cluster of its own.
        raise UsageError("--scheduler needs an address, such as tcp://HOST:8786")
    # It would log a traceback for what we report in one line.
    logging.getLogger("distributed.client").setLevel(logging.CRITICAL)
    try:
        client = Client(address, set_as_default=False)
    except (OSError, ValueError) as error:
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
        yield ClusterExecutor(client, address), threads


def _lost(address: str) -> PellucidError:
    return PellucidError(f"lost the scheduler at {address}", advice="The outputs written so far are complete.")


def _missing(machine: str) -> UsageError:
    return UsageError(f"{machine} does not have pellucid", advice=f"Install version {VERSION} there.")

"""`--scheduler`, against a real Dask scheduler and workers. Every socket is on loopback."""

import json
import signal
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path

import pytest
from distributed import Client

from pellucid.batch.cluster import connect
from pellucid.errors import UsageError
from support.batches import read_tree, run_with_hook, variants, write_tree
from support.tools import TIMEOUT_SECONDS, run_pellucid

# Dask serves HTTP even without a dashboard, and by default on every interface.
ON_LOOPBACK = ["--host", "127.0.0.1", "--dashboard-address", "127.0.0.1:0", "--no-dashboard"]
DIES_IN_ITS_SECOND_TASK = """
import os, signal
from distributed import WorkerPlugin

class Doomed(WorkerPlugin):
    started = 0

    def transition(self, key, start, finish, **details):
        self.started += finish == "executing"
        if self.started == 2:
            os.kill(os.getpid(), signal.SIGKILL)

async def dask_setup(worker):
    await worker.plugin_add(Doomed())
"""
IS_ANOTHER_VERSION = "import pellucid.version\npellucid.version.VERSION = '0.0.1'\n"


class Cluster(ExitStack):
    def __init__(self, folder: Path) -> None:
        super().__init__()
        self.folder = folder
        self.address = ""
        self.scheduler_pid = 0

    def start(self, *arguments: str | Path) -> subprocess.Popen[bytes]:
        process = self.enter_context(subprocess.Popen([sys.executable, "-m", "dask", *arguments, *ON_LOOPBACK]))
        self.callback(process.kill)
        return process

    def start_scheduler(self) -> None:
        description = self.folder / "scheduler.json"
        process = self.start("scheduler", "--port", "0", "--scheduler-file", description)
        while not (description.exists() and description.read_text().rstrip().endswith("\n}")):
            assert process.poll() is None
            time.sleep(0.05)
        self.address = json.loads(description.read_text())["address"]
        self.scheduler_pid = process.pid

    def start_worker(self, preload: str = "") -> subprocess.Popen[bytes]:
        options = ["--no-nanny", "--nthreads", "1", "--local-directory", self.folder]
        return self.start("worker", self.address, *options, *(["--preload", preload] if preload else []))

    def wait_for_workers(self, count: int) -> None:
        with Client(self.address, set_as_default=False) as client:
            client.wait_for_workers(count, timeout=TIMEOUT_SECONDS)


@pytest.fixture
def cluster(tmp_path: Path) -> Iterator[Cluster]:
    with Cluster(tmp_path) as cluster:
        cluster.start_scheduler()
        yield cluster


def test_cluster_survives_a_death_and_refuses_another_version(cluster: Cluster, tmp_path: Path) -> None:
    source = write_tree(tmp_path / "in", variants(40) | {"bad.spv": b"#version 450\n"})
    cluster.start_worker()
    doomed = cluster.start_worker(DIES_IN_ITS_SECOND_TASK)
    local = run_pellucid("opt", "-O", source, "--out-dir", tmp_path / "local", "--json")
    cluster.wait_for_workers(2)
    remote = run_pellucid("opt", "-O", source, "--out-dir", tmp_path / "out", "--json", "--scheduler", cluster.address)
    assert doomed.poll() == -signal.SIGKILL
    assert remote.returncode == 1
    assert json.loads(remote.stdout) | {"seconds": 0} == json.loads(local.stdout) | {"seconds": 0}
    assert read_tree(tmp_path / "out") == read_tree(tmp_path / "local")
    assert read_tree(tmp_path / "out").keys() == variants(40).keys()

    cluster.start_worker(IS_ANOTHER_VERSION)
    cluster.wait_for_workers(2)
    refused = run_pellucid("opt", "-O", source, "--out-dir", tmp_path / "refused", "--scheduler", cluster.address)
    assert refused.returncode == 1
    assert b"error: the worker tcp://127.0.0.1:" in refused.stderr
    assert b"has pellucid 0.0.1, but this batch was started by" in refused.stderr
    assert not (tmp_path / "refused").exists()


def test_losing_the_scheduler_ends_the_batch(cluster: Cluster, tmp_path: Path) -> None:
    source = write_tree(tmp_path / "in", variants(100))
    cluster.start_worker()
    cluster.wait_for_workers(1)
    hook = f"if event == 'os.rename' and path.endswith('.tmp'): os.kill({cluster.scheduler_pid}, signal.SIGKILL)"
    arguments = [source, "--out-dir", tmp_path / "out", "-j", "1", "--scheduler", cluster.address]
    result = run_with_hook(tmp_path, hook, "opt", "-O", *arguments)
    assert result.returncode == 1
    assert f"error: lost the scheduler at {cluster.address}" in result.stderr.decode()
    assert b"Traceback" not in result.stderr


def test_scheduler_that_does_not_answer(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("DASK_DISTRIBUTED__COMM__TIMEOUTS__CONNECT", "0.2s")
    with socket.socket() as silent:
        silent.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{silent.getsockname()[1]}"
        result = run_pellucid("opt", "-O", tmp_path, "--out-dir", tmp_path / "out", "--scheduler", address)
    assert result.returncode == 1
    assert f"error: cannot connect to the scheduler at {address}" in result.stderr.decode()
    assert b"Traceback" not in result.stderr


def test_without_dask_the_error_says_how_to_get_it(tmp_path: Path) -> None:
    hook = "if event == 'import' and arguments[0] == 'distributed': raise ImportError"
    result = run_with_hook(tmp_path, hook, "opt", tmp_path, "--out-dir", tmp_path / "out", "--scheduler", "none://")
    assert result.returncode == 1
    assert b"pip install '.[dask]'" in result.stderr


@pytest.mark.parametrize(
    ("address", "message"),
    [
        *((address, "needs an address") for address in ["x", "tcp://", "tcp://:1", "x:y", "x:99999", "[::1", "x:1/y"]),
        ("gopher://127.0.0.1:1", "knows no scheme `gopher`"),
        ("tls://127.0.0.1:1", "needs certificates"),
    ],
)
def test_hopeless_address_is_refused_before_any_connection(address: str, message: str) -> None:
    with pytest.raises(UsageError, match=message), connect(address):
        pass

"""`pellucid serve` and the native launcher."""

import os
import signal
import stat
import subprocess
import tempfile
import time
from collections.abc import Callable, Iterator
from pathlib import Path

import pytest

import pellucid
from support.batches import small_module

SOURCE = "#version 450\nvoid main() { gl_Position = vec4(1); }\n"


def wait_until(condition: Callable[[], object]) -> None:
    deadline = time.monotonic() + 120
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def children_of(parent: int) -> list[int]:
    return [int(word) for word in Path(f"/proc/{parent}/task/{parent}/children").read_text().split()]


def is_running(process: int) -> bool:
    try:
        return Path(f"/proc/{process}/stat").read_text().rpartition(") ")[2][0] != "Z"
    except OSError:
        return False


def python_starts() -> list[str]:
    """The commands for which a launcher has started Python."""
    return Path(os.environ["PYTHON_STARTS"]).read_text().split()


class Server:
    """Its command waits for the end of its input, so the test can play the build."""

    def __init__(self, folder: str) -> None:
        self.folder = folder
        command = ["pellucid", "serve", "--", "sh", "-c", 'echo "$$ $PELLUCID_SERVER"; exec cat']
        environment = os.environ | {"TMPDIR": folder}
        self.process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, env=environment)
        build, self.socket = self.process.stdout.readline().decode().split()
        (self.nursery,) = set(children_of(self.process.pid)) - {int(build)}
        self.environment = os.environ | {"PELLUCID_SERVER": self.socket}
        wait_until(lambda: children_of(self.nursery))

    def start(self, command: str) -> subprocess.Popen[bytes]:
        pipes = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
        return subprocess.Popen(["sh", "-c", command], env=self.environment, **pipes)

    def busy_workers(self) -> list[int]:
        """Those that have taken on a launcher's folder and streams."""
        found = []
        for worker in children_of(self.nursery):
            try:
                found += [worker] if os.readlink(f"/proc/{worker}/fd/2") != os.devnull else []
            except OSError:
                continue
        return found


@pytest.fixture
def server(monkeypatch: pytest.MonkeyPatch, tmp_path: Path) -> Iterator[Server]:
    """Whatever the test does to it, it must leave nothing running or on disk."""
    monkeypatch.setenv("PYTHON_STARTS", str(tmp_path / "starts"))
    Path("in.spv").write_bytes(small_module())
    Path("a.vert").write_text(SOURCE)
    with tempfile.TemporaryDirectory() as folder:
        server = Server(folder)
        yield server
        left = [server.nursery, *children_of(server.nursery)] if is_running(server.nursery) else []
        server.process.communicate()
        wait_until(lambda: not any(map(is_running, left)))
        assert os.listdir(folder) == []


def test_served_and_alone_are_alike(server: Server) -> None:
    script = """
        mkdir "$1"; cd "$1"; umask 027
        pellucid-opt -O --remarks --specialize=9:1 ../in.spv -o out.spv; echo $?; stat -c %a out.spv; cksum out.spv
        pellucid opt -Os - -o - < ../in.spv | cksum
        pellucid-opt ../a.vert -o out.spv; echo $?
        pellucid-opt --merge-block; echo $?
        (ulimit -f 0; pellucid-opt ../in.spv -o big.spv; echo $?)
        PATH=$(dirname "$(command -v pellucid)") pellucid-opt --validate ../in.spv -o out.spv; echo $?
        pellucid-opt --validate ../in.spv -o out.spv; echo $?
        pellucid compile -O -- glslc ../a.vert -o - | cksum
        pellucid compile -- glslang -V ../missing.vert; echo $?
    """
    served = subprocess.run(["sh", "-c", script, "sh", "one"], capture_output=True, env=server.environment)
    assert python_starts() == ["serve"]
    alone = subprocess.run(
        ["sh", "-c", script, "sh", "two"], capture_output=True, env=os.environ | {"PYTHON_STARTS": ""}
    )
    assert (served.stdout, served.stderr) == (alone.stdout, alone.stderr)
    assert served.stdout.startswith(b"0\n640\n")
    assert b"File too large" in served.stderr


def test_nothing_carries_over_to_the_next_job(server: Server) -> None:
    """With more jobs than workers, each plain job follows an odd one on some worker."""
    odd = "(mkdir -p odd; cd odd; umask 077; ulimit -f 100; PATH=$own pellucid-opt --fast-math -Og ../in.spv -o a.spv)"
    plain = "rm -f a.spv; pellucid-opt --validate -O in.spv -o a.spv; stat -c %a a.spv; cksum < a.spv"
    script = f'own=$(dirname "$(command -v pellucid)"); umask 022; for n in 1 2 3 4 5 6; do {odd}; {plain}; done'
    printed, said = server.start(script).communicate()
    assert (printed, said) == (6 * subprocess.check_output(["sh", "-c", f"umask 022; {plain}"]), b"")
    assert len(children_of(server.nursery)) < 12


def test_python_path_matters_only_where_it_holds_pellucid(server: Server) -> None:
    job = "PYTHONPATH=tools${PYTHONPATH:+:$PYTHONPATH} pellucid-opt in.spv -o out.spv"
    Path("tools/pellucid").mkdir(parents=True)
    assert server.start(job).communicate() == (b"", b"")
    assert python_starts() == ["serve"]
    Path("tools/pellucid/__init__.py").write_text("raise SystemExit('another copy')")
    assert server.start(job).communicate() == (b"", b"another copy\n")


def test_only_the_owner_gets_in(server: Server) -> None:
    assert stat.S_IMODE(Path(server.socket).parent.stat().st_mode) == 0o700
    assert stat.S_IMODE(Path(server.socket).stat().st_mode) == 0o600


@pytest.mark.parametrize(
    "command", ["pellucid-opt -O in.spv -o /dev/fd/3 3>out.spv", "PYTHONUTF8=1 pellucid-opt -O in.spv -o out.spv"]
)
def test_job_that_a_worker_would_do_differently_stays_with_the_launcher(server: Server, command: str) -> None:
    assert server.start(command).communicate() == (b"", b"")
    assert python_starts() == ["serve", "opt"]
    assert Path("out.spv").read_bytes() == pellucid.optimize(small_module())


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
@pytest.mark.parametrize("command", ["pellucid-opt - -o out.spv", "pellucid compile -- glslc -fshader-stage=vert -"])
def test_ending_the_launcher_stops_the_work(server: Server, number: int, command: str) -> None:
    with server.start(f"exec {command}") as launcher:
        wait_until(
            lambda: any(map(children_of, server.busy_workers())) if "glslc" in command else server.busy_workers()
        )
        launcher.send_signal(number)
        assert launcher.stderr.read() == b""  # This ends once the worker and its compiler have.
    assert launcher.returncode == -number
    assert sorted(os.listdir()) == ["a.vert", "in.spv"]


def test_killed_workers_fail_only_their_own_modules(server: Server) -> None:
    """Under make -j16. Four jobs wait on pipes, so their workers are sure to be busy when all are killed."""
    good, stuck = [f"good{number}" for number in range(24)], [f"stuck{number}" for number in range(4)]
    for name in stuck:
        os.mkfifo(f"{name}.pipe")
    os.mkfifo("gate")
    Path("Makefile").write_text(
        f"all: {' '.join(stuck + good)}\nopen:\n\tcat gate\n"
        "good%: open\n\tpellucid-opt -O in.spv -o $@\nstuck%:\n\tpellucid-opt -O $@.pipe -o $@\n"
    )
    with server.start("make -j16 -k -s") as make:
        wait_until(lambda: len(server.busy_workers()) == len(stuck))
        for worker in children_of(server.nursery):
            os.kill(worker, signal.SIGKILL)
        Path("gate").write_text("")
        said = make.communicate()[1].decode()
    assert make.returncode == 2
    assert sorted(line for line in said.splitlines() if "worker" in line) == [
        f"pellucid: error: the worker died while it ran `pellucid opt -O {name}.pipe -o {name}`" for name in stuck
    ]
    assert {Path(name).read_bytes() for name in good} == {pellucid.optimize(small_module())}
    assert not any(map(os.path.exists, stuck))


@pytest.mark.parametrize("victim", ["serve", "nursery"])
def test_launcher_does_the_job_once_the_server_is_gone(server: Server, victim: str) -> None:
    assert server.start("pellucid-opt in.spv -o first.spv").communicate() == (b"", b"")
    family = [server.nursery, *children_of(server.nursery)]
    os.kill(server.process.pid if victim == "serve" else server.nursery, signal.SIGKILL)
    wait_until(lambda: not any(map(is_running, family)))
    assert server.start("pellucid-opt -O in.spv -o out.spv").communicate() == (b"", b"")
    assert Path("out.spv").read_bytes() == pellucid.optimize(small_module())


@pytest.mark.parametrize(("command", "status"), [(["sh", "-c", "exit 7"], 7), (["./missing"], 1), ([], 1)])
def test_exit_status(command: list[str], status: int) -> None:
    result = subprocess.run(["pellucid", "serve", "--", *command], capture_output=True)
    assert result.returncode == status
    assert b"Traceback" not in result.stderr

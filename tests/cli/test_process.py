"""What the command loads, and how it ends."""

import os
import signal
import subprocess
import sys
from pathlib import Path

import pytest

import pellucid

# With -S, nothing that a .pth file imports can hide an import of ours.
PYTHON = [sys.executable, "-S", "-c"]
PRELUDE = f"import os, sys; sys.path.insert(0, {str(Path(pellucid.__file__).parents[1])!r})\n"
LIST_MODULES = """
before = set(sys.modules)
from pellucid.cli.opt import main
assert main(["-O", "--target-env=vulkan1.2", "in.spv", "-o", "out.spv"]) == 0
print(*sorted(set(sys.modules) - before))
"""
CHEAP_MODULES = {"__future__", "errno", "gc", "math", "struct", "_struct"}
LOADED_BY_MYPYC = {"importlib", "warnings"}
NOT_FOR_A_PLAIN_RUN = (
    "pellucid.api", "pellucid.batch", "pellucid.execute", "pellucid.report", "pellucid.cli.help",
    "pellucid.spirv.grammar", "pellucid.spirv.text", "pellucid.pipeline.watcher", "pellucid.pipeline.remarks",
    "pellucid.pipeline.config_files", "pellucid.pipeline.module_passes", "pellucid.pipeline.interface_passes",
)  # fmt: skip


@pytest.mark.usefixtures("command")
def test_plain_run_loads_only_what_it_needs() -> None:
    loaded = subprocess.run(
        [*PYTHON, PRELUDE + LIST_MODULES], capture_output=True, text=True, check=True
    ).stdout.split()
    assert "pellucid.pipeline.runner" in loaded
    others = {name.partition(".")[0] for name in loaded if "pellucid" not in name and "mypyc" not in name}
    assert others <= CHEAP_MODULES | LOADED_BY_MYPYC
    assert [name for name in loaded if name.startswith(NOT_FOR_A_PLAIN_RUN)] == []


@pytest.mark.usefixtures("command")
def test_interrupt_ends_quietly() -> None:
    os.mkfifo("pipe")
    # A test runner in the background may have had the signal ignored.
    script = "import signal; signal.signal(2, signal.default_int_handler); from pellucid.cli.opt import run; run()"
    with subprocess.Popen([*PYTHON, PRELUDE + script, "pipe", "-o", "out.spv"], stderr=subprocess.PIPE) as process:
        with open("pipe", "wb"):  # This waits until the command has opened its input.
            process.send_signal(signal.SIGINT)
        assert process.stderr.read() == b""
    assert process.returncode == 130
    assert not Path("out.spv").exists()


@pytest.mark.usefixtures("command")
def test_interrupt_does_not_wait_for_compiled_code() -> None:
    """`sum` stands for a long pass: it never looks for signals either."""
    script = """
import itertools, signal
from pellucid.cli import opt
from pellucid.pipeline import table
signal.signal(2, signal.default_int_handler)
table.pass_named("compact-ids")._on_module = lambda _: (print(flush=True), sum(itertools.repeat(0)))
opt.run()
"""
    command = [*PYTHON, PRELUDE + script, "--compact-ids", "in.spv", "-o", "out.spv"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.readline()
        process.send_signal(signal.SIGINT)
        try:
            assert process.communicate(timeout=60) == (b"", b"")
        finally:
            process.kill()
    assert process.returncode == -signal.SIGINT
    assert os.listdir() == ["in.spv"]


@pytest.mark.usefixtures("command")
def test_running_out_of_memory_is_a_message() -> None:
    os.truncate("in.spv", 120 << 20)
    limit = "import resource; resource.setrlimit(resource.RLIMIT_AS, (100 << 20, 100 << 20))"
    script = f"from pellucid.cli.opt import run; {limit}; run()"
    result = subprocess.run([*PYTHON, PRELUDE + script, "in.spv", "-o", "out.spv"], capture_output=True)
    assert result.returncode == 1
    assert result.stderr.startswith(b"in.spv: error: out of memory\n")

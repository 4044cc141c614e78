"""Fitting into a shell."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

from support.tools import ROOT, run_pellucid

pytestmark = pytest.mark.usefixtures("command", "programs")


@pytest.fixture
def programs(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    """Puts the build under test on PATH, whether or not it is installed."""
    folder = tmp_path / "bin"
    folder.mkdir()
    for name, start in {"pellucid": ["-m", "pellucid"], "pellucid-opt": [str(ROOT / "bin/pellucid-opt")]}.items():
        (folder / name).write_text(f'#!/bin/sh\nexec {shlex.join([sys.executable, *start])} "$@"\n')
        (folder / name).chmod(0o755)
    monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{Path(sys.executable).parent}", prepend=os.pathsep)


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("pellucid expl", ["explain"]),
        ("pellucid opt -O --merge-b", ["--merge-blocks"]),
        ("pellucid-opt --target-e", ["--target-env="]),
        ("pellucid-opt --target-env=vulkan1.1", ["vulkan1.1", "vulkan1.1spv1.4"]),
        ("pellucid-opt --debug-info=", ["full", "lines", "names", "none"]),
        ("pellucid explain --source-", ["--source-dir"]),
        ("pellucid as --pre", ["--preserve-numeric-ids"]),
        ("pellucid opt in", []),
    ],
)
def test_bash_completion(line: str, expected: list[str]) -> None:
    typing = "COMP_LINE=$1 COMP_POINT=${#1} COMP_WORDS=($1) COMP_CWORD=$((${#COMP_WORDS[@]} - 1))"
    script = run_pellucid("completion", "bash").stdout.decode() + typing + '; _pellucid; echo "${COMPREPLY[@]}"'
    result = subprocess.run(["bash", "-c", script, "bash", line], capture_output=True, text=True, check=True)
    assert sorted(set(result.stdout.split())) == expected

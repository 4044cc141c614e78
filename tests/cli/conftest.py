import os
from pathlib import Path

import pytest

from support.commands import Command, compile_case


@pytest.fixture
def command(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capfd: pytest.CaptureFixture[str]) -> Command:
    """Works in an empty folder with `in.spv` in it."""
    (tmp_path / "in.spv").write_bytes(compile_case("inlined_twice.comp"))
    if "PYTHONPATH" in os.environ:
        folders = filter(None, os.environ["PYTHONPATH"].split(os.pathsep))
        monkeypatch.setenv("PYTHONPATH", os.pathsep.join(map(os.path.abspath, folders)))
    monkeypatch.chdir(tmp_path)
    return Command(capfd)

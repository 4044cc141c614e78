import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

import pellucid
from pellucid.version import VERSION
from support.tools import ROOT, dxc_library, find_tool

# The library has no program of its own. This one knows -Fo, and a source that comes just before it.
DXC = """#!/bin/bash
words=("$@")
for at in "${{!words[@]}}"; do
    [[ ${{words[at]}} == -Fo ]] && output=${{words[at + 1]}}
    [[ ${{words[at]}} == *.hlsl ]] && source=${{words[at]}}
done
{program} "$@" < "$source" > "$output.part" && mv "$output.part" "$output" || {{ rm "$output.part"; exit 5; }}
"""


@pytest.fixture(scope="session")
def programs(tmp_path_factory: pytest.TempPathFactory) -> Path:
    """The native launchers in front of the build under test, whether or not it is installed, and a `dxc`."""
    folder = tmp_path_factory.mktemp("bin")
    for name, macros in {"pellucid": [], "pellucid-opt": ['-DCOMMAND="opt"']}.items():
        source = ROOT / "launcher/launcher.c"
        command = ["cc", "-Wall", "-Werror", f'-DVERSION="{VERSION}"', *macros, source, "-o", folder / name]
        subprocess.run(command, check=True)
    start = shlex.join([sys.executable, str(ROOT / "bin/pellucid-python")])
    scripts = {
        "pellucid-python": f'#!/bin/sh\necho "$1" >> "${{PYTHON_STARTS:-/dev/null}}"\nexec {start} "$@"\n',
        "dxc": DXC.format(program=shlex.join([sys.executable, str(ROOT / "tests/support/dxc.py"), str(dxc_library())])),
    }
    for name, text in scripts.items():
        (folder / name).write_text(text)
        (folder / name).chmod(0o755)
    return folder


@pytest.fixture(autouse=True)
def _build_folder(programs: Path, tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    tools = [programs, Path(sys.executable).parent, Path(find_tool("glslc")).parent, Path(find_tool("slangc")).parent]
    monkeypatch.setenv("PATH", os.pathsep.join(map(str, tools)), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(Path(pellucid.__file__).resolve().parents[1]))
    monkeypatch.delenv("PELLUCID_SERVER", raising=False)
    (tmp_path / "work").mkdir()
    monkeypatch.chdir(tmp_path / "work")

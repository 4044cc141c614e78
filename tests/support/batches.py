"""Folders of modules, and `pellucid` processes in which something goes wrong at a chosen moment."""

import os
import subprocess
import sys
import textwrap
from functools import cache
from pathlib import Path

from support.tools import TIMEOUT_SECONDS, compile_source

SHADER = """#version 450
layout(binding = 1) buffer Output { uint words[]; };
uint twice(uint x) { return x + x; }
void main() { words[0] = twice(words[1]); }
"""


@cache
def small_module() -> bytes:
    return compile_source(SHADER, flags=["-gVS"])


def variant(number: int) -> bytes:
    """A module of its own for each number. They differ in the header's generator word."""
    module = small_module()
    return module[:8] + number.to_bytes(2, "little") + module[10:]


def variants(count: int) -> dict[str, bytes]:
    return {f"group{number % 3}/{number}.spv": variant(number) for number in range(count)}


def write_tree(root: Path, files: dict[str, bytes]) -> Path:
    for name, data in files.items():
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).write_bytes(data)
    return root


def read_tree(root: Path) -> dict[str, bytes]:
    """Every file, hidden ones included."""
    return {path.relative_to(root).as_posix(): path.read_bytes() for path in root.rglob("*") if path.is_file()}


def run_with_hook(folder: Path, hook: str, *arguments: str | Path) -> subprocess.CompletedProcess[bytes]:
    """Run `pellucid` in a process group of its own. In it and its workers, `hook` is the body of an audit hook."""
    source = (
        "import os, signal, sys, time\n"
        "def hook(event, arguments):\n"
        "    path = str(arguments[0]) if arguments and event in ('open', 'os.rename') else ''\n"
        f"{textwrap.indent(textwrap.dedent(hook), '    ')}\n"
        "sys.addaudithook(hook)\n"
    )
    write_tree(folder / "hook", {"sitecustomize.py": source.encode()})
    search_path = os.pathsep.join(filter(None, [str(folder / "hook"), os.environ.get("PYTHONPATH")]))
    return subprocess.run(
        [sys.executable, "-m", "pellucid", *map(str, arguments)],
        capture_output=True,
        env=os.environ | {"PYTHONPATH": search_path},
        start_new_session=True,
        timeout=TIMEOUT_SECONDS,
    )

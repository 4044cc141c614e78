"""Installs the last commit in each way that users do, and runs the main job from outside the checkout.

Every installation must write the same bytes. Pythons come from conda-forge, unless a path to one is given.
"""

import argparse
import asyncio
import itertools
import os
import subprocess
import sys
import tempfile
import time
import tomllib
from pathlib import Path

import rattler

ROOT = Path(__file__).resolve().parent.parent
sys.path.insert(0, str(ROOT / "tests"))

from support.shaders import PROGRAMS, compile_shader  # noqa: E402
from support.tools import validate  # noqa: E402

SOURCES = ["wheel", "sdist", "git"]
BUILDS = ["interpreted", "compiled"]
CLASSIFIER = "Programming Language :: Python :: 3."
USE_THE_API = """
import importlib.resources, pathlib, sys, pellucid
assert (importlib.resources.files(pellucid) / "py.typed").is_file()
sys.stdout.buffer.write(pellucid.optimize(pathlib.Path(sys.argv[1]).read_bytes()))
"""


def run(*command: str | Path, folder: Path, data: bytes = b"", **variables: str) -> bytes:
    """Nothing of the caller's may point at the checkout, or decide whether to compile."""
    inherited = {name: value for name, value in os.environ.items() if name not in ("PYTHONPATH", "PELLUCID_COMPILE")}
    result = subprocess.run(command, cwd=folder, input=data, capture_output=True, env=inherited | variables)
    if result.returncode:
        sys.exit(f"failed: {' '.join(map(str, command))}\n{(result.stdout + result.stderr).decode(errors='replace')}")
    return result.stdout


def oldest_and_newest_python() -> list[str]:
    classifiers = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]["classifiers"]
    minors = [int(line.removeprefix(CLASSIFIER)) for line in classifiers if line.startswith(CLASSIFIER)]
    return [f"3.{min(minors)}", f"3.{max(minors)}"]


async def fetch_python(version: str, prefix: Path) -> Path:
    wanted = [f"python {version}.*"]
    records = await rattler.solve(["conda-forge"], wanted, virtual_packages=rattler.VirtualPackage.detect())
    await rattler.install(records, prefix, show_progress=False)
    return prefix / "bin/python"


def install(python: Path, source: str, build: str, clone: Path, folder: Path) -> Path:
    """Return the `bin` folder of a new virtual environment. The build is decided by whether a C compiler works."""
    variables = {"PIP_NO_CACHE_DIR": "1"} | ({"CC": str(folder / "no-compiler")} if build == "interpreted" else {})
    (sdist,) = clone.glob("dist/*.tar.gz")
    run(python, "-m", "venv", "venv", folder=folder)
    package: str | Path = f"git+{clone.as_uri()}" if source == "git" else sdist
    if source == "wheel":
        # Built in another environment, so that a path which leaks into the wheel is found out.
        with tempfile.TemporaryDirectory() as builder:
            run(python, "-m", "venv", builder, folder=folder)
            run(f"{builder}/bin/python", "-m", "pip", "wheel", "--no-deps", sdist, folder=folder, **variables)
        (package,) = folder.glob("*.whl")
    run(folder / "venv/bin/python", "-m", "pip", "install", package, folder=folder, **variables)
    return folder / "venv/bin"


def exercise(commands: Path, build: str, shaders: Path, folder: Path) -> dict[str, bytes]:
    """Use each part that depends on the packaging, and return the optimized shaders."""
    version = run(commands / "pellucid", "--version", folder=folder).decode()
    assert f"({build})" in version, f"expected a {build} build, but got {version}"
    run(commands / "pellucid", "opt", "-O", shaders, "--out-dir", "out", folder=folder)
    outputs = {path.name: path.read_bytes() for path in (folder / "out").iterdir()}
    assert len(outputs) == len(PROGRAMS)
    shader = min(shaders.iterdir())
    output = outputs[shader.name]
    assert run(commands / "pellucid-opt", "-O", shader, "-o", "-", folder=folder) == output
    assert run(commands / "python", "-c", USE_THE_API, shader, folder=folder) == output
    assert b"OpEntryPoint" in run(commands / "pellucid", "dis", "-", folder=folder, data=output)
    for module in outputs.values():
        validate(module)
    return outputs


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--python", nargs="+", default=oldest_and_newest_python(), metavar="VERSION_OR_PATH")
    parser.add_argument("--source", nargs="+", default=SOURCES, choices=SOURCES)
    parser.add_argument("--build", nargs="+", default=BUILDS, choices=BUILDS)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        clone, shaders = scratch / "clone", scratch / "shaders"
        run("git", "clone", ROOT, clone, folder=scratch)
        run(sys.executable, "-m", "build", "--sdist", folder=clone)
        shaders.mkdir()
        for program in PROGRAMS:
            (shaders / f"{program.stem}.spv").write_bytes(compile_shader(program))
        first: dict[str, bytes] = {}
        for wanted in options.python:
            python = (
                Path(wanted).absolute() if os.sep in wanted else asyncio.run(fetch_python(wanted, scratch / wanted))
            )
            title = run(python, "--version", folder=scratch).decode().strip()
            for build, source in itertools.product(options.build, options.source):
                start = time.monotonic()
                folder = Path(tempfile.mkdtemp(dir=scratch))
                outputs = exercise(install(python, source, build, clone, folder), build, shaders, folder)
                first = first or outputs
                assert outputs == first, f"{title}, {build}, from {source}: the outputs differ from the first ones"
                print(f"ok  {title}, {build}, from {source} ({time.monotonic() - start:.0f} s)", flush=True)


if __name__ == "__main__":
    main()

"""Compiles the optimizer with mypyc, or leaves it interpreted where there is no C compiler.

PELLUCID_COMPILE=0 skips compilation. PELLUCID_COMPILE=1 makes a missing compiler an error.
"""

import os
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from distutils.command.build_scripts import build_scripts  # Setuptools supplies this.
from pathlib import Path
from typing import Any

from setuptools import Distribution, Extension, setup
from setuptools.command.build_ext import build_ext
from setuptools.errors import BaseError, CCompilerError

PACKAGE = Path("src/pellucid")
# All that a run of the optimizer can reach. A folder stands for every file under it.
COMPILED = [
    "spirv", "ir", "semantics", "analysis", "editing", "debuginfo", "binary", "passes", "portable", "pipeline",
    "cli/opt.py", "cli/files.py", "cli/inputs.py", "cli/packages.py", "files.py", "programs.py", "version.py",
]  # fmt: skip
# The files of the extension call one another directly, and the loader has few symbols to look up.
UNIX_OPTIONS = ["-fvisibility=hidden", "-fno-plt"]
LAUNCHERS = {"pellucid": [], "pellucid-opt": [("COMMAND", '"opt"')]}
LONGEST_SHEBANG = 120


class ParallelBuild(build_ext):
    """Spreads the files of one extension over the cores. Setuptools only does that with whole extensions."""

    def build_extensions(self) -> None:
        if self.compiler.compiler_type != "unix":
            super().build_extensions()
            return
        for extension in self.extensions:
            extension.extra_compile_args = [*extension.extra_compile_args, *UNIX_OPTIONS]
        compile_files = self.compiler.compile
        self.parallel = os.cpu_count()
        with ThreadPoolExecutor(self.parallel) as pool:

            def compile_each(sources: list[str], **options: Any) -> list[str]:
                largest_first = sorted(sources, key=os.path.getsize, reverse=True)
                return list(pool.map(lambda source: compile_files([source], **options)[0], largest_first))

            self.compiler.compile = compile_each
            super().build_extensions()
            self.compiler.compile = compile_files


class BuildLaunchers(build_scripts):
    """Puts the native launchers beside the script that they start."""

    def run(self) -> None:
        super().run()
        self.run_command("build_ext")
        compiler = self.get_finalized_command("build_ext").compiler
        for name, macros in LAUNCHERS.items():
            with tempfile.TemporaryDirectory() as folder:
                version = ("VERSION", f'"{self.distribution.get_version()}"')
                objects = compiler.compile(["launcher/launcher.c"], output_dir=folder, macros=[version, *macros])
                # The compiler's own way to link would add Python's library folders.
                subprocess.run(
                    [*compiler.linker_exe, *architectures(), *objects, "-o", Path(self.build_dir, name)], check=True
                )


def architectures() -> list[str]:
    """Those of a macOS build."""
    return os.environ.get("ARCHFLAGS", "").split()


def can_build_extensions() -> bool:
    """Try it: a compiler on PATH is no use without Python's headers or a linker."""
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "probe.c")
        source.write_text("#include <Python.h>\nPyMODINIT_FUNC PyInit_probe(void) { return NULL; }\n")
        command = build_ext(Distribution({"ext_modules": [Extension("probe", [str(source)])]}))
        command.build_lib = command.build_temp = folder
        try:
            command.ensure_finalized()
            command.run()
        except (BaseError, CCompilerError, OSError):
            return False
    return True


def files_to_compile() -> list[Path]:
    places = [PACKAGE / name for name in COMPILED]
    return [file for place in places for file in (place.rglob("*.py") if place.is_dir() else [place])]


def wants_compiling() -> bool:
    wanted = os.environ.get("PELLUCID_COMPILE")
    # An editable install would leave binaries in src/ that hide every later edit.
    if wanted == "0" or "editable_wheel" in sys.argv:
        return False
    if wanted != "1" and not can_build_extensions():
        print("pellucid: no working C compiler, so the same source will run interpreted and slower", file=sys.stderr)
        return False
    return True


def extensions() -> list[Extension]:
    # These commands only describe the package, and generating C takes most of a minute.
    if {"egg_info", "dist_info", "sdist"} & set(sys.argv) or not wants_compiling():
        return []

    from mypyc.build import mypycify

    paths = sorted(str(file) for file in files_to_compile())
    # Neither mypy's strict checks nor a newer C compiler's warnings are a reason to fail an installation.
    modules = mypycify(
        ["--config-file=", *paths], opt_level="2", debug_level="0", multi_file=True, group_name="pellucid_native"
    )
    for module in modules:
        module.extra_compile_args = [flag for flag in module.extra_compile_args if flag != "-Werror"]
    return modules


def commands(is_compiled: bool) -> dict[str, Any]:
    """The wrapper that pip writes for an entry point may import `re`, which costs as much as a small shader.

    A plain script does not, but it needs a system with `#!` lines and an interpreter path that fits in one.
    """
    classes: dict[str, type] = {"build_ext": ParallelBuild}
    if os.name != "posix" or " " in sys.executable or len(sys.executable) > LONGEST_SHEBANG:
        entry_points = ["pellucid = pellucid.cli.main:main", "pellucid-opt = pellucid.cli.opt:run"]
        return {"entry_points": {"console_scripts": entry_points}, "cmdclass": classes}
    if is_compiled:
        return {"scripts": ["bin/pellucid-python"], "cmdclass": classes | {"build_scripts": BuildLaunchers}}
    return {"scripts": ["bin/pellucid", "bin/pellucid-opt"], "cmdclass": classes}


modules = extensions()
setup(ext_modules=modules, **commands(bool(modules)))

"""The reference tools: compilers, assembler, disassembler and validator. A missing one fails the test."""

import os
import re
import shutil
import struct
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from functools import cache
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
DEFAULT_ENVIRONMENT = "spv1.3"
TIMEOUT_SECONDS = 300
GLSL_SUFFIXES = {
    ".vert", ".tesc", ".tese", ".geom", ".frag", ".comp", ".task", ".mesh",
    ".rgen", ".rint", ".rahit", ".rchit", ".rmiss", ".rcall",
}  # fmt: skip
SOURCE_SUFFIXES = GLSL_SUFFIXES | {".spvasm", ".hlsl", ".slang"}


class ToolError(AssertionError):
    """A tool is missing, or it refused its input."""


def prefixes() -> list[Path]:
    """The folders that may hold `bin/spirv-val` and lavapipe, best first."""
    other = os.environ.get("PELLUCID_TOOLS")
    return [ROOT / ".tools", *([Path(other)] if other else [])]


@cache
def find_tool(name: str) -> str:
    folders = [str(prefix / folder) for prefix in prefixes() for folder in ("bin", "node/bin")]
    found = shutil.which(name, path=os.pathsep.join([*folders, *os.get_exec_path()]))
    if found is None:
        raise ToolError(f"{name} is neither in .tools nor on PATH; run `make tools`")
    return found


def prefer_own_validator() -> None:
    """pellucid takes the first spirv-val on PATH, and a system's own may be years older than the compilers here."""
    os.environ["PATH"] = os.pathsep.join([str(Path(find_tool("spirv-val")).parent), *os.get_exec_path()])


def run_tool(name: str, *arguments: str | Path, data: bytes = b"", folder: Path | None = None) -> bytes:
    """Run a tool with `data` as its standard input, and return its standard output."""
    command = [find_tool(name), *map(str, arguments)]
    result = subprocess.run(command, input=data, capture_output=True, cwd=folder, timeout=TIMEOUT_SECONDS)
    if result.returncode != 0:
        said = (result.stderr or result.stdout).decode(errors="replace")
        raise ToolError(f"{name} {' '.join(command[1:])} ended with status {result.returncode}:\n{said}")
    return result.stdout


def run_pellucid(*arguments: str | Path, data: bytes = b"") -> subprocess.CompletedProcess[bytes]:
    """Run the `pellucid` command of the build under test in a process of its own."""
    command = [sys.executable, "-m", "pellucid", *map(str, arguments)]
    return subprocess.run(command, input=data, capture_output=True, timeout=TIMEOUT_SECONDS)


def assemble(text: str, environment: str = DEFAULT_ENVIRONMENT, flags: Sequence[str] = ()) -> bytes:
    return run_tool("spirv-as", "--target-env", environment, *flags, "-", "-o", "-", data=text.encode())


def disassemble(module: bytes, *flags: str) -> str:
    return run_tool("spirv-dis", *flags, "-", data=module).decode(errors="replace")


def with_source_names(module: bytes, text: str) -> bytes:
    """For spirv-dis alone: names each id as `text` does. spirv-as numbers ids in the order that it meets them."""
    code = re.sub(r'"[^"]*"|;.*', "", text)
    code = re.sub(r"(%\w+) = (Op(?!Type)\w+ %\w+)", r"\2 \1", code)  # A result comes after its type.
    names = b""
    for number, name in enumerate(dict.fromkeys(re.findall(r"%(\w+)", code)), 1):
        padded = name.encode().ljust(len(name) // 4 * 4 + 4, b"\0")
        names += struct.pack("<HHI", 5, 2 + len(padded) // 4, number) + padded
    return module[:20] + names + module[20:]


def validate(module: bytes, environment: str | None = None, flags: Sequence[str] = ()) -> None:
    """Fail unless spirv-val accepts the module, by default under the rules of its own SPIR-V version."""
    run_tool("spirv-val", "--target-env", environment or f"spv{module[6]}.{module[5]}", *flags, "-", data=module)


def dxc_library() -> Path:
    libraries = [path for prefix in prefixes() if (path := prefix / "lib/libdxcompiler.so").exists()]
    if not libraries:
        raise ToolError("DXC is neither in .tools nor in $PELLUCID_TOOLS; run `make test`")
    return libraries[0]


def compile_with_dxc(
    text: str, flags: Sequence[str], environment: str | None = None, name: str = "shader.hlsl"
) -> bytes:
    """DXC's output before its own legalization. It is a compute shader unless `flags` has a -T."""
    options = ["-spirv", "-fcgl", "-Vd", f"-fspv-target-env={environment or 'vulkan1.1'}"]
    options += [] if "-T" in flags else ["-T", "cs_6_0"]
    with tempfile.TemporaryDirectory() as folder:
        Path(folder, name).write_text(text, encoding="utf-8")  # Debug info takes the source from the file.
        program = [Path(__file__).with_name("dxc.py"), dxc_library()]
        return run_tool(sys.executable, *program, name, *options, *flags, data=text.encode(), folder=Path(folder))


def compile_file(path: Path, flags: Sequence[str] = (), environment: str | None = None) -> bytes:
    """Turn assembly, GLSL, HLSL or Slang into a binary. HLSL and Slang are compute shaders unless `flags` differ.

    HLSL goes to glslang, or to DXC if the first flag is `dxc`.
    """
    if flags and flags[0] == "dxc":
        return compile_with_dxc(path.read_text(encoding="utf-8"), flags[1:], environment, path.name)
    if path.suffix == ".spvasm":
        text = path.read_text(encoding="utf-8")
        version = re.search(r"^; Version: (1\.\d)", text, re.MULTILINE)
        return assemble(text, environment or (f"spv{version[1]}" if version else DEFAULT_ENVIRONMENT), flags)
    if path.suffix == ".slang":
        tool, options = "slangc", ["-target", "spirv", "-O0", "-entry", "main"]
        options += [] if "-stage" in flags else ["-stage", "compute"]
    else:
        environment = environment or ("vulkan1.0" if path.suffix == ".comp" else "vulkan1.2")
        tool, options = "glslang", ["-V", "--target-env", environment.replace("spv", "spirv")]
        if path.suffix == ".hlsl":
            # Without -Od, glslang would run spirv-opt on the result.
            options += ["-D", "-Od", "-e", "main", *([] if "-S" in flags else ["-S", "comp"])]
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "output.spv")
        # The bare file name keeps the place of the checkout out of the debug info.
        run_tool(tool, path.name, *options, *flags, "-o", output, folder=path.parent)
        return output.read_bytes()


def compile_source(
    text: str, suffix: str = ".comp", flags: Sequence[str] = (), environment: str | None = None
) -> bytes:
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, f"shader{suffix}")
        path.write_text(text, encoding="utf-8")
        return compile_file(path, flags, environment)

"""Real shaders from each front end: Sascha Willems' Vulkan samples (MIT), which exist in GLSL, HLSL and Slang."""

import subprocess
import sys
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from support.tools import ROOT, ToolError, compile_with_dxc, run_tool

REPOSITORY = "https://github.com/SaschaWillems/Vulkan"
COMMIT = "9c8e787f96af0ea3a22791d8f70edb96246efe6c"
PROFILES = {".vert": "vs_6_1", ".frag": "ps_6_4", ".comp": "cs_6_1"}


@dataclass(frozen=True)
class ShaderSet:
    name: str
    modules: list[bytes]
    flags: list[str]  # Before -O.


def fetch_samples(repository: str) -> Path | None:
    """Only the sources of the shaders are fetched, and only once."""
    folder = ROOT / "build/samples"
    steps = [
        ["init", "-q"],
        ["sparse-checkout", "set", "--no-cone", "/shaders/", "!*.spv"],
        ["fetch", "-q", "--depth=1", "--filter=blob:none", "--", repository, COMMIT],
        ["checkout", "-q", COMMIT],
    ]
    folder.mkdir(parents=True, exist_ok=True)
    if (folder / "shaders").exists() or all(
        subprocess.run(["git", *step], cwd=folder).returncode == 0 for step in steps
    ):
        return folder / "shaders"
    print(f"Cannot fetch {repository}, so its shaders are left out. --samples names a copy.", file=sys.stderr)
    return None


def sample_sets(shaders: Path, stride: int) -> list[ShaderSet]:
    """Every `stride`th shader of each language, without debug info, as that project builds them."""

    def sources(language: str, suffixes: Iterable[str]) -> list[Path]:
        return sorted(path for path in (shaders / language).rglob("*") if path.suffix in suffixes)[::stride]

    return [
        ShaderSet("Vulkan samples, glslang", _compiled(_with_glslang, sources("glsl", PROFILES)), []),
        ShaderSet("Vulkan samples, DXC", _compiled(_with_dxc, sources("hlsl", PROFILES)), ["--legalize-hlsl"]),
        ShaderSet("Vulkan samples, Slang", _compiled(_with_slang, sources("slang", [".slang"])), []),
    ]


def folder_set(folder: Path) -> ShaderSet:
    return ShaderSet(folder.name, [path.read_bytes() for path in sorted(folder.rglob("*.spv"))], [])


def _compiled(compile_one: Callable[[Path], bytes], sources: list[Path]) -> list[bytes]:
    """A few need options of their own, or are only parts of others."""
    modules = []
    for source in sources:
        try:
            modules.append(compile_one(source))
        except ToolError:
            print(f"Left out, since it does not compile alone: {source}", file=sys.stderr)
    return modules


def _with_glslang(source: Path) -> bytes:
    return run_tool("glslang", "--quiet", "-V", source, "-o", "/dev/stdout")


def _with_dxc(source: Path) -> bytes:
    return compile_with_dxc(source.read_text(encoding="utf-8", errors="replace"), ["-T", PROFILES[source.suffix]])


def _with_slang(source: Path) -> bytes:
    return run_tool("slangc", source, "-O0", "-profile", "spirv_1_4", "-target", "spirv", "-o", "-")

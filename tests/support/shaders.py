"""The whole shaders in the repository, and their binaries."""

from functools import cache
from pathlib import Path

from support.tools import ROOT, SOURCE_SUFFIXES, compile_file


def sources_under(folder: Path) -> list[Path]:
    return sorted(path for path in folder.rglob("*") if path.suffix in SOURCE_SUFFIXES)


PROGRAMS = sources_under(ROOT / "examples/programs")
RUNNABLE_SHADERS = PROGRAMS + sources_under(ROOT / "tests/shaders/cases")
ALL_SHADERS = RUNNABLE_SHADERS + sources_under(ROOT / "tests/shaders/shapes")


def shader_name(path: Path) -> str:
    return f"{path.parent.name}/{path.name}"


@cache
def compile_shader(path: Path, debug_info: bool = True) -> bytes:
    if not debug_info or path.suffix == ".spvasm":
        return compile_file(path)
    return compile_file(path, ["-g2" if path.suffix == ".slang" else "-gVS"])

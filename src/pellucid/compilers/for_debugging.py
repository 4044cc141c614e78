"""Compiles a source file as a debugger wants it: with full debug info, and without the front end's own optimizer."""

import re
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from pellucid.compilers.glslang import STAGES
from pellucid.errors import PellucidError, UsageError
from pellucid.files import read_file
from pellucid.programs import find_sdk_program
from pellucid.spirv.words import has_magic_number

# The name of each stage in Slang and its profile in DXC, by its name in glslang.
_STAGES = {
    "vert": ("vertex", "vs"), "tesc": ("hull", "hs"), "tese": ("domain", "ds"), "geom": ("geometry", "gs"),
    "frag": ("fragment", "ps"), "comp": ("compute", "cs"), "mesh": ("mesh", "ms"), "task": ("amplification", "as"),
    "rgen": ("raygeneration", "lib"), "rint": ("intersection", "lib"), "rahit": ("anyhit", "lib"),
    "rchit": ("closesthit", "lib"), "rmiss": ("miss", "lib"), "rcall": ("callable", "lib"),
}  # fmt: skip
_SPELLINGS = {"pixel": "frag", "fs": "frag", "geometry": "geom"} | {
    word: stage for stage, words in _STAGES.items() for word in (stage, *words) if word != "lib"
}
_SIGNS = {"comp": r"numthreads|local_size_", "frag": r"SV_Target|gl_FragCoord", "vert": r"SV_Position|gl_Position"}
_SUFFIXES = {*STAGES, "glsl", "hlsl", "slang"}
_SECONDS = 300


class Compiled(NamedTuple):
    module: bytes
    is_hlsl: bool  # Whether it must be legalized before it is optimized.
    warnings: str


def is_source(path: str) -> bool:
    """A module may be named after its stage too."""
    is_named_so = Path(path).suffix[1:].lower() in _SUFFIXES
    return is_named_so and not (Path(path).is_file() and has_magic_number(_content_of(path)))


def _content_of(path: str) -> bytes:
    try:
        return read_file(path)
    except OSError as error:
        raise PellucidError(f"cannot read {path}: {error.strerror}") from None


def compile_for_debugging(path: str, entry: str, stage: str, arguments: list[str]) -> Compiled:
    """`entry` and `stage` may be empty. `arguments` go to the front end."""
    text = _content_of(path).decode(errors="replace")
    language, source = Path(path).suffix[1:].lower(), str(Path(path).absolute())
    if language == "slang":
        command = [_find("slangc"), source, "-target", "spirv", "-g2", "-O0"]
        is_marked = re.search(r"\[\s*shader\s*\(", text)
        command += ["-entry", entry or "main", "-fvk-use-entrypoint-name"] if entry or not is_marked else []
        command += ["-stage", _STAGES[_stage(path, text, stage)][0]] if not is_marked else []
        return _compile([[*command, *arguments, "-o"]], is_hlsl=False)
    stage = _stage(path, text, stage)
    if language == "hlsl":
        command = [_find("dxc"), source, "-spirv", "-fcgl", "-Vd", "-fspv-debug=vulkan-with-source"]
        command += [] if any(word.startswith("-T") for word in arguments) else ["-T", f"{_STAGES[stage][1]}_6_6"]
        command += ["-E", entry] if entry else []
        newer, output = ["-fspv-target-env=vulkan1.3"], "-Fo"
    else:
        command = [_find("glslang", "glslangValidator"), source, "-V", "-gVS", "--quiet", "-S", stage]
        newer, output = ["--target-env", "vulkan1.3"], "-o"
    # The front end's default is what the shader most likely ships with, but subgroups and rays need more.
    targets = [[]] if any("target-env" in word for word in arguments) else [[], newer]
    return _compile([[*command, *target, *arguments, output] for target in targets], is_hlsl=language == "hlsl")


def _stage(path: str, text: str, given: str) -> str:
    if given and given.lower() not in _SPELLINGS:
        raise UsageError(f"there is no stage `{given}`", advice=f"The stages are: {', '.join(_STAGES)}.")
    words = [given, *Path(path).name.split(".")[:0:-1], *re.findall(r'shader(?:_stage)?\s*\(\s*"?(\w+)', text)]
    found = [_SPELLINGS[word.lower()] for word in words if word.lower() in _SPELLINGS]
    found += [stage for stage, sign in _SIGNS.items() if re.search(sign, text, re.IGNORECASE)]
    if not found:
        raise UsageError(f"nothing says which stage {path} is for", advice="Give `stage`, such as `frag` or `comp`.")
    return found[0]


def _find(*names: str) -> str:
    for path in filter(None, map(find_sdk_program, names)):
        return path
    advice = "Install it, or compile the shader yourself with debug info and give the .spv file."
    raise PellucidError(f"{names[0]} is neither on PATH nor in $VULKAN_SDK", advice=advice)


def _compile(commands: list[list[str]], is_hlsl: bool) -> Compiled:
    """With the first command that works. Each ends in the option that names the output."""
    with tempfile.TemporaryDirectory(prefix="pellucid-") as scratch:
        output, name = Path(scratch, "module.spv"), Path(commands[0][0]).name
        for command in commands:
            try:
                ended = subprocess.run([*command, output], input=b"", capture_output=True, timeout=_SECONDS)
            except (OSError, ValueError, subprocess.TimeoutExpired) as error:
                raise PellucidError(f"cannot run {name}: {error}") from None
            said = (ended.stdout + ended.stderr).decode(errors="replace").strip()
            if ended.returncode == 0 and output.exists():
                return Compiled(output.read_bytes(), is_hlsl, said)
    raise PellucidError(f"{name} could not compile the shader", advice=said)

"""The CMake module, with Ninja."""

import os
import re
import subprocess
from pathlib import Path

from support.tools import ROOT, disassemble, validate

PROJECT = """
cmake_minimum_required(VERSION 3.21)
project(game LANGUAGES NONE)
find_package(Pellucid REQUIRED)
add_custom_target(game ALL)
pellucid_add_shaders(game SOURCES "sky/my day.comp" sea/day.comp OPTIONS -Os)
pellucid_add_shaders(game SOURCES fog.comp COMPILER glslc OPTIONS -O)
pellucid_add_shaders(others SOURCES rain.slang OUTPUT_DIRECTORY weather)
"""
GLSL = """#version 450
#extension GL_GOOGLE_include_directive : require
#include "{}"
layout(binding = 0) buffer Data {{ uint word; }};
void main() {{ word = answer(); }}
"""
FILES = {
    "CMakeLists.txt": PROJECT,
    "sky/my day.comp": GLSL.format("../one.h"),
    "sea/day.comp": GLSL.format("../two.h"),
    "fog.comp": GLSL.format("one.h"),
    "rain.slang": '#include "one.h"\nRWStructuredBuffer<uint> words;\n'
    '[shader("compute")] [numthreads(1, 1, 1)] void main() { words[0] = answer(); }\n',
    "one.h": "uint answer() { return 41u; }\n",
    "two.h": "uint answer() { return 7u; }\n",
}


def build() -> list[str]:
    """Gives the shaders that were built."""
    result = subprocess.run(["pellucid", "serve", "--", "ninja", "-C", "out"], capture_output=True, text=True)
    assert result.returncode == 0, result.stdout
    return sorted(re.findall(r"Building shader (.*)", result.stdout))


def test_only_what_an_include_reaches_is_built_again() -> None:
    for name, text in FILES.items():
        Path(name).parent.mkdir(exist_ok=True)
        Path(name).write_text(text)
    folder = subprocess.check_output(["pellucid", "cmake-dir"], text=True).strip()
    launcher = subprocess.check_output(["sh", "-c", "command -v pellucid"], text=True).strip()
    options = [f"-DPellucid_DIR={folder}", f"-DPELLUCID_EXECUTABLE={launcher}"]
    subprocess.run(["cmake", "-GNinja", "-B", "out", *options], check=True)
    assert build() == ["day.comp", "fog.comp", "my day.comp", "rain.slang"]
    assert build() == []
    Path("one.h").write_text("uint answer() { return 42u; }\n")
    os.utime("one.h", (0, Path("out/.ninja_log").stat().st_mtime + 1))
    assert build() == ["fog.comp", "my day.comp", "rain.slang"]
    for name in ["shaders/sky/my day.comp.spv", "shaders/fog.comp.spv", "weather/rain.slang.spv"]:
        assert re.search(r"OpStore %\w+ %uint_42", disassemble(Path("out", name).read_bytes()))


def test_example() -> None:
    subprocess.run(["cmake", "-S", ROOT / "examples/cmake", "-B", "my build"], check=True)
    subprocess.run(["cmake", "--build", "my build"], check=True)
    shipped, full = (Path(f"my build/shaders/sdf_raymarch.comp{suffix}.spv").read_bytes() for suffix in ("", ".debug"))
    validate(shipped, "vulkan1.2")
    assert "OpFunctionCall" not in disassemble(shipped)
    assert "DebugValue" in disassemble(full)

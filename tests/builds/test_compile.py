"""`pellucid compile`, in front of the real compilers."""

import os
import re
import shlex
import subprocess
from pathlib import Path

import pytest

from pellucid.cli.main import main
from pellucid.compilers.formats import dxc_header
from support.tools import assemble, disassemble, validate

SOURCES = {
    "twice.glsl": "float twice(float x) { return x + x; }\n",
    "a.frag": """#version 450
        #extension GL_GOOGLE_include_directive : require
        #include "twice.glsl"
        layout(location = 0) in float given;
        layout(location = 0) out float result;
        layout(binding = 3) uniform sampler2D unused;
        void main() { result = twice(given); }
    """,
    "b.vert": "#version 450\nvec4 zero() { return vec4(0); }\nvoid main() { gl_Position = zero(); }\n",
    "h.hlsl": """Texture2D maps[2]; SamplerState filtering; Texture2D unused;
        struct Material { Texture2D map; };
        float4 shade(Material material) { return material.map.Sample(filtering, 0); }
        float4 main(float4 idle : IDLE) : SV_Target { Material m; m.map = maps[1]; return shade(m); }
    """,
    "plain.hlsl": "Texture2D unused; float4 main(float4 idle : IDLE) : SV_Target { return 1; }\n",
    "layout.hlsl": "cbuffer Data { float a; float3x2 b; float c; }; float4 main() : SV_Target { return a + c; }\n",
    "pair.hlsl": """[[vk::combinedImageSampler]] [[vk::binding(2)]] Texture2D map;
        [[vk::combinedImageSampler]] [[vk::binding(2)]] SamplerState filtering;
        float4 main() : SV_Target { return map.Sample(filtering, 0); }
    """,
    "group.hlsl": """struct Group { Texture2D map; }; Group group; Texture2D maps[3];
        float4 main(uint index : INDEX) : SV_Target { return group.map.Load(0) + maps[index].Load(0); }
    """,
    "packed.hlsl": """struct Corner { float4 place : SV_Position; float a[2] : A; float2x2 m : M; };
        Corner vertex(float2 x : X, float y[3] : Y) { Corner c = {x.xyxy, y[0], y[2], x, -x}; return c; }
    """,
    "s.slang": """RWStructuredBuffer<uint> words; RWStructuredBuffer<uint> unused;
        uint twice(uint x) { return x * 2; }
        [shader("compute")] [numthreads(1, 1, 1)] void main() { words[0] = twice(words[1]); }
    """,
}
MODULE_WITH_TEXT = 'OpCapability Shader\nOpMemoryModel Logical GLSL450\n%text = OpString "{}"'


@pytest.fixture(autouse=True)
def _sources(_build_folder: None) -> None:
    for name, text in SOURCES.items():
        Path(name).write_text(text)


def outputs() -> dict[str, bytes]:
    """Takes away all that is no source."""
    found = {path.name: path.read_bytes() for path in Path().iterdir() if path.name not in SOURCES}
    for name in found:
        os.unlink(name)
    return found


def through_pellucid(command: str, *flags: str) -> dict[str, bytes]:
    assert main(["compile", *flags, "--", *shlex.split(command)]) == 0
    return outputs()


def alone(command: str) -> dict[str, bytes]:
    subprocess.run(shlex.split(command), check=True)
    return outputs()


def module_in(content: bytes) -> bytes:
    if content.startswith(b"; SPIR-V"):
        return assemble(content.decode(), "vulkan1.0")
    if content[0] == 3:
        return content
    return b"".join(int(digits, 16).to_bytes(len(digits) // 2, "little") for digits in re.findall(rb"0x(\w+)", content))


def outside_view(module: bytes) -> list[str]:
    """What an engine sees by reflection."""
    text = disassemble(module)
    places = re.findall(r"OpDecorate \S+ ((?:Binding|DescriptorSet|Location|Component|BuiltIn) \w+)", text)
    return sorted([*places, *re.findall(r"OpEntryPoint \w+|OpTypeSampler", text), f"names: {'OpName' in text}"])


@pytest.mark.parametrize(
    "command",
    [
        "glslang -V a.frag",
        "glslang -V -Os a.frag b.vert --depfile both.d",
        "glslang -V -O -g0 --target-env vulkan1.1 --target-env spirv1.4 --spirv-val a.frag -o 'a b.spv' --depfile a.d",
        "glslangValidator -V -Os a.frag --vn shader -o a.h",
        "glslang -G -Os b.vert -x -o b.inc",
        "glslang -V -D -e main -S frag h.hlsl -o h.spv",
        "glslc -O a.frag",
        "glslc -Os -g -fpreserve-bindings -MD a.frag -o 'a b.spv'",
        "glslc -O -c -MD a.frag b.vert",
        "glslc -O -S a.frag",
        "glslc -O -mfmt=c -MD -MF a.d -MT target a.frag -oa.inc",
        "glslc -O -fshader-stage=frag -c h.hlsl",
        "glslc -O --target-env=vulkan1.2 --target-spv=spv1.4 a.frag",
        "dxc -spirv -T ps_6_0 h.hlsl -Fo h.spv",
        "dxc -spirv -T ps_6_0 -Od -fspv-flatten-resource-arrays h.hlsl -Fo h.spv",
        "dxc -spirv -T ps_6_0 -fspv-preserve-bindings -Oconfig=--merge-blocks,-O h.hlsl -Fo h.spv",
        "dxc -spirv -T ps_6_0 -fspv-target-env=vulkan1.1spirv1.4 h.hlsl -Fo h.spv",
        "dxc -spirv -T ps_6_0 -O0 plain.hlsl -Fo h.spv",
        "dxc -spirv -T ps_6_0 -fvk-use-dx-layout layout.hlsl -Fo h.spv",
        "dxc -spirv -T ps_6_0 pair.hlsl -Fo h.spv",
        "dxc -spirv -T ps_6_0 group.hlsl -Fo h.spv",
        "dxc -spirv -T vs_6_0 -E vertex -pack-optimized packed.hlsl -Fo h.spv",
    ],
)
def test_same_files_messages_bindings_and_interface(command: str, capfd: pytest.CaptureFixture[str]) -> None:
    expected, said = alone(command), capfd.readouterr()
    actual = through_pellucid(command)
    assert capfd.readouterr() == said
    assert actual.keys() == expected.keys()
    for name, content in actual.items():
        if name.endswith(".d"):
            assert content == expected[name]
            continue
        module, reference = module_in(content), module_in(expected[name])
        validate(module, flags=["--skip-block-layout"])
        assert outside_view(module) == outside_view(reference)
        assert ("OpFunctionCall" in disassemble(module)) == ("OpFunctionCall" in disassemble(reference))
        if name.endswith((".h", ".inc")):
            assert re.sub(rb"0x.*0x\w+", b"", content, flags=re.S) == re.sub(
                rb"0x.*0x\w+", b"", expected[name], flags=re.S
            )


@pytest.mark.parametrize("style", ["", "-source-embed-style u8", "-source-embed-style u64"])
def test_slang(style: str) -> None:
    """This build of slangc has no optimizer to compare with."""
    command = f"slangc s.slang -target spirv -preserve-params {style} -o s.spv -depfile s.d"
    expected, actual = alone(f"{command} -O0"), through_pellucid(f"{command} -O2")
    assert actual.pop("s.d") == expected.pop("s.d")
    ((name, content),) = actual.items()
    size = int(re.search(rb"sizeInBytes = (\d+)", content)[1]) if style else len(content)
    module = module_in(content)[:size]
    validate(module, "vulkan1.2")
    assert "OpFunctionCall" not in disassemble(module)
    assert expected.keys() == {name}
    assert len(re.findall("Binding", disassemble(module))) == 2


def test_slang_separate_debug_info() -> None:
    made = through_pellucid("slangc s.slang -target spirv -g2 -separate-debug-info -o s.spv")
    assert "DebugValue" in disassemble(made["s.dbg.spv"])
    assert "DebugValue" not in disassemble(made["s.spv"])


def test_dxc_preserves_the_interface() -> None:
    """DXC 1.8 itself drops the input all the same."""
    made = through_pellucid("dxc -spirv -T ps_6_0 -fspv-preserve-interface h.hlsl -Fo h.spv")
    assert "%in_var_IDLE = OpVariable" in disassemble(made["h.spv"])


def test_dxc_header_and_listing() -> None:
    made = through_pellucid("dxc -spirv -T ps_6_0 h.hlsl /Fo h.spv -Fh h.h -Vn shader -Fch.txt")
    assert made["h.txt"].decode() == disassemble(made["h.spv"])
    assert array_in(made["h.h"]) == made["h.spv"]


def array_in(header: bytes) -> bytes:
    program = header + b"#include <stdio.h>\nint main(void) { return !fwrite(shader, sizeof shader, 1, stdout); }\n"
    subprocess.run(["cc", "-x", "c", "-", "-o", "../print"], input=program, check=True)
    return subprocess.run(["../print"], capture_output=True, check=True).stdout


def test_source_text_cannot_break_out_of_a_header() -> None:
    module = assemble(MODULE_WITH_TEXT.format("\n#endif\r#error escaped /* \\\\\n"))
    assert array_in(dxc_header("shader", module)) == module


@pytest.mark.parametrize(
    "command",
    [
        "glslang -V -gVS -Os a.frag -o a.spv",
        "slangc s.slang -g2 -o a.spv",
        "dxc -spirv -T ps_6_0 -fspv-debug=vulkan-with-source h.hlsl -Fo a.spv",
    ],
)
def test_debug_info_is_the_same_in_every_build(command: str) -> None:
    made = through_pellucid(command, "-Og")
    assert made == through_pellucid(command, "-Og")
    assert b"-fcgl" not in made["a.spv"]
    assert "DebugLine" in disassemble(made["a.spv"])


def test_invalid_module_that_built_before_gets_a_warning(capfd: pytest.CaptureFixture[str]) -> None:
    source = "#version 450\n#extension GL_EXT_spirv_intrinsics : require\n"
    Path("b.vert").write_text(source + "spirv_execution_mode(7);\nvoid main() {}\n")  # OriginUpperLeft
    assert through_pellucid("glslang -V b.vert").keys() == {"vert.spv"}
    assert "vert.spv: warning: spirv-val rejects what the compiler made" in capfd.readouterr().err
    assert main(["compile", "--validate", "--", "glslang", "-V", "b.vert"]) == 1
    assert outputs() == {}


def test_own_level_replaces_the_compilers() -> None:
    assert "OpFunctionCall" not in disassemble(through_pellucid("glslc a.frag", "-O")["a.spv"])


@pytest.mark.parametrize(
    "command", ["glslc -E a.frag", "glslang b.vert", "slangc s.slang -target hlsl -entry main -o s.out.hlsl"]
)
def test_command_without_spirv_runs_unchanged(command: str, capfd: pytest.CaptureFixture[str]) -> None:
    assert (alone(command), capfd.readouterr()) == (through_pellucid(command, "-O"), capfd.readouterr())


@pytest.mark.parametrize(
    ("command", "status", "message"),
    [
        ("-- glslang -V -Dgiven=( a.frag -o a.spv", 2, "ERROR"),
        ("-- glslang -V -Dgiven=( b.vert a.frag", 2, "ERROR"),
        ("-- dxc -spirv -T ps_6_0 -E none h.hlsl -Fo a.spv", 5, "missing entry point"),
        ("--keep-function=none -- glslang -V b.vert a.frag", 1, "no function named"),
        ("-- dxc -spirv -T ps_6_0 -Oconfig=--unheard-of h.hlsl -Fo a.spv", 1, "no flag --unheard-of"),
        ("-- glslang -H a.frag -o a.spv", 1, "cannot honour"),
        ("-- slangc s.slang -target spirv -o a.spv -target hlsl -o a.hlsl", 1, "cannot honour"),
        ("--split-debug=a.spv -- glslc a.frag", 1, "a file of its own"),
        ("-- cc a.c", 1, "no compiler that pellucid knows"),
        ("-- ./glslc a.frag", 1, "cannot run ./glslc"),
        ("glslc a.frag", 1, "must follow --"),
    ],
)
def test_failure_leaves_old_outputs(command: str, status: int, message: str, capfd: pytest.CaptureFixture[str]) -> None:
    old = {"a.spv": b"old", "vert.spv": b"older"}
    for name, content in old.items():
        Path(name).write_bytes(content)
    assert main(["compile", *command.split()]) == status
    assert message in "".join(capfd.readouterr())
    assert outputs() == old

"""Inputs by name, pictures, and `--size`."""

import json
import shlex
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from pellucid.cli import progress
from pellucid.cli.main import main
from support.tools import compile_source, compile_with_dxc

Call = Callable[[str], tuple[int, str]]

LIGHTS = """#version 450
layout(local_size_x = 2) in;
struct Light { vec3 color; float power; };
layout(binding = 0, std140) uniform Scene { layout(row_major) mat2 turn; Light lights[2]; int count; } scene;
layout(push_constant) uniform Push { float gain; int count; } push;
layout(binding = 1) readonly buffer Input { uint first; float src[]; };
layout(binding = 2) buffer Output { float dst[]; };
layout(constant_id = 3) const int BIAS = 0;
void main() {
    uint id = gl_LocalInvocationIndex;
    dst[4 * id] = src[id] * push.gain + BIAS;
    dst[4 * id + 1] = scene.lights[id].color.g;
    dst[4 * id + 2] = scene.turn[id].y;
    dst[4 * id + 3] = src.length();
}
"""
VALUES = {
    "src": [1, 2, 3],
    "gain": 10,
    "BIAS": -1,
    "scene": {"turn": [[1, 2], [3, 4]], "lights": [{"color": [0, 0.5, 0]}, {"color": 0.25}]},
}
RESULT = "0  9.0 0.5 2.0 3.0 19.0 0.25 4.0 3.0\n"
QUAD = """#version 450
layout(location = 0) in vec2 uv;
layout(location = 0) out vec4 color;
void main() {
    ivec2 pixel = ivec2(gl_FragCoord.xy);
    color = vec4(uv, dFdx(uv.x), 1.0);
    if (pixel == ivec2(1, 2)) discard;
}
"""
COPY = """#version 450
layout(local_size_x = 4, local_size_y = 2) in;
layout(binding = 0) uniform sampler2D photo;
layout(binding = 1, rgba8) writeonly uniform image2D result;
void main() { ivec2 at = ivec2(gl_GlobalInvocationID); imageStore(result, at, texelFetch(photo, at, 0)); }
"""


@pytest.fixture
def call(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capfd: pytest.CaptureFixture[str]) -> Call:
    monkeypatch.chdir(tmp_path)

    def call(line: str) -> tuple[int, str]:
        status = main(shlex.split(line))
        return status, "".join(capfd.readouterr())

    return call


def write(source: str, suffix: str = ".comp", cache: dict[str, bytes] = {}) -> None:  # noqa: B006
    if source not in cache:
        cache[source] = compile_source(source, suffix, ["-g2" if suffix == ".slang" else "-gVS"])
    Path("in.spv").write_bytes(cache[source])


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_a_json_file_sets_members_and_constants(call: Call, encoding: str) -> None:
    write(LIGHTS)
    Path("in.json").write_text(json.dumps(VALUES, indent=2), encoding, newline="\r\n")
    assert RESULT in call("run in.spv --inputs in.json")[1]


def test_options_win_over_the_file_whose_paths_are_its_own(call: Call) -> None:
    write(LIGHTS)
    Path("data").mkdir()
    np.save("data/src.npy", np.array([1.0, 2.0, 3.0]))
    Path("data/in.json").write_text(json.dumps({"src": "src.npy", "push": {"gain": 1}, "turn": [1, 2, 3, 4]}))
    options = "--set push.gain=10 --spec BIAS=-1 --set lights[0].color=0,.5,0 --set Scene.lights[1].color.g=0.25"
    assert RESULT in call(f"run in.spv --inputs data/in.json {options}")[1]


@pytest.mark.parametrize(
    ("given", "message"),
    [
        ("--set gian=1", "nothing called `gian`\n  Did you mean `gain`?"),
        ("--set count=1", "could mean several things\n  Write one of: "),
        ("--set push.count=1.5", "`push.count` has the type int, which has no room for 1.5"),
        ("--set first=-1", "`first` has the type uint, which has no room for -1"),
        ("--set gain=1e60", "no room for 1e+60"),
        ("--set gain=fast", '`gain` needs a number, not "fast"'),
        ("--set lights[0].color=1,2", "`lights[0].color` needs 3 values, not 2"),
        ("--set lights[2].power=1", "there is no element 2"),
        ("--set scene.sun=1", "no member `sun`\n  The members are: turn, lights, count."),
        ("--set turn=1", "`turn` needs a list of numbers"),
        ("--set scene=1,2", "needs an object with its members by name"),
        ("--set BIAS=0.5", "no room for 0.5"),
        ("--inputs broken.json", "broken.json:2:1: this is not JSON"),
        ("--inputs twice.json", "twice.json gives `gain` 2 values"),
        ("--save dst=out.png", "`dst` is a buffer"),
        ("--save out.jpg", "cannot write `out.jpg`"),
        ("--trace --invocation 2,0", "no invocation at 2,0\n  They run from 0,0 to 1,0."),
    ],
)
def test_what_does_not_fit_is_refused(call: Call, given: str, message: str) -> None:
    write(LIGHTS)
    Path("broken.json").write_text('{"gain": 1\n// the gain\n}')
    Path("twice.json").write_text('{"gain": 1, "gain": 2}')
    status, said = call(f"run in.spv {given}")
    assert (status, message in said) == (1, True), said


def test_check_never_steers_what_was_given(call: Call) -> None:
    write(
        "#version 450\nlayout(binding = 0) buffer B { int mode; int other; int out_; };\n"
        "void main() { if (other == 77 && mode == 1234) out_ = 1; }"
    )
    assert call("check in.spv --set mode=1234")[0] == 0
    status, said = call("check in.spv --set mode=5")
    assert (status, "no input reached the store" in said) == (2, True)


@pytest.mark.parametrize("front_end", ["dxc", "slang"])
def test_names_are_those_of_hlsl_and_slang(call: Call, front_end: str) -> None:
    text = """cbuffer Params { float2x3 rows; float weights[2]; };
    StructuredBuffer<float> src; Texture2D photo; SamplerState smooth;
    struct Pixel { float2 uv : TEXCOORD0; };
    float4 main(Pixel pixel) : SV_Target {
        return float4(rows[1].x + weights[1], src[1], pixel.uv.y, photo.Sample(smooth, pixel.uv).g);
    }"""
    if front_end == "dxc":
        Path("in.spv").write_bytes(compile_with_dxc(text, ["-T", "ps_6_0"]))
    else:
        Path("in.spv").write_bytes(compile_source(text, ".slang", ["-stage", "fragment"]))
    stage_input = {"TEXCOORD0": [0, 7]} if front_end == "dxc" else {"pixel": {"uv": [0, 7]}}
    values = {"rows": [[1, 2, 3], [4, 5, 6]], "Params.weights[1]": 0.5, "src": [8, 9], "photo": [0, 0.25, 0]}
    Path("in.json").write_text(json.dumps(values | stage_input))
    assert "0  4.5 9.0 7.0 0.25\n" in call("run in.spv --inputs in.json")[1]


def test_each_vertex_takes_its_own_value(call: Call) -> None:
    write(
        "#version 450\nlayout(location = 0) in vec2 corner;\n"
        "void main() { gl_Position = vec4(corner, gl_InstanceIndex, 1); }",
        ".vert",
    )
    assert call("run in.spv --set corner=[[1,2],[3,4]] --set gl_InstanceIndex=5 --save gl_Position=at.npy")[0] == 0
    assert np.load("at.npy").tolist() == [[1, 2, 5, 1], [3, 4, 5, 1]]


def test_an_address_leads_to_what_is_given_for_it(call: Call) -> None:
    write(
        "#version 450\n#extension GL_EXT_buffer_reference : require\n"
        "layout(buffer_reference) buffer List { int items[]; };\n"
        "layout(binding = 0) buffer B { List list; int sum; };\n"
        "void main() { sum = list.items[0] + list.items[1]; }"
    )
    assert "8  42\n" in call("run in.spv --set list=40,2")[1]


def test_a_picture_covers_a_size_that_cuts_quads(call: Call) -> None:
    write(QUAD, ".frag")
    status, said = call("run in.spv --size 5x6 --save color=out.npy --save out.png")
    assert (status, "30 invocations" in said) == (0, True)
    expected = np.array([[[(x + 0.5) / 5, (y + 0.5) / 6, 0.2, 1] for x in range(5)] for y in range(6)])
    expected[2, 1] = 0
    assert np.load("out.npy") == pytest.approx(expected, abs=1e-6)
    assert np.abs(np.asarray(Image.open("out.png")) - 255 * expected).max() < 0.501
    assert call("check in.spv --size 5x6")[0] == 0


def test_one_pixel_is_traced_by_its_place_or_number(call: Call) -> None:
    write(QUAD, ".frag")
    said = call("run in.spv --size 10x6 --trace --invocation 7,5")[1]
    assert "pixel = [7, 5]" in said
    assert said == call("run in.spv --size 10x6 --trace --invocation 57")[1]


@pytest.mark.parametrize("mode", ["RGBA", "RGB", "P", "L", "LA"])
def test_a_picture_comes_back_as_it_went_in(call: Call, mode: str) -> None:
    write(COPY)
    picture = Image.fromarray(np.random.default_rng(1).integers(0, 256, (6, 12, 4), np.uint8)).convert(mode)
    picture.save("in.png")
    assert call("run in.spv --image photo=in.png --groups 3,3 --save result=out.png")[0] == 0
    assert Image.open("out.png").tobytes() == picture.convert("RGBA").tobytes()


def test_an_output_image_takes_the_size(call: Call) -> None:
    write(COPY)
    assert call("run in.spv --set photo=1,0,0 --size 9x3 --save out.npy --save 0:1=out.png")[0] == 0
    assert Image.open("out.png").size == (9, 3)
    Path("cut.png").write_bytes(Path("out.png").read_bytes()[:45])
    assert "cut.png is a picture that cannot be read" in call("run in.spv --image photo=cut.png")[1]
    assert "in.spv is not a PNG, JPEG or .npy file" in call("run in.spv --image photo=in.spv")[1]


def test_the_step_limit_counts_for_each_invocation(call: Call) -> None:
    write(
        "#version 450\nlayout(local_size_x = 8) in; layout(binding = 0) buffer B { uint turns; };\n"
        "void main() { for (uint i = 0; i < turns; i++) barrier(); }"
    )
    assert call("run in.spv --set turns=10 --groups 9 --max-steps 200")[0] == 0
    assert "invocation 0 did not finish in 200 steps" in call("run in.spv --set turns=30 --max-steps 200")[1]


def test_only_a_long_run_shows_progress(call: Call, monkeypatch: pytest.MonkeyPatch) -> None:
    write(QUAD, ".frag")
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 1e9)
    assert " of 64 invocations" not in call("run in.spv --size 8x8")[1]
    monkeypatch.setattr(progress, "_QUIET_SECONDS", 0)
    assert "0%: 0 of 64 invocations" in call("run in.spv --size 8x8")[1]


def test_a_trace_keeps_the_order_that_atomics_show(call: Call) -> None:
    write(
        "#version 450\nlayout(local_size_x = 4) in; layout(binding = 0) buffer B { uint count; };\n"
        "void main() {\nuint ticket = atomicAdd(count, 1);\n}"
    )
    assert "ticket = 6\n" in call("run in.spv --set count=0 --groups 2 --trace --invocation 6")[1]

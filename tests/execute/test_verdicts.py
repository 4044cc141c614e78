"""What `pellucid check` needs before it says "holds", in every stage."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import pytest

from pellucid.cli.main import main
from support.tools import assemble, compile_source, disassemble

Check = Callable[..., tuple[int, dict[str, Any]]]

EXTENSIONS = """EXT_ray_tracing EXT_ray_query KHR_cooperative_matrix KHR_memory_scope_semantics
    EXT_shader_explicit_arithmetic_types EXT_shared_memory_block ARB_sparse_texture2 ARB_fragment_shader_interlock
    EXT_debug_printf"""
HEAD = "#version 460\n" + "".join(f"#extension GL_{name} : enable\n" for name in EXTENSIONS.split())
MESH = "#extension GL_EXT_mesh_shader : enable\n"
WORDS = "layout(local_size_x = 4) in; layout(binding = 0) buffer Words { uint words[]; };\n"
ID = "gl_LocalInvocationIndex"
COLOR = "layout(location = 0) in vec4 tint; layout(location = 0) out vec4 color;\n"


def module(text: str, suffix: str = ".comp") -> bytes:
    return compile_source(HEAD + text, suffix, ["-gVS"], "vulkan1.2")


def both(text: str, suffix: str) -> list[bytes]:
    """`«old|new»` marks what differs."""
    head, rest = text.split("«")
    change, tail = rest.split("»")
    return [compile_source(HEAD + head + each + tail, suffix, [], "vulkan1.2") for each in change.split("|")]


@pytest.fixture
def check(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capfd: pytest.CaptureFixture[str]) -> Check:
    monkeypatch.chdir(tmp_path)

    def check(original: bytes, other: bytes | None = None, flags: str = "") -> tuple[int, dict[str, Any]]:
        Path("a.spv").write_bytes(original)
        Path("b.spv").write_bytes(other or b"")
        status = main(["check", "a.spv", "--json", *flags.split(), *["--against=b.spv"] * bool(other)])
        return status, json.loads(capfd.readouterr().out)

    return check


CHANGES = {
    "store behind a push constant": (
        ".comp",
        WORDS + "layout(push_constant) uniform P { uint width; float gain; };"
        "void main() { if ((width >> 4) == 1920u) if (gain > 500.0) words[0] = «41u|43u»; }",
        "buffer 0:0 at byte 0 is 43",
    ),
    "branch that only the copy has": (
        ".comp",
        WORDS + f"void main() {{ words[{ID}] += «1u|words[{ID}] == 77777u ? 2u : 1u»; }}",
        "is 77779",
    ),
    "border of a comparison": (
        ".comp",
        WORDS + f"void main() {{ words[{ID}] = uint(words[{ID}] «<|<=» 123456u); }}",
        "is 1, but the original gives 0",
    ),
    "border of a float comparison": (
        ".frag",
        COLOR + "void main() { color = vec4(tint.x < «0.1|0.1001»); }",
        "is 1.0, but the original gives 0.0",
    ),
    "sign of a stage input": (
        ".frag",
        COLOR + "layout(location = 1) flat in int n; void main() { color = vec4(«n >> 4|uint(n) >> 4»); }",
        "output location 0",
    ),
    "addresses that alias": (
        ".comp",
        "#extension GL_EXT_buffer_reference : require\nlayout(buffer_reference) buffer Cell { uint a, b; };"
        "layout(push_constant) uniform P { Cell one, two; };"
        "void main() { uint old = one.a; two.a = 9u; one.b = «one.a|old»; }",
        "but the original gives 9",
    ),
    "store behind a count of blocks": (
        ".comp",
        WORDS + "layout(push_constant) uniform P { uint n; }; void main() {"
        "for (uint i = 0u; i < (n + 383u) / 384u; i++) if (i > 3u) words[0] = «1u|2u»; }",
        "is 2",
    ),
    "relaxed arithmetic behind a push constant": (
        ".frag",
        COLOR + "layout(push_constant) uniform P { uint mode; }; void main() { color = tint;"
        "if (mode == 777u) { «highp|mediump» float x = tint.x; color.x = x * x; } }",
        "where RelaxedPrecision runs in 16 bits",
    ),
    "far workgroup": (".comp", WORDS + "void main() { if (gl_WorkGroupID.x == 9u) words[0] = «1u|2u»; }", "is 2"),
    "constant folded to its default": (
        ".comp",
        WORDS + "layout(constant_id = 1) const uint n = 3u; void main() { words[0] = «n|3u»; }",
        "is 3, but the original gives",
    ),
    "branch on a texel past the border": (
        ".comp",
        WORDS + f"layout(binding = 1) uniform sampler2D map; void main() {{ words[{ID}] = "
        f"texelFetch(map, ivec2({ID}) - 9, 0).x < 2.0 ? «1u|2u» + words[9] : 0u; }}",
        "buffer 0:0 at byte 0",
    ),
    "Coherent": (
        ".comp",
        "layout(binding = 0) «coherent|» buffer B { uint x; }; void main() { x = 1u; }",
        "lost Coherent",
    ),
    "binding": (
        ".comp",
        "layout(binding = «0|1») buffer B { uint x; }; void main() { x = 1u; }",
        "not in the original",
    ),
    "workgroup size": (".comp", "layout(local_size_y = «2|3») in; void main() {}", "the size of the workgroup"),
    "print": (".comp", 'void main() { debugPrintfEXT("%d", «1|2»); }', "DebugPrintf"),
    "early tests": (
        ".frag",
        COLOR + "«layout(early_fragment_tests) in;|» void main() { color = tint; }",
        "EarlyFragment",
    ),
    "Flat": (".frag", "layout(location = 1) «flat|» in float x;" + COLOR + "void main() { color.x = x; }", "lost Flat"),
    "discard": (".frag", COLOR + "void main() { color = tint; if (tint.x < «0.5|0.0») discard; }", "discarded"),
    "interpolation": (".frag", COLOR + "void main() { color = interpolateAtSample(tint, «1|2»); }", "location 0"),
    "sparse read": (
        ".frag",
        COLOR + "layout(binding = 0) uniform sampler2D map;"
        "void main() { color.x = float(sparseTexelsResidentARB(sparseTextureARB(map, tint.«xy|yx», color)));"
        "color.yzw = vec3(0); }",
        "location 0, component 0",
    ),
    "interlock": (
        ".frag",
        "layout(pixel_interlock_ordered) in; layout(binding = 0) buffer B { uint n; };"
        "void main() { «beginInvocationInterlockARB(); n++;|n++; beginInvocationInterlockARB();»"
        "endInvocationInterlockARB(); }",
        "data race",
    ),
    "geometry": (
        ".geom",
        "layout(triangles) in; layout(points, max_vertices = 3) out;"
        "void main() { for (int i = 0; i < 3; i++) { gl_Position = gl_in[«i|i & 1»].gl_Position; EmitVertex(); } }",
        "output Position of vertex 2",
    ),
    "tessellation control": (
        ".tesc",
        "layout(vertices = 3) out; void main() { "
        "gl_out[gl_InvocationID].gl_Position = gl_in[gl_InvocationID].gl_Position;"
        "barrier(); if (gl_InvocationID == 0) gl_TessLevelOuter[0] = gl_out[«1|2»].gl_Position.x; }",
        "output TessLevelOuter",
    ),
    "tessellation evaluation": (
        ".tese",
        "layout(triangles) in; void main() { gl_Position = gl_in[1].gl_Position * gl_TessCoord.«x|y»; }",
        "output Position",
    ),
    "task": (
        ".task",
        MESH + "taskPayloadSharedEXT uint job; void main() { job = «1u|2u»; EmitMeshTasksEXT(1u, 1u, 1u); }",
        "output task payload",
    ),
    "mesh": (
        ".mesh",
        MESH + "layout(points, max_vertices = 2, max_primitives = 2) out; taskPayloadSharedEXT vec4 at;"
        "void main() { SetMeshOutputsEXT(2u, 2u); gl_MeshVerticesEXT[1].gl_Position = at.«xyzw|xyzz»; }",
        "output Position of vertex 1, component 3",
    ),
    "ray generation": (
        ".rgen",
        "layout(binding = 0) uniform accelerationStructureEXT scene; layout(location = 0) rayPayloadEXT float load;"
        "void main() { load = «1.0|2.0»; traceRayEXT(scene, 0u, 255u, 0u, 0u, 0u, vec3(0), 0.0, vec3(1), 9.0, 0); }",
        "OpTraceRayKHR on scene 0:0",
    ),
    "closest hit": (
        ".rchit",
        "layout(location = 0) rayPayloadInEXT float load; hitAttributeEXT vec2 at; void main() { load += at.«x|y»; }",
        "output ray payload",
    ),
    "any hit": (
        ".rahit",
        "void main() { if (gl_HitTEXT > 0.5) «ignoreIntersectionEXT|terminateRayEXT»; }",
        "OpTerminateRay",
    ),
    "intersection": (
        ".rint",
        "hitAttributeEXT float at; void main() { at = «1.0|2.0»; reportIntersectionEXT(gl_RayTminEXT, 0u); }",
        "OpReportIntersectionKHR",
    ),
    "ray query": (
        ".comp",
        WORDS + "layout(binding = 1) uniform accelerationStructureEXT scene; void main() { rayQueryEXT query;"
        f"rayQueryInitializeEXT(query, scene, 0u, 255u, vec3(0), 0.0, vec3(1, {ID}, -2), 99.0);"
        "while (rayQueryProceedEXT(query)) {} if (rayQueryGetIntersectionTypeEXT(query, true) != 0u)"
        f"words[{ID}] = uint(100.0 * rayQueryGetIntersectionBarycentricsEXT(query, true).«x|y»); }}",
        "buffer 0:0",
    ),
    "cooperative matrix": (
        ".comp",
        """layout(local_size_x = 32) in; layout(binding = 0) buffer Reals { float reals[]; };
        #define Matrix(use) coopmat<float, gl_ScopeSubgroup, 8, 8, use>
        void main() { Matrix(0) a; Matrix(1) b; coopMatLoad(a, reals, 0, 8, 0); coopMatLoad(b, reals, 64, 8, «0|1»);
            coopMatStore(coopMatMulAdd(a, b, Matrix(2)(1.0)), reals, 128, 8, 0); }""",
        "buffer 0:0 at byte 512",
    ),
    "overlapping shared blocks": (
        ".comp",
        "layout(binding = 0) buffer B { uint x; }; shared Wide { uvec2 pair; }; shared Narrow { uint low; uint high; };"
        "void main() { pair = uvec2(1, 2); x = «low|high»; }",
        "is 2, but the original gives 1",
    ),
}


@pytest.mark.parametrize(("suffix", "text", "expected"), CHANGES.values(), ids=CHANGES)
def test_a_change_is_found_and_optimizing_holds(check: Check, suffix: str, text: str, expected: str) -> None:
    original, changed = both(text, suffix)
    status, report = check(original, changed)
    assert status == 1
    assert expected in " ".join(f"{fault['kind']} {fault['message']}" for fault in report["faults"])
    status, report = check(original)
    assert (status, report["faults"], report["percent_blocks_reached"]) == (0, [], 100)


def test_a_store_that_no_input_reaches_leaves_no_verdict(check: Check) -> None:
    text = WORDS + "void main() {\n words[1] = 1u;\n if (words[2] * words[2] == 2u)\n words[0] = 1u;\n}"
    status, report = check(module(text))
    line = (HEAD + text).count("\n")
    assert (status, report["gaps"]) == (2, [f"no input reached the store at shader.comp:{line}"])
    assert report["unreached_lines"] == [{"file": "shader.comp", "line": line}]
    assert report["percent_blocks_reached"] == 66.7


def test_a_store_that_no_input_bears_on_is_no_gap(check: Check) -> None:
    status, report = check(
        module(WORDS + "void put(int mode) { words[0] = 1u; if (mode > 1) words[1] = 2u; } void main() { put(0); }")
    )
    assert (status, report["gaps"]) == (0, [])
    assert report["percent_blocks_reached"] < 100


def test_an_undefined_value_is_traced_to_its_start(check: Check) -> None:
    status, report = check(
        module(WORDS + f"void main() {{ float x = sqrt(-1.0 - {ID});\n if (x > 0.0) words[0] = 1u; }}")
    )
    line = (HEAD + WORDS).count("\n") + 1
    assert status == 2
    assert report["unjudged_seeds"]["1"].endswith(f":{line + 1}; the value comes from Sqrt at shader.comp:{line}")


def test_an_output_that_is_never_defined_leaves_no_verdict(check: Check) -> None:
    status, report = check(module(COLOR + "void main() { color = vec4(tint.xyz, log(-abs(tint.w) - 1.0)); }", ".frag"))
    assert status == 2
    assert "the output location 0 is never defined; the value comes from Log" in report["gaps"][0]


def test_a_workgroup_size_that_a_constant_overrides_is_compared(check: Check) -> None:
    text = disassemble(compile_source("#version 460\n" + WORDS + "void main() { words[0] = 1u; }"))
    status, report = check(assemble(text), assemble(text.replace("LocalSize 4", "LocalSize 2")))
    assert (status, [fault["subject"] for fault in report["faults"]]) == (1, ["the mode LocalSize"])


def test_steering_may_change_both_the_size_and_the_texels_of_an_image(check: Check) -> None:
    text = """layout(binding = 1) uniform sampler2D map; void main() { vec2 at = 0.5 / vec2(textureSize(map, 0));
        for (int i = 0; i < 4; i++) if (textureLod(map, at * i, 0.0).x * at.x == 0.25) words[i] = 1u; }"""
    assert "error" not in check(module(WORDS + text))[1]


def test_the_details_of_a_fault_stand_on_a_line_of_their_own(check: Check, capfd: pytest.CaptureFixture[str]) -> None:
    check(*both(WORDS + "void main() { words[0] = «1u|2u»; }", ".comp"))
    main(["check", "a.spv", "--against=b.spv"])
    assert capfd.readouterr().out.splitlines()[1].startswith("  seed 1, invocation ")


def test_every_entry_point_is_judged(check: Check) -> None:
    def with_second_entry(data: bytes) -> bytes:
        head = 'OpEntryPoint GLCompute %idle "idle"\nOpExecutionMode %idle LocalSize 1 1 1\nOpExecutionMode %main'
        text = disassemble(data).replace("OpExecutionMode %main", head).replace('%main "main"', '%main "second"')
        body = text[text.index("%main = OpFunction") :].split("\n")[0].replace("%main", "%idle")
        return assemble(
            f"{text}{body}\n%start = OpLabel\nOpReturn\nOpFunctionEnd".replace('"idle"', '"main"'), "spv1.5"
        )

    original, changed = map(with_second_entry, both(WORDS + "void main() { words[0] = «1u|2u»; }", ".comp"))
    status, report = check(original, changed)
    assert (status, report["faults"][0]["entry_point"]) == (1, "second")
    assert check(original, changed, "--entry=main")[0] == 0


@pytest.mark.parametrize(
    "flags",
    [
        "--switch-descriptorset=0:3 -O",
        "--descriptor-scalar-replacement",
        "--split-combined-image-sampler --resolve-binding-conflicts",
        "--freeze-spec-const -O",
        "--set-spec-const-default-value=1:5",
        "--upgrade-memory-model",
        "--graphics-robust-access",
        "--relax-float-ops --convert-relaxed-to-half",
        "--modify-maximal-reconvergence=add",
    ],
)
def test_a_flag_is_held_to_what_it_promises(check: Check, flags: str) -> None:
    text = """layout(binding = 0) coherent buffer Reals { float reals[]; };
        layout(binding = 1) uniform sampler2D maps[2]; layout(constant_id = 1) const int n = 3;
        void main() { reals[n] = reals[n + 1] * 0.3 + textureLod(maps[1], vec2(0.5), 0.0).x; }"""
    status, report = check(module(text), None, flags)
    assert (status, report["faults"], report["doubts"]) == (0, [], [])
    assert report["compared_values"] >= 3


@pytest.mark.parametrize(("added", "status"), [("1u", 0), ("2u", 1)])
def test_any_order_of_atomics_is_right(check: Check, added: str, status: int) -> None:
    def counting(between: str, amount: str) -> bytes:
        body = (
            f"words[8u + {ID}] = atomicAdd(words[0], 1u); {between}words[16u + {ID}] = atomicAdd(words[0], {amount});"
        )
        return module(f"#extension GL_KHR_shader_subgroup_arithmetic : enable\n{WORDS}void main() {{ {body} }}")

    assert check(counting(f"subgroupAdd({ID});", "1u"), counting("", added))[0] == status


def test_a_race_that_another_invocation_wins_is_no_wrong_result(check: Check) -> None:
    body = f"«if ({ID} < 2u) subgroupAdd(1u);|» uint old = words[0]; words[0] = 99u; words[8u + {ID}] = old;"
    text = f"#extension GL_KHR_shader_subgroup_arithmetic : enable\n{WORDS}void main() {{ {body} }}"
    assert check(*both(text, ".comp"))[0] == 2

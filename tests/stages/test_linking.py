"""What is left between two stages, and where."""

import re
from pathlib import Path

import pytest

import pellucid
from pellucid.cli.main import main
from pellucid.execute.same_code import code_difference
from support.tools import compile_source, disassemble, validate

MESH = "#extension GL_EXT_mesh_shader : require\n"


def stage(suffix, declarations, body, flags=("-gVS",)):
    return compile_source(f"#version 460\n{declarations}\nvoid main() {{\n{body}\n}}\n", suffix, flags, "vulkan1.2")


def vertex(declarations, body, **options):
    return stage(".vert", f"layout(location = 0) in vec4 p;\n{declarations}", f"gl_Position = p; {body}", **options)


def fragment(declarations, value, **options):
    return stage(".frag", f"layout(location = 0) out vec4 color;\n{declarations}", f"color = {value};", **options)


def both(declarations, body, value, **options):
    """`@` stands for `out` in the vertex stage and for `in` in the fragment stage."""
    first = vertex(declarations.replace("@", "out"), body, **options)
    return [first, fragment(declarations.replace("@", "in").replace("invariant ", ""), value, **options)]


def link(stages, flags="-O"):
    outputs = pellucid.optimize_pipeline(stages, f"{flags} --verify-each --skip-validation")
    for output in outputs:
        validate(output, "vulkan1.2")
    return outputs


def interface(module, storage):
    """Each variable's location, type and other decorations."""
    text = disassemble(module)
    found = []
    for name, held in re.findall(rf"(%\w+) = OpVariable %_ptr_{storage}_(\w+) {storage}", text):
        decorations = re.findall(rf"OpDecorate {name} (.*)", text)
        locations = [each.split()[1] for each in decorations if each.startswith("Location")]
        found += [
            " ".join([location, held, *sorted(set(decorations) - {f"Location {location}"})]) for location in locations
        ]
    return sorted(found)


def crossing(outputs, first=0):
    assert interface(outputs[first], "Output") == interface(outputs[first + 1], "Input")
    return interface(outputs[first], "Output")


def test_unread_output_goes_with_its_code():
    outputs = link(
        both("layout(location = 0) @ vec4 a; layout(location = 1) @ vec4 b;", "a = sin(p); b = cos(p);", "b")
    )
    assert crossing(outputs) == ["0 v4float"]
    assert re.findall("Sin|Cos", disassemble(outputs[0])) == ["Cos"]


def test_unread_components_go_with_their_code():
    outputs = link(both("layout(location = 0) @ vec4 a;", "a = vec4(p.xy, sin(p.z), sin(p.w));", "a.xyxy"))
    assert crossing(outputs) == ["0 v2float"]
    assert " Sin " not in disassemble(outputs[0])


def test_constant_flows_forward_and_frees_more():
    declarations = "layout(location = 0) @ float k; layout(location = 1) @ vec4 a; layout(location = 2) @ vec4 b;"
    outputs = link(both(declarations, "k = 2.0; a = sin(p); b = cos(p);", "k > 1.0 ? a : b"))
    assert crossing(outputs) == ["0 v4float"]
    assert " Cos " not in disassemble(outputs[0])


def test_infinity_is_not_forwarded():
    assert crossing(link(both("layout(location = 0) @ float k;", "k = 1.0 / 0.0;", "vec4(k)"))) == ["0 float"]


@pytest.mark.parametrize(("qualifier", "left"), [("", 1), ("flat", 2), ("noperspective", 2), ("centroid", 2)])
def test_equal_outputs_merge_only_if_interpolated_alike(qualifier, left):
    declarations = f"layout(location = 0) @ vec4 a; layout(location = 1) {qualifier} @ vec4 b;"
    assert len(crossing(link(both(declarations, "a = sin(p); b = sin(p);", "a * b")))) == left


SMALL = """layout(location = 1) @ vec2 a; layout(location = 3) flat @ float b; layout(location = 4) @ float c;
layout(location = 6) @ mediump float d; layout(location = 7) @ float e;"""
SMALL_CODE = ("a = p.xy; b = p.z; c = p.w; d = p.x * p.y; e = p.z * p.w;", "vec4(a, c, e) * b * d")


def test_packing_keeps_interpolation_and_precision():
    expected = ["0 float Flat", "1 float RelaxedPrecision", "2 v4float"]
    assert crossing(link(both(SMALL, *SMALL_CODE))) == expected


def test_invariant_output_is_packed_only_with_others():
    declarations = "layout(location = 0) invariant @ vec2 a; layout(location = 1) @ vec2 b;"
    outputs = link(both(declarations, "a = p.xy; b = p.zw;", "vec4(a, b)"))
    assert interface(outputs[0], "Output") == ["0 v2float Invariant", "1 v2float"]


def test_preserve_interface_leaves_the_rest_in_place():
    stages = both(SMALL, SMALL_CODE[0], "vec4(a, c, c)")
    assert crossing(link(stages, "-O --preserve-interface")) == ["1 v2float", "4 float"]


def test_block_loses_its_unread_members():
    declarations = "layout(location = 2) @ Data { mat2 turn; vec4 unused; flat int id; } data;"
    outputs = link(
        both(
            declarations,
            "data.turn = mat2(p); data.unused = sin(p); data.id = int(p.x);",
            "data.turn[1].xyxy * data.id",
        )
    )
    assert crossing(outputs) == ["0 v2float", "1 int Flat"]


def test_output_that_is_read_back_keeps_its_value():
    outputs = link(
        both("layout(location = 0) @ vec4 a;", "a = sin(p); if (p.x > 0.0) a.w = 1.0; gl_Position = a;", "vec4(1.0)")
    )
    assert crossing(outputs) == []
    assert " Sin " in disassemble(outputs[0])


def test_transform_feedback_stays():
    first = vertex("layout(location = 3, xfb_buffer = 0, xfb_offset = 0) out vec4 a;", "a = sin(p);")
    [kept] = interface(link([first, fragment("", "vec4(1.0)")])[0], "Output")
    assert kept.startswith("3 v4float Offset 0")


@pytest.mark.parametrize(
    ("declaration", "value"),
    [
        ("sample @ vec4 a;", "a.xxxx"),
        ("@ vec4 a;", "interpolateAtCentroid(a).xxxx"),
        ("@ vec4 a;", "vec4(a[int(gl_FragCoord.x)])"),
    ],
)
def test_input_with_more_than_a_value_stays_whole(declaration, value):
    [kept] = crossing(link(both(f"layout(location = 2) {declaration}", "a = vec4(1.0);", value)))
    assert kept.startswith("2 v4float")


def test_all_five_stages_in_any_order():
    passed = "layout(location = 0) @ vec4 a#; layout(location = 1) @ vec4 b#;"
    inputs = passed.replace("@", "in").replace("#", "[]")
    outputs = passed.replace("@", "out").replace(" a", " x").replace(" b", " y")
    stages = [
        vertex(passed.replace("@", "out").replace("#", ""), "a = sin(p); b = cos(p);"),
        stage(
            ".tesc",
            f"layout(vertices = 3) out; {inputs} {outputs.replace('#', '[]')} layout(location = 2) patch out float k;",
            "x[gl_InvocationID] = a[gl_InvocationID]; y[gl_InvocationID] = b[gl_InvocationID];"
            "k = 0.5; gl_TessLevelOuter[0] = 1.0;",
        ),
        stage(
            ".tese",
            f"layout(triangles) in; {inputs} {outputs.replace('#', '')} layout(location = 2) patch in float k;",
            "x = a[0] * k; y = b[1]; gl_Position = vec4(gl_TessCoord, 1.0);",
        ),
        stage(
            ".geom",
            f"layout(triangles) in; layout(points, max_vertices = 2) out; {inputs} {outputs.replace('#', '')}",
            "x = a[0]; y = b[0]; EmitVertex(); x = a[1]; y = b[1]; EmitVertex();",
        ),
        fragment(passed.replace("@", "in").replace("#", ""), "a"),
    ]
    linked = link(stages[::-1])[::-1]
    assert [len(interface(module, "Output")) for module in linked] == [1] * 5
    assert re.findall("Sin|Cos", disassemble(linked[0])) == ["Sin"]
    assert "float_0_5" in disassemble(linked[2])


def test_mesh_outputs_keep_their_rate():
    declarations = "layout(location = 0) @ vec4 a#; layout(location = 1) @ vec4 b#;"
    declarations += "layout(location = 2) perprimitiveEXT @ vec4 c#;"
    mesh = stage(
        ".mesh",
        f"{MESH}layout(triangles, max_vertices = 3, max_primitives = 1) out;"
        + declarations.replace("@", "out").replace("#", "[]"),
        "SetMeshOutputsEXT(3, 1); vec4 v = vec4(gl_WorkGroupID, 1.0); a[0] = sin(v); b[0] = cos(v); c[0] = tan(v);",
    )
    outputs = link([mesh, fragment(MESH + declarations.replace("@", "in").replace("#", ""), "b * c")])
    assert interface(outputs[1], "Input") == ["0 v4float", "1 v4float PerPrimitiveEXT"]
    assert " Sin " not in disassemble(outputs[0])


@pytest.mark.parametrize("level", ["-O", "-Os"])
def test_debug_info_does_not_change_the_code(level):
    stages = both(SMALL, *SMALL_CODE)
    with_info, without = link(stages, level), link([pellucid.optimize(each, "--strip-debug") for each in stages], level)
    assert [code_difference(*pair) for pair in zip(with_info, without)] == [None, None]


def test_misfit_names_both_variables_and_writes_nothing(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    Path("a.spv").write_bytes(vertex("layout(location = 1) out vec4 tint;", "tint = p;"))
    Path("b.spv").write_bytes(fragment("\nlayout(location = 1) flat in ivec4 index;", "vec4(index)"))
    assert main(["pipeline", "a.spv", "b.spv", "--out-dir", "out"]) == 1
    said = capsys.readouterr().err
    assert "`index` (an ivec4, shader.frag:4) at location 1" in said
    assert "`tint` (a vec4, shader.vert:3)" in said
    assert not Path("out").exists()


@pytest.mark.parametrize(
    ("suffixes", "message"),
    [
        (".vert .vert", "two vertex stages"),
        (".vert .comp", "no stage of a graphics pipeline"),
        (".vert", "at least two stages"),
    ],
)
def test_stages_that_make_no_pipeline(suffixes, message):
    with pytest.raises(pellucid.UsageError, match=message):
        pellucid.optimize_pipeline([stage(suffix, "", "") for suffix in suffixes.split()])


def test_missing_output_is_an_error():
    with pytest.raises(pellucid.InvalidModuleError, match=r"`a` .* at location 5, where the vertex stage .* no output"):
        pellucid.optimize_pipeline([vertex("", ""), fragment("layout(location = 5) in vec4 a;", "a")])


def test_command_names_each_result_after_its_input(tmp_path):
    stages = both(SMALL, *SMALL_CODE)
    paths = [tmp_path / name for name in ("a.vert.spv", "a.frag.spv")]
    for path, module in zip(paths, stages):
        path.write_bytes(module)
    assert main(["pipeline", str(paths[1]), str(paths[0]), "--out-dir", str(tmp_path / "out")]) == 0
    assert [(tmp_path / "out" / path.name).read_bytes() for path in paths] == link(stages)

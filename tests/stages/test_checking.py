"""`pellucid check` on a whole pipeline, and what lavapipe draws with it."""

import json
from functools import cache
from pathlib import Path

import pytest

from generated.pipelines import assert_promises_hold
from pellucid.cli.main import main
from pellucid.stages.boundary import Boundary
from support.drawing import assert_same_pixels
from support.tools import assemble, compile_source, disassemble

VERTEX = """#version 460
layout(location = 0) in vec4 p;
layout(constant_id = 0) const float gain = 2.0;
layout(push_constant) uniform Early { uint mode; };
layout(location = 0) out vec2 a;
layout(location = 1) invariant out vec2 b;
layout(location = 2) out float k;
layout(location = 3) out float g;
void main() { gl_Position = vec4(p.xy, 0.5, 1.0); a = p.zw; if (mode == 1234u) a = p.xy;
              b = p.xy * p.w; k = 3.0; g = gain; }
"""
FRAGMENT = """#version 460
layout(push_constant) uniform Late { layout(offset = 16) float scale; };
layout(location = 0) in vec2 a;
layout(location = 1) in vec2 b;
layout(location = 2) in float k;
layout(location = 3) in float g;
layout(location = 0) out vec4 color;
void main() { color = vec4(a, b) * g * scale; if (k < 1.0) color = vec4(0.0); if (b.x > 500.0) color.w = 7.0; }
"""
NAMES = ["a.vert.spv", "a.frag.spv"]
compiled = cache(compile_source)


def stages(*edits, flags=()):
    """Each edit is a pair of texts, and applies to both stages."""
    sources = {".vert": VERTEX, ".frag": FRAGMENT}
    for old, new in edits:
        assert old in VERTEX + FRAGMENT
        sources = {suffix: text.replace(old, new) for suffix, text in sources.items()}
    return [compiled(text, suffix, flags) for suffix, text in sources.items()]


def save(folder, modules):
    Path(folder).mkdir(exist_ok=True)
    for name, module in zip(NAMES, modules):
        Path(folder, name).write_bytes(module)


@pytest.fixture
def check(tmp_path, monkeypatch, capfd):
    monkeypatch.chdir(tmp_path)
    save(".", stages(flags=("-gVS",)))

    def run(*arguments):
        status = main(["check", *reversed(NAMES), *arguments])
        said = capfd.readouterr()
        return status, said.out + said.err

    return run


def test_linking_holds_though_varyings_move_and_go(check):
    """The last store of the fragment stage is reached only by steering the vertex stage. The one before never is."""
    status, said = check("--json")
    report = json.loads(said)
    assert (status, report["status"]) == (0, "holds")
    assert [each["stage"] for each in report["stages"]] == ["vertex", "fragment"]
    assert all(set(each["promises"].values()) == {"holds"} for each in report["stages"])


def test_against_takes_the_folder_that_pipeline_wrote(check):
    assert main(["pipeline", *NAMES, "--out-dir", "linked"]) == 0
    status, said = check("--against", "linked")
    assert (status, said.splitlines()[-1]) == (0, "the pipeline: holds")


@pytest.mark.parametrize(
    ("edit", "message"),
    [
        (("a = p.zw", "a = p.wz"), "wrong result: output location 0"),
        (("1234u) a = p.xy", "1234u) a = p.yx"), "wrong result: output location 0"),
        (("g = gain", "g = 2.0"), "wrong result: output location 0"),
        (("color.w = 7.0", "color.w = 8.0"), "wrong result: output location 0, component 3"),
        (("in vec2 a", "flat in vec2 a"), "wrong result"),
        (("in vec2 a", "noperspective in vec2 a"), "wrong result"),
        (("in vec2 a", "centroid in vec2 a"), "wrong result"),
        (("out vec2 a", "mediump out vec2 a"), "lost precision"),
        (("invariant out", "out"), "output location 1 of the stage before has lost Invariant"),
        (("3) in float g", "4) in float g"), "input location 4, component 0, has no output like it"),
        (("0.5, 1.0)", "0.5, 2.0)"), "wrong result: output Position"),
        (("0) in vec4 p", "1) in vec4 p"), "changed interface: input location 1"),
        (("0) out vec4 color", "1) out vec4 color"), "changed interface: output location 1"),
    ],
)
def test_a_change_across_the_stages_is_found(check, edit, message):
    save("other", stages(edit))
    needs_steering = any(word in edit[0] for word in ("1234", "gain", "7.0"))
    status, said = check("--against", "other", *["--no-steering"] * (not needs_steering))
    assert (status, message in said) == (1, True), said


def test_a_varying_may_move_unless_the_interface_is_preserved(check):
    save("other", stages(("location = 3", "location = 9")))
    assert check("--against", "other")[0] == 0
    status, said = check("--against", "other", "--preserve-interface", "--no-steering")
    assert (status, "output location 9, component 0, is not in the original" in said) == (1, True)


def test_an_input_that_shows_the_value_of_another_is_found(check):
    vertex, fragment = stages(flags=("-gVS",))
    lines = disassemble(fragment).splitlines()
    swapped = [line.replace(" %k ", " %g ") if "DebugGlobalVariable" in line else line for line in lines]
    declared = next(line for line in swapped if " %g = OpVariable" in line)
    swapped.remove(declared)
    swapped.insert(next(at for at, line in enumerate(swapped) if " %k = OpVariable" in line), declared)
    save("other", [vertex, assemble("\n".join(swapped), "spv1.5")])
    status, said = check("--against", "other", "--no-steering")
    assert (status, "wrong value: the input `k` shows another value" in said) == (1, True), said


def test_a_fault_of_linking_is_blamed_on_it(check, monkeypatch):
    monkeypatch.setattr(Boundary, "history_of", lambda *_: 0)
    status, said = check("--no-steering")
    assert (status, "so it comes from linking them" in said) == (1, True)


def test_each_input_goes_to_the_stages_that_take_it(check):
    Path("constants.bin").write_bytes(bytes(20))
    status, said = check("--spec", "0=3.0", "--push-constants", "constants.bin")
    assert (status, "no input reached the store at shader.vert:9" in said) == (2, True), said
    Path("inputs.json").write_text('{"mode": 7, "scale": 2.0, "p": [1, 2, 3, 4]}')
    status, said = check("--inputs", "inputs.json")
    assert (status, "no input reached the store at shader.vert:9" in said) == (2, True), said
    status, said = check("--set", "k=1")
    assert (status, "from the stage before" in said) == (2, True), said
    status, said = check("--spec", "5=1")
    assert (status, "no specialization constant 5" in said) == (2, True)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--against", NAMES[0]], "takes a folder"),
        (["--entry", "main"], "not to a pipeline"),
        (NAMES[:1], "two vertex"),
    ],
)
def test_what_makes_no_pipeline_is_refused(check, arguments, message):
    status, said = check(*arguments)
    assert (status, message in said) == (2, True)


@pytest.mark.parametrize("number", [0, 1, 3, 5])
def test_generated_pipelines_keep_the_promises_and_their_pixels(number):
    assert_promises_hold(number, steers=False)


def test_lavapipe_tells_another_interpolation():
    with pytest.raises(AssertionError, match="pixels differ"):
        assert_same_pixels(stages(), stages(("in vec2 a", "flat in vec2 a")))

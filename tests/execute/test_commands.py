"""`pellucid run` and `pellucid check`, called in this process."""

import json
import shlex
from collections.abc import Callable
from pathlib import Path

import numpy as np
import pytest

from pellucid.analysis.flow import instructions_of
from pellucid.cli.main import main
from pellucid.editing.editor import Editor
from pellucid.execute.same_code import stripped
from pellucid.ir.nodes import Function
from pellucid.spirv.opcodes import Op
from support.commands import compile_case
from support.planting import plant_pass
from support.tools import compile_source, run_tool

Call = Callable[[str], tuple[int, str]]

SCALE = """#version 450
layout(local_size_x = 4) in;
layout(set = 0, binding = 0) readonly buffer Input { float src[]; };
layout(set = 0, binding = 1) buffer Output { float dst[]; };
layout(constant_id = 7) const float gain = 1.0;
struct Pair { int low; vec2 high; };
float scale(float value) {
    return value * gain;
}
void main() {
    uint id = gl_LocalInvocationIndex;
    Pair pair = Pair(-1, vec2(0.1, src[id]));
    dst[id] = scale(pair.high.y) - 1.0;
}
"""


@pytest.fixture
def call(tmp_path: Path, monkeypatch: pytest.MonkeyPatch, capfd: pytest.CaptureFixture[str]) -> Call:
    """Takes a command line, and returns the status and all that was printed. `in.spv` holds SCALE."""
    monkeypatch.chdir(tmp_path)
    write(SCALE)

    def call(line: str) -> tuple[int, str]:
        status = main(shlex.split(line))
        return status, "".join(capfd.readouterr())

    return call


def write(source: str, suffix: str = ".comp") -> None:
    Path("in.spv").write_bytes(compile_source(source, suffix, ["-gVS"]))


def test_run_takes_and_saves_arrays(call: Call) -> None:
    np.save("in.npy", np.array([1, 2, 3, 4], np.float32))
    Path("zeros").write_bytes(bytes(16))
    status, said = call(
        "run in.spv --buffer 0:0=in.npy --buffer 0:1=zeros --spec 7=2.5 --save 0:1=out.npy --save 0:1=raw"
    )
    assert status == 0
    assert "0  1.5 4.0 6.5 9.0\n" in said
    assert np.load("out.npy").tolist() == np.fromfile("raw", np.float32).tolist() == [1.5, 4.0, 6.5, 9.0]


def test_run_samples_a_given_image_and_saves_an_output(call: Call) -> None:
    write(
        "#version 450\nlayout(binding = 2) uniform sampler2D image; layout(location = 1) out vec4 color;\n"
        "void main() { color = texture(image, gl_FragCoord.xy / vec2(3.0, 2.0)); }",
        ".frag",
    )
    np.save("image.npy", np.array([[0, 51, 102], [153, 204, 255]], np.uint8))
    assert call("run in.spv --image 0:2=image.npy --filter nearest --address-mode clamp --save 1=color.npy")[0] == 0
    colors = np.load("color.npy")
    assert colors[:8, 0] == pytest.approx([0.0, 0.2, 0.6, 0.8, 0.4, 0.4, 1.0, 1.0])
    assert colors[0].tolist() == [0, 0, 0, 1]


@pytest.mark.parametrize("name", ["in.npy", "IN.NPY", "in.npz", "unnamed"])
@pytest.mark.parametrize("kind", ["f8", ">f4", "i8", "i4"])
def test_numbers_are_converted_to_the_type_of_the_buffer(call: Call, name: str, kind: str) -> None:
    with open(name, "wb") as file:
        (np.savez if name.endswith("z") else np.save)(file, np.array([2, 3, 4, 5], kind))
    assert "0  1.0 2.0 3.0 4.0\n" in call(f"run in.spv --buffer 0:0={name}")[1]


@pytest.mark.parametrize(
    ("block", "given", "message"),
    [
        ("uint count; float gain;", np.array([1.0, 2.0]), "holds float64, but buffer 0:0 holds float32 and uint32"),
        ("uint count;", np.array([1.5]), "holds float64, but buffer 0:0 holds uint32, which has no room for 1.5"),
        ("uint count;", np.array([-1]), "no room for -1"),
        ("float gain;", np.array([1e300]), "no room for 1e+300"),
        ("vec4 tint;", np.array([1.0, 2.0]), "in.npy gives 8 bytes, but buffer 0:0 needs at least 16"),
    ],
)
def test_an_array_that_does_not_fit_is_refused(call: Call, block: str, given: np.ndarray, message: str) -> None:
    write(f"#version 450\nlayout(binding = 0) buffer Block {{ {block} }}; void main() {{}}")
    np.save("in.npy", given)
    status, said = call("run in.spv --buffer 0:0=in.npy")
    assert status == 1
    assert message in said


def test_run_says_what_was_dropped_or_undefined(call: Call) -> None:
    np.save("one.npy", np.ones(1, np.float32))
    np.save("three.npy", np.ones(3, np.float32))
    status, said = call("run in.spv --buffer 0:0=one.npy --buffer 0:1=three.npy --save 0:1=out.npy")
    assert status == 0
    assert "warning: dropped 1 write past the 12 bytes of buffer 0:1, the first at shader.comp:13" in said
    assert "warning: out.npy holds likely bits in place of 2 undefined values" in said


def test_trace_shows_lines_calls_and_variables(call: Call) -> None:
    np.save("in.npy", np.array([1, 2, 3, 4], np.float32))
    _, said = call("run in.spv --buffer 0:0=in.npy --trace --invocation 2")
    assert "shader.comp:8 in main:13 > scale: return value * gain;\n    value = 3.0\n" in said
    assert "    id = 2, pair = {low: -1, high: [0.1, 3.0]}\n" in said


def test_seeds_are_repeatable_and_differ(call: Call) -> None:
    assert call("run in.spv") == call("run in.spv --seed 1") != call("run in.spv --seed 2")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--buffer 3:1=in.spv", "no such resource at `3:1`\n  It has: Input (0:0), Output (0:1)."),
        ("--buffer 0:0=missing", "cannot read missing"),
        ("--buffer 0:0=text.npy", "text.npy is not a .npy file"),
        ("--spec 1=2", "no specialization constant 1"),
        ("--push-constants in.spv", "the module has none"),
        ("--entry other", "no entry point `other`"),
        ("--max-steps 10", "did not finish in 10 steps"),
        ("--trace --invocation 4", "They run from 0 to 3"),
        ("--save Position=out", "no output `Position`"),
    ],
)
def test_run_refuses(call: Call, arguments: str, message: str) -> None:
    Path("text.npy").write_text("1 2 3")
    status, said = call(f"run in.spv {arguments}")
    assert status == 1
    assert message in said


@pytest.mark.parametrize("flags", ["", "-Os", "-Og", "-O --fast-math", "--merge-blocks", "-O --keep-function=scale"])
def test_check_holds(call: Call, flags: str) -> None:
    status, said = call(f"check in.spv --json {flags}")
    report = json.loads(said)
    assert (status, report["status"], report["faults"]) == (0, "holds", [])
    assert report["compared_values"] == 4 * (3 + report["steered_runs"])
    assert report["percent_variables_shown"]["in file order"] > 50


@pytest.mark.parametrize(
    ("case", "message"),
    [
        ("store_after_inner_loop", "store_after_inner_loop.comp:33: wrong result: buffer 0:1 at byte 0 is 100"),
        ("stale_after_dead_store", "stale_after_dead_store.comp:14: wrong value: `level` shows"),
        ("if_conversion", "if_conversion.comp:24: phantom stop"),
    ],
)
def test_check_finds_the_faults_of_spirv_opt(call: Call, case: str, message: str) -> None:
    Path("in.spv").write_bytes(compile_case(f"{case}.comp"))
    run_tool("spirv-opt", "-O", "in.spv", "-o", "theirs.spv")
    status, said = call("check in.spv --against theirs.spv")
    assert status == 1
    assert message in said


def subtractions_become_additions(editor: Editor, function: Function) -> None:
    for instruction in instructions_of(function):
        if instruction.opcode == Op.F_SUB:
            editor.rewrite(instruction, Op.F_ADD, instruction.operands)


def lines_shift(editor: Editor, function: Function) -> None:
    for instruction in instructions_of(function):
        if instruction.line and instruction.line.number == 8:
            instruction.line.number = 1


def lines_change_the_code(editor: Editor, function: Function) -> None:
    for instruction in instructions_of(function):
        if instruction.opcode == Op.F_SUB and instruction.line:
            editor.set_operand(
                instruction, 1, editor.insert(instruction, Op.COPY_OBJECT, instruction.type, instruction.operands[1:])
            )


@pytest.mark.parametrize(
    ("broken", "kind"),
    [
        (subtractions_become_additions, "wrong result"),
        (lines_shift, "phantom stop"),
        (lines_change_the_code, "changed code"),
    ],
)
def test_a_broken_pass_is_named(
    call: Call, monkeypatch: pytest.MonkeyPatch, broken: Callable[[Editor, Function], None], kind: str
) -> None:
    plant_pass(monkeypatch, "broken", broken)
    status, said = call("check in.spv --passes=inline,broken,dead-code,compact-ids --spec 7=3.0")
    assert status == 1
    command = said.split(f"The first {kind} comes from the pass broken, step 2. To see it:\n  pellucid ")[1]
    command = command.splitlines()[0]
    assert "--spec=7=3.0" in command
    assert call(command)[0] == 1
    assert call(command.replace("--stop-after=2", "--stop-after=1"))[0] == 0


def test_rounding_is_allowed_only_on_request(call: Call) -> None:
    write(SCALE.replace("- 1.0;", "+ 3.0000005;"))
    Path("in.spv").rename("rounded.spv")
    write(SCALE.replace("- 1.0;", "+ 3.0;"))
    assert call("check in.spv --against rounded.spv")[0] == 1
    assert call("check in.spv --against rounded.spv --fast-math")[0] == 0


def test_an_output_that_never_ends_is_a_fault(call: Call) -> None:
    write(SCALE.replace("- 1.0;", "- 1.0; while (id < 9u) {}"))
    Path("in.spv").rename("endless.spv")
    write(SCALE)
    status, said = call("check in.spv --against endless.spv --seed 1")
    assert status == 1
    assert "wrong result: the shader did not finish" in said


def test_check_without_debug_info_judges_the_results(call: Call) -> None:
    Path("in.spv").write_bytes(stripped(Path("in.spv").read_bytes()))
    status, said = call("check in.spv")
    assert status == 0
    assert "not tested (the module has no lines)" in said


def test_check_says_when_it_cannot_judge(call: Call) -> None:
    assert call("check missing.spv")[0] == call("check in.spv --no-such-flag")[0] == 2
    assert call("check in.spv --switch-descriptorset=0:1 --against in.spv")[0] == 2
    write(SCALE.replace("    dst[id] =", "    bool unset; if (unset) dst[id] ="))
    status, said = call("check in.spv")
    assert status == 2
    assert "seeds 1, 2, 3 not judged: the original branches on an undefined value at shader.comp:13" in said

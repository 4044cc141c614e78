"""The test helpers can fail: a harness that passes everything would hide every fault."""

import struct
from pathlib import Path

import pytest

from pellucid.errors import UsageError
from support.file_test import FileTest
from support.lavapipe import INPUT, WORKER, assert_same_results, run_compute, seeded_words
from support.tools import ToolError, compile_source, run_tool

SHADER = """#version 450
layout(local_size_x = 64) in;
layout(set = 0, binding = 0) buffer Input { uint words[]; } source;
layout(set = 0, binding = 1) buffer Output { uint words[]; } target;
%s
void main() { uint i = gl_GlobalInvocationID.x; target.words[i] = %s; }
"""
INCREMENT = SHADER % ("", "source.words[i] + 1u")


def run_file(folder: Path, directives: str, suffix: str = ".comp", source: str = INCREMENT) -> None:
    def optimize(module: bytes, flags: str) -> bytes:
        if flags == "--refuse":
            raise UsageError("no such pass")
        if flags == "--miscompile":
            return compile_source(INCREMENT.replace("1u", "2u"))
        return module[:-4] if flags == "--truncate" else module

    path = folder / f"test{suffix}"
    path.write_text(source + "".join(f"// {line}\n" for line in directives.split("|")))
    FileTest.read(path).run(optimize)


def test_shader_runs_on_seeded_input() -> None:
    result = run_compute(compile_source(INCREMENT), seed=7)
    assert result.output[:65] == [word + 1 for word in seeded_words(7, 64)] + [0]
    assert result.pipeline_seconds > 0
    assert result.dispatch_seconds[0] > 0


def test_other_inputs_reach_the_shader() -> None:
    declarations = """
        layout(set = 2, binding = 3) uniform Uniforms { uint value; } uniforms;
        layout(push_constant) uniform Pushed { uint value; } pushed;
        layout(constant_id = 5) const uint special = 0;"""
    result = run_compute(
        compile_source(SHADER % (declarations, "source.words[0] + uniforms.value + pushed.value + special")),
        buffers={INPUT: [1]},
        uniforms={(2, 3): [20]},
        push_constants=struct.pack("I", 300),
        specialization={5: struct.pack("I", 4000)},
        groups=(2, 1, 1),
    )
    assert result.output[127:129] == [4321, 0]


def test_dead_driver_fails_one_run() -> None:
    module = compile_source(INCREMENT)
    expected = run_compute(module).output
    WORKER.process.kill()
    with pytest.raises(ToolError, match="process ended"):
        run_compute(module)
    assert run_compute(module).output == expected


def test_rounding_does_not_excuse_small_integers() -> None:
    before, after = (compile_source(SHADER % ("", value)) for value in ("1000000u", "1000001u"))
    with pytest.raises(AssertionError, match="64 words differ"):
        assert_same_results(before, after, allow_rounding=True)


def test_missing_tool_fails() -> None:
    with pytest.raises(ToolError, match="make tools"):
        run_tool("no-such-tool")


@pytest.mark.parametrize(
    ("directives", "complaint"),
    [
        ("CHECK: OpIAdd", "no RUN line"),
        ("RUN:", "no line for"),
        ("RUN:|CHECK: OpISub", "filecheck failed"),
        ("RUN:|CHECK: OpLabel|CHECK-NOT: OpIAdd", "filecheck failed"),
        ("RUN:|CHECK: OpLabel|CHECK-NXT: OpIAdd", "no RUN line checks"),
        ("RUN:|RUN(CHECK,OTHER):|CHECK: OpLabel|OTHER: OpISub", "filecheck failed"),
        ("RUN: --truncate|CHECK: OpIAdd", "spirv-val"),
        ("RUN: --miscompile|EXECUTE|CHECK: OpIAdd", "words differ"),
        ("RUN:|INVALID-INPUT|CHECK: OpIAdd", "spirv-val accepts it"),
        ("RUN:|ERROR: no such pass", "expects an error"),
        ("RUN: --refuse|ERROR: something else", "something else"),
        # Only the last line is wrong, so everything before it has passed.
        (
            "RUN: --refuse|ERROR: no such|RUN:|ENV: spv1.4|COMPILE: -g|EXECUTE|CHECK: OpLine|RUN(B):|B: X1",
            "X1",
        ),
    ],
)
def test_wrong_file_test_fails(tmp_path: Path, directives: str, complaint: str) -> None:
    with pytest.raises(AssertionError, match=complaint):
        run_file(tmp_path, directives)


def test_hlsl_is_compiled_unoptimized(tmp_path: Path) -> None:
    source = "[numthreads(1, 1, 1)] void main() { int unused = 3; }\n"
    with pytest.raises(AssertionError, match="%unused = OpVariable"):
        run_file(tmp_path, "RUN:|CHECK: OpKill", ".hlsl", source)

"""What a person does in an editor, through a client that is not ours."""

import os
import shlex
import shutil
import sys
from collections.abc import Iterator
from pathlib import Path

import pytest
from PIL import Image

from pellucid.cli.main import main
from support.dap import Client, RefusalError, parse_trace
from support.shaders import PROGRAMS, compile_shader
from support.tools import ROOT, compile_file, compile_with_dxc, dxc_library

SUM = """#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { float src[]; };
layout(binding = 1) buffer Output { float dst[]; } result;
layout(constant_id = 0) const int TURNS = 3;
struct Pair { int low; vec3 high; };
shared float partial[4];
float calls = 0.0;
float scale(float value, float gain) {
    float product = value * gain;
    calls += 1.0;
    return product;
}
void main() {
    uint id = gl_LocalInvocationIndex;
    Pair pair = Pair(-7, vec3(src[id], 2.0, 3.0));
    float unread = sqrt(src[id]) * 9.0;
    float total = 0.0;

    for (int i = 0; i < TURNS; i++) {
        total += scale(pair.high.x, float(i));
        result.dst[id] = total;
    }
    partial[id] = total;
    barrier();
    result.dst[id] = partial[3 - id] + calls;
}
"""
INPUTS = {"src": [1, 2, 3, 4], "dst": [0, 0, 0, 0]}
HEAD = "#version 450\nlayout(local_size_x = 4) in; layout(binding = 0) buffer B { float data[]; };\n"


@pytest.fixture
def client() -> Iterator[Client]:
    with Client() as started:
        yield started


@pytest.fixture
def source(tmp_path: Path) -> Path:
    return write(tmp_path / "sum.comp", SUM)


def write(path: Path, text: str) -> Path:
    path.write_text(text, encoding="utf-8")
    return path


def stop_at(client: Client, source: Path, wish: int | dict, **attributes: object) -> dict:
    client.launch(source, **{"inputs": INPUTS} | attributes)
    client.set_breakpoints(source, wish)
    return client.go()


@pytest.mark.parametrize("level", ["-O", "-Og"])
@pytest.mark.parametrize("name", ["bitonic_scan.comp", "tonemap.slang"])
def test_stops_and_values_are_those_of_the_trace(
    client: Client, tmp_path: Path, capfd: pytest.CaptureFixture[str], name: str, level: str
) -> None:
    """The benchmark does the same to the end of every program."""
    module = tmp_path / "in.spv"
    module.write_bytes(compile_shader(next(each for each in PROGRAMS if each.name == name)))
    client.launch(module, flags=[level], invocation=5, stopOnEntry=True)
    assert main(["run", str(module), level, "--trace", "--invocation=5"]) == 0
    expected = parse_trace(capfd.readouterr().out)[:100]
    seen = [client.traced_stop() for index in range(100) if client.go("stepIn" if index else "configurationDone")]
    assert seen == expected
    assert any(values for _, _, values in seen)


def test_the_clients_own_way_to_a_breakpoint(client: Client, source: Path) -> None:
    client.call("hitBreakpoint", {"program": source}, {"path": source, "line": 18})
    client.ask("disconnect")
    assert client.close() == 0


@pytest.mark.parametrize("flags", [[], ["-Og"]])
def test_steps_go_over_into_out_and_back(client: Client, source: Path, flags: list[str]) -> None:
    assert stop_at(client, source, 21, flags=flags, invocation=2)["threadId"] == 3
    client.set_breakpoints(source)
    places = []
    for command in ["next", "next", "next", "stepIn", "next", "stepOut"]:
        assert client.go(command)["reason"] == "step"
        places.append(client.place())
    assert places[:3] == ["main:22", "main:20", "main:21"]
    assert [places[3].startswith("main:21 > scale:"), places[5]] == [True, "main:21"]
    client.go("stepBack")
    assert client.place() == places[4]
    inner, outer = client.frames()
    assert client.values(frame=inner)["value"] == "3.0"
    assert client.values(frame=outer).items() >= {"id": "2", "i": "1", "total": "0.0"}.items()
    for place in reversed(["main:21", *places[:4]]):
        client.go("stepBack")
        assert client.place() == place


def test_going_back_restores_memory(client: Client, source: Path) -> None:
    stop_at(client, source, 22, invocation=1)
    seen = [client.evaluate("result.dst")]
    for command in ["continue", "continue", "reverseContinue", "continue"]:
        assert client.go(command)["reason"] == "breakpoint"
        seen.append(client.evaluate("result.dst"))
    assert seen == [f"[0.0, {total}, 0.0, 0.0]" for total in (0.0, 0.0, 2.0, 0.0, 2.0)]
    client.set_breakpoints(source)
    assert client.go("reverseContinue")["reason"] == "entry"
    assert client.go("continue") == {}
    assert "0  15.0 12.0 9.0 6.0" in client.printed()


def test_conditions_hit_counts_and_log_messages(client: Client, source: Path) -> None:
    client.launch(source, inputs=INPUTS, invocation=1, spec={"TURNS": 5})
    moved, *_, broken, past = client.set_breakpoints(
        source,
        {"line": 19, "condition": "false"},
        {"line": 21, "hitCondition": "2"},
        {"line": 22, "condition": "total > 10.0 && i % 2 == 1"},
        {"line": 12, "logMessage": "product {product} of {value * gain}"},
        {"line": 24, "condition": "id =="},
        99,
    )
    assert (moved["verified"], moved["line"], "line 19 has no code" in moved["message"]) == (True, 20, True)
    assert (broken["verified"], past["verified"]) == (False, False)
    client.go()
    assert (client.place(), client.evaluate("i")) == ("main:21", "1")
    client.go("continue")
    assert (client.place(), client.evaluate("i")) == ("main:22", "3")
    assert client.go("continue") == {}
    assert "".join(f"product {2.0 * i} of {2.0 * i}\n" for i in range(5)) in client.printed()


def test_a_condition_finds_its_invocation_and_the_others_are_threads(client: Client, source: Path) -> None:
    assert stop_at(client, source, {"line": 22, "condition": "pair.high.x == 3"})["threadId"] == 3
    assert [each["name"] for each in client.ask("threads")["threads"]] == [f"invocation {n}" for n in range(4)]
    assert [client.place(1), client.frames(4)[0]["name"]] == ["main:25", "main (not started)"]
    assert client.values(frame=client.frames(2)[0])["total"] == "6.0"
    assert client.values("Shared memory") == {"partial": "[3.0, 6.0, undefined, undefined]"}
    client.go("stepBack")
    assert client.place() == "main:21"
    client.thread = 1
    assert (client.go("next")["threadId"], client.place()) == (1, "main:26")


def test_breakpoints_can_count_in_all_invocations(client: Client, source: Path) -> None:
    stops = [stop_at(client, source, 26, invocation="all"), *(client.go("continue") for _ in range(4))]
    assert [each.get("threadId") for each in stops] == [1, 2, 3, 4, None]


def test_a_function_breakpoint_stops_in_an_inlined_call(client: Client, source: Path) -> None:
    client.launch(source, flags="-Og", invocation=0)
    found = client.ask("setFunctionBreakpoints", breakpoints=[{"name": "scale", "hitCondition": "3"}, {"name": "no"}])
    assert [each["verified"] for each in found["breakpoints"]] == [True, False]
    client.go()
    assert (client.frames()[0]["name"], client.values(frame=client.frames()[1])["i"]) == ("scale", "2")


def test_variables_are_trees_and_expressions_are_computed(client: Client, source: Path) -> None:
    stop_at(client, source, 26, invocation=3)
    pair = client.members(client.scopes()["Locals"])["pair"]
    high = client.members(pair["variablesReference"])["high"]
    assert (pair["type"], high["type"], high["evaluateName"]) == ("Pair", "float3", "pair.high")
    assert client.members(high["variablesReference"])["y"]["value"] == "2.0"
    src = client.members(client.members(client.scopes()["Buffers"])["Input"]["variablesReference"])["src"]
    page = client.members(src["variablesReference"], filter="indexed", start=1, count=2)
    assert (src["indexedVariables"], {name: each["value"] for name, each in page.items()}) == (
        4,
        {"[1]": "2.0", "[2]": "3.0"},
    )
    assert client.evaluate("gl_GlobalInvocationID") == "[3, 0, 0]"
    assert client.values("Globals") == {"calls": "3.0"}
    assert client.values("Inputs") == {"gl_LocalInvocationIndex": "3"}
    answers = {
        "pair.high.zyx * 2": "[6.0, 4.0, 8.0]", "pair.low / 2": "-3", "pair.low % 4": "-3", "id - 4": "4294967295",
        "src[id - 1] + result.dst[0]": "6.0", "1 + 2 * 3 << 1": "14", "0.1 + 0.2": "0.3", "-pair.high.r": "-4.0",
        "id > 2 ? TURNS : 0": "3", "dot(pair.high.xy, vec2(1, 0.5f))": "5.0", "int(2.9) | 0x10u": "18",
        "src.length()": "4", "!(total == 12.0)": "false", "1 / 0": "undefined",
        "max(pair.high, 2.5)": "[4.0, 2.5, 3.0]",
        "(float)id / 2": "1.5", "pair.high == vec3(4, 2, 3)": "true", "asuint(1.0)": "1065353216", "partial[1]": "6.0",
    }  # fmt: skip
    assert {each: client.evaluate(each) for each in answers} == answers
    refusals = {
        "nothing": "nothing here is called", "pair.high.w": "no member `w`", "src[4]": "out of bounds",
        "id = 1": "cannot change", "pair + 1": "no arithmetic", "(1": "expected `\\)`", "i": "nothing here",
        "(" * 500: "at most 200", "1.5 & 2": "does not take a float", "": "expected a name",
    }  # fmt: skip
    for expression, message in refusals.items():
        with pytest.raises(RefusalError, match=message):
            client.evaluate(expression)


def test_an_unavailable_variable_says_why_as_the_trace_does(
    client: Client, source: Path, capfd: pytest.CaptureFixture[str]
) -> None:
    stop_at(client, source, 24, flags=["-O"])
    text = client.values()["unread"]
    assert text.startswith("unavailable (never read; lost in ")
    with pytest.raises(RefusalError, match="`unread` is unavailable"):
        client.evaluate("unread + 1")
    source.with_suffix(".spv").write_bytes(compile_file(source, ["-gVS"]))
    assert main(["run", str(source.with_suffix(".spv")), "-O", "--trace"]) == 0
    assert text.replace("unavailable", "unread") in capfd.readouterr().out


@pytest.mark.parametrize(
    ("line", "attributes", "thread", "kind", "words"),
    [
        ("float table[3] = {1, 2, 3}; data[id] = table[id];", {}, 4, "Undefined behaviour", "out of bounds"),
        ("data[id + 1] = 1.0;", {"set": {"data": [0] * 4}}, 4, "Undefined behaviour", "past the end of a buffer"),
        ("data[id / 2] = 1.0;", {}, 2, "Data race", "between invocations 0 and 1"),
        ("if (id < 2) barrier();", {}, 1, "Undefined behaviour", "waits at a barrier"),
        ("bool unset; if (id == 2 && unset) data[0] = 1.0;", {}, 3, "Undefined behaviour", "undefined value"),
        ("data[id] = sqrt(1.5 - id);", {"stopOnNaN": True}, 3, "First NaN", "gets a NaN"),
        ("while (id == 1) data[0] += 1.0;", {"maxSteps": 500}, 2, "The shader cannot go on", "did not finish"),
    ],
)
def test_it_stops_by_itself(
    client: Client, tmp_path: Path, line: str, attributes: dict, thread: int, kind: str, words: str
) -> None:
    text = f"{HEAD}void main() {{\n    uint id = gl_LocalInvocationIndex;\n    {line}\n}}\n"
    client.launch(write(tmp_path / "bad.comp", text), **attributes)
    stop = client.go()
    assert (stop["reason"], stop["threadId"], client.place()) == ("exception", thread, "main:5")
    assert client.evaluate("id") == str(thread - 1)
    details = client.ask("exceptionInfo", threadId=thread)
    assert (details["exceptionId"], words in details["description"]) == (kind, True)
    assert client.go("continue") == {}
    assert client.wait("exited") == {"exitCode": int("maxSteps" in attributes)}


def test_filters_choose_what_stops(client: Client, tmp_path: Path) -> None:
    text = f"{HEAD}void main() {{\n    data[0] = 1.0;\n    data[1] = log(-data[0]);\n}}\n"
    client.launch(write(tmp_path / "bad.comp", text), stopOnEntry=True)
    client.go()
    client.ask("setExceptionBreakpoints", filters=["nan"])
    assert "NaN" in client.go("continue")["description"]
    assert client.go("continue") == {}


@pytest.mark.parametrize("looping", [0, 2])
def test_pause_stops_an_endless_line(client: Client, tmp_path: Path, looping: int) -> None:
    text = f"{HEAD}void main() {{\n    uint id = gl_LocalInvocationIndex;\n    while (id == {looping}) data[0]++;\n}}\n"
    client.launch(write(tmp_path / "loop.comp", text))
    client.ask("configurationDone")
    with pytest.raises(RefusalError, match="is running"):
        client.ask("stackTrace", threadId=1)
    assert client.go("pause") == {"reason": "pause", "threadId": looping + 1, "allThreadsStopped": True}
    assert (client.place(), client.evaluate("id")) == ("main:5", str(looping))
    client.ask("continue", threadId=client.thread)
    assert client.go("terminate") == {}


@pytest.mark.parametrize("fate", ["gone", "changed"])
def test_source_comes_from_the_module(client: Client, source: Path, fate: str) -> None:
    module = source.with_suffix(".spv")
    module.write_bytes(compile_file(source, ["-gVS"]))
    source.unlink() if fate == "gone" else write(source, f"\n{SUM}")
    client.launch(module, stopOnEntry=True)
    client.go()
    shown = client.frames()[0]["source"]
    assert client.ask("source", source=shown, sourceReference=shown["sourceReference"])["content"] == SUM
    assert client.ask("setBreakpoints", source=shown, breakpoints=[{"line": 24}])["breakpoints"][0]["verified"]
    client.go("continue")
    assert client.place() == "main:24"


def test_one_pixel_of_a_picture(client: Client, tmp_path: Path) -> None:
    shutil.copy(ROOT / "examples/effects/blur.frag", tmp_path)
    Image.new("RGB", (2, 2), (255, 0, 51)).save(tmp_path / "in.png")
    given = {"cwd": tmp_path, "images": {"scene": "in.png"}, "set": {"sigma": 2}}
    client.launch("blur.frag", size="4000x2000", invocation=[2999, 499], **given)
    client.set_breakpoints(tmp_path / "blur.frag", 29)
    assert client.go()["threadId"] == 499 * 4000 + 2999 + 1
    assert {"id": client.thread, "name": "invocation 1998999 at 2999,499"} in client.ask("threads")["threads"]
    assert client.values("Inputs") == {"uv": "[0.749875, 0.24975]"}
    assert client.evaluate("gl_FragCoord.xy") == "[2999.5, 499.5]"
    assert client.values("Outputs") == {"color": "[undefined, undefined, undefined, undefined]"}
    assert [client.evaluate(each) for each in ("center", "scene[1][0].b", "sigma")] == ["[1.0, 0.0, 0.2]", "0.2", "2.0"]
    client.ask(
        "restart", arguments={"program": "blur.frag", "size": [3, 2], "save": "out.png", "noDebug": True, **given}
    )
    assert client.wait("exited") == {"exitCode": 0}
    assert Image.open(tmp_path / "out.png").size == (3, 2)


@pytest.mark.parametrize(("suffix", "flags"), [(".hlsl", []), (".hlsl", ["-Og"]), (".slang", ["-Og"])])
def test_hlsl_and_slang_are_compiled(
    tmp_path: Path, monkeypatch: pytest.MonkeyPatch, suffix: str, flags: list[str]
) -> None:
    program = shlex.join([sys.executable, f"{ROOT}/tests/support/dxc.py", str(dxc_library())])
    shim = f'#!/bin/sh\nfor output; do :; done\nexec {program} "$@" < "$1" > "$output"\n'
    write(tmp_path / "dxc", shim).chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path), os.pathsep)
    text = """RWStructuredBuffer<float> data;
    float twice(float value) {
        float result = 2 * value;
        return result + 1;
    }
    [numthreads(2, 1, 1)]
    void main(uint3 id : SV_DispatchThreadID) {
        float given = data[id.x];
        data[id.x] = twice(given);
    }"""
    with Client() as client:
        stop_at(client, write(tmp_path / f"twice{suffix}", text), 4, flags=flags, invocation=1, inputs={"data": [1, 4]})
        assert (client.place(), client.evaluate("result + data[0]")) == ("main:9 > twice:4", "9.0")
        assert client.values(frame=client.frames()[1])["given"] == "4.0"


def test_an_output_with_the_semantic_of_an_input_has_a_name_of_its_own(client: Client, tmp_path: Path) -> None:
    text = "float4 main(float2 tint : COLOR, out float2 half_ : COLOR) : SV_Position {\nhalf_ = tint / 2;\nreturn 0;\n}"
    (tmp_path / "in.spv").write_bytes(compile_with_dxc(text, ["-T", "vs_6_0", "-fspv-debug=vulkan-with-source"]))
    client.launch(tmp_path / "in.spv", inputs={"COLOR": [1, 2]}, stopOnEntry=True)
    client.go()
    assert "out.var.COLOR" in client.values("Outputs")
    assert [client.evaluate(each) for each in ("COLOR.y", "out.var.COLOR.y")] == ["2.0", "undefined"]

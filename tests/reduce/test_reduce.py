"""`pellucid reduce`, on another tool's bug and on planted ones of our own."""

import shlex
import signal
import subprocess
import sys
from pathlib import Path

import pytest

from pellucid.analysis.flow import instructions_of
from pellucid.cli.main import main
from pellucid.editing.editor import Editor
from pellucid.ir.nodes import Function
from pellucid.reduce.listing import Listing
from pellucid.spirv.opcodes import Op
from support.planting import plant_pass
from support.tools import compile_source, disassemble, find_tool, validate

SOURCE = """#version 450
layout(local_size_x = 2) in;
layout(binding = 0) buffer Words { uint words[]; };
uint mixed(uint value, uint rounds) {
    for (uint turn = 0u; turn < rounds; turn++) {
        if ((value & 1u) == 0u && turn > 0u) continue;
        switch (value & 3u) { case 1u: value = value - 7u; break; default: value ^= 9u; }
    }
    return value;
}
void main() {
    uint id = gl_LocalInvocationIndex;
    words[id + 2u] = words[id] * 3u;
    words[id] = mixed(words[id] | 1u, 3u);
}
"""


@pytest.fixture(autouse=True)
def folder(tmp_path: Path, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.chdir(tmp_path)
    Path("in.spv").write_bytes(compile_source(SOURCE, flags=["-gVS"]))


def asking_for(text: str, then: str = "true") -> str:
    return shlex.join(["sh", "-c", f'{shlex.quote(find_tool("spirv-dis"))} "$0" | grep -q {text} && {then}'])


def size_of(name: str) -> int:
    return len(Listing.read(Path(name).read_bytes()).items)


def subtractions_become_additions(editor: Editor, function: Function) -> None:
    for instruction in instructions_of(function):
        if instruction.opcode == Op.I_SUB:
            editor.rewrite(instruction, Op.I_ADD, instruction.operands)


def fails_on_switches(editor: Editor, function: Function) -> None:
    if any(instruction.opcode == Op.SWITCH for instruction in instructions_of(function)):
        raise KeyError(function.id)


@pytest.fixture
def broken_passes(monkeypatch: pytest.MonkeyPatch) -> None:
    plant_pass(monkeypatch, "wrong", subtractions_become_additions)
    plant_pass(monkeypatch, "failing", fails_on_switches)


def test_a_test_command_keeps_what_it_asks_for() -> None:
    assert main(["reduce", "in.spv", "-o", "small.spv", "--test", asking_for("OpISub")]) == 0
    small = Path("small.spv").read_bytes()
    validate(small, "vulkan1.0")
    assert "OpISub" in disassemble(small)
    assert size_of("small.spv") <= 20


@pytest.mark.usefixtures("broken_passes")
def test_a_wrong_result_stays_one(capfd: pytest.CaptureFixture[str]) -> None:
    assert main(["reduce", "in.spv", "-o", "small.spv", "--passes=wrong", "-j1"]) == 0
    assert "keeping: wrong result: buffer 0:0" in capfd.readouterr().out
    assert size_of("small.spv") < size_of("in.spv") / 5
    assert main(["check", "small.spv", "--passes=wrong"]) == 1
    assert main(["check", "small.spv"]) == 0


@pytest.mark.usefixtures("broken_passes")
def test_an_internal_error_prints_a_command_that_shrinks_its_input(capfd: pytest.CaptureFixture[str]) -> None:
    assert main(["opt", "--passes=failing", "in.spv", "-o", "out.spv"]) == 1
    command = shlex.split(capfd.readouterr().err.splitlines()[-1])
    assert command == ["pellucid", "reduce", "in.spv", "-o", "reduced.spv", "--passes=failing"]
    assert main([*command[1:], "-j1"]) == 0
    assert "OpSwitch" in disassemble(Path("reduced.spv").read_bytes())
    assert size_of("reduced.spv") < size_of("in.spv") / 8


def test_a_refusal_is_reduced_in_other_processes() -> None:
    source = SOURCE.replace(
        "void main() {", "layout(binding = 1) uniform U { uint x; } all[2];\nvoid main() { words[9] = all[words[8]].x;"
    )
    Path("in.spv").write_bytes(compile_source(source))
    assert main(["reduce", "in.spv", "-o", "small.spv", "--descriptor-scalar-replacement", "-j2"]) == 0
    assert main(["opt", "small.spv", "-o", "out.spv", "--descriptor-scalar-replacement"]) == 1
    assert size_of("small.spv") < size_of("in.spv") / 2


def test_an_interrupt_leaves_the_best_so_far() -> None:
    # The third candidate that has the instruction tells us, and then hangs.
    test = asking_for("OpISub", "echo >> seen && { [ $(wc -l < seen) -lt 3 ] || { echo > pipe; sleep 600; }; }")
    subprocess.run(["mkfifo", "pipe"], check=True)
    command = [sys.executable, "-m", "pellucid", "reduce", "in.spv", "-o", "small.spv", "-j1", "--test", test]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as process:
        Path("pipe").read_text()
        process.send_signal(signal.SIGTERM)
        said, progress = process.communicate(timeout=60)
    assert process.returncode == 130
    assert "small.spv: interrupted" in said
    assert "instructions left after" in progress
    validate(Path("small.spv").read_bytes())
    assert size_of("small.spv") < size_of("in.spv")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("-o small.spv --test false", "ends with status 1 on the input itself"),
        ("-o small.spv --test ./missing", "cannot run ./missing"),
        ("-o small.spv", "`check` finds no fault"),
        ("-o in.spv --test true", "-o names the input"),
    ],
)
def test_refusals(arguments: str, message: str, capfd: pytest.CaptureFixture[str]) -> None:
    assert main(["reduce", "in.spv", *arguments.split()]) == 1
    assert message in capfd.readouterr().err
    assert not Path("small.spv").exists()

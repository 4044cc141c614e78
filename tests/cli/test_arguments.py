"""The forms that flags, config files and inputs take, and what is said about wrong ones."""

import os
from pathlib import Path

import pytest

from pellucid.pipeline.flags import parse_flags
from support.commands import Command, compile_case
from support.tools import disassemble, run_pellucid, validate


def labels(*flags: str) -> list[str]:
    return [step.label for step in parse_flags(list(flags)).steps]


def test_passes_run_in_order_and_levels_are_macros() -> None:
    assert labels("--strip-debug", "-O", "--compact-ids") == [*labels("--strip-debug"), *labels("-O"), "compact-ids"]
    assert labels("--O") == labels("-O")
    assert labels("--passes=" + ",".join(labels("-Os"))) == labels("-Os")
    assert labels("--stop-after=2", "-O") == labels("-O")[:2]
    assert labels("-O", "--stop-after=0") == []


@pytest.mark.parametrize(
    ("flag", "value"),
    [("--loop-fission", "3"), ("--loop-unroll-partial", "2"), ("--set-spec-const-default-value", "1:100 2:-4")],
)
def test_required_argument_may_be_the_next_word(flag: str, value: str) -> None:
    assert labels(flag, value) == labels(f"{flag}={value}")
    assert parse_flags([flag, value]).steps[0].argument == value


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        ("--merge-block", "no flag --merge-block\n  Did you mean --merge-blocks?"),
        ("-strip_debug", "Did you mean --strip-debug?"),
        ("--robust", "Did you mean --graphics-robust-access?"),
        ("--qqqq", "--help` lists the flags"),
        ("-O3", "The levels are -O, -Os and -Og"),
        ("--passes=compact-id", "no pass named compact-id\n  Did you mean compact-ids?"),
        ("--compact-ids=1", "--compact-ids takes no argument"),
        ("--loop-fission", "--loop-fission needs an argument"),
        ("--loop-fission -O", "--loop-fission needs an argument"),
        ("--split-debug shader.spv", "Write --split-debug=<file>"),
        ("--split-debug=./out.spv", "both name"),
        ("--scalar-replacement 8", "more than one input"),
        ("--target-env=vulkan9", "no target environment `vulkan9`"),
        ("--max-id-bound=100", "from 4194303"),
        ("--stop-after=two", "whole number"),
        ("--debug-info=some", "full, lines, names or none"),
        ("--remarks=xml", "text or json"),
        ("-o other.spv", "-o is given twice"),
        ("-Oconfig=absent", "cannot read the config file absent"),
    ],
)
def test_wrong_flag_is_refused_before_the_input_is_read(command: Command, flags: str, message: str) -> None:
    said = command.refusal(*flags.split(), source="missing.spv")
    assert said.startswith("pellucid-opt: error: ")
    assert message in said


@pytest.mark.parametrize(("arguments", "message"), [(["in.spv"], "-o is required"), (["in.spv", "-o"], "-o needs")])
def test_output_must_be_named(command: Command, arguments: list[str], message: str) -> None:
    assert command.status(*arguments) == 1
    assert message in command.said


@pytest.mark.parametrize("source", [[], ["-"]])
def test_standard_input_and_output(command: Command, source: list[str]) -> None:
    result = run_pellucid("opt", "-O", *source, "-o", "-", data=Path("in.spv").read_bytes())
    assert (result.returncode, result.stderr, result.stdout) == (0, b"", command.optimize("-O"))


@pytest.mark.parametrize("name", ["my shader.spv", "着色器 é.spv", "-dash.spv", os.fsdecode(b"\xff.spv")])
def test_any_path_works_even_in_place(command: Command, name: str) -> None:
    Path(name).write_bytes(Path("in.spv").read_bytes())
    assert command.status("-O", "-o", f"./{name}", "--", name) == 0
    assert Path(name).read_bytes() == command.optimize("-O")


@pytest.mark.parametrize(
    "text",
    [
        "-O\n--debug-info=lines\n",
        "\ufeff# Don't ship variables.\r\n-O\r\n\r\n--debug-info=lines",
        '\t-O # "speed\n  # --strip-debug\n--debug-info\t"lines"',
    ],
)
def test_config_file_stands_for_its_flags(command: Command, text: str) -> None:
    Path("flags.cfg").write_bytes(text.encode())
    assert command.optimize("-Oconfig=flags.cfg") == command.optimize("-O", "--debug-info=lines")


def test_config_file_may_name_files(command: Command) -> None:
    Path("flags.cfg").write_text(r'-O in.spv -o "a b\c#d.spv"')
    assert command.status("-Oconfig=flags.cfg") == 0
    assert Path(r"a b\c#d.spv").read_bytes() == command.optimize("-O")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"-O\n\n--compact-id", "at flags.cfg:3\n  Did you mean --compact-ids?"),
        (b"-Oconfig=flags.cfg", "inside a config file"),
        (b'--keep-function="main\n', "not closed"),
        ("-O".encode("utf-16"), "UTF-16"),
    ],
)
def test_wrong_config_file(command: Command, content: bytes, message: str) -> None:
    Path("flags.cfg").write_bytes(content)
    assert message in command.refusal("-Oconfig=flags.cfg")


def test_assembly_text_keeps_its_own_version(command: Command) -> None:
    module = compile_case("swap_in_loop.comp", False)
    Path("in.spvasm").write_bytes(disassemble(module).replace("\n", "\r\n").rstrip().encode("utf-8-sig"))
    output = command.optimize("-O", "--target-env=vulkan1.3", source="in.spvasm")
    validate(output)
    assert output[4:8] == module[4:8]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"OpCapability Shader\nOpMemoryModel Logical GLSL45\n", "line 2"),
        ("OpCapability Shader".encode("utf-16"), "UTF-16"),
        (b"#version 450\nvoid main() {}", "Compile it first"),
        (b"", "empty"),
    ],
)
def test_input_that_is_no_module(command: Command, content: bytes, message: str) -> None:
    Path("in.spv").write_bytes(content)
    said = command.refusal("-O")
    assert said.startswith("in.spv: error: ")
    assert message in said


@pytest.mark.parametrize("option", ["-j4", "--json", "--scheduler=tcp://127.0.0.1:1"])
def test_batch_option_needs_a_batch(command: Command, option: str) -> None:
    assert "applies only to a batch" in command.refusal(option)


def test_both_modules_cannot_go_to_standard_output(command: Command) -> None:
    assert command.status("in.spv", "--split-debug=-", "-o", "/dev/stdout") == 1
    assert "need a file each" in command.said


@pytest.mark.parametrize(
    ("size", "form"),
    [(4, "0x{:08x},\r\n"), (4, "0X{:X} "), (4, "{:08x}"), (1, "{:02x} "), (1, "0x{:x}, "), (1, "x{:02x}")],
)
def test_hexadecimal_text_stands_for_its_module(command: Command, size: int, form: str) -> None:
    module = Path("in.spv").read_bytes()
    numbers = [int.from_bytes(module[start : start + size], "little") for start in range(0, len(module), size)]
    Path("in.txt").write_text("".join(map(form.format, numbers)))
    assert command.optimize(source="in.txt") == command.optimize()


def test_hexadecimal_text_with_something_else_in_it(command: Command) -> None:
    Path("in.txt").write_text("0x07230203,\n0x00010000 };")
    assert "found `}`\n  at line 2" in command.refusal(source="in.txt")

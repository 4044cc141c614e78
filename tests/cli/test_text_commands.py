"""`pellucid`, `pellucid as` and `pellucid dis`, run as a user runs them."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

from pellucid.ir import nodes
from support import tools
from support.commands import compile_case
from support.tools import run_pellucid

TEXT = 'OpName %7 "seven"\n%7 = OpTypeInt 32 0\n'


def test_version_names_the_build() -> None:
    build = "interpreted" if nodes.__file__.endswith(".py") else "compiled"
    assert re.fullmatch(rf"pellucid [\d.]+ \({build}\)\nspirv-val.*\n", run_pellucid("--version").stdout.decode())


def test_unknown_command_lists_the_known() -> None:
    result = run_pellucid("optimise")
    assert result.returncode == 1
    assert b"pellucid: error: there is no command `optimise`\n  The commands are: opt, " in result.stderr


@pytest.mark.parametrize("command", [[], ["as"], ["dis"]])
def test_help(command: list[str]) -> None:
    assert run_pellucid(*command, "--help").stdout.startswith(b"usage: pellucid")


def test_as_takes_the_flags_of_spirv_as(tmp_path: Path) -> None:
    source, output = tmp_path / "a.spvasm", tmp_path / "a.spv"
    source.write_text(TEXT)
    assert run_pellucid("as", source, "--target-env", "vulkan1.2", "--preserve-numeric-ids", "-o", output).stderr == b""
    assert output.read_bytes() == tools.assemble(TEXT, "vulkan1.2", ["--preserve-numeric-ids"])


@pytest.mark.parametrize("flags", [[], ["--raw-id"], ["--no-header", "--no-indent", "--no-color"]])
def test_dis_takes_the_flags_of_spirv_dis(flags: list[str]) -> None:
    module = tools.assemble(TEXT)
    assert run_pellucid("dis", *flags, data=module).stdout.decode() == tools.disassemble(module, *flags)


@pytest.mark.parametrize(
    "flags", ["--comment", "--offsets --no-indent", "--reorder-blocks --raw-id", "--nested-indent --comment --offsets"]
)
def test_dis_lays_out_as_spirv_dis_does(flags: str) -> None:
    module = compile_case("early_returns.comp", debug_info=False)
    assert run_pellucid("dis", *flags.split(), data=module).stdout.decode() == tools.disassemble(module, *flags.split())


def test_dis_on_a_terminal_has_colour_and_no_other_escapes() -> None:
    module = tools.assemble(TEXT.replace("seven", "\x1b[2J"))
    ours, theirs = os.openpty()
    command = [sys.executable, "-m", "pellucid", "dis", "--no-header"]
    subprocess.run(command, input=module, stdout=theirs, env=os.environ | {"NO_COLOR": ""}, check=True)
    os.close(theirs)
    with open(ours, "rb", buffering=0) as terminal:
        assert b'\x1b[32m"\\x1b[2J"\x1b[0m' in terminal.read(4096)
    coloured = run_pellucid("dis", "--color", data=module).stdout.decode()
    assert re.sub(r"\x1b\[[\d;]*m", "", coloured) == tools.disassemble(module) != coloured


def test_string_that_is_not_utf_8_survives() -> None:
    text = b'OpSourceContinued "caf\xe9"\n'
    module = run_pellucid("as", "-o", "-", data=text).stdout
    assert run_pellucid("dis", "--no-header", "--no-indent", data=module).stdout == text


@pytest.mark.parametrize(
    ("command", "content", "message"),
    [
        ("as", b"OpNop\n  OpNope", "did you mean OpNop?\n  at line 2, column 3"),
        ("as", b"\x03\x02\x23\x07", "binary module, not text"),
        ("as", TEXT.encode("utf-16"), "save it again as UTF-8"),
        ("dis", TEXT.encode(), "SPIR-V"),
    ],
)
def test_error_leaves_the_output_alone(tmp_path: Path, command: str, content: bytes, message: str) -> None:
    source, output = tmp_path / "input", tmp_path / "output"
    source.write_bytes(content)
    output.write_bytes(b"old")
    result = run_pellucid(command, source, "-o", output)
    assert result.returncode == 1
    assert result.stderr.decode().startswith(f"{source}: error: ")
    assert message in result.stderr.decode()
    assert output.read_bytes() == b"old"


@pytest.mark.parametrize("command", ["as", "dis"])
def test_version_of_a_text_command(command: str) -> None:
    assert run_pellucid(command, "--version").stdout == run_pellucid("--version").stdout


def test_dis_takes_hexadecimal_text(tmp_path: Path) -> None:
    (tmp_path / "in.txt").write_text("07230203 00010000 0 1 0 00020011 00000001\n")
    assert run_pellucid("dis", "--no-header", "--no-indent", tmp_path / "in.txt").stdout == b"OpCapability Shader\n"

"""Values for specialization constants, from flags and from Python."""

import re
from pathlib import Path

import pytest

import pellucid
from support.commands import Command
from support.tools import compile_source, disassemble

SOURCE = """#version 450
layout(constant_id = 0) const bool MASKED = false;
layout(constant_id = 1) const int COUNT = 2;
layout(constant_id = 2) const float SCALE = 1.0;
layout(binding = 0) buffer Data { int word; float real; };
void main() { word = MASKED ? COUNT * 3 : 9; real = SCALE; }
"""


@pytest.mark.parametrize(("text", "value"), [("True", "True"), ("1", "True"), ("ON", "True"), ("FALSE", "False")])
def test_spellings_of_a_boolean(command: Command, text: str, value: str) -> None:
    Path("in.spv").write_bytes(compile_source(SOURCE))
    assert f"OpSpecConstant{value}" in disassemble(command.optimize(f"--set-spec-const-default-value=0:{text}"))
    assert command.said == ""


@pytest.mark.parametrize("pair", ["0:2", "1:1.5", "COUNT:0x100000000", "2:big"])
def test_value_that_cannot_be_read_is_refused(command: Command, pair: str) -> None:
    Path("in.spv").write_bytes(compile_source(SOURCE))
    assert "cannot take this value" in command.refusal(f"--set-spec-const-default-value={pair}")


def test_unknown_id_gets_a_warning(command: Command) -> None:
    Path("in.spv").write_bytes(compile_source(SOURCE))
    command.optimize("--set-spec-const-default-value=7:1")
    assert command.said.startswith("in.spv: warning: ")
    assert "has the id 7" in command.said


def test_dictionary_fixes_only_what_it_names() -> None:
    text = disassemble(pellucid.optimize(compile_source(SOURCE), constants={"MASKED": True, 1: 14}))
    assert re.findall(r"OpStore %\w+ (%\w+)", text) == ["%int_42", "%SCALE"]
    assert re.findall(r"SpecId (\d)", text) == ["2"]


@pytest.mark.parametrize("constants", [{"COUNT": 1, 1: 2}, {"COUNT": "1 2:3"}, {-1: 0}])
def test_dictionary_that_makes_no_sense(constants: dict) -> None:
    with pytest.raises(pellucid.UsageError):
        pellucid.optimize(compile_source(SOURCE), constants=constants)

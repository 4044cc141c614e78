"""--remarks, --time-report and --print-all."""

import json
import re
from pathlib import Path

from pellucid.pipeline.flags import parse_flags
from support.commands import Command, compile_case
from support.tools import assemble, disassemble


def test_remark_names_the_array_and_the_line_that_keeps_it_in_memory(command: Command) -> None:
    Path("in.spv").write_bytes(compile_case("dynamic_index_array.comp"))
    plain = command.optimize("-O")
    assert command.said == ""
    assert command.optimize("-O", "--remarks") == plain
    lines = command.said.splitlines()
    assert len(lines) == len(set(lines))
    assert any(re.match(r"dynamic_index_array.comp:16:\d+: remark: .*bins", line) for line in lines)

    command.optimize("-O", "--remarks=json")
    remarks = [json.loads(line) for line in command.said.splitlines()]
    assert len(remarks) == len(lines)
    assert any(remark["missed"] and remark["line"] == 16 and "bins" in remark["message"] for remark in remarks)


def test_remark_without_a_line_names_the_input(command: Command) -> None:
    Path("in.spv").write_bytes(compile_case("dynamic_index_array.comp", False))
    command.optimize("-O", "--remarks")
    assert re.search(r"^in.spv: remark: .*bins", command.said, re.MULTILINE)


def test_names_cannot_control_the_terminal(command: Command) -> None:
    text = disassemble(compile_case("dynamic_index_array.comp")).replace('"bins"', '"b\x1b[2J\x9bins"')
    Path("in.spv").write_bytes(assemble(text.replace('"main"', '"m\x1b[2Jain"'), "spv1.0"))
    for flag in ("--remarks", "--remarks=json", "--print-all", "--keep-function=other"):
        command.status("-O", flag, "in.spv", "-o", "out.spv")
        assert "[2J" in command.said
        assert command.said.replace("\n", "").isprintable()


def test_time_report_has_a_row_for_each_pass(command: Command) -> None:
    output = command.optimize("-O", "--time-report")
    rows = re.findall(r"^ *\d* +(\S+) +\d+\.\d\d +\d+% +(\d+)", command.said, re.MULTILINE)
    steps = [step.label for step in parse_flags(["-O"]).steps]
    assert [name for name, _ in rows] == ["reading", *steps, "writing", "total"]
    assert int(rows[-1][1]) < int(rows[0][1])
    assert output == command.optimize("-O")


def test_print_all_shows_the_module_around_each_pass(command: Command) -> None:
    command.optimize("--strip-debug", "--compact-ids", "--print-all")
    _, *parts = re.split(r"^; IR (.*)\n", command.said, flags=re.MULTILINE)
    assert parts[::2] == ["before pass strip-debug", "before pass compact-ids", "after last pass"]
    assert ["OpName" in text for text in parts[1::2]] == [True, False, False]
    assert all("OpFunctionEnd" in text for text in parts[1::2])

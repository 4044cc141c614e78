"""Text from a module or a path stays text, and a printed command runs."""

import subprocess
from pathlib import Path

import pytest

from pellucid.cli.main import main
from pellucid.cli.shell import path_as_word, shell_command
from support.commands import compile_case

ODD = "a\x1b[2J\nb"


@pytest.mark.usefixtures("command")
@pytest.mark.parametrize(
    "arguments",
    [
        ["run", f"{ODD}.spv", "--trace"],
        ["check", f"{ODD}.spv", "--seeds=1"],
        ["opt", f"{ODD}.missing", "--out-dir", "out"],
        ["opt", f"{ODD}.spv", "--out-dir", "out", "--time-report", "-j1"],
        ["opt", f"{ODD}.spv", "-o", "out.spv", "--specialize=9:1"],
    ],
)
def test_control_characters_are_escaped(arguments: list[str], capfd: pytest.CaptureFixture[str]) -> None:
    module = compile_case("inlined_twice.comp").replace(b"inlined", ODD.encode())
    Path(f"{ODD}.spv").write_bytes(module)
    main(arguments)
    printed = "".join(capfd.readouterr())
    assert r"a\x1b[2J\nb" in printed
    assert "\x1b" not in printed


@pytest.mark.parametrize("path", ["-x.spv", "it's $HOME.spv", ODD + "\\'\udcff1"])
def test_printed_command_names_the_file(tmp_path: Path, path: str) -> None:
    (tmp_path / path).write_text("found")
    command = shell_command(["cat", path_as_word(path)])
    assert command.isprintable()
    assert subprocess.run(["bash", "-c", command], cwd=tmp_path, capture_output=True).stdout == b"found"

"""Every flag of the real spirv-opt is one of ours."""

import re
import subprocess

from pellucid.cli.help import help_text
from pellucid.pipeline.flags import parse_flags
from support.commands import Command
from support.tools import find_tool, run_pellucid, run_tool

ARGUMENTS = {
    "--convert-to-sampled-image": "0:1",
    "--loop-fission": "10",
    "--loop-fusion": "100",
    "--loop-peeling-threshold": "50",
    "--loop-unroll-partial": "2",
    "--max-id-bound": "5000000",
    "--modify-maximal-reconvergence": "add",
    "--set-spec-const-default-value": "1:100 2:400",
    "--struct-packing": "Output:std430",
    "--switch-descriptorset": "0:1",
    "--target-env": "vulkan1.2",
    "-Oconfig": "/dev/null",
}
# spirv-opt takes these without listing them.
UNLISTED = ["--code-sink", "--inline-entry-points-opaque", "--interpolate-fixup", "--remove-dont-inline"]


def real_help() -> str:
    return run_tool("spirv-opt", "--help").decode()


def listed_options() -> list[str]:
    options = re.findall(r"^  (--?[A-Za-z][-\w]*)", real_help(), re.MULTILINE)
    assert len(options) > 80
    return [option for option in options if option not in ("-h", "--version")]


def works_in_spirv_opt(flag: str) -> bool:
    result = subprocess.run([find_tool("spirv-opt"), flag, "in.spv", "-o", "peer.spv"], capture_output=True)
    return result.returncode == 0


def test_every_option_runs(command: Command) -> None:
    recipe_steps = {f"--{name}" for name in re.findall(r"^\t\t(\S+)$", real_help(), re.MULTILINE)}
    flags = [f"{option}={ARGUMENTS[option]}" if option in ARGUMENTS else option for option in listed_options()]
    flags += filter(works_in_spirv_opt, sorted(recipe_steps - set(flags)) + UNLISTED)
    refused = [command.said for flag in flags if command.status(flag, "in.spv", "-o", "out.spv")]
    assert refused == []


def test_every_environment_is_known() -> None:
    environments = re.findall(r"(?:vulkan|spv|opencl|opengl)\d[\w.]*\w", real_help())
    assert len(environments) > 20
    for name in environments:
        assert parse_flags([f"--target-env={name}"]).options.target_environment == name


def test_our_help_lists_every_option() -> None:
    assert set(listed_options()) <= set(re.findall(r"^  (--?[A-Za-z][-\w]*)", help_text(), re.MULTILINE))


def test_help_and_version_win_over_other_flags() -> None:
    for flag, start in (("-h", b"usage: "), ("--help", b"usage: "), ("--version", b"pellucid ")):
        result = run_pellucid("opt", "--no-such-flag", flag)
        assert result.returncode == 0
        assert result.stdout.startswith(start)

"""Validation, with the real spirv-val."""

import os
from pathlib import Path

import pytest

import pellucid
from pellucid.cli.about import version_line
from pellucid.editing.editor import Editor
from pellucid.errors import PellucidError
from pellucid.pipeline.flags import parse_flags
from pellucid.pipeline.passes import Pass, Step
from pellucid.pipeline.runner import run_plan
from support.commands import Command
from support.tools import compile_source, find_tool

SCALAR_LAYOUT = """#version 450
#extension GL_EXT_scalar_block_layout : require
layout(scalar, binding = 0) buffer Data { vec2 a; vec3 b; };
void main() { b = a.xyx; }
"""


def test_validating_leaves_the_output_as_it_is(command: Command) -> None:
    assert command.optimize("-O", "--validate") == command.optimize("-O")


@pytest.mark.parametrize("flag", ["--validate", "--validate-after-all"])
def test_environment_and_layout_options_reach_the_validator(command: Command, flag: str) -> None:
    Path("in.spv").write_bytes(compile_source(SCALAR_LAYOUT))
    command.optimize("-O", flag)
    assert "spirv-val rejects the input" in command.refusal("-O", flag, "--target-env=vulkan1.1")
    assert "not validated" in command.refusal("-O", flag, "--target-env=vulkan1.1", "--skip-validation")
    command.optimize("-O", flag, "--target-env=vulkan1.1", "--scalar-block-layout")


def test_output_is_validated_unless_that_is_skipped(command: Command) -> None:
    Path("in.spv").write_bytes(compile_source(SCALAR_LAYOUT))
    assert "spirv-val rejects the input" in command.refusal("-O", "--target-env=vulkan1.1")
    command.optimize("-O", "--target-env=vulkan1.1", "--scalar-block-layout")
    command.optimize("-O", "--target-env=vulkan1.1", "--skip-validation")


@pytest.mark.usefixtures("command")
def test_api_and_batches_validate_too() -> None:
    Path("bad.spv").write_bytes(compile_source(SCALAR_LAYOUT))
    with pytest.raises(pellucid.InvalidModuleError, match="spirv-val rejects the input"):
        pellucid.optimize(Path("bad.spv").read_bytes(), "-O --target-env=vulkan1.1")
    result = pellucid.optimize_files(".", "out", "-O --target-env=vulkan1.1", jobs=1)
    assert [Path(path).name for path in result.failures] == ["bad.spv"]
    assert os.listdir("out") == ["in.spv"]


def test_validator_is_found_in_the_sdk(command: Command, monkeypatch: pytest.MonkeyPatch) -> None:
    Path("in.spv").write_bytes(compile_source(SCALAR_LAYOUT))
    sdk = Path(find_tool("spirv-val")).parents[1]
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("VULKAN_SDK", raising=False)
    command.optimize("--target-env=vulkan1.1")
    assert "spirv-val not found" in version_line()
    monkeypatch.setenv("VULKAN_SDK", str(sdk))
    assert "spirv-val rejects the input" in command.refusal("--target-env=vulkan1.1")
    assert f"spirv-val: {sdk}/bin/spirv-val" in version_line()


def test_validator_that_cannot_run_is_no_pass(command: Command, monkeypatch: pytest.MonkeyPatch) -> None:
    Path("spirv-val").write_text("#!/bin/sh\nexit 3\n")
    Path("spirv-val").chmod(0o755)
    monkeypatch.setenv("PATH", os.getcwd())
    assert "It ended with status 3" in command.refusal("-O")


def drop_capabilities(editor: Editor) -> None:
    editor.module.capabilities = []


@pytest.mark.usefixtures("command")
@pytest.mark.parametrize(("flag", "blame"), [("--validate", "the output"), ("--validate-after-all", "pass 2, broken")])
def test_broken_pass_is_caught(flag: str, blame: str) -> None:
    plan = parse_flags(["--compact-ids", "--compact-ids", flag])
    plan.steps.insert(1, Step(Pass("broken", "", on_module=drop_capabilities)))
    with pytest.raises(PellucidError, match=blame):
        run_plan(Path("in.spv").read_bytes(), plan)


def test_missing_validator_is_explained(command: Command, monkeypatch: pytest.MonkeyPatch) -> None:
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("VULKAN_SDK", raising=False)
    assert "Vulkan SDK" in command.refusal("-O", "--validate")


def test_module_too_new_for_its_target(command: Command) -> None:
    Path("in.spv").write_bytes(compile_source(SCALAR_LAYOUT, environment="vulkan1.2"))
    assert "SPIR-V 1.5, too new for vulkan1.1" in command.refusal("--target-env=vulkan1.1")
    command.optimize("--target-env=vulkan1.1", "--skip-validation")


def test_old_validator_holds_debug_info_only_to_what_it_held_the_input_to(
    command: Command, monkeypatch: pytest.MonkeyPatch
) -> None:
    old = Path("old/spirv-val").absolute()
    old.parent.mkdir()
    old.write_text("#!/bin/sh\n! grep -aq NonSemantic.Shader.DebugInfo.100\n")
    old.chmod(0o755)
    monkeypatch.setenv("PATH", f"{old.parent}{os.pathsep}{os.environ['PATH']}")
    Path("in.spv").write_bytes(compile_source("#version 450\nvoid main() {}", flags=["-gVS"]))
    output = command.optimize("-O")
    assert b"DebugInfo.100" in output
    Path("in.spv").write_bytes(output)
    assert "spirv-val rejects the input" in command.refusal("-O")

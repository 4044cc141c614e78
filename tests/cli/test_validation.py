"""--validate and its kin, with the real spirv-val."""

from pathlib import Path

import pytest

from pellucid.editing.editor import Editor
from pellucid.errors import PellucidError
from pellucid.pipeline.flags import parse_flags
from pellucid.pipeline.passes import Pass, Step
from pellucid.pipeline.runner import run_plan
from support.commands import Command
from support.tools import compile_source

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
    command.optimize("-O", "--target-env=vulkan1.1")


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
    assert "Vulkan SDK" in command.refusal("-O", "--validate")


def test_module_too_new_for_its_target(command: Command) -> None:
    Path("in.spv").write_bytes(compile_source(SCALAR_LAYOUT, environment="vulkan1.2"))
    assert "SPIR-V 1.5, too new for vulkan1.1" in command.refusal("--target-env=vulkan1.1")
    command.optimize("--target-env=vulkan1.1", "--skip-validation")

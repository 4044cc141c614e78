"""Every whole shader in the repository goes through -O."""

from pathlib import Path

import pytest

import pellucid
from support.lavapipe import assert_same_results
from support.shaders import ALL_SHADERS, PROGRAMS, RUNNABLE_SHADERS, compile_shader, shader_name
from support.tools import run_pellucid, validate


@pytest.mark.parametrize("debug_info", [True, False], ids=["debug", "plain"])
@pytest.mark.parametrize("path", ALL_SHADERS, ids=shader_name)
def test_output_is_valid_and_gives_the_same_results(path: Path, debug_info: bool) -> None:
    module = compile_shader(path, debug_info)
    validate(module)
    output = pellucid.optimize(module)
    validate(output)
    if path in RUNNABLE_SHADERS:
        # The driver fuses and reorders the float operations of a long program as its shape happens to allow.
        assert_same_results(module, output, allow_rounding=path in PROGRAMS)


@pytest.mark.parametrize("path", ALL_SHADERS, ids=shader_name)
def test_another_process_gives_the_same_bytes(path: Path) -> None:
    """It has other addresses and other string hashes, so any order that depends on them shows."""
    module = compile_shader(path)
    result = run_pellucid("opt", "-O", "-", "-o", "-", data=module)
    assert result.returncode == 0, result.stderr.decode()
    assert result.stdout == pellucid.optimize(module)

"""Generated HLSL goes through DXC and --legalize-hlsl, and runs on lavapipe."""

from random import Random

import pytest

import pellucid
from generated.cases import LEVELS
from generated.hlsl import generate_hlsl
from pellucid.execute.same_code import compare_code
from support.tools import compile_with_dxc, validate
from support.translators import run_directly


@pytest.mark.parametrize("seed", range(6))
def test_legalized_program_computes_what_its_twin_does(seed: int) -> None:
    source, twin = generate_hlsl(Random(seed))
    level = LEVELS[seed % 3]
    environment, debug = ("vulkan1.3", ["-fspv-debug=vulkan"]) if seed % 2 else ("vulkan1.1", [])

    def legalize(module: bytes) -> bytes:
        return pellucid.optimize(module, ["--verify-each", "--legalize-hlsl", level, "--trim-capabilities"])

    module = compile_with_dxc(source, debug, environment)
    output = legalize(module)
    validate(output, environment)
    expected = pellucid.optimize(compile_with_dxc(twin, [], environment), "--trim-capabilities")
    assert run_directly(output) == run_directly(expected)
    if debug and level != "-Og":
        assert compare_code(module, legalize, output) is None

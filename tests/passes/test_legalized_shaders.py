"""Runs shaders that no driver accepts before --legalize-hlsl, so their results are worked out here."""

import re
from pathlib import Path

import pytest

import pellucid
from support.lavapipe import run_compute, seeded_words
from support.tools import compile_file, compile_with_dxc, disassemble, validate

FOLDER = Path(__file__).parents[1] / "files" / "legalization"
WORDS = seeded_words(1)
RESULTS = {
    "buffer_aliases.spvasm": [0, 0, 2 * WORDS[1] % 2**32],
    "resource_round_a_loop.spvasm": [sum(WORDS) % 2**32, WORDS[-1], 0],
}


@pytest.mark.parametrize("flags", ["--legalize-hlsl", "--legalize-hlsl -O"])
@pytest.mark.parametrize("name", RESULTS)
def test_result_on_lavapipe(name: str, flags: str) -> None:
    module = pellucid.optimize(compile_file(FOLDER / name), passes=flags)
    validate(module, "vulkan1.1")
    assert run_compute(module, seed=1).output[:3] == RESULTS[name]


def test_legalizing_keeps_what_og_keeps() -> None:
    source = """
        Texture2D albedo;
        SamplerState smooth;
        float4 read(Texture2D image, float2 uv) { return image.Sample(smooth, uv); }
        float4 main(float3 normal : NORMAL, float2 uv : UV) : SV_Target {
            float rim = 1 - abs(normal.y);
            float unused = rim * rim;
            return read(albedo, uv);
        }"""
    module = compile_with_dxc(source, ["-T", "ps_6_0", "-fspv-debug=vulkan"])
    output = pellucid.optimize(module, "--legalize-hlsl -Og")
    validate(output, "vulkan1.1")
    square = re.search(r"(%\w+) = OpFMul", text := disassemble(output))
    assert square
    assert re.search(rf"DebugValue %\w+ {square[1]} ", text)

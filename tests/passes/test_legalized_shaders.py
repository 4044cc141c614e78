"""Runs shaders that no driver accepts before --legalize-hlsl, so their results are worked out here."""

from pathlib import Path

import pytest

import pellucid
from support.lavapipe import run_compute, seeded_words
from support.tools import compile_file, validate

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

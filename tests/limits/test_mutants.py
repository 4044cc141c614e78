"""A short run of what `make fuzz` does at length."""

from collections import Counter

import pytest

import pellucid
from fuzz.extremes import inlined_scopes
from fuzz.modules import make_mutants
from fuzz.outcomes import Worker
from support.shaders import ALL_SHADERS, compile_shader
from support.tools import assemble, validate


@pytest.mark.parametrize("debug_info", [False, True])
def test_a_mutant_gives_an_output_or_a_clear_error(debug_info: bool) -> None:
    shaders = sorted(ALL_SHADERS, key=lambda path: path.stat().st_size)[:10]
    mutants = make_mutants([compile_shader(path, debug_info) for path in shaders], range(150))
    worker = Worker()
    with worker.pool:
        outcomes = worker.judge(mutants, "-O")
    assert [(number, outcome) for number, outcome in enumerate(outcomes) if outcome.fault] == []
    kinds = Counter(outcome.kind for outcome in outcomes)
    assert min(kinds["valid, optimized"], kinds["invalid, refused"]) > 15


def test_a_debug_instruction_may_have_a_name() -> None:
    module = assemble(inlined_scopes(1).replace("OpDecorate", 'OpName %inner "inner"\nOpDecorate', 1))
    validate(module)
    validate(pellucid.optimize(module))

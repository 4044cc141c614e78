"""Steps through real front ends' output before and after optimizing, and compares what a debugger shows."""

import pytest

import pellucid
from pellucid.execute.comparison import compare
from support.tools import ROOT, compile_file, validate

CASES = ROOT / "tests" / "shaders" / "cases"
NAMES = [
    "assigned_on_one_branch.comp",
    "inlined_twice.comp",
    "struct_partly_dead.comp",
    "struct_backing_variable.slang",
]
FLAGS = [
    "-Og",
    "--eliminate-local-single-block --eliminate-local-single-store",
    "--inline-entry-points-exhaustive --scalar-replacement --ssa-rewrite --vector-dce --eliminate-dead-code-aggressive",
]


@pytest.mark.parametrize("name", NAMES)
def test_debugger_shows_nothing_false(name: str) -> None:
    module = compile_file(CASES / name, ["-g2" if name.endswith(".slang") else "-gVS"])
    for flags in FLAGS:
        optimized = pellucid.optimize(module, passes=flags)
        validate(optimized)
        verdict = compare(module, optimized, [1], followed=2)
        assert not verdict.unjudged
        assert not verdict.faults, flags

"""Generated programs go through SPIRV-Cross and naga, before and after they are optimized."""

import re
from dataclasses import replace

import pytest

import pellucid
from generated.cases import LEVELS, make_case
from support.translators import TRANSLATORS, translation_fault


def translatable_pair(number: int, level: str) -> tuple[bytes, bytes] | None:
    """A program and its optimized form. naga has no 16-bit integers, and gives each block a binding of its own."""
    case = make_case(number, level)
    if not case.runs_on_driver:
        return None
    source = re.sub(r"binding = (\d)(\) [\w ]*buffer (Records|Slots))", r"binding = 2 + \1\2", case.source)
    source = re.sub(r"\b(u?int)16_t\b|\b([iu])16(vec\d)", r"\1\2\3", source)
    module = pellucid.optimize(replace(case, source=source).compile(), "--strip-debug --strip-nonsemantic")
    return module, case.optimize(module)


@pytest.mark.parametrize("level", LEVELS)
def test_translators_handle_after_what_they_handle_before(level: str) -> None:
    start = 10 * LEVELS.index(level)
    pairs = {number: pair for number in range(start, start + 8) if (pair := translatable_pair(number, level))}
    for name in TRANSLATORS:
        faults = {number: translation_fault(name, *pair) for number, pair in pairs.items()}
        assert {number: fault for number, fault in faults.items() if fault} == {}
        assert "" in faults.values(), f"{name} handles none of the programs as they are generated"

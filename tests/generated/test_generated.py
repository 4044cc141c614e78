"""A seeded, quick share of what `make soak` does."""

import pytest
from hypothesis import HealthCheck, Phase, given, reject, settings
from hypothesis import strategies as st

from generated.cases import KINDS, LEVELS, SHUFFLED, make_case
from generated.checks import UnfitError, find_fault

ALL_LEVELS = [*LEVELS, SHUFFLED]


@pytest.mark.parametrize("level", ALL_LEVELS)
@pytest.mark.parametrize("kind", KINDS[:2])
@settings(
    max_examples=25,
    derandomize=True,
    database=None,
    deadline=None,
    phases=[Phase.generate],
    suppress_health_check=[HealthCheck.too_slow],
)
@given(data=st.data())
def test_generated_programs_keep_the_promises(kind: str, level: str, data: st.DataObject) -> None:
    number = data.draw(st.integers(0, 10**9))
    try:
        finding = find_fault(make_case(number, level, kind))
    except UnfitError:
        reject()
    assert finding is None, f"shrink it with: make soak SOAK='--first {number} --count 1 --kind={kind} --level={level}'"


@pytest.mark.parametrize("level", ALL_LEVELS)
def test_programs_that_use_a_gpu_keep_the_promises(level: str) -> None:
    """All of them are judged, so one that is not fails the test."""
    for number in range(ALL_LEVELS.index(level), 320, len(ALL_LEVELS)):
        finding = find_fault(make_case(number, level, "gpu"))
        assert finding is None, (
            f"shrink it with: make soak SOAK='--first {number} --count 1 --kind=gpu --level={level}'"
        )

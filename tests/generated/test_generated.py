"""A seeded, quick share of what `make soak` does."""

import pytest
from hypothesis import HealthCheck, Phase, given, reject, settings
from hypothesis import strategies as st

from generated.cases import KINDS, make_case
from generated.checks import UnfitError, find_fault


@pytest.mark.parametrize("level", ["-O", "-Os", "-Og", "shuffled"])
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

"""The parts of `make bench` that decide what its figures say."""

import sys

import pytest

from benchmarks.driver import Comparison, Timing
from benchmarks.families import USUAL_SIZES, Family, shader_text
from benchmarks.measurement import count_instructions, measure
from benchmarks.radv import Compiled
from benchmarks.tables import insert_figures
from support.batches import SHADER
from support.tools import ROOT, compile_source


def test_peak_memory_is_that_of_the_command() -> None:
    small, large = (measure([sys.executable, "-S", "-c", f"b'x' * ({size} << 20)"], 1) for size in (1, 51))
    assert large.mebibytes - small.mebibytes == pytest.approx(50, abs=3)


def test_run_past_a_limit_is_a_failure() -> None:
    assert measure(["sleep", "60"], 3, limit=1).failure == "over 1 s"
    assert measure(["false"], 3).failure == "failed"


def test_debug_info_is_not_counted() -> None:
    assert count_instructions(compile_source(SHADER, flags=["-g"])) == count_instructions(compile_source(SHADER))
    assert count_instructions(compile_source(SHADER, flags=["-gVS"])) == count_instructions(compile_source(SHADER))


@pytest.mark.parametrize("family", USUAL_SIZES)
def test_family_grows_with_its_size(family: Family) -> None:
    small, large = (shader_text(family, size) for size in (3, 30))
    assert count_instructions(compile_source(small)) <= count_instructions(compile_source(large))
    assert len(small) < len(large)


@pytest.mark.parametrize(("ours", "verdict"), [(5, "faster"), (13, "within noise"), (15, "slower")])
def test_verdict_allows_for_noise(ours: float, verdict: str) -> None:
    peer = Timing.of([8, 9, 10, 11, 100])
    assert Comparison("", peer, peer, Timing(ours, 1)).verdict == verdict


def test_machine_code_is_compared_by_geometric_means() -> None:
    def versions(*counts: int) -> list[dict[str, float]]:
        return [
            {"Instructions": count, "VGPRs": 8, "Compile ms": 1, "Spills": 1, "Scratch size": 0} for count in counts
        ]

    row = Compiled("set", "gpu", [versions(100, 50, 200), versions(80, 10, 10)]).row
    assert row == ["set (2)", "gpu", "0.500 / 2.000", "1.000 / 1.000", "1.00 / 1.00", "2 / 2 / 2", "0 / 0 / 0", "2.00"]


def test_figures_replace_the_old_ones_and_nothing_else() -> None:
    page = (ROOT / "docs/performance.md").read_text(encoding="utf-8")
    assert insert_figures(insert_figures(page, "old"), "new") == insert_figures(page, "new")
    assert insert_figures(page, "new").endswith(page[page.index("## Method") :])

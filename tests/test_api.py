"""`pellucid.optimize` as a guest in someone else's process."""

import gc
import sys
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import pytest

import pellucid
from support.batches import small_module
from support.shaders import PROGRAMS, compile_shader


@pytest.fixture(autouse=True)
def _restore_interpreter() -> Iterator[None]:
    thresholds, interval = gc.get_threshold(), sys.getswitchinterval()
    yield
    gc.enable()
    gc.set_threshold(*thresholds)
    sys.setswitchinterval(interval)


def test_takes_any_buffer_and_flags_in_either_form() -> None:
    module = small_module()
    expected = pellucid.optimize(module, ["-O", "--debug-info=none"])
    assert len(expected) < len(pellucid.optimize(module))
    assert pellucid.optimize(bytearray(module), "-O --debug-info=none") == expected
    assert pellucid.optimize(memoryview(module).cast("I"), passes=("-O", "--debug-info", "none")) == expected


@pytest.mark.parametrize("passes", ["--no-such-pass", "'-O", "-O --split-debug=full.spv", "-O -o out.spv"])
def test_wrong_flags_are_usage_errors(passes: str) -> None:
    with pytest.raises(pellucid.UsageError):
        pellucid.optimize(small_module(), passes)


@pytest.mark.parametrize("not_bytes", ["shader.spv", 20])
def test_data_must_be_bytes(not_bytes: object) -> None:
    with pytest.raises(TypeError, match="bytes-like"):
        pellucid.optimize(not_bytes)


def test_threads_get_the_results_of_one_thread() -> None:
    modules = [compile_shader(PROGRAMS[0]), small_module()]
    expected = [pellucid.optimize(module) for module in modules]
    sys.setswitchinterval(1e-5)
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(pellucid.optimize, modules * 3)) == expected * 3
    assert gc.isenabled()


@pytest.mark.parametrize("enabled", [True, False])
def test_collector_is_left_as_it_was(enabled: bool) -> None:
    gc.set_threshold(123, 4, 5)
    (gc.enable if enabled else gc.disable)()
    before = (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count())
    pellucid.optimize(small_module())
    with pytest.raises(pellucid.InvalidModuleError):
        pellucid.optimize(small_module()[:-4])
    assert (gc.isenabled(), gc.get_threshold(), gc.get_freeze_count()) == before


def test_collector_rests_during_a_call() -> None:
    module = compile_shader(PROGRAMS[0])
    pellucid.optimize(module)
    gc.collect()
    before = sum(generation["collections"] for generation in gc.get_stats())
    pellucid.optimize(module)
    assert sum(generation["collections"] for generation in gc.get_stats()) == before + 1


@pytest.mark.parametrize("cut", [None, -4], ids=["valid", "truncated"])
def test_calls_leave_nothing_behind_even_with_the_collector_off(cut: int | None) -> None:
    def objects_after(calls: int) -> int:
        for _ in range(calls):
            with suppress(pellucid.InvalidModuleError):
                pellucid.optimize(small_module()[:cut])
        return len(gc.get_objects())

    gc.disable()
    before = objects_after(2)
    assert objects_after(20) - before < 20

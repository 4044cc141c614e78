"""`pellucid.optimize_files`."""

import multiprocessing
import os
import subprocess
import sys
import tracemalloc
from concurrent.futures import Executor, Future, ProcessPoolExecutor, ThreadPoolExecutor
from pathlib import Path

import pytest

import pellucid
from pellucid.batch.inputs import find_inputs
from support.batches import read_tree, variant, variants, write_tree
from support.shaders import PROGRAMS, compile_shader


class Recorder(Executor):
    """Runs each task at once, and remembers the files in the order in which they came."""

    def __init__(self, version: str | None = None) -> None:
        self.names: list[str] = []
        self.version = version

    def submit(self, function, version, flags, modules):
        self.names += [os.path.basename(path) for path, _ in modules]
        answer = Future()
        try:
            answer.set_result(function(self.version or version, flags, modules))
        except Exception as error:
            answer.set_exception(error)
        return answer


def test_every_executor_gives_the_same_files(tmp_path: Path) -> None:
    source = write_tree(tmp_path / "in", variants(9) | {"bad.spv": b"#version 450\n"})
    expected = {name: pellucid.optimize(data, "-Os") for name, data in variants(9).items()}
    with ThreadPoolExecutor(3) as threads, ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as processes:
        for name, executor in {"default": None, "threads": threads, "processes": processes}.items():
            result = pellucid.optimize_files(source, tmp_path / name, "-Os", jobs=2, executor=executor)
            assert read_tree(tmp_path / name) == expected
            assert result.written == 9
            assert isinstance(result.failures[str(source / "bad.spv")], pellucid.InvalidModuleError)
        assert threads.submit(int, "1").result() == 1, "the caller's executor stays open"


def test_biggest_goes_first_and_copies_go_once(tmp_path: Path) -> None:
    files = {"a.spv": variant(0), "b.spv": variant(1), "big.spv": compile_shader(PROGRAMS[0]), "copy/a.spv": variant(0)}
    recorder, steps = Recorder(), []
    source = write_tree(tmp_path / "in", files)
    result = pellucid.optimize_files(
        [source], tmp_path / "out", [], executor=recorder, progress=lambda *s: steps.append(s)
    )
    assert recorder.names[0] == "big.spv"
    assert sorted(recorder.names[1:]) == ["a.spv", "b.spv"]
    assert (result.written, result.duplicates) == (4, 1)
    assert read_tree(tmp_path / "out").keys() == files.keys()
    assert (steps[0], steps[-1]) == ((0, 4), (4, 4))


def test_worker_of_another_version_is_refused(tmp_path: Path) -> None:
    source = write_tree(tmp_path / "in", variants(2))
    with pytest.raises(pellucid.UsageError, match=r"a worker has pellucid .*, but this batch was started by 0\.0\.1"):
        pellucid.optimize_files(source, tmp_path / "out", executor=Recorder(version="0.0.1"))
    assert read_tree(tmp_path / "out") == {}


def test_broken_executor_fails_every_module_by_name(tmp_path: Path) -> None:
    source = write_tree(tmp_path / "in", variants(20))
    with ThreadPoolExecutor(1, initializer=int, initargs=("not a number",)) as executor:
        result = pellucid.optimize_files(source, tmp_path / "out", jobs=1, executor=executor)
    assert set(result.failures) == {str(source / name) for name in variants(20)}


def test_earlier_outputs_and_link_loops_are_not_inputs(tmp_path: Path) -> None:
    source = write_tree(tmp_path / "in", {"a.spv": variant(0), "out/old.spv": variant(1)})
    other = write_tree(tmp_path / "other", {"b.spv": variant(2)})
    (source / "linked").symlink_to(other)
    (other / "back").symlink_to(source)
    result = pellucid.optimize_files([source, source / "a.spv"], source / "out", executor=Recorder())
    assert (result.written, result.failures) == (2, {})
    assert sorted(read_tree(source / "out")) == ["a.spv", "linked/b.spv", "old.spv"]


def test_output_may_not_replace_another_input(tmp_path: Path) -> None:
    write_tree(tmp_path, {"more/sub/b.spv": variant(0), "tree/sub/b.spv": variant(1)})
    with pytest.raises(pellucid.UsageError, match=r"more/sub/b\.spv would replace the input .*tree/sub/b\.spv"):
        pellucid.optimize_files([tmp_path / "more", tmp_path / "tree/sub/b.spv"], tmp_path / "tree")


def test_outputs_that_meet_through_a_link_are_refused(tmp_path: Path) -> None:
    source = write_tree(tmp_path / "in", {"a/x.spv": variant(0), "b/x.spv": variant(1)})
    (tmp_path / "out/a").mkdir(parents=True)
    (tmp_path / "out/b").symlink_to("a")
    with pytest.raises(pellucid.UsageError, match="would both be written to"):
        pellucid.optimize_files(source, tmp_path / "out")


def test_what_cannot_be_read_or_written_costs_one_file(tmp_path: Path) -> None:
    source = write_tree(tmp_path / "in", {"a.spv": variant(0), "blocked/a.spv": variant(0)})
    os.mkfifo(source / "pipe.spv")
    write_tree(tmp_path / "out", {"blocked": b"a file where a folder should be"})
    result = pellucid.optimize_files(source, tmp_path / "out", executor=Recorder())
    assert result.written == 1
    assert [error.cause.split()[1] for error in result.failures.values()] == ["write", "read"]


def test_parent_holds_only_a_few_modules_at_once(tmp_path: Path) -> None:
    size = 256 * 1024
    source = write_tree(tmp_path / "in", {f"{n}.spv": n.to_bytes(size, "little") for n in range(100)})
    tracemalloc.start()
    try:
        result = pellucid.optimize_files(source, tmp_path / "out", jobs=1, executor=Recorder())
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(result.failures) == 100
    assert peak < 25 * size


def test_script_needs_no_main_guard(tmp_path: Path) -> None:
    source = write_tree(tmp_path / "in", variants(1))
    script = tmp_path / "build.py"
    script.write_text("import pellucid, sys\nprint(pellucid.optimize_files(sys.argv[1], sys.argv[2]).written)\n")
    result = subprocess.run([sys.executable, script, source, tmp_path / "out"], capture_output=True)
    assert (result.stdout, result.stderr) == (b"1\n", b"")


def test_list_of_inputs_holds_a_long_folder_name_once(tmp_path: Path) -> None:
    folder = tmp_path / ("long" * 50)
    write_tree(folder / "in", {f"{number}.spv": b"" for number in range(1000)})
    tracemalloc.start()
    try:
        inputs, _ = find_inputs([str(folder / "in")], [str(folder / "out")])
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert len(inputs) == 1000
    assert peak < 300 * len(inputs)

"""`pellucid opt --out-dir`."""

import json
import os
import pty
import subprocess
import sys
import termios
from pathlib import Path

import pytest

import pellucid
from support.batches import read_tree, run_with_hook, variant, variants, write_tree
from support.tools import disassemble, run_pellucid, validate


def optimized(files: dict[str, bytes]) -> dict[str, bytes]:
    return {name: pellucid.optimize(data) for name, data in files.items()}


def test_folders_keep_their_structure_and_files_their_name(tmp_path: Path) -> None:
    files = variants(7) | {"a folder/深/UPPER.SPV": variant(8)}
    source = write_tree(tmp_path / "in", files | {"notes.txt": b"not a module"})
    write_tree(tmp_path, {"else/where.bin": variant(9)})
    result = run_pellucid("opt", "-O", source, tmp_path / "else/where.bin", "--out-dir", tmp_path / "out", "-j2")
    assert (result.returncode, result.stderr) == (0, b"")
    assert result.stdout.startswith(b"Optimized 9 modules in ")
    outputs = read_tree(tmp_path / "out")
    assert outputs == optimized(files | {"where.bin": variant(9)})
    validate(outputs["where.bin"])


def test_bad_module_is_named_and_the_rest_finish(tmp_path: Path) -> None:
    good = variants(3) | {"copy.spv": variant(0)}
    source = write_tree(tmp_path / "in", good | {"cut.spv": variant(0)[:101], "empty.spv": b""})
    result = run_pellucid("opt", "-O", source, tmp_path / "missing.spv", f"--out-dir={tmp_path / 'out'}", "--json")
    assert result.returncode == 1
    summary = json.loads(result.stdout)
    bad = [f"{source}/cut.spv", f"{source}/empty.spv", f"{tmp_path}/missing.spv"]
    assert list(summary.pop("failures")) == bad
    assert all(f"{path}: error: " in result.stderr.decode() for path in bad)
    outputs = read_tree(tmp_path / "out")
    assert outputs == optimized(good)
    assert summary.pop("seconds") > 0
    sizes = {"input_bytes": sum(map(len, good.values())), "output_bytes": sum(map(len, outputs.values()))}
    assert summary == {"written": 4, "duplicates": 1, **sizes}


def test_dead_worker_costs_only_its_module(tmp_path: Path) -> None:
    files = variants(30)
    source = write_tree(tmp_path / "in", files)
    hook = "if path.endswith('/4.spv') and sys.argv[0] == '-c': os.kill(os.getpid(), signal.SIGKILL)"
    result = run_with_hook(tmp_path, hook, "opt", "-O", source, "--out-dir", tmp_path / "out", "-j", "1", "--json")
    assert result.returncode == 1
    assert list(json.loads(result.stdout)["failures"]) == [f"{source}/group1/4.spv"]
    assert b"4.spv: error: the worker failed on this module: its process was ended by signal 9" in result.stderr
    del files["group1/4.spv"]
    assert read_tree(tmp_path / "out") == optimized(files)


def test_in_place_no_module_is_optimized_twice_though_a_worker_dies(tmp_path: Path) -> None:
    source = write_tree(tmp_path / "in", variants(30))
    hook = """
    if event == 'os.rename' and path.endswith('.tmp'):
        print('wrote', arguments[1], file=sys.stderr)
    if path.endswith('/4.spv') and sys.argv[0] == '-c':
        os.kill(os.getpid(), signal.SIGKILL)
    """
    result = run_with_hook(tmp_path, hook, "opt", "-O", source, "--out-dir", source, "-j", "1")
    assert result.stderr.count(b"wrote ") == 29
    assert read_tree(source) == optimized(variants(30)) | {"group1/4.spv": variant(4)}


def test_interrupt_in_mid_write_leaves_no_partial_file(tmp_path: Path) -> None:
    source = write_tree(tmp_path / "in", variants(30))
    hook = """
    if event == 'os.rename' and path.endswith('.tmp'):
        os.killpg(0, signal.SIGINT)
        while signal.SIGTERM not in signal.sigpending():
            time.sleep(0.01)
    """
    result = run_with_hook(tmp_path, hook, "opt", "-O", source, "--out-dir", tmp_path / "out", "-j", "1")
    assert (result.returncode, result.stderr) == (130, b"")
    outputs = read_tree(tmp_path / "out")
    assert len(outputs) == 1
    assert outputs.items() <= optimized(variants(30)).items()


def test_progress_bar_shows_on_a_terminal(tmp_path: Path) -> None:
    source = write_tree(tmp_path / "in", variants(3))
    screen, terminal = pty.openpty()
    termios.tcsetwinsize(terminal, (24, 100))
    command = [sys.executable, "-m", "pellucid", "opt", "-O", source, "--out-dir", tmp_path / "out"]
    subprocess.run(command, stderr=terminal, check=True, env=os.environ | {"TQDM_MININTERVAL": "0"})
    shown = os.read(screen, 1 << 16)
    os.close(screen)
    os.close(terminal)
    assert b"3/3" in shown


def test_split_debug_names_a_second_folder(tmp_path: Path) -> None:
    source = write_tree(tmp_path / "in", variants(1))
    result = run_pellucid("opt", "-O", source, "--out-dir", tmp_path / "out", f"--split-debug={tmp_path / 'debug'}")
    assert result.returncode == 0
    assert "DebugSource" not in disassemble(read_tree(tmp_path / "out")["group0/0.spv"])
    assert "DebugSource" in disassemble(read_tree(tmp_path / "debug")["group0/0.spv"])


def test_split_debug_writes_both_modules_or_neither(tmp_path: Path) -> None:
    write_tree(tmp_path, {"in/x.spv": variant(0), "debug/x.spv": b"old", "out/x.spv/in the way": b""})
    result = run_pellucid("opt", tmp_path / "in", "--out-dir", tmp_path / "out", f"--split-debug={tmp_path / 'debug'}")
    assert f"cannot write {tmp_path}/out/x.spv: Is a directory" in result.stderr.decode()
    assert read_tree(tmp_path / "debug") == {"x.spv": b"old"}


def test_config_file_may_name_the_output_folder(tmp_path: Path) -> None:
    source = write_tree(tmp_path / "in", variants(2))
    (tmp_path / "flags").write_text(f'-O -j 1 --out-dir "{tmp_path}/out"')
    assert run_pellucid("opt", f"-Oconfig={tmp_path}/flags", source).returncode == 0
    assert read_tree(tmp_path / "out") == optimized(variants(2))


def test_time_report_names_each_module(tmp_path: Path) -> None:
    source = write_tree(tmp_path / "in", variants(2))
    report = run_pellucid("opt", "--compact-ids", "--time-report", source, "--out-dir", tmp_path / "out").stderr
    assert report.count(b".spv:\n") == report.count(b"compact-ids") == 2


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["a", "b"], "a/x.spv and b/x.spv would both be written to out/x.spv"),
        (["a", "-j", "0"], "-j takes a whole number of at least 1, not `0`"),
        (["a", "-o", "x"], "-o names one output and --out-dir many"),
        (["a", "--no-such-pass"], "there is no flag --no-such-pass"),
        (["a", "--struct-packing=S:std140", "--loop-fission=0"], "pellucid-opt: error: --loop-fission takes a"),
        (["a", "--scalar-replacement=many"], "pellucid-opt: error: --scalar-replacement takes a number"),
        (["a", "--split-debug=out/"], "must differ from the output folder"),
        (["text"], "there is no .spv file in text"),
        ([], "needs files or folders"),
    ],
)
def test_refused_before_any_work(tmp_path: Path, arguments: list[str], message: str) -> None:
    write_tree(tmp_path, {"a/x.spv": variant(0), "b/x.spv": variant(1), "text/x.txt": b""})
    paths = {"a", "b", "text"}
    words = [f"{tmp_path}/{word}" if word in paths else word.replace("=out", f"={tmp_path}/out") for word in arguments]
    result = run_pellucid("opt", "-O", *words, "--out-dir", tmp_path / "out")
    assert result.returncode == 1
    assert message in result.stderr.decode().replace(f"{tmp_path}/", "")
    assert not (tmp_path / "out").exists()

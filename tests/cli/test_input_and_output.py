"""Reading and writing files, for every command."""

import os
import resource
import subprocess
import sys
from pathlib import Path

import pytest

from pellucid.cli.arrays import read_buffer
from pellucid.cli.files import print_output, read_input, write_output
from pellucid.errors import PellucidError


def writer(path: Path | str, setup: str = "") -> list[str]:
    """A command that writes a megabyte to `path`."""
    imports = "import os; from pellucid.cli.files import write_output"
    return [sys.executable, "-B", "-c", f"{imports}\n{setup}\nwrite_output({str(path)!r}, bytes(1 << 20))"]


def test_replacing_keeps_the_mode_and_the_link(tmp_path: Path) -> None:
    target, link = tmp_path / "target", tmp_path / "link"
    target.write_bytes(b"a longer old content")
    target.chmod(0o640)
    link.symlink_to("target")
    write_output(str(link), b"new")
    assert read_input(str(target)) == b"new"
    assert target.stat().st_mode & 0o777 == 0o640
    assert link.is_symlink()
    assert sorted(os.listdir(tmp_path)) == ["link", "target"]


def test_pipe_is_written_and_not_replaced(tmp_path: Path) -> None:
    path = tmp_path / "pipe"
    os.mkfifo(path)
    with open(os.open(path, os.O_RDONLY | os.O_NONBLOCK), "rb") as reader:
        write_output(str(path), b"data")
        assert reader.read() == b"data"
    assert path.is_fifo()


@pytest.mark.parametrize("name", ["missing/file", "missing/", "."])
def test_errors_name_the_file(tmp_path: Path, name: str) -> None:
    path = f"{tmp_path}/{name}"
    with pytest.raises(PellucidError, match=f"cannot read {path}: "):
        read_input(path)
    with pytest.raises(PellucidError, match=f"cannot write {path}: "):
        write_output(path, b"data")
    assert os.listdir(tmp_path) == []


def test_write_that_runs_out_of_room_leaves_the_old_file(tmp_path: Path) -> None:
    path = tmp_path / "output"
    path.write_bytes(b"old")
    result = subprocess.run(
        writer(path), capture_output=True, preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
    )
    assert f"cannot write {path}: File too large" in result.stderr.decode()
    assert path.read_bytes() == b"old"
    assert os.listdir(tmp_path) == ["output"]


def test_read_only_folder(tmp_path: Path) -> None:
    tmp_path.chmod(0o555)
    # Root may write anywhere, so under root the writer gives that right up.
    setup = "if os.geteuid() == 0: os.seteuid(65534)"
    result = subprocess.run(writer(tmp_path / "output", setup), capture_output=True)
    tmp_path.chmod(0o755)
    assert b"output: Permission denied" in result.stderr


def test_standard_output_by_name_appends(tmp_path: Path) -> None:
    path = tmp_path / "log"
    path.write_bytes(b"old")
    with path.open("ab") as log:
        subprocess.run(writer("/dev/stdout"), stdout=log, check=True)
    assert path.read_bytes() == b"old" + bytes(1 << 20)


def test_closed_pipe_ends_silently() -> None:
    with subprocess.Popen(writer("-"), stdout=subprocess.PIPE, stderr=subprocess.PIPE) as process:
        process.stdout.close()
        assert process.stderr.read() == b""
    assert process.returncode == 141


def test_name_that_is_not_utf_8_can_be_printed(capfd: pytest.CaptureFixture[str]) -> None:
    print_output(os.fsdecode(b"caf\xe9.spv: holds"))
    assert capfd.readouterr().out == "caf\\udce9.spv: holds"


def test_array_with_a_damaged_header(tmp_path: Path) -> None:
    (tmp_path / "cut.npy").write_bytes(b"\x93NUMPY\x01\x00\x08\x00{'a':(  ")
    with pytest.raises(PellucidError, match=r"is not a \.npy file"):
        read_buffer(str(tmp_path / "cut.npy"), "buffer 0:0", [])

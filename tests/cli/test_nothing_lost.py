"""Whatever goes wrong during `pellucid opt`, the old file is whole or the new one is complete."""

import os
import signal
import stat
import subprocess
import sys
from pathlib import Path

import pytest

import pellucid
from support.batches import read_tree, run_with_hook, small_module, write_tree
from support.tools import run_pellucid

# From the moment that an output is opened, no file can grow past 100 bytes.
DISK_FILLS = """
if event == 'open' and path.endswith('.tmp'):
    import resource
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    resource.setrlimit(resource.RLIMIT_FSIZE, (100, 100))
"""
KILLED_AFTER_100_BYTES = DISK_FILLS + "    signal.signal(signal.SIGXFSZ, signal.SIG_DFL)\n"
INTERRUPTED_BEFORE_THE_RENAME = "if event == 'os.rename' and path.endswith('.tmp'): raise KeyboardInterrupt"


@pytest.fixture
def shader(tmp_path: Path) -> Path:
    return write_tree(tmp_path / "shaders", {"a.spv": small_module()}) / "a.spv"


def test_in_place(shader: Path) -> None:
    assert run_pellucid("opt", "-O", shader, "-o", shader).returncode == 0
    assert read_tree(shader.parent) == {"a.spv": pellucid.optimize(small_module())}


def test_in_place_keeps_a_module_that_is_refused(shader: Path) -> None:
    shader.write_bytes(small_module()[:-4])
    assert run_pellucid("opt", "-O", shader, "-o", shader).returncode == 1
    assert read_tree(shader.parent) == {"a.spv": small_module()[:-4]}


@pytest.mark.parametrize("in_batch", [False, True])
def test_full_disk(tmp_path: Path, shader: Path, in_batch: bool) -> None:
    output = ["--out-dir", shader.parent] if in_batch else ["-o", shader]
    result = run_with_hook(tmp_path, DISK_FILLS, "opt", "-O", shader, *output)
    assert result.returncode == 1
    assert f"error: cannot write {shader}: File too large" in result.stderr.decode()
    assert read_tree(shader.parent) == {"a.spv": small_module()}


def test_kill_in_mid_write(tmp_path: Path, shader: Path) -> None:
    result = run_with_hook(tmp_path, KILLED_AFTER_100_BYTES, "opt", "-O", shader, "-o", shader)
    assert result.returncode == -signal.SIGXFSZ
    assert shader.read_bytes() == small_module()
    assert [path.stat().st_size for path in shader.parent.glob(".pellucid-*.tmp")] == [100]


def test_interrupt_in_mid_write(tmp_path: Path, shader: Path) -> None:
    result = run_with_hook(tmp_path, INTERRUPTED_BEFORE_THE_RENAME, "opt", "-O", shader, "-o", shader)
    assert (result.returncode, result.stderr) == (130, b"")
    assert read_tree(shader.parent) == {"a.spv": small_module()}


def test_read_only_folder(tmp_path: Path, shader: Path) -> None:
    shader.parent.chmod(0o555)
    # Root may write anywhere, so under root the command gives that right up.
    hook = "if event == 'open' and path.endswith('.tmp') and os.geteuid() == 0: os.seteuid(65534)"
    result = run_with_hook(tmp_path, hook, "opt", "-O", shader, "-o", shader)
    shader.parent.chmod(0o755)
    assert result.returncode == 1
    assert f"error: cannot write {shader}: Permission denied" in result.stderr.decode()
    assert read_tree(shader.parent) == {"a.spv": small_module()}


def test_closed_pipe(shader: Path) -> None:
    reader, writer = os.pipe()
    os.close(reader)
    command = [sys.executable, "-m", "pellucid", "opt", "-O", shader, "-o", "-"]
    result = subprocess.run(command, stdout=writer, stderr=subprocess.PIPE)
    os.close(writer)
    assert (result.returncode, result.stderr) == (141, b"")


def test_null_device_stays_a_device(shader: Path) -> None:
    result = run_pellucid("opt", "-O", shader, "-o", os.devnull)
    assert (result.returncode, result.stdout, result.stderr) == (0, b"", b"")
    assert stat.S_ISCHR(os.stat(os.devnull).st_mode)


def test_standard_streams_by_name() -> None:
    result = run_pellucid("opt", "-O", "/dev/stdin", "-o", "/dev/stdout", data=small_module())
    assert result.stdout == pellucid.optimize(small_module())


@pytest.mark.parametrize("target", ["a.spv", "new.spv"])
def test_symbolic_link_is_written_through(tmp_path: Path, shader: Path, target: str) -> None:
    link = tmp_path / "link.spv"
    link.symlink_to(f"shaders/{target}")
    assert run_pellucid("opt", "-O", shader, "-o", link).returncode == 0
    assert link.is_symlink()
    assert read_tree(shader.parent) == {"a.spv": small_module()} | {target: pellucid.optimize(small_module())}


def test_link_to_itself_is_an_error(tmp_path: Path, shader: Path) -> None:
    link = tmp_path / "link.spv"
    link.symlink_to(link)
    result = run_pellucid("opt", "-O", shader, "-o", link)
    assert f"error: cannot write {link}: Too many levels of symbolic links" in result.stderr.decode()
    assert link.is_symlink()


def test_hard_links_stay_joined(tmp_path: Path, shader: Path) -> None:
    os.link(shader, tmp_path / "twin.spv")
    assert run_pellucid("opt", "-O", shader, "-o", shader).returncode == 0
    assert (tmp_path / "twin.spv").read_bytes() == shader.read_bytes() == pellucid.optimize(small_module())


def test_overwritten_file_is_restored_when_its_partner_fails(tmp_path: Path, shader: Path) -> None:
    os.link(shader, tmp_path / "twin.spv")
    hook = "if event == 'os.rename' and path.endswith('.tmp'): raise OSError(5, 'Input/output error')"
    result = run_with_hook(tmp_path, hook, "opt", "-O", shader, "-o", shader, f"--split-debug={shader}.full")
    assert result.returncode == 1
    assert read_tree(shader.parent) == {"a.spv": small_module()}


def test_hard_link_on_a_full_disk(tmp_path: Path, shader: Path) -> None:
    target = write_tree(tmp_path / "out", {"old.spv": b"old"}) / "old.spv"
    os.link(target, tmp_path / "twin.spv")
    result = run_with_hook(tmp_path, DISK_FILLS.replace(".tmp", "old.spv"), "opt", "-O", shader, "-o", target)
    assert "File too large" in result.stderr.decode()
    assert read_tree(target.parent) == {"old.spv": b"old"}


@pytest.mark.parametrize("event", ["open", "os.chown"])
def test_file_that_cannot_be_replaced_is_overwritten(tmp_path: Path, shader: Path, event: str) -> None:
    """Its folder takes no new file, or a new file could not be given its owner. Only root can set up the second."""
    if os.geteuid() == 0:
        os.chown(shader, 65534, 65534)
    before = shader.stat()
    hook = f"if event == {event!r} and path.endswith('.tmp'): raise PermissionError(13, 'Permission denied')"
    assert run_with_hook(tmp_path, hook, "opt", "-O", shader, "-o", shader).returncode == 0
    assert read_tree(shader.parent) == {"a.spv": pellucid.optimize(small_module())}
    assert (shader.stat().st_uid, shader.stat().st_gid) == (before.st_uid, before.st_gid)


@pytest.mark.parametrize("folder", ["/dev/fd", "/proc/self/fd"])
@pytest.mark.parametrize("is_unlinked", [False, True])
def test_output_by_descriptor(shader: Path, folder: str, is_unlinked: bool) -> None:
    held = shader.with_name("held")
    with held.open("w+b") as file:
        if is_unlinked:
            held.unlink()
        command = [sys.executable, "-m", "pellucid", "opt", "-O", shader, "-o", f"{folder}/{file.fileno()}"]
        subprocess.run(command, pass_fds=[file.fileno()], check=True)
        assert file.read() == pellucid.optimize(small_module())


@pytest.mark.parametrize("command", ["explain", "dis", "as"])
def test_other_commands_do_not_replace_their_input(tmp_path: Path, shader: Path, command: str) -> None:
    os.link(shader, tmp_path / "twin")
    result = run_pellucid(command, shader, "-o", tmp_path / "twin")
    assert b"-o names the input" in result.stderr
    assert shader.read_bytes() == small_module()

"""Finds the modules of a batch, and names their outputs."""

import os
import stat
import sys
from collections.abc import Sequence

from pellucid.errors import PellucidError, UsageError

SUFFIX = ".spv"
IGNORES_CASE = sys.platform in ("darwin", "win32")


class Input:
    """A file. `name` is its path under its root, and under an output folder. A batch holds all of these at once."""

    __slots__ = ("is_overwritten", "name", "root", "size")

    def __init__(self, path: str, name: str, size: int) -> None:
        self.root = sys.intern(path.removesuffix(name))
        self.name = name
        self.size = size
        self.is_overwritten = False

    @property
    def path(self) -> str:
        return self.root + self.name


def find_inputs(paths: Sequence[str], out_dirs: Sequence[str]) -> tuple[list[Input], dict[str, PellucidError]]:
    """The modules, biggest first, and the paths that cannot be read. Refuses a batch whose outputs collide."""
    finder = _Finder(out_dirs)
    for path in paths:
        if os.path.isdir(path):
            finder.add_folder(path)
        else:
            finder.add_file(path, os.path.basename(path))
    if not finder.inputs and not finder.failures:
        raise UsageError(f"there is no {SUFFIX} file in {', '.join(paths)}" if paths else "there are no inputs")
    inputs = _claim_outputs(finder.inputs, out_dirs)
    inputs.sort(key=lambda item: item.size, reverse=True)
    return inputs, finder.failures


def cannot_read(path: str, error: OSError) -> PellucidError:
    return PellucidError(f"cannot read {path}: {error.strerror}")


class _Finder:
    def __init__(self, out_dirs: Sequence[str]) -> None:
        self.out_dirs = frozenset(os.path.realpath(folder) for folder in out_dirs)
        self.inputs: list[Input] = []
        self.failures: dict[str, PellucidError] = {}

    def add_file(self, path: str, name: str) -> None:
        try:
            status = os.stat(path)
        except OSError as error:
            self.failures[path] = cannot_read(path, error)
            return
        if stat.S_ISREG(status.st_mode):
            self.inputs.append(Input(path, name, status.st_size))
        else:
            self.failures[path] = PellucidError(f"cannot read {path}: a batch takes only regular files")

    def add_folder(self, root: str) -> None:
        # Each folder comes with those not to enter from it: earlier outputs, and what a link would loop back to.
        pending = [(root, "", self.out_dirs - {os.path.realpath(root)})]
        while pending:
            folder, prefix, closed = pending.pop()
            real = os.path.realpath(folder)
            if real in closed:
                continue
            try:
                with os.scandir(folder) as entries:
                    for entry in entries:
                        if entry.is_dir(follow_symlinks=False) or (entry.is_symlink() and os.path.isdir(entry)):
                            pending.append((entry.path, prefix + entry.name + os.sep, closed | {real}))
                        elif entry.name.lower().endswith(SUFFIX):
                            self.add_file(entry.path, prefix + entry.name)
            except OSError as error:
                self.failures[folder] = cannot_read(folder, error)


def _claim_outputs(inputs: list[Input], out_dirs: Sequence[str]) -> list[Input]:
    """Give each output to one input. A file that is listed twice for the same output counts once."""
    real_folders: dict[str, str] = {}
    real_out_dir = os.path.join(os.path.realpath(out_dirs[0]), "")

    def identify(path: str) -> str:
        folder, name = os.path.split(os.path.realpath(path) if os.path.islink(path) else path)
        if folder not in real_folders:
            real_folders[folder] = os.path.realpath(folder)
        real = os.path.join(real_folders[folder], name)
        return real.lower().removeprefix(real_out_dir.lower()) if IGNORES_CASE else real.removeprefix(real_out_dir)

    writers: dict[str, Input] = {}
    distinct: list[Input] = []
    for item in inputs:
        for folder in out_dirs:
            target = os.path.join(folder, item.name)
            identity = identify(target)
            # Nearly always the two are equal, and then one string does for both.
            rival = writers.setdefault(item.name if identity == item.name else identity, item)
            if rival is not item:
                if rival.name == item.name and identify(rival.path) == identify(item.path):
                    break
                raise _collision(f"{rival.path} and {item.path} would both be written to {target}")
        else:
            distinct.append(item)
    for item in distinct:
        source = identify(item.path)
        writer = writers.get(source)
        if writer is not None:
            if identify(writer.path) != source:
                raise _collision(f"the output of {writer.path} would replace the input {item.path}")
            item.is_overwritten = True
    return distinct


def _collision(cause: str) -> UsageError:
    return UsageError(
        cause, advice="Nothing was written. Give a folder that holds both, so that their paths under it differ."
    )

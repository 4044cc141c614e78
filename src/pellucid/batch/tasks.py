"""What a worker does with a chunk. Arguments and results are plain values, so any executor can carry them."""

import os

from pellucid.batch.inputs import cannot_read
from pellucid.errors import PellucidError, UsageError, printable
from pellucid.files import read_file, write_files
from pellucid.hosted import run_hosted
from pellucid.pipeline.flags import parse_flags
from pellucid.version import VERSION

Outputs = list[bytes] | PellucidError  # One module for each output folder.
Written = int | PellucidError  # The size of an input's output.


def other_version(worker: str, its_version: str, version: str) -> UsageError:
    return UsageError(
        f"{worker} has pellucid {its_version}, but this batch was started by {version}",
        advice="Their outputs could differ. Install the same version everywhere.",
    )


def optimize_modules(
    version: str, flags: list[str], modules: list[tuple[str, bytes | PellucidError]]
) -> tuple[list[Outputs], str]:
    """The task of a worker that may not see our files. Other versions call this, so its name and arguments stay."""
    if version != VERSION:
        raise other_version("a worker", VERSION, version)
    optimizer = _Optimizer(flags)
    return [optimizer.run(path, module) for path, module in modules], optimizer.report


def optimize_paths(
    flags: list[str], out_dirs: list[str], jobs: list[tuple[str, list[str]]]
) -> tuple[list[list[Written]], str]:
    """The task of a local worker. A job is a file to read, and the names to write its output under."""
    optimizer = _Optimizer(flags)
    results = []
    for path, names in jobs:
        outputs = optimizer.run(path, read_module(path))
        results.append([write_outputs(out_dirs, name, outputs) for name in names])
    return results, optimizer.report


def read_module(path: str) -> bytes | PellucidError:
    try:
        return read_file(path)
    except PellucidError as error:
        return error
    except OSError as error:
        return cannot_read(path, error)


def write_outputs(out_dirs: list[str], name: str, outputs: Outputs) -> Written:
    if isinstance(outputs, PellucidError):
        return outputs
    # The module that ships comes last, so that it never exists without its debug info.
    files = {os.path.join(folder, name): module for folder, module in zip(out_dirs[::-1], outputs[::-1], strict=True)}
    try:
        try:
            write_files(files)
        except FileNotFoundError:
            for path in files:
                os.makedirs(os.path.dirname(path), exist_ok=True)
            write_files(files)
    except OSError as error:
        return PellucidError(f"cannot write {error.filename}: {error.strerror}")
    return len(outputs[0])


class _Optimizer:
    def __init__(self, flags: list[str]) -> None:
        self.plan = parse_flags(flags)
        self.report = ""  # For the parent to print, so that the lines of two workers never mix.

    def run(self, path: str, module: bytes | PellucidError) -> Outputs:
        if isinstance(module, PellucidError):
            return module
        try:
            product = run_hosted(module, self.plan, path)
        except PellucidError as error:
            # A bare copy, because the batch keeps it, and a traceback would hold on to the module.
            return type(error)(error.cause, error.place, error.advice)
        except MemoryError:
            return PellucidError("out of memory", advice="Nothing was written. -Os inlines and unrolls less.")
        if self.plan.reports_time:
            self.report += f"{printable(path)}:\n"
        self.report += product.report
        return product.modules

"""The Python interface."""

import os
import shlex
import sys
from collections.abc import Callable, Iterable, Sequence
from concurrent.futures import Executor

from pellucid.batch.result import BatchResult
from pellucid.batch.run import run_batch
from pellucid.errors import UsageError
from pellucid.hosted import run_hosted
from pellucid.pipeline.flags import parse_flags

__all__ = ["BatchResult", "optimize", "optimize_files"]


def optimize(data: bytes | bytearray | memoryview, passes: str | Sequence[str] = "-O") -> bytes:
    """Optimize a SPIR-V module. `passes` holds `pellucid-opt`'s flags, as one string or as a list.

    Raises a `PellucidError` for a module that is not valid, or a flag that does not exist. Calls from several
    threads take turns. The cycle collector is paused during a call, and then left as it was.
    """
    plan = parse_flags(_flags(passes))
    if plan.split_debug_path:
        raise UsageError("--split-debug makes two modules, but this returns one", advice="Use `optimize_files`.")
    product = run_hosted(data if isinstance(data, bytes) else memoryview(data).tobytes(), plan, "<module>")
    if product.report:
        print(product.report, end="", file=sys.stderr)
    return product.modules[0]


def optimize_files(
    inputs: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    out_dir: str | os.PathLike[str],
    passes: str | Sequence[str] = "-O",
    *,
    jobs: int | None = None,
    executor: Executor | None = None,
    progress: Callable[[int, int], object] | None = None,
) -> BatchResult:
    """Optimize files, and the `.spv` files under folders, into `out_dir`, keeping the structure of the folders.

    The work runs on `jobs` new processes, by default one for each core. With an `executor` it runs there, on modules
    sent as bytes, and `jobs` says how many workers to keep busy. `progress` is called on the caller's thread with
    the number of files that are done and their total.

    A module that fails is listed in the result, and the rest go on. What is wrong with the batch as a whole, such as
    a flag or two inputs with one output, raises a `PellucidError`.
    """
    paths = [inputs] if isinstance(inputs, str | os.PathLike) else inputs
    return run_batch([os.fspath(path) for path in paths], os.fspath(out_dir), _flags(passes), jobs, executor, progress)


def _flags(passes: str | Sequence[str]) -> list[str]:
    try:
        return shlex.split(passes) if isinstance(passes, str) else list(passes)
    except ValueError as error:
        raise UsageError(f"cannot split `{passes}` into flags: {str(error).lower()}") from None

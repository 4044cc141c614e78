"""The Python interface."""

import os
import shlex
import sys
from collections.abc import Callable, Iterable, Mapping, Sequence
from concurrent.futures import Executor

from pellucid.batch.result import BatchResult
from pellucid.batch.run import run_batch
from pellucid.errors import UsageError
from pellucid.hosted import run_hosted, run_paused
from pellucid.pipeline.flags import parse_flags

__all__ = ["BatchResult", "optimize", "optimize_files", "optimize_pipeline"]

Constants = Mapping[int, float] | Mapping[str, float] | Mapping[int | str, float]


def optimize(
    data: bytes | bytearray | memoryview, passes: str | Sequence[str] = "-O", *, constants: Constants | None = None
) -> bytes:
    """Optimize a SPIR-V module. `passes` holds `pellucid-opt`'s flags, as one string or as a list.

    `constants` fixes specialization constants, by id or name, before the passes run.

    Raises a `PellucidError` for a module that is not valid, or a flag that does not exist. Calls from several
    threads take turns. The cycle collector is paused during a call, and then left as it was.
    """
    plan = parse_flags(_flags(passes, constants))
    if plan.split_debug_path:
        raise UsageError("--split-debug makes two modules, but this returns one", advice="Use `optimize_files`.")
    product = run_hosted(data if isinstance(data, bytes) else memoryview(data).tobytes(), plan, "<module>")
    if product.report:
        print(product.report, end="", file=sys.stderr)
    return product.modules[0]


def optimize_pipeline(
    stages: Iterable[bytes | bytearray | memoryview],
    passes: str | Sequence[str] = "-O",
    *,
    constants: Constants | None = None,
) -> list[bytes]:
    """Optimize the stages of one graphics pipeline together. The results are in the order of `stages`, which is free.

    They fit only one another. Stages that do not fit raise a `PellucidError`, as the faults of `optimize` do.
    """
    from pellucid.stages.linker import link

    plan = parse_flags(_flags(passes, constants))
    modules = [memoryview(stage).tobytes() for stage in stages]
    names = [f"<module {index}>" for index in range(len(modules))]
    products = run_paused(lambda: link(names, modules, plan), plan, names)
    print("".join(product.report for product in products), end="", file=sys.stderr)
    return [product.modules[0] for product in products]


def optimize_files(
    inputs: str | os.PathLike[str] | Iterable[str | os.PathLike[str]],
    out_dir: str | os.PathLike[str],
    passes: str | Sequence[str] = "-O",
    *,
    constants: Constants | None = None,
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
    flags = _flags(passes, constants)
    return run_batch([os.fspath(path) for path in paths], os.fspath(out_dir), flags, jobs, executor, progress)


def _flags(passes: str | Sequence[str], constants: Constants | None) -> list[str]:
    pairs = [f"{_word(key)}:{_word(value)}" for key, value in (constants or {}).items()]
    return ([f"--specialize={' '.join(pairs)}"] if pairs else []) + _split(passes)


def _word(item: object) -> str:
    """A bool is spelt as the integer that it is, so that it suits an integer constant too. So is an IntEnum."""
    text = str(int(item)) if isinstance(item, int) else str(item)
    if len(text.split()) != 1:
        raise UsageError(f"{item!r} is no id, name or value of a specialization constant")
    return text


def _split(passes: str | Sequence[str]) -> list[str]:
    try:
        return shlex.split(passes) if isinstance(passes, str) else list(passes)
    except ValueError as error:
        raise UsageError(f"cannot split `{passes}` into flags: {str(error).lower()}") from None

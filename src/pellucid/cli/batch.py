"""`pellucid opt --out-dir`: many files at once."""

import sys
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import ExitStack, contextmanager

from pellucid.batch.result import BatchResult
from pellucid.batch.run import Progress, run_batch, usable_cores
from pellucid.cli.files import print_output, report_error
from pellucid.errors import UsageError
from pellucid.pipeline.arguments import Arguments


def main(given: Arguments) -> int:
    if "-o" in given.own:
        raise UsageError("-o names one output and --out-dir many", advice="Give only one of the two.")
    if not given.paths or "-" in given.paths:
        raise UsageError("--out-dir needs files or folders as its inputs, and cannot read standard input")
    workers = _job_count(given.own["-j"]) if "-j" in given.own else None
    executor: Executor | None = None
    with ExitStack() as stack:
        if "--scheduler" in given.own:
            from pellucid.batch.cluster import connect

            executor, threads = stack.enter_context(connect(given.own["--scheduler"]))
            if not threads:
                print("The scheduler has no workers yet. Waiting for them.", file=sys.stderr)
            workers = workers or max(threads, usable_cores())
        progress = stack.enter_context(_progress_bar()) if sys.stderr and sys.stderr.isatty() else None
        result = run_batch(given.paths, given.own["--out-dir"], given.flags, workers, executor, progress)
    for path, error in result.failures.items():
        report_error(path, error, given.flags)
    print_output(_as_json(result) if "--json" in given.own else _summary(result))
    return 1 if result.failures else 0


def _job_count(text: str) -> int:
    if not (text.isdecimal() and len(text) < 10 and int(text)):
        raise UsageError(f"-j takes a whole number of at least 1, not `{text}`")
    return int(text)


@contextmanager
def _progress_bar() -> Iterator[Progress]:
    from tqdm import tqdm

    with tqdm(unit=" modules", leave=False) as bar:

        def show(done: int, total: int) -> None:
            bar.total = total
            bar.update(done - bar.n)

        yield show


def _summary(result: BatchResult) -> str:
    copies = f" ({result.duplicates:,} of them identical to another)" if result.duplicates else ""
    failed = f" {len(result.failures):,} failed." if result.failures else ""
    return (
        f"Optimized {result.written:,} module{'' if result.written == 1 else 's'}{copies} in {result.seconds:.2f} s: "
        f"{result.input_bytes:,} bytes became {result.output_bytes:,}.{failed}\n"
    )


def _as_json(result: BatchResult) -> str:
    import json

    failures = {path: str(error) for path, error in result.failures.items()}
    return json.dumps(vars(result) | {"seconds": round(result.seconds, 3), "failures": failures}) + "\n"

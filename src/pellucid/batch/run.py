"""Runs a batch: keeps an executor fed with chunks, and settles the fate of each input."""

import os
import sys
import time
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import Executor
from queue import SimpleQueue

from pellucid.batch.chunks import Chunk, Job, make_chunks
from pellucid.batch.delivery import Answer, ByBytes, ByPath, Delivery
from pellucid.batch.inputs import Input, find_inputs
from pellucid.batch.processes import LocalProcesses
from pellucid.batch.rehearsal import rehearse
from pellucid.batch.result import BatchResult
from pellucid.batch.tasks import Written
from pellucid.errors import PellucidError, UsageError
from pellucid.pipeline.arguments import split_arguments
from pellucid.pipeline.flags import parse_flags
from pellucid.pipeline.split_guard import refuse_second_split

Progress = Callable[[int, int], object]

CHUNKS_IN_FLIGHT_PER_WORKER = 2  # One to run, and one to start without waiting for us.


def run_batch(
    paths: Sequence[str],
    out_dir: str,
    flags: list[str],
    workers: int | None = None,
    executor: Executor | None = None,
    progress: Progress | None = None,
) -> BatchResult:
    start = time.perf_counter()
    if workers is None:
        workers = usable_cores()
    elif workers < 1:
        raise UsageError(f"the number of jobs must be at least 1, not {workers}")
    plan = parse_flags(flags)
    rehearse(plan)
    out_dirs = _output_folders(out_dir, plan.split_debug_path)
    flags = split_arguments(flags, {}).flags  # With config files read in, since a worker may not see them.
    inputs, failures = find_inputs(paths, out_dirs)
    if plan.split_debug_path:
        inputs = _without_split_ones(inputs, plan.split_debug_path, failures)
    for folder in out_dirs if inputs else []:
        try:
            os.makedirs(folder, exist_ok=True)
        except OSError as error:
            raise PellucidError(f"cannot create the folder {folder}: {error.strerror}") from None

    result = BatchResult(written=0, duplicates=0, input_bytes=0, output_bytes=0, seconds=0.0, failures=failures)
    batch = _Batch(inputs, result, progress)
    if executor is None:
        with LocalProcesses(workers) as processes:
            batch.run(ByPath(processes, flags, out_dirs), workers)
    else:
        batch.run(ByBytes(executor, flags, out_dirs), workers)
    result.failures = dict(sorted(failures.items()))
    result.seconds = time.perf_counter() - start
    return result


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def _output_folders(out_dir: str, debug_dir: str) -> list[str]:
    if not out_dir:
        raise UsageError("the name of the output folder is empty")
    if debug_dir and os.path.realpath(debug_dir) == os.path.realpath(out_dir):
        raise UsageError("in a batch --split-debug names a folder, which must differ from the output folder")
    return [out_dir, debug_dir] if debug_dir else [out_dir]


def _without_split_ones(inputs: list[Input], debug_dir: str, failures: dict[str, PellucidError]) -> list[Input]:
    for item in inputs:
        try:
            refuse_second_split(item.path, None, os.path.join(debug_dir, item.name))
        except UsageError as error:
            failures[item.path] = error.with_traceback(None)
    return [item for item in inputs if item.path not in failures]


class _Batch:
    def __init__(self, inputs: list[Input], result: BatchResult, progress: Progress | None) -> None:
        self.inputs = inputs
        self.result = result
        self.progress = progress
        self.settled = 0
        self.retries: deque[Chunk] = deque()

    def run(self, delivery: Delivery, workers: int) -> None:
        """Only a few chunks are in flight at once, so only their modules are ever in memory."""
        chunks = make_chunks(self.inputs, workers)
        running: dict[Answer, Chunk] = {}
        finished: SimpleQueue[Answer] = SimpleQueue()
        self.report_progress()
        try:
            while True:
                while len(running) < CHUNKS_IN_FLIGHT_PER_WORKER * workers and (chunk := self.next_chunk(chunks)):
                    answer = delivery.send(chunk)
                    running[answer] = chunk
                    answer.add_done_callback(finished.put)
                if not running:
                    return
                answer = finished.get()
                self.collect(delivery, running.pop(answer), answer)
                self.report_progress()
        finally:
            for answer in running:
                answer.cancel()

    def next_chunk(self, chunks: Iterator[Chunk]) -> Chunk | None:
        return self.retries.popleft() if self.retries else next(chunks, None)

    def collect(self, delivery: Delivery, chunk: Chunk, answer: Answer) -> None:
        try:
            reply, report = answer.result()
        except PellucidError:
            raise  # A module's own error comes back as a value, so this one concerns the whole batch.
        except Exception as error:
            if len(chunk) > 1:
                # Nothing tells which module was to blame, so each gets a try of its own.
                self.retries.extend([job] for job in chunk)
                return
            failure = PellucidError(
                f"the worker failed on this module: {str(error) or type(error).__name__}",
                advice="It may have run out of memory. Optimize the module alone to find out.",
            )
            self.settle(chunk[0], [failure] * len(chunk[0]))
            return
        if report:
            print(report, end="", file=sys.stderr)
        for job, outcomes in zip(chunk, delivery.receive(chunk, reply), strict=True):
            self.settle(job, outcomes)

    def settle(self, job: Job, outcomes: list[Written]) -> None:
        written = 0
        for item, outcome in zip(job, outcomes, strict=True):
            if isinstance(outcome, PellucidError):
                self.result.failures[item.path] = outcome
            else:
                written += 1
                self.result.input_bytes += item.size
                self.result.output_bytes += outcome
        self.result.written += written
        self.result.duplicates += max(0, written - 1)
        self.settled += len(job)

    def report_progress(self) -> None:
        if self.progress is not None:
            self.progress(self.settled, len(self.inputs))

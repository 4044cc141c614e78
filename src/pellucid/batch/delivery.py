"""The two ways in which a chunk reaches a worker and its outputs reach the disk."""

from __future__ import annotations

from abc import ABC, abstractmethod
from concurrent.futures import Executor, Future

from pellucid.batch.chunks import Chunk
from pellucid.batch.tasks import Outputs, Written, optimize_modules, optimize_paths, read_module, write_outputs
from pellucid.hints import TYPE_CHECKING
from pellucid.version import VERSION

if TYPE_CHECKING:
    from typing import Any

Answer = Future["Any"]


class Delivery(ABC):
    def __init__(self, executor: Executor, flags: list[str], out_dirs: list[str]) -> None:
        self.executor = executor
        self.flags = flags
        self.out_dirs = out_dirs

    @abstractmethod
    def send(self, chunk: Chunk) -> Answer: ...

    @abstractmethod
    def receive(self, chunk: Chunk, reply: Any) -> list[list[Written]]:
        """The fate of each input of each job, once its outputs are on disk."""


class ByPath(Delivery):
    """Local workers read and write the files, so that the parent is no bottleneck however many there are."""

    def send(self, chunk: Chunk) -> Answer:
        jobs = [(job[0].path, [item.name for item in job]) for job in chunk]
        return self.executor.submit(optimize_paths, self.flags, self.out_dirs, jobs)

    def receive(self, chunk: Chunk, reply: list[list[Written]]) -> list[list[Written]]:
        return reply


class ByBytes(Delivery):
    """Any other executor's workers get and return modules, and need no disk in common with us."""

    def send(self, chunk: Chunk) -> Answer:
        modules = [(job[0].path, read_module(job[0].path)) for job in chunk]
        try:
            return self.executor.submit(optimize_modules, VERSION, self.flags, modules)
        except Exception as error:
            # Such as a broken pool. It counts as the failure of this task.
            answer: Answer = Future()
            answer.set_exception(error)
            return answer

    def receive(self, chunk: Chunk, reply: list[Outputs]) -> list[list[Written]]:
        return [
            [write_outputs(self.out_dirs, item.name, outputs) for item in job]
            for job, outputs in zip(chunk, reply, strict=True)
        ]

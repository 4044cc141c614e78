"""Groups inputs into jobs, one for each distinct content, and jobs into the chunks that workers are sent."""

import hashlib
from collections.abc import Iterable, Iterator
from itertools import groupby

from pellucid.batch.inputs import Input
from pellucid.errors import PellucidError
from pellucid.files import read_file

# A chunk is worth tens of milliseconds, which hides the cost of sending it.
CHUNK_BYTES = 512 * 1024
CHUNK_JOBS = 64
CHUNKS_PER_WORKER = 4

Job = list[Input]  # Files with the same content. Only the first is read.
Chunk = list[Job]


def make_chunks(inputs: list[Input], workers: int) -> Iterator[Chunk]:
    """`inputs` are in order of size. Chunks shrink towards the end, so that the workers finish together."""
    remaining = sum(item.size for item in inputs)
    chunk: Chunk = []
    size = 0
    for job in _jobs(inputs):
        remaining -= job[0].size * len(job)
        # A lost chunk is run again, and by then this input might be its own output.
        is_alone = any(item.is_overwritten for item in job)
        if chunk and is_alone:
            yield chunk
            chunk, size = [], 0
        chunk.append(job)
        size += job[0].size
        if is_alone or len(chunk) == CHUNK_JOBS or size >= min(CHUNK_BYTES, remaining / workers / CHUNKS_PER_WORKER):
            yield chunk
            chunk, size = [], 0
    if chunk:
        yield chunk


def _jobs(inputs: Iterable[Input]) -> Iterator[Job]:
    """Only files of equal size are read and compared, and only once their turn has come."""
    for _, group in groupby(inputs, key=lambda item: item.size):
        candidates = list(group)
        if len(candidates) == 1:
            yield candidates
            continue
        # All of a batch can have one size, so a list is made only for a file that has copies.
        firsts: dict[bytes | str, Input] = {}
        copies: dict[Input, list[Input]] = {}
        for item in candidates:
            first = firsts.setdefault(_content_key(item.path), item)
            if first is not item:
                copies.setdefault(first, []).append(item)
        yield from ([first, *copies.get(first, [])] for first in firsts.values())


def _content_key(path: str) -> bytes | str:
    try:
        return hashlib.sha256(read_file(path)).digest()
    except (OSError, PellucidError):
        return path  # It stays a job of its own, which will report the error.

"""Delta debugging: takes many chances at once, then fewer and fewer, for as long as any step keeps the bug."""

import hashlib
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, Future

from pellucid.reduce.cuts import CUTS, Cut
from pellucid.reduce.listing import Listing


class Search:
    """`shows_bug` runs on the executor, up to `jobs` at a time. The result does not depend on how many."""

    def __init__(self, start: Listing, shows_bug: Callable[[bytes], bool], executor: Executor, jobs: int) -> None:
        self.best = start
        self.tries = 0
        self._shows_bug = shows_bug
        self._executor = executor
        self._jobs = jobs
        self._failed: set[bytes] = set()

    def steps(self) -> Iterator[str]:
        """The name of the cut in hand, after each batch of tries."""
        before = None
        while before != self.best.size:
            before = self.best.size
            for cut in CUTS:
                yield from self._apply(cut)

    def _apply(self, cut: Cut) -> Iterator[str]:
        chances = cut.chances(self.best)
        length = len(chances)
        while length:
            start = 0
            while start < len(chances):
                batch: list[tuple[int, Listing, bytes, Future[bool]]] = []
                while start < len(chances) and len(batch) < self._jobs:
                    candidate = cut.take(self.best, chances[start : start + length])
                    data = candidate.to_bytes()
                    digest = hashlib.sha256(data).digest()
                    if candidate.size < self.best.size and digest not in self._failed:
                        batch.append((start, candidate, digest, self._executor.submit(self._shows_bug, data)))
                    start += length
                outcomes = [future.result() for *_, future in batch]
                self.tries += len(batch)
                for (place, candidate, digest, _), succeeded in zip(batch, outcomes):
                    if succeeded:
                        # What followed this chunk has moved up to its place.
                        self.best, chances, start = candidate, cut.chances(candidate), place
                        break
                    self._failed.add(digest)
                yield cut.name
            length = 0 if cut.is_all_or_nothing or length == 1 else (min(length, len(chances)) + 1) // 2

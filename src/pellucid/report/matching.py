"""Lines up two versions of a listing in n log n time, where difflib's own search is quadratic."""

from bisect import bisect_left
from collections import Counter
from difflib import Match, SequenceMatcher

Pair = tuple[int, int]  # The index of a row before, and after.


class RowMatcher(SequenceMatcher[str]):
    """Most rows define an id, and so occur once. Those are matched first, and each match grows over equal rows."""

    def __init__(self, old: list[str], new: list[str]) -> None:
        super().__init__(None, old, new)
        self._old = old
        self._new = new

    def get_matching_blocks(self) -> list[Match]:
        old, new = self._old, self._new
        blocks = []
        old_end = new_end = 0  # Of the last block.
        for old_start, new_start in [(0, 0), *_longest_ordered(_unique_pairs(old, new)), (len(old), len(new))]:
            if old_start < old_end or new_start < new_end:
                continue
            while old_start > old_end and new_start > new_end and old[old_start - 1] == new[new_start - 1]:
                old_start, new_start = old_start - 1, new_start - 1
            old_end, new_end = old_start, new_start
            while old_end < len(old) and new_end < len(new) and old[old_end] == new[new_end]:
                old_end, new_end = old_end + 1, new_end + 1
            if old_end > old_start:
                blocks.append(Match(old_start, new_start, old_end - old_start))
        return [*blocks, Match(len(old), len(new), 0)]


def _unique_pairs(old: list[str], new: list[str]) -> list[Pair]:
    counts = Counter(old + new)
    places = {text: index for index, text in enumerate(new)}
    return [(index, places[text]) for index, text in enumerate(old) if counts[text] == 2 and text in places]


def _longest_ordered(pairs: list[Pair]) -> list[Pair]:
    """The most pairs that are in order on both sides. They come in order of their first index."""
    ends: list[Pair] = []  # For each length, the lowest pair that ends a chain so long.
    previous: dict[Pair, Pair | None] = {}
    for pair in pairs:
        length = bisect_left(ends, pair[1], key=lambda end: end[1])
        previous[pair] = ends[length - 1] if length else None
        ends[length : length + 1] = [pair]
    chain = []
    last = ends[-1] if ends else None
    while last is not None:
        chain.append(last)
        last = previous[last]
    return chain[::-1]

"""Refuses a large module that nests too deep before it is read, which would take many times its size in memory."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.spirv.limits import DEEPEST_CONSTRUCT, DEEPEST_TYPE, past_limit
from pellucid.spirv.opcodes import Op
from pellucid.spirv.words import HEADER_WORDS, MAGIC

_CHEAP_TO_READ: Final = 1 << 20  # In bytes.


def refuse_deep_nesting(data: bytes) -> None:
    """It may count too few levels, never too many. The reader and the verifier count exactly, and judge the rest."""
    if len(data) < _CHEAP_TO_READ or len(data) % 4:
        return
    words = memoryview(data).cast("I")
    scan = _Scan(words)
    start = HEADER_WORDS if words[0] == MAGIC else len(words)
    while start < len(words):
        head: int = words[start]
        end = start + (head >> 16)
        if end == start or end > len(words):
            return
        scan.meet(head & 0xFFFF, start, end)
        start = end


class _Scan:
    def __init__(self, words: memoryview) -> None:
        self._words = words
        self._depths: dict[int, int] = {}  # Of types, and of blocks that are still to come.
        self._depth = 0  # Of the blocks that the current one leads into.

    def meet(self, opcode: int, start: int, end: int) -> None:
        if end - start < 2:
            return
        words = self._words
        depths = self._depths
        if opcode == Op.LABEL:
            self._depth = depths.pop(words[start + 1], 0)
            if self._depth > DEEPEST_CONSTRUCT:
                what = "the nesting of control flow in the input"
                raise past_limit(what, f"{DEEPEST_CONSTRUCT} levels", f"at word {start}")
        elif opcode == Op.SELECTION_MERGE or opcode == Op.LOOP_MERGE:
            depths[words[start + 1]] = self._depth
            self._depth += 1
            if opcode == Op.LOOP_MERGE:
                self._lead_to(start + 2, end)
        elif opcode == Op.BRANCH:
            self._lead_to(start + 1, end)
        elif opcode == Op.BRANCH_CONDITIONAL or opcode == Op.SWITCH:
            # Of a switch, only these two words are labels whatever the width of the selector.
            self._lead_to(start + 2, end)
            self._lead_to(end - 1 if opcode == Op.SWITCH else start + 3, end)
        elif opcode == Op.TYPE_ARRAY or opcode == Op.TYPE_STRUCT:
            depth = max([depths.get(member, 0) + 1 for member in words[start + 2 : end]], default=0)
            depths[words[start + 1]] = depth
            if depth > DEEPEST_TYPE:
                what = f"the nesting of the type %{words[start + 1]}"
                raise past_limit(what, f"{DEEPEST_TYPE} levels", f"at word {start}")

    def _lead_to(self, operand: int, end: int) -> None:
        """A way out of a construct leads to a block that its header has placed already."""
        if operand < end:
            self._depths.setdefault(self._words[operand], self._depth)

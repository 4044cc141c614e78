"""A module as a flat list of instructions, in which every id is known as one."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from functools import cached_property
from typing import NamedTuple

from pellucid.spirv.grammar import core_instructions
from pellucid.spirv.opcodes import Op
from pellucid.spirv.text.decoder import decode
from pellucid.spirv.words import HEADER_WORDS, to_bytes, to_words

_BOUND = 3  # Its place in the header.


class Item(NamedTuple):
    """One instruction. `words` lacks the first, and `places` says which of them are the ids that it uses."""

    opcode: int
    words: tuple[int, ...]
    places: tuple[int, ...] = ()
    result: int = 0
    type: int = 0

    @staticmethod
    def of(opcode: int, *ids: int) -> "Item":
        """One without a result, all of whose operands are ids."""
        return Item(opcode, ids, tuple(range(len(ids))))

    @staticmethod
    def value(opcode: int, result_type: int, result: int, *ids: int) -> "Item":
        return Item(opcode, (result_type, result, *ids), (0, *range(2, 2 + len(ids))), result, result_type)

    @property
    def uses(self) -> list[int]:
        return [self.words[place] for place in self.places]

    def renamed(self, names: Mapping[int, int]) -> "Item":
        words = list(self.words)
        for place in self.places:
            words[place] = names.get(words[place], words[place])
        return self._replace(words=tuple(words))


@dataclass
class Block:
    label: int
    start: int  # The index of its label.
    end: int = 0  # The index of its terminator.
    targets: list[int] = field(default_factory=list)
    structure: list[int] = field(default_factory=list)  # The merge block, and then any continue target.


@dataclass
class Function:
    start: int
    end: int = 0
    blocks: list[Block] = field(default_factory=list)


class Listing:
    """Never changed once it is made."""

    def __init__(self, header: list[int], items: Iterable[Item]) -> None:
        self.header = header
        self.items = list(items)

    @staticmethod
    def read(data: bytes) -> "Listing":
        words, items = to_words(data), []
        for line in decode(words, keep_unknown=False):
            opcode, end = words[line.start] & 0xFFFF, line.start + (words[line.start] >> 16)
            own = tuple(words[line.start + 1 : end])
            result_type = own[0] if core_instructions().by_value[opcode].has_type else 0
            items.append(Item(opcode, own, tuple(place - 1 for place in line.id_places), line.result, result_type))
        return Listing(words[:HEADER_WORDS], items)

    def to_bytes(self) -> bytes:
        words = self.header.copy()
        words[_BOUND] = self.bound
        for item in self.items:
            words.append(len(item.words) + 1 << 16 | item.opcode)
            words += item.words
        return to_bytes(words)

    def with_items(self, items: Iterable[Item]) -> "Listing":
        return Listing(self.header, items)

    @cached_property
    def bound(self) -> int:
        """Ids are never used again, so that a test may name one."""
        return max([self.header[_BOUND], *[item.result + 1 for item in self.items]])

    @cached_property
    def size(self) -> tuple[int, int, int]:
        """Every step has to make this less, so the search ends."""
        in_functions = sum(function.end - function.start for function in self.functions)
        return in_functions, len(self.items), sum(len(item.words) for item in self.items)

    @cached_property
    def definitions(self) -> dict[int, Item]:
        return {item.result: item for item in self.items if item.result}

    @cached_property
    def users(self) -> dict[int, list[int]]:
        """The indices of those that use each id."""
        found: dict[int, list[int]] = {}
        for index, item in enumerate(self.items):
            for place in item.places:
                found.setdefault(item.words[place], []).append(index)
        return found

    @cached_property
    def code_start(self) -> int:
        return self.functions[0].start if self.functions else len(self.items)

    @cached_property
    def functions(self) -> list[Function]:
        found: list[Function] = []
        for index, item in enumerate(self.items):
            if item.opcode == Op.FUNCTION:
                found.append(Function(index))
            elif item.opcode in (Op.LABEL, Op.FUNCTION_END) and found:
                if found[-1].blocks:
                    self._close(found[-1].blocks[-1], index)
                if item.opcode == Op.LABEL:
                    found[-1].blocks.append(Block(item.result, index))
                found[-1].end = index
        return found

    @cached_property
    def blocks(self) -> list[Block]:
        return [block for function in self.functions for block in function.blocks]

    def _close(self, block: Block, following: int) -> None:
        items, block.end = self.items, following - 1
        while items[block.end].opcode in (Op.LINE, Op.NO_LINE):
            block.end -= 1
        last, before = items[block.end], items[block.end - 1]
        if last.opcode in (Op.BRANCH, Op.BRANCH_CONDITIONAL, Op.SWITCH):
            block.targets = last.uses[last.opcode != Op.BRANCH :]
        if before.opcode in (Op.SELECTION_MERGE, Op.LOOP_MERGE):
            block.structure = before.uses

"""Makes small changes to a module that keep its instructions well formed, so that many reach the passes."""

from dataclasses import dataclass, replace
from functools import cache, lru_cache
from random import Random

from pellucid.spirv import grammar
from pellucid.spirv.opcodes import Op
from pellucid.spirv.text.decoder import decode
from pellucid.spirv.words import HEADER_WORDS, MOST_WORDS, to_bytes, to_words

EDGE_WORDS = [0, 1, 2, 3, 4, 7, 8, 16, 31, 32, 33, 64, 255, 0xFFFF, 0x7F800000, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFF]
CONTROL = range(Op.PHI, Op.UNREACHABLE + 1)


@dataclass(frozen=True)
class Item:
    """An instruction. `words[0]` is the bare opcode, and `uses` are the indices of the words that name ids."""

    words: tuple[int, ...]
    result: int = 0
    uses: tuple[int, ...] = ()
    kind: tuple[object, ...] = ()  # Results of one kind can often stand in for each other.

    @property
    def opcode(self) -> int:
        return self.words[0]


def mutate(module: bytes, seed: int) -> bytes:
    """One to three changes, which depend only on the module and the seed."""
    words = to_words(module)
    mutant = Mutant(list(parse(module)), words[3], Random(seed))
    for _ in range(mutant.random.choice([1, 1, 1, 2, 3])):
        before = list(mutant.items)
        while before and mutant.items == before:
            mutant.change()
    output = [*words[:3], mutant.bound & 0xFFFFFFFF, 0]
    for item in mutant.items:
        output += [min(len(item.words), MOST_WORDS) << 16 | item.opcode, *item.words[1:]]
    return to_bytes(output)


@lru_cache(maxsize=1024)
def parse(module: bytes) -> list[Item]:
    words = to_words(module)
    items = []
    start = HEADER_WORDS
    for line in decode(words, keep_unknown=True):
        own = (words[start] & 0xFFFF, *words[start + 1 : start + (words[start] >> 16)])
        start += len(own)
        definition = grammar.core_instructions().by_name.get(line.name)
        has_type = definition is not None and definition.has_type
        result_index = 1 + has_type if line.result else 0
        ids = {operand for operand in line.operands if isinstance(operand, int)}
        uses = tuple(index for index in range(1, len(own)) if own[index] in ids and index != result_index)
        is_debug = line.name == "OpExtInst" and str(line.operands[2]).startswith("Debug")
        kind = ("debug", own[4]) if is_debug else ("value", own[1]) if has_type else ("other", own[0])
        items.append(Item(own, line.result, uses, kind))
    return items


@cache
def similar_opcodes(opcode: int) -> list[int]:
    """The nearest opcodes with the same kinds of operands. Neighbours in the grammar tend to take the same types."""
    shapes = {
        number: [operand.kind for operand in definition.operands]
        for number, definition in grammar.core_instructions().by_value.items()
    }
    alike = [number for number, shape in shapes.items() if shape == shapes.get(opcode) and number != opcode]
    return sorted(alike, key=lambda number: abs(number - opcode))[:12] or [opcode]


class Mutant:
    def __init__(self, items: list[Item], bound: int, random: Random) -> None:
        self.items = items
        self.bound = bound
        self.random = random

    def change(self) -> None:
        weights = {
            self.use_similar_id: 8, self.use_any_id: 2, self.use_own_result: 1, self.retarget: 4,
            self.change_opcode: 3, self.change_literal: 4, self.change_length: 1, self.end_block: 2,
            self.drop: 2, self.duplicate: 2, self.move: 2, self.swap: 1,
        }  # fmt: skip
        self.random.choices(list(weights), list(weights.values()))[0](self.pick())

    def pick(self) -> int:
        """The index of an instruction, more often than not in a function."""
        code = next((index for index, item in enumerate(self.items) if item.opcode == Op.FUNCTION), 0)
        return self.random.randrange(code if self.random.random() < 0.5 else 0, len(self.items))

    def pick_among(self, opcodes: range | tuple[int, ...], fallback: int) -> int:
        return self.random.choice([at for at, item in enumerate(self.items) if item.opcode in opcodes] or [fallback])

    def set_word(self, at: int, index: int, word: int) -> None:
        words = self.items[at].words
        self.items[at] = replace(self.items[at], words=(*words[:index], word & 0xFFFFFFFF, *words[index + 1 :]))

    def set_use(self, at: int, choices: list[int]) -> None:
        if self.items[at].uses and choices:
            self.set_word(at, self.random.choice(self.items[at].uses), self.random.choice(choices))

    def use_similar_id(self, at: int) -> None:
        user = self.items[at]
        if user.uses:
            index = self.random.choice(user.uses[1:] or user.uses)
            kind = next((item.kind for item in self.items if item.result == user.words[index]), None)
            among = self.items[:at] if self.random.random() < 0.7 else self.items
            choices = [item.result for item in among if item.result and item.kind == kind]
            self.set_word(at, index, self.random.choice(choices or [user.words[index]]))

    def use_any_id(self, at: int) -> None:
        self.set_use(at, [item.result for item in self.items if item.result])

    def use_own_result(self, at: int) -> None:
        self.set_use(at, [self.items[at].result])

    def retarget(self, at: int) -> None:
        at = self.pick_among(CONTROL, at)
        labels = [(index, item.result) for index, item in enumerate(self.items) if item.opcode == Op.LABEL]
        nearest = [label for _, label in sorted(labels, key=lambda pair: abs(pair[0] - at))[:8]]
        known = {label for _, label in labels}
        places = [index for index in self.items[at].uses if self.items[at].words[index] in known]
        if places:
            self.set_word(at, self.random.choice(places), self.random.choice(nearest))

    def change_opcode(self, at: int) -> None:
        item = self.items[at]
        if item.opcode == Op.EXT_INST and len(item.words) > 4:
            self.set_word(at, 4, self.random.randrange(110))
        elif self.random.random() < 0.8:
            self.set_word(at, 0, self.random.choice(similar_opcodes(item.opcode)))
        else:
            self.set_word(at, 0, self.random.choice([*grammar.core_instructions().by_value, 0xFFF0]))

    def change_literal(self, at: int) -> None:
        if self.random.random() < 0.4:
            at = self.pick_among((Op.CONSTANT,), at)
        item = self.items[at]
        places = [index for index, word in enumerate(item.words) if index not in item.uses and word != item.result]
        if places[1:]:
            index = self.random.choice(places[1:])
            self.set_word(at, index, self.random.choice([*EDGE_WORDS, item.words[index] + 1, item.words[index] - 1]))

    def change_length(self, at: int) -> None:
        item = self.items[at]
        words = item.words[:-1] if len(item.words) > 1 and self.random.random() < 0.6 else item.words + item.words[-1:]
        self.items[at] = replace(item, words=words, uses=tuple(index for index in item.uses if index < len(words)))

    def end_block(self, at: int) -> None:
        """Makes what follows unreachable, where few rules hold, or takes one way out of a choice."""
        at = self.pick_among((Op.BRANCH, Op.BRANCH_CONDITIONAL, Op.RETURN, Op.RETURN_VALUE), at)
        endings = [(Op.RETURN,), (Op.UNREACHABLE,), (Op.KILL,)]
        if self.items[at].opcode == Op.BRANCH_CONDITIONAL:
            endings += [(Op.BRANCH, label) for label in self.items[at].words[2:4]]
        self.items[at] = Item(self.random.choice(endings))
        if at and self.items[at - 1].opcode == Op.SELECTION_MERGE:
            self.drop(at - 1)

    def drop(self, at: int) -> None:
        del self.items[at]

    def duplicate(self, at: int) -> None:
        item = self.items[at]
        self.items.insert(at + self.random.randrange(1, 8), item)
        if item.result in item.words[1:3]:
            self.set_word(at, item.words.index(item.result, 1), self.bound)
            self.bound += 1
            self.move(at)

    def move(self, at: int) -> None:
        self.items.insert(max(at + self.random.randint(-8, 12), 0), self.items.pop(at))

    def swap(self, at: int) -> None:
        other = self.pick()
        self.items[at], self.items[other] = self.items[other], self.items[at]

"""Takes instructions out of a listing, and mends what used them."""

from collections.abc import Iterable, Mapping
from typing import Final

from pellucid.reduce.listing import Item, Listing
from pellucid.spirv.opcodes import Op

_ONE: Final = {16: (0x3C00,), 32: (0x3F800000,), 64: (0, 0x3FF00000)}  # As a float.
_NULLABLE: Final = (Op.TYPE_BOOL, Op.TYPE_INT, Op.TYPE_FLOAT, Op.TYPE_VECTOR, Op.TYPE_MATRIX)
_AGGREGATES: Final = (Op.TYPE_ARRAY, Op.TYPE_STRUCT)


class StandIns:
    """A constant for each type that can have one. Numbers are 1, which is safe to divide by."""

    def __init__(self, listing: Listing) -> None:
        self._listing = listing
        self._ids: dict[int, int] = {}
        self.added: list[Item] = []
        for item in listing.items[: listing.code_start]:
            if item.opcode in (Op.CONSTANT, Op.CONSTANT_NULL) and item == self._constant(item.type, item.result):
                self._ids[item.type] = item.result

    def of(self, type_id: int) -> int:
        """0 if there is none."""
        if type_id not in self._ids:
            self._ids[type_id] = 0
            if self._holds_data(type_id):
                self._ids[type_id] = self._listing.bound + len(self.added)
                self.added.append(self._constant(type_id, self._ids[type_id]))
        return self._ids[type_id]

    def _constant(self, type_id: int, result: int) -> Item:
        declared = self._listing.definitions[type_id]
        if declared.opcode == Op.TYPE_INT:
            bits: tuple[int, ...] = (1, 0)[: 1 + (declared.words[1] > 32)]
        elif declared.opcode == Op.TYPE_FLOAT and declared.words[1] in _ONE:
            bits = _ONE[declared.words[1]]
        else:
            return Item.value(Op.CONSTANT_NULL, type_id, result)
        return Item(Op.CONSTANT, (type_id, result, *bits), (0,), result, type_id)

    def _holds_data(self, type_id: int) -> bool:
        types, seen = [type_id], {type_id}
        for each in types:
            declared = self._listing.definitions.get(each)
            if declared is None or declared.opcode not in (*_NULLABLE, *_AGGREGATES):
                return False
            if declared.opcode in _AGGREGATES:
                fresh = set(declared.uses[: 1 if declared.opcode == Op.TYPE_ARRAY else None]) - seen
                seen |= fresh
                types += fresh
        return True


def remove(listing: Listing, indices: Iterable[int], heirs: Mapping[int, int] | None = None) -> Listing:
    """Code that used a removed value gets its heir, or else a constant. Any other user is removed too."""
    items, stand_ins = listing.items, StandIns(listing)
    ends = {function.start: function.end for function in listing.functions}
    names, gone, touched = dict(heirs or {}), set(indices), set[int]()
    work = sorted(gone)
    for index in work:
        item, doomed = items[index], list(range(index, ends.get(index, index) + 1))
        for user in listing.users.get(item.result, ()):
            if user in gone:
                continue
            if user > listing.code_start and (item.result in names or stand_ins.of(item.type)):
                if item.result not in names:
                    names[item.result] = stand_ins.of(item.type)
                touched.add(user)
            elif items[user].opcode == Op.ENTRY_POINT and item.opcode != Op.FUNCTION:
                touched.add(user)
            else:
                doomed.append(user)
        work += [each for each in dict.fromkeys(doomed) if each not in gone]
        gone.update(doomed)
    for old in names:
        while names[old] in names and names[names[old]] != names[old]:
            names[old] = names[names[old]]
    erased = {items[index].result for index in gone}

    def mended(item: Item) -> Item:
        if item.opcode != Op.ENTRY_POINT:
            return item.renamed(names)
        start = item.places[1]
        words = (*item.words[:start], *[each for each in item.words[start:] if each not in erased])
        return item._replace(words=words, places=(item.places[0], *range(start, len(words))))

    kept: list[Item] = []
    for index, item in enumerate(items):
        if index == listing.code_start:
            kept += stand_ins.added
        if index not in gone:
            kept.append(mended(item) if index in touched else item)
    return listing.with_items(kept)

"""The kinds of step by which a module shrinks. Each lists its chances, and can take any number of them at once."""

from collections.abc import Callable
from functools import partial
from typing import Any, Final, NamedTuple

from pellucid.reduce.flow import join, joinable, rebranch
from pellucid.reduce.listing import Block, Item, Listing
from pellucid.reduce.removal import remove
from pellucid.spirv.opcodes import Op
from pellucid.spirv.text.literals import unpack_string

_DESCRIBING: Final = {
    Op.NAME, Op.MEMBER_NAME, Op.LINE, Op.NO_LINE, Op.SOURCE, Op.SOURCE_CONTINUED, Op.SOURCE_EXTENSION,
    Op.MODULE_PROCESSED,
}  # fmt: skip
_DECORATING: Final = {
    Op.DECORATE, Op.MEMBER_DECORATE, Op.DECORATE_ID, Op.DECORATE_STRING, Op.MEMBER_DECORATE_STRING,
    Op.TYPE_FORWARD_POINTER,
}  # fmt: skip
_SETTINGS: Final = {Op.CAPABILITY, Op.EXTENSION, Op.EXECUTION_MODE, Op.EXECUTION_MODE_ID, Op.ENTRY_POINT, *_DECORATING}


class Cut(NamedTuple):
    name: str
    chances: Callable[[Listing], list[Any]]
    take: Callable[[Listing, list[Any]], Listing]
    is_all_or_nothing: bool = False


def _debug_info(listing: Listing) -> list[int]:
    imports = [item for item in listing.items[: listing.code_start] if item.opcode == Op.EXT_INST_IMPORT]
    sets = {each.result for each in imports if "DebugInfo" in unpack_string(list(each.words), 1)[0]}
    extended = (Op.EXT_INST, Op.EXT_INST_WITH_FORWARD_REFS_KHR)
    return [
        index
        for index, item in enumerate(listing.items)
        if item.opcode in _DESCRIBING or (item.opcode in extended and item.words[2] in sets)
    ]


def _functions(listing: Listing) -> list[int]:
    entries = {item.uses[0] for item in listing.items[: listing.code_start] if item.opcode == Op.ENTRY_POINT}
    return [each.start for each in listing.functions if listing.items[each.start].result not in entries]


def _code(listing: Listing) -> list[int]:
    """Users come before what they use."""
    spans = [range(block.start + 1, block.end - bool(block.structure)) for block in listing.blocks]
    return [index for span in spans for index in span][::-1]


def _unused(listing: Listing) -> list[int]:
    """The globals that no code needs."""
    globals_ = listing.items[: listing.code_start]
    roots = [item for item in globals_ if item.opcode in (Op.EXECUTION_MODE_ID, Op.DECORATE_ID, Op.SOURCE)]
    work, needed = roots + listing.items[listing.code_start :], set[int]()
    for item in work:
        fresh = [each for each in item.uses if each not in needed and each in listing.definitions]
        needed.update(fresh)
        work += [listing.definitions[each] for each in fresh]
    return [index for index, item in enumerate(globals_) if item.result and item.result not in needed][::-1]


def _settings(listing: Listing) -> list[int]:
    return [index for index, item in enumerate(listing.items[: listing.code_start]) if item.opcode in _SETTINGS]


def _headers(listing: Listing) -> list[Block]:
    return [block for block in listing.blocks if block.structure]


def _skip(listing: Listing, headers: list[Block]) -> Listing:
    return rebranch(listing, {header.label: header.structure[0] for header in headers})


def _forks(way: int, listing: Listing) -> list[tuple[int, int]]:
    """A way of -1 stands for each case of a switch."""
    forks = [block for block in listing.blocks if len(block.targets) > 1 and len(block.structure) < 2]
    return [
        (block.label, target) for block in forks for target in (block.targets[2:] if way < 0 else [block.targets[way]])
    ]


def _decide(listing: Listing, jumps: list[tuple[int, int]]) -> Listing:
    return rebranch(listing, dict(jumps))


def _loops(listing: Listing) -> list[Block]:
    return [block for block in listing.blocks if len(block.structure) > 1]


def _unloop(listing: Listing, headers: list[Block]) -> Listing:
    """The body runs once, whatever the test before it says."""
    blocks, jumps = {block.label: block for block in listing.blocks}, {}
    for header in headers:
        for block in (header, blocks[header.targets[0]]):
            onward = [target for target in block.targets if target != header.structure[0]]
            if len(block.targets) == 2 and len(onward) == 1 and (block is header or not block.structure):
                jumps[block.label] = onward[0]
    return rebranch(listing, jumps, headers)


def _heirs(position: int, listing: Listing) -> list[tuple[int, int]]:
    """Each value with an operand of its own type, which can take its place."""
    found = []
    for index in _code(listing):
        item = listing.items[index]
        operands = [listing.definitions.get(each) for each in item.uses] if item.type else []
        alike = [each.result for each in operands if each and each.type == item.type and each.opcode != Op.FUNCTION]
        found += [(index, heir) for heir in alike[position : position + 1] if item.opcode != Op.PHI or len(alike) == 1]
    return found


def _stored(listing: Listing) -> list[tuple[int, int]]:
    """Each load with the value that its block has just stored there."""
    found = []
    for block in listing.blocks:
        values: dict[int, int] = {}
        for index, item in enumerate(listing.items[block.start : block.end], block.start):
            if item.opcode == Op.STORE:
                values[item.words[0]] = item.words[1]
            elif item.opcode == Op.LOAD and item.words[2] in values:
                found.append((index, values[item.words[2]]))
    return found


def _forward(listing: Listing, pairs: list[tuple[int, int]]) -> Listing:
    heirs = {listing.items[index].result: heir for index, heir in pairs}
    return remove(listing, [index for index, _ in pairs], heirs)


def _parameters(listing: Listing) -> list[int]:
    """Those that nothing uses."""
    found = [(index, item) for index, item in enumerate(listing.items) if item.opcode == Op.FUNCTION_PARAMETER]
    return [index for index, item in found if max(listing.users.get(item.result, [0])) < listing.code_start]


def _drop_parameters(listing: Listing, indices: list[int]) -> Listing:
    items, chosen = listing.items.copy(), set(indices)
    signatures = {item.words[1:]: item.result for item in items if item.opcode == Op.TYPE_FUNCTION}
    added: list[Item] = []
    for function in listing.functions:
        head = items[function.start]
        own = [at for at in range(function.start, function.end) if items[at].opcode == Op.FUNCTION_PARAMETER]
        if chosen.isdisjoint(own):
            continue
        types = (head.type, *[items[at].type for at in own if at not in chosen])
        if types not in signatures:
            name = signatures[types] = listing.bound + len(added)
            added.append(Item(Op.TYPE_FUNCTION, (name, *types), tuple(range(1, len(types) + 1)), name))
        items[function.start] = head._replace(words=(*head.words[:3], signatures[types]))
        for user in listing.users.get(head.result, ()):
            if (call := items[user]).opcode == Op.FUNCTION_CALL:
                arguments = [argument for argument, at in zip(call.words[3:], own) if at not in chosen]
                items[user] = Item.value(Op.FUNCTION_CALL, call.type, call.result, head.result, *arguments)
    items[listing.code_start : listing.code_start] = added
    return remove(listing.with_items(items), [index + len(added) for index in indices])


# Those that remove the most at a time come first.
CUTS: Final = [
    Cut("debug info", _debug_info, remove, is_all_or_nothing=True),
    Cut("functions", _functions, remove),
    Cut("constructs", _headers, _skip),
    Cut("instructions", _code, remove),
    Cut("first arms", partial(_forks, 1), _decide),
    Cut("second arms", partial(_forks, 0), _decide),
    Cut("cases", partial(_forks, -1), _decide),
    Cut("loops", _loops, _unloop),
    Cut("jumps", lambda listing: list(joinable(listing)), join),
    Cut("loads", _stored, _forward),
    Cut("second operands", partial(_heirs, 0), _forward),
    Cut("first operands", partial(_heirs, 1), _forward),
    Cut("parameters", _parameters, _drop_parameters),
    Cut("unused globals", _unused, remove),
    Cut("debug instructions", _debug_info, remove),
    Cut("decorations and modes", _settings, remove),
]

"""Changes the branches of a listing, and then removes the blocks that can no longer run."""

from collections.abc import Iterable, Iterator, Mapping

from pellucid.reduce.listing import Block, Function, Item, Listing
from pellucid.reduce.removal import StandIns, remove
from pellucid.spirv.opcodes import Op


def rebranch(listing: Listing, jumps: Mapping[int, int], unlooped: Iterable[Block] = ()) -> Listing:
    """`jumps` gives blocks, by label, a single target. The back edge of an `unlooped` header leaves its loop."""
    exits = {header.label: header for header in unlooped}
    edited: list[Item | None] = [*listing.items]
    for block in listing.blocks:
        backs = [exits[each] for each in block.targets if each in exits and exits[each].start <= block.start]
        if block.label in jumps or backs:
            edited[block.end] = Item.of(Op.BRANCH, backs[0].structure[0] if backs else jumps[block.label])
        if block.structure and (block.label in jumps or block.label in exits):
            edited[block.end - 1] = None
    return _prune(listing.with_items(item for item in edited if item))


def _prune(listing: Listing) -> Listing:
    """A merge block or continue target that is still named stays, but empty."""
    items, stand_ins = listing.items.copy(), StandIns(listing)
    dead: list[int] = []
    for function in listing.functions:
        live = _reachable(function)
        stubs = {block.structure[0]: 0 for block in live.values() if block.structure}
        stubs |= {block.structure[1]: block.label for block in live.values() if len(block.structure) > 1}
        predecessors: dict[int, dict[int, None]] = {}
        for block in function.blocks:
            targets = block.targets
            if block.label not in live:
                header = stubs.get(block.label)
                dead += range(block.start, block.end + 1) if header is None else range(block.start + 1, block.end)
                items[block.end] = Item.of(Op.BRANCH, header) if header else Item.of(Op.UNREACHABLE)
                targets = [header] if header else []
            for target in targets:
                predecessors.setdefault(target, {})[block.label] = None
        for block in live.values():
            for index in _phis(listing, block):
                phi = items[index]
                values = dict(zip(phi.words[3::2], phi.words[2::2]))
                pairs = [
                    (values.get(each) or stand_ins.of(phi.type), each) for each in predecessors.get(block.label, ())
                ]
                items[index] = Item.value(Op.PHI, phi.type, phi.result, *[word for pair in pairs for word in pair])
    items[listing.code_start : listing.code_start] = stand_ins.added
    return remove(listing.with_items(items), [index + len(stand_ins.added) for index in dead])


def _reachable(function: Function) -> dict[int, Block]:
    blocks, work = {block.label: block for block in function.blocks}, function.blocks[:1]
    found = {block.label: block for block in work}
    for block in work:
        for target in block.targets:
            if target not in found and target in blocks:
                found[target] = blocks[target]
                work.append(blocks[target])
    return found


def _phis(listing: Listing, block: Block) -> list[int]:
    return [index for index in range(block.start, block.end) if listing.items[index].opcode == Op.PHI]


def joinable(listing: Listing) -> Iterator[tuple[Block, Block]]:
    """Each block that only jumps to the next in the file, which nothing else names."""
    for first, second in zip(listing.blocks, listing.blocks[1:]):
        if first.targets == [second.label] and not first.structure and listing.items[first.end].opcode == Op.BRANCH:
            users = [listing.items[index] for index in listing.users[second.label] if index > listing.code_start]
            if sum(user.opcode != Op.PHI for user in users) == 1:
                yield first, second


def join(listing: Listing, pairs: Iterable[tuple[Block, Block]]) -> Listing:
    gone: list[int] = []
    heirs: dict[int, int] = {}
    for first, second in pairs:
        phis = _phis(listing, second)
        gone += [first.end, second.start, *phis]
        heirs[second.label] = first.label
        heirs |= {listing.items[index].result: listing.items[index].words[2] for index in phis}
    return remove(listing, gone, heirs)

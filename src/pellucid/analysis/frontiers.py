"""Where the definitions of a variable meet: the iterated dominance frontier."""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order
from pellucid.ir.nodes import Block, Function


class Frontiers:
    """Valid until a branch changes."""

    def __init__(self, function: Function) -> None:
        blocks = blocks_in_order(function)
        self._frontiers: list[list[Block]] = [[] for _ in blocks]
        self._met = [0] * len(blocks)
        self._query = 0
        for block in blocks:
            if len(block.predecessors) > 1 and block.reachable:
                for source in block.predecessors:
                    self._add(block, source)

    def _add(self, join: Block, source: Block) -> None:
        runner: Block | None = source if source.reachable else None
        while runner is not None and runner is not join.dominator:
            frontier = self._frontiers[runner.index]
            if frontier and frontier[-1] is join:
                return
            frontier.append(join)
            runner = runner.dominator

    def joins(self, definitions: list[Block], within: Block | None = None) -> list[Block]:
        """The blocks where definitions in these blocks meet. `within` keeps only those it strictly dominates."""
        self._query += 1
        found: list[Block] = []
        for block in definitions:
            self._extend(found, block, within)
        done = 0
        while done < len(found):
            self._extend(found, found[done], within)
            done += 1
        return found

    def _extend(self, found: list[Block], block: Block, within: Block | None) -> None:
        for join in self._frontiers[block.index]:
            if self._met[join.index] != self._query:
                self._met[join.index] = self._query
                if within is None or (within is not join and within.dominates(join)):
                    found.append(join)


def common_dominator(first: Block, second: Block) -> Block:
    """Of two reachable blocks. Needs current flow."""
    while not first.dominates(second):
        dominator = first.dominator
        assert dominator is not None
        first = dominator
    return first


def dominator_preorder(function: Function) -> list[Block]:
    """The reachable blocks, each followed by those that it dominates."""
    reachable = [block for block in blocks_in_order(function) if block.reachable]
    order = list(reachable)
    for block in reachable:
        order[block.tree_start] = block
    return order

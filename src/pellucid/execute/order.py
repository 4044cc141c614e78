"""Where an invocation is in a program, in a form that two invocations can compare."""

from collections.abc import Iterable
from functools import cache

from pellucid.analysis.flow import instructions_of
from pellucid.ir.module import Module
from pellucid.ir.nodes import Block, Instruction


class Order:
    def __init__(self, module: Module) -> None:
        # In structured order, which is the order in which invocations reconverge.
        self.instructions = [each for function in module.functions for each in instructions_of(function)]
        self._positions = {instruction: position for position, instruction in enumerate(self.instructions)}
        self._loops_around = cache(self._find_loops)

    def progress(self, path: Iterable[Instruction], turns: dict[Block, int]) -> tuple[int, ...]:
        """Sorts by calls, turns of loops, and then instructions. `path` is the calls, and then the instruction."""
        place: list[int] = []
        for instruction in path:
            for header, position in self._loops_around(instruction.parent):
                place += position, turns.get(header, 0)
            place.append(self._positions[instruction])
        return tuple(place)

    def _find_loops(self, block: Block) -> list[tuple[Block, int]]:
        """The header of each, outermost first, and where it starts."""
        loops = []
        header = block.loop
        while header and header.first:
            loops.append((header, self._positions[header.first]))
            header = header.construct and header.construct.loop
        return loops[::-1]

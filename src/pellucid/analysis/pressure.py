"""An estimate of how many values a loop keeps live at once."""

from __future__ import annotations

from pellucid.analysis.flow import construct_blocks, instructions_of, number_instructions
from pellucid.analysis.loops import Loop
from pellucid.ir.nodes import Function, Instruction
from pellucid.spirv.opcodes import Op


class Pressure:
    """Takes a value to be live from its definition to its last use in block order. A variable counts as one value."""

    def __init__(self, function: Function) -> None:
        number_instructions(function)
        instructions = instructions_of(function)
        changes = [0] * (len(instructions) + 2)
        seen: set[Instruction] = set()
        for instruction in instructions:
            for value in instruction.operands:
                if value.tracks_uses and value not in seen and not isinstance(value, Function):
                    seen.add(value)
                    changes[0 if value.block is None else value.position] += 1
                    changes[_end_of(value, function)] -= 1
        self._live: list[int] = []
        for change in changes:
            self._live.append(change + (self._live[-1] if self._live else 0))

    def of(self, loop: Loop) -> int:
        """The most at any point, and one more for the result that is being computed."""
        blocks = construct_blocks(loop.header)
        return 1 + max(self._live[blocks[0].body_start.position - 1 : blocks[-1].terminator.position + 1])

    def of_both(self, first: Loop, second: Loop) -> int:
        """Of the loop that fusing two would make. What the first takes in is counted once, and so is one counter."""
        carried = max(len(first.header.phis()), 1) - 1
        return max(self.of(first) + max(len(second.header.phis()), 1) - 1, self.of(second) + carried)


def _end_of(value: Instruction, function: Function) -> int:
    end = 0 if value.block is None else value.position
    for user in value.users():
        block = user.parent
        if block.function is not function:
            continue
        end = max(end, user.position)
        # What a loop takes from outside, or carries around, is live until its last block.
        header = block.loop
        if header is not None and header.merge is not None:
            is_outside = value.block is None or value.block.index < header.index
            if is_outside != (user.opcode == Op.PHI and block is header):
                end = max(end, function.blocks[header.merge.index - 1].terminator.position)
    return end

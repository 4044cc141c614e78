"""The structured order of a listing's blocks, and how far each is indented. The module need not be valid."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.spirv.text.decoder import Line

_STEP: Final = 2  # In spaces.
_MERGES: Final = ("OpSelectionMerge", "OpLoopMerge")


class _Block:
    def __init__(self, label: Line) -> None:
        self.lines = [label]
        self.indent = -1
        self.is_met = False


def arrange(lines: list[Line], reorders: bool) -> list[Line]:
    """Sets each line's `indent`, and gives the lines in structured order if that is asked for."""
    result: list[Line] = []
    blocks: list[_Block] = []
    for line in lines:
        if line.name == "OpLabel":
            blocks.append(_Block(line))
        elif blocks and line.name != "OpFunctionEnd":
            blocks[-1].lines.append(line)
        else:
            result.extend(_arrange_function(blocks, reorders))
            result.append(line)
            blocks = []
    return result + _arrange_function(blocks, reorders)


def _arrange_function(blocks: list[_Block], reorders: bool) -> list[Line]:
    if not blocks:
        return []
    order = _structured_order(blocks)
    for block in blocks:
        for line in block.lines:
            line.indent = max(block.indent, 0) + (0 if line is block.lines[0] else _STEP)
    if reorders:
        blocks = order + [block for block in blocks if not block.is_met]
    return [line for block in blocks for line in block.lines]


def _structured_order(blocks: list[_Block]) -> list[_Block]:
    """Reverse post-order, in which a construct's merge block is visited first and so comes last."""
    by_id = {block.lines[0].result: block for block in blocks}
    blocks[0].indent = 0
    finished: list[_Block] = []
    stack = [(blocks[0], False)]
    while stack:
        block, is_finished = stack.pop()
        if is_finished:
            finished.append(block)
        elif not block.is_met:
            block.is_met = True
            stack.append((block, True))
            following = [(by_id[target], steps) for target, steps in _targets(block) if target in by_id]
            for successor, steps in reversed(following):
                if successor.indent < 0:
                    successor.indent = block.indent + steps * _STEP
            stack.extend([(successor, False) for successor, _ in following])
    return finished[::-1]


def _targets(block: _Block) -> list[tuple[int, int]]:
    """In the order in which they are to be listed, each with how many steps deeper than the block it stands."""
    merge = [line for line in block.lines if line.name in _MERGES][-1:]
    found: list[tuple[int, int]] = []
    for line in block.lines:
        ids = [operand for operand in line.operands if isinstance(operand, int)]
        if line.name == "OpBranch":
            found = [(target, 2 if merge else 0) for target in ids]
        elif line.name == "OpBranchConditional" or line.name == "OpSwitch":
            found = [(target, 2) for target in ids[1:]]
    for line in merge:
        ids = [operand for operand in line.operands if isinstance(operand, int)]
        found += [(target, 1) for target in ids[1:2]] + [(target, 0) for target in ids[:1]]
    return found

"""Tests that debug info does not change the code: stripping before and after optimizing must give the same."""

from collections.abc import Callable, Collection, Iterator
from itertools import chain, zip_longest
from typing import NamedTuple

from pellucid.analysis.flow import blocks_in_order
from pellucid.binary.reader import read_module
from pellucid.binary.writer import write_module
from pellucid.debuginfo.levels import strip_debug_info
from pellucid.execute.locations import SourceLine
from pellucid.execute.program import read_located
from pellucid.execute.verdict import CHANGED_CODE, Fault
from pellucid.ir.nodes import NO_TYPE, Function, Instruction, Pseudo
from pellucid.spirv.grammar import opcode_name


class _Entry(NamedTuple):
    content: tuple[object, ...]
    opcode: int
    line: SourceLine | None


def stripped(data: bytes) -> bytes:
    module = read_module(data)
    strip_debug_info(module)
    return write_module(module)


def compare_code(original: bytes, optimize: Callable[[bytes], bytes], optimized: bytes | None = None) -> Fault | None:
    """`optimized` is `optimize(original)`, for a caller that already has it."""
    return code_difference(optimize(original) if optimized is None else optimized, optimize(stripped(original)))


def code_difference(with_debug_info: bytes, without: bytes, ignored: Collection[int] = ()) -> Fault | None:
    """The first difference between two modules, ids, debug info and the `ignored` decorations aside."""
    for first, second in zip_longest(_listing(with_debug_info, ignored), _listing(without, ignored)):
        if first is None or second is None or first.content != second.content:
            actual, expected = (opcode_name(each.opcode) if each else "nothing" for each in (first, second))
            other = "one with other operands" if actual == expected else expected
            message = f"with debug info the code has {actual} where without it has {other}"
            return Fault(CHANGED_CODE, message, first.line if first else None, "", expected, actual)
    return None


def _listing(data: bytes, ignored: Collection[int]) -> list[_Entry]:
    """The functions, the variables and all that they refer to, numbered in the order in which they are met."""
    module, locations = read_located(data)
    numbers: dict[Instruction, int] = {}
    queue: list[Instruction] = []

    def refer(node: Instruction) -> object:
        if node.opcode in (Pseudo.LITERAL, Pseudo.TEXT):
            return node.number, node.name
        if node not in numbers:
            numbers[node] = len(numbers)
            if node.block is None and node is not NO_TYPE:
                queue.append(node)
        return numbers[node]

    def describe(node: Instruction, *more: object) -> _Entry:
        decorations = [
            (each.kind, each.member, *map(refer, each.operands))
            for each in node.annotations or []
            if each.kind not in ignored
        ]
        content = refer(node), node.opcode, refer(node.type), node.number, [*map(refer, node.operands)], decorations
        return _Entry((*content, *more), node.opcode, locations.line_of(node))

    def met_from(roots: list[Instruction]) -> Iterator[Instruction]:
        queue.clear()
        for root in roots:
            refer(root)
        yield from queue

    entries = []
    # Variables come as the code meets them, since a decoration that stripping removes can change their order.
    for node in chain(met_from([*module.functions, *module.modes]), met_from(module.variables())):
        if not isinstance(node, Function):
            entries.append(describe(node))
            continue
        entries.append(describe(node, node.control, [*map(refer, node.parameters)]))
        for block in blocks_in_order(node):
            entries += map(describe, block.instructions())
            around = [block.merge, block.continue_target, *block.successors, None, *block.predecessors]
            flow = [each and each.index for each in around], [*map(refer, block.control)]
            entries[-1] = entries[-1]._replace(content=(*entries[-1].content, flow))
    return entries

"""How much of a shader its runs have reached, and which of its stores they could have reached and did not."""

from functools import cache, cached_property
from typing import Final

from pellucid.analysis.calls import callee_of
from pellucid.execute.dependence import Dependence, is_input, written_pointer
from pellucid.execute.locations import SourceLine
from pellucid.execute.ports import ports_in, stage_variables
from pellucid.execute.program import Program
from pellucid.execute.results import Outlet, outlets
from pellucid.execute.state import Device
from pellucid.ir.nodes import Block, Instruction
from pellucid.spirv.enums import StorageClass
from pellucid.spirv.opcodes import Op

_INWARD_STORAGE: Final = (
    StorageClass.FUNCTION, StorageClass.PRIVATE, StorageClass.WORKGROUP, StorageClass.RAY_PAYLOAD_KHR,
    StorageClass.CALLABLE_DATA_KHR,
)  # fmt: skip
_OUTWARD: Final = {
    Op.IMAGE_WRITE, Op.EMIT_VERTEX, Op.EMIT_STREAM_VERTEX, Op.TRACE_RAY_KHR, Op.TRACE_NV, Op.EXECUTE_CALLABLE_KHR,
    Op.REPORT_INTERSECTION_KHR, Op.EMIT_MESH_TASKS_EXT,
}  # fmt: skip


class Coverage:
    """Of one entry point. A block counts once an invocation has run it without undefined behaviour."""

    def __init__(self, program: Program, earlier: "Coverage | None" = None) -> None:
        self._program = program
        self.earlier = earlier  # Of the stage that feeds it.
        self.feeders = cache(self._find_feeders)
        self.reached: set[Block] = set()
        self.outlets: dict[Outlet, Instruction | None] = {}
        found = _spread([program.entry.function.blocks[0]], set()) if program.entry.function.blocks else []
        self.blocks = [
            block for block in found if block.first is not block.last or block.terminator.opcode != Op.UNREACHABLE
        ]

    @cached_property
    def dependence(self) -> Dependence:
        return Dependence(self._program)

    def add(self, device: Device) -> None:
        self.reached.update(first.parent for first in device.reached)
        for outlet, origin in outlets(device).items():
            if origin is None or outlet not in self.outlets:
                self.outlets[outlet] = origin

    def lines_of(self, blocks: list[Block]) -> set[SourceLine]:
        line_of = self._program.locations.line_of
        return {line for block in blocks for each in block.instructions() if (line := line_of(each))}

    def open_blocks(self) -> list[Block]:
        """Those not reached that other inputs might reach. A branch that no input bears on goes as it always went."""
        missed = {block for block in self.blocks if block not in self.reached}
        frontier = [block for block in self.blocks if block in self.reached and not missed.isdisjoint(_next(block))]
        found: dict[Block, None] = {}
        while opening := [block for block in frontier if self._may_differ(block, found)]:
            frontier = [block for block in frontier if block not in opening]
            starts = [each for block in opening for each in _next(block) if each in missed]
            found |= dict.fromkeys(each for each in _spread(starts, self.reached) if each in missed)
        return list(found)

    def behind(self, block: Block) -> list[Block]:
        """A block that was not reached, and those that it leads to before it meets any that were."""
        return _spread([block], self.reached)

    def stores_in(self, blocks: list[Block]) -> list[Instruction]:
        """What hands something to the world outside."""
        return [each for block in blocks for each in block.instructions() if self._is_outward(each)]

    def _may_differ(self, block: Block, opened: dict[Block, None]) -> bool:
        if len(block.successors) < 2:
            return True
        dependence = self.dependence
        sources = dependence.sources(block.terminator.operands[0])
        return any(self._is_input(each) or each in dependence.arguments or each.block in opened for each in sources)

    def _is_input(self, value: Instruction) -> bool:
        """A varying is none if the stage before has one store to it, of what no input bears on."""
        if self.earlier is None or not (sources := self.feeders(value)):
            return is_input(value)
        stores = [each for each in sources if written_pointer(each)]
        return len(stores) > 1 or any(map(self.earlier._is_input, sources))

    def _find_feeders(self, variable: Instruction) -> list[Instruction]:
        """What a varying may be computed from in the stage before. Empty for any other value."""
        if self.earlier is None or variable.opcode != Op.VARIABLE or variable.type.storage != StorageClass.INPUT:
            return []
        places = {port.place for port in ports_in(self._program, variable) if port.is_varying}
        program = self.earlier._program
        return [
            source
            for output in stage_variables(program, StorageClass.OUTPUT)
            if any(port.place in places for port in ports_in(program, output))
            for source in self.earlier.dependence.sources(output)
        ]

    def _is_outward(self, instruction: Instruction) -> bool:
        pointer = written_pointer(instruction)
        return instruction.opcode in _OUTWARD or (pointer is not None and pointer.type.storage not in _INWARD_STORAGE)


def _next(block: Block) -> list[Block]:
    """Its successors, less those that a constant rules out, and the entries of the functions that it calls."""
    successors, branch = block.successors, block.terminator
    if branch.opcode == Op.BRANCH_CONDITIONAL and branch.operands[0].is_number:
        successors = [successors[not branch.operands[0].number]]
    elif branch.opcode == Op.SWITCH and branch.operands[0].is_number:
        cases = dict(zip([case.number for case in branch.operands[1:]], successors[1:]))
        successors = [cases.get(branch.operands[0].number, successors[0])]
    callees = [callee_of(each) for each in block.instructions() if each.opcode == Op.FUNCTION_CALL]
    return successors + [callee.blocks[0] for callee in callees if callee.blocks]


def _spread(starts: list[Block], walls: set[Block]) -> list[Block]:
    found = list(dict.fromkeys(starts))
    seen = walls | set(found)
    for block in found:
        fresh = [each for each in dict.fromkeys(_next(block)) if each not in seen]
        seen.update(fresh)
        found += fresh
    return found

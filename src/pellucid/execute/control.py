"""Cuts functions into segments, and compiles each when control first reaches it."""

from collections.abc import Callable
from functools import cache
from typing import Final

from pellucid.analysis.calls import callee_of, is_non_semantic
from pellucid.execute import chains, cooperative, images, memory, rays, stages
from pellucid.execute.arithmetic import compile_pure
from pellucid.execute.float_controls import Operation
from pellucid.execute.probes import probed
from pellucid.execute.program import Program, Registers, Step
from pellucid.execute.state import UNDEFINED_BRANCH, Segment
from pellucid.execute.subgroups import compile_meeting, is_meeting
from pellucid.execute.undefined import is_poison, likely, taint_of
from pellucid.ir.nodes import Block, Function, Instruction
from pellucid.semantics.evaluation import can_evaluate
from pellucid.spirv.enums import ExecutionScope
from pellucid.spirv.opcodes import Op

Leave = Callable[[Registers], Segment | None]

_WITHOUT_EFFECT: Final = {Op.NOP, Op.PHI, Op.LIFETIME_START, Op.LIFETIME_STOP, Op.ASSUME_TRUE_KHR}
_ON_POINTERS: Final = {Op.CONVERT_PTR_TO_U, Op.CONVERT_U_TO_PTR, Op.PTR_EQUAL, Op.PTR_NOT_EQUAL}
_COMPILERS: Final = {
    opcode: compiler
    for part in (memory, chains, images, stages, rays, cooperative)
    for opcode, compiler in part.COMPILERS.items()
}


class Code:
    """The segments of a program. Any number of runs share them."""

    def __init__(self, program: Program, probes: bool = False) -> None:
        self.program = program
        self.probes = probes
        self._segments: dict[Instruction, Segment] = {}
        self.has_meetings = any(map(is_meeting, program.order.instructions))
        # Invocations run an instruction together only in the same turn of a loop.
        self._counts_turns = bool(program.in_arrays) or any(map(_waits_at, program.order.instructions))

    def start_of(self, function: Function) -> Segment:
        first = function.blocks[0].first if function.blocks else None
        if first is None:
            raise self.program.refuse(function, "that is imported")
        return self._segment(first)

    def is_barrier(self, instruction: Instruction) -> bool:
        """Whether it waits for the whole workgroup."""
        if instruction.opcode != Op.CONTROL_BARRIER:
            return False
        return bool(self.program.constant(instruction.operands[0]) != ExecutionScope.SUBGROUP)

    def _segment(self, first: Instruction) -> Segment:
        segment = self._segments.get(first)
        if segment is None:
            segment = self._segments[first] = Segment(first, lambda _: self._compile(first))
            segment.waits = _waits_at(first)
            if is_meeting(first):
                # One that cannot be run is refused only when an invocation gets there.
                compiled = cache(lambda: compile_meeting(self.program, first))
                segment.meeting = lambda active: compiled()(active)
        return segment

    def _compile(self, first: Instruction) -> Segment:
        """Returns a twin of the segment that does not wait again, for the invocation that found it empty."""
        instructions: list[tuple[Instruction, Step | None]] = []
        instruction = first
        while True:
            following = instruction.next
            if following is None or instruction.opcode == Op.FUNCTION_CALL:
                instructions.append((instruction, self._probed(instruction, None)))
                leave = self._leave(instruction)
                break
            instructions.append((instruction, self._probed(instruction, self._step(instruction))))
            if _waits_at(following):
                leave = _go_to(self._segment(following))
                break
            instruction = following
        segment = self._segments[first]
        segment.instructions, segment.leave = instructions, leave
        segment.steps = [step for _, step in instructions if step]
        return Segment(first, leave, instructions, segment.steps)

    def _probed(self, instruction: Instruction, step: Step | None) -> Step | None:
        return probed(self.program, instruction, step) if self.probes else step

    def _step(self, instruction: Instruction) -> Step | None:
        opcode, program = instruction.opcode, self.program
        step: Step | None = None
        if opcode in _COMPILERS and not is_meeting(instruction):
            step = _COMPILERS[opcode](program, instruction)
        elif can_evaluate(opcode) or opcode in _ON_POINTERS:
            return compile_pure(program, instruction)
        elif is_non_semantic(instruction):
            return stages.printing(program, instruction)
        elif not (opcode in _WITHOUT_EFFECT or is_meeting(instruction)):
            raise program.refuse(instruction)
        return self._relaxed(instruction, step) if program.floats.is_relaxed(instruction) else step

    def _relaxed(self, instruction: Instruction, step: Step | None) -> Step:
        result, cut = self.program.slot(instruction), self._cutter(instruction)

        def cutting(registers: Registers) -> None:
            if step:
                step(registers)
            registers[result] = cut(registers[result])

        return cutting

    def _cutter(self, value: Instruction) -> Operation:
        return self.program.floats.cutter(value.type, self.program.taint(value))

    def _leave(self, instruction: Instruction) -> Leave:
        opcode, block = instruction.opcode, instruction.parent
        if opcode == Op.BRANCH:
            return self._edge(block, block.successors[0])
        if opcode in (Op.BRANCH_CONDITIONAL, Op.SWITCH):
            return self._choice(instruction)
        if opcode == Op.FUNCTION_CALL:
            return self._call(instruction)
        if opcode in (Op.RETURN, Op.RETURN_VALUE):
            return self._return(instruction)
        if opcode in stages.ENDINGS:
            return stages.ENDINGS[opcode](self.program, instruction)
        if opcode == Op.UNREACHABLE:
            return lambda registers: registers[0].misbehave(instruction, "reaches OpUnreachable")
        raise self.program.refuse(instruction)

    def _edge(self, block: Block, successor: Block) -> Leave:
        assert successor.first is not None
        target, phis = self._segment(successor.first), successor.phis()
        leave = _go_to(target)
        if phis:
            index = successor.predecessor_index(block)
            leave = self._transfer(phis, [phi.operands[index] for phi in phis], target)
        if self._counts_turns and successor.continue_target:
            return _counting_turns(successor, successor.index <= block.index, leave)
        return leave

    def _transfer(self, receivers: list[Instruction], values: list[Instruction], target: Segment) -> Leave:
        results, sources = list(map(self.program.slot, receivers)), list(map(self.program.slot, values))

        def leave(registers: Registers) -> Segment:
            for result, value in zip(results, [registers[source] for source in sources]):
                registers[result] = value
            return target

        return leave

    def _choice(self, branch: Instruction) -> Leave:
        block, selector = branch.parent, self.program.slot(branch.operands[0])
        edges = [self._edge(block, successor) for successor in block.successors]
        if branch.opcode == Op.SWITCH:
            default, cases = edges[0], {case.number: edge for case, edge in zip(branch.operands[1:], edges[1:])}
        else:
            default, cases = edges[0], {0: edges[1]}

        def leave(registers: Registers) -> Segment | None:
            value = registers[selector]
            if value < 0:
                invocation = registers[0]
                what = "branches on poison" if is_poison(value) else UNDEFINED_BRANCH
                invocation.misbehave(branch, what, taint_of(value))
                value = likely(value) ^ (invocation.device.inputs.takes_unlikely_branches and not invocation.is_excused)
            return cases.get(value, default)(registers)

        return leave

    def _call(self, call: Instruction) -> Leave:
        assert call.next is not None
        callee, frame = callee_of(call), (call, self._segment(call.next))
        enter = self._transfer(callee.parameters, call.operands[1:], self.start_of(callee))
        most_calls = len(self.program.module.functions)
        cuts = [self._relaxed(each, None) for each in callee.parameters if self.program.floats.is_relaxed(each)]

        def leave(registers: Registers) -> Segment | None:
            registers[0].calls.append(frame)
            if len(registers[0].calls) >= most_calls:
                raise self.program.refuse(call, "that recurses")
            start = enter(registers)
            for cut in cuts:
                cut(registers)
            return start

        return leave

    def _return(self, instruction: Instruction) -> Leave:
        value = self.program.slot(instruction.operands[0]) if instruction.operands else 0
        slots, floats = self.program.slots, self.program.floats

        def leave(registers: Registers) -> Segment | None:
            calls: list[tuple[Instruction, Segment]] = registers[0].calls
            if not calls:
                return None
            call, following = calls.pop()
            if value:
                is_relaxed = floats.narrows and (floats.is_relaxed(call) or floats.is_relaxed(callee_of(call)))
                registers[slots[call]] = self._cutter(call)(registers[value]) if is_relaxed else registers[value]
            return following

        return leave


def _waits_at(instruction: Instruction) -> bool:
    """Nothing else makes an invocation wait, so reshaping control flow leaves the order of atomics as it was."""
    return instruction.opcode == Op.CONTROL_BARRIER or is_meeting(instruction)


def _counting_turns(header: Block, is_back_edge: bool, leave: Leave) -> Leave:
    def count(registers: Registers) -> Segment | None:
        turns = registers[0].turns
        turns[header] = turns.get(header, 0) + 1 if is_back_edge else 0
        return leave(registers)

    return count


def _go_to(target: Segment) -> Leave:
    return lambda _: target

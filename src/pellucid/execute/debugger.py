"""A debugger that applies records as control passes them, which is how the specification reads."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any, Final, NamedTuple

from pellucid.execute.file_order import FileOrder
from pellucid.execute.locations import Identity, InlinedCall, Lexical, Point, Record, SourceLine
from pellucid.execute.program import Program, Registers, is_composite
from pellucid.execute.shown import Path, Shown, Values, is_memory, with_piece
from pellucid.execute.state import Invocation, Segment
from pellucid.ir.nodes import Instruction, Type
from pellucid.spirv.enums import StorageClass
from pellucid.spirv.opcodes import Glsl, Op

MOST_FOLLOWED_STEPS: Final = 500_000  # Of one invocation. Every stop is kept in memory.
_WRITTEN_OPERAND: Final = {Op.STORE: 0, Op.COPY_MEMORY: 0, Glsl.MODF: 1, Glsl.FREXP: 1}


class Place(NamedTuple):
    line: SourceLine
    stack: tuple[int, ...]  # The lines of the calls that lead here, outermost first, inlined or not.


@dataclass
class Stop:
    """A stay at one place, from a change of line to the next."""

    place: Place
    point: Point
    calls: list[Point]  # Those that are not inlined.
    values: dict[Identity, Shown]  # On arrival, for the globals and the variables of this function.
    changes: dict[Identity, list[Shown]] = field(default_factory=dict)  # During the stay.
    callers: list[dict[Identity, Shown]] = field(default_factory=list)  # The same for each of `place.stack`.


class StackFrame(NamedTuple):
    """One call on the stack at a stop, inlined or not."""

    line: SourceLine
    lexical: Lexical | None
    values: dict[Identity, Shown]


class Frame:
    """The variables of one call, or the globals."""

    def __init__(self) -> None:
        self.values: dict[Identity, Shown] = {}
        self.memory: dict[Identity, dict[Path, tuple[int, Type]]] = {}  # The parts that follow memory.
        self.declared: set[Identity] = set()
        self.snapshot: dict[Identity, Shown] | None = None  # A copy of `values`, which stops share until they change.


class Debugger:
    """What the sessions on one program share."""

    def __init__(self, program: Program) -> None:
        self.program = program
        self.values = Values(program)
        self.file_order = FileOrder(program, self.values)
        self.entries = {function.blocks[0].first for function in program.module.functions if function.blocks}
        self.variables = {variable.identity: variable for variable in program.locations.variables.values()}
        self.globals = [
            (variable.identity, memory)
            for variable, memory in program.locations.globals
            if memory.type.storage in (StorageClass.PRIVATE, StorageClass.OUTPUT) and self.values.can_show(memory)
        ]
        self.visible = cache(self._visible)

    def _visible(self, lexical: Lexical | None) -> list[Identity]:
        scopes = reversed(lexical.chain) if lexical else []
        own = [variable.identity for scope in scopes for variable in scope.variables]
        return list(dict.fromkeys([identity for identity, _ in self.globals] + own))

    def shown_at(self, stop: Stop) -> dict[Identity, Shown]:
        visible, values = self.visible(stop.point.scope and stop.point.scope.lexical), stop.values
        return {identity: values[identity] for identity in visible if values.get(identity) is not None}

    def frames_at(self, stop: Stop) -> list[StackFrame]:
        """Innermost first."""
        places: list[tuple[str, Lexical | None]] = []
        for point in (*stop.calls, stop.point):
            calls = point.scope.call.calls if point.scope and point.scope.call else []
            lexical = point.scope.lexical if point.scope else None
            places += [(call.scope.lexical.file, call.scope.lexical) for call in calls]
            places.append((point.line.file if point.line else lexical.file if lexical else "", lexical))
        callers = [
            StackFrame(SourceLine(file or stop.place.line.file, number), lexical, values)
            for (file, lexical), number, values in zip(places, stop.place.stack, stop.callers)
        ]
        return [StackFrame(stop.place.line, places[-1][1], stop.values), *reversed(callers)]


class Session:
    """Follows one invocation. A variable that has both memory and values takes each assignment to either.

    On the original, `stops` is the truth. On any other module it is what one debugger shows, and `file_order_stops`
    what the other does.
    """

    def __init__(
        self,
        debugger: Debugger,
        invocation: Invocation,
        *,
        is_original: bool = False,
        reads_file_order: bool = True,
        most_steps: int = MOST_FOLLOWED_STEPS,
    ) -> None:
        self._reads_file_order = reads_file_order
        self._most_steps = most_steps
        self.stops: list[Stop] = []
        self.file_order_stops: list[Stop] = []
        self.is_cut_short = False
        self._steps = 0
        self._debugger = debugger
        self._program = debugger.program
        self._invocation = invocation
        self._registers = invocation.registers
        self._is_original = is_original
        self._globals = Frame()
        self._frames: list[dict[InlinedCall | None, Frame]] = []  # For each real call, its inlined copies.
        self._followers: dict[Instruction, dict[tuple[int, InlinedCall | None, Identity], Frame]] = {}
        self._calls: list[Point] = []
        self._stack: tuple[int, ...] = ()
        self._last: Point | None = None
        self._approached: Instruction | None = None
        for identity, memory in debugger.globals:
            self._follow(self._globals, (-1, None, identity), (), memory)

    def run(self, segment: Segment, registers: Registers) -> Iterator[Stop | None]:
        """Yields each stop on arrival, and None after a step that raised an alarm."""
        self._steps += len(segment.instructions)
        alarms = self._invocation.device.alarms
        if self._steps > self._most_steps:
            self.is_cut_short = True
            for each in segment.steps:
                each(registers)
            return
        all_points = self._program.locations.points
        if segment.first in self._debugger.entries and segment.first is not self._approached:
            self._frames[len(self._invocation.calls) :] = [{}]
        if len(self._calls) != len(self._invocation.calls):
            self._calls = [all_points[call][-1] for call, _ in self._invocation.calls]
            self._stack = tuple(line for call in self._calls for line in self._program.locations.call_lines(call))
            self._last = None
        for instruction, step in segment.instructions:
            points, self._approached = () if instruction is self._approached else all_points[instruction], None
            for point in points:
                record, last = point.record, self._last
                # A record is in force at its own step. For the original, the value before it is true there too.
                if record and not self._is_original:
                    self._apply(record)
                if not (
                    last
                    and point.line is last.line
                    and point.leaked_line is last.leaked_line
                    and point.scope is last.scope
                ):
                    if stop := self._arrive(point):
                        yield stop
                if record and self._is_original:
                    self._apply(record)
            if step:
                step(registers)
                if instruction.opcode in _WRITTEN_OPERAND:
                    self._notice_write(instruction.operands[_WRITTEN_OPERAND[instruction.opcode]])
            if alarms:
                yield None

    def approach(self, segment: Segment) -> list[Stop]:
        """Takes the stops in front of a segment now, so that an invocation that waits there shows on its line."""
        stops = list(filter(None, self.run(Segment(segment.first, segment.leave, [(segment.first, None)]), [])))
        self._approached = segment.first
        return stops

    def stop_here(self) -> Stop | None:
        """With the values as they are now, which may be in the middle of a line."""
        if self._last is None or not self.stops:
            return None
        return self._stop(self._last if self._last.line else self.stops[-1].point)

    def _stop(self, point: Point) -> Stop:
        assert point.line
        call = point.scope.call if point.scope else None
        callers = []
        for copies, each in zip(self._frames, (*self._calls, point)):
            inlined = each.scope.call.calls if each.scope and each.scope.call else []
            for frame in (copies.get(copy) or Frame() for copy in (None, *inlined)):
                frame.snapshot = frame.snapshot or frame.values.copy()
                callers.append(frame.snapshot)
        place = Place(point.line, self._stack + call.lines if call else self._stack)
        return Stop(place, point, self._calls, self._globals.values | callers.pop(), callers=callers)

    def _frame(self, call: InlinedCall | None) -> Frame:
        copies = self._frames[len(self._calls)]
        return copies.get(call) or copies.setdefault(call, Frame())

    def _arrive(self, point: Point) -> Stop | None:
        self._last, stop = point, None
        call = point.scope.call if point.scope else None
        stack = self._stack + call.lines if call else self._stack
        if point.line and not (self.stops and self.stops[-1].place == (point.line, stack)):
            self.stops.append(stop := self._stop(point))
        line, stops = point.line or point.leaked_line, self.file_order_stops
        if line and self._reads_file_order and not (stops and stops[-1].place == (line, stack)):
            values = {}
            if not self._is_original:
                values = self._globals.values | self._debugger.file_order.shown(point, self._registers)
            stops.append(Stop(Place(line, stack), point, self._calls, values))
        return stop

    def _apply(self, record: Record) -> None:
        identity, value, values = record.variable.identity, record.value, self._debugger.values
        frame = self._globals if record.variable.is_global else self._frame(record.call)
        path = values.path_of(record, self._registers)
        if path is None or value is None or value.opcode == Op.UNDEF or not values.can_show(value):
            value, path = None, path or ()
        if record.declares:
            frame.declared.add(identity)
        stays_declared = identity in frame.declared and value and not is_memory(value)
        if (parts := frame.memory.get(identity)) and not stays_declared:
            frame.memory[identity] = {inner: part for inner, part in parts.items() if inner[: len(path)] != path}
        if value and is_memory(value):
            self._follow(frame, (len(self._calls), record.call, identity), path, value)
        else:
            self._assign(frame, identity, path, value and values.read(value, self._registers))

    def _follow(
        self, frame: Frame, key: tuple[int, InlinedCall | None, Identity], path: Path, pointer: Instruction
    ) -> None:
        address = self._registers[self._program.slots[pointer]]
        if root := self._program.roots.get(address):
            frame.memory.setdefault(key[2], {})[path] = address, pointer.type.element
            self._followers.setdefault(root, {})[key] = frame
        self._assign(frame, key[2], path, self._debugger.values.read(pointer, self._registers))

    def _assign(self, frame: Frame, identity: Identity, path: Path, piece: Any) -> None:
        value = frame.values[identity] = with_piece(frame.values.get(identity), path, piece) if path else piece
        frame.snapshot = None
        if self._is_original and self.stops:
            self.stops[-1].changes.setdefault(identity, []).append(value)

    def _notice_write(self, pointer: Instruction) -> None:
        program = self._program
        start = self._registers[program.slots[pointer]]
        root = program.roots.get(start)
        if root is None or root not in self._followers or root.type.storage != pointer.type.storage:
            return
        size = program.size_of(pointer.type.element)
        for (_, _, identity), frame in self._followers[root].items():
            for path, (address, part) in frame.memory.get(identity, {}).items():
                if start < address + program.size_of(part) and address < start + size:
                    while is_composite(part) and program.size_of(part) > size:
                        index, offset = _member_at(program, part, start - address)
                        path, address, part = (*path, index), address + offset, part.member(index)
                    self._assign(frame, identity, path, self._debugger.values.gatherer(part)(self._registers, address))


def _member_at(program: Program, composite: Type, offset: int) -> tuple[int, int]:
    """The index and the start of the member that holds a scalar."""
    if composite.opcode != Op.TYPE_STRUCT:
        size = program.size_of(composite.element)
        return offset // size, offset - offset % size
    index = start = 0
    while start + program.size_of(composite.members[index]) <= offset:
        start += program.size_of(composite.members[index])
        index += 1
    return index, start

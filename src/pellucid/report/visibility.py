"""Where the debugger stops in a written module, and which variables it shows there, without running anything.

It reads what `pellucid run --trace` reads, and the debugger says what it can show. The writer makes its records true
on every path and down the file alike, so one walk down the file stands for all runs.
Sets of variables are the bits of an int, since a shader can have thousands of both variables and lines.
"""

from collections import defaultdict
from dataclasses import dataclass, field
from fractions import Fraction
from functools import cache
from typing import NamedTuple

from pellucid.analysis.flow import blocks_in_order
from pellucid.debuginfo.opcodes import Operand
from pellucid.execute.locations import Identity, Lexical, Locations, Point, Record, Scope, SourceLine, Variable
from pellucid.execute.presentation import Presenter
from pellucid.execute.shown import Path, is_memory, is_showable
from pellucid.ir.module import Module
from pellucid.ir.nodes import Block, Function, Instruction
from pellucid.ir.pointers import root_of
from pellucid.report.assignment import Assignments
from pellucid.spirv.enums import StorageClass
from pellucid.spirv.opcodes import Op


@dataclass
class Stop:
    """All the stops on one source line."""

    order: int  # Of the first in the file.
    somewhere: int = 0  # The variables that show at least a member at one of them.
    hidden: int = 0  # Those that do not show whole at one where they are in scope.
    has_code: bool = False  # Otherwise only records stand there.
    calls: bool = False  # Whether it holds a call that no scope could tell of, once it is inlined.

    def showing(self, whole: bool) -> int:
        return self.somewhere & ~self.hidden if whole else self.somewhere


class Binding(NamedTuple):
    order: int
    id: int  # Of a value, or of the variable in which the memory lies.


@dataclass
class Sight:
    stops: dict[SourceLine, Stop] = field(default_factory=dict)
    bindings: dict[int, list[Binding]] = field(default_factory=lambda: defaultdict(list))  # By variable, in order.


class SourceVariable(NamedTuple):
    place: SourceLine
    identity: Identity
    function: str


class Catalogue:
    """Numbers the source variables, alike in every version of a module."""

    def __init__(self) -> None:
        self.variables: list[SourceVariable] = []
        self._numbers: dict[Identity, int] = {}

    def number_of(self, variable: Variable, declaration: list[int], locations: Locations) -> int:
        identity = variable.identity
        if identity not in self._numbers and identity._replace(home=()) in self._numbers:
            identity = identity._replace(home=())  # A global that was made local.
        if identity not in self._numbers:
            self._numbers[identity] = len(self.variables)
            place = SourceLine(locations.file_of(declaration[Operand.SOURCE]), identity.line)
            function = variable.lexical.function_name if variable.lexical else ""
            self.variables.append(SourceVariable(place, identity, function))
        return self._numbers[identity]


def look_at(module: Module, locations: Locations, catalogue: Catalogue) -> Sight:
    reader = _Reader(locations, catalogue)
    entries = {entry.function for entry in module.entry_points}
    for function in module.functions:
        if function.blocks:
            reader.read(function, function in entries)
    return reader.sight


class _Reader:
    def __init__(self, locations: Locations, catalogue: Catalogue) -> None:
        self.sight = Sight()
        self._points = locations.points
        self._numbers = {
            variable: catalogue.number_of(variable, locations.metadata[number][1], locations)
            for number, variable in locations.variables.items()
        }
        self._count = cache(Presenter(locations).count)
        self._can_show = cache(is_showable)
        self._global_memory: dict[Instruction, int] = {}
        self._globals = 0
        for variable, memory in locations.globals:
            if memory.type.storage == StorageClass.PRIVATE and is_showable(memory):
                self._global_memory[memory] = 1 << self._numbers[variable]
                self._globals |= self._global_memory[memory]
                self.sight.bindings[self._numbers[variable]].append(Binding(0, memory.id))
        self._in_scope: dict[Lexical | None, int] = {None: self._globals}
        self._pieces: dict[int, dict[Path, Fraction]] = {}
        self._shares: dict[int, Fraction] = {}  # The sum of each variable's pieces.
        self._whole = self._partial = self._in_memory = 0

    def read(self, function: Function, is_entry: bool) -> None:
        self._pieces.clear()
        self._whole = self._partial = self._in_memory = self._globals
        in_file_order = list(function.blocks)
        assignments = Assignments(self._memory_of(function), self._globals, 0 if is_entry else self._globals)
        assignments.solve(blocks_in_order(function))
        ends: dict[Block, Point | None] = {}
        for block in in_file_order:
            # A line that runs on from the block before makes no new stop.
            last = ends.get(block.predecessors[0]) if len(block.predecessors) == 1 else None
            ends[block] = self._read_block(block, assignments, last)

    def _memory_of(self, function: Function) -> dict[Instruction, int]:
        memory = dict(self._global_memory)
        for block in function.blocks:
            for instruction in block.instructions():
                for point in self._points[instruction]:
                    if point.record and point.record.value and is_memory(point.record.value):
                        root = root_of(point.record.value)
                        memory[root] = memory.get(root, 0) | 1 << self._numbers[point.record.variable]
        return memory

    def _read_block(self, block: Block, assignments: Assignments, last: Point | None) -> Point | None:
        assigned = assignments.at_start(block)
        for instruction in block.instructions():
            runs = block.reachable and instruction.opcode != Op.UNREACHABLE
            for point in self._points[instruction]:
                if point.record:
                    self._apply(point.record, point.order)
                if point.line and runs:
                    if not (last and last.line == point.line and _call_of(last.scope) is _call_of(point.scope)):
                        self._arrive(point.line, point, assigned)
                    last = point
                    if not point.record:
                        stop = self.sight.stops[point.line]
                        stop.has_code = True
                        if instruction.opcode == Op.FUNCTION_CALL:
                            stop.calls, last = point.scope is None, None
            assigned |= assignments.written_by(instruction)
        return last

    def _arrive(self, line: SourceLine, point: Point, assigned: int) -> None:
        lexical = point.scope.lexical if point.scope else None
        if line not in self.sight.stops:
            self.sight.stops[line] = Stop(point.order)
        stop, in_scope = self.sight.stops[line], self._variables_in(lexical)
        # Memory that nothing has written yet holds no value of the program's, so there is none to lose.
        meaningful = in_scope & ~(self._in_memory & ~assigned)
        stop.somewhere |= self._partial & meaningful
        stop.hidden |= in_scope & ~(self._whole & meaningful)

    def _variables_in(self, lexical: Lexical | None) -> int:
        if lexical and lexical not in self._in_scope:
            for scope in reversed(lexical.chain):
                if scope not in self._in_scope:
                    own = {self._numbers[variable] for variable in scope.variables}
                    self._in_scope[scope] = self._in_scope[scope.parent] | sum(1 << number for number in own)
        return self._in_scope[lexical]

    def _apply(self, record: Record, order: int) -> None:
        number, value = self._numbers[record.variable], record.value
        if value and (value.opcode == Op.UNDEF or not self._can_show(value)):
            value = None
        if value:
            self.sight.bindings[number].append(Binding(order, (root_of(value) if is_memory(value) else value).id))
        if record.indices:
            is_whole, is_partial = self._set_piece(number, record, value is not None)
        else:
            self._pieces.pop(number, None)
            is_whole = is_partial = value is not None
        bit = 1 << number
        self._whole = self._whole | bit if is_whole else self._whole & ~bit
        self._partial = self._partial | bit if is_partial else self._partial & ~bit
        self._in_memory = self._in_memory | bit if value and is_memory(value) else self._in_memory & ~bit

    def _set_piece(self, number: int, record: Record, shows: bool) -> tuple[bool, bool]:
        """Gives whether the variable now shows whole, and whether at all."""
        if number not in self._pieces:
            self._pieces[number], self._shares[number] = {}, Fraction(0)
        pieces, path = self._pieces[number], tuple(index.number for index in record.indices)
        self._shares[number] -= pieces.pop(path, 0)
        if shows:
            parts = 1
            for depth in range(len(path)):
                parts *= max(self._count(record.variable, path[:depth]), 1)
            pieces[path] = Fraction(1, parts)
            self._shares[number] += pieces[path]
        return self._shares[number] >= 1, bool(pieces)


def _call_of(scope: Scope | None) -> object:
    return scope and scope.call

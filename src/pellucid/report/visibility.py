"""Where a debugger stops in a written module, and which variables it can show there, without running anything.

The writer makes its records true for a reader that goes down the file, so that is how they are read here.
Sets of variables are the bits of an int, since a shader can have thousands of both variables and lines.
"""

from dataclasses import dataclass
from enum import IntEnum
from fractions import Fraction
from functools import lru_cache

from pellucid.analysis.flow import blocks_in_order
from pellucid.debuginfo.metadata import name_of, parent_scope
from pellucid.debuginfo.opcodes import Debug, Operand
from pellucid.ir.debug import Line, Record, Scope, records_before
from pellucid.ir.module import Module
from pellucid.ir.nodes import Block, Function, Instruction
from pellucid.ir.pointers import root_of
from pellucid.report.assignment import Assignments
from pellucid.report.listing import Place
from pellucid.spirv.enums import StorageClass
from pellucid.spirv.opcodes import Op

FIRST_MEMBER = 9  # Among the operands of a DebugTypeComposite.


class Shown(IntEnum):
    NO = 0
    PARTLY = 1  # Only some members, or only in some copies of the line.
    FULLY = 2


@dataclass(frozen=True, order=True)
class SourceVariable:
    """What identifies a variable in every version of a module."""

    file: str
    line: int
    column: int
    name: str


@dataclass
class Stop:
    """All the stops on one source line."""

    somewhere: int = 0  # The variables that show at least a member at one of them.
    everywhere: int = -1  # Those that show whole at each one where they are in scope.

    def shows(self, bit: int) -> Shown:
        if not self.somewhere & bit:
            return Shown.NO
        return Shown.FULLY if self.everywhere & bit else Shown.PARTLY


class Catalogue:
    """Gives each source variable a bit, the same in every version of a module."""

    def __init__(self) -> None:
        self.bits: dict[SourceVariable, int] = {}
        self.functions: dict[SourceVariable, str] = {}

    def bit_of(self, declaration: Instruction, function: Instruction | None) -> int:
        operands = declaration.operands
        source = operands[Operand.SOURCE]
        file = Line(source, 0, 0, 0, 0).file if source.opcode == Debug.SOURCE else ""
        key = SourceVariable(file, operands[Operand.LINE].number, operands[Operand.COLUMN].number, name_of(declaration))
        self.functions.setdefault(key, "" if function is None else name_of(function))
        return self.bits.setdefault(key, 1 << len(self.bits))


def find_stops(module: Module, catalogue: Catalogue) -> dict[Place, Stop]:
    stops: dict[Place, Stop] = {}
    for function in module.functions:
        if function.blocks:
            _Reader(module, function, catalogue, stops).read()
    return stops


class _Reader:
    def __init__(self, module: Module, function: Function, catalogue: Catalogue, stops: dict[Place, Stop]) -> None:
        self.function = function
        self.stops = stops
        self.bits: dict[Record, int] = {}
        self.declared: dict[Instruction | None, int] = {}  # The variables of each lexical scope; None has the globals.
        self.in_scope: dict[Instruction | None, int] = {}
        self.pieces: dict[int, dict[tuple[int, ...], Fraction]] = {}
        self.shares: dict[int, Fraction] = {}  # The sum of each variable's pieces.
        self.whole = self.partial = self.in_memory = 0
        memory = self._find_globals(module, catalogue)
        is_entry = any(entry.function is function for entry in module.entry_points)
        private = self.whole
        self._find_locals(module, catalogue, memory)
        self.assignments = Assignments(memory, private, 0 if is_entry else private)

    def _find_globals(self, module: Module, catalogue: Catalogue) -> dict[Instruction, int]:
        memory = {
            variable: catalogue.bit_of(declarations[0], None)
            for variable, declarations in module.debug.described_globals.items()
            if variable.opcode == Op.VARIABLE and variable.type.storage == StorageClass.PRIVATE
        }
        for bit in memory.values():
            self.whole |= bit
        self.declared[None] = self.in_memory = self.whole
        return memory

    def _find_locals(self, module: Module, catalogue: Catalogue, memory: dict[Instruction, int]) -> None:
        instructions = [instruction for block in self.function.blocks for instruction in block.instructions()]
        for record in (record for instruction in instructions for record in records_before(instruction)):
            if record.variable is not None:
                home = record.variable.scope.lexical
                bit = catalogue.bit_of(record.variable.declaration, module.debug.functions_of_scopes.get(home))
                self.bits[record] = bit
                self.declared[home] = self.declared.get(home, 0) | bit
                if record.is_memory and record.value is not None:
                    root = root_of(record.value)
                    memory[root] = memory.get(root, 0) | bit

    def read(self) -> None:
        in_file_order = list(self.function.blocks)
        self.assignments.solve(blocks_in_order(self.function))
        for block in in_file_order:
            self._read_block(block)

    def _read_block(self, block: Block) -> None:
        assigned = self.assignments.at_start(block)
        last: tuple[Place, Scope | None] | None = None
        for instruction in block.instructions():
            for record in records_before(instruction):
                self._apply(record)
                if not record.is_memory and record.line is not None and record.line.number:
                    last = self._reach(record.line, record.scope, assigned, last) if block.reachable else last
            runs = block.reachable and instruction.opcode not in (Op.PHI, Op.VARIABLE, Op.UNREACHABLE)
            if runs and instruction.line is not None and instruction.line.number:
                last = self._reach(instruction.line, instruction.scope, assigned, last)
            assigned |= self.assignments.written_by(instruction)

    def _reach(
        self, line: Line, scope: Scope | None, assigned: int, last: tuple[Place, Scope | None] | None
    ) -> tuple[Place, Scope | None]:
        place = (line.file, line.number)
        if (place, scope) != last:
            in_scope = self._variables_in(None if scope is None else scope.lexical)
            # Memory that nothing has written yet holds no value of the program's, so there is none to lose.
            meaningful = in_scope & ~(self.in_memory & ~assigned)
            stop = self.stops.setdefault(place, Stop())
            stop.somewhere |= (self.whole | self.partial) & meaningful
            stop.everywhere &= self.whole & meaningful | ~in_scope
        return place, scope

    def _variables_in(self, lexical: Instruction | None) -> int:
        if lexical not in self.in_scope:
            found = self.declared[None]
            seen: set[Instruction] = set()
            outer = lexical
            while outer is not None and outer not in seen:
                seen.add(outer)
                found |= self.declared.get(outer, 0)
                outer = parent_scope(outer)
            self.in_scope[lexical] = found
        return self.in_scope[lexical]

    def _apply(self, record: Record) -> None:
        if record.variable is None:
            return
        bit = self.bits[record]
        path = tuple(index.number for index in record.path)
        if not path or bit not in self.pieces:
            self.pieces[bit], self.shares[bit] = {}, Fraction(0)
        pieces = self.pieces[bit]
        self.shares[bit] -= pieces.pop(path, 0)
        if record.value is not None and record.value.opcode != Op.UNDEF:
            pieces[path] = _share_of(record.variable.declaration.operands[Operand.TYPE], path)
            self.shares[bit] += pieces[path]
        self.whole = self.whole | bit if self.shares[bit] >= 1 else self.whole & ~bit
        self.partial = self.partial | bit if pieces else self.partial & ~bit
        self.in_memory = self.in_memory | bit if record.is_memory else self.in_memory & ~bit


def _share_of(debug_type: Instruction, path: tuple[int, ...]) -> Fraction:
    """How much of a variable of this type the member at `path` is."""
    share = Fraction(1)
    for index in path:
        while debug_type.opcode in (Debug.TYPEDEF, Debug.TYPE_QUALIFIER):
            debug_type = debug_type.operands[int(debug_type.opcode == Debug.TYPEDEF)]
        if debug_type.opcode in (Debug.TYPE_ARRAY, Debug.TYPE_VECTOR, Debug.TYPE_MATRIX):
            share /= max(debug_type.operands[1].number, 1)
            debug_type = debug_type.operands[0]
        elif debug_type.opcode == Debug.TYPE_COMPOSITE:
            members = _members_of(debug_type)
            share /= max(len(members), 1)
            debug_type = members[index].operands[Operand.TYPE] if index < len(members) else debug_type
    return share


@lru_cache(maxsize=64)
def _members_of(composite: Instruction) -> list[Instruction]:
    return [node for node in composite.operands[FIRST_MEMBER:] if node.opcode == Debug.TYPE_MEMBER]

"""Debug info as the IR holds it: locations on instructions, and records beside them.

Nothing here is an instruction of a function or a use of a value, so no pass can depend on it.
"""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.ir.nodes import Instruction
from pellucid.spirv.opcodes import Op

SCOPE_LINE: Final = -1  # Stands for the first line of a call's scope.
WHOLE: Final[list[Instruction]] = []  # The empty member path.


class Line:
    """A range of source text. `source` is a DebugSource, or the OpString of an OpLine."""

    def __init__(self, source: Instruction, number: int, last_number: int, column: int, last_column: int) -> None:
        self.source = source
        self.number = number
        self.last_number = last_number
        self.column = column
        self.last_column = last_column

    @property
    def is_core(self) -> bool:
        """Whether it is written as an OpLine."""
        return self.source.opcode == Op.STRING

    @property
    def file(self) -> str:
        string = self.source if self.is_core else self.source.operands[0]
        return (string.operands[0].name or "") if string.opcode == Op.STRING else ""

    def __str__(self) -> str:
        return f"{self.file}:{self.number}:{self.column}" if self.column else f"{self.file}:{self.number}"


class CallSite:
    """One inlined call, and the scope where it stood."""

    def __init__(self, line_number: int, scope: Scope) -> None:
        self.line_number = line_number  # 0 if unknown, or SCOPE_LINE.
        self.scope = scope
        self.scopes: dict[Instruction, Scope] = {}
        self.written: Instruction | None = None  # Its DebugInlinedAt.

    def scope_for(self, lexical: Instruction) -> Scope:
        scope = self.scopes.get(lexical)
        if scope is None:
            scope = self.scopes[lexical] = Scope(lexical, self)
        return scope


def call_line(call: Instruction) -> int:
    """The `line_number` of the site that inlining this call makes."""
    if call.line is not None:
        return call.line.number
    return 0 if call.scope is None else SCOPE_LINE


class Scope:
    """A lexical scope in one inlined copy of its function, or in the function itself. Interned."""

    def __init__(self, lexical: Instruction, site: CallSite | None) -> None:
        self.lexical = lexical
        self.site = site


class Variable:
    """One instance of a source variable: its declaration, and its scope in one copy of its function."""

    def __init__(self, declaration: Instruction, scope: Scope) -> None:
        self.declaration = declaration  # A DebugLocalVariable, or the DebugGlobalVariable of a global made local.
        self.scope = scope


class Record:
    """From here on, a member of a variable is this value or this memory; or nothing, if `value` is None.

    A record with a `pointer` instead of a variable stands for a store that is gone. The writer
    applies it to whichever variables are declared on that memory.
    """

    def __init__(
        self, variable: Variable | None, pointer: Instruction | None, path: list[Instruction], value: Instruction | None
    ) -> None:
        self.variable = variable
        self.pointer = pointer
        self.path = path
        self.value = value
        self.is_memory = False
        self.is_declaration = False  # Unlike a dereferenced value, it also speaks for the stores before it.
        self.is_for_call = False  # It hides a variable that a call changes in place.
        self.mirror: Instruction | None = None  # Memory that holds the same value here, in case the value goes.
        self.line: Line | None = None
        self.scope: Scope | None = None
        self.next: Record | None = None

    def copy(self) -> Record:
        twin = Record(self.variable, self.pointer, self.path, self.value)
        twin.is_memory = self.is_memory
        twin.is_declaration = self.is_declaration
        twin.is_for_call = self.is_for_call
        twin.mirror = self.mirror
        twin.line = self.line
        twin.scope = self.scope
        return twin


def current(value: Instruction) -> Instruction:
    """What a value that a record names has been replaced with since."""
    newest = value
    while newest.replacement is not None:
        newest = newest.replacement
    while value.replacement is not None:
        following = value.replacement
        value.replacement = newest
        value = following
    return newest


def pointer_for_records(base: Instruction, indices: list[Instruction]) -> Instruction:
    """An access chain that is no part of the code. Its indices are values, not literals."""
    if not indices:
        return base
    chain = Instruction(Op.ACCESS_CHAIN, base.type, [base, *indices])
    chain.erased = True
    return chain


def records_before(instruction: Instruction) -> list[Record]:
    found: list[Record] = []
    last = instruction.last_record
    record = None if last is None else last.next
    while record is not None:
        found.append(record)
        record = None if record is last else record.next
    return found


def append_record(instruction: Instruction, record: Record) -> None:
    """Makes `record` the last one before `instruction`."""
    last = instruction.last_record
    if last is None:
        record.next = record
    else:
        record.next = last.next
        last.next = record
    instruction.last_record = record


def prepend_record(instruction: Instruction, record: Record) -> None:
    last = instruction.last_record
    append_record(instruction, record)
    if last is not None:
        instruction.last_record = last


def pass_records(source: Instruction, target: Instruction) -> None:
    """Moves the records before `source` in front of those before `target`."""
    earlier = source.last_record
    if earlier is None:
        return
    source.last_record = None
    later = target.last_record
    if later is None:
        target.last_record = earlier
    else:
        earlier.next, later.next = later.next, earlier.next


class DebugInfo:
    """A module's debug instruction set and metadata. `debuginfo` knows what the metadata means."""

    def __init__(self) -> None:
        self.instruction_set: Instruction | None = None
        self.uses_literals = False  # OpenCL.DebugInfo.100 spells numbers as literals, the other set as constants.
        self.metadata: list[Instruction] = []
        self.scopes: dict[Instruction, Scope] = {}
        self.trims_metadata = False  # Whether metadata that nothing refers to is left out.
        self.prefers_few_records = False  # Whether a record may wait for a stop, instead of standing at its store.
        self.has_variables = False  # Without any, stores that go need leave no record.
        self.described_globals: dict[Instruction, list[Instruction]] = {}  # Their DebugGlobalVariables.
        self.functions_of_scopes: dict[Instruction, Instruction] = {}  # Of each lexical scope inside a function.

    def scope_for(self, lexical: Instruction, site: CallSite | None) -> Scope:
        if site is not None:
            return site.scope_for(lexical)
        scope = self.scopes.get(lexical)
        if scope is None:
            scope = self.scopes[lexical] = Scope(lexical, None)
        return scope

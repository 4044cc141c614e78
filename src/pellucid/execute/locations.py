"""The debug instructions of a module as they are written, parsed straight from its words.

The optimizer's own debug reader repairs what it reads. A debugger does not, so the judge shares nothing with it.
"""

from dataclasses import dataclass, field
from typing import NamedTuple

from pellucid.debuginfo.opcodes import DEBUG_BASE, DEREF, OPENCL_SET, SHADER_SET_PREFIX, Debug, Operand
from pellucid.ir.nodes import Instruction
from pellucid.spirv.opcodes import Op
from pellucid.spirv.words import HEADER_WORDS, to_bytes


class SourceLine(NamedTuple):
    file: str
    number: int

    def __str__(self) -> str:
        return f"{self.file}:{self.number}"


class Identity(NamedTuple):
    """What tells a source variable from all others, in any module made from that source."""

    name: str
    line: int
    column: int
    home: tuple[str | int, ...]  # Its function and lexical block; empty for a global.


@dataclass(eq=False)
class Lexical:
    """A function or a block in one."""

    parent: "Lexical | None"
    function_name: str
    line: int
    signature: tuple[str | int, ...]
    file: str = ""
    variables: "list[Variable]" = field(default_factory=list)

    def __post_init__(self) -> None:
        self.chain: list[Lexical] = [self, *(self.parent.chain if self.parent else [])]
        self.function = self.chain[-1]


@dataclass(eq=False)
class Variable:
    identity: Identity
    lexical: Lexical | None
    is_global: bool
    type: int  # The id of its debug type.


@dataclass(eq=False)
class Scope:
    """A lexical scope in one inlined copy of its function."""

    lexical: Lexical
    call: "InlinedCall | None"


@dataclass(eq=False)
class InlinedCall:
    line: int
    scope: Scope

    def __post_init__(self) -> None:
        outer = self.scope.call
        self.calls: list[InlinedCall] = [*(outer.calls if outer else []), self]
        self.lines = tuple(call.line for call in self.calls)


@dataclass(eq=False)
class Record:
    """A DebugValue or a DebugDeclare. `value` is None where it makes the variable unavailable."""

    variable: Variable
    value: Instruction | None
    indices: list[Instruction]
    declares: bool
    lexical: Lexical | None  # The scope that it stands in, or else the next one that can see its variable.
    call: InlinedCall | None = None  # The inlined copy whose variable it binds.


@dataclass(eq=False)
class Point:
    """An instruction or a record, with the location in force there."""

    order: int  # In the file.
    function_start: int  # The order of its OpFunction.
    line: SourceLine | None
    leaked_line: SourceLine | None  # For a reader that does not end lines with their blocks.
    scope: Scope | None
    record: Record | None


class Locations:
    """`table` holds the module's nodes by id, and `code` its instructions by the word at which they start."""

    def __init__(self, words: list[int], table: list[Instruction | None], code: dict[int, Instruction]) -> None:
        self.points: dict[Instruction, list[Point]] = {}  # The records before an instruction, and then itself.
        self.records: list[Point] = []
        self.variables: dict[int, Variable] = {}
        self.globals: list[tuple[Variable, Instruction]] = []
        self.strings: dict[int, str] = {}
        self.metadata: dict[int, tuple[int, list[int]]] = {}  # The opcode and operands, by id.
        self.has_scopes = self.has_lines = False

        self._table = table
        self._sets: dict[int, bool] = {}  # Whether each debug set has literals where the other has constants.
        self._uses_literals = False
        self._lexicals: dict[int, Lexical] = {}
        self._calls: dict[int, InlinedCall] = {}
        self._first_lines: dict[int, int] = {}  # Of each function, by its start.
        self._declared_lines: dict[int, int] = {}  # The same by its id, in the set that names functions up front.
        self._source_text: dict[str, str] = {}
        self._source_lines: dict[str, list[str]] = {}
        self._last_file = ""
        self._line: SourceLine | None = None
        self._leaked_line: SourceLine | None = None
        self._line_is_core = False
        self._scope: Scope | None = None
        self._pending: list[Point] = []
        self._homeless: list[Record] = []
        self._function_start = 0

        start = HEADER_WORDS
        while start < len(words):
            end = start + (words[start] >> 16)
            if start in code:
                self._meet_code(start, code[start])
            else:
                self._meet_other(start, words[start] & 0xFFFF, words[start + 1 : end])
            start = end

    def line_of(self, instruction: Instruction) -> SourceLine | None:
        return self.points[instruction][-1].line if instruction in self.points else None

    def call_lines(self, call: Point) -> tuple[int, ...]:
        """A call without a line counts as on the first of its scope or function, which is what inliners write."""
        scope = call.scope
        first = scope.lexical.line if scope else self._first_lines[call.function_start]
        return (*(scope.call.lines if scope and scope.call else ()), call.line.number if call.line else first)

    def source_of(self, file: str) -> str:
        """Empty unless the module embeds it."""
        text = self._source_text.get(file, "")
        # glslang puts lines of its own before the source, and ends them with this.
        preamble, marker, rest = text.partition("#line 1\n")
        return rest if marker and preamble.startswith("// Op") else text

    def text_of(self, line: SourceLine) -> str:
        if line.file not in self._source_lines:
            self._source_lines[line.file] = self.source_of(line.file).split("\n")
        lines = self._source_lines[line.file]
        return lines[line.number - 1].strip() if 0 < line.number <= len(lines) else ""

    def _point(self, start: int, record: Record | None) -> Point:
        return Point(start, self._function_start, self._line, self._leaked_line, self._scope, record)

    def _meet_code(self, start: int, instruction: Instruction) -> None:
        point = self._point(start, None)
        if instruction.opcode == Op.PHI:
            point.leaked_line = point.line
        elif instruction.opcode == Op.VARIABLE:
            point.line = point.leaked_line = None
        self.points[instruction] = [*self._pending, point]
        self._pending = []
        if instruction.next is None:
            self._line = self._scope = None

    def _meet_other(self, start: int, opcode: int, operands: list[int]) -> None:
        if opcode in (Op.EXT_INST, Op.EXT_INST_WITH_FORWARD_REFS_KHR):
            if operands[2] in self._sets:
                self._uses_literals = self._sets[operands[2]]
                self._meet_debug(start, DEBUG_BASE + operands[3], operands[1], operands[4:])
        elif opcode == Op.LINE:
            self._set_line(SourceLine(self.strings.get(operands[0], ""), operands[1]), is_core=True)
        elif opcode == Op.NO_LINE:
            self._set_line(None, is_core=True)
        elif opcode == Op.STRING:
            self.strings[operands[0]] = _text(operands[1:])
        elif opcode == Op.SOURCE and len(operands) > 3:
            self._last_file = self.strings.get(operands[2], "")
            self._source_text[self._last_file] = _text(operands[3:])
        elif opcode == Op.SOURCE_CONTINUED and self._last_file in self._source_text:
            self._source_text[self._last_file] += _text(operands)
        elif opcode == Op.EXT_INST_IMPORT:
            name = _text(operands[1:])
            if name == OPENCL_SET or name.startswith(SHADER_SET_PREFIX):
                self._sets[operands[0]] = name == OPENCL_SET
        elif opcode == Op.FUNCTION:
            self._function_start = start
            self._first_lines[start] = self._declared_lines.get(operands[1], 0)
        elif opcode == Op.FUNCTION_END:
            self._line = self._leaked_line = self._scope = None
            self._pending, self._homeless = [], []

    def _set_line(self, line: SourceLine | None, is_core: bool) -> None:
        if line is None and is_core != self._line_is_core:
            return
        self._line = line
        # Only the debug set's lines leak.
        self._leaked_line = None if is_core else line
        self._line_is_core = is_core
        self.has_lines = self.has_lines or line is not None

    def _meet_debug(self, start: int, opcode: int, result: int, operands: list[int]) -> None:
        if opcode == Debug.LINE:
            self._set_line(SourceLine(self.file_of(operands[0]), self.number(operands[1])), is_core=False)
        elif opcode == Debug.NO_LINE:
            self._set_line(None, is_core=False)
        elif opcode == Debug.SCOPE:
            self._open_scope(self._scope_from(operands))
        elif opcode == Debug.NO_SCOPE:
            self._scope = None
        elif opcode in (Debug.DECLARE, Debug.VALUE):
            self._meet_record(start, opcode == Debug.DECLARE, operands)
        else:
            self.metadata[result] = opcode, operands
            self._meet_metadata(opcode, result, operands)

    def _meet_metadata(self, opcode: int, result: int, operands: list[int]) -> None:
        if opcode == Debug.FUNCTION:
            name, line = self.strings.get(operands[Operand.NAME], ""), self.number(operands[Operand.LINE])
            self._lexicals[result] = Lexical(None, name, line, (name, line), self.file_of(operands[Operand.SOURCE]))
            if self._uses_literals:
                self._declared_lines[operands[Operand.OPENCL_FUNCTION]] = line
        elif opcode == Debug.LEXICAL_BLOCK and (parent := self._lexicals.get(operands[3])):
            line = self.number(operands[1])
            signature = (*parent.function.signature, len(parent.chain), line, self.number(operands[2]))
            self._lexicals[result] = Lexical(parent, parent.function_name, line, signature, self.file_of(operands[0]))
        elif opcode == Debug.LEXICAL_BLOCK_DISCRIMINATOR and operands[2] in self._lexicals:
            self._lexicals[result] = self._lexicals[operands[2]]
        elif opcode == Debug.FUNCTION_DEFINITION and operands[0] in self._lexicals:
            self._first_lines[self._function_start] = self._lexicals[operands[0]].line
        elif opcode == Debug.INLINED_AT:
            # A global's initializer calls from the compilation unit, which is no function.
            outer = self._calls.get(operands[2]) if len(operands) > 2 else None
            scope = Scope(self._lexicals.get(operands[1]) or Lexical(None, "", 0, ()), outer)
            self._calls[result] = InlinedCall(self.number(operands[0]) or scope.lexical.line, scope)
        elif opcode in (Debug.LOCAL_VARIABLE, Debug.GLOBAL_VARIABLE):
            self._meet_variable(opcode == Debug.GLOBAL_VARIABLE, result, operands)
        elif opcode == Debug.SOURCE:
            self._last_file = self.file_of(result)
            if len(operands) > 1:
                self._source_text[self._last_file] = self.strings.get(operands[1], "")
        elif opcode == Debug.SOURCE_CONTINUED and self._last_file in self._source_text:
            self._source_text[self._last_file] += self.strings.get(operands[0], "")

    def _meet_variable(self, is_global: bool, result: int, operands: list[int]) -> None:
        lexical = None if is_global else self._lexicals.get(operands[Operand.PARENT])
        identity = Identity(
            self.strings.get(operands[Operand.NAME], ""),
            self.number(operands[Operand.LINE]),
            self.number(operands[Operand.COLUMN]),
            lexical.signature if lexical else (),
        )
        variable = self.variables[result] = Variable(identity, lexical, is_global, operands[Operand.TYPE])
        if lexical:
            lexical.variables.append(variable)
        if is_global and (memory := self._value(operands[Operand.GLOBAL_MEMORY])):
            self.globals.append((variable, memory))

    def _scope_from(self, operands: list[int]) -> Scope | None:
        lexical = self._lexicals.get(operands[0])
        return Scope(lexical, self._calls.get(operands[1]) if len(operands) > 1 else None) if lexical else None

    def _open_scope(self, scope: Scope | None) -> None:
        self._scope = scope
        self.has_scopes = self.has_scopes or scope is not None
        for record in self._homeless:
            if scope and record.lexical is None and record.variable.lexical in scope.lexical.chain:
                record.lexical = scope.lexical
        self._homeless = [record for record in self._homeless if not self._find_copy(record)]

    def _meet_record(self, start: int, declares: bool, operands: list[int]) -> None:
        variable = self.variables.get(operands[0])
        if variable is None:
            return
        if variable.lexical is None and not variable.is_global and self._scope:
            # Slang scopes some locals to the compilation unit.
            variable.lexical = self._scope.lexical
            variable.lexical.variables.append(variable)
        value = self._value(operands[1]) if self._is_plain(operands[2]) else None
        indices = [index for number in operands[3:] if (index := self._value(number))]
        record = Record(variable, value, indices, declares, self._scope.lexical if self._scope else None)
        if not self._find_copy(record):
            self._homeless.append(record)
        point = self._point(start, record)
        if declares:
            point.line = point.leaked_line = None
        self._pending.append(point)
        self.records.append(point)

    def _find_copy(self, record: Record) -> bool:
        home, scope = record.variable.lexical, self._scope
        while home and scope and scope.lexical.function is not home.function:
            scope = scope.call.scope if scope.call else None
        record.call = scope.call if scope else None
        return scope is not None

    def _is_plain(self, expression: int) -> bool:
        """No debugger evaluates an expression. A lone dereference says only that the value is a pointer."""
        operations = self.metadata[expression][1]
        return not operations or (len(operations) == 1 and self.number(self.metadata[operations[0]][1][0]) == DEREF)

    def _value(self, number: int) -> Instruction | None:
        return None if number in self.metadata or number >= len(self._table) else self._table[number]

    def number(self, word: int) -> int:
        """An operand that is a literal in one debug set and a constant in the other."""
        return word if self._uses_literals else self.constant(word)

    def constant(self, word: int) -> int:
        constant = self._value(word)
        return constant.number if constant else 0

    def file_of(self, source: int) -> str:
        opcode, operands = self.metadata.get(source, (0, []))
        return self.strings.get(operands[0], "") if opcode == Debug.SOURCE else ""


def _text(words: list[int]) -> str:
    return to_bytes(words).partition(b"\0")[0].decode(errors="replace")

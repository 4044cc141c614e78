"""Reads the instructions of either debug set that speak of code, into locations and records."""

from __future__ import annotations

from pellucid.binary.decoder import Decoder
from pellucid.binary.metadata_reader import MetadataReader
from pellucid.debuginfo.opcodes import DEBUG_BASE, DEREF, Debug, Operand, is_metadata
from pellucid.debuginfo.repair import (
    carry_scopes_forward,
    find_mirrors,
    scope_merge_branches,
    separate_memory_from_values,
)
from pellucid.ir.debug import WHOLE, CallSite, Line, Record, Scope, Variable
from pellucid.ir.nodes import Function, Instruction
from pellucid.spirv import layout as layouts
from pellucid.spirv.enums import StorageClass
from pellucid.spirv.opcodes import Op


class DebugReader:
    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder
        self._module = decoder.module
        self.metadata = MetadataReader(decoder)
        self._variables: dict[tuple[Instruction, CallSite | None], Variable] = {}
        self._adopted: dict[Instruction, Instruction] = {}  # Locals of the compilation unit, and their true scopes.
        self._originals: dict[Instruction, Instruction] = {}  # Of the adopted locals that repeat another.
        self._records: list[Record] = []
        # Records whose variable's function is not yet open, by that function, with their declarations.
        self._waiting: dict[Instruction, list[tuple[Record, Instruction]]] = {}

    def read(self, number: int) -> None:
        decoder = self._decoder
        opcode = DEBUG_BASE + number
        if opcode == Debug.LINE:
            self._read_line()
        elif opcode == Debug.SCOPE and not decoder.has_zero():
            self._read_scope()
        elif opcode == Debug.DECLARE or opcode == Debug.VALUE:
            self._read_record(opcode == Debug.DECLARE)
        elif opcode == Debug.NO_LINE:
            if decoder.line is not None and not decoder.line.is_core:
                decoder.line = None
        elif opcode == Debug.NO_SCOPE or opcode == Debug.SCOPE:
            decoder.scope = None
        elif opcode == Debug.FUNCTION_DEFINITION:
            described = None if decoder.has_zero() else self._expect(Debug.FUNCTION, "DebugFunction")
            if decoder.function is not None:
                decoder.function.debug_function = described
        else:
            self.metadata.read(number)

    def _read_line(self) -> None:
        decoder = self._decoder
        if decoder.has_zero():
            decoder.line = None
            return
        source = self._expect(Debug.SOURCE, "DebugSource")
        number = decoder.value().number
        last_number = decoder.value().number
        line = Line(source, number, last_number, decoder.value().number, decoder.value().number)
        decoder.line = self.metadata.places.fit_line(line)

    def _expect(self, opcode: int, name: str) -> Instruction:
        node = self._decoder.value()
        if node.opcode != opcode:
            raise self._decoder.blame(f"needs a {name} declared before it, where it has %{node.id}")
        return node

    def _read_scope(self) -> None:
        decoder = self._decoder
        debug = self._module.debug
        lexical = self.metadata.lexical(decoder.value())
        site = self.metadata.sites.get(decoder.value()) if decoder.cursor < decoder.end else None
        before = None if decoder.scope is None else decoder.scope.site
        enters_callee = site is not None and site is not before and (before is None or before.scope.site is not site)
        if enters_callee and decoder.line is not None and not decoder.line.is_core and self._has_stopped_on_line():
            # The call's line runs on into the callee. It is no new stop there, so it must not become one.
            decoder.line = None
        scope = decoder.scope = debug.scope_for(lexical, site)
        if self._waiting and lexical in debug.functions_of_scopes:
            for record, declaration in self._waiting.pop(debug.functions_of_scopes[lexical], []):
                record.variable = self._instance(declaration, scope.site)

    def _has_stopped_on_line(self) -> bool:
        decoder = self._decoder
        last = None if decoder.block is None else decoder.block.last
        record = decoder.pending_record
        return (last is not None and last.line is decoder.line) or (record is not None and record.line is decoder.line)

    def _read_record(self, declares: bool) -> None:
        decoder = self._decoder
        if decoder.has_zero():
            self._read_broken_record()
            return
        declaration = decoder.value()
        value = decoder.value()
        expression = self._expect(Debug.EXPRESSION, "DebugExpression")
        path = WHOLE if decoder.cursor == decoder.end else decoder.operands(layouts.ALL_IDS)
        record = Record(None, None, path, value)
        record.is_memory = record.is_declaration = declares
        for operation in expression.operands:
            # No debugger evaluates an expression, so all but a plain dereference mean "unavailable".
            if len(expression.operands) == 1 and operation.operands and operation.operands[0].number == DEREF:
                record.is_memory = True
            else:
                record.value = None
        if is_metadata(value.opcode):
            record.value = None
        self._add(record, declaration)

    def _read_broken_record(self) -> None:
        """One of its operands is the id 0. If it still names a variable, that becomes unavailable."""
        declaration = self._decoder.find(self._decoder.word())
        if declaration is not None:
            self._add(Record(None, None, WHOLE, None), declaration)

    def _add(self, record: Record, declaration: Instruction) -> None:
        decoder = self._decoder
        is_variable = declaration.opcode == Debug.LOCAL_VARIABLE or declaration.opcode == Debug.GLOBAL_VARIABLE
        if decoder.block is None or not is_variable:
            return
        record.line = decoder.line
        record.scope = decoder.scope
        self._find_instance(record, declaration)
        last = decoder.pending_record
        record.next = record if last is None else last.next
        if last is not None:
            last.next = record
        decoder.pending_record = record
        self._records.append(record)
        self._module.debug.has_variables = True

    def _find_instance(self, record: Record, declaration: Instruction) -> None:
        functions = self._module.debug.functions_of_scopes
        scope = self._decoder.scope
        home = functions.get(self._adopted.get(declaration) or declaration.operands[Operand.PARENT])
        if home is None and scope is not None and scope.lexical in functions:
            self._adopted[declaration] = scope.lexical
            home = functions[scope.lexical]
            if declaration.opcode == Debug.LOCAL_VARIABLE:
                # Slang describes a local anew for each copy of a function that it specializes or inlines.
                self._originals[declaration] = self.metadata.first_local(declaration, scope.lexical)
        declaration = self._originals.get(declaration, declaration)
        frame: Scope | None = scope
        while frame is not None and functions.get(frame.lexical) is not home:
            frame = None if frame.site is None else frame.site.scope
        if frame is not None or home is None:
            record.variable = self._instance(declaration, None if frame is None else frame.site)
        else:
            self._waiting.setdefault(home, []).append((record, declaration))

    def _instance(self, declaration: Instruction, site: CallSite | None) -> Variable:
        variable = self._variables.get((declaration, site))
        if variable is None:
            lexical = self.metadata.lexical(self._adopted.get(declaration) or declaration.operands[Operand.PARENT])
            variable = Variable(declaration, self._module.debug.scope_for(lexical, site))
            self._variables[declaration, site] = variable
        return variable

    def finish_function(self, function: Function) -> None:
        for group in self._waiting.values():
            for record, declaration in group:
                record.variable = self._instance(declaration, None)
        for record in self._records:
            value = record.value
            if value is not None:
                storage = value.type.storage
                if storage < 0:
                    record.is_memory = False
                    if record.is_declaration:
                        record.line = None  # It is written as a value, and no debugger stops at a declaration.
                elif (
                    value.opcode == Op.VARIABLE
                    and storage == StorageClass.FUNCTION
                    and self._module.addressing_model == 0
                ):
                    record.is_memory = True
        if self._records:
            separate_memory_from_values(self._records)
            carry_scopes_forward(function)
            if not all([record.is_memory for record in self._records]):
                find_mirrors(self._module, function)
        if self._module.debug.scopes:
            scope_merge_branches(function)
        self._waiting = {}
        self._variables = {}
        self._records = []

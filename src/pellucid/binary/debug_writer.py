"""Writes the locations and records of functions, in the module's own debug instruction set."""

from __future__ import annotations

from pellucid.analysis.flow import number_instructions
from pellucid.analysis.memory import Memory
from pellucid.binary.encoder import Encoder, same_line
from pellucid.binary.metadata_writer import MetadataWriter
from pellucid.debuginfo.assignments import Assignments
from pellucid.debuginfo.display import Display
from pellucid.debuginfo.opcodes import Debug
from pellucid.debuginfo.slots import IN_MEMORY, UNAVAILABLE, Step
from pellucid.debuginfo.views import Statement
from pellucid.ir.debug import Line, Scope
from pellucid.ir.nodes import Block, Function, Instruction, Pseudo
from pellucid.spirv.opcodes import Op


class DebugWriter:
    def __init__(self, encoder: Encoder, metadata_writer: MetadataWriter) -> None:
        module = self._module = encoder.module
        self._facts = Memory(module)
        self._encoder = encoder
        self._set = metadata_writer
        self._metadata = metadata_writer.metadata
        self._scope: Scope | None = None
        self._line_leaks = False  # A debugger that reads down the file still has the last block's line.
        self._block_is_bare = False  # Nothing has said yet which line this block starts with.
        # The line in force cannot carry more records: a call has returned to it, or a later line has assigned.
        self._line_is_over = False
        self._outermost: Scope | None = None
        self._final: Instruction | None = None
        self._display: Display | None = None
        self._steps: list[Step] = []
        self._next_step = 0
        self._is_reachable = False
        self._is_frugal = module.debug.prefers_few_records
        self._stops: dict[int, object] = {}  # The lines of this block so far, each with its inlined-at site.
        self._number_ids: dict[int, int] = {}

    def _put_unsigned(self, number: int) -> None:
        found = self._number_ids.get(number)
        if found is None:
            found = self._number_ids[number] = self._encoder.id_of(self._module.unsigned(number))
        self._encoder.words.append(found)

    def open_function(self, function: Function) -> None:
        debug = self._module.debug
        described = function.debug_function
        self._outermost = None if described is None else debug.scope_for(described, None)
        self._display = self._final = None
        if described is not None:
            self._encoder.id_of(described)
        if debug.has_variables and function.blocks:
            number_instructions(function)
            assignments = Assignments(self._facts, function)
            assignments.build()
            if assignments.variables:
                self._display = Display(self._metadata, assignments)
                self._final = function.blocks[-1].terminator

    def open_block(self, block: Block) -> None:
        """Call this after the block's phis and variables."""
        encoder = self._encoder
        self._scope = None
        self._block_is_bare = True
        if self._stops:
            self._stops = {}
        function = block.function
        if block.index == 0 and function.debug_function is not None and not self._module.debug.uses_literals:
            if block.body_start.scope is not None or block.body_start.line is None:
                self._set_scope(self._outermost)
            start = self._set.begin(Debug.FUNCTION_DEFINITION, encoder.new_id())
            encoder.words.append(encoder.id_of(function.debug_function))
            encoder.words.append(encoder.id_of(function))
            encoder.end(start, Op.EXT_INST)
        display = self._display
        self._is_reachable = block.reachable
        self._next_step = 0
        if display is not None:
            self._steps = display.assignments.steps[block.index]
            if block.reachable:
                display.enter(block)

    def introduce(self, instruction: Instruction) -> bool:
        """Writes what precedes an instruction. Returns whether the instruction itself is to be written."""
        display = self._display
        scope = instruction.scope
        line = instruction.line
        if display is not None and self._is_reachable:
            while self._next_step < len(self._steps) and self._steps[self._next_step].anchor is instruction:
                self._next_step += 1
                self._take_step(display, self._steps[self._next_step - 1])
            if scope is not None and not display.is_settled(scope):
                self._catch_up(display, scope)
        if instruction.opcode == Pseudo.KEEP:
            return False
        if instruction is self._final and self._outermost is not None:
            # A debugger drops values after the last stretch of their scope.
            if scope is None or scope.site is not None:
                line = None
            scope = self._outermost
            if line is not None and display is not None and self._is_reachable and not display.is_settled(scope):
                self._catch_up(display, scope)
        if scope is not self._scope and (scope is not None or line is not None):
            self._set_scope(scope)
        elif self._block_is_bare and self._scope is None and scope is None:
            self._set_scope(self._first_scope(instruction))
        if line is not self._encoder.line or self._block_is_bare:
            self._set_line(line)
        self._line_is_over = instruction.opcode == Op.FUNCTION_CALL
        return True

    def _first_scope(self, instruction: Instruction) -> Scope | None:
        """For instructions without a location that open a block."""
        following: Instruction | None = instruction
        while following is not None and following.scope is None and following.line is None:
            following = following.next
        if following is not None:
            return following.scope
        return self._outermost if instruction.opcode != Op.BRANCH and instruction.opcode != Op.UNREACHABLE else None

    def _take_step(self, display: Display, step: Step) -> None:
        record = step.record
        scope = record.scope
        if not record.is_memory and self._encoder.line is not None and not same_line(record.line, self._encoder.line):
            self._line_is_over = True
        if not display.has_scopes:
            display.apply(step.changes)
            self._write_statements(display.statements_for_all(), None, None if record.is_memory else record.line)
        elif scope is None or record.is_memory:
            display.apply(step.changes)
            if scope is not None and record.variable is not None and _is_live_memory(step):
                self._write_statements(display.statements_for(scope), None, None)
        elif self._is_frugal and not self._is_new_stop(record.line, scope):
            # It waits for the next stop that can see it, by when it may have been overwritten or gone out of scope.
            display.apply(step.changes)
        elif self._is_frugal:
            self._stop_once(display, step, scope)
        else:
            if record.line is not None and not display.is_settled(scope):
                self._catch_up(display, scope)
            display.apply(step.changes)
            if not display.is_settled(scope):
                self._write_statements(display.statements_for(scope), scope, record.line)

    def _stop_once(self, display: Display, first: Step, scope: Scope) -> None:
        """Stops after all that a line assigns here. No variable is ended only to be given its value next."""
        line = first.record.line
        display.apply(first.changes)
        while self._next_step < len(self._steps):
            step = self._steps[self._next_step]
            if (
                step.anchor is not first.anchor
                or step.record.scope is not scope
                or not same_line(step.record.line, line)
            ):
                break
            display.apply(step.changes)
            self._next_step += 1
        if not display.is_settled(scope):
            statements = display.statements_for(scope)
            if len(statements) > 1 and statements[-1].view.shown.is_declared:
                statements.sort(key=_can_be_stop)
            self._write_statements(statements[:-1], None, None)
            self._write_statements(statements[-1:], scope, line)

    def _is_new_stop(self, line: Line | None, scope: Scope) -> bool:
        """Whether this block has not stopped on the line yet. Later copies of an unrolled loop have."""
        return line is not None and self._stops.get(line.number, self) is not scope.site

    def _catch_up(self, display: Display, scope: Scope) -> None:
        self._write_statements(display.statements_for(scope), None, None)

    def _write_statements(self, statements: list[Statement], scope: Scope | None, line: Line | None) -> None:
        """A record with a line is a stop. Only the assignment itself may make one, and only in its own frame."""
        for statement in statements:
            stops = line is not None and (
                scope is None
                or statement.scope is scope
                or (not self._is_frugal and statement.scope.site is scope.site)
            )
            in_force = self._scope
            if statement.scope is not in_force:
                self._set_scope(statement.scope)
            if stops:
                self._set_line(line)
            elif self._block_is_bare or in_force is None or in_force.site is not statement.scope.site:
                self._set_line(None)
            elif self._line_is_over:
                self._set_line(None)
            self._write_record(statement)

    def _write_record(self, statement: Statement) -> None:
        encoder = self._encoder
        shown = statement.view.shown
        binding = statement.binding
        in_memory = binding.opcode == IN_MEMORY
        value = binding.operands[0] if in_memory else self._metadata.none() if binding is UNAVAILABLE else binding
        start = self._set.begin(Debug.DECLARE if shown.is_declared else Debug.VALUE, encoder.new_id())
        encoder.words.append(encoder.id_of(shown.declaration))
        encoder.words.append(encoder.id_of(value))
        encoder.words.append(encoder.id_of(self._metadata.expression(in_memory and not shown.is_declared)))
        for index in statement.view.path:
            self._put_unsigned(index)
        encoder.end(start, Op.EXT_INST)

    def _set_scope(self, scope: Scope | None) -> None:
        encoder = self._encoder
        if scope is self._scope:
            return
        self._scope = scope
        site = None if scope is None or scope.site is None else self._metadata.inlined_at(scope.site)
        start = self._set.begin(Debug.NO_SCOPE if scope is None else Debug.SCOPE, encoder.new_id())
        if scope is not None:
            encoder.words.append(encoder.id_of(scope.lexical))
        if site is not None:
            encoder.words.append(encoder.id_of(site))
        encoder.end(start, Op.EXT_INST)

    def _set_line(self, line: Line | None) -> None:
        encoder = self._encoder
        self._block_is_bare = self._line_is_over = False
        if line is None or line.is_core:
            if self._line_leaks:
                encoder.end(self._set.begin(Debug.NO_LINE, encoder.new_id()), Op.EXT_INST)
                self._line_leaks = False
                encoder.line = None
            encoder.set_core_line(line)
        elif not same_line(line, encoder.line):
            encoder.set_core_line(None)
            start = self._set.begin(Debug.LINE, encoder.new_id())
            encoder.words.append(encoder.id_of(line.source))
            self._put_unsigned(line.number)
            self._put_unsigned(line.last_number)
            self._put_unsigned(line.column)
            self._put_unsigned(line.last_column)
            encoder.end(start, Op.EXT_INST)
            self._line_leaks = True
            if self._scope is not None:
                self._stops[line.number] = self._scope.site
        encoder.line = line


def _can_be_stop(statement: Statement) -> bool:
    return not statement.view.shown.is_declared


def _is_live_memory(step: Step) -> bool:
    return any(change.binding.opcode == IN_MEMORY for change in step.changes)

"""Why a variable is unavailable at a line. It reads the same assignments as the writer, and changes nothing."""

from __future__ import annotations

from pellucid.analysis.flow import instructions_of, number_instructions
from pellucid.analysis.memory import Memory
from pellucid.debuginfo.assignments import Assignments
from pellucid.debuginfo.meetings import find_meetings
from pellucid.debuginfo.metadata import name_of, parent_scope
from pellucid.debuginfo.opcodes import Operand
from pellucid.debuginfo.slots import IN_MEMORY, IN_SLOT, UNAVAILABLE, Slot, Step
from pellucid.hints import Final
from pellucid.ir.debug import Line, Scope, current, records_before
from pellucid.ir.module import Module
from pellucid.ir.nodes import Block, Function, Instruction, Pseudo
from pellucid.ir.pointers import accesses_of, root_of
from pellucid.spirv.opcodes import Op

NEVER_READ: Final = "never read"
NOT_COMPUTED: Final = "its value is not computed"
COMPUTED_LATER: Final = "its value is computed elsewhere"
PATHS_JOINED: Final = "not read after paths join"
ASSIGNMENT_GONE: Final = "the code that assigned it is gone"
STORE_REMOVED: Final = "a store to its memory was removed"
IN_PLACE: Final = "a call is changing it in place"
ORIGINAL_CHANGED: Final = "it was a copy, and the original has changed"
RESHAPED: Final = "its memory has another shape"

Name = tuple[str, int]  # A source variable, in any version of a module: its name, and the line that declares it.


def name_key(declaration: Instruction) -> Name:
    return name_of(declaration), declaration.operands[Operand.LINE].number


class Gap:
    """From here on, all or part of a variable is unavailable."""

    def __init__(self, name: Name, line: Line | None, reason: str) -> None:
        self.name = name
        self.line = line  # Of the assignment. A join has none.
        self.reason = reason
        self.is_partial = False
        self.is_in_sight = True  # A join may end a variable where nobody can see it.


class _Event:
    def __init__(self, position: int, slot: Slot, gap: Gap | None) -> None:
        self.position = position
        self.slot = slot
        self.gap = gap
        self.assigns = True  # Not so the declaration of memory that was promoted.


class Gaps:
    """Those of one function. The answers stay as they are when passes go on changing it."""

    def __init__(self, facts: Memory, function: Function) -> None:
        number_instructions(function)
        assignments = Assignments(facts, function)
        assignments.build()
        self.all: list[Gap] = []
        self.declarations: dict[Name, Line] = {}
        self._events: dict[Name, dict[int, list[_Event]]] = {}  # By block index.
        self._dominators = [-1 if block.dominator is None else block.dominator.index for block in function.blocks]
        self._stops = _stops_by_line(function)
        self._debug = facts.module.debug
        self._names: dict[Slot, dict[Name, Scope]] = {}  # By the outermost slot, of a variable or of its memory.
        for variable, slot in assignments.variables.items():
            name = name_key(variable.declaration)
            self.declarations[name] = Line(variable.declaration.operands[Operand.SOURCE], name[1], name[1], 0, 0)
            self._add_name(assignments, slot, name, variable.scope)
        meetings = find_meetings(assignments)
        for block in function.blocks:
            for change in meetings[block.index]:
                self._note(block, None, change.slot, PATHS_JOINED if change.binding is UNAVAILABLE else "")
            for step in assignments.steps[block.index]:
                assert step.slot is not None
                self._note(block, step, step.slot, _reason(step))
                for mirror in step.slot.outermost.mirrors if step.record.variable is None else []:
                    if mirror.slot is not None and mirror.value is not None:
                        self._note(block, step, mirror.slot, ORIGINAL_CHANGED)

    def _add_name(self, assignments: Assignments, whole: Slot, name: Name, scope: Scope) -> None:
        self._names.setdefault(whole, {})[name] = scope
        slots = [whole]
        for slot in slots:
            slots.extend(slot.children)
            if slot.example.opcode == IN_SLOT:
                self._names.setdefault(assignments.aliased[slot.example.number].outermost, {})[name] = scope

    def _note(self, block: Block, step: Step | None, slot: Slot, reason: str) -> None:
        """Without a step, it happens on entering the block."""
        for name, scope in self._names.get(slot.outermost, {}).items():
            gap = Gap(name, None if step is None else step.record.line, reason) if reason else None
            event = _Event(-1 if step is None else step.anchor.position, slot, gap)
            event.assigns = step is None or not step.record.is_memory or _is_in_memory(step)
            self._events.setdefault(name, {}).setdefault(block.index, []).append(event)
            if gap is not None:
                changes = [] if step is None else step.changes
                gap.is_partial = slot.depth > 0 or any([change.binding is not UNAVAILABLE for change in changes])
                if step is None:
                    gap.is_in_sight = not slot.children and self._sees(block.body_start, scope, name[1])
                elif reason == ORIGINAL_CHANGED:
                    gap.is_in_sight = self._sees(step.anchor, scope, name[1])
                self.all.append(gap)

    def _sees(self, start: Instruction, home: Scope, declared_on: int) -> bool:
        """Whether the next stop is in that scope, or in a call from it, and past that line."""
        first: Instruction | None = start
        while first is not None and (first.scope is None or first.line is None):
            first = first.next
        if first is None or first.line is None:
            return False
        scope, number = first.scope, first.line.number
        while scope is not None and scope.site is not home.site and scope.site is not None:
            number = scope.site.line_number
            scope = scope.site.scope
        lexical = scope.lexical if scope is not None and scope.site is home.site else None
        while lexical is not None and lexical is not home.lexical and lexical in self._debug.functions_of_scopes:
            lexical = parent_scope(lexical)
        return lexical is home.lexical and number > declared_on

    def knows(self, name: Name, line_number: int) -> bool:
        return name in self._events and line_number in self._stops

    def at(self, name: Name, line_number: int) -> Gap | None:
        """The gap that reaches a stop on that line."""
        for index, position in self._stops[line_number]:
            gap = self._reaching(name, index, position)
            if gap is not None:
                return gap
        return None

    def _reaching(self, name: Name, stop_index: int, position: int) -> Gap | None:
        """Walks back to the last gap that no later assignment has filled."""
        events = self._events[name]
        filled: set[Slot] = set()
        is_assigned = False
        passed = 0
        index = stop_index
        while index >= 0:
            passed += index in events
            for event in reversed(events.get(index, [])):
                if index == stop_index and event.position > position:
                    continue
                if event.gap is None:
                    filled.add(event.slot)
                    is_assigned = is_assigned or event.assigns
                elif not _is_filled(event.slot, filled):
                    return event.gap
            index = self._dominators[index]
        # What was assigned on some paths alone needs no join to end it.
        return Gap(name, None, PATHS_JOINED) if not is_assigned and passed < len(events) else None


def _stops_by_line(function: Function) -> dict[int, list[tuple[int, int]]]:
    """The block and the position of each."""
    stops: dict[int, list[tuple[int, int]]] = {}
    for block in function.blocks:
        last = 0
        for instruction in block.instructions() if block.reachable else []:
            for line in [record.line for record in records_before(instruction)] + [instruction.line]:
                if line is not None and line.number != last:
                    last = line.number
                    stops.setdefault(last, []).append((block.index, instruction.position))
    return stops


def _is_in_memory(step: Step) -> bool:
    return any([change.binding.opcode == IN_MEMORY for change in step.changes])


def unread_variables(module: Module) -> set[Name]:
    """Those that the code only ever stores to. Ask before any pass has run."""
    unread: set[Name] = set()
    read: set[Name] = set()
    for function in module.functions:
        for instruction in instructions_of(function) if function.blocks else []:
            for record in records_before(instruction):
                if record.variable is not None and record.value is not None:
                    is_unread = _is_unread(record.value) and not record.path
                    (unread if is_unread else read).add(name_key(record.variable.declaration))
    return unread - read


def _is_unread(value: Instruction) -> bool:
    if not value.type.is_pointer:
        return value.tracks_uses and value.use_count == 0
    is_own = value.block is not None and value.opcode == Op.VARIABLE
    return all([is_own and access.opcode == Op.STORE for access in accesses_of(value)])


def _reason(step: Step) -> str:
    record = step.record
    if record.value is None:
        return IN_PLACE if record.is_for_call else ASSIGNMENT_GONE
    value = step.value
    if record.is_memory:
        if value is not None:
            return NEVER_READ if value.opcode == Pseudo.SPLIT and UNAVAILABLE in value.operands else ""
        return STORE_REMOVED if current(root_of(current(record.value))).misses_stores else RESHAPED
    if value is not None and value.opcode == Pseudo.SPLIT:
        return ""  # It mirrors memory that was split.
    if value is None:
        return "" if current(record.value).opcode == Op.UNDEF else NOT_COMPUTED
    if any([change.slot is step.slot and change.binding is not UNAVAILABLE for change in step.changes]):
        return ""
    return NOT_COMPUTED if value.erased or value.is_constant else COMPUTED_LATER


def _is_filled(slot: Slot, filled: set[Slot]) -> bool:
    whole: Slot | None = slot
    while whole is not None and whole not in filled:
        whole = whole.parent
    return whole is not None

"""Copies blocks, with their locations and records, for inlining, unrolling and their like."""

from __future__ import annotations

from pellucid.analysis.twins import may_have_twin
from pellucid.editing.edges import incoming_values, set_merge
from pellucid.editing.editor import Editor
from pellucid.ir.debug import CallSite, Record, Scope, Variable, append_record, current, records_before
from pellucid.ir.nodes import Block, Function, Instruction, Pseudo, add_use, link_before
from pellucid.spirv.kinds import has_fixed_members
from pellucid.spirv.opcodes import Op


class Cloner:
    """Makes one copy."""

    def __init__(self, editor: Editor, target: Function) -> None:
        self.editor = editor
        self.target = target
        self._values: dict[Instruction, Instruction] = {}
        self._blocks: dict[Block, Block] = {}
        self._scopes: dict[Scope, Scope] = {}
        self._variables: dict[Variable, Variable] = {}
        self._copies_function = False
        self._inlines = False
        self._site: CallSite | None = None
        self._sites: dict[CallSite, CallSite] = {}

    def as_inlined_at(self, call: Instruction, line_number: int) -> None:
        """Says that the copy replaces `call`, which then appears in its call stack."""
        self._copies_function = True
        debug = self.editor.module.debug
        scope = call.scope
        outermost = self.target.debug_function
        if outermost is not None and (scope is None or scope.lexical not in debug.functions_of_scopes):
            scope = debug.scope_for(outermost, None)
        if scope is not None:
            self._site = CallSite(line_number, scope)
        self._inlines = scope is not None

    def substitute(self, original: Instruction, value: Instruction) -> None:
        """The copy uses `value` for `original`, which is not copied itself."""
        self._values[original] = value

    def value(self, original: Instruction) -> Instruction:
        """The counterpart of a value; itself if it was not copied."""
        return original if original.is_constant else self._values.get(original, original)

    def block(self, original: Block) -> Block:
        return self._blocks.get(original, original)

    def clone(self, blocks: list[Block]) -> list[Block]:
        """Copies of `blocks`, in the same order.

        Edges among them are copied. Edges out of them lead to the same blocks, whose phis get the copied
        values. Edges into them are not copied, nor are the phi entries for those.
        """
        editor = self.editor
        copies: list[Block] = []
        for block in blocks:
            copy = self._blocks[block] = Block(self.target)
            copies.append(copy)
            instruction = block.first
            while instruction is not None:
                made = self._values[instruction] = editor.module.make(instruction.opcode, instruction.type, [])
                made.annotations = instruction.annotations
                made.name = instruction.name
                made.line = instruction.line
                made.misses_stores = instruction.misses_stores
                made.scope = self._scope_of(instruction, block.function)
                link_before(copy, None, made)
                instruction = instruction.next
        self.target.blocks.extend(copies)
        self.target.flow_is_current = False
        editor.changes += 1
        for block in blocks:
            self._fill(block, self.block(block))
        for block in blocks:
            self._connect(block, self.block(block))
        return copies

    def _fill(self, block: Block, copy: Block) -> None:
        inside = [index for index, source in enumerate(block.predecessors) if source in self._blocks]
        copy.predecessors = [self.block(block.predecessors[index]) for index in inside]
        made = copy.first
        original = block.first
        while made is not None and original is not None:
            sources = original.operands
            if original.opcode == Op.PHI:
                sources = [sources[index] for index in inside]
            for source in sources:
                operand = self.value(source)
                made.operands.append(operand)
                add_use(operand, made)
            if original.last_record is not None:
                for record in records_before(original):
                    append_record(made, self._record(record))
            made = made.next
            original = original.next

    def _connect(self, block: Block, copy: Block) -> None:
        for successor in block.successors:
            copy.successors.append(self.block(successor))
            if successor not in self._blocks and successor.predecessors[-1] is not copy:
                values = [self.value(value) for value in incoming_values(self.editor, successor, block)]
                successor.predecessors.append(copy)
                for position, phi in enumerate(successor.phis()):
                    phi.operands.append(values[position])
                    add_use(values[position], phi)
        merge = block.merge
        if merge is not None and merge in self._blocks:
            target = block.continue_target
            set_merge(
                self.editor, copy, self.block(merge), None if target is None else self.block(target), block.control
            )

    def adopt(self, callee: Function) -> list[Block]:
        """Takes the body of a function that has no other caller, instead of copying it."""
        blocks = [block for block in callee.blocks if not block.erased]
        callee.blocks = []
        for block in blocks:
            block.function = self.target
            instruction = block.first
            while instruction is not None:
                instruction.scope = self._scope_of(instruction, callee)
                if instruction.last_record is not None:
                    for record in records_before(instruction):
                        self._move_to_copy(record)
                instruction = instruction.next
        self.target.blocks.extend(blocks)
        self.target.flow_is_current = False
        return blocks

    def _record(self, original: Record) -> Record:
        record = original.copy()
        self._move_to_copy(record)
        if record.pointer is not None:
            record.pointer = self._recorded_value(record.pointer)
        if record.value is not None:
            record.value = self._recorded_value(record.value)
        if record.mirror is not None:
            record.mirror = self._recorded_value(record.mirror)
        if record.path:
            record.path = [self._recorded_value(index) for index in record.path]
        return record

    def _move_to_copy(self, record: Record) -> None:
        if not self._inlines:
            return
        record.scope = self._scope(record.scope)
        variable = record.variable
        if variable is not None:
            if variable not in self._variables:
                scope = self._scope(variable.scope) or variable.scope
                self._variables[variable] = Variable(variable.declaration, scope)
            record.variable = self._variables[variable]

    def _recorded_value(self, value: Instruction) -> Instruction:
        """A record may name an erased value, from whose operands the writer recovers what it can."""
        value = current(value)
        if not value.erased or value in self._values:
            return self.value(value)
        stack = [value]
        while stack:
            top = stack[-1]
            parts = [current(operand) for operand in top.operands] if can_recover_from(top) else []
            waiting = [part for part in parts if part.erased and part not in self._values]
            if waiting and top not in self._values:
                stack.extend(waiting)
                continue
            stack.pop()
            if top not in self._values:
                self.substitute(top, self._copy_erased(top, parts))
        return self.value(value)

    def _copy_erased(self, erased: Instruction, parts: list[Instruction]) -> Instruction:
        copies = [self.value(part) for part in parts]
        is_local = erased.opcode == Op.VARIABLE and erased.block is not None
        if not (is_local and self._copies_function) and all(copies[at] is parts[at] for at in range(len(parts))):
            return erased
        copy = Instruction(erased.opcode, erased.type, copies)
        copy.erased = True
        copy.block = erased.block
        copy.annotations = erased.annotations
        return copy

    def _scope_of(self, instruction: Instruction, source: Function) -> Scope | None:
        """A call without a scope gets its function's, or that frame would be missing from its callee's stack."""
        scope = instruction.scope
        if scope is None and self._inlines and instruction.opcode == Op.FUNCTION_CALL and source.debug_function:
            scope = self.editor.module.debug.scope_for(source.debug_function, None)
        return self._scope(scope)

    def _scope(self, scope: Scope | None) -> Scope | None:
        if not self._inlines or scope is None:
            return scope
        copy = self._scopes.get(scope)
        if copy is None and self._site is not None:
            copy = self._scopes[scope] = self._extend(scope.site, self._site).scope_for(scope.lexical)
        return copy

    def _extend(self, inner: CallSite | None, outermost: CallSite) -> CallSite:
        """The chain of calls `inner`, with `outermost` added at its far end."""
        chain: list[CallSite] = []
        while inner is not None and inner not in self._sites:
            chain.append(inner)
            inner = inner.scope.site
        extended = outermost if inner is None else self._sites[inner]
        for site in reversed(chain):
            extended = self._sites[site] = CallSite(site.line_number, extended.scope_for(site.scope.lexical))
        return extended


def can_recover_from(erased: Instruction) -> bool:
    """Whether the operands of an erased instruction tell a debugger anything about its value."""
    opcode = erased.opcode
    return has_fixed_members(opcode) or opcode == Op.COPY_OBJECT or opcode == Pseudo.SPLIT or may_have_twin(erased)

"""Copies blocks, with their locations and records, for inlining, unrolling and their like."""

from __future__ import annotations

from pellucid.editing.edges import incoming_values, set_merge
from pellucid.editing.editor import Editor
from pellucid.ir.debug import CallSite, Record, Scope, Variable, append_record, current, records_before
from pellucid.ir.nodes import Block, Function, Instruction, Pseudo, add_use, link_before
from pellucid.ir.pointers import is_access_chain
from pellucid.spirv.kinds import has_fixed_members
from pellucid.spirv.opcodes import Op


class Cloner:
    """Makes one copy. It uses the `mark` and `link` fields, so a newer Cloner ends an older one's memory."""

    def __init__(self, editor: Editor, target: Function) -> None:
        self.editor = editor
        self.target = target
        self.mark = editor.module.new_mark()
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
        original.mark = self.mark
        original.link = value

    def value(self, original: Instruction) -> Instruction:
        """The counterpart of a value; itself if it was not copied."""
        if original.mark == self.mark:
            copy = original.link
            assert copy is not None
            return copy
        return original

    def block(self, original: Block) -> Block:
        if original.mark == self.mark:
            copy = original.link
            assert copy is not None
            return copy
        return original

    def clone(self, blocks: list[Block]) -> list[Block]:
        """Copies of `blocks`, in the same order.

        Edges among them are copied. Edges out of them lead to the same blocks, whose phis get the copied
        values. Edges into them are not copied, nor are the phi entries for those.
        """
        editor = self.editor
        copies: list[Block] = []
        for block in blocks:
            copy = Block(self.target)
            block.mark = self.mark
            block.link = copy
            copies.append(copy)
            instruction = block.first
            while instruction is not None:
                if instruction.mark != self.mark:
                    made = editor.module.make(instruction.opcode, instruction.type, [])
                    made.annotations = instruction.annotations
                    made.name = instruction.name
                    made.line = instruction.line
                    made.misses_stores = instruction.misses_stores
                    link_before(copy, None, made)
                    made.scope = self._scope_of(instruction, block.function)
                    made.link = instruction
                    self.substitute(instruction, made)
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
        inside = [index for index, source in enumerate(block.predecessors) if source.mark == self.mark]
        copy.predecessors = [self.block(block.predecessors[index]) for index in inside]
        made = copy.first
        while made is not None:
            original = made.link
            assert original is not None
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

    def _connect(self, block: Block, copy: Block) -> None:
        for successor in block.successors:
            copy.successors.append(self.block(successor))
            if successor.mark != self.mark and successor.predecessors[-1] is not copy:
                values = [self.value(value) for value in incoming_values(self.editor, successor, block)]
                successor.predecessors.append(copy)
                for position, phi in enumerate(successor.phis()):
                    phi.operands.append(values[position])
                    add_use(values[position], phi)
        merge = block.merge
        if merge is not None and merge.mark == self.mark:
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
        if record.path:
            record.path = [self._recorded_value(index) for index in record.path]
        return record

    def _move_to_copy(self, record: Record) -> None:
        if not self._inlines:
            return
        record.scope = self._scope(record.scope)
        variable = record.variable
        if variable is not None:
            if variable.mark != self.mark:
                variable.mark = self.mark
                variable.link = Variable(variable.declaration, self._scope(variable.scope) or variable.scope)
            record.variable = variable.link

    def _recorded_value(self, value: Instruction) -> Instruction:
        """A record may name an erased value, from whose operands the writer recovers what it can."""
        value = current(value)
        if not value.erased or value.mark == self.mark:
            return self.value(value)
        stack = [value]
        while stack:
            top = stack[-1]
            parts = [current(operand) for operand in top.operands] if can_recover_from(top) else []
            waiting = [part for part in parts if part.erased and part.mark != self.mark]
            if waiting and top.mark != self.mark:
                stack.extend(waiting)
                continue
            stack.pop()
            if top.mark != self.mark:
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
        if scope.mark != self.mark:
            site = self._site
            scope.mark = self.mark
            scope.link = None if site is None else self._extend(scope.site, site).scope_for(scope.lexical)
        return scope.link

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
    return has_fixed_members(opcode) or opcode == Op.COPY_OBJECT or opcode == Pseudo.SPLIT or is_access_chain(erased)

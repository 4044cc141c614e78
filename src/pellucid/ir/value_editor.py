"""The half of the editor that changes instructions. It keeps uses, locations and records right."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.ir.debug import Line, Record, Scope, Variable, append_record, pass_records, prepend_record, records_before
from pellucid.ir.module import Module
from pellucid.ir.nodes import (
    NO_TYPE,
    Annotation,
    Block,
    Function,
    Instruction,
    Pseudo,
    Type,
    add_use,
    drop_use,
    link_before,
)
from pellucid.ir.options import Options
from pellucid.ir.pointers import accesses_of, root_of
from pellucid.spirv.enums import Decoration, StorageClass
from pellucid.spirv.opcodes import Op

WHOLE: Final[list[Instruction]] = []  # The empty member path.
_LONGEST_STATEMENT: Final = 64  # In instructions.
# These claim something of the values that an instruction meets, and behaviour is undefined if the claim is false.
_CLAIMS: Final = [Decoration.NO_SIGNED_WRAP, Decoration.NO_UNSIGNED_WRAP, Decoration.UNIFORM, Decoration.UNIFORM_ID]


class Remark:
    """Something that a pass did, or did not do and why."""

    def __init__(self, pass_name: str, line: Line | None, text: str, missed: bool) -> None:
        self.pass_name = pass_name
        self.line = line
        self.text = text
        self.missed = missed


class ValueEditor:
    def __init__(self, module: Module, options: Options) -> None:
        self.module = module
        self.options = options
        self.changes = 0  # Grows with every edit.
        self.loop_growth = 0  # The instructions that loop passes have added.
        self.pass_name = ""
        self.wants_remarks = False  # Test this before composing a remark.
        self.remarks: list[Remark] = []

    def remark(self, at: Instruction | None, text: str, missed: bool = False) -> None:
        if self.wants_remarks:
            self.remarks.append(Remark(self.pass_name, None if at is None else at.line, text, missed))

    def _place(
        self, block: Block, anchor: Instruction | None, opcode: int, result_type: Type, operands: list[Instruction]
    ) -> Instruction:
        instruction = self.module.make(opcode, result_type, operands)
        for operand in operands:
            add_use(operand, instruction)
        link_before(block, anchor, instruction)
        self.changes += 1
        return instruction

    def insert(self, anchor: Instruction, opcode: int, result_type: Type, operands: list[Instruction]) -> Instruction:
        """A new instruction just before `anchor`, as part of the same source statement."""
        instruction = self._place(anchor.parent, anchor, opcode, result_type, operands)
        instruction.line = anchor.line
        instruction.scope = anchor.scope
        instruction.last_record = anchor.last_record
        anchor.last_record = None
        return instruction

    def insert_after(
        self, anchor: Instruction, opcode: int, result_type: Type, operands: list[Instruction]
    ) -> Instruction:
        """A new instruction after `anchor`, and after any phis and variables, in the same source statement."""
        if anchor.opcode == Op.PHI or anchor.opcode == Op.VARIABLE:
            return self.insert_at_start(anchor.parent, opcode, result_type, operands)
        instruction = self._place(anchor.parent, anchor.next, opcode, result_type, operands)
        instruction.line = anchor.line
        instruction.scope = anchor.scope
        return instruction

    def insert_at_start(self, block: Block, opcode: int, result_type: Type, operands: list[Instruction]) -> Instruction:
        """A new instruction after the block's phis and variables. It has no line."""
        return self._place(block, block.body_start, opcode, result_type, operands)

    def insert_at_end(self, block: Block, opcode: int, result_type: Type, operands: list[Instruction]) -> Instruction:
        """A new instruction before the block's terminator. It has no line."""
        return self._place(block, block.terminator, opcode, result_type, operands)

    def add_phi(self, block: Block, result_type: Type, operands: list[Instruction]) -> Instruction:
        """`operands` runs parallel to the block's predecessors."""
        return self._place(block, block.first, Op.PHI, result_type, operands)

    def add_local(self, function: Function, value_type: Type, initializer: Instruction | None = None) -> Instruction:
        entry = function.blocks[0]
        operands = [self.module.literal(StorageClass.FUNCTION)]
        if initializer is not None:
            operands.append(initializer)
        pointer_type = self.module.pointer_type(StorageClass.FUNCTION, value_type)
        return self._place(entry, entry.first, Op.VARIABLE, pointer_type, operands)

    def add_global(self, pointer_type: Type, initializer: Instruction | None = None) -> Instruction:
        """A new global variable. It joins the interface of each entry point that needs it there."""
        operands = [self.module.literal(pointer_type.storage)]
        if initializer is not None:
            operands.append(initializer)
        variable = self.module.make(Op.VARIABLE, pointer_type, operands)
        self.module.globals.append(variable)
        self.module.interfaces_may_lack_variables = True
        self.changes += 1
        return variable

    def decorate(self, target: Instruction, kind: int, literals: list[int] | None = None, member: int = -1) -> None:
        """Adds a decoration, in place of any of the same kind."""
        self.undecorate(target, kind, member)
        annotation = Annotation(kind, [self.module.literal(word) for word in literals or []], member)
        target.annotations = [*(target.annotations or []), annotation]
        self.changes += 1

    def undecorate(self, target: Instruction, kind: int, member: int = -1) -> None:
        if target.annotations is not None and target.annotation(kind, member) is not None:
            # Copies of an instruction share the list, so it is never changed in place.
            target.annotations = [old for old in target.annotations if old.kind != kind or old.member != member] or None
            self.changes += 1

    def set_operand(self, instruction: Instruction, index: int, value: Instruction) -> None:
        """The instruction must still yield what the source says it does; if not, call `disown` first."""
        old = instruction.operands[index]
        if old is not value:
            drop_use(old)
            instruction.operands[index] = value
            add_use(value, instruction)
            self.changes += 1

    def rewrite(self, instruction: Instruction, opcode: int, operands: list[Instruction]) -> None:
        """Computes the same value, or has the same effect, another way."""
        for operand in instruction.operands:
            drop_use(operand)
        instruction.opcode = opcode
        instruction.operands = operands
        for operand in operands:
            add_use(operand, instruction)
        self.changes += 1

    def retype(self, pointer: Instruction, pointer_type: Type) -> None:
        """For a pointer whose variable has moved to another storage class."""
        pointer.type = pointer_type
        self.changes += 1

    def replace_uses(self, old: Instruction, new: Instruction) -> None:
        """Makes the users of `old`, other than `new` itself, use `new`. Records go on naming `old`."""
        if old.use_count == 0 or old is new:
            return
        users = old.user_log
        old.use_count = 0
        for user in users:
            if not user.erased and user is not new:
                # The log has an entry for each use, so each entry needs to find only one.
                index = user.find_operand(old)
                if index >= 0:
                    user.operands[index] = new
                    add_use(new, user)
        if new.block is not None:
            for operand in new.operands:
                if operand is old:
                    add_use(old, new)
        self.changes += 1

    def replace(self, old: Instruction, new: Instruction) -> None:
        """Erases `old` in favour of an equal value. Its uses, records, name and NonUniform follow."""
        self.replace_uses(old, new)
        if old.use_count > 0 and new.opcode == Op.PHI:
            for index, operand in enumerate(new.operands):
                if operand is old:
                    self.set_operand(new, index, new)
        old.replacement = new
        if old.misses_stores:
            root_of(new).misses_stores = True
        if new.block is not None or new.opcode == Op.FUNCTION_PARAMETER:
            if old.name is not None and new.name is None:
                new.name = old.name
            if old.has(Decoration.NON_UNIFORM) and new.opcode != Op.VARIABLE and not new.has(Decoration.NON_UNIFORM):
                self.decorate(new, Decoration.NON_UNIFORM)
        self.discard(old)

    def replace_phi(self, phi: Instruction, opcode: int, operands: list[Instruction]) -> Instruction:
        """Computes what a phi yields with an instruction at the start of its block, which has no line."""
        made = self.insert_at_start(phi.parent, opcode, phi.type, operands)
        made.annotations = phi.annotations
        self.replace(phi, made)
        return made

    def disown(self, instruction: Instruction, kept_lanes: int = 0) -> Instruction:
        """Swaps in a twin that no record names, so that the caller may change the value that it yields.

        `kept_lanes` has a bit for each component of a vector that will not change, and so can still be shown.
        """
        twin = self._place(
            instruction.parent, instruction, instruction.opcode, instruction.type, list(instruction.operands)
        )
        twin.line = instruction.line
        twin.scope = instruction.scope
        twin.name = instruction.name
        twin.annotations = instruction.annotations
        twin.id = instruction.id
        self._drop_claims(twin)
        pass_records(instruction, twin)
        self.discard(instruction)
        self.replace_uses(instruction, twin)
        for index, operand in enumerate(twin.operands):
            if operand is instruction:
                self.set_operand(twin, index, twin)
        if kept_lanes and twin.type.is_vector:
            lanes = [
                self.module.literal(lane if kept_lanes >> lane & 1 else 0xFFFFFFFF) for lane in range(twin.type.count)
            ]
            instruction.replacement = Instruction(Op.VECTOR_SHUFFLE, twin.type, [twin, twin, *lanes])
            instruction.replacement.erased = True
        return twin

    def supersede(self, old: Instruction, new: Instruction) -> None:
        """Erases a variable, parameter or global in favour of one that is laid out differently.

        Its uses, name, decorations and place in interfaces follow. Whatever records say of it becomes unavailable.
        """
        new.name = old.name
        new.annotations = old.annotations
        new.pinned = old.pinned
        new.id = old.id
        self.replace_uses(old, new)
        if old.block is None and old.opcode != Op.FUNCTION_PARAMETER:
            for entry in self.module.entry_points:
                entry.interface = [new if listed is old else listed for listed in entry.interface]
        self.retire(old)

    def retire(self, old: Instruction) -> None:
        """Erases memory whose contents live on in a shape that debug info cannot describe."""
        old.replacement = Instruction(Op.UNDEF, old.type, [])
        old.replacement.erased = True
        self.discard(old)

    def erase(self, instruction: Instruction) -> None:
        """Removes an instruction, a global variable or a function. The caller sees to its users.

        A store leaves a record behind, and its variable no longer counts as holding the source's value.
        """
        opcode = instruction.opcode
        if opcode == Op.STORE:
            self.record_store(instruction, instruction.operands[0], instruction.operands[1])
        elif opcode == Op.COPY_MEMORY:
            self.record_store(instruction, instruction.operands[0], None)
        elif opcode == Op.VARIABLE and instruction.block is not None and len(instruction.operands) > 1:
            self.record_on_entry(instruction.block, instruction, instruction.operands[1])
        self.discard(instruction)

    def fold_store_into(self, store: Instruction, later: Instruction) -> None:
        """Erases a store that a later one of its block makes needless. Memory stays true if no stop lies between."""
        step: Instruction | None = store
        for _ in range(_LONGEST_STATEMENT):
            if step is None or step.scope is not store.scope or not _on_one_line(step.line, store.line):
                break
            if step is later:
                self.discard(store)
                return
            step = step.next
            if step is not None and step.last_record is not None:
                break
        self.erase(store)

    def fold_store_into_call(self, call: Instruction, store: Instruction) -> None:
        """Removes a store that an earlier call of its block now does. Other lines between them would show it early."""
        step = call
        while step is not store and step.next is not None:
            step = step.next
            if not _on_one_line(step.line, store.line):
                step.line = None
            for record in records_before(step):
                if not _on_one_line(record.line, store.line):
                    record.line = None
        self.discard(store)

    def discard(self, instruction: Instruction) -> None:
        """Removes an instruction whose effect, if it has one, is had anyway or can never happen."""
        instruction.erased = True
        self.changes += 1
        block = instruction.block
        if block is not None:
            for operand in instruction.operands:
                drop_use(operand)
            self._unlink(block, instruction)
        elif isinstance(instruction, Function):
            for member in instruction.blocks:
                self._discard_contents(member)
            instruction.blocks = []

    def _discard_contents(self, block: Block) -> None:
        block.erased = True
        instruction = block.first
        while instruction is not None:
            instruction.erased = True
            for operand in instruction.operands:
                drop_use(operand)
            instruction = instruction.next
        block.first = block.last = None

    def _unlink(self, block: Block, instruction: Instruction) -> None:
        previous = instruction.previous
        following = instruction.next
        if previous is None:
            block.first = following
        else:
            previous.next = following
        if following is None:
            block.last = previous
        else:
            following.previous = previous
            pass_records(instruction, following)

    def move(self, instruction: Instruction, anchor: Instruction) -> None:
        """Puts an instruction before `anchor`. It may now run at other times, so it loses its line and claims."""
        self._unlink(instruction.parent, instruction)
        link_before(anchor.parent, anchor, instruction)
        instruction.line = instruction.scope = None
        self._drop_claims(instruction)
        self.changes += 1

    def _drop_claims(self, instruction: Instruction) -> None:
        if instruction.annotations is not None:
            for kind in _CLAIMS:
                self.undecorate(instruction, kind)

    def forget_line(self, instruction: Instruction) -> None:
        """For an instruction that now stands for several source statements, or for none."""
        instruction.line = instruction.scope = None

    def copy_location(self, source: Instruction, target: Instruction) -> None:
        """For a `target` that runs exactly when `source` would have."""
        target.line = source.line
        target.scope = source.scope

    def record_store(self, store: Instruction, pointer: Instruction, value: Instruction | None) -> None:
        """Notes that the source assigns `value` to this memory here, though the code will not."""
        root = root_of(pointer)
        root.misses_stores = True
        storage = pointer.type.storage
        if self.module.debug.has_variables and (storage == StorageClass.FUNCTION or storage == StorageClass.PRIVATE):
            record = Record(None, pointer, WHOLE, value)
            record.line = store.line
            record.scope = store.scope
            if value is not None:
                self._keep(store, value)
            append_record(store, record)

    def record_on_entry(self, block: Block, variable: Instruction, value: Instruction) -> None:
        """Notes that a variable which leaves memory has `value` when the block starts."""
        self.record_before(block.body_start, variable, value)

    def record_before(self, anchor: Instruction, variable: Instruction, value: Instruction) -> None:
        if self.module.debug.has_variables:
            prepend_record(anchor, Record(None, variable, WHOLE, value))
            if self.options.keeps_values and value.tracks_uses:
                self._place(anchor.parent, anchor, Pseudo.KEEP, NO_TYPE, [value])

    def _keep(self, anchor: Instruction, value: Instruction) -> None:
        if self.options.keeps_values and value.tracks_uses:
            self.insert(anchor, Pseudo.KEEP, NO_TYPE, [value])

    def replace_by_members(self, composite: Instruction, members: dict[int, Instruction]) -> None:
        """Erases an unused composite, of which these members are still computed."""
        whole = composite.type
        if 0 < whole.count <= max(len(members), 256):
            parts = [members.get(index) or self.module.undefined(whole.member(index)) for index in range(whole.count)]
            composite.replacement = Instruction(Op.COMPOSITE_CONSTRUCT, whole, parts)
            composite.replacement.erased = True
        self.discard(composite)

    def split_variable(self, variable: Instruction, members: list[Instruction]) -> None:
        """Erases a variable whose members have become these variables. What was declared on it follows."""
        split = Instruction(Pseudo.SPLIT, variable.type, members)
        split.erased = True
        variable.replacement = split
        for member in members:
            member.misses_stores = member.misses_stores or variable.misses_stores
        self.discard(variable)

    def localize(self, variable: Instruction, function: Function) -> Instruction:
        """Turns a global into a local of the one function that uses it, and keeps it visible there.

        The caller gives the pointers made from it their new storage class.
        """
        local = self.add_local(
            function, variable.type.element, variable.operands[1] if len(variable.operands) > 1 else None
        )
        local.annotations = variable.annotations
        local.id = variable.id
        local.misses_stores = variable.misses_stores
        debug = self.module.debug
        declarations = debug.described_globals.get(variable)
        if declarations:
            anchor = function.blocks[0].body_start
            for scope in self._frames_using(variable, function):
                for declaration in declarations:
                    record = Record(Variable(declaration, scope), None, WHOLE, local)
                    record.is_memory = True
                    append_record(anchor, record)
        self.replace(variable, local)
        return local

    def _frames_using(self, variable: Instruction, function: Function) -> list[Scope]:
        debug = self.module.debug
        frames: dict[Scope, None] = {}
        if function.debug_function is not None:
            frames[debug.scope_for(function.debug_function, None)] = None
        for user in accesses_of(variable):
            scope = user.scope
            while scope is not None:
                outermost = debug.functions_of_scopes.get(scope.lexical)
                if outermost is not None:
                    frame = debug.scope_for(outermost, scope.site)
                    if frame in frames:
                        break
                    frames[frame] = None
                scope = None if scope.site is None else scope.site.scope
        return list(frames)


def _on_one_line(first: Line | None, second: Line | None) -> bool:
    return (0 if first is None else first.number) == (0 if second is None else second.number)

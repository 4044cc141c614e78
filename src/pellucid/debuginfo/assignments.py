"""Turns a function's records into assignments to slots."""

from __future__ import annotations

from pellucid.analysis.flow import is_available
from pellucid.analysis.memory import Memory
from pellucid.analysis.twins import Twins
from pellucid.debuginfo.recovery import Recovery, is_known_in_part
from pellucid.debuginfo.slots import IN_MEMORY, IN_SLOT, UNAVAILABLE, Change, Slot, Step
from pellucid.hints import Final
from pellucid.ir.debug import Record, Scope, Variable, current, records_before
from pellucid.ir.nodes import NO_TYPE, Block, Function, Instruction, Pseudo
from pellucid.ir.pointers import is_access_chain
from pellucid.spirv.enums import StorageClass
from pellucid.spirv.opcodes import Op

_MOST_LISTED: Final = 16
_MOST_UNUSED: Final = 256  # In a wider variable, members that nothing accesses get no slot.
_MOST_PIECES: Final = 1 << 15  # Of one value. Its members may be the same value, and so double with each level.
# Each variable declared on split memory gets a slot for every member. Past this many, the rest are unavailable.
_FREE_MEMBERS: Final = 1 << 14
_MEMBERS_FOR_EACH_RECORD: Final = 4
_MOST_ENDINGS: Final = 1 << 12  # Each store to a memory ends all that mirror it.
_DEEPEST: Final = 16  # Members nested deeper are shown only as part of a whole.


class Assignments:
    """Needs current flow and positions. `facts` surveys the whole module, so all functions share one."""

    def __init__(self, facts: Memory, function: Function) -> None:
        module = facts.module
        self._facts = facts
        self.function = function
        self.variables: dict[Variable, Slot] = {}
        self.steps: list[list[Step]] = [[] for _ in function.blocks]
        self.assigned: list[Slot] = []
        self.aliased: list[Slot] = []
        self._recovery = Recovery(module)
        self._instances: dict[tuple[Instruction, Scope], Variable] = {}
        self._memories: dict[Instruction, Slot] = {}
        self._hidden: set[Instruction] = set()  # Split variables with too many members to follow a store to all.
        self._markers: dict[object, Instruction] = {}
        self._parameters = set(function.parameters)
        self._path: list[int] = []
        self._is_exact = True
        self._pieces = 0
        self._spare_members = _FREE_MEMBERS
        self._twins = Twins(facts, function)
        self._late: dict[Instruction, list[Step]] = {}  # By the value that they stand in for.
        self._mirroring: Step | None = None
        self._has_mirrors = False
        self._keeps_every_stop = not module.debug.trims_metadata

    def build(self) -> None:
        steps: list[Step] = []
        for block in self.function.blocks:
            instruction = block.first if block.reachable else None
            while instruction is not None:
                if instruction.last_record is not None:
                    for record in records_before(instruction):
                        if record.pointer is not None and self._locate(record.pointer).opcode == Pseudo.SPLIT:
                            steps.extend([Step(part, instruction) for part in self._for_each_member(record)])
                        else:
                            steps.append(Step(record, instruction))
                instruction = instruction.next
        self._spare_members += _MEMBERS_FOR_EACH_RECORD * len(steps)
        if self._keeps_every_stop:
            steps = self._declare_on_entry(steps)
        # Only memory that some variable is declared on matters, and all slots must exist before any is assigned.
        for step in steps:
            if step.record.variable is not None:
                self._pieces = 0
                self._aim_at_variable(step, step.record.variable)
        for step in steps:
            if step.record.pointer is not None and self._memories:
                self._pieces = 0
                self._aim_at_memory(step, step.record.pointer)
        aimed = [step for step in steps if step.slot is not None]
        if self._memories and self._keeps_every_stop:
            aimed = self._declare_before_stores(aimed)
        if self._late:
            aimed = self._assign_late(aimed)
        for step in aimed:
            if step.slot is not None and step.slot.children and step.value is not None:
                self._list_members(step.slot, step.value)
        if self._has_mirrors:
            self._end_mirrors(aimed)
        for step in aimed:
            if step.slot is not None:
                self._assign(step, step.slot, step.value)
        for step in aimed:
            self._finish(step)

    def _for_each_member(self, whole: Record) -> list[Record]:
        """A store may have been erased before its variable was split. It assigns all the variables that came of it."""
        found: list[Record] = []
        work = [whole]
        while work:
            record = work.pop()
            assert record.pointer is not None
            root = self._locate(record.pointer)
            if root.opcode != Pseudo.SPLIT:
                found.append(record)
            elif len(root.operands) > _MOST_UNUSED:
                self._hidden.add(root)
            else:
                value = self._recovery.resolve(record.value) if self._is_exact and not self._path else None
                for index in reversed(range(len(root.operands))):
                    if root.operands[index].opcode != Op.UNDEF:
                        part = record.copy()
                        part.pointer = root.operands[index]
                        part.value = self._recovery.member(value, index)
                        work.append(part)
        return found

    def _declare_on_entry(self, steps: list[Step]) -> list[Step]:
        """Where promoted memory and a variable have only each other, every store and phi is that variable's."""
        mentions: dict[object, int] = {}
        declarations: dict[Step, Instruction] = {}
        for step in steps:
            record = step.record
            mentions[record.variable] = mentions.get(record.variable, 0) + 1
            if record.is_memory and record.value is not None:
                memory = self._locate(record.value)
                mentions[memory] = mentions.get(memory, 0) + 1
                if record.is_declaration and memory.erased and memory.opcode == Op.VARIABLE:
                    declarations[step] = memory
        first = [step for step, root in declarations.items() if mentions[step.record.variable] == mentions[root] == 1]
        for step in first:
            step.anchor = self.function.blocks[0].body_start
        moved = set(first)
        return first + [step for step in steps if step not in moved]

    def _declare_before_stores(self, steps: list[Step]) -> list[Step]:
        """DXC declares a variable after its first store. Declared earlier, it gets that value at the store's line."""
        groups: list[list[Step]] = []
        first_stores: dict[tuple[Block, Instruction], list[Step]] = {}
        for step in steps:
            record = step.record
            group: list[Step] | None = None
            if record.is_declaration and record.is_memory and record.value is not None:
                group = first_stores.get((step.anchor.parent, self._locate(record.value)))
            if group is not None and group[-1].record.scope is record.scope:
                step.anchor = group[-1].anchor
                group.insert(len(group) - 1, step)
                continue
            groups.append([step])
            if record.pointer is not None:
                first_stores.setdefault((step.anchor.parent, self._locate(record.pointer)), groups[-1])
        return [step for group in groups for step in group]

    def _aim_at_variable(self, step: Step, variable: Variable) -> None:
        slot = self.variables.get(variable)
        if slot is None:
            twin = self._instances.setdefault((variable.declaration, variable.scope), variable)
            slot = self.variables[variable] = self.variables.get(twin) or Slot(None, 0)
        record = step.record
        for operand in record.path:
            index = current(operand)
            if index.opcode != Op.CONSTANT or slot.depth == _DEEPEST:
                step.slot = slot
                return
            slot = slot.child(index.number)
        step.slot = slot
        if record.is_memory and record.value is not None:
            step.value = self._memory_binding(step, slot, record.value)
        else:
            value = step.value = self._recovery.resolve(record.value)
            if record.mirror is not None and (value is None or value.erased):
                step.value = self._mirror_binding(step, slot, record.mirror) or value
            # RenderDoc shows a loaded input, but not the variable that it is loaded from.
            is_input = step.value is not None and step.value.opcode == IN_MEMORY
            self._find_twin(step, value if is_input else step.value)
            self._deepen(slot, step.value)

    def _find_twin(self, step: Step, value: Instruction | None) -> None:
        twin = self._twins.of(value) if value is not None and value.erased else None
        if twin is None or step.value is None:
            return
        if self._is_at_hand(twin, step.anchor):
            step.value = twin
        elif twin.next is not None and is_available(step.anchor, twin.next):
            late = Step(Record(step.record.variable, step.record.pointer, step.record.path, twin), twin.next)
            late.slot = step.slot
            late.value = twin
            self._late.setdefault(step.value, []).append(late)

    def _assign_late(self, steps: list[Step]) -> list[Step]:
        """A slot that only ever gets one value shows it from where the code computes it."""
        only: dict[Slot, Instruction | None] = {}
        for step in steps:
            slot = step.slot
            value = step.value
            while slot is not None:
                only[slot] = value if only.get(slot, value) is value else None
                slot = slot.parent
                value = UNAVAILABLE  # For a whole, of which only members are assigned.
        added: dict[Slot, Step] = {}
        for value, group in self._late.items():
            for late in group:
                whole = None if late.slot is None else late.slot.parent
                while whole is not None and only[whole] is UNAVAILABLE:
                    whole = whole.parent
                if late.slot is not None and whole is None and only[late.slot] is value:
                    added[late.slot] = late
        return sorted(steps + list(added.values()), key=_position)

    def _mirror_binding(self, step: Step, slot: Slot, mirror: Instruction) -> Instruction | None:
        """Memory that was promoted has a record for each store that changes it. Any other must never change."""
        self._mirroring = step
        binding = self._memory_binding(step, slot, mirror)
        self._has_mirrors = self._has_mirrors or binding is not None
        self._mirroring = None
        return binding

    def _is_steady_input(self, root: Instruction) -> bool:
        return root.type.storage == StorageClass.INPUT and root.use_count > 0 and self._facts.is_read_only(root)

    def _end_mirrors(self, steps: list[Step]) -> None:
        stores: dict[Slot, list[Step]] = {}
        for step in steps:
            if step.slot is not None and step.record.variable is None and step.slot.outermost.mirrors:
                stores.setdefault(step.slot.outermost, []).append(step)
        for memory, group in stores.items():
            for mirror in memory.mirrors:
                if len(group) * len(memory.mirrors) > _MOST_ENDINGS:
                    mirror.value = None
                elif mirror.slot is not None:
                    for store in group:
                        self._assign(store, mirror.slot, None)

    def _aim_at_memory(self, step: Step, pointer: Instruction) -> None:
        root = self._locate(pointer)
        slot = self._memories.get(root)
        if slot is not None:
            for index in self._path:
                slot = slot.child(index)
            step.slot = slot
            if self._is_exact:
                step.value = self._recovery.resolve(step.record.value)
                self._find_twin(step, step.value)
                self._deepen(slot, step.value)

    def _locate(self, pointer: Instruction) -> Instruction:
        """The variable that a pointer leads into. Leaves the constant part of the way in `_path`."""
        pointer = current(pointer)
        self._is_exact = True
        indices: list[Instruction] = []
        while (is_access_chain(pointer) or pointer.opcode == Op.COPY_OBJECT) and pointer.operands:
            indices = pointer.operands[1:] + indices
            pointer = current(pointer.operands[0])
        if indices or self._path:
            self._path = []
        for operand in indices:
            index = current(operand)
            if index.opcode != Op.CONSTANT or len(self._path) == _DEEPEST:
                self._is_exact = False
                break
            if pointer.opcode == Pseudo.SPLIT and index.number < len(pointer.operands):
                pointer = current(pointer.operands[index.number])
            else:
                self._path.append(index.number)
        return pointer

    def _memory_binding(self, step: Step, slot: Slot, pointer: Instruction) -> Instruction | None:
        root = self._locate(pointer)
        if root.opcode == Op.UNDEF or root in self._hidden:  # Undefined is a member that nothing accesses.
            return None
        if not root.erased:
            if self._mirroring is not None and (self._path or not self._is_steady_input(root)):
                return None
            live = root if self._is_exact and not self._path else current(pointer)
            if root.misses_stores or live.erased or not self._is_at_hand(live, step.anchor):
                return None
            return self._marker(live, IN_MEMORY, [live])
        if not self._is_exact or slot.depth == _DEEPEST:
            return None
        if root.opcode == Pseudo.SPLIT:
            if len(root.operands) > max(self._spare_members, _MOST_LISTED):
                return None
            self._spare_members -= len(root.operands)
            members = [
                UNAVAILABLE
                if member.opcode == Op.UNDEF and len(root.operands) > _MOST_UNUSED
                else self._memory_binding(step, slot.child(index), member) or UNAVAILABLE
                for index, member in enumerate(root.operands)
            ]
            return Instruction(Pseudo.SPLIT, NO_TYPE, members)
        if root.opcode != Op.VARIABLE or root.block is None:
            return None
        memory = self._memories.get(root)
        if memory is None:
            memory = self._memories[root] = Slot(None, 0)
            memory.declared_in = step.anchor.parent
        if self._mirroring is not None:
            memory.mirrors.append(self._mirroring)
        for index in self._path:
            memory = memory.child(index)
        marker = self._markers.get(memory)
        if marker is None:
            marker = self._marker(memory, IN_SLOT, [])
            marker.number = len(self.aliased)
            self.aliased.append(memory)
        return marker

    def _marker(self, key: object, opcode: int, operands: list[Instruction]) -> Instruction:
        marker = self._markers.get(key)
        if marker is None:
            marker = self._markers[key] = Instruction(opcode, NO_TYPE, operands)
        return marker

    def _deepen(self, slot: Slot, value: Instruction | None) -> None:
        if value is not None and slot.depth < _DEEPEST and is_known_in_part(value):
            self._pieces += value.type.count
            for index in range(value.type.count if self._pieces <= _MOST_PIECES else 0):
                member = self._recovery.member(value, index)
                if member is not None and (not member.erased or is_known_in_part(member)):
                    self._deepen(slot.child(index), member)

    def _list_members(self, slot: Slot, whole: Instruction) -> None:
        """Once a piece has replaced the whole, the other members can only be shown as pieces too."""
        if not _is_marker(whole) and len(slot.children) < whole.type.count <= _MOST_LISTED:
            for index in range(whole.type.count):
                slot.child(index)

    def _is_at_hand(self, value: Instruction, anchor: Instruction) -> bool:
        block = value.block
        if block is None:
            return value.opcode != Op.FUNCTION_PARAMETER or value in self._parameters
        return block.function is self.function and is_available(value, anchor)

    def _assign(self, step: Step, slot: Slot, value: Instruction | None) -> None:
        binding = UNAVAILABLE
        is_marker = value is not None and _is_marker(value)
        if value is not None and value.opcode != Pseudo.SPLIT:
            if is_marker or (not value.erased and not is_known_in_part(value) and self._is_at_hand(value, step.anchor)):
                binding = value
        step.changes.append(Change(slot, binding))
        if slot.example is UNAVAILABLE:
            slot.example = binding
        elif binding is not slot.example:
            slot.varies = True
        for child in slot.children:
            member: Instruction | None = None
            if value is not None and value.opcode == Pseudo.SPLIT:
                member = value.operands[child.index] if child.index < len(value.operands) else None
            elif not is_marker:
                member = self._recovery.member(value, child.index)
            self._assign(step, child, member)

    def _finish(self, step: Step) -> None:
        """Assigning a member ends any binding of the wholes around it. Slots that never have one are dropped."""
        whole = None if step.slot is None else step.slot.parent
        while whole is not None:
            if whole.example is not UNAVAILABLE:
                whole.varies = True
                step.changes.append(Change(whole, UNAVAILABLE))
            whole = whole.parent
        block = step.anchor.parent
        if len(step.changes) != 1 or step.changes[0].slot.example is UNAVAILABLE:
            step.changes = [change for change in step.changes if change.slot.example is not UNAVAILABLE]
        for change in step.changes:
            blocks = change.slot.blocks
            if not blocks:
                self.assigned.append(change.slot)
            else:
                change.slot.is_reassigned = True
            if not blocks or blocks[-1] is not block:
                blocks.append(block)
        self.steps[block.index].append(step)


def _position(step: Step) -> int:
    return step.anchor.position


def _is_marker(binding: Instruction) -> bool:
    opcode = binding.opcode
    return opcode == IN_MEMORY or opcode == IN_SLOT or opcode == Pseudo.SPLIT or binding is UNAVAILABLE

"""Forwards stores to loads, and drops loads and stores that change nothing, in memory of any kind."""

from __future__ import annotations

from pellucid.analysis.effects import OBSERVABLE, READS, WRITES, effects_of
from pellucid.analysis.flow import blocks_in_order
from pellucid.analysis.frontiers import Frontiers, dominator_preorder
from pellucid.analysis.memory import SeenBy, are_disjoint, family_of, is_confined, is_own
from pellucid.analysis.merging import is_variable_pointer
from pellucid.editing.editor import Editor
from pellucid.editing.variables import fold_store_into
from pellucid.hints import Final
from pellucid.ir.nodes import Block, Function, Instruction
from pellucid.ir.pointers import indices_of, is_fixed_path, is_variable, root_of
from pellucid.passes.memory.locals import drop_idle_store
from pellucid.spirv.enums import Decoration, StorageClass
from pellucid.spirv.kinds import is_atomic, is_barrier
from pellucid.spirv.opcodes import Op

_MOST_WRITES_PASSED: Final = 32  # Between a fact and its use. It keeps the pass linear.


class _Region:
    """Memory that no pointer outside the region can name."""

    def __init__(self) -> None:
        self.outer: list[_Region] = []  # Events such as barriers and calls, which may write all of it.
        self.times: list[int] = []  # Of the writes that dominate the place reached.
        self.pointers: list[Instruction | None] = []  # None stands for any part of it.
        self.blocks: list[Block] = []  # All that write to it.
        self.unread: dict[Instruction, Instruction] = {}  # Stores of the current block, by pointer.


class _Fact:
    def __init__(self, value: Instruction, time: int, block: Block, earlier: _Fact | None) -> None:
        self.value = value
        self.time = time
        self.block = block
        self.earlier = earlier


def forward_memory(editor: Editor, function: Function) -> None:
    """Debug info: a variable that loses an overwritten store becomes unavailable."""
    _Forwarding(editor, function).run()


class _Forwarding:
    def __init__(self, editor: Editor, function: Function) -> None:
        self.editor = editor
        self.function = function
        self.memory = editor.memory
        self.anything = _Region()  # Calls, and instructions that we do not know.
        self.shared = _Region()  # Barriers and atomics, after which other invocations' writes show.
        self.regions: dict[Instruction, _Region] = {}  # By root.
        self.families: dict[int, _Region] = {}
        self.facts: dict[Instruction, _Fact] = {}
        self.written: list[_Region] = []
        self.with_unread: list[_Region] = []
        self.time = 0

    def run(self) -> None:
        events = self._find_events()
        if not self.regions:
            return
        joins = self._find_joins(events)
        heights = [0] * len(events)  # Of the log, at the end of each block.
        for block in dominator_preorder(self.function):
            if block.dominator is not None:
                self._undo(heights[block.dominator.index])
            for region in joins[block.index]:
                self._write(region, None)
            for event in events[block.index]:
                self._visit(event, block)
            heights[block.index] = len(self.written)
            self._all_may_be_read()

    def _find_events(self) -> list[list[Instruction]]:
        events: list[list[Instruction]] = []
        roots: dict[Instruction, None] = {}
        for block in blocks_in_order(self.function):
            found: list[Instruction] = []
            instruction = block.first if block.reachable else None
            while instruction is not None and instruction.next is not None:
                if instruction.opcode == Op.LOAD or instruction.opcode == Op.STORE:
                    if instruction.opcode == Op.STORE or not self.memory.is_read_only(instruction.operands[0]):
                        roots[root_of(instruction.operands[0])] = None
                        found.append(instruction)
                elif effects_of(instruction, self.memory) & (READS | WRITES):
                    found.append(instruction)
                instruction = instruction.next
            events.append(found)
        self._partition(list(roots))
        return events

    def _partition(self, roots: list[Instruction]) -> None:
        # A parameter or a computed pointer may name any variable of its family.
        blurred = {family_of(root) for root in roots if not is_variable(root)}
        for root in roots:
            if is_confined(root):
                self.regions[root] = _Region()
                continue
            target = self.memory.object_of(root)
            family = StorageClass.GENERIC if StorageClass.GENERIC in blurred else target.family
            is_shared = target.seen_by != SeenBy.INVOCATION or family == StorageClass.GENERIC
            is_apart = family not in blurred and not target.may_alias
            region = None if is_apart else self.families.get(family)
            if region is None:
                region = _Region()
                region.outer = [self.anything, self.shared] if is_shared else [self.anything]
                if not is_apart:
                    self.families[family] = region
            self.regions[root] = region

    def _target(self, event: Instruction) -> _Region | None:
        opcode = event.opcode
        if opcode == Op.STORE:
            return self.regions[root_of(event.operands[0])] if self.memory.is_plain(event) else self.anything
        if opcode == Op.LOAD:
            return None if self.memory.is_plain(event) else self.shared
        if is_barrier(opcode) or opcode == Op.IMAGE_WRITE or (is_atomic(opcode) and not is_own(event.operands[0])):
            return self.shared
        return self.anything if effects_of(event, self.memory) & WRITES else None

    def _targets(self, event: Instruction) -> list[_Region]:
        target = self._target(event)
        if target is self.anything and event.opcode == Op.STORE:
            return [self.anything, self.regions[root_of(event.operands[0])]]
        return [] if target is None else [target]

    def _find_joins(self, events: list[list[Instruction]]) -> list[list[_Region]]:
        joins: list[list[_Region]] = [[] for _ in events]
        if len(events) > 1:
            written: list[_Region] = []
            for block in self.function.blocks:
                for event in events[block.index]:
                    for region in self._targets(event):
                        if not region.blocks:
                            written.append(region)
                        if not region.blocks or region.blocks[-1] is not block:
                            region.blocks.append(block)
            frontiers = Frontiers(self.function)
            for region in written:
                for block in frontiers.joins(region.blocks):
                    joins[block.index].append(region)
        return joins

    def _write(self, region: _Region, pointer: Instruction | None) -> None:
        self.time += 1
        region.times.append(self.time)
        region.pointers.append(pointer)
        self.written.append(region)

    def _undo(self, height: int) -> None:
        while len(self.written) > height:
            region = self.written.pop()
            region.times.pop()
            region.pointers.pop()

    def _all_may_be_read(self) -> None:
        while self.with_unread:
            self.with_unread.pop().unread = {}

    def _visit(self, event: Instruction, block: Block) -> None:
        if (event.opcode == Op.LOAD or event.opcode == Op.STORE) and self.memory.is_plain(event):
            region = self.regions[root_of(event.operands[0])]
            if event.opcode == Op.LOAD:
                self._load(event, region, block)
            else:
                self._store(event, region, block)
            return
        if effects_of(event, self.memory) & (READS | OBSERVABLE):
            self._all_may_be_read()
        for region in self._targets(event):
            self._write(region, None)

    def _load(self, load: Instruction, region: _Region, block: Block) -> None:
        pointer = load.operands[0]
        known = self._content(pointer, region, block)
        if known is not None and known.type is load.type and _can_forward(known):
            if load in self.regions:  # Accesses through the loaded pointer get another root.
                self.regions.setdefault(root_of(known), self.regions[load])
            self.editor.replace(load, known)
            return
        root = root_of(pointer)
        whole = None if root is pointer else self._content(root, region, block, pointer)
        if whole is not None and whole.type is root.type.element and self._can_extract(whole, load):
            path = [self.editor.module.literal(index.number) for index in indices_of(pointer)]
            self.editor.rewrite(load, Op.COMPOSITE_EXTRACT, [whole, *path])
        elif region.unread:
            few = len(region.unread) <= _MOST_WRITES_PASSED
            region.unread = (
                {at: store for at, store in region.unread.items() if are_disjoint(at, pointer)} if few else {}
            )
        self._learn(pointer, load, block)

    def _can_extract(self, whole: Instruction, load: Instruction) -> bool:
        indices = indices_of(load.operands[0])
        module = self.editor.module
        if not indices or not is_fixed_path(whole.type, indices) or is_variable_pointer(module, load.type):
            return False
        return _can_forward(whole) and not module.is_storage_only(whole.type)

    def _store(self, store: Instruction, region: _Region, block: Block) -> None:
        pointer = store.operands[0]
        if self._content(pointer, region, block) is store.operands[1]:
            drop_idle_store(self.editor, store)
            return
        if not region.unread:
            self.with_unread.append(region)
        overwritten = region.unread.get(pointer)
        # An untyped pointer takes values of any size.
        if overwritten is not None and overwritten.operands[1].type is store.operands[1].type:
            fold_store_into(self.editor, overwritten, store)
        region.unread[pointer] = store
        self._write(region, pointer)
        self._learn(pointer, store.operands[1], block)

    def _learn(self, pointer: Instruction, value: Instruction, block: Block) -> None:
        self.facts[pointer] = _Fact(value, self.time, block, self.facts.get(pointer))

    def _content(
        self, pointer: Instruction, region: _Region, block: Block, part: Instruction | None = None
    ) -> Instruction | None:
        """What the memory is known to hold; with `part`, a value that is right at least for that part."""
        fact = self.facts.get(pointer)
        while fact is not None and not fact.block.dominates(block):
            fact = fact.earlier
            if fact is not None:
                self.facts[pointer] = fact
        if fact is None:
            return None
        for outer in region.outer:
            if outer.times and outer.times[-1] > fact.time:
                return None
        at = len(region.times) - 1
        while at >= 0 and region.times[at] > fact.time:
            written = region.pointers[at]
            if (
                written is None
                or len(region.times) - at > _MOST_WRITES_PASSED
                or not are_disjoint(written, part or pointer)
            ):
                return None
            at -= 1
        return None if fact.value.erased else fact.value


def _can_forward(value: Instruction) -> bool:
    """A sampled image is tied to its block, and only stores may use a conversion that has a rounding mode."""
    return value.opcode != Op.SAMPLED_IMAGE and not value.has(Decoration.FP_ROUNDING_MODE)

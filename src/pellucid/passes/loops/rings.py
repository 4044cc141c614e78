"""Frees a local array that a loop uses as a ring: message schedules of hashes, and the windows of filters.

Drivers turn each access at a varying index into a tree of branches. Moving every element on by one place costs less.
"""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order, construct_blocks, contains
from pellucid.analysis.loops import Counter, Loop, counter_of, trip_count
from pellucid.analysis.memory import is_confined
from pellucid.editing.editor import Editor
from pellucid.editing.unused import discard_if_unused
from pellucid.hints import Final
from pellucid.ir.nodes import NO_TYPE, Function, Instruction
from pellucid.ir.pointers import accesses_of, indices_of
from pellucid.passes.loops.shape import preheader_of
from pellucid.passes.memory.locals import locals_of
from pellucid.spirv.opcodes import Op

_MOST_SCALARS: Final = 32


def turn_rings(editor: Editor, function: Function) -> None:
    """Where a loop indexes an array only with its counter, modulo the length, turns the array instead of the index.

    Debug info: the array is unavailable from the loop's first store to it, until the loop ends.
    """
    for array in [] if editor.options.prefers_size else locals_of(function):
        if _is_short_array(editor, array):
            ring = _ring_of(editor, function, array)
            if ring is not None:
                ring.turn()


def _is_short_array(editor: Editor, variable: Instruction) -> bool:
    held = variable.type.element
    if held.opcode != Op.TYPE_ARRAY or not (held.element.is_scalar or held.element.is_vector):
        return False
    is_power_of_two = held.count > 1 and held.count & (held.count - 1) == 0
    is_short = held.count * max(held.element.count, 1) <= _MOST_SCALARS
    return is_power_of_two and is_short and not editor.module.is_storage_only(held.element) and is_confined(variable)


class _Ring:
    def __init__(self, editor: Editor, array: Instruction, loop: Loop, counter: Counter) -> None:
        self.editor = editor
        self.array = array
        self.length = array.type.element.count
        self.loop = loop
        self.counter = counter
        self.places: dict[Instruction, int] = {}  # The element of each access, in the first iteration.
        self.is_read_later = any([entry.in_cycle for entry in loop.entries])  # If only by the loop's next run.

    def include(self, access: Instruction) -> bool:
        indices = indices_of(access.operands[0])
        if not contains(self.loop.header, access.parent):
            self.is_read_later = self.is_read_later or access.parent.index > self.loop.header.index
            return not indices or indices[0].opcode == Op.CONSTANT
        counter = _wrapped_counter(self.loop, indices[0], self.length) if indices else None
        start = self.loop.start_of(self.counter.phi)
        if counter is None or counter.phi is not self.counter.phi or start is None or not start.is_number:
            return False
        self.places[access] = (start.number + counter.offset) % self.length
        return True

    def ends_in_place(self) -> bool:
        """Whether the loop always makes whole turns."""
        loop = self.loop
        count = trip_count(loop, 0)
        if count is None or not count.test.decides_alone or count.test.block is loop.latch:
            return False
        exits = [source for source in loop.merge.predecessors if source.reachable]
        has_one_exit = exits == [count.test.block] and loop.merge.continue_target is None
        stays_inside = all([block.successors for block in construct_blocks(loop.header)])
        return has_one_exit and stays_inside and count.repeats * self.counter.step % self.length == 0

    def turn(self) -> None:
        editor = self.editor
        array = self.array
        held = array.type.element
        latch = self.loop.latch
        assert latch is not None
        ring = editor.derive(editor.add_local(latch.function, held), [array])
        for access, place in self.places.items():
            old = access.operands[0]
            if access.opcode == Op.STORE:
                editor.record_store(access, old, None)
            indices = [editor.module.unsigned(place), *indices_of(old)[1:]]
            editor.set_operand(access, 0, editor.insert(access, Op.ACCESS_CHAIN, old.type, [ring, *indices]))
            discard_if_unused(editor, old)
        whole = editor.insert_at_end(latch, Op.LOAD, held, [ring])
        places = [editor.module.literal((at + self.counter.step) % self.length) for at in range(self.length)]
        parts = [editor.insert_at_end(latch, Op.COMPOSITE_EXTRACT, held.element, [whole, place]) for place in places]
        turned = editor.insert_at_end(latch, Op.COMPOSITE_CONSTRUCT, held, parts)
        editor.insert_at_end(latch, Op.STORE, NO_TYPE, [ring, turned])
        if self.is_read_later:
            result = editor.insert_at_start(self.loop.merge, Op.LOAD, held, [ring])
            editor.insert_after(result, Op.STORE, NO_TYPE, [array, result])
        before = preheader_of(editor, self.loop)
        editor.insert_at_end(before, Op.STORE, NO_TYPE, [ring, editor.insert_at_end(before, Op.LOAD, held, [array])])
        editor.remark(self.loop.header.terminator, f"turned a ring of {self.length} elements, instead of its index")


def _ring_of(editor: Editor, function: Function, array: Instruction) -> _Ring | None:
    accesses = accesses_of(array)
    chains = [indices_of(access.operands[0]) for access in accesses]
    varying = [indices[0] for indices in chains if indices and indices[0].opcode != Op.CONSTANT]
    if (
        not varying
        or varying[0].opcode != Op.BITWISE_AND
        or any([editor.memory.is_volatile(each) for each in accesses])
    ):
        return None
    blocks_in_order(function)
    header = varying[0].parent.loop
    while header is not None:
        loop = Loop(header)
        counter = _wrapped_counter(loop, varying[0], array.type.element.count)
        if counter is not None:
            ring = _Ring(editor, array, loop, counter)
            fits = all([access.parent.reachable and ring.include(access) for access in accesses])
            return ring if fits and (not ring.is_read_later or ring.ends_in_place()) else None
        header = None if header.construct is None else header.construct.loop
    return None


def _wrapped_counter(loop: Loop, index: Instruction, length: int) -> Counter | None:
    if index.opcode != Op.BITWISE_AND or not index.operands[1].is_number or index.operands[1].number != length - 1:
        return None
    return counter_of(loop, index.operands[0])

"""Gives the two stages at a boundary the variables of a new layout.

Debug info: a varying that is rebuilt or removed is unavailable. What is loaded from one keeps its value.
"""

from typing import NamedTuple

from pellucid.analysis.calls import CallOrder
from pellucid.analysis.flow import instructions_of
from pellucid.editing.editor import Editor
from pellucid.editing.globals import add_global, set_interface
from pellucid.editing.variables import retire
from pellucid.ir.nodes import NO_TYPE, Instruction, Type
from pellucid.ir.pointers import accesses_of, derived_pointers
from pellucid.spirv.enums import Decoration, StorageClass
from pellucid.spirv.opcodes import Op
from pellucid.stages.boundary import Boundary, used_lanes
from pellucid.stages.layout import Layout, Pack
from pellucid.stages.order import GEOMETRY, Stage
from pellucid.stages.varyings import Access, Place, Slot, Varying


class Home(NamedTuple):
    """Where a component lives from now on: in the scalar or vector at `path` in a variable."""

    variable: Instruction
    path: tuple[int, ...]
    type: Type
    lane: int
    is_arrayed: bool


def remove_unused(boundary: Boundary) -> bool:
    """Removes the inputs that nothing reads, or else the outputs that nothing reads, whatever their type."""
    unread = [varying for varying in boundary.inputs if not varying.accesses and not varying.is_seen_outside]
    for unit in [] if unread else boundary.units():
        if unit[0] in boundary.outputs and len(unit) == 1 and not unit[0].is_seen_outside:
            accesses = accesses_of(unit[0].variable)
            if all(access.opcode == Op.STORE and access.operands[0].type.is_pointer for access in accesses):
                unread.append(unit[0])
    for varying in unread:
        for store in accesses_of(varying.variable):
            varying.stage.editor.erase(store)
        _remove(varying, "nothing reads it")
    return bool(unread)


def _remove(varying: Varying, reason: str) -> None:
    editor = varying.stage.editor
    variable = varying.variable
    name = variable.name or varying.type.name
    location = varying.slots[0].places[0].location
    editor.remark(None, f"removed {f'`{name}`' if name else 'the varying'} at location {location}: {reason}")
    for pointer in reversed(derived_pointers(variable)):
        editor.discard(pointer)
    set_interface(editor, varying.stage.entry, [each for each in varying.stage.entry.interface if each is not variable])
    retire(editor, variable)


def rebuild(boundary: Boundary, layout: Layout) -> None:
    producer = _Side(boundary.producer, StorageClass.OUTPUT)
    consumer = _Side(boundary.consumer, StorageClass.INPUT)
    for varying in boundary.inputs:
        if varying not in layout.rebuilt:
            for slot, lane in varying.lanes():
                home = Home(varying.variable, tuple(slot.path), slot.type, lane, varying.vertices is not None)
                consumer.homes[slot.places[lane]] = home
    for pack in layout.packs:
        consumer.house(pack.places, consumer.add_varying(pack, pack.target), pack.target)
        output = producer.add_varying(pack, pack.source)
        # Its parts are written at different times, and one store at the end is cheaper than one for each component.
        is_gathered = pack.is_joined and not boundary.producer.shares_outputs
        producer.house(pack.places, producer.gather_for(output) if is_gathered else output, pack.source)
    for place, twin in layout.twins.items():
        consumer.homes.setdefault(place, consumer.homes[twin])
    consumer.constants = layout.constants
    for varying in layout.rebuilt:
        (producer if varying in boundary.outputs else consumer).rewrite(varying)
    for varying, location in layout.moved.items():
        if location != varying.slots[0].places[0].location:
            varying.stage.editor.decorate(varying.variable, Decoration.LOCATION, [location])


class _Side:
    def __init__(self, stage: Stage, storage: int) -> None:
        self._stage = stage
        self._editor: Editor = stage.editor
        self._module = stage.editor.module
        self._storage = storage
        self.homes: dict[Place, Home] = {}
        self.constants: dict[Place, int] = {}

    def add_varying(self, pack: Pack, model: Slot) -> Instruction:
        editor = self._editor
        held = self._module.vector_type(model.type.scalar, len(pack.places))
        if model.owner.vertices is not None:
            held = self._module.get_type(Op.TYPE_ARRAY, [held, model.owner.vertices])
        variable = add_global(editor, self._module.pointer_type(self._storage, held))
        variable.name = None if pack.is_joined or model.path else model.owner.variable.name
        editor.decorate(variable, Decoration.LOCATION, [pack.location])
        if pack.component:
            editor.decorate(variable, Decoration.COMPONENT, [pack.component])
        for kind in sorted(model.kinds):
            editor.decorate(variable, kind)
        set_interface(editor, self._stage.entry, [*self._stage.entry.interface, variable])
        return variable

    def house(self, places: list[Place], variable: Instruction, model: Slot) -> None:
        is_arrayed = model.owner.vertices is not None
        held = variable.type.element.element if is_arrayed else variable.type.element
        self.homes |= {place: Home(variable, (), held, lane, is_arrayed) for lane, place in enumerate(places)}

    def gather_for(self, output: Instruction) -> Instruction:
        """A Private variable that is copied to the output wherever a vertex is complete."""
        editor = self._editor
        held = output.type.element
        private = editor.derive(add_global(editor, self._module.pointer_type(StorageClass.PRIVATE, held)), [output])
        function = self._stage.entry.function
        ends = [block.terminator for block in function.blocks if not block.erased and block.returns]
        if self._stage.kind == GEOMETRY:
            code = [
                each for called in CallOrder(self._module, [function]).bottom_up for each in instructions_of(called)
            ]
            ends = [each for each in code if each.opcode == Op.EMIT_VERTEX]
        for end in ends:
            editor.insert(end, Op.STORE, NO_TYPE, [output, editor.insert(end, Op.LOAD, held, [private])])
        return private

    def rewrite(self, varying: Varying) -> None:
        editor = self._editor
        loads = varying.known_accesses(Op.LOAD)
        for slot in varying.slots if loads and self._storage == StorageClass.OUTPUT else []:
            # The stage reads it back, so what no longer leaves the stage still needs a place.
            own = [place for place in slot.places if place not in self.homes]
            if own:
                held = self._module.vector_type(slot.type.scalar, len(own))
                self.house(own, add_global(editor, self._module.pointer_type(StorageClass.PRIVATE, held)), slot)
        for access in loads:
            load = access.instruction
            if any(
                self._is_lost(slot.places[lane]) for slot, lane in varying.lanes() if access.covers(slot.path_to(lane))
            ):
                kept = used_lanes(load) if load.type.is_vector else set()
                load = editor.disown(load, sum(1 << lane for lane in kept if 0 <= lane < load.type.count))
            editor.replace(load, self._read(varying, access._replace(instruction=load), load.type, access.path))
        for access in varying.known_accesses(Op.STORE):
            self._write(varying, access)
            editor.erase(access.instruction)
        _remove(
            varying,
            "what is left of it has a new place"
            if any(slot.places[lane] in self.homes for slot, lane in varying.lanes())
            else "the next stage does without it",
        )

    def _is_lost(self, place: Place) -> bool:
        return place not in self.homes and place not in self.constants

    def _pointer(self, access: Access, home: Home, lanes: list[int]) -> Instruction:
        indices = [self._module.unsigned(index) for index in (*home.path, *lanes)]
        if home.is_arrayed and access.vertex is not None:
            indices.insert(0, access.vertex)
        if not indices:
            return home.variable
        pointer_type = self._module.pointer_type(home.variable.type.storage, home.type.scalar if lanes else home.type)
        return self._editor.insert(access.instruction, Op.ACCESS_CHAIN, pointer_type, [home.variable, *indices])

    def _extract(self, anchor: Instruction, whole: Instruction, path: list[int], scalar: Type) -> Instruction:
        literals = [self._module.literal(index) for index in path]
        return self._editor.insert(anchor, Op.COMPOSITE_EXTRACT, scalar, [whole, *literals]) if path else whole

    def _read(self, varying: Varying, access: Access, wanted: Type, path: list[int]) -> Instruction:
        """The passes that run next turn these single components back into whole vectors and shuffles."""
        editor = self._editor
        load = access.instruction
        if not wanted.is_scalar:
            parts = [self._read(varying, access, wanted.member(at), [*path, at]) for at in range(wanted.count)]
            return editor.derive(editor.insert(load, Op.COMPOSITE_CONSTRUCT, wanted, parts), [load])
        place = next(slot.places[lane] for slot, lane in varying.lanes() if slot.path_to(lane) == path)
        home = self.homes.get(place)
        if home is None:
            return (
                self._module.scalar(wanted, self.constants[place])
                if place in self.constants
                else self._module.undefined(wanted)
            )
        whole = editor.derive(editor.insert(load, Op.LOAD, home.type, [self._pointer(access, home, [])]), [load])
        return editor.derive(self._extract(load, whole, [home.lane] if home.type.is_vector else [], wanted), [load])

    def _write(self, varying: Varying, access: Access) -> None:
        editor = self._editor
        store = access.instruction
        parts: dict[Instruction, list[tuple[Home, Instruction]]] = {}
        for slot, lane in varying.lanes():
            home = self.homes.get(slot.places[lane])
            if home is not None and access.covers(slot.path_to(lane)):
                value = self._extract(
                    store, store.operands[1], slot.path_to(lane)[len(access.path) :], home.type.scalar
                )
                parts.setdefault(home.variable, []).append((home, value))
        for lanes in parts.values():
            first = lanes[0][0]
            if first.type.is_vector and len(lanes) == first.type.count:
                values = [value for _, value in sorted(lanes, key=lambda pair: pair[0].lane)]
                whole = editor.insert(store, Op.COMPOSITE_CONSTRUCT, first.type, values)
                editor.insert(store, Op.STORE, NO_TYPE, [self._pointer(access, first, []), whole])
                continue
            for home, value in lanes:
                pointer = self._pointer(access, home, [home.lane] if home.type.is_vector else [])
                editor.insert(store, Op.STORE, NO_TYPE, [pointer, value])

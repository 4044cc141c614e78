"""What passes from one stage to the next: which components are read, which are constant, and which are equal."""

from collections.abc import Hashable

from pellucid.analysis.effects import UNKNOWN, effects_of
from pellucid.analysis.typing_rules import describe_type
from pellucid.debuginfo.naming import describe_global
from pellucid.errors import InvalidModuleError
from pellucid.ir.nodes import Block, Instruction
from pellucid.passes.scalar.composites import origin_of_member
from pellucid.semantics.floats import is_finite
from pellucid.spirv.enums import Decoration, StorageClass
from pellucid.spirv.opcodes import Op
from pellucid.stages.order import Stage
from pellucid.stages.varyings import Place, Slot, Varying, varyings_of


class Boundary:
    def __init__(self, producer: Stage, consumer: Stage) -> None:
        self.producer = producer
        self.consumer = consumer
        self.outputs = varyings_of(producer, StorageClass.OUTPUT)
        self.inputs = varyings_of(consumer, StorageClass.INPUT)
        self.written = {slot.places[lane]: (slot, lane) for output in self.outputs for slot, lane in output.lanes()}
        self.read: dict[Place, tuple[Slot, int]] = {}
        self._epochs: dict[Block, dict[Instruction, int]] = {}
        for varying in self.inputs:
            for slot, lane in varying.lanes():
                if _is_read(slot, lane):
                    self.read[slot.places[lane]] = (slot, lane)

    def check_fit(self) -> None:
        """An input that is never read may be anything."""
        for place, (slot, _) in self.read.items():
            other = self.written.get(place) or self.written.get(place._replace(is_patch=not place.is_patch))
            if (
                other is None
                and None in slot.owner.accesses
                and any(each in self.written for each in _places(slot.owner))
            ):
                continue  # Only a part of it may ever be read.
            if other is None or not _fit(other[0], slot):
                nearest = other or self.written.get(place._replace(component=0))
                raise self._misfit(place, slot, None if nearest is None else nearest[0])

    def _misfit(self, place: Place, wanted: Slot, given: Slot | None) -> InvalidModuleError:
        reads = f"the {self.consumer.kind} stage reads {_describe(wanted)} at location {place.location}"
        if given is None:
            cause = f"{reads}, where the {self.producer.kind} stage in {self.producer.name} has no output"
        else:
            cause = f"{reads}, but the {self.producer.kind} stage writes {_describe(given)} there"
        return InvalidModuleError(cause, "", "Nothing was written. The two stages have to declare it alike.")

    def units(self) -> list[list[Varying]]:
        """Varyings that share components, and so change together or not at all."""
        groups = {varying: [varying] for varying in self.outputs + self.inputs}
        for varying in self.inputs:
            for place in _places(varying):
                other = groups[self.written[place][0].owner] if place in self.written else groups[varying]
                if other is not groups[varying]:
                    joined = groups[varying]
                    other.extend(joined)
                    groups.update(dict.fromkeys(joined, other))
        return list({id(group): group for group in groups.values()}.values())

    def constant_at(self, place: Place) -> int | None:
        """The bits that every vertex has there. An infinity would not come out of interpolation as it went in."""
        slot, _ = self.written[place]
        sources = [source for _, _, _, source in self._stores_to(place)]
        value, path = sources[0] if sources else (None, ())
        if value is None or path or not value.is_number or any(source != sources[0] for source in sources):
            return None
        return value.number if not slot.type.is_float or is_finite(value.number, slot.type.width) else None

    def history_of(self, place: Place) -> Hashable:
        """Equal for two components only if every vertex has the same value in both."""
        return tuple(self._stores_to(place)) or place

    def _stores_to(
        self, place: Place
    ) -> list[tuple[int, int, Instruction | None, tuple[Instruction, tuple[int, ...]]]]:
        slot, lane = self.written[place]
        path = slot.path_to(lane)
        found = []
        for access in slot.owner.known_accesses(Op.STORE):
            if access.covers(path):
                store = access.instruction
                rest = path[len(access.path) :]
                value = origin_of_member(self.producer.editor, store.operands[1], rest, slot.type.scalar)
                found.append(
                    (self._order_of(store), store.parent.terminator.serial, access.vertex, (value, tuple(rest)))
                )
        found.sort(key=lambda each: (each[1], each[0]))
        return [(order >> 32, block, vertex, source) for order, block, vertex, source in found]

    def _order_of(self, store: Instruction) -> int:
        """Its place in its block. The high half counts what came before that may emit a vertex or wait for others."""
        block = store.parent
        if block not in self._epochs:
            orders = self._epochs[block] = {}
            epoch = 0
            for position, instruction in enumerate(block.instructions()):
                epoch += effects_of(instruction, self.producer.editor.memory) == UNKNOWN
                orders[instruction] = epoch << 32 | position
        return self._epochs[block][store]


def _places(varying: Varying) -> list[Place]:
    return [place for slot in varying.slots for place in slot.places]


def _is_read(slot: Slot, lane: int) -> bool:
    if None in slot.owner.accesses:
        return True
    for access in slot.owner.known_accesses(Op.LOAD):
        load = access.instruction
        if access.covers(slot.path_to(lane)) and (not load.type.is_vector or lane in used_lanes(load)):
            return True
    return False


def used_lanes(vector: Instruction) -> set[int]:
    count = vector.type.count
    found: set[int] = set()
    for user in vector.users():
        if user.opcode == Op.COMPOSITE_EXTRACT:
            found.add(user.operands[1].number)
        elif user.opcode == Op.VECTOR_SHUFFLE:
            for operand, start in ((user.operands[0], 0), (user.operands[1], user.operands[0].type.count)):
                found.update(index.number - start for index in user.operands[2:] if operand is vector)
        else:
            return set(range(count))
    return found


def _fit(output: Slot, wanted: Slot) -> bool:
    is_alike = output.type.width == wanted.type.width and output.type.is_float == wanted.type.is_float
    return is_alike and all(
        (kind in output.kinds) == (kind in wanted.kinds) for kind in (Decoration.PATCH, Decoration.PER_PRIMITIVE_EXT)
    )


def _describe(slot: Slot) -> str:
    stage = slot.owner.stage
    name, line = describe_global(stage.editor.module, slot.owner.variable)
    if slot.path and slot.path[0] in slot.owner.type.member_names:
        name = f"{name}.{slot.owner.type.member_names[slot.path[0]]}".lstrip(".")
    rate = " for each patch" if Decoration.PATCH in slot.kinds else ""
    rate += " for each primitive" if Decoration.PER_PRIMITIVE_EXT in slot.kinds else ""
    return f"{f'`{name}`' if name else 'a variable'} ({describe_type(slot.type)}{rate}, {line or stage.name})"

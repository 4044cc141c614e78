"""A stage's inputs or outputs, taken apart into the components that Vulkan matches between stages."""

from collections.abc import Iterator
from typing import NamedTuple

from pellucid.ir.nodes import Instruction, Type
from pellucid.ir.pointers import accesses_of, indices_of, is_fixed_path
from pellucid.passes.module.interfaces import carries, is_per_vertex, matters_unused
from pellucid.spirv.enums import Capability, Decoration, StorageClass
from pellucid.spirv.opcodes import Op
from pellucid.stages.order import Stage

_MOST_SLOTS = 1024
# What a variable that stands in for another has to keep.
CARRIED = frozenset({
    Decoration.FLAT, Decoration.NO_PERSPECTIVE, Decoration.CENTROID, Decoration.SAMPLE, Decoration.PATCH,
    Decoration.PER_PRIMITIVE_EXT, Decoration.PER_VERTEX_KHR, Decoration.RELAXED_PRECISION, Decoration.INVARIANT,
})  # fmt: skip
_UNDERSTOOD = CARRIED | {
    Decoration.LOCATION, Decoration.COMPONENT, Decoration.BLOCK, Decoration.USER_SEMANTIC, Decoration.USER_TYPE_GOOGLE,
    Decoration.COL_MAJOR, Decoration.ROW_MAJOR,
}  # fmt: skip
_SEEN_OUTSIDE = frozenset({Decoration.OFFSET, Decoration.PASSTHROUGH_NV, Decoration.PER_TASK_NV})


class UnknownLayoutError(Exception):
    """The locations of an interface cannot be told, as when a specialization constant sizes an array."""


class Place(NamedTuple):
    is_patch: bool
    location: int
    component: int


class Slot:
    """A scalar or a vector in a varying."""

    def __init__(self, owner: "Varying", path: list[int], held: Type, start: int, kinds: frozenset[int]) -> None:
        self.owner = owner
        self.path = path
        self.type = held
        self.kinds = kinds
        step = 2 if held.width == 64 else 1
        self.places = [
            Place(Decoration.PATCH in kinds, *divmod(start + step * lane, 4)) for lane in range(max(held.count, 1))
        ]

    def path_to(self, lane: int) -> list[int]:
        return [*self.path, lane] if self.type.is_vector else self.path


class Access(NamedTuple):
    """A load or a store."""

    instruction: Instruction
    vertex: Instruction | None
    path: list[int]

    def covers(self, path: list[int]) -> bool:
        return path[: len(self.path)] == self.path


class Varying:
    def __init__(self, stage: Stage, variable: Instruction) -> None:
        self.stage = stage
        self.variable = variable
        self.slots: list[Slot] = []
        self.kinds: set[int] = set()  # Of the variable and of all its members.
        self.type = variable.type.element
        self.vertices: Instruction | None = None  # The length of the outer array, if it has an element for each vertex.
        if is_per_vertex(stage.entry.model, variable):
            if self.type.opcode != Op.TYPE_ARRAY:
                raise UnknownLayoutError
            self.vertices = self.type.operands[1]
            self.type = self.type.element
        self._take_apart()
        self.accesses = [self._access(user) for user in accesses_of(variable)]

    def _take_apart(self) -> None:
        location = self.variable.decoration(Decoration.LOCATION)
        component = max(self.variable.decoration(Decoration.COMPONENT), 0)
        work: list[tuple[list[int], Type, int, int, frozenset[int]]] = []
        work.append(([], self.type, -1, component, _kinds_on(self.variable, -1)))
        while work:
            path, part, stated, component, kinds = work.pop()
            location = stated if stated >= 0 else location
            self.kinds |= kinds
            if part.is_scalar or part.is_vector:
                if location < 0 or len(self.slots) > _MOST_SLOTS:
                    raise UnknownLayoutError
                self.slots.append(Slot(self, path, part, 4 * location + component, kinds & CARRIED))
                location = self.slots[-1].places[-1].location + 1
                continue
            if not 0 < part.count <= _MOST_SLOTS:
                raise UnknownLayoutError
            for index in reversed(range(part.count)):
                own = max(part.decoration(Decoration.COMPONENT, index), 0) if part.members else component
                stated = part.decoration(Decoration.LOCATION, index)
                work.append(([*path, index], part.member(index), stated, own, kinds | _kinds_on(part, index)))

    def _access(self, user: Instruction) -> Access | None:
        """None for anything but a plain load or store of a known part."""
        if user.opcode not in (Op.LOAD, Op.STORE) or not self.stage.editor.memory.is_plain(user):
            return None
        indices = indices_of(user.operands[0])
        if self.vertices is not None and not indices:
            return None
        vertex = None if self.vertices is None else indices.pop(0)
        return Access(user, vertex, [index.number for index in indices]) if is_fixed_path(self.type, indices) else None

    def known_accesses(self, opcode: int) -> list[Access]:
        return [access for access in self.accesses if access is not None and access.instruction.opcode == opcode]

    @property
    def is_seen_outside(self) -> bool:
        """Whether something other than the neighbouring stage relies on it, as transform feedback does."""
        module = self.stage.editor.module
        others = [entry for entry in module.entry_points if entry is not self.stage.entry]
        is_input = self.variable.type.storage == StorageClass.INPUT
        return (
            not self.kinds.isdisjoint(_SEEN_OUTSIDE)
            or (is_input and matters_unused(self.variable))
            or module.has_unknown_words
            or any(user.parent.function.frozen for user in self.variable.users())
            or any(self.variable in entry.interface for entry in others)
        )

    @property
    def can_be_rebuilt(self) -> bool:
        module = self.stage.editor.module
        return (
            not self.is_seen_outside
            and None not in self.accesses
            and self.kinds <= _UNDERSTOOD
            and len(self.variable.operands) == 1
            and all(slot.type.width == 32 for slot in self.slots)
            and Capability.GEOMETRY_STREAMS not in module.capabilities
            and not any(function.frozen for function in module.functions)
            and not (
                self.variable.type.storage == StorageClass.OUTPUT
                and self.stage.shares_outputs
                and self.known_accesses(Op.LOAD)
            )
        )

    def lanes(self) -> Iterator[tuple[Slot, int]]:
        return ((slot, lane) for slot in self.slots for lane in range(len(slot.places)))


def varyings_of(stage: Stage, storage: int) -> list[Varying]:
    """Built-ins are left out: they have no location, and the device itself reads or writes them."""
    found = []
    for variable in stage.entry.interface:
        if variable.type.storage == storage and not variable.erased and not carries(variable, Decoration.BUILT_IN):
            if variable.opcode != Op.VARIABLE:
                raise UnknownLayoutError
            if not carries(variable, Decoration.PER_TASK_NV):
                found.append(Varying(stage, variable))
    return found


def _kinds_on(item: Instruction, member: int) -> frozenset[int]:
    return frozenset(annotation.kind for annotation in item.annotations or [] if annotation.member == member)

"""Decides which components still cross a boundary, and in which locations."""

from collections.abc import Hashable
from itertools import count
from typing import NamedTuple

from pellucid.stages.boundary import Boundary
from pellucid.stages.varyings import Place, Slot, Varying


class Freedoms(NamedTuple):
    trims: bool = False  # A vector may lose components.
    joins: bool = False  # Several varyings may become one vector.
    moves: bool = False  # Locations may change.


class Pack:
    """One vector that crosses the boundary. `places` says where each of its components used to be."""

    def __init__(self, key: Hashable, source: Slot, target: Slot, places: list[Place]) -> None:
        self.key = key
        self.source = source
        self.target = target
        self.places = places
        self.is_joined = False
        self.location = target.places[0].location
        self.component = target.places[0].component

    @property
    def is_as_it_was(self) -> bool:
        return self.places == self.target.places == self.source.places


class Layout:
    def __init__(self, boundary: Boundary, freedoms: Freedoms) -> None:
        self._boundary = boundary
        self.constants: dict[Place, int] = {}
        self.twins: dict[Place, Place] = {}  # The component that stands for an equal one.
        self.packs: list[Pack] = []  # Those that need new variables.
        self.rebuilt: list[Varying] = []  # These go, and their accesses are rewritten.
        self.moved: dict[Varying, int] = {}  # These stay, at a new location.
        units = boundary.units()
        free = [unit for unit in units if self._is_free(unit)]
        targets = [slot for unit in free for varying in unit if varying in boundary.inputs for slot in varying.slots]
        self._find_redundant(targets)
        packs = self._pack(targets, freedoms)
        intact = {pack.target: pack for pack in packs if pack.is_as_it_was}
        intact |= {pack.source: pack for pack in intact.values()}
        kept = [unit for unit in free if all(slot in intact for varying in unit for slot in varying.slots)]
        self.rebuilt = [varying for unit in free if unit not in kept for varying in unit]
        self.packs = [pack for pack in packs if pack.target.owner in self.rebuilt]
        for varying in [varying for unit in kept for varying in unit if varying in boundary.inputs]:
            for slot, lane in varying.lanes():
                self.constants.pop(slot.places[lane], None)
        if freedoms.moves:
            self._place([unit for unit in kept if all(not varying.slots[0].path for varying in unit)])

    def _is_free(self, unit: list[Varying]) -> bool:
        written = self._boundary.written
        for slot in [slot for varying in unit if varying in self._boundary.inputs for slot in varying.slots]:
            sources = {written[place][0] if place in written else None for place in slot.places}
            if len(sources) != 1 or None in sources:
                return False
        return all(varying.can_be_rebuilt for varying in unit)

    def _key(self, target: Slot) -> Hashable:
        """Only varyings that agree on this can stand for one another."""
        source = self._boundary.written[target.places[0]][0]
        return tuple((slot.type.scalar, slot.kinds, slot.owner.vertices) for slot in (source, target))

    def _find_redundant(self, targets: list[Slot]) -> None:
        first_with: dict[Hashable, Place] = {}
        for slot in targets:
            for place in [place for place in slot.places if place in self._boundary.read]:
                bits = self._boundary.constant_at(place)
                if bits is not None:
                    self.constants[place] = bits
                elif (
                    first := first_with.setdefault((self._key(slot), self._boundary.history_of(place)), place)
                ) != place:
                    self.twins[place] = first

    def _pack(self, targets: list[Slot], freedoms: Freedoms) -> list[Pack]:
        pieces = []
        for slot in targets:
            needed = [place for place in slot.places if self._is_needed(place)]
            if needed:
                source = self._boundary.written[slot.places[0]][0]
                pieces.append(Pack(self._key(slot), source, slot, needed if freedoms.trims else list(slot.places)))
        if not freedoms.joins:
            return pieces
        packs: list[Pack] = []
        for piece in sorted(pieces, key=lambda piece: -len(piece.places)):
            host = next(
                (pack for pack in packs if pack.key == piece.key and len(pack.places + piece.places) <= 4), None
            )
            if host is None:
                packs.append(piece)
            else:
                host.places += piece.places
                host.is_joined = True
        return sorted(packs, key=lambda pack: pack.location)

    def _is_needed(self, place: Place) -> bool:
        return place in self._boundary.read and place not in self.constants and place not in self.twins

    def _place(self, movable: list[list[Varying]]) -> None:
        """Fills the lowest locations that the varyings which stay where they are leave free."""
        leaving = {*self.rebuilt, *(varying for unit in movable for varying in unit)}
        staying = [varying for varying in self._boundary.outputs + self._boundary.inputs if varying not in leaving]
        taken = {slot.places[lane].location for varying in staying for slot, lane in varying.lanes()}
        free = (location for location in count() if location not in taken)
        for unit in sorted(movable, key=lambda unit: unit[0].slots[0].places[0]):
            self.moved |= dict.fromkeys(unit, next(free))
        for pack in self.packs:
            pack.location, pack.component = next(free), 0

"""Gives a stage its varyings from a run of the stage before, as the fixed parts of a pipeline would.

Built-ins and payloads are not fed: they are compared where they are written, and seeded where they are read.
"""

from functools import cache
from typing import Final

from pellucid.execute.ports import Port, ports_of
from pellucid.execute.state import Device, Row
from pellucid.execute.undefined import UNDEFINED, likely
from pellucid.semantics.floats import bits_to_float, float_to_bits, is_finite
from pellucid.spirv.enums import Decoration, ExecutionModel, StorageClass
from pellucid.spirv.opcodes import Op

PRIMITIVES: Final = 16
PATCHES: Final = 6
_STEEPEST: Final = 0.04  # How far a corner's weight may change from one pixel to the next.
_WAYS_TO_INTERPOLATE: Final = (Decoration.NO_PERSPECTIVE, Decoration.CENTROID, Decoration.SAMPLE)


class Feed:
    def __init__(self, earlier: Device) -> None:
        self._earlier = earlier
        self._outputs = {port.place: port for port in ports_of(earlier.program, StorageClass.OUTPUT)}
        left_out = earlier.lost if earlier.is_reference else earlier.excused
        rows = [row or {} for owner, row in zip(earlier.owners, earlier.outputs) if owner not in left_out]
        self._vertices = self._faces = rows
        for event in earlier.events.get(0, []):
            if event.instruction.opcode == Op.SET_MESH_OUTPUTS_EXT:
                self._vertices, self._faces = (rows[: likely(count)] for count, _ in event.values)
        self._first = earlier.inputs.random("first vertex").randrange(len(rows) or 1)
        self._weights = cache(self._find_weights)

    def at_vertex(self, port: Port, primitive: int, vertex: int) -> int:
        output = self._outputs.get(port.place)
        if output is None or not port.fits(output):
            return UNDEFINED
        if self._earlier.program.entry.model == ExecutionModel.TESSELLATION_CONTROL:
            patches = PATCHES if self._earlier.earlier else 1
            size = len(self._vertices) // patches
            row = self._vertices[primitive % patches * size + vertex] if vertex < size else {}
        elif Decoration.PER_PRIMITIVE_EXT in port.decorations:
            row = self._pick(True, primitive, 0)
        else:
            row = self._pick(False, primitive, vertex)
        return row.get(port.name, {}).get(port.component, (UNDEFINED,))[0]

    def at_pixel(self, port: Port, index: int) -> int:
        """Each quad lies in a triangle of its own. Only a finite constant comes out as it went in."""
        primitive, width = index >> 2, port.type.width
        if not port.type.is_float or not port.decorations.isdisjoint((Decoration.FLAT, Decoration.PER_VERTEX_KHR)):
            return self.at_vertex(port, primitive, port.vertex)
        corners = [self.at_vertex(port, primitive, vertex) for vertex in range(3)]
        if min(corners) < 0 or (len(set(corners)) == 1 and is_finite(corners[0], width)):
            return min(corners)
        first, *others = (bits_to_float(bits, width) for bits in corners)
        weights = self._weights(index, tuple(kind in port.decorations for kind in _WAYS_TO_INTERPOLATE))
        return float_to_bits(first + sum(weight * (other - first) for weight, other in zip(weights, others)), width)

    def _pick(self, is_face: bool, primitive: int, vertex: int) -> Row:
        """Each row has its turn as the first of a primitive."""
        rows = self._faces if is_face else self._vertices
        if not rows:
            return {}
        start = 3 * primitive + (0 if len(rows) % 3 else 3 * primitive // len(rows))
        return rows[(self._first + start + vertex) % len(rows)]

    def _find_weights(self, index: int, way: tuple[bool, ...]) -> list[float]:
        quad, pixel = (self._earlier.inputs.random("weights", way, at) for at in (index >> 2, ~index))
        return [quad.uniform(_STEEPEST, 0.5 - _STEEPEST) + _STEEPEST * pixel.uniform(-1, 1) for _ in range(2)]

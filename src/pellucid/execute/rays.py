"""Ray queries, against a small seeded scene.

The scene is four shapes around the origin, each an instance of its own: three octahedra, of which the middle one is
not opaque, and a box that the shader has to intersect itself. Some faces are missing, so that rays can miss.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import product
from random import Random
from typing import Any, Final, NamedTuple

from pellucid.execute.program import Program, Registers, Step
from pellucid.execute.stages import announcer, scene_namer
from pellucid.execute.undefined import is_defined, likely, taint_of
from pellucid.ir.nodes import Instruction
from pellucid.semantics.floats import bits_to_float, float_to_bits
from pellucid.spirv.opcodes import Op

Point = list[float]

_OPAQUE, _NO_OPAQUE, _FIRST_HIT, _, _CULL_BACK, _CULL_FRONT, _CULL_OPAQUE, _CULL_NO_OPAQUE, _SKIP_FACES, _SKIP_BOXES = (
    1 << bit for bit in range(10)
)
_NOTHING, _TRIANGLE, _GENERATED = range(3)  # Kinds of committed intersection.
# The range of each shape's radius, whether it is opaque, and whether it is a box.
_SHAPES: Final = [
    (4.0, 12.0, False, False),
    (2.0, 6.0, False, True),
    (1.0, 4.0, True, False),
    (20.0, 60.0, True, False),
]
_FACES_KEPT: Final = 6


class Shape(NamedTuple):
    number: int
    centre: Point
    radius: float
    is_opaque: bool
    faces: list[list[Point]]  # In its own space, where its radius is 1. A box has none.

    def to_object(self, vector: Point, is_position: bool) -> Point:
        return [(each - at * is_position) / self.radius for each, at in zip(vector, self.centre)]


class Hit(NamedTuple):
    shape: Shape
    distance: float
    is_opaque: bool
    primitive: int = 0
    weights: tuple[float, float] = (0.0, 0.0)
    is_front: bool = False


def seeded_scene(generator: Random) -> list[Shape]:
    shapes = []
    for number, (least, most, is_opaque, is_box) in enumerate(_SHAPES):
        faces = [[[x, 0.0, 0.0], [0.0, y, 0.0], [0.0, 0.0, z]] for x, y, z in product((1.0, -1.0), repeat=3)]
        centre, kept = [generator.uniform(-0.5, 0.5) for _ in range(3)], generator.sample(faces, _FACES_KEPT)
        shapes.append(Shape(number, centre, generator.uniform(least, most), is_opaque, [] if is_box else kept))
    return shapes


@dataclass
class Query:
    flags: int
    mask: int
    origin: Point
    nearest: float
    direction: Point
    farthest: float
    scene: list[Shape]
    candidate: Hit | None = None
    committed: Hit | None = None

    def __post_init__(self) -> None:
        self.pending = self._hits()

    def proceed(self) -> bool:
        self.candidate = None
        for hit in self.pending:
            if hit.is_opaque and hit.shape.faces:
                self.commit(hit)
            else:
                self.candidate = hit
                return True
        return False

    def commit(self, hit: Hit) -> None:
        self.committed, self.farthest = hit, hit.distance
        if self.flags & _FIRST_HIT:
            self.scene = []

    def _hits(self) -> Iterator[Hit]:
        flags = self.flags
        for shape in self.scene:
            is_opaque = bool(flags & _OPAQUE) or (shape.is_opaque and not flags & _NO_OPAQUE)
            skipping = (_CULL_OPAQUE if is_opaque else _CULL_NO_OPAQUE) | (_SKIP_FACES if shape.faces else _SKIP_BOXES)
            if flags & skipping or not self.mask & ~(2 << shape.number) & 0xFF:
                continue
            origin, direction = shape.to_object(self.origin, True), shape.to_object(self.direction, False)
            if self.scene and not shape.faces and _meets_box(origin, direction, self.nearest, self.farthest):
                yield Hit(shape, self.nearest, is_opaque)
            for primitive, corners in enumerate(shape.faces):
                found = _meet_triangle(origin, direction, corners)
                if self.scene and found and self.nearest < found[0] < self.farthest:
                    if not flags & (_CULL_FRONT if found[2] else _CULL_BACK):
                        yield Hit(shape, found[0], is_opaque, primitive, found[1], found[2])


def _meets_box(origin: Point, direction: Point, near: float, far: float) -> bool:
    for start, step in zip(origin, direction):
        if step:
            first, second = sorted(((-1 - start) / step, (1 - start) / step))
            near, far = max(near, first), min(far, second)
        elif abs(start) > 1:
            return False
    return near <= far


def _meet_triangle(
    origin: Point, direction: Point, corners: list[Point]
) -> tuple[float, tuple[float, float], bool] | None:
    """The distance, the weights of the second and third corner, and whether it is the front. By Cramer's rule."""
    first, second, start = ([at - base for at, base in zip(point, corners[0])] for point in (*corners[1:], origin))
    whole = _volume(first, direction, second)
    if not whole:
        return None
    u, v = _volume(start, direction, second) / whole, _volume(first, direction, start) / whole
    return (-_volume(first, start, second) / whole, (u, v), whole > 0) if u >= 0 and v >= 0 and u + v <= 1 else None


def _volume(a: Point, b: Point, c: Point) -> float:
    return sum(a[axis] * (b[axis - 2] * c[axis - 1] - b[axis - 1] * c[axis - 2]) for axis in range(3))


def _matrix(scale: float, shift: Point) -> list[Point]:
    return [*([scale * (row == column) for row in range(3)] for column in range(3)), shift]


_OF_THE_RAY: Final[dict[int, Callable[[Query], Any]]] = {
    Op.RAY_QUERY_GET_RAY_T_MIN_KHR: lambda query: query.nearest,
    Op.RAY_QUERY_GET_RAY_FLAGS_KHR: lambda query: query.flags,
    Op.RAY_QUERY_GET_WORLD_RAY_DIRECTION_KHR: lambda query: query.direction,
    Op.RAY_QUERY_GET_WORLD_RAY_ORIGIN_KHR: lambda query: query.origin,
    Op.RAY_QUERY_PROCEED_KHR: Query.proceed,
}
_OF_A_HIT: Final[dict[int, Callable[[Query, Hit], Any]]] = {
    Op.RAY_QUERY_GET_INTERSECTION_TKHR: lambda _, hit: hit.distance,
    Op.RAY_QUERY_GET_INTERSECTION_INSTANCE_CUSTOM_INDEX_KHR: lambda _, hit: len(_SHAPES) - 1 - hit.shape.number,
    Op.RAY_QUERY_GET_INTERSECTION_INSTANCE_ID_KHR: lambda _, hit: hit.shape.number,
    Op.RAY_QUERY_GET_INTERSECTION_INSTANCE_SHADER_BINDING_TABLE_RECORD_OFFSET_KHR: lambda _, hit: 2 * hit.shape.number,
    Op.RAY_QUERY_GET_INTERSECTION_GEOMETRY_INDEX_KHR: lambda _, hit: hit.primitive % 2,
    Op.RAY_QUERY_GET_INTERSECTION_PRIMITIVE_INDEX_KHR: lambda _, hit: hit.primitive // 2,
    Op.RAY_QUERY_GET_INTERSECTION_BARYCENTRICS_KHR: lambda _, hit: list(hit.weights),
    Op.RAY_QUERY_GET_INTERSECTION_FRONT_FACE_KHR: lambda _, hit: hit.is_front,
    Op.RAY_QUERY_GET_INTERSECTION_CANDIDATE_AABB_OPAQUE_KHR: lambda _, hit: hit.is_opaque,
    Op.RAY_QUERY_GET_INTERSECTION_OBJECT_RAY_DIRECTION_KHR: lambda query, hit: hit.shape.to_object(
        query.direction, False
    ),
    Op.RAY_QUERY_GET_INTERSECTION_OBJECT_RAY_ORIGIN_KHR: lambda query, hit: hit.shape.to_object(query.origin, True),
    Op.RAY_QUERY_GET_INTERSECTION_OBJECT_TO_WORLD_KHR: lambda _, hit: _matrix(hit.shape.radius, hit.shape.centre),
    Op.RAY_QUERY_GET_INTERSECTION_WORLD_TO_OBJECT_KHR: lambda _, hit: _matrix(
        1 / hit.shape.radius, hit.shape.to_object([0.0] * 3, True)
    ),
    Op.RAY_QUERY_GET_INTERSECTION_TRIANGLE_VERTEX_POSITIONS_KHR: lambda _, hit: (
        hit.shape.faces[hit.primitive] if hit.shape.faces else None
    ),
}


def _bits(value: Any) -> Any:
    if isinstance(value, list):
        return list(map(_bits, value))
    return float_to_bits(value, 32) if isinstance(value, float) else int(value)


def _floats(value: Any) -> Any:
    return list(map(_floats, value)) if isinstance(value, list) else bits_to_float(likely(value), 32)


def _initialize(program: Program, instruction: Instruction) -> Step:
    pointer, scene, *operands = instruction.operands
    slot, slots = program.slot(pointer), [program.slot(each) for each in operands]
    announce, name = announcer(program, instruction, [scene, *operands]), scene_namer(program, instruction, scene)

    def step(registers: Registers) -> None:
        invocation, values = registers[0], [registers[each] for each in slots]
        announce(registers, [])
        if not is_defined(values):
            invocation.misbehave(instruction, "starts a ray query on an undefined value", taint_of(values))
        shapes = seeded_scene(invocation.device.inputs.random(name(registers)))
        origin, nearest, direction, farthest = _floats(values[2:])
        flags, mask = likely(values[:2])
        invocation.objects[registers[slot]] = Query(flags, mask, origin, nearest, direction, farthest, shapes)

    return step


def _on_query(program: Program, instruction: Instruction) -> Step:
    opcode, result, slots = instruction.opcode, program.slot(instruction), list(map(program.slot, instruction.operands))
    unknown = program.filled(instruction.type, ~program.taint(instruction))

    def answer(query: Query, operand: int) -> Any:
        """`operand` says whether the committed hit is meant, or is the distance of a generated one."""
        if opcode in _OF_THE_RAY:
            return _OF_THE_RAY[opcode](query)
        hit = query.committed if operand else query.candidate
        if opcode in _OF_A_HIT:
            return hit and _OF_A_HIT[opcode](query, hit)
        if opcode == Op.RAY_QUERY_GET_INTERSECTION_TYPE_KHR:
            if operand:
                return _NOTHING if hit is None else _TRIANGLE if hit.shape.faces else _GENERATED
            return hit and not hit.shape.faces
        if opcode == Op.RAY_QUERY_TERMINATE_KHR:
            query.scene = []
        elif query.candidate and opcode == Op.RAY_QUERY_CONFIRM_INTERSECTION_KHR:
            query.commit(query.candidate)
        elif query.candidate:
            query.commit(query.candidate._replace(distance=_floats(operand)))
        return None

    def step(registers: Registers) -> None:
        query = registers[0].objects.get(registers[slots[0]])
        if query is None:
            registers[0].misbehave(instruction, "uses a ray query that was never initialized")
        value = query and answer(query, registers[slots[1]] if len(slots) > 1 else 0)
        registers[result] = unknown if value is None else _bits(value)

    return step


_ACTIONS: Final = (
    Op.RAY_QUERY_GET_INTERSECTION_TYPE_KHR,
    Op.RAY_QUERY_TERMINATE_KHR,
    Op.RAY_QUERY_CONFIRM_INTERSECTION_KHR,
    Op.RAY_QUERY_GENERATE_INTERSECTION_KHR,
)
COMPILERS: Final[dict[int, Callable[[Program, Instruction], Step]]] = {
    Op.RAY_QUERY_INITIALIZE_KHR: _initialize,
    **dict.fromkeys([*_OF_THE_RAY, *_OF_A_HIT, *_ACTIONS], _on_query),
}

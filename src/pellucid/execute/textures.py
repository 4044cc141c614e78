"""Images, and the filtering of their texels as Vulkan describes it."""

import math
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from itertools import product
from random import Random
from typing import Final, NamedTuple

from pellucid.errors import UnsupportedError
from pellucid.execute.buffers import Write
from pellucid.execute.races import Shadow
from pellucid.ir.nodes import Type
from pellucid.semantics.floats import float_to_bits
from pellucid.spirv.enums import Dim
from pellucid.spirv.opcodes import Op

Texel = list[int]  # The bits of four components.

CUBE_FACES: Final = 6
SEEDED_SIDE: Final = 8
MOST_TEXELS: Final = 1 << 24
_SEEDED_LAYERS: Final = 2
_SEEDED_SAMPLES: Final = 4
_OUTSIDE: Final = 1 << 31  # The first index of a texel outside a boundless image.
_WITH_LEVELS: Final = (Dim.DIM_1D, Dim.DIM_2D, Dim.DIM_3D, Dim.CUBE)


class Sampler(NamedTuple):
    is_linear: bool = True
    clamps: bool = False
    bias: float = 0.0  # Of the level of detail.
    compares_greater: bool = False  # A depth passes if the reference is greater, and otherwise if it is not.


@dataclass(frozen=True)
class ImageShape:
    """What an image's type says."""

    scalar: Type
    dim: int
    is_arrayed: bool
    is_multisampled: bool
    is_storage: bool

    @staticmethod
    def of(image_type: Type) -> "ImageShape":
        if image_type.opcode == Op.TYPE_SAMPLED_IMAGE:
            image_type = image_type.element
        dim, _, arrayed, multisampled, sampled = (operand.number for operand in image_type.operands[1:6])
        return ImageShape(image_type.element, dim, bool(arrayed), bool(multisampled), sampled == 2)

    def fits(self, other: "ImageShape") -> bool:
        """Whether the same coordinates serve both."""
        return (self.dim, self.is_arrayed, self.is_multisampled) == (other.dim, other.is_arrayed, other.is_multisampled)

    @property
    def width(self) -> int:
        """Of the components as they are kept."""
        return max(self.scalar.width, 32)

    @property
    def axes(self) -> int:
        return {Dim.DIM_1D: 1, Dim.BUFFER: 1, Dim.DIM_3D: 3}.get(self.dim, 2)

    @property
    def has_layers(self) -> bool:
        return self.is_arrayed or self.dim == Dim.CUBE


@dataclass
class Image:
    """Each level lists its texels with x running fastest, then y, z, layer and sample. Cube faces are layers.

    A boundless image has texels past its borders too, for the reason that a buffer may.
    """

    shape: ImageShape
    size: list[int]  # Along each axis, at level 0.
    layers: int
    samples: int
    levels: list[list[Texel]]
    is_boundless: bool = False
    written: dict[int, Write] = field(default_factory=dict)  # The last store to each texel.
    dropped: int = 0
    shadow: Shadow | None = None
    outside: dict[int, Texel] = field(default_factory=dict)

    def copy(self, is_boundless: bool) -> "Image":
        levels = [self.levels[0].copy(), *self.levels[1:]]
        return replace(self, levels=levels, is_boundless=is_boundless, written={}, outside={})

    def texel(self, index: int, level: int = 0) -> Texel:
        if index < _OUTSIDE:
            return self.levels[level][index]
        return self.outside.get(index) or self.levels[0][index % len(self.levels[0])]

    def size_at(self, level: int) -> list[int]:
        return [max(side >> level, 1) for side in self.size]

    def index_of(self, position: list[int], layer: int = 0, level: int = 0, sample: int = 0) -> int | None:
        """None outside an image that has borders."""
        index, is_inside = 0, 0 <= level < len(self.levels)
        sides = [self.samples, self.layers, *self.size_at(level)[::-1]] if is_inside else []
        for coordinate, side in zip([sample, layer, *position[::-1]], sides):
            is_inside = is_inside and 0 <= coordinate < side
            index = index * side + coordinate
        if is_inside:
            return index
        # Python hashes -1 as -2.
        return (
            _OUTSIDE + hash((level, sample, layer, *[2 * at for at in position])) % _OUTSIDE
            if self.is_boundless
            else None
        )

    def write(self, index: int, texel: Texel, write: Write) -> None:
        if index < _OUTSIDE:
            self.levels[0][index] = texel
        else:
            self.outside[index] = texel
        self.written[index] = write

    def footprint(
        self, position: list[float], offset: list[int], layer: int, level: int, *, is_linear: bool, clamps: bool
    ) -> Iterator[tuple[float, Texel]]:
        """The texels around a normalized position in one level, with their weights. The last axis runs fastest."""
        choices = []
        for coordinate, shift, side in zip(position, offset, self.size_at(level)):
            scaled = coordinate * (1 if self.shape.dim == Dim.RECT else side) - 0.5 * is_linear
            low = math.floor(scaled)
            pairs = [(low, 1.0 - (scaled - low)), (low + 1, scaled - low)] if is_linear else [(low, 1.0)]
            choices.append(
                [(min(max(at + shift, 0), side - 1) if clamps else (at + shift) % side, weight) for at, weight in pairs]
            )
        for corner in product(*choices):
            index = self.index_of([at for at, _ in corner], layer, level)
            assert index is not None
            yield math.prod(weight for _, weight in corner), self.levels[level][index]


def seeded_image(generator: Random, image_type: Type, side: int) -> Image:
    """Each level has contents of its own, so that a wrong level of detail shows."""
    shape = ImageShape.of(image_type)
    layers = (_SEEDED_LAYERS if shape.is_arrayed else 1) * (CUBE_FACES if shape.dim == Dim.CUBE else 1)
    side = side**2 if shape.axes == 1 else side if shape.axes == 2 else min(side, 2 * SEEDED_SIDE)
    image = Image(shape, [side] * shape.axes, layers, _SEEDED_SAMPLES if shape.is_multisampled else 1, [])
    has_levels = not (shape.is_storage or shape.is_multisampled) and shape.dim in _WITH_LEVELS

    def component() -> int:
        return float_to_bits(generator.random(), 32) if shape.scalar.is_float else generator.randrange(128)

    for level in range(side.bit_length() if has_levels else 1):
        count = math.prod(image.size_at(level)) * layers * image.samples
        image.levels.append([[component() for _ in range(4)] for _ in range(count)])
    return image


def sized_image(generator: Random, image_type: Type, extent: tuple[int, ...]) -> Image:
    """One level that covers a dispatch. Its texels are drawn from those of a small image, which is much quicker."""
    small, (width, height, depth) = seeded_image(generator, image_type, SEEDED_SIDE), extent
    shape = small.shape
    size = [[width * height * depth], [width, height], [width, height, depth]][shape.axes - 1]
    size = [max(size)] * 2 if shape.dim == Dim.CUBE else size
    layers = max(small.layers, depth) if shape.is_arrayed and shape.dim != Dim.CUBE else small.layers
    count = math.prod(size) * layers * small.samples
    if count > MOST_TEXELS:
        raise UnsupportedError(f"an image of {count:,} texels is too big; {MOST_TEXELS:,} is the most")
    return Image(shape, size, layers, small.samples, [generator.choices(small.levels[0], k=count)])


def cube_face(direction: list[float]) -> int:
    axis = max((2, 1, 0), key=lambda each: abs(direction[each]))
    return 2 * axis + (direction[axis] < 0)


def on_cube_face(face: int, direction: list[float]) -> list[float]:
    """Where a direction meets the plane of a face, in that face's normalized coordinates."""
    x, y, z = direction
    across, down = [(-z, -y), (z, -y), (x, z), (x, -z), (x, -y), (-x, -y)][face]
    distance = abs(direction[face >> 1]) or 1.0
    return [0.5 * across / distance + 0.5, 0.5 * down / distance + 0.5]

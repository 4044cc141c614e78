"""What a shader is run on. Whatever the caller does not give is made from the seed when it is first needed."""

import struct
import sys
from collections.abc import Callable
from copy import copy
from dataclasses import dataclass, field, replace
from random import Random
from typing import Any, Final, NamedTuple

from pellucid.execute.buffers import byte_size, member_place, scalar_places, stride_of
from pellucid.execute.program import ADDRESSED, BUFFER_SHIFT, DEFAULT_SUBGROUP_SIZE, Binding, Program
from pellucid.execute.textures import SEEDED_SIDE, Image, ImageShape, Sampler, seeded_image, sized_image
from pellucid.ir.nodes import Type
from pellucid.semantics.floats import float_to_bits
from pellucid.semantics.values import mask_of
from pellucid.spirv.opcodes import Op

DEFAULT_STEP_LIMIT: Final = 10_000_000
NO_LIMIT: Final = sys.maxsize
SEEDED_BYTES: Final = 16384  # Of a buffer that ends in a runtime array.
_FIRST_ADDRESSED: Final = 0x100  # Above the addresses that seeded integers make.
_ADDRESSED_BUFFERS: Final = 16
_FEWEST_ELEMENTS: Final = 64
# Settings that may be among what is given.
SUBGROUP_SIZE: Final = "the subgroup size"
STEP_LIMIT: Final = "the step limit"
_CHANGES_NAMED: Final = 3
_FLOAT_RANGES: Final = [(-1.0, 2.0), (0.0, 1.0), (-0.1, 0.5), (-1.0, 2.0)]  # Variations take turns.
_EDGES: Final = [0, 1, 2, 31, 32, 255, 256, 0xFFFF, 0x7FFFFFFF, 0x80000000, 0xFFFFFFFE, 0xFFFFFFFF]


Site = tuple[str, int, int]  # Of a scalar from another stage: its name, vertex and component.
Progress = Callable[[int, int, int], None]  # Gets how many invocations have ended, their total, and the steps so far.


class Patch(NamedTuple):
    """The members of a buffer that were given. The rest of it is seeded."""

    scalars: dict[int, bytes]  # By offset.
    size: int | None = None  # If the whole of its runtime array was given.

    def over(self, content: bytes) -> bytes:
        ends = [offset + len(scalar) for offset, scalar in self.scalars.items()]
        size = max([len(content), *ends]) if self.size is None else max([self.size, *ends])
        data = bytearray(content[:size].ljust(size, b"\0"))
        for offset, scalar in self.scalars.items():
            data[offset : offset + len(scalar)] = scalar
        return bytes(data)


@dataclass
class Inputs:
    """Give the same object to two modules, and they see the same contents, even if their types differ."""

    seed: int = 1
    buffers: dict[Binding, bytes] = field(default_factory=dict)
    images: dict[Binding, Image] = field(default_factory=dict)
    samplers: dict[Binding, Sampler] = field(default_factory=dict)
    patches: dict[Binding, Patch] = field(default_factory=dict)
    stage_values: dict[Site, list[float]] = field(default_factory=dict)  # Invocations take them in turn.
    image_side: int = SEEDED_SIDE
    image_extent: tuple[int, ...] = ()  # Of storage images and input attachments, if not the same as of the others.
    size: tuple[int, int] | None = None  # Of the picture to cover with pixels, rays or workgroups.
    leader: int = 0  # The invocation that a person follows. It goes first where it may.
    groups: tuple[int, int, int] = (1, 1, 1)
    origin: tuple[int, int, int] = (0, 0, 0)  # The first workgroup, or the first tile of pixels or rays.
    subgroup_size: int = DEFAULT_SUBGROUP_SIZE
    filters_linearly: bool | None = None  # For every sampler, if given.
    clamps_to_edge: bool | None = None
    varies_state: bool = False  # Whether samplers differ, and built-ins such as the instance are other than zero.
    is_boundless: bool = False  # Whether buffers and images go on past their ends.
    survives_overruns: bool = True  # Whether an invocation still counts after it went past the end of a buffer.
    takes_unlikely_branches: bool = False  # On an undefined value.
    forgets_atomic_order: bool = False  # Whatever depends on it is undefined.
    step_limit: int = DEFAULT_STEP_LIMIT  # Of the whole run.
    invocation_limit: int = NO_LIMIT  # Of the steps of each invocation.
    progress: Progress | None = None
    pointees: dict[int, tuple[Program, Type]] = field(default_factory=dict)  # Of the addresses that were made up.
    specialization: dict[int, float] = field(default_factory=dict)
    earlier_constants: tuple[dict[int, float], ...] = ()  # The specialization of each stage before, nearest first.
    ports: dict[tuple[str, int, int], list[int]] = field(default_factory=dict)  # Values to draw from, by site.
    given: set[object] = field(default_factory=set)  # The bindings, constants and settings that the user chose.
    is_steered: bool = False
    variation: int = 0  # Any other gives other contents from the same seed, and numbers of another range.
    changes: dict[str, str] = field(default_factory=dict)  # What steering changed, in words.

    def fork(self) -> "Inputs":
        """A copy that can be changed, and that seeds further contents on its own."""
        parts: dict[str, Any] = {name: copy(value) for name, value in vars(self).items()}
        return replace(self, **parts)

    def steered(self) -> "Inputs":
        return replace(self.fork(), is_steered=True)

    def for_stage_before(self) -> "Inputs":
        """It shares the contents of buffers and images."""
        nearest, *others = self.earlier_constants
        return replace(self, specialization=dict(nearest), earlier_constants=tuple(others))

    def is_like(self, other: "Inputs") -> bool:
        return replace(self, is_steered=other.is_steered, changes=other.changes) == other

    def describe(self) -> str:
        """How these differ from what the seed alone gives."""
        changes = [f"{name} = {value}" for name, value in reversed(self.changes.items())]
        changes[_CHANGES_NAMED:] = ["more"] * (len(changes) > _CHANGES_NAMED)
        changes += [f"variation {self.variation} of the seed"] * bool(self.variation)
        changes += [f"the first workgroup or tile at {self.origin}"] * any(self.origin)
        constants = [f"{key}={value}" for key, value in self.specialization.items() if key not in self.given]
        return ", ".join(changes + [f"the constants {' '.join(constants)}"] * bool(constants))

    def random(self, *key: object) -> Random:
        return Random(repr((self.seed, *key)) + "'" * self.variation)

    def buffer(self, program: Program, binding: Binding, block: Type | None) -> bytes:
        if binding not in self.buffers:
            if binding.set == ADDRESSED:
                program, block = self.pointees.get(binding.binding, (program, None))
            content = self._seeded_buffer(program, binding, block)
            self.buffers[binding] = self.patches[binding].over(content) if binding in self.patches else content
        return self.buffers[binding]

    def image(self, binding: Binding, image_type: Type) -> Image:
        if binding not in self.images:
            shape, generator = ImageShape.of(image_type), self.random(*binding)
            if self.image_extent and shape.is_storage:
                self.images[binding] = sized_image(generator, image_type, self.image_extent)
            else:
                self.images[binding] = seeded_image(generator, image_type, self.image_side)
        return self.images[binding]

    def sampler(self, binding: Binding) -> Sampler:
        if binding not in self.samplers:
            sampler, chance = Sampler(), self.random("sampler", *binding).random
            if self.varies_state:
                sampler = Sampler(chance() < 0.75, chance() < 0.5, 0.1 + 0.8 * chance(), chance() < 0.5)
            given = {"is_linear": self.filters_linearly, "clamps": self.clamps_to_edge}
            self.samplers[binding] = sampler._replace(**{name: on for name, on in given.items() if on is not None})
        return self.samplers[binding]

    def port(self, site: tuple[str, int, int], owner: object, scalar: Type) -> int:
        """A scalar from another stage. The site is its name, vertex and component, and `owner` is who gets it."""
        generator = self.random(site, owner)
        return generator.choice(self.ports[site]) if site in self.ports else self.scalar(generator, scalar)

    def scalar(self, generator: Random, scalar: Type) -> int:
        """Mostly modest: floats stay finite through most arithmetic, and integers can be indices or counts."""
        is_wide = self.variation % 4 == 3 and generator.random() < 0.5
        if scalar.is_float:
            number = generator.uniform(*_FLOAT_RANGES[self.variation % 4])
            return float_to_bits(number * 10 ** generator.uniform(-2, 2) if is_wide else number, scalar.width)
        if is_wide and not scalar.is_bool:
            return generator.choice([generator.randrange(300), generator.choice(_EDGES), -3]) & mask_of(scalar.width)
        return generator.randrange(2 if scalar.is_bool else 4 if self.seed % 3 == 1 else 8)

    def new_addressed(self, program: Program, pointee: Type) -> Binding:
        number = _FIRST_ADDRESSED + len(self.pointees)
        self.pointees[number] = program, pointee
        return Binding(ADDRESSED, number)

    def _seeded_buffer(self, program: Program, binding: Binding, block: Type | None) -> bytes:
        generator = self.random(*binding)
        places = list(scalar_places(program, block, 0)) if block else []
        size = max([offset + byte_size(scalar) for offset, scalar in places], default=0)
        if block is None or binding.set == ADDRESSED:
            size = max(size, SEEDED_BYTES)
        elif block.opcode != Op.TYPE_STRUCT:  # What the argument of a kernel points to.
            places = [(base + at, scalar) for at, scalar in places for base in range(0, SEEDED_BYTES - size, size)]
            size = SEEDED_BYTES
        if block and block.members and block.members[-1].opcode == Op.TYPE_RUNTIME_ARRAY:
            array = block.members[-1]
            start, layout = member_place(program, block, block.count - 1)
            stride = stride_of(program, array, layout)
            size = start + stride * max((SEEDED_BYTES - start) // stride, _FEWEST_ELEMENTS)
            # The integers of a runtime array are data, so they keep the words below.
            inner = [place for place in scalar_places(program, array.element, layout) if not place[1].is_integer]
            places += [(base + offset, scalar) for offset, scalar in inner for base in range(start, size, stride)]
        data = bytearray(self._words(generator, (size + 3) // 4)[:size])
        for offset, scalar in places:
            bits = self._address(program, binding, scalar) if scalar.is_pointer else self.scalar(generator, scalar)
            data[offset : offset + byte_size(scalar)] = bits.to_bytes(byte_size(scalar), "little")
        return bytes(data)

    def _words(self, generator: Random, count: int) -> bytes:
        """Seeds take turns: any bits, then any bits mixed with edge cases, then small numbers."""
        if self.seed % 3 == 1:
            return generator.randbytes(4 * count)
        if self.seed % 3 == 2:
            choices = _EDGES * 8 + [generator.getrandbits(32) for _ in range(256)]
            return struct.pack(f"<{count}I", *generator.choices(choices, k=count))
        return struct.pack(f"<{count}I", *generator.choices(range(64), k=count))

    def _address(self, program: Program, holder: Binding, pointer: Type) -> int:
        """Each pointer type gets a few buffers. After those, lists and trees end in null. Some variations alias."""
        pointee = pointer.element
        own = [number for number, (_, held) in self.pointees.items() if held is pointee]
        aliases = self.variation % 4 == 1 and holder.set != ADDRESSED and not program.has_restricted_pointers
        if len(own) >= (1 if aliases else _ADDRESSED_BUFFERS):
            return 0 if holder.set == ADDRESSED else own[0] << BUFFER_SHIFT
        return self.new_addressed(program, pointee).binding << BUFFER_SHIFT

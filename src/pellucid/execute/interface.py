"""A stage as the pipeline runs it: how many invocations there are, what they get, and what they hand on."""

from collections.abc import Iterator
from functools import cache, cached_property
from math import prod
from typing import Any, Final

from pellucid.errors import UsageError
from pellucid.execute.constants import bits_of
from pellucid.execute.feeding import PATCHES, PRIMITIVES, Feed
from pellucid.execute.inputs import Inputs
from pellucid.execute.ports import Port, ports_of, read_row
from pellucid.execute.program import CannotRunError, Program
from pellucid.execute.state import WHOLE_TEAM, Device, Invocation
from pellucid.semantics.conversions import split_bits
from pellucid.semantics.floats import bits_to_float, float_to_bits
from pellucid.spirv.enums import BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass
from pellucid.spirv.kinds import is_atomic
from pellucid.spirv.opcodes import Op

Triple = tuple[int, int, int]

DRAWN: Final = 16  # Vertices, fragments or rays.
MOST_INVOCATIONS: Final = 4096  # In a workgroup.
_TILE: Final = 4  # The side of those fragments or rays.
_PRIMITIVES: Final = 4  # That a geometry shader gets.
_SLOPES: Final = (0.08, 0.2, 0.04, 0.35)  # How far a smooth input may change from one pixel to the next, by quad.
_TASKS: Final = (ExecutionModel.TASK_EXT, ExecutionModel.TASK_NV)
_DISPATCHED: Final = (ExecutionModel.GL_COMPUTE, ExecutionModel.MESH_EXT, ExecutionModel.MESH_NV, *_TASKS)
_ON_PIXELS: Final = (ExecutionModel.FRAGMENT, ExecutionModel.RAY_GENERATION_KHR)
_ON_PATCHES: Final = (ExecutionModel.TESSELLATION_CONTROL, ExecutionModel.TESSELLATION_EVALUATION)
_HANDED_BACK: Final = (StorageClass.INCOMING_RAY_PAYLOAD_KHR, StorageClass.INCOMING_CALLABLE_DATA_KHR)
# The same for a whole draw, and zero unless the state varies.
_OF_THE_DRAW: Final = {
    BuiltIn.BASE_VERTEX, BuiltIn.BASE_INSTANCE, BuiltIn.DRAW_INDEX, BuiltIn.VIEW_INDEX, BuiltIn.DEVICE_INDEX
}  # fmt: skip
_USUALLY_ZERO: Final = {
    *_OF_THE_DRAW, BuiltIn.INSTANCE_INDEX, BuiltIn.INSTANCE_ID, BuiltIn.PRIMITIVE_ID, BuiltIn.LAYER,
    BuiltIn.VIEWPORT_INDEX, BuiltIn.SAMPLE_ID,
}  # fmt: skip


class Stage:
    def __init__(self, program: Program, inputs: Inputs, earlier: Device | None = None) -> None:
        self._program = program
        self._feed = Feed(earlier) if earlier else None
        self._inputs = inputs
        self._drawn = cache(inputs.port)
        self._model = model = program.entry.model
        self._modes = {
            mode.operands[1].number: [program.constant(each) for each in mode.operands[2:]]
            for mode in program.module.modes
            if mode.operands[0] is program.entry.function
        }
        self._copies = self._modes.get(ExecutionMode.INVOCATIONS, [1])[0]
        self.shape = self._workgroup_shape() if model in _DISPATCHED else [self._count(), 1, 1]
        self.size: int = prod(self.shape)
        if not 0 < self.size <= MOST_INVOCATIONS:
            raise CannotRunError(
                f"cannot run a workgroup of {self.size:,} invocations; {MOST_INVOCATIONS:,} is the most"
            )
        self.is_dispatched = model in _DISPATCHED
        self.groups = inputs.groups if self.is_dispatched else (1, 1, 1)
        if earlier and model == ExecutionModel.TESSELLATION_CONTROL:
            self.groups = PATCHES, 1, 1
        self._tile = self.shape if self.is_dispatched else [_TILE, _TILE, 1]
        if inputs.size:
            self.groups = -(-inputs.size[0] // self._tile[0]), -(-inputs.size[1] // self._tile[1]), 1
            if model not in (*_DISPATCHED, *_ON_PIXELS):
                raise UsageError("--size needs a fragment, compute, task, mesh or ray generation shader")
        self.picture = inputs.size if model in _ON_PIXELS else None  # Its invocations are numbered row by row.
        self.total: int = prod(self.picture or (self.size, *self.groups))
        payload = ports_of(program, StorageClass.TASK_PAYLOAD_WORKGROUP_EXT)
        self._handed_back = [port for storage in _HANDED_BACK for port in ports_of(program, storage)]
        self.input_ports = ports_of(program, StorageClass.INPUT) + self._handed_back
        if model != ExecutionModel.INTERSECTION_KHR:
            self.input_ports += ports_of(program, StorageClass.HIT_ATTRIBUTE_KHR)
        self.team_ports = [] if model in _TASKS else payload
        self.output_ports = ports_of(program, StorageClass.OUTPUT) + (payload if model in _TASKS else self._handed_back)

    @property
    def extent(self) -> tuple[int, ...]:
        """How far the pixels or the global invocation ids go. Empty for a stage without them."""
        if self._inputs.size:
            return (*self._inputs.size, self._tile[2])
        has_places = self._model in (*_DISPATCHED, *_ON_PIXELS)
        return tuple(count * side for count, side in zip(self.groups, self._tile)) if has_places else ()

    @cached_property
    def leader(self) -> int:
        """The invocation to run first, so that a debugger need not wait for others. Atomics would show the change."""
        instructions = self._program.order.instructions if self._inputs.leader else []
        return 0 if any(is_atomic(each.opcode) for each in instructions) else self._inputs.leader

    def groups_in_order(self) -> Iterator[Triple]:
        may_lead = self.picture or self._model == ExecutionModel.GL_COMPUTE
        first = self.group_of(self.leader if may_lead else 0)
        yield first
        across, down, deep = self.groups
        for index in range(across * down * deep):
            if (group := _unflattened(index, across, down)) != first:
                yield group

    def group_of(self, number: int) -> Triple:
        if self.picture:
            return number % self.picture[0] // _TILE, number // self.picture[0] // _TILE, 0
        return _unflattened(number // self.size, *self.groups[:2])

    def numbers_in(self, group: Triple) -> list[int]:
        """Those of the invocations of a workgroup or a tile. Pixels past the border come after `total`."""
        first = self.size * (group[0] + self.groups[0] * (group[1] + self.groups[1] * group[2]))
        if not self.picture:
            return list(range(first, first + self.size))
        (width, height), pixels = self.picture, [self.position(index, group) for index in range(self.size)]
        return [
            y * width + x if x < width and y < height else self.total + first + index
            for index, (x, y, _) in enumerate(pixels)
        ]

    def position(self, index: int, group: Triple) -> list[int]:
        """The pixel, or the global invocation id."""
        local = self._local_id(index) if self._model in _DISPATCHED else (*_pixel_of(index), 0)
        return [at * side + own for at, side, own in zip(group, self._tile, local)]

    def number_of(self, invocation: tuple[int, ...]) -> int:
        """From itself, or from a position."""
        text = ",".join(map(str, invocation))
        if len(invocation) == 1:
            if not 0 <= invocation[0] < self.total:
                raise UsageError(f"there is no invocation {text}", advice=f"They run from 0 to {self.total - 1}.")
            return invocation[0]
        position = [*invocation, 0][:3]
        if not self.extent or not all(0 <= at < side for at, side in zip(position, self.extent)):
            last = ",".join(str(side - 1) for side in self.extent[: len(invocation)])
            advice = f"They run from 0,0 to {last}." if last else "In this stage they have only numbers."
            raise UsageError(f"there is no invocation at {text}", advice=advice)
        x, y, z = (at // side for at, side in zip(position, self._tile))
        numbers = enumerate(self.numbers_in((x, y, z)))
        return next(number for index, number in numbers if self.position(index, (x, y, z)) == position)

    def start(self, invocations: list[Invocation], group: Triple) -> None:
        invocations[0].device.ports += len(self.input_ports) * len(invocations)
        for port in self.team_ports:
            port.write(invocations[0], self._seeded(port, 0))
        for invocation in invocations:
            built_ins = self._built_ins(invocation.index, group) if self.input_ports else {}
            if self._model in _ON_PIXELS:
                self._put_on_pixel(invocation, group)
            for port in self.input_ports:
                if self._feed and port.is_varying:
                    bits = self._fed(self._feed, port, invocation.index, group[0])
                else:
                    number = self._chosen(port, invocation, built_ins)
                    bits = self._seeded(port, invocation.index) if number is None else bits_of(number, port.type)
                invocation.registers[port.address] = bits
            for index, parameter in enumerate(self._program.entry.function.parameters):
                if parameter.type.is_scalar:
                    bits = self._inputs.port(("argument", 0, index), 0, parameter.type)
                    invocation.registers[self._program.slots[parameter]] = bits

    def finish(self, invocations: list[Invocation]) -> None:
        """A geometry shader has handed on its vertices already."""
        device = invocations[0].device
        if self._model in _TASKS or StorageClass.OUTPUT in self._program.shared_storage:
            rows = self.size if self._model == ExecutionModel.TESSELLATION_CONTROL else 0
            by_vertex: dict[int, list[Port]] = {vertex: [] for vertex in range(rows)}
            for port in self.output_ports:
                by_vertex.setdefault(port.vertex, []).append(port)
            for ports in by_vertex.values():
                device.add_output(WHOLE_TEAM, read_row(ports, invocations[0]))
        elif self._model not in (ExecutionModel.GL_COMPUTE, ExecutionModel.KERNEL, ExecutionModel.GEOMETRY):
            for each in invocations:
                device.add_output(each.number, None if each.is_discarded else read_row(self.output_ports, each))
                ports = self._handed_back
                if ports and all(port.read(each) == self._seeded(port, each.index) for port in ports):
                    device.untouched.add((each.number, ports[0].name))

    def _put_on_pixel(self, invocation: Invocation, group: Triple) -> None:
        """A fragment past the border runs only as a helper, in a quad that the border cuts."""
        x, y, _ = self.position(invocation.index, group)
        invocation.pixel = x, y
        if self.picture and invocation.number >= self.total:
            invocation.is_discarded = invocation.is_excused = True
            if self._model != ExecutionModel.FRAGMENT or x & ~1 >= self.picture[0] or y & ~1 >= self.picture[1]:
                invocation.segment = None

    def _chosen(self, port: Port, invocation: Invocation, built_ins: dict[int, Any]) -> float | None:
        """The value of an input that is not seeded."""
        if given := self._inputs.stage_values.get(port.site):
            return given[invocation.number % len(given)]
        if port.built_in == BuiltIn.HELPER_INVOCATION:
            return invocation.is_discarded
        value = built_ins.get(port.built_in)
        if self.picture and port.built_in < 0 and port.type.is_float and Decoration.FLAT not in port.decorations:
            value = [*((at + 0.5) / side for at, side in zip(invocation.pixel, self.picture)), 0.0, 1.0]
        number: float | None = value[port.component % len(value)] if isinstance(value, list) else value
        return number

    def _fed(self, feed: Feed, port: Port, index: int, patch: int) -> int:
        if self._model == ExecutionModel.FRAGMENT:
            bits = feed.at_pixel(port, index)
        else:
            primitive = patch if self._model == ExecutionModel.TESSELLATION_CONTROL else index // self._copies
            bits = feed.at_vertex(port, primitive, port.vertex)
        # The taint of an undefined value names an instruction of the other module.
        return bits if bits >= 0 else int(self._program.registers[port.address])

    def _seeded(self, port: Port, index: int) -> int:
        """`index` is that of the invocation."""
        if self.picture:
            index = 0  # One primitive covers it.
        if port.built_in in _USUALLY_ZERO and not self._inputs.varies_state:
            return 0
        if port.built_in in _OF_THE_DRAW or (self._model in _ON_PATCHES and port.built_in != BuiltIn.TESS_COORD):
            index = 0
        elif self._model == ExecutionModel.GEOMETRY:
            index //= self._copies
        elif self._model == ExecutionModel.FRAGMENT and (Decoration.FLAT in port.decorations or not port.type.is_float):
            index &= ~3  # A quad lies in one primitive, and only floats are interpolated.
        elif self._model == ExecutionModel.FRAGMENT and self._inputs.varies_state and self._inputs.seed % 3:
            return self._smooth(port, index)
        return self._drawn(port.site, index, port.type)

    def _smooth(self, port: Port, index: int) -> int:
        """Close to its neighbours in the quad. Otherwise every sample would come from an image's last level."""
        corner, width = self._inputs.port(port.site, index & ~3, port.type), port.type.width
        slope = _SLOPES[index // 4 % len(_SLOPES)] * self._inputs.random("slope", port.site, index).uniform(-1, 1)
        return float_to_bits(bits_to_float(corner, width) + slope, width) if index & 3 else corner

    def _count(self) -> int:
        if self._model == ExecutionModel.TESSELLATION_CONTROL:
            return int(self._modes.get(ExecutionMode.OUTPUT_VERTICES, [_PRIMITIVES])[0])
        if self._model == ExecutionModel.VERTEX:
            return max([len(each) for each in self._inputs.stage_values.values() if len(each) > 1], default=DRAWN)
        if self._feed:
            return PRIMITIVES * (4 if self._model == ExecutionModel.FRAGMENT else self._copies)
        return _PRIMITIVES * self._copies if self._model == ExecutionModel.GEOMETRY else DRAWN

    def _workgroup_shape(self) -> list[int]:
        for item in self._program.module.globals:
            if item.opcode != Op.VARIABLE and item.decoration(Decoration.BUILT_IN) == BuiltIn.WORKGROUP_SIZE:
                return list(self._program.constant(item))
        if shape := self._modes.get(ExecutionMode.LOCAL_SIZE) or self._modes.get(ExecutionMode.LOCAL_SIZE_ID):
            return shape
        raise CannotRunError("the entry point has no workgroup size")

    def _local_id(self, index: int) -> Triple:
        width, height, _ = self.shape
        if ExecutionMode.DERIVATIVE_GROUP_QUADS_KHR in self._modes:
            row, column = divmod(index >> 2, max(width // 2, 1))
            index = (2 * row + (index >> 1 & 1)) * width + 2 * column + (index & 1)
        return _unflattened(index, width, height)

    def _built_ins(self, index: int, group: Triple) -> dict[int, Any]:
        """Those that are left out get seeded values."""
        local = list(self._local_id(index))
        place = local[0] + self.shape[0] * (local[1] + self.shape[1] * local[2])
        origin, subgroup_size = (0, 0, 0) if self._inputs.size else self._inputs.origin, self._inputs.subgroup_size
        here = [start + at for start, at in zip(origin, group)]
        pixel = [_TILE * start + at for start, at in zip(here, _pixel_of(index))]
        subgroup, lane = divmod(index, subgroup_size)
        below, everyone = (1 << lane) - 1, (1 << subgroup_size) - 1
        return {
            BuiltIn.LOCAL_INVOCATION_INDEX: place,
            BuiltIn.LOCAL_INVOCATION_ID: local,
            BuiltIn.GLOBAL_INVOCATION_ID: [at * size + own for at, size, own in zip(here, self.shape, local)],
            BuiltIn.WORKGROUP_ID: here,
            BuiltIn.WORKGROUP_SIZE: self.shape,
            BuiltIn.NUM_WORKGROUPS: [2 * start + count for start, count in zip(origin, self.groups)],
            BuiltIn.SUBGROUP_SIZE: subgroup_size,
            BuiltIn.NUM_SUBGROUPS: -(-self.size // subgroup_size),
            BuiltIn.SUBGROUP_ID: subgroup,
            BuiltIn.SUBGROUP_LOCAL_INVOCATION_ID: lane,
            BuiltIn.SUBGROUP_EQ_MASK: split_bits(1 << lane, 4, 32),
            BuiltIn.SUBGROUP_LT_MASK: split_bits(below, 4, 32),
            BuiltIn.SUBGROUP_LE_MASK: split_bits(below << 1 | 1, 4, 32),
            BuiltIn.SUBGROUP_GE_MASK: split_bits(everyone & ~below, 4, 32),
            BuiltIn.SUBGROUP_GT_MASK: split_bits(everyone & ~(below << 1 | 1), 4, 32),
            BuiltIn.VERTEX_INDEX: DRAWN * origin[0] + index,
            BuiltIn.VERTEX_ID: DRAWN * origin[0] + index,
            BuiltIn.INVOCATION_ID: index % self._copies if self._model == ExecutionModel.GEOMETRY else index,
            BuiltIn.PATCH_VERTICES: self.size if self._model == ExecutionModel.TESSELLATION_CONTROL else _PRIMITIVES,
            BuiltIn.FRAG_COORD: [*(at + 0.5 for at in pixel), 0.5, 1.0],
            BuiltIn.FRONT_FACING: bool(self.picture) or self._inputs.seed & 1,
            BuiltIn.SAMPLE_MASK: 1,
            BuiltIn.SAMPLE_POSITION: 0.5,
            BuiltIn.LAUNCH_ID_KHR: [*pixel, 0],
            BuiltIn.LAUNCH_SIZE_KHR: [*(self.picture or [_TILE * (2 * start + 1) for start in origin[:2]]), 1],
            BuiltIn.HIT_KIND_KHR: 0xFE + (index & 1),
        }


def _unflattened(index: int, width: int, height: int) -> Triple:
    return index % width, index // width % height, index // (width * height)


def _pixel_of(index: int) -> tuple[int, int]:
    """Sixteen fragments cover four pixels by four, a quad at a time."""
    return (index >> 1 & 2) | (index & 1), (index >> 2 & 2) | (index >> 1 & 1)

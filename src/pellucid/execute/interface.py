"""A stage as the pipeline runs it: how many invocations there are, what they get, and what they hand on."""

from math import prod
from typing import Any, Final

from pellucid.execute.images import pixel_of
from pellucid.execute.inputs import Inputs
from pellucid.execute.ports import Port, ports_of, read_row
from pellucid.execute.program import CannotRunError, Program
from pellucid.execute.state import WHOLE_TEAM, Invocation
from pellucid.semantics.conversions import split_bits
from pellucid.semantics.floats import bits_to_float, float_to_bits
from pellucid.semantics.values import mask_of
from pellucid.spirv.enums import BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass
from pellucid.spirv.opcodes import Op

Triple = tuple[int, int, int]

DRAWN: Final = 16  # Vertices, fragments or rays.
MOST_INVOCATIONS: Final = 4096  # In a workgroup.
_PRIMITIVES: Final = 4  # That a geometry shader gets.
_STEEPEST: Final = 0.08  # How far a smooth input may change from one pixel to the next.
_TASKS: Final = (ExecutionModel.TASK_EXT, ExecutionModel.TASK_NV)
_DISPATCHED: Final = (ExecutionModel.GL_COMPUTE, ExecutionModel.MESH_EXT, ExecutionModel.MESH_NV, *_TASKS)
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
    def __init__(self, program: Program, inputs: Inputs) -> None:
        self._program = program
        self._inputs = inputs
        self._model = model = program.entry.model
        self._modes = {
            mode.operands[1].number: [program.constant(each) for each in mode.operands[2:]]
            for mode in program.module.modes
            if mode.operands[0] is program.entry.function
        }
        self.groups = inputs.groups if model in _DISPATCHED else (1, 1, 1)
        self._copies = self._modes.get(ExecutionMode.INVOCATIONS, [1])[0]
        self.shape = self._workgroup_shape() if model in _DISPATCHED else [self._count(), 1, 1]
        self.size: int = prod(self.shape)
        if not 0 < self.size <= MOST_INVOCATIONS:
            raise CannotRunError(
                f"cannot run a workgroup of {self.size:,} invocations; {MOST_INVOCATIONS:,} is the most"
            )
        payload = ports_of(program, StorageClass.TASK_PAYLOAD_WORKGROUP_EXT)
        self._handed_back = [port for storage in _HANDED_BACK for port in ports_of(program, storage)]
        self.input_ports = ports_of(program, StorageClass.INPUT) + self._handed_back
        if model != ExecutionModel.INTERSECTION_KHR:
            self.input_ports += ports_of(program, StorageClass.HIT_ATTRIBUTE_KHR)
        self.team_ports = [] if model in _TASKS else payload
        self.output_ports = ports_of(program, StorageClass.OUTPUT) + (payload if model in _TASKS else self._handed_back)

    def start(self, invocations: list[Invocation], group: Triple) -> None:
        for port in self.team_ports:
            port.write(invocations[0], self._seeded(port, 0))
        for invocation in invocations:
            built_ins = self._built_ins(invocation.index, group) if self.input_ports else {}
            for port in self.input_ports:
                if port.built_in in built_ins:
                    value = built_ins[port.built_in]
                    number = value[port.component % len(value)] if isinstance(value, list) else value
                    width = port.type.width
                    bits = float_to_bits(number, width) if port.type.is_float else int(number) & mask_of(width)
                else:
                    bits = self._seeded(port, invocation.index)
                invocation.registers[port.address] = bits
            for index, parameter in enumerate(self._program.entry.function.parameters):
                if parameter.type.is_scalar:
                    bits = self._inputs.port(("argument", 0, index), 0, parameter.type)
                    invocation.registers[self._program.slots[parameter]] = bits

    def finish(self, invocations: list[Invocation]) -> None:
        """A geometry shader has handed on its vertices already."""
        device = invocations[0].device
        if self._model in _TASKS or StorageClass.OUTPUT in self._program.shared_storage:
            by_vertex: dict[int, list[Port]] = {}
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

    def _seeded(self, port: Port, index: int) -> int:
        """`index` is that of the invocation."""
        if port.built_in in _USUALLY_ZERO and not self._inputs.varies_state:
            return 0
        if port.built_in in _OF_THE_DRAW or (self._model in _ON_PATCHES and port.built_in != BuiltIn.TESS_COORD):
            index = 0
        elif self._model == ExecutionModel.GEOMETRY:
            index //= self._copies
        elif self._model == ExecutionModel.FRAGMENT and (port.is_flat or not port.type.is_float):
            index &= ~3  # A quad lies in one primitive, and only floats are interpolated.
        elif self._model == ExecutionModel.FRAGMENT and self._inputs.varies_state and self._inputs.seed % 3:
            return self._smooth(port, index)
        return self._inputs.port(port.site, index, port.type)

    def _smooth(self, port: Port, index: int) -> int:
        """Close to its neighbours in the quad. Otherwise every sample would come from an image's last level."""
        corner, width = self._inputs.port(port.site, index & ~3, port.type), port.type.width
        slope = _STEEPEST * self._inputs.random("slope", port.site, index).uniform(-1, 1)
        return float_to_bits(bits_to_float(corner, width) + slope, width) if index & 3 else corner

    def _count(self) -> int:
        if self._model == ExecutionModel.TESSELLATION_CONTROL:
            return int(self._modes.get(ExecutionMode.OUTPUT_VERTICES, [_PRIMITIVES])[0])
        return _PRIMITIVES * self._copies if self._model == ExecutionModel.GEOMETRY else DRAWN

    def _workgroup_shape(self) -> list[int]:
        for item in self._program.module.globals:
            if item.opcode != Op.VARIABLE and item.decoration(Decoration.BUILT_IN) == BuiltIn.WORKGROUP_SIZE:
                return list(self._program.constant(item))
        if shape := self._modes.get(ExecutionMode.LOCAL_SIZE) or self._modes.get(ExecutionMode.LOCAL_SIZE_ID):
            return shape
        raise CannotRunError("the entry point has no workgroup size")

    def _built_ins(self, index: int, group: Triple) -> dict[int, Any]:
        """Those that are left out get seeded values."""
        width, height, _ = self.shape
        place = index
        if ExecutionMode.DERIVATIVE_GROUP_QUADS_KHR in self._modes:
            row, column = divmod(index >> 2, max(width // 2, 1))
            place = (2 * row + (index >> 1 & 1)) * width + 2 * column + (index & 1)
        local = [place % width, place // width % height, place // (width * height)]
        origin, subgroup_size = self._inputs.origin, self._inputs.subgroup_size
        here = [start + at for start, at in zip(origin, group)]
        pixel = [4 * start + at for start, at in zip(origin, pixel_of(index))]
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
            BuiltIn.FRONT_FACING: self._inputs.seed & 1,
            BuiltIn.HELPER_INVOCATION: 0,
            BuiltIn.SAMPLE_MASK: 1,
            BuiltIn.SAMPLE_POSITION: 0.5,
            BuiltIn.LAUNCH_ID_KHR: [*pixel, 0],
            BuiltIn.LAUNCH_SIZE_KHR: [8 * origin[0] + 4, 8 * origin[1] + 4, 1],
            BuiltIn.HIT_KIND_KHR: 0xFE + (index & 1),
        }

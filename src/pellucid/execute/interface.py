"""The inputs and outputs of a stage: built-ins, and the variables that have a location."""

from collections.abc import Iterator
from math import prod
from typing import Any, Final, NamedTuple

from pellucid.execute.images import pixel_of
from pellucid.execute.inputs import Inputs
from pellucid.execute.program import CannotRunError, Program
from pellucid.execute.state import Invocation, Output
from pellucid.ir.nodes import Type
from pellucid.semantics.conversions import split_bits
from pellucid.semantics.floats import float_to_bits
from pellucid.spirv.enums import BuiltIn, Decoration, ExecutionMode, ExecutionModel, StorageClass
from pellucid.spirv.grammar import enumerant_name
from pellucid.spirv.opcodes import Op

DRAWN: Final = 16  # Vertices or fragments.
MOST_INVOCATIONS: Final = 4096  # In a workgroup.
_ZERO: Final = [
    BuiltIn.INSTANCE_INDEX, BuiltIn.INSTANCE_ID, BuiltIn.BASE_VERTEX, BuiltIn.BASE_INSTANCE, BuiltIn.DRAW_INDEX,
    BuiltIn.VIEW_INDEX, BuiltIn.DEVICE_INDEX, BuiltIn.PRIMITIVE_ID, BuiltIn.LAYER, BuiltIn.VIEWPORT_INDEX,
    BuiltIn.SAMPLE_ID, BuiltIn.HELPER_INVOCATION,
]  # fmt: skip


class Scalar(NamedTuple):
    """One scalar of an interface variable. `built_in` is -1 where it has a location."""

    is_flat: bool
    address: int
    type: Type
    built_in: int
    location: int
    component: int
    blend_source: int


class Stage:
    def __init__(self, program: Program, inputs: Inputs) -> None:
        self._program = program
        self._inputs = inputs
        model = program.entry.model
        if model == ExecutionModel.GL_COMPUTE:
            self._shape = _workgroup_shape(program)
        elif model in (ExecutionModel.VERTEX, ExecutionModel.FRAGMENT):
            self._shape = [DRAWN, 1, 1]
        else:
            name = enumerant_name("ExecutionModel", model)
            raise CannotRunError(f"cannot run a {name} shader", advice="Compute, vertex and fragment shaders run.")
        self.size = prod(self._shape)
        if not 0 < self.size <= MOST_INVOCATIONS:
            raise CannotRunError(
                f"cannot run a workgroup of {self.size:,} invocations; {MOST_INVOCATIONS:,} is the most"
            )
        self._input_scalars = list(self._scalars(StorageClass.INPUT))
        self._output_scalars = list(self._scalars(StorageClass.OUTPUT))

    def fill_inputs(self, invocation: Invocation, group: tuple[int, int, int]) -> None:
        built_ins = self._built_ins(invocation.index, group)
        is_fragment = self._program.entry.model == ExecutionModel.FRAGMENT
        for scalar in self._input_scalars:
            if scalar.built_in in built_ins:
                value = built_ins[scalar.built_in]
                number = value[scalar.component % len(value)] if isinstance(value, list) else value
                bits = float_to_bits(number, scalar.type.width) if scalar.type.is_float else number
            else:
                # A quad lies in one primitive, and only floats are interpolated.
                is_flat = is_fragment and (scalar.is_flat or not scalar.type.is_float)
                owner = invocation.index & ~3 if is_flat else invocation.index
                generator = self._inputs.random(scalar.built_in, scalar.location, scalar.component, owner)
                bits = self._inputs.scalar(generator, scalar.type)
            invocation.registers[scalar.address] = bits

    def outputs(self, invocation: Invocation) -> dict[str, Output]:
        found: dict[str, Output] = {}
        for scalar in self._output_scalars:
            name = f"location {scalar.location}" if scalar.built_in < 0 else enumerant_name("BuiltIn", scalar.built_in)
            if scalar.blend_source > 0:
                name += ", index 1"
            found.setdefault(name, {})[scalar.component] = invocation.registers[scalar.address], scalar.type
        return found

    def _scalars(self, storage: int) -> Iterator[Scalar]:
        for variable in self._program.entry.interface:
            if variable.opcode != Op.VARIABLE or variable.type.storage != storage:
                continue
            pointee, address = variable.type.element, self._program.constant(variable)
            location = max(variable.decoration(Decoration.LOCATION), 0)
            source = variable.decoration(Decoration.INDEX)
            parts = [(variable, -1, pointee)]
            if pointee.opcode == Op.TYPE_STRUCT:
                parts = [(pointee, index, member) for index, member in enumerate(pointee.members)]
            for owner, member, part in parts:
                built_in = owner.decoration(Decoration.BUILT_IN, member)
                if owner.annotation(Decoration.LOCATION, member):
                    location = owner.decoration(Decoration.LOCATION, member)
                first = max(owner.decoration(Decoration.COMPONENT, member), 0)
                is_flat = variable.has(Decoration.FLAT) or owner.annotation(Decoration.FLAT, member) is not None
                for row in [list(self._program.leaf_types(part))] if built_in >= 0 else self._rows(part):
                    for component, leaf in enumerate(row, first):
                        place = location if built_in < 0 else -1
                        yield Scalar(is_flat, address, leaf, built_in, place, component, source)
                        address += 1
                    location += 2 if len(row) > 2 and row[0].width == 64 else 1

    def _rows(self, value_type: Type) -> Iterator[list[Type]]:
        """The scalars of each location that a value takes."""
        if value_type.is_aggregate or value_type.opcode == Op.TYPE_MATRIX:
            for member in self._program.members_of(value_type):
                yield from self._rows(member)
        else:
            yield list(self._program.leaf_types(value_type))

    def _built_ins(self, index: int, group: tuple[int, int, int]) -> dict[int, Any]:
        """Those that are left out get seeded values."""
        width, height, _ = self._shape
        local = [index % width, index // width % height, index // (width * height)]
        subgroup_size = self._inputs.subgroup_size
        subgroup, lane = divmod(index, subgroup_size)
        below, everyone = (1 << lane) - 1, (1 << subgroup_size) - 1
        return dict.fromkeys(_ZERO, 0) | {
            BuiltIn.LOCAL_INVOCATION_INDEX: index,
            BuiltIn.LOCAL_INVOCATION_ID: local,
            BuiltIn.GLOBAL_INVOCATION_ID: [at * size + own for at, size, own in zip(group, self._shape, local)],
            BuiltIn.WORKGROUP_ID: list(group),
            BuiltIn.WORKGROUP_SIZE: self._shape,
            BuiltIn.NUM_WORKGROUPS: list(self._inputs.groups),
            BuiltIn.SUBGROUP_SIZE: subgroup_size,
            BuiltIn.NUM_SUBGROUPS: -(-self.size // subgroup_size),
            BuiltIn.SUBGROUP_ID: subgroup,
            BuiltIn.SUBGROUP_LOCAL_INVOCATION_ID: lane,
            BuiltIn.SUBGROUP_EQ_MASK: split_bits(1 << lane, 4, 32),
            BuiltIn.SUBGROUP_LT_MASK: split_bits(below, 4, 32),
            BuiltIn.SUBGROUP_LE_MASK: split_bits(below << 1 | 1, 4, 32),
            BuiltIn.SUBGROUP_GE_MASK: split_bits(everyone & ~below, 4, 32),
            BuiltIn.SUBGROUP_GT_MASK: split_bits(everyone & ~(below << 1 | 1), 4, 32),
            BuiltIn.VERTEX_INDEX: index,
            BuiltIn.VERTEX_ID: index,
            BuiltIn.FRAG_COORD: [*(at + 0.5 for at in pixel_of(index)), 0.5, 1.0],
            BuiltIn.FRONT_FACING: self._inputs.seed & 1,
            BuiltIn.SAMPLE_MASK: 1,
            BuiltIn.SAMPLE_POSITION: 0.5,
        }


def _workgroup_shape(program: Program) -> list[int]:
    for item in program.module.globals:
        if item.opcode != Op.VARIABLE and item.decoration(Decoration.BUILT_IN) == BuiltIn.WORKGROUP_SIZE:
            return list(program.constant(item))
    for mode in program.module.modes:
        function, kind, *sizes = mode.operands
        if function is program.entry.function and kind.number in (
            ExecutionMode.LOCAL_SIZE,
            ExecutionMode.LOCAL_SIZE_ID,
        ):
            return [program.constant(size) for size in sizes]
    raise CannotRunError("the entry point has no workgroup size")

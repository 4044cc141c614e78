"""The scalars by which a stage meets its neighbours: built-ins, variables with a location, and payloads."""

from collections.abc import Iterator
from typing import Final, NamedTuple

from pellucid.execute.program import SHARED_BASE, Program
from pellucid.execute.state import Invocation, Row
from pellucid.ir.module import VERSION_1_4
from pellucid.ir.nodes import Instruction, Type
from pellucid.spirv.enums import BuiltIn, Decoration, ExecutionModel, StorageClass
from pellucid.spirv.grammar import enumerant_name
from pellucid.spirv.opcodes import Op

PAYLOADS: Final = {
    StorageClass.INCOMING_RAY_PAYLOAD_KHR: "ray payload",
    StorageClass.INCOMING_CALLABLE_DATA_KHR: "callable data",
    StorageClass.HIT_ATTRIBUTE_KHR: "hit attributes",
    StorageClass.TASK_PAYLOAD_WORKGROUP_EXT: "task payload",
}
# Where a variable is an array with an element for each vertex, unless it is one of the built-ins below.
_ARRAYED: Final = {
    (ExecutionModel.TESSELLATION_CONTROL, StorageClass.INPUT),
    (ExecutionModel.TESSELLATION_CONTROL, StorageClass.OUTPUT),
    (ExecutionModel.TESSELLATION_EVALUATION, StorageClass.INPUT),
    (ExecutionModel.GEOMETRY, StorageClass.INPUT),
    (ExecutionModel.MESH_EXT, StorageClass.OUTPUT),
    (ExecutionModel.MESH_NV, StorageClass.OUTPUT),
}
_SEEN_OUTSIDE: Final = (Decoration.OFFSET, Decoration.PER_TASK_NV)  # The first is for transform feedback.
_PER_PATCH: Final = (BuiltIn.TESS_LEVEL_OUTER, BuiltIn.TESS_LEVEL_INNER)


class Port(NamedTuple):
    """One scalar. `built_in` is -1 for any other."""

    name: str  # The same in every module that a neighbouring stage could be linked with.
    vertex: int
    component: int
    address: int
    type: Type
    built_in: int = -1
    member: int = -1  # Of its block.
    decorations: frozenset[int] = frozenset()  # Of its variable and its member.
    is_varying: bool = False  # Whether it has a location, and only the neighbouring stage relies on it.

    @property
    def place(self) -> tuple[str, int]:
        return self.name, self.component

    def fits(self, output: "Port") -> bool:
        """Whether the output at its place can feed it."""
        own, other = (
            (each.type.is_float, each.type.width, Decoration.PER_PRIMITIVE_EXT in each.decorations)
            for each in (self, output)
        )
        return own == other

    @property
    def site(self) -> tuple[str, int, int]:
        return self.name, self.vertex, self.component

    def read(self, invocation: Invocation) -> int:
        memory = invocation.device.shared if self.address >= SHARED_BASE else invocation.registers
        bits: int = memory[self.address % SHARED_BASE]
        return bits

    def write(self, invocation: Invocation, bits: int) -> None:
        memory = invocation.device.shared if self.address >= SHARED_BASE else invocation.registers
        memory[self.address % SHARED_BASE] = bits


def stage_variables(program: Program, storage: int) -> list[Instruction]:
    """Before version 1.4, an entry point lists only its inputs and outputs."""
    is_listed = storage not in PAYLOADS or program.module.version >= VERSION_1_4
    variables = program.entry.interface if is_listed else program.module.variables()
    return [each for each in variables if each.opcode == Op.VARIABLE and each.type.storage == storage]


def ports_of(program: Program, storage: int) -> list[Port]:
    return [port for variable in stage_variables(program, storage) for port in ports_in(program, variable)]


def ports_in(program: Program, variable: Instruction) -> Iterator[Port]:
    pointee, address, storage = variable.type.element, program.constant(variable), variable.type.storage
    if storage in PAYLOADS:
        for index, leaf in enumerate(program.leaf_types(pointee)):
            yield Port(PAYLOADS[storage], 0, index, address + index, leaf)
    elif _is_arrayed(program, variable):
        size, ports = program.size_of(pointee.element), list(_ports(program, variable, pointee.element, address))
        for vertex in range(program.count_of(pointee)):
            yield from (port._replace(vertex=vertex, address=port.address + vertex * size) for port in ports)
    else:
        yield from _ports(program, variable, pointee, address)


def read_row(ports: list[Port], invocation: Invocation) -> Row:
    floats, row = invocation.device.program.floats, Row()
    for port in ports:
        bits = port.read(invocation)
        if floats.narrows and Decoration.RELAXED_PRECISION in port.decorations:
            bits = floats.cutter(port.type, 0)(bits)
        row.setdefault(port.name, {})[port.component] = bits, port.type
    return row


def _is_arrayed(program: Program, variable: Instruction) -> bool:
    pointee = variable.type.element
    if pointee.opcode != Op.TYPE_ARRAY or variable.has(Decoration.PER_VERTEX_KHR):
        return pointee.opcode == Op.TYPE_ARRAY
    is_per_patch = variable.has(Decoration.PATCH) or Decoration.PATCH in pointee.element.decoration_kinds()
    is_per_patch = is_per_patch or variable.decoration(Decoration.BUILT_IN) in _PER_PATCH
    return (program.entry.model, variable.type.storage) in _ARRAYED and not is_per_patch


def _ports(program: Program, variable: Instruction, whole: Type, address: int) -> Iterator[Port]:
    location = max(variable.decoration(Decoration.LOCATION), 0)
    suffix = ", index 1" if variable.decoration(Decoration.INDEX) > 0 else ""
    parts: list[tuple[Instruction, int, Type]] = [(variable, -1, whole)]
    if whole.opcode == Op.TYPE_STRUCT:
        parts = [(whole, index, member) for index, member in enumerate(whole.members)]
    for owner, member, part in parts:
        built_in = owner.decoration(Decoration.BUILT_IN, member)
        if owner.annotation(Decoration.LOCATION, member):
            location = owner.decoration(Decoration.LOCATION, member)
        first = max(owner.decoration(Decoration.COMPONENT, member), 0)
        kinds = frozenset(
            each.kind
            for each in (variable.annotations or []) + (owner.annotations or [])
            if each.member in (-1, member)
        )
        is_patch, is_varying = Decoration.PATCH in kinds, built_in < 0 and kinds.isdisjoint(_SEEN_OUTSIDE)
        for row in [list(program.leaf_types(part))] if built_in >= 0 else _locations(program, part):
            name = f"{'patch ' * is_patch}location {location}{suffix}"
            for component, leaf in enumerate(row, first):
                own_name = name if built_in < 0 else enumerant_name("BuiltIn", built_in)
                yield Port(own_name, 0, component, address, leaf, built_in, member, kinds, is_varying)
                address += 1
            location += 2 if len(row) > 2 and row[0].width == 64 else 1


def _locations(program: Program, value_type: Type) -> Iterator[list[Type]]:
    """The scalars of each location that a value takes."""
    if value_type.is_aggregate or value_type.opcode == Op.TYPE_MATRIX:
        for member in program.members_of(value_type):
            yield from _locations(program, member)
    else:
        yield list(program.leaf_types(value_type))

"""Instructions by which an invocation deals with the pipeline around it.

A shader runs alone. What it hands to another one is an event, and what comes back is seeded.
"""

from collections.abc import Callable
from operator import itemgetter
from typing import Any, Final

from pellucid.execute.accesses import READS, Accessor
from pellucid.execute.arithmetic import componentwise
from pellucid.execute.descriptors import uniformity_check
from pellucid.execute.ports import ports_of, read_row
from pellucid.execute.program import Program, Registers, Step
from pellucid.execute.state import Event, Invocation, Use
from pellucid.execute.undefined import is_defined, scalars_of, spoiled, taint_of
from pellucid.ir.nodes import Instruction, Type
from pellucid.spirv.enums import BuiltIn, Decoration, StorageClass
from pellucid.spirv.grammar import opcode_name
from pellucid.spirv.opcodes import Glsl, Op

Compiler = Callable[[Program, Instruction], Step]
Scalars = list[tuple[int, Type]]

# The older instructions name their payload by its location.
_PAYLOAD_STORAGE: Final = {
    Op.TRACE_NV: StorageClass.RAY_PAYLOAD_KHR, Op.EXECUTE_CALLABLE_NV: StorageClass.CALLABLE_DATA_KHR
}  # fmt: skip


def announcer(
    program: Program, instruction: Instruction, operands: list[Instruction], what: str = ""
) -> Callable[[Registers, Scalars], None]:
    """Makes an event of an instruction, from the values of these operands and any further scalars."""
    what = what or f"runs {opcode_name(instruction.opcode)}"
    scenes = [each for each in operands if each.type.opcode == Op.TYPE_ACCELERATION_STRUCTURE_KHR]
    numbers = [(program.slot(each), list(program.leaf_types(each.type))) for each in operands if each not in scenes]
    name_scene = scene_namer(program, instruction, scenes[0]) if scenes else None

    def announce(registers: Registers, more: Scalars) -> None:
        values = [pair for slot, types in numbers for pair in zip(scalars_of(registers[slot]), types)]
        text = f"{what} on {name_scene(registers)}" if name_scene else what
        registers[0].announce(Event(text, values + more, instruction))

    return announce


def scene_namer(program: Program, instruction: Instruction, scene: Instruction) -> Callable[[Registers], str]:
    """An acceleration structure is a handle, or an address with a bit above it."""
    slot, check_uniformity = program.slot(scene), uniformity_check(program, instruction, scene)

    def name(registers: Registers) -> str:
        invocation, handle = registers[0], registers[slot]
        if handle <= 0:
            invocation.misbehave(instruction, "uses an undefined acceleration structure", taint_of(handle))
        if not 0 < handle <= len(program.resources):
            return f"the scene at {max(handle, 0) % (1 << 64):#x}"
        binding = program.resources[handle - 1][0]
        invocation.use(Use(binding, READS, 0), instruction)
        if handle in program.in_arrays:
            check_uniformity(invocation, handle)
        return f"scene {binding}"

    return name


def _scene_at_address(program: Program, instruction: Instruction) -> Step:
    result, source = program.slot(instruction), program.slot(instruction.operands[0])

    def step(registers: Registers) -> None:
        words = list(scalars_of(registers[source]))
        address = sum(word << 32 * index for index, word in enumerate(words))
        registers[result] = address | 1 << 64 if is_defined(words) else ~taint_of(words)

    return step


def _event(program: Program, instruction: Instruction) -> Step:
    """A task shader's payload is among its outputs."""
    announce = announcer(program, instruction, [each for each in instruction.operands if not each.type.is_pointer])
    return lambda registers: announce(registers, [])


def _emit_vertex(program: Program, instruction: Instruction) -> Step:
    announce, ports = _event(program, instruction), ports_of(program, StorageClass.OUTPUT)
    taint = program.taint(instruction)

    def step(registers: Registers) -> None:
        invocation = registers[0]
        announce(registers)
        invocation.device.add_output(invocation.number, read_row(ports, invocation))
        for port in ports:
            registers[port.address] = spoiled(registers[port.address], taint)

    return step


def _answer(invocation: Invocation, component: int, scalar: Type) -> int:
    """A scalar that another shader gives back. It differs from one event to the next."""
    turn = len(invocation.device.events.get(invocation.number, ()))
    return invocation.device.inputs.port(("answer", 0, component), (invocation.number, turn), scalar)


def _call_shader(program: Program, instruction: Instruction) -> Step:
    *operands, payload = instruction.operands
    if storage := _PAYLOAD_STORAGE.get(instruction.opcode):
        candidates = [each for each in program.module.variables() if each.type.storage == storage]
        named = [each for each in candidates if each.decoration(Decoration.LOCATION) == program.constant(payload)]
        if not named:
            raise program.refuse(instruction, "with a payload that is not there")
        payload = named[0]
    announce, accessor = announcer(program, instruction, operands), Accessor(program, instruction, payload)
    load, store, types = accessor.loader(), accessor.storer(), list(program.leaf_types(payload.type.element))

    def step(registers: Registers) -> None:
        announce(registers, list(zip(scalars_of(load(registers)), types)))
        answers = (_answer(registers[0], component, scalar) for component, scalar in enumerate(types))
        store(registers, program.assemble(payload.type.element, answers))

    return step


def _report_intersection(program: Program, instruction: Instruction) -> Step:
    announce, attributes = (
        announcer(program, instruction, instruction.operands),
        ports_of(program, StorageClass.HIT_ATTRIBUTE_KHR),
    )
    result, distance = program.slot(instruction), program.slot(instruction.operands[0])
    limits = _addresses_of(program, BuiltIn.RAY_TMAX_KHR)

    def step(registers: Registers) -> None:
        announce(registers, [(registers[port.address], port.type) for port in attributes])
        registers[result] = _answer(registers[0], -1, instruction.type)
        for address in limits if registers[result] else ():
            registers[address] = registers[distance]

    return step


def _addresses_of(program: Program, built_in: int) -> list[int]:
    return [port.address for port in ports_of(program, StorageClass.INPUT) if port.built_in == built_in]


def _discard(program: Program, instruction: Instruction) -> Step:
    flags = _addresses_of(program, BuiltIn.HELPER_INVOCATION)

    def step(registers: Registers) -> None:
        registers[0].is_discarded = True
        for address in flags:
            registers[address] = 1

    return step


def _is_helper(program: Program, instruction: Instruction) -> Step:
    result = program.slot(instruction)
    return lambda registers: registers.__setitem__(result, int(registers[0].is_discarded))


def _interpolate(program: Program, instruction: Instruction) -> Step:
    """Every input is taken to grow in proportion to itself, at a seeded rate across the pixel."""
    pointer, *rest = instruction.operands
    result, load, value_type = (
        program.slot(instruction),
        _interpolant(program, instruction, pointer),
        instruction.type,
    )
    slots, scalar = [program.slot(each) for each in rest], value_type.scalar
    scale = componentwise(program, Op.VECTOR_TIMES_SCALAR, value_type, [value_type, scalar])

    def step(registers: Registers) -> None:
        where: list[Any] = [registers[slot] for slot in slots]
        inputs = registers[0].device.inputs
        factor = (
            inputs.scalar(inputs.random(instruction.opcode, where), scalar) if is_defined(where) else ~taint_of(where)
        )
        registers[result] = scale(load(registers), factor)

    return step


def _interpolant(program: Program, instruction: Instruction, operand: Instruction) -> Callable[[Registers], Any]:
    """Before legalization, HLSL gives the value in place of the pointer."""
    return (
        Accessor(program, instruction, operand).loader()
        if operand.type.is_pointer
        else itemgetter(program.slot(operand))
    )


def printing(program: Program, instruction: Instruction) -> Step | None:
    """The step of a non-semantic instruction: none, unless it prints."""
    if instruction.operands[0].operands[0].name != "NonSemantic.DebugPrintf":
        return None
    text, *values = instruction.operands[2:]
    announce = announcer(program, instruction, values, f"runs DebugPrintf with {text.operands[0].name!r}")
    return lambda registers: announce(registers, [])


def _clock(program: Program, instruction: Instruction) -> Step:
    """It stands still, since no count of steps would be the same in two modules."""
    result, time = program.slot(instruction), program.filled(instruction.type, 1)
    return lambda registers: registers.__setitem__(result, time)


COMPILERS: Final[dict[int, Compiler]] = {
    Op.DEMOTE_TO_HELPER_INVOCATION: _discard,
    Op.IS_HELPER_INVOCATION_EXT: _is_helper,
    Op.REPORT_INTERSECTION_KHR: _report_intersection,
    Op.CONVERT_U_TO_ACCELERATION_STRUCTURE_KHR: _scene_at_address,
    Op.READ_CLOCK_KHR: _clock,
    **dict.fromkeys([Op.EMIT_VERTEX, Op.EMIT_STREAM_VERTEX], _emit_vertex),
    **dict.fromkeys([Op.END_PRIMITIVE, Op.END_STREAM_PRIMITIVE, Op.SET_MESH_OUTPUTS_EXT], _event),
    **dict.fromkeys([Op.IGNORE_INTERSECTION_NV, Op.TERMINATE_RAY_NV, Op.WRITE_PACKED_PRIMITIVE_INDICES4X8_NV], _event),
    **dict.fromkeys([Op.REORDER_THREAD_WITH_HINT_NV, Op.REORDER_THREAD_WITH_HINT_EXT], _event),
    **dict.fromkeys(
        [Op.TRACE_RAY_KHR, Op.TRACE_RAY_MOTION_NV, Op.EXECUTE_CALLABLE_KHR, *_PAYLOAD_STORAGE], _call_shader
    ),
    **dict.fromkeys(
        [Glsl.INTERPOLATE_AT_CENTROID, Glsl.INTERPOLATE_AT_SAMPLE, Glsl.INTERPOLATE_AT_OFFSET], _interpolate
    ),
}
# Terminators after which the invocation is over.
ENDINGS: Final[dict[int, Compiler]] = {
    **dict.fromkeys([Op.KILL, Op.TERMINATE_INVOCATION], _discard),
    **dict.fromkeys([Op.IGNORE_INTERSECTION_KHR, Op.TERMINATE_RAY_KHR, Op.EMIT_MESH_TASKS_EXT], _event),
}

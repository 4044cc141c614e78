"""Runs a dispatch or a draw: makes the invocations and takes turns among them."""

from collections.abc import Callable
from itertools import product

from pellucid.errors import UnsupportedError
from pellucid.execute.control import Code
from pellucid.execute.inputs import Inputs
from pellucid.execute.interface import Stage
from pellucid.execute.program import refusing_nonsense
from pellucid.execute.state import Device, Invocation, Segment, Watcher
from pellucid.spirv.enums import ExecutionModel


class StepLimitError(UnsupportedError):
    """The shader did not finish in the steps allowed."""


def run(code: Code, inputs: Inputs, watch: Callable[[Invocation], Watcher | None] | None = None) -> Device:
    """`watch` may return a watcher for each invocation."""
    with refusing_nonsense():
        return _run(code, inputs, watch)


def _run(code: Code, inputs: Inputs, watch: Callable[[Invocation], Watcher | None] | None) -> Device:
    program = code.program
    device, stage = Device(program, inputs), Stage(program, inputs)
    is_compute = program.entry.model == ExecutionModel.GL_COMPUTE
    for z, y, x in product(*map(range, reversed(inputs.groups if is_compute else (1, 1, 1)))):
        device.shared = program.shared.copy()
        invocations = [Invocation(device, index, code.start_of(program.entry.function)) for index in range(stage.size)]
        for invocation in invocations:
            stage.fill_inputs(invocation, (x, y, z))
            invocation.watcher = watch(invocation) if watch else None
        device.invocations += stage.size
        _run_workgroup(code, invocations, inputs.subgroup_size)
        if not is_compute:
            device.outputs = [None if each.is_discarded else stage.outputs(each) for each in invocations]
    return device


def _run_workgroup(code: Code, invocations: list[Invocation], subgroup_size: int) -> None:
    """Each subgroup in turn runs until it ends or all of it waits at a barrier."""
    subgroups = [invocations[start : start + subgroup_size] for start in range(0, len(invocations), subgroup_size)]
    while any(invocation.segment for invocation in invocations):
        for subgroup in subgroups:
            ready = [invocation for invocation in subgroup if invocation.segment]
            while ready:
                segment = ready[0].segment
                if segment and segment.meeting:
                    segment.meeting([invocation.registers for invocation in ready])
                for invocation in ready:
                    _advance(invocation)
                ready = _hindmost(code, subgroup)


def _hindmost(code: Code, subgroup: list[Invocation]) -> list[Invocation]:
    """Those that wait earliest in the program. Letting them go first brings a subgroup together as soon as can be."""
    waiting: dict[tuple[int, ...], list[Invocation]] = {}
    for invocation in subgroup:
        segment = invocation.segment
        if segment and not code.is_barrier(segment.first):
            waiting.setdefault(code.progress(invocation, segment), []).append(invocation)
    return waiting[min(waiting)] if waiting else []


def _advance(invocation: Invocation) -> None:
    device, registers, watcher = invocation.device, invocation.registers, invocation.watcher
    segment = invocation.segment
    steps, limit = device.steps, device.inputs.step_limit
    while segment:
        if watcher:
            watcher.run(segment, registers)
        else:
            for step in segment.steps:
                step(registers)
        steps += len(segment.instructions)
        if steps > limit:
            raise _out_of_steps(device, segment)
        segment = segment.leave(registers)
        if segment and segment.waits:
            break
    invocation.segment, device.steps = segment, steps


def _out_of_steps(device: Device, segment: Segment) -> StepLimitError:
    program = device.program
    located = [instruction for instruction, _ in segment.instructions if program.locations.line_of(instruction)]
    return StepLimitError(
        f"the shader did not finish in {device.inputs.step_limit:,} steps",
        f"stopped {program.place_of(located[0] if located else segment.first)}",
        "If the loop does end, raise --max-steps. If seeded inputs make it endless, give real ones with --buffer.",
    )

"""Runs a dispatch or a draw: makes the invocations and takes turns among them."""

from collections.abc import Callable, Collection, Iterator

from pellucid.errors import UnsupportedError
from pellucid.execute.control import Code
from pellucid.execute.inputs import Inputs
from pellucid.execute.interface import Stage
from pellucid.execute.program import refusing_nonsense
from pellucid.execute.state import Deed, Device, Invocation, Segment, Watcher
from pellucid.execute.subgroups import BALLOT_READERS, ON_QUADS
from pellucid.execute.undefined import spoiled
from pellucid.execute.verdict import CHANGED_CONVERGENCE
from pellucid.ir.nodes import NO_TYPE, Instruction
from pellucid.spirv.opcodes import Op

Watch = Callable[[Invocation], Watcher | None]


class StepLimitError(UnsupportedError):
    """The shader did not finish in the steps allowed. `device` holds the run as far as it got."""

    device: Device


def run(
    code: Code,
    inputs: Inputs,
    watch: Watch | None = None,
    *,
    is_reference: bool = False,
    excused: Collection[int] = (),
    earlier: Device | None = None,
) -> Device:
    """`watch` may return a watcher for each invocation. `Device` explains the others."""
    device = Device(code.program, inputs, is_reference, excused)
    device.earlier = earlier
    # Without meetings, each invocation runs undisturbed from barrier to barrier, in any module. A race then ends alike.
    device.spoils_races = is_reference and code.has_meetings
    for _ in proceed(code, device, watch):
        pass
    return device


def proceed(code: Code, device: Device, watch: Watch | None) -> Iterator[Invocation]:
    """A run that can rest: wherever a watcher does, and after each turn. It yields the invocation whose turn it is."""
    device.probes = code.probes
    invocation: Invocation | None = None

    def place() -> str:
        return (
            f"soon after the code {code.program.place_of(invocation.segment.first)}"
            if invocation and invocation.segment
            else ""
        )

    try:
        with refusing_nonsense(place):
            for invocation in _turns(code, device, watch):
                device.turns += 1
                yield from _advance(invocation)
    finally:
        if device.inputs.progress:
            device.inputs.progress(0, 0, 0)  # Nothing is left to run.
    device.is_finished = True


def _turns(code: Code, device: Device, watch: Watch | None) -> Iterator[Invocation]:
    """The invocation to run next. The caller takes it to its end, or to the next segment that waits."""
    stage, start = Stage(code.program, device.inputs, device.earlier), code.start_of(code.program.entry.function)
    progress, ended = device.inputs.progress, 0
    for group in stage.groups_in_order():
        team = device.start_team()
        invocations = [Invocation(device, *each, start, team) for each in enumerate(stage.numbers_in(group))]
        stage.start(invocations, group)
        members = [each for each in invocations if each.number < stage.total]
        for invocation in members:
            invocation.watcher = watch(invocation) if watch else None
        device.invocations += len(members)
        for invocation in _take_turns(code, invocations, device.inputs.subgroup_size, stage.leader):
            yield invocation
            if progress:
                ended += invocation.segment is None and invocation.number < stage.total
                progress(ended, stage.total, device.steps)
        stage.finish(members)


def _take_turns(code: Code, invocations: list[Invocation], subgroup_size: int, leader: int) -> Iterator[Invocation]:
    """Each subgroup in turn runs until it ends or all of it waits at a barrier."""
    subgroups = [invocations[start : start + subgroup_size] for start in range(0, len(invocations), subgroup_size)]
    subgroups.sort(key=lambda subgroup: all(each.number != leader for each in subgroup))
    while any(invocation.segment for invocation in invocations):
        for subgroup in subgroups:
            ready = [invocation for invocation in subgroup if invocation.segment]
            while ready:
                segment = ready[0].segment
                if segment and segment.waits and not code.is_barrier(segment.first):
                    _meet(segment, ready, subgroup)
                yield from sorted(ready, key=lambda each: each.number != leader) if leader else ready
                ready = _hindmost(code, subgroup)
        _pass_barrier(invocations)


def _hindmost(code: Code, subgroup: list[Invocation]) -> list[Invocation]:
    """Those that wait earliest in the program. Letting them go first brings a subgroup together as soon as can be."""
    waiting: dict[tuple[int, ...], list[Invocation]] = {}
    for invocation in subgroup:
        segment = invocation.segment
        if segment and not code.is_barrier(segment.first):
            waiting.setdefault(invocation.progress(segment.first), []).append(invocation)
    return waiting[min(waiting)] if waiting else []


def _meet(segment: Segment, active: list[Invocation], subgroup: list[Invocation]) -> None:
    instruction, device = segment.first, active[0].device
    if segment.meeting:
        segment.meeting([invocation.registers for invocation in active])
    if instruction.opcode == Op.CONTROL_BARRIER:
        time = device.tick()
        for invocation in active:
            invocation.agent.met = time
    if instruction.opcode in ON_QUADS:
        for start in range(0, len(subgroup), 4):
            quad = subgroup[start : start + 4]
            present = [invocation for invocation in quad if invocation in active]
            # A derivative that gains lanes only gets better defined.
            _note_lanes(instruction, "takes a derivative" if len(present) < len(quad) else "", present, quad)
    elif instruction.opcode not in BALLOT_READERS:
        _note_lanes(instruction, "runs a group operation", active, subgroup)


def _note_lanes(instruction: Instruction, action: str, active: list[Invocation], peers: list[Invocation]) -> None:
    """After undefined behaviour in one of the peers, nobody knows who takes part."""
    if not active or any(peer.is_excused for peer in peers):
        return
    if action:
        numbers = tuple(invocation.number for invocation in active)
        active[0].note(Deed(CHANGED_CONVERGENCE, action, numbers), instruction)
    if (taint := max(peer.taint for peer in peers)) and instruction.type is not NO_TYPE:
        slot = active[0].device.program.slots[instruction]
        for invocation in active:
            if invocation.registers[slot] is not None:
                invocation.registers[slot] = spoiled(invocation.registers[slot], taint)


def _pass_barrier(invocations: list[Invocation]) -> None:
    waiting = [(invocation, invocation.segment.first) for invocation in invocations if invocation.segment]
    if not waiting:
        return
    first, barrier = waiting[0]
    first.agent.team.met = first.device.tick()
    if any(invocation.is_excused for invocation in invocations):
        return
    if len(waiting) < len(invocations):
        first.note(Deed(CHANGED_CONVERGENCE, "waits at a barrier for invocations that have ended"), barrier)
    if any(at is not barrier or each.calls != first.calls for each, at in waiting):
        first.note(Deed(CHANGED_CONVERGENCE, "has invocations of one workgroup wait at different barriers"), barrier)


def _advance(invocation: Invocation) -> Iterator[Invocation]:
    device, registers, watcher = invocation.device, invocation.registers, invocation.watcher
    segment, reached = invocation.segment, device.reached
    number = invocation.number
    steps = before = device.steps
    limit = min(device.inputs.step_limit, steps + device.inputs.invocation_limit - invocation.steps)
    while segment:
        if watcher:
            device.steps = steps
            for _ in watcher.run(segment, registers):
                yield invocation
        else:
            for step in segment.steps:
                step(registers)
        if not invocation.taint:
            reached[segment.first] = number
        steps += len(segment.instructions)
        if steps > limit:
            device.steps = steps
            raise _out_of_steps(invocation, segment)
        segment = invocation.segment = segment.leave(registers)
        if segment and segment.waits:
            break
    device.steps = steps
    invocation.steps += steps - before
    yield invocation


def _out_of_steps(invocation: Invocation, segment: Segment) -> StepLimitError:
    device, program = invocation.device, invocation.device.program
    loops = {each.parent.loop for each in (segment.first, *[call for call, _ in invocation.calls])} - {None}
    blocks = [first.parent for first in device.reached if first.parent.loop in loops]
    device.endless_branches = [block.terminator for block in blocks if len(block.successors) > 1]
    located = [instruction for instruction, _ in segment.instructions if program.locations.line_of(instruction)]
    subject, limit = "the shader", device.inputs.step_limit
    if device.steps <= limit:
        subject, limit = f"invocation {invocation.number}", device.inputs.invocation_limit
    error = StepLimitError(
        f"{subject} did not finish in {limit:,} steps",
        f"stopped {program.place_of(located[0] if located else segment.first)}",
        "If the loop does end, raise --max-steps. If seeded inputs make it endless, give real ones with --set.",
    )
    error.device = device
    return error

"""Compares what two runs did on the way to their results: misdeeds, uses of memory, and events."""

from collections.abc import Iterator
from itertools import zip_longest

from pellucid.execute.accesses import UPDATES
from pellucid.execute.intents import Intent
from pellucid.execute.program import ADDRESSED, Binding
from pellucid.execute.results import Pair
from pellucid.execute.state import UNDEFINED_BRANCH, Device, Event, Use, Witness
from pellucid.execute.verdict import CHANGED_CONVERGENCE, CHANGED_EFFECTS, LOST_PRECISION, UNDEFINED_BEHAVIOUR, Fault
from pellucid.spirv.grammar import opcode_name
from pellucid.spirv.kinds import is_barrier
from pellucid.spirv.opcodes import Op

_INTERLOCKS = (Op.BEGIN_INVOCATION_INTERLOCK_EXT, Op.END_INVOCATION_INTERLOCK_EXT)


def new_deeds(original: Device, other: Device) -> Iterator[Fault]:
    """A branch on an undefined value is judged by where its two ways lead."""
    for deed, witness in other.deeds.items():
        if deed.what != UNDEFINED_BRANCH and deed not in original.deeds:
            lanes = f" with only invocations {_runs(deed.who)}" if deed.kind == CHANGED_CONVERGENCE and deed.who else ""
            yield _fault(other, deed.kind, deed.what, lanes, witness)


def new_descriptors(original: Device, other: Device) -> Iterator[Fault]:
    """What the original leaves alone need not be bound."""
    touched = {use.memory for use in original.uses}
    for use, witness in other.uses.items():
        if use.memory not in touched and (use.memory.set >= 0 or use.memory.set == ADDRESSED):
            yield _fault(other, UNDEFINED_BEHAVIOUR, f"{use.action} {_name(use.memory)}", "", witness)


def weaker_accesses(original: Device, other: Device, changes_model: bool) -> Iterator[Fault]:
    """Two memory models spell their demands differently. Between them, a plain access that had one must keep one."""

    def demands_of(use: Use) -> int:
        return int(use.demands != 0 and use.action != UPDATES) if changes_model else use.demands

    demanded: dict[tuple[Binding, str], list[int]] = {}
    for use in original.uses:
        demanded.setdefault((use.memory, use.action), []).append(demands_of(use))
    for use, witness in other.uses.items():
        if all(demands & ~demands_of(use) for demands in demanded.get((use.memory, use.action), [0])):
            what = f"{use.action} {_name(use.memory)} with less coherence, a narrower scope or a weaker order"
            yield _fault(other, CHANGED_EFFECTS, what, "", witness)


def loosened_arithmetic(original: Device, other: Device) -> Iterator[Fault]:
    """An instruction that is not precise, and computed nothing but what only the original did, and did precisely."""

    def computed(run: Device, precisely: bool) -> set[int]:
        return set().union(*[own for (_, is_precise), own in run.arithmetic.items() if is_precise == precisely])

    owed = computed(original, True) - computed(original, False) - computed(other, True)
    for (instruction, is_precise), own in other.arithmetic.items():
        if not is_precise and own <= owed:
            what = f"lets a device fuse its {opcode_name(instruction.opcode)}"
            yield _fault(other, LOST_PRECISION, what, "", Witness(instruction, 0))


def event_pairs(original: Device, other: Device, intent: Intent) -> Iterator[Pair | Fault]:
    """The operands of each event that both have, and a fault where an invocation's events part ways."""
    ignored = _INTERLOCKS * intent.places_interlocks + (Op.EXT_INST,) * intent.strips_prints
    # Memory that only the other module takes for volatile comes to no harm by it.
    watched = {"", *(each.memory for events in original.events.values() for each in events)}
    for number in sorted((original.events.keys() | other.events.keys()) - original.lost.keys()):
        first, second = (
            [
                each
                for each in run.events.get(number, [])
                if each.instruction.opcode not in ignored and each.memory in watched
            ]
            for run in (original, other)
        )
        for count, (expected, actual) in enumerate(zip_longest(first, second), 1):
            if expected is None or actual is None or expected.what != actual.what:
                yield _parting(original, other, number, count, expected, actual)
                break
            if intent.changes_memory_model and is_barrier(expected.instruction.opcode):
                continue
            line = original.program.locations.line_of(expected.instruction)
            for index, ((wanted, scalar), (found, _)) in enumerate(zip(expected.values, actual.values)):
                yield Pair(f"where the shader {expected.what}", f", value {index}", scalar, wanted, found, line, number)


def _parting(
    original: Device, other: Device, number: int, count: int, expected: Event | None, actual: Event | None
) -> Fault:
    wanted, found = (event.what if event else "does nothing more" for event in (expected, actual))
    run, event = (original, expected) if expected else (other, actual)
    line = run.program.locations.line_of(event.instruction) if event else None
    message = f"as its effect number {count}, the optimized module {found}, but the original {wanted}"
    return Fault(CHANGED_EFFECTS, message, line, "the order of effects", wanted, found, invocation=number)


def _fault(other: Device, kind: str, what: str, more: str, witness: Witness) -> Fault:
    line = other.program.locations.line_of(witness.instruction)
    place = "" if line else f" {other.program.place_of(witness.instruction)}"
    message = f"the optimized module {what}{more}{place}, but the original does not{witness.detail}"
    return Fault(kind, message, line, what, invocation=witness.invocation)


def _name(memory: Binding) -> str:
    return memory.describe("the buffer at" if memory.set == ADDRESSED else "descriptor")


def _runs(numbers: tuple[int, ...]) -> str:
    """Such as `0-3, 8`."""
    starts = [number for number in numbers if number - 1 not in numbers]
    ends = [number for number in numbers if number + 1 not in numbers]
    return ", ".join(str(start) if start == end else f"{start}-{end}" for start, end in zip(starts, ends))

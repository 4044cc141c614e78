"""Judges what passes between two stages. Varyings may move or go there, so none is compared by its location."""

from collections.abc import Iterator

from pellucid.execute.agreement import Rounding, agrees
from pellucid.execute.feeding import PRIMITIVES, Feed
from pellucid.execute.ports import Port, ports_in, ports_of
from pellucid.execute.state import Device
from pellucid.execute.verdict import AS_EXECUTED, CHANGED_INTERFACE, IN_FILE_ORDER, WRONG_VALUE, Fault
from pellucid.spirv.enums import Decoration, StorageClass

Column = tuple[int, ...]  # One component, at every vertex.


def seam_faults(original: Device, other: Device, rounding: Rounding) -> Iterator[Fault]:
    """Both are runs of a stage that is fed."""
    if original.earlier is None or other.earlier is None:
        return
    if not any(_misfits(original, original.earlier)):
        for port in _misfits(other, other.earlier):
            subject = f"input {port.name}"
            message = f"{subject}, component {port.component}, has no output like it in the stage before"
            yield Fault(CHANGED_INTERFACE, message, subject=subject)
    owed = _columns(original.earlier, True).keys() - _columns(original.earlier, False).keys()
    for column, port in _columns(other.earlier, False).items():
        if column in owed and len(set(column)) > 1:
            subject = f"output {port.name} of the stage before"
            yield Fault(CHANGED_INTERFACE, f"{subject} has lost Invariant", subject=subject)
    yield from _misleading_inputs(original, other, (Feed(original.earlier), Feed(other.earlier)), rounding)


def _misfits(device: Device, earlier: Device) -> Iterator[Port]:
    outputs = {port.place: port for port in ports_of(earlier.program, StorageClass.OUTPUT)}
    for port in ports_of(device.program, StorageClass.INPUT):
        if port.is_varying and not (port.place in outputs and port.fits(outputs[port.place])):
            yield port


def _columns(device: Device, are_invariant: bool) -> dict[Column, Port]:
    """What each varying holds. Its values are all that tells where it has moved."""
    rows = [row or {} for row in device.outputs]
    return {
        tuple(
            max(row[port.name][port.component][0], -1) for row in rows if port.component in row.get(port.name, ())
        ): port
        for port in ports_of(device.program, StorageClass.OUTPUT)
        if port.is_varying and not port.vertex and (Decoration.INVARIANT in port.decorations) == are_invariant
    }


def _misleading_inputs(
    original: Device, other: Device, feeds: tuple[Feed, Feed], rounding: Rounding
) -> Iterator[Fault]:
    """A debugger shows an input from its memory, whether or not the code reads all of it."""
    truths = {variable.identity: memory for variable, memory in original.program.locations.globals}
    for variable, memory in other.program.locations.globals:
        truth = truths.get(variable.identity)
        if truth is None or not memory.type.storage == truth.type.storage == StorageClass.INPUT:
            continue
        for ports in zip(ports_in(original.program, truth), ports_in(other.program, memory)):
            width = ports[0].type.width * ports[0].type.is_float
            for primitive in range(PRIMITIVES) if ports[0].is_varying and not ports[0].vertex else ():
                expected, actual = (feed.at_vertex(port, primitive, 0) for feed, port in zip(feeds, ports))
                if not agrees(expected, actual, width, rounding):
                    name = variable.identity.name
                    message = f"the input `{name}` shows another value than in the original"
                    yield Fault(WRONG_VALUE, message, subject=name, models=[AS_EXECUTED, IN_FILE_ORDER])
                    break

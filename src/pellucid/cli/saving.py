"""`--save`: writes the buffers, images and stage outputs of a run to files."""

from collections.abc import Iterator
from typing import NamedTuple

from pellucid.cli.assigning import BUFFERS, IMAGES, find_resource, resource_names
from pellucid.cli.files import write_outputs
from pellucid.cli.input_values import Assignment
from pellucid.execute.inputs import Inputs
from pellucid.execute.interface import Stage
from pellucid.execute.names import Directory
from pellucid.execute.ports import Port, ports_in, stage_variables
from pellucid.execute.presentation import counted
from pellucid.execute.program import Program
from pellucid.execute.state import Device, Row
from pellucid.execute.textures import ImageShape
from pellucid.execute.undefined import UNDEFINED, scalars_of
from pellucid.spirv.enums import Decoration, StorageClass

_OTHER_PICTURES = (".jpg", ".jpeg", ".bmp", ".tga", ".gif", ".tif", ".tiff", ".exr", ".hdr", ".webp")


class Saving(NamedTuple):
    path: str
    resource: int = 0  # Its number.
    ports: list[Port] = []  # Or else those of a stage output.


def saving(text: str) -> tuple[str, str]:
    """The name is empty for the one obvious thing."""
    name, equals, path = text.partition("=")
    return (name, path) if equals else ("", text)


def plan_saving(program: Program, inputs: Inputs, name: str, path: str) -> Saving:
    """Refuses before the run, which may be long."""
    given, stage = Assignment(name, path, "--save"), Stage(program, inputs)
    is_picture = path.lower().endswith(".png")
    if not path or path.lower().endswith(_OTHER_PICTURES):
        raise given.refusal(f"cannot write `{path}`", "Name a .png, .npy or .npz file, or any other for raw bytes.")
    found = _named(program, stage, given) if name else _obvious(program, stage, given, is_picture)
    if is_picture and found.resource and program.resources[found.resource - 1][1].opcode in BUFFERS:
        raise given.refusal(f"`{name}` is a buffer, which has no size as a picture", "Save it as .npy.")
    if is_picture and found.ports and not (stage.extent and not stage.is_dispatched and len(found.ports) <= 4):
        raise given.refusal("only an image, or a colour from a fragment shader, makes a picture", "Save it as .npy.")
    return found


def _named(program: Program, stage: Stage, given: Assignment) -> Saving:
    name, path = given.name, given.value
    if ports := [port for port in stage.output_ports if port.name in (name, f"location {name}")]:
        return Saving(path, ports=ports)
    if number := find_resource(program, given, BUFFERS + IMAGES):
        return Saving(path, number)
    for variable, steps in Directory(program, stage_variables(program, StorageClass.OUTPUT)).find(name):
        members = {own: index for index, own in variable.type.element.member_names.items()}
        wanted = members.get(str(steps[0])) if steps else None
        if ports := [port for port in ports_in(program, variable) if not steps or port.member == wanted]:
            return Saving(path, ports=ports)
    outputs = ", ".join(dict.fromkeys(port.name for port in stage.output_ports)) or "none"
    advice = f"The outputs are: {outputs}. The resources are: {resource_names(program, BUFFERS + IMAGES)}."
    raise given.refusal(f"the shader has no output `{name}`", advice)


def _obvious(program: Program, stage: Stage, given: Assignment, is_picture: bool) -> Saving:
    if ports := [port for port in stage.output_ports if port.name == "location 0"]:
        return Saving(given.value, ports=ports)
    numbers = [
        number
        for variable, own in program.bound.items()
        for number in own
        if (held := program.resources[number - 1][1]).opcode in IMAGES
        if ImageShape.of(held).is_storage and not variable.has(Decoration.NON_WRITABLE)
    ]
    if not is_picture:
        numbers += [number for number, (binding, _) in enumerate(program.resources, 1) if binding in program.writable]
    if len(numbers) != 1:
        advice = f"Write NAME={given.value}. The resources are: {resource_names(program, BUFFERS + IMAGES)}."
        raise given.refusal(f"it is not clear what to write to {given.value}", advice)
    return Saving(given.value, numbers[0])


def rows_in_order(device: Device) -> list[Row | None]:
    """Tiles give their pixels out of order."""
    return [row for _, row in sorted(zip(device.owners, device.outputs), key=lambda pair: pair[0])]


def save(device: Device, savings: list[Saving]) -> Iterator[str]:
    """Writes all files or none, and yields warnings."""
    if not savings:
        return
    from pellucid.cli import arrays  # NumPy is slow to import.

    contents, undefined = {}, {}
    for path, number, ports in savings:
        if ports:
            rows, stage = _output_rows(device, ports), Stage(device.program, device.inputs)
            array, values = arrays.scalar_array(rows, ports[0].type), list(scalars_of(rows))
            if stage.picture or arrays.is_picture(path):
                width, height, _ = stage.extent
                order = [] if stage.picture else [stage.number_of((x, y)) for y in range(height) for x in range(width)]
                array = (array[order] if order else array).reshape(height, width, -1)
                # A discarded fragment leaves its pixel clear.
                values = values if not arrays.is_picture(path) else _without_discarded(device, rows)
        elif device.program.resources[number - 1][1].opcode in BUFFERS:
            buffer = device.buffer(number)
            array, values = arrays.buffer_array(buffer), [buffer.read(offset, 1) for offset in buffer.written]
        else:
            array, values = arrays.image_array(device.image(number)), list(scalars_of(device.image(number).levels[0]))
        contents[path], undefined[path] = arrays.encoded(path, array), sum(bits < 0 for bits in values)
    write_outputs(contents)
    for path, count in undefined.items():
        if count:
            yield f"{path} holds likely bits in place of {counted(count, 'undefined value')}"


def _output_rows(device: Device, ports: list[Port]) -> list[list[int]]:
    sites = list(dict.fromkeys((port.name, port.component) for port in ports))
    return [
        [row[name][component][0] if row else UNDEFINED for name, component in sites]
        for row in rows_in_order(device)
        if row is None or ports[0].name in row
    ]


def _without_discarded(device: Device, rows: list[list[int]]) -> list[int]:
    return [bits for own, row in zip(rows_in_order(device), rows) if own is not None for bits in row]

"""`pellucid run`: interprets a shader, and prints or saves what it writes."""

import argparse
from collections.abc import Iterator

from pellucid.cli.files import print_lines, report_error, report_warning
from pellucid.cli.inputs import read_module_input
from pellucid.cli.run_options import add_run_options, assignment, find_resource, make_inputs, read_program
from pellucid.errors import PellucidError, UsageError
from pellucid.execute.buffers import Buffer, byte_size
from pellucid.execute.control import Code
from pellucid.execute.debugger import MOST_FOLLOWED_STEPS, Debugger, Session
from pellucid.execute.inputs import Inputs
from pellucid.execute.machine import run
from pellucid.execute.presentation import Presenter, counted, scalar_text, stack_text
from pellucid.execute.program import SHARED_BLOCKS, Program
from pellucid.execute.state import Device, Invocation
from pellucid.execute.undefined import UNDEFINED, scalars_of
from pellucid.spirv.kinds import is_barrier
from pellucid.spirv.opcodes import Op

SCALARS_IN_A_ROW = 8
ROWS_SHOWN = 8


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "pellucid run", description="Run a shader of any stage without a GPU.", allow_abbrev=False
    )
    parser.add_argument("input", help="the module, binary or assembly; - is standard input")
    parser.add_argument("--seed", default=1, type=int, metavar="N", help="picks the made-up inputs (default: 1)")
    parser.add_argument(
        "--save",
        action="append",
        default=[],
        type=assignment,
        metavar="WHAT=FILE",
        help="write a buffer or image (SET:BINDING) or a stage output (a location, or a built-in such as Position), "
        "raw, .npy or .npz",
    )
    parser.add_argument("--all", action="store_true", help="print everything that was written, not only the start")
    parser.add_argument("--trace", action="store_true", help="print each source line with its calls and variables")
    parser.add_argument("--invocation", default=0, type=int, metavar="N", help="the one to trace (default: 0)")
    add_run_options(parser)
    options = parser.parse_args(arguments)
    try:
        program = read_program(read_module_input(options.input), options)
        inputs = make_inputs(options, program, options.seed)
        device = trace(program, inputs, options.invocation) if options.trace else run(Code(program), inputs)
        undefined = [(path, save(device, name, path)) for name, path in options.save]
        if all(path != "-" for _, path in options.save):
            print_lines(describe(device, None if options.all else ROWS_SHOWN))
    except PellucidError as error:
        report_error(options.input, error)
        return 1
    for warning in warnings(device):
        report_warning(options.input, warning)
    for path, count in undefined:
        if count:
            report_warning(options.input, f"{path} holds likely bits in place of {counted(count, 'undefined value')}")
    return 0


def warnings(device: Device) -> Iterator[str]:
    first_of_each = {deed.what: witness for deed, witness in reversed(device.deeds.items()) if deed.is_wrong}
    for what, witness in reversed(first_of_each.items()):
        yield f"the shader {device.describe(what, witness)}"
    for binding, buffer in sorted(device.buffers.items()):
        if buffer.dropped:
            place = device.program.place_of(next(iter(buffer.dropped.values())).instruction)
            writes = counted(len(buffer.dropped), "write")
            yield f"dropped {writes} past the {len(buffer.data):,} bytes of buffer {binding}, the first {place}"
    for binding, image in sorted(device.images.items()):
        if image.dropped:
            size = " by ".join(map(str, image.size))
            yield f"dropped {counted(image.dropped, 'write')} outside the {size} texels of image {binding}"


def trace(program: Program, inputs: Inputs, number: int) -> Device:
    """Prints as far as the invocation got, even if the run fails."""
    if not program.locations.has_lines:
        advice = "Compile it with debug info: `glslang -gVS` or `slangc -g2`."
        raise UsageError("--trace needs source lines, and the module has none", advice=advice)
    debugger = Debugger(program)
    sessions: list[Session] = []

    def watch(invocation: Invocation) -> Session | None:
        if invocation.number != number:
            return None
        sessions.append(Session(debugger, invocation, is_original=True))
        return sessions[0]

    try:
        device = run(Code(program), inputs, watch)
    finally:
        for session in sessions:
            print_lines(describe_stops(debugger, session))
    if not sessions:
        raise UsageError(f"there is no invocation {number}", advice=f"They run from 0 to {device.invocations - 1}.")
    return device


def describe_stops(debugger: Debugger, session: Session) -> Iterator[str]:
    locations = debugger.program.locations
    presenter = Presenter(locations)
    for stop in session.stops:
        stack = stack_text(stop)
        yield f"{stop.place.line}{stack and ' in '}{stack}: {locations.text_of(stop.place.line)}".rstrip(": ")
        shown = debugger.shown_at(stop).items()
        if shown:
            values = (f"{name.name} = {presenter.text(debugger.variables[name], value)}" for name, value in shown)
            yield f"    {', '.join(values)}"
    if session.is_cut_short:
        yield f"The trace ends here, after {MOST_FOLLOWED_STEPS:,} steps."


def describe(device: Device, most_rows: int | None) -> Iterator[str]:
    yield f"{device.invocations:,} invocations ran {device.steps:,} steps"
    tables = [
        (f"buffer {name}, by byte offset", buffer_rows(buffer))
        for name, buffer in sorted(device.buffers.items())
        if name != SHARED_BLOCKS
    ]
    for binding, image in sorted(device.images.items()):
        texels = [
            (index, [scalar_text(bits, image.shape.scalar) for bits in image.texel(index)])
            for index in sorted(image.written)
        ]
        tables.append((f"image {binding}, by texel", texels))
    unit = "invocation" if device.owners == list(range(device.invocations)) else "vertex"
    for name in output_names(device):
        rows = [
            (number, [scalar_text(*scalar) for scalar in outputs[name].values()] if outputs else ["discarded"])
            for number, outputs in enumerate(device.outputs)
            if outputs is None or name in outputs
        ]
        if any(text != "undefined" for _, row in rows for text in row):
            tables.append(
                (
                    f"output {name}, by {unit}",
                    rows,
                )
            )
    events = [
        (number, event)
        for number, own in sorted(device.events.items())
        for event in own
        if not event.memory and not is_barrier(event.instruction.opcode)
    ]
    tables.append(
        (
            "events, by invocation",
            [(number, [event.what, *[scalar_text(*each) for each in event.values]]) for number, event in events],
        )
    )
    for title, rows in tables:
        if rows:
            yield f"{title}:"
            yield from (f"{key:>8}  {' '.join(row)}" for key, row in rows[:most_rows])
            if most_rows and len(rows) > most_rows:
                yield f"          and {len(rows) - most_rows:,} more rows, which --all prints"


def buffer_rows(buffer: Buffer) -> list[tuple[int, list[str]]]:
    """What was written. A gap starts a new row."""
    rows: list[tuple[int, list[str]]] = []
    end = -1
    for offset, write in sorted(buffer.written.items()):
        if offset != end or len(rows[-1][1]) == SCALARS_IN_A_ROW:
            rows.append((offset, []))
        end = offset + byte_size(write.scalar)
        rows[-1][1].append(scalar_text(buffer.read(offset, end - offset), write.scalar))
    return rows


def output_names(device: Device) -> list[str]:
    return list(dict.fromkeys(name for outputs in device.outputs for name in outputs or ()))


def save(device: Device, name: str, path: str) -> int:
    """Returns how many of the values are undefined."""
    from pellucid.cli import arrays  # NumPy is slow to import.

    if ":" in name:
        resource = find_resource(device.program, name, "--save")
        number = device.program.resources.index(resource) + 1
        is_buffer = resource[1].opcode == Op.TYPE_STRUCT
        if is_buffer:
            buffer = device.buffer(number)
            array, values = arrays.buffer_array(buffer), [buffer.read(offset, 1) for offset in buffer.written]
        else:
            array, values = arrays.image_array(device.image(number)), list(scalars_of(device.image(number).levels[0]))
    else:
        name = f"location {name}" if name.isdecimal() else name
        if name not in output_names(device):
            advice = f"The outputs are: {', '.join(output_names(device)) or 'none'}."
            raise UsageError(f"--save: the shader gave no output `{name}`", advice=advice)
        sample = next(list(outputs[name].values()) for outputs in device.outputs if outputs and name in outputs)
        blank = [UNDEFINED] * len(sample)
        rows = [
            [bits for bits, _ in outputs[name].values()] if outputs else blank
            for outputs in device.outputs
            if outputs is None or name in outputs
        ]
        array, values = arrays.scalar_array(rows, sample[0][1]), list(scalars_of(rows))
    arrays.write_array(path, array)
    return sum(bits < 0 for bits in values)

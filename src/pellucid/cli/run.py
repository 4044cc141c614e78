"""`pellucid run`: interprets a shader, and prints or saves what it writes."""

import argparse
from collections.abc import Iterator

from pellucid.cli.files import print_lines, report_error, report_warning
from pellucid.cli.inputs import read_module_input
from pellucid.cli.run_options import add_run_options, invocation, make_inputs, read_program
from pellucid.cli.run_report import ROWS_SHOWN, describe, warnings
from pellucid.cli.saving import plan_saving, save, saving
from pellucid.errors import PellucidError, UsageError
from pellucid.execute.control import Code
from pellucid.execute.debugger import MOST_FOLLOWED_STEPS, Debugger, Session
from pellucid.execute.inputs import Inputs
from pellucid.execute.interface import Stage
from pellucid.execute.machine import proceed, run
from pellucid.execute.presentation import Presenter, stack_text
from pellucid.execute.program import Program, refusing_nonsense
from pellucid.execute.state import Device, Invocation


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "pellucid run", description="Run a shader of any stage without a GPU.", allow_abbrev=False
    )
    parser.add_argument("input", help="the module, binary or assembly; - is standard input")
    parser.add_argument("--all", action="store_true", help="print everything that was written, not only the start")
    parser.add_argument("--trace", action="store_true", help="print each source line with its calls and variables")
    add_single_run_options(parser)
    options = parser.parse_args(arguments)
    try:
        program = read_program(read_module_input(options.input), options)
        inputs = make_inputs(options, program, options.seed, is_single_run=True)
        with refusing_nonsense():
            savings = [plan_saving(program, inputs, name, path) for name, path in options.save]
            inputs.leader = Stage(program, inputs).number_of(options.invocation or (0,)) if options.trace else 0
        device = trace(program, inputs) if options.trace else run(Code(program), inputs)
        said = [*warnings(device), *save(device, savings)]
        if all(each.path != "-" for each in savings):
            print_lines(describe(device, None if options.all else ROWS_SHOWN))
    except PellucidError as error:
        report_error(options.input, error)
        return 1
    for warning in said:
        report_warning(options.input, warning)
    return 0


# fmt: off
def add_single_run_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--invocation", "--pixel", type=invocation, metavar="N|X,Y",
        help="the one to trace: its number, or its pixel or global id (default: 0)")
    add("--seed", default=1, type=int, metavar="N", help="picks the made-up inputs (default: 1)")
    add("--save", action="append", default=[], type=saving, metavar="[NAME=]FILE",
        help="write a buffer, an image or a stage output, as .png, .npy, .npz or raw bytes. NAME may also be "
        "SET:BINDING, a location or a built-in such as Position (default: location 0, or the one resource it writes)")
    add_run_options(parser)
# fmt: on


def require_lines(program: Program, subject: str) -> None:
    if not program.locations.has_lines:
        advice = "Compile it with debug info: `glslang -gVS`, `slangc -g2` or `dxc -fspv-debug=vulkan-with-source`."
        raise UsageError(f"{subject} needs source lines, and the module has none", advice=advice)


def trace(program: Program, inputs: Inputs) -> Device:
    """Of the leader. It is printed as soon as that ends, or as far as it got if the run fails."""
    require_lines(program, "--trace")
    debugger, device = Debugger(program), Device(program, inputs)
    sessions: list[Session] = []

    def watch(invocation: Invocation) -> Session | None:
        if invocation.number != inputs.leader:
            return None
        sessions.append(Session(debugger, invocation, reads_file_order=False))
        return sessions[0]

    try:
        for each in proceed(Code(program), device, watch):
            if each.number == inputs.leader and each.segment is None and sessions:
                print_lines(describe_stops(debugger, sessions.pop()))
    finally:
        for session in sessions:
            print_lines(describe_stops(debugger, session))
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

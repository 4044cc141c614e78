"""`pellucid run`: interprets a shader, and prints or saves what it writes."""

import argparse
import sys
from collections.abc import Iterator

from pellucid.cli.files import print_lines, report_error, report_warning
from pellucid.cli.opt import only_input
from pellucid.cli.run_report import ROWS_SHOWN, describe, warnings
from pellucid.cli.saving import save
from pellucid.cli.shader import Shader, add_shader_options
from pellucid.errors import PellucidError, printable_lines
from pellucid.execute.control import Code
from pellucid.execute.debugger import MOST_FOLLOWED_STEPS, Debugger, Session
from pellucid.execute.machine import proceed, run
from pellucid.execute.presentation import Presenter, stack_text
from pellucid.execute.scoping import Scoping
from pellucid.execute.state import Device, Invocation
from pellucid.pipeline.arguments import split_arguments


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "pellucid run",
        usage="pellucid run INPUT [FLAGS] [OPTIONS]",
        description="Run a shader of any stage without a GPU. INPUT is a module, binary or assembly, or a GLSL, HLSL "
        "or Slang file; - is standard input. With FLAGS of pellucid-opt, such as -O, it is optimized first.",
        allow_abbrev=False,
    )
    parser.add_argument("--all", action="store_true", help="print everything that was written, not only the start")
    parser.add_argument("--trace", action="store_true", help="print each source line with its calls and variables")
    add_shader_options(parser)
    options, rest = parser.parse_known_args(arguments)
    given = split_arguments(rest, {})
    if not given.paths:
        parser.error("there is no shader to run")
    path = only_input(given)
    try:
        shader = Shader(path, given.flags, options)
        for note in shader.notes:
            print(printable_lines(note), file=sys.stderr)
        device = trace(shader) if options.trace else run(Code(shader.program), shader.inputs)
        said = [*warnings(device), *save(device, shader.savings)]
        if all(each.path != "-" for each in shader.savings):
            print_lines(describe(device, None if options.all else ROWS_SHOWN))
    except PellucidError as error:
        report_error(path, error, given.flags)
        return 1
    for warning in said:
        report_warning(path, warning)
    return 0


def trace(shader: Shader) -> Device:
    """It is printed as soon as its invocation ends, or as far as that got if the run fails."""
    shader.prepare_to_follow("--trace")
    program, leader = shader.program, shader.inputs.leader
    debugger, device = Debugger(program), Device(program, shader.inputs)
    sessions: list[Session] = []

    def watch(invocation: Invocation) -> Session | None:
        if invocation.number != leader:
            return None
        sessions.append(Session(debugger, invocation, reads_file_order=False))
        return sessions[0]

    try:
        for each in proceed(Code(program), device, watch):
            if each.number == leader and each.segment is None and sessions:
                print_lines(describe_stops(shader, debugger, sessions.pop()))
    finally:
        for session in sessions:
            print_lines(describe_stops(shader, debugger, session))
    return device


def describe_stops(shader: Shader, debugger: Debugger, session: Session) -> Iterator[str]:
    locations = debugger.program.locations
    presenter, scoping = Presenter(locations), Scoping(debugger, shader.original.locations)
    for stop in session.stops:
        stack = stack_text(stop)
        yield f"{stop.place.line}{stack and ' in '}{stack}: {locations.text_of(stop.place.line)}".rstrip(": ")
        shown = debugger.shown_at(stop).items()
        if shown:
            values = (f"{name.name} = {presenter.text(debugger.variables[name], value)}" for name, value in shown)
            yield f"    {', '.join(values)}"
        frame = debugger.frames_at(stop)[0]
        missing = [
            each for each in scoping.globals_in(frame) + scoping.locals_in(frame) if frame.values.get(each) is None
        ]
        if lost := [f"{each.name} ({why})" for each in missing if (why := shader.why_lost(each, frame.line))]:
            yield f"    unavailable: {', '.join(lost)}"
    if session.is_cut_short:
        yield f"The trace ends here, after {MOST_FOLLOWED_STEPS:,} steps."

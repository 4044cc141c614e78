"""A shader made ready for one run: compiled if it is source, optimized if there are flags, and given its inputs."""

import argparse
from functools import cached_property

from pellucid.cli.inputs import read_module_input
from pellucid.cli.run_options import add_run_options, invocation, make_inputs, read_program
from pellucid.cli.saving import plan_saving, saving
from pellucid.compilers.for_debugging import compile_for_debugging, is_source
from pellucid.errors import UsageError
from pellucid.execute.interface import Stage
from pellucid.execute.locations import Identity, SourceLine
from pellucid.execute.program import Program, refusing_nonsense
from pellucid.pipeline.flags import parse_flags
from pellucid.pipeline.losses import Losses
from pellucid.pipeline.runner import find_losses, run_plan


# fmt: off
def add_shader_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("--invocation", "--pixel", type=invocation, metavar="N|X,Y",
        help="the one to trace: its number, or its pixel or global id (default: 0)")
    add("--seed", default=1, type=int, metavar="N", help="picks the made-up inputs (default: 1)")
    add("--save", action="append", default=[], type=saving, metavar="[NAME=]FILE",
        help="write a buffer, an image or a stage output, as .png, .npy, .npz or raw bytes. NAME may also be "
        "SET:BINDING, a location or a built-in such as Position (default: location 0, or the one resource it writes)")
    add("--stage", default="", metavar="NAME", help="of a source file that does not show it, such as frag or comp")
    add("--compiler-arg", action="append", default=[], metavar="WORD", help="for the front end: --compiler-arg=-DFAST")
    add_run_options(parser)
# fmt: on


class Shader:
    def __init__(self, path: str, flags: list[str], options: argparse.Namespace) -> None:
        self.notes: list[str] = []  # From the front end and the optimizer.
        self._plan = parse_flags(flags)
        if is_source(path):
            self._data, is_hlsl, said = compile_for_debugging(path, options.entry, options.stage, options.compiler_arg)
            self.notes.append(said)
            if is_hlsl and self._plan.steps and not self._plan.legalizes:
                self._plan = parse_flags(["--legalize-hlsl", *flags])
        elif options.stage or options.compiler_arg:
            raise UsageError("a stage and a compiler's arguments are for a source file, and this is a module")
        else:
            self._data = read_module_input(path, self._plan.options.target_environment)
        # Names are looked up in the original, since the optimizer may remove what is not used.
        self.original = self.program = read_program(self._data, options)
        self.inputs = make_inputs(options, self.original, options.seed, is_single_run=True)
        if flags:
            outcome = run_plan(self._data, self._plan)
            self.notes.append(outcome.report(self._plan, path).rstrip())
            module, constants = outcome.debug_module or outcome.module, self.inputs.specialization
            self.program = Program(module, options.entry, constants, subgroup_size=self.inputs.subgroup_size)
        self.notes = list(filter(None, self.notes))
        with refusing_nonsense():
            self.savings = [plan_saving(self.program, self.inputs, name, file) for name, file in options.save]
        self._invocation: tuple[int, ...] = options.invocation or (0,)

    def prepare_to_follow(self, subject: str) -> None:
        """Makes the chosen invocation the leader. `subject` is what wants to follow it."""
        if not self.program.locations.has_lines:
            advice = "Compile it with debug info: `glslang -gVS`, `slangc -g2` or `dxc -fspv-debug=vulkan-with-source`."
            advice = "Leave out the flag that strips them." if self.original.locations.has_lines else advice
            raise UsageError(f"{subject} needs source lines, and the module has none", advice=advice)
        with refusing_nonsense():
            self.inputs.leader = Stage(self.program, self.inputs).number_of(self._invocation)

    def why_lost(self, variable: Identity, line: SourceLine) -> str:
        """Empty unless one of our passes is to blame."""
        return str(self._losses.why(variable.name, variable.line, line.number) or "") if self._plan.steps else ""

    @cached_property
    def _losses(self) -> Losses:
        return find_losses(self._data, self._plan)

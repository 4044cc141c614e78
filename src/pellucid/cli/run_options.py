"""The options that `pellucid run`, `pellucid check` and the debug adapter share: what a shader is run on."""

import argparse
import os
from math import prod

from pellucid.cli.assigning import BUFFERS, IMAGES, SIZE, Assigner, constants_by_name, find_resource, resource_names
from pellucid.cli.input_values import Assignment, InputsFile, number_for, parse_value, spelt_number
from pellucid.cli.progress import RunProgress
from pellucid.errors import UsageError
from pellucid.execute.inputs import DEFAULT_STEP_LIMIT, NO_LIMIT, STEP_LIMIT, SUBGROUP_SIZE, Inputs
from pellucid.execute.interface import Stage
from pellucid.execute.program import DEFAULT_SUBGROUP_SIZE, PUSH_CONSTANTS, Program, read_located, refusing_nonsense
from pellucid.execute.textures import MOST_TEXELS


# fmt: off
def add_run_options(parser: argparse.ArgumentParser) -> None:
    group = parser.add_argument_group("what the shader runs on; anything not given is seeded")
    add, extent = group.add_argument, group.add_mutually_exclusive_group().add_argument
    add("--entry", default="", metavar="NAME",
        help="the entry point (default: all for check, and main or the first for run)")
    add("--set", action="append", default=[], type=assignment, metavar="NAME=VALUE",
        help="a resource, block member, stage input or specialization constant: numbers such as 1,0,0, JSON or a file")
    add("--inputs", type=InputsFile, metavar="FILE", help="the same as a JSON object of names and values")
    add("--buffer", action="append", default=[], type=assignment, metavar="NAME=FILE",
        help="a buffer, by name or as SET:BINDING[:ELEMENT], from raw bytes, .npy or .npz")
    add("--image", action="append", default=[], type=assignment, metavar="NAME=FILE",
        help="an image, from PNG, JPEG or .npy; or NAME=WxH for a seeded one of that size")
    add("--push-constants", metavar="FILE", help="the push constants, raw or .npy")
    add("--spec", action="append", default=[], type=assignment, metavar="NAME=VALUE",
        help="a specialization constant, by name or id")
    extent("--groups", type=_groups, metavar="X[,Y[,Z]]", help="workgroups to dispatch (default: 1)")
    extent("--size", type=_size, metavar="WxH",
           help="run a fragment shader over a full-screen quad, or dispatch enough workgroups or rays to cover this")
    add("--subgroup-size", type=int, choices=[4, 8, 16, 32, 64, 128], metavar="N", help="(default: 32)")
    add("--filter", choices=["linear", "nearest"], help="of every sampler (default: linear for run, seeded for check)")
    add("--address-mode", choices=["repeat", "clamp"],
        help="of every sampler (default: repeat for run, seeded for check)")
    add("--max-steps", default=DEFAULT_STEP_LIMIT, type=positive, metavar="N",
        help=f"the most instructions in one invocation (default: {DEFAULT_STEP_LIMIT})")
# fmt: on


def read_program(data: bytes, options: argparse.Namespace) -> Program:
    constants, values = constants_by_name(*read_located(data)), dict[int, float]()
    chosen = [each for each in _assignments(options) if each.name in constants]
    for given in chosen + [Assignment(name, parse_value(text, "--spec"), "--spec") for name, text in options.spec]:
        if given.name not in constants:
            advice = f"It has: {', '.join(constants) or 'none'}."
            raise given.refusal(f"the module has no specialization constant {given.name}", advice)
        key, constant = constants[given.name]
        values[key] = number_for(constant.type, given.value, given.name, given)
    return Program(data, options.entry, values, subgroup_size=options.subgroup_size or DEFAULT_SUBGROUP_SIZE)


def make_inputs(options: argparse.Namespace, program: Program, seed: int, *, is_single_run: bool = False) -> Inputs:
    """Refuses whatever the module has no place for.

    Where there are many runs, and nothing says how big they are, each has a limit as a whole and images vary.
    """
    is_sized = is_single_run or options.size or options.groups
    is_limit_given = is_sized or options.max_steps != DEFAULT_STEP_LIMIT
    inputs = Inputs(
        seed,
        groups=options.groups or (1, 1, 1),
        size=options.size and _sides(options.size),
        subgroup_size=program.subgroup_size,
        filters_linearly=options.filter and options.filter == "linear",
        clamps_to_edge=options.address_mode and options.address_mode == "clamp",
        step_limit=NO_LIMIT if is_limit_given else DEFAULT_STEP_LIMIT,
        invocation_limit=options.max_steps,
        progress=RunProgress(),
        specialization=dict(program.specialization),
        given=set(program.specialization),
    )
    inputs.given |= {SUBGROUP_SIZE} if options.subgroup_size else set()
    inputs.given |= {STEP_LIMIT} if is_limit_given else set()
    with refusing_nonsense():
        _assign(options, program, inputs)
        if is_sized and (stage := Stage(program, inputs)) and (stage.is_dispatched or inputs.size):
            inputs.image_extent = stage.extent
    return inputs


def _assignments(options: argparse.Namespace) -> list[Assignment]:
    own = [Assignment(name, parse_value(text, f"--set {name}"), "--set") for name, text in options.set]
    return [*(options.inputs.assignments if options.inputs else ()), *own]


def _assign(options: argparse.Namespace, program: Program, inputs: Inputs) -> None:
    """The file comes first and --set last, so that the narrower wins."""
    constants = constants_by_name(program.module, program.locations)
    named = [each for each in _assignments(options) if each.name not in constants]
    files = [(Assignment(name, text, "--buffer"), BUFFERS) for name, text in options.buffer]
    files += [(Assignment(name, text, "--image"), IMAGES) for name, text in options.image]
    if options.push_constants:
        if PUSH_CONSTANTS not in dict(program.resources):
            raise UsageError("--push-constants: the module has none")
        files.append((Assignment(str(PUSH_CONSTANTS), options.push_constants, "--push-constants"), BUFFERS))
    if not named and not files:
        return
    assigner = Assigner(program, inputs, list(constants))
    for given in [each for each in named if each.origin != "--set"]:
        assigner.assign(given)
    for given, kinds in files:
        number = find_resource(program, given, kinds)
        if number is None:
            advice = f"It has: {resource_names(program, kinds)}."
            raise given.refusal(f"the module has no such resource at `{given.name}`", advice)
        assigner.set_resource(number, (), _as_file_or_value(given))
    for given in [each for each in named if each.origin == "--set"]:
        assigner.assign(given)


def _as_file_or_value(given: Assignment) -> Assignment:
    """A file may be called anything, `1` included."""
    value = given.value if os.path.exists(given.value) else parse_value(given.value, given.origin)
    is_number = isinstance(value, str) and spelt_number(value) is not None
    return given._replace(value=os.path.join(os.curdir, value) if is_number else value)


def assignment(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name or not value:
        raise argparse.ArgumentTypeError(f"`{text}` needs something on both sides of an equals sign")
    return name, value


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"`{text}` is not a whole number above 0")
    return int(text)


def invocation(text: str) -> tuple[int, ...]:
    parts = text.replace(" ", "").split(",")
    if len(parts) > 3 or not all(part.isdecimal() for part in parts):
        raise argparse.ArgumentTypeError(f"`{text}` is neither a number nor a position such as 12,40")
    return tuple(map(int, parts))


def _groups(text: str) -> tuple[int, ...]:
    counts = [positive(part) for part in text.split(",")]
    if len(counts) > 3:
        raise argparse.ArgumentTypeError(f"`{text}` has more than three dimensions")
    return (*counts, 1, 1)[:3]


def _size(text: str) -> str:
    if prod(_sides(text)) > MOST_TEXELS:
        raise argparse.ArgumentTypeError(f"{text} is too big; {MOST_TEXELS:,} pixels is the most")
    return text


def _sides(text: str) -> tuple[int, int]:
    if not (size := SIZE.fullmatch(text.replace(",", "x"))):
        raise argparse.ArgumentTypeError(f"`{text}` is not a size such as 64x48")
    return int(size[1]), int(size[2])

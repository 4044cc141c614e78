"""The options that `pellucid run` and `pellucid check` share: what a shader is run on."""

import argparse
import re

from pellucid.errors import UsageError
from pellucid.execute.buffers import layout_of
from pellucid.execute.constants import specialization_constants
from pellucid.execute.inputs import DEFAULT_STEP_LIMIT, STEP_LIMIT, SUBGROUP_SIZE, Inputs
from pellucid.execute.program import DEFAULT_SUBGROUP_SIZE, PUSH_CONSTANTS, Binding, Program, refusing_nonsense
from pellucid.execute.textures import ImageShape
from pellucid.ir.nodes import Type
from pellucid.spirv.opcodes import Op

_BUFFERS = (Op.TYPE_STRUCT,)
_IMAGES = (Op.TYPE_IMAGE, Op.TYPE_SAMPLED_IMAGE)


# fmt: off
def add_run_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument_group("what the shader runs on; anything not given is seeded").add_argument
    add("--entry", default="", metavar="NAME",
        help="the entry point (default: all for check, and main or the first for run)")
    add("--buffer", action="append", default=[], type=assignment, metavar="SET:BINDING=FILE",
        help="a uniform or storage buffer, raw, .npy or .npz; SET:BINDING:N names an element of a descriptor array")
    add("--image", action="append", default=[], type=assignment, metavar="SET:BINDING=FILE", help="an image, as .npy")
    add("--push-constants", metavar="FILE", help="the push constants, raw or .npy")
    add("--spec", action="append", default=[], type=_constant, metavar="ID=VALUE", help="a specialization constant")
    add("--groups", default=(1, 1, 1), type=_groups, metavar="X[,Y[,Z]]", help="workgroups to dispatch (default: 1)")
    add("--subgroup-size", type=int, choices=[4, 8, 16, 32, 64, 128], metavar="N", help="(default: 32)")
    add("--filter", choices=["linear", "nearest"], help="of every sampler (default: linear for run, seeded for check)")
    add("--address-mode", choices=["repeat", "clamp"],
        help="of every sampler (default: repeat for run, seeded for check)")
    add("--max-steps", default=DEFAULT_STEP_LIMIT, type=positive, metavar="N",
        help=f"the most instructions in one run, over all invocations (default: {DEFAULT_STEP_LIMIT})")
# fmt: on


def read_program(data: bytes, options: argparse.Namespace) -> Program:
    return Program(
        data, options.entry, dict(options.spec), subgroup_size=options.subgroup_size or DEFAULT_SUBGROUP_SIZE
    )


def make_inputs(options: argparse.Namespace, program: Program, seed: int) -> Inputs:
    """Refuses whatever the module has no place for."""
    inputs = Inputs(
        seed,
        groups=options.groups,
        subgroup_size=program.subgroup_size,
        filters_linearly=options.filter and options.filter == "linear",
        clamps_to_edge=options.address_mode and options.address_mode == "clamp",
        step_limit=options.max_steps,
        specialization=dict(options.spec),
    )
    for identifier in inputs.specialization.keys() - specialization_constants(program.module).keys():
        raise UsageError(f"--spec: the module has no specialization constant {identifier}")
    if options.buffer or options.image or options.push_constants:
        _read_files(options, program, inputs)
    inputs.given = {*inputs.buffers, *inputs.images, *inputs.specialization}
    inputs.given |= {SUBGROUP_SIZE} if options.subgroup_size else set()
    inputs.given |= {STEP_LIMIT} if options.max_steps != DEFAULT_STEP_LIMIT else set()
    return inputs


def _read_files(options: argparse.Namespace, program: Program, inputs: Inputs) -> None:
    from pellucid.cli.arrays import read_buffer, read_image  # NumPy is slow to import.

    blocks = [(find_resource(program, name, "--buffer", _BUFFERS)[0], path) for name, path in options.buffer]
    if options.push_constants:
        if PUSH_CONSTANTS not in dict(program.resources):
            raise UsageError("--push-constants: the module has none")
        blocks.append((PUSH_CONSTANTS, options.push_constants))
    for binding, path in blocks:
        with refusing_nonsense():
            layouts = [
                layout_of(program, held)
                for own, held in program.resources
                if own == binding and held.opcode in _BUFFERS
            ]
        inputs.buffers[binding] = read_buffer(path, binding.describe("buffer"), layouts)
    for name, path in options.image:
        binding, image_type = find_resource(program, name, "--image", _IMAGES)
        inputs.images[binding] = read_image(path, ImageShape.of(image_type))


def find_resource(
    program: Program, name: str, option: str, kinds: tuple[int, ...] = _BUFFERS + _IMAGES
) -> tuple[Binding, Type]:
    offered = {binding: held for binding, held in program.resources if held.opcode in kinds and binding.set >= 0}
    binding = Binding(*map(int, name.split(":"))) if re.fullmatch(r"\d+:\d+(:\d+)?", name, re.ASCII) else None
    if binding is None or binding not in offered:
        names = ", ".join(str(each) for each in sorted(offered) if each.element == 0) or "none"
        raise UsageError(f"{option}: the module has no such resource at `{name}`", advice=f"It has: {names}.")
    return binding, offered[binding]


def assignment(text: str) -> tuple[str, str]:
    name, _, value = text.partition("=")
    if not name or not value:
        raise argparse.ArgumentTypeError(f"`{text}` needs something on both sides of an equals sign")
    return name, value


def positive(text: str) -> int:
    if not text.isdecimal() or int(text) == 0:
        raise argparse.ArgumentTypeError(f"`{text}` is not a whole number above 0")
    return int(text)


def _groups(text: str) -> tuple[int, ...]:
    counts = [positive(part) for part in text.split(",")]
    if len(counts) > 3:
        raise argparse.ArgumentTypeError(f"`{text}` has more than three dimensions")
    return (*counts, 1, 1)[:3]


def _constant(text: str) -> tuple[int, float]:
    name, value = assignment(text)
    value = {"true": "1", "false": "0"}.get(value, value)
    try:
        is_integer = re.fullmatch(r"[-+]?(0[xX]\w+|\d+)", value)
        return int(name), int(value, 0) if is_integer else float(value)
    except ValueError:
        raise argparse.ArgumentTypeError(f"`{text}` is not an id and a number, true or false") from None

"""What `pellucid check` was given to run on: for one module, or shared out among the stages of a pipeline."""

import argparse
from dataclasses import replace
from typing import Any

from pellucid.cli.input_values import InputsFile
from pellucid.cli.run_options import make_inputs, read_program
from pellucid.errors import UsageError
from pellucid.execute.inputs import Inputs, Patch
from pellucid.execute.program import Binding, CannotRunError

Choice = tuple[str, Any]  # One use of an option, or one entry of the file of --inputs.
_REPEATED = ("set", "buffer", "image", "spec")


def given_to(data: bytes, options: argparse.Namespace) -> Inputs:
    try:
        return make_inputs(options, read_program(data, options), 1 if options.seed is None else options.seed)
    except CannotRunError:
        return Inputs()  # The judge will say why, and promise 2 needs no run.


def given_to_stages(modules: list[bytes], first: int, options: argparse.Namespace) -> list[Inputs]:
    """Each input goes to every module that has a place for it. All then share the resources."""
    if options.entry or options.size:
        raise UsageError(f"{'--entry' if options.entry else '--size'} applies to one module, not to a pipeline")
    choices = [(name, each) for name in _REPEATED for each in getattr(options, name)]
    choices += [("inputs", each) for each in options.inputs.assignments] if options.inputs else []
    choices += [("push_constants", options.push_constants)] * bool(options.push_constants)
    shares: list[list[Choice]] = [[] for _ in modules]
    for choice in choices:
        refusals = [_refusal(data, index == first, _with_only(options, [choice])) for index, data in enumerate(modules)]
        if all(refusals):
            raise UsageError(f"no stage takes this input: {'; '.join(dict.fromkeys(refusals))}")
        for share, refusal in zip(shares, refusals):
            share += [] if refusal else [choice]
    own = [given_to(data, _with_only(options, share)) for data, share in zip(modules, shares)]
    common = Inputs()
    for inputs in own:
        common.buffers |= inputs.buffers
        common.images |= inputs.images
        common.pointees |= inputs.pointees
        common.stage_values |= inputs.stage_values
        common.given |= {each for each in inputs.given if isinstance(each, Binding)}
        for binding, patch in inputs.patches.items():
            known = common.patches.get(binding, patch)
            common.patches[binding] = Patch(known.scalars | patch.scalars, known.size or patch.size)
    shared = {name: getattr(common, name) for name in ("buffers", "images", "pointees", "stage_values", "patches")}
    return [replace(inputs, given=inputs.given | common.given, **shared) for inputs in own]


def _refusal(data: bytes, is_first: bool, options: argparse.Namespace) -> str:
    try:
        sites = given_to(data, options).stage_values
    except UsageError as error:
        return error.cause
    is_fed = not is_first and any("location" in name for name, _, _ in sites)
    return "a varying gets its value from the stage before" if is_fed else ""


def _with_only(options: argparse.Namespace, choices: list[Choice]) -> argparse.Namespace:
    chosen = {
        name: [value for own, value in choices if own == name] for name in (*_REPEATED, "inputs", "push_constants")
    }
    file = InputsFile(options.inputs or "")
    file.assignments = chosen.pop("inputs")
    singles = {"inputs": file, "push_constants": next(iter(chosen.pop("push_constants")), None)}
    return argparse.Namespace(**vars(options) | chosen | singles)

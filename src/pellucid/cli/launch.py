"""The attributes of a launch request. Most become options of `pellucid run`, so that the two cannot differ."""

import argparse
import gc
import io
import json
import os
import shlex
from collections.abc import Iterator
from contextlib import redirect_stderr
from functools import partial
from pathlib import Path
from typing import Any, NoReturn

from pellucid.adapter.debuggee import Debuggee
from pellucid.cli.run_report import describe, warnings
from pellucid.cli.saving import Saving, save
from pellucid.cli.shader import Shader, add_shader_options
from pellucid.errors import PellucidError, UsageError
from pellucid.execute.state import Device
from pellucid.pipeline.arguments import split_arguments, suggest

_BY_NAME = {"set": "--set", "buffers": "--buffer", "images": "--image", "spec": "--spec", "save": "--save"}
_SINGLE = {
    "invocation": "--invocation", "inputs": "--inputs", "size": "--size", "groups": "--groups", "seed": "--seed",
    "entry": "--entry", "stage": "--stage", "pushConstants": "--push-constants", "subgroupSize": "--subgroup-size",
    "filter": "--filter", "addressMode": "--address-mode", "maxSteps": "--max-steps",
}  # fmt: skip
_OWN = ["program", "flags", "args", "compilerArgs", "cwd", "sourceDirs", "stopOnEntry", "stopOnNaN"]
ATTRIBUTES = [*_OWN, *_SINGLE, *_BY_NAME]
_SYNONYMS = {"pixel": "invocation", "entrypoint": "entry", "constant": "spec", "specialization": "spec"}


class _Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        raise UsageError(message.removeprefix("argument --").replace("/--pixel", ""))


def launch(arguments: dict[str, Any]) -> Debuggee:
    given, notes = _by_attribute(arguments)
    if not isinstance(path := given.get("program"), str) or path in ("", "-") or "\0" in path:
        raise UsageError("`program` must name a .spv file or a source file")
    _enter(given.get("cwd", os.curdir))
    parser = _Parser(add_help=False, allow_abbrev=False)
    add_shader_options(parser)
    options, rest = parser.parse_known_args([*_options(given), *_words(given, "args")])
    flags = split_arguments([*_words(given, "flags"), *rest], {})
    if flags.paths:
        raise UsageError(
            f"`{flags.paths[0]}` is not a flag", advice='`flags` are those of pellucid-opt, such as ["-O"].'
        )
    shader = _load(path, flags.flags, options, notes, is_debugged=not _switch(given, "noDebug"))
    folders = [*_words(given, "sourceDirs", splits=False), os.path.dirname(path), os.curdir]
    return Debuggee(
        shader.program,
        shader.original,
        shader.inputs,
        [Path(each).absolute() for each in folders],
        shader.why_lost,
        partial(_finish, shader.savings),
        is_chosen=options.invocation is not None,
        breaks_in_all=given.get("invocation") == "all",
        stops_on_entry=_switch(given, "stopOnEntry"),
        stops_at_nan=_switch(given, "stopOnNaN"),
        is_debugged=not _switch(given, "noDebug"),
        notes=notes,
    )


def _load(path: str, flags: list[str], options: argparse.Namespace, notes: list[str], is_debugged: bool) -> Shader:
    # A module is many objects that stay alive. Collecting among them would slow the launch, and stall a step.
    gc.unfreeze()
    gc.collect()
    gc.disable()
    try:
        with redirect_stderr(io.StringIO()) as said:
            shader = Shader(path, flags, options)
        if is_debugged:
            shader.prepare_to_follow("debugging")
    except PellucidError as error:
        raise (
            error if path in error.cause else type(error)(f"{path}: {error.cause}", error.place, error.advice)
        ) from None
    finally:
        gc.freeze()
        gc.enable()
    shader.inputs.progress = None
    notes += shader.notes + said.getvalue().splitlines()
    return shader


def _finish(savings: list[Saving], device: Device) -> Iterator[str]:
    yield from describe(device)
    yield from (f"warning: {each}" for each in (*warnings(device), *save(device, savings)))


def _plain(name: str) -> str:
    return name.lower().replace("-", "").replace("_", "").removesuffix("s")


def _by_attribute(arguments: dict[str, Any]) -> tuple[dict[str, Any], list[str]]:
    """Case, dashes and a plural make no difference. Clients add attributes of their own, so others are let pass."""
    known = {_plain(name): name for name in [*ATTRIBUTES, "noDebug"]} | _SYNONYMS
    given = {known[_plain(name)]: value for name, value in arguments.items() if _plain(name) in known}
    hints = {name: suggest(name, ATTRIBUTES) for name in arguments if _plain(name) not in known}
    notes = [
        f"`{name}` is ignored. {hint}"
        for name, hint in hints.items()
        if hint and name not in ("name", "type", "request")
    ]
    return {name: value for name, value in given.items() if value not in (None, "", [])}, notes


def _enter(folder: object) -> None:
    try:
        os.chdir(str(folder))
    except (OSError, ValueError):
        raise UsageError(f"`cwd` is not a folder: {folder}") from None


def _switch(given: dict[str, Any], name: str) -> bool:
    if not isinstance(value := given.get(name, False), bool):
        raise UsageError(f"`{name}` must be true or false")
    return value


def _words(given: dict[str, Any], name: str, splits: bool = True) -> list[str]:
    value = given.get(name, [])
    try:
        words = value if not isinstance(value, str) else shlex.split(value) if splits else [value]
    except ValueError as error:
        raise UsageError(f"cannot split `{name}` into words: {str(error).lower()}") from None
    if not isinstance(words, list) or not all(isinstance(word, str) for word in words):
        raise UsageError(f"`{name}` must be a list of strings")
    return words


def _options(given: dict[str, Any]) -> Iterator[str]:
    for name, option in _SINGLE.items():
        value = given.get(name)
        if isinstance(value, dict) and name in ("inputs", "pushConstants"):
            yield from _assignments("--set", value if name == "inputs" else {"push constants": value})
        elif value is not None and (name, value) != ("invocation", "all"):
            parts = list(value.values()) if isinstance(value, dict) else value if isinstance(value, list) else [value]
            yield f"{option}={','.join(map(str, parts))}"
    for name, option in _BY_NAME.items():
        if isinstance(value := given.get(name), dict):
            yield from _assignments(option, value)
        else:
            yield from (f"{option}={word}" for word in _words(given, name, splits=False))
    yield from (f"--compiler-arg={word}" for word in _words(given, "compilerArgs"))


def _assignments(option: str, values: dict[str, Any]) -> Iterator[str]:
    for name, value in values.items():
        yield f"{option}={name}={value if isinstance(value, str) else json.dumps(value)}"

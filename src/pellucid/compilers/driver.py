"""Carries out a compiler command: the compiler writes to a scratch folder, and all that it made is then delivered."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from importlib import import_module

from pellucid.compilers.formats import edit_strings, unwrap
from pellucid.compilers.job import Job
from pellucid.errors import PellucidError, UsageError
from pellucid.files import is_same_file, read_file
from pellucid.interrupts import Abruptly
from pellucid.pipeline.flags import parse_flags
from pellucid.pipeline.runner import run_for_user
from pellucid.spirv.environments import ENVIRONMENTS
from pellucid.spirv.words import to_words

FRONT_ENDS = {"dxc": "dxc", "glslang": "glslang", "glslangvalidator": "glslang", "glslc": "glslc", "slangc": "slang"}
LEVELS = ("-O", "-Os", "-Og")
SPECIALIZING = ("--specialize", "--set-spec-const-default-value", "--freeze-spec-const", "--fold-spec-const-op")


class Result:
    def __init__(self, status: int) -> None:
        self.status = status  # The compiler's. It is negative if a signal ended it.
        self.files: dict[str, bytes] = {}


class ModuleError(Exception):
    """An error, and the output that it kept from being made."""

    def __init__(self, path: str, error: PellucidError) -> None:
        self.path = path
        self.error = error


def compile_and_optimize(command: list[str], flags: list[str]) -> Result:
    """`flags` are the user's own flags for pellucid. Nothing has been written to the result's files yet."""
    prepare = _front_end(command[0])
    parse_flags(flags)
    with tempfile.TemporaryDirectory(prefix="pellucid-") as scratch:
        job = Job(command[0], scratch)
        if not prepare(job, command[1:]):
            return Result(_run(command, b""))
        parse_flags([*job.settings, *job.level, *job.after])
        with _set_aside(job.in_place):
            result = Result(_run([command[0], *job.arguments], job.silenced))
            if result.status != 0:
                return result
            made = {path: read_file(path, path) for path in job.in_place if os.path.exists(path)}
        made |= _collect(job)
    for path, content in made.items():
        try:
            _deliver(result, job, flags, path, content, scratch)
        except PellucidError as error:
            raise ModuleError(path or next(iter(job.listings)), error) from None
    return result


def _front_end(program: str) -> Callable[[Job, list[str]], bool]:
    name = os.path.basename(program).lower().removesuffix(".exe").partition("-")[0]  # As in dxc-3.7.
    if name not in FRONT_ENDS:
        advice = "The first word after -- must be dxc, glslc, glslang, glslangValidator or slangc, or a path to one."
        raise UsageError(f"`{program}` is no compiler that pellucid knows", "", advice)
    prepare: Callable[[Job, list[str]], bool] = import_module(f"pellucid.compilers.{FRONT_ENDS[name]}").prepare
    return prepare


def _run(command: list[str], silenced: bytes) -> int:
    try:
        ended = subprocess.run(command, stderr=subprocess.PIPE if silenced else None, close_fds=False)
    except OSError as error:
        raise PellucidError(f"cannot run {command[0]}: {error.strerror}") from None
    if silenced:
        sys.stderr.buffer.writelines(line for line in ended.stderr.splitlines(True) if line.rstrip() != silenced)
        sys.stderr.buffer.flush()
    return ended.returncode


@contextmanager
def _set_aside(paths: list[str]) -> Iterator[None]:
    """Whatever is written to these paths in the block is gone after it, and their old files are back."""
    aside: dict[str, str] = {}
    try:
        for path in paths:
            hidden = f".pellucid-{os.urandom(6).hex()}.tmp"
            if os.path.lexists(path):
                os.rename(path, hidden)
            aside[path] = hidden
        yield
    except OSError as error:
        raise PellucidError(f"cannot write {error.filename}: {error.strerror}") from None
    finally:
        for path, hidden in aside.items():
            if os.path.lexists(hidden):
                os.replace(hidden, path)
            elif os.path.lexists(path):
                os.unlink(path)


def _collect(job: Job) -> dict[str, bytes]:
    made = {}
    for stand_in, path in job.redirected.items():
        for entry in sorted(os.scandir(os.path.dirname(stand_in)), key=lambda entry: entry.name):
            real = path if entry.path == stand_in else os.path.join(os.path.dirname(path), entry.name)
            made[real] = read_file(entry.path, real)
    return made


def _deliver(result: Result, job: Job, flags: list[str], path: str, content: bytes, scratch: str) -> None:
    found = unwrap(content)
    if found is None:
        for stand_in, real in job.redirected.items():
            content = content.replace(os.fsencode(job.escape(stand_in)), os.fsencode(job.escape(real)))
        result.files |= {path: content} if path else {}
        return
    module = edit_strings(found[0], scratch, lambda text: _as_typed(job, text))
    plan = parse_flags(_all_flags(job, flags, module))
    plan.passes_on_faults = not (job.validates or plan.validates)
    with Abruptly():
        outcome = run_for_user(module, plan)
    print(outcome.report(plan, path), end="", file=sys.stderr)
    if outcome.debug_module is not None:
        taken = [other for other in [path, *result.files, *job.listings] if other]
        if any(is_same_file(plan.split_debug_path, other) for other in taken):
            raise UsageError(
                f"--split-debug needs a file of its own for each module, and {plan.split_debug_path} is taken"
            )
        result.files[plan.split_debug_path] = outcome.debug_module
    result.files |= {path: found[1](outcome.module)} if path else {}
    for listed, make in job.listings.items():
        result.files[listed] = result.files.get(listed, b"") + make(outcome.module)


def _as_typed(job: Job, command_line: str) -> str:
    """Debug info records the command line. The scratch folder's name would make each build differ."""
    for stand_in, real in job.redirected.items():
        command_line = command_line.replace(stand_in, real)
    return " ".join(word for word in command_line.split(" ") if word not in job.added)


def _all_flags(job: Job, own: list[str], module: bytes) -> list[str]:
    """The user's flags come last, so that they win. A level among them replaces the compiler's."""
    environment = [] if any(flag.startswith("--target-env=") for flag in own) else _environment(job.client, module)
    if any(flag in LEVELS for flag in own):
        passes = own
    else:
        early = [flag for flag in own if flag.startswith(SPECIALIZING)]
        passes = [*early, *job.level, *(flag for flag in own if flag not in early)]
    numbering = [flag for flag in own if flag == "--canonicalize-ids"]
    return [*environment, *job.settings, *job.before(module), *passes, *job.after, *(numbering if job.after else [])]


def _environment(client: str, module: bytes) -> list[str]:
    """Compilers also write versions that are too new for their client. Only the version's own rules then apply."""
    version = to_words(module[:20])[1]
    names = [name for name in (client, f"{client}spv1.4") if ENVIRONMENTS.get(name, 0) >= version]
    return [f"--target-env={name}" for name in names[:1]]

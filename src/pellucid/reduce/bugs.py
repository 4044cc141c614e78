"""Tells whether a candidate is valid and still shows the bug: another tool's, or one of pellucid's own."""

import os
import re
import signal
import subprocess
import tempfile
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path

from pellucid.binary.reader import read_verified
from pellucid.errors import InternalError, InvalidModuleError, PellucidError, UnsupportedError, UsageError
from pellucid.execute.promises import Checker
from pellucid.execute.verdict import INVALID_OUTPUT, Fault
from pellucid.pipeline.flags import parse_flags
from pellucid.pipeline.plan import Plan
from pellucid.pipeline.runner import run_plan
from pellucid.pipeline.validation import VALIDATOR
from pellucid.programs import find_sdk_program
from pellucid.spirv.environments import ENVIRONMENTS
from pellucid.spirv.words import to_words


@dataclass
class Validity:
    """By spirv-val with these arguments, or else by pellucid's own check of the structure."""

    command: list[str]

    @staticmethod
    def strictest(data: bytes, plan: Plan) -> "Validity":
        """The rules that the input meets, and that every candidate has to meet."""
        program, version = find_sdk_program(VALIDATOR), to_words(data)[1]
        vulkan = [name for name, newest in ENVIRONMENTS.items() if name.startswith("vulkan") and newest >= version]
        targets = [["--target-env", name] for name in (plan.options.target_environment, *vulkan[:1]) if name]
        for target in (*targets, []) if program and not plan.trusts_input else ():
            for more in ([], ["--scalar-block-layout"], ["--before-hlsl-legalization", "--scalar-block-layout"]):
                if (validity := Validity([program, *plan.validator_options, *target, *more, "-"]))(data):
                    return validity
        read_verified(data)
        return Validity([])

    def __call__(self, data: bytes) -> bool:
        if self.command:
            return subprocess.run(self.command, input=data, capture_output=True).returncode == 0
        try:
            read_verified(data)
        except PellucidError:
            return False
        return True


@dataclass
class CommandBug:
    """There while a command, given the path of a module, ends with status 0."""

    command: list[str]
    is_valid: Validity
    file_name: str
    seconds: float | None = None  # A candidate may make the tool hang.
    _running: set[subprocess.Popen[bytes]] = field(default_factory=set)
    _is_stopped: bool = False

    def __call__(self, data: bytes) -> bool:
        return self.is_valid(data) and self.status(data) == 0

    def status(self, data: bytes) -> int | None:
        """None if it ran out of time."""
        with tempfile.TemporaryDirectory(prefix="pellucid-reduce-") as folder:
            path, quiet = Path(folder, self.file_name), subprocess.DEVNULL
            path.write_bytes(data)
            try:
                process = subprocess.Popen(
                    [*self.command, path], stdin=quiet, stdout=quiet, stderr=quiet, start_new_session=True
                )
            except OSError as error:
                raise UsageError(f"--test: cannot run {self.command[0]}: {error.strerror}") from None
            self._running.add(process)
            try:
                return None if self._is_stopped else process.wait(self.seconds)
            except subprocess.TimeoutExpired:
                return None
            finally:
                self._running.discard(process)
                _end(process)
                process.wait()

    def stop(self) -> None:
        self._is_stopped = True
        for process in self._running.copy():
            _end(process)


def _end(process: subprocess.Popen[bytes]) -> None:
    """With all that it started."""
    if process.returncode is None:
        with suppress(OSError):
            os.killpg(process.pid, signal.SIGKILL) if os.name == "posix" else process.kill()


@dataclass
class OwnBug:
    """There while the optimizer fails in the same words, or `check` finds the same kind of fault in the same thing."""

    flags: list[str]
    make_checker: Callable[[bytes], Checker]
    is_valid: Validity
    symptom: str = ""
    fault: Fault | None = None

    def __call__(self, data: bytes) -> bool:
        try:
            return self.is_valid(data) and self.symptom in self.symptoms(data, runs=self.fault is not None)
        except (PellucidError, MemoryError):
            return False

    def symptoms(self, data: bytes, runs: bool = True) -> dict[str, Fault | None]:
        try:
            if not runs:
                run_plan(data, parse_flags(self.flags))
                return {}
            checker = self.make_checker(data)
            return {_symptom(each): each for each in checker.check(self.flags, finds_culprits=False).verdict.faults}
        except (InternalError, UnsupportedError) as error:
            return {_gist(error.cause): None}
        except InvalidModuleError as error:
            if not self.is_valid.command:
                raise
            return {_gist(error.cause): None}  # spirv-val accepts it, so the refusal is the bug.


def _symptom(fault: Fault) -> str:
    detail = _gist(fault.message.partition("'")[0]) if fault.kind == INVALID_OUTPUT else fault.subject
    return f"{fault.kind}: {detail}" if detail else fault.kind


def _gist(text: str) -> str:
    """Without the numbers, which are ids and places that change as the module shrinks."""
    return re.sub(r"\b\d+\b", "N", text)

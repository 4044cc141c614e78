"""Optimizes one module, and judges what came of it."""

import resource
import signal
import traceback
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

import pellucid
from fuzz.validator import complaint
from pellucid.errors import InternalError, InvalidModuleError, UnsupportedError

MOST_CPU_SECONDS = 5
# The specification forbids these, but spirv-val lets some cases through.
MISSED_BY_SPIRV_VAL = (
    "parameters, but its type has",
    "is a continue target outside its loop",
    "belongs to another function",
    "a merge block, which it cannot be",
)
MOST_BYTES = 1 << 30


@dataclass(frozen=True)
class Outcome:
    kind: str
    fault: str = ""  # Empty if the outcome is allowed.


def judge(module: bytes, flags: str) -> Outcome:
    try:
        output = pellucid.optimize(module, f"{flags} --skip-validation")
    except UnsupportedError:
        return Outcome("unsupported")
    except InvalidModuleError as error:
        is_invalid = any(cause in error.cause for cause in MISSED_BY_SPIRV_VAL) or complaint(module)
        return Outcome("invalid, refused") if is_invalid else Outcome("valid, refused", error.cause)
    except InternalError as error:
        frames = traceback.extract_tb(error.__cause__.__traceback__) if error.__cause__ else []
        places = [f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames[-3:])]
        return Outcome(f"{'in' * bool(complaint(module))}valid, internal error", " ".join([error.cause, *places]))
    if complaint(module):
        return Outcome("invalid, optimized")
    fault = complaint(output)
    return Outcome("valid, output invalid", fault) if fault else Outcome("valid, optimized")


class Worker:
    """Judges in a process of its own, so that a crash, a hang or a memory blow-up is an outcome too."""

    def __init__(self) -> None:
        self.pool = ProcessPoolExecutor(1, initializer=_set_limits)

    def judge(self, modules: list[bytes], flags: str) -> list[Outcome]:
        try:
            return self.pool.submit(_judge_in_time, modules, flags).result()
        except (BrokenProcessPool, MemoryError):
            self._restart()
        if len(modules) > 1:
            return [outcome for module in modules for outcome in self.judge([module], flags)]
        try:
            self.pool.submit(_optimize_in_time, modules[0], flags).result()
        except (BrokenProcessPool, MemoryError, InternalError) as error:
            self._restart()
            return [Outcome("crash, hang or out of memory", type(error).__name__)]
        return [Outcome("spirv-val crashed")]

    def _restart(self) -> None:
        self.pool.shutdown()
        self.pool = ProcessPoolExecutor(1, initializer=_set_limits)


def _set_limits() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))


def _start_clock() -> None:
    """The signal ends the process. A Python handler would never run while compiled code loops."""
    signal.setitimer(signal.ITIMER_PROF, MOST_CPU_SECONDS)


def _optimize_in_time(module: bytes, flags: str) -> None:
    _start_clock()
    with suppress(InvalidModuleError, UnsupportedError):
        pellucid.optimize(module, f"{flags} --skip-validation")


def _judge_in_time(modules: list[bytes], flags: str) -> list[Outcome]:
    outcomes = []
    for module in modules:
        _start_clock()
        outcomes.append(judge(module, flags))
    return outcomes

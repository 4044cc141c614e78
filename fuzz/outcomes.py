"""Optimizes one module, and judges what came of it."""

import faulthandler
import resource
import signal
import traceback
from concurrent.futures import ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from dataclasses import dataclass
from pathlib import Path

import pellucid
from pellucid.errors import InternalError, InvalidModuleError, UnsupportedError
from support.tools import ToolError, validate

MOST_CPU_SECONDS = 20
MOST_BYTES = 2 << 30


@dataclass(frozen=True)
class Outcome:
    kind: str
    fault: str = ""  # Empty if the outcome is allowed.


def judge(module: bytes, flags: str) -> Outcome:
    try:
        output = pellucid.optimize(module, flags)
    except UnsupportedError:
        return Outcome("unsupported")
    except InvalidModuleError as error:
        return Outcome("invalid, refused") if complaint(module) else Outcome("valid, refused", error.cause)
    except InternalError as error:
        frames = traceback.extract_tb(error.__cause__.__traceback__) if error.__cause__ else []
        places = [f"{Path(frame.filename).name}:{frame.lineno}" for frame in reversed(frames[-3:])]
        return Outcome(f"{'in' * bool(complaint(module))}valid, internal error", " ".join([error.cause, *places]))
    if complaint(module):
        return Outcome("invalid, optimized")
    fault = complaint(output)
    return Outcome("valid, output invalid", fault) if fault else Outcome("valid, optimized")


def complaint(module: bytes) -> str:
    """What spirv-val has against the module."""
    try:
        validate(module)
    except ToolError as error:
        return " ".join(str(error).partition("\n")[2].split()) or str(error)
    return ""


class Worker:
    """Judges in a process of its own, so that a crash, a hang or a memory blow-up is an outcome too."""

    def __init__(self) -> None:
        self.pool = ProcessPoolExecutor(1, initializer=_set_limits)

    def judge(self, module: bytes, flags: str) -> Outcome:
        try:
            return self.pool.submit(_judge_in_time, module, flags).result()
        except (BrokenProcessPool, MemoryError) as error:
            self.pool.shutdown()
            self.pool = ProcessPoolExecutor(1, initializer=_set_limits)
            return Outcome("crash, hang or out of memory", type(error).__name__)


def _set_limits() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    faulthandler.register(signal.SIGPROF, chain=True)


def _judge_in_time(module: bytes, flags: str) -> Outcome:
    # The signal ends the process. A Python handler would never run while compiled code loops.
    signal.setitimer(signal.ITIMER_PROF, MOST_CPU_SECONDS)
    return judge(module, flags)

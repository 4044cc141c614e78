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
from fuzz.validator import complaint
from pellucid.errors import InternalError, InvalidModuleError, UnsupportedError

MOST_CPU_SECONDS = 3
MOST_BYTES = 1 << 30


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


class Worker:
    """Judges in a process of its own, so that a crash, a hang or a memory blow-up is an outcome too."""

    def __init__(self) -> None:
        self.pool = ProcessPoolExecutor(1, initializer=_set_limits)

    def judge(self, modules: list[bytes], flags: str) -> list[Outcome]:
        try:
            return self.pool.submit(_judge_in_time, modules, flags).result()
        except (BrokenProcessPool, MemoryError) as error:
            self.pool.shutdown()
            self.pool = ProcessPoolExecutor(1, initializer=_set_limits)
            if len(modules) == 1:
                return [Outcome("crash, hang or out of memory", type(error).__name__)]
        return [outcome for module in modules for outcome in self.judge([module], flags)]


def _set_limits() -> None:
    resource.setrlimit(resource.RLIMIT_AS, (MOST_BYTES, MOST_BYTES))
    faulthandler.enable()
    faulthandler.register(signal.SIGPROF, chain=True)


def _judge_in_time(modules: list[bytes], flags: str) -> list[Outcome]:
    outcomes = []
    for module in modules:
        # The signal ends the process. A Python handler would never run while compiled code loops.
        signal.setitimer(signal.ITIMER_PROF, MOST_CPU_SECONDS)
        outcomes.append(judge(module, flags))
    return outcomes

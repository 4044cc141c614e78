"""The cost of a command, and the size of the code that it wrote."""

import re
import signal
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from support.tools import disassemble

TIME_LIMIT = 15  # Seconds.
MEMORY_LIMIT = 4 << 30  # Bytes of address space.
ENOUGH_SECONDS = 2  # A command that has taken this long in all is not repeated.
DEBUG_INSTRUCTION = re.compile(r"OpExtInst\w* \S+ \S+ Debug|OpLine |OpNoLine")

Command = Sequence[str | Path]


@dataclass(frozen=True)
class Cost:
    seconds: float
    mebibytes: float
    failure: str = ""
    instructions: int = 0


def measure(command: Command, runs: int, limit: int = TIME_LIMIT) -> Cost:
    """The fastest of up to `runs` runs, one at a time."""
    costs = [_run_once(command, limit)]
    while len(costs) < runs and not costs[-1].failure and sum(cost.seconds for cost in costs) < ENOUGH_SECONDS:
        costs.append(_run_once(command, limit))
    return costs[-1] if costs[-1].failure else min(costs, key=lambda cost: cost.seconds)


def count_instructions(module: bytes) -> int:
    """Those in functions, without debug info."""
    text = disassemble(module, "--raw-id")
    lines = text[text.index(" = OpFunction ") :].splitlines()
    return sum(not DEBUG_INSTRUCTION.search(line) for line in lines)


def _run_once(command: Command, limit: int) -> Cost:
    stopwatch = [sys.executable, "-I", "-S", Path(__file__).with_name("stopwatch.py")]
    output = subprocess.check_output([*stopwatch, str(limit), str(MEMORY_LIMIT), *command], text=True)
    status, seconds, kibibytes = output.split()
    failure = {0: "", -signal.SIGALRM: f"over {limit} s"}.get(int(status), "failed")
    return Cost(float(seconds), int(kibibytes) / 1024, failure)

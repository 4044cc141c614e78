"""A client steps through whole programs with `pellucid dap`, and must see what `run --trace` prints.

Usage, for this part alone: PYTHONPATH=tests python -m benchmarks.stepping [VENV]
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass, field
from pathlib import Path

from support.dap import Client, agrees, parse_trace
from support.shaders import PROGRAMS, compile_shader

LEVELS = ["-O", "-Og"]
STEP_SECONDS = 0.05
STEPPING_HEADER = [
    "Level", "Stops", "Slowest first stop", "Median step", "Slowest step", "Steps over 50 ms", "Slowest step back",
    "Median look", "Slowest look",
]  # fmt: skip


@dataclass
class Stepping:
    """Seconds, over all programs. A look asks for the stack, the scopes and the variables."""

    level: str
    first_stops: list[float] = field(default_factory=list)
    steps: list[float] = field(default_factory=list)
    steps_back: list[float] = field(default_factory=list)
    looks: list[float] = field(default_factory=list)

    @property
    def row(self) -> list[str]:
        steps, looks = self.steps, self.looks
        forward = [f"{1000 * each:.1f} ms" for each in (statistics.median(steps), max(steps))]
        others = [f"{1000 * each:.1f} ms" for each in (max(self.steps_back), statistics.median(looks), max(looks))]
        slow = sum(each > STEP_SECONDS for each in steps)
        return [f"`{self.level}`", f"{len(looks):,}", f"{max(self.first_stops):.2f} s", *forward, str(slow), *others]


def time_stepping(commands: Path, scratch: Path, sources: list[Path]) -> list[Stepping]:
    results = list(map(Stepping, LEVELS))
    for result in results:
        for source in sources:
            (scratch / "stepped.spv").write_bytes(compile_shader(source))
            _step_through(commands / "pellucid", scratch / "stepped.spv", source.name, result)
    return results


def _step_through(command: Path, module: Path, name: str, result: Stepping) -> None:
    expected = parse_trace(subprocess.check_output([command, "run", module, result.level, "--trace"], text=True))
    start = time.monotonic()

    def lap(times: list[float]) -> None:
        nonlocal start
        times.append(time.monotonic() - start)
        start = time.monotonic()

    with Client([command, "dap"]) as client:
        client.launch(module, flags=[result.level], stopOnEntry=True)
        for index, stop in enumerate(expected):
            client.go("stepIn" if index else "configurationDone")
            lap(result.steps if index else result.first_stops)
            seen = client.traced_stop()
            assert agrees(seen, stop), f"{name} {result.level}: the client sees {seen}, and the trace {stop}"
            lap(result.looks)
        client.go("stepBack")
        lap(result.steps_back)
        assert agrees(client.traced_stop(), expected[-2])
        assert [bool(client.go("stepIn")) for _ in range(2)] == [True, False], f"{name} has more stops than its trace"


if __name__ == "__main__":
    os.environ.pop("PYTHONPATH", None)  # The command must run what is installed.
    with tempfile.TemporaryDirectory() as folder:
        found = time_stepping(Path(sys.argv[1] if sys.argv[1:] else sys.prefix, "bin"), Path(folder), PROGRAMS)
    for cells in [STEPPING_HEADER, *(each.row for each in found)]:
        print(f"| {' | '.join(cells)} |")

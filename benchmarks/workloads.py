"""Runs both optimizers on each workload."""

import os
import shutil
import subprocess
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path

from benchmarks.families import Family, shader_text
from benchmarks.measurement import Command, Cost, count_instructions, measure
from benchmarks.samples import ShaderSet
from support.shaders import compile_shader
from support.tools import ToolError, compile_source, find_tool, run_tool, validate

RUNS = 3
START_UP_RUNS = 20
GROWTH = 10
BATCH_TIME_LIMIT = 90
EMPTY_SHADER = "#version 450\nvoid main() {}\n"


@dataclass(frozen=True)
class Race:
    name: str
    peer: Cost
    ours: Cost

    @property
    def is_finished(self) -> bool:
        return not (self.peer.failure or self.ours.failure)

    @property
    def speed_up(self) -> float:
        return self.peer.seconds / self.ours.seconds


def total(name: str, races: list[Race]) -> Race:
    def add(costs: list[Cost]) -> Cost:
        return Cost(
            sum(cost.seconds for cost in costs),
            max(cost.mebibytes for cost in costs),
            next((cost.failure for cost in costs if cost.failure), ""),
            sum(cost.instructions for cost in costs),
        )

    return Race(name, add([race.peer for race in races]), add([race.ours for race in races]))


@dataclass(frozen=True)
class RealRace:
    alone: Race
    served: Race  # The same times for spirv-opt, and ours under `pellucid serve`.


class Workloads:
    def __init__(self, commands: Path, scratch: Path) -> None:
        self.commands = commands
        self.scratch = scratch
        self.peer = [find_tool("spirv-opt"), "--skip-validation", "-O"]
        self.ours = [str(commands / "pellucid-opt"), "--skip-validation", "-O"]

    def program(self, source: Path) -> Race:
        return self._race(source.name, compile_shader(source), RUNS)

    def real(self, shaders: ShaderSet) -> RealRace:
        """The totals over the modules that spirv-opt accepts."""
        modules = [module for module in shaders.modules if _peer_accepts(module, shaders.flags)]
        name = f"{shaders.name} ({len(modules)})"
        alone = total(name, [self._race("", module, RUNS, shaders.flags) for module in modules])
        with self._serving():
            costs = [self._cost(_with_flags(self.ours, shaders.flags), module, RUNS) for module in modules]
        served = total(f"{name} under serve", [Race("", cost, cost) for cost in costs])
        return RealRace(alone, replace(served, peer=alone.peer))

    @contextmanager
    def _serving(self) -> Iterator[None]:
        command = [self.commands / "pellucid", "serve", "--", "sh", "-c", 'echo "$PELLUCID_SERVER"; exec cat']
        with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as server:
            os.environ["PELLUCID_SERVER"] = server.stdout.readline().strip()
            try:
                yield
            finally:
                del os.environ["PELLUCID_SERVER"]

    def family(self, family: Family, size: int) -> tuple[Race, Cost]:
        """Both at `size`, and ours alone at ten times that."""
        usual, large = (compile_source(shader_text(family, n), flags=["-gVS"]) for n in (size, GROWTH * size))
        return self._race(f"{family.__name__} {size}", usual, RUNS), self._cost(self.ours, large, RUNS)

    def start_up(self) -> tuple[Race, Cost]:
        """Both on an empty shader, and Python doing nothing."""
        race = self._race("empty shader", compile_source(EMPTY_SHADER), START_UP_RUNS)
        return race, measure([self.commands / "python", "-c", "pass"], START_UP_RUNS)

    def batch(self, sources: list[Path], count: int, cores: int) -> Race:
        inputs, names = self.scratch / "inputs", self.scratch / "names"
        inputs.mkdir()
        for number in range(count):
            module = compile_shader(sources[number % len(sources)])
            # Another generator word keeps a copy from being optimized only once.
            (inputs / f"{number}.spv").write_bytes(module[:8] + number.to_bytes(2, "little") + module[10:])
        names.write_text("".join(f"{number}.spv\n" for number in range(count)))
        outputs = self.scratch / "outputs"
        peer = ["xargs", "-a", names, f"-P{cores}", "-I{}", *self.peer, inputs / "{}", "-o", outputs / "{}"]
        ours = [self.commands / "pellucid", "opt", *self.ours[1:], f"-j{cores}", inputs, "--out-dir", outputs]

        def best(command: Command) -> Cost:
            costs = []
            for _ in range(2):
                outputs.mkdir()
                costs.append(measure(command, 1, BATCH_TIME_LIMIT))
                assert costs[-1].failure or len(list(outputs.iterdir())) == count
                shutil.rmtree(outputs)
            return min(costs, key=lambda cost: (not cost.failure, cost.seconds))

        return Race(f"{count} modules on {cores} cores", best(peer), best(ours))

    def versions_to_run(self, source: Path) -> list[bytes]:
        """The input, spirv-opt's output and ours, without debug info, as they would ship."""
        module = compile_shader(source, debug_info=False)
        return [module, *(run_tool(*command, "-", "-o", "-", data=module) for command in (self.peer, self.ours))]

    def _race(self, name: str, module: bytes, runs: int, flags: Sequence[str] = ()) -> Race:
        costs = []
        for command in (self.peer, self.ours):
            cost = self._cost(_with_flags(command, flags), module, runs)
            if not cost.failure:
                output = (self.scratch / "output.spv").read_bytes()
                cost = replace(cost, instructions=count_instructions(output))
                if command is self.ours:
                    validate(output, flags=["--skip-block-layout"])
            costs.append(cost)
        return Race(name, *costs)

    def _cost(self, command: Command, module: bytes, runs: int) -> Cost:
        (self.scratch / "input.spv").write_bytes(module)
        return measure([*command, self.scratch / "input.spv", "-o", self.scratch / "output.spv"], runs)


def _with_flags(command: Command, flags: Sequence[str]) -> Command:
    return [command[0], *flags, *command[1:]]


def _peer_accepts(module: bytes, flags: list[str]) -> bool:
    try:
        run_tool("spirv-opt", "--skip-block-layout", *flags, "-", "-o", "-", data=module)
    except ToolError:
        return False
    return True

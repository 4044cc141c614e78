"""Everything that one run of the benchmark found."""

from dataclasses import dataclass

from benchmarks.driver import Comparison
from benchmarks.measurement import Cost
from benchmarks.radv import Compiled
from benchmarks.stepping import Stepping
from benchmarks.workloads import Race, RealRace, total


@dataclass(frozen=True)
class Results:
    setting: str  # The command, the versions and the hardware, as a paragraph.
    real: list[RealRace]
    programs: list[Race]
    families: list[Race]
    larger_families: list[Cost]
    batch: Race
    start_up: Race
    bare_python: Cost
    creation: list[Comparison]
    dispatch: list[Comparison]
    machine_code: list[Compiled]
    stepping: list[Stepping]

    @property
    def all_programs(self) -> Race:
        return total(f"all {len(self.programs)} programs", self.programs)

    @property
    def races(self) -> list[Race]:
        return [*(real.alone for real in self.real), *self.programs, *self.families, self.batch, self.start_up]

"""What optimized code costs a real driver: lavapipe's times for the input, spirv-opt's output and ours."""

import statistics
from dataclasses import dataclass

from support.lavapipe import run_compute

# The programs index by x alone, so workgroups along z repeat the same work.
GROUPS = (1, 1, 256)
WARM_DISPATCHES = 5


@dataclass(frozen=True)
class Timing:
    """The median of some rounds, and half the distance between their quartiles."""

    seconds: float
    noise: float

    @staticmethod
    def of(samples: list[float]) -> "Timing":
        lower, median, upper = statistics.quantiles(samples, method="inclusive")
        return Timing(median, (upper - lower) / 2)


@dataclass(frozen=True)
class Comparison:
    name: str
    input: Timing
    peer: Timing
    ours: Timing

    @property
    def verdict(self) -> str:
        if abs(self.ours.seconds - self.peer.seconds) <= 2 * (self.ours.noise + self.peer.noise):
            return "within noise"
        return "faster" if self.ours.seconds < self.peer.seconds else "slower"


def time_on_lavapipe(programs: dict[str, list[bytes]], rounds: int) -> tuple[list[Comparison], list[Comparison]]:
    """Pipeline creation and dispatch, for each program and then for all. Each program comes in its three versions."""
    creation = {name: [[0.0] * rounds for _ in versions] for name, versions in programs.items()}
    dispatch = {name: [[0.0] * rounds for _ in versions] for name, versions in programs.items()}
    run_compute(next(iter(programs.values()))[0])  # The driver's own start is nobody's cost.
    for turn in range(rounds):
        for name, versions in programs.items():
            # The versions take turns at going first, so that a drift of the machine favours none.
            for index in ((turn + offset) % len(versions) for offset in range(len(versions))):
                result = run_compute(versions[index], groups=GROUPS, dispatches=1 + WARM_DISPATCHES)
                first, *later = result.dispatch_seconds
                dispatch[name][index][turn] = min(later)
                creation[name][index][turn] = result.pipeline_seconds + first - min(later)
    return _compare(creation), _compare(dispatch)


def _compare(samples: dict[str, list[list[float]]]) -> list[Comparison]:
    totals = [[sum(turn) for turn in zip(*version)] for version in zip(*samples.values())]
    return [Comparison(name, *map(Timing.of, versions)) for name, versions in (samples | {"all": totals}).items()]

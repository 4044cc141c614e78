"""The figures as Markdown, and their place in docs/performance.md."""

from collections.abc import Iterable
from dataclasses import replace

from benchmarks.driver import Comparison, Timing
from benchmarks.measurement import Cost
from benchmarks.radv import RADV_HEADER
from benchmarks.results import Results
from benchmarks.stepping import STEPPING_HEADER
from benchmarks.workloads import GROWTH, Race, RealRace

START = "<!-- `make bench` writes from here -->"
END = "<!-- to here -->"


def insert_figures(page: str, figures: str) -> str:
    return f"{page[: page.index(START)]}{START}\n\n{figures}\n\n{page[page.index(END) :]}"


def format_figures(results: Results) -> str:
    growth = [
        [race.name, _time(race.ours), _time(large), _growth(race.ours, large), f"{large.mebibytes:.0f}"]
        for race, large in zip(results.families, results.larger_families)
    ]
    bare = results.bare_python
    blocks = [
        results.setting,
        "Where a cell holds two figures, the first is spirv-opt's and the second pellucid's.",
        "### Real shaders",
        _real_races(results.real) if results.real else "They could not be fetched for this run.",
        "### Realistic programs",
        _races([results.all_programs]),
        "### Big shaders",
        _races(results.families),
        f"pellucid alone, at {GROWTH} times the size:",
        _table(["Family", "Time", f"At {GROWTH} times", "Growth", "Peak MiB"], growth),
        "### A batch, and start-up",
        _races([results.batch, results.start_up]),
        f"`python -c pass` takes {_time(bare)}, and the empty shader {_growth(bare, results.start_up.ours)} as long.",
        "### Machine code for AMD GPUs",
        "A pair is pellucid's figure over the input's, then over spirv-opt's. Three are the totals of the input,\n"
        "spirv-opt and pellucid. The last column is the worst shader's instructions over its input's.",
        _table(RADV_HEADER, [each.row for each in results.machine_code]),
        "### The programs on lavapipe",
        _comparisons(
            [replace(results.creation[-1], name="Pipeline creation"), replace(results.dispatch[-1], name="Dispatch")]
        ),
        "### Stepping in an editor",
        _table(STEPPING_HEADER, [each.row for each in results.stepping]),
        "### Where pellucid loses",
        _losses(results),
    ]
    return "\n\n".join(blocks)


def _table(header: list[str], rows: Iterable[list[str]]) -> str:
    rule = ["---", *["--:"] * (len(header) - 1)]
    return "\n".join(f"| {' | '.join(row)} |" for row in [header, rule, *rows])


def _time(cost: Cost) -> str:
    return cost.failure or (f"{cost.seconds:.2f} s" if cost.seconds >= 1 else f"{1000 * cost.seconds:.0f} ms")


def _growth(small: Cost, large: Cost) -> str:
    return "" if small.failure or large.failure else f"{large.seconds / small.seconds:.1f} times"


def _races(races: list[Race]) -> str:
    def row(race: Race) -> list[str]:
        peer, ours = race.peer, race.ours
        is_counted = peer.instructions and ours.instructions
        return [
            race.name,
            f"{_time(peer)} / {_time(ours)}",
            f"{race.speed_up:.1f}" if race.is_finished else "",
            f"{peer.mebibytes:.0f} / {ours.mebibytes:.0f}",
            f"{peer.instructions:,} / {ours.instructions:,}" if is_counted else "",
            f"{ours.instructions / peer.instructions:.2f}" if is_counted else "",
        ]

    return _table(["Input", "Time", "Speed-up", "Peak MiB", "Instructions", "Ratio"], map(row, races))


def _real_races(races: list[RealRace]) -> str:
    def cells(race: Race) -> list[str]:
        return [_time(race.ours), f"{race.speed_up:.1f}" if race.is_finished else ""]

    def row(real: RealRace) -> list[str]:
        peer, ours = real.alone.peer, real.alone.ours
        ratio = f"{ours.instructions / peer.instructions:.2f}" if peer.instructions else ""
        return [real.alone.name, _time(peer), *cells(real.alone), *cells(real.served), ratio]

    header = ["Shaders", "spirv-opt", "pellucid", "Speed-up", "Under `serve`", "Speed-up", "Ratio of instructions"]
    return _table(header, map(row, races))


def _comparisons(comparisons: list[Comparison]) -> str:
    def cell(timing: Timing) -> str:
        return f"{1000 * timing.seconds:.1f} ± {1000 * timing.noise:.1f}"

    rows = [
        [
            item.name,
            *map(cell, (item.input, item.peer, item.ours)),
            f"{item.ours.seconds / item.peer.seconds:.2f}",
            item.verdict,
        ]
        for item in comparisons
    ]
    return _table(["Milliseconds", "Input", "spirv-opt", "pellucid", "Ratio", "Ours is"], rows)


def _losses(results: Results) -> str:
    finished = [race for race in results.races if race.is_finished]
    losses = {
        "Does not finish": [race.name for race in results.races if race.ours.failure],
        "Takes longer": [race.name for race in finished + [real.served for real in results.real] if race.speed_up < 1],
        "Needs more memory": [race.name for race in finished if race.ours.mebibytes > race.peer.mebibytes],
        "Leaves more instructions": [race.name for race in finished if race.ours.instructions > race.peer.instructions],
        "Slower pipeline creation": [item.name for item in results.creation if item.verdict == "slower"],
        "Slower dispatch": [item.name for item in results.dispatch if item.verdict == "slower"],
    }
    return (
        "\n".join(f"- {kind}: {', '.join(names)}." for kind, names in losses.items() if names) or "Nowhere in this run."
    )

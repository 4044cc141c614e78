"""The picture in the README."""

from pathlib import Path

import matplotlib
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from benchmarks.results import Results

BETTER, WORSE = "#2a7ab0", "#c8553d"


def draw(results: Results, path: Path) -> None:
    races = [*results.families, results.batch, results.all_programs, results.start_up]
    figure = Figure(figsize=(9, 1.5 + 0.3 * len(races)), layout="constrained")
    speed, code = figure.subplots(1, 2, sharey=True, width_ratios=[3, 2])
    speed.set_yticks(range(len(races)), [race.name for race in races])
    speed.invert_yaxis()
    speed.set_title("Times as fast as spirv-opt -O\n(more is better)", fontsize=10)
    code.set_title("Instructions against its output\n(fewer is better)", fontsize=10)
    for row, race in enumerate(races):
        if not race.is_finished:
            speed.text(0, row, f" {'pellucid' if race.ours.failure else 'spirv-opt'} did not finish", va="center")
            continue
        _bar(speed, row, race.speed_up, "%.1f", race.speed_up >= 1)
        if race.peer.instructions:
            ratio = race.ours.instructions / race.peer.instructions
            _bar(code, row, ratio, "%.2f", ratio <= 1)
    for axes in (speed, code):
        axes.axvline(1, color="gray", linewidth=1, linestyle="--", zorder=0)
        axes.margins(x=0.15)
        axes.spines[["top", "right"]].set_visible(False)
    path.parent.mkdir(parents=True, exist_ok=True)
    # Text stays text, and nothing but the figures changes from one run to the next.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "pellucid"}):
        figure.savefig(path, metadata={"Date": None})


def _bar(axes: Axes, row: int, value: float, style: str, is_better: bool) -> None:
    bars = axes.barh(row, value, color=BETTER if is_better else WORSE)
    axes.bar_label(bars, fmt=style, padding=3, bbox={"facecolor": "white", "edgecolor": "none", "pad": 0.5})

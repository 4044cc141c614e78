"""Runs the benchmark, and writes its tables and its plot into docs/."""

import argparse
import os
import platform
import re
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from benchmarks.driver import time_on_lavapipe
from benchmarks.families import USUAL_SIZES
from benchmarks.plot import draw
from benchmarks.radv import compile_with_radv
from benchmarks.results import Results
from benchmarks.samples import REPOSITORY, ShaderSet, fetch_samples, folder_set, sample_sets
from benchmarks.stepping import time_stepping
from benchmarks.tables import format_figures, insert_figures
from benchmarks.workloads import Workloads
from support.shaders import PROGRAMS, RUNNABLE_SHADERS
from support.tools import ROOT, find_tool, prefixes

BATCH_MODULES = 600
LAVAPIPE_ROUNDS = 5
SAMPLE_STRIDE = 6
QUICK_STRIDE = 100


def describe_setting(commands: Path, cores: int) -> str:
    def version(tool: str | Path) -> str:
        return subprocess.check_output([tool, "--version"], stderr=subprocess.STDOUT, text=True).splitlines()[0]

    processor = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    memory = os.sysconf("SC_PAGE_SIZE") * os.sysconf("SC_PHYS_PAGES") / 2**30
    mesa = [path.name.split("-")[2] for prefix in prefixes() for path in prefix.glob("conda-meta/mesa-lavapipe-*")]
    return (
        f"Measured by `make bench` on {cores} cores of {processor[1] if processor else platform.machine()} with "
        f"{memory:.0f} GiB, under {platform.system()}:\n"
        f"{version(commands / 'pellucid')} on {version(commands / 'python')}, "
        f"{' '.join(version(find_tool('spirv-opt')).split()[:2])}, and lavapipe{f' {mesa[0]}' if mesa else ''}."
    )


def run_all(commands: Path, scratch: Path, is_quick: bool, sets: list[ShaderSet]) -> Results:
    start = time.monotonic()

    def announce(stage: str) -> None:
        print(f"{time.monotonic() - start:4.0f} s  {stage}", file=sys.stderr)

    workloads = Workloads(commands, scratch)
    cores = len(os.sched_getaffinity(0))
    setting = describe_setting(commands, cores)
    sources = PROGRAMS[:2] if is_quick else PROGRAMS
    announce("real shaders")
    real = [workloads.real(shaders) for shaders in sets]
    announce("programs")
    programs = [workloads.program(source) for source in sources]
    announce("big shaders")
    sizes = dict.fromkeys(list(USUAL_SIZES)[:2], 2) if is_quick else USUAL_SIZES
    families, larger = map(list, zip(*(workloads.family(family, size) for family, size in sizes.items())))
    announce("batch and start-up")
    batch = workloads.batch(sources, 4, cores) if is_quick else workloads.batch(RUNNABLE_SHADERS, BATCH_MODULES, cores)
    start_up, bare_python = workloads.start_up()
    announce("lavapipe")
    versions = {source.name: workloads.versions_to_run(source) for source in sources}
    creation, dispatch = time_on_lavapipe(versions, 2 if is_quick else LAVAPIPE_ROUNDS)
    announce("RADV")
    samples = [shaders for shaders in sets if shaders.modules]
    machine_code = compile_with_radv("Realistic programs", [versions[source.name][0] for source in sources], [])
    machine_code += [row for each in samples for row in compile_with_radv(each.name, each.modules, each.flags)]
    announce("the debug adapter")
    stepping = time_stepping(commands, scratch, sources)
    announce("done")
    drivers = creation, dispatch, machine_code
    return Results(setting, real, programs, families, larger, batch, start_up, bare_python, *drivers, stepping)


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks", description=__doc__)
    parser.add_argument("--venv", type=Path, default=sys.prefix, help="the environment whose pellucid is measured")
    parser.add_argument("--quick", action="store_true", help="only try the benchmark out, and write to build/bench")
    parser.add_argument("--samples", default=REPOSITORY, metavar="REPOSITORY", help="where to fetch the Vulkan samples")
    parser.add_argument("--modules", type=Path, action="append", default=[], help="a folder of more modules to race on")
    options = parser.parse_args()
    commands = options.venv.absolute() / "bin"
    if not (commands / "pellucid-opt").exists():
        parser.error(f"pellucid is not installed in {options.venv}")
    # The commands must run what is installed.
    os.environ.pop("PYTHONPATH", None)
    samples = fetch_samples(options.samples)
    sets = sample_sets(samples, QUICK_STRIDE if options.quick else SAMPLE_STRIDE) if samples else []
    with tempfile.TemporaryDirectory() as scratch:
        results = run_all(commands, Path(scratch), options.quick, sets + [*map(folder_set, options.modules)])
    figures = format_figures(results)
    print(figures)
    folder = ROOT / ("build/bench" if options.quick else "docs")
    draw(results, folder / "images/benchmark.svg")
    page = (ROOT / "docs/performance.md").read_text(encoding="utf-8")
    (folder / "performance.md").write_text(insert_figures(page, figures), encoding="utf-8")


if __name__ == "__main__":
    main()

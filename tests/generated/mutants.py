"""Measures how many changed copies of a shader `pellucid check --against` lets pass.

Each mutant is a valid module with one change. Some changes alter nothing, so those that pass are printed, and for a
shader that lavapipe can run, with whether it tells the two apart.
"""

import argparse
import sys
from collections import Counter
from collections.abc import Iterator
from pathlib import Path
from random import Random

from generated.changes import KINDS
from pellucid.cli.check import make_checker, make_parser
from pellucid.reduce.listing import Listing
from support.lavapipe import run_compute, seeded_words
from support.shaders import PROGRAMS, compile_shader, sources_under
from support.tools import ROOT, ToolError, validate


def mutants(module: bytes, count: int, seed: int) -> Iterator[tuple[bytes, str]]:
    listing, random = Listing.read(module), Random(seed)
    pools = {kind: random.sample(found, len(found)) for kind in KINDS if (found := list(kind(listing, random)))}
    while count and (kinds := [kind for kind in pools if pools[kind]]):
        edits, text = pools[random.choices(kinds, [KINDS[kind] for kind in kinds])[0]].pop()
        items = [each for index, item in enumerate(listing.items) for each in edits.get(index, [item])]
        mutant = listing.with_items(items).to_bytes()
        try:
            validate(mutant)
        except ToolError:
            continue
        count -= 1
        yield mutant, text


def differs_on_driver(module: bytes, mutant: bytes) -> bool:
    inputs = [{(0, 0): seeded_words(seed)} for seed in range(1, 9)]
    return any(run_compute(module, buffers=each).output != run_compute(mutant, buffers=each).output for each in inputs)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m generated.mutants", description=__doc__)
    parser.add_argument("sources", nargs="*", type=Path, help="by default, the example programs and the shapes")
    parser.add_argument("--each", type=int, default=25, help="the most mutants of one shader")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    tally: Counter[str] = Counter()
    for path in options.sources or PROGRAMS + sources_under(ROOT / "tests/shaders/shapes"):
        module = compile_shader(path.resolve(), debug_info=False)
        checker = make_checker(module, make_parser().parse_args([]))
        for mutant, text in mutants(module, options.each, options.seed):
            verdict = checker.check_against(mutant, ["--skip-validation"]).verdict
            outcome = "faults" if verdict.faults else "not judged" if verdict.gaps else "passed"
            if outcome == "passed" and path.resolve() in PROGRAMS:
                outcome += ", but differ on lavapipe" if differs_on_driver(module, mutant) else ", alike on lavapipe"
            tally[outcome] += 1
            if outcome.startswith("passed"):
                print(f"{path.name}: {outcome}: {text}", flush=True)
        print(f"after {path.name}: " + ", ".join(f"{count} {name}" for name, count in tally.items()), flush=True)
    return 0


if __name__ == "__main__":
    sys.exit(main())

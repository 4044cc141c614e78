"""Optimizes mutated modules, and saves those whose outcome is a fault. spirv-val says which are still valid."""

import argparse
import sys
from collections import Counter
from pathlib import Path
from random import Random

from fuzz.mutator import mutate
from fuzz.outcomes import Worker
from fuzz.seeds import SEEDS, load_seeds

BATCH = 100


def make_mutants(seeds: list[bytes], numbers: range) -> list[bytes]:
    weights = [1 / max(len(seed), 1024) for seed in seeds]  # Large modules get no more time than small ones.
    return [mutate(Random(f"seed {number}").choices(seeds, weights)[0], number) for number in numbers]


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m fuzz.modules", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the number of the first mutant")
    parser.add_argument("--count", type=int, default=20_000, help="how many mutants to try")
    parser.add_argument("--flags", default="-O", help="pellucid-opt's flags, as in --flags=-Os")
    parser.add_argument("--seeds", type=Path, default=SEEDS, help="a folder of modules; filled if it does not exist")
    parser.add_argument("--out", type=Path, default=SEEDS.parent / "mutants", help="the folder for faults")
    options = parser.parse_args()
    options.out.mkdir(parents=True, exist_ok=True)
    seeds = load_seeds(options.seeds)
    worker = Worker()
    kinds: Counter[str] = Counter()
    faults = 0
    numbers = range(options.first, options.first + options.count)
    for start in range(0, options.count, BATCH):
        mutants = make_mutants(seeds, numbers[start : start + BATCH])
        for number, mutant, outcome in zip(numbers[start:], mutants, worker.judge(mutants, options.flags)):
            kinds[outcome.kind] += 1
            if outcome.fault:
                faults += 1
                path = options.out / f"{number}.spv"
                path.write_bytes(mutant)
                print(f"{path}: {outcome.kind}: {outcome.fault[:240]}", flush=True)
        if kinds.total() % 2000 == 0 or kinds.total() == options.count:
            print(f"{kinds.total()} mutants, {faults} faults:", dict(sorted(kinds.items())), flush=True)
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())

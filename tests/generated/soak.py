"""Checks generated programs. Each fault is shrunk and saved, and those that cannot be judged are counted."""

import argparse
import sys
from collections import Counter
from dataclasses import replace
from functools import partial
from multiprocessing import Pool
from pathlib import Path

from generated.cases import KINDS, LEVELS, SHUFFLED, Case, make_case
from generated.checks import Finding, UnfitError, find_fault
from generated.shrinking import shrink

PASSED, FAULT, NOT_JUDGED = "passed", "faults", "not judged"
MOST_NOT_JUDGED = 0.02


def save(case: Case, finding: Finding, path: Path) -> None:
    """Writes the start of a file test. The directives come last, so that line numbers stay true."""
    mark = "//" if case.suffix == ".comp" else ";"
    notes = [f"RUN: {' '.join(case.flags)}", f"ENV: {case.environment}", *["COMPILE: -gVS"] * (mark == "//")]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(case.source + "".join(f"{mark} {note}\n" for note in notes + finding.detail.splitlines()))


def check(options: argparse.Namespace, number: int) -> tuple[str, str]:
    """How the program fared, and what there is to say about it."""
    levels, kinds = options.level or [""], options.kind or KINDS
    case = make_case(number, levels[number // len(kinds) % len(levels)], kinds[number % len(kinds)])
    if options.no_driver:
        case = replace(case, runs_on_driver=False)
    try:
        finding = find_fault(case)
    except UnfitError as error:
        return NOT_JUDGED, f"{number}: not judged: {' '.join(str(error.args[0]).split())[:160]}"
    if finding is None:
        return PASSED, ""
    case, finding = shrink(case, finding, options.shrink_seconds)
    path = options.out / f"{number}{case.suffix}"
    save(case, finding, path)
    return FAULT, f"{path}: {' '.join(finding.detail.split())[:240]}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m generated.soak", description=__doc__)
    add = parser.add_argument
    add("--first", type=int, default=0, help="the number of the first program")
    add("--count", type=int, default=10_000, help="how many programs to check")
    add("--kind", action="append", choices=KINDS, help="may be repeated; by default, each in turn")
    add("--level", action="append", choices=[*LEVELS, SHUFFLED], help="may be repeated; by default, any of them")
    add("--no-driver", action="store_true", help="leave lavapipe out")
    add("--jobs", type=int, help="how many processes; by default one for each core")
    add("--shrink-seconds", type=float, default=120, help="the time to spend on each fault")
    add("--out", type=Path, default=Path("build/soak"), help="the folder for failing programs")
    options = parser.parse_args()
    tally: Counter[str] = Counter()
    numbers = range(options.first, options.first + options.count)
    with Pool(options.jobs) as pool:
        for count, (outcome, text) in enumerate(pool.imap(partial(check, options), numbers, chunksize=4), 1):
            tally[outcome] += 1
            if text:
                print(text, flush=True)
            if count % 500 == 0 or count == options.count:
                shares = ", ".join(f"{tally[each]} {each}" for each in (PASSED, FAULT, NOT_JUDGED))
                print(f"{count} programs: {shares}", flush=True)
    return int(tally[FAULT] > 0 or tally[NOT_JUDGED] > MOST_NOT_JUDGED * options.count)


if __name__ == "__main__":
    sys.exit(main())

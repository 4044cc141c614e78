"""Checks generated programs, and counts how many in a row pass. Each fault is shrunk and saved."""

import argparse
import sys
from functools import partial
from multiprocessing import Pool
from pathlib import Path

from generated.cases import LEVELS, SHUFFLED, Case, make_case
from generated.checks import Finding, UnfitError, find_fault
from generated.shrinking import shrink


def save(case: Case, finding: Finding, path: Path) -> None:
    """Writes the start of a file test. The directives come last, so that line numbers stay true."""
    mark = "//" if case.suffix == ".comp" else ";"
    notes = [f"RUN: {' '.join(case.flags)}", f"ENV: {case.environment}", *["COMPILE: -gVS"] * (mark == "//")]
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(case.source + "".join(f"{mark} {note}\n" for note in notes + finding.detail.splitlines()))


def check(options: argparse.Namespace, number: int) -> str | None:
    """What is wrong, which is empty for a program that passes. None for one that is unfit."""
    case = make_case(number, options.level)
    try:
        finding = find_fault(case)
    except UnfitError:
        return None
    if finding is None:
        return ""
    case, finding = shrink(case, finding, options.shrink_seconds)
    path = options.out / f"{number}{case.suffix}"
    save(case, finding, path)
    return f"{path}: {finding.kind}: {' '.join(finding.detail.split())[:240]}"


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m generated.soak", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the number of the first program")
    parser.add_argument("--count", type=int, default=10_000, help="how many programs to check")
    parser.add_argument("--level", choices=[*LEVELS, SHUFFLED], help="by default, any of them")
    parser.add_argument("--jobs", type=int, help="how many processes; by default one for each core")
    parser.add_argument("--shrink-seconds", type=float, default=120, help="the time to spend on each fault")
    parser.add_argument("--out", type=Path, default=Path("build/soak"), help="the folder for failing programs")
    options = parser.parse_args()
    checked = in_a_row = faults = unfit = 0
    # Far fewer than half of the programs are unfit.
    numbers = range(options.first, options.first + 2 * options.count)
    with Pool(options.jobs) as pool:
        for number, outcome in zip(numbers, pool.imap(partial(check, options), numbers)):
            if outcome is None:
                unfit += 1
                continue
            checked += 1
            faults += bool(outcome)
            in_a_row = 0 if outcome else in_a_row + 1
            if outcome:
                print(outcome, flush=True)
            if checked % 100 == 0 or checked == options.count:
                print(
                    f"to {number}: {checked} checked, {faults} faults, {in_a_row} in a row, {unfit} unfit", flush=True
                )
            if checked == options.count:
                break
    return int(in_a_row < options.count)


if __name__ == "__main__":
    sys.exit(main())

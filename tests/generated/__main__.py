"""Checks generated programs until enough in a row have passed. Each fault is shrunk and saved."""

import argparse
import sys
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


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m generated", description=__doc__)
    parser.add_argument("--first", type=int, default=0, help="the number of the first program")
    parser.add_argument("--count", type=int, default=10_000, help="how many programs to check")
    parser.add_argument("--level", choices=[*LEVELS, SHUFFLED], help="by default, any of them")
    parser.add_argument("--shrink-seconds", type=float, default=120, help="the time to spend on each fault")
    parser.add_argument("--out", type=Path, default=Path("build/soak"), help="the folder for failing programs")
    options = parser.parse_args()
    number = options.first
    checked = in_a_row = faults = unfit = 0
    while checked < options.count:
        case = make_case(number, options.level)
        try:
            finding = find_fault(case)
        except UnfitError:
            unfit += 1
        else:
            checked += 1
            in_a_row = 0 if finding else in_a_row + 1
            if finding:
                faults += 1
                case, finding = shrink(case, finding, options.shrink_seconds)
                path = options.out / f"{number}{case.suffix}"
                save(case, finding, path)
                print(f"{path}: {finding.kind}: {' '.join(finding.detail.split())[:240]}", flush=True)
            if checked % 100 == 0 or checked == options.count:
                print(
                    f"up to {number}: {checked} checked, {faults} faults, {in_a_row} in a row, {unfit} unfit",
                    flush=True,
                )
        number += 1
    return int(faults > 0)


if __name__ == "__main__":
    sys.exit(main())

"""Proves the rules. It fails if one is wrong, if an integer or Boolean rule is unsettled, or if over a fifth are."""

import argparse
import sys
from concurrent.futures import ProcessPoolExecutor

from pellucid.passes.scalar.rules.inexact_float import inexact_float_rules
from pellucid.passes.scalar.rules.table import EXACT_RULES
from pellucid.passes.scalar.strength import SHIFT_RULE
from proofs.prover import Verdict, is_about_floats, prove

RULES = [*EXACT_RULES, SHIFT_RULE, *inexact_float_rules()]


def prove_number(number: int) -> Verdict:
    return prove(RULES[number])


def main() -> int:
    parser = argparse.ArgumentParser(prog="make prove", description=__doc__)
    parser.add_argument("text", nargs="?", default="", help="only the rules that hold this text")
    parser.add_argument("--jobs", type=int, help="processes; by default one for each core")
    arguments = parser.parse_args()
    numbers = [number for number, rule in enumerate(RULES) if arguments.text in rule.text]
    proved = integers = integers_proved = wrong = 0
    with ProcessPoolExecutor(arguments.jobs) as pool:
        for number, verdict in zip(numbers, pool.map(prove_number, numbers)):
            is_proved, is_integer = verdict.status == "proved", not is_about_floats(RULES[number])
            proved += is_proved
            integers += is_integer
            integers_proved += is_integer and is_proved
            wrong += verdict.status == "wrong"
            if not is_proved:
                print(f"{verdict.status}: {RULES[number].text}\n    {verdict.detail}", flush=True)
    print(f"{proved} of {len(numbers)} rules proved, {wrong} wrong; {integers_proved} of {integers} without floats")
    return int(wrong > 0 or integers_proved < integers or proved < 0.8 * len(numbers))


if __name__ == "__main__":
    sys.exit(main())

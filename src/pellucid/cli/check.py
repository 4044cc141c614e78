"""`pellucid check`: tests the three promises on one shader."""

import argparse
import json
from collections.abc import Iterator
from dataclasses import asdict
from typing import Any

from pellucid.cli.files import display_name, print_lines, print_output, report_error
from pellucid.cli.inputs import read_module_input
from pellucid.cli.opt import only_input
from pellucid.cli.run_options import add_run_options, make_inputs, positive
from pellucid.cli.shell import path_as_word, shell_command
from pellucid.errors import PellucidError, UsageError
from pellucid.execute.comparison import DEFAULT_FOLLOWED, DEFAULT_SEEDS, Judge
from pellucid.execute.inputs import Inputs
from pellucid.execute.program import CannotRunError, Program
from pellucid.execute.promises import Culprit, Findings, check_against, check_promises
from pellucid.execute.verdict import MODELS, Fault, Share
from pellucid.pipeline.arguments import split_arguments
from pellucid.pipeline.flags import parse_flags

HOLDS, FAULT, CANNOT_JUDGE = range(3)
STATUS_NAMES = ["holds", "fault", "could not judge"]
PROMISES = {1: "same results", 2: "debug info never changes the code", 3: "the debugger never lies"}
FAULTS_SHOWN = 5  # Of each kind.


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "pellucid check",
        usage="pellucid check INPUT [FLAGS] [OPTIONS]\n       pellucid check INPUT --against OPTIMIZED [OPTIONS]",
        description="Optimize a shader with any flags of pellucid-opt (by default -O), run it before and after, and "
        "test the three promises. The exit status is 0 if they hold, 1 on a fault, and 2 if it could not be judged.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("--against", metavar="OPTIMIZED", help="judge this output of any optimizer; --fast-math allows it to round")
    add("--json", action="store_true", help="print the findings as JSON")
    add("--all", action="store_true", help=f"print every fault, not only {FAULTS_SHOWN} of each kind")
    seeds = parser.add_mutually_exclusive_group().add_argument
    seeds(
        "--seeds",
        default=len(DEFAULT_SEEDS),
        type=positive,
        metavar="N",
        help="try seeds 1 to N (default: %(default)s)",
    )
    seeds("--seed", type=int, metavar="N", help="try only this seed")
    add(
        "--invocations",
        default=DEFAULT_FOLLOWED,
        type=positive,
        metavar="N",
        help="how many a debugger follows for each seed (default: %(default)s)",
    )
    add_run_options(parser)
    return parser


def main(arguments: list[str]) -> int:
    parser = make_parser()
    options, rest = parser.parse_known_args(arguments)
    blamed = "pellucid check"
    try:
        given = split_arguments(rest, {})
        if not given.paths:
            raise UsageError("there is no module to check", advice="Name one, as in `pellucid check shader.spv -O`.")
        source, plan = only_input(given), parse_flags(given.flags)
        blamed = source
        judge = make_judge(read_module_input(source, plan.options.target_environment), options)
        if options.against:
            blamed = options.against
            findings = check_against(judge, read_module_input(options.against), given.flags)
        else:
            names_steps = parse_flags([flag for flag in given.flags if not flag.startswith("--stop-after")]).steps
            findings = check_promises(judge, given.flags if names_steps else ["-O", *given.flags])
    except (PellucidError, MemoryError) as raised:
        # Running out of memory must not end with the status of a fault.
        error = raised if isinstance(raised, PellucidError) else PellucidError("out of memory")
        report_error(blamed, error)
        if options.json:
            print_output(json.dumps({"status": STATUS_NAMES[CANNOT_JUDGE], "error": error.cause}) + "\n")
        return CANNOT_JUDGE
    report = Report(source, options, judge, findings)
    if options.json:
        print_output(json.dumps(report.as_json(), indent=2) + "\n")
    else:
        print_lines(report.as_text())
    return report.status


def make_judge(data: bytes, options: argparse.Namespace) -> Judge:
    seeds = list(range(1, options.seeds + 1)) if options.seed is None else [options.seed]
    try:
        inputs = make_inputs(options, Program(data, options.entry, dict(options.spec)), seeds)
    except CannotRunError:
        inputs = [Inputs(seed) for seed in seeds]  # The judge will say why, and promise 2 needs no run.
    return Judge(data, inputs, options.entry, dict(options.spec), options.invocations)


class Report:
    def __init__(self, source: str, options: argparse.Namespace, judge: Judge, findings: Findings) -> None:
        self.source = source
        self.options = options
        self.locations = judge.program.locations if judge.program else None
        self.findings = findings
        self.verdict = verdict = findings.verdict
        self.status = (
            FAULT if verdict.faults else HOLDS if verdict.judged_seeds and not findings.doubts else CANNOT_JUDGE
        )

    def state_of(self, promise: int) -> tuple[str, str]:
        """A word for how the promise fared, and the evidence."""
        verdict, findings = self.verdict, self.findings
        if count := sum(fault.promise == promise for fault in verdict.faults):
            return "broken", counted(count, "fault")
        if promise == 2:
            return ("not tested", findings.code_exemption) if findings.code_exemption else ("holds", "")
        if not verdict.judged_seeds:
            return "not judged", "no seed could be run"
        if any(fault.promise == promise for fault in findings.doubts):
            return "not judged", "fast math may explain the differences"
        if promise == 1:
            return (
                "holds",
                f"{counted(verdict.compared_scalars, 'value')} on {counted(len(verdict.judged_seeds), 'seed')}",
            )
        if not verdict.followed_invocations:
            has_lines = self.locations and self.locations.has_lines
            return "not tested", "the invocations run too long to follow" if has_lines else "the module has no lines"
        return "holds", counted(verdict.followed_invocations, "invocation")

    def command_for(self, culprit: Culprit) -> str:
        options, words = self.options, ["pellucid", "check", path_as_word(self.source), *culprit.flags]
        if culprit.fault.seed is not None:
            words.append(f"--seed={culprit.fault.seed}")
        defaults = vars(make_parser().parse_args([]))
        for name, value in vars(options).items():
            if value != defaults[name] and name not in ("json", "all", "seed", "seeds"):
                for each in value if isinstance(value, list) else [value]:
                    text = ("," if name == "groups" else "=").join(map(str, each)) if isinstance(each, tuple) else each
                    words.append(f"--{name.replace('_', '-')}={text}")
        return shell_command(words)

    def as_text(self) -> Iterator[str]:
        verdict = self.verdict
        for title, faults in (
            ("", verdict.faults),
            ("These differences may come from fast math:", self.findings.doubts),
        ):
            if title and faults:
                yield title
            for kind in dict.fromkeys(fault.kind for fault in faults):
                yield from self.describe_kind([fault for fault in faults if fault.kind == kind])
        for reason in dict.fromkeys(verdict.unjudged.values()):
            seeds = [str(seed) for seed, own in verdict.unjudged.items() if own == reason]
            yield f"{'seeds' if len(seeds) > 1 else 'seed'} {', '.join(seeds)} not judged: {reason}"
        yield f"{display_name(self.source)}: {STATUS_NAMES[self.status]}"
        for promise, name in PROMISES.items():
            state, evidence = self.state_of(promise)
            yield f"  {name:<35}{state}{evidence and f' ({evidence})'}"
        for name, shares in (("variables shown", verdict.variables), ("lines reached", verdict.lines)):
            if shares[MODELS[0]].percent is not None:
                yield f"  {name:<35}" + ", ".join(f"{shares[model].percent or 0:.0f}% {model}" for model in MODELS)

    def describe_kind(self, faults: list[Fault]) -> Iterator[str]:
        shown = faults if self.options.all else faults[:FAULTS_SHOWN]
        for fault in shown:
            yield str(fault)
            if fault.line and self.locations and (text := self.locations.text_of(fault.line)):
                yield f"  {fault.line.number} | {text}"
        if len(shown) < len(faults):
            yield f"and {len(faults) - len(shown)} more, which --all prints"
        for culprit in self.findings.culprits:
            if culprit.fault.kind == faults[0].kind:
                cause = f"the pass {culprit.name}, step {culprit.step}" if culprit.step else "reading and writing alone"
                yield f"The first {culprit.fault.kind} comes from {cause}. To see it:"
                yield f"  {self.command_for(culprit)}"
        yield ""

    def as_json(self) -> dict[str, Any]:
        verdict = self.verdict
        return {
            "input": self.source,
            "status": STATUS_NAMES[self.status],
            "promises": {name: self.state_of(promise)[0] for promise, name in PROMISES.items()},
            "faults": [fault_as_json(fault) for fault in verdict.faults],
            "doubts": [fault_as_json(fault) for fault in self.findings.doubts],
            "culprits": [
                {
                    "kind": each.fault.kind,
                    "pass": each.name or None,
                    "step": each.step,
                    "command": self.command_for(each),
                }
                for each in self.findings.culprits
            ],
            "judged_seeds": verdict.judged_seeds,
            "unjudged_seeds": verdict.unjudged,
            "compared_values": verdict.compared_scalars,
            "followed_invocations": verdict.followed_invocations,
            "percent_variables_shown": shares_as_json(verdict.variables),
            "percent_lines_reached": shares_as_json(verdict.lines),
        }


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def fault_as_json(fault: Fault) -> dict[str, Any]:
    file, line = fault.line or (None, None)
    return asdict(fault) | {"promise": fault.promise, "file": file, "line": line}


def shares_as_json(shares: dict[str, Share]) -> dict[str, float | None]:
    return {model: share.percent and round(share.percent, 1) for model, share in shares.items()}

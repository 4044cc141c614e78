"""`pellucid check`: tests the three promises on one shader, or on the stages of a pipeline."""

import argparse
import json
import os
from dataclasses import replace

from pellucid.cli.check_inputs import given_to, given_to_stages
from pellucid.cli.check_report import CANNOT_JUDGE, FAULTS_SHOWN, STATUS_NAMES, PipelineReport, Report
from pellucid.cli.files import print_lines, print_output, report_error
from pellucid.cli.inputs import read_module_input
from pellucid.cli.run_options import add_run_options, positive
from pellucid.cli.shell import path_as_word, shell_command
from pellucid.errors import PellucidError, UsageError
from pellucid.execute.comparison import DEFAULT_FOLLOWED, DEFAULT_SEEDS, Judge, Position
from pellucid.execute.inputs import Inputs
from pellucid.execute.intents import Intent
from pellucid.execute.pipelines import PipelineChecker, with_shared_buffers
from pellucid.execute.program import read_located
from pellucid.execute.promises import Checker
from pellucid.pipeline.arguments import Arguments, split_arguments
from pellucid.pipeline.flags import parse_flags
from pellucid.stages.order import KINDS, entries_in_order

_COMMAND = "pellucid check"


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        _COMMAND,
        usage="pellucid check INPUT... [FLAGS] [OPTIONS]\n       pellucid check INPUT... --against OPTIMIZED [OPTIONS]",
        description="Optimize a shader with any flags of pellucid-opt (by default -O), run it before and after, and "
        "test the three promises. Several inputs are the stages of one graphics pipeline, as for `pellucid pipeline`. "
        "The exit status is 0 if the promises hold, 1 on a fault, and 2 if it could not be judged.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add(
        "--against",
        metavar="OPTIMIZED",
        help="judge this output of any optimizer, or for a pipeline this folder of them; "
        "flags say what it was meant to do, such as --fast-math",
    )
    add("--json", action="store_true", help="print the findings as JSON")
    add("--all", action="store_true", help=f"print every fault, not only {FAULTS_SHOWN} of each kind")
    add_judge_options(parser)
    return parser


def add_judge_options(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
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
    add(
        "--no-steering",
        action="store_true",
        help="try only the seeds themselves, with default constants; it is quicker",
    )
    add_run_options(parser)


def main(arguments: list[str]) -> int:
    options, rest = make_parser().parse_known_args(arguments)
    job = _Job(options)
    try:
        report = job.run(split_arguments(rest, {}))
    except (PellucidError, MemoryError) as raised:
        # Running out of memory must not end with the status of a fault.
        error = raised if isinstance(raised, PellucidError) else PellucidError("out of memory")
        report_error(job.blamed, error, job.flags)
        if options.json:
            print_output(json.dumps({"status": STATUS_NAMES[CANNOT_JUDGE], "error": error.cause}) + "\n")
        return CANNOT_JUDGE
    if options.json:
        print_output(json.dumps(report.as_json(), indent=2) + "\n")
    else:
        print_lines(report.as_text())
    return report.status


class _Job:
    def __init__(self, options: argparse.Namespace) -> None:
        self._options = options
        self.blamed = _COMMAND  # For an error.
        self.flags: list[str] | None = None  # Those with which `reduce` would meet it.

    def run(self, given: Arguments) -> Report | PipelineReport:
        if not given.paths:
            raise UsageError("there is no module to check", advice="Name one, as in `pellucid check shader.spv -O`.")
        target = parse_flags(given.flags).options.target_environment
        modules = [self._read(path, target) for path in given.paths]
        if len(modules) > 1:
            return self._check_pipeline(given, modules)
        checker, options = make_checker(modules[0], self._options), self._options
        if options.against:
            findings = checker.check_against(self._read(options.against), given.flags)
        else:
            self.flags = with_default_level(given.flags)
            findings = checker.check(self.flags)
        return Report(given.paths[0], options, modules[0], findings, make_parser())

    def _read(self, path: str, target: str = "") -> bytes:
        self.blamed = path
        return read_module_input(path, target)

    def _check_pipeline(self, given: Arguments, modules: list[bytes]) -> PipelineReport:
        options, paths = self._options, given.paths
        self.blamed = _COMMAND
        if options.against and not os.path.isdir(options.against):
            advice = "It holds each optimized stage under the file name of its original."
            raise UsageError(f"for a pipeline --against takes a folder, and {options.against} is none", advice=advice)
        for self.blamed, data in zip(paths, modules):
            read_located(data)
        others = [
            self._read(os.path.join(options.against, os.path.basename(path))) for path in paths if options.against
        ]
        self.blamed = _COMMAND
        checker, flags, alone = make_pipeline_checker(paths, modules, options), with_default_level(given.flags), None
        all_findings = checker.check_against(others, given.flags) if others else checker.check(flags)
        if not others and any(findings.verdict.faults for findings in all_findings):
            plain = make_parser().parse_args([])
            faulty = [
                path
                for path, data in zip(paths, modules)
                if make_checker(data, plain).check(flags, False).verdict.faults
            ]
            alone = [shell_command(["pellucid", "check", path_as_word(path), *flags]) for path in faulty]
        stages = {
            KINDS[entry.model]: Report(paths[index], options, modules[index], findings, make_parser())
            for (index, entry), findings in zip(checker.members, all_findings)
        }
        return PipelineReport(stages, alone)


def with_default_level(flags: list[str]) -> list[str]:
    return (
        flags if parse_flags([flag for flag in flags if not flag.startswith("--stop-after")]).steps else ["-O", *flags]
    )


def make_checker(data: bytes, options: argparse.Namespace) -> Checker:
    given = given_to(data, options)
    return Checker(data, lambda intent: _make_judge(data, _on_each_seed(given, intent, options), intent, options))


def make_pipeline_checker(names: list[str], modules: list[bytes], options: argparse.Namespace) -> PipelineChecker:
    first = entries_in_order(names, [read_located(data)[0] for data in modules])[0][0]
    given = given_to_stages(modules, first, options)

    def make_judge(index: int, intent: Intent, position: Position) -> Judge:
        all_inputs = [with_shared_buffers(each, modules) for each in _on_each_seed(given[index], intent, options)]
        return _make_judge(modules[index], all_inputs, intent, options, position)

    return PipelineChecker(names, modules, make_judge)


def _on_each_seed(given: Inputs, intent: Intent, options: argparse.Namespace) -> list[Inputs]:
    # Where indices are clamped, what lies past the end of a buffer is meant to change.
    is_open = not intent.clamps_indices
    common = replace(given, varies_state=True, is_boundless=is_open, survives_overruns=is_open)
    if not (options.size or options.groups):
        common.progress = None  # Of many short runs, none is worth a bar.
    seeds = range(1, options.seeds + 1) if options.seed is None else [options.seed]
    return [replace(common, seed=seed) for seed in seeds]


def _make_judge(
    data: bytes, inputs: list[Inputs], intent: Intent, options: argparse.Namespace, position: Position | None = None
) -> Judge:
    return Judge(data, inputs, options.entry, options.invocations, intent, not options.no_steering, position)

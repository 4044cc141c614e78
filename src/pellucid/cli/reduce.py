"""`pellucid reduce`: shrinks a module for as long as it shows a bug."""

import argparse
import shlex
import signal
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import Executor, ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial

from tqdm import tqdm

from pellucid.batch.processes import LocalProcesses, WorkerDiedError
from pellucid.batch.run import usable_cores
from pellucid.cli.check import add_judge_options, make_checker, with_default_level
from pellucid.cli.files import display_name, print_lines, refuse_to_replace, report_error, report_warning, write_output
from pellucid.cli.inputs import read_module_input
from pellucid.cli.opt import INTERRUPTED, only_input
from pellucid.cli.run_options import positive
from pellucid.errors import PellucidError, UsageError
from pellucid.pipeline.arguments import split_arguments
from pellucid.pipeline.flags import parse_flags
from pellucid.reduce.bugs import CommandBug, OwnBug, Validity
from pellucid.reduce.listing import Listing
from pellucid.reduce.search import Search

# A candidate gets this many times what the input took, and a little more. After that it counts as hanging.
_PATIENCE, _SPARE_SECONDS, _SPARE_STEPS = 10, 10, 20_000

Setup = tuple[Callable[[bytes], bool], Executor]


def make_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        "pellucid reduce",
        usage="pellucid reduce INPUT -o OUTPUT [FLAGS] [OPTIONS]\n"
        "       pellucid reduce INPUT -o OUTPUT --test COMMAND",
        description="Shrink a module on which the optimizer fails with these flags (by default -O), or on which "
        "`pellucid check` finds a fault. The result is valid, and shows the same fault.",
        allow_abbrev=False,
    )
    add = parser.add_argument
    add("-o", dest="output", required=True, metavar="OUTPUT", help="always holds the smallest module so far")
    add(
        "--test", metavar="COMMAND", help="for any tool's bug: gets a module's path, and exits 0 while the bug is there"
    )
    add("-j", dest="jobs", type=positive, metavar="N", help="how many to try at once (default: one for each core)")
    add_judge_options(parser)
    return parser


def main(arguments: list[str]) -> int:
    options, rest = make_parser().parse_known_args(arguments)
    blamed = "pellucid reduce"
    try:
        given = split_arguments(rest, {})
        if not given.paths:
            raise UsageError("there is no module to reduce", advice="Name one: `pellucid reduce in.spv -o small.spv`.")
        if options.output == "-":
            raise UsageError("-o needs a file, since it is written again after each step")
        blamed = only_input(given)
        refuse_to_replace(blamed, options.output)
        return _reduce(blamed, given.flags, options)
    except PellucidError as error:
        report_error(blamed, error)
        return 1


def _reduce(source: str, flags: list[str], options: argparse.Namespace) -> int:
    plan = parse_flags(flags)
    data = read_module_input(source, plan.options.target_environment)
    start, is_valid = Listing.read(data), Validity.strictest(data, plan)
    if not is_valid.command and not plan.trusts_input:
        report_warning(source, "spirv-val is missing or rejects the input, so only the structure is kept valid")
    if options.test is not None and plan.steps:
        raise UsageError("passes have no effect with --test", advice="Put them in the command.")
    jobs = options.jobs or usable_cores()
    finder = (
        _own_bug(data, flags, options, is_valid, jobs)
        if options.test is None
        else _command_bug(data, options, is_valid, jobs)
    )
    status, trouble = 0, ""
    with finder as (shows_bug, executor), _terminating_as_interrupt():
        search = Search(start, shows_bug, executor, jobs)
        write_output(options.output, data)
        try:
            _follow(search, options.output)
        except KeyboardInterrupt:
            status, trouble = INTERRUPTED, "interrupted; "
        except WorkerDiedError as error:
            status, trouble = 1, f"stopped at a candidate on which {error}; "
        if search.best is not start:
            write_output(options.output, search.best.to_bytes())
    sizes = f"{len(search.best.items):,} of {len(start.items):,} instructions are left"
    print_lines([f"{display_name(options.output)}: {trouble}{sizes}, after {search.tries:,} tries"])
    return status


def _follow(search: Search, output: str) -> None:
    saved = search.best
    with tqdm(bar_format="{desc} [{elapsed}]", leave=False, mininterval=0.2 if sys.stderr.isatty() else 5) as bar:
        for name in search.steps():
            if search.best is not saved:
                saved = search.best
                write_output(output, saved.to_bytes())
            text = f"{len(saved.items):,} instructions left after {search.tries:,} tries; removing {name}"
            bar.set_description_str(text, refresh=bar.n == 0)
            bar.update()


@contextmanager
def _terminating_as_interrupt() -> Iterator[None]:
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, before)


@contextmanager
def _command_bug(data: bytes, options: argparse.Namespace, is_valid: Validity, jobs: int) -> Iterator[Setup]:
    try:
        command = shlex.split(options.test)
    except ValueError as error:
        raise UsageError(f"--test: cannot split the command into words: {str(error).lower()}") from None
    if not command:
        raise UsageError("--test needs a command")
    bug, began = CommandBug(command, is_valid, "candidate.spv"), time.monotonic()
    if status := bug.status(data):
        advice = "It gets the module's path as its last argument, and must exit 0 while the bug is there.\n"
        advice += "It runs without a shell. For a pipeline, write: --test 'sh -c \"spirv-dis $0 | grep -q OpKill\"'"
        raise UsageError(f"--test: the command ends with status {status} on the input itself", advice=advice)
    bug.seconds = _PATIENCE * (time.monotonic() - began) + _SPARE_SECONDS
    with ThreadPoolExecutor(jobs) as executor:
        try:
            yield bug, executor
        finally:
            bug.stop()


@contextmanager
def _own_bug(
    data: bytes, flags: list[str], options: argparse.Namespace, is_valid: Validity, jobs: int
) -> Iterator[Setup]:
    def bug_with(**changes: object) -> OwnBug:
        settings = argparse.Namespace(**vars(options) | changes)
        return OwnBug(with_default_level(flags), partial(make_checker, options=settings), is_valid)

    found = bug_with().symptoms(data, runs=False) or bug_with().symptoms(data)
    if not found:
        advice = "Give the flags and inputs that show it, or --test for the bug of another tool."
        raise UsageError("the optimizer does not fail on this module, and `check` finds no fault", advice=advice)
    symptom, fault = next(iter(found.items()))
    bug = bug_with()
    if fault:
        # Each try is quicker with only what the fault needs: its seed, and about its number of steps.
        narrow = {"seed": fault.seed or 1, "no_steering": True} if not fault.inputs else {}
        limits = [limit for power in range(4) if (limit := _SPARE_STEPS * _PATIENCE**power) < options.max_steps]
        quicker = (bug_with(**narrow, max_steps=limit) for limit in limits)
        bug = next((each for each in quicker if symptom in each.symptoms(data)), bug)
    bug.symptom, bug.fault = symptom, fault
    print_lines([f"keeping: {symptom}"])
    with LocalProcesses(jobs) if jobs > 1 else ThreadPoolExecutor(1) as executor:
        yield bug, executor

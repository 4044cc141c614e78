"""The `pellucid-opt` command. Builds start it once per shader, so whatever a plain run does not need loads lazily."""

from __future__ import annotations

import gc
import os
import sys

import pellucid.cli.packages  # noqa: F401
from pellucid.cli.files import display_name, print_output, report_error, write_outputs
from pellucid.cli.inputs import read_module_input
from pellucid.errors import PellucidError, UsageError
from pellucid.files import is_same_file
from pellucid.hints import Final
from pellucid.interrupts import Abruptly
from pellucid.pipeline.arguments import Arguments, split_arguments
from pellucid.pipeline.flags import parse_flags
from pellucid.pipeline.plan import Plan
from pellucid.pipeline.runner import run_for_user

COMMAND: Final = "pellucid-opt"
INTERRUPTED: Final = 130
OPTIONS: Final = {"-o": "file", "--out-dir": "folder", "-j": "n", "--json": "", "--scheduler": "address"}


def run(arguments: list[str] | None = None) -> int:
    """`main` for a process that does nothing else. Collecting the IR's cycles would take longer than some passes."""
    words = sys.argv[1:] if arguments is None else arguments
    if _is_batch(words):
        return main(words)
    gc.disable()
    status = main(words)
    if sys.stderr is not None:
        sys.stderr.flush()
    os._exit(status)


def main(arguments: list[str]) -> int:
    name = COMMAND
    flags: list[str] | None = None
    try:
        if _print_information(arguments):
            return 0
        given = split_arguments(arguments, OPTIONS)
        if "--out-dir" in given.own:
            status: int = __import__("pellucid.cli.batch", fromlist=["main"]).main(given)
            return status
        plan = parse_flags(given.flags)
        source = only_input(given)
        target = _output_path(given, plan)
        name, flags = source, given.flags
        _optimize(source, target, plan)
    except PellucidError as error:
        report_error(name, error, flags)
        return 1
    except MemoryError:
        report_error(name, PellucidError("out of memory", "", "Nothing was written. -Os inlines and unrolls less."))
        return 1
    except KeyboardInterrupt:
        return INTERRUPTED
    return 0


def only_input(given: Arguments) -> str:
    """The one path among the arguments. Without any, it is standard input."""
    if len(given.paths) > 1:
        raise UsageError(
            f"there is more than one input: `{given.paths[0]}` and `{given.paths[1]}`",
            "",
            "An optional argument needs an equals sign, as in --scalar-replacement=8.\n"
            "`pellucid opt --out-dir FOLDER` optimizes many files.",
        )
    return given.paths[0] if given.paths else "-"


def _is_batch(arguments: list[str]) -> bool:
    return any([word.partition("=")[0] == "--out-dir" for word in arguments])


def _print_information(arguments: list[str]) -> bool:
    for word in arguments:
        if word == "-h" or word == "--help":
            from pellucid.cli.help import help_text

            print_output(help_text())
            return True
        if word == "--version":
            from pellucid.cli.about import version_line

            print_output(version_line())
            return True
    return False


def _output_path(given: Arguments, plan: Plan) -> str:
    for option in given.own:
        if option != "-o":
            raise UsageError(f"{option} applies only to a batch", "", "Leave it out, or give --out-dir in place of -o.")
    if "-o" not in given.own:
        advice = "Name the output with `-o FILE`, or `-o -` for standard output. --help lists the flags."
        raise UsageError("-o is required", "", advice)
    target = given.own["-o"]
    if plan.split_debug_path and is_same_file(_as_file(plan.split_debug_path), _as_file(target)):
        raise UsageError(f"--split-debug and -o both name `{target}`", "", "The two modules need a file each.")
    return target


def _as_file(path: str) -> str:
    return "/dev/stdout" if path == "-" else path


def _optimize(source: str, target: str, plan: Plan) -> None:
    data = read_module_input(source, plan.options.target_environment)
    if plan.split_debug_path:
        from pellucid.pipeline.split_guard import refuse_second_split

        refuse_second_split(source, data, plan.split_debug_path)
    with Abruptly():
        outcome = run_for_user(data, plan)
    report = outcome.report(plan, display_name(source))
    if report and sys.stderr is not None:
        sys.stderr.write(report)
    # The module that ships comes last, so that it never exists without its debug info.
    twin = {} if outcome.debug_module is None else {plan.split_debug_path: outcome.debug_module}
    write_outputs(twin | {target: outcome.module})

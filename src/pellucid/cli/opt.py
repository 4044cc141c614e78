"""The `pellucid-opt` command."""

from __future__ import annotations

import gc
import sys

from pellucid.cli.files import read_input, report_error, write_output
from pellucid.errors import PellucidError, UsageError
from pellucid.pipeline.flags import parse_flags
from pellucid.pipeline.runner import run_plan


def main(arguments: list[str] | None = None) -> int:
    remaining = list(reversed(sys.argv[1:] if arguments is None else arguments))
    gc.disable()
    flags: list[str] = []
    source = "pellucid-opt"
    target = ""
    try:
        while remaining:
            argument = remaining.pop()
            if argument == "-o" and remaining:
                target = remaining.pop()
            elif argument.startswith("-") and argument != "-":
                flags.append(argument)
            else:
                source = argument
        plan = parse_flags(flags)
        if not target:
            raise UsageError("-o is required")
        outcome = run_plan(read_input(source), plan)
        if outcome.debug_module is not None:
            write_output(plan.split_debug_path, outcome.debug_module)
        write_output(target, outcome.module)
    except PellucidError as error:
        report_error(source, error)
        return 1
    return 0

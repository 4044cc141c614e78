"""`pellucid compile`: goes in front of a shader compiler's command line."""

import signal

from pellucid.cli.files import print_output, report_error, write_outputs
from pellucid.compilers.driver import ModuleError, compile_and_optimize
from pellucid.errors import UsageError
from pellucid.pipeline.arguments import split_arguments

USAGE = """\
usage: pellucid compile [FLAGS] -- COMPILER ARGUMENTS...

Runs dxc, glslc, glslang or slangc without its optimizer, then legalizes and optimizes as its
arguments ask. The same files appear under the same names.

  FLAGS  Any flags of pellucid-opt. A level among them, such as -Og, replaces the compiler's.
"""


def main(arguments: list[str]) -> int:
    own = arguments[: arguments.index("--")] if "--" in arguments else arguments
    command = arguments[len(own) + 1 :]
    if not command:
        if "-h" in own or "--help" in own:
            print_output(USAGE)
            return 0
        raise UsageError("the compiler's command must follow --", "", "As in: pellucid compile -- glslc -O a.frag")
    given = split_arguments(own, {})
    if given.paths:
        raise UsageError(f"`{given.paths[0]}` is not a flag", "", "The compiler and its files go after --.")
    # A build that is stopped must leave neither the compiler nor its scratch folder behind.
    before = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        result = compile_and_optimize(command, given.flags)
        write_outputs(result.files)
    except ModuleError as failure:
        report_error("<stdout>" if failure.path == "-" else failure.path, failure.error)
        return 1
    finally:
        signal.signal(signal.SIGTERM, before)
    return result.status if result.status >= 0 else 128 - result.status

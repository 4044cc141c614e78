"""`pellucid serve`: runs a build with warm workers."""

import gc
import os
import signal
import subprocess
from importlib import import_module

from pellucid.cli.files import print_output
from pellucid.cli.status import exit_status
from pellucid.errors import PellucidError, UsageError

USAGE = """\
usage: pellucid serve -- COMMAND ARGUMENTS...

Runs a build, such as ninja, with warm workers that end when it does. They do the work of each
pellucid-opt, pellucid opt and pellucid compile that it starts, which then need not start Python.
"""
SERVED = {"opt": "pellucid.cli.opt", "compile": "pellucid.cli.compile"}


def main(arguments: list[str]) -> int:
    if arguments[:1] in (["-h"], ["--help"]):
        print_output(USAGE)
        return 0
    if arguments[:1] != ["--"] or len(arguments) < 2:
        raise UsageError("the command to run must follow --", "", "As in: pellucid serve -- ninja")
    if not hasattr(os, "fork"):
        return _run(arguments[1:], {})
    from pellucid.serving.server import serving

    with serving(_load, _work) as variables:
        return _run(arguments[1:], variables)


def _run(command: list[str], variables: dict[str, str]) -> int:
    """The terminal sends Ctrl-C to the command too, and what happens then is for the command to decide."""
    try:
        build = subprocess.Popen(command, env=os.environ | variables, close_fds=False)
    except OSError as error:
        raise PellucidError(f"cannot run {command[0]}: {error.strerror}") from None
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, lambda number, _: build.send_signal(number))
    status = build.wait()
    return status if status >= 0 else 128 - status


def _load() -> None:
    from pellucid.serving.warming import warm_up

    for module in SERVED.values():
        import_module(module)
    warm_up()


def _work(arguments: list[str]) -> int:
    if any(word.partition("=")[0] == "--out-dir" for word in arguments):
        gc.enable()
    return exit_status(import_module(SERVED[arguments[0]]).main, arguments[1:])

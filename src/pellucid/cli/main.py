"""The `pellucid` command, which hands its arguments to a subcommand."""

import sys

from pellucid.cli.about import COMMANDS, version_line
from pellucid.cli.files import print_output
from pellucid.cli.status import exit_status
from pellucid.errors import UsageError


def main(arguments: list[str] | None = None) -> int:
    if arguments is None:
        arguments = sys.argv[1:]
        if arguments[:1] == ["opt"]:
            from pellucid.cli.opt import run

            return run(arguments[1:])
    return exit_status(dispatch, arguments)


def dispatch(arguments: list[str]) -> int:
    if not arguments:
        sys.stderr.write(usage())
        return 1
    command = arguments[0]
    if command in COMMANDS:
        status: int = __import__(COMMANDS[command][0], fromlist=["main"]).main(arguments[1:])
        return status
    if command in ("-h", "--help", "help"):
        print_output(usage())
    elif command == "--version":
        print_output(version_line())
    else:
        raise UsageError(f"there is no command `{command}`", advice=f"The commands are: {', '.join(COMMANDS)}.")
    return 0


def usage() -> str:
    commands = "".join(f"  {name:<12}{summary}\n" for name, (_, summary) in COMMANDS.items())
    return (
        "usage: pellucid COMMAND [ARGUMENTS]\n       pellucid --version\n\n"
        f"{commands}\nRun `pellucid COMMAND --help` for a command's arguments.\n"
    )

"""How a command ends."""

from __future__ import annotations

from pellucid.cli.files import report_error
from pellucid.errors import PellucidError
from pellucid.hints import Callable

INTERRUPTED = 130


def exit_status(command: Callable[[list[str]], int], arguments: list[str]) -> int:
    """Runs it, and reports what it does not report itself."""
    try:
        return command(arguments)
    except PellucidError as error:
        report_error("pellucid", error)
    except MemoryError:
        report_error("pellucid", PellucidError("out of memory"))
    except KeyboardInterrupt:
        return INTERRUPTED
    return 1

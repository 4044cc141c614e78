"""Makes Ctrl-C take effect at the right moment. This file must stay interpreted: see `notice_interrupt`."""

# `signal` would import `enum`, which costs a tenth of a small run.
import _signal  # type: ignore[import-not-found]
import sys


def notice_interrupt() -> None:
    """Compiled code never looks for signals. The interpreter does on entering a function, so this need do nothing."""


class Abruptly:
    """In this block Ctrl-C ends the process at once, so it must hold nothing that needs cleaning up."""

    def __enter__(self) -> None:
        self._is_ours = _signal.getsignal(_signal.SIGINT) is _signal.default_int_handler
        if self._is_ours:
            _signal.signal(_signal.SIGINT, _signal.SIG_DFL)

    def __exit__(self, *_: object) -> None:
        if self._is_ours:
            _signal.signal(_signal.SIGINT, _signal.default_int_handler)


class Undisturbed:
    """In this block, a request to end the process waits."""

    def __enter__(self) -> None:
        if sys.platform != "win32":
            self._before = _signal.pthread_sigmask(_signal.SIG_BLOCK, (_signal.SIGINT, _signal.SIGTERM, _signal.SIGHUP))

    def __exit__(self, *_: object) -> None:
        if sys.platform != "win32":
            _signal.pthread_sigmask(_signal.SIG_SETMASK, self._before)

"""Shows how far a long run has got."""

import sys
import time

_QUIET_SECONDS = 2.0
_SECONDS_ON_A_TERMINAL, _SECONDS_IN_A_LOG = 0.2, 10.0  # Between two reports.


class RunProgress:
    """An `Inputs.progress`. A terminal gets a bar, and a log a line now and then. A short run shows nothing."""

    def __init__(self) -> None:
        self._start = self._due = 0.0
        self._is_running = False
        self._width = 0  # Of the bar that is showing.

    def __copy__(self) -> "RunProgress":
        return self

    def __call__(self, ended: int, total: int, steps: int) -> None:
        now = time.monotonic()
        if not self._is_running:
            self._start, self._due = now, now + _QUIET_SECONDS
        self._is_running = ended < total
        if not self._is_running:
            self._clear()
        elif now >= self._due and sys.stderr:
            from tqdm import tqdm

            is_terminal = sys.stderr.isatty()
            self._due = now + (_SECONDS_ON_A_TERMINAL if is_terminal else _SECONDS_IN_A_LOG)
            form = "{percentage:3.0f}% {bar:20} {n:,} of {total:,} invocations{postfix}, {remaining} left"
            form = form if is_terminal else form.replace(" {bar:20}", ":")
            text = tqdm.format_meter(ended, total, now - self._start, bar_format=form, postfix=f"{steps:,} steps")
            print(text.ljust(self._width), end="\r" if is_terminal else "\n", file=sys.stderr, flush=True)
            self._width = len(text) * is_terminal

    def _clear(self) -> None:
        if self._width:
            print(" " * self._width, end="\r", file=sys.stderr, flush=True)
            self._width = 0

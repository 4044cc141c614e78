"""--time-report: what each pass cost, and what it left."""

from __future__ import annotations

import sys
import time

from pellucid.ir.module import Module


def count_instructions(module: Module) -> int:
    """The instructions in blocks, without labels, merge instructions and debug info."""
    functions = [function for function in module.functions if not function.erased]
    return sum([len(block.instructions()) for function in functions for block in function.blocks if not block.erased])


class TimeReport:
    def __init__(self) -> None:
        self._rows: list[tuple[str, str, float, int]] = []
        self._start = time.perf_counter()

    def start(self) -> None:
        self._start = time.perf_counter()

    def stop(self, number: str, name: str, module: Module) -> None:
        milliseconds = 1000 * (time.perf_counter() - self._start)
        self._rows.append((number, name, milliseconds, count_instructions(module)))

    def text(self) -> str:
        total = sum([row[2] for row in self._rows])
        width = max([len(row[1]) for row in self._rows])
        lines = [f"  #  {'pass'.ljust(width)}    time, ms  share  instructions   change"]
        first = before = self._rows[0][3]
        for number, name, milliseconds, count in self._rows:
            lines.append(_format_row(number, name.ljust(width), milliseconds, total, count, count - before))
            before = count
        lines.append(_format_row("", "total".ljust(width), total, total, before, before - first))
        return "\n".join(lines) + "\n" + _peak_memory()


def _format_row(number: str, name: str, milliseconds: float, total: float, count: int, change: int) -> str:
    share = milliseconds / total if total else 0.0
    signed = format(change, "+") if change else ""
    return f"{number:>3}  {name}  {milliseconds:10.2f}  {share:5.0%}  {count:12}  {signed:>7}".rstrip()


def _peak_memory() -> str:
    if sys.platform == "win32":
        return ""
    else:
        import resource

        unit = 1 if sys.platform == "darwin" else 1024
        return f"peak memory: {resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * unit / 2**20:.1f} MiB\n"

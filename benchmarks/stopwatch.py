"""Runs one command under limits, and prints its exit status, wall seconds and peak KiB.

Usage: python -I -S stopwatch.py SECONDS BYTES COMMAND...

Linux counts the memory of a process at its fork into its peak, so the parent must be as small as this one.
"""

import os
import resource
import signal
import sys
import time


def main() -> None:
    seconds, memory, *command = sys.argv[1:]
    start = time.perf_counter()
    child = os.fork()
    if child == 0:
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)
        resource.setrlimit(resource.RLIMIT_AS, (int(memory), int(memory)))
        signal.alarm(int(seconds))
        os.execvp(command[0], command)
    _, status, usage = os.wait4(child, 0)
    print(os.waitstatus_to_exitcode(status), time.perf_counter() - start, usage.ru_maxrss)


if __name__ == "__main__":
    main()

"""`pellucid dap`: a Debug Adapter Protocol server on standard input and output."""

import argparse
import os
import sys
from functools import partial

from pellucid.adapter.protocol import Connection
from pellucid.adapter.server import Server
from pellucid.cli.launch import launch

_BYTES_IN_A_READ = 1 << 16


def main(arguments: list[str]) -> int:
    argparse.ArgumentParser(
        "pellucid dap",
        description="Speak the Debug Adapter Protocol on standard input and output, so that an editor can step through "
        "a shader without a GPU. `launch` takes `program`, `flags`, `invocation`, `stopOnEntry`, and the options of "
        "`pellucid run`, such as `inputs` and `size`.",
    ).parse_args(arguments)
    # The protocol gets both streams to itself, so that a file named `-` can neither steal nor spoil a message.
    requests, replies = os.dup(sys.stdin.fileno()), os.dup(sys.stdout.fileno())
    os.dup2(os.open(os.devnull, os.O_RDONLY), sys.stdin.fileno())
    os.dup2(sys.stderr.fileno(), sys.stdout.fileno())
    Server(Connection(partial(os.read, requests, _BYTES_IN_A_READ), partial(_write, replies)), launch).serve()
    return 0


def _write(descriptor: int, data: bytes) -> None:
    while data:
        data = data[os.write(descriptor, data) :]

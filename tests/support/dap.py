"""`pellucid dap`, driven by the client in @vscode/debugadapter-testsupport."""

import json
import os
import re
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path
from threading import Timer
from typing import Any

from support.tools import ROOT, TIMEOUT_SECONDS, ToolError, find_tool, prefixes

Json = dict[str, Any]
TracedStop = tuple[str, str, dict[str, str]]  # The file and line, the calls, and the values by name.

COMMAND = [sys.executable, "-m", "pellucid", "dap"]
_TRACED_STOP = re.compile(r"^(\S+:\d+)(?: in (\S+(?: > \S+)*?))?(?:: .*)?\n(?:    (?!unavailable: )(.*)\n)?", re.M)


class RefusalError(Exception):
    """An error reply."""


def node_environment() -> dict[str, str]:
    folders = [str(each) for prefix in prefixes() if (each := prefix / "dap-client/node_modules").exists()]
    if not folders:
        raise ToolError("the debug client is neither in .tools nor in $PELLUCID_TOOLS; run `make test`")
    tools = [str(prefix / "bin") for prefix in prefixes()]
    return os.environ | {"NODE_PATH": folders[0], "PATH": os.pathsep.join([*os.get_exec_path(), *tools])}


class Client:
    def __init__(self, command: Sequence[str | Path] = COMMAND) -> None:
        bridge = [find_tool("node"), ROOT / "tests/adapter/client/bridge.js", *command]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self._process = subprocess.Popen(bridge, **pipes, env=node_environment(), encoding="utf-8")
        self._watchdog = Timer(TIMEOUT_SECONDS, self._process.kill)
        self._watchdog.start()
        self.events: list[Json] = []  # Those that nobody has waited for.
        self.thread = 0

    def __enter__(self) -> "Client":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> int:
        """Returns the status of the adapter."""
        if self._process.returncode is None:
            self._process.communicate()
        self._watchdog.cancel()
        return self._process.returncode

    def _next(self) -> Json:
        line = self._process.stdout.readline()
        assert line, "the adapter has ended"
        return json.loads(line)

    def call(self, method: str, *parameters: Any) -> Json:
        print(json.dumps([method, *parameters], default=str), file=self._process.stdin, flush=True)
        while "event" in (message := self._next()):
            self.events.append(message)
        if "error" in message:
            raise RefusalError(message["error"])
        return message["result"]

    def ask(self, command: str, **arguments: Any) -> Json:
        return self.call("send", command, arguments)

    def wait(self, *names: str) -> Json:
        while not (found := [each for each in self.events if each["event"] in names]):
            self.events.append(self._next())
        self.events.remove(found[0])
        return found[0].get("body", {})

    def launch(self, program: str | Path, **attributes: Any) -> None:
        self.call("launch", {"program": program, **attributes})
        self.wait("initialized")

    def set_breakpoints(self, path: str | Path, *wishes: int | Json) -> list[Json]:
        given = [{"line": each} if isinstance(each, int) else each for each in wishes]
        return self.ask("setBreakpoints", source={"path": path}, breakpoints=given)["breakpoints"]

    def go(self, command: str = "configurationDone") -> Json:
        """Returns the body of the stop that follows, which is empty if the shader ends."""
        self.ask(command, threadId=self.thread)
        stop = self.wait("stopped", "terminated")
        self.thread = stop.get("threadId", self.thread)
        return stop

    def frames(self, thread: int = 0) -> list[Json]:
        return self.ask("stackTrace", threadId=thread or self.thread)["stackFrames"]

    def place(self, thread: int = 0) -> str:
        """Such as `main:24 > shade:9`."""
        return " > ".join(f"{frame['name']}:{frame['line']}" for frame in reversed(self.frames(thread)))

    def scopes(self, frame: Json | None = None) -> dict[str, int]:
        found = self.ask("scopes", frameId=(frame or self.frames()[0])["id"])["scopes"]
        return {scope["name"]: scope["variablesReference"] for scope in found}

    def members(self, reference: int, **paging: Any) -> dict[str, Json]:
        found = self.ask("variables", variablesReference=reference, **paging)["variables"]
        return {each["name"]: each for each in found}

    def values(self, scope: str = "Locals", frame: Json | None = None) -> dict[str, str]:
        return {name: each["value"] for name, each in self.members(self.scopes(frame)[scope]).items()}

    def evaluate(self, expression: str) -> str:
        return self.ask("evaluate", expression=expression, frameId=self.frames()[0]["id"], context="hover")["result"]

    def printed(self) -> str:
        return "".join(each["body"]["output"] for each in self.events if each["event"] == "output")

    def traced_stop(self) -> TracedStop:
        """What `run --trace` would print here."""
        frames = self.frames()
        calls = [f"{frame['name']}:{frame['line']}" for frame in reversed(frames[1:])] + [frames[0]["name"]]
        values = {
            name.partition(" ")[0]: each["value"]
            for scope, reference in self.scopes(frames[0]).items()
            if scope in ("Locals", "Globals", "Outputs")
            for name, each in self.members(reference).items()
            if not each["value"].startswith("unavailable")
        }
        return f"{frames[0]['source']['name']}:{frames[0]['line']}", " > ".join(calls), values


def parse_trace(text: str) -> list[TracedStop]:
    stops = []
    for line, calls, values in _TRACED_STOP.findall(text):
        words = re.split(r"(?:^|, )([^\s=:]+) = ", values)[1:]
        stops.append((Path(line).name, calls, dict(zip(words[::2], words[1::2]))))
    return stops


def agrees(seen: TracedStop, traced: TracedStop) -> bool:
    """Where a line has no scope, the trace leaves out its function, but a frame must have a name."""
    line, calls, values = seen
    return traced in (seen, (line, calls.rpartition(" > ")[0], values))

"""Messages as other clients may send them, right or wrong."""

import json
import subprocess
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import pytest

from pellucid.adapter import timeline
from pellucid.adapter.execution import START
from pellucid.execute.debugger import Debugger
from pellucid.execute.inputs import Inputs
from pellucid.execute.program import Program
from support.dap import COMMAND, Client, RefusalError
from support.shaders import compile_shader
from support.tools import ROOT, TIMEOUT_SECONDS, compile_source

SHADER = ROOT / "tests/shaders/cases/dynamic_index_array.comp"


def framed(content: bytes | dict[str, Any]) -> bytes:
    content = content if isinstance(content, bytes) else json.dumps(content).encode()
    return b"Content-Length: %d\r\n\r\n%s" % (len(content), content)


def messages_in(output: bytes) -> Iterator[dict[str, Any]]:
    while output:
        header, _, output = output.partition(b"\r\n\r\n")
        length = int(header.removeprefix(b"Content-Length: "))
        yield json.loads(output[:length])
        output = output[length:]


def test_the_server_outlives_every_bad_message() -> None:
    requests = [
        {"command": "stackTrace", "arguments": {"threadId": 1}},
        {"command": "frobnicate"},
        {"command": "launch", "arguments": 3},
        {"command": "launch", "arguments": {"program": 3}},
        {"command": "setBreakpoints", "arguments": {"source": {"path": "é"}, "breakpoints": [{"line": "4"}]}},
        {"command": 5},
    ]
    bad = [framed(each) for each in (b"{not json", b"[]", b"\xff\xfe\x00", b"[" * 100_000)]
    bad += [
        b"Content-Type: none\r\n\r\n",
        b"Content-Length: 99999999999\r\n\r\n",
        b"Content-Length: 2\r\n\r\n{too long}",
    ]
    bad += [framed({"seq": number, "type": "request", **each}) for number, each in enumerate(requests, 1)]
    good = framed({"seq": 99, "type": "request", "command": "initialize", "arguments": []}).lower()
    ended = subprocess.run(COMMAND, input=b"".join(bad) + good, capture_output=True, timeout=TIMEOUT_SECONDS)
    replies = [each for each in messages_in(ended.stdout) if each["type"] == "response"]
    assert (ended.returncode, ended.stderr) == (0, b"")
    assert [each["success"] for each in replies] == [False] * len(bad) + [True]
    assert [each["request_seq"] for each in replies[-7:]] == [1, 2, 3, 4, 5, 6, 99]
    assert not any("pellucid failed" in each["message"] for each in replies[:-1])


def test_a_launch_that_fails_says_why_and_another_may_follow(tmp_path: Path) -> None:
    (tmp_path / "broken.frag").write_text("#version 450\nvoid main() { oops; }")
    (tmp_path / "bare.spv").write_bytes(compile_shader(SHADER, debug_info=False))
    refusals = [
        ({"program": "missing.spv"}, "cannot read missing.spv"),
        ({"program": "broken.frag"}, "(?s)could not compile.*:2: 'oops'"),
        ({"program": "bare.spv"}, "bare.spv: debugging needs source lines"),
        ({"flags": ["--no-such-flag"]}, "--no-such-flag"),
        ({"flags": 3}, "`flags` must be a list of strings"),
        ({"invocation": 64}, "They run from 0 to 63"),
        ({"size": "wide"}, "size: `wide` is not a size"),
        ({"inputs": {"nothing": 1}}, "nothing called `nothing`"),
        ({"stopOnEntry": "yes"}, "must be true or false"),
    ]
    with Client() as client:
        client.call("initializeRequest")
        for attributes, message in refusals:
            with pytest.raises(RefusalError, match=message):
                client.ask("launch", **{"program": SHADER, "cwd": tmp_path} | attributes)
        client.ask("launch", program=SHADER, stop_on_entry=True, flgas=[])
        assert client.go()["reason"] == "entry"
        assert "`flgas` is ignored. Did you mean flags?" in client.printed()
        stale = client.scopes()["Locals"]
        client.go("next")
        for command, arguments in [("variables", {"variablesReference": stale}), ("next", {"threadId": 65})]:
            with pytest.raises(RefusalError, match=r"there (is|are) no"):
                client.ask(command, **arguments)


def test_lines_from_zero_uris_and_breakpoints_before_the_launch(tmp_path: Path) -> None:
    source = tmp_path / "a b.comp"
    source.write_text("#version 450\nlayout(binding = 0) buffer B { int x; };\nvoid main() {\n\n    x = 1;\n}\n")
    with Client() as client:
        client.ask("initialize", adapterID="pellucid", linesStartAt1=False, columnsStartAt1=False, pathFormat="uri")
        client.wait("initialized")
        (waiting,) = client.set_breakpoints(source.as_uri(), 3)
        client.ask("configurationDone")
        client.ask("launch", program=source.as_uri())
        placed = client.wait("breakpoint")["breakpoint"]
        assert (waiting["verified"], placed["verified"], placed["id"], placed["line"]) == (
            False,
            True,
            waiting["id"],
            4,
        )
        assert client.wait("stopped")["hitBreakpointIds"] == [placed["id"]]
        (frame,) = client.frames(1)
        assert (frame["source"]["path"], frame["line"], frame["column"]) == (source.as_uri(), 4, 0)


def test_moments_that_were_forgotten_come_again(monkeypatch: pytest.MonkeyPatch) -> None:
    text = "#version 450\nvoid main() {\nint sum = 0;\nfor (int i = 0; i < 40; i++)\nsum += i;\n}"
    monkeypatch.setattr(timeline, "_MOST_MOMENTS", 10)
    line = timeline.Timeline(Debugger(Program(compile_source(text, flags=["-gVS"]))), Inputs())
    first, again = ([each for each in line.after(START, [0]) if each and each.arrives] for _ in range(2))
    assert len(first) > 80
    assert [(each.time, each.stop.values) for each in first] == [(each.time, each.stop.values) for each in again]

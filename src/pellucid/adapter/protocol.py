"""Messages of the Debug Adapter Protocol: JSON after a header that gives its length."""

import json
import re
import traceback
from collections.abc import Callable
from queue import Empty, SimpleQueue
from threading import Thread
from typing import Any, Final, NamedTuple, TypeVar

from pellucid.errors import PellucidError, printable_lines

Json = dict[str, Any]
Kind = TypeVar("Kind")

_HEADER_END: Final = re.compile(rb"\r?\n\r?\n")
_LENGTH: Final = re.compile(rb"content-length:[ \t]*(\d{1,18})[ \t]*(\r?\n|$)", re.IGNORECASE)
_LONGEST_HEADER: Final = 1 << 16
_LONGEST_MESSAGE: Final = 1 << 26
_KINDS: Final[dict[type, str]] = {
    int: "a whole number", str: "a string", bool: "true or false", list: "a list", dict: "an object"
}  # fmt: skip


class RequestError(PellucidError):
    """A request that cannot be carried out. It gets an error reply."""


class Request(NamedTuple):
    number: int
    command: str
    arguments: Json
    fault: str = ""  # Of a message that is no well-formed request.


def argument(arguments: object, name: str, kind: type[Kind], default: Kind | None = None) -> Kind:
    """It is required unless there is a default."""
    if not isinstance(arguments, dict):
        raise RequestError(f"`{name}` must be in an object")
    value = default if arguments.get(name) is None else arguments[name]
    if type(value) is not kind:
        raise RequestError(f"`{name}` {'is missing: it ' * (value is None)}must be {_KINDS[kind]}")
    return value


def message_of(error: Exception) -> str:
    if isinstance(error, PellucidError):
        return str(error)
    where = traceback.extract_tb(error.__traceback__)[-1]
    return f"pellucid failed in {where.name} ({type(error).__name__}: {error}); please report it"


class Connection:
    """A thread reads, so that a request can interrupt a running shader. `read` gives no bytes at the end."""

    def __init__(self, read: Callable[[], bytes], write: Callable[[bytes], None]) -> None:
        self.is_open = True
        self._read = read
        self._write = write
        self._sent = 0
        self._events: list[Json] = []
        self._requests: SimpleQueue[Request | None] = SimpleQueue()
        Thread(target=self._listen, daemon=True).start()

    def receive(self, seconds: float | None) -> Request | None:
        """None if the time is up, or the client has gone."""
        try:
            request = self._requests.get(timeout=seconds)
        except Empty:
            return None
        self.is_open = self.is_open and request is not None
        return request

    def respond(self, request: Request, body: Json | None) -> None:
        self._send(_response(request, True) | ({} if body is None else {"body": body}))

    def refuse(self, request: Request, text: str) -> None:
        # A client takes braces in `format` for the names of variables.
        error: Json = {"id": 1, "format": "{text}" if "{" in text else text, "variables": {"text": text}}
        error["showUser"] = request.command in ("launch", "restart")
        self._send(_response(request, False) | {"message": text, "body": {"error": error}})

    def announce(self, event: str, body: Json | None = None) -> None:
        """It waits for `flush`, so that it follows the reply to the request that caused it."""
        self._events.append({"type": "event", "event": event} | ({} if body is None else {"body": body}))

    def say(self, text: str, category: str = "console") -> None:
        self.announce("output", {"category": category, "output": f"{printable_lines(text)}\n"})

    def flush(self) -> None:
        for event in self._events:
            self._send(event)
        self._events.clear()

    def _send(self, message: Json) -> None:
        self._sent += 1
        content = json.dumps({"seq": self._sent} | message).encode()
        try:
            self._write(b"Content-Length: %d\r\n\r\n%s" % (len(content), content))
        except OSError:
            self.is_open = False

    def _listen(self) -> None:
        held = bytearray()
        try:
            while True:
                while not (end := _HEADER_END.search(held)):
                    held = held[-_LONGEST_HEADER:] + self._more()
                # What is left of a message with a wrong length comes before the next header.
                length, header, held = _LENGTH.search(held[: end.start()]), held[: end.start()], held[end.end() :]
                if length is None or int(length[1]) > _LONGEST_MESSAGE:
                    if header.strip():
                        fault = f"a message needs a Content-Length of at most {_LONGEST_MESSAGE:,}"
                        self._requests.put(Request(0, "", {}, fault))
                    continue
                while len(held) < int(length[1]):
                    held += self._more()
                content, held = held[: int(length[1])], held[int(length[1]) :]
                if request := _parse(bytes(content)):
                    self._requests.put(request)
        except (EOFError, OSError):
            self._requests.put(None)

    def _more(self) -> bytes:
        if more := self._read():
            return more
        raise EOFError


def _response(request: Request, success: bool) -> Json:
    return {"type": "response", "request_seq": request.number, "command": request.command, "success": success}


def _parse(content: bytes) -> Request | None:
    """None for a response or an event, which needs no reply."""
    try:
        message = json.loads(content)
    except (RecursionError, ValueError) as error:
        return Request(0, "", {}, f"the message is not JSON: {error}")
    if isinstance(message, dict) and message.get("type") in ("response", "event"):
        return None
    request = Request(0, "", {})
    try:
        request = request._replace(number=argument(message, "seq", int))
        request = request._replace(command=argument(message, "command", str))
        # Lua cannot tell an empty object from an empty list.
        return request._replace(arguments=argument(message, "arguments", dict) if message.get("arguments") else {})
    except RequestError as error:
        return request._replace(fault=error.cause)

"""Answers the requests of one client, and runs the shader between them."""

import time
import traceback
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Final
from urllib.parse import urlsplit

from pellucid.adapter.breakpoints import FUNCTIONS, Breakpoint, Breakpoints, SourceKey, Wish
from pellucid.adapter.debuggee import Debuggee
from pellucid.adapter.execution import FAILURE, NAN, RACE, UNDEFINED
from pellucid.adapter.inspection import Inspection
from pellucid.adapter.motion import Halt, Journey, Motion
from pellucid.adapter.protocol import Connection, Json, Request, RequestError, argument
from pellucid.adapter.scopes import Catalogue
from pellucid.adapter.sources import SourceFile, Sources, short_name
from pellucid.errors import PellucidError, printable_lines
from pellucid.execute.interface import Stage
from pellucid.execute.locations import SourceLine

_ALARMS: Final = {
    UNDEFINED: "Undefined behaviour", RACE: "Data race", NAN: "First NaN", FAILURE: "The shader cannot go on"
}  # fmt: skip
_FILTERS: Final = [{"filter": kind, "label": _ALARMS[kind], "default": kind != NAN} for kind in (UNDEFINED, RACE, NAN)]
_SUPPORTED: Final = [
    "ConfigurationDoneRequest", "ConditionalBreakpoints", "HitConditionalBreakpoints", "LogPoints",
    "FunctionBreakpoints", "BreakpointLocationsRequest", "StepBack", "EvaluateForHovers", "ClipboardContext",
    "ValueFormattingOptions", "ExceptionInfoRequest", "DelayedStackTraceLoading", "LoadedSourcesRequest",
    "RestartRequest", "TerminateRequest",
]  # fmt: skip
_MOST_THREADS: Final = 1024  # Beyond this, only the current workgroup or tile is listed.
_SECONDS_IN_A_SLICE: Final = 0.02  # For which the shader runs between two looks for a request.
# Breakpoints that come after the launch can be verified at once. But some clients launch only when asked for them.
_SECONDS_TO_LAUNCH: Final = 0.1


class Launched:
    """What lasts from a launch to the next."""

    def __init__(self, debuggee: Debuggee, breakpoints: Breakpoints, say: Callable[[str], None]) -> None:
        self.debuggee = debuggee
        self.stage = Stage(debuggee.program, debuggee.inputs)
        self.sources = Sources(debuggee.program.locations, debuggee.folders)
        self.catalogue = Catalogue(debuggee)
        self.motion = Motion(debuggee, self.catalogue, breakpoints, say)
        self.has_begun = self.is_over = False
        self.journey: Journey | None = None  # While it runs.
        self.inspection: Inspection | None = None  # While it is halted.


class Server:
    """A method whose name starts with `_on_` carries out the request of that name, and returns the reply's body."""

    def __init__(self, connection: Connection, launch: Callable[[Json], Debuggee]) -> None:
        self._connection = connection
        self._launch = launch
        self._launch_arguments: Json = {}
        self._launched: Launched | None = None
        self._breakpoints = Breakpoints(self._say)
        self._filters = {UNDEFINED, RACE}
        self._first_line = self._first_column = 1
        self._uses_uris = False
        self._owes_initialized = self._is_configured = False
        self._events: list[tuple[str, Json | None]] = []  # They follow the reply to the request that caused them.

    def serve(self) -> None:
        while self._connection.is_open:
            is_running = self._launched is not None and self._launched.journey is not None
            request = self._connection.receive(
                0 if is_running else _SECONDS_TO_LAUNCH if self._owes_initialized else None
            )
            if request:
                self._answer(request)
            else:
                self._ask_for_configuration()
            self._flush()
            if self._launched and self._connection.is_open:
                self._run(self._launched)
                self._flush()

    def _answer(self, request: Request) -> None:
        name = "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in request.command)
        handler = getattr(self, f"_on_{name}", None)
        try:
            if request.fault or handler is None:
                raise RequestError(request.fault or f"the request `{request.command}` is not supported")
            self._connection.respond(request, handler(request.arguments))
        except Exception as error:  # The server lives on, whatever one request does.
            self._connection.refuse(request, _message_of(error))

    def _flush(self) -> None:
        for event, body in self._events:
            self._connection.announce(event, body)
        self._events.clear()

    def _say(self, text: str, category: str = "console") -> None:
        self._events.append(("output", {"category": category, "output": f"{printable_lines(text)}\n"}))

    def _ask_for_configuration(self) -> None:
        if self._owes_initialized:
            self._owes_initialized = False
            self._events.append(("initialized", None))

    # Running.

    def _run(self, launched: Launched) -> None:
        motion, debuggee = launched.motion, launched.debuggee
        if not launched.has_begun and (self._is_configured or not debuggee.is_debugged):
            launched.has_begun = True
            launched.journey = motion.enter() if debuggee.stops_on_entry and debuggee.is_debugged else motion.resume()
        if launched.journey is None:
            return
        deadline = time.monotonic() + _SECONDS_IN_A_SLICE
        try:
            motion.stop_at(self._filters | ({NAN} if debuggee.stops_at_nan else set()))
            while time.monotonic() < deadline:
                next(launched.journey)
        except StopIteration as end:
            launched.journey = None
            self._halt(launched, end.value) if end.value else self._finish(launched)
        except Exception as error:
            self._say(_message_of(error), "stderr")
            self._end(launched, 1)

    def _halt(self, launched: Launched, halt: Halt) -> None:
        launched.motion.settle(halt)
        alarm = halt.moment.alarm if halt.reason == "exception" else None
        launched.inspection = Inspection(launched.motion, launched.catalogue, partial(self._locate, launched.sources))
        body = {"reason": halt.reason, "threadId": halt.moment.number + 1, "allThreadsStopped": True}
        body |= {"hitBreakpointIds": halt.breakpoints} if halt.breakpoints else {}
        body |= {"description": f"{_ALARMS[alarm.kind]}: {alarm.text}", "text": alarm.text} if alarm else {}
        if text := alarm.text if alarm else halt.text:
            self._say(text, "stderr" if alarm else "console")
        self._events.append(("stopped", body))

    def _finish(self, launched: Launched) -> None:
        execution = launched.motion.timeline.live
        try:
            if execution.error:
                raise execution.error
            self._say("\n".join(launched.debuggee.finish(execution.device)), "stdout")
            self._end(launched, 0)
        except Exception as error:
            self._say(_message_of(error), "stderr")
            self._end(launched, 1)

    def _end(self, launched: Launched, status: int | None) -> None:
        launched.journey = launched.inspection = None
        launched.has_begun = launched.is_over = True
        self._events += [("exited", {"exitCode": status})] if status is not None else []
        self._events.append(("terminated", None))

    def _loaded(self) -> Launched:
        if self._launched is None:
            raise RequestError("no shader has been launched")
        return self._launched

    def _halted(self) -> Inspection:
        launched = self._loaded()
        if launched.inspection is None:
            state = (
                "has ended"
                if launched.is_over
                else "is running"
                if launched.has_begun
                else "waits for configurationDone"
            )
            raise RequestError(f"the shader {state}")
        return launched.inspection

    def _invocation(self, arguments: Json) -> int:
        """That of the request's thread. Some clients take the id 0 for none, so ids start at 1."""
        self._halted()
        launched = self._loaded()
        assert launched.motion.halt
        thread = argument(arguments, "threadId", int, launched.motion.halt.moment.number + 1)
        if not 0 < thread <= launched.stage.total:
            raise RequestError(f"there is no thread {thread}")
        return thread - 1

    def _set_off(self, journey: Journey) -> None:
        self._halted()
        launched = self._loaded()
        launched.journey, launched.inspection, launched.motion.wants_pause = journey, None, False

    def _step(self, arguments: Json, command: str) -> None:
        number, motion = self._invocation(arguments), self._loaded().motion
        if motion.has_ended(number):
            raise RequestError(f"invocation {number} has ended")
        self._set_off(motion.step(number, command))

    def _on_next(self, arguments: Json) -> None:
        self._step(arguments, "next")

    def _on_step_in(self, arguments: Json) -> None:
        self._step(arguments, "stepIn")

    def _on_step_out(self, arguments: Json) -> None:
        self._step(arguments, "stepOut")

    def _on_step_back(self, arguments: Json) -> None:
        self._set_off(self._loaded().motion.step_back(self._invocation(arguments)))

    def _on_continue(self, _: Json) -> Json:
        self._set_off(self._loaded().motion.resume())
        return {"allThreadsContinued": True}

    def _on_reverse_continue(self, _: Json) -> None:
        self._set_off(self._loaded().motion.rewind())

    def _on_pause(self, _: Json) -> None:
        if self._loaded().is_over:
            raise RequestError("the shader has ended")
        self._loaded().motion.wants_pause = True

    # The session.

    def _on_initialize(self, arguments: Json) -> Json:
        self._first_line = int(argument(arguments, "linesStartAt1", bool, True))
        self._first_column = int(argument(arguments, "columnsStartAt1", bool, True))
        self._uses_uris = argument(arguments, "pathFormat", str, "path") == "uri"
        self._owes_initialized = True
        return {f"supports{name}": True for name in _SUPPORTED} | {"exceptionBreakpointFilters": _FILTERS}

    def _on_launch(self, arguments: Json) -> None:
        if self._launched and not self._launched.is_over:
            raise RequestError("a shader has been launched already", advice="Send `restart` or `terminate` first.")
        self._load(arguments)

    def _on_restart(self, arguments: Json) -> None:
        self._loaded()
        self._load(argument(arguments, "arguments", dict, self._launch_arguments))

    def _load(self, arguments: Json) -> None:
        given = {"program": self._path(arguments["program"])} if isinstance(arguments.get("program"), str) else {}
        launched = self._launched = Launched(self._launch(arguments | given), self._breakpoints, self._say)
        self._launch_arguments = arguments
        for note in launched.debuggee.notes:
            self._say(note)
        for file in launched.sources.files.values():
            if file.has_changed:
                self._say(f"{file.name} has changed since the shader was compiled, so the module's copy is shown.")
        for each in self._breakpoints.attach(launched.sources, launched.debuggee.program.locations):
            self._events.append(("breakpoint", {"reason": "changed", "breakpoint": self._describe(each)}))
        self._ask_for_configuration()

    def _on_configuration_done(self, _: Json) -> None:
        self._is_configured = True

    def _on_terminate(self, _: Json) -> None:
        if self._launched is None:
            self._events.append(("terminated", None))
        elif not self._launched.is_over:
            self._end(self._launched, None)

    def _on_disconnect(self, _: Json) -> None:
        self._connection.is_open = False

    # Breakpoints and sources.

    def _on_set_breakpoints(self, arguments: Json) -> Json:
        lines = [{"line": line} for line in argument(arguments, "lines", list, [])]
        wishes = [
            _wish(each)._replace(line=argument(each, "line", int) + 1 - self._first_line)
            for each in argument(arguments, "breakpoints", list, lines)
        ]
        return {"breakpoints": list(map(self._describe, self._breakpoints.replace(self._key(arguments), wishes)))}

    def _on_set_function_breakpoints(self, arguments: Json) -> Json:
        given = argument(arguments, "breakpoints", list)
        wishes = [_wish(each)._replace(function=argument(each, "name", str).strip()) for each in given]
        return {"breakpoints": list(map(self._describe, self._breakpoints.replace(FUNCTIONS, wishes)))}

    def _on_set_exception_breakpoints(self, arguments: Json) -> Json:
        names = [str(each) for each in argument(arguments, "filters", list, [])]
        names += [argument(each, "filterId", str) for each in argument(arguments, "filterOptions", list, [])]
        known = {UNDEFINED, RACE, NAN}
        self._filters = known & set(names)
        unknown = {"verified": False, "message": f"The filters are: {', '.join(sorted(known))}."}
        return {"breakpoints": [{"verified": True} if name in known else unknown for name in names]}

    def _on_breakpoint_locations(self, arguments: Json) -> Json:
        first, shift = argument(arguments, "line", int), self._first_line - 1
        last = argument(arguments, "endLine", int, first)
        files = self._launched.sources.find(*self._key(arguments)) if self._launched else []
        lines = sorted({line + shift for file in files for line in file.lines})
        return {"breakpoints": [{"line": line} for line in lines if first <= line <= last]}

    def _on_loaded_sources(self, _: Json) -> Json:
        files = self._launched.sources.files.values() if self._launched else []
        return {"sources": list(map(self._source, files))}

    def _on_source(self, arguments: Json) -> Json:
        reference = argument(arguments, "sourceReference", int, 0)
        key = ("", reference) if reference > 0 else self._key(arguments)
        for file in self._loaded().sources.find(*key):
            if file.text:
                return {"content": file.text}
            advice = "Give `sourceDirs`, or compile with the source embedded."
            raise RequestError(f"{file.name} is neither on the disk nor in the module", advice=advice)
        raise RequestError("the shader has no such source")

    def _key(self, arguments: Json) -> SourceKey:
        source = argument(arguments, "source", dict)
        if (reference := argument(source, "sourceReference", int, 0)) > 0:
            return "", reference
        return self._path(argument(source, "path", str, source.get("name"))), 0

    def _path(self, text: str) -> str:
        if not text.startswith("file:"):
            return text
        from urllib.request import url2pathname  # It is slow to import.

        return url2pathname(urlsplit(text).path)

    def _source(self, file: SourceFile) -> Json:
        path = file.path or Path(file.name)
        found: Json = {
            "name": short_name(file.name),
            "path": path.absolute().as_uri() if self._uses_uris else str(path),
        }
        if file.path is None and file.text:
            found |= {"sourceReference": file.reference, "origin": "embedded in the module"}
        return found

    def _locate(self, sources: Sources, line: SourceLine | None) -> Json:
        if line is None:
            return {"line": 0, "column": 0}
        number = max(line.number, 1) - 1 + self._first_line
        return {"source": self._source(sources.named(line.file)), "line": number, "column": self._first_column}

    def _describe(self, breakpoint: Breakpoint) -> Json:
        found: Json = {"id": breakpoint.identifier, "verified": bool(breakpoint.places)}
        found |= {"message": breakpoint.message} if breakpoint.message else {}
        if not breakpoint.places:
            found["reason"] = "failed" if self._launched else "pending"
        if breakpoint.source == FUNCTIONS:
            return found
        if breakpoint.places and isinstance(place := breakpoint.places[0], SourceLine):
            own = self._locate(self._loaded().sources, place)
            # An editor would take the breakpoint out of the file that it was set in.
            is_elsewhere = "sourceReference" in own["source"] and not breakpoint.source[1]
            return found | {"line": own["line"]} | ({} if is_elsewhere else {"source": own["source"]})
        return found | {"line": breakpoint.wish.line - 1 + self._first_line}

    # Looking around.

    def _on_threads(self, _: Json) -> Json:
        launched = self._launched
        if launched is None or launched.is_over:
            return {"threads": []}
        stage, leader, halt = launched.stage, launched.debuggee.inputs.leader, launched.motion.halt
        groups = [stage.group_of(number) for number in (leader, halt.moment.number if halt else leader)]
        threads = {
            number: f"invocation {number}"
            + f" at {','.join(map(str, stage.position(index, group)[: 2 + (stage.extent[2] > 1)]))}" * is_placed
            for group in (stage.groups_in_order() if stage.total <= _MOST_THREADS else groups)
            for index, number in enumerate(stage.numbers_in(group))
            for is_placed in [max(stage.extent[1:], default=1) > 1]
            if number < stage.total
        }
        return {"threads": [{"id": number + 1, "name": name} for number, name in sorted(threads.items())]}

    def _on_stack_trace(self, arguments: Json) -> Json:
        return self._halted().stack(self._invocation(arguments), arguments)

    def _on_scopes(self, arguments: Json) -> Json:
        return self._halted().scopes(arguments)

    def _on_variables(self, arguments: Json) -> Json:
        return self._halted().variables(arguments)

    def _on_evaluate(self, arguments: Json) -> Json:
        return self._halted().evaluate(arguments)

    def _on_exception_info(self, arguments: Json) -> Json:
        number, halt = self._invocation(arguments), self._loaded().motion.halt
        if not (halt and halt.moment.number == number and (alarm := halt.moment.alarm)):
            raise RequestError(f"invocation {number} did not stop at an exception")
        details = {"message": alarm.text, "typeName": _ALARMS[alarm.kind]}
        return {
            "exceptionId": _ALARMS[alarm.kind],
            "description": alarm.text,
            "breakMode": "always",
            "details": details,
        }


def _wish(given: object) -> Wish:
    return Wish(0, "", *(argument(given, name, str, "") for name in ("condition", "hitCondition", "logMessage")))


def _message_of(error: Exception) -> str:
    if isinstance(error, PellucidError):
        return str(error)
    where = traceback.extract_tb(error.__traceback__)[-1]
    return f"pellucid failed in {where.name} ({type(error).__name__}: {error}); please report it"

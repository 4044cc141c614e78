"""Answers the requests of one client, and runs the shader between them."""

from collections.abc import Callable
from typing import Final

from pellucid.adapter.breakpoints import FUNCTIONS, Breakpoint, Breakpoints, SourceKey, Wish
from pellucid.adapter.conventions import Conventions, path_of, source_key
from pellucid.adapter.debuggee import Debuggee
from pellucid.adapter.execution import NAN, RACE, UNDEFINED
from pellucid.adapter.launched import ALARM_TITLES, Launched
from pellucid.adapter.protocol import Connection, Json, Request, RequestError, argument, message_of

_FILTERS: Final = {UNDEFINED: True, RACE: True, NAN: False}  # With whether each is on at first.
_SUPPORTED: Final = [
    "ConfigurationDoneRequest", "ConditionalBreakpoints", "HitConditionalBreakpoints", "LogPoints",
    "FunctionBreakpoints", "BreakpointLocationsRequest", "StepBack", "EvaluateForHovers", "ClipboardContext",
    "ValueFormattingOptions", "ExceptionInfoRequest", "DelayedStackTraceLoading", "LoadedSourcesRequest",
    "RestartRequest", "TerminateRequest",
]  # fmt: skip
# Breakpoints that come after the launch can be verified at once. But some clients launch only when asked for them.
_SECONDS_TO_LAUNCH: Final = 0.1


class Server:
    """A method whose name starts with `_on_` carries out the request of that name, and returns the reply's body."""

    def __init__(self, connection: Connection, launch: Callable[[Json], Debuggee]) -> None:
        self._connection = connection
        self._launch = launch
        self._launch_arguments: Json = {}
        self._launched: Launched | None = None
        self._breakpoints = Breakpoints(connection.say)
        self._filters = {kind for kind, is_on in _FILTERS.items() if is_on}
        self._conventions = Conventions()
        self._owes_initialized = self._is_configured = False

    def serve(self) -> None:
        connection = self._connection
        while connection.is_open:
            patience = _SECONDS_TO_LAUNCH if self._owes_initialized else None
            if request := connection.receive(0 if self._launched and self._launched.is_running else patience):
                self._answer(request)
            else:
                self._ask_for_configuration()
            connection.flush()
            if self._launched and connection.is_open:
                self._launched.run_a_while(self._is_configured, self._filters)
                connection.flush()

    def _answer(self, request: Request) -> None:
        name = "".join(f"_{letter.lower()}" if letter.isupper() else letter for letter in request.command)
        handler = getattr(self, f"_on_{name}", None)
        try:
            if request.fault or handler is None:
                raise RequestError(request.fault or f"the request `{request.command}` is not supported")
            self._connection.respond(request, handler(request.arguments))
        except Exception as error:  # The server lives on, whatever one request does.
            self._connection.refuse(request, message_of(error))

    def _ask_for_configuration(self) -> None:
        if self._owes_initialized:
            self._owes_initialized = False
            self._connection.announce("initialized")

    @property
    def _shader(self) -> Launched:
        if self._launched is None:
            raise RequestError("no shader has been launched")
        return self._launched

    # The session.

    def _on_initialize(self, arguments: Json) -> Json:
        self._conventions, self._owes_initialized = Conventions.of(arguments), True
        filters = [{"filter": kind, "label": ALARM_TITLES[kind], "default": is_on} for kind, is_on in _FILTERS.items()]
        return {f"supports{name}": True for name in _SUPPORTED} | {"exceptionBreakpointFilters": filters}

    def _on_launch(self, arguments: Json) -> None:
        if self._launched and not self._launched.is_over:
            raise RequestError("a shader has been launched already", advice="Send `restart` or `terminate` first.")
        self._load(arguments)

    def _on_restart(self, arguments: Json) -> None:
        self._load(argument(arguments, "arguments", dict, self._launch_arguments))

    def _load(self, arguments: Json) -> None:
        given = {"program": path_of(arguments["program"])} if isinstance(arguments.get("program"), str) else {}
        debuggee, connection = self._launch(arguments | given), self._connection
        self._launched = Launched(debuggee, self._breakpoints, connection, self._conventions)
        self._launch_arguments, sources = arguments, self._launched.sources
        for note in debuggee.notes:
            connection.say(note)
        for name in [file.name for file in sources.files.values() if file.has_changed]:
            connection.say(f"{name} has changed since the shader was compiled, so the module's copy is shown.")
        for each in self._breakpoints.attach(sources, debuggee.program.locations):
            connection.announce("breakpoint", {"reason": "changed", "breakpoint": self._describe(each)})
        self._ask_for_configuration()

    def _on_configuration_done(self, _: Json) -> None:
        self._is_configured = True

    def _on_terminate(self, _: Json) -> None:
        if self._launched is None:
            self._connection.announce("terminated")
        elif not self._launched.is_over:
            self._launched.end(None)

    def _on_disconnect(self, _: Json) -> None:
        self._connection.is_open = False

    # Moving.

    def _step(self, arguments: Json, command: str) -> None:
        number, motion = self._shader.invocation(arguments), self._shader.motion
        if motion.has_ended(number):
            raise RequestError(f"invocation {number} has ended")
        self._shader.set_off(motion.step(number, command))

    def _on_next(self, arguments: Json) -> None:
        self._step(arguments, "next")

    def _on_step_in(self, arguments: Json) -> None:
        self._step(arguments, "stepIn")

    def _on_step_out(self, arguments: Json) -> None:
        self._step(arguments, "stepOut")

    def _on_step_back(self, arguments: Json) -> None:
        self._shader.set_off(self._shader.motion.step_back(self._shader.invocation(arguments)))

    def _on_continue(self, _: Json) -> Json:
        self._shader.set_off(self._shader.motion.resume())
        return {"allThreadsContinued": True}

    def _on_reverse_continue(self, _: Json) -> None:
        self._shader.set_off(self._shader.motion.rewind())

    def _on_pause(self, _: Json) -> None:
        if self._shader.is_over:
            raise RequestError("the shader has ended")
        self._shader.motion.wants_pause = True

    # Breakpoints and sources.

    def _on_set_breakpoints(self, arguments: Json) -> Json:
        lines = [{"line": line} for line in argument(arguments, "lines", list, [])]
        given, shift = argument(arguments, "breakpoints", list, lines), self._conventions.line_shift
        wishes = [_wish(each, line=argument(each, "line", int) - shift) for each in given]
        return self._set_breakpoints(source_key(arguments), wishes)

    def _on_set_function_breakpoints(self, arguments: Json) -> Json:
        given = argument(arguments, "breakpoints", list)
        return self._set_breakpoints(FUNCTIONS, [_wish(each, function=argument(each, "name", str)) for each in given])

    def _set_breakpoints(self, source: SourceKey, wishes: list[Wish]) -> Json:
        return {"breakpoints": list(map(self._describe, self._breakpoints.replace(source, wishes)))}

    def _describe(self, breakpoint: Breakpoint) -> Json:
        return self._conventions.breakpoint(self._launched.sources if self._launched else None, breakpoint)

    def _on_set_exception_breakpoints(self, arguments: Json) -> Json:
        names = [str(each).lower() for each in argument(arguments, "filters", list, [])]
        names += [argument(each, "filterId", str).lower() for each in argument(arguments, "filterOptions", list, [])]
        self._filters = _FILTERS.keys() & names
        unknown = {"verified": False, "message": f"The filters are: {', '.join(_FILTERS)}."}
        return {"breakpoints": [{"verified": True} if name in _FILTERS else unknown for name in names]}

    def _on_breakpoint_locations(self, arguments: Json) -> Json:
        first = argument(arguments, "line", int)
        last = argument(arguments, "endLine", int, first)
        files = self._launched.sources.find(*source_key(arguments)) if self._launched else []
        lines = sorted({line + self._conventions.line_shift for file in files for line in file.lines})
        return {"breakpoints": [{"line": line} for line in lines if first <= line <= last]}

    def _on_loaded_sources(self, _: Json) -> Json:
        files = self._launched.sources.files.values() if self._launched else []
        return {"sources": list(map(self._conventions.source, files))}

    def _on_source(self, arguments: Json) -> Json:
        reference = argument(arguments, "sourceReference", int, 0)
        for file in self._shader.sources.find(*(("", reference) if reference > 0 else source_key(arguments))):
            if file.text:
                return {"content": file.text}
            advice = "Give `sourceDirs`, or compile with the source embedded."
            raise RequestError(f"{file.name} is neither on the disk nor in the module", advice=advice)
        raise RequestError("the shader has no such source")

    # Looking around.

    def _on_threads(self, _: Json) -> Json:
        return {"threads": self._launched.threads() if self._launched and not self._launched.is_over else []}

    def _on_stack_trace(self, arguments: Json) -> Json:
        return self._shader.halted().stack(self._shader.invocation(arguments), arguments)

    def _on_scopes(self, arguments: Json) -> Json:
        return self._shader.halted().scopes(arguments)

    def _on_variables(self, arguments: Json) -> Json:
        return self._shader.halted().variables(arguments)

    def _on_evaluate(self, arguments: Json) -> Json:
        return self._shader.halted().evaluate(arguments)

    def _on_exception_info(self, arguments: Json) -> Json:
        return self._shader.exception(arguments)


def _wish(given: object, line: int = 0, function: str = "") -> Wish:
    texts = [argument(given, name, str, "") for name in ("condition", "hitCondition", "logMessage")]
    return Wish(line, function.strip(), *texts)

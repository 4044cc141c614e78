"""A shader from its launch to its end: it waits, runs or is halted, and tells the client of each change."""

import time
from functools import partial
from typing import Final

from pellucid.adapter.breakpoints import Breakpoints
from pellucid.adapter.conventions import Conventions
from pellucid.adapter.debuggee import Debuggee
from pellucid.adapter.execution import FAILURE, NAN, RACE, UNDEFINED
from pellucid.adapter.inspection import Inspection
from pellucid.adapter.motion import Halt, Journey, Motion
from pellucid.adapter.protocol import Connection, Json, RequestError, argument, message_of
from pellucid.adapter.scopes import Catalogue
from pellucid.adapter.sources import Sources

ALARM_TITLES: Final = {
    UNDEFINED: "Undefined behaviour", RACE: "Data race", NAN: "First NaN", FAILURE: "The shader cannot go on"
}  # fmt: skip
_MOST_THREADS: Final = 1024  # Beyond this, only the current workgroup or tile is listed.
_SECONDS_IN_A_SLICE: Final = 0.02  # For which the shader runs between two looks for a request.


class Launched:
    """Some clients take the thread id 0 for none, so invocation N is thread N + 1."""

    def __init__(
        self, debuggee: Debuggee, breakpoints: Breakpoints, connection: Connection, conventions: Conventions
    ) -> None:
        self.sources = Sources(debuggee.program.locations, debuggee.folders)
        self._debuggee = debuggee
        self._connection = connection
        self._locate = partial(conventions.place, self.sources)
        self._catalogue = Catalogue(debuggee)
        self._stage = self._catalogue.stage
        self.motion = Motion(debuggee, self._catalogue, breakpoints, connection.say)
        self.is_over = self._has_begun = False
        self._journey: Journey | None = None  # While it runs.
        self._inspection: Inspection | None = None  # While it is halted.

    @property
    def is_running(self) -> bool:
        return self._journey is not None

    def run_a_while(self, is_configured: bool, alarm_kinds: set[str]) -> None:
        motion, debuggee = self.motion, self._debuggee
        if not self._has_begun and (is_configured or not debuggee.is_debugged):
            self._has_begun = True
            self._journey = motion.enter() if debuggee.stops_on_entry and debuggee.is_debugged else motion.resume()
        if self._journey is None:
            return
        deadline = time.monotonic() + _SECONDS_IN_A_SLICE
        try:
            motion.stop_at(alarm_kinds | ({NAN} if debuggee.stops_at_nan else set()))
            try:
                while time.monotonic() < deadline:
                    next(self._journey)
            except StopIteration as end:
                self._halt(end.value) if end.value else self._finish()
        except Exception as error:  # It ends the shader, and not the server.
            self._connection.say(message_of(error), "stderr")
            self.end(1)

    def _halt(self, halt: Halt) -> None:
        self.motion.settle(halt)
        self._journey, self._inspection = None, Inspection(self.motion, self._catalogue, self._locate)
        alarm = halt.moment.alarm if halt.reason == "exception" else None
        body = {"reason": halt.reason, "threadId": halt.moment.number + 1, "allThreadsStopped": True}
        body |= {"hitBreakpointIds": halt.breakpoints} if halt.breakpoints else {}
        body |= {"description": f"{ALARM_TITLES[alarm.kind]}: {alarm.text}", "text": alarm.text} if alarm else {}
        if text := alarm.text if alarm else halt.text:
            self._connection.say(text, "stderr" if alarm else "console")
        self._connection.announce("stopped", body)

    def _finish(self) -> None:
        execution = self.motion.timeline.live
        if execution.error:
            raise execution.error
        self._connection.say("\n".join(self._debuggee.finish(execution.device)), "stdout")
        self.end(0)

    def end(self, status: int | None) -> None:
        """There is no status if it was cut short."""
        self._journey = self._inspection = None
        self._has_begun = self.is_over = True
        if status is not None:
            self._connection.announce("exited", {"exitCode": status})
        self._connection.announce("terminated")

    def halted(self) -> Inspection:
        if self._inspection is None:
            state = "has ended" if self.is_over else "is running" if self._has_begun else "waits for configurationDone"
            raise RequestError(f"the shader {state}")
        return self._inspection

    def set_off(self, journey: Journey) -> None:
        self.halted()
        self._journey, self._inspection, self.motion.wants_pause = journey, None, False

    def invocation(self, arguments: Json) -> int:
        """That of a request's thread."""
        thread = argument(arguments, "threadId", int, self.halted().now.number + 1)
        if not 0 < thread <= self._stage.total:
            raise RequestError(f"there is no thread {thread}")
        return thread - 1

    def threads(self) -> list[Json]:
        stage, leader, halt = self._stage, self._debuggee.inputs.leader, self.motion.halt
        groups = [stage.group_of(number) for number in (leader, halt.moment.number if halt else leader)]
        axes = max((axis + 1 for axis, side in enumerate(stage.extent) if axis and side > 1), default=0)
        names = {}
        for group in stage.groups_in_order() if stage.total <= _MOST_THREADS else groups:
            for index, number in enumerate(stage.numbers_in(group)):
                position = ",".join(map(str, stage.position(index, group)[:axes])) if axes else ""
                names[number] = f"invocation {number}{position and ' at '}{position}"
        return [{"id": number + 1, "name": name} for number, name in sorted(names.items()) if number < stage.total]

    def exception(self, arguments: Json) -> Json:
        number, now = self.invocation(arguments), self.halted().now
        if now.number != number or now.alarm is None:
            raise RequestError(f"invocation {number} did not stop at an exception")
        title, text = ALARM_TITLES[now.alarm.kind], now.alarm.text
        details = {"message": text, "typeName": title}
        return {"exceptionId": title, "description": text, "breakMode": "always", "details": details}

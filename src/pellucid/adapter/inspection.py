"""The requests that look at a halted shader: its stacks, scopes, variables and expressions."""

from collections.abc import Callable, Generator, Iterable
from itertools import count, pairwise
from typing import Final, TypeVar

from pellucid.adapter.execution import Moment
from pellucid.adapter.expressions import parse
from pellucid.adapter.motion import Motion
from pellucid.adapter.protocol import Json, RequestError, argument
from pellucid.adapter.scopes import BUFFERS, GLOBALS, IMAGES, LOCALS, SHARED, Catalogue, View
from pellucid.execute.debugger import StackFrame
from pellucid.execute.locations import Point, SourceLine
from pellucid.execute.presentation import is_in_source
from pellucid.execute.values import ARRAY, STRUCT, VECTOR, Composite, Opaque, Value, text_of, type_name

Result = TypeVar("Result")

_MOST_ELEMENTS: Final = 16_384  # In one reply.
_DEPTH_IN_MEMORY: Final = 2  # To which a value is spelt out, where it may be huge.
_handles: Final = count(1)  # Never used twice, so that one from an earlier stop is refused.


def outcome_of(journey: Generator[None, None, Result]) -> Result:
    while True:
        try:
            next(journey)
        except StopIteration as end:
            result: Result = end.value
            return result


class Inspection:
    """Serves for one halt. `locate` gives the source, line and column of a frame."""

    def __init__(self, motion: Motion, catalogue: Catalogue, locate: Callable[[SourceLine | None], Json]) -> None:
        assert motion.halt
        self._motion = motion
        self.now = motion.halt.moment
        self._catalogue = catalogue
        self._locate = locate
        self._stacks: dict[int, list[Json]] = {}
        self._frames: dict[int, View] = {}
        self._scopes: dict[int, tuple[View, str]] = {}
        self._composites: dict[int, tuple[Composite, str, int]] = {}  # With its expression, and its depth.

    def stack(self, number: int, arguments: Json) -> Json:
        if number not in self._stacks:
            self._stacks[number] = self._frames_of(number)
        frames, start = self._stacks[number], max(argument(arguments, "startFrame", int, 0), 0)
        levels = max(argument(arguments, "levels", int, 0), 0)
        return {"stackFrames": frames[start:][: levels or None], "totalFrames": len(frames)}

    def _frames_of(self, number: int) -> list[Json]:
        if self._motion.has_ended(number):
            return []
        moment = outcome_of(self._motion.moment_of(number)) or Moment(self.now.time, number)
        program = self._catalogue.program
        if moment.stop is None:
            first_lines = map(program.locations.line_of, program.entry.function.blocks[0].instructions())
            name = program.entry.name if moment.alarm else f"{program.entry.name} (not started)"
            return [self._frame_of(moment, None, name, next(filter(None, first_lines), None))]
        frames = self._catalogue.debugger.frames_at(moment.stop)
        if program.locations.has_scopes:
            frames[1:] = [caller for callee, caller in pairwise(frames) if is_in_source(caller.lexical, callee.lexical)]
        points = [moment.stop.point, *reversed(moment.stop.calls)]
        names = [
            each.lexical.function_name if each.lexical else self._name_at(points[depth])
            for depth, each in enumerate(frames)
        ]
        return [self._frame_of(moment, frame, name, frame.line) for frame, name in zip(frames, names)]

    def _frame_of(self, moment: Moment, frame: StackFrame | None, name: str, line: SourceLine | None) -> Json:
        self._frames[handle := next(_handles)] = self._motion.view(moment, frame, self.now)
        return {"id": handle, "name": name or self._catalogue.program.entry.name, **self._locate(line)}

    def _name_at(self, point: Point) -> str:
        """Of the function, in a module that has only lines."""
        points = self._catalogue.program.locations.points
        for function in self._catalogue.program.module.bodies():
            if points[function.blocks[0].terminator][-1].function_start == point.function_start:
                return (function.name or "").partition("(")[0]
        return ""

    def scopes(self, arguments: Json) -> Json:
        view, scopes = self._frame(argument(arguments, "frameId", int)), []
        for name in self._catalogue.scopes:
            self._scopes[handle := next(_handles)] = view, name
            hint = {"presentationHint": "locals"} if name == LOCALS else {}
            scopes.append({"name": name, "variablesReference": handle, "expensive": False, **hint})
        return {"scopes": scopes}

    def variables(self, arguments: Json) -> Json:
        handle, wanted = argument(arguments, "variablesReference", int), argument(arguments, "filter", str, "")
        start, most = (max(argument(arguments, name, int, 0), 0) for name in ("start", "count"))
        rows: Iterable[tuple[str, str, Value]]
        if handle in self._scopes:
            view, scope = self._scopes[handle]
            depth, is_indexed = _DEPTH_IN_MEMORY if scope in (BUFFERS, IMAGES, SHARED) else -1, False
            entries = list(view.entries(scope).items())[start:][: most or None]
            rows = ((name, name, entry()) for name, entry in entries)
        elif handle in self._composites:
            whole, expression, depth = self._composites[handle]
            is_indexed = whole.kind == ARRAY
            indices = range(whole.count)[start:][: min(most or _MOST_ELEMENTS, _MOST_ELEMENTS)]
            rows = ((*_member_names(whole, index, expression), whole.member(index)) for index in indices)
        else:
            raise RequestError(f"there are no variables with the reference {handle} at this stop")
        if wanted == ("named" if is_indexed else "indexed"):
            return {"variables": []}
        return {
            "variables": [
                {"name": name, **self._describe(value, "value", expression, depth, arguments)}
                | ({"evaluateName": expression} if expression and " (" not in expression else {})
                for name, expression, value in rows
            ]
        }

    def evaluate(self, arguments: Json) -> Json:
        text, handle = argument(arguments, "expression", str), argument(arguments, "frameId", int, 0)
        view = self._frame(handle) if handle else self._motion.view(self.now)
        name = text.strip()
        is_variable = any(name in view.entries(scope) for scope in (LOCALS, GLOBALS))
        expression = name if name.replace(".", "").replace("[", "").replace("]", "").isidentifier() else f"({name})"
        return self._describe(
            parse(text)(view), "result", expression, -1 if is_variable else _DEPTH_IN_MEMORY, arguments
        )

    def _frame(self, handle: int) -> View:
        if handle not in self._frames:
            raise RequestError(f"there is no frame {handle} at this stop")
        return self._frames[handle]

    def _describe(self, value: Value, key: str, expression: str, depth: int, arguments: Json) -> Json:
        in_hexadecimal = argument(arguments.get("format") or {}, "hex", bool, False)
        text = value.explained if isinstance(value, Opaque) else text_of(value, depth, in_hexadecimal)
        found: Json = {key: text, "variablesReference": 0}
        found |= {"type": name} if (name := type_name(value)) else {}
        if isinstance(value, Composite) and value.count:
            found["variablesReference"] = handle = next(_handles)
            found["indexedVariables" if value.kind == ARRAY else "namedVariables"] = value.count
            self._composites[handle] = value, expression, depth
        return found


def _member_names(whole: Composite, index: int, expression: str) -> tuple[str, str]:
    """What to call a member in a list, and in an expression."""
    if whole.kind == STRUCT or (whole.kind == VECTOR and whole.count <= 4):
        name = whole.names[index] if whole.kind == STRUCT else "xyzw"[index]
        return name, f"{expression}.{name}"
    return f"[{index}]", f"{expression}[{index}]"

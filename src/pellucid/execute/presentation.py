"""Variables and call stacks as text."""

from itertools import pairwise
from typing import Final

from pellucid.debuginfo.opcodes import DEBUG_BASE, Debug, Operand
from pellucid.execute.debugger import Stop
from pellucid.execute.locations import Lexical, Locations, Variable
from pellucid.execute.shown import Path, Shown
from pellucid.execute.values import (
    ARRAY,
    MATRIX,
    MISSING,
    STRUCT,
    TYPES,
    VECTOR,
    Composite,
    Opaque,
    Scalar,
    Value,
    text_of,
)
from pellucid.execute.values import scalar_text as scalar_text
from pellucid.ir.nodes import Type

DebugType = tuple[int, list[int]]  # An opcode and its operands.

_POINTER, _TEMPLATE = DEBUG_BASE + 3, DEBUG_BASE + 14
_BOOLEAN, _FLOAT, _SIGNED = 2, 3, 4  # Encodings of a basic type.
_KINDS: Final = {Debug.TYPE_VECTOR: VECTOR, Debug.TYPE_MATRIX: MATRIX, Debug.TYPE_ARRAY: ARRAY}


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def is_in_source(caller: Lexical | None, callee: Lexical | None) -> bool:
    """A function that the front end made up has no scope or no line, or in DXC those of the one that it calls."""
    return caller is not None and caller.function.line > 0 and not (callee and callee.function is caller.function)


def stack_text(stop: Stop) -> str:
    """Such as `main:24 > shade:9 > dot3`. Empty where the module does not name its functions."""
    frames: list[tuple[Lexical, str]] = []
    for point in [*stop.calls, stop.point]:
        if point.scope:
            frames += (
                [(call.scope.lexical, f":{call.line}") for call in point.scope.call.calls] if point.scope.call else []
            )
            line = f":{point.line.number}" if point.line and point is not stop.point else ""
            frames.append((point.scope.lexical, line))
    callers = [caller for caller, callee in pairwise(frames) if is_in_source(caller[0], callee[0])]
    return " > ".join(scope.function_name + line for scope, line in callers + frames[-1:])


class Presenter:
    """Shows variables by their debug types."""

    def __init__(self, locations: Locations) -> None:
        self._locations = locations

    def name(self, variable: Variable, path: Path) -> str:
        return variable.identity.name + self._descend(self._resolve(variable.type), path)[1]

    def text(self, variable: Variable, shown: Shown, path: Path = ()) -> str:
        return text_of(self.value(variable, shown, path))

    def value(self, variable: Variable, shown: Shown, path: Path = (), missing: Opaque = MISSING) -> Value:
        """`shown` is the part of the variable at `path`, and `missing` stands for whatever is unavailable."""
        return self._value(self._descend(self._resolve(variable.type), path)[0], shown, missing)

    def count(self, variable: Variable, path: Path) -> int:
        """How many members the part at `path` has."""
        return self._count(self._descend(self._resolve(variable.type), path)[0])

    def _count(self, debug_type: DebugType) -> int:
        opcode, operands = debug_type
        if opcode == Debug.TYPE_COMPOSITE:
            return len(self._members(operands))
        if opcode == Debug.TYPE_ARRAY:
            return self._locations.constant(operands[-1])
        return self._locations.number(operands[1]) if opcode in _KINDS else 0

    def _value(self, debug_type: DebugType, shown: Shown, missing: Opaque) -> Value:
        opcode, operands = debug_type
        if shown is None:
            return missing
        if type(shown) is int:
            return Scalar(self._scalar_type(debug_type), shown)

        def member(index: int) -> Value:
            part = shown[index] if index < len(shown) else None
            return self._value(self._descend(debug_type, (index,))[0], part, missing)

        if opcode == Debug.TYPE_COMPOSITE:
            names = [name for name, _ in self._members(operands)]
            return Composite(STRUCT, len(names), member, names, self._locations.strings.get(operands[0], ""))
        # A value that comes in pieces ends with the last that is available.
        length = self._count(debug_type) if len(operands) == 2 else 0
        return Composite(_KINDS.get(opcode, ARRAY), max(length, len(shown)), member)

    def _scalar_type(self, debug_type: DebugType) -> Type:
        opcode, operands = debug_type
        if opcode != Debug.TYPE_BASIC:
            return TYPES.integer_type(32, False)
        width, encoding = self._locations.constant(operands[1]) or 32, self._locations.number(operands[2])
        if encoding == _BOOLEAN:
            return TYPES.bool_type()
        return TYPES.float_type(width) if encoding == _FLOAT else TYPES.integer_type(width, encoding == _SIGNED)

    def _resolve(self, type_id: int) -> DebugType:
        opcode, operands = self._locations.metadata.get(type_id, (0, []))
        if opcode in (_POINTER, _TEMPLATE, Debug.TYPE_QUALIFIER, Debug.TYPEDEF):
            return self._resolve(operands[opcode == Debug.TYPEDEF])
        return opcode, operands

    def _members(self, composite: list[int]) -> list[tuple[str, int]]:
        nodes = [self._locations.metadata.get(each, (0, [])) for each in composite[Operand.FIRST_MEMBER :]]
        strings = self._locations.strings
        return [(strings.get(own[0], ""), own[1]) for opcode, own in nodes if opcode == Debug.TYPE_MEMBER]

    def _descend(self, debug_type: DebugType, path: Path) -> tuple[DebugType, str]:
        """The type at the end of a path, and the path as the source would write it."""
        (opcode, operands), suffix = debug_type, ""
        for index in path:
            members = self._members(operands) if opcode == Debug.TYPE_COMPOSITE else []
            suffix += f".{members[index][0]}" if index < len(members) else f"[{index}]"
            if opcode == Debug.TYPE_ARRAY and len(operands) > 2:
                operands = operands[:-1]  # One type holds all the dimensions.
            elif opcode in _KINDS:
                opcode, operands = self._resolve(operands[0])
            else:
                opcode, operands = self._resolve(members[index][1] if index < len(members) else 0)
        return (opcode, operands), suffix

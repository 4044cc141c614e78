"""Values and call stacks as text."""

from typing import Final

from pellucid.debuginfo.opcodes import DEBUG_BASE, Debug
from pellucid.execute.debugger import Stop
from pellucid.execute.locations import Locations, Variable
from pellucid.execute.shown import Path, Shown
from pellucid.ir.nodes import Type
from pellucid.semantics.floats import bits_to_float, float_to_bits
from pellucid.semantics.values import to_signed

_BASIC, _POINTER, _QUALIFIER, _ARRAY, _VECTOR, _TYPEDEF = range(DEBUG_BASE + 2, DEBUG_BASE + 8)
_MEMBER, _MATRIX = DEBUG_BASE + 11, DEBUG_BASE + 108
_BOOLEAN, _FLOAT, _SIGNED = 2, 3, 4  # Encodings of a basic type.
_MOST_ELEMENTS: Final = 16


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def scalar_text(bits: int, scalar: Type) -> str:
    if scalar.is_pointer and bits >= 0:
        return hex(bits)
    return _number(
        bits, _BOOLEAN if scalar.is_bool else _FLOAT if scalar.is_float else _SIGNED * scalar.signed, scalar.width
    )


def _number(bits: int, encoding: int, width: int) -> str:
    if bits < 0:
        return "undefined"
    if encoding == _BOOLEAN:
        return "true" if bits else "false"
    if encoding == _FLOAT and width in (16, 32, 64) and not bits >> width:
        number = bits_to_float(bits, width)
        candidates = (float(f"{number:.{digits}g}") for digits in range(1, 18))
        return repr(next((each for each in candidates if float_to_bits(each, width) == bits), number))
    return str(to_signed(bits, width) if encoding == _SIGNED and width else bits)


def stack_text(stop: Stop) -> str:
    """Such as `main:24 > shade:9 > dot3`. Empty where the module does not name its functions."""
    frames = []
    for point in [*stop.calls, stop.point]:
        if point.scope:
            calls = point.scope.call.calls if point.scope.call else []
            frames += [
                f"{call.scope.lexical.function_name}:{call.line}" for call in calls if call.scope.lexical.signature
            ]
            line = f":{point.line.number}" if point.line and point is not stop.point else ""
            frames.append(point.scope.lexical.function_name + line)
    return " > ".join(frames)


class Presenter:
    """Shows variables by their debug types."""

    def __init__(self, locations: Locations) -> None:
        self._locations = locations

    def name(self, variable: Variable, path: Path) -> str:
        return variable.identity.name + self._descend(variable.type, path)[1]

    def text(self, variable: Variable, shown: Shown, path: Path = ()) -> str:
        """`shown` is the part of the variable at `path`."""
        if shown is None:
            return "unavailable"
        opcode, operands = self._descend(variable.type, path)[0]
        if type(shown) is int:
            if opcode != _BASIC:
                return _number(shown, 0, 0)
            size = self._locations.constant(operands[1])
            return _number(shown, self._locations.number(operands[2]), size)
        parts = [self.text(variable, member, (*path, index)) for index, member in enumerate(shown[:_MOST_ELEMENTS])]
        if opcode == Debug.TYPE_COMPOSITE:
            parts = [f"{name}: {part}" for (name, _), part in zip(self._members(operands), parts)]
        inside = ", ".join(parts + ["..."] * (len(shown) > _MOST_ELEMENTS))
        return f"{{{inside}}}" if opcode == Debug.TYPE_COMPOSITE else f"[{inside}]"

    def _resolve(self, type_id: int) -> tuple[int, list[int]]:
        opcode, operands = self._locations.metadata.get(type_id, (0, []))
        if opcode in (_POINTER, _QUALIFIER, _TYPEDEF):
            return self._resolve(operands[opcode == _TYPEDEF])
        return opcode, operands

    def _members(self, composite: list[int]) -> list[tuple[str, int]]:
        nodes = [self._locations.metadata.get(each, (0, [])) for each in composite[9:]]
        strings = self._locations.strings
        return [(strings.get(operands[0], ""), operands[1]) for opcode, operands in nodes if opcode == _MEMBER]

    def _descend(self, type_id: int, path: Path) -> tuple[tuple[int, list[int]], str]:
        """The type at the end of a path, and the path as the source would write it."""
        (opcode, operands), suffix = self._resolve(type_id), ""
        for index in path:
            members = self._members(operands) if opcode == Debug.TYPE_COMPOSITE else []
            suffix += f".{members[index][0]}" if index < len(members) else f"[{index}]"
            if opcode == _ARRAY and len(operands) > 2:
                operands = operands[:-1]  # One type holds all the dimensions.
            elif opcode in (_ARRAY, _VECTOR, _MATRIX):
                opcode, operands = self._resolve(operands[0])
            else:
                opcode, operands = self._resolve(members[index][1] if index < len(members) else 0)
        return (opcode, operands), suffix

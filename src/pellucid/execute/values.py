"""Values as a person sees them: trees with names and types, whose members are read only when they are asked for."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Final

from pellucid.ir.module import Module
from pellucid.ir.nodes import Type
from pellucid.semantics.floats import bits_to_float, float_to_bits
from pellucid.semantics.values import to_signed

TYPES: Final = Module()  # Makes the types of values that no module holds.
VECTOR, MATRIX, ARRAY, STRUCT = "vector", "matrix", "array", "struct"
UNAVAILABLE: Final = "unavailable"
_MOST_ELEMENTS: Final = 16


@dataclass(frozen=True)
class Scalar:
    type: Type
    bits: int  # Negative if it is undefined.


@dataclass(frozen=True)
class Composite:
    kind: str
    count: int
    member: Callable[[int], "Value"]
    names: Sequence[str] = ()  # Of the members of a struct.
    title: str = ""  # The name of a struct.


@dataclass(frozen=True)
class Opaque:
    """Something of which there are only words to show."""

    text: str = UNAVAILABLE
    name: str = ""  # Of its variable, for a message.
    why: Callable[[], str] = str  # It may be slow to find out.

    @property
    def explained(self) -> str:
        return f"{self.text} ({why})" if (why := self.why()) else self.text


Value = Scalar | Composite | Opaque
MISSING: Final = Opaque()


def composite_of(kind: str, members: Sequence[Value], names: Sequence[str] = ()) -> Composite:
    return Composite(kind, len(members), members.__getitem__, names)


def scalar_text(bits: int, scalar: Type) -> str:
    width = scalar.width
    if bits < 0:
        return "undefined"
    if scalar.is_pointer:
        return hex(bits)
    if scalar.is_bool:
        return "true" if bits else "false"
    if scalar.is_float and width in (16, 32, 64) and not bits >> width:
        number = bits_to_float(bits, width)
        candidates = (float(f"{number:.{digits}g}") for digits in range(1, 18))
        return repr(next((each for each in candidates if float_to_bits(each, width) == bits), number))
    return str(to_signed(bits, width) if scalar.signed else bits)


def text_of(value: Value, depth: int = -1, in_hexadecimal: bool = False) -> str:
    """`depth` is how many levels of arrays and structs are spelt out, if not all."""
    if isinstance(value, Opaque):
        return value.text
    if isinstance(value, Scalar):
        is_plain = not (in_hexadecimal and value.type.is_integer and value.bits >= 0)
        return scalar_text(value.bits, value.type) if is_plain else f"0x{value.bits:0{value.type.width // 4}x}"
    count = 0 if depth == 0 and value.kind in (ARRAY, STRUCT) else min(value.count, _MOST_ELEMENTS)
    parts = [text_of(value.member(index), depth - 1, in_hexadecimal) for index in range(count)]
    if value.kind == STRUCT:
        parts = [f"{name}: {part}" for name, part in zip(value.names, parts)]
    inside = ", ".join(parts + ["..."] * (value.count > count))
    return f"{{{inside}}}" if value.kind == STRUCT else f"[{inside}]"


def type_name(value: Value) -> str:
    """Such as `float3`, `uint[8]` or `Light`. Empty where nothing tells."""
    if isinstance(value, Opaque):
        return ""
    if isinstance(value, Scalar):
        return scalar_name(value.type)
    if value.kind == STRUCT:
        return value.title or STRUCT
    inner = next(filter(None, (type_name(value.member(index)) for index in range(min(value.count, 4)))), "")
    if not inner or value.kind == VECTOR:
        return f"{inner}{value.count}" if inner else value.kind
    if value.kind == MATRIX:
        return f"{inner[:-1]}{value.count}x{inner[-1]}"
    element, bracket, rest = inner.partition("[")
    return f"{element}[{value.count}]{bracket}{rest}"


def scalar_name(scalar: Type) -> str:
    if scalar.is_pointer or scalar.is_bool:
        return "bool" if scalar.is_bool else "address"
    kind = "float" if not scalar.is_integer else "int" if scalar.signed else "uint"
    return (
        kind
        if scalar.width == 32
        else "double"
        if scalar.is_float and scalar.width == 64
        else f"{kind}{scalar.width}_t"
    )

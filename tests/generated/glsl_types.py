"""The types of generated GLSL, and the parts into which a variable of each falls."""

from collections.abc import Iterator
from dataclasses import dataclass

VECTOR_PREFIXES = {
    "bool": "b", "float": "", "double": "d", "int": "i", "uint": "u", "int8_t": "i8", "uint8_t": "u8",
    "int16_t": "i16", "uint16_t": "u16", "int64_t": "i64", "uint64_t": "u64",
}  # fmt: skip


@dataclass(frozen=True)
class Type:
    name: str
    kind: str  # scalar, vector, matrix, array or struct.
    members: tuple["Type", ...] = ()

    @property
    def scalar(self) -> "Type":
        return self.members[0].scalar if self.members else self

    @property
    def is_plain(self) -> bool:
        return self.kind in ("scalar", "vector")

    @property
    def is_float(self) -> bool:
        return self.scalar.name in ("float", "double")

    @property
    def is_integer(self) -> bool:
        return "int" in self.scalar.name

    @property
    def width(self) -> int:
        return int("".join(filter(str.isdigit, self.scalar.name)) or 32)

    def of(self, scalar: "Type") -> "Type":
        """The same shape, with other components."""
        return vector(scalar, len(self.members) or 1)

    def selector(self, index: int) -> str:
        return {"struct": f".m{index}", "vector": "." + "xyzw"[index % 4]}.get(self.kind, f"[{index}]")

    def parts(self) -> Iterator[tuple[tuple[int, ...], "Type"]]:
        """Itself and all that it holds, each with its path."""
        yield (), self
        for index, member in enumerate(self.members):
            yield from (((index, *path), part) for path, part in member.parts())


SCALARS = {name: Type(name, "scalar") for name in VECTOR_PREFIXES}
BOOL, FLOAT, INT, UINT = (SCALARS[name] for name in ("bool", "float", "int", "uint"))


def vector(scalar: Type, count: int) -> Type:
    return Type(f"{VECTOR_PREFIXES[scalar.name]}vec{count}", "vector", (scalar,) * count) if count > 1 else scalar


def matrix(size: int) -> Type:
    return Type(f"mat{size}", "matrix", (vector(FLOAT, size),) * size)


def array(element: Type, count: int) -> Type:
    base, bracket, inner = element.name.partition("[")
    return Type(f"{base}[{count}]{bracket}{inner}", "array", (element,) * count)

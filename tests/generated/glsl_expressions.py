"""Random GLSL expressions whose value is always defined."""

from dataclasses import dataclass
from random import Random

from generated.glsl_types import BOOL, FLOAT, INT, UINT, Type, matrix, vector

COMPARISONS = ["<", "<=", ">", ">=", "==", "!="]
FLOAT_EDGES = [0, 0x80000000, 0x7F800000, 0xFF800000, 0x7FC00000, 0x7F7FFFFF, 0x00800000, 0x3F800001, 0x4B800000]


@dataclass(frozen=True)
class Variable:
    name: str
    type: Type
    is_writable: bool = True


@dataclass(frozen=True)
class Signature:
    name: str
    result: Type | None
    parameters: list[tuple[str, Type]]  # Each with `in`, `out` or `inout`.


class Expressions:
    """Without `has_edge_floats`, floats are whole numbers so small that no fusing or reordering changes them."""

    def __init__(self, random: Random, has_edge_floats: bool) -> None:
        self.random = random
        self.has_edge_floats = has_edge_floats
        self.scalars = [UINT]
        self.variables: list[Variable] = []
        self.functions: list[Signature] = []
        self.calls_left = 0

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def place(self, wanted: Type, depth: int, writable: bool = False) -> str | None:
        """A variable, a part of one, or a swizzle."""
        candidates = [each for each in self.variables if each.is_writable or not writable]
        # Locals come first more often than globals and buffers.
        candidates.sort(
            key=lambda each: self.random.random() * (1 + 2 * each.name.startswith(("v", "p", "i"))), reverse=True
        )
        for variable in candidates:
            fitting = [(path, part) for path, part in variable.type.parts() if _can_give(part, wanted)]
            if fitting:
                path, part = self.random.choice(fitting)
                text = self.follow(variable, path, depth)
                if part != wanted or (wanted.kind == "vector" and self.chance(0.25)):
                    text += "." + "".join(self.random.sample("xyzw"[: len(part.members)], len(wanted.members)))
                return text
        return None

    def follow(self, variable: Variable, path: tuple[int, ...], depth: int) -> str:
        text, whole = variable.name, variable.type
        for index in path:
            if whole.kind != "struct" and depth >= 0 and self.chance(0.3 if whole.kind == "array" else 0.08):
                text += f"[{self.index(len(whole.members), depth)}]"
            else:
                text += whole.selector(index)
            whole = whole.members[index]
        return text

    def index(self, count: int, depth: int) -> str:
        counters = [each.name for each in self.variables if each.name.startswith("i")]
        source = f"uint({self.random.choice(counters)})" if counters and self.chance(0.7) else ""
        return f"{source or self.value(UINT, depth - 1)} % {count}u"

    def constant(self, wanted: Type) -> str:
        if wanted.kind == "vector" and self.chance(0.4):
            return f"{wanted.name}({self.constant(wanted.scalar)})"
        if wanted.members:
            return f"{wanted.name}({', '.join(map(self.constant, wanted.members))})"
        if wanted == BOOL:
            return self.random.choice(["true", "false"])
        if wanted.is_float:
            numbers = [0.0, 1.0, -1.0, 2.0, 3.0, 4.0, -7.0] + [-0.0, 0.5, 0.1, 1e30, 1e-30] * self.has_edge_floats
            return f"{wanted.name}({self.random.choice(numbers)})"
        half = 1 << wanted.width - 1
        edges = [-1, -2, half, half - 1, 255, 256, 31, 32, 0xFFFF, self.random.getrandbits(wanted.width)]
        number = self.random.choice([0, 1, 1, 2, 3, 4, 5, 7, 8, 16] if self.chance(0.7) else edges) % (2 * half)
        return f"{number}u" if wanted == UINT else f"{wanted.name}({number}{'ul' if wanted.width == 64 else 'u'})"

    def value(self, wanted: Type, depth: int) -> str:
        if depth <= 0 or self.chance(0.15):
            return self.leaf(wanted, depth)
        callees = [each for each in self.functions if each.result == wanted]
        if callees and self.chance(0.25) and (call := self.call(self.random.choice(callees), depth - 1)):
            return call
        # glslang may choose between aggregates with an OpSelect that Vulkan 1.0 lacks.
        if self.chance(0.1 if wanted.is_plain else 0.03):
            return self.fill("({c} ? {a} : {b})", wanted, depth)
        if wanted.members and self.chance(0.3 if wanted.is_plain or wanted.kind == "matrix" else 0.5):
            return f"{wanted.name}({', '.join(self.value(member, depth - 2) for member in wanted.members)})"
        if wanted.kind == "matrix":
            forms = ["transpose({a})", "(-{a})"] + ["({a} * {b})", "({a} + {b})", "({a} * {s})"] * self.has_edge_floats
            return self.fill(self.random.choice(forms), wanted, depth)
        if not wanted.is_plain:
            return self.leaf(wanted, depth)
        if wanted.scalar == BOOL:
            return self.test(wanted, depth)
        if self.chance(0.15):
            return self.conversion(wanted, depth)
        forms = self.float_forms(wanted) if wanted.is_float else self.integer_forms(wanted)
        if wanted.members:
            swizzle = "".join(self.random.choices("xyzw"[: len(wanted.members)], k=len(wanted.members)))
            forms += ["{T}({s})", "({a})." + swizzle, "mix({a}, {b}, {m})"] * 2
        return self.fill(self.random.choice(forms), wanted, depth)

    def leaf(self, wanted: Type, depth: int) -> str:
        if self.chance(0.8) and (place := self.place(wanted, depth)):
            return place
        if wanted.kind != "scalar" or self.chance(0.5):
            return self.constant(wanted)
        word = f"src[gl_LocalInvocationIndex * {self.random.choice([0, 8, 8])}u + {self.random.randrange(6)}u]"
        if wanted.is_float and self.has_edge_floats:
            return f"{wanted.name}(uintBitsToFloat(edges[{word} % {len(FLOAT_EDGES)}u]))"
        return f"{wanted.name}({word}{' & 1u' if wanted == BOOL else ' & 15u' if wanted.is_float else ''})"

    def fill(self, form: str, wanted: Type, depth: int) -> str:
        """A letter that comes twice gets the same text twice, which is what the rules look for."""
        makers = {
            "a": lambda: self.value(wanted, depth - 1),
            "b": lambda: self.constant(wanted) if self.chance(0.3) else self.value(wanted, depth - 1),
            "c": lambda: self.value(BOOL, depth - 1),
            "m": lambda: self.value(wanted.of(BOOL), depth - 1),
            "s": lambda: self.value(wanted.scalar, depth - 1),
            "k": lambda: self.constant(wanted),
            "n": lambda: self.random.choice([1, 2, 3, 4, 7, 8, 16, 100]),
            "h": lambda: self.random.choice([0, 1, 2, 3, 4, 7, wanted.width // 2, wanted.width - 1]),
            "T": lambda: wanted.name,
        }
        return form.format(**{letter: make() for letter, make in makers.items() if f"{{{letter}}}" in form})

    def integer_forms(self, wanted: Type) -> list[str]:
        forms = [f"({{a}} {operator} {{b}})" for operator in "+++--**&&|^^"]
        forms += ["(~{a})", "(-{a})", "({a} << {h})", "({a} >> {h})", "({a} / {T}({n}))", "({a} & {k})"]
        forms += ["min({a}, {b})", "max({a}, {b})", "({a} >> ({b} & {T}(7)))", "({a} << ({b} & {T}(7)))"]
        forms += ["(({a} + {b}) - {a})", "(({a} & {k}) | ({b} & ~{k}))", "clamp({a}, {T}(1), {T}({n}))", "{T}({m})"]
        if wanted.scalar.name.startswith("u"):
            forms += ["({a} % {T}({n}))", "({a} / ({b} | {T}(1)))", "({a} % ({b} | {T}(1)))"]
        else:
            forms += ["abs({a})", "sign({a})", "(({a} & {T}(127)) % {T}({n}))"]
        if wanted.width == 32:
            forms += ["{T}(bitCount({a}))", "{T}(findMSB({a}))", "bitfieldExtract({a}, {h}, 1)"]
            forms += ["bitfieldInsert({a}, {b}, 4, {n} % 9)"]
        return forms

    def float_forms(self, wanted: Type) -> list[str]:
        sums = ["({a} + {b})", "({a} - {b})", "({a} * {b})", "({a} * {s})"]
        if wanted.kind == "scalar":
            pair = vector(wanted, 2).name
            sums.append(f"dot({pair}({{a}}, {{b}}), {pair}({{s}}, {{k}}))")
        elif wanted.scalar == FLOAT and (square := self.place(matrix(len(wanted.members)), 0)):
            sums += [f"({square} * {{a}})", f"({{a}} * {square})"]
        forms = ["(-{a})", "abs({a})", "floor({a})", "trunc({a})"]
        if self.has_edge_floats:
            return forms + sums * 3 + ["({a} - {a})", "({a} / {T}({n}))", "(({a} + {k}) - {k})"]
        return forms + ["min({a}, {b})", "max({a}, {b})"] + [f"clamp({each}, -999.0, 999.0)" for each in sums * 2]

    def conversion(self, wanted: Type, depth: int) -> str:
        source = wanted.of(self.random.choice(self.scalars))
        text = self.value(source, depth - 1)
        if source.is_float and wanted.is_integer:
            if self.has_edge_floats:
                return f"{wanted.name}({self.test(wanted.of(BOOL), depth)})"
            text = f"{wanted.of(INT).name}({text})"
        elif source.is_integer and wanted.is_float:
            text = f"{text} & {source.name}(63)"
        return f"{wanted.name}({text})"

    def test(self, wanted: Type, depth: int) -> str:
        compared = wanted.of(self.random.choice(self.scalars))
        if wanted.members:
            name = self.random.choice(["lessThan", "greaterThanEqual", "equal", "notEqual"])
            return self.fill(name + "({a}, {b})", compared, depth)
        counters = [each for each in self.variables if each.name.startswith("i")]
        if counters and self.chance(0.25):
            counter, operator = self.random.choice(counters), self.random.choice(COMPARISONS)
            return f"({counter.name} {operator} {counter.type.name}({self.random.randrange(7)}))"
        if self.chance(0.25):
            forms = ["({a} && {b})", "({a} || {b})", "(!{a})", "({a} != {b})"]
            return self.fill(self.random.choice(forms), BOOL, depth)
        if self.chance(0.08):
            return f"{self.random.choice(['any', 'all'])}({self.test(vector(BOOL, self.random.randint(2, 4)), depth)})"
        forms = [f"({{a}} {operator} {{b}})" for operator in COMPARISONS]
        if compared.is_integer:
            forms += ["(({a} & {T}({n})) == {T}(0))", "(({a} & {T}(3)) != {T}(1))"] * 2
        return self.fill(self.random.choice(forms), compared, depth)

    def call(self, callee: Signature, depth: int) -> str | None:
        if self.calls_left <= 0:
            return None
        self.calls_left -= 1
        arguments = [
            self.value(kind, depth) if direction == "in" else self.place(kind, 0, writable=True)
            for direction, kind in callee.parameters
        ]
        return None if None in arguments else f"{callee.name}({', '.join(arguments)})"

    def digest(self, text: str, kind: Type) -> str:
        """A word that depends on all of a value."""
        if kind.members:
            words = [self.digest(text + kind.selector(index), member) for index, member in enumerate(kind.members)]
            return "(" + " + ".join(f"{word} * {2 * index + 3}u" for index, word in enumerate(words)) + ")"
        if kind.is_float and self.has_edge_floats:
            return f"(isnan({text}) ? 1u : floatBitsToUint(float({text})))"
        if kind.is_float:
            return f"uint(int({text}))"
        return f"uint({text} ^ ({text} >> 32))" if kind.width == 64 else f"uint({text})"


def _can_give(part: Type, wanted: Type) -> bool:
    if part.kind == wanted.kind == "vector":
        return part.scalar == wanted.scalar and len(part.members) >= len(wanted.members)
    return part == wanted

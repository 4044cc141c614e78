"""The resources of a generated GPU program, and expressions over them that are defined on any input."""

from random import Random

from generated.gpu_text import Assembly

RELAXED = "RelaxedPrecision"
STAGES = {"GLCompute": 8, "Fragment": 16, "Vertex": 16, "TessellationControl": 4}  # With their invocations.
SUBGROUP_SIZE = 4
KINDS = ["uint", "int", "float"]
NUMBERS = {
    "uint": [0, 1, 2, 3, 7, 31, 32, 99, 255, 70000],
    "int": [0, 1, -1, 5, 99, -40000, 70000],
    "float": [0.0, 1.0, -1.0, 0.5, 2.0, 0.1, 3.0, 1000.5],
}
OPERATIONS = {
    "uint": ["IAdd", "ISub", "IMul", "BitwiseAnd", "BitwiseXor", "BitwiseOr", ".UMin", ".UMax"],
    "int": ["IAdd", "ISub", "IMul", "BitwiseAnd", ".SMin", ".SMax"],
    "float": ["FAdd", "FSub", "FMul", "FMul"],
}
LESS = {"uint": "ULessThan", "int": "SLessThan", "float": "FOrdLessThan"}


class Values(Assembly):
    def __init__(self, random: Random, stage: str) -> None:
        super().__init__()
        self.random = random
        self.stage = stage
        self.relaxes = random.random() < 0.3
        self.precise = "NoContraction" * (random.random() < 0.2)
        self.me = ""  # The number of the invocation.
        self.variables: dict[str, list[str]] = {kind: [] for kind in KINDS}
        self.known: list[tuple[str, str]] = []  # The values that dominate the place in hand, each with its type.

    def chance(self, share: float) -> bool:
        return self.random.random() < share

    def precision(self) -> str:
        return RELAXED * (self.relaxes and self.chance(0.4))

    def built_in(self, name: str, kind: str) -> str:
        return self.value("Load", kind, self.variable(name, "Input", kind, f"BuiltIn {name}"))

    def buffer(self, name: str, binding: int, block: str, *decorations: str, storage: str = "StorageBuffer") -> str:
        return self.variable(name, storage, block, "DescriptorSet 0", f"Binding {binding}", *decorations)

    def setting(self) -> str:
        """A small number that is the same for all invocations."""
        block = self.block_type("Settings", *(("uint", 4 * index, "") for index in range(4)))
        settings = self.variable("settings", "PushConstant", block)
        return self.value("Load", "uint", self.chain("PushConstant", "uint", settings, self.random.randrange(4)))

    def _input(self, kind: str, binding: int, is_uniform: bool) -> str:
        block = self.block_type(f"Inputs_{kind}", (self.array(kind, 0, 4), 0, "NonWritable"))
        index = self.uint(self.random.randrange(6))
        index = index if is_uniform else self.value("IAdd", "uint", self.me, index)
        source = self.buffer(f"inputs_{kind}", binding, block)
        return self.value("Load", kind, self.chain("StorageBuffer", kind, source, 0, index))

    def wild(self, kind: str = "uint", is_uniform: bool = False) -> str:
        """Any bits. As a float, that is often a denormal, or far beyond any integer."""
        if kind == "int" and self.chance(0.7):
            return self._input(kind, 0, is_uniform)
        word = self._input("uint", 0, is_uniform)
        return word if kind == "uint" else self.value("Bitcast", kind, word)

    def small(self, limit: int) -> str:
        """Below a power of two, and different from lane to lane."""
        return self.value("BitwiseAnd", "uint", self.me if self.chance(0.4) else self.wild(), self.uint(limit - 1))

    def number(self, kind: str) -> str:
        return self.constant(kind, self.random.choice(NUMBERS[kind]))

    def remember(self, kind: str, value: str) -> str:
        self.known.append((kind, value))
        return value

    def leaf(self, kind: str) -> str:
        known, draw = [value for own, value in self.known if own == kind], self.random.random()
        if known and draw < 0.35:
            return self.random.choice(known[-4:])
        if self.variables[kind] and draw < 0.6:
            return self.value("Load", kind, self.random.choice(self.variables[kind]))
        if draw < 0.72:
            return self.number(kind)
        if kind == "float":
            return self._input(kind, 1, self.chance(0.2))
        return self.wild(kind, self.chance(0.2))

    def arithmetic(self, operation: str, kind: str, *operands: str) -> str:
        decoration = self.precise if operation in ("FAdd", "FSub", "FMul", "Dot") and self.chance(0.9) else ""
        return self.value(operation, kind, *operands, decoration=decoration or self.precision())

    def expression(self, kind: str, depth: int = 1) -> str:
        if depth == 0 or self.chance(0.3):
            return self.leaf(kind)
        operands = [self.expression(kind, depth - 1), self.expression(kind, depth - 1)]
        if self.chance(0.15):
            return self.arithmetic("Select", kind, self.condition(), *operands)
        return self.remember(kind, self.arithmetic(self.random.choice(OPERATIONS[kind]), kind, *operands))

    def vector(self) -> str:
        return self.value("CompositeConstruct", "vec2", self.leaf("float"), self.leaf("float"))

    def uniform_condition(self) -> str:
        relation = self.random.choice(["IEqual", "UGreaterThan", "ULessThan"])
        return self.value(relation, "bool", self.setting(), self.uint(self.random.randrange(1, 6)))

    def condition(self) -> str:
        if self.chance(0.5):
            return self.value("ULessThan", "bool", self.small(4), self.uint(self.random.randint(1, 3)))
        kind = self.random.choice(KINDS)
        return self.value(LESS[kind], "bool", self.leaf(kind), self.leaf(kind))

    def assign(self, kind: str, value: str) -> None:
        """Half of the time the old value still counts."""
        target = self.random.choice(self.variables[kind])
        if self.chance(0.5):
            value = self.arithmetic(
                "FAdd" if kind == "float" else "IAdd", kind, self.value("Load", kind, target), value
            )
        self.do("OpStore", target, value)

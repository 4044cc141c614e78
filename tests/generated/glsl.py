"""Random compute shaders in GLSL, one statement to a line. Every loop ends, and no two invocations race."""

from collections.abc import Iterator
from contextlib import contextmanager
from random import Random

from generated.glsl_expressions import FLOAT_EDGES, Expressions, Signature, Variable
from generated.glsl_types import BOOL, FLOAT, INT, SCALARS, UINT, Type, array, matrix, vector

HEADER = """#version 460
#extension GL_EXT_control_flow_attributes : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
layout(local_size_x = 4) in;
struct Slot { uint m0[4]; uvec2 m1; uint m2[2]; };
layout(binding = 0) readonly buffer Input { uint src[]; };
layout(binding = 0) readonly buffer Records { Slot records[]; };
layout(binding = 1) buffer Output { uint dst[]; };
layout(binding = 1) buffer Slots { Slot slots[]; };
#define ID gl_LocalInvocationIndex
#define EMIT(at, word) dst[ID * 8u + at] = dst[ID * 8u + at] * 31u + (word)"""
# Each invocation owns eight words of the output, which it reaches through both blocks.
SLOT = Type("Slot", "struct", (array(UINT, 4), vector(UINT, 2), array(UINT, 2)))
BUFFER_PLACES = [
    Variable("slots[ID]", SLOT),
    Variable("records[ID]", SLOT, False),
    Variable("slots[ID].m1", vector(UINT, 2)),
    Variable("slots[ID].m0", array(UINT, 4)),
    Variable("dst[ID * 8u + 4u]", UINT),
]
DEEPEST = 4


def generate_glsl(random: Random, size: int, has_edge_floats: bool) -> str:
    """`size` is about the number of statements."""
    return Shader(random, has_edge_floats).build(size)


class Shader(Expressions):
    def __init__(self, random: Random, has_edge_floats: bool) -> None:
        super().__init__(random, has_edge_floats)
        self.lines = [HEADER]
        self.types: list[Type] = []
        self.names = 0
        self.depth = 0
        self.statements_left = 0
        self.jumps: list[str] = []  # Of `break`, `continue` and `return`, those that are allowed here.
        self.result: Type | None = None
        self.has_barriers = self.chance(0.2)

    def build(self, size: int) -> str:
        self.choose_types()
        self.declare_globals()
        helpers = self.random.choice([0, 1, 1, 2, 2, 3])
        for _ in range(helpers):
            self.helper(size // (helpers + 1))
        self.main(size // (helpers + 1) + 2)
        return "\n".join(self.lines) + "\n"

    def say(self, line: str) -> None:
        self.lines.append("    " * self.depth + line)

    def name(self, prefix: str) -> str:
        self.names += 1
        return f"{prefix}{self.names}"

    @contextmanager
    def braces(self, opening: str, *jumps: str, closing: str = "}") -> Iterator[None]:
        known, allowed = len(self.variables), self.jumps
        self.say(f"{opening} {{".strip())
        self.depth += 1
        self.jumps = [*allowed, *jumps]
        yield
        self.depth -= 1
        self.jumps = allowed
        del self.variables[known:]
        self.say(closing)

    def choose_types(self) -> None:
        """A few types only, so that variables often fit together."""
        numbers = [each for each in SCALARS.values() if each != BOOL]
        self.scalars += self.random.sample([*numbers, INT, INT, UINT, FLOAT, FLOAT], self.random.randint(0, 2))
        self.scalars += [FLOAT] * (2 * self.has_edge_floats)
        self.types = [*self.scalars, UINT] + [BOOL] * self.chance(0.5)
        self.types += [self.random.choice([SLOT, *SLOT.members])] * 2 * self.chance(0.3)
        for _ in range(self.random.randint(0, 3)):
            small = [each for each in self.types if len(list(each.parts())) <= 5]
            kind = self.random.choice(["vector", "vector", "array", "array", "struct", "struct", "matrix"])
            if kind == "array":
                made = array(self.random.choice(small), self.random.randint(1, 4))
            elif kind == "struct":
                made = Type(self.name("S"), kind, tuple(self.random.choices(small, k=self.random.randint(1, 3))))
                members = " ".join(f"{member.name} m{index};" for index, member in enumerate(made.members))
                self.say(f"struct {made.name} {{ {members} }};")
            elif kind == "matrix" and FLOAT in self.scalars:
                made = matrix(self.random.choice([2, 2, 3]))
                self.types.append(made.members[0])
            else:
                made = vector(self.random.choice(self.scalars), self.random.randint(2, 4))
            self.types += [made, made]

    def declare_globals(self) -> None:
        self.variables += self.random.sample(BUFFER_PLACES, self.random.randint(0, 3))
        if self.has_edge_floats:
            self.say(f"const uint edges[] = uint[]({', '.join(f'{bits:#x}u' for bits in FLOAT_EDGES)});")
        if self.has_barriers:
            self.say("shared uint tile[8];")
            self.variables.append(Variable("tile[ID]", UINT))
        if self.chance(0.15):
            self.say("layout(constant_id = 0) const uint special = 3u;")
            self.variables.append(Variable("special", UINT, False))
        for _ in range(self.random.choice([0, 0, 1, 2, 3])):
            kind, is_table = self.random.choice(self.types), self.chance(0.3)
            variable = Variable(self.name("g"), array(kind, 3) if is_table else kind, not is_table)
            self.say(f"{'const ' * is_table}{variable.type.name} {variable.name} = {self.constant(variable.type)};")
            self.variables.append(variable)

    def helper(self, size: int) -> None:
        directions = self.random.choices(["in", "in", "out", "inout", "inout"], k=self.random.randint(0, 3))
        parameters = [
            Variable(self.name("p"), self.random.choice(self.types), self.chance(0.8) or way != "in")
            for way in directions
        ]
        self.result = self.random.choice([*self.types, None])
        signature = Signature(
            self.name("f"), self.result, [(way, each.type) for way, each in zip(directions, parameters)]
        )
        listed = ", ".join(
            f"{'const ' * (not each.is_writable)}{way} {each.type.name} {each.name}"
            for way, each in zip(directions, parameters)
        )
        self.calls_left = 2
        with self.braces(f"{self.result.name if self.result else 'void'} {signature.name}({listed})", "return"):
            self.variables += [each for way, each in zip(directions, parameters) if way != "out"]
            for way, each in zip(directions, parameters):
                if way == "out":
                    self.say(f"{each.name} = {self.value(each.type, 1)};")
                    self.variables.append(each)
            self.body(size)
            self.jump("return")
        self.functions.append(signature)

    def main(self, size: int) -> None:
        self.result, self.calls_left = None, 6
        with self.braces("void main()", *["return"] * (not self.has_barriers)):
            if self.has_barriers:
                self.say("tile[ID] = ID;")
                self.say("tile[ID + 4u] = 1u;")
            needed = [kind for each in self.functions for way, kind in each.parameters if way != "in"]
            for kind in dict.fromkeys([UINT, *needed, self.random.choice(self.types)]):
                self.declare(kind)
            self.body(size)
            for callee in self.functions:
                if not any(f"{callee.name}(" in line and line.startswith(" ") for line in self.lines):
                    self.calls_left = 1
                    self.call_statement(callee)
            for variable in self.variables:
                if variable.name.startswith(("v", "g")) and variable.is_writable and self.chance(0.7):
                    self.emit(variable)
            self.say("dst[64u + ID] = 1u;")

    def body(self, size: int) -> None:
        self.statements_left = size
        while self.statements_left > 0:
            self.statement()
            if self.has_barriers and "return" not in self.jumps and self.chance(0.4):
                self.exchange()

    def exchange(self) -> None:
        with self.braces(self.random.choice(["", "for (int turn = 0; turn < 2; turn++)"])):
            neighbour = self.random.choice(["ID + 1u", "ID + 1u", "(ID + 2u) & 3u", "0"])
            for name in ("seen", "again"):
                self.say("barrier();")
                self.say(f"uint {name} = tile[{neighbour}];")
                self.say("barrier();")
                self.say(f"tile[ID] += {name};")
                self.say(f"EMIT(7u, {name});")

    def block(self, jump_share: float = 0.0) -> None:
        for _ in range(self.random.choice([0, 1, 1, 1, 2, 2, 3]) or (not jump_share)):
            self.statement()
        if self.jumps and self.chance(jump_share):
            self.jump(self.random.choice(self.jumps))

    def statement(self) -> None:
        self.statements_left -= 1
        kinds = [self.assign] * 6 + [self.declare] * 2 + [self.emit, self.rare_statement, self.short_branch]
        kinds += [self.call_statement] * 3 * bool(self.functions)
        if self.depth < DEEPEST and self.statements_left > 0:
            kinds += [self.branch] * 4 + [self.loop] * 4 + [self.switch, self.sweeps]
        self.random.choice(kinds)()

    def declare(self, kind: Type | None = None) -> None:
        variable = Variable(self.name("v"), kind or self.random.choice(self.types))
        kind, name = variable.type, variable.name
        if self.chance(0.15) and (original := self.place(kind, 1)):
            self.say(f"{kind.name} {name} = {original};")
            self.variables.append(Variable(name, kind, self.chance(0.5)))
            return
        if kind.members and self.chance(0.25):
            self.say(f"{kind.name} {name};")
            for index, member in enumerate(kind.members):
                self.say(f"{name}{kind.selector(index)} = {self.value(member, 1)};")
        elif self.chance(0.1):
            self.say(f"{kind.name} {name};")
            for opening in (f"if ({self.value(BOOL, 1)})", "else"):
                with self.braces(opening):
                    self.say(f"{name} = {self.value(kind, 1)};")
        else:
            self.say(f"{kind.name} {name} = {self.value(kind, self.random.randint(0, 2))};")
        self.variables.append(variable)

    def assign(self) -> None:
        _, kind = self.random.choice(list(self.random.choice(self.types).parts())[: self.random.choice([1, 99])])
        if kind.kind == "vector" and self.chance(0.3):
            kind = vector(kind.scalar, 2)
        target = self.place(kind, 1, writable=True)
        if target is None:
            self.declare(kind)
            return
        can_add = kind.is_plain and (kind.is_integer or (kind.is_float and self.has_edge_floats))
        operator = self.random.choice(["", "", "+", "+", "-", "*"]) if can_add else ""
        self.say(f"{target} {operator}= {self.value(kind, self.random.choice([0, 1, 1, 2, 2, 3]))};")

    def emit(self, variable: Variable | None = None) -> None:
        known = self.variables[-4:] or BUFFER_PLACES
        variable = variable or self.random.choice(known)
        path, kind = self.random.choice(list(variable.type.parts())[: self.random.choice([1, 1, 99])])
        self.say(f"EMIT({self.random.randrange(8)}u, {self.digest(self.follow(variable, path, -1), kind)});")

    def rare_statement(self) -> None:
        kind = self.random.choice(self.types)
        first, second = (self.place(kind, -1, writable=True) for _ in range(2))
        if first and self.chance(0.6):
            spare = self.name("t")
            for line in (f"{kind.name} {spare} = {first};", f"{first} = {second};", f"{second} = {spare};"):
                self.say(line)
        elif target := self.place(UINT, 0, writable=True):
            forms = [
                "{} = atomicAdd(dst[ID * 8u + 4u], {});",
                "EMIT(6u, uaddCarry({1}, 0xF0000000u, {0}));",
                "EMIT(5u, {}++ + {});",
            ]
            self.say(self.random.choice(forms).format(target, self.value(UINT, 1)))

    def call_statement(self, callee: Signature | None = None) -> None:
        callee = callee or self.random.choice(self.functions)
        if (call := self.call(callee, 1)) is None:
            return
        if callee.result and self.chance(0.85):
            variable = Variable(self.name("v"), callee.result)
            self.say(f"{variable.type.name} {variable.name} = {call};")
            self.variables.append(variable)
        else:
            self.say(f"{call};")

    def jump(self, word: str) -> None:
        self.say(f"return {self.value(self.result, 2)};" if word == "return" and self.result else f"{word};")

    def branch(self) -> None:
        hint = self.random.choice(["", "", "", "", "[[flatten]] ", "[[branch]] "])
        with self.braces(f"{hint}if ({self.value(BOOL, 2)})"):
            self.block(0.4)
        if self.chance(0.45):
            with self.braces("else"):
                self.block(0.2)

    def short_branch(self) -> None:
        """Cheap enough to become selects."""
        locals_ = [each for each in self.variables if each.name.startswith("v") and each.is_writable]
        with self.braces(f"if ({self.value(BOOL, 1)})"):
            for variable in self.random.sample(locals_, min(2, len(locals_))):
                self.say(f"{variable.name} = {self.constant(variable.type)};")

    def switch(self) -> None:
        labels = [f"case {number}u:" for number in range(4)] + ["default:"]
        with self.braces(f"switch ({self.value(UINT, 1)}{self.random.choice([' & 3u', ' % 5u', ''])})", "break"):
            chosen = self.random.sample(labels, self.random.randint(1, 4))
            for label in chosen:
                self.say(label)
                if label == chosen[-1] or self.chance(0.85):
                    with self.braces(""):
                        self.block(0.3)
                    if label == chosen[-1] or self.chance(0.6):
                        self.say("break;")

    def loop(self) -> None:
        kind = self.random.choice([UINT, INT, *[each for each in self.scalars if each.is_integer]])
        counter = Variable(self.name("i"), kind, False)
        start, test, step = self.counting(counter)
        hint = self.random.choice(["", "", "[[unroll]] ", "[[unroll]] ", "[[dont_unroll]] "])
        form = self.random.choice(["for", "for", "for", "outer", "do", "endless"])
        declaration = f"{kind.name} {counter.name} = {start};"
        if form != "for":
            self.say(declaration)
            self.variables.append(counter)
        opening = {
            "for": f"for ({declaration} {test}; {step})",
            "outer": f"for (; {test}; {step})",
            "do": "do",
            "endless": "while (true)",
        }[form]
        closing = f"}} while ({step}, {test});" if form == "do" else "}"
        if form == "do" and "!=" in test:
            closing = "} while (false);"
        with self.braces(hint + opening, "break", "continue", closing=closing):
            self.variables.append(counter)
            if form == "endless":
                self.say(f"if (!({test})) break;")
                self.say(f"{step};")
            self.block(0.1)
            self.block()

    def sweeps(self) -> None:
        """Like loops in a row over arrays, which tempt the passes that fuse, split and reorder."""
        arrays = [Variable(self.name("v"), array(UINT, 4)) for _ in range(2)]
        for each in arrays:
            self.say(f"{each.type.name} {each.name} = {self.value(each.type, 1)};")
        self.variables += arrays
        names = [each.name for each in arrays] + ["slots[ID].m0"]
        for _ in range(2):
            with self.braces("for (int i = 1; i < 3; i++)"):
                for _ in range(self.random.randint(1, 2)):
                    target, source = (
                        f"{self.random.choice(names)}[{self.random.choice(['i', 'i', 'i - 1', 'i + 1', '3 - i', '2'])}]"
                        for _ in range(2)
                    )
                    self.say(f"{target} = {source} * 3u + {self.value(UINT, 0)};")

    def counting(self, counter: Variable) -> tuple[str, str, str]:
        """The start, the test and the step of a loop of at most four trips."""
        name, cast = counter.name, counter.type.name
        first, trips, stride = (
            self.random.choice([0, 0, 1, 5]),
            self.random.choice([0, 1, 2, 2, 3, 3, 4]),
            self.random.choice([1, 1, 2]),
        )
        if self.chance(0.1):
            return (
                f"{cast}({1 << trips})",
                f"{name} > {cast}(1)",
                f"{name} {self.random.choice(['>>= 1', f'/= {cast}(2)'])}",
            )
        if self.chance(0.05):
            return f"{cast}({-trips})", f"{name} != {cast}(1)", f"{name}++"
        last = f"{cast}({first + trips * stride})"
        if self.chance(0.15):
            return (
                f"{cast}({first + 3 + trips * stride})",
                f"{name} > {cast}({first + 3})",
                f"{name} -= {cast}({stride})",
            )
        test = f"{name} {self.random.choice(['<', '<', '<=', '!='])} {last}"
        if self.chance(0.3):
            test = f"{name} < {cast}({first}u + ({self.value(UINT, 1)} & 3u))"
        elif self.chance(0.15):
            test += f" && {self.value(BOOL, 1)}"
        return f"{cast}({first})", test, f"{name} += {cast}({stride})"

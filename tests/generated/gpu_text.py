"""Assembly for a small shader, written as a front end would: variables, loads, stores and structured control flow."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import count

# All that a program may refer to. Only what it does refer to is written, which keeps it cheap to judge.
TYPES = {
    "void": "OpTypeVoid", "bool": "OpTypeBool", "uint": "OpTypeInt 32 0", "int": "OpTypeInt 32 1",
    "float": "OpTypeFloat 32", "half": "OpTypeFloat 16", "vec2": "OpTypeVector %float 2",
    "vec4": "OpTypeVector %float 4", "uvec4": "OpTypeVector %uint 4", "action": "OpTypeFunction %void",
    "image": "OpTypeImage %float 2D 0 0 0 1 Unknown", "map": "OpTypeSampledImage %image",
}  # fmt: skip


class Assembly:
    def __init__(self) -> None:
        self.capabilities = {"Shader": None}
        self.extensions: dict[str, None] = {}
        self.modes: list[str] = []
        self.decorations: list[str] = []
        self.globals: dict[str, str] = {}
        self.interface: list[str] = []
        self.functions: list[str] = []
        self.locals: list[str] = []
        self.body: list[str] = []
        self.block = ""
        self._numbers = count()

    def need(self, capabilities: str, extension: str = "") -> None:
        self.capabilities |= dict.fromkeys(capabilities.split())
        self.extensions |= dict.fromkeys(extension.split())

    def fresh(self, prefix: str = "t") -> str:
        return f"%{prefix}{next(self._numbers)}"

    def decorate(self, target: str, *decorations: str, member: int | None = None) -> str:
        head = f"OpDecorate {target}" if member is None else f"OpMemberDecorate {target} {member}"
        self.decorations += [f"{head} {each}" for each in decorations if each]
        return target

    def declare(self, name: str, definition: str, *decorations: str) -> str:
        if f"%{name}" not in self.globals:
            for word in definition.split():
                if word[1:] in TYPES and word[0] == "%":
                    self.type(word[1:])
            self.globals[self.decorate(f"%{name}", *decorations)] = definition
        return f"%{name}"

    def type(self, name: str) -> str:
        return self.declare(name, TYPES[name]) if name in TYPES else f"%{name}"

    def constant(self, kind: str, value: float | str) -> str:
        name = f"{kind}_{value}".replace("-", "m").replace(".", "_").replace("+", "")
        return self.declare(name, f"OpConstant %{kind} {value}")

    def uint(self, value: int) -> str:
        return self.constant("uint", value)

    def array(self, element: str, length: int, stride: int = 0) -> str:
        """A length of 0 makes a runtime array. Returns the name of the type."""
        definition = f"OpTypeArray %{element} {self.uint(length)}" if length else f"OpTypeRuntimeArray %{element}"
        return self.declare(f"{element}_{length}_{stride}", definition, f"ArrayStride {stride}" * bool(stride))[1:]

    def pointer(self, storage: str, pointee: str) -> str:
        return self.declare(f"{storage}_{pointee}", f"OpTypePointer {storage} %{pointee}")[1:]

    def variable(self, name: str, storage: str, pointee: str, *decorations: str, initial: str = "") -> str:
        if f"%{name}" not in self.globals:
            self.interface.append(f"%{name}")
        return self.declare(name, f"OpVariable %{self.pointer(storage, pointee)} {storage} {initial}", *decorations)

    def block_type(self, name: str, *members: tuple[str, int, str]) -> str:
        """Each member is a type, an offset and a decoration."""
        if f"%{name}" not in self.globals:
            self.declare(name, f"OpTypeStruct {' '.join(f'%{kind}' for kind, _, _ in members)}", "Block")
            for index, (_, offset, decoration) in enumerate(members):
                self.decorate(f"%{name}", f"Offset {offset}", decoration, member=index)
        return name

    def local(self, pointee: str, decoration: str = "") -> str:
        name = self.decorate(self.fresh("v"), decoration)
        self.locals.append(f"{name} = OpVariable %{self.pointer('Function', pointee)} Function")
        return name

    def do(self, *words: str) -> None:
        self.body.append(" ".join(words))

    def value(self, operation: str, kind: str, *operands: str, decoration: str = "") -> str:
        """An operation that starts with a dot is one of GLSL.std.450."""
        name, result = self.decorate(self.fresh(), decoration), self.type(kind)
        head = f"OpExtInst {result} %std {operation[1:]}" if operation[0] == "." else f"Op{operation} {result}"
        self.do(name, "=", head, *operands)
        return name

    def chain(self, storage: str, pointee: str, base: str, *indices: str | int, decoration: str = "") -> str:
        operands = [index if isinstance(index, str) else self.uint(index) for index in indices]
        return self.value("AccessChain", self.pointer(storage, pointee), base, *operands, decoration=decoration)

    def start(self, label: str) -> None:
        self.do(label, "= OpLabel")
        self.block = label

    def jump(self, label: str) -> None:
        if self.block:
            self.do("OpBranch", label)
        self.block = ""

    def choose(self, condition: str, then: Callable[[], object], otherwise: Callable[[], object] | None = None) -> None:
        first, second, merge = (self.fresh("b") for _ in range(3))
        self.do("OpSelectionMerge", merge, "None")
        self.do("OpBranchConditional", condition, first, second if otherwise else merge)
        for label, arm in ((first, then), (second, otherwise)):
            if arm:
                self.start(label)
                arm()
                self.jump(merge)
        self.start(merge)

    def both(self, first: str, second: Callable[[], str]) -> str:
        """`first && second`."""
        before, inner = self.block, []
        self.choose(first, lambda: inner.extend([second(), self.block]))
        return self.value("Phi", "bool", first, before, *inner)

    @contextmanager
    def loop(self, rounds: str = "", control: str = "None") -> Iterator[tuple[str, str, str]]:
        """Gives the counter, and where `break` and `continue` lead. Without `rounds`, only `break` ends it."""
        counter = self.local("uint")
        header, test, body, latch, merge = (self.fresh("b") for _ in range(5))
        self.do("OpStore", counter, self.uint(0))
        self.jump(header)
        self.start(header)
        self.do("OpLoopMerge", merge, latch, control)
        self.jump(test)
        self.start(test)
        turn = self.value("Load", "uint", counter)
        if rounds:
            self.do("OpBranchConditional", self.value("ULessThan", "bool", turn, rounds), body, merge)
            self.start(body)
        yield turn, merge, latch
        self.jump(latch)
        self.start(latch)
        self.do("OpStore", counter, self.value("IAdd", "uint", self.value("Load", "uint", counter), self.uint(1)))
        self.jump(header)
        self.start(merge)

    @contextmanager
    def function(self, name: str, result: str, *parameters: str) -> Iterator[list[str]]:
        """May stand in the middle of another function."""
        outer = self.locals, self.body, self.block
        kinds = " ".join(map(self.type, (result, *parameters)))
        signature = self.declare("_".join(("function", result, *parameters)), f"OpTypeFunction {kinds}")
        names = [self.fresh("p") for _ in parameters]
        entry = self.fresh("b")
        self.locals, self.body, self.block = [], [], entry
        yield names
        self.functions += [
            f"{name} = OpFunction %{result} None {signature}",
            *(f"{each} = OpFunctionParameter %{kind}" for each, kind in zip(names, parameters)),
            f"{entry} = OpLabel",
            *self.locals,
            *self.body,
            "OpFunctionEnd",
        ]
        self.locals, self.body, self.block = outer

    def text(self, model: str) -> str:
        lines = [
            "; Version: 1.5",
            *(f"OpCapability {each}" for each in self.capabilities),
            *(f'OpExtension "{each}"' for each in self.extensions),
            '%std = OpExtInstImport "GLSL.std.450"',
            "OpMemoryModel Logical GLSL450",
            f'OpEntryPoint {model} %main "main" {" ".join(self.interface)}',
            *self.modes,
            *self.decorations,
            *(f"{name} = {definition}" for name, definition in self.globals.items()),
            *self.functions,
        ]
        return "\n".join(lines) + "\n"

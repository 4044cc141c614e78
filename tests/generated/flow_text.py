"""Spells random control flow as SPIR-V assembly. Each variable lives in memory or in phis."""

import re
from itertools import count
from random import Random

from generated.flow import COUNTERS, VARIABLES, Block, Expression, Flow

TESTS = ("IEqual", "INotEqual", "ULessThan", "SLessThan", "UGreaterThanEqual")
COMPUTE = """OpEntryPoint GLCompute %main "main" %index
OpExecutionMode %main LocalSize 4 1 1
{strings}
OpDecorate %index BuiltIn LocalInvocationIndex"""
FRAGMENT = """OpEntryPoint Fragment %main "main" %index
OpExecutionMode %main OriginUpperLeft
{strings}
OpDecorate %index Flat
OpDecorate %index Location 0"""
DECLARATIONS = """OpDecorate %words ArrayStride 4
OpDecorate %block Block
OpMemberDecorate %block 0 Offset 0
OpDecorate %src DescriptorSet 0
OpDecorate %src Binding 0
OpDecorate %dst DescriptorSet 0
OpDecorate %dst Binding 1
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%words = OpTypeRuntimeArray %uint
%block = OpTypeStruct %words
%to_block = OpTypePointer StorageBuffer %block
%to_word = OpTypePointer StorageBuffer %uint
%to_input = OpTypePointer Input %uint
%to_local = OpTypePointer Function %uint
%action = OpTypeFunction %void
%helper = OpTypeFunction %uint %uint %to_local
%true = OpConstantTrue %bool
%false = OpConstantFalse %bool
%src = OpVariable %to_block StorageBuffer
%dst = OpVariable %to_block StorageBuffer
%index = OpVariable %to_input Input"""
DEBUG = "OpExtInst %void %debug Debug"
DEBUG_DECLARATIONS = f"""%source = {DEBUG}Source %file
%unit = {DEBUG}CompilationUnit %u1 %u4 %source %u2
%shown_uint = {DEBUG}TypeBasic %name_uint %u32 %u6 %u0
%signature = {DEBUG}TypeFunction %u3 %void
%plain = {DEBUG}Expression"""


def generate_flow(random: Random, size: int, is_fragment: bool) -> str:
    """`size` is about the number of constructs. Only a fragment shader can kill."""
    return ModuleText(random).build(size, is_fragment)


class ModuleText:
    def __init__(self, random: Random) -> None:
        self.random = random
        self.ids = count()
        self.line_numbers = count(1)
        self.has_variables = random.random() < 0.8  # Otherwise there is only OpLine.
        self.metadata: list[str] = []

    def build(self, size: int, is_fragment: bool) -> str:
        names = [f"f{number}" for number in range(self.random.choice([0, 1, 1, 2]))] + ["main"]
        code = []
        for number, name in enumerate(names):
            code += FunctionText(self, name, Flow(self.random, size // len(names) + 1, number, is_fragment)).build()
        lines = ["OpCapability Shader"]
        strings = ['%file = OpString "flow"']
        if self.has_variables:
            lines += [
                'OpExtension "SPV_KHR_non_semantic_info"',
                '%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"',
            ]
            strings += [f'%name_{name} = OpString "{name}"' for name in ["uint", *names, *VARIABLES, *COUNTERS]]
            code = [DEBUG_DECLARATIONS, *self.metadata, *code]
        lines += [
            "OpMemoryModel Logical GLSL450",
            (FRAGMENT if is_fragment else COMPUTE).format(strings="\n".join(strings)),
        ]
        numbers = sorted({int(number) for number in re.findall(r"%u(\d+)", "\n".join(code))})
        return "\n".join(
            [*lines, DECLARATIONS, *[f"%u{each} = OpConstant %uint {each}" for each in numbers], *code, ""]
        )


class FunctionText:
    def __init__(self, module: ModuleText, name: str, flow: Flow) -> None:
        self.module, self.name, self.blocks = module, name, flow.blocks
        self.random = module.random
        share = self.random.choice([0.0, 0.5, 1.0])
        self.in_phis = [each for each in VARIABLES + COUNTERS if self.random.random() < share]
        self.labels = {block: f"%{name}_{number}" for number, block in enumerate(self.blocks)}
        self.lines: list[str] = []
        self.values: dict[str, str] = {}

    def build(self) -> list[str]:
        bodies, at_end = {}, {}
        for block in self.blocks:
            self.lines = bodies[block] = []
            self.values = at_end[block] = {each: f"{self.labels[block]}_{each}" for each in self.in_phis}
            self.open_block(block)
            for statement in block.statements:
                self.statement(*statement)
            self.close_block(block)
        phis = {
            f"{self.labels[block]}_{each}": {
                self.labels[source]: at_end[source][each] for source in self.blocks if block in source.successors
            }
            for block in self.blocks[1:]
            for each in self.in_phis
        }
        aliases = _needless_phis(phis, kept_share=self.random.choice([0.0, 0.0, 0.2]), random=self.random)
        text = ["%main = OpFunction %void None %action"] if self.name == "main" else self.helper_heading()
        for block in self.blocks:
            text.append(f"{self.labels[block]} = OpLabel")
            for phi in (f"{self.labels[block]}_{each}" for each in self.in_phis):
                if phi in phis and phi not in aliases:
                    text.append(
                        f"{phi} = OpPhi %uint " + " ".join(f"{value} {label}" for label, value in phis[phi].items())
                    )
            text += bodies[block]
        return [re.sub(r"%\w+", lambda found: _resolve(aliases, found[0]), line) for line in [*text, "OpFunctionEnd"]]

    def helper_heading(self) -> list[str]:
        control = self.random.choice(["None"] * 7 + ["DontInline"])
        return [
            f"%{self.name} = OpFunction %uint {control} %helper",
            f"%{self.name}_given = OpFunctionParameter %uint",
            f"%{self.name}_b = OpFunctionParameter %to_local",
        ]

    def add(self, text: str) -> str:
        result = f"%t{next(self.module.ids)}"
        self.lines.append(f"{result} = Op{text}")
        return result

    def debug(self, text: str) -> None:
        if self.module.has_variables:
            self.add(DEBUG[2:] + text)

    def new_line(self) -> None:
        number = next(self.module.line_numbers)
        self.debug(f"Line %source %u{number} %u{number} %u0 %u0")
        if not self.module.has_variables:
            self.lines.append(f"OpLine %file {number} 0")

    def open_block(self, block: Block) -> None:
        if block is self.blocks[0]:
            self.open_function()
            return
        self.debug(f"Scope %{self.name}_scope")
        for each, value in self.values.items():
            self.debug(f"Value %{self.name}_shown_{each} {value} %plain")

    def open_function(self) -> None:
        name, is_main = self.name, self.name == "main"
        in_memory = [each for each in VARIABLES + COUNTERS if each not in self.in_phis]
        self.module.metadata.append(
            f"%{name}_scope = {DEBUG}Function %name_{name} %signature %source %u1 %u0 %unit %name_{name} %u3 %u1"
        )
        self.module.metadata += [
            f"%{name}_shown_{each} = {DEBUG}LocalVariable %name_{each} %shown_uint %source %u1 %u0 %{name}_scope %u4"
            for each in VARIABLES + COUNTERS
        ]
        for each in [*in_memory, "argument"]:
            if is_main or each != "b":
                initializer = " %u0" * (each in COUNTERS)
                self.lines.append(f"%{name}_{each} = OpVariable %to_local Function{initializer}")
        self.debug(f"Scope %{name}_scope")
        self.debug(f"FunctionDefinition %{name}_scope %{name}")
        self.new_line()
        for each in in_memory:
            self.debug(f"Declare %{name}_shown_{each} %{name}_{each} %plain")
        index = self.add("Load %uint %index")
        self.lines += [
            f"%{name}_{way} = OpAccessChain %to_word %{buffer} %u0 {index}"
            for way, buffer in (("in", "src"), ("out", "dst"))
        ]
        self.assign("a", self.value("input") if is_main else f"%{name}_given")
        self.assign("b", index if is_main else self.add(f"Load %uint %{name}_b"))
        for each in ["c", *[each for each in COUNTERS if each in self.in_phis]]:
            self.assign(each, "%u0")
        if is_main:
            self.statement("emit", 1)

    def value(self, expression: Expression) -> str:
        if isinstance(expression, int):
            return f"%u{expression}"
        if isinstance(expression, tuple):
            operation, *operands = expression
            return self.add(
                f"{operation} {'%bool' if operation in TESTS else '%uint'} {' '.join(map(self.value, operands))}"
            )
        if expression in ("true", "false"):
            return f"%{expression}"
        return self.values.get(expression) or self.add(f"Load %uint %{self.name}_{expression.removesuffix('put')}")

    def assign(self, variable: str, value: str) -> None:
        if variable in self.values:
            self.values[variable] = value
            self.debug(f"Value %{self.name}_shown_{variable} {value} %plain")
        else:
            self.lines.append(f"OpStore %{self.name}_{variable} {value}")

    def statement(self, kind: str, *operands: Expression) -> None:
        self.new_line()
        if kind == "set":
            self.assign(operands[0], self.value(operands[1]))
        elif kind == "swap":
            for variable, value in zip(operands, [self.value(each) for each in reversed(operands)]):
                self.assign(variable, value)
        elif kind == "emit":
            self.lines.append(f"OpStore %{self.name}_out {self.value(('IAdd', ('IMul', 'out', 31), operands[0]))}")
        else:
            self.call(*operands)

    def call(self, target: str, callee: int, argument: Expression, passed: str) -> None:
        is_copied = passed in self.values
        pointer = f"%{self.name}_{'argument' if is_copied else passed}"
        if is_copied:
            self.lines.append(f"OpStore {pointer} {self.values[passed]}")
        self.assign(target, self.add(f"FunctionCall %uint %f{callee} {self.value(argument)} {pointer}"))
        if is_copied:
            self.assign(passed, self.value("argument"))

    def close_block(self, block: Block) -> None:
        if block.tested is not None or self.random.random() < 0.5:
            self.new_line()
        operands = [] if block.tested is None else [self.value(block.tested)]
        ending = block.ending
        if ending == "Return":
            ending, operands = ("Return", []) if self.name == "main" else ("ReturnValue", operands)
        for number, successor in enumerate(block.successors):
            operands += [str(number - 1)] * (ending == "Switch" and number > 0) + [self.labels[successor]]
        if block.continue_target:
            self.lines.append(
                f"OpLoopMerge {self.labels[block.merge]} {self.labels[block.continue_target]} {block.control}"
            )
        elif block.merge:
            self.lines.append(f"OpSelectionMerge {self.labels[block.merge]} None")
        self.lines.append(" ".join([f"Op{ending}", *operands]))


def _resolve(aliases: dict[str, str], name: str) -> str:
    while name in aliases:
        name = aliases[name]
    return name


def _needless_phis(phis: dict[str, dict[str, str]], kept_share: float, random: Random) -> dict[str, str]:
    """What stands for each phi that merges one value, or none."""
    aliases: dict[str, str] = {}
    candidates = [phi for phi, sources in phis.items() if not sources or random.random() >= kept_share]
    for phi in candidates * 3:
        values = {_resolve(aliases, value) for value in phis[phi].values()} - {phi}
        if phi not in aliases and len(values) <= 1:
            aliases[phi] = values.pop() if values else "%u0"
    return aliases

"""Modules that are huge or deep in one respect, as assembly. Each function takes the size of that respect."""

from collections.abc import Callable


def shader(body: str, declarations: str = "", functions: str = "", variables: str = "") -> str:
    """`body` reads %x and %flag, and leaves its result in %out."""
    return f"""
OpCapability Shader
OpExtension "SPV_KHR_non_semantic_info"
%debug = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %in %out
OpExecutionMode %main OriginUpperLeft
%name = OpString "name"
OpDecorate %in Flat
OpDecorate %in Location 0
OpDecorate %out Location 0
%void = OpTypeVoid
%bool = OpTypeBool
%uint = OpTypeInt 32 0
%action = OpTypeFunction %void
%mapping = OpTypeFunction %uint %uint
%input = OpTypePointer Input %uint
%output = OpTypePointer Output %uint
%pointer = OpTypePointer Function %uint
%in = OpVariable %input Input
%out = OpVariable %output Output
{repeat("%c{n} = OpConstant %uint {n}", 33, 0)}
{declarations}
%main = OpFunction %void None %action
%entry = OpLabel
{variables}
%x = OpLoad %uint %in
%flag = OpULessThan %bool %x %c7
{body}
OpReturn
OpFunctionEnd
{functions}
"""


def repeat(lines: str, count: int, first: int = 1, step: int = 1) -> str:
    """The lines with {n} counting from `first`, and {m} one less. A step of -1 gives the same in reverse."""
    return "\n".join(lines.format(n=n, m=n - 1) for n in range(first, first + count)[::step])


def with_local(types: str, shown_types: str, depth: int, body: str) -> str:
    """%local has the type %t<depth> and debug info, and is copied whole to %copy after `body`."""
    declarations = f"""
{types.replace("%t0", "%uint")}
%local_pointer = OpTypePointer Function %t{depth}
%null = OpConstantNull %t{depth}
%source = OpExtInst %void %debug DebugSource %name
%unit = OpExtInst %void %debug DebugCompilationUnit %c1 %c1 %source %c1
%shown0 = OpExtInst %void %debug DebugTypeBasic %name %c32 %c6 %c0
{shown_types}
%shown_action = OpExtInst %void %debug DebugTypeFunction %c0 %void
%scope = OpExtInst %void %debug DebugFunction %name %shown_action %source %c1 %c1 %unit %name %c0 %c1
%shown_local = OpExtInst %void %debug DebugLocalVariable %name %shown{depth} %source %c2 %c1 %scope %c0
%shown_copy = OpExtInst %void %debug DebugLocalVariable %name %shown{depth} %source %c3 %c1 %scope %c0
%plain = OpExtInst %void %debug DebugExpression"""
    variables = """
%local = OpVariable %local_pointer Function
%copy = OpVariable %local_pointer Function
%d1 = OpExtInst %void %debug DebugFunctionDefinition %scope %main
%d2 = OpExtInst %void %debug DebugScope %scope
%d3 = OpExtInst %void %debug DebugLine %source %c2 %c2 %c0 %c0
%d4 = OpExtInst %void %debug DebugDeclare %shown_local %local %plain
%d5 = OpExtInst %void %debug DebugDeclare %shown_copy %copy %plain"""
    return shader(body, declarations, "", variables)


def copy_whole(path: str) -> str:
    """Clears %local, sets one member on one side of a branch, copies the whole, and reads the member back."""
    return f"""
OpStore %local %null
OpSelectionMerge %after None
OpBranchConditional %flag %then %after
%then = OpLabel
%member = OpAccessChain %pointer %local {path}
OpStore %member %x
OpBranch %after
%after = OpLabel
%whole = OpLoad {{type}} %local
OpStore %copy %whole
%copied = OpAccessChain %pointer %copy {path}
%result = OpLoad %uint %copied
OpStore %out %result"""


def set_member(path: str) -> str:
    return f"""
%member = OpAccessChain %pointer %local {path}
OpStore %member %x
%y = OpLoad %uint %member
OpStore %out %y"""


def arrays(length: int, depth: int, body: Callable[[str], str]) -> str:
    types = f"%length = OpConstant %uint {length}\n" + repeat("%t{n} = OpTypeArray %t{m} %length", depth)
    shown = repeat("%shown{n} = OpExtInst %void %debug DebugTypeArray %shown{m} %length", depth)
    return with_local(types, shown, depth, body("%c0 " * min(depth, 255)).format(type=f"%t{depth}"))


def structs(width: int, depth: int, body: Callable[[str], str]) -> str:
    shown = """
%field{n} = OpExtInst %void %debug DebugTypeMember %name %shown{m} %source %c1 %c1 %c0 %c0 %c0
%shown{n} = OpExtInst %void %debug DebugTypeComposite %name %c1 %source %c1 %c1 %unit %name %c0 %c0"""
    types = repeat("%t{n} = OpTypeStruct" + " %t{m}" * width, depth)
    code = body("%c0 " * depth).format(type=f"%t{depth}")
    return with_local(types, repeat(shown + " %field{n}" * width, depth), depth, code)


def initialized_structs(depth: int) -> str:
    return structs(2, depth, set_member).replace("%local_pointer Function", "%local_pointer Function %null")


def multiplying_values(depth: int) -> str:
    """Only the debugger wants this value, each of whose levels holds the one before eight times."""
    levels = repeat("%v{n} = OpCompositeConstruct %t{n}" + " %v{m}" * 8, depth)
    return arrays(
        8, depth, lambda _: f"%v0 = OpCopyObject %uint %x\n{levels}\nOpStore %local %v{depth}\nOpStore %out %x"
    )


def nested_constants(depth: int) -> str:
    levels = "%t{n} = OpTypeArray %t{m} %c1\n%k{n} = OpConstantComposite %t{n} %k{m}"
    declarations = "%t0 = OpTypeArray %uint %c1\n%k0 = OpConstantComposite %t0 %c5\n" + repeat(levels, depth - 1)
    declarations += (
        f"\n%private = OpTypePointer Private %t{depth - 1}\n%table = OpVariable %private Private %k{depth - 1}"
    )
    steps = repeat("%v{m} = OpCompositeExtract %t{m} %v{n} 0", depth - 1, step=-1)
    body = f"%v{depth - 1} = OpLoad %t{depth - 1} %table\n{steps}\n%y = OpCompositeExtract %uint %v0 0\nOpStore %out %y"
    return shader(body, declarations)


def specialization_chain(length: int) -> str:
    chain = "%s0 = OpSpecConstant %uint 1\n" + repeat("%s{n} = OpSpecConstantOp %uint IAdd %s{m} %s{m}", length)
    return shader(f"OpStore %out %s{length}", chain)


def expression(depth: int) -> str:
    """Each level uses the one before twice, so whatever walks it as a tree never ends."""
    level = "%a{n} = OpShiftRightLogical %uint %v{m} %c1\n%b{n} = OpIAdd %uint %v{m} %c3\n"
    level += "%v{n} = OpBitwiseXor %uint %a{n} %b{n}"
    return shader(f"%v0 = OpCopyObject %uint %x\n{repeat(level, depth)}\nOpStore %out %v{depth}")


def calls(depth: int, level: str, last: str = "%r0 = OpIMul %uint %p0 %p0") -> str:
    """%f<n> makes %r<n> from %p<n> with the lines of `level`."""
    start = "%f{n} = OpFunction %uint None %mapping\n%p{n} = OpFunctionParameter %uint\n%e{n} = OpLabel\n"
    end = "\nOpReturnValue %r{n}\nOpFunctionEnd\n"
    functions = repeat(start + last + end, 1, 0) + repeat(start + level + end, depth - 1)
    return shader(f"%y = OpFunctionCall %uint %f{depth - 1} %x\nOpStore %out %y", "", functions)


def call_chain(depth: int) -> str:
    return calls(depth, "%a{n} = OpFunctionCall %uint %f{m} %p{n}\n%r{n} = OpIMul %uint %a{n} %p{n}")


def doubling_calls(depth: int) -> str:
    return calls(depth, "%a{n} = OpFunctionCall %uint %f{m} %p{n}\n%r{n} = OpFunctionCall %uint %f{m} %a{n}")


def recursion(depth: int) -> str:
    level = "%r{n} = OpFunctionCall %uint %f{m} %p{n}"
    return calls(depth, level, f"%r0 = OpFunctionCall %uint %f{depth - 1} %p0")


def guarded_calls(depth: int) -> str:
    """Each call is under a condition, beside an early return, so that inlining nests them."""
    level = """%q{n} = OpULessThan %bool %p{n} %c9
OpSelectionMerge %m{n} None
OpBranchConditional %q{n} %t{n} %m{n}
%t{n} = OpLabel
OpStore %out %p{n}
%b{n} = OpIMul %uint %p{n} %p{n}
%a{n} = OpFunctionCall %uint %f{m} %b{n}
OpReturnValue %a{n}
%m{n} = OpLabel
%r{n} = OpIAdd %uint %p{n} %c1"""
    return calls(depth, level)


def nested_ifs(depth: int, innermost: str = "") -> str:
    opening = """%v{n} = OpIMul %uint %v{m} %x
%q{n} = OpULessThan %bool %v{n} %c9
OpSelectionMerge %m{n} None
OpBranchConditional %q{n} %t{n} %m{n}
%t{n} = OpLabel
OpStore %out %v{n}"""
    closing = repeat("OpBranch %m{n}\n%m{n} = OpLabel", depth, step=-1)
    return shader(f"%v0 = OpCopyObject %uint %x\n{repeat(opening, depth)}\n{innermost}\n{closing}")


def nested_loops(depth: int, limit: str = "%x", control: str = "None", declarations: str = "") -> str:
    opening = f"""OpStore %i{{n}} %c0
OpBranch %h{{n}}
%h{{n}} = OpLabel
%v{{n}} = OpLoad %uint %i{{n}}
%q{{n}} = OpULessThan %bool %v{{n}} {limit}
OpLoopMerge %m{{n}} %k{{n}} {control}
OpBranchConditional %q{{n}} %b{{n}} %m{{n}}
%b{{n}} = OpLabel"""
    closing = """OpBranch %k{n}
%k{n} = OpLabel
%w{n} = OpIAdd %uint %v{n} %c1
OpStore %i{n} %w{n}
OpBranch %h{n}
%m{n} = OpLabel"""
    work = (
        "%old = OpLoad %uint %out\n%square = OpIMul %uint %old %old\n%new = OpIAdd %uint %square %x\nOpStore %out %new"
    )
    body = f"{repeat(opening, depth)}\n{work}\n{repeat(closing, depth, step=-1)}"
    return shader(body, declarations, "", repeat("%i{n} = OpVariable %pointer Function", depth))


def loop_with_break(trips: int) -> str:
    text = nested_loops(1, "%trips", "Unroll", f"%trips = OpConstant %uint {trips}")
    text = text.replace("OpBranch %k1", "%done = OpIEqual %bool %new %c9\nOpBranchConditional %done %m1 %k1")
    return text.replace("%m1 = OpLabel", "%m1 = OpLabel\nOpStore %out %v1")


def switch(cases: int) -> str:
    arms = repeat("%t{n} = OpLabel\n%v{n} = OpIMul %uint %x %k{n}\nOpStore %local %v{n}\nOpBranch %end", cases)
    body = f"OpSelectionMerge %end None\nOpSwitch %x %end {repeat('{n} %t{n}', cases)}\n{arms}\n%end = OpLabel"
    constants = repeat("%k{n} = OpConstant %uint {n}00", cases)
    local = "%local = OpVariable %pointer Function %c0"
    return shader(f"{body}\n%y = OpLoad %uint %local\nOpStore %out %y", constants, "", local)


def inlined_scopes(depth: int) -> str:
    """A chain of lexical blocks, and one of inlined calls."""
    first = """%block0 = OpExtInst %void %debug DebugLexicalBlock %source %c1 %c1 %scope
%site0 = OpExtInst %void %debug DebugInlinedAt %c1 %scope
"""
    level = """%block{n} = OpExtInst %void %debug DebugLexicalBlock %source %c1 %c1 %block{m}
%site{n} = OpExtInst %void %debug DebugInlinedAt %c1 %block{n} %site{m}"""
    body = f"%inner = OpExtInst %void %debug DebugScope %block{depth} %site{depth}\n{set_member('%c0')}"
    text = arrays(2, 1, lambda _: body)
    return text.replace("%plain = ", f"{first}{repeat(level, depth)}\n%plain = ")


# Valid modules, each with a size at or near the most that SPIR-V or pellucid allows.
EXTREMES: dict[str, tuple[Callable[[int], str], int]] = {
    "long array": (lambda length: arrays(length, 1, set_member), 2_000_000_000),
    "long array, copied": (lambda length: arrays(length, 1, copy_whole), 2_000_000_000),
    "wide nested arrays": (lambda depth: arrays(100_000, depth, set_member), 255),
    "doubling arrays, copied": (lambda depth: arrays(2, depth, copy_whole), 255),
    "nested structs, copied": (lambda depth: structs(1, depth, copy_whole), 255),
    "doubling structs": (lambda depth: structs(2, depth, set_member), 255),
    "doubling structs, copied": (lambda depth: structs(2, depth, copy_whole), 255),
    "doubling structs, initialized": (initialized_structs, 255),
    "multiplying values": (multiplying_values, 255),
    "wide struct, copied": (lambda width: structs(width, 1, copy_whole), 16_383),
    "nested constants": (nested_constants, 1023),
    "specialization chain": (specialization_chain, 50_000),
    "expression": (expression, 30_000),
    "inlined scopes": (inlined_scopes, 30_000),
    "call chain": (call_chain, 10_000),
    "guarded calls": (guarded_calls, 2000),
    "doubling calls": (doubling_calls, 40),
    "recursion": (recursion, 3),
    "nested ifs": (nested_ifs, 1023),
    "nested loops": (nested_loops, 1023),
    "nested loops to unroll": (lambda depth: nested_loops(depth, "%c2", "Unroll"), 40),
    "long loop to unroll": (lambda trips: nested_loops(1, "%n", "Unroll", f"%n = OpConstant %uint {trips}"), 2**31),
    "long loop with a break": (loop_with_break, 8192),
    "switch": (switch, 16_383),
}

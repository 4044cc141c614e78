"""The two models of a debugger, on modules that each break one of RenderDoc's rules."""

import pytest

import pellucid
from pellucid.execute.comparison import compare
from pellucid.execute.verdict import AS_EXECUTED, IN_FILE_ORDER, PHANTOM_STOP, WRONG_VALUE
from support.tools import assemble, compile_source

BOTH = [AS_EXECUTED, IN_FILE_ORDER]
HEAD = """
OpCapability Shader
OpExtension "SPV_KHR_non_semantic_info"
%set = OpExtInstImport "NonSemantic.Shader.DebugInfo.100"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%file = OpString "a.comp"
%name = OpString "x"
%main_name = OpString "main"
%void = OpTypeVoid
%signature = OpTypeFunction %void
%bool = OpTypeBool
%false = OpConstantFalse %bool
%uint = OpTypeInt 32 0
%pair = OpTypeVector %uint 2
%pointer = OpTypePointer Function %uint
%undefined = OpUndef %uint
""" + "".join(f"%n{number} = OpConstant %uint {number}\n" for number in range(10)) + """
%one_two = OpConstantComposite %pair %n1 %n2
%one_three = OpConstantComposite %pair %n1 %n3
%none = DebugInfoNone
%source = DebugSource %file
%unit = DebugCompilationUnit %n1 %n4 %source %n2
%type = DebugTypeFunction %n0 %void
%outer = DebugFunction %main_name %type %source %n1 %n0 %unit %main_name %n0 %n1
%inner = DebugLexicalBlock %source %n2 %n0 %outer
%callee = DebugFunction %name %type %source %n8 %n0 %unit %name %n0 %n8
%from_2 = DebugInlinedAt %n2 %outer
%from_1 = DebugInlinedAt %n1 %outer
%from_unit = DebugInlinedAt %n2 %unit
%from_3 = DebugInlinedAt %n3 %outer
%x = DebugLocalVariable %name %none %source %n1 %n0 %outer %n0
%plain = DebugExpression
%main = OpFunction %void None %signature
%entry = OpLabel
%memory = OpVariable %pointer Function
DebugScope %outer
"""  # fmt: skip


def module(body: str) -> bytes:
    """`|` joins instructions. `stop N` is some code on line N, and `bind V I` binds `x`, or its member I, to V."""
    lines = []
    for number, line in enumerate((HEAD + body.replace("|", "\n") + "\nOpReturn\nOpFunctionEnd").splitlines()):
        words = line.split()
        if words[:1] == ["stop"]:
            place = f"%n{words[1]} %n{words[1]} %n0 %n0"
            line = f"%line{number} = DebugLine %source {place}\n%code{number} = OpIAdd %uint %n0 %n0"
        elif words[:1] == ["bind"]:
            line = f"%bind{number} = DebugValue %x {words[1]} %plain {' '.join(words[2:])}"
        elif words and words[0].startswith("Debug"):
            line = f"%debug{number} = {line}"
        lines.append(line.replace(" Debug", " OpExtInst %void %set Debug"))
    return assemble("\n".join(lines))


def skipped(code: str) -> str:
    return (
        "OpSelectionMerge %join None | OpBranchConditional %false %then %join"
        f"| %then = OpLabel | DebugScope %outer | {code} | OpBranch %join | %join = OpLabel | DebugScope %outer"
    )


def loop(shown: str) -> str:
    return (
        f"OpBranch %head | %head = OpLabel | %i = OpPhi %uint %n0 %entry %next %head | DebugScope %outer | DebugNoLine"
        f"| bind {shown} | stop 2 | stop 3 | %next = OpIAdd %uint %i %n1 | %more = OpULessThan %bool %next %n3"
        "| OpLoopMerge %end %head None | OpBranchConditional %more %head %end | %end = OpLabel | DebugNoLine"
    )


CHANGES = "bind %n1 | stop 1 | stop 2 | bind %n2 | stop 3"
PAIR_CHANGES = "bind %one_two | stop 1 | stop 2 | bind %one_three | stop 3"
CONSTANT = "bind %n1 | stop 1 | stop 3"
CASES = {
    "stale": (CHANGES, CONSTANT, [(WRONG_VALUE, 3, BOTH)]),
    "killed": (CHANGES, "bind %n1 | stop 1 | bind %none | DebugNoLine | stop 3", []),
    "early": (CHANGES, "bind %n2 | stop 1 | stop 3", [(WRONG_VALUE, 1, BOTH)]),
    "record is its own stop": (
        CHANGES,
        "bind %n1 | stop 1 | DebugLine %source %n2 %n2 %n0 %n0 | bind %n2 | stop 3",
        [],
    ),
    "branch not taken": (
        CONSTANT,
        f"bind %n1 | stop 1 | {skipped('bind %n5')} | stop 3",
        [(WRONG_VALUE, 3, [IN_FILE_ORDER])],
    ),
    "restated": (CONSTANT, f"bind %n1 | stop 1 | {skipped('bind %n5')} | DebugNoLine | bind %n1 | stop 3", []),
    "value overrides declare": (
        CHANGES,
        "DebugDeclare %x %memory %plain | bind %n1 | stop 1 | stop 2 | OpStore %memory %n2 | stop 3",
        [(WRONG_VALUE, 3, [IN_FILE_ORDER])],
    ),
    "memory without its stores": (CONSTANT, "DebugDeclare %x %memory %plain | stop 3", [(WRONG_VALUE, 3, BOTH)]),
    "record in an inner scope": (
        CHANGES,
        "bind %n1 | stop 1 | stop 2 | DebugScope %inner | bind %n2 | DebugScope %outer | stop 3",
        [(WRONG_VALUE, 3, [IN_FILE_ORDER])],
    ),
    "undefined": (CONSTANT, "bind %undefined | stop 3", [(WRONG_VALUE, 3, [IN_FILE_ORDER])]),
    "original undefined": ("DebugDeclare %x %memory %plain | stop 3", "bind %n7 | stop 3", []),
    "piece after whole": (
        PAIR_CHANGES,
        "bind %one_two | stop 1 | stop 2 | bind %n3 %n1 | stop 3",
        [(WRONG_VALUE, 3, [IN_FILE_ORDER])],
    ),
    "pieces": (PAIR_CHANGES, "bind %n1 %n0 | bind %n2 %n1 | stop 1 | stop 2 | bind %n3 %n1 | stop 3", []),
    "first turn's value": (loop("%i"), loop("%n0"), [(WRONG_VALUE, 2, BOTH), (WRONG_VALUE, 3, BOTH)]),
    "phantom": (CONSTANT, "stop 1 | stop 2 | stop 3", [(PHANTOM_STOP, 2, BOTH)]),
    "leaked line": (CONSTANT, f"stop 1 | {skipped('stop 2')}", [(PHANTOM_STOP, 2, [IN_FILE_ORDER])]),
    "wrong caller": (
        "DebugScope %callee %from_2 | stop 9",
        "DebugScope %callee %from_3 | stop 9",
        [(PHANTOM_STOP, 9, BOTH)],
    ),
}


@pytest.mark.parametrize(("original", "optimized", "expected"), CASES.values(), ids=CASES)
def test_faults(original: str, optimized: str, expected: list[tuple[str, int, list[str]]]) -> None:
    verdict = compare(module(original), module(optimized), [1])
    assert verdict.followed_invocations == 1
    assert [(fault.kind, fault.line and fault.line.number, fault.models) for fault in verdict.faults] == expected


@pytest.mark.parametrize(
    ("location", "site"),
    [("DebugScope %unit | stop 2", "%from_unit"), ("DebugFunctionDefinition %outer %main | DebugNoScope", "%from_1")],
)
def test_a_call_outside_any_function_scope_matches_its_inlined_copy(location: str, site: str) -> None:
    original = (
        f"{location} | %call = OpFunctionCall %void %called | OpReturn | OpFunctionEnd"
        "| %called = OpFunction %void None %signature | %start = OpLabel | DebugScope %callee | stop 9"
    )
    verdict = compare(module(original), module(f"{location} | DebugScope %callee {site} | stop 9"), [1])
    assert verdict.followed_invocations == 1
    assert verdict.faults == []


def test_shares() -> None:
    verdict = compare(module(CHANGES + "| stop 4"), module("bind %n1 | stop 1 | bind %none | stop 4"), [1])
    assert [verdict.variables[model].percent for model in BOTH] == [50, 50]
    assert [verdict.lines[model].percent for model in BOTH] == [50, 50]


def test_a_phi_that_reads_an_earlier_one_misleads_renderdoc() -> None:
    swapped = loop("%i").replace("%next %head |", "%next %head | %last = OpPhi %uint %n0 %entry %i %head |", 1)
    (fault,) = compare(module(loop("%i")), module(swapped), [1]).faults
    assert "reads an earlier phi" in fault.message


SHARED_TABLE = """\
#version 450
layout(local_size_x = 4) in;
layout(binding = 0) readonly buffer Input { uint src[]; };
layout(binding = 1) buffer Output { uint dst[]; };
uint table[3] = uint[3](4u, 0u, 2u);

uint pick(uint at) {
    return table[src[at] % 3u];
}

void main() {
    uint last = 1u;
    dst[0] = pick(0u);
    last = 2u;
    dst[1] = src[last];
    last = 3u;
    dst[2] = pick(last);
}
"""


def test_a_global_that_is_made_local_twice_holds_up_no_other_record() -> None:
    original = compile_source(SHARED_TABLE, flags=["-gVS"])
    twice = pellucid.optimize(pellucid.optimize(original, "-O"), "-O")
    verdict = compare(original, twice)
    assert not verdict.unjudged
    assert [str(fault) for fault in verdict.faults] == []

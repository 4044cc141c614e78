"""The assembler and the disassembler give what spirv-as and spirv-dis give, byte for byte."""

import array
import json
import random
from collections.abc import Iterator
from pathlib import Path

import pytest

from pellucid.spirv import grammar
from pellucid.spirv.assembler import LATER_NAMES, assemble
from pellucid.spirv.disassembler import disassemble
from pellucid.spirv.environments import ENVIRONMENTS
from pellucid.spirv.grammar import Definition, Operand
from support import tools
from support.shaders import ALL_SHADERS, compile_shader, shader_name

SECTIONS = json.loads((tools.ROOT / "src/pellucid/spirv/grammar.json").read_text())
FLOAT_TYPES = ["16", "32", "64", "16 BFloat16KHR", "8 Float8E4M3EXT", "8 Float8E5M2EXT"]
PRELUDE = "%int = OpTypeInt 32 1\n%x = OpUndef %int\n"
# The tools have a later grammar than ours, in which these have another name or other operands.
CHANGED_LATER = (
    "OpCompositeConstructContinuedINTEL", "OpControlBarrierArriveINTEL", "OpControlBarrierWaitINTEL",
    "OpCooperativeMatrixConvertNV", "OpCooperativeMatrixPerElementOpNV", "OpCooperativeMatrixReduceNV",
    "OpReadPipeBlockingALTERA", "OpWritePipeBlockingALTERA", "CooperativeMatrixPerElementOperationsNV",
    "CooperativeMatrixReductionsNV", "RayTracingOpacityMicromapEXT", "SplitBarrierINTEL",
)  # fmt: skip
NOT_COMPARED = {*CHANGED_LATER, "InitModeALTERA"}  # spirv-dis fails on the operand of the last.
SAMPLES = {
    "IdResultType": "%int",
    "LiteralInteger": "16",
    "LiteralFloat": "0.1",
    "LiteralString": '"text"',
    "LiteralContextDependentNumber": "-7",
    "LiteralSpecConstantOpInteger": "CompositeExtract %x 1 2",
}


def assert_like_the_tools(text: str) -> None:
    module = tools.assemble(text, "spv1.6")
    assert assemble(text, "spv1.6") == module
    assert disassemble(module).splitlines() == tools.disassemble(module).splitlines()


def sample_operands(operands: list[Operand]) -> str:
    return " ".join(sample_operand(operand) for operand in operands for _ in range(1 + operand.is_repeated))


def sample_operand(operand: Operand) -> str:
    if operand.kind in SAMPLES:
        return SAMPLES[operand.kind]
    if operand.is_id:
        return "" if operand.kind == "IdResult" else "%x"
    if operand.parts:
        return sample_operands(operand.parts)
    member = next(iter(grammar.enumeration(operand.kind).by_value.values()))
    return f"{member.name} {sample_operands(member.operands)}"


def sample_instruction(definition: Definition, name: str, operands: list[Operand]) -> str:
    return f"{f'%{name} = ' if definition.has_result else ''}{name} {sample_operands(operands)}"


@pytest.mark.parametrize("path", ALL_SHADERS, ids=shader_name)
def test_shader(path: Path) -> None:
    module = compile_shader(path)
    text, raw = tools.disassemble(module), tools.disassemble(module, "--raw-id")
    assert disassemble(module).splitlines() == text.splitlines()
    assert disassemble(module, raw_ids=True).splitlines() == raw.splitlines()
    assert assemble(text, "spv1.6") == tools.assemble(text, "spv1.6")
    assert assemble(raw, preserve_numeric_ids=True)[20:] == module[20:]


def test_every_instruction() -> None:
    lines = [
        sample_instruction(definition, name, definition.operands) + "\n"
        for name, definition in grammar.core_instructions().by_name.items()
        if not name.startswith("OpExtInst") and definition.name not in NOT_COMPARED
    ]
    assert len(lines) > 900
    assert_like_the_tools(PRELUDE + "".join(lines))


@pytest.mark.parametrize("name", LATER_NAMES)
def test_later_name_assembles(name: str) -> None:
    definition = grammar.core_instructions().by_name.get(LATER_NAMES[name])
    text = PRELUDE + (
        sample_instruction(definition, name, definition.operands) if definition else f"OpCapability {name}"
    )
    assert assemble(text, "spv1.6") == tools.assemble(text, "spv1.6")


def enumerant_samples(kind: str) -> Iterator[str]:
    """Each member of an enumeration, in the first instruction that takes it."""
    for user in grammar.core_instructions().by_value.values():
        kinds = [operand.kind for operand in user.operands]
        if kind in kinds and user.name not in NOT_COMPARED:
            before, after = user.operands[: kinds.index(kind)], user.operands[kinds.index(kind) + 1 :]
            for name, member in grammar.enumeration(kind).by_name.items():
                if member.name not in NOT_COMPARED:
                    start = sample_instruction(user, user.name, before).replace("%Op", f"%{name}_")
                    yield f"{start} {name} {sample_operands(member.operands + after)}\n"
            return


def test_every_enumerant() -> None:
    # Each FPEncoding needs a width of its own. The tests of floats cover them.
    kinds = [kind for kind in (*SECTIONS["enumerations"], *SECTIONS["masks"]) if kind != "FPEncoding"]
    lines = [line for kind in kinds for line in enumerant_samples(kind)]
    assert len(lines) > 800
    assert_like_the_tools(PRELUDE + "".join(lines))


@pytest.mark.parametrize(
    "name", [name for name in SECTIONS["instructions"] if name not in ("", "NonSemantic.DebugBreak")]
)
def test_every_extended_instruction(name: str) -> None:
    name += "100" if name.endswith(".") else ""
    lines = [
        f"%{definition.name} = OpExtInst %int %set {definition.name} {sample_operands(definition.operands)}\n"
        for definition in grammar.extended_instructions(name).by_value.values()
    ]
    assert lines
    assert_like_the_tools(f'%set = OpExtInstImport "{name}"\n' + PRELUDE + "".join(lines))


def test_name_of_every_built_in() -> None:
    names = grammar.enumeration("BuiltIn").by_name
    assert_like_the_tools("".join(f"OpDecorate %{name} BuiltIn {name}\n" for name in names))


@pytest.mark.parametrize("float_type", FLOAT_TYPES)
def test_float_patterns_survive(float_type: str) -> None:
    width = int(float_type.split()[0])
    generator = random.Random(width)
    # The top bits cover every exponent: zero, denormals, infinity and NaN among them.
    top = min(width, 12)
    patterns = {
        high << width - top | low for high in range(1 << top) for low in (0, generator.getrandbits(width - top))
    }
    patterns |= {1 << bit for bit in range(width)} | {(2 << bit) - 1 for bit in range(width)}
    constants = [
        f"%c{bits} = OpConstant %t !{bits & 0xFFFFFFFF} {bits >> 32 if width == 64 else ''}\n" for bits in patterns
    ]
    module = assemble(f"%t = OpTypeFloat {float_type}\n" + "".join(constants))
    assert assemble(disassemble(module)) == module
    assert_like_the_tools(disassemble(module))


@pytest.mark.parametrize("float_type", FLOAT_TYPES)
def test_float_literals_round_alike(float_type: str) -> None:
    generator = random.Random(1)
    literals = ["-0", "+1", ".5", "5.", "1e-50", "0x.8p1", "0x1.ffffffp0", "0x1p-150", "0x0p0", "0x30.4p-3"]
    # Just above, at and below a tie between two 32-bit floats. In 64 bits all three are the tie.
    literals += ["1.00000005960464477539062500001", "1.000000059604644775390625", "1.00000017881393432617187499999"]
    lowest, highest = (-30, 1) if float_type.startswith("8") else (-46, 4)
    literals += [f"{generator.uniform(-4, 4):.12f}e{generator.randint(lowest, highest)}" for _ in range(500)]
    constants = [f"%c{index} = OpConstant %t {literal}\n" for index, literal in enumerate(literals)]
    assert_like_the_tools(f"%t = OpTypeFloat {float_type}\n" + "".join(constants))


@pytest.mark.parametrize(("literal", "bits"), [("288", 0x79), ("2.3e-40", 0)])
def test_8_bit_floats_that_spirv_as_gets_wrong(literal: str, bits: int) -> None:
    """It turns the first into 448, and the second into a normal number."""
    assert assemble(f"%t = OpTypeFloat 8 Float8E4M3EXT %c = OpConstant %t {literal}")[-4] == bits


@pytest.mark.parametrize("width", [8, 16, 32, 48, 64])
@pytest.mark.parametrize("signed", [0, 1])
def test_integer_literals(width: int, signed: int) -> None:
    half = 1 << width - 1
    literals = ["0", "010", "+3", hex(2 * half - 1), *([-half, half - 1, "-0x1"] if signed else [2 * half - 1])]
    constants = "".join(f"%c{index} = OpConstant %t {literal}\n" for index, literal in enumerate(literals))
    cases = " ".join(f"{literal} %case" for literal in literals)
    assert_like_the_tools(f"%t = OpTypeInt {width} {signed}\n{constants}OpSwitch %c0 %default {cases}")


@pytest.mark.parametrize(
    "text",
    [
        "!0x00020011 1 OpCapability !1 OpMemoryModel !0 1",
        '!0x00030005 %a "x" OpLine !1 -3 1.5',
        "%t = OpTypeInt !32 0 %c = OpConstant !1 5 %v = OpVariable %t !7 %c",
        'OpUnknown(17, 2) 1 OpUnknown ( 5,3 ) %a "b"',
        r'OpName %a "quote\" slash\\ \n ;not a comment" OpName %b "" OpName %c "é.x(" OpName %d "two' '\r\nlines"',
        'OpName %a "n" OpName %b "n" OpName %c "n_0" OpName %d "n" OpName %e "6" OpName %a "z" %f = OpLabel',
        "OpStore %a %b MakePointerAvailable|Aligned|Volatile 4 %scope OpStore %a %b None",
        "OpCopyMemory %a %b Aligned 4 Aligned 8",
        '%s = OpExtInstImport "NonSemantic.Mine" %a = OpExtInst %t %s 5 %b %c',
        '%s = OpExtInstImport "NonSemantic.DebugBreak" %a = OpExtInst %t %s 1',
        '%s = OpExtInstImport "NonSemantic.Shader.DebugInfo.102" %a = OpExtInstWithForwardRefsKHR %t %s 999 %b',
        '%s = OpExtInstImport "NonSemantic.Shader.DebugInfo.100" %a = OpExtInst %t %s DebugInfoNone %extra',
    ],
)
def test_syntax(text: str) -> None:
    assert_like_the_tools(text)


@pytest.mark.parametrize("environment", ENVIRONMENTS)
def test_target_environment(environment: str) -> None:
    assert assemble("; Version: 1.1\nOpNop", environment) == tools.assemble("OpNop", environment)


@pytest.mark.parametrize("header", ["", "; SPIR-V\r\n; Version: 1.2\r\n", "OpNop\n; Version: 1.2\n"])
def test_version_comment(header: str) -> None:
    text = header + "OpNop"
    assert assemble(text) == tools.run_tool("spirv-as", "-", "-o", "-", data=text.encode())


def test_named_ids_fill_the_gaps_between_preserved_ones() -> None:
    text = "%5 = OpLabel %a = OpLabel %1 = OpLabel %b = OpLabel %0x9 = OpLabel %2x = OpLabel %c = OpLabel"
    assert assemble(text, "spv1.3", preserve_numeric_ids=True) == tools.assemble(text, flags=["--preserve-numeric-ids"])


@pytest.mark.parametrize(
    "text",
    [
        "\ufeff%a = OpTypeInt 32 0\nOpNop\n",
        "; one\r\n%a = OpTypeInt 32 0 ; two\r\n\r\nOpNop\r\n",
        "; one\r%a = OpTypeInt 32 0\rOpNop",
        '\t%a\t=\tOpTypeInt\n32\n0;"\nOpNop;',
        "%a=OpTypeInt\u00a032 0 OpNop",
    ],
)
def test_layout_of_the_text_does_not_matter(text: str) -> None:
    assert assemble(text) == assemble("%a = OpTypeInt 32 0 OpNop")


def test_big_endian_module() -> None:
    module = assemble('OpName %a "a long name" %a = OpTypeInt 64 0 %c = OpConstant %a 0x123456789')
    swapped = array.array("I", module)
    swapped.byteswap()
    assert disassemble(swapped.tobytes()) == disassemble(module)


def test_unknown_instructions_survive_on_request() -> None:
    module = assemble("OpUnknown(9999, 3) 4 5 OpCapability !99999 OpNop")
    text = disassemble(module, header=False, indent=False, keep_unknown=True)
    assert text == "OpUnknown(9999, 3) 4 5\nOpUnknown(17, 2) 99999\nOpNop\n"
    assert tools.assemble(text, "spv1.6") == assemble(text) == module


def test_deep_types_and_repeated_names_stay_linear() -> None:
    count = 20_000
    names = "".join(f'OpName %n{index} "same"\n' for index in range(count))
    types = "".join(f"%t{index + 1} = OpTypeRuntimeArray %t{index}\n" for index in range(count))
    module = assemble(names + types)
    text = disassemble(module)
    assert f"%same_{count - 2} " in text
    assert len(text) < 5000 * count
    assert assemble(text) == module

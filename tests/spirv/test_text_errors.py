"""Broken text and broken words get a message with a place, and never another exception."""

import random

import pytest

from pellucid.errors import InvalidModuleError, UsageError
from pellucid.spirv.assembler import assemble
from pellucid.spirv.disassembler import disassemble
from support.shaders import compile_shader
from support.tools import ROOT

SHADER = ROOT / "tests/shaders/shapes/opencl_debug_declare.spvasm"


@pytest.mark.parametrize(
    ("text", "culprit", "cause"),
    [
        ("OpCapabilty Shader", "OpCapabilty", "did you mean OpCapability?"),
        ("OpCapability shader", "shader", "did you mean Shader?"),
        ("#version 450", "#version", "found `#version`"),
        ("OpCapability Shader Kernel", "Kernel", "expected a new instruction after OpCapability"),
        ("OpMemoryModel Logical OpNop", "Logical", "needs another operand: its MemoryModel"),
        ("OpStore %a %b Aligned", "Aligned", "needs another operand: its number"),
        ("%a = OpPhi %t %value", "%value", "needs another operand: its id"),
        ("OpTypeVoid", "OpTypeVoid", "needs `%name =`"),
        ("%a = OpReturn", "OpReturn", "has no result"),
        ("%a OpTypeVoid", "%a", "or `=` after it"),
        ("%a =", "=", "ends in the middle"),
        ("%a.b = OpTypeVoid", "%a.b", "is not an id"),
        ("OpBranch 12", "12", "expected an id"),
        ("OpName %a name", "name", "in double quotes"),
        ('OpName %a "open\\"', '"open', "no closing quote"),
        ("OpLine %a -1 0", "-1", "does not fit"),
        ("%t = OpTypeInt 8 1 %c = OpConstant %t 128", "128", "does not fit in 8 bits, signed"),
        ("%t = OpTypeInt 32 1 %c = OpConstant %t 1.5", "1.5", "expected an integer"),
        ("%t = OpTypeFloat 32 %c = OpConstant %t 1e39", "1e39", "too large"),
        ("%t = OpTypeFloat 16 %c = OpConstant %t 65536", "65536", "too large"),
        ("%t = OpTypeFloat 8 Float8E4M3EXT %c = OpConstant %t 470", "470", "too large"),
        ("%t = OpTypeFloat 32 %c = OpConstant %t nan", "nan", "expected a number"),
        ("%t = OpTypeBool %c = OpConstant %t 1", "1", "integer or float type"),
        ("OpSwitch %a %b 1 %c", "1", "selector"),
        ("%a = OpExtInst %t %set Sqrt %x", "Sqrt", "OpExtInstImport"),
        ('%s = OpExtInstImport "GLSL.std.450" %a = OpExtInst %t %s sqrt', "sqrt", "instruction of GLSL.std.450"),
        ("%a = OpSpecConstantOp %t OpIAdd", "%t", "its operation"),
        ("OpMemoryModel !0 GLSL450", "GLSL450", "can follow a !number"),
        ("OpUnknown(9999, 3) 1", "1", "word count of 3"),
    ],
)
def test_assembler_names_the_cause_and_the_place(text: str, culprit: str, cause: str) -> None:
    with pytest.raises(InvalidModuleError) as caught:
        assemble('\ufeff; comment\r\nOpSourceContinued "two\nlines"\n' + text)
    assert cause in caught.value.cause
    assert caught.value.place == f"at line 4, column {text.rindex(culprit) + 1}"


def test_limits() -> None:
    with pytest.raises(InvalidModuleError, match="allows 65535"):
        assemble(f'OpSourceContinued "{"x" * 4 * 65534}"')
    with pytest.raises(InvalidModuleError, match="ids run from 1"):
        assemble("%0 = OpLabel", preserve_numeric_ids=True)
    with pytest.raises(InvalidModuleError, match="no instructions"):
        assemble("")
    with pytest.raises(UsageError, match=r"vulkan1\.3"):
        assemble("OpNop", "vulkan9")


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("!0", "word count of 0"),
        ("!0x00030011 1", "only 2 are left"),
        ("!0x00010011", "ends before its Capability"),
        ("!0x00030011 1 1", "operands end after 2"),
        ("!0x00030005 1 0x61616161", "string runs past"),
        ("OpCapability !99999", "Capability 99999 is unknown"),
        ("OpUnknown(9999, 1)", "opcode 9999 is unknown"),
        ("OpBranch !0", "an id is 0"),
    ],
)
def test_disassembler_names_the_cause_and_the_place(text: str, cause: str) -> None:
    with pytest.raises(InvalidModuleError, match=cause) as caught:
        disassemble(assemble("OpNop " + text))
    assert caught.value.place.startswith("at word 6")


def test_damaged_text_is_assembled_or_refused() -> None:
    generator = random.Random(1)
    tokens = disassemble(compile_shader(SHADER), header=False).split()
    strays = [*tokens, *["", "!1", '"', "OpUnknown(", "=", "%", "-", "1e999", "0x1p99999", "9" * 5000] * 20]
    refused = 0
    for _ in range(300):
        damaged = tokens.copy()
        damaged[generator.randrange(len(damaged))] = generator.choice(strays)
        try:
            assemble(" ".join(damaged))
        except InvalidModuleError as error:
            refused += error.place.startswith("at line 1, column")
    assert refused > 100


def test_damaged_words_are_disassembled_or_refused() -> None:
    generator = random.Random(1)
    module = compile_shader(SHADER)
    refused = 0
    for _ in range(300):
        damaged = bytearray(module)
        damaged[generator.randrange(20, len(damaged))] = generator.choice([0, 1, 2, 5, 12, 43, 52, 255])
        try:
            disassemble(bytes(damaged))
        except InvalidModuleError as error:
            refused += error.place.startswith("at word")
    assert refused > 50

"""The reader and the verifier say what is wrong and where, and never blame pellucid for bad input."""

import random
import struct

import pytest

import pellucid
from pellucid.errors import InternalError, InvalidModuleError, PellucidError
from support.tools import assemble, compile_source

TEXT = """
OpCapability Shader
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
%file = OpString "blur.hlsl"
OpName %main "main"
%void = OpTypeVoid
%action = OpTypeFunction %void
%bool = OpTypeBool
%float = OpTypeFloat 32
%pair = OpTypeVector %float 2
%pointer = OpTypePointer Function %float
%true = OpConstantTrue %bool
%one = OpConstant %float 1
%main = OpFunction %void None %action
%entry = OpLabel
%local = OpVariable %pointer Function
OpSelectionMerge %done None
OpBranchConditional %true %then %done
%then = OpLabel
OpLine %file 31 14
%sum = OpFAdd %float %one %one
OpBranch %done
%done = OpLabel
%merged = OpPhi %float %one %entry %sum %then
OpStore %local %merged
OpReturn
OpFunctionEnd
"""

SOURCE = """#version 450
layout(binding = 0) buffer Block { uint words[]; };
struct Pair { uint low; vec2 high; };
uint pick(Pair pair) { if (pair.low > 3u) return 1u; return uint(pair.high.y); }
void main() { for (uint n = 0u; n < words[0]; n++) words[n] = pick(Pair(n, vec2(n))); }
"""


def refusal(module: bytes) -> str:
    with pytest.raises(InvalidModuleError) as caught:
        pellucid.optimize(module)
    return str(caught.value)


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("OpStore %local %merged", "OpStore %local %missing", "which nothing defines"),
        ("OpStore %local %merged", "OpStore %local %sum", "whose definition does not dominate it"),
        ("OpStore %local %merged", "OpStore %local %then", "as a value"),
        ("OpStore %local %merged", "OpStore %local %main", "a type or a function, as a value"),
        ("OpFAdd %float %one %one", "OpFConvert %float %float", "a type or a function, as a value"),
        ("OpFAdd %float %one %one", "OpFAdd %pointer %one %one", "cannot produce a pointer"),
        ("OpFAdd %float %one %one", "OpFConvert %float %local", "is a pointer"),
        ("OpStore %local %merged", "OpStore %local %true", "OpStore"),
        ("OpStore %local %merged", "%late = OpVariable %pointer Function", "start of the function's first block"),
        ("OpStore %local %merged", "!0x0002003E %local", "OpStore has too few operands"),
        ("%one %entry %sum %then", "%one %entry", "has no value for the predecessor"),
        ("OpBranch %done", "", "before the previous block has a terminator"),
        ("OpBranch %done", "OpBranch %one", "needs a block of this function"),
        ("OpBranchConditional %true", "OpBranchConditional %one", "OpBranchConditional"),
        ("OpFunctionEnd", "", "ends inside a function"),
        ("OpMemoryModel Logical GLSL450", "", "has no OpMemoryModel"),
        ("%pair = OpTypeVector %float 2", "%pair = OpTypeVector %pair 2", "before it is declared"),
    ],
)
def test_fault_is_named(old: str, new: str, cause: str) -> None:
    text = TEXT.replace(old, f"OpNoLine\n{new}" if new.startswith("!") else new)
    message = refusal(assemble(text))
    assert cause in message
    assert "at word" in message


def test_message_gives_the_function_and_the_source_line() -> None:
    message = refusal(assemble(TEXT.replace("OpFAdd %float", "OpFAdd %pair")))
    assert "OpFAdd %" in message
    assert 'in function "main", compiled from blur.hlsl:31:14' in message
    assert "nothing was written" in message.lower()


def test_source_text_is_recognized() -> None:
    assert "GLSL" in refusal(SOURCE.encode())


def test_newer_version_is_refused() -> None:
    module = assemble(TEXT)
    assert "the version is 1.7" in refusal(module[:4] + struct.pack("<I", 0x10700) + module[8:])


def test_every_truncation_is_refused() -> None:
    module = assemble(TEXT)
    for length in range(len(module)):
        # A header and some whole declarations may be a library that exports nothing.
        if not 28 < length <= module.index(struct.pack("<HH", 15, 5)):
            assert refusal(module[:length])


@pytest.mark.parametrize("flags", [[], ["-gVS"]], ids=["plain", "debug info"])
def test_damaged_word_is_refused_or_optimized(flags: list[str]) -> None:
    module = compile_source(SOURCE, flags=flags)
    words = struct.unpack(f"<{len(module) // 4}I", module)
    generator = random.Random(1)
    refused = 0
    for _ in range(150):
        damaged = list(words)
        at = generator.randrange(5, len(words))
        damaged[at] = generator.choice([0, 0xFFFFFFFF, generator.randrange(words[3]), words[at] ^ 1])
        try:
            pellucid.optimize(struct.pack(f"<{len(words)}I", *damaged), "-O --skip-validation")
        except InternalError as error:
            pytest.fail(f"word {at} as {damaged[at]}: {error}")
        except PellucidError:
            refused += 1
    assert refused > 30

"""With no passes a module comes back as it was, and what pellucid does not know comes through the passes intact."""

import struct

import pytest

import pellucid
from pellucid.pipeline.table import all_passes
from support.tools import assemble, compile_source, disassemble, validate

FRAGMENT = """
OpCapability Shader
{imports}
OpMemoryModel Logical GLSL450
OpEntryPoint Fragment %main "main" %output
OpExecutionMode %main OriginUpperLeft
{modes}
OpDecorate %output Location 0
{decorations}
%void = OpTypeVoid
%action = OpTypeFunction %void
%uint = OpTypeInt 32 0
%pointer = OpTypePointer Output %uint
%output = OpVariable %pointer Output
%two = OpConstant %uint 2
%rare = OpConstant %uint 4321
{declarations}
%main = OpFunction %void None %action
%entry = OpLabel
%sum = OpIAdd %uint %two %two
OpStore %output %sum
%call = OpFunctionCall %void %other
OpReturn
OpFunctionEnd
%other = OpFunction %void None %action
%start = OpLabel
{code}
OpReturn
OpFunctionEnd
"""

LINKED_LIST = """
OpCapability Shader
OpCapability Linkage
OpCapability PhysicalStorageBufferAddresses
OpMemoryModel PhysicalStorageBuffer64 GLSL450
OpDecorate %next LinkageAttributes "next" Export
OpMemberDecorate %node 0 Offset 0
OpMemberDecorate %node 1 Offset 8
OpDecorate %node Block
OpDecorate %first Aliased
OpTypeForwardPointer %link PhysicalStorageBuffer
%uint = OpTypeInt 32 0
%node = OpTypeStruct %link %uint
%link = OpTypePointer PhysicalStorageBuffer %node
%field = OpTypePointer PhysicalStorageBuffer %link
%zero = OpConstant %uint 0
%signature = OpTypeFunction %link %link
%next = OpFunction %link None %signature
%first = OpFunctionParameter %link
%entry = OpLabel
%place = OpAccessChain %field %first %zero
%second = OpLoad %link %place Aligned 8
OpReturnValue %second
OpFunctionEnd
"""

# The cases differ only in their high words.
KERNEL = """
OpCapability Addresses
OpCapability Kernel
OpCapability Int64
%library = OpExtInstImport "OpenCL.std"
OpMemoryModel Physical64 OpenCL
OpEntryPoint Kernel %main "main"
%void = OpTypeVoid
%ulong = OpTypeInt 64 0
%pointer = OpTypePointer CrossWorkgroup %ulong
%signature = OpTypeFunction %void %pointer
%selector = OpConstant %ulong 0x200000001
%main = OpFunction %void None %signature
%target = OpFunctionParameter %pointer
%entry = OpLabel
OpSwitch %selector %done 0x100000001 %wrong 0x200000001 %right
%wrong = OpLabel
OpStore %target %selector Aligned 8
OpBranch %done
%right = OpLabel
%bits = OpExtInst %ulong %library popcount %selector
OpStore %target %bits Aligned 16
OpBranch %done
%done = OpLabel
OpReturn
OpFunctionEnd
"""

IMPORT = """
OpCapability Shader
OpCapability Linkage
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
OpDecorate %outside LinkageAttributes "outside" Import
%void = OpTypeVoid
%action = OpTypeFunction %void
%float = OpTypeFloat 32
%pointer = OpTypePointer Function %float
%reading = OpTypeFunction %float %pointer
%outside = OpFunction %float None %reading
%argument = OpFunctionParameter %pointer
OpFunctionEnd
%main = OpFunction %void None %action
%entry = OpLabel
%local = OpVariable %pointer Function
%unused = OpFunctionCall %float %outside %local
OpReturn
OpFunctionEnd
"""


def fragment(environment: str = "spv1.3", **parts: str) -> bytes:
    empty = dict.fromkeys(["imports", "modes", "decorations", "declarations", "code"], "")
    return assemble(FRAGMENT.format(**empty | parts), environment)


def instructions(module: bytes) -> list[tuple[int, ...]]:
    """Each instruction as its opcode and operands. spirv-dis would refuse what the grammar lacks."""
    words = struct.unpack(f"<{len(module) // 4}I", module)
    found, start = [], 5
    while start < len(words):
        end = start + (words[start] >> 16)
        found.append((words[start] & 0xFFFF, *words[start + 1 : end]))
        start = end
    return found


def unchanged(module: bytes) -> bytes:
    return pellucid.optimize(module, passes="")


@pytest.mark.parametrize("minor", range(7))
def test_every_version_comes_back_and_optimizes(minor: int) -> None:
    module = fragment(f"spv1.{minor}")
    assert unchanged(module) == module
    optimized = pellucid.optimize(module)
    validate(optimized)
    assert optimized[4:8] == module[4:8]
    assert "OpConstant %uint 4\n" in disassemble(optimized)


def test_big_endian_input_gives_the_same_output() -> None:
    module = fragment()
    count = len(module) // 4
    swapped = struct.pack(f">{count}I", *struct.unpack(f"<{count}I", module))
    assert pellucid.optimize(swapped) == pellucid.optimize(module)


@pytest.mark.parametrize("text", [LINKED_LIST, KERNEL], ids=["forward pointer", "kernel"])
def test_no_instruction_changes(text: str) -> None:
    module = assemble(text, "spv1.5")
    assert sorted(instructions(unchanged(module))) == sorted(instructions(module))
    validate(unchanged(module))
    validate(pellucid.optimize(module))


def test_switch_compares_all_64_bits() -> None:
    text = disassemble(pellucid.optimize(assemble(KERNEL)))
    assert "Aligned 16" in text
    assert "Aligned 8" not in text


@pytest.mark.parametrize("flags", [[], ["-g"], ["-gVS"]], ids=["plain", "lines", "variables"])
def test_second_trip_changes_no_instruction(flags: list[str]) -> None:
    source = """#version 450
        layout(binding = 0) buffer Block { uint word; };
        void main() { for (uint n = 0u; n < word; n++) { uint twice = n * 2u; word -= twice; } }"""
    once = pellucid.optimize(compile_source(source, flags=flags), passes="--compact-ids")
    assert pellucid.optimize(once, passes="--compact-ids") == once


# `!n` is a raw word. An instruction's first word has its length in the high half.
@pytest.mark.parametrize(
    ("part", "text", "opcode", "last_word"),
    [
        ("code", "!0x0003FFF0 %rare !777777", 0xFFF0, 777777),
        ("code", "!0x0005FFF1 %uint %made %rare !777777\nOpStore %output %made", 0xFFF1, 777777),
        ("code", "OpStore %output %rare !0x40000000 !777777", 62, 777777),
        ("declarations", "!0x0003FFF2 %strange !777777", 0xFFF2, 777777),
        ("decorations", "OpDecorate %output !60000 !777777", 71, 777777),
        ("modes", "OpExecutionMode %main !60000 !777777", 16, 777777),
        ("imports", "OpCapability !60000", 17, 60000),
    ],
    ids=["statement", "value", "memory operand", "type", "decoration", "execution mode", "capability"],
)
def test_unknown_words_stay_while_the_rest_is_optimized(part: str, text: str, opcode: int, last_word: int) -> None:
    # The OpNoLine ends the operands of the instruction before the raw words.
    module = fragment(**{part: f"OpNoLine\n{text}" if part in ("code", "declarations") else text})
    before = [found for found in instructions(module) if found[0] == opcode and found[-1] == last_word]
    optimized = instructions(pellucid.optimize(module, "-O --skip-validation"))
    after = [found for found in optimized if found[0] == opcode and found[-1] == last_word]
    assert [len(found) for found in after] == [len(found) for found in before] != []
    constants = {found[2]: found[3] for found in optimized if found[0] == 43}
    assert 4 in constants.values()
    if "%rare" in text:
        assert 4321 in [constants.get(word) for word in after[0][1:]]


def test_unknown_extension_switches_no_pass_off() -> None:
    text = disassemble(pellucid.optimize(fragment(imports='OpExtension "SPV_NEW_feature"')))
    assert 'OpExtension "SPV_NEW_feature"' in text
    assert "OpIAdd" not in text
    assert "4321" not in text


def test_unknown_non_semantic_instruction_follows_its_operand() -> None:
    module = fragment(
        "spv1.6",
        imports='%notes = OpExtInstImport "NonSemantic.Notes"',
        code="%next = OpIAdd %uint %rare %two\n%note = OpExtInst %void %notes 7 %next",
    )
    optimized = pellucid.optimize(module)
    validate(optimized)
    assert " 7 %uint_4323\n" in disassemble(optimized)


def test_compact_ids_leaves_no_gap() -> None:
    optimized = pellucid.optimize(fragment(), passes="--eliminate-dead-const --compact-ids")
    results = [line.split()[0] for line in disassemble(optimized, "--raw-id").splitlines() if " = " in line]
    bound = struct.unpack_from("<I", optimized, 12)[0]
    assert sorted(int(result[1:]) for result in results) == list(range(1, bound))


@pytest.mark.parametrize(
    "name", [entry.name for entry in all_passes() if not entry.argument or entry.argument.startswith("[")]
)
def test_import_passes_through(name: str) -> None:
    module = assemble(IMPORT)
    optimized = pellucid.optimize(module, passes=f"--passes={name} --verify-each")
    validate(optimized)
    text = disassemble(optimized)
    assert '"outside" Import' in text
    assert "OpFunctionCall" in text

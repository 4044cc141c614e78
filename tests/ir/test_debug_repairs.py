"""Debug info that front ends get wrong comes out valid, under the lowest name that holds it."""

import re
from pathlib import Path

import pytest

import pellucid
from support.tools import ToolError, assemble, compile_file, compile_source, disassemble, validate

TEMPLATE = """
OpCapability Shader
OpExtension "SPV_KHR_non_semantic_info"
%set = OpExtInstImport "NonSemantic.Shader.DebugInfo.{version}"
OpMemoryModel Logical GLSL450
OpEntryPoint GLCompute %main "main"
OpExecutionMode %main LocalSize 1 1 1
%name = OpString "a"
%text = OpString "ab\r\né"
%more = OpString "f\n"
%void = OpTypeVoid
%fn = OpTypeFunction %void
%uint = OpTypeInt 32 0
{constants}
%source = @ DebugSource %name %text
%rest = @ DebugSourceContinued %more
%unit = @ DebugCompilationUnit %u1 %u4 %source %u2
%real = @ DebugTypeBasic %name %u32 %u3 %u0
{metadata}
%main = OpFunction %void None %fn
%entry = OpLabel
{code}
OpReturn
OpFunctionEnd
"""


def module_with(metadata: str = "", code: str = "", version: int = 100) -> bytes:
    constants = "\n".join(f"%u{number} = OpConstant %uint {number}" for number in [*range(10), 32, 999_999])
    text = TEMPLATE.format(version=version, constants=constants, metadata=metadata, code=code)
    return assemble(text.replace("@", "OpExtInst %void %set"))


def repaired(module: bytes, flags: str = "") -> str:
    with pytest.raises(ToolError):
        validate(module)
    output = pellucid.optimize(module, flags)
    validate(output)
    return disassemble(output).replace("%uint_", "")


@pytest.mark.parametrize(
    ("given", "expected"),
    [
        ("1 1 4 4", "1 1 0 0"),
        ("2 2 4 5", "2 2 4 4"),
        ("1 9 2 1", "1 1 2 2"),
        ("2 1 1 1", "2 2 1 1"),
        ("1 1 3 2", "1 1 3 3"),
        ("9 9 5 6", "9 9 0 0"),
        ("0 0 0 0", None),
        ("999999 999999 0 0", None),
    ],
)
def test_line_outside_its_text(given: str, expected: str | None) -> None:
    text = repaired(module_with(code="%line = @ DebugLine %source " + re.sub(r"(\d+)", r"%u\1", given)))
    assert re.findall(r"DebugLine %\w+ (.*)", text) == ([expected] if expected else [])


@pytest.mark.parametrize(("given", "expected"), [("%u3 %u1", "0 0"), ("%u2 %u5", "2 0")])
@pytest.mark.parametrize(
    "declaration",
    [
        "DebugTypeMember %name %real %source {} %u0 %u0 %u0",
        "DebugLocalVariable %name %real %source {} %unit %u0",
        "DebugLexicalBlock %source {} %unit",
    ],
)
def test_declaration_outside_its_text(declaration: str, given: str, expected: str) -> None:
    text = repaired(module_with("%it = @ " + declaration.format(given)))
    assert re.search(rf"{declaration.split()[0]} (%\w+ )+{expected} ", text)


def test_member_of_an_included_struct_moves_to_its_file(tmp_path: Path) -> None:
    (tmp_path / "types.glsl").write_text("\n" * 20 + "struct Pair { uint low; uint high; };\n")
    (tmp_path / "a.comp").write_text(
        '#version 450\n#extension GL_GOOGLE_include_directive : require\n#include "types.glsl"\n'
        "layout(binding = 0) buffer B { Pair pair; };\nvoid main() { pair.low = pair.high; }\n"
    )
    text = repaired(compile_file(tmp_path / "a.comp", ["-gVS"]), "-O")
    file = re.search(r'(%\w+) = OpString ".*types.glsl"', text)[1]
    source = re.search(rf"(%\w+) = .*DebugSource {file} ", text)[1]
    assert len(re.findall(rf"DebugTypeMember %\w+ %\w+ {source} 21 ", text)) == 2


def test_id_zero_for_an_untyped_pointer() -> None:
    source = """#version 460
        #extension GL_EXT_descriptor_heap : require
        #extension GL_EXT_nonuniform_qualifier : require
        layout(descriptor_heap) buffer B { uint words[]; } buffers[];
        void main() { uint kept = buffers[0].words[1]; buffers[1].words[0] = kept; }"""
    assert "DebugValue" in repaired(compile_source(source, flags=["-gVS"], environment="vulkan1.3"), "-O")


def test_id_zero_where_none_is_not_allowed() -> None:
    metadata = """
        %vector = @ DebugTypeVector !0 %u2
        %matrix = @ DebugTypeMatrix %vector %u2 %u0
        %struct = @ DebugTypeComposite !0 !{one} !{source} !{one} !{one} !{unit} !{name} !{one} !{one} !0
    """
    text = disassemble(module_with(), "--raw-id")
    patterns = {"one": r"OpConstant %\d+ 1\b", "source": ".*DebugSource ", "unit": ".*DebugComp", "name": "OpString"}
    ids = {name: re.search(rf"%(\d+) = {pattern}", text)[1] for name, pattern in patterns.items()}
    text = repaired(module_with(metadata.format(**ids)))
    assert re.search(r"DebugTypeComposite( \S+){9}$", text, re.MULTILINE)
    assert not re.search("DebugTypeVector|DebugTypeMatrix", text)


@pytest.mark.parametrize(
    ("metadata", "version", "expected"),
    [
        ("", 102, 100),
        ("%it = @ DebugTypeVectorIdEXT %real %u2", 102, 101),
        ("%it = @ DebugTypeBasic %name %u32 %u3 %u0 %u0", 101, 101),
        ("", 103, 103),
    ],
)
def test_lowest_version_is_named(metadata: str, version: int, expected: int) -> None:
    output = pellucid.optimize(module_with(metadata, version=version), "")
    validate(output)
    assert re.findall(rb"Shader\.DebugInfo\.(\d+)", output) == [b"%d" % expected]


def test_glslang_gets_the_name_that_renderdoc_knows() -> None:
    text = disassemble(pellucid.optimize(compile_source("#version 450\nvoid main() {}", flags=["-gVS"])))
    assert '"NonSemantic.Shader.DebugInfo.100"' in text
    assert re.search(r"DebugEntryPoint( \S+){4}$", text, re.MULTILINE)

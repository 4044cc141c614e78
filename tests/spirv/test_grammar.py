"""What the grammar tells the rest of the package."""

from pellucid.spirv import grammar
from pellucid.spirv.opcodes import Glsl, Op


def test_opcode_names() -> None:
    assert [grammar.opcode_name(opcode) for opcode in (Op.IMAGE_READ, Glsl.SQRT, 9999)] == [
        "OpImageRead",
        "Sqrt",
        "OpUnknown(9999)",
    ]


def test_enumerant_names() -> None:
    assert grammar.enumerant_name("StorageClass", 7) == "Function"
    assert grammar.enumerant_name("StorageClass", 9999) == "9999"
    assert grammar.enumerant_name("MemoryAccess", 0) == "None"
    assert grammar.enumerant_name("MemoryAccess", 3) == "Volatile|Aligned"


def test_requirements() -> None:
    terminate = grammar.core_instructions().by_name["OpTerminateInvocation"]
    assert terminate.capabilities == ["Shader"]
    assert terminate.extensions == ["SPV_KHR_terminate_invocation"]
    assert (terminate.version, terminate.last_version) == (0x10600, grammar.NO_VERSION)
    assert grammar.enumeration("Decoration").by_name["BufferBlock"].last_version == 0x10300
    assert grammar.enumeration("Capability").by_name["RayQueryKHR"].version == grammar.NO_VERSION

"""The instructions that both debug sets share. The IR gives metadata the opcode DEBUG_BASE plus its number."""

from __future__ import annotations

from pellucid.hints import Final

DEBUG_BASE: Final = 0x30000
OPENCL_SET: Final = "OpenCL.DebugInfo.100"
SHADER_SET_PREFIX: Final = "NonSemantic.Shader.DebugInfo."
DEREF: Final = 0  # The operation.


class Debug:
    INFO_NONE: Final = 0x30000
    COMPILATION_UNIT: Final = 0x30001
    TYPE_BASIC: Final = 0x30002
    TYPE_QUALIFIER: Final = 0x30004
    TYPE_ARRAY: Final = 0x30005
    TYPE_VECTOR: Final = 0x30006
    TYPEDEF: Final = 0x30007
    TYPE_FUNCTION: Final = 0x30008
    TYPE_ENUM: Final = 0x30009
    TYPE_COMPOSITE: Final = 0x3000A
    TYPE_MEMBER: Final = 0x3000B
    TYPE_TEMPLATE_PARAMETER: Final = 0x3000F
    TYPE_TEMPLATE_TEMPLATE_PARAMETER: Final = 0x30010
    TYPE_TEMPLATE_PARAMETER_PACK: Final = 0x30011
    GLOBAL_VARIABLE: Final = 0x30012
    FUNCTION_DECLARATION: Final = 0x30013
    FUNCTION: Final = 0x30014
    LEXICAL_BLOCK: Final = 0x30015
    LEXICAL_BLOCK_DISCRIMINATOR: Final = 0x30016
    SCOPE: Final = 0x30017
    NO_SCOPE: Final = 0x30018
    INLINED_AT: Final = 0x30019
    LOCAL_VARIABLE: Final = 0x3001A
    DECLARE: Final = 0x3001C
    VALUE: Final = 0x3001D
    OPERATION: Final = 0x3001E
    EXPRESSION: Final = 0x3001F
    MACRO_DEFINITION: Final = 0x30020
    MACRO_UNDEFINITION: Final = 0x30021
    IMPORTED_ENTITY: Final = 0x30022
    SOURCE: Final = 0x30023
    MODULE: Final = 0x30024
    # The rest exist only in NonSemantic.Shader.DebugInfo.
    FUNCTION_DEFINITION: Final = 0x30065
    SOURCE_CONTINUED: Final = 0x30066
    LINE: Final = 0x30067
    NO_LINE: Final = 0x30068
    BUILD_IDENTIFIER: Final = 0x30069
    STORAGE_PATH: Final = 0x3006A
    ENTRY_POINT: Final = 0x3006B
    TYPE_MATRIX: Final = 0x3006C
    TYPE_VECTOR_ID: Final = 0x3006D
    TYPE_COOPERATIVE_MATRIX: Final = 0x3006E


class Operand:
    """Positions that variables and functions share."""

    NAME: Final = 0
    TYPE: Final = 1
    SOURCE: Final = 2
    LINE: Final = 3
    COLUMN: Final = 4
    PARENT: Final = 5
    GLOBAL_MEMORY: Final = 7  # Of a DebugGlobalVariable.
    FIRST_MEMBER: Final = 9  # Of a DebugTypeComposite.
    OPENCL_FUNCTION: Final = 9  # Of a DebugFunction in OpenCL.DebugInfo.100.


def is_metadata(opcode: int) -> bool:
    """Whether a node with this opcode is an instruction of the debug set."""
    return opcode >= DEBUG_BASE


def is_location_or_record(opcode: int) -> bool:
    """Whether it speaks of the code around it. The IR has no node for such an instruction."""
    return (
        opcode == Debug.LINE
        or opcode == Debug.SCOPE
        or opcode == Debug.DECLARE
        or opcode == Debug.VALUE
        or opcode == Debug.NO_LINE
        or opcode == Debug.NO_SCOPE
        or opcode == Debug.FUNCTION_DEFINITION
    )

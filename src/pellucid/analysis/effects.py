"""What running an instruction may do, besides yielding its value. `motion` says where that lets it run.

An instruction that the table does not know has every effect, so it stays where it is.
"""

from __future__ import annotations

from pellucid.analysis.memory import Memory
from pellucid.hints import Final
from pellucid.ir.nodes import Instruction, Pseudo
from pellucid.spirv.layout import instruction_class
from pellucid.spirv.opcodes import Glsl, Op
from pellucid.spirv.roles import is_glsl

PURE: Final = 0
READS: Final = 1  # Its value depends on memory or state that may change.
WRITES: Final = 2  # It may change memory, or make another invocation's changes visible.
OBSERVABLE: Final = 4  # It stays even if nothing uses its value.
DERIVATIVE: Final = 8  # It needs its quad's other invocations.
CONVERGENT: Final = 16  # It depends on exactly which invocations run it.
UNSAFE: Final = 32  # Some operands make its behaviour undefined, and not only its value.
BOUND_TO_BLOCK: Final = 64  # It stays in its block.
UNKNOWN: Final = 127

_BY_CLASS: Final = {
    "Arithmetic": PURE, "Bit": PURE, "Conversion": PURE, "Relational_and_Logical": PURE, "Composite": PURE,
    "Derivative": DERIVATIVE | UNSAFE, "Non-Uniform": CONVERGENT | UNSAFE,
    "Atomic": READS | WRITES | OBSERVABLE | UNSAFE,
}  # fmt: skip

_BY_OPCODE: Final = [
    (PURE, [
        Op.NOP, Op.UNDEF, Op.PTR_EQUAL, Op.PTR_NOT_EQUAL, Op.SIZE_OF,
        Op.COOPERATIVE_MATRIX_LENGTH_KHR, Op.IMAGE_SPARSE_TEXELS_RESIDENT,
    ]),
    (UNSAFE, [
        Op.U_DIV, Op.S_DIV, Op.U_MOD, Op.S_REM, Op.S_MOD, Op.CONVERT_F_TO_U, Op.CONVERT_F_TO_S,
        Op.ACCESS_CHAIN, Op.IN_BOUNDS_ACCESS_CHAIN, Op.EXTRACT_SUB_ARRAY_QCOM,
        Op.VECTOR_EXTRACT_DYNAMIC, Op.VECTOR_INSERT_DYNAMIC, Op.PTR_ACCESS_CHAIN, Op.PTR_DIFF,
        Op.IN_BOUNDS_PTR_ACCESS_CHAIN, Op.ARRAY_LENGTH, Op.IMAGE_TEXEL_POINTER, Op.UNTYPED_ACCESS_CHAIN_KHR,
        Op.UNTYPED_IN_BOUNDS_ACCESS_CHAIN_KHR, Op.UNTYPED_PTR_ACCESS_CHAIN_KHR, Op.UNTYPED_ARRAY_LENGTH_KHR,
        Op.IMAGE, Op.IMAGE_QUERY_FORMAT, Op.IMAGE_QUERY_ORDER, Op.IMAGE_QUERY_SIZE_LOD, Op.IMAGE_QUERY_SIZE,
        Op.IMAGE_QUERY_LEVELS, Op.IMAGE_QUERY_SAMPLES,
        # Sampled images cannot change while a shader runs.
        Op.IMAGE_SAMPLE_EXPLICIT_LOD, Op.IMAGE_SAMPLE_DREF_EXPLICIT_LOD, Op.IMAGE_SAMPLE_PROJ_EXPLICIT_LOD,
        Op.IMAGE_SAMPLE_PROJ_DREF_EXPLICIT_LOD, Op.IMAGE_FETCH, Op.IMAGE_SPARSE_SAMPLE_EXPLICIT_LOD,
        Op.IMAGE_SPARSE_SAMPLE_DREF_EXPLICIT_LOD, Op.IMAGE_SPARSE_FETCH,
    ]),
    (DERIVATIVE | UNSAFE, [
        Op.IMAGE_SAMPLE_IMPLICIT_LOD, Op.IMAGE_SAMPLE_DREF_IMPLICIT_LOD, Op.IMAGE_SAMPLE_PROJ_IMPLICIT_LOD,
        Op.IMAGE_SAMPLE_PROJ_DREF_IMPLICIT_LOD, Op.IMAGE_QUERY_LOD, Op.IMAGE_SPARSE_SAMPLE_IMPLICIT_LOD,
        Op.IMAGE_SPARSE_SAMPLE_DREF_IMPLICIT_LOD, Op.IMAGE_GATHER, Op.IMAGE_DREF_GATHER, Op.IMAGE_SPARSE_GATHER,
        Op.IMAGE_SPARSE_DREF_GATHER, Glsl.INTERPOLATE_AT_CENTROID, Glsl.INTERPOLATE_AT_SAMPLE,
        Glsl.INTERPOLATE_AT_OFFSET,
    ]),
    (CONVERGENT | UNSAFE, [
        Op.SUBGROUP_BALLOT_KHR, Op.SUBGROUP_FIRST_INVOCATION_KHR, Op.SUBGROUP_ALL_KHR, Op.SUBGROUP_ANY_KHR,
        Op.SUBGROUP_ALL_EQUAL_KHR, Op.SUBGROUP_READ_INVOCATION_KHR, Op.GROUP_NON_UNIFORM_ROTATE_KHR,
        Op.COOPERATIVE_MATRIX_MUL_ADD_KHR, Op.COOPERATIVE_MATRIX_CONVERT_NV, Op.COOPERATIVE_MATRIX_TRANSPOSE_NV,
        Op.COMPOSITE_CONSTRUCT_COOP_MAT_QCOM, Op.COMPOSITE_EXTRACT_COOP_MAT_QCOM,
    ]),
    (READS | UNSAFE, [
        Op.LOAD, Op.IMAGE_READ, Op.IMAGE_SPARSE_READ, Op.IS_HELPER_INVOCATION_EXT, Op.COLOR_ATTACHMENT_READ_EXT,
        Op.DEPTH_ATTACHMENT_READ_EXT, Op.STENCIL_ATTACHMENT_READ_EXT,
    ]),
    (WRITES | OBSERVABLE | UNSAFE, [Op.STORE, Op.IMAGE_WRITE, Glsl.MODF, Glsl.FREXP]),
    (READS | WRITES | OBSERVABLE | UNSAFE, [Op.COPY_MEMORY]),
    (BOUND_TO_BLOCK | UNSAFE, [Op.PHI, Op.VARIABLE, Op.UNTYPED_VARIABLE_KHR, Op.SAMPLED_IMAGE]),
    (OBSERVABLE | BOUND_TO_BLOCK | UNSAFE, [Pseudo.KEEP, Op.BRANCH, Op.BRANCH_CONDITIONAL, Op.SWITCH, Op.UNREACHABLE]),
    (UNKNOWN, [Op.COOPERATIVE_MATRIX_REDUCE_NV, Op.COMPOSITE_CONSTRUCT_CONTINUED_INTEL]),
]  # fmt: skip

_TABLE: Final = {opcode: effects for effects, opcodes in _BY_OPCODE for opcode in opcodes}
_COMMON: Final = [-1] * 256  # The table again, for the opcodes that make up most code.


def effects_of_opcode(opcode: int) -> int:
    is_common = opcode < len(_COMMON)
    if is_common and _COMMON[opcode] >= 0:
        return _COMMON[opcode]
    effects = _TABLE.get(opcode)
    if effects is None:
        effects = _TABLE[opcode] = PURE if is_glsl(opcode) else _BY_CLASS.get(instruction_class(opcode), UNKNOWN)
    if is_common:
        _COMMON[opcode] = effects
    return effects


def effects_of(instruction: Instruction, memory: Memory) -> int:
    opcode = instruction.opcode
    effects = effects_of_opcode(opcode)
    if not effects & ~UNSAFE:
        # Arithmetic on cooperative matrices involves the whole group.
        return CONVERGENT | UNSAFE if instruction.type.count < 0 and _is_cooperative(instruction) else effects
    if opcode == Op.LOAD or opcode == Op.IMAGE_READ or opcode == Op.IMAGE_SPARSE_READ:
        return effects | OBSERVABLE if memory.is_volatile(instruction) else effects
    return _extended_effects(instruction) if opcode == Op.EXT_INST else effects


def is_removable(instruction: Instruction, memory: Memory) -> bool:
    """Whether it may go once nothing uses its value."""
    return not effects_of(instruction, memory) & OBSERVABLE


def only_computes(instruction: Instruction, memory: Memory) -> bool:
    """Whether its operands alone decide what it does, so that it may be repeated wherever it runs."""
    return not effects_of(instruction, memory) & ~UNSAFE


def _is_cooperative(instruction: Instruction) -> bool:
    opcode = instruction.type.opcode
    return opcode == Op.TYPE_COOPERATIVE_MATRIX_KHR or opcode == Op.TYPE_COOPERATIVE_MATRIX_NV


def _extended_effects(instruction: Instruction) -> int:
    name = instruction.operands[0].operands[0].name or ""
    if name.startswith("NonSemantic."):
        # Such as a debug printf: it must stay, and sees memory, but changes none.
        return READS | OBSERVABLE | UNSAFE | BOUND_TO_BLOCK
    if name == "SPV_AMD_shader_trinary_minmax":
        return PURE
    if name == "OpenCL.std" and not any(operand.type.is_pointer for operand in instruction.operands):
        return UNSAFE
    return UNKNOWN

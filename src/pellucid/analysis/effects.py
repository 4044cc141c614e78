"""What running an instruction does, besides yielding its value. Passes ask here, and keep no lists of their own.

An instruction that the table does not know has every effect, so it stays where it is.
"""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.ir.nodes import Instruction, Pseudo, Type
from pellucid.ir.pointers import is_access_chain, root_of
from pellucid.spirv.enums import BuiltIn, Decoration, ImageOperands, MemoryAccess, StorageClass
from pellucid.spirv.kinds import is_integer_division
from pellucid.spirv.layout import instruction_class
from pellucid.spirv.opcodes import GLSL_BASE, Glsl, Op

PURE: Final = 0
READS: Final = 1  # Its value depends on memory or state that may change.
WRITES: Final = 2  # It may change memory, or make another invocation's changes visible.
OBSERVABLE: Final = 4  # It stays even if nothing uses its value.
DERIVATIVE: Final = 8  # It needs its quad's other invocations.
CONVERGENT: Final = 16  # It depends on exactly which invocations run it.
UNSAFE: Final = 32  # It may not run where the source would not run it.
BOUND_TO_BLOCK: Final = 64  # It stays in its block.
UNKNOWN: Final = 127

_BY_CLASS: Final = {
    "Arithmetic": PURE, "Bit": PURE, "Conversion": PURE, "Relational_and_Logical": PURE, "Composite": PURE,
    "Derivative": DERIVATIVE | UNSAFE, "Non-Uniform": CONVERGENT | UNSAFE,
    "Atomic": READS | WRITES | OBSERVABLE | UNSAFE,
}  # fmt: skip

_DIVISIONS: Final = [Op.U_DIV, Op.S_DIV, Op.U_MOD, Op.S_REM, Op.S_MOD]
_BY_OPCODE: Final = [
    (PURE, [
        Op.NOP, Op.UNDEF, Op.ACCESS_CHAIN, Op.IN_BOUNDS_ACCESS_CHAIN, Op.PTR_EQUAL, Op.PTR_NOT_EQUAL, Op.SIZE_OF,
        Op.COOPERATIVE_MATRIX_LENGTH_KHR, Op.IMAGE_SPARSE_TEXELS_RESIDENT,
    ]),
    (UNSAFE, [
        *_DIVISIONS, Op.VECTOR_EXTRACT_DYNAMIC, Op.VECTOR_INSERT_DYNAMIC, Op.PTR_ACCESS_CHAIN, Op.PTR_DIFF,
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
_COMMON: Final = [-1] * (Op.UNREACHABLE + 1)  # The table again, for the opcodes that make up most code.
_FROM_FIRST_OPERAND: Final = {
    Op.COPY_OBJECT,
    Op.PTR_ACCESS_CHAIN,
    Op.IN_BOUNDS_PTR_ACCESS_CHAIN,
    Op.RAW_ACCESS_CHAIN_NV,
}
_UNTYPED_CHAINS: Final = {
    Op.UNTYPED_ACCESS_CHAIN_KHR, Op.UNTYPED_IN_BOUNDS_ACCESS_CHAIN_KHR, Op.UNTYPED_PTR_ACCESS_CHAIN_KHR,
    Op.UNTYPED_IN_BOUNDS_PTR_ACCESS_CHAIN_KHR,
}  # fmt: skip
_ORDERED_ACCESS: Final = MemoryAccess.VOLATILE | MemoryAccess.MAKE_POINTER_AVAILABLE | MemoryAccess.MAKE_POINTER_VISIBLE


def effects_of_opcode(opcode: int) -> int:
    if opcode <= Op.UNREACHABLE and _COMMON[opcode] >= 0:
        return _COMMON[opcode]
    effects = _TABLE.get(opcode)
    if effects is None:
        is_library = GLSL_BASE <= opcode < Pseudo.LITERAL
        effects = _TABLE[opcode] = PURE if is_library else _BY_CLASS.get(instruction_class(opcode), UNKNOWN)
    if opcode <= Op.UNREACHABLE:
        _COMMON[opcode] = effects
    return effects


def effects_of(instruction: Instruction) -> int:
    opcode = instruction.opcode
    effects = effects_of_opcode(opcode)
    if effects == PURE:
        # Arithmetic on cooperative matrices involves the whole group.
        return CONVERGENT | UNSAFE if instruction.type.count < 0 and _is_cooperative(instruction) else PURE
    if opcode == Op.LOAD:
        return effects | OBSERVABLE if is_volatile(instruction) else effects
    if is_integer_division(opcode):
        return PURE if _is_safe_divisor(instruction.operands[1]) else effects
    if (opcode == Op.IMAGE_READ or opcode == Op.IMAGE_SPARSE_READ) and _reads_volatile_texel(instruction):
        return effects | OBSERVABLE
    if opcode == Op.EXT_INST:
        return _extended_effects(instruction)
    return effects


def is_removable(instruction: Instruction) -> bool:
    """Whether it may go once nothing uses its value."""
    return not effects_of(instruction) & OBSERVABLE


def is_volatile(access: Instruction) -> bool:
    """Whether a load, store or copy has to happen exactly as written."""
    operands = access.operands
    first_mask = 1 if access.opcode == Op.LOAD else 2
    if len(operands) > first_mask:
        masks = operands[first_mask:] if access.opcode == Op.COPY_MEMORY else [operands[first_mask]]
        if any(mask.opcode == Pseudo.LITERAL and mask.number & _ORDERED_ACCESS for mask in masks):
            return True
    return _is_volatile_memory(operands[0]) or (access.opcode == Op.COPY_MEMORY and _is_volatile_memory(operands[1]))


def _is_volatile_memory(pointer: Instruction) -> bool:
    # Demotion changes HelperInvocation, which only newer modules have to mark.
    if pointer.type.storage == StorageClass.INPUT:
        if root_of(pointer).decoration(Decoration.BUILT_IN) == BuiltIn.HELPER_INVOCATION:
            return True
    return is_memory_marked(pointer, Decoration.VOLATILE)


def is_memory_marked(pointer: Instruction, decoration: int) -> bool:
    """Whether the pointer, one that it is made from, or a member of a struct on the way has the decoration."""
    storage = pointer.type.storage
    is_own = storage == StorageClass.FUNCTION or storage == StorageClass.PRIVATE
    while not pointer.has(decoration) and (is_own or not has_member_with(pointer, decoration)):
        if is_access_chain(pointer):
            pointer = pointer.operands[0]
        elif pointer.opcode == Op.VARIABLE:
            return False
        elif pointer.opcode in _FROM_FIRST_OPERAND:
            pointer = pointer.operands[0]
        elif pointer.opcode not in _UNTYPED_CHAINS:
            return False
        elif not is_own and _has_marked_member(pointer.operands[0].type, decoration):
            return True
        else:
            pointer = pointer.operands[1]
    return True


def has_member_with(pointer: Instruction, decoration: int) -> bool:
    """Whether what `pointer` points to has a member so decorated, at any depth."""
    return _has_marked_member(pointer.type.element, decoration)


def _has_marked_member(pointee: Type, decoration: int) -> bool:
    if decoration in pointee.nested_kinds:
        return True
    return pointee.annotations is not None and decoration in pointee.decoration_kinds()


def _reads_volatile_texel(read: Instruction) -> bool:
    ordered = ImageOperands.VOLATILE_TEXEL | ImageOperands.MAKE_TEXEL_VISIBLE
    if len(read.operands) > 2 and read.operands[2].number & ordered:
        return True
    image = read.operands[0]
    return image.opcode == Op.LOAD and _is_volatile_memory(image.operands[0])


def _is_cooperative(instruction: Instruction) -> bool:
    opcode = instruction.type.opcode
    return opcode == Op.TYPE_COOPERATIVE_MATRIX_KHR or opcode == Op.TYPE_COOPERATIVE_MATRIX_NV


def _is_safe_divisor(divisor: Instruction) -> bool:
    lanes = divisor.operands if divisor.opcode == Op.CONSTANT_COMPOSITE else [divisor]
    return all(lane.opcode == Op.CONSTANT and lane.number != 0 and lane.signed_number != -1 for lane in lanes)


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

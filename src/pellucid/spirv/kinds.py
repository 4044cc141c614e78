"""Named questions about opcodes. Only this file relies on how the specification numbers them."""

from __future__ import annotations

from pellucid.spirv.opcodes import Glsl, Op


def is_scalar_type(opcode: int) -> bool:
    return Op.TYPE_BOOL <= opcode <= Op.TYPE_FLOAT


def is_texture_type(opcode: int) -> bool:
    """An image, a sampler, or both in one."""
    return Op.TYPE_IMAGE <= opcode <= Op.TYPE_SAMPLED_IMAGE


def is_handle_type(opcode: int) -> bool:
    """One whose values stand for descriptors."""
    return is_texture_type(opcode) or opcode == Op.TYPE_ACCELERATION_STRUCTURE_KHR or opcode == Op.TYPE_TENSOR_ARM


def is_extension_type(opcode: int) -> bool:
    """Of a type: whether SPIR-V 1.0 lacks it, as it does cooperative matrices."""
    return opcode > Op.TYPE_FORWARD_POINTER


def is_from_extension(opcode: int) -> bool:
    return opcode > Op.PTR_DIFF


def is_scalar_constant(opcode: int) -> bool:
    return Op.CONSTANT_TRUE <= opcode <= Op.CONSTANT


def is_specialization_constant(opcode: int) -> bool:
    return Op.SPEC_CONSTANT_TRUE <= opcode <= Op.SPEC_CONSTANT_OP or opcode == Op.SPEC_CONSTANT_COMPOSITE_REPLICATE_EXT


def declares_constant(opcode: int) -> bool:
    return Op.CONSTANT_TRUE <= opcode <= Op.CONSTANT_NULL or is_specialization_constant(opcode)


def is_call_or_memory_access(opcode: int) -> bool:
    """A call, a variable, a load, a store, a copy, a texel pointer or an access chain."""
    return Op.FUNCTION_CALL <= opcode <= Op.IN_BOUNDS_ACCESS_CHAIN


def takes_only_values(opcode: int) -> bool:
    """False for the instructions that may name a type or a function, as calls and many extensions do."""
    return Op.VARIABLE <= opcode <= Op.RETURN_VALUE


def is_control_flow(opcode: int) -> bool:
    return Op.PHI <= opcode <= Op.UNREACHABLE


def is_untyped_chain(opcode: int) -> bool:
    """Its operands are a type, the base pointer, and then the indices."""
    return (
        opcode == Op.UNTYPED_ACCESS_CHAIN_KHR
        or opcode == Op.UNTYPED_IN_BOUNDS_ACCESS_CHAIN_KHR
        or opcode == Op.UNTYPED_PTR_ACCESS_CHAIN_KHR
        or opcode == Op.UNTYPED_IN_BOUNDS_PTR_ACCESS_CHAIN_KHR
    )


def is_pointer_cast(opcode: int) -> bool:
    return opcode == Op.CONVERT_PTR_TO_U or Op.CONVERT_U_TO_PTR <= opcode <= Op.BITCAST


def is_atomic(opcode: int) -> bool:
    return (
        Op.ATOMIC_LOAD <= opcode <= Op.ATOMIC_XOR
        or opcode == Op.ATOMIC_FLAG_TEST_AND_SET
        or opcode == Op.ATOMIC_FLAG_CLEAR
        or opcode == Op.ATOMIC_F_ADD_EXT
        or opcode == Op.ATOMIC_F_MIN_EXT
        or opcode == Op.ATOMIC_F_MAX_EXT
    )


def is_barrier(opcode: int) -> bool:
    return opcode == Op.CONTROL_BARRIER or opcode == Op.MEMORY_BARRIER


def reads_texture(opcode: int) -> bool:
    """A sample, a fetch or a gather."""
    return Op.IMAGE_SAMPLE_IMPLICIT_LOD <= opcode <= Op.IMAGE_DREF_GATHER


def is_interpolation(opcode: int) -> bool:
    return Glsl.INTERPOLATE_AT_CENTROID <= opcode <= Glsl.INTERPOLATE_AT_OFFSET


def has_fixed_members(opcode: int) -> bool:
    """A shuffle, a construct, an extract or an insert: literals say which member goes where."""
    return Op.VECTOR_SHUFFLE <= opcode <= Op.COMPOSITE_INSERT


def rearranges(opcode: int) -> bool:
    """One of `has_fixed_members`, a dynamic extract or insert, or a copy."""
    return Op.VECTOR_EXTRACT_DYNAMIC <= opcode <= Op.COPY_OBJECT


def only_moves_data(opcode: int) -> bool:
    """Whether every bit of its result is a bit that it was given."""
    return (
        rearranges(opcode)
        or opcode == Op.PHI
        or opcode == Op.SELECT
        or opcode == Op.LOAD
        or opcode == Op.COPY_LOGICAL
        or opcode == Op.TRANSPOSE
    )


def may_be_arithmetic(opcode: int) -> bool:
    """False for the core instructions on pointers, composites and images."""
    return opcode >= Op.CONVERT_F_TO_U


def is_number_conversion(opcode: int) -> bool:
    return Op.CONVERT_F_TO_U <= opcode <= Op.QUANTIZE_TO_F16


def is_width_conversion(opcode: int) -> bool:
    return Op.U_CONVERT <= opcode <= Op.F_CONVERT


def is_basic_arithmetic(opcode: int) -> bool:
    """A negation, a sum, a difference, a product, a quotient or a remainder, of integers or floats."""
    return Op.S_NEGATE <= opcode <= Op.F_MOD


def is_sum_or_product(opcode: int) -> bool:
    """Differences count as sums."""
    return Op.I_ADD <= opcode <= Op.F_MUL


def is_integer_division(opcode: int) -> bool:
    """A quotient or a remainder."""
    return Op.U_DIV <= opcode <= Op.S_MOD and opcode != Op.F_DIV


def is_linear_algebra(opcode: int) -> bool:
    """A product that involves a vector or a matrix as a whole."""
    return Op.VECTOR_TIMES_SCALAR <= opcode <= Op.DOT


def is_extended_arithmetic(opcode: int) -> bool:
    """It yields a low and a high part."""
    return Op.I_ADD_CARRY <= opcode <= Op.S_MUL_EXTENDED


def is_accumulating_dot(opcode: int) -> bool:
    return Op.S_DOT_ACC_SAT <= opcode <= Op.SU_DOT_ACC_SAT


def is_shift(opcode: int) -> bool:
    return Op.SHIFT_RIGHT_LOGICAL <= opcode <= Op.SHIFT_LEFT_LOGICAL


def is_bitwise(opcode: int) -> bool:
    """Or, exclusive or, and."""
    return Op.BITWISE_OR <= opcode <= Op.BITWISE_AND


def is_bit_field(opcode: int) -> bool:
    return Op.BIT_FIELD_INSERT <= opcode <= Op.BIT_FIELD_U_EXTRACT


def is_logical(opcode: int) -> bool:
    """From Booleans to a Boolean."""
    return Op.LOGICAL_EQUAL <= opcode <= Op.LOGICAL_NOT


def is_integer_comparison(opcode: int) -> bool:
    return Op.I_EQUAL <= opcode <= Op.S_LESS_THAN_EQUAL


def is_signed_comparison(opcode: int) -> bool:
    return (
        opcode == Op.S_LESS_THAN
        or opcode == Op.S_LESS_THAN_EQUAL
        or opcode == Op.S_GREATER_THAN
        or opcode == Op.S_GREATER_THAN_EQUAL
    )


def is_float_comparison(opcode: int) -> bool:
    return Op.F_ORD_EQUAL <= opcode <= Op.F_UNORD_GREATER_THAN_EQUAL


def is_integer_bound(opcode: int) -> bool:
    """A minimum, a maximum or a clamp."""
    return Glsl.U_MIN <= opcode <= Glsl.S_CLAMP and opcode != Glsl.F_MAX and opcode != Glsl.F_CLAMP


def ignores_nan(opcode: int) -> bool:
    """NMin, NMax and NClamp."""
    return Glsl.N_MIN <= opcode <= Glsl.N_CLAMP


def rounds_to_whole(opcode: int) -> bool:
    return Glsl.ROUND <= opcode <= Glsl.TRUNC or opcode == Glsl.FLOOR or opcode == Glsl.CEIL


def is_rounding_or_sign(opcode: int) -> bool:
    """One of `rounds_to_whole`, an absolute value, a sign or a fraction."""
    return Glsl.ROUND <= opcode <= Glsl.FRACT


def is_trigonometry(opcode: int) -> bool:
    return Glsl.RADIANS <= opcode <= Glsl.ATAN2


def is_exponential(opcode: int) -> bool:
    """A power, a logarithm or a root."""
    return Glsl.POW <= opcode <= Glsl.INVERSE_SQRT


def is_uniformly_typed_function(opcode: int) -> bool:
    """A function of GLSL.std.450 whose operands all have the shape of its result."""
    return Glsl.ROUND <= opcode <= Glsl.INVERSE_SQRT or Glsl.F_MIN <= opcode <= Glsl.FMA


def packs_floats(opcode: int) -> bool:
    return Glsl.PACK_SNORM4X8 <= opcode <= Glsl.PACK_HALF2X16


def works_lane_by_lane(opcode: int) -> bool:
    """Whether each component of a vector result depends on just that component of each vector operand."""
    return (
        Op.S_NEGATE <= opcode <= Op.VECTOR_TIMES_SCALAR
        or is_number_conversion(opcode)
        or Op.IS_NAN <= opcode <= Op.BIT_COUNT
        or is_uniformly_typed_function(opcode)
        or ignores_nan(opcode)
    )


def commutes(opcode: int) -> bool:
    return (
        opcode == Op.I_ADD or opcode == Op.F_ADD or opcode == Op.I_MUL or opcode == Op.F_MUL or opcode == Op.DOT
        or is_bitwise(opcode) or Op.LOGICAL_EQUAL <= opcode <= Op.LOGICAL_AND
        or opcode == Op.I_EQUAL or opcode == Op.I_NOT_EQUAL or Op.F_ORD_EQUAL <= opcode <= Op.F_UNORD_NOT_EQUAL
        or opcode == Glsl.U_MIN or opcode == Glsl.S_MIN or opcode == Glsl.U_MAX or opcode == Glsl.S_MAX
    )  # fmt: skip


def is_group_reduction(opcode: int) -> bool:
    """Its operands are a scope, a group operation and a value."""
    return Op.GROUP_NON_UNIFORM_I_ADD <= opcode <= Op.GROUP_NON_UNIFORM_LOGICAL_XOR

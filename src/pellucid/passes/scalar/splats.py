"""Vector arithmetic in which fewer components matter than are computed."""

from __future__ import annotations

from pellucid.analysis.decorations import has_only_permissions
from pellucid.analysis.folding import splat_bits
from pellucid.editing.editor import Editor
from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction
from pellucid.semantics.evaluation import Family, family_of, is_componentwise
from pellucid.semantics.floats import float_to_bits, sign_bit
from pellucid.spirv.enums import StorageClass
from pellucid.spirv.kinds import has_fixed_members, is_shift, is_sum_or_product, reads_texture
from pellucid.spirv.opcodes import Op


def serves_only(value: Instruction, user: Instruction) -> bool:
    """Whether `value` stops running when `user` does, and runs no less often."""
    return value.block is user.block and value.use_count == user.operands.count(value)


def stays_whole(vector: Instruction) -> bool:
    """A vector that is taken apart again, now or after inlining and promotion, would have cost nothing."""
    for user in vector.users():
        opcode = user.opcode
        if opcode == Op.STORE:
            if user.operands[0].type.storage == StorageClass.FUNCTION:
                return False
        elif opcode == Op.COMPOSITE_CONSTRUCT:
            if user.type.opcode != Op.TYPE_MATRIX:
                return False
        elif has_fixed_members(opcode) or opcode in (Op.COPY_OBJECT, Op.FUNCTION_CALL, Op.RETURN_VALUE):
            return False
    return vector.use_count > 0


def neutral_bits(opcode: int, width: int) -> int:
    """The second operand that makes the instruction yield its first, or -1."""
    if opcode == Op.F_ADD:
        return sign_bit(width)
    if opcode == Op.F_MUL:
        return float_to_bits(1.0, width)
    if is_sum_or_product(opcode) or is_shift(opcode) or opcode == Op.BITWISE_OR or opcode == Op.BITWISE_XOR:
        return int(opcode == Op.I_MUL)
    return -1


def may_pad(untouched: Instruction, result: Instruction) -> bool:
    """Whether `untouched` may go through an operation that does nothing on its way to `result`.

    A float that is only moved may hold packed bits, which a device flushes or replaces if they spell a denormal or a
    NaN. So it must come from arithmetic, or go to nothing else.
    """
    if untouched.opcode == Op.COMPOSITE_EXTRACT:
        untouched = untouched.operands[0]
    if result.type.is_integer or _is_arithmetic(untouched):
        return True
    return all(_is_arithmetic(user) or reads_texture(user.opcode) for user in result.users())


def _is_arithmetic(instruction: Instruction) -> bool:
    family = family_of(instruction.opcode)
    return family != Family.NONE and family != Family.REARRANGEMENT and family != Family.BITCAST


def simplify_splats(editor: Editor, instruction: Instruction) -> bool:
    """Works on the scalar that a vector repeats, not on the vector."""
    opcode = instruction.opcode
    operands = instruction.operands
    result_type = instruction.type
    if not result_type.is_vector or not is_componentwise(opcode) or not editor.floats.may_reshape(instruction):
        return False
    if opcode == Op.VECTOR_TIMES_SCALAR and operands[0].is_constant and result_type.is_float:
        is_one = splat_bits(operands[0]) == float_to_bits(1.0, result_type.width)
        if is_one and instruction.annotations is None and editor.floats.may_pad(result_type):
            editor.rewrite(instruction, Op.COMPOSITE_CONSTRUCT, [operands[1]] * result_type.count)
            return True
    scalars: list[Instruction] = []
    frees_splat = False
    for index, operand in enumerate(operands):
        scalar = _repeated_scalar(editor.module, operand)
        if scalar is not None:
            scalars.append(scalar)
            if operand.opcode == Op.COMPOSITE_CONSTRUCT:
                frees_splat = frees_splat or serves_only(operand, instruction)
                if opcode == Op.F_MUL and _repeated_scalar(editor.module, operands[1 - index]) is None:
                    editor.rewrite(instruction, Op.VECTOR_TIMES_SCALAR, [operands[1 - index], scalar])
                    return True
    if len(scalars) < len(operands) or not frees_splat or not has_only_permissions(instruction):
        return False
    if editor.module.is_storage_only(result_type):
        return False
    scalar_opcode = Op.F_MUL if opcode == Op.VECTOR_TIMES_SCALAR else opcode
    once = editor.insert(instruction, scalar_opcode, result_type.scalar, scalars)
    editor.derive(once, [instruction])
    editor.rewrite(instruction, Op.COMPOSITE_CONSTRUCT, [once] * result_type.count)
    return True


def update_in_place(editor: Editor, insert: Instruction) -> bool:
    """`v.y -= 0.5` becomes `v - vec3(0.0, 0.5, 0.0)`: one instruction for three."""
    update = insert.operands[0]
    vector = insert.operands[1]
    opcode = update.opcode
    if not is_sum_or_product(opcode) or not vector.type.is_vector:
        return False
    old, amount = update.operands[0], update.operands[1]
    if not amount.is_number or old.opcode != Op.COMPOSITE_EXTRACT or old.operands[0] is not vector:
        return False
    if old.operands[1] is not insert.operands[2] or not (serves_only(update, insert) and serves_only(old, update)):
        return False
    # Relaxed arithmetic would cut the other components short.
    if update.annotations is not None or insert.annotations is not None:
        return False
    if not editor.floats.may_pad(vector.type) or not stays_whole(insert) or not may_pad(vector, insert):
        return False
    scalar = vector.type.scalar
    lanes = [editor.module.scalar(scalar, neutral_bits(opcode, scalar.width))] * vector.type.count
    lanes[insert.operands[2].number] = editor.module.scalar(scalar, amount.number)
    editor.rewrite(insert, opcode, [vector, editor.module.composite(vector.type, lanes)])
    return True


def _is_made_of_scalars(vector: Instruction) -> bool:
    return (
        vector.opcode == Op.COMPOSITE_CONSTRUCT
        and len(vector.operands) == vector.type.count
        and has_only_permissions(vector)
    )


def _repeated_scalar(module: Module, value: Instruction) -> Instruction | None:
    if value.type.is_scalar:
        return value
    if _is_made_of_scalars(value):
        return value.operands[0] if value.operands.count(value.operands[0]) == value.type.count else None
    bits = splat_bits(value)
    return None if bits < 0 else module.scalar(value.type.scalar, bits)

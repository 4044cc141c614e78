"""Whether computing a value earlier is worth the register that it then holds."""

from __future__ import annotations

from pellucid.analysis.memory import Memory
from pellucid.analysis.uniformity import Across, Uniformity, uniformity_anywhere
from pellucid.ir.nodes import Instruction
from pellucid.ir.pointers import is_access_chain
from pellucid.spirv.kinds import is_bitwise, is_shift, only_moves_data
from pellucid.spirv.opcodes import Op


def worth_leaving_loops(candidates: list[Instruction], uniformity: Uniformity) -> set[Instruction]:
    """Of the invariant instructions, each listed after its operands, those that should move.

    A uniform value takes a scalar register, of which there are plenty. Any other takes one in every lane for the
    whole loop, so it must save more than one cheap step, or take the place of an operand. A Boolean stays with
    its branch: drivers keep it in a flag, and make a mask of it only if it has to last.
    """
    worthy: set[Instruction] = set()
    for value in reversed(candidates):
        if any([user in worthy for user in value.users()]):
            worthy.add(value)
        elif not value.type.is_bool and (
            not _is_cheap(value)
            or uniformity.of(value, value.parent) != Across.NOTHING
            or any([_gives_way(operand, uniformity) for operand in value.operands])
        ):
            worthy.add(value)
    return worthy


def _is_cheap(value: Instruction) -> bool:
    opcode = value.opcode
    is_sum = opcode == Op.I_ADD or opcode == Op.I_SUB
    is_copy = opcode != Op.LOAD and only_moves_data(opcode)
    return is_sum or is_copy or is_bitwise(opcode) or is_shift(opcode) or is_access_chain(value)


def _gives_way(operand: Instruction, uniformity: Uniformity) -> bool:
    """Whether the operand's register becomes free. A loop keeps whatever it takes from outside until it ends."""
    block = operand.block
    if block is None or operand.type.is_pointer or uniformity.of(operand, block) != Across.NOTHING:
        return False
    return operand.use_count == 1


def worth_leaving_arms(instruction: Instruction, condition: Instruction, memory: Memory) -> bool:
    """For what both arms of an `if` compute. Where all lanes agree only one arm runs, so moving it saves no time."""
    if uniformity_anywhere(condition, memory) == Across.NOTHING:
        return True
    return uniformity_anywhere(instruction, memory) != Across.NOTHING or any(
        [operand.block is not None and operand.use_count <= 2 for operand in instruction.operands]
    )

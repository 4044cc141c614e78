"""The part of uniformity that says where the NonUniform decoration is due."""

from __future__ import annotations

from pellucid.analysis.calls import callee_of
from pellucid.analysis.flow import instructions_of
from pellucid.analysis.memory import Memory, descriptor_depth, is_own
from pellucid.analysis.uniformity import Across, Uniformity, is_resource
from pellucid.ir.nodes import Function, Instruction
from pellucid.ir.pointers import indices_of, is_access_chain, is_variable, root_of
from pellucid.semantics.evaluation import can_evaluate
from pellucid.spirv.enums import Decoration
from pellucid.spirv.opcodes import Op


def non_uniform_is_due(memory: Memory) -> list[Instruction]:
    """The undecorated pointers and handles whose descriptor is chosen by a value that the source marks NonUniform.

    The mark passes through arithmetic, calls and the invocation's own memory, and ends at a value that is uniform.
    """
    functions = [function for function in memory.module.functions if not function.erased]
    values = [value for function in functions for value in function.parameters + instructions_of(function)]
    work = [value for value in values if value.has(Decoration.NON_UNIFORM)]
    marked = set(work)
    analyses: dict[Function, Uniformity] = {}
    while work:
        value = work.pop()
        for user in value.users():
            for heir in _heirs(value, user):
                block = heir.block
                if heir in marked:
                    continue
                if block is not None and not heir.type.is_pointer and heir.opcode != Op.FUNCTION_CALL:
                    if block.function not in analyses:
                        analyses[block.function] = Uniformity(block.function, memory)
                    if analyses[block.function].of(heir, block) >= Across.WORKGROUP:
                        continue
                marked.add(heir)
                work.append(heir)
    return [
        value for value in values if value in marked and is_resource(value) and not value.has(Decoration.NON_UNIFORM)
    ]


def _heirs(value: Instruction, user: Instruction) -> list[Instruction]:
    """What differs between invocations because `value` does."""
    opcode = user.opcode
    if opcode == Op.FUNCTION_CALL:
        parameters = callee_of(user).parameters
        return [parameters[index] for index, argument in enumerate(user.operands[1:]) if argument is value]
    if opcode == Op.RETURN_VALUE:
        return [call for call in user.parent.function.users() if call.opcode == Op.FUNCTION_CALL]
    if opcode == Op.STORE:
        return [root_of(user.operands[0])] if user.operands[1] is value and is_own(user.operands[0]) else []
    if is_access_chain(user) and value is not user.operands[0] and is_resource(user):
        root = root_of(user)
        return [user] if not is_variable(root) or value in indices_of(user)[: descriptor_depth(root)] else []
    if opcode == Op.LOAD:
        return [user] if is_own(value) or is_resource(user) or user.type.is_aggregate else []
    is_passed_on = can_evaluate(opcode) or opcode == Op.PHI or is_access_chain(user) or is_resource(user)
    return [user] if is_passed_on or opcode == Op.IMAGE_TEXEL_POINTER else []

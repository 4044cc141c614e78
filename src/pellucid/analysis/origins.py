"""Follows a pointer or a handle back to the variables that it may come from."""

from __future__ import annotations

from pellucid.analysis.calls import callee_of, is_exported
from pellucid.hints import Final
from pellucid.ir.nodes import Instruction
from pellucid.ir.pointers import accesses_of, escapes, is_access_chain, is_variable, root_of
from pellucid.spirv.enums import StorageClass
from pellucid.spirv.kinds import is_untyped_chain
from pellucid.spirv.opcodes import Op

_MOST_STEPS: Final = 128  # Past this a pointer is unknown, which keeps every question short.
_FROM_FIRST_OPERAND: Final = {
    Op.COPY_OBJECT, Op.PTR_ACCESS_CHAIN, Op.IN_BOUNDS_PTR_ACCESS_CHAIN, Op.RAW_ACCESS_CHAIN_NV, Op.IMAGE_TEXEL_POINTER,
    Op.SAMPLED_IMAGE, Op.IMAGE, Op.COMPOSITE_EXTRACT,
}  # fmt: skip


class Origins:
    """`looks_far` also follows calls, parameters and local memory."""

    def __init__(self, start: Instruction, looks_far: bool) -> None:
        self.variables: list[Instruction] = []
        self.steps = [start]  # Everything on the way.
        self.dead_ends: list[Instruction] = []  # What could not be followed, and so may be anything.
        self.went_far = False  # Passes replace the variables of other functions, so these may be out of date.
        self._looks_far = looks_far
        done = 0
        while done < len(self.steps):
            step = self.steps[done]
            done += 1
            sources = None if len(self.steps) > _MOST_STEPS else self._sources(step)
            if sources is None or len(sources) > _MOST_STEPS:
                self.dead_ends.append(step)
                continue
            for source in sources:
                if source not in self.steps:
                    self.steps.append(source)

    def _sources(self, value: Instruction) -> list[Instruction] | None:
        opcode = value.opcode
        operands = value.operands
        if is_variable(value):
            self.variables.append(value)
            return []
        if opcode == Op.UNDEF or opcode == Op.CONSTANT_NULL:
            return []
        if is_access_chain(value) or opcode in _FROM_FIRST_OPERAND:
            return operands[:1]
        if is_untyped_chain(opcode):
            return operands[1:2]
        if opcode == Op.BITCAST and operands[0].type.is_pointer:
            return operands
        if opcode == Op.PHI:
            return operands
        if opcode == Op.SELECT:
            return operands[1:]
        if opcode == Op.LOAD and operands[0].type.storage == StorageClass.UNIFORM_CONSTANT:
            return operands[:1]
        if not self._looks_far:
            return None
        self.went_far = True
        if opcode == Op.FUNCTION_PARAMETER:
            return _arguments_for(value)
        if opcode == Op.FUNCTION_CALL and callee_of(value).blocks:
            blocks = [block for block in callee_of(value).blocks if not block.erased and block.returns]
            return [result for block in blocks for result in block.terminator.operands]
        return _values_held(root_of(operands[0])) if opcode == Op.LOAD else None


def _arguments_for(parameter: Instruction) -> list[Instruction] | None:
    if not parameter.use_count:
        return None
    function = parameter.users()[0].parent.function
    if not 0 < function.use_count <= _MOST_STEPS or is_exported(function) or parameter not in function.parameters:
        return None
    if any([call.opcode != Op.FUNCTION_CALL for call in function.users()]):
        return None
    index = function.parameters.index(parameter)
    return [call.operands[index + 1] for call in function.users()]


def _values_held(variable: Instruction) -> list[Instruction] | None:
    """The variable counts too, since its decorations speak for what it holds."""
    storage = variable.type.storage
    if variable.opcode != Op.VARIABLE or (storage != StorageClass.FUNCTION and storage != StorageClass.PRIVATE):
        return None
    if variable.use_count > _MOST_STEPS or escapes(variable):
        return None
    stored = [access.operands[1] for access in accesses_of(variable) if access.opcode == Op.STORE]
    return [variable] + variable.operands[1:] + stored

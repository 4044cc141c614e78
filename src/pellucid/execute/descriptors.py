"""Watches the use of descriptors: those of an array must be the same across a subgroup, unless NonUniform says not."""

from collections.abc import Callable
from typing import Final

from pellucid.execute.program import Program
from pellucid.execute.state import Deed, Invocation
from pellucid.execute.verdict import UNDEFINED_BEHAVIOUR
from pellucid.ir.nodes import Instruction
from pellucid.spirv.enums import Decoration
from pellucid.spirv.opcodes import Op

_DERIVING: Final = {
    Op.LOAD, Op.ACCESS_CHAIN, Op.IN_BOUNDS_ACCESS_CHAIN, Op.SAMPLED_IMAGE, Op.IMAGE, Op.COPY_OBJECT, Op.BITCAST,
    Op.IMAGE_TEXEL_POINTER,
}  # fmt: skip
_MOST_STEPS_BACK: Final = 8


def uniformity_check(
    program: Program, instruction: Instruction, operand: Instruction
) -> Callable[[Invocation, int], None]:
    """The check takes the number of a resource in `Program.in_arrays` that the instruction reaches by `operand`."""
    if operand.has(Decoration.NON_UNIFORM):
        return lambda invocation, number: None
    # Vulkan asks for it on the operand. Some front ends put it only further back, and drivers accept that.
    lacks = ["without NonUniform"] + ["and nothing that leads to it is NonUniform"] * (not _is_hinted(operand))

    def check(invocation: Invocation, number: int) -> None:
        binding, resource = program.resources[number - 1]
        instance = binding[:2], resource, invocation.agent.subgroup, invocation.progress(instruction)
        if not invocation.is_excused and invocation.device.handles.setdefault(instance, number) != number:
            for lack in lacks:
                what = f"uses a descriptor of {binding.set}:{binding.binding} that differs in a subgroup, {lack}"
                invocation.note(Deed(UNDEFINED_BEHAVIOUR, what), instruction)

    return check


def _is_hinted(operand: Instruction) -> bool:
    values = [operand]
    for _ in range(_MOST_STEPS_BACK):
        if any(value.has(Decoration.NON_UNIFORM) for value in values):
            return True
        values = [source for value in values if value.opcode in _DERIVING for source in value.operands]
    return False

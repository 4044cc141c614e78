"""Notes what each comparison compared, so that inputs can be steered to its other outcomes."""

from typing import Final

from pellucid.execute.program import Program, Registers, Step
from pellucid.ir.nodes import Instruction
from pellucid.spirv.kinds import is_float_comparison, is_integer_comparison
from pellucid.spirv.opcodes import Op

MOST_SITES: Final = 1024  # That are noted for one instruction.


def is_comparison(instruction: Instruction) -> bool:
    return is_integer_comparison(instruction.opcode) or is_float_comparison(instruction.opcode)


def probed(program: Program, instruction: Instruction, step: Step | None) -> Step | None:
    """An outcome is the result, and whether the two sides were equal. For a switch it is the case."""
    if instruction.opcode == Op.SWITCH:
        return _probe_switch(program, instruction)
    if step is None or not is_comparison(instruction):
        return step
    result, left, right = map(program.slot, [instruction, *instruction.operands])

    def on_scalars(registers: Registers) -> None:
        step(registers)
        if registers[result] >= 0 and not registers[0].taint:
            first, second = registers[left], registers[right]
            registers[0].device.outcomes[instruction, registers[result], first == second] = first, second

    def on_vectors(registers: Registers) -> None:
        step(registers)
        for truth, first, second in zip(registers[result], registers[left], registers[right]):
            if truth >= 0 and not registers[0].taint:
                registers[0].device.outcomes[instruction, truth, first == second] = first, second

    return on_vectors if instruction.type.is_vector else on_scalars


def _probe_switch(program: Program, switch: Instruction) -> Step:
    selector, cases = program.slot(switch.operands[0]), {case.number for case in switch.operands[1:]}

    def step(registers: Registers) -> None:
        value = registers[selector]
        if value >= 0 and not registers[0].taint:
            registers[0].device.outcomes[switch, value if value in cases else -1, False] = value, value

    return step

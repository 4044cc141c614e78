"""The specialization constants of a module, and other values for them."""

from collections.abc import Collection
from random import Random

from pellucid.execute.program import SCALAR_SPECIALIZATIONS
from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction, Type
from pellucid.semantics.floats import bits_to_float, float_to_bits
from pellucid.semantics.values import mask_of, to_signed
from pellucid.spirv.enums import Decoration


def specialization_constants(module: Module) -> dict[int, Instruction]:
    found = [each for each in module.globals if each.opcode in SCALAR_SPECIALIZATIONS and each.has(Decoration.SPEC_ID)]
    return {each.decoration(Decoration.SPEC_ID): each for each in reversed(found)}


def number_of(bits: int, scalar: Type) -> float:
    if scalar.is_float:
        return bits_to_float(bits, scalar.width)
    return to_signed(bits, scalar.width) if scalar.signed else bits


def bits_of(number: float, scalar: Type) -> int:
    return float_to_bits(number, scalar.width) if scalar.is_float else int(number) & mask_of(scalar.width)


def varied_constants(module: Module, fixed: Collection[int], seed: int, generator: Random) -> dict[int, float]:
    """The first of each three seeds keeps the defaults, the second changes all, and the third about half."""
    share = (0.5, 0.0, 1.0)[seed % 3]
    constants = {key: each for key, each in specialization_constants(module).items() if key not in fixed}
    return {key: other_value(each, generator) for key, each in constants.items() if generator.random() < share}


def other_value(constant: Instruction, generator: Random) -> float:
    """Near the default, since it may be the size of an array or of the workgroup."""
    default = number_of(constant.number, constant.type)
    if constant.type.is_bool:
        return int(not default)
    if constant.type.is_float:
        return generator.uniform(0.25, 2.0) * (default or 1.0)
    whole = int(default)
    return generator.choice([whole // 2, 2 * whole][: 1 + (whole < 128)] if whole > 3 else [whole + 1, whole + 2])

"""Which values a pass may send through a phi of its own making."""

from __future__ import annotations

from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction
from pellucid.passes.memory.locals import can_merge, is_variable_pointer
from pellucid.spirv.enums import Decoration


def can_enter_phi(module: Module, value: Instruction) -> bool:
    # A variable pointer may not point to everything, and only a store may use a conversion with a rounding mode.
    return (
        can_merge(module, value.type)
        and not is_variable_pointer(module, value.type)
        and not module.is_storage_only(value.type)
        and not value.has(Decoration.FP_ROUNDING_MODE)
    )

"""Marks the built-in inputs whose value can change while a shader runs."""

from __future__ import annotations

from pellucid.analysis.calls import CallOrder
from pellucid.editing.editor import Editor
from pellucid.hints import Final
from pellucid.ir.module import VERSION_1_6
from pellucid.ir.nodes import Instruction
from pellucid.ir.pointers import accesses_of
from pellucid.spirv.enums import BuiltIn, Decoration, ExecutionModel, MemoryAccess, MemoryModel
from pellucid.spirv.opcodes import Op

# A call to another shader may come back on a different subgroup.
_REPACKED_STAGES: Final = {
    ExecutionModel.RAY_GENERATION_KHR, ExecutionModel.CLOSEST_HIT_KHR, ExecutionModel.MISS_KHR,
    ExecutionModel.INTERSECTION_KHR, ExecutionModel.CALLABLE_KHR,
}  # fmt: skip
_OF_SUBGROUP: Final = {
    BuiltIn.SMIDNV, BuiltIn.WARP_IDNV, BuiltIn.SUBGROUP_SIZE, BuiltIn.SUBGROUP_LOCAL_INVOCATION_ID,
    BuiltIn.SUBGROUP_EQ_MASK, BuiltIn.SUBGROUP_GE_MASK, BuiltIn.SUBGROUP_GT_MASK, BuiltIn.SUBGROUP_LE_MASK,
    BuiltIn.SUBGROUP_LT_MASK,
}  # fmt: skip


def spread_volatile_semantics(editor: Editor) -> None:
    """Decorates each such input that is read with Volatile; under the Vulkan memory model, marks its loads instead.

    Debug info is untouched.
    """
    module = editor.module
    for entry in module.entry_points:
        changing = [
            variable
            for variable in entry.interface
            if not variable.erased
            and _can_change(variable.decoration(Decoration.BUILT_IN), entry.model, module.version)
        ]
        reached = set(CallOrder(module, [entry.function]).bottom_up) if changing else set()
        for variable in changing:
            for read in accesses_of(variable):
                if read.parent.function in reached and (read.opcode == Op.LOAD or read.opcode == Op.COPY_MEMORY):
                    _mark(editor, variable, read)


def _can_change(built_in: int, model: int, version: int) -> bool:
    if model == ExecutionModel.FRAGMENT:
        return built_in == BuiltIn.HELPER_INVOCATION and version >= VERSION_1_6
    if built_in == BuiltIn.RAY_TMAX_KHR:
        return model == ExecutionModel.INTERSECTION_KHR
    return model in _REPACKED_STAGES and built_in in _OF_SUBGROUP


def _mark(editor: Editor, variable: Instruction, read: Instruction) -> None:
    module = editor.module
    operands = read.operands
    at = 1 if read.opcode == Op.LOAD else 2
    mask = operands[at].number if len(operands) > at else 0
    if mask & MemoryAccess.VOLATILE:
        return
    if module.memory_model == MemoryModel.VULKAN:
        editor.rewrite(
            read, read.opcode, [*operands[:at], module.literal(mask | MemoryAccess.VOLATILE), *operands[at + 1 :]]
        )
    elif not variable.has(Decoration.VOLATILE):
        editor.decorate(variable, Decoration.VOLATILE)

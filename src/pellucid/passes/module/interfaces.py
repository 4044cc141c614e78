"""Keeps the interface lists of entry points in step with the variables that their code uses."""

from __future__ import annotations

from pellucid.analysis.calls import CallOrder
from pellucid.ir.module import VERSION_1_4, EntryPoint, Module
from pellucid.ir.nodes import Instruction
from pellucid.spirv.enums import BuiltIn, Decoration, ExecutionModel, StorageClass


def is_per_vertex(model: int, variable: Instruction) -> bool:
    """Whether an input or output of this stage is an array, with an element for each vertex or primitive."""
    if carries(variable, Decoration.PATCH):
        return False
    if variable.type.storage == StorageClass.OUTPUT:
        return model in (ExecutionModel.TESSELLATION_CONTROL, ExecutionModel.MESH_EXT, ExecutionModel.MESH_NV)
    readers = (ExecutionModel.TESSELLATION_CONTROL, ExecutionModel.TESSELLATION_EVALUATION, ExecutionModel.GEOMETRY)
    return model in readers or carries(variable, Decoration.PER_VERTEX_KHR)


def carries(variable: Instruction, kind: int) -> bool:
    """On itself, or on a member of its block."""
    return variable.has(kind) or variable.type.element.has_member_with(kind)


def variables_used_by(module: Module, entry: EntryPoint) -> list[Instruction]:
    """The global variables that the entry point's call tree names, and those that their initializers do."""
    reached = set(CallOrder(module, [entry.function]).bottom_up)
    used = [
        variable for variable in module.variables() if any(user.parent.function in reached for user in variable.users())
    ]
    for variable in used:
        used.extend(
            [operand for operand in variable.operands if operand.opcode == variable.opcode and operand not in used]
        )
    return used


def matters_unused(variable: Instruction) -> bool:
    """Whether naming it in an interface has an effect: a payload for the mesh stage, or a run for each sample."""
    if variable.type.storage == StorageClass.TASK_PAYLOAD_WORKGROUP_EXT:
        return True
    built_in = variable.decoration(Decoration.BUILT_IN)
    if built_in == BuiltIn.SAMPLE_ID or built_in == BuiltIn.SAMPLE_POSITION:
        return True
    return variable.has(Decoration.SAMPLE) or variable.type.element.has_member_with(Decoration.SAMPLE)


def complete_interfaces(module: Module) -> None:
    """Adds the variables that must be listed: inputs and outputs, and from SPIR-V 1.4 on all globals."""
    module.interfaces_may_lack_variables = False
    for entry in module.entry_points:
        listed = set(entry.interface)
        for variable in variables_used_by(module, entry):
            storage = variable.type.storage
            is_required = (
                module.version >= VERSION_1_4 or storage == StorageClass.INPUT or storage == StorageClass.OUTPUT
            )
            if is_required and variable not in listed:
                entry.interface.append(variable)

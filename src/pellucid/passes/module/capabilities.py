"""Removes the capabilities and extensions that a module declares and does not use."""

from __future__ import annotations

from pellucid.binary.reader import read_module
from pellucid.binary.writer import write_module
from pellucid.editing.editor import Editor
from pellucid.editing.globals import set_features
from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.passes.module.requirements import STORAGE_8, STORAGE_16, Requirements
from pellucid.spirv import grammar
from pellucid.spirv.enums import Capability
from pellucid.spirv.grammar import Definition

# The capabilities whose every use `Requirements` sees. Others also change what plain instructions may do.
_TRIMMABLE: Final = {
    "ComputeDerivativeGroupLinearKHR", "ComputeDerivativeGroupQuadsKHR", "DemoteToHelperInvocation",
    "DerivativeControl", "DrawParameters", "Float16", "Float64", "FragmentShaderPixelInterlockEXT",
    "FragmentShaderSampleInterlockEXT", "FragmentShaderShadingRateInterlockEXT", "Geometry", "GroupNonUniform",
    "GroupNonUniformArithmetic", "GroupNonUniformBallot", "GroupNonUniformClustered", "GroupNonUniformPartitionedEXT",
    "GroupNonUniformQuad", "GroupNonUniformShuffle", "GroupNonUniformShuffleRelative", "GroupNonUniformVote",
    "Groups", "ImageGatherExtended", "ImageMSArray", "ImageQuery", "Int8", "Int16", "Int64", "InterpolationFunction",
    "MinLod", "PhysicalStorageBufferAddresses", "QuadControlKHR", "RayQueryKHR", "RayTracingKHR",
    "RayTraversalPrimitiveCullingKHR", "ShaderClockKHR", "SparseResidency", "StorageImageReadWithoutFormat",
    "StorageImageWriteWithoutFormat", "Tessellation", "VulkanMemoryModelDeviceScope", *STORAGE_16, *STORAGE_8,
}  # fmt: skip


def trim_capabilities(editor: Editor) -> None:
    """Removes the capabilities that are certainly unused, and the extensions that only such capabilities need.

    A module that is yet to be linked, or that holds anything which the grammar lacks, stays as it is.
    Debug info: unchanged. A type that only debug info names still needs its capability.
    """
    module = editor.module
    known = grammar.enumeration("Capability").by_value
    if Capability.LINKAGE in module.capabilities or any(number not in known for number in module.capabilities):
        editor.remark(None, "trimmed nothing, since the module has Linkage or an unknown capability", missed=True)
        return
    declared = [known[number].name for number in module.capabilities]
    available = _with_implied(declared)
    # Only the writer knows which types and constants are still wanted.
    needs = Requirements(read_module(write_module(module, editor.options)), available)
    if not needs.is_complete:
        editor.remark(None, "trimmed nothing, since the module has an unknown instruction or operand", missed=True)
        return
    kept = _choose_capabilities(declared, available, needs)
    remaining = [name for name in declared if name in kept]
    for name in available:  # Such as Shader, when only Geometry implied it.
        if name in kept and name not in _with_implied(remaining):
            remaining.append(name)
    others = [name for name in remaining if name != "GroupNonUniform"]
    if "GroupNonUniform" in _with_implied(others):  # Compilers list it beside each capability that implies it.
        remaining = others
    extensions = _choose_extensions(module, _with_implied(remaining), needs)
    for name in declared + module.extensions:
        if name not in remaining and name not in extensions:
            editor.remark(None, f"removed {name}, which nothing uses")
    set_features(editor, [_capability(name).value for name in remaining], extensions)


def _capability(name: str) -> Definition:
    return grammar.enumeration("Capability").by_name[name]


def _with_implied(names: list[str]) -> list[str]:
    found = list(names)
    done = 0
    while done < len(found):
        implied = [_capability(name).name for name in _capability(found[done]).capabilities]
        found.extend([name for name in implied if name not in found])
        done += 1
    return found


def _choose_capabilities(declared: list[str], available: list[str], needs: Requirements) -> list[str]:
    kept = [name for name in available if name not in _TRIMMABLE]
    choices = [[_capability(name).name for name in choice] for choice in needs.capabilities]
    choices = [[name for name in choice if name in available] for choice in choices]
    for choice in sorted(choices, key=len):
        if len(choice) == 1 or not any(name in choice for name in _with_implied(kept)):
            # One that is only implied may lack its extension, so it is the last resort.
            best = [name for name in choice if name in declared] or choice
            kept.extend([name for name in best if name not in kept])
    return kept


def _choose_extensions(module: Module, capabilities: list[str], needs: Requirements) -> list[str]:
    trimmable = {extension for name in _TRIMMABLE for extension in _capability(name).extensions}
    kept = {name for name in module.extensions if name not in trimmable}
    choices = list(needs.extensions)
    for name in capabilities:
        definition = _capability(name)
        # Groups is in the core, but a shader may have it only by an extension.
        if name == "Groups" or not grammar.NO_VERSION < definition.version <= module.version:
            choices.append(tuple(definition.extensions))
    for choice in sorted(choices, key=len):
        if not any(name in kept for name in choice):
            kept.update([name for name in choice if name in module.extensions])
    return [name for name in module.extensions if name in kept]

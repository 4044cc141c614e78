"""The table of interface passes that -O does not run."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.passes.interface.bindings import resolve_binding_conflicts, switch_descriptor_set
from pellucid.passes.interface.branching import switch_on_descriptor_indices
from pellucid.passes.interface.combine_samplers import combine_samplers
from pellucid.passes.interface.dead_members import remove_dead_members
from pellucid.passes.interface.split_descriptors import (
    split_descriptor_arrays,
    split_descriptor_structs,
    split_descriptors,
)
from pellucid.passes.interface.split_samplers import split_combined_samplers
from pellucid.passes.interface.split_varyings import split_packed_varyings
from pellucid.passes.interface.stage_interface import remove_dead_input_components, remove_unused_interface_variables
from pellucid.passes.interface.struct_packing import pack_struct
from pellucid.passes.interface.volatile_builtins import spread_volatile_semantics
from pellucid.pipeline.passes import Pass

INTERFACE_PASSES: Final[list[Pass]] = [
    Pass(
        "dead-members",
        "Removes struct members that nothing reads.",
        ["eliminate-dead-members"],
        on_module=remove_dead_members,
    ),
    Pass(
        "split-descriptors",
        "Gives each element of an array or struct of descriptors its own variable and binding.",
        ["descriptor-scalar-replacement"],
        on_module=split_descriptors,
    ),
    Pass(
        "split-descriptor-arrays",
        "Gives each element of an array of descriptors its own variable and binding.",
        ["descriptor-array-scalar-replacement"],
        on_module=split_descriptor_arrays,
    ),
    Pass(
        "split-descriptor-structs",
        "Gives each member of a struct of descriptors its own variable and binding.",
        ["descriptor-composite-scalar-replacement"],
        on_module=split_descriptor_structs,
    ),
    Pass(
        "split-packed-varyings",
        "Gives each element of an input or output array or matrix its own variable and location.",
        on_module=split_packed_varyings,
    ),
    Pass(
        "switch-on-descriptor-indices",
        "Replaces a variable index into an array of descriptors with a switch.",
        ["replace-desc-array-access-using-var-index"],
        on_function=switch_on_descriptor_indices,
    ),
    Pass(
        "split-samplers",
        "Splits each combined image sampler into an image and a sampler at the same binding.",
        ["split-combined-image-sampler"],
        on_module=split_combined_samplers,
    ),
    Pass(
        "combine-samplers",
        "Makes the image and sampler at each given binding one combined image sampler.",
        ["convert-to-sampled-image"],
        on_module_with=combine_samplers,
        argument="SET:BINDING ...",
    ),
    Pass(
        "resolve-binding-conflicts",
        "Raises bindings until no entry point uses two variables at one.",
        ["resolve-binding-conflicts"],
        on_module=resolve_binding_conflicts,
    ),
    Pass(
        "switch-descriptor-set",
        "Moves everything in one descriptor set to another.",
        ["switch-descriptorset"],
        on_module_with=switch_descriptor_set,
        argument="FROM:TO",
    ),
    Pass(
        "pack-struct",
        "Lays out a struct by the std140, std430, hlslCbuffer or scalar rule.",
        ["struct-packing"],
        on_module_with=pack_struct,
        argument="NAME:RULE",
    ),
    Pass(
        "dead-input-components",
        "Cuts unused elements from the end of a vertex shader's input arrays and structs.",
        ["eliminate-dead-input-components"],
        on_module=remove_dead_input_components,
    ),
    Pass(
        "unused-interface-variables",
        "Makes each entry point list only the variables that it uses.",
        ["remove-unused-interface-variables"],
        on_module=remove_unused_interface_variables,
    ),
    Pass(
        "volatile-builtins",
        "Marks built-in inputs that can change while a shader runs as volatile.",
        ["spread-volatile-semantics"],
        on_module=spread_volatile_semantics,
    ),
]

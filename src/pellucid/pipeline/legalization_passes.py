"""The table of the passes that --legalize-hlsl adds to those of -O."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.passes.interface.flatten_arrays import flatten_descriptor_arrays
from pellucid.passes.legalization.call_arguments import allow_needed_inlining, pass_variables_to_calls
from pellucid.passes.legalization.forward_references import fix_forward_references
from pellucid.passes.legalization.interlocks import place_interlocks
from pellucid.passes.legalization.interpolation import fix_interpolation
from pellucid.passes.legalization.local_resources import localize_static_resources, resolve_local_resources
from pellucid.passes.legalization.non_uniform import spread_non_uniform
from pellucid.passes.legalization.storage_classes import fix_storage_classes
from pellucid.pipeline.passes import Pass

LEGALIZATION_PASSES: Final[list[Pass]] = [
    Pass(
        "localize-static-resources",
        "Gives each entry point a local in place of each static that holds resources.",
        on_module=localize_static_resources,
    ),
    Pass(
        "resolve-local-resources",
        "Promotes, unrolls and branches until resources, texel offsets and interpolants are legal.",
        driving_function=resolve_local_resources,
        runs=["propagate-copies", "variables-to-values", "simplify", "dead-code", "unroll-marked"],
    ),
    Pass(
        "spread-non-uniform",
        "Carries NonUniform from an index to the pointers and handles that it picks.",
        on_module=spread_non_uniform,
    ),
    Pass(
        "allow-needed-inlining",
        "Drops DontInline from functions that are legal only once inlined.",
        on_module=allow_needed_inlining,
    ),
    Pass(
        "fix-storage-classes",
        "Gives pointers the storage class and layout of the variable that they lead into.",
        ["fix-storage-class"],
        on_function=fix_storage_classes,
    ),
    Pass(
        "fix-call-arguments",
        "Passes a copy in place of a pointer into a variable, and copies it back.",
        ["fix-func-call-param"],
        on_function=pass_variables_to_calls,
    ),
    Pass(
        "flatten-descriptor-arrays",
        "Turns arrays of arrays of descriptors into plain arrays.",
        ["legalize-multidim-array"],
        on_module=flatten_descriptor_arrays,
    ),
    Pass(
        "fix-interpolation",
        "Gives InterpolateAt instructions the input itself in place of its value.",
        ["interpolate-fixup"],
        on_function=fix_interpolation,
    ),
    Pass(
        "place-interlocks",
        "Leaves one begin and one end of the fragment interlock on every path.",
        on_module=place_interlocks,
    ),
    Pass(
        "fix-forward-references",
        "Uses OpExtInstWithForwardRefsKHR exactly where it is needed.",
        ["fix-opextinst-opcodes"],
        on_module=fix_forward_references,
    ),
]

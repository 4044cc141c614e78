"""The table of module passes that -O does not run."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.passes.calls.dont_inline import remove_dont_inline
from pellucid.passes.control.sinking import sink_loads
from pellucid.passes.control.unreachable_in_loops import break_instead_of_unreachable
from pellucid.passes.module.amd_extensions import replace_amd_extensions
from pellucid.passes.module.canonical_ids import canonicalize_ids
from pellucid.passes.module.capabilities import trim_capabilities
from pellucid.passes.module.duplicates import flatten_decorations, remove_duplicates, unify_constants
from pellucid.passes.module.memory_model import upgrade_memory_model
from pellucid.passes.module.precision import convert_relaxed_to_half, relax_float_operations
from pellucid.passes.module.robust_access import clamp_indices
from pellucid.passes.module.specialization import fold_constants, freeze_constants, set_default_values, specialize
from pellucid.passes.module.stages import modify_maximal_reconvergence, replace_invalid_opcodes
from pellucid.passes.scalar.strength import reduce_strength
from pellucid.pipeline.passes import Pass

MODULE_PASSES: Final = [
    Pass(
        "set-spec-const-default-value",
        "Sets the defaults of specialization constants.",
        ["set-spec-const-default-value"],
        on_module_with=set_default_values,
        argument='"ID:VALUE ..."',
    ),
    Pass(
        "specialize",
        "Fixes these specialization constants, by id or name, and leaves the others open.",
        ["specialize"],
        on_module_with=specialize,
        argument='"ID:VALUE ..."',
    ),
    Pass(
        "freeze-spec-const",
        "Makes specialization constants plain ones, with their defaults.",
        ["freeze-spec-const"],
        on_module=freeze_constants,
    ),
    Pass(
        "fold-spec-const-op-composite",
        "Folds specialization operations and composites whose operands are plain constants.",
        ["fold-spec-const-op-composite"],
        on_module=fold_constants,
    ),
    Pass(
        "unify-const", "Merges undecorated constants that are spelt alike.", ["unify-const"], on_module=unify_constants
    ),
    Pass(
        "remove-duplicates",
        "Merges equal types, decorations, imports, capabilities and extensions.",
        ["remove-duplicates"],
        on_module=remove_duplicates,
    ),
    Pass(
        "flatten-decorations",
        "Replaces decoration groups with one decoration on each target.",
        ["flatten-decorations"],
        on_module=flatten_decorations,
    ),
    Pass(
        "canonicalize-ids",
        "Derives ids from contents, so that modules compress well together.",
        ["canonicalize-ids"],
        on_module=canonicalize_ids,
    ),
    Pass(
        "trim-capabilities",
        "Removes unused capabilities and their extensions.",
        ["trim-capabilities"],
        on_module=trim_capabilities,
    ),
    Pass(
        "graphics-robust-access",
        "Clamps the indices of access chains to their bounds.",
        ["graphics-robust-access"],
        on_module=clamp_indices,
    ),
    Pass(
        "upgrade-memory-model",
        "Moves from the GLSL450 memory model to Vulkan's.",
        ["upgrade-memory-model"],
        on_module=upgrade_memory_model,
    ),
    Pass(
        "amd-ext-to-khr",
        "Replaces AMD's ballot, GCN and trinary min-max instructions with portable ones.",
        ["amd-ext-to-khr"],
        on_module=replace_amd_extensions,
    ),
    Pass(
        "relax-float-ops",
        "Decorates 32-bit float operations with RelaxedPrecision.",
        ["relax-float-ops"],
        on_module=relax_float_operations,
    ),
    Pass(
        "convert-relaxed-to-half",
        "Computes RelaxedPrecision arithmetic in 16 bits.",
        ["convert-relaxed-to-half"],
        on_module=convert_relaxed_to_half,
    ),
    Pass(
        "replace-invalid-opcode",
        "Removes derivatives, samples and barriers that the stage cannot run.",
        ["replace-invalid-opcode"],
        on_module=replace_invalid_opcodes,
    ),
    Pass(
        "modify-maximal-reconvergence",
        "Adds or removes the MaximallyReconvergesKHR mode of every entry point.",
        ["modify-maximal-reconvergence"],
        on_module_with=modify_maximal_reconvergence,
        argument="add|remove",
    ),
    Pass(
        "strength-reduction",
        "Turns multiplications and divisions by powers of two into shifts and masks.",
        ["strength-reduction"],
        on_function=reduce_strength,
    ),
    Pass(
        "code-sink",
        "Moves loads and access chains into the branches that use them.",
        ["code-sink"],
        on_module=sink_loads,
    ),
    Pass(
        "workaround-1209",
        "Turns OpUnreachable in a loop into a break, for drivers that mishandle it.",
        ["workaround-1209"],
        on_function=break_instead_of_unreachable,
    ),
    Pass("remove-dont-inline", "Clears DontInline on functions.", ["remove-dont-inline"], on_module=remove_dont_inline),
]

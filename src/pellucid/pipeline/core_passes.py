"""The table of the passes that the -O recipes are made of, and of their narrower forms."""

from __future__ import annotations

from pellucid.debuginfo.anchors import add_anchors, settle_anchors
from pellucid.hints import Final
from pellucid.passes.calls.dead_calls import remove_dead_calls
from pellucid.passes.calls.inlining import inline_and_clean, inline_everything, inline_opaque_calls
from pellucid.passes.calls.merge_functions import merge_identical_functions
from pellucid.passes.calls.signatures import trim_signatures
from pellucid.passes.control.arms import merge_equal_arms, thread_flags
from pellucid.passes.control.blocks import join_blocks, skip_empty_blocks
from pellucid.passes.control.branches import fold_branches
from pellucid.passes.control.joins import spare_copies
from pellucid.passes.control.one_trip import unwrap_one_trip_constructs
from pellucid.passes.control.returns import unify_returns
from pellucid.passes.control.selects import convert_ifs, convert_short_ifs
from pellucid.passes.control.unreachable import remove_unreachable_blocks
from pellucid.passes.loops.hoist import hoist_invariants
from pellucid.passes.loops.rings import turn_rings
from pellucid.passes.loops.unroll import unroll_profitable_loops
from pellucid.passes.memory.arguments import pass_aggregates_in_place
from pellucid.passes.memory.chains import convert_access_chains
from pellucid.passes.memory.copies import propagate_all_copies, propagate_copies
from pellucid.passes.memory.forward import forward_memory
from pellucid.passes.memory.leftovers import explain_variables_in_memory
from pellucid.passes.memory.narrow_loads import narrow_loads
from pellucid.passes.memory.private import localize_private_variables, remove_unread_stores
from pellucid.passes.memory.promote import promote_variables
from pellucid.passes.memory.split import expand_copies, split_aggregates, split_aggregates_up_to
from pellucid.passes.memory.tables import share_constant_tables
from pellucid.passes.memory.vector_accesses import combine_vector_accesses
from pellucid.passes.module.dead_globals import (
    remove_dead_constants,
    remove_dead_functions,
    remove_dead_globals,
    remove_dead_variables,
)
from pellucid.passes.module.strip import compact_ids, strip_debug, strip_non_semantic
from pellucid.passes.scalar.dead_code import remove_dead_code
from pellucid.passes.scalar.dead_lanes import remove_dead_inserts, remove_dead_lanes
from pellucid.passes.scalar.phi_webs import split_aggregate_phis
from pellucid.passes.scalar.simplify import (
    apply_rules,
    combine_access_chains,
    number_values,
    number_values_in_blocks,
    simplify_composites,
    sweep,
)
from pellucid.passes.scalar.vectorize import vectorize_components
from pellucid.pipeline.passes import Pass

# fmt: off
CORE_PASSES: Final = [
    Pass("merge-functions", "Makes one function of those that have the same code.",
         on_module=merge_identical_functions),
    Pass("trim-signatures", "Removes the parameters and results that a function which stays called never needs.",
         on_module=trim_signatures),
    Pass("pass-in-place", "Passes a local aggregate itself instead of a copy made for the call.",
         on_module=pass_aggregates_in_place),
    Pass("inline", "Inlines bottom-up, cleaning each function before it is copied.",
         driving_module=inline_and_clean, runs=["variables-to-values", "simplify", "dead-code", "simplify-flow"]),
    Pass("inline-all", "Inlines every call into the entry points and exports.", ["inline-entry-points-exhaustive"],
         on_module=inline_everything),
    Pass("inline-opaque", "Inlines the calls that pass or return an image or a sampler.",
         ["inline-entry-points-opaque"], on_module=inline_opaque_calls),
    Pass("unify-returns", "Gives each function a single return.", ["merge-return"], on_function=unify_returns),
    Pass("localize", "Makes a local of each Private variable that one function uses.", ["private-to-local"],
         on_module=localize_private_variables),
    Pass("constant-tables", "Shares one Private copy of each constant table.", on_module=share_constant_tables),
    Pass("propagate-copies", "Reads the original instead of a local copy of an aggregate.",
         on_function=propagate_copies),
    Pass("propagate-all-copies", "Reads the original instead of a local copy of any type.", ["copy-propagate-arrays"],
         on_function=propagate_all_copies),
    Pass("split-aggregates", "Splits local structs and arrays of up to n members (100; 0 for any).",
         ["scalar-replacement"], on_function_with=split_aggregates_up_to, argument="[n]"),
    Pass("convert-chains", "Turns accesses to parts of a local into extracts and inserts.",
         ["convert-local-access-chains"], on_function=convert_access_chains),
    Pass("promote", "Turns locals that are loaded and stored whole into values.",
         ["ssa-rewrite", "eliminate-local-multi-store"], on_function=promote_variables),
    Pass("expand-copies", "Turns each OpCopyMemory of a local aggregate into a load and a store.",
         on_function=expand_copies),
    Pass("split-indexed", "Splits the local structs and arrays whose members are used, at constant indices.",
         on_function=split_aggregates),
    Pass("vector-accesses", "Loads and stores a vector once, where the source does so component by component.",
         on_function=combine_vector_accesses),
    Pass("unread-stores", "Removes the stores to Private and Workgroup variables that nothing reads.",
         on_module=remove_unread_stores),
    Pass("forward-memory", "Forwards stores to loads, and drops redundant loads and stores.",
         on_function=forward_memory),
    Pass("narrow-loads", "Loads single members where less than this share of an aggregate is used (0.9).",
         ["reduce-load-size"], on_function_with=narrow_loads, argument="[threshold]"),
    Pass("explain-memory", "With --remarks, says what keeps each local in memory.",
         on_function=explain_variables_in_memory),
    Pass("sweep", "Folds constants, applies rules and numbers values, on the paths that can run.",
         on_function=sweep, finished_by="fold-branches"),
    Pass("rules", "Folds constants and applies algebraic rules.", ["simplify-instructions", "eliminate-insert-extract"],
         on_function=apply_rules),
    Pass("composites", "Shortens chains of extract, insert, shuffle and construct.", on_function=simplify_composites),
    Pass("combine-chains", "Combines an access chain with the one that it starts from.", ["combine-access-chains"],
         on_function=combine_access_chains),
    Pass("number-values", "Reuses a value that is already computed.", ["redundancy-elimination"],
         on_function=number_values),
    Pass("number-values-in-blocks", "Reuses a value that the same block has computed.",
         ["local-redundancy-elimination"], on_function=number_values_in_blocks),
    Pass("split-phis", "Splits phis of aggregates that are built and taken apart again.",
         on_function=split_aggregate_phis),
    Pass("dead-lanes", "Stops computing the vector components that nothing uses.", ["vector-dce"],
         on_function=remove_dead_lanes),
    Pass("dead-inserts", "Skips the inserts of members that nothing uses.", ["eliminate-dead-inserts"],
         on_function=remove_dead_inserts),
    Pass("dead-code", "Removes the values, local stores, selections and loops that have no effect.",
         on_function=remove_dead_code, settles=True),
    Pass("fold-branches", "Folds branches on constants, and removes the blocks cut off.", ["eliminate-dead-branches"],
         on_function=fold_branches, needs_branches=True),
    Pass("unreachable-blocks", "Removes the blocks that cannot run.", ["cfg-cleanup"],
         on_function=remove_unreachable_blocks),
    Pass("join-blocks", "Appends a block to its only predecessor.", ["merge-blocks"],
         on_function=join_blocks, needs_branches=True),
    Pass("selects", "Turns short ifs, and phis of values at hand, into selects.", ["if-conversion"],
         on_function=convert_ifs, needs_reachable_blocks=True),
    Pass("short-ifs", "Turns an if into selects, where both arms cost about as much as the branch.",
         on_function=convert_short_ifs, needs_branches=True),
    Pass("unwrap-one-trip", "Removes the loops and switches that exist only to be broken out of.",
         on_function=unwrap_one_trip_constructs, needs_branches=True),
    Pass("merge-arms", "Stores once, after an if whose arms both end with that store.",
         on_function=merge_equal_arms, needs_branches=True),
    Pass("thread-flags", "Moves an if into the one arm that does not set a flag to skip it.",
         on_function=thread_flags, needs_branches=True),
    Pass("skip-blocks", "Lets branches go past empty blocks.", on_function=skip_empty_blocks, needs_branches=True),
    Pass("spare-copies", "Passes values through locals at the joins where phis cost a driver more.",
         on_function=spare_copies, needs_branches=True),
    Pass("unroll-profitable", "Unrolls the loops that are marked, or where it pays.",
         on_function=unroll_profitable_loops, needs_branches=True),
    Pass("turn-rings", "Turns a short local array in a loop, instead of an index that goes round it.",
         on_function=turn_rings, needs_branches=True),
    Pass("hoist", "Moves out of a loop what does not change in it.", on_function=hoist_invariants),
    Pass("join-components", "Does the same scalar work on each component as vector work, where that is shorter.",
         on_function=vectorize_components),
    Pass("dead-calls", "Removes the calls that have no effect, and whose value nothing uses.",
         on_module=remove_dead_calls),
    Pass("dead-functions", "Removes the functions that no entry point or export reaches.",
         ["eliminate-dead-functions"], on_module=remove_dead_functions),
    Pass("dead-variables", "Removes the global variables that nothing names.", ["eliminate-dead-variables"],
         on_module=remove_dead_variables),
    Pass("dead-constants", "Removes the constants that nothing uses.", ["eliminate-dead-const"],
         on_module=remove_dead_constants),
    Pass("dead-globals", "Removes unused functions, variables, constants and types.", on_module=remove_dead_globals),
    Pass("add-anchors", "For -Og: holds each line's stop and each variable's value.", on_function=add_anchors),
    Pass("settle-anchors", "For -Og: leaves an idle instruction where a line has no other stop.",
         on_function=settle_anchors),
    Pass("strip-debug", "Removes names, lines, source text and debug instructions.", ["strip-debug"],
         on_module=strip_debug),
    Pass("strip-nonsemantic", "Removes non-semantic instructions and reflection decorations.",
         ["strip-nonsemantic", "strip-reflect"], on_module=strip_non_semantic),
    Pass("compact-ids", "Renumbers ids from 1 without gaps.", ["compact-ids"], on_module=compact_ids),
]
# fmt: on

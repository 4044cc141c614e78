"""The passes that each -O flag stands for."""

from __future__ import annotations

from pellucid.hints import Final

_TO_VALUES: Final = [
    "dead-functions",
    "pass-in-place",  # Before promotion, which would take the copies apart.
    "inline",
    "localize",  # After inlining, which leaves most Private variables with a single user.
    "propagate-copies",  # Before splitting, for the same reason as pass-in-place.
    "variables-to-values",
    "simplify",
]
_IMPROVE: Final = [
    "unroll",  # Needs counters as phis, and bounds folded.
    "split-phis",
    "constant-tables",  # After localize, which would undo it, and after unrolling, which may free the table.
    "narrow-loads=0.5",
    "settle",
    "vectorize",  # Once use counts are final.
    "hoist",  # Last: code that has left its loop and lost its line is not worth simplifying again.
]
_FINISH: Final = ["all-dead-code", "explain-memory", "compact-ids"]
_DEBUGGABLE: Final = [
    "dead-functions",
    "add-anchors",
    "inline",
    "variables-to-values",
    "simplify",
    "dead-code",
    "join-blocks",
    "settle-anchors",
    "dead-globals",
    "explain-memory",
    "compact-ids",
]
_LEGALIZE: Final = [
    "allow-needed-inlining",
    "inline-all",  # Not "inline", which has a size limit, and cleans functions whose types do not agree yet.
    "dead-functions",
    "fix-storage-classes",
    "localize-static-resources",
    "localize",
    "resolve-local-resources",
    "split-descriptor-structs",  # Once the indices into arrays of them are constants.
    "flatten-descriptor-arrays",  # Once no row is passed to a function or held in a local.
    "spread-non-uniform",  # Once each descriptor has a single index.
    "narrow-loads",
    "dead-lanes",
    "all-dead-code",
    "unused-interface-variables",
    "place-interlocks",
    "fix-forward-references",
]

RECIPES: Final = {
    "--legalize-hlsl": _LEGALIZE,
    "-O": [*_TO_VALUES, *_IMPROVE, *_FINISH],
    "-Os": ["merge-functions", *_TO_VALUES, *_IMPROVE, "merge-functions", "all-dead-code", "dead-members", *_FINISH],
    "-Og": _DEBUGGABLE,
}

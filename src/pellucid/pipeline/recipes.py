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

RECIPES: Final = {
    "-O": [*_TO_VALUES, *_IMPROVE, *_FINISH],
    "-Os": [*_TO_VALUES, *_IMPROVE, *_FINISH],
    "-Og": _DEBUGGABLE,
}

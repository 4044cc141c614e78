"""The passes that each -O flag stands for, and those that are made of others. Nothing else decides what runs."""

from __future__ import annotations

from pellucid.hints import Final


class Group:
    """Its parts run in order, up to `rounds` times. A part that is a list ends the rounds if it changes nothing."""

    def __init__(
        self,
        summary: str,
        parts: list[str | list[str]],
        rounds: int = 1,
        afterwards: list[str] | None = None,
        flags: list[str] | None = None,
        is_for_module: bool = False,
        settles: bool = False,
    ) -> None:
        self.summary = summary
        self.parts = parts
        self.rounds = rounds
        self.afterwards = afterwards or []
        self.flags = flags or []
        self.is_for_module = is_for_module  # Otherwise one function goes through all of it before the next.
        self.settles = settles


# fmt: off
GROUPS: Final = {
    "variables-to-values": Group(
        "Splits, converts and promotes locals in one go.",
        ["expand-copies", "split-indexed", "convert-chains", "promote"],
    ),
    "simplify": Group(
        "Folds constants and branches, applies rules and numbers values.",
        ["sweep", ["fold-branches"]], rounds=6,
    ),
    "simplify-flow": Group(
        "Unwraps one-trip constructs, converts short ifs, and joins and skips blocks.",
        ["fold-branches", "join-blocks",
         ["unwrap-one-trip", "join-blocks", "merge-arms", "short-ifs", "thread-flags", "skip-blocks"]], rounds=3,
        afterwards=["fold-branches", "join-blocks"],
    ),
    # Unrolling makes indices constant, which frees arrays, whose values may fix the bounds of more loops.
    "unroll": Group(
        "Unrolls the loops that are marked or where it pays, and cleans up after them.",
        [["unroll-profitable"], "simplify", ["variables-to-values"], "simplify"], rounds=4,
    ),
    "settle": Group(
        "Repeats the cheap passes for as long as each gives the others work.",
        ["dead-code",
         ["propagate-copies", "variables-to-values", "forward-memory", "vector-accesses", "dead-lanes",
          "simplify-flow"],
         ["simplify"]], rounds=4,
        afterwards=["dead-code"],
    ),
    "vectorize": Group(
        "Turns the same scalar work on each component into vector work, where that is shorter.",
        [["join-components"], "simplify"],
    ),
    "all-dead-code": Group(
        "Removes dead code, and then the globals that it leaves unused.",
        ["dead-functions", "dead-code", ["unread-stores", "dead-calls"]], rounds=4,
        afterwards=["dead-globals"], flags=["eliminate-dead-code-aggressive"], is_for_module=True,
    ),
    "dead-arguments": Group(
        "Trims the signatures of functions that stay called, and removes the code behind what they lose.",
        [["trim-signatures"], "dead-code"], rounds=4, is_for_module=True,
    ),
    "propagate-constants": Group(
        "Finds the values that are constant on every path that can run.",
        ["solve-constants", "rules"], flags=["ccp"],
    ),
}
# fmt: on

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
    "turn-rings",  # For arrays that unrolling has not freed.
    "split-phis",
    "constant-tables",  # After localize, which would undo it, and after unrolling, which may free the table.
    "narrow-loads=0.5",
    "settle",
    "dead-arguments",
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

# For a stage of a pipeline whose varyings have changed. The recipe of the user's level follows.
AFTER_LINKING: Final = ["localize", "variables-to-values", "simplify", "all-dead-code"]

RECIPES: Final = {
    "--legalize-hlsl": _LEGALIZE,
    "-O": [*_TO_VALUES, *_IMPROVE, "spare-copies", *_FINISH],
    "-Os": ["merge-functions", *_TO_VALUES, *_IMPROVE, "merge-functions", "all-dead-code", "dead-members", *_FINISH],
    "-Og": _DEBUGGABLE,
}

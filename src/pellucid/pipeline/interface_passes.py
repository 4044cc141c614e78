"""The table of interface passes that -O does not run."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.passes.interface.dead_members import remove_dead_members
from pellucid.pipeline.passes import Pass

INTERFACE_PASSES: Final[list[Pass]] = [
    Pass(
        "dead-members",
        "Removes struct members that nothing reads.",
        ["eliminate-dead-members"],
        on_module=remove_dead_members,
    ),
]

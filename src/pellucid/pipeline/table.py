"""Finds passes by name and by flag. Only the passes of -O are loaded until another is asked for."""

from __future__ import annotations

from pellucid.pipeline.core_passes import CORE_PASSES
from pellucid.pipeline.passes import Pass


def pass_groups() -> dict[str, list[Pass]]:
    from pellucid.pipeline.interface_passes import INTERFACE_PASSES
    from pellucid.pipeline.legalization_passes import LEGALIZATION_PASSES
    from pellucid.pipeline.loop_passes import LOOP_PASSES
    from pellucid.pipeline.module_passes import MODULE_PASSES
    from pellucid.pipeline.narrow_passes import NARROW_PASSES

    return {
        "General passes": CORE_PASSES + NARROW_PASSES,
        "Loop passes": LOOP_PASSES,
        "Legalization passes": LEGALIZATION_PASSES,
        "Interface and resource passes": INTERFACE_PASSES,
        "Module passes": MODULE_PASSES,
    }


def all_passes() -> list[Pass]:
    return [entry for group in pass_groups().values() for entry in group]


def pass_named(name: str) -> Pass | None:
    for entry in CORE_PASSES:
        if entry.name == name:
            return entry
    return next((entry for entry in all_passes() if entry.name == name), None)


def pass_for_flag(flag: str) -> Pass | None:
    for entry in CORE_PASSES:
        if flag in entry.flags:
            return entry
    return next((entry for entry in all_passes() if flag in entry.flags), None)

"""Finds passes by name and by flag. Only the passes of -O are loaded until another is asked for."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.pipeline.compound import GroupRunner
from pellucid.pipeline.core_passes import CORE_PASSES
from pellucid.pipeline.passes import Pass
from pellucid.pipeline.recipes import GROUPS, Group


def _part_named(name: str) -> Pass:
    found = pass_named(name)
    assert found is not None, name
    return found


def _group_pass(name: str, group: Group) -> Pass:
    runner = GroupRunner(group, _part_named)
    if group.is_for_module:
        return Pass(name, group.summary, group.flags, on_module=runner.on_module)
    return Pass(name, group.summary, group.flags, on_function=runner.on_function, settles=group.settles)


_LOADED: Final = {entry.name: entry for entry in CORE_PASSES + [_group_pass(name, GROUPS[name]) for name in GROUPS]}
_GENERAL: Final = list(_LOADED.values())


def pass_groups() -> dict[str, list[Pass]]:
    from pellucid.pipeline.interface_passes import INTERFACE_PASSES
    from pellucid.pipeline.legalization_passes import LEGALIZATION_PASSES
    from pellucid.pipeline.loop_passes import LOOP_PASSES
    from pellucid.pipeline.module_passes import MODULE_PASSES
    from pellucid.pipeline.narrow_passes import NARROW_PASSES

    return {
        "General passes": _GENERAL + NARROW_PASSES,
        "Loop passes": LOOP_PASSES,
        "Legalization passes": LEGALIZATION_PASSES,
        "Interface and resource passes": INTERFACE_PASSES,
        "Module passes": MODULE_PASSES,
    }


def all_passes() -> list[Pass]:
    return [entry for group in pass_groups().values() for entry in group]


def pass_named(name: str) -> Pass | None:
    if name not in _LOADED:
        _LOADED.update({entry.name: entry for entry in all_passes()})
    found = _LOADED.get(name)
    if found is not None and found.runs and not found.driven:
        found.driven = {part: _part_named(part) for part in found.runs}
    return found


def pass_for_flag(flag: str) -> Pass | None:
    for entry in _GENERAL:
        if flag in entry.flags:
            return pass_named(entry.name)
    return next((pass_named(entry.name) for entry in all_passes() if flag in entry.flags), None)

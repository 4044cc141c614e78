"""Flags to a plan."""

from __future__ import annotations

from pellucid.errors import UsageError
from pellucid.pipeline.passes import Step
from pellucid.pipeline.plan import Plan
from pellucid.pipeline.recipes import RECIPES
from pellucid.pipeline.table import pass_for_flag, pass_named


def parse_flags(flags: list[str]) -> Plan:
    plan = Plan()
    for flag in flags:
        name, _, value = flag.partition("=")
        if flag in RECIPES:
            plan.steps.extend([_named_step(step, flag) for step in RECIPES[flag]])
        elif name == "--passes":
            plan.steps.extend([_named_step(step, "") for step in value.split(",") if step])
        elif not _set_option(plan, name, value):
            entry = pass_for_flag(name[2:]) if name.startswith("--") else None
            if entry is None:
                raise UsageError(f"there is no flag {name}")
            plan.steps.append(Step(entry, value))
    return plan


def _named_step(text: str, level: str) -> Step:
    name, _, argument = text.partition("=")
    entry = pass_named(name)
    if entry is None:
        raise UsageError(f"there is no pass named {name}")
    return Step(entry, argument, level)


def _set_option(plan: Plan, name: str, value: str) -> bool:
    if name == "--fast-math":
        plan.options.fast_math = True
    elif name == "--preserve-bindings":
        plan.options.preserves_bindings = True
    elif name == "--preserve-interface":
        plan.options.preserves_interface = True
    elif name == "--preserve-spec-constants":
        plan.options.preserves_spec_constants = True
    elif name == "--debug-info":
        if value not in ("full", "lines", "none"):
            raise UsageError(f"--debug-info takes full, lines or none, not `{value}`")
        plan.debug_level = value
    elif name == "--strip-source":
        plan.strips_source = True
    elif name == "--split-debug":
        plan.split_debug_path = value
    elif name == "--keep-function":
        plan.kept_functions.append(value)
    elif name == "--verify-each":
        plan.verifies_each_step = True
    else:
        return False
    return True

"""Flags to a plan."""

from __future__ import annotations

from pellucid.errors import UsageError
from pellucid.ir.module import DEFAULT_ID_BOUND
from pellucid.ir.options import Options
from pellucid.pipeline.arguments import check_argument, split_arguments, suggest
from pellucid.pipeline.passes import Step
from pellucid.pipeline.plan import Plan
from pellucid.pipeline.recipes import RECIPES
from pellucid.pipeline.settings import SETTINGS, VALIDATOR_OPTIONS
from pellucid.pipeline.table import all_passes, pass_for_flag, pass_named
from pellucid.spirv.environments import environment_version


def parse_flags(flags: list[str]) -> Plan:
    """Passes run in the order of their flags. Every other flag holds for the whole run, wherever it stands."""
    arguments = split_arguments(flags, {})
    if arguments.paths:
        raise UsageError(f"`{arguments.paths[0]}` is not a flag", "", "Flags start with a dash, as in --merge-blocks.")
    plan = Plan()
    step_limit = -1
    for flag in arguments.flags:
        name, _, value = flag.partition("=")
        if name == "--stop-after":
            step_limit = _number(name, value, 0)
        elif not (
            _set_option(plan.options, name, value)
            or _set_debug_info(plan, name, value)
            or _set_reporting(plan, name, value)
            or _set_validation(plan, name)
        ):
            plan.steps.extend(_steps(name, value, "-Og" in arguments.flags))
    plan.options.allows_variable_offsets = "--allow-offset-texture-operand" in arguments.flags
    if 0 <= step_limit < len(plan.steps):
        plan.is_cut_short = True
        plan.steps = plan.steps[:step_limit]
    plan.legalizes = "--legalize-hlsl" in arguments.flags
    return plan


def _steps(name: str, value: str, keeps_values: bool) -> list[Step]:
    if name == "--legalize-hlsl" and keeps_values:
        return [_named_step(step, "-Og") for step in ["add-anchors", *RECIPES[name], "settle-anchors"]]
    if name in RECIPES:
        return recipe_steps(RECIPES[name], name)
    if name == "--passes":
        return [_named_step(step, "") for step in value.split(",") if step]
    entry = pass_for_flag(name[2:])
    if entry is None:
        raise UsageError(f"there is no flag {name}")
    return [Step(entry, value)]


def recipe_steps(names: list[str], level: str) -> list[Step]:
    return [_named_step(name, level) for name in names]


def _named_step(text: str, level: str) -> Step:
    name, _, argument = text.partition("=")
    entry = pass_named(name) or pass_for_flag(name)
    if entry is None:
        raise UsageError(f"there is no pass named {name}", "", suggest(name, [other.name for other in all_passes()]))
    check_argument(name, entry.argument, argument)
    return Step(entry, argument, level)


def _set_option(options: Options, name: str, value: str) -> bool:
    if name == "--fast-math":
        options.fast_math = True
    elif name == "--preserve-bindings":
        options.preserves_bindings = True
    elif name == "--preserve-interface":
        options.preserves_interface = True
    elif name == "--preserve-spec-constants":
        options.preserves_spec_constants = True
    elif name == "--target-env":
        environment_version(value)
        options.target_environment = value
    elif name == "--loop-peeling-threshold":
        options.peeling_threshold = _number(name, value, 1)
    elif name == "--unroll-limit":
        options.unroll_limit = _number(name, value, 0)
    elif name == "--max-id-bound":
        options.id_bound = _number(name, value, DEFAULT_ID_BOUND)
    else:
        return False
    return True


def _set_debug_info(plan: Plan, name: str, value: str) -> bool:
    if name == "--debug-info":
        plan.debug_level = _choice(name, value)
    elif name == "--strip-source":
        plan.strips_source = True
    elif name == "--split-debug":
        plan.split_debug_path = value
    elif name == "--keep-function":
        plan.kept_functions.append(value)
    else:
        return False
    return True


def _set_reporting(plan: Plan, name: str, value: str) -> bool:
    if name == "--remarks":
        plan.wants_remarks = True
        plan.remarks_format = _choice(name, value or "text")
    elif name == "--time-report":
        plan.reports_time = True
    elif name == "--print-all":
        plan.prints_each_step = True
    else:
        return False
    return True


def _set_validation(plan: Plan, name: str) -> bool:
    if name == "--validate":
        plan.validates = True
    elif name == "--validate-after-all":
        plan.validates_each_step = True
    elif name == "--verify-each":
        plan.verifies_each_step = True
    elif name == "--skip-validation":
        plan.trusts_input = True
    elif SETTINGS.get(name) in VALIDATOR_OPTIONS:
        plan.validator_options.append(name)
    else:
        return False
    return True


def _choice(name: str, value: str) -> str:
    choices = SETTINGS[name].argument.strip("[]").split("|")
    if value not in choices:
        raise UsageError(f"{name} takes {', '.join(choices[:-1])} or {choices[-1]}, not `{value}`")
    return value


def _number(name: str, value: str, least: int) -> int:
    try:
        number = int(value, 16 if value[:2].lower() == "0x" else 10)
    except ValueError:
        number = -1
    if not least <= number <= 0xFFFFFFFF:
        raise UsageError(f"{name} takes a whole number from {least} to {0xFFFFFFFF}, not `{value}`")
    return number

"""Tests all three promises for a set of flags, and finds the pass that breaks one."""

from dataclasses import dataclass, field
from typing import Final

from pellucid.errors import UsageError
from pellucid.execute.comparison import Judge
from pellucid.execute.program import Program
from pellucid.execute.same_code import compare_code
from pellucid.execute.verdict import CHANGED_CODE, INVALID_OUTPUT, Fault, Verdict
from pellucid.pipeline.flags import parse_flags
from pellucid.pipeline.runner import run_plan

FAST_MATH: Final = "--fast-math"


@dataclass
class Culprit:
    """The first step after which a kind of fault shows. Step 0 is reading and writing alone."""

    fault: Fault
    step: int
    name: str
    flags: list[str]  # Those that end with this step.


@dataclass
class Findings:
    verdict: Verdict
    code_exemption: str = ""  # Why promise 2 was not tested.
    culprits: list[Culprit] = field(default_factory=list)
    # Differences that are more than rounding, where looser float arithmetic may still be their whole cause.
    doubts: list[Fault] = field(default_factory=list)


def check_promises(judge: Judge, flags: list[str]) -> Findings:
    if FAST_MATH in flags:
        # Rounding can grow without bound, so only the exact passes can be proved wrong.
        exact = check_promises(judge, [flag for flag in flags if flag != FAST_MATH])
        if exact.verdict.faults:
            return exact
    is_loose = FAST_MATH in flags or (judge.program is not None and _allows_fast_math(judge.program))
    optimized = _optimize(judge.original, flags)
    findings = Findings(judge.judge(optimized, is_loose), _code_exemption(flags))
    faults = findings.verdict.faults
    if is_loose:
        findings.doubts = [fault for fault in faults if fault.kind != INVALID_OUTPUT]
        faults[:] = [fault for fault in faults if fault.kind == INVALID_OUTPUT]
    if not findings.code_exemption and (changed := _compare_code(judge, flags, optimized)):
        faults.append(changed)
        faults.sort(key=lambda fault: fault.promise)
    first_of_each_kind = {fault.kind: fault for fault in reversed(faults)}
    findings.culprits = [_find_culprit(judge, flags, fault) for fault in reversed(first_of_each_kind.values())]
    return findings


def check_against(judge: Judge, optimized: bytes, flags: list[str]) -> Findings:
    if others := [flag for flag in flags if flag != FAST_MATH]:
        raise UsageError(f"{others[0]} has no effect with --against, which optimizes nothing")
    is_loose = FAST_MATH in flags or (judge.program is not None and _allows_fast_math(judge.program))
    return Findings(judge.judge(optimized, is_loose), "it takes two runs of the optimizer")


def _optimize(data: bytes, flags: list[str]) -> bytes:
    outcome = run_plan(data, parse_flags(flags))
    return outcome.debug_module or outcome.module


def _compare_code(judge: Judge, flags: list[str], optimized: bytes) -> Fault | None:
    return compare_code(judge.original, lambda data: _optimize(data, flags), optimized)


def _code_exemption(flags: list[str]) -> str:
    plan = parse_flags(flags)
    if any(step.level == "-Og" for step in plan.steps):
        return "-Og keeps values for the debugger"
    return "--keep-function needs the names that stripping removes" if plan.kept_functions else ""


def _allows_fast_math(program: Program) -> bool:
    return any(each.type.is_float and program.floats.fast_math(each) > 0 for each in program.order.instructions)


def _find_culprit(judge: Judge, flags: list[str], fault: Fault) -> Culprit:
    """Tries each step in turn: a later pass may hide a fault for a while, which would mislead a bisection."""
    names = ["", *(step.entry.name for step in parse_flags(flags).steps)]
    unlimited = [flag for flag in flags if not flag.startswith("--stop-after=")]
    previous = b""
    for count, name in enumerate(names[:-1]):
        shorter = [*unlimited, f"--stop-after={count}"]
        output = _optimize(judge.original, shorter)
        found: list[Fault | None] = []
        if fault.kind == CHANGED_CODE:
            found = [_compare_code(judge, shorter, output)]
        elif output != previous:
            found = [*judge.judge(output, only_seed=fault.seed).faults]
        for earlier in found:
            if earlier and earlier.kind == fault.kind:
                return Culprit(earlier, count, name, shorter)
        previous = output
    return Culprit(fault, len(names) - 1, names[-1], [*unlimited, f"--stop-after={len(names) - 1}"])

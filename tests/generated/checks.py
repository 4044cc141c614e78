"""Holds one case against the three promises."""

from dataclasses import dataclass

from generated.cases import Case
from pellucid.errors import PellucidError
from pellucid.execute.comparison import Judge
from pellucid.execute.same_code import compare_code
from support.lavapipe import run_compute
from support.tools import ToolError, validate

# Nested loops unrolled thirty times each take lavapipe minutes to compile. The interpreter still judges them.
MOST_DRIVER_BYTES = 100_000
DRIVER_SECONDS = 90


class UnfitError(Exception):
    """The program proves nothing: it is invalid, runs too long or has undefined behaviour."""


@dataclass(frozen=True)
class Finding:
    kind: str
    detail: str


def find_fault(case: Case, wanted: str = "") -> Finding | None:
    """With `wanted`, the slow checks that cannot find that kind of fault are left out."""
    try:
        original = case.compile()
        finding = _judge(case, original, wanted)
        if finding and case.uses_gpu:
            validate(original, case.environment)
    except (ToolError, PellucidError) as error:
        raise UnfitError(str(error)) from None
    return finding


def _judge(case: Case, original: bytes, wanted: str) -> Finding | None:
    judge = Judge(original, case.inputs(), followed=2, intent=case.intent(original))

    def optimize(module: bytes) -> bytes:
        return case.optimize(module, "--verify-each")

    try:
        output = optimize(original)
        validate(output, case.environment)
        verdict = judge.judge(output)
        if verdict.faults:
            return Finding(verdict.faults[0].kind, str(verdict.faults[0]))
        if verdict.unjudged or verdict.excused:
            raise UnfitError(*verdict.unjudged.values(), *verdict.excused.values())
        if case.uses_gpu and not case.gets_debug_info:
            return None
        if wanted in ("", "other bytes") and case.optimize(original) != output:
            return Finding("other bytes", "a second run gives other bytes")
        # -Og asks for code that keeps values.
        if wanted in ("", "changed code", "error") and "-Og" not in case.flags:
            if fault := compare_code(original, optimize, output):
                return Finding(fault.kind, str(fault))
    except PellucidError as error:
        return Finding("error", error.cause)
    except ToolError as error:
        return Finding("invalid", str(error))
    if wanted in ("", "driver") and case.runs_on_driver and len(output) <= MOST_DRIVER_BYTES:
        return _compare_on_driver(original, output)
    return None


def _compare_on_driver(original: bytes, output: bytes) -> Finding | None:
    try:
        expected = run_compute(original, timeout=DRIVER_SECONDS).output
    except ToolError as error:
        raise UnfitError(str(error)) from None
    try:
        actual = run_compute(output, timeout=DRIVER_SECONDS).output
    except ToolError as error:
        return Finding("driver", str(error))
    for index, (first, second) in enumerate(zip(expected, actual)):
        if first != second:
            return Finding("driver", f"on lavapipe, word {index} is {second:#x} and not {first:#x}")
    return None

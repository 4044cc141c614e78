"""Tests all three promises for a set of flags, and finds the pass that breaks one."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from typing import Final

from pellucid.errors import InvalidModuleError, PellucidError, UsageError
from pellucid.execute.agreement import Rounding
from pellucid.execute.comparison import Judge
from pellucid.execute.declarations import binding_conflicts
from pellucid.execute.intents import RELABELLING, Intent, intent_of
from pellucid.execute.program import Program, entry_keys, read_located, refusing_nonsense
from pellucid.execute.same_code import code_difference, compare_code
from pellucid.execute.verdict import CHANGED_CODE, CHANGED_INTERFACE, INVALID_OUTPUT, Fault, Verdict
from pellucid.pipeline.flags import parse_flags
from pellucid.pipeline.plan import Plan
from pellucid.pipeline.runner import run_plan
from pellucid.pipeline.validation import validator_for
from pellucid.spirv.enums import Decoration

FAST_MATH: Final = "--fast-math"
TWO_RUNS: Final = "it takes two runs of the optimizer"

JudgeMaker = Callable[[Intent], Judge]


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
    # Differences that are more than rounding, where the freedom that the flags give may still be their whole cause.
    doubts: list[Fault] = field(default_factory=list)
    doubted_cause: str = "fast math"


class Checker:
    """Checks one module. `make_judge` is called once for each intent that the flags, or a start of them, have."""

    def __init__(self, original: bytes, make_judge: JudgeMaker) -> None:
        self.original = original
        self._make_judge = make_judge
        self._judges: list[Judge] = []

    def check(self, flags: list[str], finds_culprits: bool = True) -> Findings:
        if FAST_MATH in flags:
            # Rounding can grow without bound, so only the exact passes can be proved wrong.
            exact = self.check([flag for flag in flags if flag != FAST_MATH], finds_culprits)
            if exact.verdict.faults:
                return exact
        findings, optimized = self._judge_flags(flags)
        faults = findings.verdict.faults
        if not findings.code_exemption and (changed := self._compare_code(flags, optimized)):
            faults.append(changed)
            faults.sort(key=lambda fault: fault.promise)
        if finds_culprits:
            first_of_each_kind = {fault.kind: fault for fault in reversed(faults)}
            findings.culprits = [self._find_culprit(flags, fault) for fault in reversed(first_of_each_kind.values())]
        return findings

    def check_against(self, optimized: bytes, flags: list[str]) -> Findings:
        """The flags say what the other optimizer was meant to do."""
        plan = parse_flags(flags)
        if relabelling := [step.entry.name for step in plan.steps if step.entry.name in RELABELLING]:
            raise UsageError(f"--against cannot judge the pass {relabelling[0]}", advice="Apply it to both modules.")
        judge = self._judge_for(intent_of(plan, self.original))
        verdict = judge.judge(optimized, rounding_for(judge, plan), probes=judge.explores)
        validate(plan, self.original, optimized, verdict)
        return Findings(verdict, TWO_RUNS)

    def _judge_for(self, intent: Intent) -> Judge:
        if not any(judge.intent == intent for judge in self._judges):
            with refusing_nonsense():
                self._judges.append(self._make_judge(intent))
        return next(judge for judge in self._judges if judge.intent == intent)

    def _judge_flags(self, flags: list[str], only_seed: int | None = None) -> tuple[Findings, bytes]:
        """The module that runs is made without what only relabels. The true output must differ only in its labels."""
        plan = parse_flags(flags)
        judged = optimized = _optimize(self.original, plan)
        if any(step.entry.name in RELABELLING for step in plan.steps):
            shorter = parse_flags(flags)
            shorter.steps = [step for step in plan.steps if step.entry.name not in RELABELLING]
            judged = _optimize(self.original, shorter)
        judge = self._judge_for(intent_of(plan, self.original))
        rounding = rounding_for(judge, plan)
        findings = findings_for(plan, judge, judge.judge(judged, rounding, only_seed), rounding)
        if judged is not optimized:
            _judge_labels(plan, judged, optimized, findings.verdict)
        validate(plan, self.original, optimized, findings.verdict)
        return findings, optimized

    def _compare_code(self, flags: list[str], optimized: bytes) -> Fault | None:
        return compare_code(self.original, lambda data: _optimize(data, parse_flags(flags)), optimized)

    def _find_culprit(self, flags: list[str], fault: Fault) -> Culprit:
        """Tries each step in turn: a later pass may hide a fault for a while, which would mislead a bisection."""
        names = ["", *(step.entry.name for step in parse_flags(flags).steps)]
        unlimited = [flag for flag in flags if not flag.startswith("--stop-after=")]
        previous = b""
        for count, name in enumerate(names[:-1]):
            shorter = [*unlimited, f"--stop-after={count}"]
            output = _optimize(self.original, parse_flags(shorter))
            found: list[Fault | None] = []
            if fault.kind == CHANGED_CODE:
                found = [self._compare_code(shorter, output)]
            elif output != previous:
                found = [*self._judge_flags(shorter, fault.seed)[0].verdict.faults]
            for earlier in found:
                if earlier and earlier.kind == fault.kind:
                    return Culprit(earlier, count, name, shorter)
            previous = output
        return Culprit(fault, len(names) - 1, names[-1], [*unlimited, f"--stop-after={len(names) - 1}"])


def findings_for(plan: Plan, judge: Judge, verdict: Verdict, rounding: Rounding) -> Findings:
    """Sets apart the differences that the flags may explain."""
    findings = Findings(verdict, _code_exemption(plan))
    if rounding or judge.intent.removes_invalid_code:
        findings.doubts = [fault for fault in verdict.faults if fault.kind not in (INVALID_OUTPUT, CHANGED_INTERFACE)]
        verdict.faults = [fault for fault in verdict.faults if fault not in findings.doubts]
        if rounding != Rounding.FAST:
            findings.doubted_cause = "16-bit floats" if rounding else "removing invalid instructions"
    return findings


def validate(plan: Plan, original: bytes, optimized: bytes, verdict: Verdict) -> None:
    """With spirv-val, where it is installed and accepts the original."""
    if validator := validator_for(plan, original, True):
        try:
            validator.check_outputs([optimized])
        except InvalidModuleError:
            pass
        except PellucidError as error:
            if not any(fault.kind == INVALID_OUTPUT for fault in verdict.faults):
                complaint = error.advice.partition("\n")[0]
                verdict.faults.insert(0, Fault(INVALID_OUTPUT, f"{error.cause}: {complaint}"))
        finally:
            validator.close()


def _optimize(data: bytes, plan: Plan) -> bytes:
    outcome = run_plan(data, plan)
    return outcome.debug_module or outcome.module


def _code_exemption(plan: Plan) -> str:
    if any(step.level == "-Og" for step in plan.steps):
        return "-Og keeps values for the debugger"
    return "--keep-function needs the names that stripping removes" if plan.kept_functions else ""


def rounding_for(judge: Judge, plan: Plan) -> Rounding:
    if any(step.entry.name == "convert-relaxed-to-half" for step in plan.steps):
        return Rounding.HALVES
    programs = [references.program for references in judge.entries.values()]
    flags = [
        each.floats.fast_math(value) for each in programs for value in each.order.instructions if value.type.is_float
    ]
    return Rounding(plan.options.fast_math or max(flags, default=0) > 0)


def _judge_labels(plan: Plan, judged: bytes, optimized: bytes, verdict: Verdict) -> None:
    kinds = {kind for step in plan.steps for kind in RELABELLING.get(step.entry.name, ())}
    if code_difference(optimized, judged, kinds):
        verdict.gaps.append("the passes after a change of bindings or layout depend on it; check them on its output")
    for broken in _broken_labels(plan, judged, optimized):
        verdict.add(Fault(CHANGED_INTERFACE, broken))


def _broken_labels(plan: Plan, judged: bytes, optimized: bytes) -> Iterator[str]:
    before, after = (read_located(data)[0] for data in (judged, optimized))
    sets = [[each.decoration(Decoration.DESCRIPTOR_SET) for each in module.variables()] for module in (before, after)]
    for step in plan.steps:
        if step.entry.name == "switch-descriptor-set":
            old, new = (int(number, 0) for number in step.argument.split(":"))
            sets[0] = [new if each == old else each for each in sets[0]]
    if sorted(sets[0]) != sorted(sets[1]):
        yield "the descriptors are not in the sets that the flags ask for"
    keys = entry_keys(after, "")
    if len(keys) == 1 and plan.steps[-1].entry.name == "resolve-binding-conflicts":
        yield from (f"two variables are still at {each}" for each in binding_conflicts(Program(optimized, keys[0])))

"""Tests the three promises for the stages of a graphics pipeline. Each is judged while fed by those before it."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from functools import reduce
from typing import NamedTuple

from pellucid.errors import UsageError
from pellucid.execute.agreement import Rounding
from pellucid.execute.comparison import Judge, Position
from pellucid.execute.inputs import Inputs
from pellucid.execute.intents import RELABELLING, Intent, intent_of
from pellucid.execute.program import (
    SHARED_BLOCKS,
    Binding,
    CannotRunError,
    EntryKey,
    Program,
    read_located,
    refusing_nonsense,
)
from pellucid.execute.promises import FAST_MATH, TWO_RUNS, Findings, findings_for, rounding_for, validate
from pellucid.execute.same_code import code_difference, stripped
from pellucid.execute.subject import Subject
from pellucid.execute.verdict import Verdict
from pellucid.pipeline.flags import parse_flags
from pellucid.pipeline.plan import Plan
from pellucid.spirv.opcodes import Op
from pellucid.stages.linker import link
from pellucid.stages.order import entries_in_order

StageJudgeMaker = Callable[[int, Intent, Position], Judge]  # For the module with this index.


class Member(NamedTuple):
    module: int  # Its place among the inputs.
    entry: EntryKey


class PipelineChecker:
    """The findings are those of `members`, the stages in their order."""

    def __init__(self, names: list[str], originals: list[bytes], make_judge: StageJudgeMaker) -> None:
        self.names = names
        self.originals = originals
        entries = entries_in_order(names, [read_located(data)[0] for data in originals])
        self.members = [Member(index, EntryKey(entry.name, entry.model)) for index, entry in entries]
        self._make_judge = make_judge
        self._judges: list[Judge] = []

    def check(self, flags: list[str]) -> list[Findings]:
        if FAST_MATH in flags:
            # Rounding can grow without bound, so only the exact passes can be proved wrong.
            exact = self.check([flag for flag in flags if flag != FAST_MATH])
            if any(findings.verdict.faults for findings in exact):
                return exact
        plan = _parse(flags)
        linked = self._link(self.originals, flags)
        all_findings = [findings_for(plan, *judged) for judged in self._judge(linked, plan, False)]
        if not all_findings[0].code_exemption:
            bare = self._link([stripped(data) for data in self.originals], flags)
            for member, findings in zip(self.members, all_findings):
                if changed := code_difference(linked[member.module], bare[member.module]):
                    findings.verdict.add(changed)
        return self._validated(all_findings, linked, plan)

    def check_against(self, linked: list[bytes], flags: list[str]) -> list[Findings]:
        plan = _parse(flags)
        verdicts = [verdict for _, verdict, _ in self._judge(linked, plan, True)]
        return self._validated([Findings(each, TWO_RUNS) for each in verdicts], linked, plan)

    def _link(self, modules: list[bytes], flags: list[str]) -> list[bytes]:
        return [outcome.module for outcome in link(self.names, modules, parse_flags(flags), validates=False)]

    def _judge(self, linked: list[bytes], plan: Plan, probes: bool) -> list[tuple[Judge, Verdict, Rounding]]:
        judged: list[tuple[Judge, Verdict, Rounding]] = []
        earlier, rounding = None, Rounding.EXACT
        for member, judge in zip(self.members, self._judges_for(plan)):
            data, steers = linked[member.module], probes and judge.explores
            rounding = max(rounding, rounding_for(judge, plan))
            judged.append((judge, judge.judge(data, rounding, probes=steers, earlier=earlier), rounding))
            if any(fault.subject == str(member.entry) for fault in judged[-1][1].faults):
                break  # The stage is missing, so nothing can be fed.
            earlier = Subject(data, member.entry, steers, earlier=earlier)
        return judged

    def _judges_for(self, plan: Plan) -> list[Judge]:
        last = len(self.members) - 1
        intents = [
            replace(intent_of(plan, self.originals[member.module]), links_inputs=at > 0, links_outputs=at < last)
            for at, member in enumerate(self.members)
        ]
        if [judge.intent for judge in self._judges] != intents:
            self._judges = []
            for member, intent in zip(self.members, intents):
                position = Position(member.entry, self._judges[-1] if self._judges else None)
                with refusing_nonsense():
                    self._judges.append(self._make_judge(member.module, intent, position))
        return self._judges

    def _validated(self, all_findings: list[Findings], linked: list[bytes], plan: Plan) -> list[Findings]:
        for member, findings in zip(self.members, all_findings):
            validate(plan, self.originals[member.module], linked[member.module], findings.verdict)
        return all_findings


def with_shared_buffers(inputs: Inputs, modules: list[bytes]) -> Inputs:
    """Stages may declare different parts of one buffer, as of the push constants. Each part is seeded for its stage."""
    inputs, contents = inputs.fork(), dict[Binding, list[bytes]]()
    for data in modules:
        with suppress(CannotRunError), refusing_nonsense():
            program = Program(data)
            for binding, block in dict(reversed(program.resources)).items():
                if block.opcode == Op.TYPE_STRUCT and binding not in inputs.buffers and binding != SHARED_BLOCKS:
                    contents.setdefault(binding, []).append(replace(inputs, buffers={}).buffer(program, binding, block))
    for binding, parts in contents.items():
        if len(set(parts)) > 1:
            inputs.buffers[binding] = reduce(lambda start, part: start + part[len(start) :], sorted(parts, key=len))
    return inputs


def _parse(flags: list[str]) -> Plan:
    plan = parse_flags(flags)
    if relabelling := [step.entry.name for step in plan.steps if step.entry.name in RELABELLING]:
        advice = "Apply it to each stage first."
        raise UsageError(f"a pipeline cannot be judged with the pass {relabelling[0]}", advice=advice)
    return plan

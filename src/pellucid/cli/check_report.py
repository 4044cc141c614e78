"""What `pellucid check` prints, as text and as JSON."""

import argparse
from collections.abc import Iterator
from dataclasses import asdict
from itertools import groupby
from typing import Any

from pellucid.cli.files import display_name
from pellucid.cli.shell import path_as_word, shell_command
from pellucid.execute.locations import SourceLine
from pellucid.execute.presentation import counted
from pellucid.execute.program import read_located
from pellucid.execute.promises import Culprit, Findings
from pellucid.execute.verdict import MODELS, Fault, Share, Verdict

HOLDS, FAULT, CANNOT_JUDGE = range(3)
STATUS_NAMES = ["holds", "fault", "could not judge"]
PROMISES = {1: "same results", 2: "debug info never changes the code", 3: "the debugger never lies"}
FAULTS_SHOWN = 5  # Of each kind.
LINES_SHOWN = 20


class Report:
    def __init__(
        self,
        source: str,
        options: argparse.Namespace,
        original: bytes,
        findings: Findings,
        parser: argparse.ArgumentParser,
    ) -> None:
        self.title = display_name(source)
        self.parser = parser
        self.source = source
        self.options = options
        self.locations = read_located(original)[1]
        self.findings = findings
        self.verdict = verdict = findings.verdict
        self.status = FAULT if verdict.faults else CANNOT_JUDGE if verdict.gaps or findings.doubts else HOLDS

    def state_of(self, promise: int) -> tuple[str, str]:
        """A word for how the promise fared, and the evidence."""
        verdict, findings = self.verdict, self.findings
        if count := sum(fault.promise == promise for fault in verdict.faults):
            return "broken", counted(count, "fault")
        if promise == 2:
            return ("not tested", findings.code_exemption) if findings.code_exemption else ("holds", "")
        if not verdict.judged_seeds:
            return "not judged", "no seed could be run"
        if any(fault.promise == promise for fault in findings.doubts):
            return "not judged", f"{findings.doubted_cause} may explain the differences"
        if promise == 1:
            runs = counted(len(verdict.judged_seeds), "seed")
            runs += f" and {counted(verdict.steered_runs, 'steered run')}" * bool(verdict.steered_runs)
            evidence = f"{counted(verdict.compared_scalars, 'value')} on {runs}"
            return ("not judged", f"no fault in {evidence}") if verdict.gaps else ("holds", evidence)
        if not verdict.followed_invocations:
            has_lines = self.locations.has_lines
            return "not tested", "the invocations run too long to follow" if has_lines else "the module has no lines"
        return "holds", counted(verdict.followed_invocations, "invocation")

    def command_for(self, culprit: Culprit) -> str:
        options, words = self.options, ["pellucid", "check", path_as_word(self.source), *culprit.flags]
        # Steering goes another way without the other seeds.
        is_one_seed = culprit.fault.seed is not None and not culprit.fault.inputs
        words += [f"--seed={culprit.fault.seed}"] * is_one_seed
        defaults = vars(self.parser.parse_args([]))
        for name, value in vars(options).items():
            if value != defaults[name] and name not in ("json", "all", *["seed", "seeds"] * is_one_seed):
                for each in value if isinstance(value, list) else [value]:
                    text = ("," if name == "groups" else "=").join(map(str, each)) if isinstance(each, tuple) else each
                    words.append(f"--{name.replace('_', '-')}" + f"={text}" * (value is not True))
        return shell_command(words)

    def as_text(self) -> Iterator[str]:
        verdict = self.verdict
        for title, faults in (
            ("", verdict.faults),
            (f"These differences may come from {self.findings.doubted_cause}:", self.findings.doubts),
        ):
            if title and faults:
                yield title
            for kind in dict.fromkeys(fault.kind for fault in faults):
                yield from self.describe_kind([fault for fault in faults if fault.kind == kind])
        for state, reasons in (("not judged", verdict.unjudged), ("judged in part", verdict.excused)):
            for reason in dict.fromkeys(reasons.values()):
                seeds = [str(seed) for seed, own in sorted(reasons.items()) if own == reason]
                yield f"{'seeds' if len(seeds) > 1 else 'seed'} {', '.join(seeds)} {state}: {reason}"
        yield from (f"not judged: {gap}" for gap in dict.fromkeys(verdict.gaps) if not verdict.faults)
        yield f"{self.title}: {STATUS_NAMES[self.status]}"
        for promise, name in PROMISES.items():
            state, evidence = self.state_of(promise)
            yield f"  {name:<35}{state}{evidence and f' ({evidence})'}"
        if verdict.blocks.percent is not None:
            blocks = f"{len(verdict.blocks.found & verdict.blocks.wanted):,} of {len(verdict.blocks.wanted):,}"
            yield f"  {'blocks reached':<35}{int(verdict.blocks.percent)}% ({blocks})"
        if missed := unreached_lines(verdict):
            yield f"  {'lines that never ran':<35}{lines_text(missed, None if self.options.all else LINES_SHOWN)}"
        for name, shares in (("variables shown", verdict.variables), ("lines reached", verdict.lines)):
            if shares[MODELS[0]].percent is not None:
                yield f"  {name:<35}" + ", ".join(f"{shares[model].percent or 0:.0f}% {model}" for model in MODELS)

    def describe_kind(self, faults: list[Fault]) -> Iterator[str]:
        shown = faults if self.options.all else faults[:FAULTS_SHOWN]
        for fault in shown:
            yield from fault.describe()
            if fault.line and (text := self.locations.text_of(fault.line)):
                yield f"  {fault.line.number} | {text}"
        if len(shown) < len(faults):
            yield f"and {len(faults) - len(shown)} more, which --all prints"
        for culprit in self.findings.culprits:
            if culprit.fault.kind == faults[0].kind:
                cause = f"the pass {culprit.name}, step {culprit.step}" if culprit.step else "reading and writing alone"
                yield f"The first {culprit.fault.kind} comes from {cause}. To see it:"
                yield f"  {self.command_for(culprit)}"
                yield "`pellucid reduce -o small.spv`, with the same arguments, shrinks the module around it."
        yield ""

    def as_json(self) -> dict[str, Any]:
        verdict = self.verdict
        return {
            "input": self.source,
            "status": STATUS_NAMES[self.status],
            "promises": {name: self.state_of(promise)[0] for promise, name in PROMISES.items()},
            "faults": [fault_as_json(fault) for fault in verdict.faults],
            "doubts": [fault_as_json(fault) for fault in self.findings.doubts],
            "culprits": [
                {
                    "kind": each.fault.kind,
                    "pass": each.name or None,
                    "step": each.step,
                    "command": self.command_for(each),
                }
                for each in self.findings.culprits
            ],
            "judged_seeds": verdict.judged_seeds,
            "unjudged_seeds": verdict.unjudged,
            "partly_judged_seeds": verdict.excused,
            "gaps": list(dict.fromkeys(verdict.gaps)),
            "steered_runs": verdict.steered_runs,
            "percent_blocks_reached": round(verdict.blocks.percent or 0.0, 1),
            "unreached_lines": [{"file": file, "line": number} for file, number in unreached_lines(verdict)],
            "compared_values": verdict.compared_scalars,
            "followed_invocations": verdict.followed_invocations,
            "percent_variables_shown": shares_as_json(verdict.variables),
            "percent_lines_reached": shares_as_json(verdict.lines),
        }


class PipelineReport:
    """`alone` has a command for each module that shows a fault without the others, and is None if that is unknown."""

    def __init__(self, stages: dict[str, Report], alone: list[str] | None) -> None:
        self.stages = stages
        self.alone = alone
        statuses = {report.status for report in stages.values()}
        self.status = FAULT if FAULT in statuses else max(statuses)
        for kind, report in stages.items():
            report.title += f" ({kind} stage)"

    def as_text(self) -> Iterator[str]:
        for report in self.stages.values():
            yield from report.as_text()
        if self.alone:
            yield "A stage has a fault even when it is optimized alone. This names the pass:"
            yield from (f"  {command}" for command in self.alone)
        elif self.alone is not None:
            yield "No stage has a fault when it is optimized alone, so it comes from linking them."
        yield f"the pipeline: {STATUS_NAMES[self.status]}"

    def as_json(self) -> dict[str, Any]:
        shares = [report.verdict.blocks for report in self.stages.values()]
        blocks = Share(set().union(*[each.wanted for each in shares]), set().union(*[each.found for each in shares]))
        return {
            "status": STATUS_NAMES[self.status],
            "percent_blocks_reached": round(blocks.percent or 0.0, 1),
            "stages": [{"stage": kind} | report.as_json() for kind, report in self.stages.items()],
        }


def unreached_lines(verdict: Verdict) -> list[SourceLine]:
    missed = verdict.source_lines.wanted - verdict.source_lines.found
    return sorted(line for line in missed if isinstance(line, SourceLine) and line.number)


def lines_text(lines: list[SourceLine], most: int | None) -> str:
    """Such as `a.comp:3, 7; b.glsl:9`."""
    by_file = groupby(lines[:most], key=lambda line: line.file)
    text = "; ".join(f"{file}:{', '.join(str(line.number) for line in own)}" for file, own in by_file)
    return f"{text} and {len(lines) - most} more, which --all prints" if most and len(lines) > most else text


def fault_as_json(fault: Fault) -> dict[str, Any]:
    file, line = fault.line or (None, None)
    return asdict(fault) | {"promise": fault.promise, "file": file, "line": line}


def shares_as_json(shares: dict[str, Share]) -> dict[str, float | None]:
    return {model: share.percent and round(share.percent, 1) for model, share in shares.items()}

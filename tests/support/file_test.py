"""Reads the directives of a file test and runs it. docs/testing.md describes them."""

import io
import re
import shlex
import tempfile
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path

from filecheck.finput import FInput
from filecheck.matcher import Matcher
from filecheck.options import Options
from filecheck.parser import Parser

from pellucid.errors import PellucidError
from pellucid.execute.comparison import compare
from pellucid.execute.intents import intent_of
from pellucid.execute.same_code import compare_code
from pellucid.pipeline.flags import parse_flags
from support.debugify import SyntheticCheck
from support.lavapipe import assert_same_results
from support.tools import ToolError, compile_file, disassemble, validate, with_source_names
from support.translators import translation_fault

DIRECTIVE = re.compile(
    r"^(?:;|//) *(RUN|ENV|COMPILE|VALIDATE|ERROR|INVALID-INPUT|EXECUTE|TRANSLATE|PROMISES|SOURCE-NAMES)"
    r"(?:\((.+?)\))?(?::(.*)| *)$"
)
CHECK_LINE = re.compile(r"(?:;|//) *([A-Z][\w-]*?)(?:-(?:NEXT|NOT|DAG|SAME|LABEL|EMPTY|COUNT-\d+))?(?:\{LITERAL\})?:")

Optimizer = Callable[[bytes, str], bytes]


def _optimize_with(optimize: Optimizer, flags: str, module: bytes) -> bytes:
    return optimize(module, flags)


def assert_promises_kept(module: bytes, output: bytes, optimize: Optimizer, flags: str) -> None:
    verdict = compare(module, output, intent=intent_of(parse_flags(shlex.split(flags)), module))
    assert not verdict.unjudged
    assert [str(fault) for fault in verdict.faults] == []
    if "-Og" not in flags.split():  # It asks for code that keeps values.
        assert compare_code(module, partial(_optimize_with, optimize, flags), output) is None


@dataclass
class Run:
    flags: str
    prefixes: list[str]
    errors: list[str] = field(default_factory=list)


@dataclass
class FileTest:
    path: Path
    runs: list[Run]
    settings: dict[str, str]

    @classmethod
    def read(cls, path: Path) -> "FileTest":
        test = cls(path, [], {})
        prefixes_found = set()
        for line in path.read_text(encoding="utf-8").splitlines():
            if directive := DIRECTIVE.match(line):
                test.add_directive(directive[1], directive[2], (directive[3] or "").strip())
            elif check := CHECK_LINE.search(line):
                prefixes_found.add(check[1])
        assert test.runs, "the file has no RUN line"
        prefixes_used = {prefix for run in test.runs if not run.errors for prefix in run.prefixes}
        if "PROMISES" in test.settings and not prefixes_found:
            test.runs = [replace(run, prefixes=[]) for run in test.runs]
            return test
        assert prefixes_used <= prefixes_found, f"the file has no line for {sorted(prefixes_used - prefixes_found)}"
        # This catches a misspelt suffix, such as CHECK-NXT, which filecheck would pass over.
        unused = [prefix for prefix in prefixes_found - prefixes_used if prefix.startswith(("CHECK", *prefixes_used))]
        assert not unused, f"no RUN line checks {unused}"
        return test

    def add_directive(self, name: str, prefixes: str | None, value: str) -> None:
        if name == "RUN":
            self.runs.append(Run(value, (prefixes or "CHECK").replace(" ", "").split(",")))
        elif name == "ERROR":
            assert self.runs, "an ERROR line must follow its RUN line"
            assert value, "an ERROR line needs the text to expect"
            self.runs[-1].errors.append(value)
        else:
            self.settings[name] = value

    def run(self, optimize: Optimizer) -> None:
        module = self.compile()
        complaint = self.validator_complaint(module)
        if "INVALID-INPUT" in self.settings:
            assert complaint, "the file says INVALID-INPUT, but spirv-val accepts it"
        elif complaint:
            raise AssertionError(f"the input is invalid: {complaint}")
        synthetic = SyntheticCheck(module, optimize, is_valid=not complaint)
        for run in self.runs:
            if run.errors:
                self.expect_refusal(run, module, optimize)
            else:
                output = optimize(module, run.flags)
                self.check_output(run, module, output)
                if fault := synthetic.complaint(run.flags, output, self.validator_complaint):
                    raise AssertionError(f"after `{run.flags}`, with synthetic debug info: {fault}")
                if "PROMISES" in self.settings:
                    assert_promises_kept(module, output, optimize, run.flags)

    def compile(self) -> bytes:
        flags, environment = shlex.split(self.settings.get("COMPILE", "")), self.settings.get("ENV")
        if self.path.suffix == ".spvasm":
            return compile_file(self.path, flags, environment)
        # Debug info embeds the source, in which every CHECK line would match itself.
        source = re.sub(r"//.*", "", self.path.read_text(encoding="utf-8"))
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, self.path.name)
            path.write_text(source, encoding="utf-8")
            return compile_file(path, flags, environment)

    def validator_complaint(self, module: bytes) -> str:
        try:
            validate(module, self.settings.get("ENV"), shlex.split(self.settings.get("VALIDATE", "")))
        except ToolError as error:
            return str(error)
        return ""

    def expect_refusal(self, run: Run, module: bytes, optimize: Optimizer) -> None:
        try:
            optimize(module, run.flags)
        except PellucidError as error:
            message = str(error)
        else:
            raise AssertionError(f"`{run.flags}` succeeded, but the file expects an error")
        for expected in run.errors:
            assert expected in message

    def check_output(self, run: Run, module: bytes, output: bytes) -> None:
        named = with_source_names(output, self.path.read_text("utf-8")) if "SOURCE-NAMES" in self.settings else output
        text = disassemble(named)
        if complaint := self.validator_complaint(output) or self.filecheck_complaint(run, text):
            raise AssertionError(f"after `{run.flags}`: {complaint}\n{text}")
        if "EXECUTE" in self.settings:
            assert_same_results(module, output, allow_rounding=self.settings["EXECUTE"] == "allow-rounding")
        for name in self.settings.get("TRANSLATE", "").split():
            assert translation_fault(name, module, output, run="EXECUTE" in self.settings) == ""

    def filecheck_complaint(self, run: Run, text: str) -> str:
        if not run.prefixes:
            return ""
        options = Options(str(self.path), check_prefixes=run.prefixes)
        matcher = Matcher(options, FInput("output", text), Parser.from_opts(options))
        matcher.stderr = said = io.StringIO()
        return f"filecheck failed:\n{said.getvalue()}" if matcher.run() else ""

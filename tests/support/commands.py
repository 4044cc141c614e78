"""`pellucid-opt` called in this process, on files in the current folder."""

from dataclasses import dataclass
from pathlib import Path

import pytest

from pellucid.cli.opt import main
from support.shaders import compile_shader
from support.tools import ROOT


def compile_case(name: str, debug_info: bool = True) -> bytes:
    return compile_shader(ROOT / "tests/shaders/cases" / name, debug_info)


@dataclass
class Command:
    capture: pytest.CaptureFixture[str]
    said: str = ""  # On standard error, by the last call.

    def status(self, *arguments: str) -> int:
        Path("out.spv").unlink(missing_ok=True)
        status = main(list(arguments))
        self.said = self.capture.readouterr().err
        return status

    def optimize(self, *flags: str, source: str = "in.spv") -> bytes:
        assert self.status(*flags, source, "-o", "out.spv") == 0, self.said
        return Path("out.spv").read_bytes()

    def refusal(self, *flags: str, source: str = "in.spv") -> str:
        assert self.status(source, "-o", "out.spv", *flags) == 1
        assert not Path("out.spv").exists()
        return self.said

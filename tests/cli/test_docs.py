"""The reference pages agree with the tables."""

import subprocess
import sys

from pellucid.pipeline.settings import SETTINGS
from pellucid.pipeline.table import all_passes
from support.tools import ROOT


def test_page_of_passes_is_current() -> None:
    script = ROOT / "scripts/generate_pass_docs.py"
    generated = subprocess.run([sys.executable, script], capture_output=True, text=True, check=True).stdout
    advice = "run: PYTHONPATH=src python scripts/generate_pass_docs.py > docs/passes.md"
    assert (ROOT / "docs/passes.md").read_text() == generated, advice


def test_every_setting_is_documented() -> None:
    text = (ROOT / "docs/command-line.md").read_text()
    assert [flag for flag in SETTINGS if f"`{flag}" not in text] == []


def test_no_name_or_flag_has_two_passes() -> None:
    words = [entry.name for entry in all_passes()] + [f"--{flag}" for entry in all_passes() for flag in entry.flags]
    assert sorted(word for word in words if words.count(word) > 1) == []

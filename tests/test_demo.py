"""`make demo` is the first thing that a newcomer runs, with fewer packages installed than the tests have."""

import os
import re
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions

from support.tools import ROOT


def packages_that_only_the_tests_install():
    group = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["dependency-groups"]["test"]
    return {re.match(r"[\w-]+", entry)[0] for entry in group if isinstance(entry, str)}


def test_the_demo_runs_without_the_packages_of_the_tests():
    # The variable reaches the process that drives lavapipe too.
    environment = os.environ | {"PYTHONPROFILEIMPORTTIME": "1"}
    result = subprocess.run(
        [sys.executable, ROOT / "examples/demo.py"], env=environment, capture_output=True, text=True
    )
    assert result.returncode == 0, result.stderr
    assert "Both modules compute the same results" in result.stdout

    owners = packages_distributions()
    modules = re.findall(r"^import time:.*\| +(\w+)$", result.stderr, re.MULTILINE)
    imported = {package for module in modules for package in owners.get(module, [])}
    assert "vulkan" in imported
    assert not imported & packages_that_only_the_tests_install()

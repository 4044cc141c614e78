"""Shows that the tests can fail: plants one bug at a time in a copy of the source, and runs them on it.

Usage: python scripts/plant_bugs.py [NUMBER...]
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import NamedTuple

ROOT = Path(__file__).resolve().parents[1]
TESTS = ["tests/test_files.py", "tests/test_loops.py", "tests/generated", "tests/test_shaders.py"]


class Bug(NamedTuple):
    summary: str
    file: str
    right: str
    wrong: str
    likely_tests: str  # Run first, to save time.


# fmt: off
BUGS = [
    Bug("loads are forwarded across a barrier", "passes/memory/forward.py",
        "Op.IMAGE_WRITE:\n            return self.shared", "Op.IMAGE_WRITE:\n            return None", "barrier"),
    Bug("two buffers are taken never to overlap", "passes/memory/forward.py",
        "not variable.has(Decoration.RESTRICT) or variable.has", "variable.has", "forward"),
    Bug("value numbering takes subtraction to commute", "passes/scalar/numbering.py",
        "opcode == Op.I_ADD or", "opcode == Op.I_ADD or opcode == Op.I_SUB or", "numbering"),
    Bug("a loop with <= repeats once too few", "analysis/loops.py",
        "bound += 1", "pass", "trip_counts"),
    Bug("an inlined initializer applies once, not at each call", "passes/calls/inline.py",
        "len(variable.operands) > at", "False", "initializer"),
    Bug("a copy is read from its original, which a later iteration has changed", "passes/memory/copies.py",
        "end = max(end, loop.function.blocks[loop.merge.index - 1].terminator.position)", "pass", "copy or copies"),
    Bug("the editor drops the wrong phi entry with an edge", "ir/editor.py",
        "phi.operands[index] = phi.operands[-1]", "phi.operands[index] = phi.operands[index]", "branch"),
    Bug("the editor lets a moved instruction keep its line", "ir/value_editor.py",
        "instruction.line = instruction.scope = None\n        self._drop", "self._drop", "hoist"),
    Bug("if-conversion forgets what the arms assign", "passes/control/selects.py",
        "forget_assignments(editor, arms, merge.body_start)", "pass", "flattened"),
    Bug("the debug writer ignores what comes over a back edge", "debuginfo/display.py",
        "if any(source.index >= block.index for source in block.predecessors):", "if False:", "regressions"),
]
# fmt: on


def run_tests(source: Path, *arguments: str) -> str | None:
    """The first test that fails."""
    command = [sys.executable, "-m", "pytest", "-x", "-q", "--tb=no", *arguments]
    environment = os.environ | {"PYTHONPATH": str(source)}
    said = subprocess.run(command, cwd=ROOT, env=environment, capture_output=True, text=True).stdout
    failed = re.search(r"^FAILED (\S+)", said, re.MULTILINE)
    return failed and failed[1]


def try_bug(bug: Bug) -> tuple[str, bool]:
    """The outcome in words, and whether the bug was caught."""
    with tempfile.TemporaryDirectory() as folder:
        source = shutil.copytree(ROOT / "src", Path(folder, "src"))
        path = source / "pellucid" / bug.file
        text = path.read_text()
        if bug.right not in text:
            sys.exit(f"{bug.file} no longer holds `{bug.right}`; update the list of bugs")
        path.write_text(text.replace(bug.right, bug.wrong, 1))
        for selection in (bug.likely_tests, f"not ({bug.likely_tests})"):
            if failed := run_tests(source, "-k", selection, *TESTS):
                if run_tests(ROOT / "src", failed):
                    return f"unknown, because {failed} fails without the bug too", False
                return failed, True
    return "not caught", False


def main() -> int:
    numbers = [int(argument) for argument in sys.argv[1:]] or range(1, len(BUGS) + 1)
    caught = 0
    for number in numbers:
        outcome, is_caught = try_bug(BUGS[number - 1])
        caught += is_caught
        print(f"{number}. {BUGS[number - 1].summary}: {outcome}", flush=True)
    print(f"{caught} of {len(numbers)} caught")
    return int(caught < len(numbers))


if __name__ == "__main__":
    sys.exit(main())

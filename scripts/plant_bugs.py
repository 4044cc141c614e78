"""Shows that the tests can fail: plants one bug at a time in a copy of the source, and runs them on it.

The second half of the list switches off each answer that an owner of GPU facts gives.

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
TESTS = [
    "tests/test_files.py",
    "tests/passes/test_owners.py",
    "tests/test_loops.py",
    "tests/generated",
    "tests/test_shaders.py",
]


class Bug(NamedTuple):
    summary: str
    file: str
    right: str
    wrong: str
    likely_tests: str  # Run first, to save time.


def answer(owner: str, question: str, always: str, likely_tests: str) -> Bug:
    """Makes a function of an analysis give one answer, whatever it is asked."""
    text = (ROOT / f"src/pellucid/analysis/{owner}.py").read_text()
    found = re.search(rf"^( *)def {question}\(.*?:\n", text, re.MULTILINE | re.DOTALL)
    head, indent = (found[0], found[1]) if found else (f"def {question}(", "")
    wrong = f"{head}{indent}    return {always}\n"
    return Bug(f"{owner}: {question} is always {always}", f"analysis/{owner}.py", head, wrong, likely_tests)


# fmt: off
BUGS = [
    Bug("loads are forwarded across a barrier", "passes/memory/forward.py",
        "(event.operands[0])):\n            return self.shared", "(event.operands[0])):\n            return None",
        "barrier"),
    Bug("value numbering takes subtraction to commute", "spirv/kinds.py",
        "opcode == Op.I_ADD or", "opcode == Op.I_ADD or opcode == Op.I_SUB or", "numbering"),
    Bug("a loop with <= repeats once too few", "analysis/loops.py",
        "bound += 1", "pass", "trip_counts"),
    Bug("an inlined initializer applies once, not at each call", "passes/calls/inline.py",
        "len(variable.operands) > at", "False", "initializer"),
    Bug("a copy is read from its original, which a later iteration has changed", "analysis/copies.py",
        "end = max(end, loop.function.blocks[loop.merge.index - 1].terminator.position)", "pass", "copy or copies"),
    Bug("the editor drops the wrong phi entry with an edge", "editing/edges.py",
        "phi.operands[index] = phi.operands[-1]", "phi.operands[index] = phi.operands[index]", "branch"),
    Bug("the editor lets a moved instruction keep its line", "editing/editor.py",
        "instruction.line = instruction.scope = None\n        if", "if", "hoist"),
    Bug("if-conversion forgets what the arms assign", "passes/control/selects.py",
        "forget_assignments(editor, arms, merge.body_start)", "pass", "flattened"),
    Bug("the debug writer ignores what comes over a back edge", "debuginfo/display.py",
        "if any(source.index >= block.index for source in block.predecessors):", "if False:", "regressions"),
    answer("memory", "may_race", "False", "gpu/shared"),
    answer("memory", "_seen_by", "SeenBy.INVOCATION", "gpu/patch"),
    answer("memory", "may_overlap", "False", "gpu/fusion"),
    answer("memory", "_may_alias", "False", "gpu/fission"),
    answer("memory", "are_disjoint", "True", "memory/forward"),
    answer("memory", "_never_changes", "True", "memory/forward"),
    answer("memory", "is_volatile", "False", "gpu/untraced"),
    answer("memory", "is_plain", "True", "gpu/selected or memory/forward"),
    answer("memory", "descriptor_depth", "0", "gpu/waterfall"),
    Bug("memory: every descriptor is bound", "analysis/memory.py",
        "made.may_be_unbound = made", "made.may_be_unbound = False and made", "gpu/optional"),
    Bug("memory: an unknown pointer is not volatile", "analysis/qualifiers.py",
        "in origins.dead_ends:", "in []:", "gpu/untraced"),
    answer("uniformity", "of", "Across.DISPATCH", "gpu/unswitch"),
    answer("uniformity", "of_block", "Across.DISPATCH", "test_uniformity"),
    answer("uniformity", "_loops_left", "[]", "test_uniformity"),
    answer("uniformity", "uniformity_anywhere", "Across.DISPATCH", "gpu/stores_to_chosen"),
    answer("uniformity", "relies_on_uniform_choice", "False", "gpu/push_constant"),
    answer("uniformity", "scope_needed_by", "Across.SUBGROUP", "gpu/barrier"),
    answer("non_uniform", "non_uniform_is_due", "[]", "uniform"),
    answer("motion", "allows", "True", "gpu/conversion"),
    answer("motion", "_is_harmless", "True", "gpu/conversion"),
    answer("motion", "_stay_inside", "True", "gpu/unbounded"),
    answer("motion", "_is_accessed_by", "True", "gpu/optional"),
    answer("motion", "relies_on_agreement", "False", "gpu/waterfall"),
    answer("motion", "allows_joining", "True", "gpu/waterfall"),
    answer("motion", "allows_reordering", "True", "fission or fusion"),
    Bug("motion: a derivative may be reused after its construct", "analysis/motion.py",
        "return not effects & DERIVATIVE or", "return True or", "derivative"),
    answer("poison", "is_defined", "True", "gpu/poison"),
    Bug("decorations: one source's permission is enough", "analysis/decorations.py",
        "if all([other.has(kind)", "if any([other.has(kind)", "gpu/full_precision"),
    Bug("decorations: demands are dropped", "analysis/decorations.py",
        "nature == Nature.DEMAND or", "False or", "inherits"),
    answer("decorations", "without_claims", "annotations", "wrap or claim or specul"),
    answer("decorations", "computes_as_usual", "True", "gpu/rounded"),
    answer("decorations", "mean_the_same", "True", "roundings"),
    answer("float_modes", "is_usual", "True", "gpu/specialization"),
    answer("float_modes", "may_fold", "True", "gpu/invariant"),
    answer("float_modes", "may_replace", "True", "gpu/default_flags"),
    answer("float_modes", "_keeps_guarantees", "True", "gpu/denormals"),
    answer("float_modes", "_is_invariant", "False", "gpu/invariant"),
    answer("float_modes", "may_reshape", "True", "gpu/invariant"),
    answer("float_modes", "may_pad", "True", "gpu/invariant"),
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

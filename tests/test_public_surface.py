"""What users may rely on. Changing any of it breaks their builds, so it takes an edit to `public_surface.txt`.

After a deliberate change, `PYTHONPATH=src python tests/test_public_surface.py` rewrites that file.
"""

import inspect
import re
from pathlib import Path

import pellucid
from pellucid.cli.about import COMMANDS
from pellucid.cli.help import flag_groups
from pellucid.pipeline.arguments import spell
from support.tools import run_pellucid

PINNED = Path(__file__).with_name("public_surface.txt")


def describe(name: str) -> str:
    item = getattr(pellucid, name)
    if inspect.isfunction(item):
        bare = [part.replace(annotation=part.empty) for part in inspect.signature(item).parameters.values()]
        return f"def {name}{inspect.Signature(bare)}"
    if issubclass(item, Exception):
        return f"class {name}({item.__base__.__name__}): {', '.join(vars(item('cause')))}"
    return f"class {name}: {', '.join(inspect.get_annotations(item))}"


def flags_of(command: str) -> list[str]:
    if command == "opt":
        return [spell(item.flag, item.argument) for group in flag_groups().values() for item in group]
    text = run_pellucid(command, "--help").stdout.decode()
    usages = re.findall(r"^  (-\S+(?: \S+)*)", text, re.MULTILINE)
    return [flag for usage in usages for flag in re.findall(r"(?:^|, )(--?[\w-]+)", usage)]


def surface() -> list[str]:
    flags = {f"pellucid {command} {flag}" for command in COMMANDS for flag in flags_of(command)}
    return [*map(describe, pellucid.__all__), *sorted(flags)]


def test_functions_arguments_commands_and_flags() -> None:
    assert surface() == PINNED.read_text(encoding="utf-8").splitlines()


if __name__ == "__main__":
    PINNED.write_text("".join(f"{line}\n" for line in surface()), encoding="utf-8")

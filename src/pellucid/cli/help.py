"""The text of `pellucid-opt --help`, made from the tables of settings and passes."""

import textwrap

from pellucid.pipeline.arguments import spell
from pellucid.pipeline.settings import SETTING_GROUPS, SETTINGS, Setting
from pellucid.pipeline.table import pass_groups

WIDTH = 100
SUMMARY_COLUMN = 32
INTRODUCTION = """\
usage: pellucid-opt [FLAGS] [INPUT] -o OUTPUT
       pellucid-opt [FLAGS] FILES_OR_FOLDERS --out-dir FOLDER

Optimizes SPIR-V and keeps its debug info true. It takes the flags of spirv-opt.
INPUT is a binary module or assembly text; - or nothing is standard input.
Passes run in the order of their flags. Most builds need only -O.
"""
COMMAND_GROUPS = {
    "General": [
        Setting("-o", "file", "Names the output; - is standard output. It is written whole or not at all."),
        Setting("--help", "", "Prints this help, as -h does."),
        Setting("--version", "", "Prints the version, whether this build is compiled, and where spirv-val is."),
    ],
    "Many files at once": [
        Setting("--out-dir", "folder", "Optimizes every input into this folder, and keeps the folder structure."),
        Setting("-j", "n", "Uses this many processes, not one for each core."),
        Setting("--json", "", "Prints the summary as JSON."),
        Setting("--scheduler", "address", "Runs on the workers of this Dask scheduler."),
    ],
}


def flag_groups() -> dict[str, list[Setting]]:
    """Every flag of the command, under the title of its purpose."""
    groups = {"General": COMMAND_GROUPS["General"]} | SETTING_GROUPS | COMMAND_GROUPS
    for title, passes in pass_groups().items():
        flags = [Setting(f"--{flag}", entry.argument, entry.summary) for entry in passes for flag in entry.flags]
        groups[title] = sorted((item for item in flags if item.flag not in SETTINGS), key=lambda item: item.flag)
    return groups


def help_text() -> str:
    sections = [f"{title}:\n" + "".join(map(format_flag, flags)) for title, flags in flag_groups().items()]
    return "\n".join([INTRODUCTION, *sections])


def format_flag(setting: Setting) -> str:
    usage = f"  {spell(setting.flag, setting.argument)}  "
    indent = " " * SUMMARY_COLUMN
    summary = textwrap.fill(
        setting.summary, WIDTH, initial_indent=indent, subsequent_indent=indent, break_on_hyphens=False
    )
    if len(usage) > SUMMARY_COLUMN:
        return f"{usage.rstrip()}\n{summary}\n"
    return f"{usage}{summary[len(usage) :]}\n"

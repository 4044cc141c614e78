"""`pellucid explain`: one page that shows what the optimizer did to a module."""

import gc
from pathlib import Path

from pellucid.cli.files import display_name, print_output, refuse_to_replace, report_error, write_output
from pellucid.cli.inputs import read_module_input
from pellucid.cli.opt import only_input
from pellucid.errors import PellucidError, UsageError
from pellucid.pipeline.arguments import split_arguments
from pellucid.pipeline.flags import parse_flags

OPTIONS = {"-o": "file", "--source-dir": "folder"}
USAGE = """\
usage: pellucid explain INPUT [FLAGS] -o REPORT.html

Writes one page, which works offline, with the source beside the optimized code, the lines where a
debugger shows each variable, what each pass changed, and the control-flow graph.

  FLAGS                  Any flags of pellucid-opt. Without one that names a pass, -O is added.
  -o <file>              Names the page; - is standard output.
  --source-dir=<folder>  Looks there for source files whose text is not in the module.
"""


def main(arguments: list[str]) -> int:
    if "-h" in arguments or "--help" in arguments:
        print_output(USAGE)
        return 0
    given = split_arguments(arguments, OPTIONS)
    source = only_input(given)
    if "-o" not in given.own:
        raise UsageError("-o is required", advice="Name the page, as in `-o report.html`.")
    folder = Path(given.own["--source-dir"]) if "--source-dir" in given.own else None
    if folder is not None and not folder.is_dir():
        raise UsageError(f"--source-dir: {folder} is not a folder")
    flags = given.flags if parse_flags(given.flags).steps else ["-O", *given.flags]
    try:
        refuse_to_replace(source, given.own["-o"])
        write_output(given.own["-o"], explain(source, flags, folder))
    except PellucidError as error:
        report_error(source, error)
        return 1
    return 0


def explain(source: str, flags: list[str], source_folder: Path | None) -> bytes:
    from pellucid.report.history import History
    from pellucid.report.page import render_page

    plan = parse_flags([*flags, "--remarks"])
    data = read_module_input(source, plan.options.target_environment)
    gc.disable()  # It would take most of the time, going over the history again and again.
    try:
        return render_page(data, History(data, plan), Path(display_name(source)).name, flags, source_folder)
    finally:
        gc.enable()

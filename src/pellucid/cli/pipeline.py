"""`pellucid pipeline`: optimizes the stages of one graphics pipeline together."""

import os
import sys

from pellucid.cli.files import print_output, report_error, write_outputs
from pellucid.cli.inputs import read_module_input
from pellucid.errors import PellucidError, UsageError
from pellucid.hosted import run_paused
from pellucid.pipeline.arguments import split_arguments
from pellucid.pipeline.flags import parse_flags
from pellucid.stages.linker import link

USAGE = """\
usage: pellucid pipeline STAGE... --out-dir FOLDER [FLAGS]

Optimizes the stages of one graphics pipeline together, given in any order. Outputs that the next
stage never reads go, constants flow forward, equal outputs are merged, and the rest is packed.
The results fit only one another. All are written, or none.

  --out-dir <folder>     Gets each result, under the file name of its input.
  --preserve-interface   Leaves each remaining varying at its location, with its type.
  FLAGS                  Any flags of pellucid-opt. Without one that names a pass, -O is added.
"""


def main(arguments: list[str]) -> int:
    if "-h" in arguments or "--help" in arguments:
        print_output(USAGE)
        return 0
    given = split_arguments(arguments, {"--out-dir": "folder"})
    if "--out-dir" not in given.own:
        raise UsageError("--out-dir is required", advice="Name the folder that gets the stages.")
    folder = given.own["--out-dir"]
    targets: dict[str, str] = {}
    for path in given.paths:
        target = os.path.join(folder, os.path.basename(path))
        if path == "-" or target in targets:
            cause = "standard input has no file name" if path == "-" else f"{targets[target]} and {path} have one name"
            raise UsageError(cause, advice="Each result takes the file name of its input.")
        targets[target] = path
    plan = parse_flags(given.flags if parse_flags(given.flags).steps else ["-O", *given.flags])
    modules = []
    for path in given.paths:
        try:
            modules.append(read_module_input(path, plan.options.target_environment))
        except PellucidError as error:
            report_error(path, error)
            return 1
    products = run_paused(lambda: link(given.paths, modules, plan), plan, given.paths)
    sys.stderr.write("".join(product.report for product in products))
    try:
        os.makedirs(folder, exist_ok=True)
    except OSError as error:
        raise PellucidError(f"cannot create {folder}: {error.strerror}") from None
    write_outputs({target: product.modules[0] for target, product in zip(targets, products)})
    return 0

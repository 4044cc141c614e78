"""`pellucid as`: assembly text to a binary module, with the flags of spirv-as."""

import argparse

from pellucid.cli.about import version_line
from pellucid.cli.files import read_input, refuse_to_replace, report_error, write_output
from pellucid.cli.inputs import decode_assembly
from pellucid.errors import PellucidError
from pellucid.spirv.assembler import assemble


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "pellucid as",
        description="Turn SPIR-V assembly text into a binary module.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("input", nargs="?", default="-", help="UTF-8 text; - or nothing is standard input")
    parser.add_argument("-o", dest="output", default="out.spv", help="- is standard output (default: out.spv)")
    parser.add_argument(
        "--target-env",
        default="",
        metavar="ENV",
        help="such as spv1.3 or vulkan1.2; it sets the version (default: that of a `; Version:` header, or 1.6)",
    )
    parser.add_argument("--preserve-numeric-ids", action="store_true", help="let an id such as %%7 keep its number")
    parser.add_argument("--version", action="version", version=version_line())
    options = parser.parse_args(arguments)
    try:
        refuse_to_replace(options.input, options.output)
        text = decode_assembly(read_input(options.input))
        write_output(options.output, assemble(text, options.target_env, options.preserve_numeric_ids))
    except PellucidError as error:
        report_error(options.input, error)
        return 1
    return 0

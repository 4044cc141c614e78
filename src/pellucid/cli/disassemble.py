"""`pellucid dis`: a binary module to assembly text, with the flags of spirv-dis."""

import argparse
import os

from pellucid.cli.about import version_line
from pellucid.cli.files import read_input, refuse_to_replace, report_error, write_output
from pellucid.errors import PellucidError
from pellucid.files import STANDARD_OUTPUT
from pellucid.spirv.disassembler import Style, disassemble
from pellucid.spirv.text.hexadecimal import from_hexadecimal


def main(arguments: list[str]) -> int:
    parser = argparse.ArgumentParser(
        "pellucid dis",
        description="Turn a binary SPIR-V module into assembly text.",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("input", nargs="?", default="-", help="the module; - or nothing is standard input")
    parser.add_argument("-o", dest="output", default="-", help="the file to write (default: standard output)")
    parser.add_argument("--raw-id", action="store_true", help="show ids as numbers, not as friendly names")
    parser.add_argument("--no-header", action="store_true", help="leave out the leading comments")
    parser.add_argument("--no-indent", action="store_true", help="do not line up the opcodes")
    parser.add_argument("--color", action=argparse.BooleanOptionalAction, help="the default is colour on a terminal")
    parser.add_argument("--comment", action="store_true", help="add section titles, and the decorations of each id")
    parser.add_argument("--offsets", action="store_true", help="add each instruction's offset in bytes")
    parser.add_argument("--nested-indent", action="store_true", help="indent blocks as their control flow nests")
    parser.add_argument("--reorder-blocks", action="store_true", help="list blocks in structured order")
    parser.add_argument(
        "--handle-unknown-opcodes",
        action="store_true",
        help="print what does not fit the grammar as OpUnknown. Its ids are plain numbers, so to assemble it again, "
        "use --raw-id here and --preserve-numeric-ids there",
    )
    parser.add_argument("--version", action="version", version=version_line())
    options = parser.parse_args(arguments)
    try:
        refuse_to_replace(options.input, options.output)
        text = disassemble(
            from_hexadecimal(read_input(options.input)),
            raw_ids=options.raw_id,
            header=not options.no_header,
            indent=not options.no_indent,
            keep_unknown=options.handle_unknown_opcodes,
            style=_style(options),
        )
        write_output(options.output, text.encode("utf-8", "surrogateescape"))
    except PellucidError as error:
        report_error(options.input, error)
        return 1
    return 0


def _style(options: argparse.Namespace) -> Style:
    style = Style()
    style.escapes = options.output == "-" and os.isatty(STANDARD_OUTPUT)
    style.colours = style.escapes and not os.environ.get("NO_COLOR") if options.color is None else options.color
    style.comments = options.comment
    style.offsets = options.offsets
    style.nests = options.nested_indent
    style.reorders = options.reorder_blocks
    return style

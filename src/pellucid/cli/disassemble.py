"""`pellucid dis`: a binary module to assembly text, with the flags of spirv-dis."""

import argparse

from pellucid.cli.about import version_line
from pellucid.cli.files import read_input, refuse_to_replace, report_error, write_output
from pellucid.errors import PellucidError
from pellucid.spirv.disassembler import disassemble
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
    parser.add_argument("--no-color", action="store_true", help="accepted for spirv-dis' sake: there is never colour")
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
        )
        write_output(options.output, text.encode("utf-8", "surrogateescape"))
    except PellucidError as error:
        report_error(options.input, error)
        return 1
    return 0

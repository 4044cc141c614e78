"""A binary module to assembly text, as spirv-dis prints it."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.spirv.grammar import generator_name
from pellucid.spirv.text.decoder import Line, decode
from pellucid.spirv.text.names import Names
from pellucid.spirv.words import to_words

OPCODE_COLUMN: Final = 15


def disassemble(
    data: bytes, raw_ids: bool = False, header: bool = True, indent: bool = True, keep_unknown: bool = False
) -> str:
    """Print a module, which need not be valid.

    With `keep_unknown`, an instruction that does not fit the grammar becomes an OpUnknown and not an error.
    Bytes of a string that are not UTF-8 become surrogates, so encode the text with "surrogateescape".
    """
    words = to_words(data)
    lines = decode(words, keep_unknown)
    names = Names()
    if not raw_ids:
        for line in lines:
            names.learn(line)
    column = OPCODE_COLUMN if indent else 0
    return (format_header(words) if header else "") + "".join([format_line(line, names, column) for line in lines])


def format_header(words: list[int]) -> str:
    return (
        "; SPIR-V\n"
        f"; Version: {words[1] >> 16 & 0xFF}.{words[1] >> 8 & 0xFF}\n"
        f"; Generator: {generator_name(words[2] >> 16)}; {words[2] & 0xFFFF}\n"
        f"; Bound: {words[3]}\n"
        f"; Schema: {words[4]}\n"
    )


def format_line(line: Line, names: Names, column: int) -> str:
    assignment = f"%{names.of(line.result)} = " if line.result else ""
    operands = [" %" + names.of(operand) if isinstance(operand, int) else " " + operand for operand in line.operands]
    return assignment.rjust(column) + line.name + "".join(operands) + "\n"

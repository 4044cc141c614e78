"""The forms in which compilers write a module: binary, as assembly, or as numbers in C source."""

import re
import struct
from collections.abc import Callable

from pellucid.spirv.opcodes import Op
from pellucid.spirv.words import HEADER_WORDS, MOST_WORDS, has_magic_number, text_to_words, to_bytes, to_words

NUMBERS = re.compile(rb"0x[0-9a-f]+(?:\s*,\s*0x[0-9a-f]+){2,}")
SIZE_IN_BYTES = re.compile(rb"(_sizeInBytes = )(\d+)")
PACKING = {2: "B", 4: "H", 8: "I", 16: "Q"}  # By the count of digits.
BYTES_IN_A_ROW = 12

Wrap = Callable[[bytes], bytes]


def unwrap(content: bytes) -> tuple[bytes, Wrap] | None:
    """The module in a file, and a function that makes such a file of another module. None if it holds no module."""
    if has_magic_number(content):
        return content, bytes
    if content.startswith(b"; SPIR-V"):
        from pellucid.spirv.assembler import assemble

        return assemble(content.decode("utf-8", "surrogateescape")), listing
    run = NUMBERS.search(content)
    if run is None:
        return None
    numbers = re.findall(rb"0x(\w+)", run[0])
    digits = len(numbers[0])
    if digits not in PACKING or any(len(number) != digits for number in numbers):
        return None
    module = struct.pack(f"<{len(numbers)}{PACKING[digits]}", *(int(number, 16) for number in numbers))
    size = SIZE_IN_BYTES.search(content)
    module = module[: int(size[2])] if size else module
    return (module, lambda other: _replace_numbers(run, digits, other)) if has_magic_number(module) else None


def _replace_numbers(run: re.Match[bytes], digits: int, module: bytes) -> bytes:
    """Keeps the text around the numbers, and their layout."""
    gaps = re.split(rb"0x\w+", run[0])[1:-1]
    in_a_row = next((count for count, gap in enumerate(gaps, 1) if b"\n" in gap), len(gaps))
    padded = module + bytes(-len(module) % (digits // 2))
    numbers = [b"0x%0*x" % (digits, number) for (number,) in struct.iter_unpack(f"<{PACKING[digits]}", padded)]
    rows = [gaps[0].join(numbers[start : start + in_a_row]) for start in range(0, len(numbers), in_a_row)]
    after = SIZE_IN_BYTES.sub(rb"\g<1>%d" % len(module), run.string[run.end() :])
    return run.string[: run.start()] + gaps[in_a_row - 1].join(rows) + after


def listing(module: bytes) -> bytes:
    from pellucid.spirv.disassembler import disassemble

    return disassemble(module, keep_unknown=True).encode("utf-8", "surrogateescape")


def dxc_header(name: str, module: bytes) -> bytes:
    """The listing stands in an `#if 0`. Source text in it must not be able to end that, so each line is a comment."""
    lines = [line.rstrip(b"\\/? \t\f\v") for line in listing(module).splitlines()]
    rows = [module[start : start + BYTES_IN_A_ROW] for start in range(0, len(module), BYTES_IN_A_ROW)]
    numbers = ",\n".join("  " + ", ".join(f"0x{byte:02x}" for byte in row) for row in rows)
    array = f"#endif\n\nconst unsigned char {name}[] = {{\n{numbers}\n}};\n"
    return b"#if 0\n" + b"".join(b"// %s\n" % line for line in lines) + array.encode("utf-8", "surrogateescape")


def edit_strings(module: bytes, marker: str, edit: Callable[[str], str]) -> bytes:
    """Rewrites the debug strings that hold `marker`."""
    if marker.encode("utf-8", "surrogateescape") not in module:
        return module
    words = to_words(module)
    result = words[:HEADER_WORDS]
    start = HEADER_WORDS
    while start < len(words) and words[start] >> 16 and words[start] & 0xFFFF != Op.FUNCTION:
        opcode = words[start] & 0xFFFF
        instruction = words[start : start + (words[start] >> 16)]
        start += len(instruction)
        if opcode == Op.STRING or opcode == Op.MODULE_PROCESSED:
            before_text = 2 if opcode == Op.STRING else 1
            text = to_bytes(instruction[before_text:]).partition(b"\0")[0].decode("utf-8", "surrogateescape")
            operands = instruction[1:before_text] + text_to_words(edit(text)) if marker in text else []
            if 0 < len(operands) < MOST_WORDS:
                instruction = [(len(operands) + 1) << 16 | opcode, *operands]
        result += instruction
    return to_bytes(result + words[start:])

"""--debug-info, --strip-source, --split-debug and --keep-function, on what real compilers emit."""

import os
import re
from pathlib import Path

import pytest

from support.commands import Command, compile_case
from support.tools import assemble, compile_source, disassemble, validate

BOTH_COMPILERS = pytest.mark.parametrize("case", ["inlined_twice.comp", "struct_backing_variable.slang"])
CALLS = """#version 450
layout(binding = 0) buffer Data { uint words[]; };
uint twice(uint x) { uint unused = x * 77u; return x + x; }
uint thrice(uint x) { return x * 3u; }
void main() { words[0] = twice(words[1]) + thrice(words[2]); }
"""


def code(module: bytes) -> list[str]:
    """The instructions of the functions, with their ids, and without debug info."""
    validate(module)
    text = disassemble(module, "--raw-id", "--no-indent")
    rows = text[text.index("= OpFunction ") :].splitlines()[1:]
    return [row for row in rows if not re.search(r" Debug[A-Z]|^Op(No)?Line", row)]


def without_ids(rows: list[str]) -> str:
    numbers: dict[str, str] = {}
    return re.sub(r"%\d+", lambda match: numbers.setdefault(match[0], f"%{len(numbers)}"), "\n".join(rows))


@BOTH_COMPILERS
def test_each_level_is_smaller_and_has_the_same_code(command: Command, case: str) -> None:
    Path("in.spv").write_bytes(compile_case(case))
    levels = [[], ["--strip-source"], ["--strip-source", "--debug-info=lines"], ["--debug-info=none"]]
    full, textless, lines, none = modules = [command.optimize("-O", *flags) for flags in levels]
    assert len({without_ids(code(module)) for module in modules}) == 1
    assert len(full) > len(textless) > len(lines) > len(none)
    assert b"void main(" in full
    assert b"void main(" not in textless
    assert "DebugValue" in disassemble(textless)
    assert {"DebugLine", "DebugScope"} <= set(disassemble(lines).split())
    assert not re.search("DebugValue|DebugLocalVariable|DebugTypeBasic", disassemble(lines))
    assert not re.search("Debug|OpName|OpString", disassemble(none))


def test_lines_keep_the_call_stack(command: Command) -> None:
    assert "DebugInlinedAt" in disassemble(command.optimize("-O", "--debug-info=lines"))


def build_identifier(module: bytes) -> str:
    text = disassemble(module)
    (string,) = re.findall(r"DebugBuildIdentifier (%\w+)", text)
    return re.findall(rf'{string} = OpString "(\w+)"', text)[0]


@BOTH_COMPILERS
def test_split_halves_share_ids_and_an_identifier(command: Command, case: str) -> None:
    Path("in.spv").write_bytes(compile_case(case))
    shipped = command.optimize("-O", "--split-debug=full.spv")
    full = Path("full.spv").read_bytes()
    assert code(shipped) == code(full)
    assert build_identifier(shipped) == build_identifier(full)
    assert "DebugValue" in disassemble(full)
    assert set(re.findall(r" (Debug[A-Z]\w+)", disassemble(shipped))) == {"DebugBuildIdentifier"}
    assert build_identifier(command.optimize("--split-debug=full.spv")) != build_identifier(full)


@pytest.mark.parametrize(
    "flags",
    [
        "-O --split-debug=full.spv",
        "--split-debug=full.spv",
        "-O --canonicalize-ids --split-debug=full.spv --debug-info=names",
        "-O --debug-info=none --canonicalize-ids",
        "--debug-info=none --canonicalize-ids",
        "-O --debug-info=names",
    ],
)
def test_what_ships_depends_on_the_code_alone(command: Command, flags: str) -> None:
    shipped = set()
    for comments, debug_flags in [(0, ["-gVS"]), (1, ["-gVS"]), (75, ["-gV"]), (0, ["-g"])]:
        source = CALLS.replace("\n", "\n" + "// A comment.\n" * comments, 1)
        Path("in.spv").write_bytes(compile_source(source, flags=debug_flags))
        module = command.optimize(*flags.split())
        if "--split-debug" in flags:
            assert code(module) == code(Path("full.spv").read_bytes())
        assert (b"words" in module) == ("=names" in flags)
        assert b"shader.comp" not in module
        shipped.add(re.sub(rb"[0-9a-f]{32}", b"", module))
    assert len(shipped) == 1


def test_split_keeps_the_links_of_its_input(command: Command) -> None:
    text = disassemble(command.optimize("--split-debug=full.spv"))
    text = re.sub(r'OpString "\w+"', 'OpString "0011"\n%path = OpString "symbols/a.spv"', text)
    text = re.sub(r"(= OpExtInst .*) DebugBuildIdentifier.*", r"\g<0>\n%link \1 DebugStoragePath %path", text)
    Path("in.spv").write_bytes(assemble(text))
    shipped = command.optimize("-O", "--split-debug=other.spv")
    assert build_identifier(shipped) == "0011"
    assert "DebugStoragePath" in disassemble(shipped)
    assert b"symbols/a.spv" in shipped


@pytest.mark.parametrize(
    ("arguments", "twin"),
    [
        ("in.spv -o in.spv --split-debug=full.spv", "full.spv"),
        ("in.spv -o in.spv --split-debug=full.spv --debug-info=names", "full.spv"),
        ("in.spv --out-dir . -j1 --split-debug=full", "full/in.spv"),
    ],
)
def test_splitting_twice_keeps_the_debug_info(command: Command, arguments: str, twin: str) -> None:
    assert command.status("-O", *arguments.split()) == 0
    before = Path("in.spv").read_bytes(), Path(twin).read_bytes()
    assert command.status("-O", *arguments.split()) == 1
    assert "has been split already" in command.said
    assert (Path("in.spv").read_bytes(), Path(twin).read_bytes()) == before


@pytest.mark.parametrize(("shipped", "full"), [("old.spv", "missing/full.spv"), ("missing/out.spv", "old.spv")])
def test_split_writes_both_files_or_neither(command: Command, shipped: str, full: str) -> None:
    Path("old.spv").write_bytes(b"old")
    assert command.status("-O", "in.spv", "-o", shipped, f"--split-debug={full}") == 1
    assert "cannot write missing/" in command.said
    assert Path("old.spv").read_bytes() == b"old"
    assert sorted(os.listdir()) == ["in.spv", "old.spv"]


@pytest.mark.parametrize("flags", [[], ["-gVS"]])
def test_kept_function_is_neither_inlined_nor_optimized(command: Command, flags: list[str]) -> None:
    Path("in.spv").write_bytes(compile_source(CALLS, flags=flags))
    assert "OpFunctionCall" not in disassemble(command.optimize("-O"))
    text = disassemble(command.optimize("-O", "--validate", "--keep-function=twice"))
    assert re.findall(r"OpFunctionCall %uint %([a-z]+)", text) == ["twice"]
    assert re.search("OpIMul .* %uint_77", text)
    both = command.optimize("-O", "--keep-function=twice", "--keep-function", "thrice")
    assert disassemble(both).count("OpFunctionCall") == 2
    assert "Did you mean twice" in command.refusal("-O", "--keep-function=twise")

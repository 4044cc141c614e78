"""The source files of a module, highlighted, with the line number that debug info uses for each row."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path, PureWindowsPath

import pygments
from markupsafe import Markup
from pygments.formatters import HtmlFormatter
from pygments.lexers import get_lexer_by_name
from pygments.token import Comment, Keyword, Name, Number, String, Text

from pellucid.debuginfo.opcodes import Debug
from pellucid.errors import PellucidError
from pellucid.execute.locations import SourceLine
from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction
from pellucid.spirv.opcodes import Op

LINE_DIRECTIVE = re.compile(r'\s*#\s*line\s+(\d{1,10})(?:\s+"([^"]*)")?')
LINE_END = re.compile(r"\r\n?|\n")
HLSL_SUFFIXES = (".hlsl", ".hlsli", ".slang", ".fx", ".fxh", ".usf", ".ush")
HLSL_LANGUAGES = (5, 11)  # HLSL and Slang, as OpSource numbers them.
MOST_HIGHLIGHTED = 500_000  # Characters in a file.
COLOURED = (Comment.Preproc, Comment, Keyword, Name.Builtin, Number, String)  # page.css has a colour for each.


@dataclass
class SourceFile:
    name: str
    rows: list[tuple[SourceLine, Markup]]
    has_text: bool = True


def source_files(module: Module, places: set[SourceLine], folder: Path | None) -> list[SourceFile]:
    """The files that `places` lie in. Each place gets a row, if only an empty one."""
    texts = _embedded_texts(module)
    languages = [source.operands[0].number for source in module.sources if source.opcode == Op.SOURCE]
    is_hlsl = any(language in HLSL_LANGUAGES for language in languages)
    names = sorted({name for name, _ in places})
    if folder is not None:
        texts |= {name: _text_on_disk(name, folder) for name in names if not texts.get(name)}
    files = [SourceFile(name, _rows(name, text, is_hlsl)) for name, text in texts.items() if text]
    files = [file for file in files if any(place in places for place, _ in file.rows)]
    missing = sorted(places - {place for file in files for place, _ in file.rows})
    for name in sorted({name for name, _ in missing}):
        files.append(SourceFile(name, [(place, Markup()) for place in missing if place[0] == name], has_text=False))
    return files


def _embedded_texts(module: Module) -> dict[str, str]:
    texts: dict[str, str] = {}
    name = ""
    for node in module.sources + module.debug.metadata:
        if node.opcode == Op.SOURCE or node.opcode == Debug.SOURCE:
            strings = [_string(operand) for operand in node.operands[2 if node.opcode == Op.SOURCE else 0 :]]
            if len(strings) > 1 and strings[1]:
                name = strings[0]
                texts[name] = strings[1]
        elif node.opcode in (Op.SOURCE_CONTINUED, Debug.SOURCE_CONTINUED) and name in texts:
            texts[name] += _string(node.operands[0])
    return texts


def _string(node: Instruction) -> str:
    return (node.operands[0] if node.opcode == Op.STRING else node).name or ""


def _text_on_disk(name: str, folder: Path) -> str:
    """The longest tail of the recorded path that exists in the folder. A module cannot name a file outside it."""
    parts = PureWindowsPath(name).parts  # This splits at both kinds of slash.
    try:
        for start in range(len(parts)):
            path = folder.joinpath(*parts[start:])
            if path.is_file() and path.resolve().is_relative_to(folder.resolve()):
                return path.read_text(encoding="utf-8", errors="replace")
    except OSError as error:
        raise PellucidError(f"cannot read the source file {name}: {error.strerror}") from None
    return ""


def _rows(name: str, text: str, is_hlsl: bool) -> list[tuple[SourceLine, Markup]]:
    lines = LINE_END.split(text.removeprefix("\ufeff").rstrip())
    if lines[0].startswith("// OpModuleProcessed") and "#line 1" in lines:  # glslang's preamble for SPIR-V 1.0.
        lines = lines[lines.index("#line 1") + 1 :]
    lexer = get_lexer_by_name("hlsl" if is_hlsl or name.lower().endswith(HLSL_SUFFIXES) else "glsl", stripnl=False)
    if len(text) > MOST_HIGHLIGHTED:
        lexer = get_lexer_by_name("text", stripnl=False)
    # Each token with a kind costs the page an element.
    coloured = cache(lambda kind: next((each for each in COLOURED if kind in each), Text))
    tokens = ((coloured(kind), token) for kind, token in lexer.get_tokens("\n".join(lines)))
    highlighted = pygments.format(tokens, HtmlFormatter(nowrap=True)).split("\n")
    rows = []
    number = 1
    for line, html in zip(lines, highlighted):
        rows.append((SourceLine(name, number), Markup(html)))
        directive = LINE_DIRECTIVE.match(line)
        name, number = (directive[2] or name, int(directive[1])) if directive else (name, number + 1)
    return rows

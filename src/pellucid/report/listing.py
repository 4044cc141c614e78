"""A module's code as rows of assembly text. Debug instructions are left out, and give each row its source line."""

from collections.abc import Collection
from dataclasses import dataclass, field
from typing import NamedTuple

from pellucid.debuginfo.opcodes import OPENCL_SET, SHADER_SET_PREFIX
from pellucid.execute.locations import InlinedCall, Lexical, Locations, Point, SourceLine
from pellucid.spirv.opcodes import Op
from pellucid.spirv.text.decoder import Line, decode
from pellucid.spirv.text.literals import unpack_string, unquote
from pellucid.spirv.text.names import Names
from pellucid.spirv.words import HEADER_WORDS

DESCRIPTIVE = {
    Op.STRING, Op.SOURCE, Op.SOURCE_CONTINUED, Op.SOURCE_EXTENSION, Op.MEMBER_NAME, Op.MODULE_PROCESSED, Op.LINE,
    Op.NO_LINE,
}  # fmt: skip
EXTENDED = (Op.EXT_INST, Op.EXT_INST_WITH_FORWARD_REFS_KHR)
BRANCHES = {"OpBranch": 0, "OpBranchConditional": 1, "OpSwitch": 1}  # With the position of the first label.
POINTERS = {"OpStore": 0, "OpCopyMemory": 0, "OpAccessChain": 1, "OpInBoundsAccessChain": 1}  # The same for a pointer.
MERGES = ("OpLoopMerge", "OpSelectionMerge")
NOTE = "; a stop without code"


class Row(NamedTuple):
    """Without an opcode it is a note, on a stop that has no instruction."""

    result: str
    opcode: str
    operands: str
    place: SourceLine | None
    id: int = 0
    pointer: int = 0  # The id that it writes through, or leads into.
    inlined: tuple[Lexical, InlinedCall] | None = None  # The function that it came from, and by which call.

    @property
    def text(self) -> str:
        return f"{self.result}{' = ' if self.result else ''}{self.opcode} {self.operands}".rstrip()


@dataclass
class Block:
    """The rows from one label to the next. The rows before a function's first label have the label 0."""

    label: int
    rows: list[Row] = field(default_factory=list)
    successors: list[int] = field(default_factory=list)
    loop_merge: int = 0

    @property
    def instructions(self) -> int:
        return sum(row.opcode not in ("", "OpLabel", "OpFunctionEnd") for row in self.rows) if self.label else 0


@dataclass
class Section:
    """A function, or all that precedes the functions."""

    title: str
    blocks: list[Block] = field(default_factory=lambda: [Block(0)])

    @property
    def rows(self) -> list[Row]:
        return [row for block in self.blocks for row in block.rows]

    @property
    def instructions(self) -> int:
        return sum(block.instructions for block in self.blocks)


def list_module(
    words: list[int], locations: Locations, names: Names, noted: Collection[SourceLine] = ()
) -> dict[int, Section]:
    """The declarations under 0, then each function under its id. Ids keep the names that `names` has for them.

    The records on the `noted` lines become notes.
    """
    code, starts = _without_debug_info(words)
    lines = decode(code, True)
    titles = {line.operands[0]: unquote(str(line.operands[1])) for line in lines if line.name == "OpName"}
    for line in lines:
        if line.result not in names.names:
            names.learn(line)
    used = {operand for line in lines for operand in line.operands}
    points = {each[-1].order: each for each in locations.points.values()}
    section = Section("Declarations")
    sections = {0: section}
    for index, line in enumerate(lines):
        if line.name == "OpName" or (line.name == "OpConstant" and line.result not in used):
            continue
        if line.name == "OpFunction":
            title = titles.get(line.result, "").partition("(")[0] or f"%{line.result}"
            section = sections[line.result] = Section(title)
        elif line.name == "OpLabel":
            section.blocks.append(Block(line.result))
        own = points.get(starts[index + (line.name in MERGES)], [])  # A merge goes with its branch.
        if noted and lines[index - 1].name not in MERGES:
            notes = [Row("", "", NOTE, each.line, inlined=_inlined(each)) for each in own[:-1] if each.line in noted]
            section.blocks[-1].rows += dict.fromkeys(notes)
        _add_row(section.blocks[-1], line, own[-1] if own else None, names)
    return sections


def _without_debug_info(words: list[int]) -> tuple[list[int], list[int]]:
    """The words that are left, and where each of their instructions started."""
    kept, starts, debug_sets = words[:HEADER_WORDS], [], set()
    start = HEADER_WORDS
    while start < len(words):
        opcode, end = words[start] & 0xFFFF, start + (words[start] >> 16)
        if opcode == Op.EXT_INST_IMPORT and _names_debug_set(words[start:end]):
            debug_sets.add(words[start + 1])
        elif not (words[start + 3] in debug_sets if opcode in EXTENDED else opcode in DESCRIPTIVE):
            kept += words[start:end]
            starts.append(start)
        start = end
    return kept, starts


def _names_debug_set(instruction: list[int]) -> bool:
    return unpack_string(instruction, 2)[0].startswith((OPENCL_SET, SHADER_SET_PREFIX))


def _inlined(point: Point | None) -> tuple[Lexical, InlinedCall] | None:
    scope = point.scope if point else None
    return (scope.lexical.function, scope.call) if scope and scope.call else None


def _add_row(block: Block, line: Line, point: Point | None, names: Names) -> None:
    name = line.name
    operands = " ".join([operand if isinstance(operand, str) else "%" + names.of(operand) for operand in line.operands])
    result = "%" + names.of(line.result) if line.result else ""
    pointer = int(line.operands[POINTERS[name]]) if name in POINTERS else 0
    block.rows.append(Row(result, name, operands, point.line if point else None, line.result, pointer, _inlined(point)))
    if name in BRANCHES:
        block.successors = [label for label in line.operands[BRANCHES[name] :] if isinstance(label, int)]
    elif name == "OpLoopMerge":
        block.loop_merge = int(line.operands[0])

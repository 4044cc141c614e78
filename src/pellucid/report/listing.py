"""A module's code as rows of assembly text. Debug instructions are left out, and give each row its source line."""

from dataclasses import dataclass, field

from pellucid.debuginfo.opcodes import OPENCL_SET, SHADER_SET_PREFIX
from pellucid.spirv.text.decoder import Line, decode
from pellucid.spirv.text.literals import unquote
from pellucid.spirv.text.names import Names
from pellucid.spirv.words import to_words

Place = tuple[str, int]  # A file and a line in it.

DESCRIPTIVE = {
    "OpString", "OpSource", "OpSourceContinued", "OpSourceExtension", "OpName", "OpMemberName", "OpModuleProcessed",
    "OpLine", "OpNoLine",
}  # fmt: skip
BRANCHES = {"OpBranch": 0, "OpBranchConditional": 1, "OpSwitch": 1}  # With the position of the first label.


@dataclass(frozen=True)
class Row:
    result: str
    opcode: str
    operands: str
    place: Place | None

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


@dataclass
class Section:
    """A function, or all that precedes the functions."""

    title: str
    blocks: list[Block] = field(default_factory=lambda: [Block(0)])

    @property
    def rows(self) -> list[Row]:
        return [row for block in self.blocks for row in block.rows]


def list_module(data: bytes, names: Names) -> dict[int, Section]:
    """The declarations under 0, then each function under its id. Ids keep the names that `names` has for them."""
    lines = decode(to_words(data), True)
    titles = {line.operands[0]: unquote(str(line.operands[1])) for line in lines if line.name == "OpName"}
    for line in lines:
        names.learn(line)
    section = Section("Declarations")
    sections = {0: section}
    for line, place in _code_with_places(lines):
        if line.name == "OpFunction":
            title = titles.get(line.result, "").partition("(")[0] or f"%{line.result}"
            section = sections[line.result] = Section(title)
        elif line.name == "OpLabel":
            section.blocks.append(Block(line.result))
        _add_row(section.blocks[-1], line, place, names)
    return sections


def _add_row(block: Block, line: Line, place: Place | None, names: Names) -> None:
    operands = " ".join(f"%{names.of(operand)}" if isinstance(operand, int) else operand for operand in line.operands)
    block.rows.append(Row(f"%{names.of(line.result)}" if line.result else "", line.name, operands, place))
    if line.name in BRANCHES:
        block.successors = [label for label in line.operands[BRANCHES[line.name] :] if isinstance(label, int)]
    elif line.name == "OpLoopMerge":
        block.loop_merge = int(line.operands[0])


def _code_with_places(lines: list[Line]) -> list[tuple[Line, Place | None]]:
    definitions = {line.result: line for line in lines if line.result}
    debug_sets = {line.result for line in lines if _imports_debug_set(line)}
    code: list[tuple[Line, Place | None]] = []
    used_by_debug_info: set[int | str] = set()
    place: Place | None = None
    for line in lines:
        if line.name in ("OpLabel", "OpFunction", "OpFunctionEnd", "OpNoLine"):
            place = None
        if line.name == "OpLine":
            place = (_first_literal(line.operands[0], definitions), int(line.operands[1]))
        elif line.name.startswith("OpExtInst") and line.name != "OpExtInstImport" and line.operands[1] in debug_sets:
            used_by_debug_info.update(line.operands)
            place = _place_after(line, place, definitions)
        elif line.name not in DESCRIPTIVE and line.result not in debug_sets:
            code.append((line, place))
    only_for_debug_info = used_by_debug_info - {operand for line, _ in code for operand in line.operands}
    return [item for item in code if item[0].name != "OpConstant" or item[0].result not in only_for_debug_info]


def _imports_debug_set(line: Line) -> bool:
    return line.name == "OpExtInstImport" and unquote(str(line.operands[0])).startswith((OPENCL_SET, SHADER_SET_PREFIX))


def _place_after(debug: Line, place: Place | None, definitions: dict[int, Line]) -> Place | None:
    if debug.operands[2] != "DebugLine":
        return None if debug.operands[2] == "DebugNoLine" else place
    source, number = definitions[int(debug.operands[3])], definitions[int(debug.operands[4])]
    return _first_literal(source.operands[3], definitions), int(number.operands[1])


def _first_literal(string: int | str, definitions: dict[int, Line]) -> str:
    line = definitions[int(string)]
    return unquote(str(line.operands[0])) if line.name == "OpString" else ""

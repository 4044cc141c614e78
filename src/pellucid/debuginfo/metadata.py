"""Questions about the metadata graph, and the few nodes that the writer adds to it."""

from __future__ import annotations

from pellucid.debuginfo.opcodes import DEREF, Debug, Operand
from pellucid.hints import Final
from pellucid.ir.debug import SCOPE_LINE, CallSite
from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction
from pellucid.spirv.opcodes import Op

_IS_LOCAL: Final = 4  # The flag.


def parent_scope(lexical: Instruction) -> Instruction | None:
    opcode = lexical.opcode
    if opcode == Debug.LEXICAL_BLOCK:
        return lexical.operands[3]
    if opcode == Debug.LEXICAL_BLOCK_DISCRIMINATOR:
        return lexical.operands[2]
    if opcode == Debug.FUNCTION or opcode == Debug.TYPE_COMPOSITE:
        return lexical.operands[Operand.PARENT]
    return None


def first_line(lexical: Instruction) -> int:
    if lexical.opcode == Debug.LEXICAL_BLOCK:
        return lexical.operands[1].number
    return lexical.operands[Operand.LINE].number if lexical.opcode == Debug.FUNCTION else 0


def string_of(node: Instruction) -> str:
    """The text of an OpString, or the name of an OpExtInstImport. Anything else has none."""
    is_text = node.opcode == Op.STRING or node.opcode == Op.EXT_INST_IMPORT
    return (node.operands[0].name or "") if is_text and node.operands else ""


def name_of(declaration: Instruction) -> str:
    """The source name of a variable or function."""
    return string_of(declaration.operands[Operand.NAME])


class Metadata:
    """Finds or adds the nodes that must exist only once."""

    def __init__(self, module: Module) -> None:
        self.module = module
        self.debug = module.debug
        self._none: Instruction | None = None
        self._expressions: dict[bool, Instruction] = {}
        self._locals: dict[tuple[Instruction, Instruction], Instruction] = {}

    def number(self, value: int) -> Instruction:
        return self.module.literal(value) if self.debug.uses_literals else self.module.unsigned(value)

    def add(self, opcode: int, operands: list[Instruction]) -> Instruction:
        node = self.module.make(opcode, self.module.void_type(), operands)
        node.tracks_uses = False
        self.debug.metadata.append(node)
        return node

    def _find_or_add(self, opcode: int, operands: list[Instruction]) -> Instruction:
        for node in self.debug.metadata:
            if node.opcode == opcode and node.operands == operands:
                return node
        return self.add(opcode, operands)

    def none(self) -> Instruction:
        if self._none is None:
            self._none = self._find_or_add(Debug.INFO_NONE, [])
        return self._none

    def expression(self, dereferences: bool) -> Instruction:
        expression = self._expressions.get(dereferences)
        if expression is None:
            operations = [self._find_or_add(Debug.OPERATION, [self.number(DEREF)])] if dereferences else []
            expression = self._expressions[dereferences] = self._find_or_add(Debug.EXPRESSION, operations)
        return expression

    def inlined_at(self, site: CallSite) -> Instruction:
        missing: list[CallSite] = []
        outer: CallSite | None = site
        while outer is not None and outer.written is None:
            missing.append(outer)
            outer = outer.scope.site
        written = None if outer is None else outer.written
        for inner in reversed(missing):
            lexical = inner.scope.lexical
            line_number = first_line(lexical) if inner.line_number == SCOPE_LINE else inner.line_number
            operands = [self.number(line_number), lexical]
            written = inner.written = self.add(Debug.INLINED_AT, operands if written is None else [*operands, written])
        assert written is not None
        return written

    def local_in(self, declaration: Instruction, lexical: Instruction) -> Instruction:
        """A DebugLocalVariable in `lexical` with the name, type and line of a declaration from elsewhere."""
        if declaration.opcode == Debug.LOCAL_VARIABLE and declaration.operands[Operand.PARENT] is lexical:
            return declaration
        local = self._locals.get((declaration, lexical))
        if local is None:
            operands = [*declaration.operands[: Operand.PARENT], lexical, self.number(_IS_LOCAL)]
            local = self._locals[declaration, lexical] = self.add(Debug.LOCAL_VARIABLE, operands)
        return local

"""Which operand comes next in an instruction. Both directions follow the grammar through this."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.spirv import grammar
from pellucid.spirv.grammar import Definition, Operand, Table
from pellucid.spirv.opcodes import Op
from pellucid.spirv.text.floats import FLOAT_FORMATS
from pellucid.spirv.text.literals import NumberType, unpack_string

ANY_IDS: Final = grammar.parse_operands("IdRef*")


class OperandQueue:
    """The operands still to come. An enumerant or an extended instruction puts its own in front."""

    def __init__(self, operands: list[Operand]) -> None:
        self.stack = operands[::-1]

    def push(self, operands: list[Operand]) -> None:
        self.stack.extend(operands[::-1])

    def push_parameters(self, enumerants: list[Definition]) -> None:
        for enumerant in enumerants[::-1]:
            self.push(enumerant.operands)

    def push_operation(self, operation: Definition) -> None:
        """Expect the operation of an OpSpecConstantOp, whose type and result have already been given."""
        self.push(operation.operands[int(operation.has_type) + int(operation.has_result) :])

    def push_extended(self, instructions: Table, number: int) -> None:
        """Expect the operands of an extended instruction in place of the ids that OpExtInst allows."""
        # Every operand of a non-semantic instruction is an id, and a later version may have more of them.
        if is_non_semantic(instructions):
            self.stack = ANY_IDS.copy()
        elif number in instructions.by_value:
            self.stack = instructions.by_value[number].operands[::-1]
        else:
            raise ValueError(f"instruction {number} of the set {instructions.name} is unknown")

    def is_empty(self) -> bool:
        return not self.stack

    def take(self) -> Operand:
        operand = self.stack[-1] if self.stack[-1].is_repeated else self.stack.pop()
        if operand.parts:
            self.push(operand.parts)
            return self.stack.pop()
        return operand

    def missing(self) -> str:
        """The kind of the first operand that must still come, if there is one."""
        for operand in self.stack[::-1]:
            if not operand.is_optional:
                return describe(operand.kind)
        return ""


class Declarations:
    """What earlier instructions say about the operands of later ones: number types and imported sets."""

    def __init__(self) -> None:
        self.number_types: dict[int, NumberType] = {}
        self.value_types: dict[int, int] = {}
        self.imports: dict[int, Table] = {}

    def note(self, definition: Definition, words: list[int]) -> None:
        """Learn from a finished instruction. `words` starts with its opcode word, here and below."""
        if len(words) < 3:
            return
        if definition.has_type:
            self.value_types[words[2]] = words[1]
        elif definition.value == Op.TYPE_INT and len(words) > 3 and 0 < words[2] <= 64:
            self.number_types[words[1]] = NumberType(words[2], words[3] != 0)
        elif definition.value == Op.TYPE_FLOAT:
            encoding = grammar.enumerant_name("FPEncoding", words[3]) if len(words) > 3 else ""
            float_format = FLOAT_FORMATS.get((words[2], encoding))
            if float_format:
                self.number_types[words[1]] = NumberType(words[2], float_format=float_format)
        elif definition.value == Op.EXT_INST_IMPORT:
            self.imports[words[1]] = grammar.extended_instructions(unpack_string(words, 2)[0])

    def literal_type(self, words: list[int]) -> NumberType:
        """The type of the literals in an OpConstant, an OpSpecConstant or an OpSwitch."""
        if words[0] & 0xFFFF == Op.SWITCH:
            found = self.number_types.get(self.value_types.get(words[1], 0))
            if found is None or found.float_format:
                raise ValueError("the selector of an OpSwitch must be an integer that is defined before it")
        else:
            found = self.number_types.get(words[1])
            if found is None:
                raise ValueError("a literal needs an integer or float type of a known width, defined before it")
        return found

    def instruction_set(self, words: list[int]) -> Table:
        if len(words) < 4 or words[3] not in self.imports:
            raise ValueError("the set of an extended instruction must come from an earlier OpExtInstImport")
        return self.imports[words[3]]


def is_non_semantic(instructions: Table) -> bool:
    return instructions.name.startswith("NonSemantic.")


def describe(kind: str) -> str:
    """An operand kind as a message names it."""
    if kind.startswith("Id"):
        return "type id" if kind == "IdResultType" else "id"
    if kind == "LiteralExtInstInteger" or kind == "LiteralSpecConstantOpInteger":
        return "operation"
    if kind.startswith("Literal"):
        return "string" if kind == "LiteralString" else "number"
    return kind.rpartition("/")[2]

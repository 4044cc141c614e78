"""Assembly text to a binary module, in the syntax of spirv-as and with the same bytes as the result."""

from __future__ import annotations

import difflib
import re

from pellucid.errors import InvalidModuleError
from pellucid.hints import Final
from pellucid.spirv import grammar
from pellucid.spirv.environments import environment_version
from pellucid.spirv.grammar import Definition, Operand, Table
from pellucid.spirv.text.ids import Ids, check_id
from pellucid.spirv.text.literals import FLOAT_WORD, WORD, NumberType, parse_untyped_number, unquote
from pellucid.spirv.text.operands import Declarations, OperandQueue, describe, is_non_semantic
from pellucid.spirv.text.tokens import Tokens
from pellucid.spirv.words import MAGIC, MOST_WORDS, text_to_words, to_bytes

# The number of spirv-as. Drivers and tools choose workarounds by it, and should treat both assemblers alike.
GENERATOR: Final = 7 << 16
HALF_WORD: Final = NumberType(16)
VERSION_COMMENT: Final = re.compile(r"(?:\s*;[^\r\n]*[\r\n])*?\s*; Version: (1\.[0-6])\b")
# What spirv-dis 2026.4 prints for entries that have an older name in our grammar.
LATER_NAMES: Final = {
    "OpControlBarrierArriveEXT": "OpControlBarrierArriveINTEL",
    "OpControlBarrierWaitEXT": "OpControlBarrierWaitINTEL",
    "OpCooperativeMatrixConvertUseEXT": "OpCooperativeMatrixConvertNV",
    "OpCooperativeMatrixPerElementOpEXT": "OpCooperativeMatrixPerElementOpNV",
    "OpCooperativeMatrixReduceEXT": "OpCooperativeMatrixReduceNV",
    "CooperativeMatrixPerElementOperationsEXT": "CooperativeMatrixPerElementOperationsNV",
    "CooperativeMatrixReductionsEXT": "CooperativeMatrixReductionsNV",
    "RayTracingOpacityMicromapKHR": "RayTracingOpacityMicromapEXT",
    "SplitBarrierEXT": "SplitBarrierINTEL",
}


def assemble(text: str, target_environment: str = "", preserve_numeric_ids: bool = False) -> bytes:
    """Encode the text. As with spirv-as, the module need not be valid.

    Without an environment, the version is that of a leading `; Version:` comment, or else 1.6.
    """
    tokens = Tokens(text)
    if not target_environment:
        comment = VERSION_COMMENT.match(tokens.text)
        target_environment = f"spv{comment[1]}" if comment else "spv1.6"
    version = environment_version(target_environment)
    if not tokens.items:
        raise InvalidModuleError("the text has no instructions")
    assembler = Assembler(tokens)
    if preserve_numeric_ids:
        assembler.ids.preserve_numeric(tokens.items)
    words: list[int] = []
    try:
        while tokens.peek():
            words.extend(assembler.instruction())
    except ValueError as error:
        raise InvalidModuleError(str(error), tokens.place()) from None
    return to_bytes([MAGIC, version, GENERATOR, assembler.ids.bound(), 0] + words)


class Assembler:
    """Each method takes its tokens and gives their words, or raises ValueError about the token taken last."""

    def __init__(self, tokens: Tokens) -> None:
        self.tokens = tokens
        self.ids = Ids()
        self.declarations = Declarations()
        self.instructions = grammar.core_instructions()

    def instruction(self) -> list[int]:
        token = self.tokens.take()
        if token.startswith("!"):
            return self.raw_operand(token) + self.raw_operands()
        if token == "OpUnknown":
            return self.unknown_instruction()
        result = ""
        if token.startswith("%"):
            result = token
            check_id(result)
            self.tokens.expect("=")
            token = self.tokens.take()
            if token == "OpUnknown":
                raise ValueError("OpUnknown cannot be assigned: give the result id among its operands")
        definition = look_up(self.instructions, token, "an instruction")
        if definition.has_result and not result:
            raise ValueError(f"{token} has a result, so it needs `%name =` before it")
        if result and not definition.has_result:
            raise ValueError(f"{token} has no result to assign to {result}")
        words = self.operands(definition, result)
        if len(words) > MOST_WORDS:
            raise ValueError(f"this {token} takes {len(words)} words, and the format allows {MOST_WORDS}")
        words[0] |= len(words) << 16
        self.declarations.note(definition, words)
        return words

    def operands(self, definition: Definition, result: str) -> list[int]:
        words = [definition.value]
        queue = OperandQueue(definition.operands)
        result_index = 1 + int(definition.has_type) if result else 0
        while not queue.is_empty():
            if len(words) == result_index:
                queue.take()
                words.append(self.ids.number(result))
            elif self.tokens.at_instruction_end():
                if queue.missing():
                    raise ValueError(f"{definition.name} needs another operand: its {queue.missing()}")
                break
            elif self.tokens.peek().startswith("!"):
                # A raw word may mean anything, so the grammar says nothing about what follows it.
                words.extend(self.raw_operand(self.tokens.take()))
                if len(words) == result_index:
                    words.append(self.ids.number(result))
                return words + self.raw_operands()
            else:
                self.add_operand(queue.take(), queue, words)
        if not self.tokens.at_instruction_end() and not self.tokens.peek().startswith("!"):
            token = self.tokens.take()
            hint = ": either it is one operand too many, or `=` after it is missing" if token.startswith("%") else ""
            raise ValueError(f"expected a new instruction after {definition.name}, found `{token}`{hint}")
        return words

    def add_operand(self, operand: Operand, queue: OperandQueue, words: list[int]) -> None:
        token = self.tokens.take()
        kind = operand.kind
        if operand.is_id:
            words.append(self.ids.number(token))
        elif kind == "LiteralInteger":
            words.append(WORD.parse_integer(token))
        elif kind == "LiteralFloat":
            words.extend(FLOAT_WORD.parse(token))
        elif kind == "LiteralContextDependentNumber":
            words.extend(self.declarations.literal_type(words).parse(token))
        elif kind == "LiteralString":
            words.extend(text_to_words(unquote(token)))
        elif kind == "LiteralExtInstInteger":
            instructions = self.declarations.instruction_set(words)
            if token[0].isdigit() and is_non_semantic(instructions):
                words.append(WORD.parse_integer(token))
            else:
                words.append(look_up(instructions, token, f"an instruction of {instructions.name.rstrip('.')}").value)
            queue.push_extended(instructions, words[-1])
        elif kind == "LiteralSpecConstantOpInteger":
            if "Op" + token not in self.instructions.by_name:
                raise ValueError(f"expected an opcode without its Op, such as IAdd, found `{token}`")
            operation = self.instructions.by_name["Op" + token]
            words.append(operation.value)
            queue.push_operation(operation)
        else:
            words.append(parse_enumerants(grammar.enumeration(kind), token))
            queue.push_parameters(grammar.enumerants(kind, words[-1]))

    def unknown_instruction(self) -> list[int]:
        """`OpUnknown(opcode, word count)`, then as many raw operands as fill that count."""
        self.tokens.expect("(")
        opcode = HALF_WORD.parse_integer(self.tokens.take())
        self.tokens.expect(",")
        count = HALF_WORD.parse_integer(self.tokens.take())
        self.tokens.expect(")")
        words = [count << 16 | opcode]
        while len(words) < count and not self.tokens.at_instruction_end():
            words.extend(self.raw_operand(self.tokens.take()))
        if len(words) != count:
            raise ValueError(f"OpUnknown gives a word count of {count}, but with its operands it has {len(words)}")
        if opcode in self.instructions.by_value:
            self.declarations.note(self.instructions.by_value[opcode], words)
        return words

    def raw_operands(self) -> list[int]:
        words: list[int] = []
        while not self.tokens.at_instruction_end():
            words.extend(self.raw_operand(self.tokens.take()))
        return words

    def raw_operand(self, token: str) -> list[int]:
        if token.startswith("!"):
            return WORD.parse(token[1:])
        if token.startswith("%"):
            return [self.ids.number(token)]
        if token.startswith('"'):
            return text_to_words(unquote(token))
        if token[0].isalpha():
            raise ValueError(f"only numbers, strings and ids can follow a !number or OpUnknown, not `{token}`")
        return parse_untyped_number(token)


def parse_enumerants(table: Table, token: str) -> int:
    value = 0
    for name in token.split("|") if table.is_mask else [token]:
        definition = table.by_name.get(name)
        value |= (definition or look_up(table, name, f"a member of {describe(table.name)}")).value
    return value


def look_up(table: Table, name: str, expected: str) -> Definition:
    definition = table.by_name.get(name) or table.by_name.get(LATER_NAMES.get(name, ""))
    if definition is None:
        similar = difflib.get_close_matches(name, table.by_name, 1, 0.8)
        hint = f"; did you mean {similar[0]}?" if similar else ""
        raise ValueError(f"expected {expected}, found `{name[:80]}`{hint}")
    return definition

"""Decodes the words of a module into instructions whose operands are ids and pieces of text."""

from __future__ import annotations

from pellucid.errors import InvalidModuleError
from pellucid.hints import Final
from pellucid.spirv import grammar
from pellucid.spirv.grammar import Definition, Operand
from pellucid.spirv.text.literals import FLOAT_WORD, quote, unpack_string
from pellucid.spirv.text.operands import Declarations, OperandQueue, describe
from pellucid.spirv.words import HEADER_WORDS

RAW_ADVICE: Final = "`pellucid dis --handle-unknown-opcodes` prints such an instruction as raw words."


class Line:
    """One instruction. Its operands include its type but not its result, and those that are ints are ids."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.start = 0  # The word where it stands.
        self.indent = 0
        self.result = 0
        self.operands: list[int | str] = []
        self.id_places: list[int] = []  # Which of its words those ids are.


def decode(words: list[int], keep_unknown: bool) -> list[Line]:
    """Decode all that follows the header. With `keep_unknown`, what the grammar cannot explain becomes OpUnknown."""
    decoder = Decoder()
    lines = []
    start = HEADER_WORDS
    while start < len(words):
        count, opcode = words[start] >> 16, words[start] & 0xFFFF
        if count == 0 or start + count > len(words):
            cause = f"has a word count of {count}" + (f", but only {len(words) - start} are left" if count else "")
            raise InvalidModuleError(
                f"{grammar.opcode_name(opcode)} {cause}", f"at word {start}", "The file is cut short or damaged."
            )
        try:
            line = decoder.instruction(words[start : start + count])
        except ValueError as error:
            if not keep_unknown:
                place = f"at word {start}, in {grammar.opcode_name(opcode)}"
                raise InvalidModuleError(str(error), place, RAW_ADVICE) from None
            line = Line(f"OpUnknown({opcode}, {count})")
            line.operands.extend([str(word) for word in words[start + 1 : start + count]])
        line.start = start
        lines.append(line)
        start += count
    return lines


class Decoder:
    """Raises ValueError with the cause where an instruction does not fit the grammar."""

    def __init__(self) -> None:
        self.declarations = Declarations()
        self.instructions = grammar.core_instructions()

    def instruction(self, words: list[int]) -> Line:
        definition = self.definition(words[0] & 0xFFFF)
        line = Line(definition.name)
        queue = OperandQueue(definition.operands)
        index = 1
        while index < len(words):
            if queue.is_empty():
                raise ValueError(f"the instruction has {len(words)} words, but its operands end after {index}")
            operand = queue.take()
            if operand.is_id and operand.is_repeated:
                # Most of a module with debug info is such lists, which are worth taking whole.
                if 0 in words[index:]:
                    raise ValueError("an id is 0")
                line.operands.extend(words[index:])
                line.id_places.extend(range(index, len(words)))
                break
            index = self.add_operand(line, operand, queue, words, index)
        if queue.missing():
            raise ValueError(f"the instruction ends before its {queue.missing()}")
        self.declarations.note(definition, words)
        return line

    def definition(self, opcode: int) -> Definition:
        if opcode not in self.instructions.by_value:
            raise ValueError(f"opcode {opcode} is unknown")
        return self.instructions.by_value[opcode]

    def add_operand(self, line: Line, operand: Operand, queue: OperandQueue, words: list[int], index: int) -> int:
        """Decode the operand at `index`, and return the index of the next."""
        word, kind, end = words[index], operand.kind, index + 1
        if operand.is_id:
            if word == 0:
                raise ValueError("an id is 0")
            if kind == "IdResult":
                line.result = word
            else:
                line.operands.append(word)
                line.id_places.append(index)
            return end
        if kind == "LiteralInteger":
            text = str(word)
        elif kind == "LiteralFloat":
            text = FLOAT_WORD.format([word])
        elif kind == "LiteralContextDependentNumber":
            number_type = self.declarations.literal_type(words)
            end = index + number_type.word_count
            if end > len(words):
                raise ValueError(f"the instruction ends in the middle of a {number_type.width}-bit number")
            text = number_type.format(words[index:end])
        elif kind == "LiteralString":
            text, end = unpack_string(words, index)
            text = quote(text)
        elif kind == "LiteralExtInstInteger":
            instructions = self.declarations.instruction_set(words)
            queue.push_extended(instructions, word)
            # spirv-as knows the one instruction of this set only by its number.
            has_name = word in instructions.by_value and instructions.name != "NonSemantic.DebugBreak"
            text = instructions.by_value[word].name if has_name else str(word)
        elif kind == "LiteralSpecConstantOpInteger":
            operation = self.definition(word)
            queue.push_operation(operation)
            text = operation.name.removeprefix("Op")
        else:
            members = grammar.enumerants(kind, word)
            if not members:
                raise ValueError(f"{describe(kind)} {word} is unknown")
            queue.push_parameters(members)
            text = "|".join([member.name for member in members])
        line.operands.append(text)
        return end

"""Gives a module synthetic debug info, so that any test of a pass also tests promises 2 and 3.

Each instruction gets a line of its own, and each value, local variable and Private variable gets a source variable.
Line N is the Nth instruction in the functions, and the variable `vN` stands for the id N.
"""

import shlex
from collections.abc import Callable, Iterator

from pellucid.binary.reader import read_module
from pellucid.binary.writer import write_module
from pellucid.debuginfo.levels import strip_debug_set
from pellucid.debuginfo.opcodes import DEBUG_BASE, Debug
from pellucid.execute.comparison import Judge
from pellucid.execute.inputs import Inputs
from pellucid.execute.intents import intent_of
from pellucid.execute.same_code import code_difference
from pellucid.pipeline.flags import parse_flags
from pellucid.spirv import layout
from pellucid.spirv.enums import Capability, StorageClass
from pellucid.spirv.kinds import is_scalar_type
from pellucid.spirv.opcodes import Op
from pellucid.spirv.words import HEADER_WORDS, text_to_words, to_bytes, to_words

Words = list[int]  # One instruction: its opcode, then its operands.

EXTENSION = [Op.EXTENSION, *text_to_words("SPV_KHR_non_semantic_info")]
PREAMBLE = {
    Op.CAPABILITY, Op.EXTENSION, Op.EXT_INST_IMPORT, Op.MEMORY_MODEL, Op.ENTRY_POINT, Op.EXECUTION_MODE,
    Op.EXECUTION_MODE_ID, Op.SAMPLER_IMAGE_ADDRESSING_MODE_NV, Op.CONDITIONAL_ENTRY_POINT_INTEL,
}  # fmt: skip
TYPE_BASIC, UNSIGNED = DEBUG_BASE + 2, 6
NARROW = {
    (Op.TYPE_INT, 8): Capability.INT8,
    (Op.TYPE_INT, 16): Capability.INT16,
    (Op.TYPE_FLOAT, 16): Capability.FLOAT16,
}
STEP_LIMIT = 60_000
# These are meant to change what a shader computes, or where it finds its inputs.
CHANGES_RESULTS = (
    "--convert-relaxed-to-half", "--eliminate-dead-output-stores", "--fast-math", "--replace-invalid-opcode",
    "--resolve-binding-conflicts", "--struct-packing", "--switch-descriptorset",
)  # fmt: skip


def instructions_in(words: list[int]) -> Iterator[Words]:
    start = HEADER_WORDS
    while start < len(words):
        end = start + (words[start] >> 16)
        yield [words[start] & 0xFFFF, *words[start + 1 : end]]
        start = end


class Debugifier:
    def __init__(self, module: bytes) -> None:
        words = to_words(module)
        self.header, self.bound = words[:HEADER_WORDS], words[3]
        everything = [each for each in instructions_in(words) if each[0] not in (Op.LINE, Op.NO_LINE)]
        split = next((index for index, each in enumerate(everything) if each[0] == Op.FUNCTION), len(everything))
        self.front, self.code = everything[:split], everything[split:]
        self.strings: list[Words] = []
        self.metadata: list[Words] = []
        self.numbers: dict[int, int] = {}
        self.line = 0
        self.data_types: set[int] = set()
        self.pointees = {each[1]: each[3] for each in self.front if each[0] == Op.TYPE_POINTER}
        for opcode, *operands in self.front:
            arithmetic = NARROW.get((opcode, *operands[1:2]))
            if arithmetic and [Op.CAPABILITY, arithmetic] not in self.front:
                continue  # Such a value may only be converted or stored.
            parts = operands[1:] if opcode == Op.TYPE_STRUCT else operands[1:2]
            is_composite = opcode in (Op.TYPE_VECTOR, Op.TYPE_MATRIX, Op.TYPE_ARRAY, Op.TYPE_STRUCT)
            if is_scalar_type(opcode) or (is_composite and self.data_types.issuperset(parts)):
                self.data_types.add(operands[0])

        self.set = self.new_id()
        self.void, self.uint = self.type(Op.TYPE_VOID), self.type(Op.TYPE_INT, 32, 0)
        self.source = self.describe(Debug.SOURCE, self.string("synthetic"))
        self.unit = self.describe(Debug.COMPILATION_UNIT, self.number(100), self.number(5), self.source, self.number(2))
        self.word = self.describe(TYPE_BASIC, self.string("word"), *map(self.number, (32, UNSIGNED, 0)))
        self.signature = self.describe(Debug.TYPE_FUNCTION, self.number(0), self.void)
        self.expression = self.describe(Debug.EXPRESSION)

    def new_id(self) -> int:
        self.bound += 1
        return self.bound - 1

    def type(self, opcode: int, *operands: int) -> int:
        for each in self.front:
            if each[0] == opcode and each[2:] == list(operands):
                return each[1]
        self.metadata.append([opcode, self.new_id(), *operands])
        return self.bound - 1

    def number(self, value: int) -> int:
        if value not in self.numbers:
            self.numbers[value] = self.new_id()
            self.metadata.append([Op.CONSTANT, self.uint, self.numbers[value], value])
        return self.numbers[value]

    def string(self, text: str) -> int:
        self.strings.append([Op.STRING, self.new_id(), *text_to_words(text)])
        return self.bound - 1

    def debug(self, opcode: int, *operands: int) -> Words:
        return [Op.EXT_INST, self.void, self.new_id(), self.set, opcode - DEBUG_BASE, *operands]

    def describe(self, opcode: int, *operands: int) -> int:
        self.metadata.append(self.debug(opcode, *operands))
        return self.bound - 1

    def declaration(self, name: str, debug_type: int, scope: int) -> list[int]:
        return [self.string(name), debug_type, self.source, self.number(self.line), self.number(0), scope]

    def records(self, instruction: Words, scope: int) -> list[Words]:
        shape = layout.CORE.find(instruction[0])
        if shape is None or not shape.has_type or instruction[0] == Op.UNDEF:
            return []
        opcode, value_type, result = instruction[:3]
        is_memory = opcode == Op.VARIABLE
        if (self.pointees[value_type] if is_memory else value_type) not in self.data_types:
            return []
        variable = self.describe(
            Debug.LOCAL_VARIABLE, *self.declaration(f"v{result}", self.word, scope), self.number(0)
        )
        return [self.debug(Debug.DECLARE if is_memory else Debug.VALUE, variable, result, self.expression)]

    def annotated_code(self) -> Iterator[Words]:
        scope = previous = 0
        waiting: list[Words] = []  # For the end of the block's phis and variables.
        for instruction in self.code:
            opcode = instruction[0]
            if opcode == Op.FUNCTION:
                head = self.declaration(f"f{instruction[2]}", self.signature, self.unit)
                scope = self.describe(Debug.FUNCTION, *head, head[0], self.number(0), self.number(self.line))
                waiting = [self.debug(Debug.FUNCTION_DEFINITION, scope, instruction[2])]
            elif opcode == Op.FUNCTION_END:
                scope = 0
            elif opcode == Op.LABEL:
                waiting.insert(0, self.debug(Debug.SCOPE, scope))
            elif opcode in (Op.FUNCTION_PARAMETER, Op.PHI, Op.VARIABLE, Op.UNTYPED_VARIABLE_KHR):
                waiting += self.records(instruction, scope)
            elif scope and previous not in (Op.SELECTION_MERGE, Op.LOOP_MERGE):
                self.line += 1
                line, column = self.number(self.line), self.number(0)
                if previous in (Op.LABEL, Op.PHI, Op.VARIABLE, Op.UNTYPED_VARIABLE_KHR):
                    # The records of phis and parameters make no stop.
                    waiting.insert(1, self.debug(Debug.NO_LINE))
                yield from waiting
                yield self.debug(Debug.LINE, self.source, line, line, column, column)
                waiting = self.records(instruction, scope)
            yield instruction
            previous = opcode

    def module(self) -> bytes:
        for opcode, *operands in self.front:
            if (
                opcode == Op.VARIABLE
                and operands[2] == StorageClass.PRIVATE
                and self.pointees[operands[0]] in self.data_types
            ):
                head = self.declaration(f"v{operands[1]}", self.word, self.unit)
                self.describe(Debug.GLOBAL_VARIABLE, *head, head[0], operands[1], self.number(0))
        code, front = list(self.annotated_code()), self.front
        imported = [Op.EXT_INST_IMPORT, self.set, *text_to_words("NonSemantic.Shader.DebugInfo.100")]
        additions = [
            (PREAMBLE, self.strings),
            ({Op.CAPABILITY, Op.EXTENSION}, [imported]),
            ({Op.CAPABILITY}, [] if EXTENSION in front else [EXTENSION]),
        ]
        for earlier, added in additions:
            place = next((index for index, each in enumerate(front) if each[0] not in earlier), len(front))
            front = front[:place] + added + front[place:]
        words = [*self.header[:3], self.bound, 0]
        for opcode, *operands in front + self.metadata + code:
            words += [len(operands) + 1 << 16 | opcode, *operands]
        return to_bytes(words)


def debugify(module: bytes) -> bytes:
    """The module must not use a debug instruction set already."""
    return Debugifier(module).module()


def without_debug_set(data: bytes) -> bytes:
    if b"DebugInfo" not in data:
        return data
    module = read_module(data)
    strip_debug_set(module)
    return write_module(module)


class SyntheticCheck:
    """Holds a test's input, with and without synthetic debug info, for any number of runs."""

    def __init__(self, module: bytes, optimize: Callable[[bytes, str], bytes], is_valid: bool = True) -> None:
        self.is_valid = is_valid
        self.optimize = optimize
        self.plain = without_debug_set(module)
        self.is_plain_already = self.plain is module
        self.input = debugify(self.plain)
        self.judge: Judge | None = None

    def complaint(self, flags: str, usual_output: bytes, validator_complaint: Callable[[bytes], str]) -> str:
        output = self.optimize(self.input, flags)
        if complaint := validator_complaint(output):
            return complaint
        words = shlex.split(flags)
        if "-Og" not in words:
            without = usual_output if self.is_plain_already else self.optimize(self.plain, flags)
            if difference := code_difference(output, without):
                return str(difference)
        if not self.is_valid or any(word.startswith(CHANGES_RESULTS) for word in words):
            return ""
        intent = intent_of(parse_flags(words), self.input)
        if self.judge is None or self.judge.intent != intent:
            inputs = Inputs(step_limit=STEP_LIMIT, survives_overruns=not intent.clamps_indices)
            self.judge = Judge(self.input, [inputs], followed=2, intent=intent)
        return "\n".join(map(str, self.judge.judge(output).faults[:5]))

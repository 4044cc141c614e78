"""Builds straight-line code from the pattern of a rule, with random types and constants, and evaluates it."""

import random

from pellucid.editing.editor import Editor
from pellucid.ir.module import Module
from pellucid.ir.nodes import NO_TYPE, Block, Function, Instruction, Type, link_before
from pellucid.ir.options import Options
from pellucid.passes.scalar.rules.notation import Kind, Term
from pellucid.passes.scalar.rules.operators import IGNORE_OPERAND_SIGNS, Form
from pellucid.semantics.constants import constant_of, value_of, zero_of
from pellucid.semantics.evaluation import Family, evaluate, family_of
from pellucid.semantics.floats import float_to_bits, is_nan
from pellucid.semantics.values import Caveats, Value, from_lanes, lanes_of
from pellucid.spirv.enums import Capability
from pellucid.spirv.opcodes import Glsl, Op
from support.edge_values import float_edges, integer_edges

WIDTHS = {"integer": [8, 16, 32, 64], "float": [16, 32, 64], "bool": [1]}
CONVERSIONS = {  # What each gives, and what it takes.
    Op.U_CONVERT: ("integer", "integer"),
    Op.S_CONVERT: ("integer", "integer"),
    Op.F_CONVERT: ("float", "float"),
    Op.CONVERT_U_TO_F: ("float", "integer"),
    Op.CONVERT_S_TO_F: ("float", "integer"),
    Op.CONVERT_F_TO_U: ("integer", "float"),
    Op.CONVERT_F_TO_S: ("integer", "float"),
}
UNSIGNED_ONLY = {Op.U_DIV, Op.U_MOD, Op.U_CONVERT, Op.CONVERT_F_TO_U}


class IllTypedError(Exception):
    """The random types do not fit the pattern."""


def sort_of(value_type: Type) -> str:
    return "bool" if value_type.is_bool else "integer" if value_type.is_integer else "float"


def operand_sort(opcode: int) -> str:
    if Op.LOGICAL_EQUAL <= opcode <= Op.LOGICAL_NOT or opcode in (Op.ANY, Op.ALL):
        return "bool"
    return "integer" if family_of(opcode) == Family.INTEGER else "float"


def result_sorts(term: Term) -> list[str]:
    opcode = term.operator.opcode
    if opcode == Op.SELECT:
        return list(WIDTHS)
    if opcode == Op.BITCAST:
        return ["integer", "float"]
    if opcode in CONVERSIONS:
        return [CONVERSIONS[opcode][0]]
    return ["bool" if term.operator.form == Form.TEST else operand_sort(opcode)]


class Expression:
    """A function of one block, which returns the expression. `given` fixes the floats that names stand for."""

    def __init__(self, generator: random.Random, width: int, given: dict[str, float] | None = None) -> None:
        self.random = generator
        self.width = width
        self.given = given
        self.module = module = Module()
        module.capabilities = [Capability.SHADER, Capability.INT8, Capability.INT16, Capability.FLOAT16]
        self.editor = Editor(module, Options())
        self.function = Function(module.function_type(module.void_type(), []))
        self.block = Block(self.function)
        self.end = module.make(Op.RETURN_VALUE, NO_TYPE, [])
        link_before(self.block, None, self.end)
        self.named: dict[str, Instruction] = {}
        self.parameters: dict[Instruction, str] = {}

    def build(self, pattern: Term) -> Instruction:
        sort = self.random.choice(result_sorts(pattern))
        root = self.term(pattern, self.type(sort, self.random.choice([0, 0, 2, 3])))
        self.editor.rewrite(self.end, Op.RETURN_VALUE, [root])
        return root

    def type(self, sort: str, count: int, width: int = 0) -> Type:
        width = width or self.width
        if sort == "bool":
            return self.module.vector_type(self.module.bool_type(), count)
        if width not in WIDTHS[sort]:
            raise IllTypedError
        signed = self.random.random() < 0.4
        scalar = self.module.float_type(width) if sort == "float" else self.module.integer_type(width, signed)
        return self.module.vector_type(scalar, count)

    def value(self, value_type: Type, name: str = "") -> Value:
        count = max(value_type.count, 1)
        if self.given is not None:
            return from_lanes([float_to_bits(self.given[name], value_type.width)] * count)
        sort = sort_of(value_type)
        edges = [0, 1] if sort == "bool" else (float_edges if sort == "float" else integer_edges)(value_type.width)
        if sort == "integer" and self.random.random() < 0.4:
            edges = edges[:8]
        lanes = self.random.choices(edges, k=count)
        return from_lanes(lanes if self.random.random() < 0.5 else lanes[:1] * count)

    def add(self, opcode: int, result_type: Type, operands: list[Instruction]) -> Instruction:
        return self.editor.insert(self.end, opcode, result_type, operands)

    def constant(self, value_type: Type, name: str = "") -> Instruction:
        return constant_of(self.module, value_type, self.value(value_type, name))

    def variable(self, value_type: Type, name: str) -> Instruction:
        """A parameter, or at times an instruction on one about which something is known."""
        parameter = self.module.make(Op.FUNCTION_PARAMETER, value_type, [])
        self.parameters[parameter] = name
        if value_type.is_bool and self.random.random() < 0.3:
            parameter.opcode = Op.SPEC_CONSTANT_FALSE  # Unlike a parameter, it is certainly no poison.
        if value_type.is_bool or self.given is not None or self.random.random() < 0.6:
            return parameter
        if value_type.is_float:
            return self.add(self.random.choice([Glsl.F_ABS, Glsl.FLOOR]), value_type, [parameter])
        return self.add(Op.BITWISE_AND, value_type, [parameter, self.constant(value_type)])

    def term(self, term: Term, wanted: Type, any_sign: bool = False) -> Instruction:
        if any_sign and wanted.is_integer and self.random.random() < 0.3:
            wanted = self.type("integer", wanted.count, wanted.width)
        if term.kind == Kind.UNDEFINED:
            return self.module.undefined(wanted)
        if term.kind in (Kind.INTEGER, Kind.FLOAT):
            if sort_of(wanted) != ("float" if term.kind == Kind.FLOAT else "bool" if term.is_truth else "integer"):
                raise IllTypedError
            return self.module.splat(
                wanted, float_to_bits(term.real, wanted.width) if wanted.is_float else term.integer
            )
        if term.text not in self.named:
            if term.kind == Kind.OPERATION:
                self.named[term.text] = self.operation(term, wanted)
            else:
                self.named[term.text] = (self.constant if term.kind == Kind.CONSTANT else self.variable)(
                    wanted, term.text
                )
        value = self.named[term.text]
        if not fits(value.type, wanted, any_sign):
            raise IllTypedError
        return value

    def operation(self, term: Term, wanted: Type) -> Instruction:
        opcode, form = term.operator.opcode, term.operator.form
        count = wanted.count
        if sort_of(wanted) not in result_sorts(term) or (wanted.signed and opcode in UNSIGNED_ONLY):
            raise IllTypedError
        if (form == Form.SCALE and not count) or (form == Form.REDUCE and count):
            raise IllTypedError
        types = [wanted] * len(term.operands)
        if form == Form.TEST or form == Form.REDUCE:
            types = [self.type(operand_sort(opcode), count if form == Form.TEST else 3)] * len(types)
        elif form == Form.SELECT:
            types[0] = self.type("bool", self.random.choice([count, count, 0]))
        elif form == Form.SCALE:
            types[1] = wanted.scalar
        elif form == Form.FIELD:
            types[1:] = [self.type("integer", 0, 32)] * 2
        elif form == Form.SHIFT and self.random.random() < 0.3:
            types[1] = self.type("integer", count, 32)
        elif opcode == Op.BITCAST:
            types = [self.type(self.random.choice(["integer", "float"]), count, wanted.width)]
        elif form == Form.CONVERT:
            gives, takes = CONVERSIONS[opcode]
            widths = [width for width in WIDTHS[takes] if gives != takes or width != wanted.width]
            types = [self.type(takes, count, self.random.choice(widths))]
        operands = [self.term(part, own, opcode in IGNORE_OPERAND_SIGNS) for part, own in zip(term.operands, types)]
        if term.operator.mirror and self.random.random() < 0.5:
            return self.add(term.operator.mirror, wanted, operands[::-1])
        return self.add(opcode, wanted, operands)

    def arguments(self) -> dict[Instruction, Value]:
        return {parameter: self.value(parameter.type, name) for parameter, name in self.parameters.items()}

    def run(self, arguments: dict[Instruction, Value]) -> tuple[list[int | None], Caveats]:
        """The components of the result, with None for a NaN."""
        values = dict(arguments)
        caveats = Caveats()

        def read(operand: Instruction) -> Value:
            if operand.opcode == Op.UNDEF:
                return zero_of(operand.type)
            return values[operand] if operand in values else value_of(operand)

        for item in self.live():
            types = [operand.type for operand in item.operands]
            values[item] = evaluate(item.opcode, item.type, types, [read(part) for part in item.operands], caveats)
        result = self.end.operands[0]
        is_float, width = result.type.is_float, result.type.width
        return [None if is_float and is_nan(lane, width) else lane for lane in lanes_of(read(result))], caveats

    def live(self) -> list[Instruction]:
        for item in reversed(self.block.instructions()[:-1]):
            if item.use_count == 0:
                self.editor.erase(item)
        return self.block.instructions()[:-1]

    def assert_well_typed(self) -> None:
        for item in self.live():
            family = family_of(item.opcode)
            types = [operand.type for operand in item.operands]
            assert not (item.type.signed and item.opcode in UNSIGNED_ONLY)
            if item.opcode == Op.SELECT:
                assert types[0].is_bool
                assert types[0].count in (0, item.type.count)
                assert types[1] is types[2] is item.type
            elif item.opcode == Op.VECTOR_TIMES_SCALAR:
                assert types == [item.type, item.type.scalar]
            elif Op.SHIFT_RIGHT_LOGICAL <= item.opcode <= Op.SHIFT_LEFT_LOGICAL:
                assert fits(types[0], item.type, True)
                assert types[1].count == item.type.count
            elif item.opcode in (Op.BIT_FIELD_U_EXTRACT, Op.BIT_FIELD_INSERT):
                assert all(own is item.type for own in types[:-2])
                assert types[-2].count == types[-1].count == 0
            elif item.opcode in CONVERSIONS:
                assert (sort_of(item.type), sort_of(types[0])) == CONVERSIONS[item.opcode]
                assert not fits(types[0], item.type, True)
            elif family in (Family.INTEGER, Family.FLOAT, Family.FLOAT_TEST):
                model = types[0] if item.type.is_bool else item.type
                assert sort_of(model) == operand_sort(item.opcode)
                assert model.count == item.type.count
                assert all(fits(own, model, item.opcode in IGNORE_OPERAND_SIGNS) for own in types)


def fits(own: Type, wanted: Type, any_sign: bool) -> bool:
    same_shape = (own.width, own.count) == (wanted.width, wanted.count)
    return own is wanted or (any_sign and own.is_integer and wanted.is_integer and same_shape)

"""The operators and functions of expressions. They compute as the shader does, with the code that folds constants."""

import re
from collections.abc import Callable, Sequence
from functools import partial, reduce
from math import isfinite
from typing import Any, Final

from pellucid.adapter.protocol import RequestError
from pellucid.execute.constants import bits_of, number_of
from pellucid.execute.undefined import UNDEFINED
from pellucid.execute.values import MATRIX, TYPES, VECTOR, Composite, Opaque, Scalar, Value, composite_of, type_name
from pellucid.ir.nodes import Type
from pellucid.semantics.evaluation import evaluate
from pellucid.semantics.values import Caveats, mask_of
from pellucid.spirv.opcodes import Glsl, Op

_BOOL: Final = TYPES.bool_type()
_INT, _UINT, _FLOAT = TYPES.integer_type(32, True), TYPES.integer_type(32, False), TYPES.float_type(32)
# The number of operands, and the opcodes for floats, signed and unsigned integers. 0 where there is none.
_LANEWISE: Final[dict[str, tuple[int, int, int, int]]] = {
    "+": (2, Op.F_ADD, Op.I_ADD, Op.I_ADD), "-": (2, Op.F_SUB, Op.I_SUB, Op.I_SUB),
    "*": (2, Op.F_MUL, Op.I_MUL, Op.I_MUL), "/": (2, Op.F_DIV, Op.S_DIV, Op.U_DIV),
    "%": (2, Op.F_REM, Op.S_REM, Op.U_MOD), "mod": (2, Op.F_MOD, Op.S_MOD, Op.U_MOD),
    "&": (2, 0, Op.BITWISE_AND, Op.BITWISE_AND), "|": (2, 0, Op.BITWISE_OR, Op.BITWISE_OR),
    "^": (2, 0, Op.BITWISE_XOR, Op.BITWISE_XOR), "~": (1, 0, Op.NOT, Op.NOT),
    "<<": (2, 0, Op.SHIFT_LEFT_LOGICAL, Op.SHIFT_LEFT_LOGICAL),
    ">>": (2, 0, Op.SHIFT_RIGHT_ARITHMETIC, Op.SHIFT_RIGHT_LOGICAL),
    "negation": (1, Op.F_NEGATE, Op.S_NEGATE, Op.S_NEGATE),
    "abs": (1, Glsl.F_ABS, Glsl.S_ABS, 0), "sign": (1, Glsl.F_SIGN, Glsl.S_SIGN, 0),
    "min": (2, Glsl.F_MIN, Glsl.S_MIN, Glsl.U_MIN), "max": (2, Glsl.F_MAX, Glsl.S_MAX, Glsl.U_MAX),
    "clamp": (3, Glsl.F_CLAMP, Glsl.S_CLAMP, Glsl.U_CLAMP),
}  # fmt: skip
_ON_FLOATS: Final = {
    "floor": (1, Glsl.FLOOR), "ceil": (1, Glsl.CEIL), "round": (1, Glsl.ROUND), "trunc": (1, Glsl.TRUNC),
    "fract": (1, Glsl.FRACT), "sqrt": (1, Glsl.SQRT), "inversesqrt": (1, Glsl.INVERSE_SQRT), "exp": (1, Glsl.EXP),
    "exp2": (1, Glsl.EXP2), "log": (1, Glsl.LOG), "log2": (1, Glsl.LOG2), "sin": (1, Glsl.SIN), "cos": (1, Glsl.COS),
    "tan": (1, Glsl.TAN), "asin": (1, Glsl.ASIN), "acos": (1, Glsl.ACOS), "atan": (1, Glsl.ATAN),
    "atan2": (2, Glsl.ATAN2), "pow": (2, Glsl.POW), "step": (2, Glsl.STEP), "mix": (3, Glsl.F_MIX),
    "smoothstep": (3, Glsl.SMOOTH_STEP),
}  # fmt: skip
_ON_VECTORS: Final = {
    "length": (1, Glsl.LENGTH), "distance": (2, Glsl.DISTANCE), "dot": (2, Op.DOT), "normalize": (1, Glsl.NORMALIZE),
    "cross": (2, Glsl.CROSS), "reflect": (2, Glsl.REFLECT),
}  # fmt: skip
_TESTS: Final[dict[str, Callable[..., bool]]] = {
    "==": lambda a, b: a == b, "!=": lambda a, b: a != b, "<": lambda a, b: a < b, ">": lambda a, b: a > b,
    "<=": lambda a, b: a <= b, ">=": lambda a, b: a >= b, "^^": lambda a, b: bool(a) != bool(b),
    "!": lambda a: not a, "isnan": lambda a: a != a, "isinf": lambda a: a == a and not isfinite(a),
}  # fmt: skip
_BITCASTS: Final = {"asfloat": _FLOAT, "asint": _INT, "asuint": _UINT}
_SYNONYMS: Final = {
    "frac": "fract", "rsqrt": "inversesqrt", "lerp": "mix", "fmod": "%", "floatBitsToInt": "asint",
    "floatBitsToUint": "asuint", "intBitsToFloat": "asfloat", "uintBitsToFloat": "asfloat",
}  # fmt: skip
_SCALARS: Final = {
    "float": _FLOAT, "int": _INT, "uint": _UINT, "bool": _BOOL, "double": TYPES.float_type(64),
    "half": TYPES.float_type(16),
}  # fmt: skip
_GLSL_VECTORS: Final = {"vec": "float", "ivec": "int", "uvec": "uint", "bvec": "bool", "dvec": "double"}
_TYPE: Final = re.compile(rf"({'|'.join(_SCALARS)})([2-4]?)|({'|'.join(_GLSL_VECTORS)})([2-4])")


def is_type(word: str) -> bool:
    return _TYPE.fullmatch(word) is not None


def known(value: Value) -> Scalar | Composite:
    if isinstance(value, Opaque):
        raise RequestError(f"{f'`{value.name}`' if value.name else 'an operand'} is {value.explained}")
    return value


def unary(symbol: str, value: Value) -> Value:
    return known(value) if symbol == "+" else _each_lane("negation" if symbol == "-" else symbol, [value])


def binary(symbol: str, left: Value, right: Value, is_hlsl: bool) -> Value:
    kinds = [each.kind for each in (left, right) if isinstance(each, Composite)]
    if symbol == "*" and not is_hlsl and len(kinds) == 2 and MATRIX in kinds:
        return _product(left, right)
    result = _each_lane(symbol, [left, right])
    if symbol in ("==", "!=") and not is_hlsl:
        return call("all" if symbol == "==" else "any", [result])
    return result


def call(name: str, arguments: list[Value]) -> Value:
    function = "atan2" if (name, len(arguments)) == ("atan", 2) else _SYNONYMS.get(name, name)
    if match := _TYPE.fullmatch(name):
        return _constructed(_SCALARS[match[1] or _GLSL_VECTORS[match[3]]], int(match[2] or match[4] or 1), arguments)
    others = {"mul": (2,), **dict.fromkeys(["any", "all", "saturate", "isnan", "isinf", *_BITCASTS], (1,))}
    entry = _LANEWISE.get(function) or _ON_FLOATS.get(function) or _ON_VECTORS.get(function) or others.get(function)
    if entry is None:
        raise RequestError(f"`{name}` is no function that an expression can call")
    if len(arguments) != entry[0]:
        raise RequestError(f"`{name}` takes {entry[0]} argument{'s' * (entry[0] > 1)}")
    if function == "mul":
        return _product(*reversed(arguments))  # A row of HLSL is a column of SPIR-V.
    if function == "saturate":
        return _each_lane("clamp", [*arguments, *(Scalar(_FLOAT, bits_of(limit, _FLOAT)) for limit in (0, 1))])
    if function in ("any", "all"):
        lanes = [_converted(each, _BOOL).bits for each in _lanes(arguments[0])]
        return Scalar(_BOOL, UNDEFINED if min(lanes) < 0 else max(lanes) if function == "any" else min(lanes))
    return _on_vectors(function, arguments) if function in _ON_VECTORS else _each_lane(function, arguments)


def _numeric(value: Value) -> Scalar | Composite:
    value = known(value)
    if value.kind not in (VECTOR, MATRIX) if isinstance(value, Composite) else value.type.is_pointer:
        raise RequestError(f"there is no arithmetic on a {type_name(value)}")
    return value


def _members(value: Composite) -> list[Value]:
    return [value.member(index) for index in range(value.count)]


def _lanes(value: Value) -> list[Scalar]:
    value = _numeric(value)
    return [value] if isinstance(value, Scalar) else [lane for each in _members(value) for lane in _lanes(each)]


def _each_lane(name: str, operands: Sequence[Value]) -> Value:
    """A scalar goes with every lane of the others."""
    wholes = [each for each in map(_numeric, operands) if isinstance(each, Composite)]
    if not wholes:
        return _on_scalars(name, [lane for each in operands for lane in _lanes(each)])
    if len({(each.kind, each.count) for each in wholes}) > 1:
        raise RequestError(f"{' and '.join(f'a {type_name(each)}' for each in wholes)} do not go together")
    columns = [_members(each) if isinstance(each, Composite) else [each] * wholes[0].count for each in operands]
    return composite_of(wholes[0].kind, [_each_lane(name, row) for row in zip(*columns)])


def _common_type(scalars: Sequence[Scalar], is_float: bool = False) -> Type:
    floats = [each.type.width for each in scalars if each.type.is_float]
    if floats or is_float:
        return TYPES.float_type(max(floats, default=32))
    width, is_unsigned = max((32, False), *((each.type.width, not each.type.signed) for each in scalars))
    return TYPES.integer_type(width, not is_unsigned)


def _converted(scalar: Scalar, wanted: Type) -> Scalar:
    number = number_of(scalar.bits, scalar.type) if scalar.bits >= 0 else None
    if number is None or (wanted.is_integer and not isfinite(number)):
        return Scalar(wanted, UNDEFINED)
    return Scalar(
        wanted, int(number != 0) if wanted.is_bool else bits_of(float(number) if wanted.is_float else number, wanted)
    )


def _on_scalars(name: str, operands: list[Scalar]) -> Scalar:
    if name in _BITCASTS:
        return Scalar(_BITCASTS[name], operands[0].bits & mask_of(32) if operands[0].bits >= 0 else UNDEFINED)
    is_shift = name in ("<<", ">>") and not operands[1].type.is_float
    common = _common_type(operands[:1] if is_shift else operands, name in _ON_FLOATS)
    bits = [_converted(each, common).bits for each in operands]
    if name in _TESTS:
        truth = UNDEFINED if min(bits) < 0 else int(_TESTS[name](*(number_of(each, common) for each in bits)))
        return Scalar(_BOOL, truth)
    opcode = _ON_FLOATS[name][1] if name in _ON_FLOATS else _LANEWISE[name][1 if common.is_float else 3 - common.signed]
    if not opcode:
        raise RequestError(f"`{name}` does not take a {type_name(Scalar(common, 0))}")
    return Scalar(common, UNDEFINED if min(bits) < 0 else _evaluated(name, opcode, common, common, bits))


def _evaluated(name: str, opcode: int, result: Type, operand: Type, values: list[Any]) -> Any:
    caveats = Caveats()
    value = evaluate(opcode, result, [operand] * len(values), values, caveats)
    if value is None:
        raise RequestError(f"`{name}` does not take these operands")
    return UNDEFINED if caveats.undefined else value


def _on_vectors(name: str, arguments: Sequence[Value]) -> Value:
    rows = list(map(_lanes, arguments))
    scalar, count = _common_type([lane for row in rows for lane in row], is_float=True), len(rows[0])
    if any(len(row) != count for row in rows) or not 2 <= count <= 4:
        raise RequestError(f"`{name}` needs vectors of one length")
    vector, bits = TYPES.vector_type(scalar, count), [[_converted(lane, scalar).bits for lane in row] for row in rows]
    is_scalar = name in ("length", "distance", "dot")
    is_defined = min(map(min, bits)) >= 0
    result: Any = (
        _evaluated(name, _ON_VECTORS[name][1], scalar if is_scalar else vector, vector, bits)
        if is_defined
        else UNDEFINED
    )
    if is_scalar:
        return Scalar(scalar, result)
    return composite_of(
        VECTOR, [Scalar(scalar, each) for each in ([result] * count if result == UNDEFINED else result)]
    )


def _product(left: Value, right: Value) -> Value:
    """As in linear algebra, where the members of a matrix are its columns."""
    left, right = _numeric(left), _numeric(right)
    if isinstance(left, Scalar) or isinstance(right, Scalar):
        return _each_lane("*", [left, right])
    if right.kind == MATRIX:
        return composite_of(left.kind, [_product(left, column) for column in _members(right)])
    if left.count != right.count:
        raise RequestError(f"a {type_name(left)} cannot be multiplied by a {type_name(right)}")
    terms = map(partial(_each_lane, "*"), zip(_members(left), _members(right)))
    return reduce(lambda total, term: _each_lane("+", [total, term]), terms)


def _constructed(scalar: Type, count: int, arguments: list[Value]) -> Value:
    lanes = [_converted(lane, scalar) for each in arguments for lane in _lanes(each)]
    lanes = lanes * count if len(lanes) == 1 else lanes
    if len(lanes) < count or (len(lanes) > count and len(arguments) > 1):
        raise RequestError(f"{count} components are needed, not {len(lanes)}")
    return lanes[0] if count == 1 else composite_of(VECTOR, lanes[:count])

"""Expressions in the notation that GLSL, HLSL and Slang share."""

import re
from collections.abc import Callable
from dataclasses import replace
from typing import Final, Protocol

from pellucid.adapter import operators
from pellucid.adapter.protocol import RequestError
from pellucid.execute.constants import bits_of, number_of
from pellucid.execute.names import swizzle_of
from pellucid.execute.values import STRUCT, TYPES, VECTOR, Composite, Opaque, Scalar, Value, composite_of, type_name


class Names(Protocol):
    @property
    def is_hlsl(self) -> bool: ...

    def lookup(self, name: str) -> Value | None: ...


Expression = Callable[[Names], Value]

_NUMBER: Final = r"0[xX][0-9a-fA-F]+\w*|(?:\d+\.?\d*|\.\d+)(?:[eE][-+]?\d+)?\w*"
_TOKEN: Final = re.compile(rf"{_NUMBER}|[^\W\d]\w*|<<|>>|[<>=!]=|&&|\|\||\^\^|\+\+|--|\S")
_INTEGER: Final = re.compile(r"(0x[0-9a-f]{1,16}|\d{1,20})(u?)(l{0,2})", re.ASCII)
_FLOAT: Final = re.compile(r"((?:\d+\.?\d*|\.\d+)(?:e[-+]?\d+)?)(f|lf|l|hf|h|)", re.ASCII)
_LEVELS: Final = ["||", "^^", "&&", "|", "^", "&", "== !=", "< > <= >=", "<< >>", "+ -", "* / %"]
_PRECEDENCE: Final = {symbol: level for level, symbols in enumerate(_LEVELS) for symbol in symbols.split()}
_MOST_TOKENS: Final = 200  # Which also bounds the depth of recursion.


def parse(text: str) -> Expression:
    tokens = _TOKEN.findall(text.rstrip("; \t\r\n"))
    if len(tokens) > _MOST_TOKENS:
        raise RequestError(f"an expression may have at most {_MOST_TOKENS} words and signs")
    parser = _Parser(tokens)
    expression = parser.conditional()
    parser.expect("")
    return expression


def is_true(value: Value) -> bool:
    scalar = operators.known(value)
    if not isinstance(scalar, Scalar):
        raise RequestError(f"a condition must be one value, not a {type_name(scalar)}")
    if scalar.bits < 0:
        raise RequestError("its value is undefined")
    return number_of(scalar.bits, scalar.type) != 0


class _Parser:
    def __init__(self, tokens: list[str]) -> None:
        self._tokens = ["", *reversed(tokens)]

    def _take(self, *wanted: str) -> str:
        return self._tokens.pop() if self._tokens[-1] in wanted else ""

    def expect(self, wanted: str) -> None:
        if self._tokens[-1] != wanted:
            raise self._surprise(f"`{wanted}`" if wanted else "an operator")
        self._tokens.pop()

    def _surprise(self, wanted: str) -> RequestError:
        found = self._tokens[-1]
        if found in ("=", "++", "--"):
            return RequestError("an expression cannot change a variable")
        return RequestError(f"expected {wanted}, but found `{found}`" if found else f"expected {wanted} at the end")

    def conditional(self) -> Expression:
        condition = self._binary(0)
        if not self._take("?"):
            return condition
        chosen = self.conditional()
        self.expect(":")
        other = self.conditional()
        return lambda names: (chosen if is_true(condition(names)) else other)(names)

    def _binary(self, least: int) -> Expression:
        left = self._unary()
        while _PRECEDENCE.get(self._tokens[-1], -1) >= least:
            symbol = self._tokens.pop()
            left = _joined(symbol, left, self._binary(_PRECEDENCE[symbol] + 1))
        return left

    def _unary(self) -> Expression:
        if symbol := self._take("-", "+", "!", "~"):
            operand = self._unary()
            return lambda names: operators.unary(symbol, operand(names))
        if self._tokens[-1] == "(" and self._tokens[-3:-2] == [")"] and operators.is_type(cast := self._tokens[-2]):
            del self._tokens[-3:]
            return _called(cast, [self._unary()])
        return self._postfix()

    def _postfix(self) -> Expression:
        name = self._tokens[-1] if self._tokens[-1].isidentifier() else ""
        expression = self._primary()
        while symbol := self._take(".", "["):
            if symbol == "[":
                expression, name = _indexed(expression, self.conditional()), ""
                self.expect("]")
            elif not self._tokens[-1].isidentifier():
                raise self._surprise("the name of a member")
            elif self._tokens[-3:] == [")", "(", "length"]:
                del self._tokens[-3:]
                expression, name = _measured(expression), ""
            else:
                member = self._tokens.pop()
                expression, name = _selected(expression, member, name), name and f"{name}.{member}"
        return expression

    def _primary(self) -> Expression:
        word = self._tokens[-1]
        if self._take("("):
            inner = self.conditional()
            self.expect(")")
            return inner
        if word in ("true", "false") or re.fullmatch(_NUMBER, word):
            literal = _literal(self._tokens.pop())
            return lambda _: literal
        if not word.isidentifier():
            raise self._surprise("a name or a number")
        self._tokens.pop()
        if not self._take("("):
            return lambda names: _named(names, word)
        arguments = [self.conditional()]
        while self._take(","):
            arguments.append(self.conditional())
        self.expect(")")
        return _called(word, arguments)


def _literal(word: str) -> Scalar:
    if word in ("true", "false"):
        return Scalar(TYPES.bool_type(), int(word == "true"))
    if (whole := _INTEGER.fullmatch(word.lower())) and (
        number := int(whole[1], 16 if "x" in whole[1] else 10)
    ) < 1 << 64:
        width = 64 if whole[3] or number >> 32 else 32
        return Scalar(TYPES.integer_type(width, not whole[2] and not number >> width - 1), number)
    if fraction := _FLOAT.fullmatch(word.lower()):
        scalar = TYPES.float_type({"l": 64, "h": 16}.get(fraction[2][:1], 32))
        return Scalar(scalar, bits_of(float(fraction[1]), scalar))
    raise RequestError(f"`{word}` is not a number")


def _named(names: Names, name: str) -> Value:
    value = names.lookup(name)
    if value is None:
        raise RequestError(f"nothing here is called `{name}`")
    return replace(value, name=name) if isinstance(value, Opaque) else value


def _joined(symbol: str, left: Expression, right: Expression) -> Expression:
    def evaluate(names: Names) -> Value:
        if symbol not in ("&&", "||"):
            return operators.binary(symbol, left(names), right(names), names.is_hlsl)
        truth = is_true(left(names))
        return Scalar(TYPES.bool_type(), int(truth if truth == (symbol == "||") else is_true(right(names))))

    return evaluate


def _called(function: str, arguments: list[Expression]) -> Expression:
    return lambda names: operators.call(function, [each(names) for each in arguments])


def _measured(whole: Expression) -> Expression:
    def evaluate(names: Names) -> Value:
        return Scalar(TYPES.integer_type(32, True), _with_elements(operators.known(whole(names))).count)

    return evaluate


def _with_elements(value: Value) -> Composite:
    if not isinstance(value, Composite) or value.kind == STRUCT:
        raise RequestError(f"a {type_name(value)} has no elements")
    return value


def _indexed(whole: Expression, position: Expression) -> Expression:
    def evaluate(names: Names) -> Value:
        value, index = whole(names), operators.known(position(names))
        if isinstance(value, Opaque):
            return value
        elements = _with_elements(value)
        if not isinstance(index, Scalar) or not index.type.is_integer or index.bits < 0:
            raise RequestError("an index must be a defined integer")
        if not 0 <= (number := int(number_of(index.bits, index.type))) < elements.count:
            raise RequestError(f"the index {number} is out of bounds for a {type_name(value)}")
        return elements.member(number)

    return evaluate


def _selected(whole: Expression, member: str, name: str) -> Expression:
    """`name` is that of the whole, if it has one. Stage variables have names such as `input.uv` and `out.var.COLOR`."""

    def evaluate(names: Names) -> Value:
        if name and names.lookup(name.partition(".")[0]) is None and (dotted := names.lookup(f"{name}.{member}")):
            return dotted
        value = whole(names)
        if isinstance(value, Opaque):
            return value
        vector = composite_of(VECTOR, [value]) if isinstance(value, Scalar) else value
        if member in vector.names:
            return vector.member(vector.names.index(member))
        if vector.kind == VECTOR and (lanes := [vector.member(index) for index in swizzle_of(member, vector.count)]):
            return lanes[0] if len(lanes) == 1 else composite_of(VECTOR, lanes)
        raise RequestError(f"a {type_name(value)} has no member `{member}`")

    return evaluate

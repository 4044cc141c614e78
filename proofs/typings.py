"""Every way to give types to the terms of a pattern."""

from collections.abc import Iterator
from typing import NamedTuple

from pellucid.passes.scalar.rules.notation import Kind, Term
from pellucid.passes.scalar.rules.operators import Form
from proofs.integers import VALUES


class Sort(NamedTuple):
    kind: str
    width: int

    def __str__(self) -> str:
        return "bool" if self.kind == "bool" else f"{self.kind}{self.width}"


BOOL = Sort("bool", 1)
WIDTHS = {"int": (8, 16, 32, 64), "float": (16, 32, 64), "bool": (1,)}
CONVERSIONS = {  # What each gives, and what it takes.
    "UConvert": ("int", "int"),
    "SConvert": ("int", "int"),
    "FConvert": ("float", "float"),
    "ConvertUToF": ("float", "int"),
    "ConvertSToF": ("float", "int"),
    "ConvertFToU": ("int", "float"),
    "ConvertFToS": ("int", "float"),
}


def operand_kind(name: str) -> str:
    return "bool" if name.startswith("Logical") or name in ("Any", "All") else "int" if name in VALUES else "float"


def sorts_of(*kinds: str) -> list[Sort]:
    return [Sort(kind, width) for kind in kinds for width in WIDTHS[kind]]


def _fits(term: Term, sort: Sort) -> bool:
    if term.kind == Kind.FLOAT or term.kind == Kind.INTEGER:
        return sort.kind == ("float" if term.kind == Kind.FLOAT else "bool" if term.is_truth else "int")
    if term.kind != Kind.OPERATION or term.name == "Select":
        return True
    if term.name == "Bitcast":
        return sort.kind != "bool"
    if term.name in CONVERSIONS:
        return sort.kind == CONVERSIONS[term.name][0]
    return sort.kind == ("bool" if term.operator.form == Form.TEST else operand_kind(term.name))


def _operand_sorts(term: Term, sort: Sort) -> list[list[Sort]]:
    count = len(term.operands)
    if term.name == "Select":
        return [[BOOL, sort, sort]]
    if term.name == "Bitcast":
        return [[other] for other in sorts_of("int", "float") if other.width == sort.width]
    if term.name in CONVERSIONS:
        return [[other] for other in sorts_of(CONVERSIONS[term.name][1]) if other != sort]
    if term.operator.form == Form.TEST:
        return [[other] * count for other in sorts_of(operand_kind(term.name))]
    return [[sort] * count]


def typings(pattern: Term) -> Iterator[dict[Term, Sort]]:
    for sort in sorts_of(*WIDTHS):
        yield from _assign([(pattern, sort)], {}, {})


def _assign(pending: list[tuple[Term, Sort]], sorts: dict[Term, Sort], named: dict[str, Sort]):
    if not pending:
        yield sorts
        return
    (term, sort), *rest = pending
    is_number = term.kind in (Kind.INTEGER, Kind.FLOAT, Kind.UNDEFINED)
    if _fits(term, sort) and (is_number or named.get(term.text, sort) == sort):
        for operands in _operand_sorts(term, sort) if term.kind == Kind.OPERATION else [[]]:
            yield from _assign([*zip(term.operands, operands), *rest], sorts | {term: sort}, named | {term.text: sort})

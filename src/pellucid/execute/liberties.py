"""The kinds of device on which two modules are compared again, for the float rules that one kind cannot show."""

from collections.abc import Iterator
from typing import Final, NamedTuple

from pellucid.execute.float_controls import Liberty
from pellucid.execute.ports import ports_of
from pellucid.execute.program import Program
from pellucid.execute.state import Device
from pellucid.spirv.enums import Decoration, StorageClass


class Ordeal(NamedTuple):
    """The original runs with all that the device may change undefined. The other must match it in the rest."""

    original: Liberty
    optimized: Liberty
    where: str
    subjects: frozenset[str] = frozenset()  # The results that count; all if empty.


_NARROW: Final = Ordeal(Liberty.ANY_PRECISION, Liberty.SIXTEEN_BITS, "where RelaxedPrecision runs in 16 bits")
_NOTING: Final = Ordeal(Liberty.NOTING, Liberty.NOTING, "")
_CONTRACTING: Final = Ordeal(Liberty.CONTRACTION, Liberty.CONTRACTION, "where arithmetic that is not precise is fused")


def ordeals(original: Device, optimized: Device) -> list[Ordeal]:
    """The arithmetic of an earlier stage shows in the results of the stages that it feeds."""
    pairs = zip(original.stages[1:], optimized.stages[1:])
    earlier = [
        each for one, two in pairs for each in _ordeals(one.program, two.program) if each in (_NARROW, _CONTRACTING)
    ]
    return list(dict.fromkeys([*_ordeals(original.program, optimized.program), *earlier]))


def _ordeals(original: Program, optimized: Program) -> Iterator[Ordeal]:
    module, code = optimized.module, optimized.order.instructions
    parameters = [parameter for function in module.functions for parameter in function.parameters]
    if any(each.has(Decoration.RELAXED_PRECISION) for each in (*code, *module.globals, *module.functions, *parameters)):
        yield _NARROW
    if any(each.type.is_float and original.floats.is_precise(each) for each in original.order.instructions):
        yield from (_NOTING, _CONTRACTING)
    outputs = ports_of(original, StorageClass.OUTPUT)
    if invariant := frozenset(f"output {port.name}" for port in outputs if Decoration.INVARIANT in port.decorations):
        where = "where each formula is rounded in its own way, although the output is Invariant"
        yield Ordeal(Liberty.OWN_FORMULAS, Liberty.OWN_FORMULAS, where, invariant)

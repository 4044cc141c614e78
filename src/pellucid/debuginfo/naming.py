"""Source names for messages."""

from __future__ import annotations

from pellucid.analysis.flow import instructions_of
from pellucid.debuginfo.metadata import name_of
from pellucid.ir.debug import current, records_before
from pellucid.ir.nodes import Function, Instruction


def variable_names(function: Function) -> dict[Instruction, str]:
    """The first source variable that is declared on each piece of memory."""
    names: dict[Instruction, str] = {}
    for instruction in instructions_of(function):
        for record in records_before(instruction):
            if record.is_memory and record.variable is not None and record.value is not None:
                names.setdefault(current(record.value), name_of(record.variable.declaration))
    return names

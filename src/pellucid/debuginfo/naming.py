"""Source names for messages."""

from __future__ import annotations

from pellucid.analysis.flow import instructions_of
from pellucid.debuginfo.metadata import name_of
from pellucid.ir.debug import Line, current, records_before
from pellucid.ir.module import Module
from pellucid.ir.nodes import Function, Instruction
from pellucid.ir.pointers import accesses_of


def variable_names(function: Function) -> dict[Instruction, str]:
    """The first source variable that is declared on each piece of memory."""
    names: dict[Instruction, str] = {}
    for instruction in instructions_of(function):
        for record in records_before(instruction):
            if record.is_memory and record.variable is not None and record.value is not None:
                names.setdefault(current(record.value), name_of(record.variable.declaration))
    return names


def describe_global(module: Module, variable: Instruction) -> tuple[str, Line | None]:
    """Its name, and the line of its declaration or else of a use."""
    for described in module.debug.described_globals.get(variable, []):
        return name_of(described), Line(described.operands[2], described.operands[3].number, 0, 0, 0)
    lines = [access.line for access in accesses_of(variable) if access.line is not None]
    return variable.name or "", lines[0] if lines else None

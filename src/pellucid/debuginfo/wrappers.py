"""Describes the functions that front ends make up, so that inlining keeps the call stack.

HLSL front ends put one around the entry point, and Slang puts them between a call through an interface and its target.
"""

from __future__ import annotations

from pellucid.debuginfo.metadata import Metadata, parent_scope
from pellucid.debuginfo.opcodes import Debug, Operand
from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.ir.nodes import Function, Instruction

_IS_ARTIFICIAL: Final = 32  # The flag.


def describe_wrappers(module: Module, call: Instruction, callee: Function, makes_calls: bool) -> None:
    """Where debug info knows only one side of a call, gives the other a DebugFunction without a line."""
    caller = call.parent.function
    # After a global's initializer, glslang leaves the call in the scope of the compilation unit.
    is_in_function = call.scope is not None and call.scope.lexical in module.debug.functions_of_scopes
    if callee.debug_function is not None and caller.debug_function is None and not is_in_function:
        _describe(module, caller, callee.debug_function)
    elif callee.debug_function is None and caller.debug_function is not None and makes_calls:
        _describe(module, callee, caller.debug_function)


def _describe(module: Module, wrapper: Function, neighbour: Instruction) -> None:
    unit = neighbour
    while (outer := parent_scope(unit)) is not None:
        unit = outer
    metadata = Metadata(module)
    names = [entry.name for entry in module.entry_points if entry.function is wrapper]
    name = module.string(names[0] if names else (wrapper.name or "").partition("(")[0])
    flags = metadata.number(_IS_ARTIFICIAL)
    zero = metadata.number(0)
    signature = metadata.add(Debug.TYPE_FUNCTION, [flags, module.void_type()])
    operands = [name, signature, neighbour.operands[Operand.SOURCE], zero, zero, unit, name, flags, zero]
    if module.debug.uses_literals:
        operands.append(wrapper)
    described = wrapper.debug_function = metadata.add(Debug.FUNCTION, operands)
    module.debug.functions_of_scopes[described] = described

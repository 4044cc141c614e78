"""Describes the wrappers that HLSL front ends put around an entry point, so that inlining keeps their frames."""

from __future__ import annotations

from pellucid.debuginfo.metadata import Metadata, parent_scope
from pellucid.debuginfo.opcodes import Debug, Operand
from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.ir.nodes import Function, Instruction

_IS_ARTIFICIAL: Final = 32  # The flag.


def describe_wrapper(module: Module, call: Instruction, callee: Function) -> None:
    """Gives the caller a DebugFunction without a line, if debug info knows only the callee."""
    caller = call.parent.function
    inner = callee.debug_function
    # After a global's initializer, glslang leaves the call in the scope of the compilation unit.
    is_in_function = call.scope is not None and call.scope.lexical in module.debug.functions_of_scopes
    if inner is None or caller.debug_function is not None or is_in_function:
        return
    unit = inner
    while (outer := parent_scope(unit)) is not None:
        unit = outer
    metadata = Metadata(module)
    names = [entry.name for entry in module.entry_points if entry.function is caller]
    name = module.string(names[0] if names else (caller.name or "").partition("(")[0])
    flags = metadata.number(_IS_ARTIFICIAL)
    zero = metadata.number(0)
    signature = metadata.add(Debug.TYPE_FUNCTION, [flags, module.void_type()])
    operands = [name, signature, inner.operands[Operand.SOURCE], zero, zero, unit, name, flags, zero]
    if module.debug.uses_literals:
        operands.append(caller)
    described = caller.debug_function = metadata.add(Debug.FUNCTION, operands)
    module.debug.functions_of_scopes[described] = described

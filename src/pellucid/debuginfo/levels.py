"""How much debug info a module keeps. None of this changes the code."""

from __future__ import annotations

from pellucid.analysis.calls import is_non_semantic
from pellucid.debuginfo.metadata import Metadata, name_of
from pellucid.debuginfo.opcodes import Debug, Operand
from pellucid.errors import UsageError
from pellucid.hints import Final
from pellucid.ir.debug import DebugInfo
from pellucid.ir.module import Module
from pellucid.ir.nodes import Function, Instruction, Type
from pellucid.spirv.enums import FunctionControl
from pellucid.spirv.opcodes import Op

NON_SEMANTIC_EXTENSION: Final = "SPV_KHR_non_semantic_info"
_DEBUG_EXTENSIONS: Final = [NON_SEMANTIC_EXTENSION, "SPV_KHR_relaxed_extended_instruction"]


def strip_debug_set(module: Module) -> None:
    """Drops the debug instruction set: scopes, variables, metadata and the lines that it gave."""
    for node in module.debug.metadata:
        node.erased = True
        for operand in node.operands:
            if operand.opcode == Op.STRING:
                operand.pinned = False
    for node in module.nodes():
        node.scope = node.last_record = None
        if node.line is not None and not node.line.is_core:
            node.line = None
    for function in module.functions:
        function.debug_function = None
    module.debug = DebugInfo()
    if not any(is_non_semantic(node) for node in module.nodes() if not node.erased):
        module.imports = [
            item for item in module.imports if not (item.operands[0].name or "").startswith("NonSemantic.")
        ]
        module.extensions = [name for name in module.extensions if name not in _DEBUG_EXTENSIONS]


def strip_debug_info(module: Module, keeps_names: bool = False) -> None:
    """Drops all debug info and source text, and names unless they are to stay. A debug printf keeps its string."""
    strip_debug_set(module)
    for node in module.nodes():
        node.line = None
        if not keeps_names:
            node.name = None
            if isinstance(node, Type):
                node.member_names = {}
    for string in module.strings:
        string.pinned = False
    module.sources = []
    module.processes = []


def keep_only_lines(module: Module) -> None:
    """Keeps lines, functions and inlined call stacks, and drops variables and types."""
    debug = module.debug
    metadata = Metadata(module)
    for node in module.nodes():
        node.last_record = None
    debug.has_variables = False
    debug.trims_metadata = True
    dropped = (Debug.GLOBAL_VARIABLE, Debug.IMPORTED_ENTITY, Debug.MACRO_DEFINITION, Debug.MACRO_UNDEFINITION)
    debug.metadata = [node for node in debug.metadata if node.opcode not in dropped]
    signature: Instruction | None = None
    unit: Instruction | None = None
    for node in debug.metadata:
        if node.opcode == Debug.COMPILATION_UNIT:
            unit = node
        elif node.opcode == Debug.TYPE_FUNCTION and signature is None:
            signature = node
            node.operands = [node.operands[0], module.void_type()]
        elif node.opcode == Debug.FUNCTION:
            node.operands = node.operands[: Operand.OPENCL_FUNCTION + int(debug.uses_literals)]
            node.operands[Operand.TYPE] = signature or metadata.none()
            if unit is not None and node.operands[Operand.PARENT].opcode == Debug.TYPE_COMPOSITE:
                node.operands[Operand.PARENT] = unit
    for node in debug.metadata:
        for operand in node.operands:
            operand.pinned = operand.pinned and operand.opcode != Op.STRING


def strip_source(module: Module) -> None:
    """Drops embedded source text. File names and lines stay."""
    module.sources = [source for source in module.sources if source.opcode != Op.SOURCE_CONTINUED]
    for source in module.sources:
        if source.opcode == Op.SOURCE:
            source.operands = source.operands[:3]
    for node in module.debug.metadata:
        if node.opcode == Debug.SOURCE or node.opcode == Debug.SOURCE_CONTINUED:
            for text in node.operands[int(node.opcode == Debug.SOURCE) :]:
                text.pinned = False
            node.operands = node.operands[:1]
    module.debug.metadata = [node for node in module.debug.metadata if node.opcode != Debug.SOURCE_CONTINUED]


def source_names(function: Function) -> list[str]:
    """What a user may call a function. glslang appends the parameter types to a name, after a parenthesis."""
    names = [] if function.name is None else [function.name.partition("(")[0], function.name]
    return names if function.debug_function is None else [name_of(function.debug_function), *names]


def keep_functions(module: Module, names: list[str]) -> None:
    """Makes passes leave these functions as they are, and not inline them."""
    for name in names:
        matches = [function for function in module.functions if name in source_names(function)]
        matches += [entry.function for entry in module.entry_points if entry.name == name]
        if not matches:
            raise _no_such_function(module, name)
        for function in matches:
            function.frozen = True
            function.control = function.control & ~FunctionControl.INLINE | FunctionControl.DONT_INLINE


def _no_such_function(module: Module, name: str) -> UsageError:
    import difflib

    known = sorted({names[0] for names in [source_names(function) for function in module.functions] if names})
    near = difflib.get_close_matches(name, known, 5, 0.5)
    advice = f"Did you mean {', '.join(near)}?" if near else f"Its functions include {', '.join(known[:10])}."
    return UsageError(
        f"--keep-function: the module has no function named `{name}`", "", advice if known else "It has no names."
    )

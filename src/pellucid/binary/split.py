"""--split-debug: one module to ship, and one to debug."""

from __future__ import annotations

from pellucid.binary.writer import write_module
from pellucid.debuginfo.levels import NON_SEMANTIC_EXTENSION, strip_debug_info
from pellucid.debuginfo.metadata import Metadata
from pellucid.debuginfo.opcodes import SHADER_SET_PREFIX, Debug
from pellucid.errors import UsageError
from pellucid.ir.module import VERSION_1_6, Module
from pellucid.ir.nodes import Instruction
from pellucid.ir.options import Options


def write_split(module: Module, options: Options) -> tuple[bytes, bytes]:
    """The module to ship and the one to debug. They share their ids and one build identifier."""
    import hashlib  # Slow to load, and only this needs it.

    debug = module.debug
    if debug.uses_literals:
        cause = "--split-debug needs a DebugBuildIdentifier, which OpenCL.DebugInfo.100 does not have"
        raise UsageError(cause, "", "Compile with NonSemantic.Shader.DebugInfo.100 instead.")
    instruction_set = debug.instruction_set or module.import_set(SHADER_SET_PREFIX + "100")
    debug.metadata = [node for node in debug.metadata if node.opcode != Debug.BUILD_IDENTIFIER]
    text = module.string(hashlib.sha256(write_module(module, options)).hexdigest()[:32])
    identifier = _add_identifier(module, instruction_set, text)
    full = write_module(module, options)
    strip_debug_info(module)
    _add_identifier(module, instruction_set, text).id = identifier.id
    return write_module(module, options), full


def _add_identifier(module: Module, instruction_set: Instruction, text: Instruction) -> Instruction:
    module.debug.instruction_set = instruction_set
    if instruction_set not in module.imports:
        module.imports.append(instruction_set)
    if module.version < VERSION_1_6:
        module.require_extension(NON_SEMANTIC_EXTENSION)
    identifier = Metadata(module).add(Debug.BUILD_IDENTIFIER, [text, module.unsigned(0)])
    identifier.pinned = True
    return identifier

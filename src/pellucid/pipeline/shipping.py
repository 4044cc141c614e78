"""Writes a module with as much debug info as the plan asks for: one module, or one to ship and one to debug."""

from __future__ import annotations

from pellucid.binary.reader import read_module
from pellucid.binary.writer import keep_only_used, write_module
from pellucid.debuginfo.levels import NON_SEMANTIC_EXTENSION, strip_debug_info
from pellucid.debuginfo.metadata import Metadata, string_of
from pellucid.debuginfo.opcodes import SHADER_SET_PREFIX, Debug
from pellucid.debuginfo.versions import FIRST_VERSION
from pellucid.errors import UsageError
from pellucid.ir.module import VERSION_1_6, Module
from pellucid.ir.nodes import Instruction
from pellucid.passes.module.canonical_ids import choose_canonical_ids
from pellucid.pipeline.plan import Plan


def write_bare(module: Module, plan: Plan) -> bytes:
    """Without debug info, or with names alone. If a step chose the ids, the bytes depend on nothing else."""
    strip_debug_info(module, plan.debug_level == "names")
    _forget_history(module, _numbering(plan))
    return write_module(module, plan.options)


def write_split(module: Module, plan: Plan) -> tuple[bytes, bytes]:
    """The module to ship and the one to debug. The second takes the ids of the first."""
    import hashlib  # Slow to load, and only this needs it.

    if module.debug.uses_literals:
        cause = "--split-debug needs a DebugBuildIdentifier, which OpenCL.DebugInfo.100 does not have"
        raise UsageError(cause, "", "Compile with NonSemantic.Shader.DebugInfo.100 instead.")
    has_identifier = any([node.opcode == Debug.BUILD_IDENTIFIER for node in module.debug.metadata])
    placeholder = None if has_identifier else module.string("")
    if placeholder is not None:
        _add_link(module, Debug.BUILD_IDENTIFIER, [placeholder, module.unsigned(0)])
    draft = write_module(module, plan.options)
    shipped = read_module(draft)
    drafted_ids = [(node, node.id) for node in shipped.nodes()]
    if placeholder is not None:
        identifier = hashlib.sha256(draft).hexdigest()[:32]
        for string in [placeholder, *[string for string in shipped.strings if string.id == placeholder.id]]:
            string.operands = [module.text(identifier)]
    _strip_all_but_links(shipped, plan.debug_level == "names")
    _forget_history(shipped, _numbering(plan) or "compact-ids")
    shipped_bytes = write_module(shipped, plan.options)
    if not module.has_unknown_words:
        kept = set(shipped.nodes())
        final_ids = {drafted: node.id for node, drafted in drafted_ids if node in kept}
        for node in module.nodes():
            node.id = final_ids.get(node.id, 0)
        module.bound = shipped.bound
    return shipped_bytes, write_module(module, plan.options)


def _strip_all_but_links(module: Module, keeps_names: bool) -> None:
    """The identifier and the storage path lead a tool to the other half."""
    links = [node for node in module.debug.metadata if node.opcode in (Debug.BUILD_IDENTIFIER, Debug.STORAGE_PATH)]
    strip_debug_info(module, keeps_names)
    for link in links:
        _add_link(module, link.opcode, [module.string(string_of(link.operands[0])), *link.operands[1:]])


def _add_link(module: Module, opcode: int, operands: list[Instruction]) -> None:
    if module.debug.instruction_set is None:
        module.debug.instruction_set = module.import_set(f"{SHADER_SET_PREFIX}{FIRST_VERSION}")
    if module.version < VERSION_1_6:
        module.require_extension(NON_SEMANTIC_EXTENSION)
    Metadata(module).add(opcode, operands).pinned = True


def _numbering(plan: Plan) -> str:
    """The last step that chose ids, if any did."""
    names = [step.entry.name for step in plan.steps if step.entry.name in ("compact-ids", "canonicalize-ids")]
    return names[-1] if names else ""


def _forget_history(module: Module, numbering: str) -> None:
    """Line numbers are constants, so debug info shows in which constants there are, in their order and in ids."""
    if module.has_unknown_words:
        return
    keep_only_used(module)
    if numbering == "canonicalize-ids":
        choose_canonical_ids(module)
    elif numbering:
        module.renumber()

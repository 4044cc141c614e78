"""Picks the right one of the two opcodes for extended instructions."""

from __future__ import annotations

from pellucid.analysis.calls import is_non_semantic
from pellucid.analysis.flow import instructions_of
from pellucid.editing.editor import Editor
from pellucid.editing.globals import remove_extensions, require_extension
from pellucid.hints import Final
from pellucid.ir.nodes import Instruction
from pellucid.spirv.opcodes import Op

_EXTENSION: Final = "SPV_KHR_relaxed_extended_instruction"


def fix_forward_references(editor: Editor) -> None:
    """Uses OpExtInstWithForwardRefsKHR, and declares its extension, exactly where an instruction names a later one.

    Debug info: the writer picks the opcode for its metadata, which only counts here towards the extension.
    """
    module = editor.module
    items = [item for item in module.globals + module.trailing if not item.erased and is_non_semantic(item)]
    looking_ahead = _looking_ahead(items)
    for item in items:
        opcode = Op.EXT_INST_WITH_FORWARD_REFS_KHR if item in looking_ahead else Op.EXT_INST
        if item.opcode != opcode:
            item.opcode = opcode
            editor.module_changed()
    in_code = any(
        instruction.opcode == Op.EXT_INST_WITH_FORWARD_REFS_KHR
        for function in module.functions
        for instruction in instructions_of(function)
    )
    in_metadata = not module.debug.uses_literals and bool(_looking_ahead(module.debug.metadata))
    if in_code or in_metadata or looking_ahead:
        require_extension(editor, _EXTENSION)
    else:
        remove_extensions(editor, [_EXTENSION])


def _looking_ahead(items: list[Instruction]) -> set[Instruction]:
    later = set(items)
    found: set[Instruction] = set()
    for item in items:
        if any(operand in later for operand in item.operands):
            found.add(item)
        later.discard(item)
    return found

"""Passes that remove what has no bearing on results."""

from __future__ import annotations

from pellucid.analysis.calls import is_non_semantic
from pellucid.analysis.flow import instructions_of
from pellucid.debuginfo.levels import strip_debug_info, strip_debug_set
from pellucid.editing.editor import Editor
from pellucid.hints import Final
from pellucid.spirv.enums import Decoration
from pellucid.spirv.opcodes import Op

_REFLECTION: Final = [Decoration.COUNTER_BUFFER, Decoration.USER_SEMANTIC, Decoration.USER_TYPE_GOOGLE]
_EXTENSIONS: Final = [
    "SPV_GOOGLE_hlsl_functionality1", "SPV_GOOGLE_user_type", "SPV_GOOGLE_decorate_string",
    "SPV_KHR_non_semantic_info", "SPV_KHR_relaxed_extended_instruction",
]  # fmt: skip


def strip_debug(editor: Editor) -> None:
    """Removes names, lines, source text and the debug instruction set."""
    strip_debug_info(editor.module)
    editor.module_changed()


def strip_non_semantic(editor: Editor) -> None:
    """Removes the instructions of NonSemantic sets, and the decorations that only serve reflection."""
    module = editor.module
    items = module.globals + module.trailing
    for function in module.functions:
        items += [function, *function.parameters, *instructions_of(function)]
    has_strings = False
    for item in items:
        if is_non_semantic(item) and not item.erased:
            editor.discard(item)
        for annotation in item.annotations or []:
            if annotation.kind in _REFLECTION:
                editor.undecorate(item, annotation.kind, annotation.member)
            elif annotation.opcode == Op.DECORATE_STRING or annotation.opcode == Op.MEMBER_DECORATE_STRING:
                has_strings = True
    module.trailing = [item for item in module.trailing if not item.erased]
    if not module.debug.uses_literals:
        strip_debug_set(module)
    module.imports = [item for item in module.imports if not (item.operands[0].name or "").startswith("NonSemantic.")]
    dropped = [name for name in _EXTENSIONS if not (has_strings and name == "SPV_GOOGLE_decorate_string")]
    module.extensions = [name for name in module.extensions if name not in dropped]
    editor.module_changed()


def compact_ids(editor: Editor) -> None:
    """Renumbers ids from 1 without gaps."""
    editor.module.renumber()

"""Lets the inliner at functions that asked to be spared."""

from __future__ import annotations

from pellucid.editing.editor import Editor
from pellucid.editing.globals import set_function_control
from pellucid.spirv.enums import FunctionControl


def remove_dont_inline(editor: Editor) -> None:
    """Clears DontInline on every function but those that --keep-function names.

    Debug info: unchanged.
    """
    for function in editor.module.functions:
        if function.control & FunctionControl.DONT_INLINE and not function.frozen:
            set_function_control(editor, function, function.control & ~FunctionControl.DONT_INLINE)

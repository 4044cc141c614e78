"""Edits outside the functions: globals, entry points, and what the module asks of a device."""

from __future__ import annotations

from pellucid.editing.edges import add_block
from pellucid.editing.editor import Editor
from pellucid.ir.module import EntryPoint
from pellucid.ir.nodes import Function, Instruction, Type
from pellucid.spirv.opcodes import Op


def declare(editor: Editor, item: Instruction) -> Instruction:
    """Adds a global that `Module.make` made, and returns it."""
    editor.module.globals.append(item)
    editor.changes += 1  # Nothing is known of it yet, so no fact is outdated.
    return item


def add_global(editor: Editor, pointer_type: Type, initializer: Instruction | None = None) -> Instruction:
    """A new global variable. It joins the interface of each entry point that needs it there."""
    operands = [editor.module.literal(pointer_type.storage)]
    if initializer is not None:
        operands.append(initializer)
    outdate_interfaces(editor)
    return declare(editor, editor.module.make(Op.VARIABLE, pointer_type, operands))


def outdate_interfaces(editor: Editor) -> None:
    """For code that has come to use a global variable. The interfaces are completed after the pass."""
    editor.module.interfaces_may_lack_variables = True


def set_interface(editor: Editor, entry: EntryPoint, variables: list[Instruction]) -> None:
    if variables != entry.interface:
        entry.interface = variables
        editor.module_changed()


def add_function(editor: Editor, signature: Type) -> Function:
    """A new function with one block, which holds only OpUnreachable."""
    function = Function(signature)
    function.serial = editor.module.new_serial()
    function.parameters = [editor.module.make(Op.FUNCTION_PARAMETER, member, []) for member in signature.members]
    editor.module.functions.append(function)
    add_block(editor, function)
    return function


def set_function_control(editor: Editor, function: Function, control: int) -> None:
    function.control = control
    editor.changes += 1


def drop_erased_functions(editor: Editor) -> None:
    """Once after erasing any number of them, since each time would be quadratic."""
    editor.module.functions = [function for function in editor.module.functions if not function.erased]


def set_modes(editor: Editor, modes: list[Instruction]) -> None:
    if modes != editor.module.modes:
        editor.module.modes = modes
        editor.module_changed()


def set_features(editor: Editor, capabilities: list[int], extensions: list[str]) -> None:
    module = editor.module
    if capabilities != module.capabilities or extensions != module.extensions:
        module.capabilities = capabilities
        module.extensions = extensions
        editor.module_changed()


def require_capability(editor: Editor, capability: int) -> None:
    if capability not in editor.module.capabilities:
        set_features(editor, editor.module.capabilities + [capability], editor.module.extensions)


def require_extension(editor: Editor, extension: str) -> None:
    if extension not in editor.module.extensions:
        set_features(editor, editor.module.capabilities, editor.module.extensions + [extension])


def remove_extensions(editor: Editor, names: list[str]) -> None:
    set_features(editor, editor.module.capabilities, [name for name in editor.module.extensions if name not in names])


def remove_imports(editor: Editor, imports: list[Instruction]) -> None:
    if imports:
        editor.module.imports = [item for item in editor.module.imports if item not in imports]
        editor.module_changed()

"""Removes functions, variables, constants and types that nothing uses."""

from __future__ import annotations

from pellucid.analysis.calls import CallOrder, is_exported, is_non_semantic, root_functions
from pellucid.editing.editor import Editor
from pellucid.editing.globals import drop_erased_functions
from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction, Type
from pellucid.passes.module.interfaces import matters_unused
from pellucid.spirv.enums import Capability, Decoration, StorageClass
from pellucid.spirv.kinds import declares_constant
from pellucid.spirv.opcodes import Op

_PASSED_BY_LOCATION: Final = [
    StorageClass.RAY_PAYLOAD_KHR,
    StorageClass.INCOMING_RAY_PAYLOAD_KHR,
    StorageClass.CALLABLE_DATA_KHR,
    StorageClass.INCOMING_CALLABLE_DATA_KHR,
]


def remove_dead_functions(editor: Editor) -> None:
    """Removes the functions that no entry point or export reaches.

    Debug info: the function's description stays for as long as inlined code refers to it.
    """
    module = editor.module
    reached = set(CallOrder(module, root_functions(module)).bottom_up)
    for function in module.functions:
        if function not in reached and not function.erased:
            editor.erase(function)
    drop_erased_functions(editor)


def remove_dead_variables(editor: Editor) -> None:
    """Removes the global variables that neither code nor an entry point's interface names.

    Debug info: the variable stays listed, without memory.
    """
    _remove_variables(editor, [variable for entry in editor.module.entry_points for variable in entry.interface])


def remove_dead_globals(editor: Editor) -> None:
    """Removes unused functions, variables, constants and types, and the debug info that nothing refers to.

    Outputs stay, since the next stage may expect them, and so do task payloads and inputs that turn on sample
    shading.
    The --preserve options keep more.
    """
    module = editor.module
    remove_dead_functions(editor)
    kept: list[Instruction] = []
    for entry in module.entry_points:
        for variable in entry.interface:
            if (
                editor.options.preserves_interface
                or variable.type.storage == StorageClass.OUTPUT
                or matters_unused(variable)
            ):
                kept.append(variable)
    _remove_variables(editor, kept)
    _release(editor, True)
    module.debug.trims_metadata = True
    for item in module.strings + module.imports:
        item.pinned = module.has_unknown_words


def remove_dead_constants(editor: Editor) -> None:
    """Removes the constants that nothing uses. One that only debug info names stays, since a debugger can show it."""
    _release(editor, False)


def _release(editor: Editor, with_types: bool) -> None:
    """The writer leaves out whatever is neither pinned nor referred to."""
    for item in editor.module.globals:
        if item.pinned and not _must_stay(editor, item) and (with_types or not isinstance(item, Type)):
            item.pinned = False
            editor.module_changed()


def _must_stay(editor: Editor, item: Instruction) -> bool:
    if isinstance(item, Type):
        return editor.module.has_unknown_words
    if not (item.is_constant or declares_constant(item.opcode)):
        return True
    return item.has(Decoration.BUILT_IN) or (editor.options.preserves_spec_constants and item.has(Decoration.SPEC_ID))


def _remove_variables(editor: Editor, kept: list[Instruction]) -> None:
    module = editor.module
    variables = module.variables()
    work = kept + _named_outside_code(module)
    if Capability.RAY_TRACING_NV in module.capabilities:
        # OpTraceNV and OpExecuteCallableNV name their data by its location.
        work.extend([variable for variable in variables if variable.type.storage in _PASSED_BY_LOCATION])
    # An initializer also fills the memory of the variables that overlap its own.
    filled = [each for each in variables if _has_initializer(each) and each.type.storage == StorageClass.WORKGROUP]
    used = [each for each in variables if each.use_count and each.type.storage == StorageClass.WORKGROUP]
    if any(editor.memory.object_of(each).may_alias for each in used):
        work.extend([each for each in filled if editor.memory.object_of(each).may_alias])
    for variable in variables:
        is_bound = variable.has(Decoration.DESCRIPTOR_SET) or variable.has(Decoration.BINDING)
        if variable.use_count or is_exported(variable) or (is_bound and editor.options.preserves_bindings):
            work.append(variable)
    live: set[Instruction] = set()
    while work:
        item = work.pop()
        if item not in live and item.tracks_uses:
            live.add(item)
            work.extend(item.operands)
            for annotation in item.annotations or []:
                work.extend(annotation.operands)
    for variable in variables:
        if variable not in live:
            if editor.wants_remarks and variable.has(Decoration.BINDING):
                group = variable.decoration(Decoration.DESCRIPTOR_SET)
                place = f"set {group}, binding {variable.decoration(Decoration.BINDING)}"
                name = variable.name or variable.type.element.name
                editor.remark(variable, f"removed the unused binding {f'`{name}` ' if name else ''}at {place}")
            editor.erase(variable)


def _has_initializer(variable: Instruction) -> bool:
    return len(variable.operands) > (1 if variable.opcode == Op.VARIABLE else 2)


def _named_outside_code(module: Module) -> list[Instruction]:
    """Such as the operands of specialization constants, and of instructions that we only copy."""
    items = module.modes + module.trailing + [item for group in module.copied.values() for item in group]
    for item in module.globals:
        if item.opcode != Op.VARIABLE and item.opcode != Op.UNTYPED_VARIABLE_KHR and not item.erased:
            if item.tracks_uses or item.opcode == Op.CONSTANT_COMPOSITE:
                items.append(item)
    return [operand for item in items if not is_non_semantic(item) for operand in item.operands if operand.tracks_uses]

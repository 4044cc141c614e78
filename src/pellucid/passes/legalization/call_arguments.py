"""Mends calls that pass what a function may not take."""

from __future__ import annotations

from pellucid.analysis.calls import CallOrder, callee_of, root_functions
from pellucid.analysis.flow import instructions_of
from pellucid.analysis.resources import holds_handle, innermost
from pellucid.editing.editor import Editor
from pellucid.editing.globals import add_global, set_function_control
from pellucid.hints import Final
from pellucid.ir.nodes import NO_TYPE, Function, Instruction, Type
from pellucid.ir.pointers import accesses_of, is_access_chain, root_of
from pellucid.passes.legalization.offsets import forbidden_offset
from pellucid.passes.legalization.storage_classes import fix_storage_classes
from pellucid.spirv.enums import AddressingModel, Decoration, FunctionControl, StorageClass
from pellucid.spirv.opcodes import Glsl, Op

_OWN_STORAGE: Final = {StorageClass.FUNCTION, StorageClass.PRIVATE}
_READ_ONLY: Final = {StorageClass.UNIFORM_CONSTANT, StorageClass.INPUT, StorageClass.PUSH_CONSTANT}
_PASSABLE: Final = {StorageClass.FUNCTION, StorageClass.PRIVATE, StorageClass.WORKGROUP, StorageClass.UNIFORM_CONSTANT}
_NEED_THEIR_CALLER: Final = {
    Op.BEGIN_INVOCATION_INTERLOCK_EXT, Op.END_INVOCATION_INTERLOCK_EXT, Glsl.INTERPOLATE_AT_CENTROID,
    Glsl.INTERPOLATE_AT_SAMPLE, Glsl.INTERPOLATE_AT_OFFSET,
}  # fmt: skip


def pass_variables_to_calls(editor: Editor, function: Function) -> None:
    """Passes a copy in place of each pointer into a variable, and copies it back after the call if it may change.

    Only for Function and Private parameters: a copy of shared memory would not be shared. With physical
    addresses nothing changes: such calls are legal, and the callee may reach past what it is given.
    Debug info: the copies belong to the call's line.
    """
    if editor.module.addressing_model in (AddressingModel.PHYSICAL32, AddressingModel.PHYSICAL64):
        return
    changes = editor.changes
    for call in instructions_of(function):
        if call.opcode == Op.FUNCTION_CALL:
            _copy_arguments(editor, call)
    if editor.changes != changes:
        fix_storage_classes(editor, function)


def _copy_arguments(editor: Editor, call: Instruction) -> None:
    callee = callee_of(call)
    copies: dict[tuple[Instruction, Type], Instruction] = {}
    last = call
    for index, parameter in enumerate(callee.parameters, 1):
        pointer = call.operands[index]
        wanted = parameter.type
        if not is_access_chain(pointer) or wanted.storage not in _OWN_STORAGE or wanted.opcode != Op.TYPE_POINTER:
            continue
        copy = copies.get((pointer, wanted))
        if copy is None:
            is_local = wanted.storage == StorageClass.FUNCTION
            copy = editor.add_local(call.parent.function, wanted.element) if is_local else add_global(editor, wanted)
            copy.type = wanted
            copies[pointer, wanted] = copy
            editor.insert(
                call, Op.STORE, NO_TYPE, [copy, editor.insert(call, Op.LOAD, pointer.type.element, [pointer])]
            )
        editor.set_operand(call, index, copy)
        may_change = not callee.blocks or any(access.opcode != Op.LOAD for access in accesses_of(parameter))
        if may_change and _is_writable(pointer):
            result = editor.insert_after(last, Op.LOAD, wanted.element, [copy])
            last = editor.insert_after(result, Op.STORE, NO_TYPE, [pointer, result])


def _is_writable(pointer: Instruction) -> bool:
    root = root_of(pointer).type
    if root.storage == StorageClass.UNIFORM:
        return not innermost(root.element).has(Decoration.BLOCK)
    return root.storage not in _READ_ONLY


def allow_needed_inlining(editor: Editor) -> None:
    """Drops DontInline from each function that cannot be made legal apart from its callers."""
    module = editor.module
    order = CallOrder(module, root_functions(module))
    holders = {
        variable
        for variable in module.variables()
        if variable.type.storage in _OWN_STORAGE and holds_handle(variable.type.element)
    }
    shares_state: set[Function] = set()
    for function in order.bottom_up:
        if any(callee in shares_state for callee in order.callees[function]) or _shares_state(function, holders):
            shares_state.add(function)
        if function.control & FunctionControl.DONT_INLINE and not function.frozen:
            if function in shares_state or not _has_legal_calls(function):
                set_function_control(editor, function, function.control & ~FunctionControl.DONT_INLINE)
                editor.remark(
                    function, "a function is inlined though marked DontInline, since it is not legal otherwise"
                )


def _shares_state(function: Function, holders: set[Instruction]) -> bool:
    return any(
        instruction.opcode in _NEED_THEIR_CALLER
        or forbidden_offset(instruction) is not None
        or any(operand in holders for operand in instruction.operands)
        for instruction in instructions_of(function)
    )


def _has_legal_calls(function: Function) -> bool:
    if holds_handle(function.type):
        return False
    for index, parameter in enumerate(function.parameters, 1):
        wanted = parameter.type
        if not holds_handle(wanted):
            continue
        if wanted.storage not in _PASSABLE:
            return False
        if wanted.storage != StorageClass.UNIFORM_CONSTANT and holds_handle(wanted.element):
            return False
        for call in function.users():
            if call.opcode == Op.FUNCTION_CALL and not _is_whole_variable(call.operands[index], call, wanted):
                return False
    return True


def _is_whole_variable(argument: Instruction, call: Instruction, wanted: Type) -> bool:
    """A parameter that is handed on counts too, if every call gives it one and so inlining changes nothing."""
    seen = {argument}
    work = [(argument, call.parent.function)]
    while work:
        value, owner = work.pop()
        if value.type is not wanted or (value.opcode != Op.VARIABLE and value.opcode != Op.FUNCTION_PARAMETER):
            return False
        if value.opcode == Op.FUNCTION_PARAMETER:
            index = owner.parameters.index(value) + 1
            for outer in owner.users():
                if outer.opcode == Op.FUNCTION_CALL and outer.operands[index] not in seen:
                    seen.add(outer.operands[index])
                    work.append((outer.operands[index], outer.parent.function))
    return True

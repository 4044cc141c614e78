"""Removes the temporaries that front ends copy an argument into, and out of again."""

from __future__ import annotations

from pellucid.analysis.calls import callee_of
from pellucid.editing.editor import Editor
from pellucid.editing.variables import CallFrames, fold_store_into_call
from pellucid.hints import Final
from pellucid.ir.nodes import Function, Instruction
from pellucid.ir.pointers import accesses_of, is_access_chain
from pellucid.passes.memory.locals import locals_of
from pellucid.spirv.opcodes import Op

_NEARBY: Final = 64  # How far from a call its argument copies are looked for.


def pass_aggregates_in_place(editor: Editor) -> None:
    """Passes a local aggregate itself, where the front end passes a temporary that it copies in and out.

    Debug info: the parameter is declared on the caller's variable, which holds the same values. A temporary
    that is a source variable becomes unavailable, since the original may change after the call. So does the
    caller's variable, during a call that changes it.
    """
    frames = CallFrames(editor)
    for function in editor.module.bodies():
        _pass_locals_in_place(editor, function, frames)


def _pass_locals_in_place(editor: Editor, function: Function, frames: CallFrames) -> None:
    in_sight: set[Instruction] = set(function.parameters)
    for temporary in locals_of(function):
        if temporary.type.element.is_aggregate and 2 <= temporary.use_count <= 3:
            users = temporary.users()
            calls = [user for user in users if user.opcode == Op.FUNCTION_CALL]
            stores = [user for user in users if user.opcode == Op.STORE and user.operands[0] is temporary]
            loads = [user for user in users if user.opcode == Op.LOAD]
            if len(calls) == 1 and len(stores) == 1 and len(loads) + 2 == len(users):
                original = _original_of(editor, temporary, stores[0])
                if original is not None and (original in in_sight or _stays_in_sight(original)):
                    in_sight.add(original)
                    if _pass_in_place(editor, original, calls[0], stores[0], loads[0] if loads else None) and loads:
                        frames.hide_during(calls[0], original)


def _original_of(editor: Editor, temporary: Instruction, copy_in: Instruction) -> Instruction | None:
    first = copy_in.operands[1]
    if first.opcode != Op.LOAD or editor.memory.is_volatile(first) or editor.memory.is_volatile(copy_in):
        return None
    original = first.operands[0]
    return original if original is not temporary and original.type is temporary.type else None


def _pass_in_place(
    editor: Editor, original: Instruction, call: Instruction, copy_in: Instruction, result: Instruction | None
) -> bool:
    temporary = copy_in.operands[0]
    before = _between(copy_in.operands[1], call)
    if (
        before is None
        or copy_in not in before
        or any(_may_write(editor, step, original) for step in [*before, call] if step is not copy_in)
    ):
        return False
    index = call.operands.index(temporary)
    if result is None:
        callee = callee_of(call)
        if not callee.blocks or any(access.opcode != Op.LOAD for access in accesses_of(callee.parameters[index - 1])):
            return False
    else:
        copy_out = result.users()[0] if result.use_count == 1 else result
        after = _between(call, copy_out)
        if copy_out.opcode != Op.STORE or copy_out.operands[0] is not original or after is None or result not in after:
            return False
        if editor.memory.is_volatile(copy_out) or any(_may_touch(editor, step, original) for step in after):
            return False
        fold_store_into_call(editor, call, copy_out)
        editor.discard(result)
    editor.discard(copy_in)
    editor.replace_uses(temporary, original)
    editor.erase(temporary)
    return True


def _stays_in_sight(variable: Instruction) -> bool:
    if variable.opcode != Op.VARIABLE:
        return False
    return all(access.opcode == Op.FUNCTION_CALL or not access.type.is_pointer for access in accesses_of(variable))


def _between(first: Instruction, last: Instruction) -> list[Instruction] | None:
    found: list[Instruction] = []
    step = first.next
    while step is not None and step is not last and len(found) < _NEARBY:
        found.append(step)
        step = step.next
    return found if step is last else None


def _may_touch(editor: Editor, instruction: Instruction, original: Instruction) -> bool:
    return any(
        operand.type.is_pointer and editor.memory.may_overlap(operand, original) for operand in instruction.operands
    )


def _may_write(editor: Editor, instruction: Instruction, original: Instruction) -> bool:
    return (
        instruction.opcode != Op.LOAD and not is_access_chain(instruction) and _may_touch(editor, instruction, original)
    )

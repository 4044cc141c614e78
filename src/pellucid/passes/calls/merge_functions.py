"""Makes one function of those that have the same code."""

from __future__ import annotations

from pellucid.analysis.calls import CallOrder, is_only_called, named_at_module_level, root_functions
from pellucid.analysis.flow import instructions_of
from pellucid.editing.editor import Editor
from pellucid.editing.globals import drop_erased_functions
from pellucid.editing.records import forget_source
from pellucid.ir.nodes import Block, Function, Instruction, Pseudo


def merge_identical_functions(editor: Editor) -> None:
    """Sends the calls of functions with the same code to one of them, and removes the others.

    A function stays apart if anything but a call names it. So does one that calls a function which was not
    merged itself, since a stop in that callee would show a call stack with a frame missing.
    Debug info: a merged body stands for several source functions, so it keeps no name, line or variable.
    """
    module = editor.module
    roots = root_functions(module)
    named: set[Instruction] = {*roots, *named_at_module_level(module)}
    order = CallOrder(module, roots + module.bodies())
    first_with: dict[tuple[int, ...], Function] = {}
    merged: set[Function] = set()
    for function in _leaves_first(order):
        if function in named or function.frozen or not function.blocks or not is_only_called(function):
            continue
        if any(callee not in merged for callee in order.callees[function]):
            continue
        first = first_with.setdefault(_fingerprint(function), function)
        if first is function:
            continue
        if editor.wants_remarks:
            editor.remark(function, f"merged `{function.name or 'a function'}` with one that has the same code")
        if first not in merged:
            forget_source(editor, first)
        merged.update([first, function])
        editor.replace_uses(function, first)
        editor.erase(function)
    drop_erased_functions(editor)


def _leaves_first(order: CallOrder) -> list[Function]:
    """By height in the call graph, so that a callee has met all its twins before any caller comes up."""
    heights: dict[Function, int] = {}
    for function in order.bottom_up:
        heights[function] = 1 + max([heights.get(callee, 0) for callee in order.callees[function]], default=0)
    return sorted(order.bottom_up, key=lambda function: heights[function])


def _fingerprint(function: Function) -> tuple[int, ...]:
    """Equal exactly for equal code. Local values count by their place, and all else by its identity."""
    values = function.parameters + instructions_of(function)
    places = {value: -1 - place for place, value in enumerate(values)}
    key = [function.signature.serial, function.control, len(function.blocks)]
    _add_decorations(key, function, places)
    for block in function.blocks:
        _add_edges(key, block, places)
    for value in values:
        key.append(value.opcode)
        key.append(value.type.serial)
        _add_operands(key, value.operands, places)
        _add_decorations(key, value, places)
    return tuple(key)


def _add_edges(key: list[int], block: Block, places: dict[Instruction, int]) -> None:
    key.append(places[block.terminator])
    for neighbours in (block.successors, block.predecessors):
        key.append(len(neighbours))
        key.extend([neighbour.index for neighbour in neighbours])
    for target in (block.merge, block.continue_target):
        key.append(-1 if target is None else target.index)
    _add_operands(key, [] if block.merge is None else block.control, places)


def _add_decorations(key: list[int], value: Instruction, places: dict[Instruction, int]) -> None:
    annotations = value.annotations or []
    key.append(len(annotations))
    for annotation in annotations:
        key.append(annotation.kind)
        _add_operands(key, annotation.operands, places)


def _add_operands(key: list[int], operands: list[Instruction], places: dict[Instruction, int]) -> None:
    key.append(len(operands))
    for operand in operands:
        if operand.opcode == Pseudo.TEXT:
            text = operand.name or ""
            key.extend([0, len(text), *[ord(letter) for letter in text]])
        else:
            key.append(places.get(operand, operand.serial))

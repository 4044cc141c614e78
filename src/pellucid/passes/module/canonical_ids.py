"""Chooses ids from what they name, so that like parts of different modules are spelt alike and compress well."""

from __future__ import annotations

from zlib import crc32

from pellucid.analysis.flow import instructions_of
from pellucid.editing.editor import Editor
from pellucid.errors import UnsupportedError
from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.ir.nodes import NO_TYPE, Function, Instruction, Pseudo, Type

_SMALLEST_RANGE: Final = 1 << 15
_NEIGHBOURS: Final = 2  # On each side of an instruction, whose opcodes tell it from others like it.


def canonicalize_ids(editor: Editor) -> None:
    """Gives everything an id that depends on its contents and name, and not on its old id.

    Debug info: unchanged. Its own instructions are numbered after all others.
    """
    if editor.module.has_unknown_words:
        raise UnsupportedError("--canonicalize-ids cannot tell which words of an unknown instruction are ids")
    choose_canonical_ids(editor.module)
    editor.module_changed()


def choose_canonical_ids(module: Module) -> None:
    hashes = _hash_everything(module)
    size = _SMALLEST_RANGE
    while size < 2 * len(hashes):
        size *= 2
    module.renumber()
    taken: set[int] = set()
    repeats: dict[int, int] = {}
    for node, digest in hashes.items():
        repeats[digest] = repeats.get(digest, 0) + 1
        slot = _mix([digest, repeats[digest]]) % size
        while slot in taken:
            slot = (slot + 1) % size
        taken.add(slot)
        node.id = slot + 1
    module.bound = max(taken, default=0) + 2


def _hash_everything(module: Module) -> dict[Instruction, int]:
    hashes: dict[Instruction, int] = {}
    functions = [function for function in module.functions if not function.erased]
    for item in module.imports + module.globals:
        if not item.erased:
            hashes[item] = _hash(item, hashes, [])
    entry_names = {entry.function: entry.name for entry in module.entry_points}
    for function in functions:
        entry_name = _hash_text(entry_names.get(function, ""))
        hashes[function] = _hash(function, hashes, [hashes.get(function.signature, 0), entry_name])
    for function in functions:
        _hash_body(function, hashes)
    return hashes


def _hash_body(function: Function, hashes: dict[Instruction, int]) -> None:
    """Local operands do not count, or one edit would change the id of everything downstream of it."""
    values = function.parameters + instructions_of(function)
    opcodes = [value.opcode for value in values]
    found: dict[Instruction, int] = {}
    for index, value in enumerate(values):
        context = [hashes[function], *opcodes[max(index - _NEIGHBOURS, 0) : index + _NEIGHBOURS + 1]]
        if value.block is not None and value.previous is None:
            found[value.block.label] = _mix(context)
        if value.type is not NO_TYPE:
            found[value] = _hash(value, hashes, context)
    hashes.update(found)


def _hash(node: Instruction, hashes: dict[Instruction, int], context: list[int]) -> int:
    words = [node.opcode, node.number, _hash_text(node.name or ""), *context]
    if not isinstance(node, Type):
        words.append(hashes.get(node.type, 0))
    words.extend([_hash_operand(operand, hashes) for operand in node.operands])
    for annotation in node.annotations or []:
        words.extend([annotation.kind, *[_hash_operand(operand, hashes) for operand in annotation.operands]])
    return _mix(words)


def _hash_operand(operand: Instruction, hashes: dict[Instruction, int]) -> int:
    if operand.opcode == Pseudo.TEXT:
        return _hash_text(operand.name or "")
    return operand.number if operand.opcode == Pseudo.LITERAL else hashes.get(operand, 0)


def _hash_text(text: str) -> int:
    return _mix([ord(letter) for letter in text]) if text else 0


def _mix(words: list[int]) -> int:
    """Python's own hash may differ between versions and platforms, and the output must not."""
    return crc32(repr(words).encode())

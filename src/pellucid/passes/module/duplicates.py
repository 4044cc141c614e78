"""Merges declarations that say the same thing.

The reader has done the plain cases already: repeated capabilities, extensions and undecorated constants.
"""

from __future__ import annotations

from pellucid.editing.contents import nodes_of
from pellucid.editing.editor import Editor
from pellucid.hints import Final
from pellucid.ir.debug import current
from pellucid.ir.nodes import Annotation, Function, Instruction, Pseudo, Type, as_type
from pellucid.spirv.opcodes import Op

# Not the scalar specialization constants: each of those is a setting of its own.
_DERIVED_CONSTANTS: Final = {
    Op.CONSTANT_SAMPLER, Op.SPEC_CONSTANT_COMPOSITE, Op.SPEC_CONSTANT_COMPOSITE_REPLICATE_EXT, Op.SPEC_CONSTANT_OP,
}  # fmt: skip


def flatten_decorations(editor: Editor) -> None:
    """Leaves each decoration stated once, on its own target.

    The reader gives a group's decorations to its targets. This removes the repeats that may leave.
    Debug info: unchanged.
    """
    for node in nodes_of(editor.module):
        annotations = node.annotations
        if annotations is not None and len(annotations) > 1:
            distinct = {_annotation_key(annotation): annotation for annotation in annotations}
            if len(distinct) < len(annotations) and node.block is None:
                editor.set_decorations(node, list(distinct.values()))
            elif len(distinct) < len(annotations):
                editor.derive(node, [node])


def unify_constants(editor: Editor) -> None:
    """Merges undecorated constants, and operations on specialization constants, that are spelt alike.

    Debug info: variables follow the constant that stays.
    """
    _merge(editor, False)


def remove_duplicates(editor: Editor) -> None:
    """Merges equal imports and decorations, types with equal operands and decorations, and their constants.

    Debug info: a merged type keeps only the names on which all of its sources agree.
    """
    flatten_decorations(editor)
    _merge(editor, True)


def _merge(editor: Editor, with_types: bool) -> None:
    module = editor.module
    if module.has_unknown_words:
        editor.remark(None, "merged nothing, since an unknown instruction may name any id", missed=True)
        return
    if with_types:
        for imported in module.imports:
            _absorb(editor, module.import_set(imported.operands[0].name or ""), imported)
    # A struct comes before the pointers that it declares forward, so merging those calls for another sweep.
    while _sweep(editor, with_types):
        pass
    for node in nodes_of(module):
        _follow_merges(editor, node)
        if node.opcode == Op.COPY_LOGICAL and node.operands[0].type is node.type:
            editor.rewrite(node, Op.COPY_OBJECT, node.operands)


def _sweep(editor: Editor, with_types: bool) -> bool:
    """Returns whether a forward pointer was merged."""
    module = editor.module
    first_with: dict[tuple[int, ...], Instruction] = {}
    merged_forward = False
    for item in list(module.globals):
        if item.erased or item.replacement is not None:
            continue
        _follow_merges(editor, item)
        if isinstance(item, Type):
            if item.annotations or item.opcode == Op.TYPE_STRUCT:
                first = first_with.setdefault(_key(item), item)
            else:
                module.register_type(item)
                first = module.get_type(item.opcode, item.operands)
            # Only aggregates and pointers may be declared twice, and shared constants can make twins of others.
            if with_types or not (item.is_aggregate or item.is_pointer or item.opcode == Op.TYPE_RUNTIME_ARRAY):
                merged_forward = merged_forward or (first is not item and item.declared_forward)
                _absorb(editor, first, item)
        elif item.is_constant and not item.annotations:
            _absorb(editor, module.register_constant(item), item)
        elif item.opcode in _DERIVED_CONSTANTS and not item.annotations:
            _absorb(editor, first_with.setdefault(_key(item), item), item)
    return merged_forward


def _absorb(editor: Editor, first: Instruction, repeat: Instruction) -> None:
    if first is repeat:
        return
    if isinstance(first, Type) and isinstance(repeat, Type):
        first.declared_forward = first.declared_forward or repeat.declared_forward
        first.name = first.name if first.name == repeat.name else None
        names = repeat.member_names
        first.member_names = {member: name for member, name in first.member_names.items() if names.get(member) == name}
    first.pinned = first.pinned or repeat.pinned
    repeat.pinned = False
    repeat.replacement = first
    editor.module_changed()


def _follow_merges(editor: Editor, node: Instruction) -> None:
    for index, operand in enumerate(node.operands):
        if operand.replacement is not None and node.block is None:
            node.operands[index] = current(operand)
        elif operand.replacement is not None:
            editor.set_operand(node, index, current(operand))
    if isinstance(node, Type):
        node.describe()
    else:
        node.type = as_type(current(node.type))
    if isinstance(node, Function):
        node.signature = as_type(current(node.signature))


def _key(item: Instruction) -> tuple[int, ...]:
    key = [item.opcode, 0 if isinstance(item, Type) else item.type.serial, *_operand_key(item.operands)]
    for decoration in sorted([_annotation_key(annotation) for annotation in item.annotations or []]):
        key.extend(decoration)
    return tuple(key)


def _annotation_key(annotation: Annotation) -> tuple[int, ...]:
    return (annotation.member, annotation.kind, *_operand_key(annotation.operands))


def _operand_key(operands: list[Instruction]) -> list[int]:
    key = [len(operands)]
    for operand in operands:
        if operand.opcode == Pseudo.TEXT:
            key.extend([-1, *[ord(letter) for letter in operand.name or ""], -1])
        else:
            key.append(current(operand).serial)
    return key

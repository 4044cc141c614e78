"""Splits the arrays and matrices among a stage's inputs and outputs, since DXC's -pack-optimized interleaves them."""

from __future__ import annotations

from pellucid.analysis.resources import innermost
from pellucid.editing.editor import Editor
from pellucid.editing.globals import add_global
from pellucid.editing.variables import retire
from pellucid.ir.module import EntryPoint
from pellucid.ir.nodes import NO_TYPE, Instruction, Type
from pellucid.ir.pointers import is_access_chain
from pellucid.passes.interface.resources import editable_users, pass_on_mentions, refusal
from pellucid.passes.interface.retyping import variant_of
from pellucid.passes.module.interfaces import is_per_vertex
from pellucid.spirv.enums import Decoration, StorageClass
from pellucid.spirv.opcodes import Op


def split_packed_varyings(editor: Editor) -> None:
    """Gives each scalar or vector of an input or output its own variable, at the same component of the next location.

    Requires: constant indices, but for that of the vertex; any other is refused.
    Debug info: the aggregate stays listed, without memory.
    """
    heirs: dict[Instruction, list[Instruction]] = {}
    for entry in editor.module.entry_points:
        for variable in entry.interface:
            is_varying = variable.type.storage in (StorageClass.INPUT, StorageClass.OUTPUT)
            if is_varying and not variable.erased and variable.has(Decoration.LOCATION):
                varying = _Varying(editor, entry, variable)
                if _has_parts(varying.whole) and innermost(varying.whole).opcode != Op.TYPE_STRUCT:
                    heirs[variable] = varying.split()
    pass_on_mentions(editor, heirs)


def _has_parts(value_type: Type) -> bool:
    return value_type.opcode in (Op.TYPE_ARRAY, Op.TYPE_MATRIX) and value_type.count > 0


class _Varying:
    """Parts are numbered in order. `vertex` holds the index of the vertex, in a stage that has one."""

    def __init__(self, editor: Editor, entry: EntryPoint, variable: Instruction) -> None:
        self._editor = editor
        self._variable = variable
        self._vertex_indices = int(is_per_vertex(entry.model, variable))
        self.whole = variable.type.element.element if self._vertex_indices else variable.type.element
        self._parts: list[Instruction] = []

    def split(self) -> list[Instruction]:
        editor = self._editor
        variable = self._variable
        if len(variable.operands) > 1:
            raise refusal("split", variable, "it has an initializer")
        leaf = self.whole
        while _has_parts(leaf):
            leaf = leaf.element
        outer = variable.type.element
        held = variant_of(editor, outer, [leaf, *outer.operands[1:]]) if self._vertex_indices else leaf
        locations = 2 if leaf.width == 64 and leaf.count > 2 else 1
        for number in range(_count_parts(self.whole)):
            part = add_global(editor, editor.module.pointer_type(variable.type.storage, held))
            editor.set_decorations(part, variable.annotations)
            editor.decorate(part, Decoration.LOCATION, [variable.decoration(Decoration.LOCATION) + number * locations])
            editor.decorate(part, Decoration.COMPONENT, [max(variable.decoration(Decoration.COMPONENT), 0)])
            part.name = variable.name
            self._parts.append(part)
        self._redirect_users()
        retire(editor, variable)
        return self._parts

    def _redirect_users(self) -> None:
        editor = self._editor
        pointers: list[tuple[Instruction, list[Instruction]]] = [(self._variable, [])]
        for pointer, indices in pointers:
            for user in editable_users(pointer, "split", self._variable):
                if is_access_chain(user):
                    path = indices + user.operands[1:]
                    if _has_parts(user.type.element):
                        pointers.append((user, path))
                    else:
                        editor.rewrite(user, user.opcode, self._lead_to(path, user))
                elif user.opcode == Op.LOAD:
                    editor.replace(user, self._load(user, user.type, indices))
                elif user.opcode == Op.STORE and user.operands[0] is pointer:
                    self._store(user, user.operands[1], indices)
                    editor.discard(user)
                else:
                    raise refusal("split", self._variable, "it is used as a whole", user)
        for pointer, _ in reversed(pointers[1:]):
            editor.discard(pointer)

    def _lead_to(self, path: list[Instruction], user: Instruction) -> list[Instruction]:
        """The part that a path reaches, and the indices that are left for it."""
        number = 0
        level = self.whole
        done = self._vertex_indices
        while _has_parts(level):
            if not path[done].is_number or path[done].number >= level.count:
                raise refusal("split", self._variable, "an index is not a constant in range", user)
            number = number * level.count + path[done].number
            level = level.element
            done += 1
        return [self._parts[number], *path[: self._vertex_indices], *path[done:]]

    def _pointer(self, user: Instruction, pointee: Type, path: list[Instruction]) -> Instruction:
        chain = self._lead_to(path, user)
        pointer_type = self._editor.module.pointer_type(self._variable.type.storage, pointee)
        return chain[0] if len(chain) == 1 else self._editor.insert(user, Op.ACCESS_CHAIN, pointer_type, chain)

    def _load(self, load: Instruction, loaded: Type, path: list[Instruction]) -> Instruction:
        editor = self._editor
        if not _has_parts(loaded):
            return editor.derive(editor.insert(load, Op.LOAD, loaded, [self._pointer(load, loaded, path)]), [load])
        members = [self._load(load, loaded.element, [*path, editor.module.unsigned(at)]) for at in range(loaded.count)]
        return editor.insert(load, Op.COMPOSITE_CONSTRUCT, loaded, members)

    def _store(self, store: Instruction, value: Instruction, path: list[Instruction]) -> None:
        editor = self._editor
        if not _has_parts(value.type):
            editor.insert(store, Op.STORE, NO_TYPE, [self._pointer(store, value.type, path), value])
            return
        for at in range(value.type.count):
            member = editor.insert(store, Op.COMPOSITE_EXTRACT, value.type.element, [value, editor.module.literal(at)])
            self._store(store, member, [*path, editor.module.unsigned(at)])


def _count_parts(whole: Type) -> int:
    count = 1
    while _has_parts(whole):
        count *= whole.count
        whole = whole.element
    return count

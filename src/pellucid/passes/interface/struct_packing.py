"""Lays a struct out anew by one of the packing rules of GLSL and HLSL."""

from __future__ import annotations

from pellucid.analysis.resources import is_array
from pellucid.editing.editor import Editor
from pellucid.errors import UnsupportedError, UsageError
from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.ir.nodes import Annotation, Type
from pellucid.spirv.enums import Decoration
from pellucid.spirv.opcodes import Op

_REGISTER: Final = 16
# The longer names also allow explicit offsets in the source, which makes no difference to packing.
_RULES: Final = {
    "std140": "std140", "std140EnhancedLayout": "std140", "std430": "std430", "std430EnhancedLayout": "std430",
    "hlslCbuffer": "hlsl", "hlslCbufferPackOffset": "hlsl", "scalar": "scalar", "scalarEnhancedLayout": "scalar",
}  # fmt: skip


def pack_struct(editor: Editor, argument: str) -> None:
    """Given `name:rule`, sets the offsets and strides in the structs of that name.

    An array or struct inside it that another layout uses too keeps its own, and gets the room that it needs.
    Requires: the struct has offsets; one without has no layout, and stays.
    Debug info is untouched: debuggers take the layout from the decorations.
    """
    name, _, rule = argument.rpartition(":")
    if not name or rule not in _RULES:
        raise UsageError(
            f"--struct-packing takes NAME:RULE, not `{argument}`", "", f"The rules are {', '.join(_RULES)}."
        )
    structs = [
        declared for declared in _types_of(editor.module) if declared.opcode == Op.TYPE_STRUCT and declared.name == name
    ]
    if not structs:
        raise UnsupportedError(f"there is no struct named `{name}` to pack", "", "The name is that of its OpName.")
    for struct in structs:
        if _is_laid_out(struct):
            _Packer(editor, _RULES[rule]).pack(struct)


def _types_of(module: Module) -> list[Type]:
    """Each after its parts."""
    return [declared for declared in module.globals if isinstance(declared, Type) and not declared.erased]


def _is_laid_out(declared: Type) -> bool:
    return Decoration.OFFSET in declared.decoration_kinds() or declared.has(Decoration.ARRAY_STRIDE)


def _direct_parts(whole: Type) -> list[Type]:
    return [whole.element] if is_array(whole) else whole.members


def _parts(roots: list[Type]) -> set[Type]:
    found = set(roots)
    work = list(roots)
    while work:
        for part in _direct_parts(work.pop()):
            if part not in found:
                found.add(part)
                work.append(part)
    return found


def _round_up(size: int, alignment: int) -> int:
    return -(-size // alignment) * alignment


class _Extent:
    def __init__(self, size: int, alignment: int) -> None:
        self.size = size
        self.alignment = alignment


class _Packer:
    def __init__(self, editor: Editor, rule: str) -> None:
        self.editor = editor
        self.rule = rule
        self.least_alignment = _REGISTER if rule in ("std140", "hlsl") else 1  # Of arrays, matrices and structs.
        self.shared: set[Type] = set()
        self.structs: dict[Type, _Extent] = {}
        self.strides: dict[Type, int] = {}

    def pack(self, root: Type) -> None:
        types = _types_of(self.editor.module)
        inside = _parts([root])
        holders = {root}
        for declared in types:
            if any(part in holders for part in _direct_parts(declared)):
                holders.add(declared)
        holders = {holder for holder in holders if holder is not root and _is_laid_out(holder)}
        others = [declared for declared in types if declared not in inside and _is_laid_out(declared)]
        neighbours = [
            part for other in others for part in _direct_parts(other) if part is not root and part not in holders
        ]
        self.shared = _parts(neighbours) - {root}
        order = [declared for declared in types if declared.opcode == Op.TYPE_STRUCT and declared in inside]
        if holders:
            self._check_room(root, order, inside)
        for struct in order:
            self.structs[struct] = self._lay_out(struct)

    def _check_room(self, root: Type, order: list[Type], inside: set[Type]) -> None:
        """Inside another layout, the struct has only the room that it had."""
        before = _Packer(self.editor, self.rule)
        before.shared = inside
        for struct in order:
            before.structs[struct] = before._lay_out(struct)
            self.structs[struct] = self._lay_out(struct)
        if self.structs[root].size > before.structs[root].size:
            raise UnsupportedError(f"cannot pack `{root.name}`: it would outgrow its place in the type that holds it")

    def _lay_out(self, struct: Type) -> _Extent:
        facts = {
            (old.member, old.kind): old.operands[0].number if old.operands else 0 for old in struct.annotations or []
        }
        is_kept = struct in self.shared
        end = 0
        alignment = self.least_alignment
        for index, member in enumerate(struct.members):
            extent = self._extent(member, index, facts, is_kept)
            if not is_kept:
                offset = _round_up(end, extent.alignment)
                if self.rule == "hlsl" and offset % _REGISTER + extent.size > _REGISTER:
                    offset = _round_up(offset, _REGISTER)
                facts[index, Decoration.OFFSET] = offset
            end = max(end, facts.get((index, Decoration.OFFSET), 0) + extent.size)
            alignment = max(alignment, extent.alignment)
        if end > 0xFFFFFFFF:
            raise UnsupportedError(f"cannot pack `{struct.name}`: its {end} bytes do not fit a 32-bit offset")
        if not is_kept:
            self._store(struct, facts)
        return _Extent(_round_up(end, alignment), alignment)

    def _store(self, struct: Type, facts: dict[tuple[int, int], int]) -> None:
        annotations: list[Annotation] = []
        for old in struct.annotations or []:
            is_layout = old.kind == Decoration.OFFSET or old.kind == Decoration.MATRIX_STRIDE
            if is_layout and old.operands[0].number != facts[old.member, old.kind]:
                annotations.append(
                    Annotation(old.kind, [self.editor.module.literal(facts[old.member, old.kind])], old.member)
                )
            else:
                annotations.append(old)
        self.editor.set_decorations(struct, annotations)

    def _extent(self, member: Type, index: int, facts: dict[tuple[int, int], int], is_kept: bool) -> _Extent:
        levels: list[Type] = []
        while is_array(member):
            levels.append(member)
            member = member.element
        if member.opcode == Op.TYPE_STRUCT:
            extent = self.structs[member]
        elif member.opcode == Op.TYPE_MATRIX:
            is_row_major = (index, Decoration.ROW_MAJOR) in facts
            line = self._vector(member.scalar, member.count if is_row_major else member.element.count)
            stride = self._stride(line)
            if is_kept or any(level in self.shared for level in levels):
                stride = facts.get((index, Decoration.MATRIX_STRIDE), stride)
            facts[index, Decoration.MATRIX_STRIDE] = stride
            extent = self._repeat(line, stride, member.element.count if is_row_major else member.count)
        else:
            extent = self._vector(member.scalar, member.count)
        for level in reversed(levels):
            extent = self._repeat(extent, self._array_stride(level, extent), level.operands[-1].number)
        return extent

    def _array_stride(self, array: Type, element: _Extent) -> int:
        old = array.decoration(Decoration.ARRAY_STRIDE)
        if array in self.shared and old > 0:
            return old
        # One array type may serve both a row-major and a column-major member.
        stride = self.strides[array] = max(self._stride(element), self.strides.get(array, 1))
        if 0 <= old != stride:
            self.editor.decorate(array, Decoration.ARRAY_STRIDE, [stride])
        return stride

    def _vector(self, scalar: Type, count: int) -> _Extent:
        size = 8 if scalar.is_pointer else scalar.width // 8 or 4
        if count < 2 or self.rule in ("scalar", "hlsl"):
            return _Extent(size * max(count, 1), size)
        return _Extent(size * count, size * (4 if count == 3 else count))

    def _stride(self, element: _Extent) -> int:
        return _round_up(element.size, max(element.alignment, self.least_alignment))

    def _repeat(self, element: _Extent, stride: int, count: int) -> _Extent:
        # HLSL lets the next member use the padding after the last element.
        size = stride * (count - 1) + element.size if self.rule == "hlsl" and count else stride * count
        return _Extent(size, max(element.alignment, self.least_alignment))

"""Gives each element of an array or struct of descriptors a variable and a binding of its own."""

from __future__ import annotations

from pellucid.analysis.resources import bound_variables, innermost, is_resource_struct
from pellucid.editing.editor import Editor
from pellucid.editing.globals import add_global
from pellucid.editing.variables import retire
from pellucid.hints import Final
from pellucid.ir.nodes import Annotation, Instruction, Type
from pellucid.passes.interface.resources import pass_on_mentions, reduce_to_chains, refusal
from pellucid.spirv.enums import Decoration
from pellucid.spirv.opcodes import Op

_OF_MEMBERS_ONLY: Final = {Decoration.ROW_MAJOR, Decoration.COL_MAJOR, Decoration.MATRIX_STRIDE}


def split_descriptors(editor: Editor) -> None:
    """Splits arrays and structs of descriptors. Element i of an array at binding b goes to binding b + i.

    Elements that nothing uses get no variable, unless bindings are preserved. Runtime arrays stay.
    Requires: constant indices; any other is refused.
    Debug info: the aggregate stays listed, without memory.
    """
    _Splitter(editor, True, True).run()


def split_descriptor_arrays(editor: Editor) -> None:
    """`split_descriptors` for arrays alone."""
    _Splitter(editor, True, False).run()


def split_descriptor_structs(editor: Editor) -> None:
    """`split_descriptors` for structs, and the arrays that hold them."""
    _Splitter(editor, False, True).run()


class _Splitter:
    def __init__(self, editor: Editor, splits_arrays: bool, splits_structs: bool) -> None:
        self.editor = editor
        self.splits_arrays = splits_arrays
        self.splits_structs = splits_structs
        self.sizes: dict[Type, int] = {}  # How many bindings an array or struct takes.
        self.starts: dict[Type, list[int]] = {}  # How many of them come before each member of a struct.
        for declared in editor.module.globals:
            if isinstance(declared, Type):
                self._measure(declared)

    def _measure(self, declared: Type) -> None:
        if declared.opcode == Op.TYPE_ARRAY:
            # A length that is a specialization constant counts as its default.
            self.sizes[declared] = max(declared.operands[1].number, 1) * self.sizes.get(declared.element, 1)
        elif is_resource_struct(declared):
            starts = self.starts[declared] = [0]
            for member in declared.members:
                starts.append(starts[-1] + self.sizes.get(member, 1))
            self.sizes[declared] = starts[-1]

    def run(self) -> None:
        module = self.editor.module
        heirs: dict[Instruction, list[Instruction]] = {}
        for variable in bound_variables(module):
            if self._should_split(variable.type.element):
                leaves = heirs[variable] = []
                work = [variable]
                while work:
                    part = work.pop()
                    if self._should_split(part.type.element):
                        work.extend(reversed(self._split(part, variable)))
                    else:
                        leaves.append(part)
        pass_on_mentions(self.editor, heirs)

    def _should_split(self, pointee: Type) -> bool:
        if pointee.opcode == Op.TYPE_ARRAY and self.splits_arrays:
            return True
        return self.splits_structs and pointee.is_aggregate and is_resource_struct(innermost(pointee))

    def _split(self, variable: Instruction, origin: Instruction) -> list[Instruction]:
        editor = self.editor
        parts: dict[int, Instruction] = {}
        if editor.options.preserves_bindings:
            parts = {index: self._add_part(variable, index) for index in range(variable.type.element.count)}
        for chain in reduce_to_chains(editor, variable, "split", origin):
            index = chain.operands[1]
            if not index.is_constant:
                raise refusal("split", origin, "its index is not a constant", chain)
            part = parts.get(index.number)
            if part is None:
                part = parts[index.number] = self._add_part(variable, index.number)
            if len(chain.operands) > 2:
                editor.rewrite(chain, chain.opcode, [part, *chain.operands[2:]])
            else:
                if chain.type.storage == part.type.storage and chain.type.element is part.type.element:
                    part.type = chain.type  # A pointer type may be declared twice, and calls tell them apart.
                editor.replace(chain, part)
        retire(editor, variable)
        return [parts[index] for index in sorted(parts)]

    def _add_part(self, variable: Instruction, index: int) -> Instruction:
        editor = self.editor
        whole = variable.type.element
        part = add_global(editor, editor.module.pointer_type(variable.type.storage, whole.member(index)))
        editor.set_decorations(part, variable.annotations)
        if whole.opcode == Op.TYPE_ARRAY:
            skipped = index * self.sizes.get(whole.element, 1)
            suffix = f"[{index}]"
        else:
            skipped = self.starts[whole][index]
            suffix = f".{whole.member_names.get(index, index)}"
            for old in whole.annotations or []:
                if old.member == index and old.kind not in _OF_MEMBERS_ONLY and not part.has(old.kind):
                    opcode = Op.DECORATE_STRING if old.opcode == Op.MEMBER_DECORATE_STRING else Op.DECORATE
                    added = Annotation(old.kind, old.operands, -1, opcode)
                    editor.set_decorations(part, [*(part.annotations or []), added])
        binding = variable.decoration(Decoration.BINDING) + skipped
        if binding > 0xFFFFFFFF:
            raise refusal("split", variable, f"element {index} would need a binding that does not fit 32 bits")
        editor.decorate(part, Decoration.BINDING, [binding])
        if variable.name is not None:
            part.name = variable.name + suffix
        return part

"""The part of memory objects that says whether a pointer or an image leads to Volatile or Coherent memory."""

from __future__ import annotations

from pellucid.analysis.origins import Origins
from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction, Type
from pellucid.ir.pointers import is_access_chain, is_variable
from pellucid.spirv.enums import BuiltIn, Decoration, StorageClass
from pellucid.spirv.kinds import is_untyped_chain
from pellucid.spirv.opcodes import Op

COHERENT: Final = 1
VOLATILE: Final = 2
_ANY_STORAGE: Final = -2


class Qualifiers:
    """A value that may lead to several places has the qualifiers of all.

    One that cannot be followed has all that the module puts on any memory of its storage class.
    """

    def __init__(self, module: Module) -> None:
        self._module = module
        self._is_surveyed = False
        self._on_variables: dict[int, int] = {}  # By storage class.
        self._on_members: dict[int, int] = {}
        self._members: dict[tuple[Type, int], int] = {}
        self._found: dict[Instruction, int] = {}

    def forget_values(self) -> None:
        if self._found:
            self._found = {}

    def forget_module(self) -> None:
        self._is_surveyed = False

    def of(self, value: Instruction) -> int:
        """The qualifiers of an access through this pointer, or to this image."""
        if not self._is_surveyed:
            self._survey()
        if not self._on_variables and not self._on_members:
            return 0
        found = self._found.get(value)
        if found is None:
            found = self._found[value] = self._trace(value)
        return found

    def _trace(self, value: Instruction) -> int:
        storage = _storage_of(value.type)
        # A copy of a block in the invocation's own memory has the block's type, but is like any other local.
        heeds_members = storage != StorageClass.FUNCTION and storage != StorageClass.PRIVATE
        origins = Origins(value, True)
        found = _inside(value.type.element) if heeds_members else 0
        for step in origins.steps:
            found |= _declared_on(step) | (self._along(step) if heeds_members else 0)
        for end in origins.dead_ends:
            found |= self._on_variables.get(storage, 0) | self._on_variables.get(_storage_of(end.type), 0)
            # A block is no member of anything, so its own type tells all.
            if heeds_members and not end.type.element.has(Decoration.BLOCK):
                found |= self._on_members.get(storage, 0)
                found |= self._on_members.get(_ANY_STORAGE, 0) if end.type.is_pointer else 0
        return found

    def _along(self, chain: Instruction) -> int:
        if is_untyped_chain(chain.opcode):
            # The result does not say what it points to, so the members further down count too.
            return _inside(chain.operands[0].type)
        if not is_access_chain(chain) and chain.opcode != Op.PTR_ACCESS_CHAIN:
            return _inside(chain.operands[0].type.element) if chain.opcode == Op.RAW_ACCESS_CHAIN_NV else 0
        found = 0
        indexed = chain.operands[0].type.element
        for index in chain.operands[1 if is_access_chain(chain) else 2 :]:
            found |= self._members.get((indexed, index.number), 0)
            indexed = indexed.member(index.number)
        return found

    def _survey(self) -> None:
        self._is_surveyed = True
        self._on_variables = {}
        self._on_members = {}
        self._members = {}
        has_untyped = False
        for item in self._module.globals:
            if not isinstance(item, Type):
                if item.annotations is not None:
                    self._note_declaration(item)
            elif item.opcode == Op.TYPE_POINTER:
                _add(self._on_members, item.storage, _inside(item.element))
            elif item.opcode == Op.TYPE_STRUCT and _inside(item):
                for annotation in item.annotations or []:
                    key = (item, annotation.member)
                    self._members[key] = self._members.get(key, 0) | _qualifier(annotation.kind)
            else:
                has_untyped = has_untyped or item.is_pointer
        for qualifiers in self._members.values() if has_untyped else []:
            _add(self._on_members, _ANY_STORAGE, qualifiers)
        for function in self._module.functions:
            for parameter in function.parameters:
                self._note_declaration(parameter)
            local = function.blocks[0].first if function.blocks else None
            while local is not None and is_variable(local):
                self._note_declaration(local)
                local = local.next

    def _note_declaration(self, declared: Instruction) -> None:
        qualifiers = _declared_on(declared)
        if qualifiers:
            _add(self._on_variables, _storage_of(declared.type), qualifiers)
            _add(self._on_variables, declared.type.element.storage, qualifiers)


def _add(by_storage: dict[int, int], storage: int, qualifiers: int) -> None:
    if qualifiers:
        by_storage[storage] = by_storage.get(storage, 0) | qualifiers


def _storage_of(value_type: Type) -> int:
    return value_type.storage if value_type.is_pointer else StorageClass.UNIFORM_CONSTANT


def _qualifier(kind: int) -> int:
    return VOLATILE if kind == Decoration.VOLATILE else COHERENT if kind == Decoration.COHERENT else 0


def _declared_on(value: Instruction) -> int:
    if value.annotations is None:
        return 0
    # Demotion changes HelperInvocation, which only newer modules have to mark.
    found = VOLATILE if value.decoration(Decoration.BUILT_IN) == BuiltIn.HELPER_INVOCATION else 0
    for annotation in value.annotations:
        found |= _qualifier(annotation.kind)
    return found


def _inside(whole: Type) -> int:
    """Of any member, however deep."""
    volatile = VOLATILE if whole.has_member_with(Decoration.VOLATILE) else 0
    return volatile | (COHERENT if whole.has_member_with(Decoration.COHERENT) else 0)

"""Scalar replacement: a local struct or array becomes one variable for each member."""

from __future__ import annotations

from pellucid.analysis.merging import can_merge, is_variable_pointer
from pellucid.editing.editor import Editor
from pellucid.editing.variables import split_variable
from pellucid.errors import UsageError
from pellucid.hints import Final
from pellucid.ir.nodes import NO_TYPE, Function, Instruction, Type
from pellucid.ir.pointers import accesses_of, is_access_chain
from pellucid.passes.memory.locals import drop_copies, locals_of
from pellucid.spirv.enums import Decoration, StorageClass
from pellucid.spirv.kinds import is_pointer_cast
from pellucid.spirv.opcodes import Op

_MOST_MEMBERS: Final = 1 << 17
# Splitting repeats each whole load and store for every member.
_MOST_COPIED_ELEMENTS: Final = 256
_MOST_COPIED_SCALARS: Final = 1 << 15
# Which aggregates to split.
_WORTHWHILE: Final = 0
_ALL_THAT_STAY_VALID: Final = 1
_ALL: Final = 2


def expand_copies(editor: Editor, function: Function) -> None:
    """Turns each OpCopyMemory to or from a local aggregate into a load and a store, which can be split."""
    for variable in locals_of(function):
        for copy in accesses_of(variable) if variable.type.element.count else []:
            if copy.opcode == Op.COPY_MEMORY and len(copy.operands) == 2 and not copy.erased:
                target, source = copy.operands
                if source.type.opcode == Op.TYPE_POINTER and source.type.element is target.type.element:
                    value = editor.insert(copy, Op.LOAD, source.type.element, [source])
                    editor.insert(copy, Op.STORE, NO_TYPE, [target, value])
                    editor.discard(copy)


def split_aggregates(editor: Editor, function: Function) -> None:
    """Splits each aggregate whose members are accessed, always at constant indices.

    Debug info: the source variable is described member by member.
    """
    _split_all(editor, function, _MOST_MEMBERS, _WORTHWHILE)


def split_aggregates_up_to(editor: Editor, function: Function, limit: str) -> None:
    """Also splits aggregates that are only moved whole. `limit` bounds the members: 100 if empty, none if 0."""
    if limit and not (limit.isascii() and limit.isdigit()):
        raise UsageError(f"--scalar-replacement takes a number of members, not `{limit}`")
    _split_all(editor, function, min(int(limit or "100") or _MOST_MEMBERS, _MOST_MEMBERS), _ALL_THAT_STAY_VALID)


def split_to_legalize(editor: Editor, function: Function) -> None:
    """The pointers that this puts into composite instructions are the caller's to fold away."""
    _split_all(editor, function, _MOST_MEMBERS, _ALL)


def _split_all(editor: Editor, function: Function, limit: int, which: int) -> None:
    work = [variable for variable in locals_of(function) if variable.type.element.is_aggregate]
    declared = set(work)
    spare = _MOST_MEMBERS
    while work:
        variable = work.pop()
        count = variable.type.element.count
        # Members that no access pays for multiply with each level of nesting.
        unpaid = 0 if count <= _MOST_COPIED_ELEMENTS and variable in declared else max(count - variable.use_count, 0)
        if 0 < count <= limit and unpaid <= spare and _can_split(editor, variable, which):
            spare -= unpaid
            members = _Split(editor, function, variable).run()
            work.extend([member for member in members if member.type.element.is_aggregate])


def _can_split(editor: Editor, variable: Instruction, which: int) -> bool:
    drop_copies(editor, variable)
    aggregate = variable.type.element
    if variable.has(Decoration.VOLATILE) or variable.has(Decoration.ALIGNMENT):
        return False
    if len(variable.operands) > 1 and editor.module.constant_member(variable.operands[1], 0) is None:
        return False
    is_moved_whole = is_indexed = False
    for user in variable.users():
        if is_access_chain(user) and len(user.operands) > 1:
            index = user.operands[1]
            if index.opcode != Op.CONSTANT or index.number >= aggregate.count or _leaves_its_member(user):
                return False
            is_indexed = True
        elif user.opcode == Op.LOAD or (user.opcode == Op.STORE and user.operands[1].type is aggregate):
            if editor.memory.is_volatile(user):
                return False
            is_moved_whole = True
        else:
            return False
    if is_moved_whole and (_scalars_in(aggregate) > _MOST_COPIED_SCALARS or _is_long_array(aggregate)):
        return False
    if which == _ALL:
        return True
    module = editor.module
    if is_moved_whole and any(is_variable_pointer(module, part) for part in aggregate.members or [aggregate.element]):
        return False
    # An aggregate that holds resources has to go before the module is legal.
    return is_indexed or which == _ALL_THAT_STAY_VALID or not can_merge(module, aggregate)


def _leaves_its_member(pointer: Instruction) -> bool:
    """Pointer arithmetic and casts can reach the neighbours of the member that a chain names."""
    return any(
        user.opcode == Op.PTR_ACCESS_CHAIN
        or user.opcode == Op.IN_BOUNDS_PTR_ACCESS_CHAIN
        or is_pointer_cast(user.opcode)
        for user in pointer.users()
    )


def _is_long_array(aggregate: Type) -> bool:
    return aggregate.opcode == Op.TYPE_ARRAY and aggregate.count > _MOST_COPIED_ELEMENTS


def _scalars_in(aggregate: Type) -> int:
    """Counts no further than the limit that it is compared with."""
    total = 0
    types = [aggregate]
    counts = [1]
    while types and total <= _MOST_COPIED_SCALARS:
        member = types.pop()
        count = counts.pop()
        if member.opcode == Op.TYPE_ARRAY and member.count > 0:
            types.append(member.element)
            counts.append(count * member.count)
        else:
            total += count
            types.extend(member.members)
            counts.extend([count] * len(member.members))
    return total


class _Split:
    def __init__(self, editor: Editor, function: Function, variable: Instruction) -> None:
        self.editor = editor
        self.function = function
        self.variable = variable
        self.aggregate = variable.type.element
        self.members: dict[int, Instruction] = {}
        self.relaxed = {
            note.member for note in self.aggregate.annotations or [] if note.kind == Decoration.RELAXED_PRECISION
        }

    def run(self) -> list[Instruction]:
        editor = self.editor
        variable = self.variable
        users = list(variable.users())
        # Loads first: a store of the result can then take the members directly.
        for user in users:
            if user.opcode == Op.LOAD:
                self._split_load(user)
        for user in users:
            if user.opcode == Op.STORE:
                self._split_store(user)
            elif is_access_chain(user):
                self._shorten(user)
        if len(variable.operands) > 1 and self.aggregate.count <= _MOST_COPIED_ELEMENTS:
            for index in range(self.aggregate.count):
                self._member(index)
        unused = editor.module.undefined(variable.type)
        split_variable(editor, variable, [self.members.get(index, unused) for index in range(self.aggregate.count)])
        return list(self.members.values())

    def _member(self, index: int) -> Instruction:
        member = self.members.get(index)
        if member is None:
            editor = self.editor
            variable = self.variable
            initial = editor.module.constant_member(variable.operands[1], index) if len(variable.operands) > 1 else None
            if initial is not None and initial.opcode == Op.UNDEF:
                initial = None
            member = self.members[index] = editor.add_local(self.function, self.aggregate.member(index), initial)
            if index in self.relaxed or variable.has(Decoration.RELAXED_PRECISION):
                editor.decorate(member, Decoration.RELAXED_PRECISION)
            if member.type.element.is_pointer or member.type.element.element.is_pointer:
                self._mark_aliasing(member)
        return member

    def _mark_aliasing(self, member: Instruction) -> None:
        """A variable that holds buffer addresses must say whether they alias."""
        held = member.type.element if member.type.element.is_pointer else member.type.element.element
        if held.storage == StorageClass.PHYSICAL_STORAGE_BUFFER:
            is_restricted = self.variable.has(Decoration.RESTRICT_POINTER)
            self.editor.decorate(member, Decoration.RESTRICT_POINTER if is_restricted else Decoration.ALIASED_POINTER)

    def _split_load(self, load: Instruction) -> None:
        editor = self.editor
        if load.use_count == 0 and self.aggregate.count > _MOST_COPIED_ELEMENTS:
            editor.discard(load)  # Each call that takes it in place leaves one.
            return
        parts = [
            editor.insert(load, Op.LOAD, self.aggregate.member(index), [self._member(index)])
            for index in range(self.aggregate.count)
        ]
        editor.rewrite(load, Op.COMPOSITE_CONSTRUCT, parts)

    def _split_store(self, store: Instruction) -> None:
        editor = self.editor
        value = store.operands[1]
        parts = [member_of(editor, store, value, index) for index in range(self.aggregate.count)]
        for index, part in enumerate(parts):
            editor.insert(store, Op.STORE, NO_TYPE, [self._member(index), part])
        editor.discard(store)

    def _shorten(self, chain: Instruction) -> None:
        member = self._member(chain.operands[1].number)
        if len(chain.operands) == 2 and (chain.type is member.type or not _is_passed_on(chain)):
            self.editor.replace(chain, member)
        else:
            self.editor.rewrite(chain, chain.opcode, [member, *chain.operands[2:]])


def _is_passed_on(pointer: Instruction) -> bool:
    """Only then does it matter which of two equal pointer types it has."""
    return any(
        user.opcode != Op.LOAD and user.opcode != Op.STORE and not is_access_chain(user) for user in pointer.users()
    )


def member_of(editor: Editor, anchor: Instruction, composite: Instruction, index: int) -> Instruction:
    """A member of a value, extracted before `anchor` unless it is at hand."""
    if composite.opcode == Op.COMPOSITE_CONSTRUCT and len(composite.operands) == composite.type.count:
        return composite.operands[index]
    member = editor.module.constant_member(composite, index)
    if member is None:
        operands = [composite, editor.module.literal(index)]
        member = editor.insert(anchor, Op.COMPOSITE_EXTRACT, composite.type.member(index), operands)
    return member

"""Edits that give memory or a composite another shape, or move its stores, and keep what a debugger shows true."""

from __future__ import annotations

from pellucid.analysis.calls import passed_for
from pellucid.analysis.flow import instructions_of
from pellucid.analysis.motion import Sure
from pellucid.editing.editor import Editor
from pellucid.editing.records import forget_assignments, forget_line
from pellucid.hints import Final
from pellucid.ir.debug import (
    WHOLE,
    Line,
    Record,
    Scope,
    Variable,
    append_record,
    current,
    prepend_record,
    records_before,
)
from pellucid.ir.nodes import NO_TYPE, Block, Function, Instruction, Pseudo
from pellucid.ir.pointers import accesses_of, root_of
from pellucid.spirv.enums import StorageClass
from pellucid.spirv.opcodes import Op

_LONGEST_STATEMENT: Final = 64  # In instructions.
_FREE_RECORDS: Final = 64
_CODE_FOR_EACH_RECORD: Final = 8


class Declarations:
    """The records that say which source variables live in each local or parameter of one function."""

    def __init__(self, editor: Editor, function: Function) -> None:
        self._function = function
        self._found: dict[Instruction, list[Record]] | None = None if editor.module.debug.has_variables else {}
        self._counts: dict[Variable | None, int] = {}

    def _on(self, memory: Instruction) -> list[Record]:
        if self._found is None:
            self._found = {}
            for instruction in instructions_of(self._function):
                for record in records_before(instruction) if instruction.last_record is not None else []:
                    self._counts[record.variable] = self._counts.get(record.variable, 0) + 1
                    if record.is_memory and record.variable is not None and record.value is not None:
                        self._found.setdefault(current(record.value), []).append(record)
        return self._found.get(memory, [])

    def hide_during(self, call: Instruction, memory: Instruction) -> None:
        """For a call that now changes `memory` bit by bit, where the source assigns it once the call is over."""
        assert call.next is not None
        for declaration in self._on(memory):
            hidden = Record(declaration.variable, None, declaration.path, None)
            hidden.is_for_call = True
            append_record(call, hidden)
            again = Record(declaration.variable, None, declaration.path, memory)
            again.is_memory = True
            prepend_record(call.next, again)

    def mirror(self, store: Instruction, original: Instruction) -> None:
        """For the only store to a copy that is about to go. Its variables show `original` while that is unchanged."""
        copy = store.operands[0]
        # The records of stores that went earlier reach a variable only through its declaration.
        for declaration in [] if copy.misses_stores else self._on(copy):
            if self._counts[declaration.variable] == 1:
                record = Record(declaration.variable, None, declaration.path, store.operands[1])
                # A store that is gone may lie between the load and here, and would show.
                record.mirror = None if root_of(original).misses_stores else original
                record.line = store.line
                record.scope = store.scope
                append_record(store, record)
                declaration.variable = None


class CallFrames:
    """The declarations of all functions. Each caller on the stack shows the memory that it has passed down."""

    def __init__(self, editor: Editor) -> None:
        self._editor = editor
        self._declared: dict[Function, Declarations] = {}
        self._hidden: set[tuple[Instruction, Instruction]] = set()
        self._followed: set[Instruction] = set()

    def hide_during(self, call: Instruction, memory: Instruction) -> None:
        """As `Declarations.hide_during`. A parameter's memory is also hidden during each call that passes it."""
        work = [(call, memory)] if self._editor.module.debug.has_variables else []
        for site, root in work:
            function = site.parent.function
            if (site, root) in self._hidden:
                continue
            self._hidden.add((site, root))
            if function not in self._declared:
                self._declared[function] = Declarations(self._editor, function)
            self._declared[function].hide_during(site, root)
            if root.opcode == Op.FUNCTION_PARAMETER and root not in self._followed:
                self._followed.add(root)
                work.extend(passed_for(root, function))


def supersede(editor: Editor, old: Instruction, new: Instruction) -> None:
    """Erases a variable, parameter or global in favour of one that is laid out differently.

    Its uses, name, decorations and place in interfaces follow. Whatever records say of it becomes unavailable.
    """
    new.name = old.name
    new.annotations = old.annotations
    new.pinned = old.pinned
    new.id = old.id
    editor.replace_uses(old, new)
    if old.block is None and old.opcode != Op.FUNCTION_PARAMETER:
        for entry in editor.module.entry_points:
            entry.interface = [new if listed is old else listed for listed in entry.interface]
    retire(editor, old)


def retire(editor: Editor, old: Instruction) -> None:
    """Erases memory whose contents live on in a shape that debug info cannot describe."""
    old.replacement = Instruction(Op.UNDEF, old.type, [])
    old.replacement.erased = True
    editor.discard(old)


def split_variable(editor: Editor, variable: Instruction, members: list[Instruction]) -> None:
    """Erases a variable whose members have become these variables. What was declared on it follows."""
    split = Instruction(Pseudo.SPLIT, variable.type, members)
    split.erased = True
    variable.replacement = split
    for member in members:
        member.misses_stores = member.misses_stores or variable.misses_stores
    editor.discard(variable)


def replace_phi(editor: Editor, phi: Instruction, opcode: int, operands: list[Instruction]) -> Instruction:
    """Computes what a phi yields with an instruction at the start of its block, which has no line."""
    made = editor.derive(editor.insert_at_start(phi.parent, opcode, phi.type, operands), [phi])
    editor.replace(phi, made)
    return made


def replace_by_members(editor: Editor, composite: Instruction, members: dict[int, Instruction]) -> None:
    """Erases an unused composite, of which these members are still computed."""
    whole = composite.type
    if 0 < whole.count <= max(len(members), 256):
        parts = [members.get(index) or editor.module.undefined(whole.member(index)) for index in range(whole.count)]
        composite.replacement = Instruction(Op.COMPOSITE_CONSTRUCT, whole, parts)
        composite.replacement.erased = True
    editor.discard(composite)


def localize(editor: Editor, variable: Instruction, function: Function, frames: list[Scope]) -> Instruction:
    """Turns a global into a local of the one function that uses it. It shows in `frames`, and in those that use it.

    The caller gives the pointers made from it their new storage class.
    """
    local = editor.add_local(
        function, variable.type.element, variable.operands[1] if len(variable.operands) > 1 else None
    )
    local.annotations = variable.annotations
    local.id = variable.id
    local.misses_stores = variable.misses_stores
    debug = editor.module.debug
    declarations = debug.described_globals.get(variable)
    if declarations:
        anchor = function.blocks[0].body_start
        for scope in frames or _frames_of(editor, accesses_of(variable), function):
            for declaration in declarations:
                record = Record(Variable(declaration, scope), None, WHOLE, local)
                record.is_memory = True
                append_record(anchor, record)
    editor.replace(variable, local)
    return local


def frames_for_globals(editor: Editor, function: Function) -> list[Scope]:
    """All the inlined calls of a function, if a record for each global in each of them is not out of proportion."""
    described = editor.module.debug.described_globals
    count = len([variable for variable in described if variable.type.storage == StorageClass.PRIVATE])
    code = instructions_of(function) if count else []
    frames = _frames_of(editor, code, function)
    return frames if 0 < count * len(frames) <= _FREE_RECORDS + len(code) // _CODE_FOR_EACH_RECORD else []


def _frames_of(editor: Editor, code: list[Instruction], function: Function) -> list[Scope]:
    debug = editor.module.debug
    frames: dict[Scope, None] = {}
    if function.debug_function is not None:
        frames[debug.scope_for(function.debug_function, None)] = None
    for user in code:
        scope = user.scope
        while scope is not None:
            outermost = debug.functions_of_scopes.get(scope.lexical)
            if outermost is not None:
                frame = debug.scope_for(outermost, scope.site)
                if frame in frames:
                    break
                frames[frame] = None
            scope = None if scope.site is None else scope.site.scope
    # DXC gives its wrapper the entry point's own description. Two frames of one function cannot both be kept true.
    inlined = {frame.lexical for frame in frames if frame.site is not None}
    return [frame for frame in frames if frame.site is not None or frame.lexical not in inlined]


def forget_order(editor: Editor, blocks: list[Block], anchor: Instruction) -> None:
    """As `forget_assignments`, for blocks whose stores stay but run in another order.

    The memory that they write is cut off from its source variable, so that promoting it later shows nothing.
    """
    forget_assignments(editor, blocks, anchor)
    written = [
        root_of(instruction.operands[0])
        for block in blocks
        for instruction in block.instructions()
        if instruction.opcode == Op.STORE or instruction.opcode == Op.COPY_MEMORY
    ]
    function = anchor.parent.function
    for root in written:
        if root.erased:
            continue
        if root.opcode == Op.FUNCTION_PARAMETER:
            twin = editor.module.make(root.opcode, root.type, [])
            function.parameters = [twin if each is root else each for each in function.parameters]
            supersede(editor, root, twin)
        elif root.opcode == Op.VARIABLE and root.block is not None:
            supersede(editor, root, editor.place(root.parent, root, root.opcode, root.type, list(root.operands)))
        else:
            editor.module.debug.described_globals.pop(root, None)


def fold_store_into(editor: Editor, store: Instruction, later: Instruction) -> None:
    """Erases a store that a later one of its block makes needless. Memory stays true if no stop lies between."""
    step: Instruction | None = store
    for _ in range(_LONGEST_STATEMENT):
        if step is None or step.scope is not store.scope or not _on_one_line(step.line, store.line):
            break
        if step is later:
            editor.discard(store)
            return
        step = step.next
        if step is not None and step.last_record is not None:
            break
    editor.erase(store)


def fold_store_into_call(editor: Editor, call: Instruction, store: Instruction) -> None:
    """Removes a store that an earlier call of its block now does. Other lines between them would show it early."""
    step = call
    while step is not store and step.next is not None:
        step = step.next
        if not _on_one_line(step.line, store.line):
            step.line = None
        for record in records_before(step):
            if not _on_one_line(record.line, store.line):
                record.line = None
    editor.discard(store)


def sink_stores(editor: Editor, stores: list[Instruction], merge: Block, value: Instruction) -> None:
    """Replaces the stores that end each predecessor of `merge` with one of `value` at its start."""
    pointer = stores[0].operands[0]
    for store in stores:
        assert editor.motion.allows(store, Sure.RUNS | Sure.MEMORY, merge), "a store may not run there"
        following = store.parent.terminator
        # No stop may lie between the old place and the new, or it would show the memory without the store.
        if following.last_record is not None:
            editor.record_store(store, pointer, store.operands[1])
        forget_line(editor, following)
        editor.discard(store)
    editor.insert_at_start(merge, Op.STORE, NO_TYPE, [pointer, value])


def _on_one_line(first: Line | None, second: Line | None) -> bool:
    return (0 if first is None else first.number) == (0 if second is None else second.number)

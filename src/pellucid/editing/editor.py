"""The verbs that change instructions. They keep uses, decorations, locations and records right."""

from __future__ import annotations

from pellucid.analysis.calls import passed_for
from pellucid.analysis.decorations import (
    are_decorated_alike,
    computes_as_usual,
    inherited,
    mean_the_same,
    without_claims,
)
from pellucid.analysis.float_modes import FloatModes
from pellucid.analysis.folding import Folder
from pellucid.analysis.known_bits import KnownBits
from pellucid.analysis.memory import Memory
from pellucid.analysis.motion import Motion, Sure
from pellucid.editing.links import discard_contents, unlink
from pellucid.hints import Final
from pellucid.ir.debug import WHOLE, Line, Record, append_record, pass_records, prepend_record
from pellucid.ir.module import Module
from pellucid.ir.nodes import (
    NO_TYPE,
    Annotation,
    Block,
    Function,
    Instruction,
    Pseudo,
    Type,
    add_use,
    drop_use,
    link_before,
)
from pellucid.ir.options import Options
from pellucid.ir.pointers import root_of
from pellucid.spirv.enums import Decoration, StorageClass
from pellucid.spirv.kinds import is_number_conversion, only_moves_data
from pellucid.spirv.opcodes import Op

_FEW_OPERANDS: Final = 16
_FEW_BLOCKS: Final = 8


class Remark:
    """Something that a pass did, or did not do and why."""

    def __init__(self, pass_name: str, line: Line | None, text: str, missed: bool) -> None:
        self.pass_name = pass_name
        self.line = line
        self.text = text
        self.missed = missed


def _line_for_remark(at: Instruction) -> Line | None:
    """Slang gives the head of a loop no line. The branch that tests its condition, a few blocks on, has one."""
    block, line = at.block, at.line
    if line is not None or block is None or at.next is not None:
        return line
    for _ in range(_FEW_BLOCKS):
        if len(block.successors) != 1:
            break
        block = block.successors[0]
        line = block.terminator.line or line
    return line


class Editor:
    def __init__(self, module: Module, options: Options) -> None:
        self.module = module
        self.options = options
        # The owners of the facts about a GPU. Passes ask them, and so do the checks below.
        self.memory = Memory(module)
        self.floats = FloatModes(module, options)
        self.known = KnownBits(module)
        self.motion = Motion(self.memory, self.known)
        self.folder = Folder(module, self.floats)
        self.changes = 0  # Grows with every edit.
        self.finished: dict[tuple[str, Function], int] = {}  # The count at which a pass had nothing more to do there.
        self.loop_growth = 0  # The instructions that loop passes have added.
        self.pass_name = ""
        self.wants_remarks = False  # Test this before composing a remark.
        self.remarks: list[Remark] = []
        self._last_found: dict[Instruction, int] = {}  # In each wide list of operands.
        self.warnings: list[str] = []  # Unlike remarks, these are always printed.

    def remark(self, at: Instruction | None, text: str, missed: bool = False) -> None:
        if self.wants_remarks:
            self.remarks.append(Remark(self.pass_name, None if at is None else _line_for_remark(at), text, missed))

    def module_changed(self) -> None:
        """Follows each edit outside the functions."""
        self.memory.forget_module()
        self.floats.forget_module()
        self.known.forget_module()
        self.changes += 1

    def forget_facts(self) -> None:
        """Comes before each pass. What was learned about code is safe to keep only for the length of one."""
        self.memory.forget_objects()
        self.motion.forget_blocks()

    def place(
        self, block: Block, anchor: Instruction | None, opcode: int, result_type: Type, operands: list[Instruction]
    ) -> Instruction:
        """A new instruction without a line, before `anchor` or last in the block."""
        instruction = self.module.make(opcode, result_type, operands)
        for operand in operands:
            _use(operand, instruction)
        link_before(block, anchor, instruction)
        self.changes += 1
        return instruction

    def insert(self, anchor: Instruction, opcode: int, result_type: Type, operands: list[Instruction]) -> Instruction:
        """A new instruction just before `anchor`, as part of the same source statement."""
        instruction = self.place(anchor.parent, anchor, opcode, result_type, operands)
        instruction.line = None if anchor.opcode == Op.BRANCH else anchor.line  # Not every debugger stops there.
        instruction.scope = anchor.scope
        instruction.last_record = anchor.last_record
        anchor.last_record = None
        return instruction

    def insert_after(
        self, anchor: Instruction, opcode: int, result_type: Type, operands: list[Instruction]
    ) -> Instruction:
        """A new instruction after `anchor`, and after any phis and variables, in the same source statement."""
        if anchor.opcode == Op.PHI or anchor.opcode == Op.VARIABLE:
            return self.insert_at_start(anchor.parent, opcode, result_type, operands)
        instruction = self.place(anchor.parent, anchor.next, opcode, result_type, operands)
        instruction.line = anchor.line
        instruction.scope = anchor.scope
        return instruction

    def insert_at_start(self, block: Block, opcode: int, result_type: Type, operands: list[Instruction]) -> Instruction:
        """A new instruction after the block's phis and variables. It has no line."""
        return self.place(block, block.body_start, opcode, result_type, operands)

    def insert_at_end(self, block: Block, opcode: int, result_type: Type, operands: list[Instruction]) -> Instruction:
        """A new instruction before the block's terminator. It has no line."""
        return self.place(block, block.terminator, opcode, result_type, operands)

    def add_phi(self, block: Block, result_type: Type, operands: list[Instruction]) -> Instruction:
        """`operands` runs parallel to the block's predecessors."""
        return self.place(block, block.first, Op.PHI, result_type, operands)

    def add_local(self, function: Function, value_type: Type, initializer: Instruction | None = None) -> Instruction:
        entry = function.blocks[0]
        operands = [self.module.literal(StorageClass.FUNCTION)]
        if initializer is not None:
            operands.append(initializer)
        pointer_type = self.module.pointer_type(StorageClass.FUNCTION, value_type)
        return self.place(entry, entry.first, Op.VARIABLE, pointer_type, operands)

    def derive(self, heir: Instruction, sources: list[Instruction]) -> Instruction:
        """Says which instructions `heir` stands for, and gives it the decorations that follow. Returns it."""
        heir.annotations = inherited(heir, sources)
        return heir

    def set_decorations(self, target: Instruction, annotations: list[Annotation] | None) -> None:
        """For a type or a variable, whose decorations are its layout and its binding. Code uses `derive`."""
        assert target.block is None or target.opcode == Op.VARIABLE, "an instruction inherits its decorations"
        target.annotations = annotations or None
        self.module_changed()

    def decorate(self, target: Instruction, kind: int, literals: list[int] | None = None, member: int = -1) -> None:
        """Adds a decoration, in place of any of the same kind."""
        self.undecorate(target, kind, member)
        annotation = Annotation(kind, [self.module.literal(word) for word in literals or []], member)
        target.annotations = [*(target.annotations or []), annotation]
        self._redecorated(target)

    def undecorate(self, target: Instruction, kind: int, member: int = -1) -> None:
        if target.annotations is not None and target.annotation(kind, member) is not None:
            # Copies of an instruction share the list, so it is never changed in place.
            target.annotations = [old for old in target.annotations if old.kind != kind or old.member != member] or None
            self._redecorated(target)

    def _redecorated(self, target: Instruction) -> None:
        if target.block is None and target.opcode != Op.FUNCTION_PARAMETER:
            self.module_changed()
        else:
            self.changes += 1

    def set_operand(self, instruction: Instruction, index: int, value: Instruction) -> None:
        """The instruction must still yield what the source says it does; if not, call `disown` first."""
        old = instruction.operands[index]
        if old is not value:
            drop_use(old)
            instruction.operands[index] = value
            _use(value, instruction)
            self.changes += 1

    def rewrite(self, instruction: Instruction, opcode: int, operands: list[Instruction]) -> None:
        """Computes the same value, or has the same effect, another way. It inherits from the operands it takes over."""
        earlier = instruction.operands
        is_decorated = instruction.annotations is not None
        for operand in earlier:
            drop_use(operand)
            is_decorated = is_decorated or (operand.annotations is not None and operand.block is not None)
        if is_decorated and instruction.block is not None and instruction.type is not NO_TYPE:
            _inherit_in_place(instruction, opcode, operands)
        instruction.opcode = opcode
        instruction.operands = operands
        for operand in operands:
            _use(operand, instruction)
        self.changes += 1

    def retype(self, pointer: Instruction, pointer_type: Type) -> None:
        """For a pointer whose variable has moved to another storage class."""
        pointer.type = pointer_type
        self.memory.forget_objects()
        self.changes += 1

    def replace_uses(self, old: Instruction, new: Instruction) -> None:
        """Makes the users of `old`, other than `new` itself, use `new`. Records go on naming `old`."""
        if old.use_count == 0 or old is new:
            return
        users = old.user_log
        old.use_count = 0
        for user in users:
            if not user.erased and user is not new:
                # The log has an entry for each use, so each entry needs to find only one.
                index = self._find_operand(user, old)
                if index >= 0:
                    user.operands[index] = new
                    _use(new, user)
        if new.block is not None:
            for operand in new.operands:
                if operand is old:
                    add_use(old, new)
        self.changes += 1

    def _find_operand(self, user: Instruction, value: Instruction) -> int:
        """A position of `value`, or -1. It looks outwards from the last find, as wide operand lists change in order."""
        operands = user.operands
        count = len(operands)
        above = min(self._last_found.get(user, 0), count) if count > _FEW_OPERANDS else 0
        below = above - 1
        found = -1
        while found < 0 and (above < count or below >= 0):
            if above < count and operands[above] is value:
                found = above
            elif below >= 0 and operands[below] is value:
                found = below
            above += 1
            below -= 1
        if count > _FEW_OPERANDS and found >= 0:
            self._last_found[user] = found
        return found

    def replace(self, old: Instruction, new: Instruction) -> None:
        """Erases `old` in favour of an equal value. Its uses, records, name and demands follow."""
        self.replace_uses(old, new)
        if old.use_count > 0 and new.opcode == Op.PHI:
            for index, operand in enumerate(new.operands):
                if operand is old:
                    self.set_operand(new, index, new)
        old.replacement = new
        if old.misses_stores:
            root_of(new).misses_stores = True
        if new.block is not None or new.opcode == Op.FUNCTION_PARAMETER:
            if old.name is not None and new.name is None:
                new.name = old.name
            if old.annotations is not new.annotations:
                self._stand_in(new, old)
        self.discard(old)

    def _stand_in(self, new: Instruction, old: Instruction) -> None:
        if new.opcode == Op.VARIABLE or are_decorated_alike(old, new):
            return
        if new.opcode == old.opcode and new.operands == old.operands and new.block is not None:
            assert mean_the_same(old, new), "two instructions that compute differently were merged"
            self.derive(new, [new, old])
        elif old.has(Decoration.NON_UNIFORM) and not new.has(Decoration.NON_UNIFORM):
            self.decorate(new, Decoration.NON_UNIFORM)

    def disown(self, instruction: Instruction, kept_lanes: int = 0) -> Instruction:
        """Swaps in a twin that no record names, so that the caller may change the value that it yields.

        `kept_lanes` has a bit for each component of a vector that will not change, and so can still be shown.
        """
        twin = self.place(
            instruction.parent, instruction, instruction.opcode, instruction.type, list(instruction.operands)
        )
        twin.line = instruction.line
        twin.scope = instruction.scope
        twin.name = instruction.name
        twin.id = instruction.id
        self.derive(twin, [instruction])
        pass_records(instruction, twin)
        self.discard(instruction)
        self.replace_uses(instruction, twin)
        for index, operand in enumerate(twin.operands):
            if operand is instruction:
                self.set_operand(twin, index, twin)
        if kept_lanes and twin.type.is_vector:
            lanes = [
                self.module.literal(lane if kept_lanes >> lane & 1 else 0xFFFFFFFF) for lane in range(twin.type.count)
            ]
            instruction.replacement = Instruction(Op.VECTOR_SHUFFLE, twin.type, [twin, twin, *lanes])
            instruction.replacement.erased = True
        return twin

    def erase(self, instruction: Instruction) -> None:
        """Removes an instruction, a global variable or a function. The caller sees to its users.

        A store leaves a record behind, and its variable no longer counts as holding the source's value.
        """
        opcode = instruction.opcode
        if opcode == Op.STORE:
            self.record_store(instruction, instruction.operands[0], instruction.operands[1])
        elif opcode == Op.COPY_MEMORY:
            self.record_store(instruction, instruction.operands[0], None)
        elif opcode == Op.VARIABLE and instruction.block is not None and len(instruction.operands) > 1:
            self.record_before(instruction.block.body_start, instruction, instruction.operands[1])
        self.discard(instruction)

    def discard(self, instruction: Instruction) -> None:
        """Removes an instruction whose effect, if it has one, is had anyway or can never happen."""
        instruction.erased = True
        self.changes += 1
        block = instruction.block
        if block is not None:
            for operand in instruction.operands:
                drop_use(operand)
            unlink(block, instruction)
        elif isinstance(instruction, Function):
            for member in instruction.blocks:
                discard_contents(member)
            instruction.blocks = []

    def move(
        self, instruction: Instruction, anchor: Instruction, sure: int = Sure.NOTHING, witness: Block | None = None
    ) -> None:
        """Puts an instruction before `anchor`. It may now run at other times, so it loses its line and claims.

        `sure` and `witness` are what the pass told `motion.allows`.
        """
        assert self.motion.allows(instruction, sure, witness or anchor.parent), "an instruction may not run there"
        unlink(instruction.parent, instruction)
        link_before(anchor.parent, anchor, instruction)
        instruction.line = instruction.scope = None
        if instruction.annotations is not None:
            instruction.annotations = without_claims(instruction.annotations)
        self.changes += 1

    def record_store(self, store: Instruction, pointer: Instruction, value: Instruction | None) -> None:
        """Notes that the source assigns `value` to this memory here, though the code will not."""
        _note_missed_store(root_of(pointer), store.parent.function)
        storage = pointer.type.storage
        if self.module.debug.has_variables and (storage == StorageClass.FUNCTION or storage == StorageClass.PRIVATE):
            record = Record(None, pointer, WHOLE, value)
            record.line = store.line
            record.scope = store.scope
            if value is not None and self.options.keeps_values and value.tracks_uses:
                self.insert(store, Pseudo.KEEP, NO_TYPE, [value])
            append_record(store, record)

    def record_before(self, anchor: Instruction, variable: Instruction, value: Instruction) -> None:
        """Notes that a variable which leaves memory has `value` from `anchor` on."""
        if self.module.debug.has_variables:
            prepend_record(anchor, Record(None, variable, WHOLE, value))
            if self.options.keeps_values and value.tracks_uses:
                self.place(anchor.parent, anchor, Pseudo.KEEP, NO_TYPE, [value])


def _note_missed_store(memory: Instruction, function: Function) -> None:
    """A caller's frame shows the memory that it passes, all through the call."""
    work = [(memory, function)]
    while work:
        root, owner = work.pop()
        if root.opcode == Op.FUNCTION_PARAMETER and not root.misses_stores and root in owner.parameters:
            work.extend([(passed, call.parent.function) for call, passed in passed_for(root, owner)])
        root.misses_stores = True


def _use(value: Instruction, user: Instruction) -> None:
    assert not value.erased, "an erased instruction was used as an operand"
    add_use(value, user)


def _inherit_in_place(instruction: Instruction, opcode: int, operands: list[Instruction]) -> None:
    """An operand that goes, and that computed something, is now part of the instruction."""
    is_same = opcode == instruction.opcode
    assert is_same or computes_as_usual(instruction) or not is_number_conversion(instruction.opcode), "a mode was lost"
    sources = [instruction]
    absorbs = not only_moves_data(opcode) and opcode != Op.FUNCTION_CALL  # An argument that goes was never used.
    for operand in instruction.operands if absorbs else []:
        is_base = operand.type.is_pointer and instruction.type.is_pointer
        if operand.block is not None and (is_base or not only_moves_data(operand.opcode)) and operand not in operands:
            sources.append(operand)
    if len(sources) > 1 or not is_same:
        instruction.annotations = inherited(Instruction(opcode, instruction.type, operands), sources)

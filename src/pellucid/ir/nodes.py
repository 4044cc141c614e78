"""The things that a module is made of. Anyone may read their fields; only the editor changes code."""

from __future__ import annotations

from pellucid.hints import TYPE_CHECKING, Final
from pellucid.spirv.kinds import is_scalar_constant, is_scalar_type
from pellucid.spirv.opcodes import Op

if TYPE_CHECKING:
    from pellucid.ir.debug import Line, Record, Scope


class Pseudo:
    """Opcodes that exist only in the IR."""

    LITERAL: Final = 0x20000  # A literal word, in `number`.
    TEXT: Final = 0x20001  # A literal string, in `name`.
    NO_TYPE: Final = 0x20002
    KEEP: Final = 0x20003  # Holds its line and its operands for the debugger; only -Og makes it.
    SPLIT: Final = 0x20004  # What a split variable became: its operands are its members' variables.
    BINDING: Final = 0x20005  # And the few after it: `debuginfo.slots`.


_NOBODY: Final[list[Instruction]] = []


class Instruction:
    """A value, a statement, a global or a literal.

    `operands` follows the specification's order, without the result type and result. Literals are
    operands too. Labels are not: see `Block.successors` and `Block.predecessors`.
    """

    def __init__(self, opcode: int, result_type: Type, operands: list[Instruction]) -> None:
        self.opcode = opcode
        self.type = result_type
        self.operands = operands
        # The bits of a literal or a scalar constant, unsigned. True is 1.
        self.number = 0
        # Known at compile time, undefined values included. Specialization constants are not.
        self.is_constant = False
        self.name: str | None = None
        self.annotations: list[Annotation] | None = None

        self.block: Block | None = None  # None for globals and parameters.
        self.previous: Instruction | None = None
        self.next: Instruction | None = None
        self.erased = False
        # A type or constant that is written even if nothing refers to it.
        self.pinned = False

        # Uses inside functions. Constants, types and literals do not track theirs.
        self.tracks_uses = True
        self.use_count = 0
        self.user_log = _NOBODY  # May hold past users: ask `users()`.

        self.line: Line | None = None
        self.scope: Scope | None = None
        self.last_record: Record | None = None  # The ring of records that take effect just before this.
        self.replacement: Instruction | None = None  # Where the records of an erased value point now.
        self.misses_stores = False  # A variable whose memory no longer holds what the source says.

        self.id = 0  # 0 until the writer picks one.
        self.serial = 0  # For hashing alone: debug info shifts it, so no order may depend on it.

        self.position = 0  # Its order in its function, as of the last `number_instructions`.

    @property
    def parent(self) -> Block:
        block = self.block
        assert block is not None
        return block

    def users(self) -> list[Instruction]:
        """The instructions that use this, once per use. Copy the list before editing while walking it."""
        if len(self.user_log) != self.use_count:
            current = [user for user in self.user_log if not user.erased]
            self.user_log = current if len(current) == self.use_count else self._recount(current)
        return self.user_log

    def _recount(self, candidates: list[Instruction]) -> list[Instruction]:
        current: list[Instruction] = []
        for user in dict.fromkeys(candidates):
            for operand in user.operands:
                if operand is self:
                    current.append(user)
        return current

    def annotation(self, kind: int, member: int = -1) -> Annotation | None:
        annotations = self.annotations
        if annotations is not None:
            for annotation in annotations:
                if annotation.kind == kind and annotation.member == member:
                    return annotation
        return None

    def has(self, kind: int) -> bool:
        """Whether this carries the decoration."""
        return self.annotations is not None and self.annotation(kind) is not None

    def decoration(self, kind: int, member: int = -1) -> int:
        """The first literal of a decoration, or -1 without it."""
        annotation = self.annotation(kind, member)
        return -1 if annotation is None or not annotation.operands else annotation.operands[0].number

    @property
    def is_number(self) -> bool:
        """Whether this is a scalar constant, with its bits in `number`."""
        return is_scalar_constant(self.opcode)

    @property
    def signed_number(self) -> int:
        width = self.type.width
        return self.number - (1 << width) if self.number >> (width - 1) else self.number


class Annotation:
    """A decoration of a thing, or of one member of a struct. Never changed, so copies share it."""

    def __init__(self, kind: int, operands: list[Instruction], member: int = -1, opcode: int = 0) -> None:
        self.kind = kind
        self.operands = operands
        self.member = member
        self.opcode = opcode or (Op.DECORATE if member < 0 else Op.MEMBER_DECORATE)


class Type(Instruction):
    """A type. Compare types with `is`. The fields below repeat what `operands` says; `describe` fills them."""

    def __init__(self, opcode: int, operands: list[Instruction]) -> None:
        super().__init__(opcode, self, operands)
        self.tracks_uses = False
        self.width = 0  # Of a scalar, or of the scalars in a vector or matrix. A bool has 1.
        self.signed = False
        self.element: Type = self  # Component, column, element, pointee or return type.
        self.scalar: Type = self  # The scalar in a vector or matrix.
        self.members: list[Type] = []  # Of a struct; the parameters of a function type.
        self.count = 0  # Of components, columns, elements or members; -1 if not known at compile time.
        self.storage = -1
        self.depth = 0  # How many types nest inside it, as it was read. A pointer holds none.
        self.member_names: dict[int, str] = {}
        self.declared_forward = False
        self.constants: dict[int, Instruction] = {}
        self.nested_kinds: set[int] = set()  # The decorations on the structs and arrays inside it, at any depth.
        self._kinds: set[int] | None = None
        self._kinds_of: list[Annotation] | None = None

    def describe(self) -> None:
        opcode = self.opcode
        operands = self.operands
        if opcode == Op.TYPE_BOOL:
            self.width = 1
        elif opcode == Op.TYPE_INT or opcode == Op.TYPE_FLOAT:
            self.width = operands[0].number
            self.signed = opcode == Op.TYPE_INT and operands[1].number != 0
        elif opcode == Op.TYPE_VECTOR or opcode == Op.TYPE_MATRIX:
            self.element = as_type(operands[0])
            self.scalar = self.element.scalar
            self.width = self.scalar.width
            self.signed = self.scalar.signed
            self.count = operands[1].number
        elif opcode == Op.TYPE_ARRAY:
            self.element = as_type(operands[0])
            self.count = operands[1].number if operands[1].opcode == Op.CONSTANT else -1
        elif opcode == Op.TYPE_STRUCT:
            self.members = [as_type(member) for member in operands]
            self.count = len(operands)
        elif opcode == Op.TYPE_POINTER:
            self.storage = operands[0].number
            self.element = as_type(operands[1])
        elif opcode == Op.TYPE_UNTYPED_POINTER_KHR:
            self.storage = operands[0].number
        elif opcode == Op.TYPE_FUNCTION:
            self.element = as_type(operands[0])
            self.members = [as_type(parameter) for parameter in operands[1:]]
        elif operands and isinstance(operands[0], Type):
            # Runtime arrays, images, cooperative matrices and their like.
            self.element = as_type(operands[0])
            self.count = -1
        if self.is_aggregate or opcode == Op.TYPE_RUNTIME_ARRAY:
            for part in self.members if opcode == Op.TYPE_STRUCT else [self.element]:
                if part.annotations is not None or part.nested_kinds:
                    self.nested_kinds |= part.decoration_kinds() | part.nested_kinds

    def decoration_kinds(self) -> set[int]:
        """The decorations on the type or on any member. Remembered, since a block can have thousands."""
        if self._kinds is None or self._kinds_of is not self.annotations:
            self._kinds_of = self.annotations
            self._kinds = {annotation.kind for annotation in self.annotations or []}
        return self._kinds

    def has_member_with(self, kind: int) -> bool:
        """Whether it has a member so decorated, at any depth."""
        return kind in self.nested_kinds or (self.annotations is not None and kind in self.decoration_kinds())

    def member(self, index: int) -> Type:
        return self.members[index] if self.opcode == Op.TYPE_STRUCT else self.element

    def leaves(self) -> list[Type]:
        """The types inside this one that are not structs or arrays, each once; or itself."""
        found: list[Type] = []
        seen = {self}
        work = [self]
        while work:
            whole = work.pop()
            if not whole.is_aggregate:
                found.append(whole)
            for part in [whole.element] if whole.opcode == Op.TYPE_ARRAY else whole.members:
                if part not in seen:
                    seen.add(part)
                    work.append(part)
        return found

    @property
    def is_pointer(self) -> bool:
        return self.storage >= 0

    @property
    def is_scalar(self) -> bool:
        return is_scalar_type(self.opcode)

    @property
    def is_vector(self) -> bool:
        return self.opcode == Op.TYPE_VECTOR

    @property
    def is_aggregate(self) -> bool:
        return self.opcode == Op.TYPE_STRUCT or self.opcode == Op.TYPE_ARRAY

    @property
    def is_float(self) -> bool:
        """Whether the scalars are IEEE 754 floats, and not another encoding such as bfloat16."""
        return self.scalar.opcode == Op.TYPE_FLOAT and len(self.scalar.operands) == 1

    @property
    def is_integer(self) -> bool:
        return self.scalar.opcode == Op.TYPE_INT

    @property
    def is_bool(self) -> bool:
        return self.scalar.opcode == Op.TYPE_BOOL


def as_type(instruction: Instruction) -> Type:
    assert isinstance(instruction, Type)
    return instruction


NO_TYPE: Final = Type(Pseudo.NO_TYPE, [])  # Of instructions that have none, such as stores.


class Function(Instruction):
    """A function. `type` is what it returns, and its users are its calls."""

    def __init__(self, signature: Type) -> None:
        super().__init__(Op.FUNCTION, signature.element, [])
        self.signature = signature
        self.control = 0
        self.parameters: list[Instruction] = []
        self.blocks: list[Block] = []  # Entry first; empty for an import. See `analysis.flow.blocks_in_order`.
        self.flow_is_current = False
        # It holds an instruction that the grammar lacks, or the user asked to keep it: passes leave it alone.
        self.frozen = False
        self.debug_function: Instruction | None = None


_FEW_EDGES: Final = 8


class Block:
    """A basic block: phis, then variables in an entry block, then other instructions, then a terminator."""

    def __init__(self, function: Function) -> None:
        self.function = function
        self.label = Instruction(Op.LABEL, NO_TYPE, [])  # Carries the id and the name.
        self.first: Instruction | None = None
        self.last: Instruction | None = None
        self.erased = False
        # As the terminator lists them, repeats included: true then false, or the default then the cases.
        self.successors: list[Block] = []
        # Each once. The operands of every phi of this block run parallel to it.
        self.predecessors: list[Block] = []
        self.last_position = 0  # Where it last stood among a successor's predecessors. Only a guess.

        self.merge: Block | None = None
        self.continue_target: Block | None = None  # Set on loop headers alone.
        self.control: list[Instruction] = _NOBODY  # The merge instruction's literals.
        self.merge_of: Block | None = None
        # Never the block itself: a loop of one block may also be the continue target of the loop around it.
        self.continue_of: Block | None = None

        # Filled by `analysis.flow`, and stale after any change to the branches.
        self.index = -1
        self.reachable = False
        self.dominator: Block | None = None
        self.dominated: list[Block] = []
        self.tree_start = 0
        self.tree_end = 0
        self.construct: Block | None = None  # The header of the innermost construct around this block.
        self.depth = 0  # How many constructs are around this block.
        self.loop: Block | None = None  # The header of the innermost structured loop; a header is in its own.
        self.in_continue = False  # Whether it is in the continue construct of any loop.
        self.in_cycle = False

    @property
    def terminator(self) -> Instruction:
        last = self.last
        assert last is not None
        return last

    @property
    def returns(self) -> bool:
        opcode = self.terminator.opcode
        return opcode == Op.RETURN or opcode == Op.RETURN_VALUE

    @property
    def body_start(self) -> Instruction:
        """The first instruction that is neither a phi nor a variable."""
        instruction = self.first
        while instruction is not None and (
            instruction.opcode == Op.PHI
            or instruction.opcode == Op.VARIABLE
            or instruction.opcode == Op.UNTYPED_VARIABLE_KHR
        ):
            instruction = instruction.next
        assert instruction is not None
        return instruction

    def instructions(self) -> list[Instruction]:
        """A snapshot, which edits do not disturb."""
        found: list[Instruction] = []
        instruction = self.first
        while instruction is not None:
            found.append(instruction)
            instruction = instruction.next
        return found

    def phis(self) -> list[Instruction]:
        found: list[Instruction] = []
        instruction = self.first
        while instruction is not None and instruction.opcode == Op.PHI:
            found.append(instruction)
            instruction = instruction.next
        return found

    def predecessor_index(self, predecessor: Block) -> int:
        """Where `predecessor` stands among the predecessors and phi operands, or -1."""
        predecessors = self.predecessors
        guess = predecessor.last_position
        if guess < len(predecessors) and predecessors[guess] is predecessor:
            return guess
        # From both ends, since the edges asked for are mostly the newest, or the originals of many copies.
        for low in range(min(_FEW_EDGES, (len(predecessors) + 1) // 2)):
            high = len(predecessors) - 1 - low
            if predecessors[high] is predecessor:
                return high
            if predecessors[low] is predecessor:
                return low
        found = -1
        # The arms of a big switch are asked for one after another, so one search serves them all.
        for position in range(_FEW_EDGES, len(predecessors) - _FEW_EDGES):
            predecessors[position].last_position = position
            if predecessors[position] is predecessor:
                found = position
        return found

    def dominates(self, other: Block) -> bool:
        """Needs current flow. Unreachable blocks take no part in dominance."""
        return self.tree_start <= other.tree_start < self.tree_end


def link_before(block: Block, anchor: Instruction | None, instruction: Instruction) -> None:
    """Puts `instruction` in the block's list, last if `anchor` is None. For the reader and the editor."""
    previous = block.last if anchor is None else anchor.previous
    instruction.block = block
    instruction.previous = previous
    instruction.next = anchor
    if previous is None:
        block.first = instruction
    else:
        previous.next = instruction
    if anchor is None:
        block.last = instruction
    else:
        anchor.previous = instruction


def add_use(value: Instruction, user: Instruction) -> None:
    if value.tracks_uses:
        if value.use_count == 0:
            value.user_log = [user]
        else:
            value.user_log.append(user)
        value.use_count += 1


def drop_use(value: Instruction) -> None:
    if value.tracks_uses:
        value.use_count -= 1

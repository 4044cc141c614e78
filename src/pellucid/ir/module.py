"""A module, with its interned types, constants and literals."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.ir.debug import DebugInfo
from pellucid.ir.nodes import NO_TYPE, Function, Instruction, Pseudo, Type
from pellucid.spirv.enums import Capability
from pellucid.spirv.opcodes import Op

VERSION_1_3: Final = 0x10300
VERSION_1_4: Final = 0x10400
VERSION_1_5: Final = 0x10500
VERSION_1_6: Final = 0x10600
DEFAULT_ID_BOUND: Final = 0x3FFFFF


class EntryPoint:
    def __init__(self, model: int, function: Function, name: str, interface: list[Instruction]) -> None:
        self.model = model
        self.function = function
        self.name = name
        self.interface = interface  # Erased variables are left out when written.


class Module:
    def __init__(self) -> None:
        self.version = 0x10000
        self.generator = 0
        self.capabilities: list[int] = []
        self.extensions: list[str] = []
        self.imports: list[Instruction] = []  # OpExtInstImport
        self.addressing_model = 0
        self.memory_model = 0
        self.entry_points: list[EntryPoint] = []
        self.modes: list[Instruction] = []  # OpExecutionMode and OpExecutionModeId
        self.strings: list[Instruction] = []  # OpString
        self.sources: list[Instruction] = []  # OpSource, OpSourceContinued and OpSourceExtension
        self.processes: list[Instruction] = []  # OpModuleProcessed
        # Types, constants and variables. The writer orders them, and skips the erased and the unused that
        # are not pinned.
        self.globals: list[Instruction] = []
        self.functions: list[Function] = []
        self.trailing: list[Instruction] = []  # Whatever stands between and after the functions.
        # Instructions before the globals that we only copy, by the section that they follow.
        self.copied: dict[int, list[Instruction]] = {}
        self.debug = DebugInfo()

        # Words that we cannot classify may be ids, so no id may change.
        self.has_unknown_words = False
        self.bound = 1
        self.id_epoch = 0  # How often the ids have been chosen afresh.
        self.interfaces_may_lack_variables = False

        self._serial = 0
        self._bool: Type | None = None  # These two are asked for all the time.
        self._unsigned: Type | None = None
        self._literals: dict[int, Instruction] = {}
        self._types: dict[tuple[int, ...], Type] = {}
        self._composites: dict[tuple[int, ...], Instruction] = {}

    def is_storage_only(self, value_type: Type) -> bool:
        """Whether values of this narrow type may only be loaded, stored and converted to another width."""
        width = value_type.width
        if width != 16 and width != 8:
            return False
        if value_type.is_integer:
            return (Capability.INT16 if width == 16 else Capability.INT8) not in self.capabilities
        return value_type.is_float and Capability.FLOAT16 not in self.capabilities

    def new_serial(self) -> int:
        self._serial += 1
        return self._serial

    def make(self, opcode: int, result_type: Type, operands: list[Instruction]) -> Instruction:
        """An instruction that stands nowhere yet, and whose uses are not counted."""
        instruction = Instruction(opcode, result_type, operands)
        instruction.serial = self.new_serial()
        return instruction

    def renumber(self) -> None:
        """Makes the writer choose all ids afresh, without gaps."""
        if self.has_unknown_words:
            return
        self.id_epoch += 1
        self.bound = 1
        for node in self.nodes():
            node.id = 0

    def nodes(self) -> list[Instruction]:
        """Everything that can have an id, a name or a location. Some of it may be erased."""
        found = self.globals + self.trailing + self.strings + self.imports + self.debug.metadata
        for function in self.functions:
            found.append(function)
            found.extend(function.parameters)
            for block in function.blocks:
                found.append(block.label)
                instruction = block.first
                while instruction is not None:
                    found.append(instruction)
                    instruction = instruction.next
        return found

    def bodies(self) -> list[Function]:
        """The functions that passes may change."""
        return [function for function in self.functions if function.blocks and not (function.frozen or function.erased)]

    def variables(self) -> list[Instruction]:
        return [
            item
            for item in self.globals
            if (item.opcode == Op.VARIABLE or item.opcode == Op.UNTYPED_VARIABLE_KHR) and not item.erased
        ]

    def require_capability(self, capability: int) -> None:
        if capability not in self.capabilities:
            self.capabilities.append(capability)

    def require_extension(self, extension: str) -> None:
        if extension not in self.extensions:
            self.extensions.append(extension)

    def import_set(self, name: str) -> Instruction:
        for imported in self.imports:
            if imported.operands[0].name == name:
                return imported
        imported = self.make(Op.EXT_INST_IMPORT, NO_TYPE, [self.text(name)])
        imported.tracks_uses = False
        self.imports.append(imported)
        return imported

    def literal(self, word: int) -> Instruction:
        literal = self._literals.get(word)
        if literal is None:
            literal = self._literals[word] = self.make(Pseudo.LITERAL, NO_TYPE, [])
            literal.number = word
            literal.tracks_uses = False
            literal.is_constant = True
        return literal

    def text(self, text: str) -> Instruction:
        literal = self.make(Pseudo.TEXT, NO_TYPE, [])
        literal.name = text
        literal.tracks_uses = False
        return literal

    def string(self, text: str) -> Instruction:
        """A new OpString."""
        string = self.make(Op.STRING, NO_TYPE, [self.text(text)])
        string.tracks_uses = False
        self.strings.append(string)
        return string

    def new_type(self, opcode: int, operands: list[Instruction]) -> Type:
        """A type distinct from all others, as a struct or a type that will be decorated must be."""
        made = Type(opcode, operands)
        made.serial = self.new_serial()
        made.describe()
        self.globals.append(made)
        return made

    def get_type(self, opcode: int, operands: list[Instruction]) -> Type:
        """The type with these operands. If there may be several, the undecorated one."""
        key = _key(opcode, operands)
        found = self._types.get(key)
        if found is None or _is_distinct(found) or found.erased or _key(found.opcode, found.operands) != key:
            found = self._types[key] = self.new_type(opcode, operands)
        return found

    def register_type(self, declared: Type) -> None:
        """Lets `get_type` find a type that was read, or whose operands were changed."""
        if not _is_distinct(declared) and declared.opcode != Op.TYPE_STRUCT:
            self._types.setdefault(_key(declared.opcode, declared.operands), declared)

    def void_type(self) -> Type:
        return self.get_type(Op.TYPE_VOID, [])

    def bool_type(self) -> Type:
        if self._bool is None or self._bool.erased:
            self._bool = self.get_type(Op.TYPE_BOOL, [])
        return self._bool

    def integer_type(self, width: int, signed: bool) -> Type:
        return self.get_type(Op.TYPE_INT, [self.literal(width), self.literal(int(signed))])

    def float_type(self, width: int) -> Type:
        return self.get_type(Op.TYPE_FLOAT, [self.literal(width)])

    def vector_type(self, component: Type, count: int) -> Type:
        """A vector, or `component` itself for a count below 2."""
        return component if count < 2 else self.get_type(Op.TYPE_VECTOR, [component, self.literal(count)])

    def pointer_type(self, storage: int, pointee: Type) -> Type:
        return self.get_type(Op.TYPE_POINTER, [self.literal(storage), pointee])

    def function_type(self, result: Type, parameters: list[Type]) -> Type:
        operands: list[Instruction] = [result]
        operands.extend(parameters)
        return self.get_type(Op.TYPE_FUNCTION, operands)

    def scalar(self, scalar_type: Type, bits: int) -> Instruction:
        """The constant with these bits, which are cut to the type's width."""
        if bits < 0 or bits >> scalar_type.width:
            bits &= (1 << scalar_type.width) - 1
        constant = scalar_type.constants.get(bits)
        if constant is None:
            opcode = Op.CONSTANT
            if scalar_type.opcode == Op.TYPE_BOOL:
                opcode = Op.CONSTANT_TRUE if bits else Op.CONSTANT_FALSE
            constant = scalar_type.constants[bits] = self._new_constant(opcode, scalar_type, [])
            constant.number = bits
        return constant

    def boolean(self, truth: bool) -> Instruction:
        return self.scalar(self.bool_type(), int(truth))

    def unsigned(self, number: int) -> Instruction:
        """A 32-bit unsigned constant."""
        if self._unsigned is None or self._unsigned.erased:
            self._unsigned = self.integer_type(32, False)
        return self.scalar(self._unsigned, number)

    def splat(self, result_type: Type, bits: int) -> Instruction:
        """A scalar, vector or matrix whose scalars all have these bits."""
        if result_type.is_scalar:
            return self.scalar(result_type, bits)
        return self.composite(result_type, [self.splat(result_type.element, bits)] * result_type.count)

    def composite(self, result_type: Type, members: list[Instruction]) -> Instruction:
        return self._intern(Op.CONSTANT_COMPOSITE, result_type, members)

    def null(self, result_type: Type) -> Instruction:
        if result_type.is_scalar:
            return self.scalar(result_type, 0)
        return self._intern(Op.CONSTANT_NULL, result_type, [])

    def undefined(self, result_type: Type) -> Instruction:
        return self._intern(Op.UNDEF, result_type, [])

    def constant_member(self, constant: Instruction, index: int) -> Instruction | None:
        """A member of a constant or undefined composite; None for any other value, or past the end."""
        opcode = constant.opcode
        count = constant.type.count
        if 0 <= count <= index:
            return None
        if opcode == Op.CONSTANT_COMPOSITE or opcode == Op.SPEC_CONSTANT_COMPOSITE:
            return constant.operands[index] if len(constant.operands) == count else None
        if opcode == Op.CONSTANT_COMPOSITE_REPLICATE_EXT:
            return constant.operands[0]
        if opcode == Op.CONSTANT_NULL:
            return self.null(constant.type.member(index))
        if opcode == Op.UNDEF:
            return self.undefined(constant.type.member(index))
        return None

    def register_constant(self, constant: Instruction) -> Instruction:
        """Interns a constant that was read. Returns an earlier equal one if there is any."""
        if constant.is_number:
            return constant.type.constants.setdefault(constant.number, constant)
        return self._composites.setdefault(_constant_key(constant.opcode, constant.type, constant.operands), constant)

    def _intern(self, opcode: int, result_type: Type, operands: list[Instruction]) -> Instruction:
        key = _constant_key(opcode, result_type, operands)
        constant = self._composites.get(key)
        if constant is None:
            constant = self._composites[key] = self._new_constant(opcode, result_type, operands)
        return constant

    def _new_constant(self, opcode: int, result_type: Type, operands: list[Instruction]) -> Instruction:
        constant = self.make(opcode, result_type, operands)
        constant.is_constant = True
        constant.tracks_uses = False
        self.globals.append(constant)
        return constant


def _is_distinct(declared: Type) -> bool:
    """Only aggregates and pointers may be declared twice, so a decoration sets no other type apart."""
    if not declared.annotations:
        return False
    return declared.is_aggregate or declared.is_pointer or declared.opcode == Op.TYPE_RUNTIME_ARRAY


def _key(opcode: int, operands: list[Instruction]) -> tuple[int, ...]:
    key = [operand.serial for operand in operands]
    key.append(opcode)
    return tuple(key)


def _constant_key(opcode: int, result_type: Type, operands: list[Instruction]) -> tuple[int, ...]:
    return _key(result_type.serial << 16 | opcode, operands)

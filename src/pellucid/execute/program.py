"""A module made ready to run: where each value and variable lives, and what its constants are.

Shaders cannot recurse, so an invocation needs one list of registers. It holds every value of every function, and
every variable that is the invocation's own, flattened to scalars. A pointer to such a variable is an index into it.
"""

from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from typing import Any, Final, NamedTuple

from pellucid.analysis.flow import instructions_of
from pellucid.analysis.verifier import verify
from pellucid.binary.reader import Reader
from pellucid.errors import UnsupportedError, UsageError
from pellucid.execute.locations import Locations
from pellucid.execute.undefined import UNDEFINED, is_defined, likely, scalars_of, spoiled
from pellucid.ir.module import EntryPoint, Module
from pellucid.ir.nodes import Instruction, Pseudo, Type
from pellucid.semantics.evaluation import evaluate
from pellucid.semantics.floats import float_to_bits
from pellucid.semantics.values import Caveats, mask_of
from pellucid.spirv.enums import Decoration, StorageClass
from pellucid.spirv.grammar import extended_instructions, opcode_name
from pellucid.spirv.kinds import has_fixed_members
from pellucid.spirv.opcodes import Op
from pellucid.spirv.words import to_words

Registers = list[Any]  # The first holds the `Invocation`, so that 0 can be the null pointer.
Step = Callable[[Registers], None]

BUFFER_STORAGE: Final = {
    StorageClass.UNIFORM, StorageClass.STORAGE_BUFFER, StorageClass.PUSH_CONSTANT, StorageClass.PHYSICAL_STORAGE_BUFFER
}  # fmt: skip
OWN_STORAGE: Final = {
    StorageClass.FUNCTION, StorageClass.PRIVATE, StorageClass.INPUT, StorageClass.OUTPUT, StorageClass.UNIFORM_CONSTANT
}  # fmt: skip
BUFFER_SHIFT: Final = 32  # A pointer into a buffer has the buffer's number above the offset.
UNSIZED_DESCRIPTORS: Final = 8  # The length of a descriptor array that has none.
MOST_SCALARS: Final = 1 << 20
_COMPOSITES: Final = {Op.TYPE_VECTOR, Op.TYPE_MATRIX, Op.TYPE_ARRAY, Op.TYPE_RUNTIME_ARRAY, Op.TYPE_STRUCT}


class Binding(NamedTuple):
    """Names a buffer, an image or a sampler."""

    set: int
    binding: int
    element: int = 0

    def __str__(self) -> str:
        if self.set < 0:
            return "push constants" if self == PUSH_CONSTANTS else f"address {self.binding << BUFFER_SHIFT:#x}"
        return f"{self.set}:{self.binding}" + (f":{self.element}" if self.element else "")


PUSH_CONSTANTS: Final = Binding(-1, 0)
ADDRESSED: Final = -2  # The set of buffers that only an address leads to.


class CannotRunError(UnsupportedError):
    """The interpreter lacks something that the shader needs."""


@contextmanager
def refusing_nonsense() -> Iterator[None]:
    """The verifier is no full validator, and values of the wrong shape trip the interpreter up."""
    try:
        yield
    except RecursionError:
        raise CannotRunError("cannot run types that nest this deeply") from None
    except (
        ArithmeticError,
        AssertionError,
        AttributeError,
        LookupError,
        StopIteration,
        TypeError,
        ValueError,
    ) as error:
        advice = "If `spirv-val` accepts the module, this is a fault of pellucid's: please report it."
        raise CannotRunError(
            f"cannot make sense of the module ({type(error).__name__}: {error})", "", advice
        ) from error


class Program:
    """Raises InvalidModuleError for a broken module. What cannot be run is refused only if control reaches it."""

    def __init__(self, data: bytes, entry_name: str = "", specialization: Mapping[int, float] | None = None) -> None:
        self.module, self.locations = read_located(data)
        self.entry = _choose_entry(self.module, entry_name)
        self.specialization = specialization or {}
        self.registers: Registers = [None]  # As each invocation starts.
        self.shared: list[int] = [UNDEFINED]  # As each workgroup starts.
        self.slots: dict[Instruction, int] = {}
        self.roots: dict[int, Instruction] = {}  # The variable that each register of memory belongs to.
        self.resources: list[tuple[Binding, Type]] = []  # By buffer number or handle, less one.
        self.caveats = Caveats()
        self._sizes: dict[Type, int] = {}
        with refusing_nonsense():
            self._lay_out()

    def _lay_out(self) -> None:
        for item in self.module.globals:
            if not isinstance(item, Type):
                self._allocate(item, self._global_value(item))
        for function in self.module.functions:
            for instruction in function.parameters + instructions_of(function):
                self._allocate(instruction, self._place(instruction) if instruction.opcode == Op.VARIABLE else None)
                for operand in instruction.operands:
                    if operand.opcode == Pseudo.LITERAL and operand not in self.slots:
                        self._allocate(operand, operand.number)

    def slot(self, value: Instruction) -> int:
        if value not in self.slots or (value.block is None and self._is_unknown_global(value)):
            is_opaque = not (is_composite(value.type) or value.type.is_scalar or value.type.is_pointer)
            raise self.refuse(value, f"of {opcode_name(value.type.opcode)}" if is_opaque else "")
        return self.slots[value]

    def constant(self, value: Instruction) -> Any:
        """The value of a constant or a literal, or the address of a variable. None for anything else."""
        if value.opcode == Pseudo.LITERAL:
            return value.number
        return self.registers[self.slots[value]] if value in self.slots else None

    def refuse(self, instruction: Instruction, detail: str = "") -> CannotRunError:
        name = opcode_name(instruction.opcode)
        if instruction.opcode == Op.EXT_INST:
            set_name, number = instruction.operands[0].operands[0].name or "", instruction.operands[1].number
            definition = extended_instructions(set_name).by_value.get(number)
            name = f"{definition.name if definition else f'instruction {number}'} of {set_name}"
        return CannotRunError(f"cannot run {name}{detail and ' '}{detail}", self.place_of(instruction))

    def place_of(self, instruction: Instruction) -> str:
        if line := self.locations.line_of(instruction):
            return f"at {line}"
        if instruction.block is None:
            return f"at %{instruction.id}"
        function = instruction.block.function
        where = f'in function "{function.name}"' if function.name else f"in function %{function.id}"
        return f"at %{instruction.id}, {where}" if instruction.id else where

    def count_of(self, composite: Type) -> int:
        if composite.opcode == Op.TYPE_RUNTIME_ARRAY:
            return UNSIZED_DESCRIPTORS
        count = composite.count if composite.count >= 0 else self.constant(composite.operands[1])
        if count is None or not 0 <= count <= MOST_SCALARS:
            raise self.refuse(composite, f"with a length that is unknown or above {MOST_SCALARS:,}")
        return int(count)

    def members_of(self, composite: Type) -> list[Type]:
        if composite.opcode == Op.TYPE_STRUCT:
            return composite.members
        return [composite.element] * self.count_of(composite)

    def size_of(self, value_type: Type) -> int:
        """In scalars. A pointer or a handle is one."""
        if value_type.opcode not in _COMPOSITES:
            return 1
        if value_type not in self._sizes:
            size = self._sizes[value_type] = sum(map(self.size_of, self.members_of(value_type)))
            if size > MOST_SCALARS:
                raise self.refuse(value_type, f"of more than {MOST_SCALARS:,} scalars")
        return self._sizes[value_type]

    def leaf_types(self, value_type: Type) -> Iterator[Type]:
        if is_composite(value_type):
            for member in self.members_of(value_type):
                yield from self.leaf_types(member)
        else:
            yield value_type

    def assemble(self, value_type: Type, scalars: Iterator[int]) -> Any:
        if not is_composite(value_type):
            return next(scalars)
        return [self.assemble(member, scalars) for member in self.members_of(value_type)]

    def filled(self, value_type: Type, scalar: int) -> Any:
        return self.assemble(value_type, iter([scalar] * self.size_of(value_type)))

    def evaluate(self, opcode: int, result_type: Type, types: list[Type], values: list[Any]) -> Any:
        """Any undefined operand spoils the whole result. None if `semantics` cannot evaluate it."""
        caveats = self.caveats
        caveats.undefined = ""
        defined = is_defined(values)
        result = evaluate(opcode, result_type, types, values if defined else likely(values), caveats)
        return result if result is None or (defined and not caveats.undefined) else spoiled(result)

    def _is_unknown_global(self, value: Instruction) -> bool:
        return value.opcode != Op.FUNCTION_PARAMETER and self.constant(value) is None

    def _allocate(self, value: Instruction, content: Any) -> None:
        self.slots[value] = len(self.registers)
        self.registers.append(content)

    def _global_value(self, item: Instruction) -> Any:
        opcode = item.opcode
        if item.is_number:
            return item.number
        if Op.SPEC_CONSTANT_TRUE <= opcode <= Op.SPEC_CONSTANT:
            return self._specialized(item)
        if opcode == Op.VARIABLE:
            return self._place(item)
        if opcode in (Op.UNDEF, Op.CONSTANT_NULL):
            return self.filled(item.type, UNDEFINED if opcode == Op.UNDEF else 0)
        values = [self.constant(operand) for operand in item.operands]
        if None in values:
            return None
        if opcode in (Op.CONSTANT_COMPOSITE, Op.SPEC_CONSTANT_COMPOSITE) and is_composite(item.type):
            return values
        if opcode in (Op.CONSTANT_COMPOSITE_REPLICATE_EXT, Op.SPEC_CONSTANT_COMPOSITE_REPLICATE_EXT):
            return values * self.count_of(item.type) if is_composite(item.type) else None
        if opcode == Op.SPEC_CONSTANT_OP:
            types = [operand.type for operand in item.operands[1:]]
            if has_fixed_members(values[0]):
                return evaluate(values[0], item.type, types, values[1:], self.caveats)
            return self.evaluate(values[0], item.type, types, values[1:])
        return None

    def _specialized(self, constant: Instruction) -> int:
        identifier = constant.decoration(Decoration.SPEC_ID)
        given = self.specialization.get(identifier)
        if given is None:
            return constant.number
        if constant.type.is_float:
            return float_to_bits(given, constant.type.width)
        if isinstance(given, float):
            raise UsageError(f"specialization constant {identifier} is not a float, but was given {given}")
        return int(given != 0) if constant.type.is_bool else given & mask_of(constant.type.width)

    def _place(self, variable: Instruction) -> int | None:
        """Sets memory aside for a variable, and returns its address."""
        storage, pointee = variable.type.storage, variable.type.element
        if storage in BUFFER_STORAGE:
            return self._bind(variable)[0] << BUFFER_SHIFT
        is_shared = storage == StorageClass.WORKGROUP and not pointee.has(Decoration.BLOCK)
        if not is_shared and storage not in OWN_STORAGE:
            return None
        if storage == StorageClass.UNIFORM_CONSTANT and _innermost(pointee).opcode == Op.TYPE_STRUCT:
            return None  # Its members have no bindings.
        memory = self.shared if is_shared else self.registers
        address = len(memory)
        if storage == StorageClass.UNIFORM_CONSTANT and not _innermost(pointee).scalar.is_scalar:
            memory.extend(self._bind(variable))
        elif len(variable.operands) > 1 and self.constant(variable.operands[1]) is not None:
            memory.extend(scalars_of(self.constant(variable.operands[1])))
        else:
            memory.extend([UNDEFINED] * self.size_of(pointee))
        if not is_shared:
            self.roots.update(dict.fromkeys(range(address, len(memory)), variable))
        return address

    def _bind(self, variable: Instruction) -> list[int]:
        """The numbers of the resources in a variable, which may be an array of them."""
        resource, count = variable.type.element, 1
        while resource.opcode in (Op.TYPE_ARRAY, Op.TYPE_RUNTIME_ARRAY):
            count *= self.count_of(resource)
            resource = resource.element
        place = max(variable.decoration(Decoration.DESCRIPTOR_SET), 0), max(variable.decoration(Decoration.BINDING), 0)
        is_pushed = variable.type.storage == StorageClass.PUSH_CONSTANT
        first = len(self.resources) + 1
        self.resources += [
            (PUSH_CONSTANTS if is_pushed else Binding(*place, index), resource) for index in range(count)
        ]
        return list(range(first, first + max(count, 1)))


def is_composite(value_type: Type) -> bool:
    return value_type.opcode in _COMPOSITES


def _innermost(value_type: Type) -> Type:
    while value_type.opcode in (Op.TYPE_ARRAY, Op.TYPE_RUNTIME_ARRAY):
        value_type = value_type.element
    return value_type


def read_located(data: bytes) -> tuple[Module, Locations]:
    """Only the code is taken from the optimizer's reader."""
    words = to_words(data)
    reader = Reader(words)
    module = reader.read()
    blocks = [block for function in module.functions for block in function.blocks]
    places = reader.decoder.places()
    code = {places[instruction]: instruction for block in blocks for instruction in block.instructions()}
    verify(module, reader.decoder.places)
    with refusing_nonsense():
        return module, Locations(words, reader.decoder.table, code)


def _choose_entry(module: Module, name: str) -> EntryPoint:
    entries = module.entry_points
    if not entries:
        raise CannotRunError("the module has no entry point to run")
    for entry in entries:
        if entry.name == (name or "main"):
            return entry
    if name:
        names = ", ".join(entry.name for entry in entries)
        raise UsageError(f"there is no entry point `{name}`", advice=f"The module has: {names}.")
    return entries[0]

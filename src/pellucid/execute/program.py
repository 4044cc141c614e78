"""A module made ready to run: where each value and variable lives, and what its constants are.

Shaders cannot recurse, so an invocation needs one list of registers. It holds every value of every function, and
every variable that is the invocation's own, flattened to scalars. A pointer to such a variable is an index into it.
Memory that a workgroup shares is one more such list, and pointers into it start at SHARED_BASE.
"""

from collections.abc import Callable, Collection, Iterator, Mapping
from contextlib import contextmanager
from functools import cached_property, lru_cache
from typing import Any, Final, NamedTuple

from pellucid.analysis.verifier import verify
from pellucid.binary.reader import Reader
from pellucid.errors import UnsupportedError, UsageError
from pellucid.execute.float_controls import FloatControls, Liberty
from pellucid.execute.locations import Locations
from pellucid.execute.order import Order
from pellucid.execute.undefined import POISON, is_defined, likely, origin_of, scalars_of, spoiled, taint_from, taint_of
from pellucid.ir.module import EntryPoint, Module
from pellucid.ir.nodes import Function, Instruction, Pseudo, Type
from pellucid.semantics.evaluation import evaluate
from pellucid.semantics.floats import float_to_bits
from pellucid.semantics.values import Caveats, mask_of
from pellucid.spirv.enums import Decoration, ExecutionModel, StorageClass
from pellucid.spirv.grammar import enumerant_name, extended_instructions, opcode_name
from pellucid.spirv.kinds import has_fixed_members
from pellucid.spirv.opcodes import Op
from pellucid.spirv.words import to_words

Registers = list[Any]  # The first holds the `Invocation`, so that 0 can be the null pointer.
Step = Callable[[Registers], None]

_BUFFER_STORAGE: Final = {
    StorageClass.UNIFORM, StorageClass.STORAGE_BUFFER, StorageClass.PUSH_CONSTANT, StorageClass.PHYSICAL_STORAGE_BUFFER,
    StorageClass.SHADER_RECORD_BUFFER_KHR, StorageClass.CROSS_WORKGROUP,
}  # fmt: skip
OWN_STORAGE: Final = {
    StorageClass.FUNCTION, StorageClass.PRIVATE, StorageClass.INPUT, StorageClass.OUTPUT, StorageClass.UNIFORM_CONSTANT,
    StorageClass.RAY_PAYLOAD_KHR, StorageClass.INCOMING_RAY_PAYLOAD_KHR, StorageClass.HIT_ATTRIBUTE_KHR,
    StorageClass.CALLABLE_DATA_KHR, StorageClass.INCOMING_CALLABLE_DATA_KHR,
}  # fmt: skip
_SHARING_OUTPUTS: Final = {
    ExecutionModel.TESSELLATION_CONTROL, ExecutionModel.MESH_EXT, ExecutionModel.MESH_NV, ExecutionModel.TASK_NV
}  # fmt: skip
SHARED_BASE: Final = 1 << 30
BUFFER_SHIFT: Final = 32  # A pointer into a buffer has the buffer's number above the offset.
# Above its 64 bits, such a pointer carries the decorations that it has passed.
VOLATILE: Final = 1 << 64
COHERENT: Final = 1 << 65
UNSIZED_DESCRIPTORS: Final = 8  # The length of a descriptor array that has none.
MOST_SCALARS: Final = 1 << 20
DEFAULT_SUBGROUP_SIZE: Final = 32
ARRAYS: Final = (Op.TYPE_ARRAY, Op.TYPE_RUNTIME_ARRAY)
_COMPOSITES: Final = {Op.TYPE_VECTOR, Op.TYPE_MATRIX, Op.TYPE_STRUCT, Op.TYPE_COOPERATIVE_MATRIX_KHR, *ARRAYS}
SCALAR_SPECIALIZATIONS: Final = (Op.SPEC_CONSTANT_TRUE, Op.SPEC_CONSTANT_FALSE, Op.SPEC_CONSTANT)


class Binding(NamedTuple):
    """Names a buffer, an image or a sampler."""

    set: int
    binding: int
    element: int = 0

    def __str__(self) -> str:
        if self.set < 0:
            return _WITHOUT_DESCRIPTOR.get(self) or f"address {self.binding << BUFFER_SHIFT:#x}"
        return f"{self.set}:{self.binding}" + (f":{self.element}" if self.element else "")

    def describe(self, noun: str) -> str:
        return _WITHOUT_DESCRIPTOR.get(self) or f"{noun} {self}"


PUSH_CONSTANTS: Final = Binding(-1, 0)
ADDRESSED: Final = -2  # The set of buffers that only an address leads to.
SHARED_BLOCKS: Final = Binding(-3, 0)  # Shared memory with an explicit layout, in which all blocks overlap.
SHADER_RECORD: Final = Binding(-4, 0)
_WITHOUT_DESCRIPTOR: Final = {
    PUSH_CONSTANTS: "push constants", SHARED_BLOCKS: "shared memory", SHADER_RECORD: "the shader record"
}  # fmt: skip
_BINDING_OF_STORAGE: Final = {
    StorageClass.PUSH_CONSTANT: PUSH_CONSTANTS,
    StorageClass.WORKGROUP: SHARED_BLOCKS,
    StorageClass.SHADER_RECORD_BUFFER_KHR: SHADER_RECORD,
}


class EntryKey(NamedTuple):
    """Entry points of different stages may share a name."""

    name: str
    model: int

    def __str__(self) -> str:
        return f"the {enumerant_name('ExecutionModel', self.model)} entry point `{self.name}`"


class CannotRunError(UnsupportedError):
    """The interpreter lacks something that the shader needs."""


@contextmanager
def refusing_nonsense(place: Callable[[], str] = str) -> Iterator[None]:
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
        raise CannotRunError("cannot run an operand that does not fit its instruction", place(), advice) from error


class Program:
    """Raises InvalidModuleError for a broken module. What cannot be run is refused only if control reaches it."""

    def __init__(
        self,
        data: bytes,
        entry: "str | EntryKey" = "",
        specialization: Mapping[int, float] | None = None,
        *,
        liberty: Liberty = Liberty.NONE,
        subgroup_size: int = DEFAULT_SUBGROUP_SIZE,
        splits: Collection[int] = (),
    ) -> None:
        self.module, self.locations = read_located(data)
        self.entry = _choose_entry(self.module, entry)
        self.specialization = specialization or {}
        self.subgroup_size = subgroup_size  # It sets how much of a cooperative matrix an invocation holds.
        self._splits = splits  # The kinds of type, array or struct, in which each descriptor takes the next binding.
        self.registers: Registers = [None]  # As each invocation starts.
        self.shared: list[int] = []  # As each workgroup starts.
        self.slots: dict[Instruction, int] = {}
        self.roots: dict[int, Instruction] = {}  # The variable that each register of memory belongs to.
        self.shared_roots: list[Instruction] = []
        self.resources: list[tuple[Binding, Type]] = []  # By buffer number or handle, less one.
        self.bound: dict[Instruction, list[int]] = {}  # The numbers of those in each variable.
        self.in_arrays: set[int] = set()  # The numbers of those that are in an array of descriptors.
        self.volatile_images: set[int] = set()
        self.writable: set[Binding] = set()
        self.caveats = Caveats()
        self._sizes: dict[Type, int] = {}
        with refusing_nonsense():
            self.order = Order(self.module)
            self.floats = FloatControls(self.module, self.entry.function, liberty)
            self._sort_storage()
            self._lay_out()

    def _sort_storage(self) -> None:
        self.buffer_storage = set(_BUFFER_STORAGE)
        self.shared_storage: set[int] = {StorageClass.TASK_PAYLOAD_WORKGROUP_EXT}
        variables = [each for each in self.module.variables() if each.type.storage == StorageClass.WORKGROUP]
        has_blocks = any(each.type.element.has(Decoration.BLOCK) for each in variables)
        (self.buffer_storage if has_blocks else self.shared_storage).add(StorageClass.WORKGROUP)
        if self.entry.model in _SHARING_OUTPUTS:
            self.shared_storage.add(StorageClass.OUTPUT)
        self.own_storage = OWN_STORAGE - self.shared_storage

    def _lay_out(self) -> None:
        for item in self.module.globals:
            if not isinstance(item, Type):
                self._allocate(item, self._global_value)
        for function in self.module.functions:
            for parameter in function.parameters:
                is_buffer = function is self.entry.function and parameter.type.storage == StorageClass.CROSS_WORKGROUP
                self._allocate(parameter, self._place if is_buffer else None)
        for instruction in self.order.instructions:
            self._allocate(instruction, self._place if instruction.opcode == Op.VARIABLE else None)
            for operand in instruction.operands:
                if operand.opcode == Pseudo.LITERAL and operand not in self.slots:
                    self._allocate(operand, self.constant)

    @cached_property
    def has_mixed_pointers(self) -> bool:
        """Before legalization, HLSL has pointers whose type names another storage class than the one they reach."""
        for instruction in self.order.instructions:
            operands = instruction.operands
            pairs: list[tuple[Type, Type]] = []
            if isinstance(callee := operands[0] if operands else None, Function):
                pairs = [(given.type, taken.type) for given, taken in zip(operands[1:], callee.parameters)]
            elif instruction.opcode in (Op.ACCESS_CHAIN, Op.COPY_OBJECT, Op.PHI, Op.SELECT):
                pairs = [(operand.type, instruction.type) for operand in operands]
            elif instruction.opcode == Op.STORE:
                pairs = [(operands[1].type, operands[0].type.element)]
            if any(one.is_pointer and two.is_pointer and one.storage != two.storage for one, two in pairs):
                return True
        return False

    @cached_property
    def has_restricted_pointers(self) -> bool:
        parameters = [parameter for function in self.module.functions for parameter in function.parameters]
        items = (*self.module.globals, *parameters, *self.order.instructions)
        kinds = {each.kind for item in items for each in item.annotations or []}
        return not kinds.isdisjoint((Decoration.RESTRICT, Decoration.RESTRICT_POINTER))

    def taint(self, instruction: Instruction) -> int:
        """For the undefined values that begin there."""
        return taint_from(self.slots.get(instruction, 0))

    def origin(self, taint: int) -> Instruction | None:
        return self._by_slot.get(origin_of(taint))

    def describe_origin(self, taint: int) -> str:
        origin = self.origin(taint)
        if origin is None:
            return ""
        if origin.opcode == Op.VARIABLE:
            name = f"`{origin.name}`" if origin.name else f"%{origin.id}"
            return f"; the value comes from the variable {name}, which nothing had written"
        return f"; the value comes from {opcode_name(origin.opcode)} {self.place_of(origin)}"

    @cached_property
    def _by_slot(self) -> dict[int, Instruction]:
        return {slot: value for value, slot in self.slots.items()}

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
        if composite.opcode == Op.TYPE_COOPERATIVE_MATRIX_KHR:
            rows, columns = map(self.constant, composite.operands[2:4])
            return int(-(-rows * columns // self.subgroup_size))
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

    def evaluate(self, opcode: int, result_type: Type, types: list[Type], values: list[Any], taint: int = 0) -> Any:
        """Any undefined operand spoils the whole result. None if `semantics` cannot evaluate it."""
        caveats = self.caveats
        caveats.undefined = ""
        defined = is_defined(values)
        result = evaluate(opcode, result_type, types, values if defined else likely(values), caveats)
        if result is None or (defined and not caveats.undefined):
            return result
        inherited = taint_of(values)
        return spoiled(result, taint if defined or (caveats.undefined and taint >= POISON > inherited) else inherited)

    def _is_unknown_global(self, value: Instruction) -> bool:
        return value.opcode != Op.FUNCTION_PARAMETER and self.constant(value) is None

    def _allocate(self, value: Instruction, content: Callable[[Instruction], Any] | None = None) -> None:
        slot = self.slots[value] = len(self.registers)
        self.registers.append(None)
        if content:
            self.registers[slot] = content(value)

    def _global_value(self, item: Instruction) -> Any:
        opcode = item.opcode
        if item.is_number:
            return item.number
        if opcode in SCALAR_SPECIALIZATIONS:
            return self._specialized(item)
        if opcode == Op.VARIABLE:
            return self._place(item)
        if opcode in (Op.UNDEF, Op.CONSTANT_NULL):
            return self.filled(item.type, ~self.taint(item) if opcode == Op.UNDEF else 0)
        values = [self.constant(operand) for operand in item.operands]
        if None in values:
            return None
        if opcode in (Op.CONSTANT_COMPOSITE, Op.SPEC_CONSTANT_COMPOSITE) and is_composite(item.type):
            return values * self.count_of(item.type) if item.type.opcode == Op.TYPE_COOPERATIVE_MATRIX_KHR else values
        if opcode in (Op.CONSTANT_COMPOSITE_REPLICATE_EXT, Op.SPEC_CONSTANT_COMPOSITE_REPLICATE_EXT):
            return values * self.count_of(item.type) if is_composite(item.type) else None
        return self._operation_on_constants(item, values[0], values[1:]) if opcode == Op.SPEC_CONSTANT_OP else None

    def _operation_on_constants(self, item: Instruction, opcode: int, values: list[Any]) -> Any:
        types, taint = [operand.type for operand in item.operands[1:]], self.taint(item)
        if has_fixed_members(opcode):
            return evaluate(opcode, item.type, types, values, self.caveats)

        def operation(*operands: Any) -> Any:
            return self.evaluate(opcode, item.type, types, list(operands), taint)

        if opcode == Op.SELECT or operation(*values) is None:
            return operation(*values)
        return self.floats.on_arithmetic(item, opcode, types, operation, taint)(*values)

    def _specialized(self, constant: Instruction) -> int:
        identifier = constant.decoration(Decoration.SPEC_ID)
        given = self.specialization.get(identifier)
        if given is None:
            return constant.number
        if constant.type.is_float:
            return float_to_bits(given, constant.type.width)
        if isinstance(given, float) and constant is self._first_with(identifier):
            raise UsageError(f"specialization constant {identifier} is not a float, but was given {given}")
        return int(given != 0) if constant.type.is_bool else int(given) & mask_of(constant.type.width)

    def _first_with(self, identifier: int) -> Instruction:
        """Constants of several types may share an id."""
        return next(each for each in self.module.globals if each.decoration(Decoration.SPEC_ID) == identifier)

    def _place(self, variable: Instruction) -> int | None:
        """Sets memory aside for a variable, and returns its address."""
        storage, pointee = variable.type.storage, variable.type.element
        if storage in self.buffer_storage:
            return self._bind(variable)[0] << BUFFER_SHIFT | qualifiers_of(variable)
        is_shared = storage in self.shared_storage
        if not is_shared and storage not in self.own_storage:
            return None
        memory = self.shared if is_shared else self.registers
        address = len(memory)
        if storage == StorageClass.UNIFORM_CONSTANT and not innermost(pointee).scalar.is_scalar:
            memory.extend(self._bind(variable))
        elif len(variable.operands) > 1 and self.constant(variable.operands[1]) is not None:
            memory.extend(scalars_of(self.constant(variable.operands[1])))
        else:
            memory.extend([~self.taint(variable)] * self.size_of(pointee))
        if is_shared:
            self.shared_roots += [variable] * (len(memory) - address)
            return SHARED_BASE + address
        self.roots.update(dict.fromkeys(range(address, len(memory)), variable))
        return address

    def _bind(self, variable: Instruction) -> list[int]:
        """The numbers of the resources in a variable, which may be an array of them."""
        storage, pointee, first = variable.type.storage, variable.type.element, len(self.resources) + 1
        resource, count = pointee, 1
        while resource.opcode in ARRAYS and storage != StorageClass.CROSS_WORKGROUP:
            count *= self.count_of(resource)
            resource = resource.element
        # A struct of descriptors, which only HLSL has, counts as an array of them.
        held = list(self.leaf_types(pointee)) if storage == StorageClass.UNIFORM_CONSTANT else [resource] * count
        home, start = (
            max(variable.decoration(Decoration.DESCRIPTOR_SET), 0),
            max(variable.decoration(Decoration.BINDING), 0),
        )
        if storage == StorageClass.CROSS_WORKGROUP:
            start = len(self.resources)
        elements = self._elements(pointee, storage == StorageClass.UNIFORM_CONSTANT) if len(held) > 1 else [0]
        bindings = [
            _BINDING_OF_STORAGE.get(storage) or Binding(home, start + index - element, element)
            for index, element in enumerate(elements)
        ]
        self.resources += zip(bindings, held)
        numbers = self.bound[variable] = list(range(first, first + len(held)))
        if count > 1:
            self.in_arrays.update(numbers)
        if variable.has(Decoration.VOLATILE):
            self.volatile_images.update(numbers)
        if storage in (
            StorageClass.STORAGE_BUFFER,
            StorageClass.WORKGROUP,
            StorageClass.CROSS_WORKGROUP,
        ) or resource.has(Decoration.BUFFER_BLOCK):
            if not _is_read_only(variable, resource):
                self.writable.update(bindings)
        return numbers

    def _elements(self, declared: Type, holds_handles: bool) -> list[int]:
        """The index of each descriptor in the array that it stays in, once the kinds in `_splits` are split."""
        is_struct = holds_handles and innermost(declared).opcode == Op.TYPE_STRUCT
        if not is_struct and declared.opcode not in ARRAYS:
            return [0]
        inner = [each for part in self.members_of(declared) for each in self._elements(part, holds_handles)]
        is_split = declared.opcode in self._splits or (is_struct and Op.TYPE_STRUCT in self._splits)
        return inner if is_split else list(range(len(inner)))


def qualifiers_of(decorated: Instruction, member: int = -1) -> int:
    """The bits that a pointer gets from a variable, or from a member of a struct."""
    is_volatile = decorated.annotation(Decoration.VOLATILE, member) is not None
    return VOLATILE * is_volatile | COHERENT * (decorated.annotation(Decoration.COHERENT, member) is not None)


def _is_read_only(variable: Instruction, block: Type) -> bool:
    members = {each.member for each in block.annotations or [] if each.kind == Decoration.NON_WRITABLE}
    return variable.has(Decoration.NON_WRITABLE) or 0 < len(members) == block.count


def is_composite(value_type: Type) -> bool:
    return value_type.opcode in _COMPOSITES


def innermost(value_type: Type) -> Type:
    while value_type.opcode in ARRAYS:
        value_type = value_type.element
    return value_type


# A module is laid out once for each kind of device and set of constants. Those of a whole pipeline have to fit.
@lru_cache(maxsize=40)
def read_located(data: bytes) -> tuple[Module, Locations]:
    """Only the code is taken from the optimizer's reader."""
    words = to_words(data)
    reader = Reader(data)
    module = reader.read()
    blocks = [block for function in module.functions for block in function.blocks]
    places = reader.decoder.places()
    code = {places[instruction]: instruction for block in blocks for instruction in block.instructions()}
    verify(module, reader.decoder.places)
    with refusing_nonsense():
        return module, Locations(words, reader.decoder.table, code)


def entry_keys(module: Module, name: str) -> list[EntryKey]:
    """Those with this name, or all if it is empty."""
    keys = [EntryKey(entry.name, entry.model) for entry in module.entry_points if name in ("", entry.name)]
    if name and not keys:
        names = ", ".join(entry.name for entry in module.entry_points) or "none"
        raise UsageError(f"there is no entry point `{name}`", advice=f"The module has: {names}.")
    return keys


def _choose_entry(module: Module, wanted: str | EntryKey) -> EntryPoint:
    keys = [wanted] if isinstance(wanted, EntryKey) else entry_keys(module, wanted)
    if not keys:
        raise CannotRunError("the module has no entry point to run")
    key = next((key for key in keys if key.name == "main"), keys[0])
    return next(entry for entry in module.entry_points if (entry.name, entry.model) == key)

"""Reads and writes through a pointer, with all that the judge notes about them."""

from collections.abc import Callable
from functools import cache
from typing import Any, Final, NamedTuple

from pellucid.execute.buffers import LAYOUT_SHIFT, OFFSET_MASK, Buffer, Write, byte_size, scalar_places
from pellucid.execute.descriptors import uniformity_check
from pellucid.execute.probes import MOST_SITES
from pellucid.execute.program import (
    BUFFER_SHIFT,
    COHERENT,
    SHARED_BASE,
    SHARED_BLOCKS,
    VOLATILE,
    Program,
    Registers,
    is_composite,
)
from pellucid.execute.state import Event, Invocation, Use
from pellucid.execute.undefined import scalars_of, spoiled, taint_of
from pellucid.ir.nodes import Instruction, Type
from pellucid.spirv.enums import Decoration, ExecutionScope, MemoryAccess, MemorySemantics, StorageClass
from pellucid.spirv.opcodes import Op

# Both take a pointer that is neither null nor undefined.
Read = Callable[[Registers, int], Any]
Store = Callable[[Registers, int, Any], None]

READS, WRITES, UPDATES = "reads", "writes", "runs an atomic on"
STRAY_READ: Final = "reads through a buffer address that is null or undefined"
_SCOPES: Final = [
    ExecutionScope.INVOCATION, ExecutionScope.SHADER_CALL_KHR, ExecutionScope.SUBGROUP, ExecutionScope.WORKGROUP,
    ExecutionScope.QUEUE_FAMILY, ExecutionScope.DEVICE, ExecutionScope.CROSS_DEVICE,
]  # fmt: skip
_VISIBILITY: Final = MemoryAccess.MAKE_POINTER_AVAILABLE | MemoryAccess.MAKE_POINTER_VISIBLE
_ORDERING: Final = (
    MemorySemantics.ACQUIRE
    | MemorySemantics.RELEASE
    | MemorySemantics.ACQUIRE_RELEASE
    | MemorySemantics.SEQUENTIALLY_CONSISTENT
)


class Manner(NamedTuple):
    """What an instruction says about one of its accesses. A stronger access has all the `demands` of a weaker one."""

    is_atomic: bool = False
    is_volatile: bool = False
    releases: bool = False
    demands: int = 0

    @staticmethod
    def of_operands(program: Program, operands: list[Instruction]) -> "Manner":
        """From a mask of memory operands and what follows it."""
        if not operands:
            return Manner()
        mask = operands[0].number
        demands = mask & (_VISIBILITY | MemoryAccess.NON_PRIVATE_POINTER)
        if mask & _VISIBILITY:
            demands |= scope_demands(program, operands[1 + bool(mask & MemoryAccess.ALIGNED)])
        return Manner(is_volatile=bool(mask & MemoryAccess.VOLATILE), demands=demands)

    @staticmethod
    def of_atomic(program: Program, instruction: Instruction) -> "Manner":
        semantics = program.constant(instruction.operands[2]) or 0
        demands = scope_demands(program, instruction.operands[1]) | semantics << 32
        return Manner(True, bool(semantics & MemorySemantics.VOLATILE), bool(semantics & _ORDERING), demands)


def scope_demands(program: Program, scope: Instruction) -> int:
    number = program.constant(scope)
    return (1 << _SCOPES.index(number)) - 1 << 20 if number in _SCOPES else 0


def true_storage(address: int) -> int:
    """A storage class that serves for a pointer whose type cannot be trusted."""
    if address >> BUFFER_SHIFT:
        return StorageClass.STORAGE_BUFFER
    return StorageClass.WORKGROUP if address >= SHARED_BASE else StorageClass.FUNCTION


def is_trusted(program: Program, pointer: Instruction) -> bool:
    """Whether the pointer's type says where it leads."""
    is_sure = pointer.type.storage in (StorageClass.PHYSICAL_STORAGE_BUFFER, StorageClass.IMAGE)
    return is_sure or pointer.opcode == Op.VARIABLE or not program.has_mixed_pointers


def gatherer(program: Program, pointee: Type) -> Read:
    """Reads from flattened memory."""
    if not is_composite(pointee):
        return list.__getitem__
    size = program.size_of(pointee)
    if not any(map(is_composite, program.members_of(pointee))):
        return lambda memory, address: memory[address : address + size]
    return lambda memory, address: program.assemble(pointee, iter(memory[address : address + size]))


class Accessor:
    """One pointer operand of an instruction. `pointee` is what is read there, if not what the pointer's type says."""

    def __init__(
        self,
        program: Program,
        instruction: Instruction,
        pointer: Instruction,
        manner: Manner | None = None,
        pointee: Type | None = None,
    ) -> None:
        if pointer.type.opcode != Op.TYPE_POINTER and pointee is None:
            raise program.refuse(instruction, "through an untyped pointer")
        self._program = program
        self._instruction = instruction
        self._pointer = pointer
        self._manner = manner = manner or Manner()
        self._pointee = pointee = pointee or pointer.type.element
        self._slot = program.slot(pointer)
        self._taint = program.taint(instruction)
        self._is_addressed = pointer.type.storage == StorageClass.PHYSICAL_STORAGE_BUFFER
        inner = pointee.decoration_kinds() | pointee.nested_kinds
        is_volatile = manner.is_volatile or Decoration.VOLATILE in inner
        self._qualifiers = VOLATILE * is_volatile | COHERENT * (Decoration.COHERENT in inner)
        if pointer.type.storage not in program.own_storage or program.has_mixed_pointers:
            self._places = cache(self._find_places)
            self._check_uniformity = uniformity_check(program, instruction, pointer)

    def loader(self) -> Callable[[Registers], Any]:
        slot, read = self._slot, self.reader()

        def load(registers: Registers) -> Any:
            address = registers[slot]
            if address > 0:
                return read(registers, address)
            if self._is_addressed:
                registers[0].transgress(self._instruction, STRAY_READ)
            return self._program.filled(self._pointee, ~(taint_of(address) or self._taint))

        return load

    def storer(self) -> Callable[[Registers, Any], None]:
        slot, write = self._slot, self.writer()

        def store(registers: Registers, value: Any) -> None:
            address = registers[slot]
            if address > 0:
                write(registers, address, value)
            elif not registers[0].is_discarded:
                what = "writes through a pointer that is null or undefined"
                registers[0].misbehave(self._instruction, what, taint_of(address))

        return store

    def reader(self) -> Read:
        if is_trusted(self._program, self._pointer):
            return self._reader_of(self._pointer.type.storage)
        readers = cache(self._reader_of)
        return lambda registers, address: readers(true_storage(address))(registers, address)

    def writer(self) -> Store:
        if is_trusted(self._program, self._pointer):
            return self._writer_of(self._pointer.type.storage)
        writers = cache(self._writer_of)
        return lambda registers, address, value: writers(true_storage(address))(registers, address, value)

    def _reader_of(self, storage: int) -> Read:
        program = self._program
        if storage == StorageClass.IMAGE:
            return self._from_texel
        if storage in program.buffer_storage:
            return self._from_buffer
        if storage in program.shared_storage:
            return self._from_shared
        gather = gatherer(program, self._pointee)
        # An input changes only when the invocation itself does something, so a needless read of it does no harm.
        is_watched = self._manner.is_volatile and storage != StorageClass.INPUT
        if not is_watched and not program.floats.narrows:
            return gather
        cut = program.floats.cutter(self._pointee, self._taint)

        def from_own(registers: Registers, address: int) -> Any:
            if is_watched:
                self._announce(registers[0], READS, "its own memory")
            value = gather(registers, address)
            return cut(value) if program.floats.is_relaxed(program.roots[address]) else value

        return from_own

    def _writer_of(self, storage: int) -> Store:
        program, pointee = self._program, self._pointee
        if storage == StorageClass.IMAGE:
            return self._to_texel
        if storage in program.buffer_storage:
            return self._to_buffer
        if storage in program.shared_storage:
            return self._to_shared
        size, is_vector = program.size_of(pointee), pointee.is_vector

        def scatter(registers: Registers, address: int, value: Any) -> None:
            registers[address : address + size] = value if is_vector else scalars_of(value)

        def watched(registers: Registers, address: int, value: Any) -> None:
            self._announce(registers[0], WRITES, "its own memory")
            scatter(registers, address, value)

        return watched if self._manner.is_volatile else scatter if is_composite(pointee) else list.__setitem__

    def _announce(self, invocation: Invocation, action: str, memory: str, place: str = "") -> None:
        invocation.announce(Event(f"{action} {memory}{place} as volatile", [], self._instruction, memory))

    def _note(self, invocation: Invocation, use: Use) -> None:
        manner = self._manner
        if manner.is_atomic:
            use, time = use._replace(action=UPDATES), invocation.device.tick()
            if manner.releases:
                invocation.agent.fenced = time
            invocation.agent.publish()
            invocation.agent.listen(time)
        invocation.use(use, self._instruction)

    def _find_places(self, layout: int) -> list[tuple[int, int, Type]]:
        places = scalar_places(self._program, self._pointee, layout)
        return [(offset, byte_size(scalar), scalar) for offset, scalar in places]

    def buffer(self, invocation: Invocation, address: int, action: str) -> Buffer:
        number = address >> BUFFER_SHIFT & OFFSET_MASK
        buffer = invocation.device.buffer(number, self._is_addressed)
        qualifiers = address | self._qualifiers
        self._note(invocation, Use(buffer.binding, action, self._manner.demands | qualifiers & COHERENT))
        if number in self._program.in_arrays and not self._is_addressed:
            self._check_uniformity(invocation, number)
        if qualifiers & VOLATILE:
            self._announce(invocation, action, buffer.binding.describe("buffer"), f" at byte {address & OFFSET_MASK}")
        return buffer

    def _from_buffer(self, registers: Registers, address: int) -> Any:
        invocation, start = registers[0], address & OFFSET_MASK
        buffer, scalars = self.buffer(invocation, address, READS), []
        # Shaders use volatile memory to talk to each other, so it is taken to be as good as atomic.
        is_atomic = self._manner.is_atomic or bool((address | self._qualifiers) & VOLATILE)
        places = self._places(address >> LAYOUT_SHIFT)
        if (
            invocation.device.probes
            and len(sites := invocation.device.sites.setdefault(self._instruction, {})) < MOST_SITES
        ):
            sites.update({(buffer.binding, start + offset): scalar for offset, _, scalar in places})
        for offset, size, _ in places:
            bits = buffer.read(start + offset, size, self._taint)
            if buffer.shadow and invocation.races(buffer.shadow, start + offset, self._instruction, False, is_atomic):
                bits = spoiled(bits, self._taint)
            scalars.append(bits)
        return self._program.assemble(self._pointee, iter(scalars))

    def _to_buffer(self, registers: Registers, address: int, value: Any) -> None:
        invocation, start = registers[0], address & OFFSET_MASK
        if invocation.is_discarded:
            return
        buffer = self.buffer(invocation, address, WRITES)
        is_atomic = self._manner.is_atomic or bool((address | self._qualifiers) & VOLATILE)
        for (offset, size, scalar), bits in zip(self._places(address >> LAYOUT_SHIFT), scalars_of(value)):
            races = buffer.shadow and invocation.races(
                buffer.shadow, start + offset, self._instruction, True, is_atomic
            )
            if invocation.taint or (races and bits != buffer.read(start + offset, size)):
                bits = spoiled(bits, invocation.taint or self._taint)
            buffer.write(start + offset, Write(scalar, self._instruction, invocation.number), bits)

    def _shared(self, invocation: Invocation, start: int, action: str) -> bool:
        """Says whether the access is as good as atomic."""
        is_volatile = bool(self._qualifiers & VOLATILE) or self._program.shared_roots[start].has(Decoration.VOLATILE)
        self._note(invocation, Use(SHARED_BLOCKS, action, self._manner.demands))
        if is_volatile:
            self._announce(invocation, action, "shared memory")
        return is_volatile or self._manner.is_atomic

    def _from_shared(self, registers: Registers, address: int) -> Any:
        invocation, start = registers[0], address - SHARED_BASE
        device, is_atomic = invocation.device, self._shared(invocation, start, READS)
        scalars = [
            spoiled(device.shared[place], self._taint)
            if invocation.races(device.shared_shadow, place, self._instruction, False, is_atomic)
            else device.shared[place]
            for place in range(start, start + self._program.size_of(self._pointee))
        ]
        return self._program.assemble(self._pointee, iter(scalars))

    def _to_shared(self, registers: Registers, address: int, value: Any) -> None:
        invocation, start = registers[0], address - SHARED_BASE
        device, is_atomic = invocation.device, self._shared(invocation, start, WRITES)
        for place, bits in enumerate(scalars_of(value), start):
            races = invocation.races(device.shared_shadow, place, self._instruction, True, is_atomic)
            if invocation.taint or (races and bits != device.shared[place]):
                bits = spoiled(bits, invocation.taint or self._taint)
            device.shared[place] = bits

    def _from_texel(self, registers: Registers, address: int) -> Any:
        invocation, handle, index = registers[0], address >> BUFFER_SHIFT, address & OFFSET_MASK
        image = invocation.device.image(handle)
        self._note(invocation, Use(self._program.resources[handle - 1][0], READS, self._manner.demands))
        if handle in self._program.in_arrays:
            self._check_uniformity(invocation, handle)
        races = image.shadow and invocation.races(image.shadow, index, self._instruction, False, True)
        return spoiled(image.texel(index)[0], self._taint) if races else image.texel(index)[0]

    def _to_texel(self, registers: Registers, address: int, value: Any) -> None:
        invocation, handle, index = registers[0], address >> BUFFER_SHIFT, address & OFFSET_MASK
        if invocation.is_discarded:
            return
        image = invocation.device.image(handle)
        self._note(invocation, Use(self._program.resources[handle - 1][0], WRITES, self._manner.demands))
        races = image.shadow and invocation.races(image.shadow, index, self._instruction, True, True)
        if races or invocation.taint:
            value = spoiled(value, invocation.taint or self._taint)
        image.write(index, [value, *image.texel(index)[1:]], Write(self._pointee, self._instruction, invocation.number))

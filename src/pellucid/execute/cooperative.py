"""Cooperative matrices. The lanes of a subgroup hold the elements in equal runs, row by row."""

from collections.abc import Callable
from operator import mul
from typing import Any, Final

from pellucid.execute.accesses import Accessor, Manner
from pellucid.execute.buffers import byte_size
from pellucid.execute.program import SHARED_BASE, Program, Registers, Step
from pellucid.execute.state import Meeting
from pellucid.execute.undefined import is_defined, likely, spoiled, taint_of
from pellucid.ir.nodes import Instruction, Type, as_type
from pellucid.semantics.floats import bits_to_float, float_to_bits
from pellucid.semantics.values import mask_of, saturate, to_signed
from pellucid.spirv.enums import ExecutionScope
from pellucid.spirv.opcodes import Op

_COLUMN_MAJOR: Final = 1
_RESULT_IS_SIGNED, _SATURATES = 8, 16  # The bits below these say whether each operand is signed.


class Matrix:
    def __init__(self, program: Program, instruction: Instruction, value: Instruction) -> None:
        scope, self.rows, self.columns = map(program.constant, value.type.operands[1:4])
        self.element = value.type.element
        if scope != ExecutionScope.SUBGROUP or not (self.element.is_float or self.element.is_integer):
            raise program.refuse(instruction, "on this kind of matrix")
        self._slot, self._share = program.slot(value), program.count_of(value.type)
        self._lanes, self._missing = program.subgroup_size, ~program.taint(instruction)

    def gather(self, active: list[Registers]) -> list[int]:
        elements = [self._missing] * (self._share * self._lanes)
        for registers in active:
            start = registers[0].index % self._lanes * self._share
            elements[start : start + self._share] = registers[self._slot]
        return elements[: self.rows * self.columns]

    def deal(self, active: list[Registers], elements: list[int]) -> None:
        elements = elements + [self._missing] * (self._share * self._lanes - len(elements))
        for registers in active:
            start = registers[0].index % self._lanes * self._share
            registers[self._slot] = elements[start : start + self._share]


class Transfer:
    """A load or a store. Memory is cut into the scalars of the pointer's type, which need not be the matrix's."""

    def __init__(self, program: Program, instruction: Instruction) -> None:
        self._stores = instruction.opcode == Op.COOPERATIVE_MATRIX_STORE_KHR
        pointer, *rest = instruction.operands
        self._matrix = Matrix(program, instruction, rest.pop(0) if self._stores else instruction)
        if pointer.type.opcode != Op.TYPE_POINTER or len(rest) < 2 or program.constant(rest[0]) > _COLUMN_MAJOR:
            raise program.refuse(instruction, "with this pointer or layout")
        self._program, self._instruction = program, instruction
        self._slots = program.slot(pointer), program.slot(rest[1])
        self._is_column_major = program.constant(rest[0]) == _COLUMN_MAJOR
        pointee = pointer.type.element
        self._unit, self._size = byte_size(pointee.scalar), byte_size(self._matrix.element)
        self._pitch = self._unit * max(pointee.count, 1)
        self._in_buffer = pointer.type.storage in program.buffer_storage
        accessor = Accessor(program, instruction, pointer, Manner.of_operands(program, rest[2:]), pointee.scalar)
        self._read, self._write = accessor.reader(), accessor.writer()

    def __call__(self, active: list[Registers]) -> None:
        registers, matrix, size = active[0], self._matrix, self._size
        base, stride = (registers[slot] for slot in self._slots)
        across, down = (size, stride * self._pitch)[:: -1 if self._is_column_major else 1]
        starts = [row * down + column * across for row in range(matrix.rows) for column in range(matrix.columns)]
        if base <= 0 or stride < 0 or not self._fits(base, max(starts) + size - 1):
            for each in active:
                each[0].misbehave(self._instruction, "moves a matrix out of bounds", taint_of([base, stride]))
            if not self._stores:
                matrix.deal(active, [])
        elif self._stores:
            units = _regroup(dict(zip(starts, matrix.gather(active))), size, self._unit)
            for start, bits in units.items():
                self._write(registers, self._address(base, start), bits)
        else:
            unit = self._unit
            wanted = {(start + byte) // unit * unit for start in starts for byte in range(0, size, unit)}
            units = {start: self._read(registers, self._address(base, start)) for start in sorted(wanted)}
            elements = _regroup(units, unit, size)
            matrix.deal(active, [elements[start] for start in starts])

    def _address(self, base: int, byte: int) -> int:
        return base + (byte if self._in_buffer else byte // self._unit)

    def _fits(self, base: int, last_byte: int) -> bool:
        if self._in_buffer:
            return last_byte < SHARED_BASE
        roots, last = self._program.shared_roots, self._address(base, last_byte) - SHARED_BASE
        return last < len(roots) and roots[last] is roots[base - SHARED_BASE]


def _regroup(scalars: dict[int, int], size: int, new_size: int) -> dict[int, int]:
    """The same bytes as scalars of another size, each by the byte at which it starts."""
    if size == new_size:
        return scalars
    regrouped: dict[int, Any] = {}
    for start, bits in scalars.items():
        for byte in range(start, start + size, new_size):
            home = byte - byte % new_size
            old = regrouped.get(home, 0)
            joined = likely(old) | (likely(bits) >> 8 * (byte - start) & mask_of(8 * new_size)) << 8 * (byte - home)
            regrouped[home] = joined if min(old, bits) >= 0 else spoiled(joined, taint_of([old, bits]))
    return regrouped


def _multiply_add(program: Program, instruction: Instruction) -> Meeting:
    matrices = [Matrix(program, instruction, each) for each in instruction.operands[:3]]
    result = Matrix(program, instruction, instruction)
    flags = instruction.operands[3].number if len(instruction.operands) > 3 else 0
    depth, width = matrices[0].columns, result.element.width

    def to_bits(number: Any) -> int:
        if result.element.is_float:
            return float_to_bits(number, width)
        return (
            saturate(number, width, bool(flags & _RESULT_IS_SIGNED)) if flags & _SATURATES else number & mask_of(width)
        )

    def meet(active: list[Registers]) -> None:
        bits = [matrix.gather(active) for matrix in matrices]
        left, right, addend = (
            _numbers(each, matrix.element, bool(flags >> index & 1))
            for index, (each, matrix) in enumerate(zip(bits, matrices))
        )
        elements, all_defined = [], is_defined(bits)
        for index in range(len(addend)):
            start = index // result.columns * depth
            row, column = slice(start, start + depth), slice(index % result.columns, None, result.columns)
            element = to_bits(sum(map(mul, left[row], right[column]), addend[index]))
            used = [] if all_defined else [*bits[0][row], *bits[1][column], bits[2][index]]
            elements.append(element if is_defined(used) else spoiled(element, taint_of(used)))
        result.deal(active, elements)
        active[0][0].device.steps += len(elements)

    return meet


def _numbers(elements: list[int], element: Type, is_signed: bool) -> list[Any]:
    if element.is_float:
        return [bits_to_float(bits, element.width) for bits in likely(elements)]
    return [to_signed(bits, element.width) if is_signed else bits for bits in likely(elements)]


def _length(program: Program, instruction: Instruction) -> Step:
    result, length = program.slot(instruction), program.count_of(as_type(instruction.operands[0]))
    return lambda registers: registers.__setitem__(result, length)


MEETINGS: Final[dict[int, Callable[[Program, Instruction], Meeting]]] = {
    Op.COOPERATIVE_MATRIX_LOAD_KHR: Transfer,
    Op.COOPERATIVE_MATRIX_STORE_KHR: Transfer,
    Op.COOPERATIVE_MATRIX_MUL_ADD_KHR: _multiply_add,
}
COMPILERS: Final[dict[int, Callable[[Program, Instruction], Step]]] = {Op.COOPERATIVE_MATRIX_LENGTH_KHR: _length}

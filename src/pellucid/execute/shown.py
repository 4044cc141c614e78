"""What a debugger shows for one variable: a value, in which any part may be None for "unavailable"."""

from functools import cache, lru_cache, partial
from typing import Any

from pellucid.execute.accesses import gatherer
from pellucid.execute.locations import Record
from pellucid.execute.program import MOST_SCALARS, OWN_STORAGE, Program, Registers, is_composite
from pellucid.ir.nodes import Instruction, Type
from pellucid.spirv.opcodes import Op

Shown = Any
Path = tuple[int, ...]


def is_memory(value: Instruction) -> bool:
    return value.type.is_pointer


def is_showable(value: Instruction) -> bool:
    """Only numbers count: handles and addresses mean nothing outside their module."""
    if is_memory(value):
        return value.type.storage in OWN_STORAGE and _holds_only_numbers(value.type.element)
    return _holds_only_numbers(value.type)


@lru_cache(maxsize=1024)
def _holds_only_numbers(value_type: Type) -> bool:
    if not is_composite(value_type) or value_type.opcode == Op.TYPE_COOPERATIVE_MATRIX_KHR:
        return value_type.is_scalar
    return all(map(_holds_only_numbers, value_type.members or [value_type.element] * (value_type.count != 0)))


def with_piece(whole: Shown, path: Path, piece: Shown) -> Shown:
    if not path:
        return piece
    members = list(whole) if type(whole) is list else []
    members += [None] * (path[0] + 1 - len(members))
    members[path[0]] = with_piece(members[path[0]], path[1:], piece)
    return members


def shows_anything(shown: Shown) -> bool:
    """Whether any part is both available and defined."""
    return any(map(shows_anything, shown)) if type(shown) is list else shown is not None and shown >= 0


class Values:
    """Reads what records name."""

    def __init__(self, program: Program) -> None:
        self._program = program
        self.gatherer = cache(partial(gatherer, program))

    def can_show(self, value: Instruction) -> bool:
        is_own = not is_memory(value) or value.type.storage in self._program.own_storage
        return is_own and is_showable(value) and value in self._program.slots

    def read(self, value: Instruction, registers: Registers) -> Shown:
        """None for a value that has not been computed yet."""
        content = registers[self._program.slots[value]]
        if not is_memory(value):
            return content
        return self.gatherer(value.type.element)(registers, content) if content in self._program.roots else None

    def path_of(self, record: Record, registers: Registers) -> Path | None:
        """None if an index makes no sense."""
        if not record.indices:
            return ()
        path = tuple(registers[self._program.slots.get(index, 0)] for index in record.indices)
        return path if all(type(index) is int and 0 <= index < MOST_SCALARS for index in path) else None

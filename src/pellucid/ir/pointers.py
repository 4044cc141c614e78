"""Where a pointer comes from, and where it leads."""

from __future__ import annotations

from pellucid.ir.nodes import Instruction, Type
from pellucid.spirv.enums import StorageClass
from pellucid.spirv.opcodes import Op


def is_variable(instruction: Instruction) -> bool:
    return instruction.opcode == Op.VARIABLE or instruction.opcode == Op.UNTYPED_VARIABLE_KHR


def is_access_chain(instruction: Instruction) -> bool:
    """Whether this is a base pointer followed by member indices."""
    return instruction.opcode == Op.ACCESS_CHAIN or instruction.opcode == Op.IN_BOUNDS_ACCESS_CHAIN


def root_of(pointer: Instruction) -> Instruction:
    """The variable, parameter or computed pointer that `pointer` points into."""
    while is_access_chain(pointer) or pointer.opcode == Op.COPY_OBJECT:
        pointer = pointer.operands[0]
    return pointer


def indices_of(pointer: Instruction) -> list[Instruction]:
    """The indices that lead from `root_of(pointer)` to `pointer`."""
    indices: list[Instruction] = []
    while is_access_chain(pointer) or pointer.opcode == Op.COPY_OBJECT:
        indices = pointer.operands[1:] + indices if indices else pointer.operands[1:]
        pointer = pointer.operands[0]
    return indices


def type_at(whole: Type, indices: list[Instruction]) -> Type:
    """The type of the part that these indices lead to."""
    for index in indices:
        whole = whole.member(index.number)
    return whole


def is_fixed_path(whole: Type, indices: list[Instruction]) -> bool:
    """Whether the indices are all constants that are known to be in bounds."""
    for index in indices:
        if index.opcode != Op.CONSTANT or index.number >= whole.count:
            return False
        whole = whole.member(index.number)
    return True


def accesses_of(root: Instruction) -> list[Instruction]:
    """The users of `root` and of the pointers made from it, other than those that only make a pointer."""
    found: list[Instruction] = []
    pointers = [root]
    while pointers:
        for user in pointers.pop().users():
            if is_access_chain(user) or user.opcode == Op.COPY_OBJECT:
                pointers.append(user)
            else:
                found.append(user)
    return found


def derived_pointers(root: Instruction) -> list[Instruction]:
    """The access chains and copies made from `root`, each after its base."""
    found = [root]
    done = 0
    while done < len(found):
        found.extend([user for user in found[done].users() if is_access_chain(user) or user.opcode == Op.COPY_OBJECT])
        done += 1
    return found[1:]


def is_load_or_store_through(access: Instruction) -> bool:
    """Whether an access that `accesses_of` found only reads or writes the memory, and lets no pointer out."""
    if access.opcode == Op.STORE:
        stored = access.operands[1].type
        return not stored.is_pointer or stored.storage == StorageClass.PHYSICAL_STORAGE_BUFFER
    return access.opcode == Op.LOAD


def escapes(variable: Instruction) -> bool:
    """Whether anything but plain loads and stores can reach the variable."""
    return not all(is_load_or_store_through(access) for access in accesses_of(variable))

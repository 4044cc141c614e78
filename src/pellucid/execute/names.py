"""The names that a person knows a module's resources, inputs and constants by, and the parts that they lead to."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Final, NamedTuple

from pellucid.execute.buffers import member_place, stride_of
from pellucid.execute.locations import Locations
from pellucid.execute.program import ARRAYS, Program, innermost
from pellucid.ir.nodes import Instruction, Type
from pellucid.spirv.enums import BuiltIn, Decoration, StorageClass
from pellucid.spirv.grammar import enumerant_name
from pellucid.spirv.opcodes import Op

Step = str | int  # A member's name, or an index.

_STEP: Final = re.compile(r"\.(\w+)|\[(\d{1,10})\]", re.ASCII)
_OF_DXC: Final = re.compile(r"^(in\.var\.|out\.var\.|type\.)")
_IN_GLSL: Final = {
    BuiltIn.GLOBAL_INVOCATION_ID: "GlobalInvocationID", BuiltIn.LOCAL_INVOCATION_ID: "LocalInvocationID",
    BuiltIn.WORKGROUP_ID: "WorkGroupID", BuiltIn.NUM_WORKGROUPS: "NumWorkGroups", BuiltIn.PRIMITIVE_ID: "PrimitiveID",
}  # fmt: skip
_BLOCK_STORAGE: Final = (StorageClass.UNIFORM, StorageClass.STORAGE_BUFFER, StorageClass.PUSH_CONSTANT)


@dataclass(frozen=True)
class Part:
    """A value in memory. In a buffer its offset counts bytes, and elsewhere, where it has no `layout`, scalars."""

    program: Program
    type: Type
    offset: int = 0
    layout: int | None = None

    @property
    def names(self) -> list[str]:
        return member_names(self.type)

    def member(self, index: int) -> "Part":
        program, whole, layout = self.program, self.type, self.layout
        if whole.opcode != Op.TYPE_STRUCT:
            start = index * (program.size_of(whole.element) if layout is None else stride_of(program, whole, layout))
        elif layout is None:
            start = sum(map(program.size_of, whole.members[:index]))
        else:
            start, layout = member_place(program, whole, index)
        return replace(self, type=whole.member(index), offset=self.offset + start, layout=layout).unwrapped()

    def unwrapped(self) -> "Part":
        """DXC and Slang put arrays in structs that the source does not have."""
        if len(self.type.members) != 1 or self.type.members[0].opcode not in ARRAYS:
            return self
        is_made_up = self.type.member_names.get(0, "") in ("", "__member0")
        return self.member(0) if is_made_up or (self.type.name or "").startswith("_Array_") else self


def member_names(struct: Type) -> list[str]:
    return [struct.member_names.get(index) or f"_{index}" for index in range(len(struct.members))]


def names_of(locations: Locations, value: Instruction) -> list[str]:
    """Those that it has in the source or in the specification, the most familiar first."""
    found = [variable.identity.name for variable, memory in locations.globals if memory is value]
    found.append(value.name or "")
    if (built_in := value.decoration(Decoration.BUILT_IN)) >= 0:
        name = enumerant_name("BuiltIn", built_in)
        found += [f"gl_{_IN_GLSL.get(built_in, name)}", name]
    return list(dict.fromkeys(name for each in found if each for name in (_OF_DXC.sub("", each), each)))


def is_block(variable: Instruction) -> bool:
    held = innermost(variable.type.element)
    return held.opcode == Op.TYPE_STRUCT and (variable.type.storage in _BLOCK_STORAGE or held.has(Decoration.BLOCK))


def label_of(program: Program, variable: Instruction) -> str:
    """One name, which every variable has."""
    return next((name for _, name, path in _entries(program, variable) if not path), f"%{variable.id}")


class Target(NamedTuple):
    variable: Instruction
    path: tuple[Step, ...] = ()


def _entries(program: Program, variable: Instruction) -> Iterator[tuple[int, str, tuple[Step, ...]]]:
    """Each name that leads into a variable, after its rank. A name of a lower rank hides those of a higher one."""
    own, held = names_of(program.locations, variable), variable.type.element
    yield from ((0, name, ()) for name in own)
    if is_block(variable):
        if block := innermost(held).name:
            yield 2, _OF_DXC.sub("", block), ()
        yield from ((2 if own else 0, name, (name,)) for name in held.member_names.values() if name)
    # Slang splits a struct of stage inputs into variables such as `input.uv`.
    yield from ((1, name.rpartition(".")[2], ()) for name in own if "." in name)
    if variable in program.bound:
        yield 0, str(program.resources[program.bound[variable][0] - 1][0]), ()
    elif (location := variable.decoration(Decoration.LOCATION)) >= 0:
        yield from ((0, name, ()) for name in (f"location {location}", f"location{location}"))


class Directory:
    """Finds what a text such as `lights[2].color` means among some variables."""

    def __init__(self, program: Program, variables: list[Instruction]) -> None:
        self._ranks: dict[str, dict[int, list[Target]]] = {}
        for variable in variables:
            for rank, name, path in _entries(program, variable):
                targets = self._ranks.setdefault(name, {}).setdefault(rank, [])
                targets += [Target(variable, path)] * (Target(variable, path) not in targets)

    @property
    def names(self) -> list[str]:
        return list(self._ranks)

    def find(self, text: str) -> list[Target]:
        """Several if it is ambiguous."""
        rest: list[Step] = []
        steps = list(_STEP.finditer(text))
        while text not in self._ranks:
            if not steps or steps[-1].end() != len(text):
                return []
            step = steps.pop()
            text, rest = text[: step.start()], [step[1] or int(step[2]), *rest]
        ranks = self._ranks[text]
        return [Target(variable, (*path, *rest)) for variable, path in ranks[min(ranks)]]


def swizzle_of(letters: str, count: int) -> list[int]:
    """The components that letters name in a vector of this length, or none."""
    for alphabet in ("xyzw", "rgba", "stpq"):
        if len(letters) <= 4 and set(letters) <= set(alphabet[:count]):
            return [alphabet.index(letter) for letter in letters]
    return []

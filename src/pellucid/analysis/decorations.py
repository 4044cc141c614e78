"""What each decoration means for an instruction that is made from others. This is the only such table."""

from __future__ import annotations

from pellucid.hints import Final
from pellucid.ir.nodes import Annotation, Instruction
from pellucid.spirv.enums import Decoration
from pellucid.spirv.kinds import only_moves_data
from pellucid.spirv.opcodes import Op


class Nature:
    PERMISSION: Final = 0  # It lets a device do less, so it is kept only if all sources have it.
    CLAIM: Final = 1  # A permission that holds for these operands at this place. If false, behaviour is undefined.
    DEMAND: Final = 2  # It makes a device do more, so it is kept if any source has it.
    NAME: Final = 3  # It only describes, and stays with the first source.
    MEANING: Final = 4  # It is part of what the instruction computes. So is any that the table lacks.


_NATURES: Final = {
    Decoration.RELAXED_PRECISION: Nature.PERMISSION,
    Decoration.RESTRICT: Nature.PERMISSION,
    Decoration.RESTRICT_POINTER: Nature.PERMISSION,
    Decoration.NON_WRITABLE: Nature.PERMISSION,
    Decoration.NON_READABLE: Nature.PERMISSION,
    Decoration.NO_SIGNED_WRAP: Nature.CLAIM,
    Decoration.NO_UNSIGNED_WRAP: Nature.CLAIM,
    Decoration.UNIFORM: Nature.CLAIM,
    Decoration.UNIFORM_ID: Nature.CLAIM,
    Decoration.ALIGNMENT: Nature.CLAIM,
    Decoration.ALIGNMENT_ID: Nature.CLAIM,
    Decoration.MAX_BYTE_OFFSET: Nature.CLAIM,
    Decoration.MAX_BYTE_OFFSET_ID: Nature.CLAIM,
    Decoration.NON_UNIFORM: Nature.DEMAND,
    Decoration.NO_CONTRACTION: Nature.DEMAND,
    Decoration.INVARIANT: Nature.DEMAND,
    Decoration.VOLATILE: Nature.DEMAND,
    Decoration.COHERENT: Nature.DEMAND,
    Decoration.ALIASED: Nature.DEMAND,
    Decoration.ALIASED_POINTER: Nature.DEMAND,
    # Without it an instruction has the default freedoms, which may be more or fewer.
    Decoration.FP_FAST_MATH_MODE: Nature.MEANING,
    Decoration.USER_SEMANTIC: Nature.NAME,
    Decoration.USER_TYPE_GOOGLE: Nature.NAME,
}
_OF_MEMORY: Final = [
    Decoration.RESTRICT, Decoration.RESTRICT_POINTER, Decoration.NON_WRITABLE, Decoration.NON_READABLE,
    Decoration.INVARIANT, Decoration.VOLATILE, Decoration.COHERENT, Decoration.ALIASED, Decoration.ALIASED_POINTER,
    Decoration.USER_SEMANTIC, Decoration.USER_TYPE_GOOGLE,
]  # fmt: skip


def nature_of(kind: int) -> int:
    return _NATURES.get(kind, Nature.MEANING)


def inherited(heir: Instruction, sources: list[Instruction]) -> list[Annotation] | None:
    """The decorations of an instruction that stands for these. It computes another way, so it claims nothing."""
    found: list[Annotation] = []
    for source in sources:
        if source.annotations is None:
            continue
        for annotation in source.annotations:
            kind = annotation.kind
            if annotation.member >= 0 or not _suits(heir, source, kind) or any([old.kind == kind for old in found]):
                continue
            nature = nature_of(kind)
            if nature == Nature.PERMISSION:
                if all([other.has(kind) or other.is_constant for other in sources]):
                    found.append(annotation)
            elif (
                nature == Nature.DEMAND or nature == Nature.MEANING or (nature == Nature.NAME and source is sources[0])
            ):
                found.append(annotation)
    return found or None


def _suits(heir: Instruction, source: Instruction, kind: int) -> bool:
    """Whether the decoration can stand on this kind of instruction."""
    is_memory = heir.opcode == Op.VARIABLE or heir.opcode == Op.UNTYPED_VARIABLE_KHR
    if kind == Decoration.RELAXED_PRECISION:
        if heir.type.is_pointer:
            return is_memory or heir.opcode == source.opcode
        return not heir.type.is_bool or not only_moves_data(heir.opcode)
    if kind == Decoration.NON_UNIFORM:
        return not is_memory
    if kind == Decoration.NO_CONTRACTION or kind == Decoration.FP_FAST_MATH_MODE:
        return heir.opcode == source.opcode or not (is_memory or only_moves_data(heir.opcode))
    if kind in _OF_MEMORY:
        return heir.type is source.type and (is_memory or heir.opcode == Op.FUNCTION_PARAMETER)
    return heir.opcode == source.opcode and not is_memory


def claims_anything(instruction: Instruction) -> bool:
    return any([nature_of(annotation.kind) == Nature.CLAIM for annotation in instruction.annotations or []])


def without_claims(annotations: list[Annotation]) -> list[Annotation] | None:
    return [annotation for annotation in annotations if nature_of(annotation.kind) != Nature.CLAIM] or None


def mean_the_same(first: Instruction, second: Instruction) -> bool:
    """Whether the two agree on every decoration that is part of what they compute."""
    return _spelled(first, True) == _spelled(second, True)


def are_decorated_alike(first: Instruction, second: Instruction) -> bool:
    return first.annotations is second.annotations or _spelled(first, False) == _spelled(second, False)


def _spelled(instruction: Instruction, only_meanings: bool) -> list[list[int]]:
    return sorted(
        [
            [annotation.kind, *[word.serial for word in annotation.operands]]
            for annotation in instruction.annotations or []
            if not only_meanings or nature_of(annotation.kind) == Nature.MEANING
        ]
    )


def computes_as_usual(instruction: Instruction) -> bool:
    """False if a decoration, such as a rounding mode, changes its result. Float modes answer for its freedoms."""
    for annotation in instruction.annotations or []:
        if nature_of(annotation.kind) == Nature.MEANING and annotation.kind != Decoration.FP_FAST_MATH_MODE:
            return False
    return True


def has_only_permissions(instruction: Instruction) -> bool:
    """Whether it may be reshaped at will, at the cost of no more than a permission."""
    for annotation in instruction.annotations or []:
        if nature_of(annotation.kind) != Nature.PERMISSION:
            return False
    return True

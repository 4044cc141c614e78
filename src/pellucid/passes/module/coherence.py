"""Which pointers and images lead to memory that is decorated Coherent or Volatile."""

from __future__ import annotations

from pellucid.analysis.calls import callee_of
from pellucid.analysis.resources import innermost
from pellucid.hints import Final
from pellucid.ir.module import Module
from pellucid.ir.nodes import Instruction, Type, as_type
from pellucid.ir.pointers import is_access_chain, root_of
from pellucid.passes.module.contents import nodes_of
from pellucid.spirv.enums import Decoration
from pellucid.spirv.opcodes import Op

COHERENT: Final = 1
VOLATILE: Final = 2

_QUALIFIERS: Final = {Decoration.COHERENT: COHERENT, Decoration.VOLATILE: VOLATILE}
_UNTYPED_CHAINS: Final = [Op.UNTYPED_ACCESS_CHAIN_KHR, Op.UNTYPED_IN_BOUNDS_ACCESS_CHAIN_KHR]


class Coherence:
    """A value that may lead to several places has the qualifiers of all of them, which is always safe."""

    def __init__(self, module: Module) -> None:
        self._of_values: dict[Instruction, int] = {}
        self._of_members: dict[tuple[Instruction, int], int] = {}
        self._inside: dict[Instruction, int] = {}  # Of any member of a type, however deep.
        self._work: list[Instruction] = []
        for node in nodes_of(module):
            if isinstance(node, Type):
                self._read_type(node)
            else:
                for annotation in node.annotations or []:
                    self._add(node, _QUALIFIERS.get(annotation.kind, 0))
                self._add(node, self._along_chain(node))
        while self._work:
            value = self._work.pop()
            for user in value.users():
                for heir in _heirs(value, user):
                    self._add(heir, self._of_values[value])

    def of(self, value: Instruction) -> int:
        """The qualifiers of an access through this pointer or to this image."""
        return self._of_values.get(value, 0) | self._inside.get(value.type.element, 0)

    def _read_type(self, declared: Type) -> None:
        inside = 0
        for annotation in declared.annotations or []:
            qualifier = _QUALIFIERS.get(annotation.kind, 0)
            key = (declared, annotation.member)
            self._of_members[key] = self._of_members.get(key, 0) | qualifier
            inside |= qualifier
        if not declared.is_pointer:
            for part in declared.operands:
                inside |= self._inside.get(part, 0)
            self._inside[declared] = inside

    def _along_chain(self, chain: Instruction) -> int:
        if chain.opcode in _UNTYPED_CHAINS:
            # The result does not say what it points to, so the members further down count too.
            return self._inside.get(as_type(chain.operands[0]), 0)
        if not is_access_chain(chain) and chain.opcode != Op.PTR_ACCESS_CHAIN:
            return 0
        qualifiers = 0
        indexed = chain.operands[0].type.element
        for index in chain.operands[1 if is_access_chain(chain) else 2 :]:
            qualifiers |= self._of_members.get((indexed, index.number), 0)
            indexed = indexed.member(index.number)
        return qualifiers

    def _add(self, value: Instruction, qualifiers: int) -> None:
        known = self._of_values.get(value, 0)
        if qualifiers & ~known:
            self._of_values[value] = known | qualifiers
            self._work.append(value)


def _heirs(value: Instruction, user: Instruction) -> list[Instruction]:
    """What may lead to the same memory as `value`, because of this use of it."""
    if user.opcode == Op.FUNCTION_CALL:
        parameters = callee_of(user).parameters
        return [parameters[index] for index, argument in enumerate(user.operands[1:]) if argument is value]
    if user.opcode == Op.RETURN_VALUE:
        return user.parent.function.users()
    if user.opcode == Op.STORE:
        return [root_of(user.operands[0])] if user.operands[1] is value else []
    held = innermost(user.type)
    return [user] if held.is_pointer or held.opcode == Op.TYPE_IMAGE or held.opcode == Op.TYPE_SAMPLED_IMAGE else []

"""Splits phis of structs and arrays into phis of the members that are used."""

from __future__ import annotations

from pellucid.analysis.flow import blocks_in_order
from pellucid.analysis.merging import can_merge
from pellucid.editing.editor import Editor
from pellucid.editing.variables import replace_phi
from pellucid.hints import Final
from pellucid.ir.nodes import Function, Instruction
from pellucid.passes.memory.split import member_of
from pellucid.spirv.opcodes import Op

_MOST_MEMBERS: Final = 32


def split_aggregate_phis(editor: Editor, function: Function) -> None:
    """Splits each web of phis whose inputs are built from members, and whose results are taken apart again.

    Debug info: a variable bound to such a phi is shown member by member.
    """
    work = [phi for block in blocks_in_order(function) for phi in block.phis() if _is_candidate(editor, phi)]
    seen: set[Instruction] = set()
    while work:
        web = _web_of(work.pop(), seen)
        if web and _pays(web):
            work.extend([phi for phi in _split(editor, web) if _is_candidate(editor, phi)])


def _is_candidate(editor: Editor, phi: Instruction) -> bool:
    whole = phi.type
    if not whole.is_aggregate or not 0 < whole.count <= _MOST_MEMBERS:
        return False
    return all(can_merge(editor.module, whole.member(index)) for index in range(whole.count))


def _web_of(start: Instruction, seen: set[Instruction]) -> list[Instruction]:
    web: list[Instruction] = []
    work = [start]
    while work:
        phi = work.pop()
        if phi.opcode == Op.PHI and phi not in seen:
            seen.add(phi)
            web.append(phi)
            work.extend(phi.operands)
            work.extend(phi.users())
    return web


def _pays(web: list[Instruction]) -> bool:
    """Compares the extracts and constructs that go with those that would be added."""
    gain = 0
    for phi in web:
        for operand in phi.operands:
            if operand.opcode == Op.COMPOSITE_CONSTRUCT:
                gain += 1
            elif operand.opcode != Op.PHI and not operand.is_constant:
                gain -= phi.type.count
        others = [user for user in phi.users() if user.opcode != Op.PHI]
        extracts = [user for user in others if user.opcode == Op.COMPOSITE_EXTRACT]
        gain += len(extracts) - int(len(others) > len(extracts))
    return gain > 0


def _split(editor: Editor, web: list[Instruction]) -> list[Instruction]:
    whole = web[0].type
    parts: dict[Instruction, list[Instruction]] = {}
    for phi in web:
        parts[phi] = [
            editor.add_phi(
                phi.parent, whole.member(index), [editor.module.undefined(whole.member(index))] * len(phi.operands)
            )
            for index in range(whole.count)
        ]
        for part in parts[phi]:
            editor.derive(part, [phi])
    for phi in web:
        for edge, value in enumerate(phi.operands):
            anchor = phi.parent.predecessors[edge].terminator
            for index, part in enumerate(parts[phi]):
                editor.set_operand(
                    part, edge, parts[value][index] if value in parts else member_of(editor, anchor, value, index)
                )
    for phi in web:
        replace_phi(editor, phi, Op.COMPOSITE_CONSTRUCT, list(parts[phi]))
    return [part for phi in web for part in parts[phi]]
